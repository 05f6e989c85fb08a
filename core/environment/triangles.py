"""A set's triangles, and the cells of a grid that each one covers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, clamp

_STEEPEST = float(np.tan(np.radians(43)))  # the slope of a floor
_CHUNK = 16_000  # triangles at a time, so that the work stays in the processor's cache
_STRIPS = 100  # at a time at least, where triangles are large
_TINY = np.float32(1e-9)
_INSET = 1e-3  # cells: a face that only touches a cell's side does not cover it
# Three corners in rising order, by the bits of: 0 is above 1, 0 is above 2, 1 is above 2.
_ORDERS = np.array([[0, 1, 0, 1, 0, 0, 2, 2], [1, 0, 1, 2, 2, 1, 0, 1], [2, 2, 2, 0, 1, 2, 1, 0]])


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


def picked(values: Floats, at: Ints) -> Floats:
    """`values[..., at]`, in little more than half the time, since this mode checks no bounds."""
    return values.take(at, -1, mode="wrap")


def parts_of(counts: Ints) -> tuple[Ints, Ints]:
    """For items with some parts each: every part's item, and its place among that item's parts."""
    item = np.repeat(np.arange(len(counts)), counts)
    return item, np.arange(len(item)) - picked(np.cumsum(counts) - counts, item)


def in_cells(triangles: Triangles, origin: complex, cell: float) -> Floats:
    """The points (3, points), with x and y in cells from a grid's corner, and z in cells."""
    axes = zip(triangles.points.T, (origin.real, origin.imag, 0.0), strict=True)
    return np.array([(values.astype(float) - zero) / cell for values, zero in axes], np.float32)


def covered_cells(points: Floats, corners: Ints) -> float:
    """About how many fragments some triangles make, from points that are `in_cells`."""
    total = 0.0
    for start in range(0, len(corners), _CHUNK):
        x, y = picked(points[:2], corners[start : start + _CHUNK].T)
        x, y = x[1:] - x[0], y[1:] - y[0]
        area = np.abs(x[0] * y[1] - x[1] * y[0]).sum() / 2
        total += float(area + (np.abs(x).sum() + np.abs(y).sum()) / 2)
    return total


def rasterise(points: Floats, corners: Ints, rows: int) -> Fragments:
    """From points that are `in_cells`. Heights are in cells too."""
    # Taken in the order of the grid, they leave their fragments nearly sorted.
    order = np.argsort(points[0].take(corners[:, 0]).astype(int).astype(np.uint16), kind="stable")
    parts = [
        part
        for chunk in np.split(order.astype(np.int32), range(_CHUNK, len(order), _CHUNK))
        for part in _fragments(picked(points, corners.take(chunk, 0).T), chunk, rows)
    ]
    return Fragments(*map(np.concatenate, zip(*parts, strict=True)))


def _fragments(corners: Floats, numbers: Ints, rows: int) -> Iterator[Fragments]:
    """Cuts triangles (xyz, 3, n) into strips across their longer side, and those into cells.

    That side's axis is called u, and the other on the ground v. `numbers` are the triangles'.
    """
    x, y, z = corners
    turned = np.ptp(y, axis=0) > np.ptp(x, axis=0)
    u, v, z = _sorted(np.where(turned, y, x), np.where(turned, x, y), z)
    du, dv, dz = u[1:] - u[0], v[1:] - v[0], z[1:] - z[0]
    area = du[0] * dv[1] - du[1] * dv[0]
    upright = np.abs(area) < 1e-6
    area[upright] = 1
    slope_u = (dz[0] * dv[1] - dz[1] * dv[0]) / area
    slope_v = (dz[1] * du[0] - dz[0] * du[1]) / area
    level = (slope_u * slope_u + slope_v * slope_v < _STEEPEST**2) & ~upright
    half_range = np.where(upright, np.inf, (np.abs(slope_u) + np.abs(slope_v)) / 2)

    first, count = _cells_between(u[0], u[2])
    triangle, place = parts_of(count)
    strip = picked(first, triangle) + place.astype(np.float32)
    u, v, z = (picked(values, triangle) for values in (u, v, z))
    (v_low, v_high), (z_low, z_high) = _ranges(u, (v, z), strip)
    first, count = _cells_between(v_low, v_high)
    slope_v = picked(slope_v, triangle)
    middle = (
        z[0] + picked(slope_u, triangle) * (strip + 0.5 - u[0]) + slope_v * (first + 0.5 - v[0])
    )
    stride = picked(np.where(turned, np.int32(rows), np.int32(1)), triangle)
    column = strip.astype(np.int32) * (rows + 1 - stride) + first.astype(np.int32) * stride

    batch = max(len(strip) * 5 * _CHUNK // int(count.sum()), _STRIPS)
    for start in range(0, len(strip), batch):
        at, place = parts_of(count[start : start + batch])
        at += start
        owner, bounds = picked(triangle, at), (picked(z_low, at), picked(z_high, at))
        height = picked(middle, at) + picked(slope_v, at) * place.astype(np.float32)
        half = picked(half_range, owner)
        low, high = clamp(height - half, *bounds), clamp(height + half, *bounds)
        cells = picked(column, at) + picked(stride, at) * place.astype(np.int32)
        yield Fragments(cells, low, high, picked(level, owner), picked(numbers, owner))


def _sorted(u: Floats, v: Floats, z: Floats) -> list[Floats]:
    """Triangles' coordinates (3, n), with the corners in the order of u."""
    count = u.shape[1]
    bits = (u[0] > u[1]) + (u[0] > u[2]) * np.int8(2) + (u[1] > u[2]) * np.int8(4)
    order = (_ORDERS * count).take(bits, 1) + np.arange(count)
    return [picked(values.ravel(), order) for values in (u, v, z)]


def _cells_between(low: Floats, high: Floats) -> tuple[Floats, Ints]:
    """The first cell of each range, and how many it covers: at least one."""
    first = np.floor(low + _INSET)
    return first, np.maximum(np.floor(high - _INSET) - first + 1, 1).astype(int)


def _ranges(
    u: Floats, others: tuple[Floats, ...], strip: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """The least and most of other coordinates (3, n), between u = strip and strip + 1."""
    first, middle, last = u
    left, right = clamp(strip, first, last), clamp(strip + 1, first, last)
    # One edge spans the triangle. The others meet in its middle corner, which may be in the strip.
    places = np.array([left, right, clamp(middle, left, right)])
    spanned = (places[:2] - first) / (last - first + _TINY)
    before = (np.minimum(places, middle) - middle) / (middle - first + _TINY)
    after = (np.maximum(places, middle) - middle) / (last - middle + _TINY)
    for a, b, c in others:
        long, short = a + spanned * (c - a), b + before * (b - a) + after * (c - b)
        yield np.minimum(long.min(0), short.min(0)), np.maximum(long.max(0), short.max(0))
