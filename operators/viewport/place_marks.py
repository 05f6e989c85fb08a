"""Placing marks by clicking."""

from contextlib import suppress

import numpy as np
from bpy.types import Context, Event, Object

from ... import api
from ...core.clips.database import Database
from ...core.errors import MotionMatchingError
from ...core.ground import TICK_RATE, flat
from ...core.routes.mark_timing import time_along, walking_time
from ...scene import revisions
from ...scene.character import character_of, frame_rate
from ...scene.previews import preview
from ...scene.settings import settings_of
from ...scene.shots import goal_sources
from ..active import anchor_of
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
        way = self.stroke[-1] - place
        frame = _frame_for(anchor, self.database, self.start_position, complex(flat(place)))
        api.add_mark(anchor, frame, place.tolist(), facing=way.tolist() if flat(way) else None)
        settings.active_mark = len(settings.marks) - 1
        self._added += 1

    def _remove_last(self, anchor: Object) -> None:
        settings = settings_of(anchor)
        settings.marks.remove(len(settings.marks) - 1)
        settings.active_mark = len(settings.marks) - 1
        revisions.touch_goal(settings)
        self._added -= 1
        if not self._added:
            settings.goal, settings.active_mark = self._before

    def revert(self, context: Context) -> None:
        anchor = anchor_of(context)
        while anchor and self._added:
            self._remove_last(anchor)


def _frame_for(anchor: Object, database: Database, here: complex, place: complex) -> int:
    """When the character passes a place on its curve, or can walk there from its last mark."""
    settings, scene, shot = settings_of(anchor), character_of(anchor).scene, preview.shot_of(anchor)
    since, size = scene.frame_start, database.size
    speed = settings.speed * settings.use_speed or database.speeds().walk or size
    seconds = None
    if settings.goal == "CURVE" and shot and shot.route:
        seconds = int(np.argmin(np.abs(shot.route.position - place))) / TICK_RATE
    elif settings.goal == "CURVE":
        with suppress(MotionMatchingError):
            line = flat(goal_sources.curve_points(settings.curve))
            seconds = time_along(line, place, speed, size)
    if seconds is None:
        last = max(settings.marks, key=lambda mark: mark.frame, default=None)
        if last and last.frame > since:
            where = last.object.matrix_world.translation if last.object else last.location
            since, here = last.frame, complex(*where.xy)
        seconds = walking_time(abs(place - here), speed, size)
    frame = since + max(round(seconds * frame_rate(scene)), 1)
    while any(mark.frame == frame for mark in settings.marks):
        frame += 1
    return frame
