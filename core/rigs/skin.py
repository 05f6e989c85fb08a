"""The outline of a character's skin, as a few points that ride on each bone."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Bools, Floats, Ints, unit
from .bones import Bones
from .rig import transform

DIRECTIONS = unit(np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)]))


@dataclass(frozen=True, eq=False)
class Skin:
    points: Floats  # (bones, 26, 3) the outermost vertices that each bone moves, in its own axes
    covered: Bools  # (bones,) it moves any

    def scaled(self, factor: float) -> "Skin":
        return Skin(factor * self.points, self.covered)

    def heights(self, matrices: Floats) -> Floats:
        """Of the points, (..., bones, 26), from all bones' matrices. Infinite for a bare bone."""
        heights = (self.points @ matrices[..., 2, :3, None])[..., 0] + matrices[..., 2, 3:]
        return np.where(self.covered[:, None], heights, np.inf)


def skin_of(bones: Bones, vertices: Floats, owners: Ints) -> Skin | None:
    """From vertices (n, 3) at rest in armature space, and the bone that moves each most, or -1."""
    usable = (owners >= 0) & np.isfinite(vertices).all(1)
    vertices, owners = vertices[usable], owners[usable]
    if not len(owners):
        return None
    points = np.zeros((len(bones.names), len(DIRECTIONS), 3))
    for bone in np.unique(owners):
        moved = vertices[owners == bone]
        reach = transform(bones.home, moved) @ DIRECTIONS.T
        # The middle of a flat side, not whichever corner comes first, so that twins are alike.
        outermost = reach >= reach.max(0) - 0.02 * np.ptp(reach, axis=0)
        outline = outermost.T @ moved / outermost.sum(0)[:, None]
        points[bone] = transform(np.linalg.inv(bones.rest[bone]), outline)
    return Skin(points, np.isin(np.arange(len(points)), owners))
