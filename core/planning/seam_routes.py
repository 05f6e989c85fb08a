"""Bends and re-times a route, so that it leaves and reaches its seams at their place and pace."""

from dataclasses import replace

import numpy as np

from ..arrays import Complexes, Floats, runs, smoothstep
from ..clips.database import Speeds
from ..ends import Ends
from ..ground import TICK, TICK_RATE, distances, flat, raised, turn, wrapped
from ..notices import Notice
from ..routes.pacer import reachable
from ..routes.paths import Path, even_distances
from ..routes.route import Mark, Route, route_through
from .seams import Seam, meet

# Lengths are in leg lengths.
_STANDING = 0.2 * TICK  # a tick's travel below which a seam is at rest
_NEAR = 1.5  # a character this close to a path takes it up where it is
_SPACING = 0.05
_SWERVE = 1.0  # of path given to each radian between a seam's travel and the path's
_MERGE = 2.5  # of path given to each leg length between a seam and the path
_AHEAD = 0.9  # radians to either side within which a point is reached without an arc
_TURN_RATE, _TIGHTEST = 2.0, 0.4  # radians a second on that arc, and its least radius
_BRIEF = 1.5 * TICK_RATE  # ticks between two seams that leave no time for a pace of their own
_LONGEST_RAMP = round(2.5 * TICK_RATE)  # ticks in which a route gets up to speed
_AFTER_START = 4 * TICK_RATE  # ticks in which strides make up for a flying start
_BEFORE_END = 2 * TICK_RATE  # the least in which they make up for time gained or lost at the end
_MOST_RETIMING = 0.2  # share by which they do, where there is room for so little
_SETTLING = 1.0 * TICK_RATE  # ticks over which what is left of a difference fades


def _moves(seam: Seam | None, size: float) -> bool:
    return seam is not None and abs(seam.step) > _STANDING * size


def points_between(
    points: Floats, seams: Ends[Seam], size: float, shares: tuple[float, float] | None = None
) -> Floats:
    """The stretch of a polyline (points, 3) between the seams, with a curve out to each.

    `shares` are how far along it each seam is expected, for a path that passes a place twice.
    """
    given = distances(flat(points))
    even, path = even_distances(given[-1], size), Path(flat(points), points[:, 2], given)
    points = raised(*path.at(even))
    count, begin, end = len(points), 0, len(points) - 1
    if seams.first:
        begin = _station(points, seams.first, size, shares and shares[0] * count)
    if seams.last:
        expected = shares and (1 - shares[1]) * count
        end -= _station(points[begin:][::-1], seams.last, size, expected)
    even = even[min(begin, end - 1) if end else 0 : max(end, 1) + 1]
    # Its own corners are kept, so that a seam changes nothing far from it.
    corners = given[(given > even[0]) & (given < even[-1])]
    points = raised(*path.at(np.sort(np.append(even, np.setdiff1d(corners, even)))))
    for inwards, seam in seams.sides():
        points = _led_from(seam, points[inwards], size)[inwards]
    return points


def _station(points: Floats, seam: Seam, size: float, expected: float | None) -> int:
    """The point at which a path is taken up from a seam."""
    line = flat(points)
    gaps = np.abs(line - seam.place.position)
    nearest = gaps.min()
    if _moves(seam, size) and len(line) > 1:
        gaps = gaps + 0.3 * size * np.abs(np.angle(np.gradient(line) / seam.step))
    slack = (0.25 if expected is None else _NEAR) * size
    passes = [a + int(gaps[a:b].argmin()) for a, b in runs(gaps < gaps.min() + slack)]
    if expected is not None:
        return min(passes, key=lambda station: abs(station - expected))
    arrived = distances(line[passes[0] :])[-1] < 0.5 * size
    return 0 if nearest > _NEAR * size or arrived else passes[0]


