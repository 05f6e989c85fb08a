"""Reads what an importer made into arrays: a skeleton and its world-space motions."""

from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.arrays import TINY, Floats
from ...core.rigs import same_skeleton
from ...core.rigs.bones import Bones
from ...core.rigs.matrices import POINTING_UP, absolute
from ...core.rigs.same_skeleton import RestPose
from ..character import Character
from ..rigs.reading import read_bones
from ..rigs.skin import read_skin
from ..transforms import world_matrix
from .files import refusal
from .imported_file import ImportedClip, ImportedFile
from .keyed_clips import keyed_clips
from .loading import Loaded


def skins(armature: Object, objects: list[Object]) -> list[Object]:
    """The meshes that an armature deforms or carries."""
    carried = set(armature.children_recursive)
    return [
        item
        for item in objects
        if item.type == "MESH"
        and (item in carried or any(getattr(m, "object", None) == armature for m in item.modifiers))
    ]


def main_armature(path: Path, objects: list[Object]) -> Object:
    armatures: list[Any] = [item for item in objects if item.pose and item.pose.bones]
    if not armatures:
        if (parts := sum(item.type == "MESH" for item in objects)) > 1:
            cause = f"is a model of {parts} rigid parts with no skeleton"
            raise refusal(path, cause, "Parent the parts to the bones of an armature.")
        raise refusal(path, "holds no skeleton", "Export it with its armature.")
    return max(armatures, key=lambda item: len(item.pose.bones))


def rest_pose(armature: Object, bones: Bones, authored_axes: bool) -> RestPose:
    """In world space, where `bones.home` is the object's world matrix."""
    placement = bones.home
    rest: Floats = placement @ bones.rest
    rest[:, :3, :3] /= uniform_scale(placement)
    connected = np.array([armature.pose.bones[name].bone.use_connect for name in bones.names])
    return RestPose(
        bones.names, bones.parents, rest, connected & (bones.parents >= 0), authored_axes
    )


def uniform_scale(matrix: Floats) -> float:
    return float(np.cbrt(np.linalg.det(matrix[:3, :3])))


def read_file(path: Path, armature: Object, made: list[Any], loaded: Loaded) -> ImportedFile:
    """`made` is all the data that the file's import added."""
    placement = world_matrix(armature)
    scale = uniform_scale(placement)
    if not abs(scale) > TINY:
        raise refusal(path, "has a skeleton whose scale is zero or not a number")
    bones = read_bones(armature, placement)
    skeleton = rest_pose(armature, bones, authored_axes=loaded.joints is None)
    if not np.isfinite(skeleton.rest).all():
        raise refusal(path, "has a bone whose position is not a finite number")
    if loaded.joints is None:
        clips = keyed_clips(path, armature, skeleton, scale, made, loaded)
    else:
        in_file = [armature.pose.bones.find(name) for name in skeleton.names]
        clips = _bvh_clips(skeleton, loaded.joints[:, in_file], loaded.keyed_rate)
    skinned = bool(skins(armature, [data for data in made if isinstance(data, Object)]))
    skin = read_skin(Character(armature, armature, ()), bones) if skinned and clips else None
    sizes = [same_skeleton.body_size(skeleton, clip.poses) for clip in clips]
    return ImportedFile(
        path=path,
        skeleton=skeleton,
        clips=tuple(clips),
        skinned=skinned,
        lengths=scale * bones.lengths,
        skin=skin and skin.scaled(scale),
        size=max(sizes) if clips else skeleton.size,
    )


def _bvh_clips(skeleton: RestPose, joints: Floats, rate: float) -> list[ImportedClip]:
    """The one clip in a `Bvh.local`, or none if that is a single pose."""
    if len(joints) < 2:
        return []
    # A joint at rest has the file's axes, Y up, whatever axes the importer gave its bone.
    axes = POINTING_UP.T @ skeleton.rest
    axes[:, :3, 3] = 0
    joints[:, skeleton.parents < 0] = POINTING_UP @ joints[:, skeleton.parents < 0]
    poses = absolute(joints, skeleton.parents) @ axes
    return [ImportedClip("", np.arange(len(joints)) / rate, poses.astype(np.float32))]
