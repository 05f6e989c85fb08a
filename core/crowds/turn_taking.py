"""Takes walkers through a set, where they cannot all go at once.

They plan one after another, each round those before it. Any that are left touching plan again
round all the others, which makes one wait for another that it would have shut out.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..ground import TICK_RATE
from ..jobs import Job, Progress
from ..routes.route import Route
from .neighbours import close_pairs
from .passing import TOUCHING, pass_through
from .separation import retimed
from .traffic import STEP, Body, Obstacle, Traffic, touch_notices

_PATIENCE = 12  # steps by which a walker is first allowed to be late
_MOST_PATIENCE = 1000
_SETTING_OFF = 3 * TICK_RATE // STEP  # steps for which one that has not planned yet keeps its start
_ROUNDS = 4
_ROOMY = 0.2  # leg lengths from all others, at which a route is left as it is


class Traveller(NamedTuple):
    route: Route
    body: Body


def take_turns(
    travellers: Sequence[Traveller], obstacles: Sequence[Obstacle] = ()
) -> Job[list[Route]]:
    """The travellers' routes, clear of each other. Their starts, and their ends, must be apart."""
    routes = [each.route for each in travellers]
    radii = [each.body.radius for each in travellers]
    traffic = Traffic(radii + [each.reach for each in obstacles])
    for index, obstacle in enumerate(obstacles, len(travellers)):
        traffic.reserve(index, obstacle)
    for index, route in enumerate(routes):
        traffic.reserve(index, route.lasting(1), stays=_SETTING_OFF)

    def gaps(index: int) -> Floats:
        stays = max(traffic.settled - len(routes[index]) // STEP, 0)
        return traffic.gaps([index], routes[index], travellers[index].body, stays=stays)

    order = _order(travellers)
    for done in range(_ROUNDS):
        for place, index in enumerate(order):
            route, body = travellers[index]
            yield Progress(1 - 0.2**done * (1 - 0.8 * place / len(order)), "Steering")
            if gaps(index).min() < (0 if done else _ROOMY * body.size):
                routes[index] = _patiently(route, body, traffic, index)
            traffic.reserve(index, routes[index])
    return [
        replace(route, notices=(*route.notices, *touch_notices(gaps(index)[: len(route) // STEP])))
        for index, route in enumerate(routes)
    ]


def _patiently(route: Route, body: Body, traffic: Traffic, index: int) -> Route:
    patience = _PATIENCE
    while True:
        passage = pass_through(route, body, traffic, index, patience)
        if passage.cost < patience + TOUCHING / 20 or patience > min(
            traffic.settled, _MOST_PATIENCE
        ):
            return retimed(route, *passage[:3], body.size)
        patience *= 3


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
