"""Looking before baking."""

from bpy.types import Context, Object

from ...api import previewing
from ...core.jobs import Job
from ..base import CharacterJobOperator


class MOTION_MATCHING_OT_preview_take(CharacterJobOperator):
    """Show the take on the timeline without baking it, or end that. It follows your edits"""

    bl_idname = "motion_matching.preview_take"
    bl_label = "Preview"
    bl_options: set[str] = set()  # it changes nothing that lasts, so there is nothing to undo

    def work(self, context: Context, anchor: Object) -> Job[str | None]:
        if previewing.is_previewing(anchor):
            previewing.end_preview(anchor)
            return None
        return (yield from previewing.start_preview_job(anchor)).summary()


class MOTION_MATCHING_OT_check_coverage(CharacterJobOperator):
    """Compare what the clips can do with what the goal asks for"""

    bl_idname = "motion_matching.check_coverage"
    bl_label = "Check Coverage"
    bl_options: set[str] = set()

    def work(self, context: Context, anchor: Object) -> Job[str | None]:
        return (yield from previewing.coverage_job(anchor)).summary()
