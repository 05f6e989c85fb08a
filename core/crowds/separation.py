"""Bends and retimes a crowd's routes together, so that nobody walks into anybody.

The crowd is simulated: each walker keeps its own clock along its route, and an offset from it.
Both are then smoothed, and the few gaps that are still too narrow are eased open.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats, clamp, smoothstep
from ..errors import MotionMatchingError
from ..ground import TICK, TICK_RATE, limited, turn
from ..jobs import Job, Progress
from ..limits import LONGEST_CROWD_TAKES
from ..notices import Notice, retimed_notices
from ..routes.route import Route, route_through
from ..smoothing import blur, resample
from .avoidance import CLEARANCE, FORESIGHT, REACTION, best_swerves
from .neighbours import overlaps, spread
from .traffic import Obstacle

_STANDING_ROOM = 1.2  # leg lengths between two that wait to start, or have arrived
_STEP = 3  # ticks
_RETURN = 2.5  # leg lengths of walking in which an offset is meant to close
_STEEPEST = 1.0  # radians at which a walker heads back to its route
_SMOOTHING = 0.27  # seconds
_EASING_ROUNDS, _EASING = 16, 0.4  # and the seconds over which each is spread
_PATIENCE = 15  # seconds that a walker waits for a way through before it gives up
_NEAR_ENOUGH = 2.0  # leg lengths short of its end at which a blocked walker has arrived
_LOOKS = np.array([0, _STEP, TICK_RATE / 2, FORESIGHT * TICK_RATE])  # ticks ahead


class Walker(NamedTuple):
    route: Route
    size: float  # its leg length


class _Tracks:
    """Positions on every tick for many walkers, each read at its own fractional tick."""

    def __init__(self, tracks: Sequence[Complexes]) -> None:
        self.last = np.array([len(track) - 1 for track in tracks])
        self._starts = np.cumsum(self.last + 2) - self.last - 2
        self._position = np.concatenate([np.append(track, track[-1]) for track in tracks])
        self._walked = np.cumsum(np.abs(np.diff(self._position, prepend=0)))

    def way_left(self, clock: Floats) -> Floats:
        ends, rows = self._starts + self.last, self._starts + clock.astype(int)
        return self._walked[ends] - self._walked[rows]

    def at(self, clock: Floats) -> Complexes:
        clock = np.minimum(clock, self.last)
        rows = self._starts + clock.astype(int)
        before, after = self._position[rows], self._position[rows + 1]
        return before + (after - before) * (clock % 1)


def check_total_length(count: int, ticks: int) -> None:
    if count * ticks * TICK > LONGEST_CROWD_TAKES:
        raise MotionMatchingError(
            f"The crowd's takes would last {count * ticks * TICK / 3600:.0f} hours in all; the "
            f"limit is {LONGEST_CROWD_TAKES // 3600}. Use fewer characters, or a shorter way."
        )


def separate(
    walkers: Sequence[Walker], obstacles: Sequence[Obstacle] = (), *, under_way: bool = False
) -> Job[list[Route]]:
    """The walkers' routes, clear of each other and all of one length. They face their travel.

    Walkers that would start or end on one spot are moved apart; `under_way`, they start as given.
    """
    count = len(walkers)
    check_total_length(count, max(len(walker.route) for walker in walkers))
    size = np.array([member.size for member in walkers] + [member.size for member in obstacles])
    ways = [walker.route.position for walker in walkers] + [other.position for other in obstacles]
    tracks = _Tracks(_with_standing_room(ways, size, count, under_way))
    clock, offset = yield from _simulate(tracks, size, count)
    blurred = _SMOOTHING * TICK_RATE / _STEP
    clock = np.maximum(blur(clock, blurred, extend=True), 0)
    position = tracks.at(clock) + blur(offset, blurred, extend=True)
    position = _eased_apart(position, size, count)
    steps = np.arange((len(clock) - 1) * _STEP + 1) / _STEP
    return [
        _route(walker, resample(position[:, index], steps), resample(clock[:, index], steps))
        for index, walker in enumerate(walkers)
    ]


def _with_standing_room(
    ways: list[Complexes], size: Floats, count: int, under_way: bool
) -> list[Complexes]:
    """The tracks, shifted so that the first `count` start and end clear of all others."""
    starts, ends = (np.array([way[tick] for way in ways]) for tick in (0, -1))
    first = spread(starts, _STANDING_ROOM * size, 0 if under_way else count) - starts
    last = spread(ends, _STANDING_ROOM * size, count) - ends
    shifted = []
    for way, at_start, at_end, leg_length in zip(ways, first, last, size, strict=True):
        walked = np.cumsum(np.abs(np.diff(way, prepend=way[0])))
        shifted.append(way + at_start + (at_end - at_start) * walked / max(walked[-1], leg_length))
    return shifted


def _simulate(tracks: _Tracks, size: Floats, count: int) -> Job[tuple[Floats, Complexes]]:
    """Everyone's clock and offset on each step (steps, n)."""
    clock, offset = np.zeros(len(size)), np.zeros(len(size), complex)
    swerve, walks = np.ones(len(size), complex), np.arange(len(size)) < count
    held_up, last = np.zeros(len(size)), tracks.last
    clocks, offsets = [clock], [offset]
    most_steps = (3 * last[:count].max() + _PATIENCE * TICK_RATE) // _STEP
    while (clock < last)[:count].any() and len(clocks) < most_steps:
        if len(clocks) % 16 == 1:
            yield Progress(float((clock / last.clip(1))[:count].min()), "Steering")
        here, next_step, soon, later = tracks.at(np.minimum(clock + _LOOKS[:, None], last))
        stride, alone = next_step - here, (soon - here) * TICK_RATE / _LOOKS[2]
        speed, ahead = np.abs(alone) + 1e-9 * size, np.abs(later - here)
        aside = offset * alone.conj() / speed / size
        bend = np.arctan(aside.imag / clamp(0.7 * ahead / size, 0.3, _RETURN))
        aim = turn(-clamp(bend, -_STEEPEST, _STEEPEST))
        foresight = np.minimum(ahead / speed, FORESIGHT) * (walks & (speed > 0.02 * size))
        best = best_swerves(here + offset, alone * swerve, alone, swerve, aim, foresight, size)
        swerve = swerve + (best - swerve) * (1 - np.exp(-_STEP * TICK / REACTION))
        # A route's own waits run on whatever the swerve, or a blocked start would never come.
        moving = smoothstep(np.abs(stride) * TICK_RATE / _STEP / (0.25 * size))
        pace = 1 + moving * (swerve.real.clip(0) - 1)
        clock = np.minimum(clock + _STEP * pace, last)
        offset = offset + stride * (1j * swerve.imag - clamp(aside.real / _RETURN, -0.1, 0.1))
        # A walker whose end is occupied stops close by.
        held_up = (held_up + _STEP * TICK) * (np.abs(swerve) < 0.3)
        patience = np.where(tracks.way_left(clock) < _NEAR_ENOUGH * size, 0.3, _PATIENCE)
        last = np.where(held_up > patience, clock, last)
        clocks.append(clock)
        offsets.append(offset)
    rest = round(3 * _SMOOTHING * TICK_RATE / _STEP)
    return np.array(clocks + [clock] * rest), np.array(offsets + [offset] * rest)


