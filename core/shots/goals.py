"""The kinds of goal. Each turns into a route, and nothing after that asks which kind it was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..arrays import Bools, Complexes, Floats
from ..clips.database import Speeds
from ..crowds import formation
from ..crowds.formation import Lane
from ..directing import companions
from ..ends import Ends
from ..errors import MotionMatchingError
from ..ground import TICK, TICK_RATE, Place, distances, flat, raised
from ..notices import Notice
from ..planning import laps, seam_routes
from ..planning.seams import Seam
from ..routes import paths, pursuit
from ..routes.ground_checks import vertical_notices
from ..routes.mark_checks import missed_start, one_a_tick
from ..routes.mark_timing import paces_between
from ..routes.pacer import reachable, speed_notices
from ..routes.route import Mark, Route, check_length, route_through
from .frame_range import FrameRange

_CLOSED = 0.05  # leg lengths between the ends of a path that can loop


@dataclass(frozen=True, eq=False)
class RouteRequest:
    """All that a route depends on besides its goal."""

    frames: FrameRange
    start: Place
    seams: Ends[Seam]
    speed: Floats  # asked for, one a tick
    speed_is_keyed: bool
    speeds: Speeds  # what the clips can do
    tagged_speeds: Sequence[tuple[Bools, Speeds]]  # the same on ticks that need other tags
    size: float  # a leg's length

    @property
    def yaw(self) -> float:
        return float(self.start.root.yaw)

    def along(self, path: paths.Path, marks: Sequence[Mark], start_yaw: float | None) -> Route:
        """A path's route, no faster on tagged ticks than the tagged clips can go."""
        speed, (marks, notices) = self.speed, one_a_tick(marks, self.size)
        for ticks, speeds in self.tagged_speeds:
            notices += speed_notices(speed * ticks, speeds)
            speed = np.where(ticks, np.minimum(speed, reachable(speeds)[1]), speed)
        route = paths.route_along(path, speed, self.speeds, self.size, marks, start_yaw)
        return replace(route, notices=(*route.notices, *notices))

    def at_seam_speeds(self, route: Route, *, timed: bool = True) -> Route:
        """A route from rest to rest, changed to leave and reach any seams at their own speed."""
        if not self.seams.sides():
            return route
        return seam_routes.retimed(route, self.seams, self.frames.ticks, self.size, timed=timed)

    def reachable(self, marks: Sequence[Mark]) -> list[Mark]:
        """The marks after the first tick and before any last seam."""
        end = self.frames.end if self.seams.last else None
        last = np.inf if end is None else self.frames.tick(end)
        return [mark for mark in marks if not mark.timed or -mark.hold < mark.tick < last]


class Goal(Protocol):
    def route(self, request: RouteRequest) -> Route:
        """Where the root is wanted on each tick, facing the way that it travels."""


@dataclass(frozen=True, eq=False)
class PathGoal:
    """Go along a polyline from its start to its end, meeting any marks on the way."""

    points: Floats  # (points, 3)
    marks: Sequence[Mark] = ()
    walk_to_start: bool = False  # rather than starting there
    # How much of the path lies before each seam, to choose among the passes of a winding path.
    seam_shares: tuple[float, float] | None = None

    def route(self, request: RouteRequest) -> Route:
        points, marks = self.points, request.reachable(self.marks)
        if self.walk_to_start:
            points = np.concatenate([[request.start.point], points])
        if request.seams.sides():
            points = seam_routes.points_between(
                points, request.seams, request.size, self.seam_shares
            )
        yaw = request.yaw if self.walk_to_start else None
        route = request.along(paths.path_from(points, request.size), marks, yaw)
        route = request.at_seam_speeds(route, timed=bool(route.marks) or request.speed_is_keyed)
        left_out = vertical_notices(points, route, request.size, request.speeds.unit)
        left_out = [*left_out, *missed_start(self.marks, route, request.size)]
        return replace(route, notices=(*route.notices, *left_out))


@dataclass(frozen=True, eq=False)
class MarksGoal:
    """Go from mark to mark on a smooth path, and on to a last seam."""

    marks: Sequence[Mark]

    def route(self, request: RouteRequest) -> Route:
        marks, last = request.reachable(self.marks), request.seams.last
        counted, _ = one_a_tick(marks, request.size)
        stops = [
            request.start.point,
            *(raised(np.array(mark.position), mark.height) for mark in counted),
        ]
        if last:
            stops.append(Place(last.place, last.floor).point)
        points = np.array(stops * 2 if len(stops) < 2 else stops)
        paces = paces_between(flat(points), counted, float(request.speed[0]))
        path = paths.path_between(points, request.size, paces)
        route = request.at_seam_speeds(request.along(path, marks, request.yaw))
        missed = missed_start(self.marks, route, request.size)
        return replace(route, notices=(*route.notices, *missed))


