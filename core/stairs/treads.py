"""Chooses where each footfall of a take goes, so that the foot lies on one tread."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, runs
from ..ground import flat, raised, turn
from ..routes.ground_checks import HIGHEST_STEP
from ..routes.route import Terrain
from .flights import LOWEST_RISER
from .soles import GAP, Feet, Soles, yaw_and_pitch

_SHIFTS = np.arange(-20, 21) * 0.016  # leg lengths along the way of travel
# Costs, beside 1 for the farthest shift.
_CROWDED = 3.0  # a riser is within the gap
_UNSUPPORTED = np.array([0, 0.08, 0.6, 2.0, 0.6, 0.02, 0])  # each point of `_footprint`
_SKIPPING = 1.5  # a step rises or falls by more than its flight's steps do
_STEEPEST = 0.7


class Foothold(NamedTuple):
    """One foot's stance, from the tick on which it lands to that on which it lifts."""

    leg: int
    lands: int
    lifts: int
    ball: complex
    shift: complex  # from where a level floor would have it
    yaw: float
    level: float  # the ground's height under the ball
    slope: float  # the pitch that lays the foot on the ground


def choose_treads(
    soles: Soles,
    feet: Feet,
    down: Bools,
    travel: Complexes,
    height: Floats,
    rise: Floats,
    terrain: Terrain,
    size: float,
) -> list[Foothold]:
    """The footholds in the order of time, for `feet` that are planted on a level floor.

    `down` (ticks - 1, legs) says when. The root's `travel` and `height`, and the `rise` of a step
    on the nearest flight, are (ticks,).
    """
    yaw, pitch = yaw_and_pitch(feet.turns)
    stances = sorted((*stance, leg) for leg in range(2) for stance in runs(down[:, leg]))
    holds: list[Foothold] = []
    for lands, lifts, leg in stances:
        tick = lands + int(np.abs(pitch[lands : lifts + 1, leg]).argmin())
        ball, heading = complex(flat(feet.balls[tick, leg])), turn(yaw[tick, leg])
        way = travel[tick] + 1e-3 * size * heading
        along = _footprint(soles, leg, size)
        outline = ball + heading * (along[:, None] + np.array([1j, -1j]) * soles.half_width)
        for shifts in np.zeros(1), _SHIFTS:
            moves = shifts * size * way / abs(way)
            points = raised(outline + moves[:, None, None], height[tick])
            ground = terrain(points.reshape(-1, 3)).reshape(points.shape[:-1])
            level, slope, cost = _rest_on(ground, along, size)
            cost += (shifts / _SHIFTS[-1]) ** 2
            cost += (np.abs(level - height[tick]) / (HIGHEST_STEP * size)) ** 4
            if holds:
                cost += _SKIPPING * (np.abs(level - holds[-1].level) > 1.5 * rise[tick])
            if cost.min() < _UNSUPPORTED[1]:
                break
        best = int(cost.argmin())
        floor, move = float(level[best]), complex(moves[best])
        if abs(floor - height[tick]) > HIGHEST_STEP * size:  # beside a wall, or over a drop
            floor, move = float(height[tick]), 0j
        tilt = -float(np.arctan(slope[best]))
        holds.append(Foothold(leg, lands, lifts, ball + move, move, yaw[tick, leg], floor, tilt))
    return holds


def _footprint(soles: Soles, leg: int, size: float) -> Floats:
    """How far ahead of the ball these are: a gap, heel, ankle, arch, ball, tip and a gap."""
    ball, gap = soles.balls[leg, 0], GAP * size
    points = -soles.heel - gap, -soles.heel, 0, 0.65 * ball, ball, soles.tip, soles.tip + gap
    return np.array(points) - ball


def _rest_on(ground: Floats, along: Floats, size: float) -> tuple[Floats, Floats, Floats]:
    """The level, slope and cost (n,) of feet over the ground (n, points, 2) under their edges."""
    slope = np.median(np.diff(ground, axis=1) / (np.diff(along)[:, None] + 1e-9 * size), (1, 2))
    slope *= np.abs(slope) < _STEEPEST
    ground = ground - slope[:, None, None] * along[:, None]
    level = ground[:, 1:-1].max((1, 2))
    above = (ground - level[:, None, None]) / (LOWEST_RISER * size)
    return level, slope, _CROWDED * (above > 1).any((1, 2)) + (above < -1).mean(2) @ _UNSUPPORTED
