"""Where the character goes, and trying it out."""

from typing import Any

from bpy.types import Context, Object, UILayout

from ..api.internal import lists
from ..api.internal.live import Play, plays_root_motion
from ..operators.options import options_of
from ..scene.cues import left_out_live
from ..scene.previews import preview
from ..scene.settings import is_driven, settings_of, wanders
from ..scene.shots.goals import missing_goal
from .base import (
    CharacterPanel,
    EntryList,
    Popover,
    draw_props,
    entry_list,
    main_button,
    paragraph,
    quantity,
)
from .character import database_info
from .cues import draw_cues, draw_selected_cue


def _keyable(layout: UILayout) -> UILayout:
    column = layout.column()
    column.use_property_decorate = True
    return column


def _draw_tag_ranges(layout: UILayout, anchor: Object) -> None:
    layout.label(text="Tag Ranges")
    row = layout.row()
    entry_list(row, settings_of(anchor), "tag_range", rows=2)
    column = row.column(align=True)
    column.operator("motion_matching.add_tag_range", text="", icon="ADD")
    column.operator("motion_matching.remove_tag_range", text="", icon="REMOVE")
    if span := lists.selected(anchor, "tag_ranges"):
        layout.prop(span, "tags")
        draw_props(layout.column(align=True), span, "frame_start", "frame_end")


def _draw_speed(context: Context, layout: UILayout, anchor: Object) -> None:
    """While no speed is set, show the one that applies."""
    settings, row = settings_of(anchor), layout.row(align=True, heading="Speed")
    row.prop(settings, "use_speed", text="")
    if settings.use_speed:
        row.prop(settings, "speed", text="")
    elif info := database_info(anchor):
        row.label(text=f"Walk, {quantity(context, info.walk_speed, 'VELOCITY')}")
    else:
        row.label(text="Walk")


def _draw_playing(layout: UILayout, playing: Play) -> None:
    if playing.auditions:
        main_button(layout).operator("motion_matching.end_play", text="Stop", icon="PAUSE")
        return
    row = main_button(layout)
    row.operator("motion_matching.end_play", text="Keep", icon="CHECKMARK").keep = True
    row.operator("motion_matching.end_play", text="Discard", icon="X").keep = False
    layout.label(text=f"Recording, {playing.seconds:.0f} s", icon="REC")


class MOTION_MATCHING_UL_tag_ranges(EntryList):
    def draw_entry(self, context: Context, row: UILayout, span: Any, index: int) -> None:
        row.label(text=span.tags or "No tags", icon="BOOKMARKS")
        frames = row.row()
        frames.alignment = "RIGHT"
        frames.label(text=f"{span.frame_start}–{span.frame_end}")


class MOTION_MATCHING_PT_direct(CharacterPanel):
    bl_label = "Direct"
    bl_order = 2

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        layout.prop(settings, "goal")
        if settings.goal == "CURVE":
            layout.prop(settings, "curve")
        elif settings.goal == "TARGET":
            layout.prop(settings, "target")
            column = layout.column(align=True)
            column.prop(settings, "target_offset", index=0, text="Keep Left")
            column.prop(settings, "target_offset", index=1, text="Ahead")
        elif settings.goal == "AREA":
            draw_props(layout, settings, "area", "wander_seed", "wander_partner")
        if settings.goal == "KEYED":
            column = _keyable(layout).column(align=True)
            column.prop(settings, "desired_velocity", index=0, text="Velocity X")
            column.prop(settings, "desired_velocity", index=1, text="Y")
        else:
            _draw_speed(context, layout, anchor)
        if settings.goal == "MARKS" and not settings.marks:
            main_button(layout).operator("motion_matching.place_marks", icon="MARKER_HLT")
        elif settings.goal in ("LIVE", "CURVE"):
            main_button(layout).operator("motion_matching.draw_path", icon="GREASEPENCIL")
        if Play.current:
            _draw_playing(layout, Play.current)
            if not Play.current.auditions and (note := left_out_live(settings)):
                paragraph(context, layout, note, "INFO")
            return
        row, shown = layout.row(align=True), preview.preview_of(anchor)
        if not (is_driven(settings) and missing_goal(anchor)):
            row.operator("motion_matching.preview_take", icon="TIME", depress=bool(shown))
        text = "Drive" if is_driven(settings) else "Play Live"
        row.operator("motion_matching.preview", text=text, icon="PLAY")
        row.popover("MOTION_MATCHING_PT_live", text="", icon="PREFERENCES")
        draw_cues(layout, anchor, settings)
        if shown and shown.error:
            paragraph(context, layout, shown.error, "ERROR")
        elif shown and shown.progress:
            layout.progress(factor=shown.progress.share, text=shown.progress.text)


class _DirectPanel(CharacterPanel):
    bl_parent_id = "MOTION_MATCHING_PT_direct"
    bl_options = {"DEFAULT_CLOSED"}


class MOTION_MATCHING_PT_cue(_DirectPanel):
    bl_label = "Selected"

    @classmethod
    def applies(cls, context: Context, anchor: Object) -> bool:
        return bool(lists.selected(anchor, settings_of(anchor).active_list))

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        draw_selected_cue(layout, anchor, settings)


class MOTION_MATCHING_PT_manner(_DirectPanel):
    bl_label = "Facing, Ground & Tags"

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        layout.prop(settings, "facing")
        if settings.facing == "FIXED":
            _keyable(layout).prop(settings, "facing_angle")
        elif settings.facing == "OBJECT":
            layout.prop(settings, "facing_object")
        draw_props(layout, settings, "environment", "ground", "in_crowd", "tags")
        _draw_tag_ranges(layout, anchor)


class MOTION_MATCHING_PT_live(Popover):
    bl_label = "Live Play"
    bl_description = "How live play behaves"

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        layout.use_property_split = False
        layout.prop(options_of(context), "follow_view")
        column = layout.column(align=True)
        column.enabled = not Play.current
        column.label(text="Always Play With")
        draw_props(column, settings, "matching_enabled", "root_motion_enabled")
        if plays_root_motion(anchor):
            layout.label(text="Plays one clip at a time", icon="INFO")
            return
        draw_props(layout.column(align=True), settings, "prediction_halflife", "search_interval")


class MOTION_MATCHING_PT_crowd(_DirectPanel):
    bl_label = "Crowd"

    @classmethod
    def applies(cls, context: Context, anchor: Object) -> bool:
        return settings_of(anchor).in_crowd and not wanders(settings_of(anchor))

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        layout.prop(settings, "crowd_delay")
        if settings.goal == "CURVE":
            draw_props(layout, settings, "crowd_lane", "crowd_trim")
        elif settings.goal == "TARGET":
            layout.prop(settings, "crowd_offset")
