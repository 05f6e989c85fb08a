"""Tells locomotion from other activities by motion alone: in stretches of a take, or as a whole."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, length, median, percentile, runs
from ..ground import TICK_RATE, flat, raised
from ..smoothing import around, blur
from .frame_data import FrameData

# Lengths are in leg lengths, and speeds in leg lengths a second.
MOVING = 0.15
CROUCH = 0.8  # this and the next four are shares of the hips' usual height
_FALLEN, _STOOPED, _HOP, _LEAP = 0.55, 0.87, 1.08, 1.45
_AIRBORNE = 0.06  # under the lowest foot
_SLOWEST_RUN = 1.0  # a slower gait keeps a foot on the floor
_FLAILING = 1.5  # fidget beyond the speed of travel, or of the legs
_GESTURE = 0.5  # fidget while the feet are still
_SEATED = 0.25  # from the hips to the middle of the feet, along the floor
_SHORTEST_STEP = 0.15
_MARGIN = 0.4  # seconds of getting into an activity, and out of it


class Stature(NamedTuple):
    """How a library's character usually stands."""

    size: float  # a leg's length
    hips: float  # their height
    trunk: float  # the highest joint, above the hips


def travelling(frame_data: FrameData, size: float) -> Bools:
    return np.abs(frame_data.velocity) > MOVING * size


def standing_rows(frame_data: FrameData, size: float) -> Bools:
    """The rows on which the root neither travels nor turns."""
    return (np.abs(frame_data.velocity) < MOVING * size / 3) & (np.abs(frame_data.turn_rate) < 0.15)


def carriage(frame_data: FrameData, rows: Bools, size: float) -> float:
    """The hips' height on some rows: while they travel, if they do so for long enough to tell."""
    moves = rows & travelling(frame_data, size)
    heights = frame_data.centre[:, 2]
    if moves.sum() > 3 * TICK_RATE:  # A long take may crouch or crawl for half of its way.
        moves &= heights >= percentile(heights[moves], 75) - (1 - CROUCH) * size
    # The median of a bouncy run is in the air.
    chosen = moves if moves.sum() > TICK_RATE else rows
    planted = chosen & frame_data.contacts.any((1, 2))
    height = median(heights[chosen])
    return float(min(height, 1.1 * median(heights[planted])) if planted.any() else height)