def _eased_apart(position: Complexes, size: Floats, count: int) -> Complexes:
    """Positions (steps, n) with near misses widened. Those who stand are not moved."""
    speed = np.abs(np.gradient(position, axis=0)) * TICK_RATE / _STEP
    give = smoothstep(speed / (0.6 * size)) * smoothstep(np.arange(len(position)) / 5)[:, None]
    give[:, count:] = 0
    for _ in range(_EASING_ROUNDS):
        moves = overlaps(position, CLEARANCE * size) * give
        if (np.abs(moves) < 0.02 * size).all():
            break
        position = position + give * blur(limited(moves, 0.2 * size), _EASING * TICK_RATE / _STEP)
    return position


def retimed(given: Route, position: Complexes, height: Floats, clock: Floats, size: float) -> Route:
    """A route in place of a given one. `clock` is the given one's tick on each new tick."""
    notices = retimed_notices(given.notices, clock)
    if np.abs(np.diff(given.position[int(clock[-1]) :])).sum() > 1.1 * _NEAR_ENOUGH * size:
        text = "stop short: others block the way. Widen the crowd, or move its end"
        stopped = float(np.argmax(clock >= clock[-1]) * TICK)
        notices += (Notice(stopped, (len(clock) - 1) * TICK, text),)
    route = route_through(position, height, size, float(given.yaw[0]))
    return replace(route, notices=notices)


def _route(walker: Walker, position: Complexes, clock: Floats) -> Route:
    height = np.interp(clock, np.arange(len(walker.route)), walker.route.height)
    return retimed(walker.route, position, height, clock, walker.size)
