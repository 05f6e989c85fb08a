"""The database and the clip list."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Event, Object

from .. import api
from ..api.clips import list_clips
from ..api.internal import clip_list, settings_of
from ..core.jobs import Job, Progress
from .active import anchor_of
from .base import CharacterJobOperator, CharacterOperator, RemoveOperator, Status, enum_items


class MOTION_MATCHING_OT_build_database(CharacterJobOperator):
    """Analyse the rig and its clips. Playing and baking do this by themselves when needed"""

    bl_idname = "motion_matching.build_database"
    bl_label = "Build Database"
    bl_options = {"UNDO"}

    def work(self, context: Context, anchor: Object) -> Job[str]:
        info = yield from api.build_database_job(anchor)
        if not settings_of(anchor).clips:
            list_clips(anchor)
            info = api.build_database(anchor)  # all cached; listing marked it as outdated
            clip_list.select_a_plain_clip(anchor)
        used = sum(not clip.excluded for clip in info.clips)
        return f"Using {used} of {len(info.clips)} clips, {info.frames} frames"


class MOTION_MATCHING_OT_analyse_clips(CharacterJobOperator):
    """Build the database of a new character, with no undo step of its own"""

    bl_idname = "motion_matching.analyse_clips"
    bl_label = "Analyse Clips"
    bl_options = {"INTERNAL"}
    unnoticed = 0.0

    def work(self, context: Context, anchor: Object) -> Job[None]:
        # The caller's undo step comes first, since it must not see a build's scratch objects.
        yield Progress(0, "Analysing clips")
        yield from api.build_database_job(anchor)
        clip_list.select_a_plain_clip(anchor)


class MOTION_MATCHING_OT_find_clips(CharacterOperator):
    """List every action in the file that animates this rig"""

    bl_idname = "motion_matching.find_clips"
    bl_label = "Find Clips"

    def run(self, context: Context, anchor: Object) -> str:
        added, fitting = clip_list.add_fitting_clips(anchor)
        return f"Added {added} of the {fitting} actions that fit"


def _unlisted_actions(_operator: Any, context: Context | None) -> list[tuple[str, str, str]]:
    anchor = context and anchor_of(context)
    listed = {clip.action for clip in settings_of(anchor).clips} if anchor else set()
    return enum_items(action for action in bpy.data.actions if action not in listed)


class MOTION_MATCHING_OT_add_clip(CharacterOperator):
    """Add one of the file's actions to the clips"""

    bl_idname = "motion_matching.add_clip"
    bl_label = "Add Clip"
    bl_options = {"UNDO"}
    bl_property = "action"

    action: EnumProperty(name="Action", description="The action to add", items=_unlisted_actions)

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        listed = {clip.action for clip in settings_of(anchor).clips} - {None}
        return "" if len(bpy.data.actions) > len(listed) else "The file has no other action"

    def invoke(self, context: Context, event: Event) -> Status:
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def run(self, context: Context, anchor: Object) -> None:
        action = next(each for each in bpy.data.actions if each.name_full == self.action)
        clip_list.add_clip(anchor, action)


class MOTION_MATCHING_OT_remove_clip(RemoveOperator):
    """Take the selected clip off the list. Its action stays in the file"""

    bl_idname = "motion_matching.remove_clip"
    bl_label = "Remove Clip"
    entries = "clips"


class MOTION_MATCHING_OT_toggle_clip(CharacterOperator):
    """Use this clip, or leave it out"""

    bl_idname = "motion_matching.toggle_clip"
    bl_label = "Toggle Clip"
    bl_options = {"UNDO", "INTERNAL"}
    works_in_play = True

    index: IntProperty(name="Clip", description="The clip's place in the list", min=0)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        anchor = anchor_of(context)
        clip = settings_of(anchor).clips[properties.index] if anchor else None
        info = clip_list.clip_info(anchor, clip) if anchor else None
        if clip_list.is_in_use(clip, info):
            return "In use. Click to leave it out"
        return f"Left out: {(info and info.excluded) or 'switched off'}. Click to use it"

    def run(self, context: Context, anchor: Object) -> None:
        clip_list.toggle_clip(anchor, self.index)
