"""Walks a path tick by tick: no faster than its corners and the gaits allow, on time at marks."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from ..arrays import Complexes, Floats, Ints, runs
from ..clips.database import RETIME, STRIDE, Speeds
from ..ground import TICK, TICK_RATE
from ..notices import Notice
from .easing import REST, lead_ticks
from .mark_checks import ON_MARK
from .reversals import Reversal
from .route import Mark, check_length

WEIGHT_SHIFT = 4  # ticks by which the hips move before a first step
_PACES = 48  # tried on the way to a mark
_BRISK = 1.5  # times the walk: a mark that needs more leaves no time to pause at a reversal
_HURRY = 1.25  # times the fastest clip's speed
_ROUNDING = 1.2  # seconds before and after a mark in which the way bends
_BEND_MARGIN = 0.4  # leg lengths by which smoothing widens that bend
_COARSE = 0.3  # of the bend's length: the unit in which its detour counts beforehand
_SPARE = 0.75  # of the fastest speed: a mark that needs more leaves none to catch up with


def rounding(pace: Floats, size: float) -> Floats:
    """How far before and after a mark the way bends."""
    return np.maximum(size, _ROUNDING * pace)


def reachable(speeds: Speeds) -> tuple[float, float]:
    """The slowest and fastest that a library's gaits can be stretched to."""
    slowest = min(speeds.slowest, speeds.slowest_blend)
    return slowest * RETIME[0] * STRIDE[0], speeds.fastest * _HURRY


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


