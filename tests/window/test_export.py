"""Export changes the window's scene for a moment, which Blender must survive."""

import tempfile
from pathlib import Path

import addon_utils
import bpy
from sidebar_user import draw_cheaply


def add_posed_rigify():
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.view_layer.objects.active = bpy.data.objects["rig"]
    for frame in (1, 10):
        rig.pose.bones["root"].location.y = -frame / 10
        rig.pose.bones["root"].keyframe_insert("location", frame=frame)


def export_in_both_formats(user, folder):
    rig, scene = bpy.data.objects["rig"], user.window.scene
    for mode, name in (("POSE", "take.fbx"), ("OBJECT", "take.glb")):
        with user.in_viewport():
            bpy.ops.object.mode_set(mode=mode)
            bpy.ops.motion_matching.export_take(filepath=str(folder / name))
        yield from user.wait()
        assert (user.window.scene, rig.mode) == (scene, mode)
        (folder / name).unlink()


def test_rigify_is_exported_when_just_generated_and_when_its_file_is_opened_again(user):
    draw_cheaply(user)
    with user.in_viewport():
        add_posed_rigify()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from export_in_both_formats(user, folder)
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "rig.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(folder / "rig.blend"), use_scripts=False)
        yield from user.wait()
        yield from export_in_both_formats(user, folder)
