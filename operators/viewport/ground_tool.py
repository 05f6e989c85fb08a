"""What the tools that point at the ground share."""

from typing import Any, ClassVar

import bpy
import numpy as np
from bpy.types import Context, Event, Object, Region
from bpy_extras import view3d_utils
from mathutils import Vector

from ...core.arrays import Floats
from ...core.clips.database import Database
from ...core.errors import MotionMatchingError
from ...core.jobs import Job
from ...scene.character import character_of
from ...scene.clips.building import build_database
from ...scene.previews import preview
from ...scene.settings import settings_of
from ...scene.shots.reading import start_place
from ..base import CharacterJobOperator, Status, is_navigation, redraw, required_anchor, show_status

_GRAZING = 0.02  # the sine of a ray's slope, below which it meets the floor near the horizon

running: list["GroundTool"] = []  # for the overlays to draw


class GroundTool(CharacterJobOperator):
    """Subclasses write `handle`, and `revert` if they change anything before they finish."""

    bl_options = {"UNDO"}
    hints: ClassVar[tuple[tuple[str, str], ...]]  # icon and text

    database: Database
    start_position: complex  # the character's

    # What the overlays draw, in the world.
    pointer: Floats | None = None
    stroke: list[Floats]
    held = False

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        if running:
            return f"Finish {running[0].bl_label} first, or press Esc"
        if not context.area or context.area.type != "VIEW_3D":
            return "It needs a 3D viewport"
        return "Leave Edit Mode first" if context.mode.startswith("EDIT") else ""

    def perform(self, context: Context) -> None:
        raise MotionMatchingError(f"{self.bl_label} needs the mouse. Call it with INVOKE_DEFAULT.")

    def work(self, context: Context, anchor: Object) -> Job[None]:
        """Only the clips can say where the floor is: a rig's origin may be at its hips."""
        character = character_of(anchor)
        built = yield from build_database(character)
        assert built.database
        self.database = built.database
        root, self._floor = start_place(character, built, character.scene.frame_start)
        self.start_position = complex(root.position)

    def handle(self, context: Context, event: Event, anchor: Object) -> Status:
        raise NotImplementedError

    def revert(self, context: Context) -> None:
        """Undo what the tool has done so far."""

    def succeed(self, context: Context, message: str | None) -> Status:
        """The job is done, so take the mouse."""
        self.stroke, hints = [], self.hints

        def draw_hints(header: Any, _context: Context) -> None:
            for icon, text in hints:
                header.layout.label(text=f"  {text}", icon=icon)  # A key's icon can be wide.

        running.append(self)
        self.holds_data = False
        show_status(context, draw_hints)
        context.window.cursor_modal_set("CROSSHAIR")
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Status:
        if self not in running:
            return super().modal(context, event)
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        if not self.held and _moves_the_view(event):
            return {"PASS_THROUGH"}
        status = {"CANCELLED"}
        try:
            anchor = required_anchor(context)
            if "MOUSE" in event.type:
                self.pointer = self._ground_under(context, event, anchor)
            status = self.handle(context, event, anchor)
        except MotionMatchingError as error:
            self.fail(error)
        finally:
            if "CANCELLED" in status:
                self.cancel(context)
        if "FINISHED" in status:
            self._leave(context)
            if not preview.is_active(anchor):
                _start_preview()
        redraw(context)
        return status

    def cancel(self, context: Context) -> None:
        super().cancel(context)
        if self in running:
            self._leave(context)
            self.revert(context)

    def _leave(self, context: Context) -> None:
        running.remove(self)
        show_status(context, None)
        if context.window:
            context.window.cursor_modal_restore()
        redraw(context)

    def _ground_under(self, context: Context, event: Event, anchor: Object) -> Floats | None:
        region: Any = _region_under(context, event)
        if not region:
            return None
        pixel = event.mouse_x - region.x, event.mouse_y - region.y
        origin = view3d_utils.region_2d_to_origin_3d(region, region.data, pixel)
        way = view3d_utils.region_2d_to_vector_3d(region, region.data, pixel)
        if (hit := _hit(context, settings_of(anchor).ground, origin, way)) is not None:
            return hit
        floor = self.stroke[-1][2] if self.stroke else self._floor  # off a mesh, keep its height
        if abs(way.z) < _GRAZING:
            return None
        distance = (floor - origin.z) / way.z
        behind = distance < 0 and region.data.is_perspective
        return None if behind else np.array(origin + way * float(distance))


def cancel_all() -> None:
    for tool in list(running):
        tool.cancel(bpy.context)


def _start_preview() -> None:
    operators: Any = bpy.ops
    try:
        operators.motion_matching.preview_take("INVOKE_DEFAULT")
    except RuntimeError as error:  # How Blender hands on another operator's report.
        message = str(error).removeprefix("Error: ").strip()
        bpy.context.window_manager.popup_menu(
            lambda menu, _: menu.layout.label(text=message), title="No Preview", icon="ERROR"
        )


def _moves_the_view(event: Event) -> bool:
    emulated = event.alt and event.type in ("LEFTMOUSE", "RIGHTMOUSE")
    keypad = event.type.startswith("NUMPAD") and event.type != "NUMPAD_ENTER"
    return is_navigation(event) or emulated or keypad or event.type == "HOME"


def _region_under(context: Context, event: Event) -> Region | None:
    """The 3D view under the mouse, unless a sidebar or toolbar covers it there."""
    under = [
        region
        for area in context.window.screen.areas
        if area.type == "VIEW_3D"
        for region in area.regions
        if 0 <= event.mouse_x - region.x < region.width
        and 0 <= event.mouse_y - region.y < region.height
    ]
    if any(region.type in ("UI", "HEADER") for region in under):
        return None
    return next((region for region in under if region.type == "WINDOW"), None)


def _hit(context: Context, ground: Object | None, origin: Vector, way: Vector) -> Floats | None:
    if not ground or ground.type != "MESH":
        return None
    to_local = ground.matrix_world.inverted_safe()
    try:
        found, place, *_ = ground.ray_cast(
            to_local @ origin, to_local.to_3x3() @ way, depsgraph=context.evaluated_depsgraph_get()
        )
    except RuntimeError:  # A ground that is disabled in the viewport has no mesh to hit.
        return None
    return np.array(ground.matrix_world @ place) if found else None
