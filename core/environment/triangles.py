"""A set's triangles, and the cells of a grid that each one covers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints

_STEEPEST = np.radians(43)  # of a floor
_CHUNK = 30_000  # triangles or strips at a time, so that the work stays in the processor's cache
_STRIPS = 1_000  # of each chunk's cells, where triangles are large
_INSET = 1e-3  # cells: a face that only touches a cell's side does not cover it


@dataclass(frozen=True, eq=False)
class Triangles:
    """The meshes of a set, in the world."""

    points: Floats  # (points, 3)
    corners: Ints  # (triangles, 3)
    starts: Ints  # (objects,) the first triangle of each
    names: tuple[str, ...]  # of each object

    def name_of(self, triangle: int) -> str:
        return self.names[int(np.searchsorted(self.starts, triangle, "right")) - 1]


class Fragments(NamedTuple):
    """The parts of triangles that lie in one cell each."""

    column: Ints  # the cell's index: x * rows + y
    low: Floats
    high: Floats
    level: Bools  # gentle enough to stand on
    triangle: Ints


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """For items with some parts each: every part's item, and its place among that item's parts."""
    item = np.repeat(np.arange(len(counts)), counts)
    return item, np.arange(len(item)) - (np.cumsum(counts) - counts)[item]


def in_cells(triangles: Triangles, origin: complex, cell: float) -> Floats:
    """The points (3, points), with x and y in cells from a grid's corner, and z in cells."""
    shifted = triangles.points.T - np.array([[origin.real], [origin.imag], [0]])
    return np.ascontiguousarray(shifted / cell, np.float32)


def covered_cells(points: Floats, corners: Ints) -> float:
    """About how many fragments some triangles make, from points that are `in_cells`."""
    total = 0.0
    for start in range(0, len(corners), _CHUNK):
        x, y = points[:2].take(corners[start : start + _CHUNK].T, 1)
        x, y = x[1:] - x[0], y[1:] - y[0]
        area = np.abs(x[0] * y[1] - x[1] * y[0]).sum() / 2
        total += float(area + (np.abs(x).sum() + np.abs(y).sum()) / 2)
    return total


def rasterise(points: Floats, corners: Ints, rows: int) -> Fragments:
    """From points that are `in_cells`. Heights are in cells too."""
    parts = [
        part._replace(triangle=(part.triangle + start).astype(np.int32))
        for start in range(0, len(corners), _CHUNK)
        for part in _fragments(points.take(corners[start : start + _CHUNK].T, 1), rows)
    ]
    return Fragments(*map(np.concatenate, zip(*parts, strict=True)))


def _fragments(corners: Floats, rows: int) -> Iterator[Fragments]:
    """Cuts triangles (xyz, 3, n) into strips across their longer side, and those into cells."""
    x, y, z = corners
    turned = np.ptp(y, axis=0) > np.ptp(x, axis=0)
    u, v = np.where(turned, y, x), np.where(turned, x, y)
    du, dv, dz = u[1:] - u[0], v[1:] - v[0], z[1:] - z[0]
    area = du[0] * dv[1] - du[1] * dv[0]
    upright = np.abs(area) < 1e-6
    area[upright] = 1
    slope_u = (dz[0] * dv[1] - dz[1] * dv[0]) / area
    slope_v = (dz[1] * du[0] - dz[0] * du[1]) / area
    level = (np.hypot(slope_u, slope_v) < np.tan(_STEEPEST)) & ~upright
    half_range = np.where(upright, np.inf, (np.abs(slope_u) + np.abs(slope_v)) / 2)

    first, count = _cells_between(u.min(0), u.max(0))
    triangle, place = spread(count)
    strip = first[triangle] + place.astype(np.float32)
    v_low, v_high, z_low, z_high = _clipped(*(each[:, triangle] for each in (u, v, z)), strip)
    first, count = _cells_between(v_low, v_high)
    middle = z[0, triangle] + slope_u[triangle] * (strip + 0.5 - u[0, triangle])
    middle += slope_v[triangle] * (first + 0.5 - v[0, triangle])

    batch = max(len(strip) * 10 * _CHUNK // int(count.sum()), _STRIPS)
    for start in range(0, len(strip), batch):
        at, place = spread(count[start : start + batch])
        at += start
        owner = triangle[at]
        height, half = middle[at] + slope_v[owner] * place.astype(np.float32), half_range[owner]
        along, across = strip[at].astype(np.int32), (first[at] + place).astype(np.int32)
        column = np.where(turned[owner], across * rows + along, along * rows + across)
        bounds = z_low[at], z_high[at]
        low, high = np.clip(height - half, *bounds), np.clip(height + half, *bounds)
        yield Fragments(column, low, high, level[owner], owner)


def _cells_between(low: Floats, high: Floats) -> tuple[Floats, Ints]:
    """The first cell of each range, and how many it covers: at least one."""
    first = np.floor(low + _INSET)
    return first, np.maximum(np.floor(high - _INSET) - first + 1, 1).astype(int)


def _clipped(u: Floats, v: Floats, z: Floats, strip: Floats) -> tuple[Floats, ...]:
    """The least and most v, then z, of triangles (3, n) between u = strip and strip + 1."""
    following = [1, 2, 0]
    run = u[following] - u
    along = run == 0
    run[along] = 1
    shares = np.array([strip - u, strip + 1 - u]) / run
    misses = (np.minimum(u, u[following]) > strip + 1 + 2 * _INSET) | (
        np.maximum(u, u[following]) < strip - 2 * _INSET
    )
    shares = np.clip(shares, 0, 1)
    left_out = np.where(misses, np.float32(np.inf), np.float32(0))
    ranges: list[Floats] = []
    for values in v, z:
        ends = values + shares * (values[following] - values)
        ranges += [(ends.min(0) + left_out).min(0), (ends.max(0) - left_out).max(0)]
    return tuple(ranges)
