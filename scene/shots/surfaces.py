"""Reads the meshes that a character walks on: a ground, or an area to wander over."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...core.crowds.grounds import Area
from ...core.errors import MotionMatchingError
from ...core.routes.route import Terrain
from .. import evaluated

_HEADROOM = 0.8  # leg lengths above a point within which ground still counts as under it


def terrain_of(ground: Object | None, scene: Scene, frame: float, size: float) -> Terrain | None:
    """The surface of a mesh with its modifiers. Off the mesh, the ground keeps its last height."""
    if ground is None:
        return None
    shape = evaluated.geometry(ground, scene, frame) if ground.type == "MESH" else None
    if not shape or not len(shape.triangles):
        raise MotionMatchingError(
            f'The ground "{ground.name}" has no faces. Choose a mesh to walk on.'
        )
    make_tree: Any = BVHTree.FromPolygons
    tree = make_tree(shape.points.tolist(), shape.triangles.tolist(), all_triangles=True)
    down, top = Vector((0, 0, -1)), shape.points[:, 2].max() + size

    def height(x: float, y: float, z: float) -> float:
        for start in (z + _HEADROOM * size, top):
            hit = tree.ray_cast((x, y, start), down)[0]
            if hit is not None:
                return hit.z
        return z

    return lambda probes: np.array([height(*probe) for probe in probes.tolist()])


def read_area(mesh: Object, scene: Scene, frame: float, size: float) -> Area:
    """With its modifiers, for bodies with some length of leg."""
    shape = evaluated.geometry(mesh, scene, frame)
    return Area(mesh.name, shape.points, shape.triangles, size)
