"""The database, the clip list and the feet."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Event, Object

from .. import api
from ..api.arguments import check_fit
from ..api.clips import describe, list_clips
from ..core.errors import MotionMatchingError
from ..core.jobs import Job, Progress
from ..scene import revisions
from ..scene.character import character_of, clip_settings, fitting_actions
from ..scene.clips import building
from ..scene.settings import settings_of
from .active import anchor_of
from .base import CharacterJobOperator, CharacterOperator, Status
from .entries import remove_active, remove_at

_offered: list[tuple[str, str, str]] = []  # Blender does not keep an enum's strings alive


def _select_a_plain_clip(anchor: Object) -> None:
    settings = settings_of(anchor)
    infos = [clip_info(anchor, clip) for clip in settings.clips]
    plain = [bool(own) and not (own.excluded or own.only_when_asked) for own in infos]
    settings.active_clip = plain.index(True) if any(plain) else 0


class MOTION_MATCHING_OT_build_database(CharacterJobOperator):
    """Analyse the rig and its clips. Playing and baking do this by themselves when needed"""

    bl_idname = "motion_matching.build_database"
    bl_label = "Build Database"
    bl_options = {"UNDO"}

    def work(self, context: Context, anchor: Object) -> Job[str]:
        info = yield from api.build_database_job(anchor)
        if not settings_of(anchor).clips:
            list_clips(character_of(anchor))
            info = api.build_database(anchor)  # all cached; listing marked it as outdated
            _select_a_plain_clip(anchor)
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
        _select_a_plain_clip(anchor)


class MOTION_MATCHING_OT_find_clips(CharacterOperator):
    """List every action in the file that animates this rig"""

    bl_idname = "motion_matching.find_clips"
    bl_label = "Find Clips"

    def run(self, context: Context, anchor: Object) -> str:
        character = character_of(anchor)
        found, before = fitting_actions(character.armature), len(character.settings.clips)
        if not found:
            raise MotionMatchingError(
                f'No action animates the bones of "{character.armature.name}". Import clips.'
            )
        for action in found:
            clip_settings(character, action)
        added = len(character.settings.clips) - before
        return f"Added {added} of the {len(found)} actions that fit"


def _unlisted_actions(_operator: Any, context: Context | None) -> list[tuple[str, str, str]]:
    anchor = context and anchor_of(context)
    listed = {clip.action for clip in settings_of(anchor).clips} if anchor else set()
    _offered[:] = [
        (own.name_full, own.name_full, "") for own in bpy.data.actions if own not in listed
    ]
    return _offered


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
        character = character_of(anchor)
        action = next(own for own in bpy.data.actions if own.name_full == self.action)
        check_fit(character, action)
        clip_settings(character, action)
        character.settings.active_clip = len(character.settings.clips) - 1


class MOTION_MATCHING_OT_remove_clip(CharacterOperator):
    """Take the selected clip off the list. Its action stays in the file"""

    bl_idname = "motion_matching.remove_clip"
    bl_label = "Remove Clip"

    @classmethod
    def unmet(cls, context: Context, anchor: Object) -> str:
        settings = settings_of(anchor)
        return "" if 0 <= settings.active_clip < len(settings.clips) else "No clip is selected"

    def run(self, context: Context, anchor: Object) -> None:
        settings = settings_of(anchor)
        action = settings.clips[settings.active_clip].action
        remove_active(settings, "clips", "active_clip")
        if action and not action.library:
            action.use_fake_user = True  # the list may have been its only user
        revisions.touch_library(settings)


def is_in_use(clip: Any, info: api.ClipInfo | None) -> bool:
    if clip.omitted or clip.use != "AUTO":
        return not clip.omitted and clip.use == "ON"
    return not (info and info.excluded and info.excluded != "switched off")


def clip_info(anchor: Object, clip: Any) -> api.ClipInfo | None:
    built = building.latest(anchor)
    return built.clips.get(clip.action.session_uid) if built and clip.action else None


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
        info = clip_info(anchor, clip) if anchor else None
        if is_in_use(clip, info):
            return "In use. Click to leave it out"
        return f"Left out: {(info and info.excluded) or 'switched off'}. Click to use it"

    def run(self, context: Context, anchor: Object) -> None:
        clip = listed_clip(anchor, self.index)
        if is_in_use(clip, clip_info(anchor, clip)):
            clip.use = "OFF"
        else:
            # Auto still leaves out a clip's calibration poses, so it comes first.
            clip.use = "ON" if clip.use == "AUTO" and not clip.omitted else "AUTO"
        settings_of(anchor).active_clip = self.index


def listed_clip(anchor: Object, index: int) -> Any:
    clips = settings_of(anchor).clips
    if index >= len(clips):
        raise MotionMatchingError(f'"{anchor.name}" has no clip {index}. Choose one in its list.')
    return clips[index]


class MOTION_MATCHING_OT_add_foot(CharacterOperator):
    """Choose the foot bones yourself, left before right and front before back"""

    bl_idname = "motion_matching.add_foot"
    bl_label = "Add Foot"

    def run(self, context: Context, anchor: Object) -> None:
        feet, built = settings_of(anchor).feet, building.latest(anchor)
        detected = describe(built).feet if built else ("", "")
        for name in ("",) if feet else detected:
            feet.add().bone = name


class MOTION_MATCHING_OT_remove_foot(CharacterOperator):
    """Remove this foot. With none left, the feet are detected"""

    bl_idname = "motion_matching.remove_foot"
    bl_label = "Remove Foot"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Foot", description="The foot's place in the list", min=0)

    def run(self, context: Context, anchor: Object) -> None:
        settings = settings_of(anchor)
        remove_at(settings, "feet", self.index)
        revisions.touch_library(settings)


CLASSES = (
    MOTION_MATCHING_OT_build_database,
    MOTION_MATCHING_OT_analyse_clips,
    MOTION_MATCHING_OT_find_clips,
    MOTION_MATCHING_OT_add_clip,
    MOTION_MATCHING_OT_remove_clip,
    MOTION_MATCHING_OT_toggle_clip,
    MOTION_MATCHING_OT_add_foot,
    MOTION_MATCHING_OT_remove_foot,
)
