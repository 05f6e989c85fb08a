"""Pairs a rig's left and right bones, and mirrors poses."""

from dataclasses import dataclass

import numpy as np

from .. import quat
from ..arrays import Floats, Ints, length, unit
from . import names
from .body import Body, landmarks
from .layout import Layout
from .proxy import Proxy
from .rig import Rig, rigid

REFLECT = np.diag([-1.0, 1.0, 1.0])
_SAME_SHAPE = 0.012  # leg lengths between a rest joint and its twin's reflection
_MEAN_POSE_WEIGHT = 0.02  # beside the direction of a child joint, which must map exactly


@dataclass(frozen=True, eq=False)
class Symmetry:
    """For each track, how it is made from its partner's."""

    bones: Ints  # each bone's twin, or itself
    legs: Ints
    tracks: Ints
    rotation: Floats  # (tracks, 4, 4), applied to a row vector
    location: Floats  # (tracks, 3, 3), likewise
    shift: Floats  # (tracks, 3)
    properties: Ints

    def mirror(self, layout: Layout, poses: Floats) -> Floats:
        def sources(tracks: Ints) -> Ints:
            slot = np.zeros(len(self.tracks), int)
            slot[tracks] = np.arange(len(tracks))
            return slot[self.tracks[tracks]]

        def mapped(values: Floats, tracks: Ints, maps: Floats) -> Floats:
            by_track = values.take(sources(tracks), 1).swapaxes(0, 1)
            return (by_track @ maps[tracks].astype(poses.dtype)).swapaxes(0, 1)

        result = np.empty_like(poses)
        layout.rotations(result)[:] = mapped(layout.rotations(poses), layout.rotated, self.rotation)
        located = mapped(layout.locations(poses), layout.moved, self.location)
        layout.locations(result)[:] = located + self.shift[layout.moved]
        layout.scales(result)[:] = layout.scales(poses)[:, sources(layout.scaled)]
        layout.properties(result)[:] = layout.properties(poses)[:, self.properties]
        return result


def find_symmetry(rig: Rig, body: Body, proxy: Proxy, poses: Floats) -> Symmetry | None:
    """From sample poses (frames, bones, 4, 4). None where the legs do not pair."""
    legs = _pair_legs(body)
    if legs is None:
        return None
    hips = np.array([leg.hip if body.pelvis_left is None else leg.ankle for leg in body.legs])
    rest = rigid(rig.home @ rig.rest)
    scale = np.cbrt(np.linalg.det(rig.home[:3, :3]))
    normal = unit(rest[hips[0], :3, 3] - rest[hips[legs[0]], :3, 3])
    plane = np.eye(3) - 2 * np.outer(normal, normal)
    centred = rest[:, :3, 3] - rest[hips[[0, legs[0]]], :3, 3].mean(0)
    ends = np.stack([centred, centred + rest[:, :3, 1] * rig.lengths[:, None] * scale], 1)
    twins = _pair_bones(rig, body, legs, ends, plane)
    paired = twins >= 0
    paired &= rig.influences[rig.controls[rig.keyed]].any(0) | (rig.control_of >= 0)
    paired &= (rig.parents >= 0) | (twins != np.arange(len(twins)))
    gaps = length(centred @ plane - centred[twins])[paired]
    if gaps.max(initial=0) < _SAME_SHAPE * body.leg_length:
        frames = (plane @ rest[:, :3, :3]).swapaxes(1, 2) @ rest[twins, :3, :3]
    elif rig.plain.all():
        local = landmarks(body, poses[:, body.bones]).place.inverse().matrix()[:, None] @ poses
        mean = quat.to_matrix(quat.mean(quat.from_matrix(rigid(local)[..., :3, :3])))
        heads = local[..., :3, 3].mean(0)
        twins = _pair_bones(rig, body, legs, heads[:, None], REFLECT)
        frames = _fitted_frames(rig, twins, (REFLECT @ mean).swapaxes(1, 2) @ mean[twins])
    else:
        return None
    return _track_maps(rig, proxy, legs, twins, frames)


def _pair_legs(body: Body) -> Ints | None:
    left, right = (np.flatnonzero(np.array(body.sides) == side) for side in (1, -1))
    if len(left) != len(right):
        return None
    twins = np.empty(len(body.legs), int)
    twins[left], twins[right] = right, left
    return twins


def _pair_bones(rig: Rig, body: Body, legs: Ints, ends: Floats, plane: Floats) -> Ints:
    """Each bone's twin, itself on the centre line, or -1. Twins have twin parents."""
    twins = np.full(len(rig.names), -1)
    subtree_sizes = rig.ancestry.sum(0)
    for leg, other in zip(body.legs, legs, strict=True):
        twins[list(leg.bones)] = body.legs[other].bones
    index = {name: bone for bone, name in enumerate(rig.names)}
    for bone, parent in enumerate(rig.parents):
        named = index.get(names.on_other_side(rig.names[bone]), bone)
        if twins[bone] >= 0 or (parent >= 0 and twins[parent] < 0):
            continue
        if named != bone and twins[named] < 0:
            twins[bone], twins[named] = named, bone
            continue
        free = np.flatnonzero((rig.parents == (twins[parent] if parent >= 0 else -1)) & (twins < 0))
        gaps = length(ends[free] - ends[bone] @ plane).mean(1) / body.leg_length
        gaps += 0.2 * np.abs(np.log(subtree_sizes[free] / subtree_sizes[bone]))
        if len(free) and (gaps.min() < 0.3 or (subtree_sizes[bone] > 1 and len(free) == 1)):
            twins[bone], twins[free[gaps.argmin()]] = free[gaps.argmin()], bone
        elif bone in free and subtree_sizes[bone] > 1:
            twins[bone] = bone
    return twins


