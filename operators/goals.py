"""The lists of marks and tag ranges."""

from bpy.types import Context, Object

from .. import api
from ..scene import revisions
from ..scene.character import frame_rate
from ..scene.settings import settings_of
from .base import CharacterOperator, scene_of
from .entries import remove_active

_SPACING = 3.0  # seconds: the length of a new tag range, and the time to a new mark


class MOTION_MATCHING_OT_add_mark(CharacterOperator):
    """Add a mark at the 3D cursor, on the current frame or else after the last mark"""

    bl_idname = "motion_matching.add_mark"
    bl_label = "Add Mark"

    def run(self, context: Context, anchor: Object) -> None:
        scene, settings = scene_of(context), settings_of(anchor)
        frame, taken = scene.frame_current, [mark.frame for mark in settings.marks]
        if frame <= scene.frame_start or frame in taken:
            frame = max([scene.frame_start, *taken]) + round(_SPACING * frame_rate(scene))
        api.add_mark(anchor, frame, scene.cursor.location[:])
        settings.active_mark = len(settings.marks) - 1


class MOTION_MATCHING_OT_remove_mark(CharacterOperator):
    """Remove the selected mark"""

    bl_idname = "motion_matching.remove_mark"
    bl_label = "Remove Mark"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        settings = settings_of(anchor)
        return "" if 0 <= settings.active_mark < len(settings.marks) else "No mark is selected"

    def run(self, context: Context, anchor: Object) -> None:
        remove_active(settings_of(anchor), "marks", "active_mark")
        revisions.touch_goal(settings_of(anchor))


class MOTION_MATCHING_OT_add_tag_range(CharacterOperator):
    """Ask for tagged clips, such as a crouch, for some frames from the current one"""

    bl_idname = "motion_matching.add_tag_range"
    bl_label = "Add Tag Range"

    def run(self, context: Context, anchor: Object) -> None:
        start, settings = context.scene.frame_current, settings_of(anchor)
        api.add_tag_range(
            anchor, "", start, start + round(_SPACING * frame_rate(scene_of(context)))
        )
        settings.active_tag_range = len(settings.tag_ranges) - 1


class MOTION_MATCHING_OT_remove_tag_range(CharacterOperator):
    """Remove the selected tag range"""

    bl_idname = "motion_matching.remove_tag_range"
    bl_label = "Remove Tag Range"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        settings = settings_of(anchor)
        selected = 0 <= settings.active_tag_range < len(settings.tag_ranges)
        return "" if selected else "No tag range is selected"

    def run(self, context: Context, anchor: Object) -> None:
        remove_active(settings_of(anchor), "tag_ranges", "active_tag_range")
        revisions.touch_goal(settings_of(anchor))


CLASSES = (
    MOTION_MATCHING_OT_add_mark,
    MOTION_MATCHING_OT_remove_mark,
    MOTION_MATCHING_OT_add_tag_range,
    MOTION_MATCHING_OT_remove_tag_range,
)
