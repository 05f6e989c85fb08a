"""Tells a clip's travel apart from the rest of its motion, for Convert Root Motion."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, length, unit
from ..clips import contacts, roots
from ..ground import GroundTransform, flat, to_character, turn, wrapped
from ..rigs import names
from ..rigs.body import Body, Landmarks, landmarks
from ..rigs.rig import Evaluate, Rig, SampledClip, rigid
from ..smoothing import blur

# Lengths are in leg lengths.
_LOW = 0.35  # of the hips' height: a bone that stays under this is a root, not a body part
_UPRIGHT = 0.75  # the cosine of the steepest tilt at which hips still show a facing
_ON_THE_SPOT, _FORWARDS = 0.35, 1.0  # length and radians within which a clip starts as authored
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
class Traveller:
    """A rig whose `home` has it facing -Y, and the bones that matter to its travel."""

    rig: Rig
    body: Body | None
    hips: int
    up: Floats  # (3,) in the axes of the hips, when they are upright
    roots: Ints  # ground-level bones that carry the body, the topmost first
    floor: float  # the usual height of the lowest joint
    world_yaw: float  # of character space

    @property
    def size(self) -> float:
        return self.body.leg_length if self.body else self.rig.size / 2


class Travel(NamedTuple):
    """One entry a frame, in character space."""

    root: GroundTransform
    height: Floats
    added_velocity: complex  # what an in-place clip's feet say, a second


def find_traveller(rig: Rig, body: Body | None, seen: Floats, world_yaw: float) -> Traveller:
    """`seen` (frames, bones, 4, 4) are poses from its clips, in character space."""
    heights = np.median(seen[..., 2, 3], axis=0)
    if body:
        marks = landmarks(body, seen[:, body.bones])
        ground, top = np.median(marks.feet[..., 2].min((1, 2))), np.median(marks.centre[:, 2])
        carrying = rig.influences[[leg.knee for leg in body.legs]].all(0)
    else:
        ground, top = min(heights.min(), 0), heights.max()
        carrying = rig.ancestry.sum(0) > len(rig.names) / 2
    low = heights <= ground + _LOW * (top - ground)
    # Nothing above a root may be a part of the body, as it is above an IK foot.
    is_root = carrying & ~(rig.influences & ~(carrying & low)).any(1)
    is_root &= np.array([not targets for targets in rig.targets])
    is_root &= rig.influences[rig.visible].mean(0) > 0.5
    if body and body.pelvis >= 0:
        hips = body.pelvis  # wherever its head is: some rigs pivot the body on the floor
    else:
        hips = int(np.where(is_root, 0, rig.ancestry.sum(0)).argmax())
    is_root &= ~rig.ancestry[:, hips]
    up = unit(np.median(rigid(seen[:, hips])[:, 2, :3], axis=0))
    floor = np.median(seen[:, _joints(rig, body, hips), 2, 3].min(1))
    return Traveller(rig, body, hips, up, np.flatnonzero(is_root), float(floor), world_yaw)


def _joints(rig: Rig, body: Body | None, hips: int) -> Ints:
    """The bones of the body itself: no root, control or prop."""
    own = rig.influences[:, hips] & rig.visible
    own[[hips, *(body.leg_bones.ravel() if body else ())]] = True
    return np.flatnonzero(own)


def find_travel(
    who: Traveller, evaluate: Evaluate, sampled: SampledClip, taken: Extraction
) -> Travel:
    rig, body, size = who.rig, who.body, who.size
    joints = _joints(rig, body, who.hips)
    groups = [np.array([who.hips]), who.roots, joints, body.bones if body else joints[:0]]
    hips, held, flesh, legs = np.split(
        sampled.matrices(evaluate, np.concatenate(groups)),
        np.cumsum([len(group) for group in groups[:-1]]),
        axis=1,
    )
    marks = landmarks(body, legs) if body else None
    place = _place(who, hips[:, 0], marks)
    added = 0j
    if authored := _authored(who, sampled, held, place):
        root, height = authored
    else:
        root = _under_hips(place, marks, flesh[..., :3, 3], sampled.rate, size, taken.smooth)
        height = np.zeros(sampled.frames)
        drift = abs(place.position[-1] - place.position[0])
        in_place = roots.stays(place, size) and drift < _DRIFT * size
        if taken.add_travel and marks and in_place and "idle" not in names.words(sampled.name):
            added = complex(contacts.treadmill_velocity(marks.feet, sampled.rate, size))
    if np.ptp(height) < 1e-3 * size:
        height = _rise(who, flesh[..., 2, 3].min(1), sampled.rate, taken.smooth)

    def on_chosen_axes(position: Floats) -> Floats:
        world = position * turn(who.world_yaw)
        return (world.real * taken.x + 1j * world.imag * taken.y) * turn(-who.world_yaw)

    seconds = np.linspace(0, sampled.duration, sampled.frames)
    position = on_chosen_axes(root.position + added * seconds)
    return Travel(GroundTransform(position, root.yaw * taken.yaw), height * taken.height, added)


def _place(who: Traveller, hips: Floats, marks: Landmarks | None) -> GroundTransform:
    """Where the hips are. Through a roll or a flip, their facing is carried over."""
    raw = (
        marks.place
        if marks
        else roots.ground_track_of_bone(who.rig, who.hips, hips, None, who.size)
    )
    upright = np.flatnonzero(rigid(hips)[:, 2, :3] @ who.up > _UPRIGHT)
    if not len(upright):  # it crawls or swims
        return raw
    yaw = np.unwrap(wrapped(raw.yaw[upright]))
    return GroundTransform(raw.position, np.interp(np.arange(len(hips)), upright, yaw))


def ground_track(moves: Floats) -> GroundTransform:
    """The part of moves (frames, 4, 4) that is along the ground."""
    return GroundTransform(flat(moves[:, :3, 3]), np.unwrap(np.angle(flat(moves[:, :3, 0]))))


def _authored(
    who: Traveller, sampled: SampledClip, held: Floats, place: GroundTransform
) -> tuple[GroundTransform, Floats] | None:
    """The track and height of a root bone or object that already carries the travel."""
    rig, size = who.rig, who.size
    homes = [rig.home, *(rig.home @ rig.rest[who.roots])]
    for matrices, home in zip([sampled.placement, *held.swapaxes(0, 1)], homes, strict=True):
        moved = rigid(matrices) @ np.linalg.inv(rigid(home))
        track = ground_track(moved)
        apart = track.towards(place)
        level = moved[:, 2, 2].min() > 0.9999  # what tilts is the body itself
        moves = np.abs(track.position - track.position[0]).max() + np.ptp(track.yaw) * size
        keeps_up = abs(apart.position[-1] - apart.position[0]) < min(0.5 * moves, size)
        if (
            level
            and moves > _DRIFT * size
            and keeps_up
            and np.abs(apart.position).max() < 1.5 * size
            and abs(apart.yaw[-1] - apart.yaw[0]) < _FORWARDS
        ):
            return track, moved[:, 2, 3]
    return None


def _under_hips(
    place: GroundTransform,
    marks: Landmarks | None,
    joints: Floats,
    rate: float,
    size: float,
    smooth: bool,
) -> GroundTransform:
    root = place
    if marks and length(marks.feet - marks.feet[0]).min(2).max() < _PLANTED * size:
        root = place.pick(np.zeros(len(joints), int))  # it leans or crouches, and goes nowhere
    elif smooth:
        first, last = to_character(joints[[0, -1]], place.pick([0, -1]))
        still = contacts.standing(marks.feet, rate, size) if marks else np.zeros(len(joints), bool)
        loops = length(last - first).max() < _SEAM * size and not still.any()
        root = roots.smoothed_root(place, still, rate, size, bool(loops))
        # A turn can end on its first pose without being a cycle, or following a cycle's arc.
        if loops and np.abs(root.position - place.position).max() > _DRIFT * size:
            root = roots.smoothed_root(place, still, rate, size, False)
    start = root.pick(0)
    if abs(start.position) < _ON_THE_SPOT * size and abs(wrapped(start.yaw)) < _FORWARDS:
        return root.then(start.inverse())
    return root


def _rise(who: Traveller, lowest: Floats, rate: float, smooth: bool) -> Floats:
    """The height of the body's lowest joint over the floor, which no crouch or roll changes."""
    noise, whole = (share * who.size for share in _FLOOR_NOISE)
    start = lowest[: round(rate / 2) + 1].min()
    rise = lowest - (start if abs(start - who.floor) < whole else who.floor)
    rise = blur(rise, _RISE_BLUR * rate * smooth)
    return rise * np.interp(np.abs(rise), (noise, whole), (0, 1))