def _led_from(seam: Seam, points: Floats, size: float) -> Floats:
    """A polyline whose beginning is replaced by a curve from a seam."""
    line, here = flat(points), complex(seam.place.position)
    ways, distance = np.exp(1j * np.angle(np.gradient(line))), distances(line)
    gap, moves = line[0] - here, _moves(seam, size)
    aside = abs(gap) - max((gap / ways[0]).real, 0)
    swerve = abs(np.angle(seam.step / ways[0])) * moves
    merge = _MERGE * min(aside, _NEAR * size) + (0.2 + _SWERVE * swerve) * size
    at = min(int(np.searchsorted(distance, min(merge, 0.45 * distance[-1]))), len(line) - 1)
    arc = _arc(seam, line[at], size) if moves else np.array([here])
    here, chord = arc[-1], line[at] - arc[-1]
    reach = min(abs(chord), 4 * size)
    leaving = reach * np.exp(1j * np.angle(seam.step if moves and len(arc) == 1 else chord))
    share = np.linspace(0, 1, 40)[:-1]
    lead = here + chord * smoothstep(share)
    lead += share * (1 - share) * (leaving * (1 - share) - reach * ways[at] * share)
    height = seam.floor + (points[at, 2] - seam.floor) * smoothstep(share)
    return np.concatenate([raised(arc[:-1], seam.floor), raised(lead, height), points[at:]])


def _arc(seam: Seam, aim: complex, size: float) -> Complexes:
    """The turn that a moving body makes to head for a point that is not ahead of it."""
    here, way = complex(seam.place.position), seam.step / abs(seam.step)
    bearing = float(np.angle((aim - here) / way))
    radius = max(abs(seam.step) * TICK_RATE / _TURN_RATE, _TIGHTEST * size)
    centre = here + 1j * way * np.sign(bearing) * radius
    if abs(bearing) < _AHEAD or abs(aim - centre) < 1.05 * radius:
        return np.array([here])
    turns = turn(np.sign(bearing) * np.arange(0, 2 * np.pi, 0.05))
    arc = centre + (here - centre) * turns
    return arc[: int((np.abs(np.angle((aim - arc) / (way * turns))) < 0.06).argmax()) + 1]