@dataclass(frozen=True, eq=False)
class TargetGoal:
    """Go to a place that may move, and keep up with it."""

    places: Complexes  # one a tick
    delay: float = 0.0  # seconds before setting off
    offset: complex = 0j  # to the left of the way that it travels, + 1j * ahead
    yaw: float = 0.0  # stands for that way if it never moves
    solid: bool = False  # it is a body, to keep clear of

    def route(self, request: RouteRequest) -> Route:
        places = self.places
        if self.solid:
            places = companions.without_shuffles(places, request.size)
        if self.offset:
            places = companions.beside(places, self.yaw, self.offset, request.size)
        wait = min(round(self.delay * TICK_RATE), len(self.places) - 1)
        cruise = float(request.speed.max())
        route = pursuit.route_after(
            places[wait:], request.start, cruise, request.speeds, request.size
        )
        route = route.delayed(self.delay)
        if self.solid:
            route = companions.clear_of(route, self.places, request.size)
            route = companions.still_while_waiting(route, request.size)
            route = route.lasting(max(len(route), len(places)))  # It idles while its lead acts.
        if request.seams.last and request.frames.ticks:
            route = route.lasting(request.frames.ticks)
        return request.at_seam_speeds(route)


@dataclass(frozen=True, eq=False)
class VelocityGoal:
    """Travel at given velocities, for as long as there are any."""

    velocity: Complexes  # one a tick

    def route(self, request: RouteRequest) -> Route:
        route = pursuit.route_at(self.velocity, request.start, request.speeds, request.size)
        first = request.seams.first
        return seam_routes.coasting(route, first, request.size) if first else route


@dataclass(frozen=True, eq=False)
class RouteGoal:
    """Follow a route that is already timed. A first seam moves it to start there."""

    given: Route

    def route(self, request: RouteRequest) -> Route:
        route, first = self.given, request.seams.first
        if first:
            route = replace(
                route, position=route.position + (first.place.position - route.position[0])
            )
        return request.at_seam_speeds(route)


@dataclass(frozen=True, eq=False)
class LaneGoal:
    """Go along one lane of a path that a crowd shares."""

    points: Floats  # (points, 3)
    lane: Lane
    delay: float = 0.0  # seconds before setting off
    under_way: bool = False  # join the lane where it is nearest, rather than starting at its start

    def route(self, request: RouteRequest) -> Route:
        size, here = request.size, request.start.point
        points = formation.lane_points(paths.path_from(self.points, size), self.lane)
        if not self.under_way:
            return request.along(paths.path_from(points, size), (), None).delayed(self.delay)
        points = formation.joining(points, here, size)
        if len(points) < 2:
            return route_through(flat(here).repeat(2), here[2:].repeat(2), size, request.yaw)
        return request.along(paths.path_from(points, size), (), request.yaw)


@dataclass(frozen=True, eq=False)
class LapGoal:
    """Go once round a closed polyline without stopping. A last frame sets the speed."""

    points: Floats  # (points, 3)
    name: str  # the curve's, for messages
    has_marks: bool = False  # or beats, which a lap cannot meet

    def route(self, request: RouteRequest) -> Route:
        line, (start, end, fps) = flat(self.points), request.frames
        if abs(line[-1] - line[0]) > _CLOSED * request.size:
            raise MotionMatchingError(
                f'Curve "{self.name}" is open, so it cannot loop. Make it cyclic.'
            )
        speed = request.speed.max() if end is None else distances(line)[-1] * fps / (end - start)
        if not speed:
            raise MotionMatchingError(f'The speed along "{self.name}" is zero. Raise it.')
        lap = laps.lap_of(self.points, float(speed), request.speeds, request.size)
        seconds = (round((len(lap) - 1) * TICK * fps) if end is None else end - start) / fps
        if seconds < laps.SHORTEST_LAP:
            raise MotionMatchingError(
                f'A lap of "{self.name}" would last {seconds:.1f} s; a loop needs '
                f"{laps.SHORTEST_LAP} s. Draw a longer curve, or slow down."
            )
        check_length(seconds * TICK_RATE)
        lap = lap.resampled(np.linspace(0, len(lap) - 1, round(seconds * TICK_RATE) + 1))
        notices = speed_notices(np.full(len(lap), speed), request.speeds)
        if self.has_marks:
            notices.append(Notice(0, seconds, "leave out the marks and beats, as every loop does"))
        return replace(lap, notices=tuple(notices), closed=True)