def interludes(frame_data: FrameData, rows: Bools, size: float) -> dict[str, Bools]:
    """The stretches in which a take does something else than on most of its `rows`, by activity."""
    hips, usual = frame_data.centre[:, 2], carriage(frame_data, rows, size)
    if usual < 0.3 * size:  # A bare root with feet has no posture to judge.
        return {}
    speed = np.abs(frame_data.velocity) / size
    steady = median(around(hips, TICK_RATE // 4).T)
    low = (steady < _STOOPED * usual) & (around(speed, TICK_RATE // 4).max(-1) < 0.6)
    low |= (steady < 0.9 * CROUCH * usual) | (hips < _FALLEN * usual)
    # A gait that bounces does so on every step, which makes that height its usual top.
    top = max(usual, percentile(hips[rows], 85))
    airborne = frame_data.soles.min(1) > _AIRBORNE * size
    # Arms wind up before a start and down after a stop, and an idle is judged as a whole.
    moves = travelling(frame_data, size)
    gestures = frame_data.still & (frame_data.fidget > _GESTURE * size) & moves.any()
    gestures &= ~around(moves, TICK_RATE).any(-1)
    found = {
        "it bends, sits or lies down": _spread(low & rows, steady < 0.95 * usual),
        "a jump or a climb": _spread(airborne & rows & (hips > _HOP * top), airborne),
        "a gesture": _spread((gestures | _flails(frame_data, size)) & rows, gestures),
    }
    return {cause: found_rows for cause, found_rows in found.items() if found_rows.any()}


def _spread(sure: Bools, likely: Bools) -> Bools:
    """`sure` rows, with the `likely` ones that they touch and a margin."""
    if not sure.any():
        return sure
    found = sure.copy()
    for start, stop in runs(sure | likely):
        if sure[start:stop].any():
            first, last = start + np.flatnonzero(sure[start:stop])[[0, -1]]
            found[max(start, first - TICK_RATE) : min(stop, last + TICK_RATE)] = True
    return around(found, round(_MARGIN * TICK_RATE)).any(-1)


def _flails(frame_data: FrameData, size: float) -> Bools:
    """The rows on which the arms far outrun both the body and the swing of its legs."""
    if frame_data.fidget.max() <= _FLAILING * size:
        return np.zeros(len(frame_data.fidget), bool)
    swing = length(frame_data.foot_velocity - raised(frame_data.velocity)[:, None]).max(1)
    pace = np.maximum(np.abs(frame_data.velocity), blur(swing, TICK_RATE / 2))
    return frame_data.fidget > _FLAILING * size + around(pace, TICK_RATE // 2).max(-1)


def steps(frame_data: FrameData, rows: Bools, size: float) -> bool:
    """Whether every leg swings on some rows, and feet are planted, as in any gait."""
    reach = length(np.ptp((frame_data.feet - frame_data.centre[:, None])[rows, :, :2], axis=0))
    farthest = length(frame_data.foot_velocity[rows]).sum(0).max() / TICK_RATE
    return bool(
        min(reach.min(), farthest / 2) > _SHORTEST_STEP * size and frame_data.contacts[rows].any()
    )


def keeps_stepping(frame_data: FrameData) -> bool:
    """Whether a loop's feet land in turn and its hips never rest, as they do before a lunge."""
    resting = np.abs(flat(frame_data.centre_velocity)) < 0.4 * np.abs(frame_data.velocity).mean()
    in_turn = np.ptp(frame_data.contacts.max(2), axis=1).any()
    hips = frame_data.centre[:, 2]
    return bool(resting.mean() < 0.15 and in_turn and hips.min() > 0.4 * hips.max())


def objection(
    frame_data: FrameData, rows: Bools, trunk: float, usual: Stature, *, travels: bool, cycle: bool
) -> str:
    """Why a clip's `rows`, taken as a whole, are not locomotion. Empty if they are.

    `trunk` is its highest joint above its hips, and a `cycle` is a loop whose legs keep stepping.
    """
    size, hips = usual.size, frame_data.centre[rows, 2]
    low, high = percentile(hips, 2), percentile(hips, 98)
    if usual.hips < 0.3 * size:
        return ""
    if usual.trunk > 0.5 * size and trunk < 0.35 * usual.trunk:
        return "the body is not upright"
    airborne = frame_data.soles[rows].min(1) > _AIRBORNE * size
    slow = np.abs(frame_data.velocity[rows]).max() < _SLOWEST_RUN * size
    if cycle and slow and airborne.mean() > 1 / 3:
        return "it floats or hops"
    if cycle:  # However it bounces or swings its arms.
        return ""
    if low < _FALLEN * min(usual.hips, 1.2 * high):
        return "the body goes to the floor"
    if (high > _LEAP * usual.hips and high > 1.1 * low) or (not travels and airborne.mean() > 0.1):
        return "it jumps or climbs"
    if _sits(frame_data, rows, usual):
        return "it sits, sits down or gets up"
    if travels and _flails(frame_data, size)[rows].any():
        return "the arms move far faster than it travels"
    return ""


def _sits(frame_data: FrameData, rows: Bools, usual: Stature) -> bool:
    """Low hips that are not above the feet, in a clip that goes nowhere."""
    centre = frame_data.centre[rows]
    travel = np.abs(frame_data.velocity[rows]).sum() / TICK_RATE
    if travel > usual.size or centre[:, 2].min() > CROUCH * usual.hips:
        return False
    lowest = centre[:, 2].argmin()
    offset = flat(frame_data.feet[rows][lowest].mean(0) - centre[lowest])
    return bool(abs(offset) > _SEATED * usual.size)
