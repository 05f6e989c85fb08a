"""Getting clips; the clip list, each clip's settings, and how frames are matched."""

from fnmatch import fnmatch
from typing import Any

from bpy.props import EnumProperty
from bpy.types import Context, Object, UILayout

from ..api.internal import lists
from ..api.internal.clip_list import clip_info, is_in_use, is_refused
from ..api.internal.live import Play
from ..core.clips.features import BONE_GROUPS, GROUPS
from ..operators.characters import import_notes
from ..scene.character import character_of
from ..scene.clips import building
from ..scene.settings import settings_of
from .base import (
    ICON,
    CharacterPanel,
    EntryList,
    Popover,
    draw_props,
    entry_list,
    figure,
    main_button,
    paragraph,
    quantity,
    short_name,
    switched,
    text_width,
    ui_scale,
)
from .character import database_info

_BESIDE_NAME, _GAP = 130, 10  # pixels at a scale of one: the rest of the sidebar, and between texts
_SHOWN = [
    ("ALL", "All", "Show every clip"),
    ("USED", "Used", "Show the clips that may play"),
    ("LEFT_OUT", "Left Out", "Show the clips that are left out"),
]


def _name(clip: Any) -> str:
    return clip.action.name if clip.action else clip.name


class MOTION_MATCHING_UL_clips(EntryList):
    shown: EnumProperty(name="Show", description="Which clips to list", items=_SHOWN)

    def draw_entry(self, context: Context, row: UILayout, clip: Any, index: int) -> None:
        if not clip.action:
            row.label(text=f"{clip.name} (deleted)", icon="ERROR")
            return
        info = clip_info(clip.id_data, clip)
        used = is_in_use(clip, info)
        box: Any = "CHECKBOX_HLT" if used else "CHECKBOX_DEHLT"
        row.operator("motion_matching.toggle_clip", text="", icon=box, emboss=False).index = index
        text = row.row(align=True)
        text.active = used
        room = context.region.width - _BESIDE_NAME * ui_scale()
        name, listed = clip.action.name, settings_of(clip.id_data).clips
        if text_width(max(map(_name, listed), key=len)) > room:
            name = short_name(clip.id_data, clip.action)
            text.label(text=name, translate=False)
        else:
            text.prop(clip.action, "name", text="", emboss=False)
        if info:
            _draw_facts(context, text, info, used, room - text_width(name))
        playing = Play.current and Play.current.clip == clip.action.session_uid
        play: Any = "PAUSE" if playing else "PLAY"
        row.operator("motion_matching.audition", text="", icon=play, emboss=False).index = index

    def draw_filter(self, context: Context, layout: UILayout) -> None:
        row = layout.row(align=True)
        row.prop(self, "filter_name", text="", icon="VIEWZOOM", placeholder="Name or tag")
        row.prop(self, "use_filter_sort_alpha", text="")
        layout.row().prop(self, "shown", expand=True)

    def filter_items(self, context: Context, settings: Any, name: str) -> tuple[Any, Any]:
        clips, pattern, flags = getattr(settings, name), f"*{self.filter_name.lower()}*", []
        for clip in clips:
            info = clip_info(settings.id_data, clip)
            words = (_name(clip), clip.tags, *(info.tags if info else ()))
            wanted = self.shown == "ALL" or (self.shown == "USED") == is_in_use(clip, info)
            found = any(fnmatch(word.lower(), pattern) for word in words)
            flags.append(self.bitflag_filter_item if wanted and found else 0)
        if self.use_filter_sort_alpha:
            ranks: list[Any] = [_name(clip).lower() for clip in clips]
        else:  # A pack's attacks and dances must not bury its walk.
            ranks = [is_refused(clip_info(settings.id_data, clip)) for clip in clips]
        ranked = sorted(range(len(clips)), key=ranks.__getitem__)
        return flags, sorted(range(len(clips)), key=ranked.__getitem__)


def _draw_facts(context: Context, row: UILayout, info: Any, used: bool, room: float) -> None:
    """As many as fit in the pixels that a clip's name leaves."""
    speed = quantity(context, info.speed, "VELOCITY") if info.speed and used else ""
    texts, room = list[str](), room - ICON * ui_scale()
    if room < 0:
        return
    for text in filter(None, (speed, " ".join(info.tags))):
        room -= text_width(text) + _GAP * ui_scale()
        texts += [text] * (room > 0)
    facts = row.row(align=True)
    facts.alignment = "RIGHT"
    for text in reversed(texts):
        facts.label(text=text, translate=False)
    facts.label(icon=_badge(info))


def _badge(info: Any) -> Any:
    if info.notes or is_refused(info):
        return "INFO"
    return "BOOKMARKS" if info.only_when_asked else "FILE_REFRESH" if info.loops else "BLANK1"


def _cannot_walk(anchor: Object) -> bool:
    database = database_info(anchor)
    return not database.fastest_speed if database else len(settings_of(anchor).clips) <= 1


