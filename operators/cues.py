"""Beats, looks and layers, and moving everything in time."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import Action, Context, Event, Object

from .. import api
from ..api.internal import CUE_LISTS, clip_list, directed_characters, frame_rate, lists, settings_of
from .active import anchor_of
from .base import CharacterOperator, Status, enum_items, scene_of

_LOOK = 3.0  # seconds that a new look lasts


def _clips(_operator: Any, context: Context | None) -> list[tuple[str, str, str]]:
    anchor = anchor_of(context) if context else None
    return enum_items(clip_list.playable_actions(anchor) if anchor else ())


def _pointed_at(context: Context, anchor: Object) -> Object | tuple[float, ...]:
    """Another selected object, or else the 3D cursor's place."""
    ours = {anchor, *anchor.children_recursive}
    others = [each for each in context.selected_objects if each not in ours]
    return others[0] if others else scene_of(context).cursor.location[:]


class ClipOperator(CharacterOperator):
    """Asks for one of the character's clips.

    Subclasses write `use`, and set `bl_property`, which Blender does not let them inherit.
    """

    bl_options = {"UNDO"}

    action: EnumProperty(name="Clip", description="The action to play", items=_clips)

    def invoke(self, context: Context, event: Event) -> Status:
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def use(self, context: Context, anchor: Object, action: Action) -> None:
        raise NotImplementedError

    def run(self, context: Context, anchor: Object) -> None:
        chosen = [each for each in bpy.data.actions if each.name_full == self.action]
        if not chosen:
            raise api.MotionMatchingError(f'"{anchor.name}" has no clips. Add some first.')
        self.use(context, anchor, chosen[0])


class MOTION_MATCHING_OT_add_beat(ClipOperator):
    """Play a clip at another selected object or at the 3D cursor, once the character gets there"""

    bl_idname = "motion_matching.add_beat"
    bl_label = "Add Beat"
    bl_property = "action"

    def use(self, context: Context, anchor: Object, action: Action) -> None:
        api.add_beat(anchor, action, place=_pointed_at(context, anchor))
        lists.select_last(anchor, "marks")
        lists.selected(anchor, "marks").frame = scene_of(context).frame_current


class MOTION_MATCHING_OT_add_beat_clip(ClipOperator):
    """Add a clip for the selected beat to play next"""

    bl_idname = "motion_matching.add_beat_clip"
    bl_label = "Add Clip to Beat"
    bl_property = "action"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        beat = lists.selected(anchor, "marks")
        return "" if beat and beat.is_beat else "No beat is selected"

    def use(self, context: Context, anchor: Object, action: Action) -> None:
        lists.selected(anchor, "marks").clips.add().action = action


class MOTION_MATCHING_OT_remove_beat_clip(CharacterOperator):
    """Take this clip out of the selected beat"""

    bl_idname = "motion_matching.remove_beat_clip"
    bl_label = "Remove Clip from Beat"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Clip", description="The clip's place in the beat", min=0)

    def run(self, context: Context, anchor: Object) -> None:
        lists.remove_beat_clip(anchor, self.index)


class MOTION_MATCHING_OT_add_look(CharacterOperator):
    """Look at another selected object or at the 3D cursor, from the current frame"""

    bl_idname = "motion_matching.add_look"
    bl_label = "Add Look"

    def run(self, context: Context, anchor: Object) -> None:
        start, frames = context.scene.frame_current, round(_LOOK * frame_rate(scene_of(context)))
        api.add_look(anchor, _pointed_at(context, anchor), start, start + frames)
        lists.select_last(anchor, "looks")


class MOTION_MATCHING_OT_add_layer(ClipOperator):
    """Play a clip on the upper body from the current frame, while the legs keep their way"""

    bl_idname = "motion_matching.add_layer"
    bl_label = "Add Layer"
    bl_property = "action"

    def use(self, context: Context, anchor: Object, action: Action) -> None:
        start, (first, last) = scene_of(context).frame_current, action.frame_range[:]
        api.add_layer(
            anchor, action, frame_start=start, frame_end=start + max(round(last - first), 1)
        )
        lists.select_last(anchor, "layers")


class MOTION_MATCHING_OT_select_cue(CharacterOperator):
    """Show this entry's settings"""

    bl_idname = "motion_matching.select_cue"
    bl_label = "Select"
    bl_options = {"INTERNAL"}
    works_in_play = True

    kind: EnumProperty(
        name="List",
        description="The entry's list",
        items=[(each, each.title(), "") for each in CUE_LISTS],
    )
    index: IntProperty(name="Entry", description="The entry's place in it", min=0)

    def run(self, context: Context, anchor: Object) -> None:
        lists.select(anchor, self.kind, self.index)


class MOTION_MATCHING_OT_remove_cue(CharacterOperator):
    """Remove the selected mark, beat, look or layer"""

    bl_idname = "motion_matching.remove_cue"
    bl_label = "Remove"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        cue = lists.selected(anchor, settings_of(anchor).active_list)
        return "" if cue else "Nothing is selected"

    def run(self, context: Context, anchor: Object) -> None:
        lists.remove(anchor, settings_of(anchor).active_list)


class MOTION_MATCHING_OT_shift_time(CharacterOperator):
    """Move all marks, beats, looks, layers and tag ranges that lie after a frame"""

    bl_idname = "motion_matching.shift_time"
    bl_label = "Shift Time"

    after: IntProperty(name="After", description="Whatever lies on a later frame moves")
    frames: IntProperty(
        name="Frames", description="How far it moves; below zero, earlier", default=24
    )
    everyone: BoolProperty(
        name="All Characters",
        description="Shift every directed character in the scene",
        default=True,
    )

    def invoke(self, context: Context, event: Event) -> Status:
        self.after = context.scene.frame_current
        return context.window_manager.invoke_props_dialog(self, confirm_text=self.bl_label)

    def run(self, context: Context, anchor: Object) -> None:
        others = directed_characters(context.scene) if self.everyone else []
        api.shift_time([anchor, *(each.anchor for each in others)], self.after, self.frames)
