"""Looking before baking."""

from bpy.types import Context, Object

from ... import api
from ...api.internal import missing_goal, takes
from ...core.jobs import Job
from ..base import CharacterJobOperator


class MOTION_MATCHING_OT_preview_take(CharacterJobOperator):
    """Show the take on the timeline without baking it, or end that. It follows your edits"""

    bl_idname = "motion_matching.preview_take"
    bl_label = "Preview"
    bl_options = set()  # it changes nothing that lasts, so there is nothing to undo

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return "" if api.is_previewing(anchor) else missing_goal(anchor)

    def work(self, context: Context, anchor: Object) -> Job[str | None]:
        if api.is_previewing(anchor):
            api.end_preview(anchor)
            return None
        return (yield from takes.start_preview_job(anchor)).summary()


class MOTION_MATCHING_OT_check_coverage(CharacterJobOperator):
    """Compare what the clips can do with what the goal asks for"""

    bl_idname = "motion_matching.check_coverage"
    bl_label = "Check Coverage"
    bl_options = set()

    def work(self, context: Context, anchor: Object) -> Job[str | None]:
        return (yield from api.coverage_job(anchor)).summary()
