"""How walkers swerve and yield, from where their neighbours are heading.

A swerve is a complex factor on the velocity that a walker would have alone: its length is the
change of pace and its angle the turn. One means carry on, and zero means wait.
"""

import numpy as np

from ..arrays import Complexes, Floats, Ints, clamp
from ..ground import turn
from .neighbours import close_pairs

CLEARANCE = 0.7  # leg lengths between two roots, at the least
FORESIGHT = 2.5  # seconds
REACTION = 0.25  # seconds in which a walker mostly takes up a new swerve
_COMFORT = 1.0  # leg lengths between two roots, where there is room
_SIGHT = 4.0  # leg lengths, at the least
_WATCHED = 6  # neighbours
_SOONEST = 0.3  # seconds: what happens sooner cannot be helped
_URGENCY = 0.8  # seconds over which a threat fades to about a third

# Costs, beside one for waiting when the way is free.
_CROWDING, _BUMPING, _WAVERING, _KEEPING_LEFT = 2.0, 3.0, 0.8, 0.1

_TURNS = np.radians([0, 8, -8, 18, -18, 32, -32, 50, -50, 75, -75])
_SLOW_TURNS = np.radians([0, 30, -30, 60, -60, 90, -90])
_SWERVES = np.concatenate(
    [[0], 0.45 * turn(_SLOW_TURNS), 0.75 * turn(_TURNS), turn(_TURNS), 1.15 * turn(_TURNS[:5])]
)


def _watched(position: Complexes, velocity: Complexes, sight: float) -> tuple[Ints, Ints]:
    """Indices of walkers and of their neighbours, in pairs: the few nearest now and soon."""
    walker, other = close_pairs(position, sight)
    gap = position[other] - position[walker]
    nearness = np.abs(gap) + np.abs(gap + (velocity[other] - velocity[walker]) * FORESIGHT / 2)
    other = other[np.lexsort((nearness, walker))]
    kept = np.arange(len(walker)) - np.searchsorted(walker, walker) < _WATCHED
    return walker[kept], other[kept]


def best_swerves(
    position: Complexes,
    velocity: Complexes,
    alone: Complexes,
    swerve: Complexes,
    aim: Complexes,
    foresight: Floats,
    size: Floats,
) -> Complexes:
    """The swerve that each walker should take up next. Arrays have one entry a walker.

    `alone` is the velocity that `swerve` now applies to, and `aim` the swerve that it would
    choose in the open. It looks `foresight` seconds ahead; with none, it only is in the way.
    """
    sight = max(_SIGHT * size.max(), FORESIGHT * np.median(np.abs(alone)) * 1.5)
    walker, other = _watched(position, velocity, sight)
    looking = foresight[walker] > 0
    walker, other = walker[looking], other[looking]
    options = np.concatenate([aim[:, None], np.tile(_SWERVES, (len(aim), 1))], axis=1)
    cost = np.abs(options - aim[:, None]) ** 2 + _WAVERING * np.abs(options - swerve[:, None]) ** 2
    cost += _KEEPING_LEFT * np.maximum((options - aim[:, None]).imag, 0)
    if len(walker):
        scale = 2 / (size[walker] + size[other])[:, None]
        gap = (position[other] - position[walker])[:, None] * scale
        closing = (alone[walker, None] * options[walker] - velocity[other, None]) * scale
        speed = np.abs(closing) + 1e-6
        when = (gap * closing.conj()).real / speed**2
        when = clamp(when, _SOONEST, np.maximum(foresight[walker, None], _SOONEST))
        miss = np.abs(gap - closing * when)
        touches = when - np.sqrt(np.maximum(CLEARANCE**2 - miss**2, 0)) / speed
        threat = _CROWDING * np.maximum(1 - miss / _COMFORT, 0) ** 2
        threat += _BUMPING * clamp(1 - miss / CLEARANCE, 0, 0.2 + 0.1 * (1 - miss))
        threat *= np.exp(-np.maximum(touches, 0) / _URGENCY)
        watchers, firsts = np.unique(walker, return_index=True)
        cost[watchers] += np.add.reduceat(threat, firsts)
    return np.where(foresight > 0, options[np.arange(len(aim)), cost.argmin(1)], aim)
