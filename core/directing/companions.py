"""Where a companion walks: at an offset that turns with its lead's way, and never inside it."""

from dataclasses import replace

import numpy as np

from ..arrays import Complexes
from ..ground import FORWARD, TICK_RATE, distances, turn
from ..routes.route import Route, route_through
from ..smoothing import around, blur

# In leg lengths.
_PERSONAL_SPACE = 0.75  # between two bodies' middles
_STRIDE = 1.0  # a shorter move, such as backing onto a seat, is no change of way
_TURNING = 0.35 * TICK_RATE  # ticks over which a companion swings round a bend
_GIVING_WAY = 0.3 * TICK_RATE  # ticks
_TRIES = 4


def beside(lead: Complexes, yaw: float, offset: complex, size: float) -> Complexes:
    """Places at an `offset`, left + ahead * 1j, from a lead's. `yaw` is for one that stands."""
    places, strides = lead.tolist(), [0]
    for tick, place in enumerate(places):
        if abs(place - places[strides[-1]]) > _STRIDE * size:
            strides.append(tick)
    ways = np.full(len(lead), FORWARD * turn(yaw))
    if len(strides) > 1:  # The way turns with the distance gone, so it stays while the lead waits.
        gone, angles = distances(lead), np.unwrap(np.angle(np.diff(lead[strides])))
        middles = (gone[strides[1:]] + gone[strides[:-1]]) / 2
        ways = turn(blur(np.interp(gone, middles, angles), _TURNING))
    return lead + ways * (offset.imag + 1j * offset.real)


def clear_of(route: Route, lead: Complexes, size: float) -> Route:
    """The route pushed out of a lead's way, one place a tick. Its start stays."""
    lead = lead.take(np.arange(len(route)), mode="clip")
    position, reach = route.position.copy(), round(_GIVING_WAY)
    free = np.minimum(np.arange(len(route)) / TICK_RATE, 1)
    for _ in range(_TRIES):
        away = position - lead
        depth = np.maximum(_PERSONAL_SPACE * size - np.abs(away), 0)
        if not depth.any():
            break
        # Two who meet head on pass on one side, rather than stopping each other.
        way = blur(away + 0.1j * np.gradient(away) * TICK_RATE, _GIVING_WAY)
        push = blur(around(depth, reach).max(-1), _GIVING_WAY)
        position += free * push * way / (np.abs(way) + 1e-9 * size)
    if np.array_equal(position, route.position):
        return route
    return replace(route_through(position, route.height, size, route.yaw[0]), notices=route.notices)
