"""The routes of characters whose goals are known ahead, for live play."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from ...core.crowds.traffic import Obstacle
from ...core.ground import Place
from ...core.jobs import finish
from ...core.routes.route import Route
from ...core.shots.routing import first_route
from .. import evaluated
from ..character import Character
from ..clips.builds import MatchingBuild
from ..settings import chases_target, is_driven, wanders
from ..shots.animation_stack import AnimationStack
from ..shots.goals import gives_way
from ..shots.options import TakeOptions
from ..shots.reading import ShotReader

_SAME_GAP = 1e-3  # of a route's extent


class Start(Enum):
    """How a character takes up its route."""

    AT_START = auto()  # it is put there
    RESUME = auto()  # it carries on from the nearest point
    JOIN = auto()  # it walks to the start first


class RouteUser(NamedTuple):
    character: Character
    place: Place  # where it is now
    start: Start


def live_routes(
    users: dict[int, RouteUser], build: MatchingBuild, obstacles: Sequence[Obstacle]
) -> dict[int, tuple[Route, float]]:
    """Each route with the tick to follow it from. Those who are steered as they go have none."""
    reader, routes = ShotReader(), {}
    members: dict[bool, dict[int, Any]] = {True: {}, False: {}}  # by whether they are under way
    for index, (character, place, start) in users.items():
        options = TakeOptions(frame_start=character.scene.frame_start)
        settings = character.settings
        if (
            is_driven(settings)
            or wanders(settings)
            or (chases_target(settings) and not _queues(settings))
        ):
            continue
        stack = AnimationStack(character, build)
        if gives_way(character):
            under_way = start is not Start.AT_START
            member = reader.member(stack, place, options, under_way=under_way)
            members[under_way][index] = stack, member
            continue
        shot = reader.shot(stack, options, start=place, under_way=start is Start.JOIN)
        route = first_route(shot, build.database)
        routes[index] = route, _nearest_tick(route, place) if start is Start.RESUME else 0.0

    for under_way, group in members.items():
        if group:
            ways = [
                Obstacle(way.position[int(tick) :], build.size) for way, tick in routes.values()
            ]
            job = reader.crowd([*group.values()], [*obstacles, *ways], under_way=under_way)
            for index, placed in zip(group, finish(job), strict=True):
                routes[index] = placed.route(), 0.0
    return routes


def _queues(settings: Any) -> bool:
    """Whether a crowd's way to its target is planned: on sight alone it would jam in a doorway."""
    in_set = settings.in_crowd and settings.environment
    return bool(in_set and settings.target and evaluated.is_still(settings.target))


def _nearest_tick(route: Route, place: Place) -> float:
    gaps = np.abs(route.position - place.root.position)
    return float(np.argmax(gaps <= gaps.min() + _SAME_GAP * np.ptp(gaps)))
