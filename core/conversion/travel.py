"""Separates a clip's travel from the rest of its motion, for Convert Root Motion."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, length, unit
from ..chains.skeleton import Skeleton
from ..clips import contacts, roots
from ..ground import GroundTransform, to_character, turn, wrapped
from ..rigs import names
from ..rigs.body import Landmarks, landmarks
from ..rigs.rig import SampledClip, rigid
from ..rigs.root_bones import find_root_bones
from ..smoothing import blur

# Lengths are in leg lengths.
_UPRIGHT = 0.75  # the cosine of the steepest tilt at which hips still show a facing
_ON_THE_SPOT, _FORWARDS = 0.35, 1.0  # length and radians within which a clip starts as authored
_WIDEST_GAP = 1.5  # between the hips and an authored root, as in a dive or a roll
_PLANTED = 0.08  # the range of a foot that never leaves its spot
_SEAM = 0.04  # between a loop's first and last pose
_DRIFT = 0.15  # more than this is travel, and less is sway
_FLOOR_NOISE = (0.05, 0.15)  # heights below the first are no rise, and above the second all rise
_RISE_BLUR = 0.05  # seconds


@dataclass(frozen=True, kw_only=True)
class Extraction:
    """Which of the motion counts as travel. X and Y are the world's."""

    x: bool = True
    y: bool = True
    yaw: bool = True
    height: bool = False
    smooth: bool = True
    add_travel: bool = True


@dataclass(frozen=True, eq=False)
class ConversionSkeleton(Skeleton):
    """A skeleton, and how it usually stands in its clips."""

    _: KW_ONLY
    poses: Floats  # (frames, bones, 4, 4) samples of its clips, in character space
    world_yaw: float  # of character space

    @cached_property
    def roots(self) -> Ints:
        """The detected root bones and the chosen one."""
        chosen = [] if self.root_bone is None else [self.root_bone]
        return np.union1d(find_root_bones(self.rig, self.body), chosen).astype(int)

    @cached_property
    def joints(self) -> Ints:
        """The bones of the body itself: no root, control or prop."""
        joints = self.rig.influences[:, self.hips] & self.rig.visible
        joints[[self.hips, *(self.body.leg_bones.ravel() if self.body else ())]] = True
        return np.flatnonzero(joints)

    @cached_property
    def up(self) -> Floats:
        """(3,) the vertical in the axes of upright hips."""
        return unit(np.median(rigid(self.poses[:, self.hips])[:, 2, :3], axis=0))

    @cached_property
    def floor(self) -> float:
        """The usual height of the lowest joint."""
        return float(np.median(self.poses[:, self.joints, 2, 3].min(1)))


class Travel(NamedTuple):
    """One entry a frame, in character space."""

    root: GroundTransform
    height: Floats
    added_velocity: complex  # scene units a second, measured from an in-place clip's feet


def find_travel(skeleton: ConversionSkeleton, sampled: SampledClip, options: Extraction) -> Travel:
    """A clip's travel: that of a root bone or object which carries it, or else of the hips."""
    body, size, joints = skeleton.body, skeleton.size, skeleton.joints
    groups = [np.array([skeleton.hips]), skeleton.roots, joints, body.bones if body else joints[:0]]
    hips, root_bones, posed, legs = np.split(
        sampled.matrices(skeleton.evaluate, np.concatenate(groups)),
        np.cumsum([len(group) for group in groups[:-1]]),
        axis=1,
    )
    points = landmarks(body, legs) if body else None
    place = _hips_track(skeleton, hips[:, 0], points)
    added = 0j
    if authored := _authored_root(skeleton, sampled, root_bones, place):
        root, height = authored
    else:
        root = _root_under_hips(
            place, points, posed[..., :3, 3], sampled.rate, size, options.smooth
        )
        height = np.zeros(sampled.frames)
        drift = abs(place.position[-1] - place.position[0])
        in_place = roots.stays(place, size) and drift < _DRIFT * size
        if options.add_travel and points and in_place and "idle" not in names.words(sampled.name):
            added = complex(contacts.treadmill_velocity(points.feet, sampled.rate, size))
    if np.ptp(height) < 1e-3 * size:
        height = _height_over_floor(skeleton, posed[..., 2, 3].min(1), sampled.rate, options.smooth)

    def on_chosen_axes(position: Floats) -> Floats:
        world = position * turn(skeleton.world_yaw)
        return (world.real * options.x + 1j * world.imag * options.y) * turn(-skeleton.world_yaw)

    seconds = np.linspace(0, sampled.duration, sampled.frames)
    position = on_chosen_axes(root.position + added * seconds)
    return Travel(GroundTransform(position, root.yaw * options.yaw), height * options.height, added)


