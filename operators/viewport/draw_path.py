"""Drawing a character's path by hand."""

import numpy as np
from bpy.types import Context, Event, Object

from ...api.internal import pointing
from ..base import Status
from .ground_tool import GroundTool

_SHORTEST = 20  # pixels; less is a click, and the tool waits for a stroke


class MOTION_MATCHING_OT_draw_path(GroundTool):
    """Drag on the ground to draw a curve for the character to follow"""

    bl_idname = "motion_matching.draw_path"
    bl_label = "Draw Path"
    hints = (
        ("MOUSE_LMB_DRAG", "Draw Path"),
        ("MOUSE_MMB_DRAG", "Rotate View"),
        ("EVENT_ESC", "Cancel"),
    )

    def handle(self, context: Context, event: Event, anchor: Object) -> Status:
        pixel = complex(event.mouse_x, event.mouse_y)
        if event.type == "RIGHTMOUSE" and event.value == "PRESS":
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "PRESS" and self.pointer is not None:
            self.held, self._first, self._reach = True, pixel, 0.0
        if self.held and self.pointer is not None and "MOUSE" in event.type:
            self.stroke.append(self.pointer)
            self._reach = max(self._reach, abs(pixel - self._first))
        if self.held and event.type == "LEFTMOUSE" and event.value == "RELEASE":
            if self._reach >= _SHORTEST:
                pointing.follow_stroke(anchor, np.array(self.stroke))
                return {"FINISHED"}
            self.held, self.stroke = False, []
        return {"RUNNING_MODAL"}
