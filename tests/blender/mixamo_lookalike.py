"""Writes FBX files with the quirks of Mixamo downloads, from the `quaternius` mannequin."""

import math
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector
from motion_matching.scene import actions

SKINNED_FILE = "Y Bot.fbx"
REST_SHIFT = 3.0  # centimetres by which the skinned file's rest pose differs
WALK_SPEED, RUN_SPEED = 1.06, 5.8  # metres a second at which the source's feet stay planted
SOURCE_RATE = 24


class Clip(NamedTuple):
    source: str
    prefix: str = "mixamorig:"
    fps: int = 30
    speed: float = 0.0  # metres a second; zero is in place
    turn: float = 0.0  # degrees to the left over the whole clip
    loops: int = 1


CLIPS = {
    "Idle": Clip("Idle_Loop"),
    "Walking": Clip("Walk_Loop", speed=WALK_SPEED),
    "Walking In Place": Clip("Walk_Loop", "Model:", 60),
    "Running": Clip("Jog_Fwd_Loop", "mixamorig1:", 60),
    "Walk In Circle": Clip("Walk_Loop", speed=WALK_SPEED, turn=360, loops=6),
    "Left Turn": Clip("Walk_Loop", "mixamorig1:", speed=WALK_SPEED, turn=90),
}

_TRUNK = {
    "hips": "Hips",
    "spine.001": "Spine",
    "spine.002": "Spine1",
    "spine.003": "Spine2",
    "neck": "Neck",
    "head": "Head",
}
_LIMBS = {
    "shoulder": "Shoulder",
    "upper_arm": "Arm",
    "forearm": "ForeArm",
    "hand": "Hand",
    "thigh": "UpLeg",
    "shin": "Leg",
    "foot": "Foot",
    "toe": "ToeBase",
}
# Y up and centimetres inside an object that is turned 90 degrees about X and scaled by 0.01.
_PLACEMENT = Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)


def write_set(folder, shared) -> list[Path]:
    """One file for each of `CLIPS`, then the skinned T-pose. Leaves an empty file at 30 fps."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = SOURCE_RATE
    bpy.ops.import_scene.gltf(filepath=str(next((shared / "data/quaternius").glob("*.gltf"))))
    rig, mesh = bpy.data.objects["Rig"], bpy.data.objects["Mannequin"]
    rig.animation_data_clear()
    sources = {action.name.removesuffix("_Rig"): action for action in bpy.data.actions}
    _reshape(rig, mesh)

    paths = []
    for name, clip in CLIPS.items():
        paths.append(folder / f"{name}.fbx")
        frames = _animate(rig, sources[clip.source], clip)
        _export(paths[-1], [rig], clip, frames)

    _shift_rest_pose(rig, mesh)
    paths.append(folder / SKINNED_FILE)
    _export(paths[-1], [rig, mesh], Clip(""), 2)

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = 30
    return paths


def _mixamo_name(name):
    name = name.removeprefix("DEF-")
    if name in _TRUNK:
        return _TRUNK[name]
    side, part = {"L": "Left", "R": "Right"}[name[-1]], name[:-2]
    if part in _LIMBS:
        return side + _LIMBS[part]
    finger, number = part.removeprefix("f_").split(".")
    return f"{side}Hand{finger.title()}{int(number)}"


def _reshape(rig, mesh):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.remove(rig.data.edit_bones["root"])
    bpy.ops.object.mode_set(mode="OBJECT")
    for data in (rig.data, mesh.data):
        data.transform(_PLACEMENT.inverted())
    rig.name, rig.matrix_basis = "Armature", _PLACEMENT


def _shift_rest_pose(rig, mesh):
    """Raise the body and part its legs, mesh and all."""
    rig.animation_data_clear()
    bones = rig.pose.bones
    for bone in bones:
        bone.matrix_basis = Matrix.Identity(4)
    hips = bones["DEF-hips"]
    hips.location = hips.bone.matrix_local.to_3x3().inverted() @ Vector((0, REST_SHIFT, 0))
    for side, sign in (("L", 1), ("R", -1)):
        angle = sign * REST_SHIFT / hips.bone.head_local.y
        bones[f"DEF-thigh.{side}"].rotation_quaternion = Quaternion((0, 0, 1), angle)
    posed = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    mesh.data.vertices.foreach_set("co", [x for vertex in posed.vertices for x in vertex.co])
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.armature_apply()
    bpy.ops.object.mode_set(mode="OBJECT")


def _animate(rig, source, clip):
    """Assign a copy of the source with the clip's rate and travel. Gives its frame count."""
    start, end = source.frame_range
    steps = round((end - start) / SOURCE_RATE * clip.fps)
    index = np.arange(steps * clip.loops + 1)
    source_frames = start + (end - start) * (index % steps) / steps
    curves = {(c.data_path, c.array_index): c for c in actions.fcurves(source, rig)}

    def sample(path, size):
        columns = [actions.read_keys(curves[path, axis]).T for axis in range(size)]
        return np.stack([np.interp(source_frames, *keys) for keys in columns], 1)

    action = actions.new_action("Take", rig)
    for bone in rig.pose.bones:
        path = actions.bone_path(bone.name)
        location = 100 * sample(f"{path}.location", 3)
        rotation = sample(f"{path}.rotation_quaternion", 4)
        if not bone.parent:
            _add_travel(bone, location, rotation, clip)
        for channel, values in (("location", location), ("rotation_quaternion", rotation)):
            for axis, column in enumerate(values.T):
                actions.write_curve(action, rig, f"{path}.{channel}", axis, index + 1, column)
    actions.assign(rig, action)
    return len(index)


def _add_travel(hips, location, rotation, clip):
    rest = _PLACEMENT @ hips.bone.matrix_local
    yaws = np.radians(np.linspace(0, clip.turn, len(location)))
    headings = (yaws[1:] + yaws[:-1]) / 2
    strides = np.stack([np.sin(headings), -np.cos(headings), 0 * headings], 1)
    track = np.concatenate([np.zeros((1, 3)), np.cumsum(strides * clip.speed / clip.fps, 0)])
    for frame, (position, yaw) in enumerate(zip(track, yaws, strict=True)):
        ground = Matrix.Translation(position) @ Matrix.Rotation(yaw, 4, "Z")
        basis = Matrix.LocRotScale(location[frame], Quaternion(rotation[frame]).normalized(), None)
        location[frame], rotation[frame], _ = (rest.inverted() @ ground @ rest @ basis).decompose()


def _export(path, objects, clip, frames):
    from io_scene_fbx import export_fbx_bin

    scene, rig = bpy.context.scene, objects[0]
    scene.name, scene.render.fps = "mixamo.com", clip.fps
    scene.frame_start, scene.frame_end = 1, frames
    # Renaming a bone rewrites the assigned action's paths, and renaming it back restores them.
    originals = {bone: bone.name for bone in rig.data.bones}
    for bone, name in originals.items():
        bone.name = clip.prefix + _mixamo_name(name)
    for item in scene.objects:
        item.select_set(item in objects)
    name_class = export_fbx_bin.fbx_name_class

    def with_layer_name(name, kind):
        return name_class(b"Layer0" if kind == b"AnimLayer" else name, kind)

    with mock.patch.object(export_fbx_bin, "fbx_name_class", with_layer_name):
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            use_selection=True,
            bake_anim_use_all_actions=False,
            bake_anim_use_nla_strips=False,
            bake_anim_simplify_factor=0,
        )
    for bone, name in originals.items():
        bone.name = name
