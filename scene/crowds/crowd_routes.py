"""Turns the goals of a crowd's members into routes that keep clear of each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.arrays import Complexes
from ...core.crowds import formation
from ...core.crowds.formation import Lane
from ...core.crowds.separation import Obstacle, Walker, check_total_length, separate
from ...core.ground import TICK_RATE, flat, raised
from ...core.jobs import Job, Progress, part
from ...core.routes import paths, pursuit
from ...core.routes.route import Route, route_through
from ..character import Character
from ..shots import goal_sources as sources
from ..shots.goals import Goal


def gives_way(character: Character) -> bool:
    """Whether a character's route may be bent and retimed. Marks are appointments, so not then."""
    settings = character.settings
    on_path = settings.goal == "CURVE" and settings.curve and not settings.marks
    return bool(settings.in_crowd and (on_path or (settings.goal == "TARGET" and settings.target)))


class _Readings:
    """Each curve and target is read once for all who follow it."""

    def __init__(self) -> None:
        self._paths: dict[Any, paths.Path] = {}
        self.targets: dict[Any, Obstacle] = {}

    def path(self, goal: Goal) -> paths.Path:
        key = goal.character.settings.curve, goal.database.size
        if key not in self._paths:
            self._paths[key] = paths.path_from(sources.curve_points(key[0]), key[1])
        return self._paths[key]

    def places(self, goal: Goal) -> Complexes:
        target, scene = goal.character.settings.target, goal.character.scene
        if target not in self.targets:
            last = sources.last_moving_frame(target, scene)
            last = last if goal.frame_end is None else goal.frame_end
            matrices = sources.object_matrices(target, scene, goal.frames(goal.ticks_until(last)))
            self.targets[target] = Obstacle(flat(matrices[:, :3, 3]), goal.database.size)
        return self.targets[target].position


def crowd_routes(
    goals: Sequence[Goal], obstacles: Sequence[Obstacle] = (), *, under_way: bool = False
) -> Job[list[Route]]:
    """For characters that give way. `under_way`, they carry on from where their goals start."""
    readings, walkers = _Readings(), []
    for index, goal in enumerate(goals):
        if index % 32 == 0:
            yield Progress(0.2 * index / len(goals), "Laying out routes")
        if goal.character.settings.goal == "TARGET":
            route = _to_target(goal, readings.places(goal))
        else:
            route = _along_lane(goal, readings.path(goal), under_way)
        check_total_length(len(goals), len(route))
        walkers.append(Walker(route, goal.database.size))
    others = [*obstacles, *readings.targets.values()]
    routes = yield from part(separate(walkers, others, under_way=under_way), 0.2, 1)
    return [goal.directed(route) for goal, route in zip(goals, routes, strict=True)]


def _to_target(goal: Goal, places: Complexes) -> Route:
    settings = goal.character.settings
    wait = min(round(settings.crowd_delay * TICK_RATE), len(places) - 1)
    route = pursuit.route_after(
        places[wait:] + complex(*settings.crowd_offset),
        complex(goal.start.position),
        goal.height,
        float(goal.start.yaw),
        float(goal.asked_speeds().max()),
        goal.speeds,
        goal.database.size,
    )
    return formation.delayed(route, settings.crowd_delay)


def _along_lane(goal: Goal, path: paths.Path, under_way: bool) -> Route:
    settings, size = goal.character.settings, goal.database.size
    points = formation.lane_points(path, Lane(settings.crowd_lane, *settings.crowd_trim))
    yaw = float(goal.start.yaw) if under_way else None
    if under_way:
        here = np.array([goal.start.position])
        points = formation.joining(points, raised(here, goal.height)[0], size)
        if len(points) < 2:
            return route_through(here.repeat(2), np.full(2, goal.height), size, yaw)
    lane = paths.path_from(points, size)
    route = paths.route_along(lane, goal.asked_speeds(), goal.speeds, size, start_yaw=yaw)
    return route if under_way else formation.delayed(route, settings.crowd_delay)
