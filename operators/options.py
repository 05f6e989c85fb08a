"""Choices of the interface, which are not saved: `WindowManager.motion_matching`."""

from typing import Any

from bpy.props import BoolProperty, PointerProperty
from bpy.types import Context, PropertyGroup, WindowManager


class MotionMatchingOptions(PropertyGroup):
    follow_view: BoolProperty(
        name="Follow View", description="Move the view with the character during live play"
    )


def options_of(context: Context) -> Any:
    return context.window_manager.motion_matching


CLASSES = (MotionMatchingOptions,)


def register() -> None:
    WindowManager.motion_matching = PointerProperty(type=MotionMatchingOptions)  # type: ignore[attr-defined, func-returns-value]


def unregister() -> None:
    del WindowManager.motion_matching  # type: ignore[attr-defined]
