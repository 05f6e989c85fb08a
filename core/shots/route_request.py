"""What every goal is given to make its route from, and the ways of timing one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats
from ..clips.database import Speeds
from ..ends import Ends
from ..environment.environment import Environment
from ..ground import GroundTransform, Place, flat, raised
from ..planning import seam_routes
from ..planning.seams import Seam
from ..routes import detours, paths
from ..routes.detours import Course
from ..routes.mark_checks import one_a_tick
from ..routes.mark_timing import paces_between
from ..routes.pacer import reachable, speed_notices
from ..routes.route import Mark, Route
from ..stairs.pace import GroundPace
from .frame_range import FrameRange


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
    environment: Environment | None = None
    ground: GroundPace | None = None  # None is a level floor

    @property
    def yaw(self) -> float:
        return float(self.start.root.yaw)

    @property
    def limits(self) -> paths.SpeedLimits | None:
        return self.ground.along if self.ground else None

    def along(self, path: paths.Path, marks: Sequence[Mark], start_yaw: float | None) -> Route:
        """A path's route, no faster on tagged ticks than the tagged clips can go."""
        speed, (marks, notices) = self.speed, one_a_tick(marks, self.size)
        for ticks, speeds in self.tagged_speeds:
            notices += speed_notices(speed * ticks, speeds)
            speed = np.where(ticks, np.minimum(speed, reachable(speeds)[1]), speed)
        route = paths.route_along(
            path, speed, self.speeds, self.size, marks, start_yaw, self.limits
        )
        return replace(route, notices=(*route.notices, *notices))

    def on_course(self, course: Course, start_yaw: float | None) -> Route:
        """`along` a way that was found through the environment."""
        path = paths.path_from(course.points, self.size)
        return course.finished(self.along(path, course.marks, start_yaw), self.speeds.unit)

    def along_drawn(self, points: Floats, marks: Sequence[Mark], start_yaw: float | None) -> Route:
        """`along` a polyline (points, 3), which bends where it would collide."""
        route = self.along(paths.path_from(points, self.size), marks, start_yaw)
        if not self.environment:
            return route
        if marks:  # They have bent it already.
            points = raised(route.position, route.height)
        course = detours.bent(self.environment, points, marks, self.seams.last is not None)
        return self.on_course(course, start_yaw) if course else route

    def by_way_of(self, marks: Sequence[Mark]) -> Route:
        """The way from mark to mark, and on to a last seam."""
        first, last = self.seams.first, self.seams.last
        end = Place(last.place, last.floor).point if last else None
        if self.environment:
            ways = first.step if first else 0j, last.step if last else 0j
            course = detours.between_marks(self.environment, self.start.point, marks, end, ways)
            return self.on_course(course, self.yaw)
        counted, _ = one_a_tick(marks, self.size)
        stops = [self.start.point, *(mark.point for mark in counted)]
        stops += [] if end is None else [end]
        points = np.array(stops * 2 if len(stops) < 2 else stops)
        paces = paces_between(flat(points), counted, float(self.speed[0]))
        return self.along(paths.path_between(points, self.size, paces), marks, self.yaw)

    def slowed(self, route: Route) -> Route:
        """A route that was timed for a level floor, later by as much as its stairs need."""
        return self.ground.slowed(route) if self.ground else route

    def after(self, route: Route) -> "RouteRequest":
        """The request from where and when a route ends at rest. Its frames are not changed."""
        tick = len(route) - 1
        root = GroundTransform(route.position, route.yaw).pick(tick)
        return replace(
            self,
            start=Place(root, float(route.height[tick])),
            seams=Ends(None, self.seams.last),
            speed=self.speed[min(tick, len(self.speed) - 1) :],
            tagged_speeds=[
                (ticks[min(tick, len(ticks) - 1) :], speeds) for ticks, speeds in self.tagged_speeds
            ],
        )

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
