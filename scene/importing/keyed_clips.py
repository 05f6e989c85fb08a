"""Reads the clips that the FBX and glTF importers leave as keys."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.arrays import TINY, Floats
from ...core.rigs.matrices import absolute, relative
from ...core.rigs.rig import compose
from ...core.rigs.same_skeleton import RestPose
from .. import actions, transforms
from ..channels import ChannelReader
from ..character import lineage
from ..curves import Curve, Key
from .files import refusal
from .imported_file import SAME_TIME, ImportedClip
from .loading import GLTF_RATE, Loaded
from .naming import is_foreign, without_number

HIDDEN_SCALE = 1e-4  # stands for zero, with which games hide a prop, and keeps a bone's axes

Curves = dict[Key, Curve]
Animation = dict[Object, Curves]  # one of a file's, for each object that it moves


def keyed_clips(
    path: Path, armature: Object, skeleton: RestPose, scale: float, made: list[Any], loaded: Loaded
) -> list[ImportedClip]:
    """Each animation of the armature or its parents, among the data that the import `made`.

    `scale` is the armature's own, which the poses' axes leave out.
    """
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
    found = {title: actions.played_curves(strip) for title, strip in strips} or {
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


def _slot_curves(action: Any, slot: Any) -> Any:
    bag = action.layers[0].strips[0].channelbag(slot)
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
    armature: Any, skeleton: RestPose, curves: Curves, stale: set[Key], frames: Floats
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
