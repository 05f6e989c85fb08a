"""A character's clip list: what is on it, and which clips are in use."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import Action, Object

from ...core.errors import MotionMatchingError
from ...scene.character import character_of, clip_settings, fitting_actions, listed_clips
from ...scene.clips import building
from ...scene.clips.builds import ClipInfo
from ...scene.settings import settings_of
from .. import arguments
from ..clips import list_clips
from .lists import select_last


def playable_actions(anchor: Object) -> list[Action]:
    """Those for beats and layers: any that fit, with the ones that the search plays last."""
    character = character_of(anchor)
    listed = listed_clips(character)
    searched = [
        action for action, clip in listed if clip and is_in_use(clip, clip_info(anchor, clip))
    ]
    found = dict.fromkeys([*(action for action, _ in listed), *fitting_actions(character.armature)])
    return sorted(found, key=searched.__contains__)


def add_clip(anchor: Object, action: Action) -> None:
    character = character_of(anchor)
    arguments.check_fit(character, action)
    clip_settings(character, action)
    select_last(anchor, "clips")


def add_fitting_clips(anchor: Object) -> tuple[int, int]:
    """List every action that animates the rig. Gives how many were added, and how many fit."""
    character = character_of(anchor)
    found, before = fitting_actions(character.armature), len(character.settings.clips)
    if not found:
        raise MotionMatchingError(
            f'No action animates the bones of "{character.armature.name}". Import clips.'
        )
    for action in found:
        clip_settings(character, action)
    return len(character.settings.clips) - before, len(found)


def clip_actions(anchor: Object, *, omitted: bool = False) -> list[Action]:
    """A character's clips. Those that a script has left out come only with `omitted`."""
    listed = listed_clips(character_of(anchor))
    return [action for action, clip in listed if omitted or not (clip and clip.omitted)]


def keep_only_clips(anchor: Object, wanted: Callable[[Action], bool], *, delete: bool) -> None:
    """Leave out every other clip. With `delete`, their actions leave the file too."""
    list_clips(anchor)
    clips = settings_of(anchor).clips
    for index in reversed(range(len(clips))):
        clips[index].omitted = not (clips[index].action and wanted(clips[index].action))
        if delete and clips[index].omitted:
            bpy.data.actions.remove(clips[index].action)
            clips.remove(index)


def toggle_clip(anchor: Object, index: int) -> None:
    clip = listed_clip(anchor, index)
    if is_in_use(clip, clip_info(anchor, clip)):
        clip.use = "OFF"
    else:
        # Auto still leaves out a clip's calibration poses, so it comes first.
        clip.use = "ON" if clip.use == "AUTO" and not clip.omitted else "AUTO"
    settings_of(anchor).active_clip = index


def listed_clip(anchor: Object, index: int) -> Any:
    clips = settings_of(anchor).clips
    if index >= len(clips):
        raise MotionMatchingError(f'"{anchor.name}" has no clip {index}. Choose one in its list.')
    return clips[index]


def clip_info(anchor: Object, clip: Any) -> ClipInfo | None:
    build = building.latest(anchor)
    return build.infos.get(clip.action.session_uid) if build and clip.action else None


def is_in_use(clip: Any, info: ClipInfo | None) -> bool:
    if clip.omitted or clip.use != "AUTO":
        return not clip.omitted and clip.use == "ON"
    return not is_refused(info)


def is_refused(info: ClipInfo | None) -> bool:
    """Whether the analysis left a clip out, rather than the user."""
    return bool(info and info.excluded not in ("", "switched off"))


def select_a_plain_clip(anchor: Object) -> None:
    """Select the first clip that plays without being asked for."""
    settings = settings_of(anchor)
    infos = [clip_info(anchor, clip) for clip in settings.clips]
    plain = [info and not (info.excluded or info.only_when_asked) for info in infos]
    settings.active_clip = plain.index(True) if any(plain) else 0
