"""Exports as Godot plays them, with root motion on."""

import bpy
import numpy as np
import pytest
import rig_variants
import staging
from mathutils import Matrix
from motion_matching import api
from motion_matching.scene import actions

CENTIMETRE = 0.01
TOES = ["toe.L", "toe.R"]
both_formats = pytest.mark.parametrize("suffix", [".glb", ".fbx"])


def joints(seen, names):
    return seen.joints[:, [seen.bones.index(name.replace(":", "_")) for name in names]]


def in_blender(rig, names, frames):
    """The same joints in Godot's axes, in metres."""
    x, y, z = np.moveaxis(staging.heads(rig, names, frames), -1, 0)
    return np.stack([x, z, -y], -1) * bpy.context.scene.unit_settings.scale_length


def frames_of(rig):
    first, last = map(round, rig.animation_data.action.frame_range)
    return range(first, last + 1)


def slide(feet):
    """The median ground speed, in metres a second, of feet (frames, feet, 3) that are down."""
    down = feet[..., 1] < feet[..., 1].min() + 0.002
    speeds = np.linalg.norm(np.diff(feet[..., ::2], axis=0), axis=-1) * 30
    return np.percentile(speeds[down[1:] & down[:-1]], 75)


def degrees_off_forward(way):
    return abs(np.degrees(np.arctan2(way[0], way[2])))


def walking(rig, points=((0, 0, 0), (0, -4, 0)), **options):
    api.follow_curve(rig, staging.path(points))
    return api.bake(rig, **options)


@both_formats
@pytest.mark.parametrize("travel", ["OBJECT", "ROOT_BONE"])
def test_a_take_plays_as_in_blender_with_its_feet_planted(in_godot, suffix, travel):
    hero = api.add_demo_character()
    walking(hero, [(0, 0, 0), (0, -3, 0), (3, -4, 0)], travel=travel)
    seen, names = in_godot(hero, suffix), ["hips", "head", *TOES]
    expected = in_blender(hero, names, frames_of(hero))
    assert (seen.root_track, seen.loops) == ("Armature/Skeleton3D:root", False)
    assert joints(seen, names) == pytest.approx(expected, abs=CENTIMETRE)
    assert seen.places[-1] == pytest.approx((3, 0, 4), abs=0.1)
    assert slide(joints(seen, TOES)) < CENTIMETRE


def test_the_import_optimizer_makes_planted_feet_slide(in_godot):
    walking(hero := api.add_demo_character())
    on, off = (slide(joints(in_godot(hero, optimizer=each), TOES)) for each in (True, False))
    assert off < CENTIMETRE < on


@both_formats
def test_a_rig_in_centimetres_arrives_in_metres(in_godot, scene, suffix):
    scene.unit_settings.scale_length = 0.01
    hero = rig_variants.build(size=100)
    actions.assign(hero, bpy.data.actions["Walk"])
    seen = in_godot(hero, suffix)
    assert seen.rest[seen.bones.index("hips"), 1] == pytest.approx(rig_variants.REST["hips"][2, 3])
    # Godot gives no root motion on the step on which an animation ends.
    assert np.diff(seen.places[:-1], axis=0) * 30 - (0, 0, 1.3) == pytest.approx(0, abs=CENTIMETRE)


@both_formats
def test_a_looped_take_goes_round_twice_without_a_jolt(in_godot, suffix):
    hero, angles = api.add_demo_character(), np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = [(2 - 2 * np.cos(angle), -2 * np.sin(angle), 0) for angle in angles]
    api.follow_curve(hero, staging.path(circle, closed=True))
    api.bake(hero, loop=True)
    seen = in_godot(hero, suffix, laps=2)
    lap = len(seen.joints) // 2
    assert (seen.loops, seen.animations) == (True, ["Demo Character Take"])
    assert np.ptp(seen.places[lap:, 0]) == pytest.approx(4, abs=0.2)
    assert seen.joints[lap:] == pytest.approx(seen.joints[: lap + 1], abs=CENTIMETRE)
    jolts = np.abs(np.diff(seen.joints, 2, axis=0)).max((1, 2))
    assert jolts[lap - 2 : lap + 1].max() <= jolts[2 : lap - 2].max()


def test_footsteps_arrive_when_their_feet_are_down(in_godot):
    result = walking(hero := api.add_demo_character())
    seen = in_godot(hero)
    steps = seen.extras["footsteps"]
    markers = [
        (marker.frame - result.frame_start, marker.name) for marker in result.action.pose_markers
    ]
    assert [(round(step["time"] * 30), step["bone"]) for step in steps] == sorted(markers)
    assert len(steps) > 4
    for frame, foot in markers:
        after = joints(seen, [foot])[frame : frame + 8, 0]
        assert np.linalg.norm(np.diff(after, axis=0), axis=1).min() * 30 < 5 * CENTIMETRE


