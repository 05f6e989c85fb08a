"""Turns a character's stored goal into a route."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...core.arrays import Floats
from ...core.clips.database import Database, Speeds, Tags
from ...core.errors import MotionMatchingError
from ...core.ground import TICK_RATE, GroundTransform, flat, raised, yaw_towards
from ...core.rigs.names import parse_tags
from ...core.routes import paths, pursuit
from ...core.routes import route as routes
from ...core.routes.route import Mark, Route, Terrain
from ..character import Character, frame_rate
from . import goal_sources as sources


@dataclass(frozen=True)
class Goal:
    """A character's goal, from a frame on. It holds Blender data."""

    character: Character
    database: Database
    frame_start: int
    start: GroundTransform  # where the character stands then; a curve has its own start
    height: float
    frame_end: int | None = None  # None: until it comes to rest

    @cached_property
    def terrain(self) -> Terrain | None:
        if ground := self.character.settings.ground:
            sources.check_apart(self.character.anchor, ground, "ground")
        return sources.terrain_of(ground, self.database.size)

    @cached_property
    def speeds(self) -> Speeds:
        speeds = self.database.speeds(parse_tags(self.character.settings.tags))
        if not speeds.fastest:
            raise MotionMatchingError(
                f'No clip of "{self.character.anchor.name}" travels. Add a walk, or type a speed '
                "for an in-place clip."
            )
        return speeds._replace(unit=self.character.scene.unit_settings.scale_length)

    def tick(self, frame: float) -> int:
        return round((frame - self.frame_start) * TICK_RATE / frame_rate(self.character.scene))

    def ticks_until(self, frame: float) -> int:
        """How many ticks it takes to cover a frame."""
        ticks = max(frame - self.frame_start, 0) * TICK_RATE / frame_rate(self.character.scene)
        routes.check_length(ticks)
        return max(int(np.ceil(ticks - 1e-6)) + 1, 2)

    def frames(self, ticks: int) -> Floats:
        return self.frame_start + np.arange(ticks) * frame_rate(self.character.scene) / TICK_RATE

    def required_tags(self, ticks: int) -> list[Tags]:
        settings = self.character.settings
        tags = [parse_tags(settings.tags)] * ticks
        for span in settings.tag_ranges:
            own = slice(max(self.tick(span.frame_start), 0), max(self.tick(span.frame_end) + 1, 0))
            tags[own] = [before | parse_tags(span.tags) for before in tags[own]]
        return tags

    def asked_speeds(self) -> Floats:
        """One a tick, until the speed last changes. Unless it is set, each gait keeps its own."""
        anchor, settings = self.character.anchor, self.character.settings
        curve = sources.setting_curve(anchor, "speed")
        changes = [span.frame_end + 2 for span in settings.tag_ranges]
        changes += [float(curve.keys[-1, 0])] if curve else []
        ticks = self.ticks_until(max(changes, default=self.frame_start))
        if not curve and not settings.use_speed:
            return np.array([self.database.speeds(own).walk for own in self.required_tags(ticks)])
        asked = np.maximum(sources.setting_values(anchor, "speed", self.frames(ticks)), 0)
        asked[asked < 1e-3 * self.database.size] = 0
        return asked

    def _along(self, path: paths.Path, marks: list[Mark], start_yaw: float | None) -> Route:
        """A path's route, no faster in a tag range than the tagged clips can go."""
        asked, notices = self.asked_speeds(), []
        tags = self.required_tags(len(asked))
        for required in set(tags) - {parse_tags(self.character.settings.tags)}:
            within = np.array([own == required for own in tags])
            speeds = self.database.speeds(required)._replace(unit=self.speeds.unit)
            notices += paths.speed_notices(asked * within, speeds)
            asked = np.where(within, np.minimum(asked, paths.reachable(speeds)[1]), asked)
        route = paths.route_along(path, asked, self.speeds, self.database.size, marks, start_yaw)
        return replace(route, notices=(*route.notices, *notices))

    def marks(self) -> list[tuple[Mark, float]]:
        """The marks after the first frame in order, each with its height."""
        found = {}
        for mark in sorted(self.character.settings.marks, key=lambda own: own.frame):
            location, yaw = np.array(mark.location), mark.facing
            if mark.object:
                sources.check_apart(self.character.anchor, mark.object, "mark")
                matrix = sources.object_matrices(
                    mark.object, self.character.scene, np.array([float(mark.frame)])
                )[0]
                location, yaw = matrix[:3, 3], float(yaw_towards(-flat(matrix[:3, 1])))
            if not np.isfinite([*location, yaw]).all():
                raise MotionMatchingError(
                    f"The mark on frame {mark.frame} is not a number. Correct it."
                )
            self.ticks_until(mark.frame)
            if (tick := self.tick(mark.frame)) > 0:
                found[tick] = (
                    Mark(tick, complex(flat(location)), yaw if mark.use_facing else None),
                    float(location[2]),
                )
        return list(found.values())

    def route(self, *, walk_to_curve: bool = False) -> Route:
        """With `walk_to_curve`, a character away from its curve's start goes there first."""
        return self.directed(self._bare_route(walk_to_curve))

    def _require(self, name: str) -> None:
        value = getattr(self.character.settings, name)
        # Deleting an object in the viewport leaves it in the file while a setting points at it.
        if not value or not (value.users_collection or value.library):
            raise MotionMatchingError(
                f'"{self.character.anchor.name}" has no {name} to follow. Choose or add one.'
            )
        sources.check_apart(self.character.anchor, value, name)

    def _bare_route(self, walk_to_curve: bool) -> Route:
        settings, scene, size = self.character.settings, self.character.scene, self.database.size
        here, yaw = complex(self.start.position), float(self.start.yaw)
        start = raised(np.array([here]), self.height)
        if settings.goal == "CURVE":
            self._require("curve")
            points = sources.curve_points(settings.curve)
            path = paths.path_from(
                np.concatenate([start, points]) if walk_to_curve else points, size
            )
            marks = [mark for mark, _ in self.marks()]
            return self._along(path, marks, yaw if walk_to_curve else None)
        if settings.goal == "MARKS":
            if not (placed := self.marks()):
                raise MotionMatchingError(
                    f'"{self.character.anchor.name}" has no mark after frame '
                    f"{self.frame_start}. Add one."
                )
            stops = np.concatenate(
                [start, [raised(np.array(mark.position), height) for mark, height in placed]]
            )
            path = paths.path_between(stops, size)
            return self._along(path, [mark for mark, _ in placed], yaw)
        if settings.goal == "TARGET":
            self._require("target")
            last = (
                sources.last_moving_frame(settings.target, scene)
                if self.frame_end is None
                else self.frame_end
            )
            places = flat(
                sources.object_matrices(
                    settings.target, scene, self.frames(self.ticks_until(last))
                )[:, :3, 3]
            )
            return pursuit.route_after(
                places, here, self.height, yaw, float(self.asked_speeds().max()), self.speeds, size
            )
        frames = self.frames(
            self.ticks_until(scene.frame_end if self.frame_end is None else self.frame_end)
        )
        x, y = (
            sources.setting_values(self.character.anchor, "desired_velocity", frames, axis)
            for axis in range(2)
        )
        return pursuit.route_at(x + 1j * y, here, self.height, yaw, self.speeds, size)

    def directed(self, route: Route) -> Route:
        """A route with the character's frame range, facing, tags and ground."""
        settings, scene = self.character.settings, self.character.scene
        if self.frame_end is not None:
            route = route.lasting(self.ticks_until(self.frame_end))
        frames = self.frames(len(route))
        if settings.facing == "FIXED":
            route = routes.facing(
                route, sources.setting_values(self.character.anchor, "facing_angle", frames)
            )
        elif settings.facing == "OBJECT" and settings.facing_object:
            sources.check_apart(self.character.anchor, settings.facing_object, "object to face")
            sight = (
                flat(sources.object_matrices(settings.facing_object, scene, frames)[:, :3, 3])
                - route.position
            )
            route = routes.facing(
                route,
                np.where(np.abs(sight) > 0.2 * self.database.size, yaw_towards(sight), np.nan),
            )
        route = routes.tagged(routes.facing_marks(route), self.required_tags(len(route)))
        for required in route.tag_sets:
            self.database.allowed(required)
        if self.terrain:
            route = replace(
                route, height=routes.heights_along(route.position, route.height[0], self.terrain)
            )
        return route
