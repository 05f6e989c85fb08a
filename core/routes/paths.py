"""Times a walk along a path: eased at both ends, slowed in sharp corners, on time at its marks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Complexes, Floats, runs, smoothstep
from ..clips.database import Speeds
from ..ground import TICK, TICK_RATE, distances, flat, raised
from ..notices import Notice
from ..smoothing import blur, greatest_below
from .easing import coming_to_rest, eases_for
from .mark_checks import ON_MARK
from .pacer import Pacer, by_way_of, reachable, rounding
from .reversals import find_reversals
from .route import PIVOT_RATE, Mark, Route, check_length, route_through

_SPACING = 0.04  # leg lengths between a path's samples
_MOST_SAMPLES = 1_000_000
_STRETCHED_SAMPLES = 20  # at a path's end, which share what is left of its length
_CORNER = 0.1  # leg lengths: the blur that rounds a sharp corner
_CORNERING = 8.0  # leg lengths a second squared, sideways
_BRAKING = 2.5  # leg lengths a second squared
_NEAR_END = 0.5  # leg lengths from a path's end within which a mark on it takes the end with it
_CATCHING_UP = 1.2  # leg lengths around a mark in which the easing's delay is made up
_WELL_BELOW = 0.7  # of the speed asked for


@dataclass(frozen=True, eq=False)
class Path:
    """Evenly spaced points on the ground."""

    position: Complexes
    height: Floats
    distance: Floats

    def at(self, distance: Floats) -> tuple[Complexes, Floats]:
        position = np.interp(distance, self.distance, self.position)
        return position, np.interp(distance, self.distance, self.height)


# The most that the ground allows at each of a path's samples, given the speed asked for, the marks
# and their distances along it.
SpeedLimits = Callable[[Path, float, Sequence[Mark], Floats], Floats | float]


def even_distances(length: float, size: float) -> Floats:
    """Those of a path's samples. Only the last few depend on its length."""
    spacing = max(_SPACING * size, length / _MOST_SAMPLES)
    count = int(length / spacing) + 3
    fixed = max(count - _STRETCHED_SAMPLES, 0)
    return np.append(
        np.arange(fixed) * spacing, np.linspace(fixed * spacing, length, count - fixed)
    )


def path_from(points: Floats, size: float) -> Path:
    """From a polyline (points, 3) of some length on the ground."""
    given = distances(flat(points))
    if given[-1] < 1e-6 * size:  # Marks on the spot still need a path to wait on.
        return path_from(points[0] + np.array([[0, 0, 0], [0, -1e-5 * size, 0]]), size)
    even = even_distances(given[-1], size)
    position = blur(np.interp(even, given, flat(points)), _CORNER / _SPACING, extend=True)
    return Path(position, np.interp(even, given, points[:, 2]), distances(position))


def path_between(points: Floats, size: float, paces: Floats) -> Path:
    """A path through a few points (points, 3), which is straight but for its bends around them.

    `paces` (points - 1,) are the speeds between them: a faster body takes wider bends.
    """
    stops = flat(points)
    chords = np.diff(stops)[:, None]
    ways = chords / (np.abs(chords) + 1e-9 * size)
    tangents = np.concatenate([ways[:1], (ways[1:] + ways[:-1]) / 2, ways[-1:]])
    bend = np.minimum(np.abs(chords), rounding(paces, size)[:, None]) + 1e-9 * size
    within = np.linspace(0, 1, 20) * bend / (np.abs(chords) + 1e-9 * size)
    share = np.sort(np.concatenate([within, 1 - within], axis=1))
    line = stops[:-1, None] + chords * share
    for side, tangent, gone in (1, tangents[:-1], share), (-1, tangents[1:], 1 - share):
        part = np.minimum(gone * np.abs(chords) / bend, 1)
        line += side * (tangent - ways) * bend * part * (1 - part) ** 2
    height = points[:-1, 2, None] + np.diff(points[:, 2])[:, None] * share
    return path_from(raised(line.ravel(), height.ravel()), size)


