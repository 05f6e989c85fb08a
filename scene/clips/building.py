"""Builds a character's database from its actions, and keeps whatever has not changed.

Characters whose rigs and clips are equal share one result. No cache holds Blender data.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.clips.analysis import analyse
from ...core.clips.assembly import DatabaseClip, assemble
from ...core.clips.classification import ClipOptions
from ...core.clips.features import GROUPS, MotionMatchingWeights
from ...core.errors import MotionMatchingError
from ...core.jobs import Job, Progress
from ...core.live.root_motion import root_motion_library
from ...core.rigs import names
from ...core.rigs.skeleton import Skeleton
from .. import revisions
from ..actions import FRAME_RATE_KEY
from ..character import Character, frame_rate, listed_clips
from ..curves import Curves, read_curves
from ..rigs.evaluation import evaluator
from ..rigs.reading import read_rig
from ..settings import decided
from .builds import Built, ClipInfo
from .rig_cache import ClipKey, close_workshops, find_skeleton, rig_cache_for, sample_clips

_latest: dict[int, tuple[Built, int]] = {}
_readings: dict[Any, Curves] | None = None
_trusted = False


def forget() -> None:
    close_workshops()
    _latest.clear()


def latest(anchor: Object) -> Built | None:
    """The database as last built, with no check and no work: for drawing."""
    return _latest.get(anchor.session_uid, (None, 0))[0]


def is_outdated(anchor: Object) -> bool:
    """Whether a setting has changed since the last build. Edits to actions show only in a build."""
    uid = anchor.session_uid
    return uid not in _latest or _latest[uid][1] != revisions.library_revisions[uid]


@contextmanager
def unchanging_actions() -> Iterator[None]:
    """While nothing can edit them, many characters' builds read each action once."""
    global _readings
    outer, _readings = _readings, {} if _readings is None else _readings
    try:
        yield
    finally:
        _readings = outer


@contextmanager
def trusting_latest() -> Iterator[None]:
    """While the caller knows that rig and clips are unchanged, builds do not read them again."""
    global _trusted
    outer, _trusted = _trusted, True
    try:
        yield
    finally:
        _trusted = outer


def _curves(action: Action, armature: Object) -> Curves:
    readings = {} if _readings is None else _readings
    key = action.session_uid, armature.data.session_uid
    if key not in readings:
        readings[key] = read_curves(action, armature)
    return readings[key]


def _wanted(character: Character, action: Action, clip: Any, curves: Curves) -> ClipKey:
    rate = (clip and clip.frame_rate) or action.get(FRAME_RATE_KEY) or frame_rate(character.scene)
    return ClipKey(
        action.session_uid,
        curves.fingerprint,
        action.name,
        (clip.trim_start, clip.trim_end) if clip and clip.use_trim else None,
        rate,
        decided(clip.loop) if clip else None,
        clip.speed if clip and clip.use_speed else None,
    )


def build_database(character: Character) -> Job[Built]:
    if _trusted and not is_outdated(character.anchor):
        return _latest[character.anchor.session_uid][0]
    clips = listed_clips(character)
    off = {
        a.session_uid: a.name for a, clip in clips if clip and (clip.omitted or clip.use == "OFF")
    }
    built = yield from _build(
        character, [pair for pair in clips if pair[0].session_uid not in off], off, True
    )
    uid = character.anchor.session_uid
    _latest[uid] = built, revisions.library_revisions[uid]
    return built


def build_repertoire(character: Character, played: list[Action]) -> Job[Built]:
    """For root motion alone: the character's clips, and any other actions that it is to play."""
    clips = dict(listed_clips(character))
    return _build(
        character,
        [(action, clips.get(action)) for action in dict.fromkeys([*clips, *played])],
        {},
        False,
    )


def _build(
    character: Character, clips: list[tuple[Action, Any]], off: dict[int, str], matching: bool
) -> Job[Built]:
    armature, settings = character.armature, character.settings
    if not clips:
        cause = "All clips of" if off else "No action animates the bones of"
        remedy = (
            " are switched off. Switch one on"
            if off
            else ", so it has no clips. Import clips, or animate it"
        )
        raise MotionMatchingError(f'{cause} "{armature.name}"{remedy}.')
    curves = [_curves(action, armature) for action, _ in clips]
    shop = rig_cache_for(*read_rig(character, curves, settings.root_bone), matching)
    wanted = [_wanted(character, *clip, own) for clip, own in zip(clips, curves, strict=True)]
    options = [
        ClipOptions(decided(clip.use), names.parse_tags(clip.tags), clip.bias)
        if clip
        else ClipOptions()
        for _, clip in clips
    ]
    feet = tuple(foot.bone for foot in settings.feet if foot.bone)
    weights = MotionMatchingWeights(**{name: getattr(settings, name) for name in GROUPS})
    key = (*wanted, *options, *off.items(), feet, weights, settings.mirror, settings.root_bone)
    if key in shop.results:
        return shop.results[key]

    with evaluator(armature, shop.rig, shop.binding) as evaluate:
        sampled = yield from sample_clips(character, shop, evaluate, wanted, curves)
        skeleton = find_skeleton(character, shop, evaluate, sampled, feet)
        to_stance = skeleton.rig.home @ np.linalg.inv(shop.rig.home)
        shop.motions = {own: shop.motions[own] for own in wanted if own in shop.motions}
        for index, (own, (footage, _)) in enumerate(zip(wanted, sampled, strict=True)):
            if own not in shop.motions:
                yield Progress(0.35 + 0.6 * index / len(wanted), f"Analysing {own.name}")
                placed = replace(footage, name=own.name, placement=to_stance @ footage.placement)
                shop.motions[own] = analyse(skeleton, placed, loop=own.loop, speed=own.speed)
        motions = [shop.motions[own] for own in wanted]
        infos = {
            own.key: ClipInfo(
                name=own.name,
                seconds=motion.duration,
                loops=motion.loops,
                in_place=motion.added_speed > 0,
            )
            for own, motion in zip(wanted, motions, strict=True)
        }
        built = Built(
            skeleton.rig,
            shop.binding,
            skeleton.body,
            infos,
            {own.key: own.fingerprint for own in wanted},
        )
        if matching:
            sources = list(
                map(DatabaseClip, infos, motions, (seen for _, seen in sampled), options)
            )
            built = _with_database(built, skeleton, sources, weights, decided(settings.mirror))
            built.clips.update(
                {uid: ClipInfo(name=name, excluded="switched off") for uid, name in off.items()}
            )
        else:
            undecided = {own.key for own in wanted if own.loop is None}
            built = replace(built, repertoire=root_motion_library(list(infos), motions, undecided))
    shop.results = {**dict(list(shop.results.items())[-1:]), key: built}
    return built


def _with_database(
    built: Built,
    skeleton: Skeleton,
    sources: list[DatabaseClip],
    weights: MotionMatchingWeights,
    mirror: bool | None,
) -> Built:
    assembly = assemble(skeleton, sources, weights, mirror)
    clips = {
        key: replace(
            info,
            speed=classification.speed,
            tags=tuple(sorted(classification.tags)),
            only_when_asked=bool(classification.special),
            excluded=classification.reason,
            notes=tuple(classification.notes),
        )
        for (key, info), classification in zip(
            built.clips.items(), assembly.classifications, strict=True
        )
    }
    return replace(built, clips=clips, database=assembly.database, not_mirrored=assembly.mirroring)
