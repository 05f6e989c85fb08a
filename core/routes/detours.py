"""Takes marks, targets and drawn paths round what an environment puts in their way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, length, runs
from ..environment import curves, walls
from ..environment.environment import Environment, Way
from ..ground import TICK, TICK_RATE, distances, flat, raised
from ..notices import Notice
from ..smoothing import around, blur
from .mark_checks import ON_MARK
from .route import Mark, Route, route_through

# In leg lengths.
_SWERVE = 2.0  # before and after a collision, within which a drawn path may bend
_SAME_PLACE = 0.5  # seen from above
_WAYPOINTS = 1.5  # apart
_MOVING = 0.2 * TICK  # a tick's travel

_DOUBLING_BACK = np.radians(115)  # a sharper turn at a mark is made on the spot
_NUDGES, _NUDGE_BLUR = 4, 0.2 * TICK_RATE  # tries, and ticks over which each is spread


class Shortfall(NamedTuple):
    """Where a way ends that should have gone on."""

    stop: Floats  # (3,)
    gap: float
    aim: str
    obstacle: str


class Course(NamedTuple):
    """A polyline that can be walked, with the marks on it."""

    points: Floats  # (points, 3)
    marks: Sequence[Mark] = ()
    shortfalls: Sequence[Shortfall] = ()
    waypoints: frozenset[complex] = frozenset()  # the places of marks that nobody asked for

    def finished(self, route: Route, unit: float) -> Route:
        """Its route without the waypoints, and with a notice for each shortfall."""
        notices, track = list(route.notices), raised(route.position, route.height)
        for stop, gap, aim, obstacle in self.shortfalls:
            gaps = length(track - stop)
            near = np.flatnonzero(gaps <= gaps.min() + 0.02 * gap) * TICK
            text = f"stop {unit * gap:.1f} m short of {aim}: {obstacle}"
            notices.append(Notice(near[0], near[-1], text))
        marks = tuple(mark for mark in route.marks if mark.position not in self.waypoints)
        return replace(route, marks=marks, notices=tuple(notices))


class _Legs:
    """Builds a course leg by leg. No leg depends on a later one."""

    def __init__(self, environment: Environment, start: Floats, heading: complex = 0j) -> None:
        environment.check_floor(start)
        self._environment, self._size = environment, environment.body.leg
        self._parts = [environment.on_floor(start)[None]]
        self.heading = heading  # a tick's travel or more; zero from a standstill
        self._marks: list[Mark] = []
        self._shortfalls: list[Shortfall] = []
        self._waypoints: set[complex] = set()
        self._since_mark = 0  # parts

    def follow(self, points: Floats) -> None:
        self._parts.append(points)
        if len(points) > 1 and (step := complex(flat(points[-1] - points[-2]))):
            self.heading = step / abs(step) * self._size

    def find(self, end: Floats, aim: str, arrival: complex = 0j, *, squeeze: bool = False) -> Way:
        """Goes on to a point, or as near as it can. `aim` names that in a notice."""
        here, environment = self._parts[-1][-1], self._environment
        ways = [way * (abs(way) > _MOVING * self._size) for way in (self.heading, arrival)]
        rough = flat(environment.rough_way(here, end, squeeze=squeeze).points)
        along = distances(rough)
        ends = np.interp([self._size, along[-1] - self._size], along, rough)
        for at, natural in enumerate((ends[0] - rough[0], rough[-1] - ends[1])):
            turn = abs(np.angle(natural * ways[at].conjugate()))
            if along[-1] < self._size or turn > _DOUBLING_BACK:
                ways[at] = 0j
        way = environment.way(here, end, ways=(ways[0], ways[1]), squeeze=squeeze)
        self.follow(way.points)
        gap = float(length(way.points[-1] - environment.on_floor(end)))
        if not way.arrives and gap > ON_MARK * self._size:
            self._shortfalls.append(Shortfall(way.points[-1], gap, aim, way.obstacle))
        return way

    def mark(self, mark: Mark, *, met: bool = True) -> None:
        """Puts a mark at the end so far. One that is not `met` is moved there."""
        leg = np.concatenate(self._parts[self._since_mark :])
        line, along = flat(leg), distances(flat(leg))
        # Marks are found on a path from above, where an earlier floor may pass the same place.
        passes = np.abs(line - line[-1]) < _SAME_PLACE * self._size
        if passes[along < along[-1] - 2 * _SAME_PLACE * self._size].any():
            stations = np.arange(along[-1] - self._size, 0, -_WAYPOINTS * self._size)[::-1]
            for place in np.interp(stations, along, line).tolist():
                self._marks.append(Mark(0, place, timed=False))
                self._waypoints.add(place)
        self._marks.append(mark if met else mark._replace(position=complex(line[-1])))
        self._since_mark = len(self._parts)
        self._parts.append(leg[-1:])
        self.heading *= not mark.hold

    def course(self) -> Course:
        points = np.concatenate([*self._parts, self._parts[-1][-1:]])
        return Course(points, self._marks, self._shortfalls, frozenset(self._waypoints))


def between_marks(
    environment: Environment,
    start: Floats,
    marks: Sequence[Mark],
    end: Floats | None,
    steps: tuple[complex, complex],
) -> Course:
    """From a start by way of marks to any `end`. `steps` are a tick's travel at those two."""
    legs = _Legs(environment, start, steps[0])
    for mark, later in zip(marks, [*marks[1:], None], strict=False):
        overruled = bool(later and later.timed and mark.timed and later.tick == mark.tick)
        legs.mark(mark, met=overruled or legs.find(mark.point, "a mark").arrives)
    if end is not None:
        legs.find(end, "what follows", steps[1], squeeze=True)
    return legs.course()


