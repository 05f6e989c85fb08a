"""What Blender's windows are doing, and asking them to redraw."""

from contextlib import suppress
from typing import Any

import bpy
from bpy.types import Window


def modal_operators(window: Window) -> list[Any]:
    """The topmost first."""
    found = []
    # A disabled add-on's stays listed until the next event: unreadable, or in Blender 5 as None.
    for operator in filter(None, window.modal_operators):
        with suppress(ValueError):
            if operator.bl_idname:
                found.append(operator)
    return found


def blender_is_busy() -> bool:
    """Whether a render, a transform or a job is using data that a new preview would change."""
    for window in bpy.context.window_manager.windows:
        for operator in modal_operators(window):
            holds_data = getattr(operator, "holds_data", hasattr(operator, "job"))
            if holds_data or operator.bl_idname.startswith("TRANSFORM"):
                return True
    return is_rendering()


def is_rendering() -> bool:
    app: Any = bpy.app
    return app.is_job_running("RENDER")


def redraw_viewports() -> None:
    """The timelines too, which show a character's cues."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "DOPESHEET_EDITOR"):
                area.tag_redraw()
