"""The lists of marks and tag ranges."""

from bpy.types import Context, Object

from .. import api
from ..api.internal import frame_rate, lists, settings_of
from .base import CharacterOperator, RemoveOperator, scene_of

_SPACING = 3.0  # seconds: the length of a new tag range, and the time to a new mark


class MOTION_MATCHING_OT_add_mark(CharacterOperator):
    """Add a mark at the 3D cursor, on the current frame or else after the last mark"""

    bl_idname = "motion_matching.add_mark"
    bl_label = "Add Mark"

    def run(self, context: Context, anchor: Object) -> None:
        scene, settings = scene_of(context), settings_of(anchor)
        frame, taken = scene.frame_current, [m.frame for m in settings.marks if m.use_frame]
        if frame <= scene.frame_start or frame in taken:
            frame = max([scene.frame_start, *taken]) + round(_SPACING * frame_rate(scene))
        api.add_mark(anchor, frame, scene.cursor.location[:])
        lists.select_last(anchor, "marks")


class MOTION_MATCHING_OT_remove_mark(RemoveOperator):
    """Remove the selected mark"""

    bl_idname = "motion_matching.remove_mark"
    bl_label = "Remove Mark"
    entries = "marks"


class MOTION_MATCHING_OT_add_tag_range(CharacterOperator):
    """Ask for tagged clips, such as a crouch, for some frames from the current one"""

    bl_idname = "motion_matching.add_tag_range"
    bl_label = "Add Tag Range"

    def run(self, context: Context, anchor: Object) -> None:
        start, frames = context.scene.frame_current, round(_SPACING * frame_rate(scene_of(context)))
        api.add_tag_range(anchor, "", start, start + frames)
        lists.select_last(anchor, "tag_ranges")


class MOTION_MATCHING_OT_remove_tag_range(RemoveOperator):
    """Remove the selected tag range"""

    bl_idname = "motion_matching.remove_tag_range"
    bl_label = "Remove Tag Range"
    entries = "tag_ranges"
