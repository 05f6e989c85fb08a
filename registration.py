"""Everything that the add-on adds to Blender, in one place."""

from typing import Any

import bpy
from bpy.types import Object

from .cli import blender_command
from .operators import bake, base, characters, clips, conversion, crowds, exporting, goals, options
from .operators import viewport as viewport_operators
from .operators.live import play
from .panels import bake as bake_panels
from .panels import character as character_panels
from .panels import clips as clip_panels
from .panels import direct as direct_panels
from .panels import menus
from .panels import viewport as viewport_panels
from .scene import lifecycle, settings, stored_take

_OPERATORS = (options, characters, clips, goals, play, bake, crowds, conversion, exporting)
_PANELS = (menus, character_panels, clip_panels, direct_panels, bake_panels)
_CLASSES: list[Any] = [cls for module in (*_OPERATORS, *_PANELS) for cls in module.CLASSES]
_DATA = (settings, stored_take, lifecycle)
# These need the classes.
_INTERFACE = (options, menus, viewport_operators, viewport_panels, blender_command)


def _is_registered() -> bool:
    return hasattr(Object, "motion_matching")


def register() -> None:
    if _is_registered():
        return
    for module in _DATA:
        module.register()
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for module in _INTERFACE:
        module.register()


def unregister() -> None:
    if not _is_registered():
        return
    base.cancel_jobs()
    play.cancel_all()
    for module in reversed(_INTERFACE):
        module.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
    for module in reversed(_DATA):
        module.unregister()
