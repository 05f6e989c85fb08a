"""The preview, and the tools that direct a character by pointing at the ground."""

import bpy

from . import ground_tool
from .draw_path import MOTION_MATCHING_OT_draw_path
from .place_marks import MOTION_MATCHING_OT_place_marks
from .previewing import MOTION_MATCHING_OT_check_coverage, MOTION_MATCHING_OT_preview_take

_CLASSES = (
    MOTION_MATCHING_OT_preview_take,
    MOTION_MATCHING_OT_check_coverage,
    MOTION_MATCHING_OT_draw_path,
    MOTION_MATCHING_OT_place_marks,
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)


def unregister() -> None:
    ground_tool.cancel_all()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
