"""Tells whether a clip is a cycle, and completes the root of one that stops a frame short."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, length, median
from ..ground import GroundTransform

SEAM = 0.06  # leg lengths: the widest gap at any joint that still counts as a seam
_TAKE_SEAM = 0.02  # the same in a long travelling clip, which may pass its first pose by chance
_LOOSE_LIMB = 0.5  # the same for a few joints, in a gait whose legs and trunk come round
_STRIDING = 0.02  # leg lengths that the legs of a gait move in a frame
_MID_STRIDE = 0.25  # leg lengths between a leg's last pose and its first
_AT_REST = 0.15  # of the clip's mean speed or turn rate
LONGEST_CYCLE = 2.0  # seconds; hand-keyed travel eases in and out of a true cycle too


class Loop(NamedTuple):
    repeats: bool
    gap: float  # the widest at any joint
    missing: int  # samples to add, where the last frame stops one short of the first pose
    mid_stride: bool  # the legs end so far from where they began that it cannot be a cycle


def find_loop(ends: Floats, legs: Bools, size: float, stride: int, jitter: float) -> Loop:
    """Whether a clip loops, from character-space joints (4, joints, 3) on its outer two frames.

    `legs` (joints,) marks those of the legs, and `jitter` is what the clip had before filtering.
    """
    first, second, before_last, last = ends
    step = (last - before_last + second - first) / 2
    gaps, stepped_gaps = length(last - first), length(last + step - first)
    limit, gap, missing = SEAM * size + 2 * jitter, gaps.max(), 0
    leg_step = length(step)[legs].max(initial=0)
    if stepped_gaps.max() < 0.5 * gap or (jitter and stepped_gaps.mean() < gaps.mean()):
        gaps, missing = stepped_gaps, stride
        gap = gaps.max() - 0.25 * length(step).max()
    leg_gap = gaps[legs].max(initial=0) - leg_step
    # In a hand-keyed gait one limb is often a frame out, or a tail does not come round at all.
    nearly = (
        leg_step > _STRIDING * size and leg_gap < limit + leg_step / 2 and gap < _LOOSE_LIMB * size
    )
    nearly = nearly and median(gaps) < limit / 2
    return Loop(
        bool(gap < limit or nearly), float(gap), missing, bool(leg_gap > _MID_STRIDE * size)
    )


def is_chance(loop: Loop, place: GroundTransform, duration: float, size: float) -> bool:
    """Whether a clip of several strides merely ends near the pose that it began in."""
    travels = abs(place.position[-1] - place.position[0]) > 0.5 * size
    return bool(travels and duration > LONGEST_CYCLE and loop.gap > _TAKE_SEAM * size)


def starts_and_stops(place: GroundTransform, duration: float, size: float) -> bool:
    """Whether a clip travels or turns from rest to rest, which rules out a cycle."""
    steps, turns = np.abs(np.diff(place.position)), np.abs(np.diff(place.yaw))
    net_turn = abs(place.yaw[-1] - place.yaw[0])
    if steps.sum() > size and duration > LONGEST_CYCLE:
        return bool(max(steps[0], steps[-1]) < _AT_REST * steps.mean())
    if net_turn > 0.35 and abs(place.position[-1] - place.position[0]) < 0.5 * size:
        return bool(max(turns[0], turns[-1]) < 3 * _AT_REST * turns.mean())
    return False


def completed(place: GroundTransform, missing: int, size: float) -> GroundTransform:
    """The root's track carried on to where the first pose comes round again."""
    if not missing:
        return place
    last = place.pick(-1)
    opening = place.pick(0).towards(place.pick(missing))
    closing = place.pick(-1 - missing).towards(last)
    step = GroundTransform(
        (opening.position + closing.position) / 2, (opening.yaw + closing.yaw) / 2
    )
    end = last.then(step)
    # The guess must not give an in-place cycle a drift, or a straight one a bend.
    position = place.position[0] if abs(end.position - place.position[0]) < 0.02 * size else end[0]
    yaw = place.yaw[0] if abs(end.yaw - place.yaw[0]) < 0.03 else end.yaw
    share = np.arange(1, missing + 1) / missing
    return GroundTransform(
        np.append(place.position, last.position + (position - last.position) * share),
        np.append(place.yaw, last.yaw + (yaw - last.yaw) * share),
    )
