"""Export Take leaves the open file as it was, and names what it cannot export."""

import math

import bpy
import pytest
from export_checks import (
    add_rig,
    add_travel,
    both_formats,
    export_take,
    key,
    state_of_file,
)
from motion_matching.core.errors import MotionMatchingError
from motion_matching.scene import actions
from motion_matching.scene.export.take import export_take_job


@pytest.fixture
def rig_in_use(scene):
    add_travel(rig := add_rig(scene, "Armature"))
    rig.select_set(True)
    rig.children[0].hide_viewport = True
    bpy.ops.object.mode_set(mode="POSE")
    scene.frame_set(15, subframe=0.5)
    rig.pose.bones["chest"].location.x = 0.7  # posed by hand, and not yet keyed
    return rig


@both_formats
def test_the_file_is_as_it_was_after_an_export(rig_in_use, tmp_path, name):
    before = state_of_file()
    export_take(rig_in_use, tmp_path / name)
    assert state_of_file() == before


def test_a_cancelled_export_leaves_nothing(rig_in_use, tmp_path):
    before = state_of_file()
    job = export_take_job(rig_in_use, tmp_path / "take.glb")
    next(job)
    job.close()
    assert (state_of_file(), list(tmp_path.iterdir())) == (before, [])


def no_deforming_bones(rig):
    for bone in rig.data.bones:
        bone.use_deform = False


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rig: actions.assign(rig, None), '"Rig" has no take'),
        (lambda rig: setattr(rig, "scale", (1, 0, 1)), '"Rig" has a scale of zero'),
        (lambda rig: setattr(rig.data, "pose_position", "REST"), '"Rig" is in Rest Position'),
        (lambda rig: bpy.ops.object.mode_set(mode="EDIT"), '"Rig" is in Edit Mode'),
        (lambda rig: key(rig, 'pose.bones["foot"].location', 0, math.nan), '"foot" has no finite'),
        (no_deforming_bones, '"Rig" has no deforming bones'),
    ],
)
def test_a_rig_that_cannot_be_exported_is_named(scene, tmp_path, spoil, message):
    spoil(rig := add_rig(scene))
    with pytest.raises(MotionMatchingError, match=message):
        export_take(rig, tmp_path / "take.glb")
    assert (len(bpy.data.scenes), list(tmp_path.iterdir())) == (1, [])


def test_bad_arguments_are_named(scene, tmp_path):
    rig = add_rig(scene)
    for anchor, name, engine, message in [
        (rig, "take.obj", "GODOT", r"End it in \.glb"),
        (rig, "take.glb", "QUAKE", "'QUAKE'"),
        (rig, "missing/take.glb", "GODOT", "no folder"),
        (rig.children[0], "take.glb", "GODOT", '"Rig Body" has no armature'),
        (None, "take.glb", "GODOT", "nothing to export"),
    ]:
        with pytest.raises(MotionMatchingError, match=message):
            export_take(anchor, tmp_path / name, engine=engine)