class Pacer:
    """Walks a path tick by tick, before any easing, within what the gaits and corners allow."""

    def __init__(
        self,
        position: Complexes,
        samples: Floats,
        corner_speeds: Floats,
        reversals: list[Reversal],
        speeds: Speeds,
        size: float,
        eases: Ints,
    ) -> None:
        """The first three are a path's points, their distances along it and their speed limits."""
        self.speeds, self.size, self._eases = speeds, size, eases
        self.slowest, self._fastest = reachable(speeds)
        self._position, self._samples = position, samples
        self._caps = np.minimum(corner_speeds, self._fastest)
        self._listed = samples.tolist(), self._caps.tolist()  # Lists are quicker, tick by tick.
        self.length = float(samples[-1])
        self.distance, self.asked = [0.0] * self._lead_on(0), [0.0] * self._lead_on(0)
        self.notices: list[Notice] = []
        self._reversals = reversals  # still to come

    def _lead_on(self, tick: int) -> int:
        return lead_ticks(self._eases.take(tick, mode="clip"))

    @property
    def lead(self) -> int:
        """The ticks that easing will add before and after a change of speed now."""
        return self._lead_on(len(self.distance))

    def _advance(self, speed: float, end: float) -> None:
        here, (samples, caps) = self.distance[-1], self._listed
        cap = caps[bisect_right(samples, here) - 1]
        self.asked.append(speed)
        self.distance.append(min(end, here + min(speed and max(speed, self.slowest), cap) * TICK))
        if self._reversals and self.distance[-1] > self._reversals[0].distance:
            self.distance[-1], pause = self._reversals.pop(0)
            self.stand_on(pause)

    def _pauses_before(self, station: float) -> int:
        """The ticks to be spent at reversals on the way to a distance."""
        return sum(ticks for distance, ticks in self._reversals if distance < station)

    def _lengths_left(
        self, station: float, seconds: float, beyond: float = 0.0
    ) -> tuple[Floats, Floats]:
        """Distances along the path up to a station, and the weighted length left from each.

        A stretch that a corner slows to half the pace counts double. `beyond` is a length without
        corners that follows.
        """
        every, here = self._samples, self.distance[-1]
        stops = np.concatenate([[here], every[(every > here) & (every < station)], [station]])
        steps = np.append(np.diff(stops), beyond)
        caps = np.append(np.interp(stops[:-1], every, self._caps), self._fastest)
        paces = np.geomspace(self.slowest, self._fastest, _PACES)
        times = np.array([(steps / np.minimum(pace, caps)).sum() for pace in paces])
        pace = np.interp(-seconds, -times, paces)
        weighted = steps * np.maximum(pace / caps, 1)
        return stops, np.cumsum(weighted[::-1])[::-1]

    def _lengths_to_bend(
        self, mark: Mark, station: float, seconds: float
    ) -> tuple[Floats, Floats] | None:
        """`_lengths_left` up to where the bend at a mark begins, if there is time to be so rough.

        That bend depends on the next mark. Here it counts only coarsely, so that moving the next
        mark does not change the pace of the whole way to this one.
        """
        first, last = np.searchsorted(self._samples, [self.distance[-1], station])
        gaps = np.abs(self._position[first:last] - mark.position)
        if not len(gaps) or not 0 < station - self.distance[-1] < _SPARE * self._fastest * seconds:
            return None
        pace = gaps[0] / (mark.tick - len(self.distance) + 1) * TICK_RATE
        far = np.flatnonzero(gaps > rounding(pace, self.size) + _BEND_MARGIN * self.size)
        if not len(far):
            return None
        edge, straight = float(self._samples[first + far[-1]]), gaps[far[-1]]
        detour = np.interp(edge, *self._lengths_left(station, seconds)) / straight - 1
        return self._lengths_left(edge, seconds, straight * (1 + _COARSE * round(detour / _COARSE)))

    def stand_on(self, ticks: int) -> None:
        self.distance += self.distance[-1:] * ticks
        self.asked += self.asked[-1:] * ticks

    def to_mark(self, mark: Mark, station: float, *, stops: bool) -> bool:
        """Goes to a distance at the pace that gets there on a mark's tick. False if it is late."""
        distance, walk, tick = self.distance, self.speeds.walk, mark.tick
        lead = self._lead_on(tick)
        span, time = station - distance[-1], tick - len(distance) + 1
        # With time to spare it walks at an easy pace and waits, rather than creeping.
        waits = stops or span < 0.5 * walk * time * TICK
        due = tick - (lead if waits else 0)
        if span > _BRISK * walk * (due - len(distance) - self._pauses_before(station)) * TICK:
            self._reversals = [each for each in self._reversals if each.distance >= station]
        seconds = (due - len(distance) + 1 - self._pauses_before(station)) * TICK
        rough = self._lengths_to_bend(mark, station, seconds)
        places, weighted = rough or self._lengths_left(station, seconds)
        while distance[-1] < station and (len(distance) <= tick or waits):
            left = max(due - len(distance) + 1 - self._pauses_before(station), 1) * TICK
            if distance[-1] > places[-1]:
                places, weighted = self._lengths_left(station, left)
            pace = float(np.interp(distance[-1], places, weighted)) / left
            self._advance(max(pace, 0.7 * walk * waits), station)
        falls_short = station - distance[-1] > ON_MARK * self.size
        late = falls_short or len(distance) - 1 > due + lead / 2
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


def by_way_of(
    pacer: Pacer, marks: Sequence[Mark], stations: Floats, asked: Floats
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
        elif not mark.timed or pacer.to_mark(mark, station, stops=stays or mark.hold > 0):
            met.append((mark, station))
        if mark.hold:
            pacer.stand_on(mark.hold + min(mark.tick, 0))
            met.append((mark._replace(tick=len(pacer.distance) - 1), station))
        if (stayed or mark.hold) and not stays:
            # The easing of the start must not reach back into the hold.
            due = following.tick if following and following.timed else np.inf
            pacer.stand_on(
                int(np.clip((due - len(pacer.distance) + 1) / 3, 0, pacer.lead + WEIGHT_SHIFT))
            )
        stayed = stays
    if not ends_on_mark:
        pacer.to_end(asked)
    return [(mark, station) for mark, station in met if mark.tick > 0 or not mark.timed]
