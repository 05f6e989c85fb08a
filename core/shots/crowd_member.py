"""A shot that is planned together with others. It is one `Travel`."""

from dataclasses import replace
from typing import NamedTuple

from ..clips.database import Database
from ..crowds.traffic import Body, Obstacle, body_in
from ..environment.body_size import BodySize
from ..routes.route import Route
from .goals import RouteGoal
from .route_request import RouteRequest
from .routing import first_route, route_request
from .shot import Shot, Travel


class Member(NamedTuple):
    shot: Shot
    database: Database
    size: BodySize
    slot: complex | None = None  # in a crowd: its place from any target. None: it is directed

    @property
    def travel(self) -> Travel:
        (travel,) = self.shot.segments
        assert isinstance(travel, Travel)
        return travel

    @property
    def body(self) -> Body:
        return body_in(self.size, self.shot.environment)

    def request(self) -> RouteRequest:
        return route_request(self.shot, self.travel, self.database)

    def route(self) -> Route:
        return first_route(self.shot, self.database)

    def on(self, route: Route) -> "Member":
        """With a route for its goal."""
        travel = replace(self.travel, goal=RouteGoal(route))
        return self._replace(shot=self.shot.with_segments(travel))

    def obstacle(self, route: Route) -> Obstacle:
        return Obstacle(route.position, self.size.leg, self.body.radius, route.height)
