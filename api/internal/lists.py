"""Editing the lists in a character's settings: clips, feet, features, marks and tag ranges."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import Action, Object

from ...core.clips.features import FARTHEST_TIME, MOST_TIMES
from ...core.clips.frame_data import HORIZONS
from ...core.errors import MotionMatchingError
from ...scene import cues, revisions
from ...scene.character import character_of, clip_settings, fitting_actions, listed_clips
from ...scene.clips import building
from ...scene.clips.builds import ClipInfo
from ...scene.settings import settings_of
from .. import arguments
from ..clips import describe, list_clips

_SELECTIONS = {name: f"active_{name[:-1]}" for name in ("clips", "tag_ranges", *cues.LISTS)}
_OF_THE_LIBRARY = ("clips", "feet", "feature_bones", "horizons")


def selected(anchor: Object, name: str) -> Any:
    """The selected entry of a list such as "marks", or None."""
    settings = settings_of(anchor)
    entries, index = getattr(settings, name), getattr(settings, _SELECTIONS[name])
    return entries[index] if 0 <= index < len(entries) else None


def select(anchor: Object, name: str, index: int) -> None:
    setattr(settings_of(anchor), _SELECTIONS[name], index)
    if name in cues.LISTS:
        settings_of(anchor).active_list = name


def select_last(anchor: Object, name: str) -> None:
    select(anchor, name, len(getattr(settings_of(anchor), name)) - 1)


def remove(anchor: Object, name: str, index: int | None = None) -> None:
    """Remove an entry of a list; with no index, the selected one."""
    settings = settings_of(anchor)
    entries = getattr(settings, name)
    index = getattr(settings, _SELECTIONS[name]) if index is None else index
    action = entries[index].action if name == "clips" else None
    try:
        entries.remove(index)
    except (TypeError, KeyError):
        raise MotionMatchingError(
            f'Entry {index + 1} of "{anchor.name}" is linked or gone. '
            "Remove a linked one in its own file."
        ) from None
    if action and not action.library:
        action.use_fake_user = True  # the list may have been its only user
    if name in _SELECTIONS:
        setattr(settings, _SELECTIONS[name], max(0, min(index, len(entries) - 1)))
    (revisions.touch_library if name in _OF_THE_LIBRARY else revisions.touch_goal)(settings)


def remove_beat_clip(anchor: Object, index: int) -> None:
    beat = selected(anchor, "marks")
    try:
        beat.clips.remove(index)
    except (AttributeError, TypeError, KeyError):
        raise MotionMatchingError(
            f"Clip {index + 1} of the selected beat is linked or gone."
        ) from None
    revisions.touch_library(settings_of(anchor))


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


def add_foot(anchor: Object) -> None:
    """Add an empty entry or, to an empty list, the detected feet."""
    feet, build = settings_of(anchor).feet, building.latest(anchor)
    detected = describe(build).feet if build else ("", "")
    for name in ("",) if feet else detected:
        feet.add().bone = name


def add_feature_bone(anchor: Object) -> None:
    settings_of(anchor).feature_bones.add()


def add_horizon(anchor: Object) -> None:
    """Add a horizon that is not taken, the past first, or to an empty list the default ones."""
    horizons = settings_of(anchor).horizons
    if len(horizons) >= MOST_TIMES:
        raise MotionMatchingError(f"There are {MOST_TIMES} horizons already. Remove one first.")
    step = HORIZONS[0]
    taken = {round(entry.seconds / step) for entry in horizons}
    farthest = round(FARTHEST_TIME / step)
    steps = -1, *range(1, farthest + 1), *range(-2, -farthest, -1)
    free = step * next(each for each in steps if each not in taken)
    for seconds in [free] if horizons else HORIZONS:
        horizons.add().seconds = seconds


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