def route_along(
    path: Path,
    asked: Floats,
    speeds: Speeds,
    size: float,
    marks: Sequence[Mark] = (),
    start_yaw: float | None = None,
    limits: SpeedLimits | None = None,
) -> Route:
    """`asked` is the speed on each tick; its last value holds from there on.

    Marks, in the order of their ticks, set the speed up to the last of them.
    """
    path, stations, notices = _through_marks(path, marks, size)
    top_speed = float(np.clip(asked.max(), *reachable(speeds)))
    check_length(path.distance[-1] / top_speed * TICK_RATE)
    eases = eases_for(np.clip(asked, *reachable(speeds)), size)
    caps = _corner_speeds(path, speeds.walk, size)
    if limits:
        caps = np.minimum(caps, limits(path, top_speed, marks, stations))
    reversals = find_reversals(path.position, path.distance, size, stations)
    pacer = Pacer(path.position, path.distance, caps, reversals, speeds, size, eases)
    met = by_way_of(pacer, marks, stations, asked)
    timed = [(mark.tick, station) for mark, station in met if mark.timed]
    along = _on_time(coming_to_rest(pacer.distance, eases), timed, size)
    passed = np.searchsorted(along, [station for _, station in met]).clip(0, len(along) - 1)
    met = [
        (mark if mark.timed else mark._replace(tick=int(tick), timed=True), station)
        for (mark, station), tick in zip(met, passed, strict=True)
    ]
    route = route_through(*path.at(along), size, start_yaw)
    wanted, reached = min(max(pacer.asked), top_speed), float(np.abs(route.velocity).max())
    # A few steps that never reach a walk's speed surprise nobody.
    if max(reached, speeds.walk) < _WELL_BELOW * wanted:
        text = f"reach only {speeds.text(reached)} m/s; lengthen the path or widen its turns"
        pacer.notices.append(Notice(0.0, (len(route) - 1) * TICK, text))
    return replace(route, marks=tuple(mark for mark, _ in met), notices=(*notices, *pacer.notices))


def _corner_speeds(path: Path, walk: float, size: float) -> Floats:
    """The fastest speed at each sample that leaves room to brake for the corners around it."""
    steps = np.diff(path.position)
    bends = np.angle(steps[1:] * steps[:-1].conj())
    spacing = _SPACING * size
    curvature = blur(np.abs(np.pad(bends, 1, "edge")), 0.15 / _SPACING) / spacing + 1e-9 / size
    caps = np.minimum(np.sqrt(_CORNERING * size / curvature), PIVOT_RATE / curvature)
    return with_braking(np.maximum(caps, 0.35 * walk), path.distance, _BRAKING * size)


def with_braking(limits: Floats, distance: Floats, braking: float) -> Floats:
    """Speed limits at some distances, lowered to leave room for slowing down and speeding up."""
    return np.sqrt(greatest_below(limits**2, 2 * braking * distance))


def _through_marks(
    path: Path, marks: Sequence[Mark], size: float
) -> tuple[Path, Floats, list[Notice]]:
    """The path bent through each mark, how far along it each one lies, and any out of order."""
    position, height, samples, first, notices = path.position.copy(), path.height, [], 0, []
    for before, mark in zip([None, *marks], marks, strict=False):
        every = np.abs(position - mark.position)
        gaps = every[first:]
        if before and every.min() < gaps.min() - _NEAR_END * size:
            text = "turn back for a mark that lies before the last one on the path; swap them"
            notices.append(Notice(before.tick * TICK, mark.tick * TICK, text))
        # A path may pass a place twice: take the first pass that is about as near as any.
        start, stop = runs(gaps < gaps.min() + 0.25 * size)[0]
        sample = first + start + int(gaps[start:stop].argmin())
        aside = every[sample] > ON_MARK * size
        if aside:  # It gets a sample of its own, so that the ends and the mark before stay put.
            sample += sample == first
            more = (0, max(sample + 2 - len(position), 0))
            position, height = np.pad(position, more, "edge"), np.pad(height, more, "edge")
        shift = mark.position - position[sample]
        reach = min(size + 12 * abs(shift), 2 * size + 3 * abs(shift))
        along = (np.arange(len(position)) - sample) * _SPACING * size
        behind = min(reach, -along[first]) + 1e-9 * size
        ahead = min(reach, along[-1]) if aside or along[-1] > _NEAR_END * size else reach
        position += shift * smoothstep(1 - np.where(along < 0, -along / behind, along / ahead))
        samples.append(first := sample)
    distance = distances(position)
    bent, stations = Path(position, height, distance), distance[np.array(samples, int)]
    if not marks:
        return bent, stations, notices
    even = even_distances(distance[-1], size)
    return Path(*bent.at(even), even), stations, notices


def _on_time(along: Floats, stations: Sequence[tuple[int, float]], size: float) -> Floats:
    """Easing shifts the arrival at a mark a little; this makes up for it around the mark."""
    if not stations:
        return along
    reached = np.array([0.0, *(along[tick] for tick, _ in stations), along[-1] + 1e-9])
    lacking = np.array([0.0, *(station for _, station in stations), along[-1] + 1e-9]) - reached
    gaps, reach = np.diff(reached), np.maximum(_CATCHING_UP * size, 8 * np.abs(lacking))
    mark = np.minimum(np.searchsorted(reached, along, "right"), len(gaps)) - 1
    return along + sum(
        lacking[end]
        * np.maximum(
            1 - np.abs(along - reached[end]) / (np.minimum(reach[end], gaps[mark]) + 1e-12), 0
        )
        for end in (mark, mark + 1)
    )
