"""Live steering for a group in which some characters belong to a crowd."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Complexes, Floats
from ..clips.database import Database, Tags
from ..clips.mid_stride import stride_row
from ..ground import FORWARD, TICK, GroundTransform
from ..jobs import Job, Progress
from ..live.matcher import Matcher
from ..live.steering import Steering
from ..routes.route import Route
from ..takes.take import Playback, Take, recorded
from .avoidance import FORESIGHT, REACTION, best_swerves
from .traffic import Obstacle

_LOOK_INTERVAL = 3  # ticks between two looks at the neighbours


class CrowdSteering(Steering):
    """`Steering` in which crowd members swerve round each other, or keep to a route's timing."""

    def __init__(
        self, database: Database, root: GroundTransform, height: Floats, tags: Sequence[Tags]
    ) -> None:
        super().__init__(database, root, height, tags)
        count = len(height)
        self.in_crowd = np.zeros(count, bool)
        self.way_left = np.full(count, np.inf)  # to where each will stop
        self.targets: Complexes = np.zeros(0, complex)  # places to keep clear of
        self.company: list[Matcher] = []  # other groups to keep clear of
        self._swerve, self._best = np.ones((2, count), complex)
        self._ticks, self._last_ticks = 0, np.zeros(0, int)

    def follow(self, routes: dict[int, tuple[Route, float]]) -> None:
        super().follow(routes)
        self._last_ticks = np.array([len(routes[index][0]) - 1 for index in self.followers])

    def stagger(self, seconds: Floats) -> None:
        """Start each character this much later in their clips, so that they do not sway as one."""
        matcher, database = self.matcher, self.matcher.database
        runway = database.runway[database.library.row(matcher.clip, matcher.time)]
        matcher.time = matcher.time + np.minimum(seconds, runway / 2)

    def start_walking(self, index: int, speed: float, phase: float) -> None:
        """Has a character that has not played yet start in mid-stride, at a phase from 0 to 1."""
        matcher, database = self.matcher, self.matcher.database
        row = stride_row(database, self.tags[index], speed, phase)
        matcher.clip[index], matcher.time[index] = database.clip[row], database.time[row]
        matcher.carry_on(index, FORWARD * speed, 0.0)
        self.velocity[index] = matcher.velocity[index]

    def ways_ahead(self) -> dict[int, Obstacle]:
        """Where each character that follows a route will be, from now on."""
        size = self.matcher.database.size
        return {
            index: Obstacle(route.position, size, height=route.height).later(int(clock))
            for index, (route, clock) in self.routes().items()
        }

    def tick(self) -> Playback:
        if not self.in_crowd.any():
            return super().tick()
        goal, follower = self.goal, self.follower
        due = follower.clock + 1 if follower else np.zeros(0)
        self.goal = goal * self._swerved()
        playback = super().tick()
        self.goal = goal
        if follower:
            due = np.minimum(due, self._last_ticks)
            follower.clock = np.where(self.in_crowd[self.followers], due, follower.clock)
        return playback

    def _swerved(self) -> Complexes:
        matcher, speed = self.matcher, np.abs(self.goal)
        free = self.in_crowd & (speed > 0)
        free[self.followers] = False
        if free.any() and self._ticks % _LOOK_INTERVAL == 0:
            foresight = np.minimum(self.way_left / (speed + 1e-9), FORESIGHT) * free
            groups = [matcher, *self.company]
            position = np.concatenate([*(group.position for group in groups), self.targets])
            velocity = np.concatenate([*(group.velocity for group in groups), 0 * self.targets])
            others = 0, len(position) - len(free)
            self._best = best_swerves(
                position,
                velocity,
                np.pad(self.goal, others),
                np.pad(self._swerve, others),
                np.ones(len(position), complex),
                np.pad(foresight, others),
                np.full(len(position), matcher.database.size),
            )[: len(free)]
        self._ticks += 1
        eased = self._swerve + (self._best - self._swerve) * (2 * TICK / REACTION)
        self._swerve = np.where(free, eased, 1)
        # A swerve that only tends to zero would never let a walker stand.
        return np.where((self._best == 0) & (np.abs(self._swerve) < 0.3), 0, self._swerve)


def play_routes(
    database: Database,
    routes: Sequence[Route],
    names: Sequence[str],
    intervals: Floats,
    halflives: Floats,
) -> Job[list[Take]]:
    """The live matcher's takes of a crowd's routes, which are of one length."""
    position, yaw, height = (
        np.array([getattr(route, part)[0] for route in routes])
        for part in ("position", "yaw", "height")
    )
    tags = [route.tag_sets[route.tag_index[0]] for route in routes]
    steering = CrowdSteering(database, GroundTransform(position, yaw), height, tags)
    steering.matcher.vary_idles(names, tags)
    steering.interval[:], steering.halflife[:], steering.in_crowd[:] = intervals, halflives, True
    steering.follow({index: (route, 0.0) for index, route in enumerate(routes)})
    for index, route in enumerate(routes):
        if route.phase is not None:
            steering.start_walking(index, abs(route.velocity[0]), route.phase)
    history = [steering.matcher.playback()]
    for tick in range(1, len(routes[0])):
        if tick % 32 == 1:
            yield Progress(tick / len(routes[0]), "Matching")
        history.append(steering.tick())
    return [
        replace(recorded(database.library, history, index), notices=route.notices)
        for index, route in enumerate(routes)
    ]
