"""Finds faulty frames in a capture: teleports, dropouts and calibration poses."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools, Floats, length, runs
from ..ground import TICK_RATE, GroundTransform, flat, to_character
from ..rigs.body import Landmarks
from ..smoothing import around

_JUMP = 0.45  # leg lengths: a joint's step beyond its neighbouring steps, at 30 Hz
_TWIST = 0.7  # radians: the same for the hips' heading
_SUDDEN = 0.2  # of a limb's step: a neighbouring step this small makes it a pop
_SHORTEST_PIECE = 0.5  # seconds of motion worth keeping between two jumps
_ARMS_OUT, _ARMS_PARTLY_OUT = 1.25, 0.85  # leg lengths between the hands


def _median_steps(steps: Floats) -> Floats:
    widths = [(2, 2)] + [(0, 0)] * (steps.ndim - 1)
    return np.sort(sliding_window_view(np.pad(steps, widths, "reflect"), 5, axis=0))[..., 2]


def find_jumps(body: Landmarks, rate: float, size: float) -> tuple[Bools, Floats | None]:
    """The frames spoilt by jumps, and moves (frames, 4, 4) that join the rest up again."""
    frames = len(body.heading)
    spoilt = np.zeros(frames, bool)
    if frames < 8:
        return spoilt, None
    points = np.concatenate([body.feet[:, :, 0], body.hands, body.centre[:, None]], axis=1)
    steps, turns = np.diff(points, axis=0), np.diff(body.heading)
    usual, usual_turns, slack = (
        _median_steps(steps),
        _median_steps(turns),
        max(1.0, TICK_RATE / rate),
    )
    odd = length(steps - usual) > _JUMP * size * slack
    jumps = odd[:, -1] | (np.abs(turns - usual_turns) > _TWIST * slack)
    # A limb that is thrown gathers speed first. One that is lost and found again does not.
    sizes = np.pad(length(steps), ((1, 1), (0, 0)), "edge")
    pops = (odd & (np.minimum(sizes[:-2], sizes[2:]) < _SUDDEN * sizes[1:-1])).any(1)
    spoilt[:-1] |= pops
    spoilt[1:] |= pops
    # A capture that loses its subject repeats the last frame, with no time to slow down.
    pace = length(steps).max(1) * rate / size
    for start, stop in runs(pace < 1e-4):
        if start and stop < len(pace) and stop - start > 1 and min(pace[start - 1], pace[stop]) > 1:
            spoilt[start : stop + 1] = True
    if not jumps.any():
        return spoilt, None

    edges = [0, *(np.flatnonzero(jumps) + 1), frames]
    moves, move = np.empty((frames, 4, 4)), np.eye(4)
    place = body.place
    for start, stop in pairwise(edges):
        if start:
            before = start - 1
            expected = GroundTransform(
                place.position[before] + flat(usual[before, -1]),
                place.yaw[before] + usual_turns[before],
            )
            move = move @ expected.then(place.pick(start).inverse()).matrix()
            spoilt[before : start + 1] = True
        moves[start:stop] = move
        spoilt[start:stop] |= stop - start < _SHORTEST_PIECE * rate
    return spoilt, moves


def arms_out(body: Landmarks, size: float) -> Floats:
    """How far apart the hands are held sideways, in leg lengths, while both are above the hips."""
    if not body.hands.shape[1]:
        return np.zeros(len(body.heading))
    hands = to_character(body.hands, body.place)
    raised = hands[..., 2].min(1) > body.centre[:, 2]
    return (hands[:, 0, 0] - hands[:, 1, 0]) / size * raised


def holds_arms_out(spread: Floats) -> Bools:
    return spread > _ARMS_OUT


def calibration_poses(spread: Floats, still: Bools, rate: float) -> Bools:
    """The frames of T-poses and of the arms rising and falling around them, from `arms_out`."""
    found = np.zeros(len(spread), bool)
    for start, stop in runs(spread > _ARMS_PARTLY_OUT):
        held = holds_arms_out(spread[start:stop])
        if (held & still[start:stop]).any() or held.sum() > 0.4 * rate:
            found[start:stop] = True
    return around(found, round(0.4 * rate)).any(-1)
