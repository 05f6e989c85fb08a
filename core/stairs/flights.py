"""Finds the risers and the flights along a track, by probing the terrain.

A station is a distance along the track.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats
from ..ground import distances, raised
from ..routes.ground_checks import HIGHEST_STEP, PROBE
from ..routes.route import Terrain

# Lengths are in leg lengths.
LOWEST_RISER = 0.04  # a foot passes over anything lower as it is
_SPACING = 0.1  # between probes, and the widest gap between open treads that is bridged
_FINE = 12  # probes within a spacing whose ends differ in height
_BATCH = 48  # probes made at once
_DEEPEST_GOING = 0.8  # a deeper tread is a landing
_SHORTEST_STEP = 0.2  # a body takes several treads at once rather than step shorter


class Flight(NamedTuple):
    """Risers that follow each other, all up or all down. A kerb is a flight of one."""

    stations: Floats
    rises: Floats  # below zero going down

    @property
    def climbs(self) -> bool:
        return bool(self.rises[0] > 0)

    @property
    def goings(self) -> Floats:
        return np.diff(self.stations)

    @property
    def is_kerb(self) -> bool:
        return len(self.stations) < 2

    def covers(self, stations: Floats, before: float, after: float) -> Bools:
        """Which stations are on it, or within some distance before it or after it."""
        return (stations > self.stations[0] - before) & (stations < self.stations[-1] + after)

    def treads_a_step(self, size: float) -> int:
        """One, unless the treads are tiny beside a leg of this length."""
        if self.is_kerb:
            return 1
        return int(np.ceil(_SHORTEST_STEP * size / np.median(self.goings)))

    def step_length(self, size: float) -> float:
        """The usual one, on a flight that is no kerb."""
        return float(np.median(self.goings)) * self.treads_a_step(size)


class Profile(NamedTuple):
    """The ground along a track."""

    stations: Floats
    heights: Floats
    flights: list[Flight]


def profile_along(track: Complexes, start: float, terrain: Terrain, size: float) -> Profile:
    """`start` is the height at which the track begins, which says what storey it is on."""
    distance = distances(track)
    stations = np.append(np.arange(0, distance[-1], _SPACING * size), distance[-1])
    heights = _bridged(_follow(np.interp(stations, distance, track), start, terrain, size), size)
    uneven = np.flatnonzero(np.abs(np.diff(heights)) > LOWEST_RISER * size)
    if not len(uneven):
        return Profile(stations, heights, [])
    fine = np.linspace(stations[uneven], stations[uneven + 1], _FINE + 1, axis=1)
    ends = np.stack([heights[uneven], heights[uneven + 1]], 1)
    low, high = ends.min(1, keepdims=True), ends.max(1, keepdims=True)
    points = raised(np.interp(fine, distance, track), high)
    found = terrain(points.reshape(-1, 3)).reshape(fine.shape).clip(low, high)
    found[:, [0, -1]] = ends
    jumps = np.diff(found)
    risers = (np.abs(jumps) > LOWEST_RISER * size) & (np.abs(jumps) <= HIGHEST_STEP * size)
    places = ((fine[:, 1:] + fine[:, :-1]) / 2)[risers]
    stations, first = np.unique(np.append(fine, stations), return_index=True)
    heights = np.append(found, heights)[first]
    return Profile(stations, heights, _flights(places, jumps[risers], size))


def _follow(places: Complexes, height: float, terrain: Terrain, size: float) -> Floats:
    """The ground's heights, each probed from about that of the places before it."""
    heights: list[float] = []
    count = 1
    while len(heights) < len(places):
        # The higher of the last two, so that a gap between open treads does not lose the flight.
        level = max(heights[-2:], default=height)
        probes = raised(places[len(heights) :][:count], level + PROBE * size)
        found = terrain(probes)
        for ground, missing in zip(found.tolist(), found == probes[:, 2], strict=True):
            heights.append((heights[-1] if heights else height) if missing else ground)
            if abs(heights[-1] - level) > _SPACING * size:
                count = 1
                break
        count = min(2 * count, _BATCH)
    return np.array(heights)


def _bridged(heights: Floats, size: float) -> Floats:
    """The heights without holes that only one probe fell into."""
    rim = np.minimum(heights[:-2], heights[2:])
    heights[1:-1] = np.where(rim - heights[1:-1] > LOWEST_RISER * size, rim, heights[1:-1])
    return heights


def _flights(stations: Floats, rises: Floats, size: float) -> list[Flight]:
    if not len(stations):
        return []
    # A rounded or a bevelled nosing is one riser, in several jumps.
    firsts = np.flatnonzero(np.diff(stations, prepend=-np.inf) > 1.5 * _SPACING / _FINE * size)
    stations, rises = stations[firsts], np.add.reduceat(rises, firsts)
    steps = (np.abs(rises) > LOWEST_RISER * size) & (np.abs(rises) <= HIGHEST_STEP * size)
    stations, rises = stations[steps], rises[steps]
    ends = (np.diff(stations) > _DEEPEST_GOING * size) | (rises[1:] * rises[:-1] < 0)
    parts = (np.split(values, np.flatnonzero(ends) + 1) for values in (stations, rises))
    return [Flight(*part) for part in zip(*parts, strict=True) if len(part[0])]
