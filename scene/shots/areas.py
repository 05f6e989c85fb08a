"""Reads the mesh that a character wanders over."""

from bpy.types import Object, Scene

from ...core.crowds.grounds import Area
from .. import evaluated


def read_area(mesh: Object, scene: Scene, frame: float, size: float) -> Area:
    """With its modifiers, for bodies with some length of leg."""
    shape = evaluated.geometry(mesh, scene, frame)
    return Area(mesh.name, shape.points, shape.triangles, size)
