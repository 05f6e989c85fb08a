"""Adds the steps that a take's clips lack: first and closing steps, and those of a turn.

A foot stays on one foothold for a whole stance, while the place where the pose wants it may wander:
clips are blended, and the root is steered. The gap is the foot's strain. A step is added wherever
it relieves more strain than it costs.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, runs, smoothstep

STEP_TICKS = 10  # that an added step lasts
TURN_STRAIN = 0.2  # leg lengths that a radian between a foot and its pose counts as
STEPPING = 0.3  # the `slowness` above which a foot either stands or steps, and never brushes
_SLOW = (0.45, 0.95)  # leg lengths a second: a body below the first steps freely, above both never
_QUICKEST_STEP = 7  # ticks
SHORTEST_STANCE = 4  # ticks
# Steps are decided some ticks at a time, so that the end of a long stand does not change its start.
_DECIDED, _HINDSIGHT, _FORESIGHT = 30, 240, 75
# Costs are squared strains in leg lengths, summed over ticks.
_STEP_COST = 0.08
_AIR_COST = 0.0018  # of each tick for which a foot is lifted


def slowness(speed: Floats) -> Floats:
    """From 1 for a body that starts, stops or stands to 0 at a walk, by leg lengths a second."""
    return smoothstep((_SLOW[1] - speed) / (_SLOW[1] - _SLOW[0]))


class _Lift(NamedTuple):
    gain: float
    leg: int
    ticks: slice


def with_steps(down: Bools, slip: Complexes, spin: Floats, free: Bools, opposite: Ints) -> Bools:
    """Which feet are planted (ticks, legs) once steps are added to those that are `down`.

    `slip` and `spin` are how far the pose moves and turns each foot on each tick, in leg lengths
    and radians. Only the ticks that are `free` (ticks,) change.
    """
    down = down.copy()
    for leg, other in enumerate(opposite):
        for start, stop in runs(~down[:, leg]):
            # A blend leaves scraps of swings, too brief to be steps.
            if stop - start < _QUICKEST_STEP and (free & down[:, other])[start:stop].all():
                down[start:stop, leg] = True
    moves = np.stack([slip.real, slip.imag, TURN_STRAIN * spin], axis=-1)
    places = np.cumsum(moves, axis=0) - moves / 2
    for start, stop in runs(free):
        for now in range(start, stop, _DECIDED):
            past = min(now, _HINDSIGHT)
            seen = slice(now - past, now + _FORESIGHT)
            trial, within = down[seen].copy(), slice(past, past + stop - now)
            while lift := _best_lift(trial, places[seen], within, opposite):
                trial[lift.ticks, lift.leg] = False
                if lift.ticks.start < past + _DECIDED:
                    down[seen][lift.ticks, lift.leg] = False
    return down


def _best_lift(down: Bools, places: Floats, within: slice, opposite: Ints) -> _Lift | None:
    """The most rewarding time to lift a foot, if any is worth its cost."""
    lifts = []
    for leg, other in enumerate(opposite):
        allowed = np.zeros(len(down), bool)
        allowed[within] = down[within, other] & (2 * (down[within].sum(1) - 1) >= len(opposite))
        for start, stop in runs(down[:, leg]):
            if allowed[start:stop].any():
                gain, first, last = _best_split(places[start:stop, leg], allowed[start:stop])
                lifts.append(_Lift(gain, leg, slice(start + first, start + last)))
    return max((lift for lift in lifts if lift.gain > 0), key=lambda lift: lift.gain, default=None)


def _best_split(places: Floats, allowed: Bools) -> tuple[float, int, int]:
    """The gain, start and stop of the best lift within one stance's wanted `places` (ticks, 3).

    It is a new step in mid-stance, or else it lengthens the swing before or after.
    """
    count, places = len(places), places - places[0]
    sums = np.cumsum(np.concatenate([places[:1], places]), axis=0)
    squares = np.cumsum(np.append(0, np.square(places).sum(1)))
    barred = np.cumsum(np.append(0, ~allowed))

    def strain(start: Ints | int, stop: Ints | int) -> Floats:
        total = np.square(sums[stop] - sums[start]).sum(-1)
        return squares[stop] - squares[start] - total / np.maximum(stop - start, 1)

    edge = np.arange(1, min(STEP_TICKS, count - SHORTEST_STANCE) + 1)
    spans = [(0 * edge, edge), (count - edge, 0 * edge + count)]
    for ticks in (_QUICKEST_STEP, STEP_TICKS):
        first = np.arange(SHORTEST_STANCE, count - SHORTEST_STANCE - ticks + 1)
        spans.append((first, first + ticks))
    start, stop = np.concatenate(spans, axis=1)
    if not len(start):
        return 0.0, 0, 0
    haste = (STEP_TICKS / (stop - start)) ** 2
    cost = _STEP_COST * haste * ((start > 0) & (stop < count)) + _AIR_COST * (stop - start)
    gain = strain(0, count) - strain(0, start) - strain(stop, count) - cost
    best = int(np.argmax(np.where(barred[stop] == barred[start], gain, -np.inf)))
    return float(gain[best] * (barred[stop] == barred[start])[best]), start[best], stop[best]
