"""Live matching through the public interface, and the bake of what it played."""

import math

import bpy
import hand_made as made
import motion_matching
import numpy as np
import pytest
import yardstick
from hand_made import run, steer, velocity, where
from mathutils import Matrix
from motion_matching import api
from motion_matching.scene import actions
from numpy.testing import assert_allclose

pytestmark = pytest.mark.slow


@pytest.fixture
def hero():
    return made.mannequin()


def test_matching_is_off_by_default_and_configuring_it_switches_nothing_on(hero):
    api.set_motion_matching(hero, api.MotionMatchingDescriptor())
    api.set_motion_matching_goal(hero, desired_velocity=(0, -1.2, 0))
    assert not api.is_motion_matching_enabled(hero)
    assert_allclose(velocity(hero, 0.5), 0)


def test_matching_implies_root_motion_without_changing_that_switch(hero):
    steer(hero)
    run(2)
    assert_allclose(velocity(hero), (0, -1.3, 0), atol=0.1)
    assert not api.is_root_motion_enabled(hero)


@pytest.mark.parametrize(
    ("options", "feet"),
    [
        ({}, ["foot.L"]),
        ({"root_height": 0, "direction": made.UPRIGHT}, None),
        ({"frames": (0, 8, 15, 23, 30), "interpolation": "BEZIER"}, None),
        ({"frames": (0, 30)}, ["foot.L", "foot.R"]),
    ],
    ids=str,
)
def test_a_root_with_two_feet_and_no_knees_walks_turns_and_stops(options, feet):
    rig = made.stick_figure(**options)
    api.set_motion_matching(rig, api.MotionMatchingDescriptor(feet=feet))
    for goal in ((0, -1, 0), (1, 0, 0), (0, 0, 0)):
        steer(rig, goal)
        run(2)
        assert_allclose(velocity(rig), goal, atol=0.15 if any(goal) else 0.01)
    last = made.bones_of(rig)
    assert_allclose(made.animated(rig, [api.bake(rig).frame_end])[0], last, atol=1e-3)


def test_every_frame_rate_and_uneven_steps_give_the_same_motion(hero):
    uneven = np.sort(np.random.default_rng(0).uniform(0, 2, 25))
    ends = []
    for times in (*(np.arange(0, 2, 1 / rate) for rate in (30, 24, 29.97, 60)), uneven):
        for goal in ((1.3, 0, 0), (0, 1, 0)):
            steer(hero, goal)
            for dt in np.diff([0, *times, 2]):
                api.step(dt)
        ends.append(made.bones_of(hero))
        api.stop(keep=False)
    assert where(hero).tolist() == [0, 0, 0]
    assert ends[0][0, 0, 3] > 1
    assert_allclose(ends[1:], [ends[0]] * 4, atol=1e-3)


@pytest.mark.every_version
@pytest.mark.parametrize(("fps", "base"), [(24, 1), (30, 1.001), (60, 1)])
def test_what_was_played_is_what_is_baked(scene, fps, base):
    scene.render.fps, scene.render.fps_base = fps, base
    hero = made.mannequin()
    steer(hero, (1, 0.5, 0))
    shown = made.played(hero, 2 * fps, fps / scene.render.fps_base)
    result = api.bake(hero)
    assert (result.frame_start, result.frame_end) == (1, 2 * fps + 1)
    assert hero.animation_data.action == result.action
    assert_allclose(made.animated(hero, range(1, 2 * fps + 2)), shown, atol=1e-3)


def test_goals_are_in_world_space_for_a_turned_and_scaled_parent(hero):
    asset = hero.parent = made.linked("Asset")
    asset.location, asset.rotation_euler.z, asset.scale = (4, 4, 1), 2.0, (2, 2, 2)
    steer(asset, (-2.6, 0, 0))
    run(3)
    assert_allclose(velocity(asset), (-2.6, 0, 0), atol=0.2)
    assert asset.location.z == pytest.approx(1)


