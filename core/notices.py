"""Warnings about a stretch of a take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Floats
from .ground import TICK, TICK_RATE


class Notice(NamedTuple):
    """Something that the take could not do as asked, between two times in seconds."""

    start: float
    end: float
    text: str  # continues "Frames 80-110 ..."
    speed: float = 0.0  # asked for, in scene units a second, where the route had to go slower

    def later(self, seconds: float) -> "Notice":
        return self._replace(start=self.start + seconds, end=self.end + seconds)


def retimed_notices(notices: Sequence[Notice], clock: Floats) -> tuple[Notice, ...]:
    """A route's notices, for a new route that has reached the old one's tick `clock` on each."""

    def later(seconds: float) -> float:
        return float(np.argmax(clock >= min(seconds * TICK_RATE, clock[-1])) * TICK)

    return tuple(each._replace(start=later(each.start), end=later(each.end)) for each in notices)
