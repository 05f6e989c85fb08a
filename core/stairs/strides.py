"""Moves one foot from foothold to foothold: its roll on each, and its swing clear of the nosings.

A stair swing, slow and between two levels, is made here. Any other is the clip's, moved to its
footholds and lifted where it would hit something. Arrays are (ticks, ...), in the world.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import Floats, length, smoothstep
from ..ground import TICK_RATE, flat, raised, turn
from ..routes.ground_checks import HIGHEST_STEP
from ..routes.route import Terrain
from ..smoothing import blur, least_above
from .flights import LOWEST_RISER
from .pace import stair_cadence
from .soles import GAP, Feet, Soles, level_turns
from .treads import Foothold

_STAIR_SPEEDS = 1.1, 1.5  # leg lengths a second, between which the clip's swing takes over
_SWING = 0.86  # of the time of a step
_UPRIGHT = 0.06  # of a swing, at each end, in which the foot only rises or sinks
_CLEARANCE = 0.035  # leg lengths over a nosing
_ARC = 0.03  # leg lengths
_POWERS = np.array([[1.25], [1.55], [1.9]])  # of a swing's phase, to make it late or early
# A foot's pitch in radians through a swing, from lifting to landing.
_PHASES = np.array([0, 0.2, 0.65, 1])
_GOING_UP, _GOING_DOWN = np.radians([24, 34, 8, 4]), np.radians([40, 44, 18, 20])
_HEEL_DOWN, _HEEL_UP = 5, 8  # ticks after landing and before lifting
_TOE_TICKS = 4  # in which a toe straightens, or bends for landing


class Stride(NamedTuple):
    balls: Floats
    turns: Floats
    toe_turns: Floats
    level: Floats  # the height of its footholds, eased from each to the next
    on_stairs: Floats  # from 0 to 1, how far it is made here


def stride(
    soles: Soles, feet: Feet, holds: list[Foothold], speed: Floats, terrain: Terrain, size: float
) -> Stride:
    """For the `holds` of one leg, and `feet` on a level floor. `speed` is the root's."""
    holds = _with_time_to_swing(holds, speed, size)
    leg, ticks = holds[0].leg, np.arange(len(speed))
    balls, turns, toe_turns = feet.balls[:, leg], feet.turns[:, leg], feet.toe_turns[:, leg]
    # Each tick's place in the list of footholds: whole on one, and fractional in a swing.
    place = np.interp(
        ticks, np.ravel([hold[1:3] for hold in holds]), np.arange(2 * len(holds)) // 2
    )
    eased = np.floor(place) + smoothstep(place % 1)

    def between(values: list[float] | list[complex] | Floats, at: Floats = eased) -> Floats:
        return np.interp(at, np.arange(len(holds)), values)

    share, pitch = _stair_style(holds, speed, size)
    level, slope = between([hold.level for hold in holds]), between([hold.slope for hold in holds])
    yaw = between(np.unwrap([hold.yaw for hold in holds]))
    tilt = quat.multiply(level_turns(yaw, slope), quat.about_z(-yaw))
    made = level_turns(yaw, pitch + slope)
    new_turns = _blended(quat.multiply(tilt, turns), made, share)
    toe_turns = quat.multiply(quat.multiply(new_turns, quat.inverse(turns)), toe_turns)
    if soles.bendable[leg]:
        lifted = np.abs(ticks[:, None] - ticks[place % 1 == 0]).min(1)
        straight = 0.7 * smoothstep(lifted / _TOE_TICKS)
        toe_turns = _blended(toe_turns, level_turns(yaw, pitch * straight + slope), share)

    moved = balls + raised(between([hold.shift for hold in holds]), level)
    # A toe that cannot be bent stands on its tip.
    tips = -soles.outline(leg, new_turns, toe_turns)[..., 2].min(1)
    over = level + blur(np.maximum(tips, soles.heights[leg]), 0.7)
    over += _ARC * size * np.sin(np.pi * (place % 1)) ** 2
    phase = ((place % 1 - _UPRIGHT) / (1 - 2 * _UPRIGHT)).clip(0, 1)
    phases = np.floor(place) + smoothstep(
        np.vstack([phase, phase**_POWERS, 1 - (1 - phase) ** _POWERS])
    )
    ways = raised(between([hold.ball for hold in holds], phases), over)
    ways = moved + (ways - moved) * share[:, None]
    balls = ways[0].copy()
    for before, after in pairwise(holds):
        swing = slice(before.lifts, after.lands + 1)
        tried = ways[:, swing] if share[swing].any() else ways[:1, swing]
        poses = new_turns[swing], toe_turns[swing]
        balls[swing] = _clear_swing(soles, tried, *poses, before, after, terrain, size)
    return Stride(balls, new_turns, toe_turns, level, share)


def _blended(start: Floats, end: Floats, share: Floats) -> Floats:
    change = quat.to_rotation_vector(quat.multiply(end, quat.inverse(start)))
    return quat.multiply(quat.from_rotation_vector(change * share[:, None]), start)


