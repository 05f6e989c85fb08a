"""Slows a walk for stairs and slopes, and lays its root on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..arrays import Bools, Complexes, Floats
from ..clips.leaning import gravity
from ..ground import TICK, TICK_RATE, distances
from ..notices import retimed_notices
from ..routes.paths import Path, with_braking
from ..routes.route import Mark, Route, Terrain, check_length
from ..smoothing import around, blur
from .flights import LOWEST_RISER, Profile, profile_along

_CADENCE = 0.5  # steps in the time unit of a leg's pendulum: 1.7 a second for a person
# For a mark that is hard to meet, in the order tried: times that cadence, and times the walk.
HASTES = (1, 1), (1.12, 1.1), (1.25, 1.25), (1.4, 1.4), (1.55, 1.5), (1.7, 1.5), (1.9, 1.5)
_BRAKING = 1.3  # leg lengths a second squared
_BEFORE, _AFTER = 0.5, 0.25  # leg lengths outside a flight's risers that are walked at its pace
_SLOPE_RUN = 1.0  # leg lengths over which a slope is measured
_GENTLE, _HALVING = 0.06, 0.6  # slopes: one that slows nobody, and how much more halves the speed
_SLOWEST_SLOPE = 0.5  # of the speed
_SLACK = 1.12  # times a limit, which a route may keep
_RAMP = 0.22 * TICK_RATE  # ticks over which a root's height is blurred on a flight
_EASE = 0.2 * TICK_RATE  # ticks


def stair_cadence(size: float) -> float:
    """In steps a second, for a leg of this length."""
    return _CADENCE * float(np.sqrt(gravity(size) / size))


@dataclass(frozen=True, eq=False)
class GroundPace:
    """How fast a body may go over a terrain."""

    terrain: Terrain
    size: float  # a leg's length
    walk: float  # its usual speed
    haste: float = 1.0  # times the usual cadence, on the flights after the last mark

    def along(
        self, path: Path, speed: float, marks: Sequence[Mark], stations: Floats
    ) -> Floats | float:
        """The most at each of a path's samples, where `speed` is asked for on the level.

        On the way to a timed mark it is as much more as that mark needs, within reason.
        """
        profile = profile_along(path.position, float(path.height[0]), self.terrain, self.size)
        if np.ptp(profile.heights) < LOWEST_RISER * self.size:
            return np.inf
        distance = path.distance
        stairs, slopes = self._on_stairs(profile, distance), self._on_slopes(profile, distance)
        slopes *= speed
        stairs[distance > max(stations, default=0)] *= self.haste
        timed = [(mark, at) for mark, at in zip(marks, stations, strict=True) if mark.timed]
        for (before, start), (mark, stop) in pairwise([(Mark(0, 0j), 0.0), *timed]):
            part = (distance >= start) & (distance <= stop)
            seconds = (mark.tick - before.tick - before.hold) * TICK - 1
            slopes[part] = np.inf
            stairs[part] *= self._haste(stairs[part], distance[part], seconds)
        return with_braking(np.minimum(stairs, slopes), distance, _BRAKING * self.size)

    def slowed(self, route: Route) -> Route:
        """A route that was timed for a level floor, later by as much as its stairs need."""
        distance = distances(route.position)
        profile = profile_along(route.position, float(route.height[0]), self.terrain, self.size)
        stairs, speed = self._on_stairs(profile, distance), np.abs(route.velocity)
        if not (blur(speed > _SLACK * stairs, _EASE) > 0.9).any() and (speed < 2 * stairs).all():
            return route
        limits = with_braking(stairs, distance, _BRAKING * self.size)
        shares = np.minimum(limits / (speed + 1e-9 * self.size), 1)
        ticks = [0.0]
        while ticks[-1] < len(route) - 1:
            check_length(len(ticks))
            ticks.append(ticks[-1] + shares[int(ticks[-1])])
        along = blur(np.array(ticks), _EASE / 2, extend=True).clip(0, len(route) - 1)
        return replace(route.resampled(along), notices=retimed_notices(route.notices, along))

    def _on_stairs(self, profile: Profile, distance: Floats) -> Floats:
        """The speed at some distances that takes one tread a step. Infinite off the flights."""
        size, limits = self.size, np.full(len(distance), np.inf)
        for flight in profile.flights:
            if not flight.is_kerb:
                near = flight.covers(distance, _BEFORE * size, _AFTER * size)
                steps = blur(flight.goings, 0.7) * flight.treads_a_step(size)
                going = np.interp(distance[near], flight.stations[1:] - flight.goings / 2, steps)
                limits[near] = np.minimum(limits[near], going * stair_cadence(size))
        return limits

    def _on_slopes(self, profile: Profile, distance: Floats) -> Floats:
        """The share of its speed that a body keeps at some distances. Infinite on the level."""
        rises, reach = np.diff(profile.heights), _SLOPE_RUN * self.size / 2
        rises[np.abs(rises) > np.diff(profile.stations)] = 0  # risers and cliffs
        height = np.append(0, np.cumsum(rises))
        behind, ahead = (
            np.interp(distance + to, profile.stations, height) for to in (-reach, reach)
        )
        steep = np.abs(ahead - behind) / (2 * reach) - _GENTLE
        return np.where(steep > 0, np.maximum(1 / (1 + steep / _HALVING), _SLOWEST_SLOPE), np.inf)

    def _haste(self, limits: Floats, distance: Floats, seconds: float) -> float:
        """By how much to raise the limits at some distances, to cover those in time."""
        if len(limits) < 2 or np.isinf(limits).all():
            return 1.0
        for haste, level in HASTES:
            speed = np.minimum(haste * limits, level * self.walk)
            speed = with_braking(speed, distance, _BRAKING * self.size)
            if np.ptp(distance) * np.mean(1 / speed) <= seconds:
                break
        return haste


def on_flights(track: Complexes, start: float, terrain: Terrain, size: float) -> Bools:
    """The ticks on which a track is on a flight, or within a step of one. `start` is a height."""
    distance, near = distances(track), np.zeros(len(track), bool)
    for flight in profile_along(track, start, terrain, size).flights:
        if not flight.is_kerb:
            near |= flight.covers(distance, _BEFORE * size, _BEFORE * size)
    return near


def with_ramps(route: Route, terrain: Terrain, size: float) -> Route:
    """A route at the ground's height, changed so that each flight is an even ramp."""
    if np.ptp(route.height) < LOWEST_RISER * size:
        return route
    profile = profile_along(route.position, float(route.height[0]), terrain, size)
    if not profile.flights:
        return route
    distance = distances(route.position)
    ground = np.interp(distance, profile.stations, profile.heights)
    risers = np.concatenate([flight.stations for flight in profile.flights])
    passing = np.diff(np.searchsorted(risers, distance), prepend=0) > 0
    near = blur(around(passing, TICK_RATE).any(-1) * 1.0, _RAMP / 2)
    level = blur(ground, _RAMP / 3)
    return replace(route, height=level + near * (blur(ground, _RAMP) - level))
