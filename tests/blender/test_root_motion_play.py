"""Root motion with matching off, through the public interface."""

import math

import bpy
import hand_made as made
import numpy as np
import pytest
from hand_made import place, run, where
from motion_matching import api
from motion_matching.scene import actions
from numpy.testing import assert_allclose


def enabled(rig, **options):
    api.set_root_motion_enabled(rig, True, **options)
    return rig


@pytest.fixture
def hero():
    rig = made.one_bone()
    made.straight(rig)
    return rig


def root_of(rig, name="root"):
    bpy.context.view_layer.update()
    bone = rig.pose.bones[name]
    return np.array(bone.matrix @ bone.bone.matrix_local.inverted())


def test_root_motion_is_off_by_default_and_a_step_then_changes_nothing(hero):
    before = made.snapshot()
    assert not api.is_root_motion_enabled(hero)
    run(0.2)
    assert made.snapshot() == before


def test_disabling_leaves_the_anchor_where_it_is_and_enabling_carries_on(hero):
    idle, walk = made.straight(hero, "Idle", 0), bpy.data.actions["Walk"]
    assert api.is_root_motion_enabled(enabled(hero))
    api.change_animation(hero, walk, time=0.0)
    run(0.5)
    api.set_root_motion_enabled(hero, False)
    assert not api.is_root_motion_enabled(hero)
    assert hero.animation_data.action == idle
    run(0.5)
    assert_allclose(where(hero), (0, -0.5, 0), atol=1e-4)
    enabled(hero)
    run(1)
    assert_allclose(where(hero), (0, -1.5, 0), atol=1e-4)


@pytest.mark.parametrize("rate", [24, 29.97, 60, 0.4])
def test_travel_over_several_loops_is_exact_with_no_snap_at_the_wrap(hero, rate):
    track = made.played(enabled(hero), round(5 * rate), rate)[:, 0, :3, 3]
    assert_allclose(track, np.arange(len(track))[:, None] * [0, -1 / rate, 0], atol=1e-4)


@pytest.mark.parametrize("interpolation", ["LINEAR", "BEZIER"])
def test_two_keys_make_a_loop(interpolation):
    rig = made.one_bone()
    made.straight(rig, frames=(0, 30), interpolation=interpolation)
    source = made.animated(rig, range(1, 32))
    assert_allclose(made.played(enabled(rig), 30), source, atol=1e-3)
    run(2)
    assert_allclose(where(rig), (0, -3, 0), atol=1e-4)


@pytest.mark.parametrize(("loop", "distance"), [(None, 3), (False, 1)])
def test_a_walk_that_ends_in_another_pose_repeats_unless_told_not_to(loop, distance):
    rig = made.armature([("root", "", (0, 0, 0)), ("arm", "root", (0, 0, 1))])
    made.clip(rig, "Walk", lambda t: {"root": place((0, -t, 0)), "arm": place(pitch=t)})
    api.set_clip(rig, "Walk", loop=loop)
    enabled(rig)
    run(3)
    assert_allclose(where(rig), (0, -distance, 0), atol=1e-3)


def test_the_pose_is_grounded_with_its_height_and_pitch_kept():
    def bob(t):
        return 1 + 0.1 * math.sin(math.tau * t)

    rig = made.one_bone()
    made.clip(rig, "Walk", lambda t: {"root": place((0.5 * t, -t, bob(t)), pitch=0.3)})
    enabled(rig)
    run(1.2)
    assert_allclose(root_of(rig), place((0, 0, bob(0.2)), pitch=0.3), atol=1e-4)
    assert_allclose(where(rig), (0.6, -1.2, 0), atol=1e-4)


@pytest.mark.parametrize("direction", [made.ALONG_Y, made.UPRIGHT, (0.2, 0, 0), (0, -0.2, 0)])
def test_yaw_gathers_on_the_anchor_and_leaves_the_pose_whatever_the_roots_rest(direction):
    rig = made.one_bone(direction)
    made.clip(rig, "Turn", lambda t: {"root": made.quarter_circle(t)})
    enabled(rig)
    for seconds in np.arange(1, 9) / 2:
        run(0.5)
        assert_allclose(root_of(rig), np.eye(4), atol=1e-4)
        assert_allclose(rig.matrix_world, made.quarter_circle(seconds), atol=1e-3)
    assert rig.rotation_euler.z == pytest.approx(math.tau, abs=1e-3)


