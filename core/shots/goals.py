"""The kinds of goal. Each turns into a route, and nothing after that asks which kind it was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..arrays import Complexes, Floats
from ..crowds import formation
from ..crowds.formation import Lane
from ..crowds.grounds import Grounds
from ..crowds.parties import Wanderer
from ..crowds.traffic import Body
from ..crowds.wandering import wander
from ..directing import companions
from ..ends import Ends
from ..environment.environment import Environment
from ..errors import MotionMatchingError
from ..ground import TICK, TICK_RATE, distances, flat, raised
from ..jobs import finish
from ..notices import Notice
from ..planning import laps, seam_routes
from ..routes import chasing, detours, pursuit
from ..routes.ground_checks import vertical_notices
from ..routes.mark_checks import missed_start
from ..routes.pacer import WEIGHT_SHIFT, reachable, speed_notices
from ..routes.route import Mark, Route, check_length, route_through
from .route_request import RouteRequest

_TIME_TO_LEAVE = 2 * TICK_RATE  # ticks from a hold to a mark, for a start that is not hurried
_CLOSED = 0.05  # leg lengths between the ends of a path that can loop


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
        route = request.along_drawn(points, marks, yaw)
        route = request.at_seam_speeds(route, timed=bool(route.marks) or request.speed_is_keyed)
        left_out = vertical_notices(points, route, request.size, request.speeds.unit)
        left_out = [*left_out, *missed_start(self.marks, route, request.size)]
        return replace(route, notices=(*route.notices, *left_out))


@dataclass(frozen=True, eq=False)
class MarksGoal:
    """Go from mark to mark on a smooth path, and on to a last seam."""

    marks: Sequence[Mark]

    def route(self, request: RouteRequest) -> Route:
        route = request.at_seam_speeds(_from_hold_to_hold(request, request.reachable(self.marks)))
        missed = missed_start(self.marks, route, request.size)
        return replace(route, notices=(*route.notices, *missed))


def _from_hold_to_hold(request: RouteRequest, marks: Sequence[Mark]) -> Route:
    """The way is found anew after each hold, so that the arrival owes nothing to what follows."""
    whole: Route | None = None
    count = 0
    while count < len(marks) - (not request.seams.last):
        count += 1
        if not marks[count - 1].hold:
            continue
        route = replace(request, seams=Ends(request.seams.first)).by_way_of(marks[:count])
        rests = np.flatnonzero(np.diff(route.position)).max(initial=0) + 1
        leaves = int(max(rests, *(mark.tick for mark in route.marks), 0)) + WEIGHT_SHIFT
        later = [mark._replace(tick=mark.tick - leaves) for mark in marks[count:]]
        if all(mark.tick >= _TIME_TO_LEAVE for mark in later if mark.timed):
            route = route.lasting(leaves + 1)
            whole = whole.then(route) if whole else route
            request, marks, count = request.after(route), later, 0
    route = request.by_way_of(marks)
    return whole.then(route) if whole else route


@dataclass(frozen=True, eq=False)
class TargetGoal:
    """Go to a place that may move, and keep up with it."""

    places: Complexes  # one a tick
    delay: float = 0.0  # seconds before setting off
    offset: complex = 0j  # to the left of the way that it travels, + 1j * ahead
    yaw: float = 0.0  # stands for that way if it never moves
    solid: bool = False  # it is a body, to keep clear of
    heights: Floats | None = None  # of the places, which tell their floor. None: the start's

    def route(self, request: RouteRequest) -> Route:
        places, environment = self.places, request.environment
        if self.solid:
            places = companions.without_shuffles(places, request.size)
        if self.offset:
            places = companions.beside(places, self.yaw, self.offset, request.size)
        wait = min(round(self.delay * TICK_RATE), len(self.places) - 1)
        cruise = float(request.speed.max())
        if environment:
            route = self._found(request, environment, places, wait)
        else:
            route = pursuit.route_after(
                places[wait:], request.start, cruise, request.speeds, request.size
            )
            route = request.slowed(route)
        route = route.delayed(self.delay)
        if self.solid:
            route = companions.clear_of(route, self.places, request.size)
            route = detours.kept_clear(environment, route) if environment else route
            route = companions.still_while_waiting(route, request.size)
            route = route.lasting(max(len(route), len(places)))  # It idles while its lead acts.
        if request.seams.last and request.frames.ticks:
            route = route.lasting(request.frames.ticks)
        return request.at_seam_speeds(route)

    def _found(
        self, request: RouteRequest, environment: Environment, places: Complexes, wait: int
    ) -> Route:
        heights = request.start.height if self.heights is None else self.heights
        points = raised(places, heights)
        if self.offset:
            points = chasing.falling_in(environment, raised(self.places, heights), points)
        cruise = max(float(request.speed.max()), reachable(request.speeds)[0])
        if np.ptp(points[wait:], axis=0).max() > pursuit.ARRIVED * request.size:
            start, speeds = request.start, request.speeds
            return request.slowed(
                chasing.route_after(environment, points[wait:], start, cruise, speeds)
            )
        step = request.seams.first.step if request.seams.first else 0j
        course = detours.to_target(environment, request.start.point, points[-1], step)
        return replace(request, speed=np.array([cruise])).on_course(course, request.yaw)


@dataclass(frozen=True, eq=False)
class VelocityGoal:
    """Travel at given velocities, for as long as there are any."""

    velocity: Complexes  # one a tick

    def route(self, request: RouteRequest) -> Route:
        route = pursuit.route_at(self.velocity, request.start, request.speeds, request.size)
        first, environment = request.seams.first, request.environment
        route = seam_routes.coasting(route, first, request.size) if first else route
        return detours.sliding(environment, route) if environment else route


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
        points = formation.lane_through(request.environment, self.points, self.lane, size)
        if not self.under_way:
            return request.along_drawn(points, (), None).delayed(self.delay)
        points = formation.joining(points, here, size)
        if len(points) < 2:
            return route_through(flat(here).repeat(2), here[2:].repeat(2), size, request.yaw)
        return request.along_drawn(points, (), request.yaw)


@dataclass(frozen=True, eq=False)
class WanderGoal:
    """Stroll about an area, already walking on the first tick and still on the last."""

    grounds: Grounds
    body: Body
    seed: int
    ticks: int  # for which it wanders, if the range has no end
    partner: str = ""  # the name of a shot to walk beside, in a crowd

    def wanderer(self, request: RouteRequest) -> Wanderer:
        slowest = reachable(request.speeds)[0]
        speed = float(request.speed.max())
        body = self.body._replace(clearance=self.grounds.clearance)
        speed = speed and max(speed, slowest)
        under_way = not request.seams.first or abs(request.seams.first.step) > speed * TICK / 2
        return Wanderer(
            request.start, speed, request.speeds, body, self.grounds, self.seed, None, under_way
        )

    def route(self, request: RouteRequest) -> Route:
        job = wander([self.wanderer(request)], (), request.frames.ticks or self.ticks)
        return request.at_seam_speeds(finish(job)[0])


@dataclass(frozen=True, eq=False)
class LapGoal:
    """Go once round a closed polyline without stopping. A last frame sets the speed."""

    points: Floats  # (points, 3)
    name: str  # the curve's, for messages
    has_marks: bool = False  # or beats, which a lap cannot meet

    def route(self, request: RouteRequest) -> Route:
        course = request.environment and detours.bent(request.environment, self.points, ())
        points = course.points if course else self.points
        line, (start, end, fps) = flat(points), request.frames
        if abs(line[-1] - line[0]) > _CLOSED * request.size:
            raise MotionMatchingError(
                f'Curve "{self.name}" is open, so it cannot loop. Make it cyclic.'
            )
        speed = request.speed.max() if end is None else distances(line)[-1] * fps / (end - start)
        if not speed:
            raise MotionMatchingError(f'The speed along "{self.name}" is zero. Raise it.')
        lap = laps.lap_of(points, float(speed), request.speeds, request.size, request.limits)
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
