"""Finds the strides of a biped's clip that are straight and steady enough to play as cycles."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, length, runs
from ..ground import flat
from .activities import MOVING
from .frame_data import FrameData
from .library import Clip

_STRAIGHT = 0.2  # radians a second
_STEADY = 0.25  # of a stride's speed, by which that may vary
_OPEN = 0.3  # leg lengths between a foot's place at the two ends of a stride
_CRABWISE = 0.25  # radians between a captured stride's way and straight ahead or back
_DURATIONS = (0.3, 4.0)  # seconds
_DUTIES = (0.04, 0.85)


class Cycle(NamedTuple):
    """One stride of a clip: a step with each foot. A phase is a share of it."""

    rows: Ints  # of the clip; the last is a stride after the first
    duration: float
    velocity: complex  # in character space, in leg lengths a second
    touchdown: Floats  # (legs,) the phase on which each foot lands
    duty: Floats  # (legs,) the share of the stride for which it stays down
    flaw: float  # how unsteady it is and how open its seam, in leg lengths

    @property
    def speed(self) -> float:
        return abs(self.velocity)

    @property
    def stride(self) -> float:
        """In leg lengths."""
        return self.speed * self.duration

    @property
    def mid_stance(self) -> Floats:
        return self.touchdown + self.duty / 2


def find_cycles(clip: Clip, frame_data: FrameData, usable: Bools, size: float) -> Iterator[Cycle]:
    """Each straight, steady stride. A loop of a single stride gives itself."""
    span = clip.rows - 1
    rows = np.arange(2 * span + 1) % span if clip.loops else np.arange(clip.rows)
    velocity = frame_data.velocity[rows] / size
    speed, feet = np.abs(velocity), frame_data.feet[rows] / size
    lead = (flat(feet[:, 0] - feet[:, 1]) * velocity.conj()).real
    if clip.loops:  # In a sidestep the feet never pass each other.
        lead -= lead.mean()
    passes = np.flatnonzero((lead[:-1] > 0) & (lead[1:] <= 0))
    good = usable[rows] & (speed > MOVING)
    for start, stop in pairwise(passes.tolist()):
        duration, inside = (stop - start) * clip.duration / span, slice(start, stop)
        if start >= span or not (_DURATIONS[0] < duration < _DURATIONS[1] and good[inside].all()):
            continue
        mean = complex(velocity[inside].mean())
        spread = float(np.ptp(speed[inside])) / (abs(mean) + 1e-9)
        if spread > _STEADY or abs(frame_data.turn_rate[rows[inside]].mean()) > _STRAIGHT:
            continue
        gap = float(length(feet[stop] - feet[start]).max())
        if gap > _OPEN or not (clip.loops or abs(mean.real) < _CRABWISE * abs(mean)):
            continue
        planted = frame_data.contacts[rows[inside]].any(2)
        touchdown, duty = np.array([_longest_stance(foot) for foot in planted.T]).T
        cycle = Cycle(rows[start : stop + 1], duration, mean, touchdown, duty, gap + spread)
        alternates = abs(np.diff(cycle.mid_stance)[0] % 1 - 0.5) < 0.2
        if alternates and _DUTIES[0] < duty.min() and duty.max() < _DUTIES[1]:
            yield cycle


def _longest_stance(planted: Bools) -> tuple[float, float]:
    """The phase on which it starts and its share, for one foot's contacts round a stride."""
    stances = runs(np.concatenate([planted, planted])) or [(0, 0)]
    start, stop = max(stances, key=lambda stance: stance[1] - stance[0])
    return start / len(planted), (stop - start) / len(planted)
