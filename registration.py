"""Everything that the add-on adds to Blender, in one place."""

from bpy.types import Object

from .scene import handlers, settings, stored_take

_MODULES = (settings, stored_take, handlers)


def _is_registered() -> bool:
    return hasattr(Object, "motion_matching")


def register() -> None:
    if not _is_registered():
        for module in _MODULES:
            module.register()


def unregister() -> None:
    if _is_registered():
        for module in reversed(_MODULES):
            module.unregister()