def test_a_clip_that_faces_elsewhere_travels_the_way_the_anchor_faces():
    rig = made.one_bone()
    made.clip(rig, "Walk", lambda t: {"root": place((2 + t, 3, 0), math.pi / 2)})
    assert_allclose(made.velocity(enabled(rig), 2.5), (0, -1, 0), atol=1e-4)


@pytest.mark.parametrize("how", ["change_animation", "assigning", "a new action"])
def test_a_change_in_mid_walk_blends_grounded_poses_and_does_not_teleport(how):
    rig, twin = made.one_bone(), made.one_bone()

    def crouch():
        return made.clip(twin, "Crouch", lambda t: {"root": place((40, 9 - t / 2, 0.5))})

    action = None if how == "a new action" else crouch()
    made.clip(rig, "Walk", lambda t: {"root": place((0, -t, 1))})
    enabled(rig)
    run(0.7)
    if how == "assigning":
        actions.assign(rig, action)
    else:
        api.change_animation(rig, action or crouch(), time=0.6)
    track, heights = [where(rig)], [1]
    for _ in range(40):
        api.step(1 / 30)
        assert_allclose(root_of(rig)[:2, 3], 0, atol=1e-4)
        track.append(where(rig))
        heights.append(root_of(rig)[2, 3])
    speeds = np.linalg.norm(np.diff(track, axis=0), axis=1) * 30
    assert 0.9 < speeds[0] <= 1
    assert (np.diff(speeds) < 1e-3).all()
    assert_allclose([speeds[-1], heights[-1]], 0.5, atol=1e-3)
    assert -0.125 < np.diff(heights).min() <= np.diff(heights).max() < 1e-5


def test_a_parent_moves_and_its_child_never_drifts(hero):
    hero.parent, hero.location = made.linked("Asset"), (0.3, 0.2, 0.1)
    local = hero.matrix_basis.copy()
    assert_allclose(made.velocity(enabled(hero.parent), 2.5), (0, -1, 0), atol=1e-4)
    assert hero.matrix_basis == local


@pytest.mark.parametrize(("root_bone", "moves"), [(None, (1, 0, 0)), ("hips", (0, -1, 0))])
def test_the_root_is_the_first_parentless_bone_unless_overridden(root_bone, moves):
    rig = made.armature([("prop", "", (0, 0, 0)), ("hips", "", (0, 0, 1))])
    made.clip(rig, "Walk", lambda t: {"prop": place((t, 0, 0)), "hips": place((0, -t, 0))})
    assert_allclose(made.velocity(enabled(rig, root_bone=root_bone), 0.9), moves, atol=1e-4)


@pytest.mark.parametrize("root_bone", [None, "hips"])
def test_travel_is_found_on_the_hips_under_a_still_root(root_bone):
    rig = made.armature([("root", "", (0, 0, 0)), ("hips", "root", (0, 0, 1))])
    made.straight(rig, bone="hips")
    assert_allclose(made.velocity(enabled(rig, root_bone=root_bone), 2.5), (0, -1, 0), atol=1e-4)
    assert_allclose(root_of(rig, "hips"), np.eye(4), atol=1e-4)


def test_a_zero_quaternion_on_the_anchor_counts_as_the_identity(hero):
    hero.rotation_mode, hero.rotation_quaternion = "QUATERNION", (0, 0, 0, 0)
    assert_allclose(made.velocity(enabled(hero)), (0, -1, 0), atol=1e-4)
    assert_allclose(hero.rotation_quaternion, (1, 0, 0, 0), atol=1e-6)


def test_a_channel_keyed_on_one_axis_keeps_its_meaning_through_a_rebuild():
    rig = made.one_bone()
    root = rig.pose.bones["root"]
    for frame, y in ((1, 0), (31, -1)):
        root.location = (0.4, y, 0.7)
        root.keyframe_insert("location", index=1, frame=frame)
    source = made.animated(rig, [31])[0]
    enabled(rig)
    run(1)
    api.stop()
    rig.location = (0, 0, 0)
    api.set_root_motion_enabled(rig, True, root_bone="root")
    run(1)
    assert_allclose(made.bones_of(rig)[0, 1:], source[0, 1:], atol=1e-3)