class MOTION_MATCHING_PT_get_clips(CharacterPanel):
    """A step only until there is a walk. The list comes last, to leave room for the report."""

    bl_label = "Get Clips"
    bl_order = 1

    @classmethod
    def applies(cls, context: Context, anchor: Object) -> bool:
        return not settings_of(anchor).clips or _cannot_walk(anchor)

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        paragraph(context, layout, "Clips of any skeleton will do.")
        main_button(layout).operator("motion_matching.add_starter_clips", icon="ARMATURE_DATA")
        column = layout.column(align=True)
        column.operator("motion_matching.import_clips", icon="IMPORT")
        column.operator(
            "motion_matching.take_clips_from", text="Take Clips From...", icon="PASTEDOWN"
        )
        if not settings.clips:
            column.operator(
                "motion_matching.build_database", text="Use Its Own Actions", icon="ACTION"
            )


class MOTION_MATCHING_PT_clips(CharacterPanel):
    bl_label = "Clips"
    bl_order = 4

    @classmethod
    def applies(cls, context: Context, anchor: Object) -> bool:
        return bool(settings_of(anchor).clips)

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        column = layout.column(align=True)
        entry_list(column, settings, "clip", rows=4, maxrows=6)
        row = column.row(align=True)
        row.operator("motion_matching.import_clips", icon="IMPORT")
        row.operator("motion_matching.add_clip", text="", icon="ADD")
        row.operator("motion_matching.remove_clip", text="", icon="REMOVE")
        row.menu("MOTION_MATCHING_MT_clips", text="", icon="DOWNARROW_HLT")
        row.popover("MOTION_MATCHING_PT_matching", text="", icon="PREFERENCES")

        clip = lists.selected(anchor, "clips")
        if info := clip and clip_info(anchor, clip):
            if info.excluded and not is_in_use(clip, info):
                paragraph(context, layout, f'"{_name(clip)}" is left out: {info.excluded}.', "INFO")
            elif info.only_when_asked:
                paragraph(context, layout, "Plays only for its tag.", "BOOKMARKS")
            for note in info.notes:
                paragraph(context, layout, f"{note[:1].upper()}{note[1:]}.", "INFO")
        database = database_info(anchor)
        if building.is_outdated(anchor):
            text = "Update Database" if database else "Build Database"
            layout.operator("motion_matching.build_database", text=text, icon="FILE_REFRESH")
        elif database:
            for warning in database.warnings:
                if warning != database.feet_doubt:  # The Character panel has that one.
                    paragraph(context, layout, warning, "ERROR")


class MOTION_MATCHING_PT_clip(CharacterPanel):
    bl_label = "Selected Clip"
    bl_parent_id = "MOTION_MATCHING_PT_clips"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def applies(cls, context: Context, anchor: Object) -> bool:
        return bool(lists.selected(anchor, "clips"))

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        clip = lists.selected(anchor, "clips")
        info = clip_info(anchor, clip)
        if clip.action:
            layout.row().prop(clip.action, "name", text="")
        if info and info.seconds:
            column = layout.box().column(align=True)
            figure(column, "Length", f"{info.seconds:.1f} s" + ", loops" * info.loops)
            speed = quantity(context, info.speed, "VELOCITY")
            figure(column, "In Place" if info.in_place else "Speed", speed)
            figure(column, "Tags", " ".join(info.tags))
        draw_props(layout, clip, "action", "use", "loop", "tags")
        layout.prop(clip, "bias", slider=True)
        layout.prop(clip, "frame_rate")
        switched(layout, clip, "use_speed", "speed", "Speed")
        layout.prop(clip, "use_trim")
        if clip.use_trim:
            draw_props(layout.column(align=True), clip, "trim_start", "trim_end")


class MOTION_MATCHING_PT_import_notes(CharacterPanel):
    bl_label = "Last Import"
    bl_parent_id = "MOTION_MATCHING_PT_clips"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def applies(cls, context: Context, anchor: Object) -> bool:
        return bool(import_notes.get(anchor.session_uid))

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        for note in import_notes[anchor.session_uid]:
            paragraph(context, layout, note)


class MOTION_MATCHING_PT_matching(Popover):
    bl_label = "Matching"
    bl_description = "Mirroring, leaning, and what counts when frames are compared"

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        layout.prop(settings, "mirror")
        layout.prop(settings, "lean", slider=True)
        column = layout.column(align=True)
        column.use_property_split = False
        column.label(text="Weights")
        used = [name for name in GROUPS if settings.feature_bones or name not in BONE_GROUPS]
        draw_props(column, settings, *used)
        _draw_features(layout, anchor, settings)


def _draw_features(layout: UILayout, anchor: Object, settings: Any) -> None:
    bones, column = character_of(anchor).armature.data, layout.column(align=True)
    column.label(text="Extra Bones")
    for index, entry in enumerate(settings.feature_bones):
        row = column.row(align=True)
        row.prop_search(entry, "bone", bones, "bones", text="")
        row.operator("motion_matching.remove_feature_bone", text="", icon="X").index = index
    column.operator("motion_matching.add_feature_bone", text="Add Bone")

    column = layout.column(align=True)
    column.label(text="Horizons" if settings.horizons else "Horizons: 0.33, 0.67 and 1 s")
    for index, entry in enumerate(settings.horizons):
        row = column.row(align=True)
        row.prop(entry, "seconds", text="")
        row.operator("motion_matching.remove_horizon", text="", icon="X").index = index
    text = "Add Horizon" if settings.horizons else "Choose Horizons"
    column.operator("motion_matching.add_horizon", text=text)
