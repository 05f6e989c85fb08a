"""Baking, and looking through a take."""

from contextlib import suppress

from bpy.props import IntProperty
from bpy.types import Context, Event, Object

from .. import api
from ..api.internal import frame_rate, lacking_goals, missing_goal, takes
from ..core.errors import counted, listed
from ..core.jobs import Job
from .base import (
    CharacterJobOperator,
    DialogOperator,
    JobOperator,
    ReportingOperator,
    Status,
    required_anchor,
    scene_of,
)

_REPLANNED = 2.0  # seconds either side of the current frame, unless the user sets a range


class MOTION_MATCHING_OT_bake(CharacterJobOperator):
    """Write the character's motion to a new action, which plays without this extension"""

    bl_idname = "motion_matching.bake"
    bl_label = "Bake to Action"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return missing_goal(anchor)

    def work(self, context: Context, anchor: Object) -> Job[str]:
        return (yield from takes.bake_job(anchor)).summary()


class MOTION_MATCHING_OT_bake_shot(JobOperator):
    """Bake every character that has a goal, each after those that it follows or watches"""

    bl_idname = "motion_matching.bake_shot"
    bl_label = "Bake Shot"
    keeps_partial_work = True

    def job(self, context: Context) -> Job[str | None]:
        left_out = [anchor.name for anchor in lacking_goals(context.scene)]
        reports = yield from takes.bake_shot_job()
        warned = sum(bool(report.warnings) for report in reports)
        baked = f"Baked {counted(len(reports), 'character')}"
        message = f"{baked}, {warned} with warnings" if warned else baked
        if not left_out:
            return message
        self.report({"WARNING"}, f"{message}. No goal was found for {listed(left_out)}")
        return None


class MOTION_MATCHING_OT_replan(DialogOperator, CharacterJobOperator):
    """Plan some frames of the take again for the current goal, and keep all the others"""

    bl_idname = "motion_matching.replan"
    bl_label = "Re-plan Range"

    frame_start: IntProperty(name="Start", description="The first frame to plan again")
    frame_end: IntProperty(name="End", description="The last frame to plan again")

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return takes.cannot_replan(anchor)

    def invoke(self, context: Context, event: Event) -> Status:
        scene, reach = context.scene, round(_REPLANNED * frame_rate(scene_of(context)))
        first, last = scene.frame_current - reach, scene.frame_current + reach
        if scene.use_preview_range:
            first, last = scene.frame_preview_start, scene.frame_preview_end
        with suppress(api.MotionMatchingError):  # The job says what is wrong.
            if take := api.get_report(required_anchor(context)):
                first, last = max(first, take.frame_start), min(last, take.frame_end)
                if last <= first:
                    first, last = take.frame_start, take.frame_end
        self.frame_start, self.frame_end = first, last
        return super().invoke(context, event)

    def work(self, context: Context, anchor: Object) -> Job[str]:
        return (yield from takes.replan_job(anchor, self.frame_start, self.frame_end)).summary()


class MOTION_MATCHING_OT_go_to_frame(ReportingOperator):
    """Go to this frame"""

    bl_idname = "motion_matching.go_to_frame"
    bl_label = "Go to Frame"
    bl_options = {"INTERNAL"}
    works_in_play = True

    frame: IntProperty(name="Frame", description="The frame to show")

    def perform(self, context: Context) -> None:
        context.scene.frame_set(self.frame)
