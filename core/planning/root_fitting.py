"""Fits a planned take's root to its route, spreading the difference smoothly over time."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, clamp, runs, smoothstep
from ..clips.database import CRAB, Database, split_speed_change
from ..ground import FORWARD, TICK, TICK_RATE, GroundTransform, distances, flat, turn, wrapped
from ..routes.route import Route
from ..smoothing import around, blur, fit
from ..takes.crossfade import Crossfade

# Seconds over which an error is spread: the longer, the more the clip's own motion survives.
_ALONG, _ACROSS, _TURNING = 0.45, 0.09, 0.2
_STANDING = 400.0  # how much more a standing root resists correction
_PINNED = 1e9
_STOP_EASE = 3.0  # ticks
_MARK_EASE = 4  # ticks over which the velocity may change as the root is held to a mark
_SETTLING = 2 * TICK_RATE  # ticks at each end of a stand in which the root may still be corrected
_AT_REST = 1e-5  # leg lengths, and radians, a tick


class _Stand(NamedTuple):
    """The middle of a long stand. The root stays put, whatever the end of the stand asks for."""

    anchor: int  # the tick whose place it keeps
    ticks: slice


def fit_root(
    database: Database, route: Route, fade: Crossfade, rate: Floats
) -> tuple[GroundTransform, Floats]:
    """The root's world transform and height (ticks,), for clips that play at `rate` (ticks,)."""
    frame_data, size = database.frame_data, database.size
    velocity, wanted_speed = fade.blend(frame_data.velocity), np.abs(route.velocity)
    stride = split_speed_change(blur(wanted_speed, 6), blur(np.abs(velocity), 6), size)[1]
    steps = (velocity * stride)[:-1] * rate[1:] * TICK
    centre, heading = flat(fade.blend(frame_data.centre)), fade.blend(frame_data.heading)
    # Where the route itself moves under a standing clip, resisting would only lose the route.
    standing = fade.blend(frame_data.still * 1.0) * (1 - smoothstep(wanted_speed / (0.1 * size)))
    firmness = 1 + _STANDING * standing[:-1] ** 2
    pins = np.ones(len(route))
    pins[[0, -1, *(mark.tick for mark in route.marks)]] = _PINNED

    stands = _long_stands(route, pins > 1, size)

    distance = distances(route.position)
    along = _fit_through(
        route, distance, _pinning(stands, pins), np.abs(steps), firmness * _ALONG**2, 30.0
    )
    along = np.maximum.accumulate(clamp(along, 0, distance[-1]))
    along = blur(along, _STOP_EASE, extend=True)  # A root that is early stops gently.
    line = np.interp(along, distance, route.position)

    moving = smoothstep(
        np.minimum(np.abs(velocity), np.abs(np.gradient(line)) * TICK_RATE) / (0.4 * size)
    )
    turns = fade.blend(frame_data.turn_rate)[:-1] * rate[1:] * TICK
    yaw = _fit_yaw(route, turns, line, velocity, moving, heading, firmness, stands)

    # The route is for the hips. They lean into a turn, away from their root.
    under_hips = line - turn(yaw) * blur(centre, 0.3 * TICK_RATE)
    target = under_hips.copy()
    target[0] = line[0]
    target[-1] = line[-1] - turn(yaw[-1]) * centre[-1]
    for mark in route.marks:
        target[mark.tick] = mark.position - turn(yaw[mark.tick]) * centre[mark.tick]
    target += _eased_to_pins(target, under_hips, pins > 1)
    clip_steps = turn((yaw[1:] + yaw[:-1]) / 2) * steps
    for anchor, _ in stands:
        if pins[anchor] < _PINNED:  # The hips sway about the place, and not away from it.
            target[anchor] = line[anchor] - turn(yaw[anchor]) * _mean_centre(database, fade, anchor)
    target, pins = _held_still(stands, target, clip_steps), _pinning(stands, pins)
    position = _fit_through(route, target, pins, clip_steps, firmness * _ACROSS**2, 10.0)
    height = np.interp(along, distance, route.height) if distance[-1] else route.height
    return GroundTransform(position - position[0] + route.position[0], yaw), height


