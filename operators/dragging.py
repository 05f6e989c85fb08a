"""Dragging marks and beats in the viewport, and any cue's frames on the timeline."""

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, IntProperty
from bpy.types import Context, Event, Object

from ..api.internal import dragging, find_object, lists, settings_of
from ..core.arrays import Floats
from ..core.ground import flat, yaw_towards
from .base import CharacterOperator, Status, required_anchor
from .mouse import level_under

TIMELINE_ROW = 7  # pixels below its top: the cues lie on its ruler, which always shows
_GRAB = 6  # pixels from a cue's middle

_keymap_items: list[tuple[Any, Any]] = []


class DragOperator(CharacterOperator):
    """Runs until the mouse is let go. Subclasses write `grab`, `drag` and `put_back`."""

    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    def grab(self, context: Context, event: Event, anchor: Object) -> bool:
        """Whether there is anything to drag."""
        raise NotImplementedError

    def drag(self, context: Context, event: Event, anchor: Object) -> None:
        raise NotImplementedError

    def put_back(self, anchor: Object) -> None:
        raise NotImplementedError

    def run(self, context: Context, anchor: Object) -> str:
        return f"{self.bl_label} needs the mouse"

    def invoke(self, context: Context, event: Event) -> Status:
        anchor = required_anchor(context)
        if not self.grab(context, event, anchor):
            return {"PASS_THROUGH"}
        self._uid = anchor.session_uid
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Status:
        if not (anchor := find_object(self._uid)):
            return {"CANCELLED"}
        status = {"RUNNING_MODAL"}
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.put_back(anchor)
            status = {"CANCELLED"}
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            status = {"FINISHED"}
        elif event.type == "MOUSEMOVE":
            self.drag(context, event, anchor)
        self.succeed(context, None)
        return status


class MOTION_MATCHING_OT_drag_mark(DragOperator):
    """Drag the ring to move this mark or beat, and the dot ahead of it to turn it"""

    bl_idname = "motion_matching.drag_mark"
    bl_label = "Drag Mark"

    index: IntProperty(name="Mark", description="Its place among the marks and beats", min=0)
    turn: BoolProperty(name="Turn", description="Turn it, rather than moving it")

    def grab(self, context: Context, event: Event, anchor: Object) -> bool:
        if self.index >= len(settings_of(anchor).marks):
            return False
        mark = settings_of(anchor).marks[self.index]
        lists.select(anchor, "marks", self.index)
        (self._point, self._yaw), self._faced = dragging.place_of(mark), mark.use_facing
        self._grabbed = self._pointer(context, event)
        return self._grabbed is not None

    def _pointer(self, context: Context, event: Event) -> Floats | None:
        assert context.region
        return level_under(event, context.region, float(self._point[2]))

    def drag(self, context: Context, event: Event, anchor: Object) -> None:
        mark, pointer = settings_of(anchor).marks[self.index], self._pointer(context, event)
        if pointer is None or self._grabbed is None:
            return
        if self.turn:
            mark.use_facing = True
            dragging.put(mark, self._point, float(yaw_towards(flat(pointer - self._point))))
        else:
            dragging.put(mark, self._point + pointer - self._grabbed, self._yaw)

    def put_back(self, anchor: Object) -> None:
        mark = settings_of(anchor).marks[self.index]
        dragging.put(mark, self._point, self._yaw)
        mark.use_facing = self._faced


class MOTION_MATCHING_OT_drag_frame(DragOperator):
    """Drag the frame of a mark, a beat, a look or a layer along the timeline"""

    bl_idname = "motion_matching.drag_frame"
    bl_label = "Drag Frame"

    @classmethod
    def poll(cls, context: Context) -> bool:
        in_timeline = bool(context.area and context.area.type == "DOPESHEET_EDITOR")
        return in_timeline and super().poll(context)

    def grab(self, context: Context, event: Event, anchor: Object) -> bool:
        view, scale = context.region.view2d, context.preferences.system.ui_scale
        handles = list(dragging.frame_handles(anchor))
        above = event.mouse_region_y - (context.region.height - TIMELINE_ROW * scale)
        if not handles or abs(above) > _GRAB * scale:
            return False
        pixels = np.array([view.view_to_region(each.frame, 0, clip=False)[0] for each in handles])
        gaps = np.abs(pixels - event.mouse_region_x)
        if gaps.min() > _GRAB * scale:
            return False
        cue, self._setting, self._frame = handles[int(gaps.argmin())]
        self._kind, self._at = cue.kind, cue.at
        lists.select(anchor, cue.kind, cue.at)
        return True

    def _set(self, anchor: Object, frame: int) -> None:
        dragging.set_frame(getattr(settings_of(anchor), self._kind)[self._at], self._setting, frame)

    def drag(self, context: Context, event: Event, anchor: Object) -> None:
        self._set(anchor, round(context.region.view2d.region_to_view(event.mouse_region_x, 0)[0]))

    def put_back(self, anchor: Object) -> None:
        self._set(anchor, self._frame)


def register() -> None:
    if config := bpy.context.window_manager.keyconfigs.addon:
        keymap = config.keymaps.new(name="Time Scrub")
        name = MOTION_MATCHING_OT_drag_frame.bl_idname
        _keymap_items.append((keymap, keymap.keymap_items.new(name, "LEFTMOUSE", "PRESS")))


def unregister() -> None:
    while _keymap_items:
        keymap, item = _keymap_items.pop()
        keymap.keymap_items.remove(item)