def _stair_share(before: Foothold, after: Foothold, speed: Floats, size: float) -> float:
    """From 0 to 1, how far a swing is a stair's: slow, and between two levels."""
    rise = after.level - before.level
    rise += np.tan((before.slope + after.slope) / 2) * abs(after.ball - before.ball)
    pace = speed[before.lifts : after.lands + 1].mean() / size
    slow = smoothstep((_STAIR_SPEEDS[1] - pace) / np.diff(_STAIR_SPEEDS)[0])
    return float(slow * (abs(rise) > LOWEST_RISER * size))


def _with_time_to_swing(holds: list[Foothold], speed: Floats, size: float) -> list[Foothold]:
    """A slow walk's swing is brief, and on stairs it has two risers to cover."""
    holds = holds.copy()
    for at in range(len(holds) - 1):
        before, after = holds[at : at + 2]
        if _stair_share(before, after, speed, size) > 0.9:
            usual = _SWING * TICK_RATE / stair_cadence(size)
            spare = min(before.lifts - before.lands, after.lifts - after.lands) // 6
            more = int(np.clip(round((usual - after.lands + before.lifts) / 2), 0, spare))
            holds[at] = before._replace(lifts=before.lifts - more)
            holds[at + 1] = after._replace(lands=after.lands + more)
    return holds


def _stair_style(holds: list[Foothold], speed: Floats, size: float) -> tuple[Floats, Floats]:
    """How far the foot moves as on stairs, from 0 to 1, and its pitch if it does."""
    shares, pitches = [(holds[0].lands, 0.0)], [(float(holds[0].lands), 0.0)]
    for before, after in pairwise(holds):
        share, swing = _stair_share(before, after, speed, size), after.lands - before.lifts
        heel_up = min(_HEEL_UP, 0.5 * (before.lifts - before.lands))
        heel_down = min(_HEEL_DOWN, 0.4 * (after.lifts - after.lands))
        shares += [(before.lifts - int(heel_up), share), (after.lands + int(heel_down), share)]
        angles = _GOING_UP if after.level > before.level else _GOING_DOWN
        pitches += [
            (before.lifts - heel_up, 0),
            *zip(before.lifts + swing * _PHASES, angles, strict=True),
        ]
        pitches.append((after.lands + heel_down, 0))
    ticks = np.arange(len(speed))
    styled, pitch = (np.interp(ticks, *np.transpose(knots)) for knots in (shares, pitches))
    return blur(styled, 1.0), blur(pitch, 1.2)


def _held_back(way: Floats, outline: Floats, gap: float) -> Floats:
    """A ball's way, kept a gap short of its landing until then, so as to miss a riser beyond."""
    ahead = turn(np.angle(flat(way[-1] - way[0])))
    front = (flat(way[:, None] + outline) / ahead).real.max(1)
    excess = np.maximum(front[:-1] - max(front[-1] - gap, front[0]), 0)
    return way - raised(np.append(excess, 0) * ahead)


def _clear_swing(
    soles: Soles,
    ways: Floats,
    turns: Floats,
    toe_turns: Floats,
    before: Foothold,
    after: Foothold,
    terrain: Terrain,
    size: float,
) -> Floats:
    """The smoothest of a ball's `ways` (n, ticks, 3), once each is lifted clear of the ground."""
    count, low, high = ways.shape[1], *sorted((before.level, after.level))
    if count < 3:
        return ways[0]
    outline = soles.outline(before.leg, turns, toe_turns, GAP * size / 2)
    ways = np.concatenate([ways, [_held_back(ways[0], outline, GAP * size)]])
    points = ways[:, :, None] + outline
    ground = terrain(raised(flat(points).ravel(), high)).reshape(points.shape[:-1])
    ground[ground > high + HIGHEST_STEP * size] = low
    if np.ptp(ground) < LOWEST_RISER * size and high - low < LOWEST_RISER * size:
        return ways[0]
    ticks = np.arange(count)
    room = _CLEARANCE * size * smoothstep(np.minimum(ticks, ticks[::-1]) / 3)
    needed = np.pad((ground - points[..., 2]).max(2) + room, [(0, 0), (1, 1)]).T
    planted = np.pad(np.zeros(count - 2), 2, constant_values=1.0)[:, None]
    lifts = least_above(np.where(planted, -size, needed), 1e-4 + 1e6 * planted, 1.0)
    ways = ways + raised(np.zeros(ways.shape[:2], complex), lifts[1:-1].T)
    ankles: Floats = ways - quat.rotate(turns, soles.balls[before.leg])
    still = np.pad(ways, [(0, 0), (1, 1), (0, 0)], "edge")
    jolts = sum((length(np.diff(each, 2, axis=1)) ** 4).sum(1) for each in (ankles, still))
    return ways[np.argmin(jolts)]
