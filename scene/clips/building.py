"""Builds a character's database from its actions, and keeps whatever has not changed.

Characters whose rigs and clips are equal share one result. No cache holds Blender data.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from bpy.types import Action, Object

from ...core.clips.analysis import AnalysedClip
from ...core.clips.assembly import DatabaseClip, assemble
from ...core.clips.features import GROUPS, MotionMatchingWeights, checked_times
from ...core.clips.frame_data import HORIZONS
from ...core.clips.verdicts import ClipOptions
from ...core.errors import MotionMatchingError
from ...core.jobs import Job
from ...core.live.root_motion import root_motion_library
from ...core.rigs import names
from ...core.rigs.rig import Rig
from .. import revisions
from ..actions import FRAME_RATE_KEY
from ..character import Character, chosen_feet, frame_rate, listed_clips
from ..cues import directed_actions
from ..curves import Curves, read_curves
from ..rigs.evaluation import evaluator
from ..rigs.reading import read_rig
from ..settings import decided
from .builds import ClipInfo, MatchingBuild, RootMotionBuild
from .rig_cache import ClipKey, RigCache, blaming_assumed_feet, caches, rig_cache_for

# Curves by the session_uids of action and armature data. Characters that are built one after
# another, while nothing can edit their actions, share one of these to read each action once.
Readings = dict[tuple[int, int], Curves]

_latest: dict[int, tuple[MatchingBuild, int]] = {}  # by anchor, with its library's revision


def forget() -> None:
    caches.clear()
    _latest.clear()


def latest(anchor: Object) -> MatchingBuild | None:
    """The database as last built, with no check and no work: for drawing."""
    return _latest.get(anchor.session_uid, (None, 0))[0]


def is_outdated(anchor: Object) -> bool:
    """Whether a setting has changed since the last build. Edits to actions show only in a build."""
    uid = anchor.session_uid
    return uid not in _latest or _latest[uid][1] != revisions.library_revisions[uid]


def build_database(character: Character, readings: Readings | None = None) -> Job[MatchingBuild]:
    """For motion matching: the character's clips that are not switched off."""
    listed, settings = listed_clips(character), character.settings
    off = {
        action.session_uid: ClipInfo(name=action.name, excluded="switched off")
        for action, clip in listed
        if clip and (clip.omitted or clip.use == "OFF")
    }
    clips = [(action, clip) for action, clip in listed if action.session_uid not in off]
    if listed and not clips:
        raise MotionMatchingError(
            f'All clips of "{character.armature.name}" are switched off. Switch one on.'
        )
    options = [
        ClipOptions(decided(clip.use), names.parse_tags(clip.tags), clip.bias)
        if clip
        else ClipOptions()
        for _, clip in clips
    ]
    directed, entries, searched = directed_actions(settings), dict(listed), dict(clips)
    clips += [(action, entries.get(action)) for action in directed if action not in searched]
    options += [ClipOptions(use=False)] * (len(clips) - len(options))
    asked_for = [action in directed for action, _ in clips]
    cache, curves = _read(character, clips, readings, matching=True)
    weights = MotionMatchingWeights(**{name: getattr(settings, name) for name in GROUPS})
    features = _feature_bones(character, cache.rig), _matched_times(character)
    inputs = (*curves, *options, *off.items(), *_rig_settings(character), weights, settings.mirror)
    inputs += (*features, *asked_for)
    build = cache.builds.get(inputs)
    if not isinstance(build, MatchingBuild):
        with evaluator(character.armature, cache.rig, cache.binding) as evaluate:
            skeleton, analysed, surveys = yield from cache.analyse(character, evaluate, curves)
            uids = [key.uid for key in curves]
            sources = list(map(DatabaseClip, uids, analysed, surveys, options, asked_for))
            with blaming_assumed_feet(skeleton):
                assembly = assemble(skeleton, sources, weights, decided(settings.mirror), *features)
        infos = {
            uid: replace(
                _info(clip),
                speed=found.speed,
                tags=tuple(sorted(found.tags)),
                only_when_asked=bool(found.special),
                excluded=found.reason,
                notes=tuple(found.notes),
            )
            for uid, clip, found in zip(uids, analysed, assembly.classifications, strict=True)
        }
        assert skeleton.body and cache.body_size
        build = MatchingBuild(
            skeleton.rig,
            cache.binding,
            assembly.database,
            infos | off,
            _fingerprints(curves),
            skeleton.body,
            assembly.not_mirrored,
            skeleton.chains,
            cache.body_size,
        )
        cache.keep(inputs, build)
    uid = character.anchor.session_uid
    _latest[uid] = build, revisions.library_revisions[uid]
    return build


