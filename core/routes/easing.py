"""Eases a track's changes of speed: its start, its stop, and all between."""

from typing import Any

import numpy as np

from ..arrays import Floats, Ints, smoothstep
from ..ground import TICK_RATE

REST = 0.6  # seconds that a take runs on after its character arrives
_FORESIGHT = round(1.5 * TICK_RATE)  # ticks before a higher speed in which its longer ease begins
_CHANGE_OVER = TICK_RATE // 2  # ticks from one length of ease to the next


def ease_ticks(speed: float, size: float) -> int:
    """How long a start or a stop takes."""
    return int(eases_for(np.array([speed]), size)[0])


def eases_for(speeds: Floats, size: float) -> Ints:
    """`ease_ticks` on each tick, for the highest of the speeds so far.

    The highest of all would let a late sprint change the first step.
    """
    highest = np.maximum.accumulate(speeds).take(np.arange(len(speeds)) + _FORESIGHT, mode="clip")
    return np.rint(TICK_RATE * np.minimum(0.65 + 0.17 * highest / size, 1.5)).astype(int)


def lead_ticks(ease: int) -> int:
    """For how long before and after a change of speed its easing shows."""
    return int(0.8 * ease) // 2 + int(0.25 * ease) // 2 + 2


def eased(track: Floats, eases: Ints) -> Floats:
    """A track whose changes of speed each take about `eases` ticks, centred where they were."""
    result, ticks = _averaged(track, eases[0]), np.arange(len(track))
    for tick in np.flatnonzero(np.diff(eases[: len(track)])) + 1:
        share = smoothstep((ticks - tick) / _CHANGE_OVER)
        result += share * (_averaged(track, eases[tick]) - result)
    return result


def _averaged(track: Floats, ticks: int) -> Floats:
    for width in (int(0.8 * ticks) | 1, int(0.25 * ticks) | 1):
        track = np.convolve(np.pad(track, width // 2, "edge"), np.full(width, 1 / width), "valid")
    return track


def coming_to_rest(track: list[Any], eases: Ints) -> Floats:
    """A track eased, and run on at its last place until the take should end."""
    eases = eases[: len(track)]
    rest = eases[-1] // 2 + round(REST * TICK_RATE) - 2
    return eased(np.array(track + track[-1:] * rest), eases)
