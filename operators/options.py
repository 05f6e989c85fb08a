"""Choices that belong to the interface rather than to a character: `WindowManager.motion_matching`."""

from typing import Any

from bpy.props import BoolProperty, IntProperty, PointerProperty
from bpy.types import Context, PropertyGroup, WindowManager


def _on_use_range(options: Any, context: Context) -> None:
    if options.use_range and options.frame_end <= options.frame_start:
        options.frame_start, options.frame_end = context.scene.frame_start, context.scene.frame_end


class MotionMatchingOptions(PropertyGroup):
    follow_view: BoolProperty(
        name="Follow View", description="Move the view with the character during live play"
    )
    use_range: BoolProperty(
        name="Set Range",
        description="Bake given frames, rather than from the scene's start until the character rests",
        update=_on_use_range,
    )
    frame_start: IntProperty(name="Start", description="The first frame to bake")
    frame_end: IntProperty(name="End", description="The last frame to bake")


def options_of(context: Context) -> Any:
    return context.window_manager.motion_matching  # type: ignore[attr-defined]


CLASSES = (MotionMatchingOptions,)


def register() -> None:
    WindowManager.motion_matching = PointerProperty(type=MotionMatchingOptions)  # type: ignore[attr-defined]


def unregister() -> None:
    del WindowManager.motion_matching  # type: ignore[attr-defined]