def build_root_motion(
    character: Character, played: Sequence[Action], readings: Readings | None = None
) -> Job[RootMotionBuild]:
    """For root motion alone: the character's clips, and any other actions that it is to play."""
    listed = dict(listed_clips(character))
    clips = [(action, listed.get(action)) for action in dict.fromkeys([*listed, *played])]
    cache, curves = _read(character, clips, readings, matching=False)
    inputs = (*curves, *_rig_settings(character))
    build = cache.builds.get(inputs)
    if not isinstance(build, RootMotionBuild):
        with evaluator(character.armature, cache.rig, cache.binding) as evaluate:
            skeleton, analysed, _ = yield from cache.analyse(character, evaluate, curves)
        infos = {key.uid: _info(clip) for key, clip in zip(curves, analysed, strict=True)}
        undecided = {key.uid for key in curves if key.loop is None}
        library = root_motion_library(list(infos), analysed, undecided)
        build = RootMotionBuild(skeleton.rig, cache.binding, library, infos, _fingerprints(curves))
        cache.keep(inputs, build)
    return build


def _read(
    character: Character,
    clips: list[tuple[Action, Any]],
    readings: Readings | None,
    *,
    matching: bool,
) -> tuple[RigCache, dict[ClipKey, Curves]]:
    """The cache of a character's rig, and the curves of some actions with their clip settings."""
    armature, readings = character.armature, {} if readings is None else readings
    if not clips:
        raise MotionMatchingError(
            f'No action animates the bones of "{armature.name}", so it has no clips. '
            "Import clips, or animate it."
        )
    found = {}
    for action, clip in clips:
        pair = action.session_uid, armature.data.session_uid
        if pair not in readings:
            readings[pair] = read_curves(action, armature)
        key = ClipKey(
            action.session_uid,
            readings[pair].fingerprint,
            action.name,
            (clip.trim_start, clip.trim_end) if clip and clip.use_trim else None,
            clip_rate(character, action, clip),
            decided(clip.loop) if clip else None,
            clip.speed if clip and clip.use_speed else None,
        )
        found[key] = readings[pair]
    settings = character.settings
    eyes = [bone.name for bone in armature.data.bones if settings.looks and names.is_eye(bone.name)]
    rig, binding = read_rig(character, list(found.values()), settings.root_bone, also=eyes)
    return rig_cache_for(rig, binding, matching), found


def clip_rate(character: Character, action: Action, clip: Any) -> float:
    """An action's frames a second: as its clip settings say, as imported, or else the scene's."""
    return (clip and clip.frame_rate) or action.get(FRAME_RATE_KEY) or frame_rate(character.scene)


def _rig_settings(character: Character) -> tuple[object, ...]:
    parts = tuple(part.bone for part in character.settings.body_parts)
    return chosen_feet(character), character.settings.root_bone, parts


def _feature_bones(character: Character, rig: Rig) -> tuple[int, ...]:
    chosen = dict.fromkeys(entry.bone for entry in character.settings.feature_bones if entry.bone)
    for name in chosen:
        if name not in rig.names:
            raise MotionMatchingError(
                f'"{character.armature.name}" has no bone "{name}". Choose another feature bone.'
            )
    return tuple(map(rig.names.index, chosen))


def _matched_times(character: Character) -> tuple[float, ...]:
    return checked_times([entry.seconds for entry in character.settings.horizons] or HORIZONS)


def _fingerprints(keys: Iterable[ClipKey]) -> dict[int, int]:
    return {key.uid: key.fingerprint for key in keys}


def _info(clip: AnalysedClip) -> ClipInfo:
    return ClipInfo(
        name=clip.name, seconds=clip.duration, loops=clip.loops, in_place=clip.added_speed > 0
    )