def _hips_track(
    skeleton: ConversionSkeleton, hips: Floats, points: Landmarks | None
) -> GroundTransform:
    """The ground track of hips (frames, 4, 4), with yaw interpolated through a roll or a flip."""
    raw = (
        points.place
        if points
        else roots.ground_track_of_bone(skeleton.rig, skeleton.hips, hips, None, skeleton.size)
    )
    upright = np.flatnonzero(rigid(hips)[:, 2, :3] @ skeleton.up > _UPRIGHT)
    if not len(upright):  # it crawls or swims
        return raw
    yaw = np.unwrap(wrapped(raw.yaw[upright]))
    return GroundTransform(raw.position, np.interp(np.arange(len(hips)), upright, yaw))


def _authored_root(
    skeleton: ConversionSkeleton, sampled: SampledClip, root_bones: Floats, place: GroundTransform
) -> tuple[GroundTransform, Floats] | None:
    """The track and height of a root bone or object that already carries the travel."""
    rig, size = skeleton.rig, skeleton.size
    homes = [rig.home, *(rig.home @ rig.rest[skeleton.roots])]
    for matrices, home in zip([sampled.placement, *root_bones.swapaxes(0, 1)], homes, strict=True):
        moved = rigid(matrices) @ np.linalg.inv(rigid(home))
        track = roots.ground_track(moved)
        level = moved[:, 2, 2].min() > 0.9999  # what tilts is the body itself
        moves = np.abs(track.position - track.position[0]).max() + np.ptp(track.yaw) * size
        drift = min(0.5 * moves, size)
        carries = roots.carries(track, place, gap=_WIDEST_GAP * size, drift=drift, twist=_FORWARDS)
        if level and moves > _DRIFT * size and carries:
            return track, moved[:, 2, 3]
    return None


def _root_under_hips(
    place: GroundTransform,
    points: Landmarks | None,
    joints: Floats,
    rate: float,
    size: float,
    smooth: bool,
) -> GroundTransform:
    root = place
    if points and length(points.feet - points.feet[0]).min(2).max() < _PLANTED * size:
        root = place.pick(np.zeros(len(joints), int))  # it leans or crouches, and goes nowhere
    elif smooth:
        first, last = to_character(joints[[0, -1]], place.pick([0, -1]))
        still = (
            contacts.standing(points.feet, rate, size) if points else np.zeros(len(joints), bool)
        )
        loops = length(last - first).max() < _SEAM * size and not still.any()
        root = roots.smoothed_root(place, still, rate, size, bool(loops))
        # A turn can end on its first pose without being a cycle, or following a cycle's arc.
        if loops and np.abs(root.position - place.position).max() > _DRIFT * size:
            root = roots.smoothed_root(place, still, rate, size, False)
    start = root.pick(0)
    if abs(start.position) < _ON_THE_SPOT * size and abs(wrapped(start.yaw)) < _FORWARDS:
        return root.then(start.inverse())
    return root


def _height_over_floor(
    skeleton: ConversionSkeleton, lowest: Floats, rate: float, smooth: bool
) -> Floats:
    """The height of the body's lowest joint over the floor, which no crouch or roll changes."""
    noise, whole = (share * skeleton.size for share in _FLOOR_NOISE)
    start = lowest[: round(rate / 2) + 1].min()
    rise = lowest - (start if abs(start - skeleton.floor) < whole else skeleton.floor)
    rise = blur(rise, _RISE_BLUR * rate * smooth)
    return rise * np.interp(np.abs(rise), (noise, whole), (0, 1))
