"""A BVH stands upright whatever its up axis, and its joints may have any channels."""

import bpy
import numpy as np
import pytest
from import_checks import MILLIMETRE, SMALL_BVH, empty_file, error, joints, run, truth
from mathutils import Euler, Matrix

# What takes Y to each axis.
TURNS = {"Z": (90, "X"), "-Z": (-90, "X"), "-Y": (180, "X"), "X": (-90, "Z"), "-X": (90, "Z")}


def turned(source, folder, axis, hips=None):
    """A copy of an `accad` take with another up axis, and perhaps with its hips held at a point."""
    head, _, motion = source.read_text().partition("MOTION")
    count, step, *lines = motion.strip().splitlines()
    degrees, about = TURNS.get(axis, (0, "X"))
    turn = Matrix.Rotation(np.radians(degrees), 3, about)
    rows = np.array([line.split() for line in lines], float)
    for row in rows:
        z, x, y = np.radians(row[3:6])
        x, y, z = np.degrees((turn @ Euler((x, y, z), "YXZ").to_matrix()).to_euler("YXZ"))
        row[:6] = *(hips or np.array(turn) @ row[:3]), z, x, y
    path = folder / source.name
    lines = [" ".join(map(str, row)) for row in rows]
    path.write_text("\n".join([head + "MOTION", count, step, *lines]))
    return path


def take(shared, code):
    return next(shared.glob(f"data/accad*/Male1_{code}_*"))


@pytest.mark.parametrize("axis", TURNS)
def test_any_up_axis_gives_the_same_motion(shared, tmp_path, axis):
    expected = truth(take(shared, "C11"))
    result = run([turned(take(shared, "C11"), tmp_path, axis)])
    assert error(result.armature, result.actions[0], expected) < MILLIMETRE
    assert any(f"with {axis} up" in note for note in result.notes)


@pytest.mark.parametrize("axis", ["Y", *TURNS])
@pytest.mark.parametrize("hips", [(0, 0, 0), (-300, 170, 420)])
def test_the_up_axis_is_found_wherever_the_hips_are(shared, tmp_path, axis, hips):
    result = run([turned(take(shared, "A1"), tmp_path, axis, hips)])
    found = joints(result.armature, result.actions[0], [1])
    assert found["Head"][0, 2] - found["LeftFoot"][0, 2] > 1.3


def test_each_file_may_have_its_own_up_axis(shared, tmp_path):
    axes = {"C03": "Z", "C11": "Y", "C12": "-X"}
    expected = [truth(take(shared, code)) for code in axes]
    result = run([turned(take(shared, code), tmp_path, axis) for code, axis in axes.items()])
    for action, wanted in zip(result.actions, expected, strict=True):
        assert error(result.armature, action, wanted) < MILLIMETRE


@pytest.mark.parametrize("axis", ["Y", "Z"])
def test_a_body_that_only_lies_is_not_stood_up(shared, tmp_path, axis):
    lying = turned(take(shared, "A8"), tmp_path, axis)
    head, _, motion = lying.read_text().partition("MOTION")
    _, step, *lines = motion.strip().splitlines()
    lying.write_text("\n".join([head + "MOTION", "Frames: 10", step, *lines[-10:]]))
    others = [] if axis == "Y" else [turned(take(shared, "C03"), tmp_path, axis)]
    result = run([lying, *others])
    heights = np.array(list(joints(result.armature, result.actions[0], [0]).values()))[..., 2]
    assert -0.1 < heights.min() < heights.max() < 0.6


def test_a_body_level_in_the_air_follows_the_other_files(shared, tmp_path):
    flying = turned(take(shared, "A1"), tmp_path, "Z", hips=(0, 100, 0))
    result = run([flying, take(shared, "C03")])
    assert joints(result.armature, result.actions[0], [0])["Head"][0, 2] < 1.2
    assert not any(" up." in note for note in result.notes)


