"""Turns held keys and clicks into a character's goal."""

from bpy.types import Area, Context, Event, Object, Region, RegionView3D
from bpy_extras import view3d_utils
from mathutils import Vector, geometry

from ... import api
from ...core.clips.database import Speeds
from ...core.ground import FORWARD, turn
from ...core.rigs.names import parse_tags
from ...scene.character import character_of
from ...scene.clips import building
from ...scene.rigs.placement import place_of
from ...scene.settings import settings_of

# On the screen, with up as the imaginary axis.
DIRECTIONS = {
    **dict.fromkeys(("W", "UP_ARROW"), 1j),
    **dict.fromkeys(("S", "DOWN_ARROW"), -1j),
    **dict.fromkeys(("A", "LEFT_ARROW"), -1 + 0j),
    **dict.fromkeys(("D", "RIGHT_ARROW"), 1 + 0j),
}
HOLD_FACING = "F"
_GIZMOS = (90, 260)  # pixels that the navigation gizmos take, from the viewport's top right


def viewport_under(context: Context, event: Event) -> Region | None:
    """The viewport under the mouse, unless a sidebar, a header or a gizmo is in the way."""
    for area in context.window.screen.areas:
        hit = [
            region
            for region in area.regions
            if 0 <= event.mouse_x - region.x < region.width
            and 0 <= event.mouse_y - region.y < region.height
        ]
        if area.type == "VIEW_3D" and [region.type for region in hit] == ["WINDOW"]:
            return None if _over_gizmos(context, area, event) else hit[0]
    return None


def _over_gizmos(context: Context, area: Area, event: Event) -> bool:
    space, scale = area.spaces.active, context.preferences.system.ui_scale
    sidebar = next(region.width for region in area.regions if region.type == "UI")
    return (
        space.show_gizmo
        and space.show_gizmo_navigate
        and event.mouse_x > area.x + area.width - sidebar - _GIZMOS[0] * scale
        and event.mouse_y > area.y + area.height - _GIZMOS[1] * scale
    )


def _stance(anchor: Object) -> tuple[float, float]:
    """A character's yaw, and the height of its floor."""
    built = building.latest(anchor)
    assert built
    root, height = place_of(character_of(anchor), built.rig, built.binding)
    return float(root.yaw), float(height)


def _speeds(anchor: Object) -> Speeds:
    return building.latest(anchor).database.speeds(parse_tags(settings_of(anchor).tags))


def _ground_point(context: Context, anchor: Object, region: Region, event: Event) -> Vector | None:
    pixel = event.mouse_x - region.x, event.mouse_y - region.y
    assert region.data
    origin = view3d_utils.region_2d_to_origin_3d(region, region.data, pixel)
    way = view3d_utils.region_2d_to_vector_3d(region, region.data, pixel)
    ground = settings_of(anchor).ground
    if ground and ground.visible_get():
        inverse = ground.matrix_world.inverted_safe()
        hit, point, *_ = ground.ray_cast(inverse @ origin, inverse.to_3x3() @ way)
        if hit:
            return ground.matrix_world @ point
    floor = Vector((0, 0, _stance(anchor)[1]))
    point = geometry.intersect_line_plane(origin, origin + way, floor, Vector((0, 0, 1)))
    in_front = point and (not region.data.is_perspective or (point - origin).dot(way) > 0)
    return point if in_front else None


class Steering:
    """Leaves the character's own goal alone until a key or a click takes over."""

    def __init__(self) -> None:
        self.held: set[str] = set()
        self.runs = False
        self._in_charge = False
        self._facing: tuple[float, float] | None = None
        self._place: tuple[float, ...] | None = None

    def key(self, anchor: Object, key: str, *, down: bool) -> None:
        if key == HOLD_FACING:
            if not down:
                self._facing = None
            elif not self._facing:
                way = FORWARD * complex(turn(_stance(anchor)[0]))
                self._facing = way.real, way.imag
        elif down:
            self.held.add(key)
            self._take_over(anchor, None)
        else:
            self.held.discard(key)

    def release_keys(self) -> None:
        self.held.clear()
        self.runs, self._facing = False, None

    def click(self, context: Context, anchor: Object, region: Region, event: Event) -> None:
        if point := _ground_point(context, anchor, region, event):
            self._take_over(anchor, point[:])

    def _take_over(self, anchor: Object, place: tuple[float, ...] | None) -> None:
        self._in_charge, self._place = True, place
        if settings_of(anchor).goal != "LIVE":
            api.set_motion_matching_goal(anchor)

    def steer(self, anchor: Object, view: RegionView3D) -> None:
        settings = settings_of(anchor)
        self._in_charge &= settings.goal == "LIVE"  # the sidebar can hand it another goal
        if not self._in_charge:
            return
        speeds = _speeds(anchor)
        walk = settings.speed if settings.use_speed else speeds.walk
        speed = max(walk, speeds.run) if self.runs else walk
        if self._place:
            api.walk_to(anchor, self._place, speed=speed, facing=self._facing)
            return
        # The view's right is level whether it looks ahead or straight down.
        right = view.view_matrix.inverted_safe().col[0]
        way = sum({DIRECTIONS[key] for key in self.held}) * complex(right.x, right.y)
        velocity = speed * way / abs(way) if way else 0j
        api.set_motion_matching_goal(anchor, (velocity.real, velocity.imag), self._facing)
        self._in_charge = bool(self.held)  # a script may give the next goal
