"""Reads what an importer made into arrays: a skeleton and its world-space motions."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.arrays import TINY, Floats
from ...core.rigs import same_skeleton
from ...core.rigs.bones import Bones
from ...core.rigs.matrices import POINTING_UP, absolute, relative
from ...core.rigs.rig import compose
from ...core.rigs.same_skeleton import RestPose
from ...core.rigs.skin import Skin
from .. import actions, transforms
from ..channels import ChannelReader
from ..character import Character, lineage
from ..curves import Curve, Key
from ..rigs.reading import read_bones
from ..rigs.skin import read_skin
from ..transforms import world_matrix
from .files import refusal
from .loading import GLTF_RATE, Loaded
from .naming import is_foreign, without_number

SAME_TIME = 0.01  # frames: keys this close are one key
_POSE_LENGTH = 0.2  # seconds: a shorter clip only holds a pose
HIDDEN_SCALE = 1e-4  # stands for zero, with which games hide a prop, and keeps a bone's axes


@dataclass(frozen=True)
class ImportedClip:
    title: str  # what the file calls it
    times: Floats  # (frames,) seconds from its start
    poses: Floats  # (frames, bones, 4, 4) as `core.rigs.same_skeleton` takes them


@dataclass(frozen=True)
class ImportedFile:
    """A file's skeleton and clips, in world space."""

    path: Path
    skeleton: RestPose
    clips: tuple[ImportedClip, ...]
    skinned: bool
    lengths: Floats  # of the bones
    skin: Skin | None
    size: float  # the usual distance between the two joints furthest apart, in its widest clip

    @property
    def moves(self) -> bool:
        return any(clip.times[-1] > _POSE_LENGTH for clip in self.clips)

    def turned(self, motion: Floats, rest: Floats) -> "ImportedFile":
        """With the clips and the rest pose each rotated by a matrix (4, 4)."""
        clips = [replace(clip, poses=motion.astype(np.float32) @ clip.poses) for clip in self.clips]
        skeleton = replace(self.skeleton, rest=rest @ self.skeleton.rest)
        return replace(self, skeleton=skeleton, clips=tuple(clips))

    def scaled(self, factor: float) -> "ImportedFile":
        clips = [
            replace(clip, poses=same_skeleton.scaled(clip.poses, factor)) for clip in self.clips
        ]
        return replace(
            self,
            skeleton=self.skeleton.scaled(factor),
            clips=tuple(clips),
            lengths=factor * self.lengths,
            skin=self.skin and self.skin.scaled(factor),
            size=factor * self.size,
        )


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
        clips = _keyed_clips(path, armature, skeleton, made, loaded)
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


def _keyed_clips(
    path: Path, armature: Object, skeleton: RestPose, made: list[Any], loaded: Loaded
) -> list[ImportedClip]:
    scale = uniform_scale(world_matrix(armature))
    chain = lineage(armature)[::-1]
    objects = [data for data in made if isinstance(data, Object)]
    imported = {data.name: data for data in made if isinstance(data, Action)}
    others = [item.name for item in objects if item not in chain]
    animations = _animations(chain, list(imported.values()), loaded)
    keyed = {key for take in animations.values() for key in take.get(armature, ())}
    clips = []
    for title, take in animations.items():
        frames = _key_frames(path, take, loaded)
        if len(frames) < 2 or is_foreign(title, imported, others):
            continue
        bones = _bone_poses(armature, skeleton, take.get(armature, {}), keyed, frames)
        poses = _object_poses(chain, take, frames)[:, None] @ bones
        poses[..., :3, :3] /= scale
        flat = np.abs(np.linalg.det(poses[..., :3, :3])).min(0) < TINY**2
        if flat.any():
            bone = skeleton.names[flat.argmax()]
            raise refusal(path, f'scales bone "{bone}" to zero', "Remove those scale keys.")
        times = (frames - frames[0]) / loaded.keyed_rate
        clips.append(ImportedClip(title, times, poses.astype(np.float32)))
    return clips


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


Curves = dict[Key, Curve]
Animation = dict[Object, Curves]  # one of a file's, for each object that it moves


def _animations(chain: list[Object], made: list[Action], loaded: Loaded) -> dict[str, Animation]:
    """Each of the file's animations, as it moves the armature and its parents."""
    animations: dict[str, Animation] = defaultdict(dict)
    for item in chain:
        found = _slot_takes(item, made) if loaded.action_per_take else _takes(item, made)
        for title, curves in found.items():
            animations[title][item] = {
                (curve.data_path, curve.array_index): _read_curve(curve)
                for curve in curves
                if curve.keyframe_points
            }
    return dict(sorted(animations.items()))


