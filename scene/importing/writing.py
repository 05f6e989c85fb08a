"""Turns world-space poses into an armature's own channels, and those into actions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.arrays import TINY, Bools, Floats
from ...core.errors import MotionMatchingError
from ...core.rigs import same_skeleton
from ...core.rigs.matrices import without_stretch
from ...core.rigs.same_skeleton import RestPose
from .. import actions, transforms
from ..channels import bone_track, keep_length, write_track
from ..rigs.bases import channels_for
from ..rigs.reading import read_bones
from ..transforms import world_matrix
from .imported_file import frames_at
from .reading import rest_pose, uniform_scale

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
    rotation: Floats  # (frames, bones, 4) with no change of sign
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
        placement = without_stretch(placement)
    skeleton = rest_pose(armature, read_bones(armature, placement), authored_axes)
    body = skeleton.size / size
    return Target(skeleton, placement, same_skeleton.NEGLIGIBLE * body)


def to_clip(name: str, times: Floats, poses: Floats, armature: Any, target: Target) -> Clip:
    """The channel values that put the bones at world-space `poses`."""
    skeleton = target.skeleton
    poses = np.linalg.inv(target.placement) @ poses
    poses[..., :3, :3] *= uniform_scale(target.placement)
    bones = [armature.data.bones[name] for name in skeleton.names]
    channels = channels_for(bones, skeleton.parents, poses)
    return Clip(name, times, *(values.astype(np.float32) for values in channels))


def moving_channels(clips: list[Clip], target: Target) -> tuple[Bools, Bools]:
    """The bones whose location, and whose scale, leaves rest in any of the clips."""
    moved = [np.abs(clip.location).max(0).max(1) > target.tolerance for clip in clips]
    resized = [np.abs(clip.scale - 1).max(0).max(1) > STILL for clip in clips]
    return np.any(moved, 0), np.any(resized, 0)


def write_clip(
    clip: Clip, armature: Any, target: Target, keyed: tuple[Bools, Bools, Bools], rate: float
) -> Action:
    """`keyed` tells which bones get location, rotation and scale keys."""
    action = actions.new_action(clip.name, armature)
    action[actions.FRAME_RATE_KEY] = rate
    frames = frames_at(clip.times, rate)
    for index, name in enumerate(target.skeleton.names):
        mode = armature.pose.bones[name].rotation_mode
        rotation = clip.rotation[:, index]
        if mode != "QUATERNION":
            rotation = transforms.from_quaternion(rotation.astype(float), mode)
        channels = (
            ("location", clip.location[:, index], target.tolerance),
            (transforms.rotation_channel(mode), rotation, STILL),
            ("scale", clip.scale[:, index], STILL),
        )
        for bones, (channel, values, tolerance) in zip(keyed, channels, strict=True):
            if bones[index]:
                values = np.asfortranarray(values)  # each curve in one piece, for speed
                if np.ptp(values, axis=0).max() <= tolerance:
                    values = values[:1]
                write_track(action, armature, bone_track(name, channel, values), frames)
    keep_length(action, frames)
    return action
