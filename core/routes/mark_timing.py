"""When a character can comfortably be at a new mark, and how fast marks make it go."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Complexes, Floats
from ..ground import TICK_RATE
from .easing import ease_ticks
from .route import Mark

_LEAST_GAP = 0.5  # seconds after the mark before


def walking_time(distance: float, speed: float, size: float) -> float:
    """Seconds from one mark to the next, with time to set off and to arrive."""
    return max(distance / speed + ease_ticks(speed, size) / TICK_RATE, _LEAST_GAP)


def time_along(line: Complexes, place: complex, speed: float, size: float) -> float:
    """Seconds until a walk from a standstill along a polyline comes nearest to a place."""
    spans = np.diff(line)
    share = np.clip(((place - line[:-1]) * spans.conj()).real / (np.abs(spans) ** 2 + 1e-30), 0, 1)
    at = int(np.argmin(np.abs(line[:-1] + share * spans - place)))
    distance = float(np.abs(spans[:at]).sum() + share[at] * abs(spans[at]))
    return walking_time(distance, speed, size)


def paces_between(stops: Complexes, marks: Sequence[Mark], speed: float) -> Floats:
    """The least speed from each stop to the next. The marks are the stops after the first."""
    chords, leaves = np.abs(np.diff(stops)), 0
    paces = np.full(len(chords), speed)
    for leg, mark in enumerate(marks):
        if mark.timed:
            paces[leg] = chords[leg] / max(mark.tick - leaves, 1) * TICK_RATE
        leaves = (mark.tick if mark.timed else leaves) + mark.hold
    return paces
