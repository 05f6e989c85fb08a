"""The first step: who the character is, and what was found in its rig."""

from typing import Any
from weakref import WeakKeyDictionary

from bpy.types import Context, Object, UILayout

from ..api.clips import DatabaseInfo, describe
from ..operators.active import anchor_of
from ..scene.character import character_of
from ..scene.clips import building
from ..scene.clips.builds import MatchingBuild
from ..scene.settings import settings_of
from .base import CharacterPanel, SidebarPanel, figure, paragraph, problem_with, quantity

_described: WeakKeyDictionary[MatchingBuild, DatabaseInfo] = WeakKeyDictionary()


def database_info(anchor: Object) -> DatabaseInfo | None:
    build = building.latest(anchor)
    if build and build not in _described:
        _described[build] = describe(build)
    return _described[build] if build else None


class MOTION_MATCHING_PT_character(SidebarPanel):
    bl_label = "Character"
    bl_order = 0

    def draw(self, context: Context) -> None:
        layout, anchor = self.layout, anchor_of(context)
        assert layout
        if not anchor:
            paragraph(context, layout, "Select an armature, or start from clip files or the demo.")
            column = layout.column()
            column.scale_y = 1.3
            column.operator("motion_matching.import_clips", icon="IMPORT")
            column.operator("motion_matching.add_demo_character", icon="OUTLINER_OB_ARMATURE")
            column.operator("motion_matching.add_demo_scene", icon="SCENE_DATA")
            return
        row = layout.row(align=True)
        row.prop(anchor, "name", text="", icon="OUTLINER_OB_ARMATURE")
        row.menu("MOTION_MATCHING_MT_character", text="", icon="DOWNARROW_HLT")
        if problem := problem_with(anchor):
            paragraph(context, layout, problem, "ERROR")
        elif (info := database_info(anchor)) and info.feet_doubt and not settings_of(anchor).feet:
            _draw_doubt(context, layout.box(), info)


def _draw_doubt(context: Context, layout: UILayout, info: DatabaseInfo) -> None:
    """What was assumed about the feet, and a button for each way to settle it."""
    paragraph(context, layout, info.feet_doubt, "QUESTION")
    column = layout.column(align=True)
    _choice(column, "ASSUMED", "Keep These")
    if other := info.next_best_feet:
        added = [name for name in other if name not in info.feet]
        dropped = [name for name in info.feet if name not in other]
        verb = "Use" if added and dropped else "Add" if added else "Leave Out"
        _choice(column, "NEXT_BEST", f"{verb} {', '.join(added or dropped)}")
    _choice(column, "SELECTED", "Use Selected Bones")


def _choice(layout: UILayout, source: str, text: str) -> None:
    layout.operator("motion_matching.choose_feet", text=text).source = source


class MOTION_MATCHING_PT_rig(CharacterPanel):
    bl_label = "Rig"
    bl_parent_id = "MOTION_MATCHING_PT_character"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_for(self, context: Context, layout: UILayout, anchor: Object, settings: Any) -> None:
        bones, info = character_of(anchor).armature.data, database_info(anchor)
        layout.prop_search(settings, "root_bone", bones, "bones")
        column = layout.column(align=True)
        for index, foot in enumerate(settings.feet):
            row = column.row(align=True)
            row.prop_search(foot, "bone", bones, "bones", text=" " if index else "Feet")
            row.operator("motion_matching.remove_foot", text="", icon="X").index = index
        text = "Add Foot" if settings.feet else "Choose Feet"
        column = layout.column(align=True)
        column.operator("motion_matching.add_foot", text=text)
        _choice(column, "SELECTED", "Use Selected Bones")
        if not info:
            paragraph(context, layout, "Build the database to see what is detected.", "INFO")
            return
        column = layout.box().column(align=True)
        for label, names in (("Hips", (info.hips,)), ("Feet", info.feet), ("Toes", info.toes)):
            for index, name in enumerate(filter(None, names)):
                figure(column, "" if index else label, name)
        figure(column, "Leg", quantity(context, info.leg_length, "LENGTH"))
        figure(column, "Walk", quantity(context, info.walk_speed, "VELOCITY"))
        figure(column, "Run", quantity(context, info.run_speed, "VELOCITY"))
        figure(column, "Mirrored", "Yes" if info.mirrored else "No")