def _takes(item: Object, made: list[Action]) -> dict[str, Any]:
    """An object's F-curves in each animation, by title."""
    animation = item.animation_data
    if not animation:
        return {}
    # glTF: a track for each animation. FBX: actions named "object|take", or one.
    strips: list[tuple[str, Any]] = [
        (track.name, track.strips[0]) for track in animation.nla_tracks if track.strips
    ]
    found = {title: _strip_curves(strip) for title, strip in strips} or {
        action.name.removeprefix(f"{item.name}|"): actions.fcurves(action, item)
        for action in made
        if action.name.startswith(f"{item.name}|")
    }
    if not found and animation.action:
        return {"": actions.fcurves(animation.action, item)}
    return found


def _slot_takes(item: Object, made: list[Action]) -> dict[str, Any]:
    """The same, where each animation is one action with a slot named after each object."""
    plain = {action: without_number(action.name) for action in made}  # the user may have a "Walk"
    uses = Counter(plain.values())
    return {
        plain[action] if uses[plain[action]] == 1 else action.name: _slot_curves(action, slot)
        for action in made
        for slot in action.slots
        if slot.target_id_type == "OBJECT" and slot.name_display == item.name
    }


def _strip_curves(strip: Any) -> Any:
    if not actions.HAS_SLOTS:
        return strip.action.fcurves
    return _slot_curves(strip.action, strip.action_slot)


def _slot_curves(action: Any, slot: Any) -> Any:
    bag = slot and action.layers[0].strips[0].channelbag(slot)
    return bag.fcurves if bag else ()


def _key_frames(path: Path, take: Animation, loaded: Loaded) -> Floats:
    """Every frame that has a key, and the source's whole frames between sparse keys."""
    found, straight = [np.empty(0)], len(take) == 1
    for curves in take.values():
        for (data_path, _), curve in curves.items():
            keys = curve.keys
            if not np.isfinite(keys).all():
                raise refusal(path, f"has a key that is not a finite number in {data_path}")
            found.append(keys[:, 0])
            if straight and np.ptp(keys[:, 1]):
                straight = curve.linear and data_path.startswith("pose.")
    frames = np.unique(np.concatenate(found)).astype(float)
    if len(frames) < 2:
        return frames
    step = loaded.keyed_rate / (loaded.source_rate or GLTF_RATE)
    # A key all but on a frame is written on that frame, so the pose must be that frame's.
    nearest = frames[0] + step * np.round((frames - frames[0]) / step)
    frames = np.unique(np.where(np.abs(frames - nearest) <= SAME_TIME, nearest, frames))
    if len(frames) > 1 and (loaded.source_rate or not straight):
        whole = np.arange(frames[0], frames[-1], step)
        after = np.searchsorted(frames, whole, "right").clip(1, len(frames) - 1)
        sparse = frames[after] - frames[after - 1] > 1.5 * step
        frames = np.union1d(frames, whole[sparse])
    return frames[np.diff(frames, prepend=-np.inf) > SAME_TIME]


def _read_curve(curve: FCurve) -> Curve:
    # The importers give all of a curve's keys one interpolation.
    keys, interpolation = actions.read_keys(curve), curve.keyframe_points[0].interpolation
    return Curve(curve, keys, linear=interpolation == "LINEAR" or not np.ptp(keys[:, 1]))


def _object_poses(chain: list[Object], take: Animation, frames: Floats) -> Floats:
    world = np.eye(4)
    for item in chain:
        defaults = transforms.channel_values(item)
        reader = ChannelReader(take.get(item, {}), defaults, f'"{item.name}"')
        basis = transforms.object_basis(item, reader.object_values(item.rotation_mode, frames))
        world = world @ np.array(item.matrix_parent_inverse) @ basis
    return world


def _bone_poses(
    armature: Any, skeleton: RestPose, curves: Curves, stale: set[tuple[str, int]], frames: Floats
) -> Floats:
    """(frames, bones, 4, 4) in armature space. `stale` channels hold what another take left."""
    bones = [armature.pose.bones[name] for name in skeleton.names]
    defaults = transforms.channel_values(armature)
    for path in {path for path, _ in stale} & defaults.keys():
        defaults[path] = np.array(transforms.at_rest(path.rpartition(".")[2]))
    location, rotation, scale = ChannelReader(curves, defaults, f'"{armature.name}"').bones(
        [actions.bone_path(bone.name) for bone in bones],
        [bone.rotation_mode for bone in bones],
        frames,
    )
    location[:, skeleton.connected] = 0
    scale[np.abs(scale) < HIDDEN_SCALE] = HIDDEN_SCALE
    rest = np.array([bone.bone.matrix_local for bone in bones])
    local = relative(rest, skeleton.parents) @ compose(location, rotation, scale)
    return absolute(local, skeleton.parents)
