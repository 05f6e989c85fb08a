"""Where an ambient crowd may walk: inside its area as seen from above, and clear of any set."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..environment.body_size import human_size
from ..environment.environment import Environment
from ..environment.height_field import NO_NODE, FieldSize, build_field
from ..environment.triangles import Triangles
from ..errors import MotionMatchingError
from ..ground import flat, raised
from ..routes.route import Terrain

_CELL = 0.15  # leg lengths, of the grid that holds an area's outline...
_MOST_CELLS = 600  # ...unless it would have more than this along a side
_ISLAND = 0.1  # of the largest part of a floor: a smaller part, such as a table top, stays empty
_RESTING = 0.1  # of an area: with this much of it on a floor, that is the floor that is meant
_COLUMN = 8  # points, on average, in each column in which floors over each other are looked for


class Area:
    """A mesh's upper side, for bodies with about some length of leg."""

    def __init__(self, name: str, points: Floats, corners: Ints, size: float) -> None:
        faces = points[corners]
        sides = flat(faces[:, 1:] - faces[:, :1])
        areas = (sides[:, 0].conj() * sides[:, 1]).imag / 2
        if not np.isfinite(points).all() or np.abs(areas).sum() < size**2:
            raise MotionMatchingError(
                f'The area "{name}" has no room to walk on. Give a mesh with faces that lie flat.'
            )
        up, down, height = areas > 1e-9 * size**2, areas < -1e-9 * size**2, faces[..., 2].mean(1)
        kept = up | down
        if abs(areas.sum()) < 1e-3 * np.abs(areas).sum():  # It is closed, and may be inside out.
            kept = up if areas @ height > 0 else down
        self._faces, self._covered = faces[kept], np.cumsum(np.abs(areas[kept]))
        self.name, self.extent = name, float(self._covered[-1])  # seen from above, all levels
        self.level = bool(np.ptp(self._faces[..., 2]) < 1e-3 * size)
        cell = max(_CELL * size, float(np.ptp(points[:, :2], axis=0).max()) / _MOST_CELLS)
        outline = Triangles(raised(flat(points)), corners[kept], np.zeros(1, int), (name,))
        field = build_field(outline, FieldSize(cell, size, size), name)
        self._outline = Environment(field, human_size(size))

    def points(self, count: int, random: np.random.Generator) -> Floats:
        """Points (count, 3) that are spread evenly over it."""
        faces = self._faces[np.searchsorted(self._covered, random.random(count) * self.extent)]
        return np.einsum("nc,ncx->nx", random.dirichlet(np.ones(3), count), faces)

    def clearance(self, points: Floats) -> Floats:
        """How far inside its outline points (n, 3) are."""
        return self._outline.clearance(raised(flat(points)))[0]


class Grounds(NamedTuple):
    """An area, and the floor that one kind of body has there."""

    area: Area
    environment: Environment | None = None
    terrain: Terrain | None = None  # where there is no environment

    def clearance(self, points: Floats) -> Floats:
        inside = self.area.clearance(points)
        if not self.environment:
            return inside
        return np.minimum(inside, self.environment.clearance(points)[0])

    def floor(self, points: Floats) -> Floats:
        """About the height of the floor at points (n, 3) that are near it."""
        if not self.environment:
            return self.terrain(points) if self.terrain else points[:, 2]
        nodes = self.environment.nodes(points)
        return np.where(nodes == NO_NODE, points[:, 2], self.environment.field.height[nodes])

    def open(self, points: Floats) -> Floats:
        """Those of the area's points (n, 3) that have an open floor, dropped on to it."""
        if not self.environment:
            return raised(flat(points), self.floor(points))
        body = self.environment.body
        dropped = raised(flat(points), self.environment.heights(points))
        regions, drops = self.environment.regions(dropped), points[:, 2] - dropped[:, 2]
        if np.mean((regions >= 0) & (drops < body.step)) > _RESTING:
            regions = np.where(drops < body.height, regions, -1)  # It may jut out over a storey.
        counts = np.bincount(regions + 1)
        counts[0] = 0
        kept = counts[regions + 1] > _ISLAND * counts.max()
        dropped, regions = dropped[kept], regions[kept]
        column = np.sqrt(_COLUMN * self.area.extent / len(points))
        return dropped[~_on_roofs(dropped, regions, column, body.height)]


def _on_roofs(points: Floats, regions: Ints, column: float, headroom: float) -> Bools:
    """Which points are in a region that lies mostly over others, judged in columns of a width."""
    columns = np.unique(np.round(flat(points) / column), return_inverse=True)[1]
    upwards = np.argsort(points[:, 2])
    lowest = upwards[np.unique(columns[upwards], return_index=True)[1]][columns]
    over = (points[:, 2] - points[lowest, 2] > headroom) & (regions != regions[lowest])
    return np.bincount(regions, over)[regions] > np.bincount(regions)[regions] / 2
