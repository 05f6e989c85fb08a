"""What the tools that point at the ground share."""

from typing import Any, ClassVar

import bpy
from bpy.types import Context, Event, Object

from ... import api
from ...api.internal import find_object, pointing, redraw_viewports
from ...core.arrays import Floats
from ...core.errors import MotionMatchingError
from ...core.jobs import Job
from ..base import CharacterJobOperator, Status, invoke_operator, is_navigation, running
from ..mouse import ground_under, regions_under
from ..status_bar import draw_hint, show_status


class GroundTool(CharacterJobOperator):
    """Subclasses write `handle`, and `revert` if they change anything before they finish."""

    bl_options = {"UNDO"}
    hints: ClassVar[tuple[tuple[str, str], ...]]  # icon and text

    active: ClassVar["GroundTool | None"] = None  # the one that has the mouse
    walker: pointing.Walker
    _uid = 0  # the session_uid of its character, whichever is made active meanwhile

    # What the overlays draw, in the world.
    pointer: Floats | None = None
    stroke: list[Floats]
    held = False

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        if tool := GroundTool.active:
            return f"Finish {tool.bl_label} first, or press Esc"
        if not context.area or context.area.type != "VIEW_3D":
            return "It needs a 3D viewport"
        return "Leave Edit Mode first" if context.mode.startswith("EDIT") else ""

    def perform(self, context: Context) -> None:
        raise MotionMatchingError(f"{self.bl_label} needs the mouse. Call it with INVOKE_DEFAULT.")

    def work(self, context: Context, anchor: Object) -> Job[None]:
        self._uid = anchor.session_uid
        self.walker = yield from pointing.walker_job(anchor)

    def handle(self, context: Context, event: Event, anchor: Object) -> Status:
        raise NotImplementedError

    def revert(self, anchor: Object) -> None:
        """Undo what the tool has done so far."""

    def succeed(self, context: Context, message: str | None) -> Status:
        """The job is done, so take the mouse."""
        self.stroke, hints = [], self.hints

        def draw_hints(header: Any, _context: Context) -> None:
            for icon, text in hints:
                draw_hint(header.layout, (icon,), text)

        running.append(self)
        GroundTool.active = self
        self.holds_data = False  # so that `blender_is_busy` lets the preview follow edits
        show_status(context, draw_hints)
        context.window.cursor_modal_set("CROSSHAIR")
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Status:
        if self is not GroundTool.active:
            return super().modal(context, event)
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        if not self.held and _moves_the_view(event):
            return {"PASS_THROUGH"}
        status = {"CANCELLED"}
        try:
            anchor = find_object(self._uid)
            if not anchor:
                raise MotionMatchingError("The character was deleted. Choose another.")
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
            if anchor and not api.is_previewing(anchor):
                _start_preview()
        redraw_viewports()
        return status

    def cancel(self, context: Context) -> None:
        super().cancel(context)
        if self is GroundTool.active:
            self._leave(context)
            if anchor := find_object(self._uid):
                self.revert(anchor)

    def _leave(self, context: Context) -> None:
        running.remove(self)
        GroundTool.active = None
        show_status(context, None)
        if context.window:
            context.window.cursor_modal_restore()
        redraw_viewports()

    def _ground_under(self, context: Context, event: Event, anchor: Object) -> Floats | None:
        regions = regions_under(context, event)
        if "WINDOW" not in regions or regions.keys() & {"UI", "HEADER"}:
            return None
        floor = self.stroke[-1][2] if self.stroke else self.walker.start.height  # off a mesh too
        return ground_under(context, event, regions["WINDOW"][1], anchor, floor)


def _start_preview() -> None:
    try:
        invoke_operator("preview_take")
    except MotionMatchingError as error:
        message = str(error)
        bpy.context.window_manager.popup_menu(
            lambda menu, _: menu.layout.label(text=message), title="No Preview", icon="ERROR"
        )


def _moves_the_view(event: Event) -> bool:
    emulated = event.alt and event.type in ("LEFTMOUSE", "RIGHTMOUSE")
    keypad = event.type.startswith("NUMPAD") and event.type != "NUMPAD_ENTER"
    return is_navigation(event) or emulated or keypad or event.type == "HOME"
