"""Real rigs and clips with no settings touched. The expected figures are from their data sheets."""

import re

import bpy
import pytest
import rig_checks as check
import rigify_human
from motion_matching import api
from motion_matching.core.ground import flat
from motion_matching.core.rigs.names import on_other_side
from motion_matching.scene import actions
from rig_checks import MILLIMETRE

pytestmark = pytest.mark.slow

OZZ_SPEEDS = [1.07, 3.13, 5.02]


def remove_meshes():
    """Skinning is most of the cost of a frame."""
    bpy.data.batch_remove([own for own in bpy.data.objects if own.type == "MESH"])


def the_armature():
    remove_meshes()
    return next(own for own in bpy.data.objects if own.type == "ARMATURE")


def imported(shared, *patterns):
    api.import_clips([path for own in patterns for path in sorted((shared / "data").glob(own))])
    return the_armature()


def in_use(info):
    return {clip.name: clip for clip in info.clips if not (clip.excluded or clip.only_when_asked)}


def assert_root_motion_is_exact(hero, clips):
    for name, clip in clips.items():
        action = bpy.data.actions[name]
        gap = check.root_motion_gap(hero, action, added_travel=clip.in_place, steps=5)
        assert gap < MILLIMETRE, name


def assert_follows_a_curve(hero, info):
    curve = check.add_bend(info.leg_length)
    feet = check.take(hero, curve, check.soles(check.built_for(hero)))
    assert abs(flat(feet[-1].mean(0)) - check.curve_end(curve)) < 0.3 * info.leg_length
    assert check.slide(feet, info.leg_length) < 0.02


def test_mocap_takes_are_sorted_and_play_exactly(shared):
    hero = imported(shared, *(f"accad/*_{take}_*" for take in ("A[123]", "B23", "B9", "C11")))
    info = api.build_database(hero)
    clips = {clip.name.split("_")[1]: clip for clip in info.clips}
    assert info.feet == ("LeftFoot", "RightFoot")
    assert clips["A1"].tags == clips["A2"].tags == ("idle",)
    assert "gestures" in clips["A3"].excluded
    assert not any(clips[take].loops for take in ("B23", "B9", "C11"))
    assert_root_motion_is_exact(hero, in_use(info))
    turn = bpy.data.actions[clips["C11"].name]
    assert check.grounded_gap(hero, turn) < MILLIMETRE
    # The performer's left and right bones differ in length.
    assert check.mirror_gap(hero, turn, on_other_side)[0] < 0.025


def test_calibration_poses_are_left_out_of_a_long_take(shared):
    (take,) = api.build_database(imported(shared, "100style/*.bvh")).clips
    spans = [[float(own) for own in re.findall(r"\d+\.\d", note)] for note in take.notes]
    for (start, end), (first, last) in zip(spans, [(166, 251), (3311, 3326)], strict=True):
        assert first / 60 - 1 < start < first / 60 and last / 60 < end < last / 60 + 1


@pytest.mark.parametrize("named", [True, False])
def test_only_locomotion_is_taken_from_a_game_pack(shared, named):
    bpy.ops.import_scene.gltf(filepath=str(next((shared / "data/quaternius").glob("*.gltf"))))
    hero = the_armature()
    originals = {}
    for index, action in enumerate(list(bpy.data.actions)):
        original = action.name.removesuffix("_" + hero.name)
        action.name = original if named else f"Take {index}"
        originals[action.name] = original
    info = api.build_database(hero)
    used = {originals[name] for name in in_use(info)} - {"Walk_Formal_Loop"}
    assert used == {"Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop", "Sprint_Loop"}
    clips = {originals[clip.name]: clip for clip in info.clips}
    for name in ("Crouch_Fwd_Loop", "Crouch_Idle_Loop"):
        assert clips[name].only_when_asked and not clips[name].excluded
    for name, clip in clips.items():
        assert clip.excluded or not re.search("Attack|Death|Sitting|Swim", name), name
        assert not (clip.excluded and clip.notes)
    speeds = clips["Walk_Loop"].speed, clips["Jog_Fwd_Loop"].speed
    assert speeds == pytest.approx((1.06, 5.8), rel=0.03)
    if named:
        bpy.data.batch_remove([own for own in bpy.data.actions if own.name not in in_use(info)])
        assert_root_motion_is_exact(hero, in_use(info))
        assert check.mirror_gap(hero, bpy.data.actions["Walk_Loop"], on_other_side)[0] < MILLIMETRE