@both_formats
@pytest.mark.parametrize("baked", [False, True])
def test_ozz_walks_forwards_on_the_floor(in_godot, shared, suffix, baked):
    rig = api.import_clips([shared / "data/ozz/walk.fbx"])
    if baked:
        walking(rig)
    seen, names = in_godot(rig, suffix), ["LeftFootThumb1", "RightFootThumb1"]
    assert degrees_off_forward(seen.places[-1]) < 3
    assert np.linalg.norm(seen.places[-1]) == pytest.approx(4 if baked else 1.43, abs=0.05)
    heights = in_blender(rig, names, frames_of(rig))[..., 1]
    assert joints(seen, names)[..., 1] == pytest.approx(heights, abs=CENTIMETRE)
    left, right = (seen.rest[seen.bones.index(side + "UpLeg")] for side in ("Left", "Right"))
    assert degrees_off_forward(np.cross(left - right, (0, 1, 0))) < 3


@pytest.mark.parametrize(
    ("clip", "baked"),
    [("accad/Male1_B3_Walk", False), ("accad/Male1_B3_Walk", True), ("cmu/02_01", False)],
)
def test_motion_capture_walks_forwards_over_its_root(in_godot, shared, clip, baked):
    rig = api.import_clips([shared / f"data/{clip}.bvh"])
    if baked:
        walking(rig, [(0, 0, 0), (3, 1, 0)])
    seen = in_godot(rig)
    x, _, z = np.diff(seen.places, axis=0).T
    ahead = ((z + 1j * x) * np.exp(-1j * seen.yaws[1:])).sum()
    assert abs(np.angle(ahead, deg=True)) < 10
    assert np.abs(seen.joints[:, 1] - seen.places)[:, ::2].max() < 0.15
    heights = in_blender(rig, seen.bones[1:2], frames_of(rig))[:, 0, 1]
    assert seen.joints[:, 1, 1].mean() == pytest.approx(heights.mean(), abs=CENTIMETRE)


@pytest.mark.parametrize(
    "name", ["characters/platformer_robot.glb", "characters/bunny.glb", "characters/kenney.glb"]
)
@pytest.mark.parametrize("origin", ["feet", "hips"])
def test_a_short_legged_character_stands_on_the_floor(in_godot, shared, name, origin):
    bpy.ops.import_scene.gltf(filepath=str(shared / "data" / name))
    (rig,) = [each for each in bpy.data.objects if each.type == "ARMATURE"]
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis = Matrix()
    if origin == "hips":
        hips = next(
            bone for bone in rig.data.bones if bone.name.lower() in ("hip", "hips", "pelvis")
        )
        rig.location = rig.matrix_world @ hips.head_local
        rig.data.transform(Matrix.Translation(-hips.head_local))
    for frame, step in ((1, 0), (31, -1), (61, 0)):
        rig.location.y += step
        rig.keyframe_insert("location", frame=frame)
    seen = in_godot(rig)
    heights = in_blender(rig, seen.bones[1:], [1, 31])[..., 1]
    assert seen.joints[[0, -1], 1:, 1] == pytest.approx(heights, abs=CENTIMETRE)
    assert seen.rest[1:, 1] == pytest.approx(heights[0], abs=CENTIMETRE)
    assert seen.places[-1] == pytest.approx((0, 0, 1), abs=CENTIMETRE)


def test_a_robot_whose_root_bone_is_under_the_floor_does_not_float(in_godot, shared):
    bpy.ops.wm.open_mainfile(filepath=str(shared / "data/red_robot/red_robot.blend"))
    for collection in bpy.data.collections:
        collection.hide_viewport = False
    rig, feet = bpy.data.objects["Armature"], ["L-RearFoot", "R-RearFoot"]
    actions.assign(rig, bpy.data.actions["Walk-cycle"])
    seen, heights = in_godot(rig), in_blender(rig, feet, frames_of(rig))[..., 1]
    assert joints(seen, feet)[..., 1].min() == pytest.approx(heights.min(), abs=CENTIMETRE)
    assert (seen.loops, *seen.places[-1]) == pytest.approx((True, 0, 0, 2), abs=0.05)


def test_a_take_climbs_a_slope_by_its_root(in_godot, shared):
    rig = api.import_clips([shared / "data/ozz/walk.fbx"])
    walking(rig, [(0, 0, 0), (0, -4, 0.6)])
    assert in_godot(rig).places[-1] == pytest.approx((0, 0.6, 4), abs=0.1)
