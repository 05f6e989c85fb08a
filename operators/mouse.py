"""Where the mouse points in the scene."""

from contextlib import suppress
from typing import Any

import numpy as np
from bpy.types import Area, Context, Event, Object, Region
from bpy_extras import view3d_utils

from ..api.internal import pointing, settings_of
from ..core.arrays import Floats

_GRAZING = 0.02  # the sine of a ray's slope, below which it meets the floor near the horizon
_GIZMOS = (90, 260)  # pixels that the navigation gizmos take, from the viewport's top right


def regions_under(context: Context, event: Event) -> dict[str, tuple[Area, Region]]:
    """The 3D viewport's regions under the mouse, by type. Sidebars and headers overlap "WINDOW"."""
    return {
        region.type: (area, region)
        for area in context.window.screen.areas
        if area.type == "VIEW_3D"
        for region in area.regions
        if 0 <= event.mouse_x - region.x < region.width
        and 0 <= event.mouse_y - region.y < region.height
    }


def viewport_under(context: Context, event: Event) -> Region | None:
    """The viewport under the mouse, unless a sidebar, a header or a gizmo is in the way."""
    regions = regions_under(context, event)
    if list(regions) != ["WINDOW"]:
        return None
    area, region = regions["WINDOW"]
    space, scale = area.spaces.active, context.preferences.system.ui_scale
    sidebar = next(other.width for other in area.regions if other.type == "UI")
    in_corner = (
        event.mouse_x > area.x + area.width - sidebar - _GIZMOS[0] * scale
        and event.mouse_y > area.y + area.height - _GIZMOS[1] * scale
    )
    return None if in_corner and space.show_gizmo and space.show_gizmo_navigate else region


def _ray(event: Event, region: Region) -> tuple[Any, Any]:
    """The origin and the direction of the line of sight under the mouse."""
    view: Any = region.data
    pixel = event.mouse_x - region.x, event.mouse_y - region.y
    origin = view3d_utils.region_2d_to_origin_3d(region, view, pixel)
    return origin, view3d_utils.region_2d_to_vector_3d(region, view, pixel)


def ground_under(
    context: Context, event: Event, region: Region, anchor: Object, floor: float
) -> Floats | None:
    """The world point on a character's set or ground, or else on a level floor at some height."""
    origin, way = _ray(event, region)
    if (point := pointing.point_in_set(anchor, context, origin, way)) is not None:
        return point
    ground = settings_of(anchor).ground
    if ground and ground.type == "MESH":
        to_local, graph = ground.matrix_world.inverted_safe(), context.evaluated_depsgraph_get()
        start, direction = to_local @ origin, to_local.to_3x3() @ way
        with suppress(RuntimeError):  # A ground that is disabled in the viewport has no mesh.
            hit, place, *_ = ground.ray_cast(start, direction, depsgraph=graph)
            if hit:
                return np.array(ground.matrix_world @ place)
    return level_under(event, region, floor)


def level_under(event: Event, region: Region, floor: float) -> Floats | None:
    """The world point at some height."""
    view: Any = region.data
    origin, way = _ray(event, region)
    if abs(way.z) < _GRAZING:
        return None
    distance = (floor - origin.z) / way.z
    behind = distance < 0 and view.is_perspective
    return None if behind else np.array(origin + way * float(distance))
