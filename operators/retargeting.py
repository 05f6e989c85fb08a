"""Getting clips from another skeleton, and correcting how they fit."""

from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Event, Object

from .. import api
from ..api.internal import armatures_of, retargeting
from ..core.chains.parts import PARTS
from ..core.errors import counted, listed, readable
from ..core.jobs import Job
from .active import anchor_of
from .base import (
    CharacterJobOperator,
    CharacterOperator,
    DialogOperator,
    Status,
    enum_items,
)
from .characters import AnalysingOperator, import_notes


class NewClipsOperator(AnalysingOperator, CharacterJobOperator):
    """Subclasses write `make`, a job that retargets."""

    bl_options = {"UNDO"}

    def make(self, anchor: Object) -> Job[api.RetargetResult]:
        raise NotImplementedError

    def work(self, context: Context, anchor: Object) -> Job[str]:
        api.end_preview(anchor)
        result = yield from self.make(anchor)
        retargeting.show_a_clip(anchor, result.actions)
        import_notes[anchor.session_uid] = tuple(map(readable, result.notes))
        added = f'Added {counted(len(result.actions), "clip")} to "{anchor.name}".'
        return " ".join([added, *result.notes]).removesuffix(".")


class MOTION_MATCHING_OT_add_starter_clips(NewClipsOperator):
    """Give this humanoid a generated set of clips to stand, walk, run and turn with"""

    bl_idname = "motion_matching.add_starter_clips"
    bl_label = "Add Starter Clips"

    def make(self, anchor: Object) -> Job[api.RetargetResult]:
        return api.add_starter_clips_job(anchor)


def _other_armatures(anchor: Object | None) -> list[Object]:
    """Those with clips or an action come first."""
    ours = armatures_of(anchor) if anchor else []
    others = [each for each in bpy.data.objects if each.type == "ARMATURE" and each not in ours]
    return sorted(others, key=lambda each: not retargeting.may_have_clips(each))


def _sources(_operator: Any, context: Context | None) -> list[tuple[str, str, str]]:
    return enum_items(_other_armatures(anchor_of(context) if context else None))


class MOTION_MATCHING_OT_take_clips_from(DialogOperator, NewClipsOperator):
    """Retarget the clips of another armature in this file onto this character"""

    bl_idname = "motion_matching.take_clips_from"
    bl_label = "Take Clips From"

    source: EnumProperty(name="Armature", description="Whose clips to take", items=_sources)

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return "" if _other_armatures(anchor) else "The file has no other armature"

    def invoke(self, context: Context, event: Event) -> Status:
        others = _other_armatures(anchor_of(context))
        selected = [each for each in others if each in context.selected_objects]
        self.source = (selected or others)[0].name_full
        return context.window_manager.invoke_props_dialog(self, confirm_text="Take Clips")

    def make(self, anchor: Object) -> Job[api.RetargetResult]:
        others = _other_armatures(anchor)
        source = next((each for each in others if each.name_full == self.source), others[0])
        return api.retarget_job(source, anchor)


class MOTION_MATCHING_OT_find_body_parts(CharacterOperator):
    """Detect the bone of each body part afresh, dropping any corrections"""

    bl_idname = "motion_matching.find_body_parts"
    bl_label = "Find Body Parts"

    def run(self, context: Context, anchor: Object) -> str:
        return f"Found {retargeting.find_body_parts(anchor)} of {len(PARTS)} body parts"


class MOTION_MATCHING_OT_retarget_again(AnalysingOperator, CharacterJobOperator):
    """Make the retargeted clips anew from their sources, with these body parts and Arm Space"""

    bl_idname = "motion_matching.retarget_again"
    bl_label = "Retarget Again"
    bl_options = {"UNDO"}

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return "" if retargeting.retargeted_clips(anchor) else "No clip was retargeted"

    def work(self, context: Context, anchor: Object) -> Job[str]:
        api.end_preview(anchor)
        count, edited = yield from retargeting.retarget_again(anchor)
        kept = f". Your edited {listed(edited)} left the list, and stayed in the file"
        return f"Retargeted {counted(count, 'clip')}" + kept * bool(edited)
