"""Decides where a beat plays and which way it faces, as far as the user has left that open."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..directing.beats import SHOWS_THE_WAY, Performance
from ..environment.environment import Environment
from ..ground import FORWARD, TICK_RATE, GroundTransform, Place, flat, raised, turn
from ..routes.easing import ease_ticks
from ..routes.route import Route, Terrain, heights_along
from .goals import PathGoal
from .remainder import Remainder, is_under_way

_LAST_STRETCH = 1.5  # leg lengths


def placed(performance: Performance, rest: Remainder) -> Performance:
    beat, size = performance.beat, rest.database.size
    route, tick = _coming_from(performance, rest)
    here, floor = complex(route.position[tick]), float(route.height[tick])
    environment, start = rest.shot.environment, raised(np.array(here), floor)
    if beat.point is None:
        root = performance.frames.root
        turned = performance.heading + root.yaw[performance.sync] - root.yaw[0]
        yaw = route.yaw[tick] if beat.yaw is None else beat.yaw - turned
        performance = performance.starting_at(Place(GroundTransform(np.array(here), yaw), floor))
    else:
        place = complex(flat(beat.point))
        if environment:  # It comes from the last stretch of its way, and stands on that floor.
            points = environment.way(start, beat.point).points
            far = np.flatnonzero(np.abs(flat(points) - place) > _LAST_STRETCH * size)
            here, floor = complex(flat(points[far.max(initial=0)])), float(points[-1, 2])
        way = (
            place - here
            if abs(place - here) > SHOWS_THE_WAY * size
            else FORWARD * turn(route.yaw[tick])
        )
        performance = performance.at_height(beat.point[2] - floor).on_place(
            place, floor, complex(way), size
        )
    if environment:
        performance = _within_reach(performance, environment, start, rest.shot.unit)
        here = complex(performance.frames.position[0])
    return _on_terrain(performance, here, rest.shot.terrain) if rest.shot.terrain else performance


def _within_reach(
    performance: Performance, environment: Environment, start: Floats, unit: float
) -> Performance:
    """Moved to the nearest point, if there is no way to where it begins."""
    frames, begins = performance.frames, performance.hips[0]
    way = environment.way(start, raised(begins, frames.height[0]), squeeze=True)
    if way.arrives:
        return performance
    end = way.points[-1]
    gap = unit * abs(flat(end) - begins)
    missed = f'play "{performance.name}" {gap:.1f} m from its place: {way.obstacle}'
    place = Place(GroundTransform(flat(end), frames.yaw[0]), float(end[2]))
    return replace(performance.starting_at(place), missed=missed)


def _coming_from(performance: Performance, rest: Remainder) -> tuple[Route, int]:
    """The way that the character would go without the beat, and the tick on which it leaves."""
    beat, database = performance.beat, rest.database
    if beat.point is None and performance.due is not None:
        route = rest.route(None)
        tick = performance.due - rest.tick
        if not is_under_way(np.diff(performance.hips[:2])[0], database.size):
            tick -= ease_ticks(database.speeds().walk, database.size) // 2  # It has to stop.
        return route, min(max(tick, 0), len(route) - 1)
    route, before = (
        rest.route(beat.after_marks),
        rest.goal.marks[rest.marks_done : beat.after_marks],
    )
    if isinstance(rest.goal, PathGoal) and (beat.point is not None or before):
        aim = before[-1].position if beat.point is None else flat(beat.point)
        return route, int(np.abs(route.position - aim).argmin())
    return route, 0 if isinstance(rest.goal, PathGoal) and rest.tick else len(route) - 1


def _on_terrain(performance: Performance, origin: complex, terrain: Terrain) -> Performance:
    """Only its ends stand on the ground, since between them it may leap a gap."""
    frames = performance.frames
    way_there = np.linspace(origin, frames.position[0], TICK_RATE)
    floor = heights_along(way_there, frames.height[0], terrain)[-1]
    first, last = terrain(raised(frames.position[[0, -1]], floor))
    return replace(
        performance, frames=frames._replace(height=np.linspace(first, last, len(performance)))
    )
