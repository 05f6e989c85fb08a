"""Takes walkers through a set, where they cannot all go at once.

They plan one after another, each round the plans before it and round those still at their starts.
Any that are left touching plan again round all the others, which makes one wait for another that it
would have shut out.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats
from ..jobs import Job, Progress
from ..routes.route import Route
from .neighbours import close_pairs
from .passing import ROOMY, TOUCHING, pass_through
from .separation import retimed
from .traffic import STEP, Body, Obstacle, Traffic, touch_notices

_PATIENCE = 12  # steps by which a walker is first allowed to be late
_MOST_PATIENCE = 1000
_ROUNDS = 3


class Traveller(NamedTuple):
    route: Route
    body: Body


def take_turns(
    travellers: Sequence[Traveller], obstacles: Sequence[Obstacle] = ()
) -> Job[list[Route]]:
    """The travellers' routes, clear of each other. Their starts, and their ends, must be apart."""
    turns, order = _Turns(travellers, obstacles), _order(travellers)
    waiting, put_off = order[::-1], set()
    while turns.unplanned:
        yield Progress(0.8 * (1 - len(turns.unplanned) / len(order)), "Steering")
        if (index := waiting.pop()) not in turns.unplanned:
            continue
        leavers = turns.on_end_of(index)
        route = turns.planned(index, leavers)
        blockers = turns.in_way_of(index, route) - {*leavers}
        if blockers and index not in put_off:
            put_off.add(index)
            waiting += [index, *sorted(blockers)]
        else:
            turns.settle(index, route)
            waiting += leavers
    for done in range(_ROUNDS):
        for index in order:
            yield Progress(0.8 + 0.2 * done / _ROUNDS, "Steering")
            if turns.gaps(index, turns.routes[index], [index]).min() < 0:
                turns.settle(index, turns.planned(index, []))
    return [
        replace(route, notices=(*route.notices, *touch_notices(turns.gaps(at, route, [at]))))
        for at, route in enumerate(turns.routes)
    ]


class _Turns:
    """The routes so far. One that is `unplanned` stands at its start."""

    def __init__(self, travellers: Sequence[Traveller], obstacles: Sequence[Obstacle]) -> None:
        self._travellers, self.routes = travellers, [each.route for each in travellers]
        self.unplanned = set(range(len(travellers)))
        # To wait longer than it takes all to go one by one would only put a touch off.
        ticks = sum(len(each.position) for each in self.routes)
        ticks += max((len(each.position) for each in obstacles), default=0)
        self._most_patience = min(ticks // STEP + _PATIENCE, _MOST_PATIENCE)
        self._radii = np.array([each.body.radius for each in travellers])
        self._starts = np.array([route.position[0] for route in self.routes])
        self._traffic = Traffic([*self._radii, *(each.reach for each in obstacles)])
        for index, route in enumerate(self.routes):
            self._traffic.reserve(index, route.lasting(1))
        for index, obstacle in enumerate(obstacles, len(travellers)):
            self._traffic.reserve(index, obstacle)

    def on_end_of(self, index: int) -> list[int]:
        """Those that will have to leave before one arrives."""
        route, body = self._travellers[index]
        return sorted(self._standing_on(index, route.position[-1:], ROOMY * body.size))

    def in_way_of(self, index: int, route: Route) -> set[int]:
        return self._standing_on(index, route.position[:: STEP // 3], 0.0)

    def _standing_on(self, index: int, places: Complexes, margin: float) -> set[int]:
        gaps = np.abs(self._starts - places[:, None]).min(0) - self._radii - self._radii[index]
        return self.unplanned.intersection(np.flatnonzero(gaps < margin).tolist()) - {index}

    def gaps(self, index: int, route: Route, unseen: list[int]) -> Floats:
        stays = max(self._traffic.settled - len(route) // STEP, 0)
        return self._traffic.gaps(unseen, route, self._travellers[index].body, stays=stays)

    def planned(self, index: int, leavers: list[int]) -> Route:
        """A route round everyone but the `leavers`."""
        (route, body), unseen = self._travellers[index], [index, *leavers]
        if self.gaps(index, route, unseen).min() >= ROOMY * body.size:
            return route
        passage = pass_through(route, body, self._traffic, unseen, _PATIENCE)
        if passage.cost > _PATIENCE + TOUCHING / 10:
            patience = min(self._traffic.settled + _PATIENCE, self._most_patience)
            passage = pass_through(route, body, self._traffic, unseen, patience)
        return retimed(route, passage.position, passage.height, passage.clock, body.size)

    def settle(self, index: int, route: Route) -> None:
        self.routes[index] = route
        self.unplanned.discard(index)
        self._traffic.reserve(index, route)


def _order(travellers: Sequence[Traveller]) -> list[int]:
    """Those who start in many others' way go first, and those who end in it go last."""
    count, reach = len(travellers), 2 * max(each.body.radius for each in travellers)
    tracks = [each.route.position[:: STEP // 2] for each in travellers]
    ends = np.array([track[[0, -1]] for track in tracks]).T.ravel()
    owner = np.concatenate(
        [np.arange(2 * count), *(np.full(len(t), i) for i, t in enumerate(tracks))]
    )
    first, second = close_pairs(np.concatenate([ends, *tracks]), reach)
    passed = (first < 2 * count) & (second >= 2 * count)
    place, _ = np.unique([first[passed], owner[second[passed]]], axis=1)
    starts, stops = np.bincount(place, minlength=2 * count).reshape(2, count)
    return np.argsort(stops - starts, kind="stable").tolist()