@pytest.mark.every_version
def test_fourteen_armatures_under_one_anchor_move_once_and_alike_live_and_baked(hero):
    asset = hero.parent = made.linked("Asset")
    parts = [made.linked(f"Part {n}", hero.data.copy(), asset) for n in range(13)]
    for owner in (asset, hero, *parts):
        steer(owner)
    run(2)
    assert_allclose(velocity(asset), (0, -1.3, 0), atol=0.1)
    last = made.bones_of(hero)
    assert_allclose([made.bones_of(part) for part in parts], [last] * 13, atol=1e-5)
    result = api.bake(asset)
    assert result.actions == {own: own.animation_data.action for own in (asset, hero, *parts)}
    bpy.context.scene.frame_set(result.frame_end)
    assert_allclose([made.bones_of(own) for own in (hero, *parts)], [last] * 14, atol=1e-3)


def test_an_anchor_moved_between_steps_walks_on_from_there(hero):
    steer(hero)
    run(2)
    hero.location = (10, 10, 0)
    run(1)
    assert_allclose(where(hero), (10, 8.7, 0), atol=0.1)


def tilt_head(action, rig):
    """Tilt the head by a quarter turn for the whole clip."""
    for curve in actions.fcurves(action, rig):
        if curve.data_path == 'pose.bones["head"].rotation_quaternion':
            for key in curve.keyframe_points:
                key.co.y = math.sqrt(0.5) * (curve.array_index < 2)


@pytest.mark.every_version
def test_an_edit_to_a_clip_shows_in_mid_play_and_the_recording_carries_on(hero):
    steer(hero)
    run(2)
    tilt_head(bpy.data.actions["Walk"], hero)
    assert_allclose(velocity(hero), (0, -1.3, 0), atol=0.1)
    assert abs(hero.pose.bones["head"].rotation_quaternion.x) == pytest.approx(0.707, abs=0.01)
    assert api.bake(hero).frame_end == 91


def test_the_database_is_rebuilt_when_an_action_or_a_setting_changes(hero):
    assert api.build_database(hero).walk_speed == pytest.approx(1.3, abs=0.01)
    for curve in actions.fcurves(bpy.data.actions["Walk"], hero):
        if curve.data_path == 'pose.bones["root"].location':
            for key in curve.keyframe_points:
                key.co.y *= 1.1
    assert api.build_database(hero).walk_speed == pytest.approx(1.43, abs=0.01)
    api.set_motion_matching(hero, api.MotionMatchingDescriptor(mirror=False))
    frames = sum(made.DEMO_CLIPS[name].frames for name in ("Idle", "Walk"))
    assert api.build_database(hero).frames == frames


def test_a_change_of_clips_in_mid_play_takes_effect():
    hero = made.mannequin("Idle", "Walk", "Run")
    api.set_motion_matching(hero, api.MotionMatchingDescriptor(actions=["Idle", "Walk"]))
    steer(hero, (0, -3.5, 0))
    run(1)
    assert velocity(hero)[1] > -2.6
    api.set_motion_matching(hero, api.MotionMatchingDescriptor(actions=None))
    run(1.5)
    assert_allclose(velocity(hero), (0, -3.5, 0), atol=0.3)


def test_checking_unchanged_clips_in_mid_play_leaves_the_motion_alone(hero):
    steer(hero, (1, 0.5, 0))
    run(3)
    expected = made.bones_of(hero)
    api.stop(keep=False)
    for _ in range(6):
        run(0.5)
        api.build_database(hero)
    assert_allclose(made.bones_of(hero), expected, atol=1e-5)


@pytest.mark.every_version
def test_switching_between_root_motion_and_matching_never_moves_the_anchor():
    hero = made.mannequin("Walk", "Idle")
    api.set_root_motion_enabled(hero, True)
    for matching, expected in ((False, -1.3), (True, 0), (False, -1.3)):
        before = where(hero)
        api.set_motion_matching_enabled(hero, matching)
        api.step(0)
        assert_allclose(where(hero), before, atol=1e-5)
        run(2)
        assert_allclose(velocity(hero), (0, expected, 0), atol=0.01)


