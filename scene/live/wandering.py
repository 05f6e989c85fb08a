"""Keeps a scene's wanderers supplied with routes in live play, whatever their models."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.crowds.traffic import STEP, Obstacle
from ...core.crowds.wandering import Wandering
from ...core.ground import TICK, TICK_RATE, GroundTransform, Place
from ...core.jobs import finish
from ...core.routes.route import Route, tagged
from ...core.shots.crowds import wanderers_of
from ..shots.animation_stack import AnimationStack
from ..shots.options import TakeOptions
from ..shots.reading import ShotReader
from .matched_player import MatchedGroup

_FORESEEN = 3 * TICK_RATE  # ticks for which a driven character is expected to go straight on
_KNOWN = 10 * TICK_RATE  # ticks of another's route that count
_STRAYED = 2.0  # leg lengths from its route: it has been moved by hand


class _Slot(NamedTuple):
    group: MatchedGroup
    at: int

    @property
    def place(self) -> Place:
        matcher = self.group.steering.matcher
        root = GroundTransform(matcher.position[self.at], matcher.yaw[self.at])
        return Place(root, matcher.height[self.at])

    @property
    def velocity(self) -> complex:
        return complex(self.group.steering.matcher.velocity[self.at])

    def way_ahead(self, routes: dict[int, tuple[Route, float]]) -> Obstacle:
        size, (root, height) = self.group.build.body_size, self.place
        position = root.position + self.velocity * np.arange(_FORESEEN) * TICK
        if self.at in routes:
            route, clock = routes[self.at]
            position = route.position[int(clock) :][:_KNOWN]
        return Obstacle(position, size.leg, size.berth, np.full(len(position), height))


class LiveWanderers:
    """It holds the groups, and so is dropped with them."""

    def __init__(self) -> None:
        self._wanderers: list[_Slot] = []
        self._others: list[_Slot] = []
        self._known: object = None  # who plays, and with what goals
        self._wandering: Wandering | None = None
        self._seconds, self._due = 0.0, 0

    def update(self, groups: Sequence[MatchedGroup]) -> None:
        """Takes up a change of who plays, or of a wanderer's goal."""
        slots = [_Slot(group, at) for group in groups for at, _ in group.targets.present()]
        known = [(slot, slot.group.wanderers.get(slot.at)) for slot in slots]
        if known != self._known:
            self._wanderers = [slot for slot, goal in known if goal]
            self._others = [slot for slot, goal in known if not goal]
            self._start()
            self._known = known

    def step(self, seconds: float) -> None:
        """Call it before the groups play on for as long."""
        tick, ticks = round(self._seconds * TICK_RATE), int(seconds * TICK_RATE)
        if self._wandering and tick + ticks >= self._due:
            if self._has_strayed():
                self._start()
                tick = 0
            self._due = tick + ticks + STEP
            self._wandering.avoid(tick, dict(enumerate(self._ways_of_others())))
            finish(self._wandering.plan(self._due))
            self._hand_out(self._wandering, tick)
        self._seconds += seconds

    def _start(self) -> None:
        self._wandering, self._seconds, self._due = None, 0.0, 0
        reader, members = ShotReader(), []
        for slot in self._wanderers:
            character, build = slot.group.targets.characters[slot.at], slot.group.build
            assert character
            options = TakeOptions(frame_start=character.scene.frame_start)
            members.append(reader.member(AnimationStack(character, build), slot.place, options))
        wanderers = [
            each._replace(under_way=abs(slot.velocity) > each.speed / 2)
            for each, slot in zip(wanderers_of(members), self._wanderers, strict=True)
        ]
        if wanderers:
            self._wandering = Wandering(wanderers, self._ways_of_others())

    def _routes(self) -> dict[MatchedGroup, dict[int, tuple[Route, float]]]:
        groups = {slot.group for slot in (*self._wanderers, *self._others)}
        return {group: group.steering.routes() for group in groups}

    def _ways_of_others(self) -> list[Obstacle]:
        routes = self._routes()
        return [slot.way_ahead(routes[slot.group]) for slot in self._others]

    def _has_strayed(self) -> bool:
        routes = self._routes()
        return self._due > 0 and any(
            abs(slot.way_ahead(routes[slot.group]).position[0] - slot.place.root.position)
            > _STRAYED * slot.group.build.size
            for slot in self._wanderers
        )

    def _hand_out(self, wandering: Wandering, tick: int) -> None:
        """Each route starts a little earlier, so that its facing runs on smoothly."""
        routes, first = self._routes(), max(tick - 2 * STEP, 0)
        for index, (group, at) in enumerate(self._wanderers):
            route = wandering.route(index, first)
            route = tagged(route, [group.steering.tags[at]] * len(route))
            routes[group][at] = route, float(min(tick - first, len(route) - 1))
        for group in {slot.group for slot in self._wanderers}:
            group.steering.follow(routes[group])
