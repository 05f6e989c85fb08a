"""Choices of the interface, which are not saved: `WindowManager.motion_matching`."""

from typing import Any

from bpy.props import BoolProperty
from bpy.types import Context, PropertyGroup


class MotionMatchingOptions(PropertyGroup):
    follow_view: BoolProperty(
        name="Follow View", description="Move the view with the character during live play"
    )


def options_of(context: Context) -> Any:
    return context.window_manager.motion_matching