ANCHORS = {
    "turned": {"location": (3, 1, 2), "rotation_euler": (0, 0, 2.5)},
    "scaled": {"scale": (0.01, 0.01, 0.01), "rotation_euler": (0, 0, -1)},
    "mirrored": {"scale": (-2, 2, 2)},
    "ZXY": {"rotation_mode": "ZXY", "rotation_euler": (0, 0, 1)},
    "quaternion": {"rotation_mode": "QUATERNION", "rotation_quaternion": (-1, 0, 0, 2)},
    "axis angle": {"rotation_mode": "AXIS_ANGLE", "rotation_axis_angle": (2, 0, 0, -1)},
    "deltas": {
        "delta_location": (1, 2, 0.5),
        "delta_rotation_euler": (0, 0, 0.7),
        "delta_scale": (2, 2, 2),
    },
}


@pytest.mark.parametrize("on", ["armature", "parent", "armature in a parent"])
@pytest.mark.parametrize("kind", ANCHORS)
def test_anchor_times_grounded_pose_is_the_source_clip_live_and_baked(kind, on):
    rig = anchor = made.mannequin("Walk Left Tight")
    if on != "armature":
        rig.parent = made.linked("Asset")
        anchor = rig.parent if on == "parent" else rig
    for name, value in ANCHORS[kind].items():
        setattr(rig.parent or rig, name, value)
    frames = range(1, made.DEMO_CLIPS["Walk Left Tight"].frames + 1)
    source = made.animated(rig, frames)
    enabled(anchor)
    assert_allclose(made.played(rig, len(frames) - 1), source, atol=5e-4)
    api.bake(anchor)
    assert_allclose(made.animated(rig, frames), source, atol=5e-4)


def test_an_armature_lying_on_its_back_as_imported_stays_upright_through_a_turn():
    rig = made.one_bone()
    rig.rotation_euler.x, rig.scale = math.pi / 2, (0.01, 0.01, 0.01)
    own = rig.matrix_basis.copy()
    made.clip(rig, "Turn", lambda t: {"root": own.inverted() @ made.quarter_circle(t) @ own})
    track = made.played(enabled(rig), 90)[:, 0]
    assert_allclose(track, [made.quarter_circle(n / 30) @ own for n in range(91)], atol=1e-3)


def test_an_anchor_moved_turned_or_scaled_between_steps_goes_on_from_there(hero):
    enabled(hero)
    run(0.5)
    hero.location, hero.rotation_euler.z = (5, 5, 1), math.pi / 2
    run(1)
    assert_allclose(where(hero), (6, 5, 1), atol=1e-4)
    hero.scale = (2, 2, 2)
    assert_allclose(made.velocity(hero), (2, 0, 0), atol=1e-4)


def test_a_parent_and_its_child_both_enabled_move_once(hero):
    idle = made.straight(hero, "Idle", 0)
    enabled(hero).parent = made.linked("Asset")
    enabled(hero.parent)
    api.change_animation(hero, "Walk")
    assert_allclose(made.velocity(hero), (0, -1, 0), atol=1e-4)
    assert_allclose(hero.location, 0)
    api.stop()
    assert hero.animation_data.action == idle


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["accad/*WalkTurnLeft45.bvh", "ozz/walk.fbx"])
def test_anchor_times_grounded_pose_is_a_real_clip_moved_to_the_anchor(shared, pattern):
    rig = api.import_clips(list((shared / "data").glob(pattern)))
    action = next(own for own in bpy.data.actions if "walk" in own.name.lower())
    actions.assign(rig, action)
    first, last = map(int, action.frame_range)
    source = made.animated(rig, range(first, last + 1))[:, -20:]
    shown = made.played(enabled(rig), last - first, action[actions.FRAME_RATE_KEY])[:, -20:]
    move = shown[0, 0] @ np.linalg.inv(source[0, 0])
    assert_allclose(move[2], (0, 0, 1, 0), atol=1e-3)
    assert_allclose(shown, move @ source, atol=2e-3)
