"""Baking, and looking through a take."""

import math
from contextlib import suppress
from typing import Any

import bpy
from bpy.props import IntProperty
from bpy.types import Context, Event, Object, Scene

from .. import api
from ..api.baking import replan_job
from ..core.jobs import Job
from ..scene.character import assigned_action, character_of, frame_rate
from ..scene.runtime import recordings
from ..scene.settings import decided, settings_of
from ..scene.shots.existing_animation import animated_ranges, playing_take
from ..scene.stored_take import is_take
from .base import (
    CharacterJobOperator,
    DialogOperator,
    ReportingOperator,
    Status,
    required_anchor,
    scene_of,
)

_FACTORY_RANGE = (1, 250)
_REPLANNED = 2.0  # seconds either side of the current frame, unless the user sets a range


def missing_goal(anchor: Object) -> str:
    """What the user must do before there is something to bake, or nothing."""
    settings = settings_of(anchor)
    if settings.goal == "LIVE" and not recordings.exists(anchor):
        return "Draw a path, or play live and keep the recording"
    if settings.goal == "CURVE" and not (settings.curve and settings.curve.users_collection):
        return "Draw a path, or choose a curve"
    if settings.goal == "MARKS" and not settings.marks:
        return "Place a mark"
    if settings.goal == "TARGET" and not settings.target:
        return "Choose a target"
    return ""


def bake_range(anchor: Object) -> tuple[int | None, int | None]:
    settings = settings_of(anchor)
    return (settings.frame_start, settings.frame_end) if settings.use_range else (None, None)


def bake_options(anchor: Object) -> dict[str, Any]:
    """Those that one character's bake and a crowd's have in common."""
    settings, (start, end) = settings_of(anchor), bake_range(anchor)
    return {
        "frame_start": start,
        "frame_end": end,
        "travel": settings.travel,
        "method": settings.method,
        "foot_lock": settings.foot_lock,
        "tolerance": settings.tolerance,
    }


def earlier_end(anchor: Object) -> int | None:
    try:
        report = api.get_report(anchor)
    except api.MotionMatchingError:
        return None
    return report.frame_end if report else None


def show_take(scene: Scene, owners: set[Object], first: int, last: int, before: int | None) -> None:
    """Widen the scene's range to a take. Narrow it only if nobody chose it or needs it."""
    unchosen = (scene.frame_start, scene.frame_end) == _FACTORY_RANGE or scene.frame_end == before
    shared = any(
        own.animation_data and (own.animation_data.action or own.animation_data.nla_tracks)
        for own in scene.objects
        if own not in owners
    )
    scene.frame_start = min(scene.frame_start, first)
    scene.frame_end = last if unchosen and not shared else max(scene.frame_end, last)
    if not first <= scene.frame_current <= last:
        scene.frame_set(first)


def _shown(anchor: Object, result: api.BakeResult, before: int | None) -> str:
    character, scene = character_of(anchor), scene_of(bpy.context)
    # The character's other animation may go on after the take, and must stay in range.
    keyed = max(
        (math.ceil(own.last) for own in animated_ranges(character)), default=result.frame_end
    )
    last = max(result.frame_end, min(keyed, scene.frame_end))
    show_take(scene, set(character.objects), result.frame_start, last, before)
    return result.report.summary()


class MOTION_MATCHING_OT_bake(CharacterJobOperator):
    """Write the character's motion to a new action, which plays without this extension"""

    bl_idname = "motion_matching.bake"
    bl_label = "Bake to Action"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return missing_goal(anchor)

    def work(self, context: Context, anchor: Object) -> Job[str]:
        settings, before = settings_of(anchor), earlier_end(anchor)
        result = yield from api.bake_job(
            anchor,
            **bake_options(anchor),
            join=decided(settings.join),
            loop=settings.loop,
            push_to_nla=settings.push_to_nla,
        )
        return _shown(anchor, result, before)


class MOTION_MATCHING_OT_replan(DialogOperator, CharacterJobOperator):
    """Plan some frames of the take again for the current goal, and keep all the others"""

    bl_idname = "motion_matching.replan"
    bl_label = "Re-plan Range"

    frame_start: IntProperty(name="Start", description="The first frame to plan again")
    frame_end: IntProperty(name="End", description="The last frame to plan again")

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        armature = character_of(anchor).armature
        if is_take(assigned_action(armature)):
            return missing_goal(anchor)
        in_nla = playing_take(armature)
        return "The take is in the NLA. Make it the action first" if in_nla else "Bake a take first"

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
        before = earlier_end(anchor)
        result = yield from replan_job(
            anchor,
            self.frame_start,
            self.frame_end,
            foot_lock=settings_of(anchor).foot_lock,
            tolerance=settings_of(anchor).tolerance,
        )
        return _shown(anchor, result, before)


class MOTION_MATCHING_OT_go_to_frame(ReportingOperator):
    """Go to this frame"""

    bl_idname = "motion_matching.go_to_frame"
    bl_label = "Go to Frame"
    bl_options = {"INTERNAL"}

    frame: IntProperty(name="Frame", description="The frame to show")

    def perform(self, context: Context) -> None:
        context.scene.frame_set(self.frame)


CLASSES = (MOTION_MATCHING_OT_bake, MOTION_MATCHING_OT_replan, MOTION_MATCHING_OT_go_to_frame)
