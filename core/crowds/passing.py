"""Finds the cheapest way for one walker to get along its route through traffic that is known.

The places that it may be in form a lattice: stations a few ticks apart along the route, by lanes
to either side. Dynamic programming gives the best cost of each place on each step, walking or
standing. So it can swerve, slow down, or wait for a doorway to clear, long before it gets there.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Complexes, Floats, Ints, smoothstep
from ..ground import TICK_RATE, distances, raised
from ..routes.route import Route
from ..smoothing import around, blur
from .traffic import SAME_STOREY, STEP, Body, Passers, Traffic, nearest_approach

_STATION = 3  # ticks
_PACE = STEP // _STATION  # stations a step, when nothing is in the way
_MOST_EARLY = 8  # stations
_SHIFTS = np.arange(-2, 3)  # lanes a step
_LANES = np.arange(-13, 14)
_MIDDLE = len(_LANES) // 2
_EASING = 0.36 * TICK_RATE  # ticks over which the pace changes

# In leg lengths.
_LANE = 0.16
_MARGIN = 0.14  # between two bodies, for the smoothing and for what clips stray from a route
_COMFORT = 0.6  # between two bodies, where there is room
ROOMY = 0.3  # between two bodies, at which a route is left as it is
_WALL_COMFORT = 0.3
_ROUNDING = 0.5  # of walking, over which a swerve is rounded
_LANE_ROUNDING = 0.7  # the same for the way that the lanes lie
_SAMPLE = 0.1

# Costs, beside one for each step that the walk lasts.
TOUCHING = 400.0
_PACE_COSTS = {2: 0.7, 3: 0.15, 4: 0.0, 5: 0.8}  # by stations a step
_FASTEST = max(_PACE_COSTS)
_STOPPING = 3.0
_SUDDEN_STOP = 30.0  # of one that starts under way
_STRETCHING = 6.0  # for the square of how much longer or shorter a lane is than the route
_CROWDING = 1.5
_SWERVING = 1.2  # for each squared leg length sideways, over the leg lengths forwards
_ASIDE = 0.04  # for each squared leg length from the route
_KEEPING_LEFT = 0.03  # for each leg length
_ENDING_ASIDE = 150.0  # for each leg length from an end that is meant exactly


class Passage(NamedTuple):
    """A way through traffic. Arrays have one entry a tick."""

    position: Complexes
    height: Floats
    clock: Floats  # the tick of the given route that has been reached
    cost: float  # beyond that of walking it alone


class _Table(NamedTuple):
    """The cheapest way to each place on one step."""

    first: int  # station
    cost: Floats  # (standing and walking, stations, lanes)


class _Lattice:
    """The places (stations, lanes) round a route, and what each costs with nobody about."""

    def __init__(self, route: Route, body: Body) -> None:
        size, self.route, self.body = body.size, route, body
        ticks = np.arange(0, len(route) + _STATION - 1, _STATION).clip(0, len(route) - 1)
        self.last = len(ticks) - 1
        self.middle, self.height = route.position[ticks], route.height[ticks]
        self.walked = distances(route.position)
        self.along = np.linspace(0, self.walked[-1], int(self.walked[-1] / (_SAMPLE * size)) + 3)
        line = np.interp(self.along, self.walked, route.position)
        line = blur(line, _LANE_ROUNDING / _SAMPLE, extend=True)
        self.left = 1j * np.exp(1j * np.angle(np.gradient(line)))
        left = np.interp(self.walked[ticks], self.along, self.left)
        self.places = self.middle[:, None] + left[:, None] * (_LANES * _LANE * size)
        self.strides = np.gradient(self.middle) * _PACE
        self._ticks, self._still = ticks, np.array(np.nan)
        self._each_still: dict[int, Floats] = {}
        self._all_still = np.zeros((2, *self.places.shape), np.float32)

    @cached_property
    def moves(self) -> Floats:
        """The cost (paces, shifts, stations, 1) of each move, by the station that it ends on."""
        walked, stations = self.walked[self._ticks] / self.body.size, np.arange(self.last + 1)
        onward = np.array([walked - walked[(stations - pace).clip(0)] for pace in _PACE_COSTS])
        aside = np.abs(_SHIFTS * _LANE)[:, None]
        moves = _SWERVING * aside**2 / (onward[:, None] + 1e-9)
        moves[aside > 0.8 * onward[:, None]] = np.inf
        moves += np.array([*_PACE_COSTS.values()])[:, None, None]
        return moves[..., None].astype(np.float32)

    @cached_property
    def cost(self) -> Floats:
        """The cost (stations, lanes) of being in each place."""
        (size, radius, clearance), aside = self.body, _LANES * _LANE
        onward = np.gradient(self.middle)[:, None]
        # On the inside of a bend a lane is shorter than the route, and may even run backwards.
        stretch = (np.gradient(self.places, axis=0) - onward) * onward.conj()
        stretch = stretch.real / (np.abs(onward) ** 2 + (1e-4 * size) ** 2)
        cost = _ASIDE * aside**2 + _KEEPING_LEFT * aside.clip(0) + _STRETCHING * stretch**2
        barred = np.abs(stretch + 0.1) > 0.45
        if clearance:
            points = raised(self.places, self.height[:, None])
            room = clearance(points.reshape(-1, 3)).reshape(self.places.shape)
            room = around(room, _PACE - 1).min(-1)  # It must be free between steps too.
            barred |= room < radius
            cost += _CROWDING * (1 - (room - radius) / (_WALL_COMFORT * size)).clip(0, 1) ** 2
        barred[:, _MIDDLE] = False
        return np.where(barred, np.inf, cost).astype(np.float32)

    def passers(self, traffic: Traffic, first: int, steps: int, but: list[int]) -> Passers:
        reach = self.body.radius + (_LANES[-1] * _LANE + 2) * self.body.size
        return traffic.passers(first, steps, self.middle, reach, but)

    def crowding(self, stations: slice, others: Passers, step: int) -> Floats:
        """The cost (2, stations, lanes) of standing and of walking among the others on a step.

        Ask for the steps in order: what those who stand cost is kept from one to the next.
        """
        position, stride = others.position[step], others.stride[step]
        still = np.where(stride == 0, position, np.nan)
        for other in np.flatnonzero(np.isfinite(still) != np.isfinite(self._still)):
            if np.isfinite(still[other]):
                self._each_still[other] = self._cost_among(
                    slice(None), others, step, np.array([other])
                )
            else:
                del self._each_still[other]
            self._all_still = sum(self._each_still.values(), 0 * self._all_still)
        self._still = still
        moving = np.flatnonzero(stride)
        return self._all_still[:, stations] + self._cost_among(stations, others, step, moving)

    def _cost_among(self, stations: slice, others: Passers, step: int, who: Ints) -> Floats:
        size, radius, _ = self.body
        middle, places = self.middle[stations], self.places[stations]
        position, stride, height = (values[step, who] for values in others[:3])
        gap, radii = position - middle[:, None], radius + others.radius[who]
        reach = radii + _COMFORT * size + np.abs(stride) / 2
        reach = reach + np.abs(self.strides[stations, None]) / 2
        across = places[:, -1:] - middle[:, None]
        near = nearest_approach(gap, 2 * across) < reach
        near &= ~(np.abs(height - self.height[stations, None]) > SAME_STOREY * size)
        station, other = near.nonzero()
        cost = np.zeros((2, *places.shape), np.float32)
        if len(station):
            closing = np.stack([-stride[other], self.strides[stations][station] - stride[other]])
            gaps = (position[other, None] - places[station]).astype(np.complex64)
            room = nearest_approach(gaps, closing[..., None].astype(np.complex64))
            room -= radii[other, None].astype(np.float32)
            room /= size
            each = _CROWDING * (1 - room / _COMFORT).clip(0) ** 2
            each += TOUCHING * (1 - room / _MARGIN).clip(0) ** 2
            firsts = np.flatnonzero(np.diff(station, prepend=-1))
            cost[:, station[firsts]] = np.add.reduceat(each, firsts, axis=1)
        return cost


def pass_through(
    route: Route, body: Body, traffic: Traffic, unseen: list[int], patience: int
) -> Passage:
    """A whole route, bent and retimed to keep a body clear of the traffic that is not `unseen`.

    It may end up to `patience` steps late, and its end must stay free from then on.
    """
    lattice = _Lattice(route, body)
    last, steps = lattice.last, -(-lattice.last // _PACE) + patience + 1
    others = lattice.passers(traffic, 0, max(traffic.settled + 2, steps), unseen)
    ending = _ending_costs(lattice, others)
    tables, best, end = [], np.inf, (0, 0)
    for step, table in enumerate(islice(_tables(lattice, others, _MIDDLE, patience), steps)):
        tables.append(table)
        if step and table.first + table.cost.shape[1] > last:
            totals = table.cost[1, -1] + ending[step]
            if totals.min() < best:
                best, end = float(totals.min()), (step, int(totals.argmin()))
            to_go = np.arange(table.cost.shape[1])[::-1] / _PACE - 1
            if (table.cost.min((0, 2)) + to_go).min() > best:
                break
    station, lane = _traced(lattice, tables[: end[0]], last, end[1], walks=True)
    return _smoothed(lattice, station, lane, best - last / _PACE)


def press_on(
    route: Route, here: complex, body: Body, traffic: Traffic, bodies: list[int], steps: range
) -> Passage:
    """As far along a route as some of the traffic's bodies get in some steps, and then a stop.

    They start as one at `here`, which may be to the side of the route's start.
    """
    lattice = _Lattice(route.lasting(len(steps) * STEP + _MOST_EARLY * _STATION), body)
    lane = int(np.abs(lattice.places[0] - here).argmin())
    alone = lattice.route.lasting(len(steps) * STEP)
    if lane == _MIDDLE and traffic.gaps(bodies, alone, body, steps.start).min() > ROOMY * body.size:
        stations = _PACE * np.arange(len(steps) + 1).clip(0, len(steps) - 2)
        return _smoothed(lattice, stations, np.full(len(stations), lane), 0.0, here)
    lattice.cost[: _PACE + 1, lane] = 0
    others = lattice.passers(traffic, steps.start, len(steps), bodies)
    *tables, (first, cost) = islice(_tables(lattice, others, lane, len(steps)), len(steps))
    totals = cost[0] - (first + np.arange(cost.shape[1]))[:, None] / _PACE
    row, end = np.unravel_index(totals.argmin(), totals.shape)
    stations, lanes = _traced(lattice, tables, first + int(row), int(end), walks=False)
    stations, lanes = (np.pad(values, (0, 1), "edge") for values in (stations, lanes))
    return _smoothed(lattice, stations, lanes, float(totals.min()), here)


def _tables(lattice: _Lattice, others: Passers, lane: int, patience: int) -> Iterator[_Table]:
    """One for each step, from a start in a lane."""
    under_way = abs(lattice.route.velocity[0]) > 0.2 * lattice.body.size
    table = _Table(0, np.full((2, 1, len(_LANES)), np.inf, np.float32))
    table.cost[int(under_way), 0, lane] = 0
    for step in count(1):
        yield table
        first = min(max(_PACE * (step - patience), 0), lattice.last)
        stations = slice(first, min(_PACE * step + _MOST_EARLY, _FASTEST * step, lattice.last) + 1)
        cost = _advanced(lattice, *table, stations)
        cost += lattice.crowding(stations, others, step) + lattice.cost[stations] + 1
        cost[0] += _SUDDEN_STOP * (under_way and step <= 2)
        table = _Table(first, cost)


def _ending_costs(lattice: _Lattice, others: Passers) -> Floats:
    """The cost (steps, lanes) of arriving on each step and in each lane, and staying there."""
    size, radius, _ = lattice.body
    ends = lattice.places[-1]
    near = np.abs(others.position - ends[_MIDDLE]) < radius + others.radius + 4 * size
    near &= ~(np.abs(others.height - lattice.height[-1]) > SAME_STOREY * size)
    step, other = near.nonzero()
    room = nearest_approach(others.position[near][:, None] - ends, others.stride[near][:, None])
    room = (room - radius - others.radius[other, None]) / size
    cost = np.zeros((len(near), len(ends)))
    np.add.at(cost, step, TOUCHING * (1 - room / _MARGIN).clip(0) ** 2)
    return np.cumsum(cost[::-1], axis=0)[::-1] + _ENDING_ASIDE * _LANE * np.abs(_LANES)


def _advanced(lattice: _Lattice, low: int, table: Floats, stations: slice) -> Floats:
    """The cheapest way into each place (2, stations, lanes), from a table of the step before."""
    rows, wide = stations.stop - stations.start, _SHIFTS[-1]
    before = np.full((2, rows + _FASTEST, len(_LANES) + 2 * wide), np.inf, np.float32)
    shift = low - stations.start + _FASTEST
    kept = table[:, max(-shift, 0) :]
    before[:, max(shift, 0) :, wide:-wide][:, : kept.shape[1]] = kept
    windows = sliding_window_view(before.min(0), (rows, len(_LANES)))
    walking = (windows[len(_PACE_COSTS) - 1 :: -1] + lattice.moves[:, :, stations]).min((0, 1))
    here = before[:, _FASTEST:, wide:-wide]
    return np.stack([np.minimum(here[0], here[1] + _STOPPING), walking])


def _traced(
    lattice: _Lattice, tables: list[_Table], station: int, lane: int, *, walks: bool
) -> tuple[Ints, Ints]:
    """Each step's station and lane on the cheapest way to a place, one step after the tables."""
    trail, paces = [(station, lane)], np.array([*_PACE_COSTS])
    for low, table in reversed(tables):
        if walks:
            rows, lanes = (station - low - paces)[:, None], lane + _SHIFTS
            valid = (rows >= 0) & (rows < table.shape[1]) & (lanes >= 0) & (lanes < len(_LANES))
            costs = table[:, rows * valid, lanes * valid] + lattice.moves[:, :, station, 0]
            best = np.where(valid, costs, np.inf).argmin()
            state, pace, shift = np.unravel_index(best, costs.shape)
            station, lane, walks = station - paces[pace], lanes[shift], bool(state)
        else:
            standing, walking = table[:, station - low, lane]
            walks = walking + _STOPPING < standing
        trail.append((station, lane))
    stations, lanes = np.array(trail[::-1]).T
    return stations, lanes


def _smoothed(
    lattice: _Lattice, station: Ints, lane: Ints, cost: float, start: complex | None = None
) -> Passage:
    """The passage through the lattice's places, one a step."""
    given, size = lattice.route, lattice.body.size
    ticks = np.arange((len(station) - 1) * STEP + 1)
    reached = (station * _STATION).clip(0, len(given) - 1)
    clock = blur(np.interp(ticks, ticks[::STEP], reached), _EASING, extend=True)
    clock = clock.clip(0, len(given) - 1)
    # The offset goes with the distance and not the time, so nobody drifts sideways while standing.
    aside = np.interp(lattice.along, lattice.walked[reached], _LANES[lane] * _LANE * size)
    aside = blur(aside, _ROUNDING / _SAMPLE, extend=True) * lattice.left
    walked, position, height = (
        np.interp(clock, np.arange(len(given)), values)
        for values in (lattice.walked, given.position, given.height)
    )
    position = position + np.interp(walked, lattice.along, aside)
    if start is not None:
        position += (start - position[0]) * smoothstep(1 - walked / (2 * size))
    return Passage(position, height, clock, cost)
