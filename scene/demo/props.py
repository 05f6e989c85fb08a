"""The demo scene's furniture, made of boxes."""

from collections.abc import Sequence
from itertools import product

import bpy
import numpy as np
from bpy.types import Object, Scene

Box = tuple[tuple[float, float, float], tuple[float, float, float]]  # two corners, in metres

_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
_LEGS = [((x, y, 0.0), (x + 0.04, y + 0.04, 0.41)) for x, y in product((-0.22, 0.18), repeat=2)]
# It faces -Y, as a character does.
CHAIR = (
    *_LEGS,
    ((-0.22, -0.22, 0.41), (0.22, 0.22, 0.45)),
    ((-0.22, 0.18, 0.45), (0.22, 0.22, 0.95)),
)
COUNTER = (((-1.0, -0.3, 0.0), (1.0, 0.3, 1.0)),)
CUP = (((-0.04, -0.04, -0.05), (0.04, 0.04, 0.05)),)


def add_prop(
    scene: Scene, name: str, boxes: Sequence[Box], place: Sequence[float], yaw: float = 0.0
) -> Object:
    """`place` is in metres."""
    unit = scene.unit_settings.scale_length
    corners = [corner for box in boxes for corner in product(*zip(*box, strict=True))]
    faces = [np.add(face, 8 * at).tolist() for at in range(len(boxes)) for face in _FACES]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata((np.array(corners) / unit).tolist(), [], faces)
    prop = bpy.data.objects.new(name, mesh)
    prop.location, prop.rotation_euler.z = (np.array(place) / unit).tolist(), yaw
    scene.collection.objects.link(prop)
    return prop
