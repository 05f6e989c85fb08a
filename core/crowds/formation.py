"""Where the members of a crowd stand and walk, and how they differ."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats
from ..environment.environment import Environment
from ..errors import MotionMatchingError
from ..ground import flat, raised, turn
from ..routes import detours
from ..routes.paths import Path, path_from
from ..smoothing import around, blur
from .neighbours import GOLDEN_ANGLE

_SPACING = 1.6  # leg lengths between neighbours
_DISORDER = 0.11  # of the spacing: how far anyone stands from a perfect pattern
_STAGGER = 0.4  # of the spacing: how far a whole row is shifted, so that no files form
_LONGEST_COLUMN = 0.4  # of its path, unless a width is given
_PACE = 0.1  # of the crowd's speed: how much faster or slower a member may be
_AMBIENT_PACE = 0.17  # the same for wanderers, who need not stay together
_CLOSING_UP = 0.8  # leg lengths over which lanes close up for a narrow place
_LONGEST_DELAY = 1.3  # seconds: more than a stride, so that every phase of it occurs


class Lane(NamedTuple):
    """A member's part of a path, in scene units."""

    left: float
    head_start: float
    stops_short: float


def _evenly_random(count: int, random: np.random.Generator) -> Floats:
    """Numbers from 0 to 1 that cover the range even when they are few."""
    return (random.permutation(count) + random.random(count)) / count


def paces(count: int, random: np.random.Generator, *, ambient: bool = False) -> Floats:
    """Each member's factor (count,) on the crowd's speed."""
    return 1 + (_AMBIENT_PACE if ambient else _PACE) * (2 * _evenly_random(count, random) - 1)


def delays(count: int, random: np.random.Generator) -> Floats:
    """Each member's wait (count,) before it sets off, in seconds."""
    return _LONGEST_DELAY * _evenly_random(count, random)


def lanes(
    count: int, length: float, size: float, width: float | None, random: np.random.Generator
) -> list[Lane]:
    """Each member's lane in a column that starts at a path's start and ends at its end."""
    spacing = _SPACING * size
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
    return places * _SPACING * size


def lane_through(
    environment: Environment | None, points: Floats, lane: Lane, size: float
) -> Floats:
    """`lane_points` of a polyline. In a set it bends round things, and lanes close up to fit."""
    if not environment:
        return lane_points(path_from(points, size), lane)
    course = detours.bent(environment, points, ())
    path = path_from(course.points if course else points, size)
    middle = raised(path.position, environment.floors_along(raised(path.position, path.height)))
    left = 1j * turn(np.angle(np.gradient(path.position))) * lane.left
    shares = np.linspace(0, 1, int(abs(lane.left) / (0.15 * size)) + 2)
    room = environment.clearance(middle[:, None] + raised(left[:, None] * shares))[0]
    fits = np.logical_and.accumulate(room[:, 1:] >= environment.body.room, axis=1).mean(1)
    spread = _CLOSING_UP * size / path.distance[1]
    fits = blur(around(fits, int(2 * spread)).min(-1), spread)
    return lane_points(replace(path, height=middle[:, 2]), lane, fits)


def lane_points(path: Path, lane: Lane, shares: Floats | None = None) -> Floats:
    """Points (n, 3) along a lane. The further out it is, the rounder its corners.

    `shares` are how much of its offset it has, at each of the path's samples.
    """
    length = path.distance[-1]
    step = max(length / (len(path.distance) - 1), abs(lane.left) / 16)
    distance = np.linspace(0, length, int(length / step) + 3)
    middle, height = path.at(distance)
    left = lane.left if shares is None else lane.left * np.interp(distance, path.distance, shares)
    rounding = min(0.7 * np.abs(left).min(), length / 4) / distance[1]
    middle = blur(middle, rounding, extend=True)
    forward = np.gradient(middle)
    line = middle + 1j * left * forward / (np.abs(forward) + 1e-12)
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
