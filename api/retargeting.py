"""Clips from another skeleton."""

from collections.abc import Collection, Iterable, Mapping

import bpy
from bpy.types import Action, Object

from ..core.demo.gestures import GESTURES
from ..core.errors import MotionMatchingError
from ..core.jobs import Job, finish, part
from ..scene.body_parts import BoneMap
from ..scene.character import Character, character_of, clip_settings, frame_rate, listed_clips
from ..scene.retargeting import origins, sources
from ..scene.retargeting.job import RetargetResult, retarget_clips
from ..scene.settings import settings_of
from . import arguments

_READING_SHARE = 0.3  # of the job's progress
_CARRIED_SETTINGS = ("use", "omitted", "use_trim", "trim_start", "trim_end", "loop", "tags", "bias")


def retarget_job(
    source: Object,
    anchor: Object,
    actions: Iterable[Action | str] | None = None,
    bone_map: BoneMap | None = None,
) -> Job[RetargetResult]:
    """As `retarget`, but its result also holds the scale and any notes."""
    giver, character = character_of(source, read_only=True), character_of(anchor)
    if giver.armature == character.armature:
        raise MotionMatchingError(
            f'"{anchor.name}" is its own source. Choose another armature to take clips from.'
        )
    if not isinstance(bone_map or {}, Mapping):
        raise MotionMatchingError(f"The bone map is {bone_map!r}. Give a dict of bone names.")
    entries = dict(listed_clips(giver))
    given = entries if actions is None else actions
    chosen = list(dict.fromkeys(arguments.actions_for(giver, given)))
    if not chosen:
        raise MotionMatchingError(f'"{source.name}" has no clips to give. Choose some actions.')
    known = _known_clips(character, besides=entries)
    read = yield from part(sources.armature_source(giver, chosen), 0, _READING_SHARE)
    result = yield from part(retarget_clips(read, character, bone_map), _READING_SHARE, 1)
    _list(character, known, result)
    for action, made in zip(chosen, result.actions, strict=True):
        if theirs := entries.get(action):
            ours = clip_settings(character, made)
            for name in _CARRIED_SETTINGS:
                setattr(ours, name, getattr(theirs, name))
            ours.use_speed, ours.speed = theirs.use_speed, theirs.speed * result.scale
    return result


def retarget(
    source: Object,
    anchor: Object,
    actions: Iterable[Action | str] | None = None,
    bone_map: BoneMap | None = None,
) -> dict[str, Action]:
    """Give a character another armature's clips, and return each new action by its source's name.

    `actions` default to all of the source's clips. `bone_map` corrects the mapping: it leads from
    source bones, or from body parts such as "left_hand", to the character's bones.
    """
    result = finish(retarget_job(source, anchor, actions, bone_map))
    return dict(zip(result.sources, result.actions, strict=True))


def add_starter_clips_job(anchor: Object) -> Job[RetargetResult]:
    """As `add_starter_clips`, but its result also holds any notes, and only what was added."""
    character = character_of(anchor)
    known = _known_clips(character)
    source = sources.starter_source(frame_rate(character.scene), _starter_clips(character))
    if not source.clips:
        return RetargetResult((), (), 1.0, ())
    result = yield from retarget_clips(source, character)
    _list(character, known, result)
    for name, action in zip(result.sources, result.actions, strict=True):
        if name in GESTURES:
            clip_settings(character, action).use = "OFF"
    return result


def add_starter_clips(anchor: Object) -> dict[str, Action]:
    """Give a humanoid those of the generated clips that it lacks, and return them all by name."""
    finish(add_starter_clips_job(anchor))
    return _starter_clips(character_of(anchor))


def _starter_clips(character: Character) -> dict[str, Action]:
    found = {
        action: origins.origin_of(action) for action, entry in listed_clips(character) if entry
    }
    return {
        origin.clip: action
        for action, origin in found.items()
        if origin and origin.kind == origins.STARTER
    }


def _known_clips(character: Character, besides: Collection[Action] = ()) -> list[Action]:
    """Its listed clips or, with no list, the actions that fit it and are no other character's.

    Two rigs may share their bones' names, as Mixamo's do, and yet differ in build.
    """
    others = {clip.action for each in bpy.data.objects for clip in settings_of(each).clips}
    others = others.union(besides)
    return [action for action, entry in listed_clips(character) if entry or action not in others]


def _list(character: Character, known: list[Action], result: RetargetResult) -> None:
    for action in (*known, *result.actions):
        clip_settings(character, action)