def _long_stands(route: Route, pinned: Bools, size: float) -> list[_Stand]:
    moves = np.abs(np.gradient(route.position)) / size + np.abs(np.gradient(route.yaw))
    stands = []
    for start, stop in runs(around((moves < _AT_REST) & ~pinned, _SETTLING).all(-1)):
        marks = np.flatnonzero(pinned[:start] & (route.position[:start] == route.position[start]))
        stands.append(_Stand(int(marks[-1]) if len(marks) else start, slice(start, stop)))
    return stands


def _mean_centre(database: Database, fade: Crossfade, tick: int) -> complex:
    """Where the hips are on average in the clips that play on a tick, in character space."""
    library, centre = database.library, flat(database.frame_data.centre)
    rows = library.spans + 1
    return complex(
        fade.blend(np.repeat(np.add.reduceat(centre, library.starts) / rows, rows))[tick]
    )


def _pinning(stands: list[_Stand], pins: Floats) -> Floats:
    pins = pins.copy()
    for stand in stands:
        pins[stand.ticks] = _PINNED
    return pins


def _held_still(stands: list[_Stand], wanted: Floats, steps: Floats) -> Floats:
    """`wanted`, but within stands it only takes the clips' `steps`."""
    wanted = wanted.copy()
    for anchor, ticks in stands:
        gone = np.append(0, np.cumsum(steps[anchor : ticks.stop - 1]))
        wanted[ticks] = wanted[anchor] + gone[ticks.start - anchor :]
    return wanted


def _fit_through(
    route: Route, wanted: Floats, pins: Floats, steps: Floats, spread: Floats, stiffness: float
) -> Floats:
    """A curve (ticks,) near `wanted` that keeps the clips' `steps`, with no kink on a mark.

    `spread` (ticks - 1,) is the square of the seconds over which an error is spread.
    """
    weights, on_mark = spread * TICK_RATE**2, np.zeros(len(route))
    on_mark[[mark.tick for mark in route.marks]] = 1
    near = blur(around(on_mark, 2 * _MARK_EASE).max(-1), _MARK_EASE)[1:-1]
    bend = stiffness + near * np.minimum(weights[1:], weights[:-1]) * _MARK_EASE**2
    return fit(wanted, pins, steps=steps, step_weights=weights, stiffness=bend)


def _eased_to_pins(target: Complexes, line: Complexes, pinned: Bools) -> Complexes:
    """What to add to a target so that it bends towards its pinned ticks instead of spiking."""
    gap = target - line
    return fit(gap, np.where(pinned, _PINNED, 1.0), stiffness=(0.3 * TICK_RATE) ** 4) - gap


def _fit_yaw(
    route: Route,
    turns: Floats,
    line: Complexes,
    velocity: Complexes,
    moving: Floats,
    heading: Floats,
    firmness: Floats,
    stands: list[_Stand],
) -> Floats:
    """The root's yaw (ticks,): such that the clip travels along `line`, or standing, as asked."""
    crab = np.angle(blur(np.gradient(line) * (velocity * turn(route.yaw)).conj(), 2))
    # Through a reversal the route itself faces away from its travel, and the feet step round.
    pivots = np.abs(np.angle(route.velocity * (FORWARD * turn(route.yaw)).conj())) * ~route.held
    slack = CRAB * blur(route.held * 1.0, 6) + blur(pivots * (np.abs(route.velocity) > 0), 2)
    target = route.yaw + moving * (crab - clamp(crab, -slack, slack))
    pinned = np.zeros(len(route), bool)
    wanted = target.copy()
    pinned[0], wanted[0] = True, route.yaw[0]
    for mark in route.marks:
        if mark.yaw is not None:
            gap = wrapped(mark.yaw - heading[mark.tick] - target[mark.tick])
            pinned[mark.tick], wanted[mark.tick] = True, target[mark.tick] + gap
    wanted += _eased_to_pins(wanted, target, pinned)
    # A standing body may be turned only as far as the route itself turns.
    firmness = 1 + (firmness - 1) * (1 - smoothstep(np.abs(np.diff(route.yaw)) * TICK_RATE / 0.1))
    wanted = _held_still(stands, wanted, turns)
    pins = _pinning(stands, np.where(pinned, _PINNED, 1.0))
    yaw = _fit_through(route, wanted, pins, turns, firmness * _TURNING**2, 30.0)
    return yaw - yaw[0] + route.yaw[0]
