"""Brings live characters to rest on a point. Their clips alone stop short of it, or beyond."""

import numpy as np

from ..arrays import Complexes
from ..ground import TICK, limited

_COASTING = 0.2  # seconds of its velocity that a stopping root still travels
_REACH = 1.0  # leg lengths, beyond which a point is left to the clips
_CLOSING = 5.0  # a second: how fast the gap that would be left is closed
_FASTEST = 0.55  # leg lengths a second, which the feet can keep up with in small steps
_EASING = 0.3  # share of the way to a new velocity on each tick
_ARRIVED, _STRAYED = 0.015, 0.06  # leg lengths from the point at which to stop, and to start


class Arrival:
    """Moves the roots of n stopping characters onto their points. The feet step to follow."""

    def __init__(self, count: int, size: float) -> None:
        self._size = size
        self._closing = np.zeros(count, bool)
        self._velocity: Complexes = np.zeros(count, complex)

    def move(self, gap: Complexes, velocity: Complexes) -> Complexes:
        """What to add on this tick to roots that have a `velocity` from their clips.

        `gap` is from each root to its point, or NaN where it has none.
        """
        left = np.where(np.abs(gap) < _REACH * self._size, gap - _COASTING * velocity, 0)
        self._closing = np.abs(left) > np.where(self._closing, _ARRIVED, _STRAYED) * self._size
        wanted = limited(_CLOSING * left, _FASTEST * self._size) * self._closing
        self._velocity += _EASING * (wanted - self._velocity)
        self._velocity *= np.abs(self._velocity) > 1e-4 * self._size
        return self._velocity * TICK

    @property
    def moving(self) -> bool:
        return bool(self._velocity.any())
