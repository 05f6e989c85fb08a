"""Adds a ground-level root bone to an armature, and keeps it at rest under older actions."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.conversion.travel import ConversionSkeleton
from ...core.errors import MotionMatchingError
from ...core.ground import GroundTransform
from ...core.rigs.matrices import POINTING_UP
from ...core.rigs.rig import rigid
from .. import actions, stored_take, transforms
from ..channels import bone_track, write_track
from ..rigs.editing import edit_bones, new_bone

_LENGTH = 0.25  # leg lengths
_REST_TRACK = "Root at Rest"
_PARENTING = ("CHILD_OF", "ARMATURE")


def add_root(armature: Object, scene: Scene, skeleton: ConversionSkeleton, name: str) -> str:
    """Make a new bone the parent of those without one, and give its name. No pose changes."""
    data: Any = armature.data
    if data.library or data.override_library or data.is_editmode:
        raise MotionMatchingError(
            f'No root bone can be added to "{armature.name}", whose bones are linked or being '
            "edited. Add one in its own file, or convert to Object."
        )
    tops = [
        bone.bone
        for bone in armature.pose.bones
        if not bone.parent and not any(each.type in _PARENTING for each in bone.constraints)
    ]
    to_armature = np.linalg.inv(skeleton.rig.home)
    squared = GroundTransform(np.array(0j), np.array(-skeleton.world_yaw)).matrix()
    rest = rigid(to_armature @ squared @ POINTING_UP)
    if not all(bone.use_local_location for bone in tops):  # their keys are in the parent's axes
        rest[:3, :3] = np.eye(3)
    children = [bone.name for bone in tops]
    with edit_bones(armature, scene) as bones:
        length = _LENGTH * skeleton.size * float(np.linalg.norm(to_armature[:3, 2]))
        root = new_bone(bones, name, rest, length)
        root.use_deform = False
        for child in children:
            bones[child].use_connect, bones[child].parent = False, root
        name = root.name
    return name


def remove_root(armature: Object, scene: Scene, name: str) -> None:
    with edit_bones(armature, scene) as bones:
        bones.remove(bones[name])


def rest_when_unkeyed(armature: Object, name: str) -> None:
    """Hold a bone at rest under every action that does not key it, by an NLA track.

    Blender would otherwise leave it wherever the last converted action had taken it. But it
    resets every channel that the NLA knows of, even from a muted strip, which overrides nothing.
    """
    animation: Any = armature.animation_data or armature.animation_data_create()
    if _REST_TRACK in animation.nla_tracks or animation.use_tweak_mode:
        return
    action, bone = actions.new_action(f"{name} at Rest", armature), armature.pose.bones[name]
    stored_take.mark_as_generated(action)
    for channel in transforms.channels_of(bone.rotation_mode)[:2]:
        at_rest = np.array([transforms.at_rest(channel)])
        write_track(action, armature, bone_track(name, channel, at_rest), np.ones(1))
    track = animation.nla_tracks.new()
    track.name = _REST_TRACK
    track.strips.new(action.name, 1, action).mute = True
