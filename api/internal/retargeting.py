"""Showing a character's body parts, and making its retargeted clips again."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import bpy
from bpy.types import Action, Object

from ...core.errors import MotionMatchingError, listed
from ...core.jobs import Job, in_turn
from ...scene import actions
from ...scene.body_parts import store_parts
from ...scene.character import Character, character_of, clip_settings, frame_rate
from ...scene.importing import job as importing
from ...scene.retargeting import origins, sources
from ...scene.retargeting.job import retarget_clips
from ...scene.retargeting.target import Target
from ...scene.settings import settings_of


def find_body_parts(anchor: Object) -> int:
    """Detect the parts afresh and save them. Gives how many were found."""
    target = Target(character_of(anchor))
    parts = target.detected_parts()
    store_parts(target.character, target.bones, parts)
    return sum(bone >= 0 for bone in parts.values())


def retargeted_clips(anchor: Object) -> dict[origins.Origin, Action]:
    clips = [clip.action for clip in settings_of(anchor).clips if clip.action]
    return {origin: action for action in clips if (origin := origins.origin_of(action))}


def may_have_clips(armature: Object) -> bool:
    """A guess that is quick enough for a menu."""
    return bool(settings_of(armature).clips or armature.animation_data)


def show_a_clip(anchor: Object, clips: Sequence[Action]) -> None:
    """Play the first of some clips on a character that plays nothing."""
    armature = character_of(anchor).armature
    if clips and not (actions.active_action(armature) or actions.playing_strips(armature)):
        actions.assign(armature, clips[0])


def retarget_again(anchor: Object) -> Job[tuple[int, list[str]]]:
    """Make each retargeted clip anew from its source, in its place and with its settings.

    An action that was edited stays in the file. Gives the count, and the names of those.
    """
    character, earlier = character_of(anchor), retargeted_clips(anchor)
    groups: dict[tuple[str, str], list[origins.Origin]] = defaultdict(list)
    for origin in earlier:
        armature = origin.place if origin.kind == origins.ARMATURE else ""
        groups[origin.kind, armature].append(origin)
    before, kept = set(bpy.data.actions), []
    try:
        yield from in_turn([_make(character, group) for group in groups.values()])
        made = {origins.origin_of(each): each for each in set(bpy.data.actions) - before}
        for origin in filter(made.__contains__, earlier):
            before.add(made[origin])
            kept += _replace(character, earlier[origin], made[origin])
    finally:
        bpy.data.batch_remove([each for each in bpy.data.actions if each not in before])
    return len(made.keys() & earlier.keys()), sorted(kept)


def _make(character: Character, group: list[origins.Origin]) -> Job[None]:
    kind, place, _ = group[0]
    if kind == origins.FILE:
        paths = list(dict.fromkeys(origin.place for origin in group))
        if gone := [path for path in paths if not Path(path).is_file()]:
            raise MotionMatchingError(
                f'Clips of "{character.anchor.name}" came from {listed(gone)}, now moved or '
                "deleted. Put the files back, or remove those clips and import them again."
            )
        yield from importing.import_clips(paths, character.armature)
        return
    if kind == origins.STARTER:
        source = sources.starter_source(frame_rate(character.scene))
    else:
        objects = {each.name_full: each for each in bpy.data.objects}
        known = {each.name_full: each for each in bpy.data.actions}
        gone = [place] * (place not in objects) + [o.clip for o in group if o.clip not in known]
        if gone:
            raise MotionMatchingError(
                f'Clips of "{character.anchor.name}" came from {listed(gone)}, now renamed or '
                "deleted. Remove those clips, and use Take Clips From."
            )
        giver = character_of(objects[place], read_only=True)
        source = yield from sources.armature_source(giver, [known[o.clip] for o in group])
    yield from retarget_clips(source, character)


def _replace(character: Character, old: Action, new: Action) -> list[str]:
    """Gives the old action's name if it stays in the file."""
    if old.library or origins.is_edited(old, character.armature):
        entry = clip_settings(character, old)
        entry.action, entry.name = new, new.name
        return [old.name]
    name, playing = old.name, actions.active_action(character.armature) == old
    old.user_remap(new)
    bpy.data.actions.remove(old)
    new.name = name
    if playing:
        actions.assign(character.armature, new)
    return []
