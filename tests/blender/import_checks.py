"""Ground truth for import tests: what Blender's own importers and evaluation give."""

import bpy
import numpy as np
from motion_matching.core.jobs import finish
from motion_matching.scene import actions
from motion_matching.scene.importing.job import import_clips

MILLIMETRE = 1e-3

SMALL_BVH = """HIERARCHY
ROOT Hips
{
  OFFSET 0 90 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Head
  {
    OFFSET 0 70 0
    CHANNELS 3 Zrotation Xrotation Yrotation
    End Site
    {
      OFFSET 0 20 0
    }
  }
  JOINT Foot
  {
    OFFSET 10 -90 0
    CHANNELS 3 Zrotation Xrotation Yrotation
    End Site
    {
      OFFSET 0 0 15
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.033333
0 90 0 0 0 0 0 0 0 0 0 0
0 90 4.5 0 0 170 0 5 0 0 0 0
0 90 9.5 0 0 -170 0 10 0 0 0 0
"""


def run(paths, armature=None, **options):
    return finish(import_clips(paths, armature, **options))


def empty_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = 30


def joints(armature, action, seconds, rate=None):
    """World positions (times, 3) of each bone's head, by the name after any prefix."""
    scene = bpy.context.scene
    actions.assign(armature, action)
    rate = rate or scene.render.fps / scene.render.fps_base
    rows = []
    for time in seconds:
        frame, fraction = divmod(action.frame_range[0] + time * rate + 1e-6, 1)
        scene.frame_set(int(frame), subframe=fraction)
        rows.append([armature.matrix_world @ bone.head for bone in armature.pose.bones])
    names = [bone.name.rpartition(":")[2] for bone in armature.pose.bones]
    return dict(zip(names, np.array(rows).swapaxes(0, 1), strict=True))


def import_alone(path, bvh_unit=0.01):
    """The file's armature, imported by Blender into an empty file."""
    empty_file()
    if path.suffix == ".bvh":
        bpy.ops.import_anim.bvh(filepath=str(path), global_scale=bvh_unit, update_scene_fps=True)
    elif path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    else:
        bpy.ops.import_scene.gltf(filepath=str(path))
    return next(item for item in bpy.data.objects if item.type == "ARMATURE")


def truth(path, title=None):
    """Some times on the file's own frames, the last among them, and its joints at those times."""
    armature = import_alone(path)
    animation = armature.animation_data
    action = animation.nla_tracks[title].strips[0].action if title else animation.action
    animation.use_nla = False
    frames = np.linspace(0, action.frame_range[1] - action.frame_range[0], 7).round()
    seconds = frames / bpy.context.scene.render.fps
    positions = joints(armature, action, seconds)
    empty_file()
    return seconds, positions


def error(armature, action, expected, scale=1.0):
    """The furthest that any joint of both skeletons is from `truth`, scaled."""
    seconds, wanted = expected
    found = joints(armature, action, seconds)
    names = found.keys() & wanted.keys()
    assert len(names) > 0.7 * len(found)
    return max(np.linalg.norm(found[name] - scale * wanted[name], axis=1).max() for name in names)


def file_state():
    """All that a failed import must leave alone."""
    scene, active = bpy.context.scene, bpy.context.view_layer.objects.active
    return (
        sorted(repr(data) for data in bpy.data.user_map()),
        (scene.render.fps, scene.render.fps_base, scene.unit_settings.scale_length),
        (scene.frame_start, scene.frame_end, scene.frame_current, scene.render.engine),
        [item.name for item in scene.objects if item.select_get()],
        active and (active.name, active.mode),
        bpy.context.view_layer.active_layer_collection.name,
    )
