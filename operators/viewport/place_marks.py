"""Placing marks by clicking."""

from bpy.types import Context, Event, Object

from ... import api
from ...api.internal import lists, pointing, settings_of
from ...core.ground import flat
from ..base import Status
from .ground_tool import GroundTool

_DRAG = 12  # pixels; less is a click, which leaves the facing free


class MOTION_MATCHING_OT_place_marks(GroundTool):
    """Click on the ground where the character should be, and drag for the way it faces there"""

    bl_idname = "motion_matching.place_marks"
    bl_label = "Place Marks"
    hints = (
        ("MOUSE_LMB", "Add Mark"),
        ("MOUSE_LMB_DRAG", "Add with Facing"),
        ("EVENT_X", "Remove Last"),
        ("EVENT_RETURN", "Confirm"),
        ("EVENT_ESC", "Cancel"),
    )

    _added = 0

    def handle(self, context: Context, event: Event, anchor: Object) -> Status:
        pixel, pressed = complex(event.mouse_x, event.mouse_y), event.value == "PRESS"
        if pressed and event.type in ("RET", "NUMPAD_ENTER", "SPACE", "RIGHTMOUSE"):
            return {"FINISHED"} if self._added else {"CANCELLED"}
        if pressed and event.type in ("X", "BACK_SPACE", "DEL") and self._added:
            self._remove_last(anchor)
        if pressed and event.type == "LEFTMOUSE" and self.pointer is not None:
            self.held, self._first, self.stroke = True, pixel, [self.pointer]
        elif self.held and self.pointer is not None and "MOUSE" in event.type:
            self.stroke[1:] = [self.pointer] if abs(pixel - self._first) >= _DRAG else []
        if self.held and event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._add(anchor)
            self.held, self.stroke = False, []
        return {"RUNNING_MODAL"}

    def _add(self, anchor: Object) -> None:
        settings, place = settings_of(anchor), self.stroke[0]
        if not self._added:
            self._before = settings.goal, settings.active_mark
            self._others = len(settings.marks)
        way = self.stroke[-1] - place
        frame = pointing.frame_for_mark(anchor, self.walker, place)
        api.add_mark(anchor, frame, place.tolist(), facing=way.tolist() if flat(way) else None)
        lists.select_last(anchor, "marks")
        self._added += 1

    def _remove_last(self, anchor: Object) -> None:
        settings = settings_of(anchor)
        if len(settings.marks) > self._others:  # It may have been removed in another window.
            lists.remove(anchor, "marks", len(settings.marks) - 1)
        self._added -= 1
        if not self._added:
            settings.goal, settings.active_mark = self._before

    def revert(self, anchor: Object) -> None:
        while self._added:
            self._remove_last(anchor)
