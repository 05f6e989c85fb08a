"""Shapes a foot's swing from one foothold to the next, where its clip does not supply one.

Points are in the world, and arrays are (ticks, legs, ...).
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, clamp, runs, smoothstep
from ..clips.contacts import clearance
from ..ground import TICK_RATE, distances
from ..rigs.leg_ik import Legs
from ..smoothing import blur

_HEIGHT = (0.04, 0.055)  # leg lengths that the shortest and the longest step rise
_SHORT_STEP, _LONG_STEP = 0.03, 0.4  # leg lengths
_WEIGHT_SHIFT = 0.04  # leg lengths towards the supporting foot
EARLY_SHIFT = 2  # ticks by which that comes before the step
_PASSING = 0.13, 0.3  # leg lengths: the room that a foot needs beside the other, and along it


class Swing(NamedTuple):
    """A foot in the air, between the ticks on which it leaves one foothold and is on the next."""

    leg: int
    lifts: int
    lands: int

    @property
    def ticks(self) -> slice:
        return slice(self.lifts, self.lands + 1)

    @property
    def phase(self) -> Floats:
        """From 0 to 1 over its ticks."""
        return np.linspace(0, 1, self.lands - self.lifts + 1)


def find_swings(down: Bools) -> list[Swing]:
    """The swings with a foothold at both ends. `down` (ticks - 1, legs) are the planted feet."""
    return [
        Swing(leg, start, stop)
        for leg in range(down.shape[1])
        for start, stop in runs(~down[:, leg])
        if start > 0 and stop < len(down)
    ]


def step_progress(phase: Floats) -> Floats:
    """The share of its way that a step has gone: the curve of least jerk."""
    return phase**3 * (10 + phase * (6 * phase - 15))


def step_height(phase: Floats, length: Floats | float) -> Floats:
    """A step's height over the floor. It and the step's length are in leg lengths."""
    top = _HEIGHT[0] + (_HEIGHT[1] - _HEIGHT[0]) * np.minimum(length / _LONG_STEP, 1)
    return top * (1 - np.abs(2 * phase - 1) ** 2.5)


def room_to_pass(legs: Legs, apart: Complexes, side: Floats | int) -> Floats:
    """How far along X a foot must move to clear the opposite one, from which it is `apart`.

    Both are in character space. `side` is 1 for a left foot and -1 for a right one.
    """
    beside = smoothstep(2 - 2 * np.abs(apart.imag) / (_PASSING[1] * legs.size))
    return side * beside * clamp(_PASSING[0] * legs.size - side * apart.real, 0, 0.2 * legs.size)


def weight_shift(legs: Legs, lifted: Floats) -> Floats:
    """How far to its left a body on two legs moves (...,) as feet (..., legs) are `lifted`."""
    return -_WEIGHT_SHIFT * legs.size * (lifted @ legs.sides) * (not legs.many)


def direct_paths(
    legs: Legs,
    swings: list[Swing],
    shares: Floats,
    feet: Complexes,
    on_toe: Bools,
    heading: Complexes,
) -> Complexes:
    """The shift (ticks, legs) that takes each swing straight to its foothold, round the other foot.

    `shares` (swings,) say how much of each clip's own swing to replace. `feet` (ticks, legs, 2) are
    ankles and toes, `on_toe` says which of them a planted foot pivots on, and `heading` (ticks,) is
    the root's.
    """
    shift = np.zeros(feet.shape[:2], complex)
    for swing, share in zip(swings, shares, strict=True):
        if not share:
            continue
        (leg, lifts, lands), ticks = swing, swing.ticks
        toe_share = np.interp(smoothstep(swing.phase), (0, 1), on_toe[[lifts - 1, lands], leg])
        pivot = feet[ticks, leg, 0] + toe_share * np.diff(feet[ticks, leg])[:, 0]
        # It keeps half of its timing, so that the foot stays in step with the body.
        gone = distances(pivot) + 1e-6 * legs.size * swing.phase
        progress = step_progress((swing.phase + gone / gone[-1]) / 2)
        move = pivot[0] + (pivot[-1] - pivot[0]) * progress - pivot
        apart = (feet[ticks, leg] - feet[ticks, legs.opposite[leg]]).mean(1) + move
        aside = blur(room_to_pass(legs, apart * heading[ticks].conj(), legs.sides[leg]), 1.5)
        bow = np.sin(np.pi * progress)
        shift[ticks, leg] = share * (move + aside * heading[ticks] * bow)
    return shift


def clearing_lifts(
    swings: list[Swing], ankles: Complexes, heights: Floats, slow: Floats, size: float
) -> Floats:
    """The lift (ticks, legs) that makes a slow body's swings clear the floor as steps do.

    `heights` (ticks, legs, 2) are the ankles' and toes', and `slow` (ticks,) is from 0 to 1.
    """
    lift, clear = np.zeros(ankles.shape), clearance(heights, TICK_RATE).min(2)
    for swing in swings:
        ticks, leg = swing.ticks, swing.leg
        length = abs(ankles[swing.lands, leg] - ankles[swing.lifts, leg]) / size
        wanted = step_height(swing.phase, length) * size * min(length / _SHORT_STEP, 1)
        lift[ticks, leg] = np.maximum(wanted - clear[ticks, leg], 0) * slow[ticks]
    return blur(lift, 0.6)
