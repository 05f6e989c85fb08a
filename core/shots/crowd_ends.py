"""The routes of a group in a set, between places where each of them has room to stand."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats, length
from ..crowds.standing_room import ELBOW_ROOM, Claim, doorways, standing_places
from ..crowds.traffic import Body, Obstacle
from ..ground import TICK, GroundTransform, Place, flat, raised
from ..jobs import Job, Progress
from ..notices import Notice
from ..routes.route import Route
from .crowd_member import Member
from .goals import LaneGoal, TargetGoal

_ASTRAY = 0.17  # leg lengths from where it was sent


def route_alone(member: Member) -> Route:
    """With nobody about. It leads to a target itself, as a slot may be behind a wall."""
    goal = member.travel.goal
    if isinstance(goal, TargetGoal) and member.slot:
        goal = replace(goal, places=goal.places - member.slot)
    return goal.route(member.request())


def routes_with_room(
    members: Sequence[Member],
    alone: Sequence[Route],
    obstacles: Sequence[Obstacle],
    *,
    under_way: bool,
) -> Job[list[Route]]:
    """The routes `alone`, between ends that are apart. `under_way`, their starts stay put."""
    doors, starts, ends = [], [], []
    for member, route in zip(members, alone, strict=True):
        goal, body, environment = member.travel.goal, member.body, member.shot.environment
        points = raised(route.position, route.height)
        assert environment
        doors.append(doorways(environment, points[::6], body))
        apart = 0.0 if member.slot is None else ELBOW_ROOM
        starts.append(Claim(points[0], body, None, apart, environment.heights))
        slot = member.slot if member.slot and isinstance(goal, TargetGoal) else 0j
        centre = None if member.slot is None else points[-1]
        ends.append(
            Claim(points[-1] + raised(np.array(slot)), body, centre, apart, environment.heights)
        )

    firsts = np.array([claim.point for claim in starts])
    if not under_way:
        firsts = standing_places(starts, claims_of(obstacles, 0))
    spacing = members[-1].body.radius
    keep_free = np.unique(np.round(np.concatenate(doors) / spacing), axis=0) * spacing
    lasts = standing_places(ends, claims_of(obstacles, -1), keep_free)
    routes = []
    for index, member in enumerate(members):
        yield Progress(index / len(members), "Laying out routes")
        routes.append(_moved(member, alone[index], firsts[index], lasts[index]))
    return routes


def with_moved_ends_noted(route: Route, asked: Route, size: float) -> Route:
    """With a notice for each end that is not where another route has it."""
    notices, text = [], "{} out of place: another character needs that room"
    for end, tick in (("start", 0), ("end", -1)):
        if abs(route.position[tick] - asked.position[tick]) > _ASTRAY * size:
            seconds = tick % len(route) * TICK
            notices.append(Notice(max(seconds - 1, 0), max(seconds, 1), text.format(end)))
    return replace(route, notices=(*route.notices, *notices))


def claims_of(obstacles: Sequence[Obstacle], tick: int) -> list[Claim]:
    """Where obstacles stand on their first or last tick."""
    return [
        Claim(
            raised(each.position[tick], np.nan if each.height is None else each.height[tick]),
            Body(each.size, each.reach),
        )
        for each in obstacles
    ]


def _moved(member: Member, route: Route, first: Floats, last: Floats) -> Route:
    """A member's route, found again between other ends."""
    goal, points = member.travel.goal, raised(route.position, route.height)
    shifts = length(np.array([first, last]) - points[[0, -1]])
    if not shifts.any():
        return route
    start = Place(GroundTransform(flat(first), route.yaw[0]), float(first[2]))
    request = replace(member.request(), start=start)
    if isinstance(goal, TargetGoal):
        moved = replace(goal, places=goal.places - goal.places[-1] + flat(last)).route(request)
    else:
        kept = (length(points - points[0]) >= 2 * shifts[0]).argmax()
        stop = len(points) - (length(points[::-1] - points[-1]) >= 2 * shifts[1]).argmax()
        moved = request.along_drawn(np.array([first, *points[kept:stop], last]), (), request.yaw)
        moved = moved.delayed(goal.delay if isinstance(goal, LaneGoal) else 0)
    return replace(moved, notices=route.notices or moved.notices)