def _ramp(steps: Floats, size: float) -> int:
    """The tick on which steps from a standstill stop growing; zero if they never set off."""
    early = steps[: min(_LONGEST_RAMP, len(steps) // 2)]
    level = (early[:-1] > _STANDING * size) & (np.diff(early) < 0.01 * early[:-1])
    if level.any():
        return int(level.argmax())
    return len(early) - 1 if len(early) and early[-1] > _STANDING * size else 0


def retimed(
    route: Route, seams: Ends[Seam], ticks: int | None, size: float, *, timed: bool
) -> Route:
    """The route's own track, without its start or stop where a seam is on the move.

    With a last seam it lasts `ticks`. A `timed` route is otherwise no earlier for a flying start.
    """
    distance = distances(route.position)
    steps = np.diff(distance)
    if distance[-1] < _SPACING * size:
        return route
    origins = distance[:-1]  # where each step starts; NaN for one that was replaced
    for inwards, seam in seams.sides():
        inner = steps[inwards]
        if _moves(seam, size) and (ramp := _ramp(inner, size)):
            pace = abs(seam.step)
            count = max(round(2 * inner[:ramp].sum() / (pace + inner[ramp])), ramp // 2, 1)
            count = ramp if timed and inwards.step is None else count
            change = pace + (inner[ramp] - pace) * smoothstep(np.arange(count) / count)
            steps = np.concatenate([change, inner[ramp:]])[inwards]
            origins = np.append(np.full(count, np.nan), origins[inwards][ramp:])[inwards]

    marks = [mark for mark in route.marks if 0 < mark.tick < min(len(steps), (ticks or 1e9) - 2)]
    untouched = range(_AFTER_START if seams.first else 0, len(steps))
    if seams.last and ticks:
        moving = np.flatnonzero(steps > 1e-6 * size)[-1] + 1
        steps = steps[: max(moving, ticks - 1)]  # Time is taken from the rest at the end first.
        lacking = max(len(steps) + 1 - ticks, (ticks - 1 - len(steps)) * _moves(seams.last, size))
        room = max(_BEFORE_END, round(lacking / _MOST_RETIMING))
        untouched = range(untouched.start, min(moving - room, ticks - 1 - room))
        kept = max(marks[-1].tick if marks else 0, untouched.stop if untouched else 0)
        rest, count = steps[kept:], ticks - 1 - kept
        wait = np.zeros(max(count - len(rest), 0))
        if len(wait) and not _moves(seams.last, size):
            rest = np.concatenate([rest, wait])
        elif len(wait) and not kept and not _moves(seams.first, size):
            rest = np.concatenate([wait, rest])
        rest = np.interp(np.linspace(0, len(rest) - 1, count), np.arange(len(rest)), rest)
        if seams.first and ticks < _BRIEF and not marks:
            rest = np.linspace(abs(seams.first.step), abs(seams.last.step), count) + 1e-6 * size
        steps = np.concatenate([steps[:kept], rest])

    # Strides stretch or shrink to keep every appointment, but not next to one.
    appointments = {0: 0.0} | {mark.tick: distance[mark.tick] for mark in marks}
    if untouched:
        ends = untouched[0], untouched[-1]
        appointments |= {tick: origins[tick] for tick in ends if np.isfinite(origins[tick])}
    due = sorted(appointments.items())
    for (start, origin), (stop, goal) in zip(
        due, [*due[1:], (len(steps), distance[-1])], strict=True
    ):
        leg, moments = steps[start:stop], np.arange(stop - start) + 0.5
        give = leg * smoothstep(np.minimum(moments, moments[::-1]) / (0.7 * TICK_RATE))
        leg[:] = np.maximum(leg + give * (goal - origin - leg.sum()) / (give.sum() + 1e-12), 0)
        leg *= (goal - origin) / (leg.sum() + 1e-12)
    along = np.concatenate([[0], np.cumsum(steps)])
    moved = route_through(
        np.interp(along, distance, route.position),
        np.interp(along, distance, route.height),
        size,
        None if seams.first else float(route.yaw[0]),
    )
    return replace(moved, marks=tuple(marks), notices=route.notices)


def coasting(route: Route, seam: Seam, size: float) -> Route:
    """A route that is led by velocity, not by place, with a seam's velocity for its start."""
    steps = np.diff(route.position)
    ramp = _ramp(np.abs(steps), size) or min(round(0.6 * TICK_RATE), len(steps) - 1)
    if _moves(seam, size):
        steps[:ramp] = seam.step + (steps[ramp] - seam.step) * smoothstep(np.arange(ramp) / ramp)
    return replace(route, position=route.position[0] + np.concatenate([[0], np.cumsum(steps)]))


def between_seams(route: Route, seams: Ends[Seam], speeds: Speeds, size: float) -> Route:
    """The route bent to begin and end exactly on its seams. It faces the way that it travels."""
    position, height = route.position, route.height
    for inwards, seam in seams.sides():
        here, track = complex(seam.place.position), position[inwards]
        marked = [np.arange(len(route))[inwards][mark.tick] for mark in route.marks]
        span = _SETTLING * (1 + 2 * abs(here - track[0]) / size)
        span = min([span, *(tick for tick in marked if tick > 0)])
        step = track[1] - track[0]
        track = meet(track, Ends(np.array([here, here - step])), span)
        step = seam.step * _moves(seam, size)
        position = meet(track, Ends(np.array([here, here - step])), min(span, _SETTLING))[inwards]
        height = meet(height[inwards], Ends(np.full(2, seam.floor)), span)[inwards]
    yaw = float(seams.first.place.yaw if seams.first else route.yaw[0])
    marks, notices = route.marks, route.notices
    if seams.last:
        end = seams.last.place
        marks += (Mark(len(route) - 1, complex(end.position), float(end.yaw)),)
    fastest = float(np.abs(np.diff(position)).max()) * TICK_RATE
    if seams.last and fastest > 1.05 * reachable(speeds)[1]:
        text = (
            f"need {speeds.text(fastest)} m/s to join the animation after them; "
            f"the fastest clip reaches {speeds.text(speeds.fastest)}"
        )
        notices += (Notice(0.0, (len(route) - 1) * TICK, text),)
    return replace(route_through(position, height, size, yaw), marks=marks, notices=notices)


def facing_from(route: Route, seam: Seam) -> Route:
    """A route that was told where to face, turning to that from a seam's facing."""
    gap = wrapped(seam.place.yaw - route.yaw[0])
    span = min(_SETTLING * (0.5 + abs(gap) / 2), len(route) - 1)
    return replace(route, yaw=route.yaw + gap * (1 - smoothstep(np.arange(len(route)) / span)))
