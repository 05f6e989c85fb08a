"""A route: where the root is wanted on every tick. All goals that are known ahead become one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, smoothstep
from ..clips.database import NO_TAGS, Tags
from ..errors import MotionMatchingError
from ..ground import TICK_RATE, raised, wrapped, yaw_towards
from ..limits import LONGEST_TAKE
from ..notices import Notice
from ..smoothing import blur, fit

TURN_RATE = 2.6  # radians a second: the fastest that a body is turned without a clip for it
_MARK_LEAD = 1.0  # seconds over which a character turns to a mark's facing

# Heights of the ground under points (n, 3); a point's own height says which storey is meant.
Terrain = Callable[[Floats], Floats]


class Mark(NamedTuple):
    """Be here on this tick, and face this way if a yaw is given."""

    tick: int
    position: complex
    yaw: float | None = None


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

    def __len__(self) -> int:
        return len(self.position)

    @property
    def velocity(self) -> Complexes:
        return np.gradient(self.position) * TICK_RATE

    def lasting(self, ticks: int) -> "Route":
        """Cut short, or standing on at its end."""
        check_length(ticks)
        index = np.minimum(np.arange(ticks), len(self) - 1)
        return replace(
            self,
            position=self.position[index],
            height=self.height[index],
            yaw=self.yaw[index],
            held=self.held[index],
            tag_index=self.tag_index[index],
            marks=tuple(mark for mark in self.marks if mark.tick < ticks),
            notices=tuple(note for note in self.notices if note.start * TICK_RATE < ticks),
        )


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
        yaw = blur(np.interp(ticks, moving, np.unwrap(yaw_towards(steps[moving]))), 1.5)
        if start_yaw is not None:
            gap = wrapped(yaw[0] - start_yaw)
            span = TICK_RATE * (0.3 + abs(gap) / TURN_RATE)
            begin = max(0, moving[0] - span / 3)
            yaw += start_yaw + gap - yaw[0] - gap * (1 - smoothstep((ticks - begin) / span))
    return Route(position, height, yaw, ticks < 0, np.zeros(len(position), int))


def facing(route: Route, yaw: Floats) -> Route:
    """The route with these yaws, one a tick. NaN keeps to the way of travel."""
    held = np.isfinite(yaw)
    if not held.any():
        return route
    wanted = np.unwrap(np.where(held, yaw, route.yaw))
    return replace(route, yaw=blur(wanted, 0.2 * TICK_RATE), held=held)


def facing_marks(route: Route) -> Route:
    """The route turned to each mark's facing around its tick, and for as long as it waits there."""
    yaw, held, ticks = route.yaw.copy(), route.held.copy(), np.arange(len(route))
    for mark in route.marks:
        if mark.yaw is None:
            continue
        gap = wrapped(mark.yaw - yaw[mark.tick])
        away = np.flatnonzero(
            np.abs(route.position - route.position[mark.tick])
            > 1e-4 * np.ptp(np.abs(route.position))
        )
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
    return replace(route, tag_sets=sets, tag_index=np.array([sets.index(own) for own in tags]))


def heights_along(position: Complexes, start: float, terrain: Terrain) -> Floats:
    """The ground's height along a track, smoothed so that steps become a ramp."""
    heights = np.empty(len(position))
    for tick, point in enumerate(raised(position)):
        point[2] = heights[tick - 1] if tick else start
        heights[tick] = terrain(point[None])[0]
    return fit(heights, 1.0, stiffness=(0.13 * TICK_RATE) ** 4)
