"""Characters that share a database, played together on one 30 Hz clock.

The clock is fixed so that the motion is the same at any frame rate; frames fall between ticks.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..clips.database import NO_TAGS, Database, Tags
from ..clips.library import Library
from ..ground import TICK, TICK_RATE, GroundTransform, limited, raised, wrapped
from ..jobs import Job, Progress
from ..routes.paths import REST
from ..routes.route import Route, Terrain
from ..takes.take import Playback, Take
from .foot_lock import FootLock
from .inertialization import Inertializer
from .matcher import Matcher
from .trajectories import Follower, predict

SEARCH_INTERVAL, PREDICTION_HALFLIFE = 0.1, 0.25  # seconds
_CLIMB = 0.25  # share of its gap to the ground that a root closes on each tick
_OVERTIME = 20  # seconds that a live take may lag behind its route


class Steering:
    """Turns each character's goal into playback. Callers set the goal arrays between ticks."""

    def __init__(
        self, database: Database, root: GroundTransform, height: Floats, tags: Sequence[Tags]
    ) -> None:
        count = len(height)
        self.matcher = Matcher(database, root, height, tags)
        self.goal, self.goal_yaw = np.zeros(count, complex), np.full(count, np.nan)
        self.tags = list(tags)
        self.interval = np.full(count, SEARCH_INTERVAL)
        self.halflife = np.full(count, PREDICTION_HALFLIFE)
        self.terrains: dict[int, Terrain] = {}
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
        if not self.follower:
            return {}
        progress = zip(self.follower.routes, self.follower.clock.tolist(), strict=True)
        return dict(zip(self.followers.tolist(), progress, strict=True))

    def tick(self) -> Playback:
        matcher, follower, on_route = self.matcher, self.follower, self.followers
        desired = None
        if len(on_route) < len(self.goal):
            goal = limited(self.goal, 2 * matcher.database.speeds().fastest)
            horizons = matcher.database.schema.horizons
            desired = predict(
                horizons, self.velocity, matcher.yaw, goal, self.goal_yaw, self.halflife
            )
        height, tags = matcher.height.copy(), self.tags
        if follower:
            root = GroundTransform(matcher.position[on_route], matcher.yaw[on_route])
            followed = follower.step(root, matcher.database.size)
            for whole, part in zip(desired or (), followed, strict=False):
                whole[on_route] = part
            desired, height[on_route], tags = desired or followed, follower.height, list(tags)
            for index, route, own in zip(
                on_route, follower.routes, follower.tag_index, strict=True
            ):
                tags[index] = route.tag_sets[own]
        for index, terrain in self.terrains.items():
            if index not in on_route:
                ground = terrain(raised(matcher.position[[index]], height[index]))[0]
                height[index] += _CLIMB * (ground - height[index])
        assert desired
        self.desired, self.velocity, matcher.height = desired, desired.velocity, height
        return matcher.step(desired, tags, self.interval)


class CharacterBatch:
    """Steers, poses and records."""

    def __init__(self, steering: Steering, foot_lock: bool) -> None:
        database, count = steering.matcher.database, len(steering.goal)
        self.steering, self.database, self.seconds = steering, database, 0.0
        self._blend = Inertializer(database.library, count)
        self._lock = FootLock(database, count) if foot_lock else None
        self.history = [steering.matcher.playback()]
        self._poses = self._previous = self._pose(self.history[0])

    def _pose(self, now: Playback) -> Floats:
        poses = self._blend.step(now, TICK)
        if self._lock:
            self._lock.step(poses, now, list(self.steering.terrains.items()))
        return poses

    def advance(self, seconds: float) -> tuple[Floats, GroundTransform, Floats]:
        """Every character's pose, root and height after this much more time."""
        self.seconds += seconds
        while (len(self.history) - 1) * TICK < self.seconds - 1e-6:
            self.history.append(self.steering.tick())
            self._previous, self._poses = self._poses, self._pose(self.history[-1])
        now, early = self.history[-1], len(self.history) - 1 - self.seconds * TICK_RATE
        if early < 1e-4:
            return self._poses, now.root, now.height
        before, layout = self.history[-2], self.database.library.layout
        previous = self._previous * layout.signs(self._previous, self._poses)
        poses = layout.normalize(self._poses + (previous - self._poses) * np.float32(early))
        position, yaw, height = (
            b + (a - b) * early for a, b in zip(before[4:], now[4:], strict=True)
        )
        return poses, GroundTransform(position, yaw), height

    def teleport(self, index: int, root: GroundTransform, height: float) -> None:
        matcher = self.steering.matcher
        moved = (values.copy() for values in (matcher.position, matcher.yaw, matcher.height))
        matcher.position, matcher.yaw, matcher.height = moved
        matcher.position[index], matcher.height[index] = root.position, height
        matcher.yaw[index] += wrapped(root.yaw - matcher.yaw[index])
        self.history[-1] = matcher.playback(self.history[-1].cut)

    def take(self, index: int) -> Take:
        return recorded(self.database.library, self.history, index)


def recorded(
    library: Library, history: Sequence[Playback], index: int, seconds: Floats | None = None
) -> Take:
    """One character's take from everyone's playback, a tick apart unless `seconds` are given."""
    frames = Playback(
        *(np.array([row[index] for row in part]) for part in zip(*history, strict=True))
    )
    seconds = np.arange(len(history)) * TICK if seconds is None else seconds
    return Take(tuple(clip.id for clip in library.clips), seconds, frames, planned=False)


def play_route(
    database: Database, route: Route, interval: float, halflife: float, ticks: int | None = None
) -> Job[Take]:
    """The live matcher's take of a route: for some ticks, or until it stands at the end."""
    start = GroundTransform(route.position[:1], route.yaw[:1])
    tags = route.tag_sets[route.tag_index[0]] if route.tag_sets else NO_TAGS
    steering = Steering(database, start, route.height[:1], [tags])
    steering.interval[:], steering.halflife[:] = interval, halflife
    steering.follow({0: (route, 0.0)})
    assert steering.follower
    history, standing = [steering.matcher.playback()], 0
    while len(history) < (ticks or len(route) + _OVERTIME * TICK_RATE + len(route) // 2):
        if len(history) % 256 == 1:
            yield Progress(min(len(history) / len(route), 1), "Matching")
        history.append(steering.tick())
        standing = (standing + 1) * (abs(steering.matcher.velocity[0]) < 0.03 * database.size)
        if not ticks and steering.follower.finished[0] and standing > REST * TICK_RATE:
            break
    take = recorded(database.library, history, 0)
    return Take(take.clips, take.seconds, take.frames, False, route.notices)