def to_target(environment: Environment, start: Floats, target: Floats, step: complex) -> Course:
    """`step` is a tick's travel at the start."""
    legs = _Legs(environment, start, step)
    legs.find(target, "the target")
    return legs.course()


def bent(
    environment: Environment, points: Floats, marks: Sequence[Mark], squeeze: bool = False
) -> Course | None:
    """A polyline (points, 3) through some marks, bent where it would collide. None if nowhere.

    With `squeeze` it keeps its end, even in a tight spot.
    """
    field, size = environment.field, environment.body.leg
    points = curves.evenly(points, field.size.cell)
    points[0] = environment.on_floor(points[0])
    legs, nodes = _Legs(environment, points[0]), field.nodes_following(points)
    hits = curves.blocked(field, nodes, environment.body.berth - field.size.cell)
    hits |= environment.patches.region_of(nodes) != environment.region_near(points[0])
    if not hits.any():
        return None
    points[~hits, 2] = field.height[nodes[~hits]]
    line, first = flat(points), 0
    for mark in [*marks, None]:
        last = len(points) - 1
        if mark:
            gaps = np.abs(line[first:] - mark.position)
            start, stop = runs(gaps < gaps.min() + ON_MARK * size)[0]
            last = first + start + int(gaps[start:stop].argmin())
        stretch, aim = slice(first, last + 1), "a mark" if mark else "the path's end"
        met = _bend(legs, points[stretch], hits[stretch], size, aim, squeeze and not mark)
        if mark:
            legs.mark(mark, met=met)
        first = last
    return legs.course()


def _bend(legs: _Legs, points: Floats, hits: Bools, size: float, aim: str, squeeze: bool) -> bool:
    """Adds a stretch of a path, with a way round each of its hits. False if it misses its end."""
    line, done, arrives = flat(points), 0, True
    if len(line) < 2:
        return not hits[0]
    reach = int(_SWERVE * size / max(abs(line[1] - line[0]), 1e-3 * size))
    for start, stop in runs(around(hits, min(reach, len(hits))).any(-1)):
        if start > done:
            legs.follow(points[done : start + 1])
        end = points[stop - 1].copy()
        clear = np.flatnonzero(~hits[:stop])
        if hits[stop - 1] and len(clear):  # A path may be drawn flat, over any number of floors.
            end[2] = max(end[2], points[clear[-1], 2])
        onwards = complex(line[stop] - line[stop - 1]) if stop < len(line) else 0j
        arrives, done = legs.find(end, aim, onwards, squeeze=squeeze).arrives, stop
    if done < len(points):
        legs.follow(points[done:])
    return arrives


def kept_clear(environment: Environment, route: Route) -> Route:
    """A route that grazes obstacles, nudged away from them. Its timing and its start stay."""
    position, body = route.position, environment.body
    floors = environment.floors_along(raised(position, route.height))
    free = np.minimum(distances(position) / body.leg, 1)
    for _ in range(_NUDGES):
        gap, away = environment.clearance(raised(position, floors))
        depth = np.maximum(body.berth - gap, 0)
        position = position + free * blur(depth * away, _NUDGE_BLUR)
    if np.array_equal(position, route.position):
        return route
    nudged = route_through(position, route.height, body.leg, route.yaw[0])
    return replace(nudged, marks=route.marks, notices=route.notices)


def sliding(environment: Environment, route: Route) -> Route:
    """A route that is led by velocity, made to slide along what it would run into."""
    here = environment.on_floor(raised(route.position[0], route.height[0]))[None]
    track, velocity = [here[0]], np.diff(route.position) * TICK_RATE
    for wanted in velocity[:, None]:
        step = walls.slid(environment, here, wanted) * TICK
        here = raised(walls.held_back(environment, here, flat(here) + step), here[:, 2])
        if (node := environment.nodes(here)[0]) >= 0:
            here[0, 2] = environment.field.height[node]
        track.append(here[0])
    points = np.array(track)
    shift = flat(points) - route.position
    if np.abs(shift).max() < 1e-6 * environment.body.leg:
        return route
    position = route.position + blur(shift, _NUDGE_BLUR, extend=True)
    slid = route_through(position, points[:, 2], environment.body.leg, route.yaw[0])
    return replace(slid, notices=route.notices)