def test_walk_to_comes_to_rest_on_the_point(hero):
    api.set_motion_matching_enabled(hero, True)
    for point in (0.4 - 2.3j, 0.6 - 2.4j, -0.5j):
        api.walk_to(hero, (point.real, point.imag, 0))
        for _ in range(50):
            api.step(0.1)
        assert abs(complex(*hero.location[:2]) - point) < 0.06


def test_steps_follow_a_curve_to_its_end_and_stop(hero):
    api.follow_curve(hero, made.line((0, 0), (0, -2), (2, -4)), speed=None)
    api.set_motion_matching_enabled(hero, True)
    run(7)
    assert_allclose(velocity(hero), 0, atol=0.01)
    assert_allclose(where(hero), (2, -4, 0), atol=0.25)


@pytest.mark.every_version
def test_steps_follow_a_target_as_it_is_moved(hero):
    target = made.linked("Target")
    api.follow_target(hero, target)
    api.set_motion_matching_enabled(hero, True)
    for place in ((0, -3, 0), (3, -3, 0)):
        target.location = place
        run(6)
        assert_allclose(where(hero), place, atol=0.4)


def test_the_latest_goal_wins_in_play_and_in_a_bake(hero):
    path = made.line((0, 0), (-3, 0))
    api.follow_curve(hero, path)
    steer(hero, (1.3, 0, 0))
    run(2)
    assert_allclose(velocity(hero), (1.3, 0, 0), atol=0.15)
    reached = where(hero)
    made.animated(hero, [api.bake(hero).frame_end])
    assert_allclose(where(hero), reached, atol=1e-3)
    api.follow_curve(hero, path)
    made.animated(hero, [api.bake(hero).frame_end])
    assert_allclose(where(hero), (-3, 0, 0), atol=0.25)


@pytest.mark.parametrize("travel", ["OBJECT", "ROOT_BONE", "IN_PLACE"])
def test_travel_goes_to_the_object_the_root_bone_or_nowhere(hero, travel):
    hero.location, hero.rotation_euler.z = (1, 2, 0), 0.5
    steer(hero, (1, 0.5, 0))
    shown = made.played(hero, 60)
    reached = np.array(hero.matrix_world)
    start = np.array(made.place((1, 2, 0), 0.5))
    api.bake(hero, travel=travel)
    last = made.animated(hero, [61])[0]
    assert_allclose(hero.matrix_world, reached if travel == "OBJECT" else start, atol=1e-4)
    stays = start @ np.linalg.inv(reached) if travel == "IN_PLACE" else np.eye(4)
    assert_allclose(last, stays @ shown[-1], atol=1e-3)


@pytest.mark.parametrize("travel", ["OBJECT", "ROOT_BONE"])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"])
def test_rotation_modes_are_kept_and_continuous_through_full_turns(mode, travel):
    rig = made.one_bone(made.UPRIGHT)
    root = rig.pose.bones["root"]
    rig.rotation_mode = root.rotation_mode = mode
    channel = {"QUATERNION": "quaternion", "AXIS_ANGLE": "axis_angle"}.get(mode, "euler")
    for frame in range(31):
        root.matrix_basis = Matrix.Rotation(frame / 30 * 1.5, 4, "Y")
        root.keyframe_insert(f"rotation_{channel}", frame=frame + 1)
    api.set_root_motion_enabled(rig, True)
    shown = made.played(rig, 90, 10)
    keys = made.keys_of(api.bake(rig, travel=travel).action, rig)
    assert rig.rotation_mode == root.rotation_mode == mode
    turning = [np.array(own)[:, 1] for (path, _), own in keys.items() if "rotation" in path]
    assert all(path.endswith(("location", channel)) for path, _ in keys)
    assert max(np.ptp(values) for values in turning) > 1.9
    if mode != "AXIS_ANGLE":
        assert max(np.abs(np.diff(values)).max(initial=0) for values in turning) < 0.1
    assert_allclose(made.animated(rig, range(1, 272, 3)), shown, atol=2e-3)


