"""When a character can comfortably be at a new mark."""

import numpy as np

from ..arrays import Complexes
from ..ground import TICK_RATE
from .paths import ease_ticks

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
