"""Times a walk along a path: eased at both ends, slowed in sharp corners, on time at its marks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Complexes, Floats, runs, smoothstep
from ..clips.database import RETIME, STRIDE, Speeds
from ..ground import TICK, TICK_RATE, distances, flat, raised
from ..notices import Notice
from ..smoothing import blur
from .mark_checks import ON_MARK
from .reversals import find_reversals
from .route import PIVOT_RATE, Mark, Route, check_length, route_through

REST = 0.6  # seconds that a take runs on after its character arrives
_SPACING = 0.04  # leg lengths between a path's samples
_CORNER = 0.1  # leg lengths: the blur that rounds a sharp corner
_CORNERING = 8.0  # leg lengths a second squared, sideways
_BRAKING = 2.5  # leg lengths a second squared
_NEAR_END = 0.5  # leg lengths from a path's end within which a mark on it takes the end with it
_WELL_BELOW = 0.7  # of the speed asked for
_PACES = 48  # tried on the way to a mark
_BRISK = 1.5  # times the walk: a mark that needs more leaves no time to pause at a reversal
_HURRY = 1.25  # times the fastest clip's speed


@dataclass(frozen=True, eq=False)
class Path:
    """Evenly spaced points on the ground."""

    position: Complexes
    height: Floats
    distance: Floats

    def at(self, distance: Floats) -> tuple[Complexes, Floats]:
        position = np.interp(distance, self.distance, self.position)
        return position, np.interp(distance, self.distance, self.height)


def _even(length: float, size: float) -> Floats:
    return np.linspace(0, length, min(int(length / (_SPACING * size)), 1_000_000) + 3)


def path_from(points: Floats, size: float) -> Path:
    """From a polyline (points, 3) of some length on the ground."""
    given = distances(flat(points))
    if given[-1] < 1e-6 * size:  # Marks on the spot still need a path to wait on.
        return path_from(points[0] + np.array([[0, 0, 0], [0, -1e-5 * size, 0]]), size)
    even = _even(given[-1], size)
    position = blur(np.interp(even, given, flat(points)), _CORNER / _SPACING, extend=True)
    return Path(position, np.interp(even, given, points[:, 2]), distances(position))


def path_between(points: Floats, size: float) -> Path:
    """A smooth path through a few points (points, 3)."""
    stops = flat(points)
    chords = np.diff(stops)
    ways = chords / (np.abs(chords) + 1e-9 * size)
    tangents = np.concatenate([ways[:1], (ways[1:] + ways[:-1]) / 2, ways[-1:]])
    share = np.linspace(0, 1, 24)
    reach = np.minimum(np.abs(chords), 5 * size)[:, None] * share * (1 - share)
    line = stops[:-1, None] + chords[:, None] * share
    line += reach * (
        (tangents[:-1] - ways)[:, None] * (1 - share) - (tangents[1:] - ways)[:, None] * share
    )
    height = points[:-1, 2, None] + np.diff(points[:, 2])[:, None] * share
    return path_from(raised(line.ravel(), height.ravel()), size)


def reachable(speeds: Speeds) -> tuple[float, float]:
    """The slowest and fastest that a library's gaits can be stretched to."""
    return min(speeds.slowest, speeds.slowest_blend) * RETIME[0] * STRIDE[
        0
    ], speeds.fastest * _HURRY


def speed_notices(asked: Floats, speeds: Speeds) -> list[Notice]:
    """Where speeds, one a tick, are more than the library has."""
    return [
        Notice(
            start * TICK,
            (stop - 1) * TICK,
            f"ask for {speeds.text(asked[start:stop].max())} m/s; "
            f"the fastest clip reaches {speeds.text(speeds.fastest)}",
            float(asked[start:stop].max()),
        )
        for start, stop in runs(asked > reachable(speeds)[1] * 1.001)
    ]


def ease_ticks(speed: float, size: float) -> int:
    """How long a start or a stop takes."""
    return round(TICK_RATE * min(0.65 + 0.17 * speed / size, 1.5))


