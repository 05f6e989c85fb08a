"""Changes the shots of a crowd's members so that they keep clear of each other.

The results are solved one by one, like any other shot.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from ..clips.database import Database
from ..crowds.crowd_steering import play_routes
from ..crowds.parties import Wanderer
from ..crowds.separation import Walker, check_total_length, separate
from ..crowds.traffic import Obstacle
from ..crowds.turn_taking import Traveller, take_turns
from ..crowds.wander_starts import with_room_to_start
from ..crowds.wandering import wander
from ..jobs import Job, Progress, part
from ..routes.route import Route
from .crowd_ends import claims_of, route_alone, routes_with_room, with_moved_ends_noted
from .crowd_member import Member
from .goals import WanderGoal
from .shot import LiveMatching, Replay, Shot


class _Kind(IntEnum):
    """Each gives way to those before it."""

    DIRECTED, IN_THE_OPEN, IN_A_SET, WANDERING = range(4)


def give_way(
    members: Sequence[Member],
    obstacles: Sequence[Obstacle] = (),
    bystanders: Sequence[Obstacle] = (),
    *,
    under_way: bool = False,
) -> Job[list[Member]]:
    """The members with routes for goals, bent and retimed round each other and the obstacles.

    Only crowds in a set and wanderers see `bystanders`. Members that would start on one spot are
    moved apart, unless they are `under_way`.
    """
    routes: dict[int, Route] = {}
    for kind, plan in zip(_Kind, (_in_turns, _in_the_open, _in_turns, _wandering), strict=True):
        group = {index: each for index, each in enumerate(members) if _kind(each) == kind}
        if group:
            ways = [members[index].obstacle(route) for index, route in routes.items()]
            ways += [*obstacles, *(bystanders if kind >= _Kind.IN_A_SET else ())]
            shares = len(routes) / len(members), (len(routes) + len(group)) / len(members)
            planned = yield from part(plan([*group.values()], ways, under_way), *shares)
            routes.update(zip(group, planned, strict=True))
    longest = max(map(len, routes.values()))
    return [
        member.on(routes[index] if member.slot is None else routes[index].lasting(longest))
        for index, member in enumerate(members)
    ]


def _kind(member: Member) -> _Kind:
    if isinstance(member.travel.goal, WanderGoal):
        return _Kind.WANDERING
    if member.slot is None:
        return _Kind.DIRECTED
    return _Kind.IN_A_SET if member.shot.environment else _Kind.IN_THE_OPEN


def _in_the_open(
    members: list[Member], others: list[Obstacle], under_way: bool
) -> Job[list[Route]]:
    walkers = []
    for index, member in enumerate(members):
        if index % 32 == 0:
            yield Progress(0.2 * index / len(members), "Laying out routes")
        route = member.travel.goal.route(member.request())
        check_total_length(len(members), len(route))
        walkers.append(Walker(route, member.database.size))
    return (yield from part(separate(walkers, others, under_way=under_way), 0.2, 1))


def _in_turns(members: list[Member], others: list[Obstacle], under_way: bool) -> Job[list[Route]]:
    alone = []
    for index, member in enumerate(members):
        yield Progress(0.15 * index / len(members), "Laying out routes")
        alone.append(route_alone(member))
        check_total_length(len(members), len(alone[-1]))
    job = routes_with_room(members, alone, others, under_way=under_way)
    routes = yield from part(job, 0.15, 0.3)
    travellers = [Traveller(route, each.body) for route, each in zip(routes, members, strict=True)]
    routes = yield from part(take_turns(travellers, others), 0.3, 1)
    return [
        with_moved_ends_noted(route, asked, member.size.leg) if member.slot is None else route
        for route, asked, member in zip(routes, alone, members, strict=True)
    ]


def _wandering(members: list[Member], others: list[Obstacle], under_way: bool) -> Job[list[Route]]:
    """With an open end, they wander for as long as anyone else walks."""
    ticks = members[0].travel.frames.ticks
    goals = [each.travel.goal for each in members if isinstance(each.travel.goal, WanderGoal)]
    ticks = ticks or max(
        *(goal.ticks for goal in goals), *(len(each.position) for each in others), 2
    )
    check_total_length(len(members), ticks)
    wanderers = wanderers_of(members)
    if not under_way:
        wanderers = with_room_to_start(wanderers, claims_of(others, 0))
    return (yield from wander(wanderers, others, ticks))


def wanderers_of(members: Sequence[Member]) -> list[Wanderer]:
    """Of members whose goals are to wander."""
    indices, wanderers = {each.shot.name: index for index, each in enumerate(members)}, []
    for member in members:
        goal = member.travel.goal
        assert isinstance(goal, WanderGoal)
        wanderers.append(
            goal.wanderer(member.request())._replace(partner=indices.get(goal.partner))
        )
    return wanderers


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