def _fitted_frames(rig: Rig, twins: Ints, guess: Floats) -> Floats:
    """Reflections between twins' axes where the rest pose is not symmetric, as in much mocap:
    each maps the twin's child joints onto the bone's, and otherwise keeps to the mean pose."""
    offsets = rig.local_rest[:, :3, 3]
    children = np.flatnonzero((rig.parents >= 0) & (twins >= 0))
    children = children[rig.parents[twins[children]] == twins[rig.parents[children]]]
    # A root's offset to the hips is where a file happens to put them, not anatomy.
    children = children[length(offsets[children]) < 0.5 * rig.size / length(rig.home[:3, 0])]
    pairs = unit(offsets[children])[:, :, None] * unit(offsets[twins[children]])[:, None]
    evidence = _MEAN_POSE_WEIGHT * guess
    np.add.at(evidence, rig.parents[children], pairs)
    left, _, right = np.linalg.svd(evidence)
    left[..., 2] *= -np.linalg.det(left @ right)[:, None]
    return left @ right


def _track_maps(rig: Rig, proxy: Proxy, legs: Ints, twins: Ints, frames: Floats) -> Symmetry | None:
    """The channel maps by which a twin's world rotation is REFLECT @ the bone's @ frames[bone]."""
    controls, sampled = len(rig.controls), np.flatnonzero(proxy.controls < 0)
    count = controls + len(sampled)
    tracks = np.arange(count)
    before, after = np.tile(-np.eye(3), (2, count, 1, 1))
    location, shift = np.tile(np.eye(3), (count, 1, 1)), np.zeros((count, 3))
    rest = rigid(rig.home @ rig.rest)
    scale = np.cbrt(np.linalg.det(rig.home[:3, :3]))
    holders = rig.ancestry & (rig.control_of >= 0) & ~np.eye(len(twins), dtype=bool)
    holders[:, rig.controls[~rig.keyed]] = False

    for track, bone in enumerate(rig.controls):
        source = twins[bone]
        if source < 0 or rig.control_of[source] < 0:
            if track in proxy.controls:
                return None
            continue
        above, source_above = np.flatnonzero(holders[bone]), np.flatnonzero(holders[source])
        between = REFLECT
        if len(above) and len(source_above):
            between = rest[above[-1], :3, :3] @ frames[source_above[-1]].T
            between = between @ rest[source_above[-1], :3, :3].T
        elif rig.keyed[track]:
            gap = REFLECT @ rest[source, :3, 3] - rest[bone, :3, 3]
            shift[track] = gap @ rest[bone, :3, :3] @ rig.location_axes[bone] / scale
        else:
            continue
        tracks[track] = rig.control_of[source]
        before[track] = rest[bone, :3, :3].T @ between @ rest[source, :3, :3]
        after[track] = frames[source]
        location[track] = rig.location_axes[bone].T @ before[track] @ rig.location_axes[source]

    kinds = proxy.holders + 2 * proxy.tips.any(1)
    node_of = {(proxy.bones[node], kinds[node]): node for node in sampled[::-1]}
    for track, node in enumerate(sampled, controls):
        bone = proxy.bones[node]
        if (
            rig.control_of[bone] < 0
            and not holders[bone].any()
            and rig.plain[rig.ancestry[bone]].all()
        ):
            continue
        source = node_of.get((twins[bone], kinds[node]))
        if source is None:
            return None
        parent = proxy.parents[source]
        tracks[track] = controls + np.searchsorted(sampled, source)
        before[track] = location[track] = frames[proxy.bones[parent]].T if parent >= 0 else REFLECT
        after[track] = frames[twins[bone]]

    left, right = quat.from_matrix(-before)[:, None], quat.from_matrix(-after)[:, None]
    rotation = quat.multiply(quat.multiply(left, np.eye(4)), right)
    rotation *= np.where(rotation[:, :1, :1] < 0, -1, 1)
    known = {key: index for index, key in enumerate(rig.properties)}
    properties = [
        known.get((twins[bone] if bone >= 0 else -1, names.on_other_side(name)), index)
        for index, (bone, name) in enumerate(rig.properties)
    ]
    bones = np.where(twins >= 0, twins, np.arange(len(twins)))
    return Symmetry(
        bones, legs, tracks, rotation, location.swapaxes(1, 2), shift, np.array(properties, int)
    )


def lopsidedness(symmetry: Symmetry, posture: Floats) -> float:
    """How far mean joint positions (bones, 3) lie from their twins' reflections, at most."""
    paired = symmetry.bones != np.arange(len(posture))
    gaps = (posture @ REFLECT - posture[symmetry.bones])[paired]
    return float(length(gaps).max(initial=0))
