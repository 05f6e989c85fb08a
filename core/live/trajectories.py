"""The trajectories that live characters should follow, from a goal velocity or from a route."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import spring
from ..arrays import Bools, Complexes, Floats, Ints, clamp
from ..clips.database import Tags
from ..clips.features import FeatureSchema
from ..ground import FORWARD, TICK, GroundTransform, turn, wrapped, yaw_towards
from ..routes.route import TURN_RATE, Route

_CATCH_UP = 2.5  # a second: how fast a gap to the route is meant to close
_NEAR_ENOUGH = 0.35  # leg lengths
_PIVOT = 1.4  # radians still to turn, beyond which a body turns on the spot
_PIVOT_TRAVEL = 0.5  # leg lengths a second: a route that is slower while it turns that far pivots
_CRAB = 0.25  # radians by which travel may lead the turning body


class DesiredTrajectory(NamedTuple):
    """The wanted motion of n characters, in world axes and scene units."""

    goal: Complexes  # the velocity that it should reach
    velocity: Complexes  # the velocity that it should have now
    future: Complexes  # (n, horizons) from where its root is
    future_yaw: Floats
    held: Bools  # the facing counts, apart from the way of travel: it was asked for, or is a pivot


def predict(
    horizons: Floats,
    velocity: Complexes,
    yaw: Floats,
    goal: Complexes,
    goal_yaw: Floats,
    halflife: Floats,
    pivots: bool = True,
) -> DesiredTrajectory:
    """Lags a simulated velocity behind its goal. A NaN `goal_yaw` faces the way of travel.

    With a facing, the velocity lags as a vector, which strafes and backs up. Without one only the
    speed does, and the way follows the turning body, so no turn is asked for that no clip has.
    A body that `pivots` brakes for a goal behind it, until it has turned most of the way.
    """
    held, speed, goal_speed = ~np.isnan(goal_yaw), np.abs(velocity), np.abs(goal)
    aim = np.where(held, goal_yaw, np.where(goal_speed > 0, yaw_towards(goal), yaw))
    times = np.concatenate([[0], horizons])
    lag, gap = halflife[:, None], wrapped(aim - yaw)[:, None]
    turned = clamp(gap * (1 - spring.remaining(lag, times)), -TURN_RATE * times, TURN_RATE * times)
    between = (turned[:, 1:] + turned[:, :-1]) / 2
    between += clamp(gap - between, -_CRAB, _CRAB)
    ways = FORWARD * turn(yaw[:, None] + between) * (0.7 + 0.3 * np.cos(gap - between))
    lengths = spring.lag_distance(speed[:, None], goal_speed[:, None], lag, times)
    braking = (np.abs(gap) - _PIVOT) / TURN_RATE * (pivots & ~held)[:, None]  # seconds
    brakes = braking[:, 0] > 0
    if brakes.any():
        for sign, start in ((-1, 0.0), (1, np.maximum(braking, 0.0))):
            since = np.maximum(times - start, 0.0)
            lengths += sign * spring.lag_distance(0 * lag, goal_speed[:, None], lag, since)
    turning = np.cumsum((lengths[:, 1:] - lengths[:, :-1]) * ways, axis=1)
    strafing = spring.lag_distance(velocity[:, None], goal[:, None], lag, horizons)
    straight = held | (goal_speed == 0)
    left = spring.remaining(halflife, TICK)
    way = FORWARD * turn(yaw + clamp(gap[:, 0], -_CRAB, _CRAB))
    pace = goal_speed * ~brakes
    now = np.where(straight, goal + (velocity - goal) * left, (pace + (speed - pace) * left) * way)
    return DesiredTrajectory(
        goal * ~brakes,
        now,
        np.where(straight[:, None], strafing, turning),
        yaw[:, None] + turned[:, 1:],
        held | brakes,
    )


class Follower:
    """Keeps characters on their routes. Each route's clock waits for a character that lags."""

    def __init__(self, schema: FeatureSchema, routes: Sequence[Route], clock: Floats) -> None:
        self._schema, self._ahead = schema, np.append(0, schema.horizon_ticks)
        padded = [route.lasting(len(route) + self._ahead[-1] + 2) for route in routes]
        self.routes, self.clock = routes, clock
        self.rest_at = np.full(len(routes), np.nan, complex)  # where each is about to wait, or NaN
        self._last = np.array([len(route) - 1 for route in routes])
        self._starts = np.cumsum([0] + [len(route) for route in padded[:-1]])
        self._position, self._velocity, self._yaw, self._held, self._height, self._tags = (
            np.concatenate([getattr(route, part) for route in padded])
            for part in ("position", "velocity", "yaw", "held", "height", "tag_index")
        )

    @property
    def _rows(self) -> Ints:
        return self._starts + self.clock.astype(int)

    @property
    def finished(self) -> Bools:
        return self.clock >= self._last

    @property
    def height(self) -> Floats:
        return self._height[self._rows]

    @property
    def tags(self) -> list[Tags]:
        indices = self._tags[self._rows].tolist()
        return [route.tag_sets[at] for route, at in zip(self.routes, indices, strict=True)]

    def ahead(self, ticks: Ints) -> GroundTransform:
        """Where the routes are (n, ticks), in the world, some ticks after their clocks."""
        rows = np.minimum(self._rows[:, None] + ticks, (self._starts + self._last)[:, None])
        return GroundTransform(self._position[rows], self._yaw[rows])

    def step(self, root: GroundTransform, size: float, pivots: bool = True) -> DesiredTrajectory:
        """Advances the clocks by a tick, and returns the trajectories from world roots (n,)."""
        rows = self._rows[:, None] + self._ahead
        velocity = self._velocity[rows]
        places = self._position[rows] + velocity * (self.clock % 1 * TICK)[:, None]
        gap = places[:, 0] - root.position
        speed = np.abs(velocity[:, 0])
        lag = (gap * velocity[:, 0].conj()).real / (speed * speed + 0.05 * size * size)
        self.clock = np.minimum(self.clock + clamp(1 - 1.5 * lag, 0.2, 1.3), self._last)
        yaw = self._yaw[rows]
        yaw += (root.yaw + wrapped(yaw[:, 0] - root.yaw) - yaw[:, 0])[:, None]
        future = places[:, 1:] - root.position[:, None]
        # Near enough to where the route waits, a character stays put rather than shuffling.
        waits = np.abs(places[:, -1] - places[:, 0]) < 0.01 * size
        waits &= np.abs(gap) < _NEAR_ENOUGH * size
        held = self._held[rows[:, 0]]
        if waits.any():
            future[waits], yaw[waits & ~held] = 0, root.yaw[waits & ~held, None]
        horizon = self._schema.steering_horizon
        mean_velocity = future[:, horizon] / self._schema.horizons[horizon]
        goal = np.where(np.abs(future[:, -1]) > 0.2 * size, mean_velocity, 0)
        self.rest_at = np.where(np.abs(velocity[:, -1]) < 0.01 * size, places[:, -1], np.nan)
        if pivots:
            turns = np.abs(yaw[:, 1 + horizon] - root.yaw) > _PIVOT / 2
            turns &= np.abs(mean_velocity) < _PIVOT_TRAVEL * size
            goal, held = goal * (held | ~turns), held | turns
        return DesiredTrajectory(goal, velocity[:, 0] + _CATCH_UP * gap, future, yaw[:, 1:], held)
