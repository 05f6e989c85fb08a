"""The overlays in the 3D view, their switches, and the coverage picture."""

import bpy

from . import coverage, overlays, switches

_PANELS = (switches.MOTION_MATCHING_PT_overlays, coverage.MOTION_MATCHING_PT_coverage)


def register() -> None:
    switches.register()
    for cls in _PANELS:
        bpy.utils.register_class(cls)
    overlays.register()


def unregister() -> None:
    overlays.unregister()
    coverage.forget()
    for cls in reversed(_PANELS):
        bpy.utils.unregister_class(cls)
    switches.unregister()
