"""Where the mouse points in the scene."""

from contextlib import suppress
from typing import Any

import numpy as np
from bpy.types import Context, Event, Object, Region
from bpy_extras import view3d_utils

from ..api.internal import settings_of
from ..core.arrays import Floats

_GRAZING = 0.02  # the sine of a ray's slope, below which it meets the floor near the horizon


def ground_under(
    context: Context, event: Event, region: Region, anchor: Object, floor: float
) -> Floats | None:
    """The world point on a character's ground mesh, or else on a level floor at some height."""
    view: Any = region.data
    pixel = event.mouse_x - region.x, event.mouse_y - region.y
    origin = view3d_utils.region_2d_to_origin_3d(region, view, pixel)
    way = view3d_utils.region_2d_to_vector_3d(region, view, pixel)
    ground = settings_of(anchor).ground
    if ground and ground.type == "MESH":
        to_local, graph = ground.matrix_world.inverted_safe(), context.evaluated_depsgraph_get()
        with suppress(
            RuntimeError
        ):  # A ground that is disabled in the viewport has no mesh to hit.
            hit, place, *_ = ground.ray_cast(
                to_local @ origin, to_local.to_3x3() @ way, depsgraph=graph
            )
            if hit:
                return np.array(ground.matrix_world @ place)
    if abs(way.z) < _GRAZING:
        return None
    distance = (floor - origin.z) / way.z
    return (
        None if distance < 0 and view.is_perspective else np.array(origin + way * float(distance))
    )
