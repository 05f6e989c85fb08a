"""The last step: baking, and the take's report."""

from typing import Any

from bpy.types import Context, Object, UILayout

from .. import api
from ..api.internal.characters import crowd_members, is_directed_alone
from ..api.internal.live import Play
from ..core.takes.report import figure_texts
from ..operators.base import scene_of
from ..scene.inspection.shown_take import unbaked_recording
from ..scene.previews import preview
from ..scene.settings import is_driven
from ..scene.shots.goals import missing_goal
from .base import CharacterPanel, Popover, draw_props, figure, main_button, paragraph

_MOST_WARNINGS = 5
_GO_TO_FRAME = "motion_matching.go_to_frame"


def _report(anchor: Object) -> api.Report | None:
    """The preview's report, or else the playing take's, unless a newer recording waits."""
    if shown := preview.preview_of(anchor):
        return shown.draft.solved.report
    return None if unbaked_recording(anchor) else api.get_report(anchor)


class MOTION_MATCHING_PT_bake(CharacterPanel):
    bl_label = "Bake"
    bl_order = 3

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        missing = missing_goal(anchor)
        if is_driven(settings) and not missing and not Play.current:
            row = layout.row(align=True)
            driven = "LIVE" if settings.method == "LIVE" else "AUTO"
            row.use_property_split = False
            row.prop_enum(settings, "method", driven, text="As Driven")
            row.prop_enum(settings, "method", "PLANNED", text="Re-planned")
        several = sum(map(is_directed_alone, scene_of(context).objects)) > 1
        row = main_button(layout)
        row.operator(
            "motion_matching.bake", text="Bake" if several else "Bake to Action", icon="ACTION"
        )
        if several:
            row.operator("motion_matching.bake_shot", icon="SEQUENCE")
        row.popover("MOTION_MATCHING_PT_bake_options", text="", icon="PREFERENCES")
        if crowd_members(scene_of(context)):
            main_button(layout).operator("motion_matching.bake_crowd", icon="COMMUNITY")
        try:
            report = _report(anchor)
        except api.MotionMatchingError as error:
            paragraph(context, layout, str(error), "ERROR")
            return
        if report and not preview.is_active(anchor):
            row = layout.row(align=True)
            row.operator("motion_matching.replan", text="Re-plan...", icon="FILE_REFRESH")
            row.operator("motion_matching.export_take", text="Export...", icon="EXPORT")
        elif missing:
            paragraph(context, layout, f"{missing}.", "INFO")


class MOTION_MATCHING_PT_report(CharacterPanel):
    bl_label = "Report"
    bl_parent_id = "MOTION_MATCHING_PT_bake"

    @classmethod
    def applies(cls, context: Context, anchor: Object) -> bool:
        try:
            # During live play it would describe a take that is not on screen.
            return not Play.current and bool(_report(anchor))
        except api.MotionMatchingError:
            return False

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        report = _report(anchor)
        assert report
        for span in report.warning_spans[:_MOST_WARNINGS]:
            box = layout.box()
            paragraph(context, box, span.text, "ERROR")
            box.operator(_GO_TO_FRAME, text=f"Go to Frame {span.first}").frame = span.first
        if (more := len(report.warning_spans) - _MOST_WARNINGS) > 0:
            layout.label(text=f"And {more} more, marked on the path")
        column = layout.column(align=True)
        column.scale_y = 0.85
        figure(column, "Frames", f"{report.frame_start}–{report.frame_end}")
        figure(column, "Cuts", f"{len(report.cuts)}, {report.cuts_per_second:.1f} a second")
        for label, text in figure_texts(report).items():
            figure(column, label, text)
        if report.worst_frames:
            column = layout.column(align=True)
            column.label(text="Worst Frames")
            for frame, text in report.worst_frames:
                column.operator(_GO_TO_FRAME, text=f"{frame}: {text}").frame = frame


class MOTION_MATCHING_PT_bake_options(Popover):
    bl_label = "Bake Options"
    bl_description = "The method, the travel, the range and more"

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        draw_props(layout, settings, "method", "travel", "foot_lock", "use_range")
        if settings.use_range:
            draw_props(layout.column(align=True), settings, "frame_start", "frame_end")
        layout.prop(settings, "join")
        draw_props(layout.column(align=True), settings, "loop", "push_to_nla")
        layout.prop(settings, "tolerance")