def test_fbx_with_travel_on_the_object_works_as_blender_imports_it(shared):
    bpy.ops.import_scene.fbx(filepath=str(shared / "data/ozz/locomotions.fbx"))
    hero = the_armature()
    info = api.build_database(hero)
    cycles = {name: clip for name, clip in in_use(info).items() if clip.speed}
    assert sorted(clip.speed for clip in cycles.values()) == pytest.approx(OZZ_SPEEDS, abs=0.02)
    assert all(clip.loops for clip in cycles.values())
    assert_root_motion_is_exact(hero, cycles)
    for name in cycles:
        assert check.grounded_gap(hero, bpy.data.actions[name]) < MILLIMETRE
        assert check.mirror_gap(hero, bpy.data.actions[name], on_other_side)[0] < 0.02
    hero.location.xy = 0, 0
    assert_follows_a_curve(hero, info)


def test_fox_walks_on_four_whole_legs(shared):
    bpy.ops.import_scene.gltf(filepath=str(shared / "data/fox/Fox.glb"))
    hero = the_armature()
    info = api.build_database(hero)
    assert [re.sub(r"b_|_\d+", "", foot) for foot in info.feet] == [
        "LeftHand",
        "RightHand",
        "LeftFoot02",
        "RightFoot02",
    ]
    assert info.thighs[2:] == ("b_LeftLeg01_015", "b_RightLeg01_019")
    assert len(in_use(info)) == 3 and 0 < info.walk_speed < info.run_speed
    assert_follows_a_curve(hero, info)
    assert check.proxy_gap(hero) < 0.001 * info.leg_length


@pytest.mark.parametrize(
    ("file", "feet"),
    [
        ("fox/Fox.glb", "b_LeftHand_011 b_RightHand_08 b_LeftFoot02_018 b_RightFoot02_022"),
        (
            "animals/horse.glb",
            "front_leg_ankle_l front_leg_ankle_r back_leg_foot_l back_leg_foot_r",
        ),
        ("characters/platformer_robot.glb", "r-foot l-foot"),  # its names have the sides swapped
    ],
)
def test_the_feet_are_the_same_in_each_gait_and_hardly_slide(shared, file, feet):
    hero = api.import_clips([shared / "data" / file])
    api.follow_curve(hero, check.add_bend())
    assert api.bake(hero).report.slide_cm_s < 2
    for action in [each for each in bpy.data.actions if each.name.lower() in ("walk", "run")]:
        api.set_clip(hero, action, use=True)
        api.set_motion_matching(hero, api.MotionMatchingDescriptor(actions=[action]))
        info = api.build_database(hero)
        assert info.feet == tuple(feet.split()) and not info.feet_doubt


def test_robot_is_planted_through_its_own_controls(shared):
    bpy.ops.wm.open_mainfile(filepath=str(shared / "data/red_robot/red_robot.blend"))
    hero = the_armature()
    info = api.build_database(hero)
    assert info.feet == ("L-Hand", "R-Hand", "L-RearFoot", "R-RearFoot")
    assert info.walk_speed == pytest.approx(2 / 2.5, rel=0.01)
    assert not any(re.match("Cannon|Damage", name) for name in in_use(info))
    check.reveal()
    walk_and_turn = {name: in_use(info)[name] for name in ("Walk-cycle", "TurnLeft-cycle")}
    api.set_motion_matching(hero, api.MotionMatchingDescriptor(actions=[*walk_and_turn]))
    assert_root_motion_is_exact(hero, walk_and_turn)
    assert_follows_a_curve(hero, info)
    for given in ("RearFoot", "LEGIK"):
        api.set_motion_matching(
            hero,
            api.MotionMatchingDescriptor(actions=["Walk-cycle"], feet=[f"L-{given}", f"R-{given}"]),
        )
        info = api.build_database(hero)
        assert (info.feet, info.features) == (("L-RearFoot", "R-RearFoot"), 27)
        assert info.walk_speed == pytest.approx(0.8, rel=0.01)


def test_rigify_plays_exactly_and_keys_only_its_controls(scene):
    hero, clips = rigify_human.build(scene, root_walk=True)
    info = api.build_database(hero)
    assert info.feet == ("DEF-foot.L", "DEF-foot.R")
    for clip in info.clips:
        assert clip.speed == pytest.approx(rigify_human.GAITS[clip.name].speed, abs=0.03)
    assert_root_motion_is_exact(hero, in_use(info))
    for action in clips[1:]:
        assert check.grounded_gap(hero, action, 5) < MILLIMETRE
    assert check.mirror_gap(hero, clips[3], on_other_side, 3)[0] < MILLIMETRE
    assert_follows_a_curve(hero, info)
    assert check.proxy_gap(hero, 10) < 0.015

    def bones(action):
        return {actions.bone_part(curve.data_path) for curve in actions.fcurves(action, hero)}

    assert bones(hero.animation_data.action) - {""} <= set().union(*map(bones, clips))
