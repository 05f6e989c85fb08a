"""Questions that the triangles themselves answer: exact heights, and what stands in the way."""

import numpy as np

from ..arrays import Floats, Ints
from ..ground import flat
from .height_field import NO_NODE, HeightField

_ON_EDGE = 1e-4  # cells by which a point may miss a triangle
_STEEPEST = 3.0  # rise over run: a face that is steeper is a wall
_STAIRS_ABOVE = 3.5  # steps above a point, within which a floor that leads down to it counts


def _crossings(field: HeightField, points: Floats) -> tuple[Ints, Floats, Ints]:
    """Where vertical lines through points cross faces: each one's point, height and triangle."""
    place, triangles = flat(points), field.triangles
    at, triangle = field.triangles_in(field.grid.cell_of(place))
    corners = triangles.points[triangles.corners[triangle]].astype(float)
    spokes = flat(corners) - place[at, None]
    following, last = spokes[:, [1, 2, 0]], spokes[:, [2, 0, 1]]
    areas, sides = (following.conj() * last).imag, last - following
    whole = areas.sum(1)
    inside = areas * np.sign(whole)[:, None] >= -_ON_EDGE * field.size.cell * np.abs(sides)
    gentle = np.abs((corners[..., 2] * sides).sum(1)) < _STEEPEST * np.abs(whole)
    hit = inside.all(1) & gentle & (np.abs(whole) > 1e-9 * field.size.cell**2)
    return at[hit], (areas * corners[..., 2]).sum(1)[hit] / whole[hit], triangle[hit]


def floor_heights(field: HeightField, points: Floats) -> Floats:
    """The exact floor at points (n, 3), or a point's own height where there is none.

    It is the highest face that is no more than a step above the point. Higher stairs count too,
    but not a seat or a table, to which no steps lead.
    """
    step, place = field.size.step, flat(points)
    at, height, _ = _crossings(field, points)
    level = points[at, 2]
    counts = height <= level + step
    if (above := ~counts & (height <= level + _STAIRS_ABOVE * step)).any():
        nodes = field.nodes_at(place[at[above]], height[above], step)
        counts[above] = field.lowest_linked[nodes] <= level[above] + step
    floor = np.full(len(points), -np.inf)
    np.maximum.at(floor, at[counts], height[counts])
    if (missing := np.isinf(floor)).any():
        # In a crack between boards, or just below the ground.
        nodes = field.nodes_at(place[missing], points[missing, 2], field.size.headroom / 2)
        floor[missing] = np.where(nodes == NO_NODE, points[missing, 2], field.height[nodes])
    return floor


def floor_meant(field: HeightField, point: Floats) -> float:
    """The height of the floor that a user means by a point, which may float or be buried."""
    (_, step, headroom), level = field.size, point[2]
    nodes = field.nodes_around(complex(flat(point)), 0)
    heights, floor = field.height[nodes], floor_heights(field, point[None])[0]
    below = heights[(heights <= level + step) & (heights > level - 1.3 * headroom)]
    higher = nodes[heights > floor + step]
    if floor > level + step and len(below):  # It floats in a room, close under the floor above.
        level = below[-1]
    elif len(higher) and not (np.abs(heights - floor) <= step).any():
        top = field.height[higher[0]]
        in_stairs = field.lowest_linked[higher[0]] < floor + step and top < floor + 1.1 * headroom
        if in_stairs or not (_crossings(field, point[None])[1] <= level + step).any():
            level = top
    return float(floor_heights(field, np.append(point[:2], level)[None])[0])


def object_at(field: HeightField, place: complex, low: float, high: float) -> str:
    """The name of what has the most faces between two heights around a place, or nothing."""
    around = field.size.cell * (np.arange(-1, 2)[:, None] + 1j * np.arange(-1, 2)).ravel()
    triangles, found = field.triangles, field.triangles_in(field.grid.cell_of(place + around))[1]
    heights = triangles.points[triangles.corners[found], 2]
    found = found[(heights.max(1) >= low) & (heights.min(1) <= high)]
    if not len(found):
        return ""
    owners = np.searchsorted(triangles.starts, found, "right") - 1
    return triangles.names[int(np.bincount(owners).argmax())]