def eased(track: Floats, ticks: int) -> Floats:
    """A track whose changes of speed each take about this long, centred where they were."""
    for width in (int(0.8 * ticks) | 1, int(0.25 * ticks) | 1):
        track = np.convolve(np.pad(track, width // 2, "edge"), np.full(width, 1 / width), "valid")
    return track


class _Pacer:
    """Walks a path tick by tick, before any easing, within what the gaits and corners allow."""

    def __init__(self, path: Path, speeds: Speeds, size: float, lead: int) -> None:
        self.speeds, self.size, self.lead = speeds, size, lead
        self.slowest, fastest = reachable(speeds)
        self._caps = np.minimum(_corner_speeds(path, speeds.walk, size), fastest).tolist()
        self.length = float(path.distance[-1])
        self.distance, self.asked = [0.0] * lead, [0.0] * lead
        self.notices: list[Notice] = []
        self._reversals = find_reversals(path.position, path.distance, size)  # still to come

    def _advance(self, speed: float, end: float) -> None:
        here = self.distance[-1]
        cap = self._caps[int(here / self.length * (len(self._caps) - 1))]
        self.asked.append(speed)
        self.distance.append(min(end, here + min(speed and max(speed, self.slowest), cap) * TICK))
        if self._reversals and self.distance[-1] > self._reversals[0].distance:
            self.distance[-1], pause = self._reversals.pop(0)
            self.stand_on(pause)

    def _pauses_before(self, station: float) -> int:
        """The ticks to be spent at reversals on the way to a distance."""
        return sum(ticks for distance, ticks in self._reversals if distance < station)

    def _lengths_left(self, station: float, seconds: float) -> tuple[Floats, Floats]:
        """Distances along the path up to a mark's, and the weighted length left from each.

        A stretch that a corner slows to half the pace counts double.
        """
        every = np.linspace(0, self.length, len(self._caps))
        here = self.distance[-1]
        stops = np.concatenate([[here], every[(every > here) & (every < station)], [station]])
        steps, caps = np.diff(stops), np.interp(stops[:-1], every, self._caps)
        paces = np.geomspace(caps.min(), caps.max(), _PACES)
        times = np.array([(steps / np.minimum(pace, caps)).sum() for pace in paces])
        pace = np.interp(-seconds, -times, paces)
        weighted = steps * np.maximum(pace / caps, 1)
        return stops, np.append(np.cumsum(weighted[::-1])[::-1], 0)

    def stand_on(self, ticks: int) -> None:
        self.distance += self.distance[-1:] * ticks
        self.asked += self.asked[-1:] * ticks

    def to_mark(self, tick: int, station: float, *, stops: bool) -> bool:
        """Goes to a distance at the pace that gets there on a tick. False if it comes late."""
        distance, walk = self.distance, self.speeds.walk
        span, time = station - distance[-1], tick - len(distance) + 1
        # With time to spare it walks at an easy pace and waits, rather than creeping.
        waits = stops or span < 0.5 * walk * time * TICK
        due = tick - (self.lead if waits else 0)
        if span > _BRISK * walk * (due - len(distance) - self._pauses_before(station)) * TICK:
            self._reversals = [each for each in self._reversals if each.distance >= station]
        seconds = (due - len(distance) + 1 - self._pauses_before(station)) * TICK
        places, weighted = self._lengths_left(station, seconds)
        while distance[-1] < station and (len(distance) <= tick or waits):
            left = max(due - len(distance) + 1 - self._pauses_before(station), 1) * TICK
            pace = float(np.interp(distance[-1], places, weighted)) / left
            self._advance(max(pace, 0.7 * walk * waits), station)
        falls_short = station - distance[-1] > ON_MARK * self.size
        late = falls_short or len(distance) - 1 > due + self.lead / 2
        while len(distance) <= tick:
            self._advance(0.0, station)
        self.asked = [0.0] * len(distance)
        if late:
            needed = span / max(time, 1) * TICK_RATE
            text = f"cannot reach the mark on time: it needs {self.speeds.text(needed)} m/s"
            if needed < self.speeds.fastest:
                text += " on average, more than its corners and stops allow"
            start = max(tick - max(time, 0), 0) * TICK
            self.notices.append(Notice(start, tick * TICK, text, needed))
        return not late

    def walk_to(self, station: float, asked: Floats) -> None:
        speeds = asked.tolist()
        while self.distance[-1] < station:
            tick = len(self.distance)
            if tick >= len(speeds) and speeds[-1] == 0:
                text = "stop short of the path's end: the speed stays zero"
                self.notices.append(Notice(tick * TICK, tick * TICK + REST, text))
                break
            check_length(tick)
            self._advance(speeds[min(tick, len(speeds) - 1)], station)

    def to_end(self, asked: Floats) -> None:
        self.walk_to(self.length, asked)
        wanted, shown = np.array(self.asked), self.speeds.text
        self.notices += speed_notices(wanted, self.speeds)
        for start, stop in runs((wanted > 0) & (wanted < self.slowest)):
            if stop - start > TICK_RATE:
                least, slowest = shown(wanted[start:stop].min()), shown(self.slowest)
                text = f"ask for {least} m/s; the slowest walk is {slowest}"
                self.notices.append(Notice(start * TICK, (stop - 1) * TICK, text))


def route_along(
    path: Path,
    asked: Floats,
    speeds: Speeds,
    size: float,
    marks: Sequence[Mark] = (),
    start_yaw: float | None = None,
) -> Route:
    """`asked` is the speed on each tick; its last value holds from there on.

    Marks, in the order of their ticks, set the speed up to the last of them.
    """
    path, stations, notices = _through_marks(path, marks, size)
    top_speed = float(np.clip(asked.max(), *reachable(speeds)))
    check_length(path.distance[-1] / top_speed * TICK_RATE)
    ease = ease_ticks(top_speed, size)
    pacer = _Pacer(path, speeds, size, lead=int(0.8 * ease) // 2 + int(0.25 * ease) // 2 + 2)
    met = _by_way_of(pacer, marks, stations, asked)
    timed = [(mark.tick, station) for mark, station in met if mark.timed]
    along = _on_time(coming_to_rest(pacer.distance, ease), timed)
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


def _by_way_of(
    pacer: _Pacer, marks: Sequence[Mark], stations: Floats, asked: Floats
) -> list[tuple[Mark, float]]:
    """Walks a whole path, and gives the marks that were met with their stations.

    A hold becomes a mark at each of its ends. A mark that is only passed stays untimed.
    """
    near, met = ON_MARK * pacer.size, []
    ends_on_mark = bool(marks) and pacer.length - stations[-1] < near
    stayed = False
    for index, (mark, station) in enumerate(zip(marks, stations.tolist(), strict=True)):
        following = marks[index + 1] if index + 1 < len(marks) else None
        # Two marks in one place are a hold too: the character is at rest on both.
        stays = ends_on_mark and not following
        if following and following.timed and mark.timed:
            creep = 0.2 * pacer.speeds.walk * (following.tick - mark.tick) * TICK
            stays = stations[index + 1] - station < min(near, creep)
        if not mark.timed and (stays or mark.hold):
            pacer.walk_to(station, asked)
            pacer.stand_on(pacer.lead)
            mark = mark._replace(tick=len(pacer.distance) - 1, timed=True)
            met.append((mark, station))
        elif not mark.timed or pacer.to_mark(mark.tick, station, stops=stays or mark.hold > 0):
            met.append((mark, station))
        if mark.hold:
            pacer.stand_on(mark.hold + min(mark.tick, 0))
            met.append((mark._replace(tick=len(pacer.distance) - 1), station))
        if (stayed or mark.hold) and not stays:
            # The easing of the start must not reach back into the hold.
            due = following.tick if following and following.timed else np.inf
            pacer.stand_on(int(np.clip((due - len(pacer.distance) + 1) / 3, 0, pacer.lead)))
        stayed = stays
    if not ends_on_mark:
        pacer.to_end(asked)
    return [(mark, station) for mark, station in met if mark.tick > 0 or not mark.timed]


def coming_to_rest(track: list[Any], ease: int) -> Floats:
    """A track eased, and run on at its last place until the take should end."""
    return eased(np.array(track + track[-1:] * (ease // 2 + round(REST * TICK_RATE) - 2)), ease)


def _corner_speeds(path: Path, walk: float, size: float) -> Floats:
    """The fastest speed at each sample that leaves room to brake for the corners around it."""
    steps = np.diff(path.position)
    bends = np.angle(steps[1:] * steps[:-1].conj())
    spacing = path.distance[-1] / len(steps)
    curvature = blur(np.abs(np.pad(bends, 1, "edge")), 0.15 / _SPACING) / spacing + 1e-9 / size
    caps = np.minimum(np.sqrt(_CORNERING * size / curvature), PIVOT_RATE / curvature)
    energy, slope = np.maximum(caps, 0.35 * walk) ** 2, 2 * _BRAKING * size * path.distance
    after = np.minimum.accumulate(energy - slope) + slope
    before = np.minimum.accumulate((energy + slope)[::-1])[::-1] - slope
    return np.sqrt(np.minimum(after, before))


def _through_marks(
    path: Path, marks: Sequence[Mark], size: float
) -> tuple[Path, Floats, list[Notice]]:
    """The path bent through each mark, how far along it each one lies, and any out of order."""
    position, height, samples, first, notices = path.position.copy(), path.height, [], 0, []
    spacing = path.distance[-1] / (len(position) - 1)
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
        reach = 2 * size + 3 * abs(shift)
        along = (np.arange(len(position)) - sample) * spacing
        behind = min(reach, -along[first]) + 1e-9 * size
        ahead = min(reach, along[-1]) if aside or along[-1] > _NEAR_END * size else reach
        position += shift * smoothstep(1 - np.where(along < 0, -along / behind, along / ahead))
        samples.append(first := sample)
    distance = distances(position)
    bent, stations = Path(position, height, distance), distance[np.array(samples, int)]
    if not marks:
        return bent, stations, notices
    even = _even(distance[-1], size)
    return Path(*bent.at(even), even), stations, notices


def _on_time(along: Floats, stations: Sequence[tuple[int, float]]) -> Floats:
    """Easing shifts the arrival at a mark a little; this spreads the difference over the walk."""
    if not stations:
        return along
    reached = [0.0, *(along[tick] for tick, _ in stations), along[-1] + 1e-9]
    due = [0.0, *(station for _, station in stations), along[-1] + 1e-9]
    return np.interp(along, reached, due)
