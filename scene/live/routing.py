"""The routes of characters whose goals are known ahead, for live play."""

from collections.abc import Sequence

import numpy as np

from ...core.crowds.separation import Obstacle
from ...core.jobs import finish
from ...core.routes.route import Route
from ..crowds.crowd_routes import crowd_routes, gives_way
from ..shots.goals import Goal

_SAME_GAP = 1e-3  # of a route's extent


def live_routes(
    goals: dict[int, Goal], obstacles: Sequence[Obstacle], resuming: set[int], joining: set[int]
) -> dict[int, tuple[Route, float]]:
    """Each route with the tick to follow it from. A target has none: it is followed as it moves.

    Characters start at their routes' starts, but those `resuming` carry on from the nearest point
    and those `joining` walk to the start first.
    """
    routes, members = {}, []
    for index, goal in goals.items():
        if goal.character.settings.goal in ("LIVE", "TARGET"):
            continue
        if gives_way(goal.character):
            members.append(index)
            continue
        route = goal.route(walk_to_curve=index in joining)
        tick = _nearest_tick(route, complex(goal.start.position)) if index in resuming else 0.0
        routes[index] = route, tick
    for under_way in (True, False):
        group = [own for own in members if (own in resuming or own in joining) == under_way]
        if group:
            others = [
                Obstacle(route.position[int(tick) :], goals[index].database.size)
                for index, (route, tick) in routes.items()
            ]
            job = crowd_routes(
                [goals[own] for own in group], [*obstacles, *others], under_way=under_way
            )
            routes |= {own: (route, 0.0) for own, route in zip(group, finish(job), strict=True)}
    return routes


def _nearest_tick(route: Route, position: complex) -> float:
    gaps = np.abs(route.position - position)
    return float(np.argmax(gaps <= gaps.min() + _SAME_GAP * np.ptp(gaps)))
