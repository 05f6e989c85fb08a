"""Turns a travel segment into a route: its goal's, with its seams, facing, tags and ground."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..clips.database import Database, Speeds, Tags
from ..ends import NO_ENDS, Ends
from ..errors import MotionMatchingError
from ..ground import TICK_RATE, Place, raised, wrapped, yaw_towards
from ..planning import seam_routes
from ..planning.seams import Seam
from ..routes import route as routes
from ..routes.route import Route
from ..smoothing import blur
from ..stairs.pace import GroundPace, with_ramps
from ..takes.take import Take
from .frame_range import FrameRange
from .goals import RouteGoal
from .route_request import RouteRequest
from .shot import Shot, Travel

SHORTEST_JOIN = 0.3  # seconds
_TOO_NEAR_TO_FACE = 0.2  # leg lengths
_TRACE_BLUR = 0.15  # seconds over which a live take's wobbles are averaged
_STRAFING = 0.6  # radians between a live take's facing and its travel, which were then meant
_STANDING = 0.05  # leg lengths a second


def clip_speeds(name: str, database: Database, tags: Tags) -> Speeds:
    """What a character's clips with some tags can do. It refuses those of which none travels."""
    speeds = database.speeds(tags)
    if not speeds.fastest:
        raise MotionMatchingError(
            f'No clip of "{name}" travels. Add a walk, or type a speed for an in-place clip.'
        )
    return speeds


def _extended(values: Any, ticks: int) -> Any:
    """An array with one entry a tick, cut short or with its last entry repeated."""
    return np.asarray(values)[np.minimum(np.arange(ticks), len(values) - 1)]


def route_request(
    shot: Shot, travel: Travel, database: Database, seams: Ends[Seam] = NO_ENDS
) -> RouteRequest:
    ticks = max(len(travel.tags), 0 if travel.speed is None else len(travel.speed))
    tags, usual = _extended(travel.tags, ticks), travel.tags[-1]
    if travel.speed is None:
        speed = np.array([database.speeds(required).walk for required in tags])
    else:
        speed = _extended(travel.speed, ticks)
        speed[speed < 1e-3 * database.size] = 0
    speeds = clip_speeds(shot.name, database, usual)._replace(unit=shot.unit)
    return RouteRequest(
        travel.frames,
        Place(seams.first.place, seams.first.floor) if seams.first else travel.start,
        seams,
        speed,
        travel.speed is not None and len(travel.speed) > 1,
        speeds,
        [
            (
                np.array([now == required for now in tags]),
                database.speeds(required)._replace(unit=shot.unit),
            )
            for required in dict.fromkeys(tags)
            if required != usual
        ],
        database.size,
        shot.environment,
        GroundPace(shot.terrain, database.size, speeds.walk, travel.haste)
        if shot.terrain
        else None,
    )


def route_of(shot: Shot, travel: Travel, database: Database, seams: Ends[Seam] = NO_ENDS) -> Route:
    """Where the root is wanted on each tick of one of a shot's segments."""
    start, end, fps = frames = travel.frames
    if seams.sides() and end is not None and end - start < SHORTEST_JOIN * fps:
        raise MotionMatchingError(
            f"Frames {start}-{end} leave no time to join the animation around them. "
            f"Give it {np.ceil(SHORTEST_JOIN * fps):.0f} frames or more."
        )
    request = route_request(shot, travel, database, seams)
    route = travel.goal.route(request)
    if frames.ticks and not route.closed:
        route = route.lasting(frames.ticks)
    elif shot.earlier:  # A take that is planned again gets no shorter.
        route = route.lasting(max(len(route), frames.ticks_until(shot.earlier.report.frame_end)))
    if seams.sides():
        route = seam_routes.between_seams(route, seams, request.speeds, database.size)

    route = routes.facing_marks(_facing(route, travel, database.size), database.size)
    route = routes.tagged(route, _extended(travel.tags, len(route)).tolist())
    for required in route.tag_sets:
        database.allowed(required)  # refuses tags that no clip has
    if shot.environment:
        floors = shot.environment.floors_along(raised(route.position, route.height))
        route = replace(route, height=routes.ramped(floors))
    elif shot.terrain:
        height = routes.heights_along(route.position, route.height[0], shot.terrain)
        route = replace(route, height=height)
    if shot.terrain:
        route = with_ramps(route, shot.terrain, database.size)
    return seam_routes.facing_from(route, seams.first) if seams.first else route


def first_route(shot: Shot, database: Database, seams: Ends[Seam] = NO_ENDS) -> Route:
    """`route_of` a shot's first animated segment, which must be a `Travel`."""
    travel = shot.animated[0]
    assert isinstance(travel, Travel)
    return route_of(shot, travel, database, seams)


def _facing(route: Route, travel: Travel, size: float) -> Route:
    if travel.facing_point is not None:
        sight = _extended(travel.facing_point, len(route)) - route.position
        far_enough = np.abs(sight) > _TOO_NEAR_TO_FACE * size
        return routes.facing(route, np.where(far_enough, yaw_towards(sight), np.nan))
    if travel.facing_yaw is not None:
        return routes.facing(route, _extended(travel.facing_yaw, len(route)))
    return route


def traced_route(take: Take, size: float) -> Route:
    """The way that a live take went, without its wobbles."""
    played = take.frames
    position = blur(played.position, _TRACE_BLUR * TICK_RATE, extend=True)
    return routes.route_through(position, played.height, size, float(played.yaw[0]))


def retrace(take: Take, database: Database, frames: FrameRange) -> Travel:
    """A live take as a segment to be planned afresh, with the same way, facing and tags."""
    played, size = take.frames, database.size
    route = traced_route(take, size)
    strafes = np.abs(wrapped(route.yaw - played.yaw)) > _STRAFING
    stands = np.abs(route.velocity) < _STANDING * size
    return Travel(
        frames,
        RouteGoal(route),
        take.start,
        tags=[database.special[clip] for clip in played.clip],
        facing_yaw=np.where(strafes | stands, played.yaw, np.nan),
    )
