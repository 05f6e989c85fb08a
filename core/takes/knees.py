"""Keeps leg IK from jolting the knees: a straight one turns far to move its foot a little."""

import numpy as np

from ..arrays import Floats, clamp
from ..smoothing import around

KNEE_JOLT = np.radians(6.5)  # a tick squared: the change of a knee's speed that a walk has anyway
_NEARBY = 10  # ticks within which a clip's own jolts excuse as much
_PASSES = 12
_LIVE_JOLT = 1.7 * KNEE_JOLT  # a knee that cannot see ahead needs more, or its foot comes down late
_LIVE_EXCESS = 1.3  # times the jolts that are posed
_LEAST_BEND = 0.5  # of the further bend that is wanted, made at once
_KEPT_LAG = 0.6  # share a tick
_MEMORY = 0.95  # share of the last tick's excuse that still counts


def calm_knees(posed: Floats, wanted: Floats) -> Floats:
    """The `wanted` angles (ticks, legs), smoothed only where they jolt more than those `posed`."""
    limit = np.maximum(around(np.abs(np.diff(posed, 2, axis=0)), _NEARBY).max(-1), KNEE_JOLT)
    angles = wanted.copy()
    for _ in range(_PASSES):
        jolt = np.diff(angles, 2, axis=0)
        excess = np.pad(jolt - clamp(jolt, -limit, limit), [(2, 2), (0, 0)])
        angles -= np.diff(excess, 2, axis=0) / 9
    return angles


class LiveKnees:
    """Calms the knees of live characters, a tick at a time."""

    def __init__(self) -> None:
        self._past: list[Floats] = []  # the last two ticks' angles (2, n, legs), posed and shown
        self._limit: Floats | float = 0.0
        self._lag: Floats | float = 0.0

    def calm(self, posed: Floats, wanted: Floats) -> Floats:
        """The angles (n, legs) nearest to those `wanted` that jolt little more than the `posed`."""
        before, last = self._past or [np.stack([posed, wanted])] * 2
        expected = 2 * last - before
        self._limit = np.maximum(np.abs(posed - expected[0]), _MEMORY * self._limit)
        limit = np.maximum(_LIVE_EXCESS * self._limit, _LIVE_JOLT)
        # One that stayed far straighter than is wanted would push its foot through the floor.
        limit = np.maximum(limit, _LEAST_BEND * (wanted - expected[1]))
        # A knee that fell behind catches up gradually, or it would overshoot.
        shown = clamp(wanted + _KEPT_LAG * self._lag, expected[1] - limit, expected[1] + limit)
        shown = np.maximum(shown, np.minimum(wanted, 0.0))
        self._lag = shown - wanted
        self._past = [last, np.stack([posed, shown])]
        return shown
