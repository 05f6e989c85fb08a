"""Baking, and looking through a take."""

from typing import Any

import bpy
from bpy.props import IntProperty
from bpy.types import Context, Object, Scene

from .. import api
from ..core.jobs import Job
from ..scene import preview, recordings
from ..scene.character import character_of
from ..scene.settings import settings_of
from .base import CharacterJobOperator, ReportingOperator
from .options import options_of

_FACTORY_RANGE = (1, 250)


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


def bake_options(context: Context, anchor: Object) -> dict[str, Any]:
    settings, options = settings_of(anchor), options_of(context)
    return {
        "frame_start": options.frame_start if options.use_range else None,
        "frame_end": options.frame_end if options.use_range else None,
        "travel": settings.travel,
        "method": settings.method,
        "foot_lock": settings.foot_lock,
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


class MOTION_MATCHING_OT_bake(CharacterJobOperator):
    """Write the character's motion to a new action, which plays without this extension"""

    bl_idname = "motion_matching.bake"
    bl_label = "Bake to Action"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        return missing_goal(anchor)

    def work(self, context: Context, anchor: Object) -> Job[str]:
        before = earlier_end(anchor)
        result = yield from api.bake_job(anchor, **bake_options(context, anchor))
        preview.end(anchor)
        owners = set(character_of(anchor).objects)
        show_take(bpy.context.scene, owners, result.frame_start, result.frame_end, before)
        return result.report.summary()


class MOTION_MATCHING_OT_go_to_frame(ReportingOperator):
    """Go to this frame"""

    bl_idname = "motion_matching.go_to_frame"
    bl_label = "Go to Frame"
    bl_options = {"INTERNAL"}

    frame: IntProperty(name="Frame", description="The frame to show")

    def perform(self, context: Context) -> None:
        context.scene.frame_set(self.frame)


CLASSES = (MOTION_MATCHING_OT_bake, MOTION_MATCHING_OT_go_to_frame)
