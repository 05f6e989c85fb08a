"""A route: where the root is wanted on every tick. All goals that are known ahead become one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, clamp, smoothstep
from ..clips.database import NO_TAGS, Tags
from ..errors import MotionMatchingError
from ..ground import TICK, TICK_RATE, raised, wrapped, yaw_towards
from ..limits import LONGEST_TAKE
from ..notices import Notice
from ..smoothing import blur, fit, resample

TURN_RATE = 2.6  # radians a second: the fastest that a body is turned without a clip for it
PIVOT_RATE = 3.2  # the same for a route, in a sharp corner or a reversal
_SHORTEST_TURN = 0.3  # seconds
_SPREADINGS = 10  # passes that spread a faster turn over time
_SAME_PLACE = 5e-4  # leg lengths
_MARK_LEAD = 1.0  # seconds over which a character turns to a mark's facing

# Heights of the ground under points (n, 3); a point's own height says which storey is meant.
# Where there is no ground, it is the point's own height.
Terrain = Callable[[Floats], Floats]


class Mark(NamedTuple):
    """Be here on this tick, and face this way if a yaw is given."""

    tick: int
    position: complex
    yaw: float | None = None
    height: float = 0.0  # of the floor; a mark on a path takes the path's
    hold: int = 0  # ticks to stand there
    timed: bool = True  # if not, it is met at the speed asked for, and its tick means nothing

    @property
    def point(self) -> Floats:
        return raised(np.array(self.position), self.height)


@dataclass(frozen=True, eq=False)
class Route:
    """Arrays have one entry a tick, in the world."""

    position: Complexes
    height: Floats
    yaw: Floats  # unwrapped
    held: Bools  # the yaw was asked for, rather than being the way of travel
    tag_index: Ints
    tag_sets: tuple[Tags, ...] = (NO_TAGS,)
    marks: tuple[Mark, ...] = ()
    notices: tuple[Notice, ...] = ()
    closed: bool = False  # one lap of a loop: the last tick is the first again
    phase: float | None = None  # 0 to 1: which moment of a stride it starts on, if under way

    def __len__(self) -> int:
        return len(self.position)

    @property
    def velocity(self) -> Complexes:
        return np.gradient(self.position) * TICK_RATE

    def _pick(self, ticks: Ints) -> Route:
        return replace(
            self,
            position=self.position[ticks],
            height=self.height[ticks],
            yaw=self.yaw[ticks],
            held=self.held[ticks],
            tag_index=self.tag_index[ticks],
        )

    def resampled(self, ticks: Floats) -> Route:
        """The route on fractional ticks. Its marks and notices are not moved."""
        position, height, yaw = (
            resample(values, ticks) for values in (self.position, self.height, self.yaw)
        )
        return replace(
            self._pick(np.rint(ticks).astype(int)), position=position, height=height, yaw=yaw
        )

    def lasting(self, ticks: int) -> Route:
        """The route cut short, or standing on at its end."""
        check_length(ticks)
        return replace(
            self._pick(np.minimum(np.arange(ticks), len(self) - 1)),
            marks=tuple(mark for mark in self.marks if mark.tick < ticks),
            notices=tuple(note for note in self.notices if note.start * TICK_RATE < ticks),
        )

    def delayed(self, seconds: float) -> Route:
        """The route after a wait at its start."""
        wait = round(seconds * TICK_RATE)
        check_length(len(self) + wait)
        return replace(
            self._pick(np.maximum(np.arange(-wait, len(self)), 0)),
            marks=tuple(mark._replace(tick=mark.tick + wait) for mark in self.marks),
            notices=tuple(notice.later(wait * TICK) for notice in self.notices),
        )

    def then(self, later: Route) -> Route:
        """This route and then another, which starts on its last tick."""
        whole, count = later.delayed((len(self) - 1) * TICK), len(self)
        for name in ("position", "height", "yaw", "held"):
            getattr(whole, name)[:count] = getattr(self, name)
        tags = [route.tag_sets[index] for route in (self, later) for index in route.tag_index]
        whole = replace(whole, marks=self.marks + whole.marks, notices=self.notices + whole.notices)
        return tagged(whole, tags[:count] + tags[count + 1 :])


def check_length(ticks: float) -> None:
    if ticks > LONGEST_TAKE * TICK_RATE + 1:
        raise MotionMatchingError(
            f"The take would last {ticks / TICK_RATE / 60:.0f} minutes; the limit is "
            f"{LONGEST_TAKE // 60}. Shorten the path or the frame range, or raise the speed."
        )


def route_through(
    position: Complexes, height: Floats, size: float, start_yaw: float | None
) -> Route:
    """The route that faces the way these positions travel, from a given yaw or its own first."""
    steps = blur(np.gradient(position), 1.5)
    moving = np.flatnonzero(np.abs(steps) * TICK_RATE > 0.02 * size)
    ticks = np.arange(len(position))
    yaw = np.full(len(position), start_yaw or 0.0)
    if len(moving):
        ways = np.unwrap(yaw_towards(steps[moving]))
        # A body that waits keeps its facing until it is about to leave.
        turning = TICK_RATE * (_SHORTEST_TURN + np.abs(np.diff(ways)) / TURN_RATE)
        waits = np.flatnonzero(np.diff(moving) > turning)
        moments = np.insert(moving * 1.0, waits + 1, moving[waits + 1] - turning[waits])
        yaw = np.interp(ticks, moments, np.insert(ways, waits + 1, ways[waits]))
        yaw = blur(_unhurried(yaw), 1.5)
        if start_yaw is not None:
            gap = wrapped(yaw[0] - start_yaw)
            span = TICK_RATE * (_SHORTEST_TURN + abs(gap) / TURN_RATE)
            begin = max(0, moving[0] - span / 3)
            yaw += start_yaw + gap - yaw[0] - gap * (1 - smoothstep((ticks - begin) / span))
    return Route(position, height, yaw, ticks < 0, np.zeros(len(position), int))


def _unhurried(yaw: Floats) -> Floats:
    """Yaws, one a tick, whose sudden turns are spread over the time before and after them."""
    turns, most = np.diff(yaw), PIVOT_RATE * TICK
    for _ in range(_SPREADINGS):
        excess = turns - clamp(turns, -most, most)
        if not excess.any():
            break
        turns += blur(excess, 0.2 * TICK_RATE) - excess
    return yaw[0] + np.append(0, np.cumsum(turns))


def facing(route: Route, yaw: Floats) -> Route:
    """The route with these yaws, one a tick. NaN keeps to the way of travel."""
    held = np.isfinite(yaw)
    if not held.any():
        return route
    wanted = np.unwrap(np.where(held, yaw, route.yaw))
    return replace(route, yaw=blur(wanted, 0.2 * TICK_RATE), held=held)


def facing_marks(route: Route, size: float) -> Route:
    """The route turned to each mark's facing around its tick, and for as long as it waits there."""
    yaw, held, ticks = route.yaw.copy(), route.held.copy(), np.arange(len(route))
    for mark in route.marks:
        if mark.yaw is None:
            continue
        gap = wrapped(mark.yaw - yaw[mark.tick])
        gaps = np.abs(route.position - route.position[mark.tick])
        away = np.flatnonzero(gaps > _SAME_PLACE * size)
        arrives = away[away < mark.tick].max(initial=mark.tick)
        leaves = away[away > mark.tick].min(initial=len(route))
        span = TICK_RATE * (_MARK_LEAD + abs(gap) / TURN_RATE / 2)
        share = smoothstep(np.minimum(ticks - arrives, leaves - ticks) / span + 1)
        yaw += gap * share
        held |= share > 0.05
    return replace(route, yaw=yaw, held=held)


def tagged(route: Route, tags: list[Tags]) -> Route:
    """The route with the tags required on each tick."""
    sets = tuple(dict.fromkeys(tags))
    return replace(
        route, tag_sets=sets, tag_index=np.array([sets.index(required) for required in tags])
    )


def heights_along(position: Complexes, start: float, terrain: Terrain) -> Floats:
    """The ground's height along a track, smoothed so that steps become a ramp."""
    heights = np.empty(len(position))
    for tick, point in enumerate(raised(position)):
        point[2] = heights[tick - 1] if tick else start
        heights[tick] = terrain(point[None])[0]
    return ramped(heights)


def ramped(heights: Floats) -> Floats:
    """Heights, one a tick, with their steps smoothed."""
    return fit(heights, 1.0, stiffness=(0.13 * TICK_RATE) ** 4)
