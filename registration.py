"""Everything that the add-on adds to Blender, in one place."""

from typing import Any

import bpy
from bpy.props import PointerProperty
from bpy.types import Action, Object, WindowManager

from .cli import blender_command
from .operators import (
    bake,
    base,
    characters,
    clips,
    conversion,
    crowds,
    cues,
    dragging,
    exporting,
    features,
    feet,
    goals,
    options,
    retargeting,
)
from .operators.live import play
from .operators.viewport import draw_path, place_marks, previewing
from .panels import bake as bake_panels
from .panels import body_parts, menus
from .panels import character as character_panels
from .panels import clips as clip_panels
from .panels import cues as cue_panels
from .panels import direct as direct_panels
from .panels.viewport import coverage, gizmos, overlays, switches, timeline
from .scene import lifecycle, settings, stored_take

_MODULES = (
    *(settings, stored_take, options, characters, clips, goals, play, bake, crowds, conversion),
    *(cues, dragging, cue_panels, gizmos),
    *(exporting, features, feet, retargeting, previewing, draw_path, place_marks),
    *(menus, character_panels, body_parts, clip_panels, direct_panels, bake_panels),
    *(switches, coverage),
)
# Those modules' Blender classes, in the order in which they are defined.
_CLASSES: list[Any] = [
    cls
    for module in _MODULES
    for name, cls in vars(module).items()
    if name.startswith(("MotionMatching", "MOTION_MATCHING_")) and cls.__module__ == module.__name__
]
_POINTERS: list[tuple[Any, str, Any, Any]] = [  # owner, name, type and override flags
    (Object, "motion_matching", settings.MotionMatchingSettings, {"LIBRARY_OVERRIDABLE"}),
    (Action, "motion_matching", stored_take.MotionMatchingTake, set()),
    (WindowManager, "motion_matching", options.MotionMatchingOptions, set()),
    (WindowManager, "motion_matching_view", switches.MotionMatchingView, set()),
]
_HOOKS = (base, lifecycle, menus, overlays, timeline, dragging, blender_command)


def register() -> None:
    if hasattr(Object, "motion_matching"):
        return
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for owner, name, kind, override in _POINTERS:
        setattr(owner, name, PointerProperty(type=kind, name="Motion Matching", override=override))  # type: ignore[func-returns-value]
    for module in _HOOKS:
        module.register()


def unregister() -> None:
    if not hasattr(Object, "motion_matching"):
        return
    for operator in list(base.running):
        operator.cancel(bpy.context)
    for module in reversed(_HOOKS):
        module.unregister()
    for owner, name, _, _ in _POINTERS:
        delattr(owner, name)
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
