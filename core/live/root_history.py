"""Where live characters have lately been, for trajectory features that look into the past."""

import numpy as np

from ..arrays import Complexes, Floats, Ints
from ..ground import GroundTransform


class RootHistory:
    """The root's steps on the last few ticks. A move by hand is no step, so it leaves no trace."""

    def __init__(self, count: int, ticks: Ints) -> None:
        """`ticks` are the negative offsets that `past` answers for."""
        self._ages = -1 - ticks
        shape = count, -ticks.min(initial=0)
        self._moves: Complexes = np.zeros(shape, complex)  # each one undone, latest first
        self._turns: Floats = np.zeros(shape)

    def add(self, step: GroundTransform) -> None:
        """Records each character's step (n,), as seen from where it started."""
        for table, latest in zip((self._moves, self._turns), step.inverse(), strict=True):
            table[:, 1:], table[:, 0] = table[:, :-1].copy(), latest

    def past(self) -> GroundTransform:
        """The roots (n, ticks) as seen from the present ones."""
        yaw = np.cumsum(self._turns, axis=1)
        steps = GroundTransform(0 * self._moves, yaw - self._turns).then(
            GroundTransform(self._moves, self._turns)
        )
        return GroundTransform(np.cumsum(steps.position, axis=1), yaw).pick((..., self._ages))
