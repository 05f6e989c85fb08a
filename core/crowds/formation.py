"""Where the members of a crowd stand and walk, and how they differ."""

from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats
from ..errors import MotionMatchingError
from ..ground import flat, raised, turn
from ..routes.paths import Path
from ..smoothing import blur
from .neighbours import GOLDEN_ANGLE

SPACING = 1.6  # leg lengths between neighbours
_DISORDER = 0.11  # of the spacing: how far anyone stands from a perfect pattern
_STAGGER = 0.4  # of the spacing: how far a whole row is shifted, so that no files form
_LONGEST_COLUMN = 0.4  # of its path, unless a width is given
_PACE = 0.1  # of the crowd's speed: how much faster or slower a member may be
_LONGEST_DELAY = 1.3  # seconds: more than a stride, so that every phase of it occurs


class Lane(NamedTuple):
    """A member's part of a path, in scene units."""

    left: float
    head_start: float
    stops_short: float


def _evenly_random(count: int, random: np.random.Generator) -> Floats:
    """Numbers from 0 to 1 that cover the range even when they are few."""
    return (random.permutation(count) + random.random(count)) / count


def paces(count: int, random: np.random.Generator) -> Floats:
    """Each member's factor (count,) on the crowd's speed."""
    return 1 + _PACE * (2 * _evenly_random(count, random) - 1)


def delays(count: int, random: np.random.Generator) -> Floats:
    """Each member's wait (count,) before it sets off, in seconds."""
    return _LONGEST_DELAY * _evenly_random(count, random)


def lanes(
    count: int, length: float, size: float, width: float | None, random: np.random.Generator
) -> list[Lane]:
    """Each member's lane in a column that starts at a path's start and ends at its end."""
    spacing = SPACING * size
    if width is None:
        most_rows = int(_LONGEST_COLUMN * length / spacing) + 1
        abreast = max(int(np.ceil(np.sqrt(count / 2))), -(-count // most_rows))
    else:
        abreast = int(min(width / spacing + 1, count))
    row, file = np.divmod(np.arange(count), abreast)
    if row[-1] * spacing > 2 * _LONGEST_COLUMN * length:
        raise MotionMatchingError(
            f"{count} characters, {abreast} abreast, do not fit along the path. "
            "Make the crowd wider or the path longer."
        )
    aside, along = _DISORDER * random.uniform(-1, 1, (2, count))
    aside += _STAGGER * random.uniform(-1, 1, count)[row]
    left = file - (np.bincount(row)[row] - 1) / 2 + aside * (abreast > 1)
    behind = row + along + _STAGGER * random.uniform(-1, 1, count)[file] / 2
    places = np.stack([left, behind.max() - behind, behind - behind.min()], axis=1) * spacing
    return [Lane(*place) for place in places.tolist()]


def ring_places(count: int, size: float, random: np.random.Generator) -> Complexes:
    """Ground positions (count,) in a sunflower pattern around a free centre at zero."""
    index = np.arange(count)
    places = 0.6 * np.sqrt(index + 2.5) * turn(GOLDEN_ANGLE * index + random.uniform(0, 2 * np.pi))
    places += _DISORDER * random.random(count) * turn(random.uniform(0, 2 * np.pi, count))
    return places * SPACING * size


def lane_points(path: Path, lane: Lane) -> Floats:
    """Points (n, 3) along a lane. The further out it is, the rounder its corners."""
    length = path.distance[-1]
    step = max(length / (len(path.distance) - 1), abs(lane.left) / 16)
    distance = np.linspace(0, length, int(length / step) + 3)
    middle, height = path.at(distance)
    rounding = min(0.7 * abs(lane.left), length / 4) / distance[1]
    middle = blur(middle, rounding, extend=True)
    forward = np.gradient(middle)
    line = middle + 1j * lane.left * forward / (np.abs(forward) + 1e-12)
    # Inside a tight bend a parallel line runs backwards for a while.
    onward = (np.gradient(line) * forward.conj()).real > 0
    onward[[0, -1]] = True
    line = blur(np.interp(distance, distance[onward], line[onward]), 1.5 * rounding, extend=True)
    # A path that was shortened since must still leave some way to walk.
    fits = min(1.0, 0.9 * length / (lane.head_start + lane.stops_short + 1e-12))
    stations = np.linspace(fits * lane.head_start, length - fits * lane.stops_short, len(distance))
    return raised(np.interp(stations, distance, line), np.interp(stations, distance, height))


def joining(points: Floats, start: Floats, size: float) -> Floats:
    """Points that lead from `start` into a lane (n, 3) and along it; only `start` at its end."""
    gaps = np.abs(flat(points - start))
    nearest = int(gaps.argmin())
    onward = np.flatnonzero(gaps[nearest:] > gaps[nearest] + size)
    if not len(onward):
        return np.stack([start, points[-1]] if gaps[-1] > size else [start])
    return np.concatenate([[start], points[nearest + onward[0] :]])
