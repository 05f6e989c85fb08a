"""One list of all that the character does, in order, and the settings of the selected entry."""

from typing import Any

from bpy.types import Context, Menu, Object, UILayout

from ..api.internal import lists
from ..scene.character import character_of
from ..scene.cues import Cue, cues_in_order
from .base import draw_props, short_name, switched

_ICONS: dict[str, Any] = {"marks": "MARKER_HLT", "looks": "HIDE_OFF", "layers": "NLA"}


class MOTION_MATCHING_MT_add_cue(Menu):
    bl_label = "Add"
    bl_description = "Have the character do something"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("motion_matching.place_marks", icon="RESTRICT_SELECT_OFF")
        layout.operator("motion_matching.add_mark", text="Mark at Cursor", icon=_ICONS["marks"])
        layout.operator("motion_matching.add_beat", text="Beat...", icon="ACTION")
        layout.operator("motion_matching.add_look", text="Look", icon=_ICONS["looks"])
        layout.operator("motion_matching.add_layer", text="Layer...", icon=_ICONS["layers"])
        layout.separator()
        layout.operator("motion_matching.shift_time", text="Shift Time...", icon="TIME")


def draw_cues(layout: UILayout, anchor: Object, settings: Any) -> None:
    column, selected = layout.column(align=True), lists.selected(anchor, settings.active_list)
    if cues := cues_in_order(settings):
        rows = column.box().column(align=True)
        rows.scale_y = 0.9
        for cue in cues:
            _draw_row(rows.row(align=True), cue, cue.entry == selected)
    row = column.row(align=True)
    row.menu("MOTION_MATCHING_MT_add_cue", text="Add", icon="ADD")
    row.operator("motion_matching.add_crowd", icon="COMMUNITY")
    if selected:
        row.operator("motion_matching.remove_cue", text="", icon="REMOVE")


def draw_selected_cue(layout: UILayout, anchor: Object, settings: Any) -> None:
    draw = {"marks": _draw_mark, "looks": _draw_look, "layers": _draw_layer}
    draw[settings.active_list](layout.column(), lists.selected(anchor, settings.active_list))


def _draw_row(row: UILayout, cue: Cue, selected: bool) -> None:
    is_beat = cue.kind == "marks" and cue.entry.is_beat
    row.alignment = "LEFT"
    button = row.operator(
        "motion_matching.select_cue",
        text=f"{_when(cue)}  {describe(cue)}",
        icon="ACTION" if is_beat else _ICONS[cue.kind],
        emboss=selected,
        depress=selected,
        translate=False,
    )
    button.kind, button.index = cue.kind, cue.at


def _when(cue: Cue) -> str:
    entry = cue.entry
    if cue.kind == "marks":
        return str(entry.frame) if entry.use_frame else "Then"
    ends = (str(entry.frame_start) * entry.use_start, str(entry.frame_end) * entry.use_end)
    return "–".join(ends) if any(ends) else "Always"


def describe(cue: Cue) -> str:
    entry = cue.entry
    if cue.kind == "layers":
        return short_name(entry.id_data, entry.action) if entry.action else "Layer"
    if cue.kind == "looks":
        return f"Look at {entry.object.name if entry.object else 'a point'}"
    names = [short_name(entry.id_data, clip.action) for clip in entry.clips if clip.action]
    what = names[0] if names else "Beat" if entry.is_beat else "Wait" if entry.hold else "Mark"
    return f"{what} at {entry.object.name}" if entry.object else what


def _draw_mark(layout: UILayout, mark: Any) -> None:
    if mark.is_beat:
        column = layout.column(align=True)
        for index, clip in enumerate(mark.clips):
            row = column.row(align=True)
            row.prop(clip, "action", text="Then" if index else "Clip")
            row.operator("motion_matching.remove_beat_clip", text="", icon="X").index = index
        column.operator("motion_matching.add_beat_clip", text="Then Play...", icon="ADD")
    switched(layout, mark, "use_frame", "frame", "Frame")
    draw_props(layout, mark, "hold", "object")
    if mark.object:
        layout.prop(mark, "use_facing", text="Face as It Does")
    else:
        if mark.is_beat:
            layout.prop(mark, "use_place")
        if mark.use_place:
            layout.prop(mark, "location")
        switched(layout, mark, "use_facing", "facing", "Facing")
    if mark.is_beat:
        layout.prop_search(mark, "bone", character_of(mark.id_data).armature.data, "bones")
        switched(layout, mark, "use_sync", "sync", "Moment")


def _draw_span(layout: UILayout, span: Any) -> None:
    switched(layout, span, "use_start", "frame_start", "Start")
    switched(layout, span, "use_end", "frame_end", "End")


def _draw_look(layout: UILayout, look: Any) -> None:
    draw_props(layout, look, "object", *(() if look.object else ("location",)))
    _draw_span(layout, look)


def _draw_layer(layout: UILayout, layer: Any) -> None:
    draw_props(layout, layer, "action", "part")
    _draw_span(layout, layer)
