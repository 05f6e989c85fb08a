"""Makes up a stroll: wide bends and nearly straight stretches, wherever there is room for them."""

from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats, Ints
from ..ground import flat, raised, turn
from .grounds import Grounds

# In leg lengths.
_SPACING = 0.3  # between points
_LONGEST_STRETCH = 24.0
_BEND_RADII = np.array([6.0, 3.5, 2.0, 1.2, 0.7])
_TURNING_ROOM = 3.5  # that is left ahead at the end of a stretch, where there is as much
_LEEWAY = 0.15  # from walls
_STANDING_ROOM = 1.0  # from walls, at which someone who pauses leaves a way past

_STEEPEST = 0.32  # rise over run: they take kerbs and ramps, and keep off flights of stairs
_TRIED = 40  # stretches
_DRIFT = 0.02  # radians a leg length by which a straight stretch curves
_PURPOSE = 2.5  # how strongly it prefers the way to some spot, which keeps it off the edges
_ABOUT_TURN = 0.003  # how readily a walker turns on the spot, beside walking on


class Stroller(NamedTuple):
    """One walker, or two side by side, as one disc."""

    size: float  # a leg's length
    radius: float
    tightest: float  # the radius of a bend
    grounds: Grounds


def stroll(
    who: Stroller,
    start: Floats,
    heading: complex,
    length: float,
    random: np.random.Generator,
    turns_on_spot: Floats,
) -> Floats:
    """Points (n, 3) from a start along a heading, for about a length. A dead end cuts it short.

    Where little else is possible, it begins by one of `turns_on_spot`, in radians.
    """
    points, needed = start[None], int(length / (_SPACING * who.size)) + 2
    while len(points) < needed:
        more = _stretch(who, points[-1], heading, random, turns_on_spot)
        if len(more) < 2:
            break
        points, heading = np.concatenate([points, more]), complex(flat(more[-1] - more[-2]))
        turns_on_spot = turns_on_spot[:0]
    points = points[:needed]
    roomy = np.flatnonzero(who.grounds.clearance(points) > who.radius + _STANDING_ROOM * who.size)
    return points[: roomy[-1] + 1] if len(roomy) and roomy[-1] > len(points) / 2 else points


def free_run(who: Stroller, start: Floats, line: Complexes) -> tuple[Floats, Ints]:
    """Lines (lines, n) from a start as points on the floor, and how many of each are free."""
    points, needed = raised(line, start[2]), who.radius + _LEEWAY * who.size
    # One that starts in too little room may go wherever it has no less.
    needed = min(needed, float(who.grounds.clearance(start[None])[0]))
    free, going = np.full(len(line), line.shape[1]), np.arange(len(line))
    for first in range(0, line.shape[1], 6):  # A few at a time, to follow the floor up and down.
        part = points[going, first : first + 6]
        part[..., 2] = points[going, max(first - 1, 0), 2, None]
        part[..., 2] = who.grounds.floor(part.reshape(-1, 3)).reshape(part.shape[:2])
        points[going, first : first + 6] = part
        blocked = who.grounds.clearance(part.reshape(-1, 3)).reshape(part.shape[:2]) < needed
        behind = np.arange(first - 3, first + 3).clip(0)[: part.shape[1]]
        earlier = points[going[:, None], behind, 2]
        blocked |= np.abs(part[..., 2] - earlier) > _STEEPEST * 3 * _SPACING * who.size
        stops = blocked.any(1)
        free[going[stops]], going = first + blocked.argmax(1)[stops], going[~stops]
        if not len(going):
            break
    return points, free


def _stretch(
    who: Stroller, start: Floats, heading: complex, random: np.random.Generator, spins: Floats
) -> Floats:
    """The points (n, 3) after a start, of one bend and the straight that follows it."""
    along = np.arange(1, _LONGEST_STRETCH / _SPACING) * _SPACING
    radius = np.maximum(random.choice(_BEND_RADII, _TRIED), who.tightest / who.size)
    bend = random.uniform(-np.pi, np.pi, _TRIED) * random.uniform(0.3, 1.1, _TRIED)
    spin = np.zeros(_TRIED)
    if len(spins):
        spin[::4] = random.choice(spins, len(spin[::4]))
        bend[::4] *= 0.2
    angle = np.sign(bend)[:, None] * np.minimum(along / radius[:, None], np.abs(bend)[:, None])
    angle += (spin + np.angle(heading))[:, None] + random.normal(0, _DRIFT, (_TRIED, 1)) * along
    line = flat(start) + np.cumsum(turn(angle), axis=1) * _SPACING * who.size
    points, free = free_run(who, start, line)

    kept = free - np.minimum(_TURNING_ROOM / _SPACING, 0.45 * free)
    # People walk to somewhere: the part that goes round a bend counts against a stretch.
    way = line[np.arange(_TRIED), kept.astype(int)] - flat(start)
    direct, sight = np.abs(way) / who.size, flat(who.grounds.area.points(1, random)[0] - start)
    odds = np.minimum(direct, 9.0) ** 3 * (direct / (kept * _SPACING + _SPACING)) ** 2
    odds *= np.minimum(radius, 3.5) ** 2 * np.exp(-np.abs(bend)) * (kept >= 3)
    odds *= np.exp(_PURPOSE * np.cos(np.angle(way * np.conj(sight))))
    odds *= np.where(spin != 0, _ABOUT_TURN, 1)
    if not odds.any():
        return points[0, :0]
    chosen = random.choice(_TRIED, p=odds / odds.sum())
    return points[chosen, : int(kept[chosen])]
