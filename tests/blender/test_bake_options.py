import bpy
import numpy as np
import pytest
import rigify_human
import yardstick
from motion_matching import api
from motion_matching.scene import actions
from seam_checks import demo, joints, key_by_hand, keys
from staging import heads, path

pytestmark = pytest.mark.slow

BEND = [(1, 1), (1, -1), (3, -2)]


@pytest.fixture
def hero():
    hero = demo()
    api.follow_curve(hero, path(BEND), speed=1.2)
    return hero


def check_travels(hero):
    played = {}
    for travel in ("ROOT_BONE", "OBJECT", "IN_PLACE"):
        action = api.bake(hero, travel=travel, frame_end=100).action
        body = [bone.name for bone in hero.data.bones if bone.use_deform and bone.parent]
        played[travel] = heads(hero, body, range(1, 101, 9))
        for own in keys(action, hero).values():
            assert len(own) == 1 or (len(own) == 100 and np.ptp([key[1] for key in own]) > 0)
        assert (("location", 0) in keys(action, hero)) == (travel == "OBJECT")
    assert np.abs(played["OBJECT"] - played["ROOT_BONE"]).max() < 1e-3
    assert np.abs(played["OBJECT"] - played["IN_PLACE"])[..., 2].max() < 1e-3
    assert np.ptp(played["IN_PLACE"][..., :2].mean(1), axis=0).max() < 0.3
    assert np.ptp(played["OBJECT"].mean(1), axis=0).max() > 2


@pytest.mark.every_version
def test_travel_on_the_object_or_the_root_bone_is_the_same_motion(hero):
    check_travels(hero)


def test_travel_is_the_same_motion_on_an_imported_rig(shared):
    hero = yardstick.load_library(shared, "ozz")
    api.follow_curve(hero, path(BEND), speed=1.2)
    check_travels(hero)


@pytest.mark.every_version
def test_a_tolerance_drops_keys_and_is_kept_in_a_join(hero):
    key_by_hand(hero, "root", {1: (1, 1, 0, 0), 30: (1, 1, 0, 1)})
    dense = api.bake(hero, frame_start=20, frame_end=90).action
    exact = joints(hero, 1, 90)
    sparse = api.bake(hero, frame_start=20, frame_end=90, tolerance=0.01).action
    counts = [sum(map(len, keys(own, hero).values())) for own in (dense, sparse)]
    assert counts[1] < 0.8 * counts[0]
    assert np.linalg.norm(joints(hero, 1, 90) - exact, axis=-1).max() < 0.0101


@pytest.mark.every_version
def test_a_take_pushed_to_the_nla_plays_the_same_and_is_not_joined_by_the_next(hero):
    api.bake(hero, frame_end=50)
    exact = joints(hero, 1, 50)
    for _ in range(2):
        result = api.bake(hero, frame_end=50, push_to_nla=True)
        assert hero.animation_data.action is None
        assert hero.animation_data.nla_tracks[-1].strips[0].action == result.action
        assert np.abs(joints(hero, 1, 50) - exact).max() < 1e-5


@pytest.mark.every_version
def test_footsteps_are_marked_left_and_right_in_turn(hero):
    markers = sorted(api.bake(hero).action.pose_markers, key=lambda own: own.frame)
    feet = [marker.name for marker in markers[:5]]
    assert set(feet[::2]) | set(feet[1::2]) == {"foot.L", "foot.R"}
    assert len(set(feet[::2])) == len(set(feet[1::2])) == 1


def state(hero):
    action = hero.animation_data.action
    return (
        [own.keys() for own in (bpy.data.actions, bpy.data.objects, bpy.data.scenes)],
        (action.name, action.use_fake_user, hero.motion_matching.home),
        bpy.context.scene.frame_current,
        [own.matrix_basis.copy() for own in (hero, *hero.pose.bones)],
    )


@pytest.mark.parametrize("kind", ["plain", "join", "replan"])
def test_a_job_closed_at_any_step_leaves_the_file_as_it_was(hero, kind):
    api.bake(hero, frame_end=40)
    hero.pose.bones["head"].location.x = 0.1
    before = state(hero)
    # Planning, writing the take's keys, and copying the keys around it.
    for stop in (0, 0.5, 0.87, 0.93)[: 3 if kind == "plain" else 4]:
        if kind == "replan":
            job = api.replan_job(hero, 10, 30)
        else:
            job = api.bake_job(hero, frame_start=10, frame_end=30, join=kind == "join")
        next(progress for progress in job if progress.share >= stop)
        job.close()
        assert state(hero) == before


@pytest.mark.every_version
def test_a_bake_that_fails_while_writing_leaves_the_file_as_it_was(hero, monkeypatch):
    def full(*_):
        raise MemoryError

    before = state(hero)
    monkeypatch.setattr(actions, "write_curve", full)
    with pytest.raises(MemoryError):
        api.bake(hero, frame_end=30)
    assert state(hero) == before


def test_travel_is_the_same_motion_on_rigify(scene):
    hero, _ = rigify_human.build(scene)
    api.follow_curve(hero, path(BEND), speed=1.2)
    check_travels(hero)
