"""Where a companion walks: at an offset that turns with its lead's way, and never inside it."""

from dataclasses import replace

import numpy as np

from ..arrays import Complexes, runs, smoothstep
from ..ground import FORWARD, TICK_RATE, distances, limited, turn
from ..routes.route import TURN_RATE, Route, route_through
from ..smoothing import around, blur

# In leg lengths.
_PERSONAL_SPACE = 0.75  # between two bodies' middles
_STRIDE = 1.0  # a shorter move, such as backing onto a seat, is no change of way
_SHUFFLE = 0.6  # the farthest that a lead moves between journeys without being followed
_ROOM = 0.2  # that a companion may be to one side of its place while it waits
_STANDING = 0.1  # a second
_TURNING = 0.35 * TICK_RATE  # ticks over which a companion swings round a bend
_GIVING_WAY = 0.3 * TICK_RATE  # ticks
_CATCHING_UP = 1.3  # times the speed of its place
_TRIES = 4


def _journeys(lead: Complexes, size: float) -> list[slice]:
    """The ticks from each start to the next stop, where it goes more than a stride."""
    moving = np.abs(np.diff(lead, append=lead[-1])) * TICK_RATE > _STANDING * size
    parts = [slice(start, stop + 1) for start, stop in runs(moving)]
    return [part for part in parts if np.abs(lead[part] - lead[part][0]).max() > _STRIDE * size]


def without_shuffles(lead: Complexes, size: float) -> Complexes:
    """A body's places, less the small moves between its journeys, which nobody would follow."""
    steady, stopped = lead.copy(), 0

    def stand(ticks: slice) -> None:
        steady[ticks] = lead[ticks] + limited(steady[stopped] - lead[ticks], _SHUFFLE * size)

    for part in _journeys(lead, size):
        stand(slice(stopped, part.start + 1))
        behind = 1 - smoothstep(distances(lead[part]) / (_STRIDE * size))
        steady[part] = lead[part] + (steady[part.start] - lead[part.start]) * behind
        stopped = min(part.stop, len(lead)) - 1
    stand(slice(stopped, None))
    return steady


def beside(lead: Complexes, yaw: float, offset: complex, size: float) -> Complexes:
    """Places at an `offset`, left + ahead * 1j, from a lead's. `yaw` is for one that stands.

    The way turns with the distance gone, so it stays while the lead waits. After a wait it turns
    only once the lead has set off, or the companion would step back just as they arrive.
    """
    gone, stations, ways = distances(lead), list[float](), list[complex]()
    for part in _journeys(lead, size):
        start, end = gone[part][[0, -1]]
        strides = np.linspace(start, end, int((end - start) / (_STRIDE * size)) + 1)
        if ways:
            stations, ways = [*stations, start], [*ways, ways[-1]]
        middles = (strides[1:] + strides[:-1]) / 2
        middles[0] = (strides[1] + middles[0]) / 2 if ways else middles[0]
        stations += middles.tolist()
        ways += np.diff(np.interp(strides, gone, lead)).tolist()
    way = np.full(len(lead), FORWARD * turn(yaw))
    if ways:
        way = turn(blur(np.interp(gone, stations, np.unwrap(np.angle(ways))), _TURNING))
    return _never_backwards(lead + way * (offset.imag + 1j * offset.real), way, size)


def _never_backwards(places: Complexes, ways: Complexes, size: float) -> Complexes:
    """Inside a tight turn a place swings backwards, so it waits instead and then catches up."""
    kept, steps = [complex(places[0])], _CATCHING_UP * np.abs(np.diff(places))
    for place, way, step in zip(places[1:].tolist(), ways[1:].tolist(), steps, strict=True):
        gap = (place - kept[-1]) / way
        if gap.real < 0:  # It only makes room.
            gap = 1j * np.sign(gap.imag) * max(abs(gap.imag) - _ROOM * size, 0)
        kept.append(kept[-1] + way * gap * min(step / (abs(gap) + 1e-12), 1))
    return np.array(kept)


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


def still_while_waiting(route: Route, size: float) -> Route:
    """The route with any turn during a wait put off until just before it sets off again."""
    yaw = route.yaw.copy()
    for start, stop in runs(np.abs(route.velocity) < _STANDING * size):
        if start:
            change = yaw[stop - 1] - yaw[start] if stop < len(yaw) else 0
            ticks = min(_TURNING + abs(change) / TURN_RATE * TICK_RATE, stop - start)
            share = smoothstep(1 + (np.arange(start, stop) + 1 - stop) / ticks)
            yaw[start:stop] = yaw[start] + change * share
    return replace(route, yaw=yaw)
