"""Where everybody has planned to be, step by step, so that the next walker can plan round them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats, runs
from ..environment.body_size import BodySize
from ..environment.environment import Environment
from ..ground import TICK
from ..notices import Notice
from ..routes.route import Route
from .avoidance import CLEARANCE

STEP = 12  # ticks
SAME_STOREY = 1.5  # leg lengths of height within which two bodies can meet

# How far points (n, 3) on a floor are from the nearest wall, prop or edge.
Clearance = Callable[[Floats], Floats]


class Body(NamedTuple):
    """The room that a walker needs, and the room that it has."""

    size: float  # its leg length
    radius: float
    clearance: Clearance | None = None  # None: the floor is open


def body_in(size: BodySize, environment: Environment | None = None) -> Body:
    """Its radius takes in the arms as they hang, and some of their swing."""
    clearance = (lambda points: environment.clearance(points)[0]) if environment else None
    return Body(size.leg, size.berth, clearance)


class Obstacle(NamedTuple):
    """A character that walkers avoid but that does not yield. It stays at its last position."""

    position: Complexes  # one a tick
    size: float
    radius: float = 0.0  # zero: that of a slim body of its size
    height: Floats | None = None  # one a tick. None: it is in the way on every storey

    @property
    def reach(self) -> float:
        return self.radius or CLEARANCE / 2 * self.size

    def later(self, ticks: int) -> "Obstacle":
        """The same from a later tick on."""
        first = min(ticks, len(self.position) - 1)
        height = None if self.height is None else self.height[first:]
        return self._replace(position=self.position[first:], height=height)


class Passers(NamedTuple):
    """Other bodies over some steps. Arrays are (steps, bodies), and NaN where one is absent."""

    position: Complexes
    stride: Complexes  # its move in a step
    height: Floats
    radius: Floats  # (bodies,)


class Traffic:
    """A table of tracks, one for each body. They count steps from a common first tick."""

    def __init__(self, radii: Sequence[float]) -> None:
        self._radius = np.array(radii, float)
        self._position = np.full((2, len(radii)), np.nan, complex)
        self._height = np.zeros((2, len(radii)))
        self._ends = np.zeros(len(radii), int)

    @property
    def settled(self) -> int:
        """The step from which nothing changes."""
        return int(self._ends.max(initial=0))

    def reserve(
        self, body: int, track: Route | Obstacle, first: int = 0, stays: float = np.inf
    ) -> None:
        """Replaces a body's track from a step on. It `stays` at its end for some steps."""
        ticks = np.minimum(np.arange(0, len(track.position) + STEP, STEP), len(track.position) - 1)
        end = first + len(ticks)
        self._ends[body] = gone = end + (0 if np.isinf(stays) else int(stays))
        if gone + 1 >= len(self._position):
            more = (0, gone + 2), (0, 0)
            self._position = np.pad(self._position, more, "edge")
            self._height = np.pad(self._height, more, "edge")
        position, height = self._position[:, body], self._height[:, body]
        position[first:end] = track.position[ticks]
        height[first:end] = np.nan if track.height is None else track.height[ticks]
        position[end:], height[end:] = position[end - 1], height[end - 1]
        if not np.isinf(stays):
            position[gone:] = np.nan

    def passers(
        self, first: int, steps: int, near: Complexes, reach: float, but: list[int]
    ) -> Passers:
        """The bodies that come within reach of the box round some points, during some steps."""
        rows = np.arange(first - 1, first + steps + 1).clip(0, len(self._position) - 1)
        position, inside = self._position[rows], True
        for part in (np.real, np.imag):
            gap = np.abs(part(position) - (part(near).min() + part(near).max()) / 2)
            inside = inside & (gap < np.ptp(part(near)) / 2 + reach + self._radius)
        bodies = np.setdiff1d(np.flatnonzero(np.any(inside, axis=0)), but)
        position = position[:, bodies]
        stride = np.nan_to_num(position[2:] - position[:-2]) / 2
        return Passers(
            position[1:-1], stride, self._height[rows[1:-1]][:, bodies], self._radius[bodies]
        )

    def touched_by(self, body: int, first: int, steps: int) -> list[int]:
        """The bodies that one would touch during some steps."""
        rows = np.arange(first, first + steps + 1).clip(0, len(self._position) - 1)
        gap = self._position[rows] - self._position[rows, body, None]
        apart = nearest_approach(gap, np.gradient(gap, axis=0)) - self._radius - self._radius[body]
        return np.flatnonzero((apart < 0).any(0)).tolist()

    def gaps(
        self, bodies: list[int], route: Route | Obstacle, body: Body, first: int = 0, stays: int = 0
    ) -> Floats:
        """The room (steps,) between a body on a route and the nearest other. Below 0 they touch."""
        count = len(route.position)
        ticks = np.arange(0, count + (stays + 1) * STEP, STEP).clip(0, count - 1)
        position = route.position[ticks]
        height = np.nan if route.height is None else route.height[ticks, None]
        others = self.passers(first, len(ticks), position, body.radius + 2 * body.size, bodies)
        closing = np.gradient(position)[:, None] - others.stride
        gaps = nearest_approach(others.position - position[:, None], closing)
        if not first:  # There is no time before it, and the others' strides are halved there.
            gap = others.position[0] - position[0]
            ahead = (position[1] - position[0] - 2 * others.stride[0]) / 2
            gaps[0] = nearest_approach(gap - ahead / 2, ahead)
        apart = np.abs(others.height - height) > SAME_STOREY * body.size
        gaps = np.where(apart | np.isnan(gaps), np.inf, gaps - others.radius - body.radius)
        return gaps.min(1, initial=np.inf)


def nearest_approach(gap: Complexes, closing: Complexes) -> Floats:
    """The least distance within half a step either way, given how much a gap closes in a step."""
    when = (gap * closing.conj()).real / (np.abs(closing) ** 2 + 1e-12)
    return np.abs(gap - closing * when.clip(-0.5, 0.5))


def touch_notices(gaps: Floats) -> list[Notice]:
    """Where a route's `Traffic.gaps` are too narrow."""
    text = "touch another character: there is no room to pass. Give them more room"
    return [Notice(start * STEP * TICK, stop * STEP * TICK, text) for start, stop in runs(gaps < 0)]
