"""Choices of the interface, which are not saved: `WindowManager.motion_matching`."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty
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
        description="Bake given frames, rather than from the scene's start to the goal's end",
        update=_on_use_range,
    )
    frame_start: IntProperty(name="Start", description="The first frame to bake")
    frame_end: IntProperty(name="End", description="The last frame to bake")
    join: EnumProperty(
        name="Join",
        description="Start from the character's own animation, and end in it",
        items=[
            ("AUTO", "Auto", "Join any animation of your own that lies outside the range"),
            ("ON", "On", "Join whatever plays, even a clip or an earlier take"),
            ("OFF", "Off", "Make a take that stands alone"),
        ],
    )
    loop: BoolProperty(name="Loop", description="Make one seamless lap of a closed path")
    push_to_nla: BoolProperty(
        name="Push to NLA", description="Put the take on a new NLA track, rather than assigning it"
    )
    tolerance: FloatProperty(
        name="Reduce Keys",
        description="Drop keys while every bone stays within this distance. Zero keeps them all",
        min=0,
        soft_max=0.02,
        step=0.1,
        precision=4,
        subtype="DISTANCE",
    )


def options_of(context: Context) -> Any:
    return context.window_manager.motion_matching


CLASSES = (MotionMatchingOptions,)


def register() -> None:
    WindowManager.motion_matching = PointerProperty(type=MotionMatchingOptions)  # type: ignore[attr-defined, func-returns-value]


def unregister() -> None:
    del WindowManager.motion_matching  # type: ignore[attr-defined]
