"""Looking before baking."""

from functools import partial

import bpy
from bpy.types import Context, Object

from ...api import previewing
from ...core.jobs import Job
from ...scene.character import character_of
from ...scene.previews import preview
from ...scene.previews.preview_takes import Request
from ...scene.settings import decided, settings_of
from ..bake import bake_range, missing_goal
from ..base import CharacterJobOperator


def _as_the_bake_panel_says(uid: int) -> Request:
    # Found afresh on each call, since undo invalidates a reference.
    anchor = next(own for own in bpy.data.objects if own.session_uid == uid)
    settings = settings_of(anchor)
    return Request(*bake_range(anchor), decided(settings.join), settings.loop)


class MOTION_MATCHING_OT_preview_take(CharacterJobOperator):
    """Show the take on the timeline without baking it, or end that. It follows your edits"""

    bl_idname = "motion_matching.preview_take"
    bl_label = "Preview"
    bl_options = set()  # it changes nothing that lasts, so there is nothing to undo

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return "" if preview.is_active(anchor) else missing_goal(anchor)

    def work(self, context: Context, anchor: Object) -> Job[str | None]:
        if previewing.is_previewing(anchor):
            previewing.end_preview(anchor)
            return None
        ask = partial(_as_the_bake_panel_says, anchor.session_uid)
        shot = yield from preview.start(character_of(anchor), ask)
        return shot.report.summary()


class MOTION_MATCHING_OT_check_coverage(CharacterJobOperator):
    """Compare what the clips can do with what the goal asks for"""

    bl_idname = "motion_matching.check_coverage"
    bl_label = "Check Coverage"
    bl_options = set()

    def work(self, context: Context, anchor: Object) -> Job[str | None]:
        return (yield from previewing.coverage_job(anchor)).summary()
