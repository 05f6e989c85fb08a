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
    return rig


def test_a_rig_that_rigify_has_just_generated_is_exported(user):
    draw_cheaply(user)
    with user.in_viewport():
        rig = add_posed_rigify()
    scene = user.window.scene
    with tempfile.TemporaryDirectory() as folder:
        for mode, name in (("OBJECT", "take.glb"), ("POSE", "take.fbx")):
            path = Path(folder) / name
            with user.in_viewport():
                bpy.ops.object.mode_set(mode=mode)
            yield from user.wait()
            with user.in_viewport():
                bpy.ops.motion_matching.export_take(filepath=str(path))
            yield from user.wait()
            assert path.stat().st_size
            assert (user.window.scene, rig.mode) == (scene, mode)
