"""Changes the shots of a crowd's members so that they keep clear of each other.

Each member's shot is one `Travel`. The results are solved one by one, like any other shot.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..clips.database import Database
from ..crowds.crowd_steering import play_routes
from ..crowds.separation import Obstacle, Walker, check_total_length, separate
from ..jobs import Job, Progress, part
from ..routes.route import Route
from .goals import RouteGoal
from .routing import first_route, route_request
from .shot import LiveMatching, Replay, Shot, Travel


class Member(NamedTuple):
    shot: Shot
    database: Database

    @property
    def travel(self) -> Travel:
        (travel,) = self.shot.segments
        assert isinstance(travel, Travel)
        return travel

    def route(self) -> Route:
        return first_route(self.shot, self.database)


def give_way(
    members: Sequence[Member], obstacles: Sequence[Obstacle] = (), *, under_way: bool = False
) -> Job[list[Member]]:
    """The members with routes for goals, bent and retimed round each other and the obstacles.

    Members that would start on one spot are moved apart, unless they are `under_way`.
    """
    walkers = []
    for index, member in enumerate(members):
        if index % 32 == 0:
            yield Progress(0.2 * index / len(members), "Laying out routes")
        route = member.travel.goal.route(route_request(member.shot, member.travel, member.database))
        check_total_length(len(members), len(route))
        walkers.append(Walker(route, member.database.size))
    routes = yield from part(separate(walkers, obstacles, under_way=under_way), 0.2, 1)
    return [
        member._replace(
            shot=member.shot.with_segments(replace(member.travel, goal=RouteGoal(route)))
        )
        for member, route in zip(members, routes, strict=True)
    ]


def match_live(members: Sequence[Member]) -> Job[list[Shot]]:
    """The members' shots, with a `Replay` for each that asks for live matching.

    Those that share a database are matched together as arrays, and keep to their routes' timing.
    """
    shots = [member.shot for member in members]
    groups: dict[Database, dict[int, LiveMatching]] = defaultdict(dict)
    for index, member in enumerate(members):
        if member.travel.live:
            groups[member.database][index] = member.travel.live
    for done, (database, group) in enumerate(groups.items()):
        routes = [members[index].route() for index in group]
        names = [shots[index].name for index in group]
        job = play_routes(database, routes, names, *np.transpose(list(group.values())))
        takes = yield from part(job, done / len(groups), (done + 1) / len(groups))
        for index, take, route in zip(group, takes, routes, strict=True):
            shots[index] = shots[index].with_segments(Replay(shots[index].frames, take, route))
    return shots
