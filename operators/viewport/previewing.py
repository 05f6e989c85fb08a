"""Looking before baking."""

import bpy
from bpy.types import Context, Object

from ...api import previewing
from ...core.jobs import Job
from ...scene.character import character_of
from ...scene.previews import preview
from ...scene.previews.preview_takes import Request
from ...scene.settings import decided
from ..bake import missing_goal
from ..base import CharacterJobOperator
from ..options import options_of


def _as_the_bake_panel_says() -> Request:
    options = options_of(bpy.context)
    start, end = (options.frame_start, options.frame_end) if options.use_range else (None, None)
    return Request(start, end, decided(options.join), options.loop)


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
        shot = yield from preview.start(character_of(anchor), _as_the_bake_panel_says)
        return shot.report.summary()


class MOTION_MATCHING_OT_check_coverage(CharacterJobOperator):
    """Compare what the clips can do with what the goal asks for"""

    bl_idname = "motion_matching.check_coverage"
    bl_label = "Check Coverage"
    bl_options = set()

    def work(self, context: Context, anchor: Object) -> Job[str | None]:
        return (yield from previewing.coverage_job(anchor)).summary()
