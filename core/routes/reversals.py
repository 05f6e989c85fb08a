"""Finds where a path doubles back. A body stops there, plants a foot and turns."""

from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats, runs, smoothstep
from ..ground import TICK_RATE

_REACH = 0.35  # leg lengths before and after a point, between which its turn is measured
_SHARP = np.radians([105, 150])  # turns that need no pause, and all of one
_PAUSE = 0.6  # seconds, before easing


class Reversal(NamedTuple):
    distance: float  # along the path
    ticks: int  # to pause there


def find_reversals(
    position: Complexes, distance: Floats, size: float, stations: Floats
) -> list[Reversal]:
    """In order, for a path's points and their distances along it.

    One beside a mark's station is put on it, so that its pause comes after the mark.
    """
    reach = _REACH * size
    before, after = (np.interp(distance + way, distance, position) for way in (-reach, reach))
    turn = np.abs(np.angle((after - position) * (position - before).conj()))
    turn[(distance < reach) | (distance > distance[-1] - reach)] = 0
    found = []
    for start, stop in runs(turn > _SHARP[0]):
        tip = start + int(np.abs(after - before)[start:stop].argmin())
        share = smoothstep((turn[start:stop].max() - _SHARP[0]) / (_SHARP[1] - _SHARP[0]))
        place = [*stations[np.abs(stations - distance[tip]) < reach], distance[tip]][0]
        found.append(Reversal(float(place), round(_PAUSE * TICK_RATE * float(share))))
    return found