@pytest.mark.every_version
@pytest.mark.parametrize("goal", ["curve", "target", "played"])
def test_two_bakes_are_equal_and_survive_a_reload_with_their_sources(hero, goal, tmp_path):
    bpy.data.actions["Idle"].use_fake_user = False
    sources = {own.name: made.keys_of(own, hero) for own in bpy.data.actions}
    if goal == "curve":
        api.follow_curve(hero, made.line((0, 0), (1, -2)))
    elif goal == "target":
        api.follow_target(hero, made.linked("Target"))
        bpy.data.objects["Target"].location = (1, -2, 0)
    else:
        steer(hero)
        run(1)
    takes = []
    for _ in range(2):
        takes.append(api.bake(hero).action.name)
        bpy.context.scene.frame_set(25)
    expected = made.animated(hero, [10, 25])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "takes.blend"))
    motion_matching.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "takes.blend"))
        hero = bpy.data.objects["Hero"]
        assert_allclose(made.animated(hero, [10, 25]), expected, atol=1e-6)
    finally:
        motion_matching.register()
    keys = {own.name: made.keys_of(own, hero) for own in bpy.data.actions}
    assert keys.pop(takes[0]) == keys.pop(takes[1])
    assert keys == sources


def test_real_clips_reach_a_goal_in_any_direction_and_stand_again(shared):
    hero = yardstick.load_library(shared, "accad")
    for angle in np.radians(range(0, 360, 45)):
        way = complex(math.sin(angle), -math.cos(angle))
        steer(hero, (1.2 * way.real, 1.2 * way.imag, 0))
        run(2.5)
        reached = complex(*velocity(hero)[:2]) / way
        assert abs(reached) == pytest.approx(1.2, rel=0.15)
        assert abs(np.angle(reached, deg=True)) < 10
        steer(hero, (0, 0, 0))
        run(2)
        assert np.linalg.norm(velocity(hero, 0.5)) < 0.05
        api.stop(keep=False)


@pytest.mark.parametrize("rate", [30, 60])
@pytest.mark.parametrize(("clip", "matching"), [("Idle", True), ("Walk", False), ("Run", False)])
def test_switching_between_root_motion_and_matching_blends(clip, matching, rate):
    """Matching walks, and root motion plays the clip. `matching` says which comes first."""
    hero = made.mannequin(*dict.fromkeys([clip, "Idle", "Walk"]))
    api.set_root_motion_enabled(hero, True)
    steer(hero, (0, -1.3 * (clip != "Walk"), 0))
    api.set_motion_matching_enabled(hero, matching)
    run(1.5, rate)
    before = made.played(hero, rate, rate)[..., :3, 3]
    api.set_motion_matching_enabled(hero, not matching)
    after = np.array([made.played(hero, 1, rate)[1] for _ in range(2 * rate)])[..., :3, 3]
    jolts = np.linalg.norm(np.diff([*before, *after], 2, axis=0), axis=-1).max(1)
    assert jolts[rate - 1 : rate + 2].max() < 1.5 * jolts[: rate - 1].max()
    speed = np.linalg.norm((after[-1] - after[-1 - rate // 2]).mean(0)) * 2
    assert speed == pytest.approx(1.3 * (clip == "Run"), abs=0.2)


def test_two_live_characters_do_not_idle_in_step():
    heroes = [made.mannequin()]
    heroes.append(heroes[0].copy())
    bpy.context.scene.collection.objects.link(heroes[1])
    for hero in heroes:
        steer(hero, (0, 0, 0))
    run(1)
    assert np.abs(made.bones_of(heroes[0]) - made.bones_of(heroes[1])).max() > 0.003