def small(tmp_path, channels, values):
    """Where the toe of a foot with these channels is, from the hips."""
    head = SMALL_BVH.partition("MOTION")[0]
    start, end = head.index("JOINT Foot"), head.rindex("}")
    toe = "JOINT Toe { OFFSET 0 0 20 CHANNELS 0 End Site { OFFSET 0 0 5 } }"
    foot = f"JOINT Foot {{ OFFSET 10 -90 0 CHANNELS {len(values)} {channels} {toe} }}"
    foot = foot.replace("r ", "rotation ").replace("p ", "position ")
    row = " ".join(map(str, [0] * 9 + values))
    path = tmp_path / "foot.bvh"
    path.write_text(f"{head[:start]}{foot}{head[end:]}MOTION Frames: 2 Frame Time: 0.1 {row} {row}")
    empty_file()
    result = run([path], unit=1)
    x, y, z = joints(result.armature, result.actions[0], [0])["Toe"][0]
    return x, z, -y


@pytest.mark.parametrize(
    ("channels", "values", "toe"),
    [
        ("Xr", [90], (10, -110, 0)),
        ("Yr", [90], (30, -90, 0)),
        ("Yr Xr", [90, 90], (10, -110, 0)),
        ("Xr Yr", [90, 90], (30, -90, 0)),
        ("Xp Yp Zp Zr Xr Yr", [0, 0, 0, 0, 0, 90], (30, -90, 0)),
        ("Xp Yp Zp", [0, 1, 0], (10, -89, 20)),
        ("Xp Yp Zp", [10, -80, 0], (10, -80, 20)),
        ("Yr Yp", [90, -80], (30, -80, 0)),
    ],
)
def test_a_joint_may_have_any_channels(tmp_path, channels, values, toe):
    assert small(tmp_path, channels, values) == pytest.approx(toe, abs=1e-3)


@pytest.mark.parametrize("file", ["accad/Male1_C11*.bvh", "cmu/*.bvh", "100style/*.bvh"])
def test_every_bone_is_turned_as_by_blenders_importer(shared, file):
    def axes(armature, action):
        scene, found = bpy.context.scene, []
        for share in (0, 0.37, 1):
            frame = action.frame_range[0] + share * np.ptp(action.frame_range)
            scene.frame_set(int(frame), subframe=frame % 1)
            found.append([bone.matrix.to_3x3().normalized() for bone in armature.pose.bones])
        return np.array(found)

    path = sorted(shared.glob(f"data/{file}"))[0]
    bpy.ops.import_anim.bvh(filepath=str(path), rotate_mode="QUATERNION", update_scene_fps=True)
    expected = axes(bpy.context.object, bpy.context.object.animation_data.action)
    result = run([path])
    assert np.abs(axes(result.armature, result.actions[0]) - expected).max() < 2e-3


def test_joints_that_share_a_name_or_have_a_long_one_keep_their_own_motion(tmp_path):
    def joint(name, x):
        end = "End Site { OFFSET 0 -1 0 }"
        return f"JOINT {name} {{ OFFSET {x} 0 0 CHANNELS 3 Xposition Yposition Zposition {end} }}"

    names = "b", "a", "a", "é" * 70
    children = " ".join(joint(name, at + 1) for at, name in enumerate(names))
    row = " ".join(f"{at + 1} 0 {10 * (at + 1)}" for at in range(len(names)))
    path = tmp_path / "names.bvh"
    head = f"HIERARCHY ROOT Hips {{ OFFSET 0 0 0 CHANNELS 0 {children} }}"
    path.write_text(f"{head} MOTION Frames: 2 Frame Time: 0.1 {row} {row}", "utf-8")
    result = run([path], unit=1)
    bpy.context.scene.frame_set(1)
    children = result.armature.pose.bones["Hips"].children
    assert (
        sorted(round(bone.head.length / bone.bone.head_local.x, 3) for bone in children)
        == [10.05] * 4
    )
