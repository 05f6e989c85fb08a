"""Sets made of boxes, each (x, y, z of its centre, width, depth, height, degrees about Z)."""

import numpy as np
from motion_matching.core.environment.body_size import human_size
from motion_matching.core.environment.environment import Environment
from motion_matching.core.environment.height_field import build_field, field_size
from motion_matching.core.environment.triangles import Triangles
from motion_matching.core.ground import flat, raised

LEG = 0.85
FLOOR = (0, 0, -0.25, 16, 16, 0.5, 0)
_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_QUADS = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)


def triangles_of(boxes):
    """The boxes are named "Box 0", "Box 1" and so on."""
    boxes = np.array(boxes, float)
    local = _CORNERS * boxes[:, None, 3:6]
    turned = flat(local) * np.exp(1j * np.radians(boxes[:, 6:]))
    points = raised(turned, local[..., 2]) + boxes[:, None, :3]
    faces = np.concatenate([_QUADS[:, :3], _QUADS[:, [0, 2, 3]]])
    each = np.arange(len(boxes))
    corners = (faces + 8 * each[:, None, None]).reshape(-1, 3)
    return Triangles(points.reshape(-1, 3), corners, 12 * each, tuple(f"Box {i}" for i in each))


def environment_of(boxes, leg=LEG):
    body = human_size(leg)
    return Environment(build_field(triangles_of(boxes), field_size(body), "Set"), body, "Set")


def moved(points, degrees=0.0, offset=(0, 0, 0), scale=1.0):
    points = np.array(points, float)
    return scale * (
        raised(flat(points) * np.exp(1j * np.radians(degrees)), points[..., 2]) + offset
    )


def moved_boxes(boxes, degrees=0.0, offset=(0, 0, 0), scale=1.0):
    boxes = np.array(boxes, float)
    centres = moved(boxes[:, :3], degrees, offset, scale)
    return np.hstack([centres, scale * boxes[:, 3:6], boxes[:, 6:] + degrees])


def wall_with_door(width, x=2.0, y=0.0, height=2.1):
    """Across the whole `FLOOR`: the part towards -X, the part towards +X, and the lintel."""
    left, right = x - width / 2, x + width / 2
    return [
        ((left - 8) / 2, y, 1.4, left + 8, 0.2, 2.8, 0),
        ((right + 8) / 2, y, 1.4, 8 - right, 0.2, 2.8, 0),
        (x, y, (2.8 + height) / 2, width, 0.2, 2.8 - height, 0),
    ]


def flight(count, x=0.0, y=0.0, width=1.4, rise=0.18, going=0.28, thickness=None):
    """Treads that climb towards -Y from a first riser at `y`. With a `thickness` they are open."""
    tops = rise * np.arange(1, count + 1)
    return [
        (x, y - going * (at + 0.5), top - (thickness or top) / 2, width, going, thickness or top, 0)
        for at, top in enumerate(tops)
    ]


def gaps_to(points, box):
    """How far along the ground some points are from a box."""
    local = (flat(points) - complex(*box[:2])) * np.exp(-1j * np.radians(box[6]))
    beyond = np.abs([local.real, local.imag]) - np.array(box[3:5])[:, None] / 2
    return np.hypot(*np.maximum(beyond, 0))
