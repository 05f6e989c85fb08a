"""Turns world-space poses into an armature's own channels, and those into actions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Action, Object
from mathutils import Matrix

from ...core import quat
from ...core.arrays import TINY, Bools, Floats
from ...core.errors import MotionMatchingError
from ...core.rigs import retarget
from ...core.rigs.matrices import decompose, relative
from ...core.rigs.retarget import RestPose
from .. import actions, transforms
from ..channels import bone_track, keep_length, write_track
from ..transforms import world_matrix
from .reading import SAME_TIME, read_skeleton, uniform_scale

FIRST_FRAME = 1
STILL = 2e-5  # a smaller change of a rotation or scale channel is rounding error


@dataclass(frozen=True)
class Target:
    """The armature that receives the clips."""

    skeleton: RestPose
    placement: Floats  # (4, 4) the object's world matrix, as the clips assume it
    tolerance: float  # armature units: a shorter distance is rounding error


@dataclass(frozen=True)
class Clip:
    name: str
    times: Floats  # (frames,) seconds
    location: Floats  # (frames, bones, 3)
    rotation: Floats  # (frames, bones, 4)
    scale: Floats  # (frames, bones, 3)


def read_target(armature: Object, authored_axes: bool, *, imported: bool) -> Target:
    """An `imported` armature's stretch or reflection is in its clips. A user's is added to them."""
    placement = world_matrix(armature)
    size = abs(uniform_scale(placement))
    if not size > TINY:
        raise MotionMatchingError(
            f'Armature "{armature.name}" has a scale of zero. Give it a size.'
        )
    if not imported:
        if uniform_scale(placement) < 0:
            placement[:3, 0] *= -1
        left, _, right = np.linalg.svd(placement[:3, :3])
        placement[:3, :3] = left @ right * size
    skeleton = read_skeleton(armature, placement, authored_axes)
    body = retarget.body_size(skeleton, skeleton.rest[None]) / size
    return Target(skeleton, placement, retarget.NEGLIGIBLE * body)


def to_clip(name: str, times: Floats, poses: Floats, armature: Any, target: Target) -> Clip:
    """The channel values that put the bones at world-space `poses`."""
    skeleton = target.skeleton
    poses = np.linalg.inv(target.placement) @ poses
    poses[..., :3, :3] *= uniform_scale(target.placement)
    bones = [armature.data.bones[name] for name in skeleton.names]
    rest = relative(np.array([bone.matrix_local for bone in bones]), skeleton.parents)
    basis = np.linalg.inv(rest) @ relative(poses, skeleton.parents)
    for index, bone in enumerate(bones):
        inherits_all = bone.use_inherit_rotation and bone.inherit_scale == "FULL"
        if not (inherits_all and bone.use_local_location):
            parent = skeleton.parents[index]
            basis[:, index] = _unusual_basis(bone, poses[:, index], poses[:, parent])
    location, rotation, scale = decompose(basis)
    rotation = quat.continuous(rotation)
    rotation *= np.where(rotation[0, :, :1] < 0, -1, 1)
    return Clip(name, times, *(values.astype(np.float32) for values in (location, rotation, scale)))


def _unusual_basis(bone: Any, poses: Floats, parent_poses: Floats) -> Floats:
    """The basis matrices of a bone that does not inherit in full, as Blender works them out."""

    def basis(pose: Any, parent_pose: Any) -> Matrix:
        above = bone.parent and {
            "parent_matrix": Matrix(parent_pose),
            "parent_matrix_local": bone.parent.matrix_local,
        }
        return bone.convert_local_to_pose(
            Matrix(pose), bone.matrix_local, invert=True, **(above or {})
        )

    return np.array(list(map(basis, poses.tolist(), parent_poses.tolist())))


def moving_channels(clips: list[Clip], target: Target) -> tuple[Bools, Bools]:
    """The bones whose location, and whose scale, leaves rest in any of the clips."""
    moved = [np.abs(clip.location).max((0, 2)) > target.tolerance for clip in clips]
    resized = [np.abs(clip.scale - 1).max((0, 2)) > STILL for clip in clips]
    return np.any(moved, 0), np.any(resized, 0)


def write_clip(
    clip: Clip, armature: Any, target: Target, keyed: tuple[Bools, Bools, Bools], rate: float
) -> Action:
    """`keyed` tells which bones get location, rotation and scale keys."""
    action = actions.new_action(clip.name, armature)
    action[actions.FRAME_RATE_KEY] = rate
    frames = FIRST_FRAME + clip.times * rate
    frames = np.where(np.abs(frames - frames.round()) < SAME_TIME / 2, frames.round(), frames)
    for index, name in enumerate(target.skeleton.names):
        mode = armature.pose.bones[name].rotation_mode
        rotation = transforms.from_quaternion(clip.rotation[:, index].astype(float), mode)
        channels = (
            ("location", clip.location[:, index], target.tolerance),
            (transforms.rotation_channel(mode), rotation, STILL),
            ("scale", clip.scale[:, index], STILL),
        )
        for bones, (channel, values, tolerance) in zip(keyed, channels, strict=True):
            if bones[index]:
                if np.ptp(values, axis=0).max() <= tolerance:
                    values = np.broadcast_to(values[0], values.shape)
                write_track(action, armature, bone_track(name, channel, values), frames)
    keep_length(action, frames)
    return action
