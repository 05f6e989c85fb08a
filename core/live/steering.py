"""Steers live characters by a velocity or along a route, a tick at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats, Ints
from ..clips.database import Database, Tags
from ..environment import walls
from ..environment.environment import Environment
from ..ground import GroundTransform, limited, raised, turn, wrapped
from ..routes.route import Route, Terrain
from ..stairs.live import stair_speed
from ..takes.take import Playback
from .arrival import Arrival
from .matcher import Matcher
from .trajectories import DesiredTrajectory, Follower, predict

SEARCH_INTERVAL, PREDICTION_HALFLIFE = 0.1, 0.25  # seconds
_CLIMB = 0.25  # share of its gap to the ground that a root closes on each tick


class _Walled(NamedTuple):
    """Those in one environment that follow no route, and so may be sent into a wall."""

    environment: Environment
    indices: list[int]
    points: Floats  # where they are before the tick


class Steering:
    """Turns n characters' goals into playback.

    Between ticks, callers set `goal` (world velocities), `goal_yaw` (NaN faces the way of travel),
    `rest_at` (the point to stop on, or NaN), `tags`, `terrains`, `environments`, and the search
    `interval` and prediction `halflife` in seconds.
    """

    def __init__(
        self, database: Database, root: GroundTransform, height: Floats, tags: Sequence[Tags]
    ) -> None:
        count = len(height)
        self.matcher = Matcher(database, root, height, tags)
        self.goal, self.goal_yaw = np.zeros(count, complex), np.full(count, np.nan)
        self.rest_at = np.full(count, np.nan, complex)
        self._arrival = Arrival(count, database.size)
        self._pivots = not database.legs.many  # An animal turns as it walks.
        self.tags = list(tags)
        self.interval = np.full(count, SEARCH_INTERVAL)
        self.halflife = np.full(count, PREDICTION_HALFLIFE)
        self.terrains: dict[int, Terrain] = {}
        self.environments: dict[int, Environment] = {}
        self.velocity = np.zeros(count, complex)
        self.follower: Follower | None = None
        self.followers: Ints = np.zeros(0, int)

    def follow(self, routes: dict[int, tuple[Route, float]]) -> None:
        """Put characters on routes, each at a tick. The others keep to their velocities."""
        self.followers = np.array(sorted(routes), int)
        ordered = [routes[index] for index in self.followers]
        clocks = np.array([clock for _, clock in ordered], float)
        schema = self.matcher.database.schema
        self.follower = (
            Follower(schema, [route for route, _ in ordered], clocks) if routes else None
        )

    def routes(self) -> dict[int, tuple[Route, float]]:
        """By character index, each route that is followed and the tick reached on it."""
        if not self.follower:
            return {}
        progress = zip(self.follower.routes, self.follower.clock.tolist(), strict=True)
        return dict(zip(self.followers.tolist(), progress, strict=True))

    def tick(self) -> Playback:
        """Advances every character by one tick."""
        matcher, follower, on_route = self.matcher, self.follower, self.followers
        walled, goal, desired = self._driven_in_sets(), self.goal, None
        if len(on_route) < len(goal):
            goal = self._possible_goals(walled)
            desired = self._predicted(matcher.database.schema.horizons, goal)
        height, tags = matcher.height.copy(), self.tags
        if follower:
            root = GroundTransform(matcher.position[on_route], matcher.yaw[on_route])
            followed = follower.step(root, matcher.database.size, self._pivots)
            for whole, part in zip(desired or (), followed, strict=False):
                whole[on_route] = part
            desired, height[on_route], tags = desired or followed, follower.height, list(tags)
            for index, required in zip(on_route.tolist(), follower.tags, strict=True):
                tags[index] = required
        for index, terrain in self.terrains.items():
            if index not in on_route:
                ground = terrain(raised(matcher.position[[index]], height[index]))[0]
                height[index] += _CLIMB * (ground - height[index])
        assert desired
        if not matcher.database.schema.matches_horizons:
            matcher.wanted = self._at_matched_times(desired, goal)
        self.desired, self.velocity, matcher.height = desired, desired.velocity, height
        self._arrive(desired.goal)
        playback = matcher.step(desired, tags, self.interval)
        for environment, driven, before in walled:
            position = matcher.position.copy()
            position[driven] = walls.held_back(environment, before, position[driven])
            matcher.position = position
        return matcher.playback(playback.cut) if walled else playback

    def _predicted(self, times: Floats, goal: Complexes) -> DesiredTrajectory:
        yaw = self.matcher.yaw
        return predict(times, self.velocity, yaw, goal, self.goal_yaw, self.halflife, self._pivots)

    def _possible_goals(self, walled: list[_Walled]) -> Complexes:
        """The goals, as far as the clips, the walls and the stairs allow."""
        goal = limited(self.goal, 2 * self.matcher.database.speeds().fastest)
        for environment, driven, points in walled:
            goal[driven] = walls.slid(environment, points, goal[driven])
        return limited(goal, self._stair_speeds(goal)) if self.terrains else goal

    def _stair_speeds(self, goal: Complexes) -> Floats:
        """The most that each character's stairs allow. A route has been slowed already."""
        matcher, limits = self.matcher, np.full(len(goal), np.inf)
        for index, terrain in self.terrains.items():
            if goal[index] and index not in self.followers:
                place, level = matcher.position[index], matcher.height[index]
                limits[index] = stair_speed(
                    place, level, goal[index], terrain, matcher.database.size
                )
        return limits

    def _driven_in_sets(self) -> list[_Walled]:
        if not self.environments:
            return []
        groups: dict[Environment, list[int]] = {}
        for index in self.environments.keys() - set(self.followers.tolist()):
            groups.setdefault(self.environments[index], []).append(index)
        points = raised(self.matcher.position, self.matcher.height)
        return [_Walled(found, driven, points[driven]) for found, driven in groups.items()]

    def _at_matched_times(self, desired: DesiredTrajectory, goal: Complexes) -> GroundTransform:
        """The trajectories (n, times) at the schema's own times, in character space.

        `goal` is the one that `desired` was predicted for. Its own is zero during a pivot.
        """
        matcher, schema, on_route = self.matcher, self.matcher.database.schema, self.followers
        ahead, yaw = schema.times > 0, matcher.yaw[:, None]
        predicted = self._predicted(schema.times[ahead], goal)
        position, turned = predicted.future, predicted.future_yaw - yaw
        if self.follower:
            route = self.follower.ahead(np.append(0, schema.ticks[ahead]))
            # A character that waits near enough to its route is not sent the rest of the way.
            goes = desired.future[on_route].any(1)[:, None]
            position[on_route] = (route.position[:, 1:] - matcher.position[on_route, None]) * goes
            gap = wrapped(route.yaw[:, :1] - yaw[on_route]) + route.yaw[:, 1:] - route.yaw[:, :1]
            turned[on_route] = gap * (goes | desired.held[on_route, None])
        future = GroundTransform(position * turn(-yaw), turned)
        if not matcher.past:
            return future
        return GroundTransform(*map(np.hstack, zip(matcher.past.past(), future, strict=True)))

    def _arrive(self, goal: Complexes) -> None:
        """Moves those whose goal is to stand towards the points that they should rest on."""
        if goal.all() and not self._arrival.moving:
            return
        matcher, points = self.matcher, self.rest_at.copy()
        if self.follower:
            points[self.followers] = self.follower.rest_at
        gap = np.where(goal == 0, points - matcher.position, np.nan)
        if self._arrival.moving or not np.isnan(gap).all():
            matcher.position = matcher.position + self._arrival.move(gap, matcher.velocity)
