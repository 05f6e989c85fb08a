"""Builds a character's database from its actions, and keeps whatever has not changed.

Characters whose rigs and clips are equal share one result. No cache holds Blender data.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, Object

from ..core import names
from ..core.arrays import Floats
from ..core.assembly import Source, assemble
from ..core.body import Body, find_body, survey
from ..core.database import Database
from ..core.errors import MotionMatchingError
from ..core.features import GROUPS, MotionMatchingWeights
from ..core.jobs import Job, Progress
from ..core.library import Library
from ..core.limits import LONGEST_LIBRARY
from ..core.motion import Motion, analyse
from ..core.proxy import Proxy, build_proxy
from ..core.rig import Evaluate, Footage, Rig
from ..core.root_motion import Repertoire, gather
from ..core.selection import ClipOptions
from ..core.stance import to_character_space
from ..core.subject import Subject
from . import changes
from .actions import FRAME_RATE_KEY
from .character import Character, frame_rate, listed_clips
from .curves import Curves, read_curves
from .evaluation import evaluator
from .rig_reading import Binding, read_rig, sample_footage
from .settings import decided
from .transforms import channels_of

_KEPT_RIGS = 6
_SURVEYED_CLIPS = 60  # enough to find a body


@dataclass(frozen=True, kw_only=True)
class ClipInfo:
    """What became of one clip."""

    name: str
    seconds: float = 0.0
    speed: float = 0.0  # scene units a second while it travels
    loops: bool = False
    in_place: bool = False  # its travel was recovered from its feet, or typed
    tags: tuple[str, ...] = ()
    only_when_asked: bool = False  # a special gait, which plays when a goal asks for its tag
    excluded: str = ""  # the reason, where it is left out
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Built:
    """For matching it has a database, and for root motion alone a repertoire."""

    rig: Rig
    binding: Binding
    body: Body | None
    clips: dict[int, ClipInfo]  # by the action's session_uid
    fingerprints: dict[int, int]
    database: Database | None = None
    repertoire: Repertoire | None = None
    not_mirrored: str = ""  # the reason

    @property
    def library(self) -> Library:
        holder = self.database or self.repertoire
        assert holder
        return holder.library

    @cached_property
    def moved_paths(self) -> set[str]:
        """The data paths of the bone channels that playing this library changes."""
        poses, binding = self.library.poses, self.binding
        channels = self.library.layout.unpack(poses[:: len(poses) // 500 + 1], len(binding.paths))
        return {
            f"{path}.{name}"
            for control, (path, mode) in enumerate(zip(binding.paths, binding.modes, strict=True))
            for part, name in enumerate(channels_of(mode))
            if binding.differs(control, part, channels[part][:, control])
        }


class _Wanted(NamedTuple):
    """Everything that one clip's motion depends on, besides the rig."""

    key: int
    fingerprint: int
    name: str
    trim: tuple[float, float] | None
    rate: float
    loop: bool | None
    speed: float | None


@dataclass(eq=False)
class _Workshop:
    """The cache for one rig."""

    rig: Rig
    binding: Binding
    matching: bool
    footage: dict[Any, tuple[Footage, Floats]] = field(default_factory=dict)
    stage: Any = None  # what `proxy` and `motions` were made for
    proxy: Proxy | None = None
    motions: dict[_Wanted, Motion] = field(default_factory=dict)
    results: dict[Any, Built] = field(default_factory=dict)


_workshops: list[_Workshop] = []
_latest: dict[int, tuple[Built, int]] = {}
_readings: dict[Any, Curves] | None = None


def forget() -> None:
    _workshops.clear()
    _latest.clear()


def latest(anchor: Object) -> Built | None:
    """The database as last built, with no check and no work: for drawing."""
    return _latest.get(anchor.session_uid, (None, 0))[0]


def is_outdated(anchor: Object) -> bool:
    """Whether a setting has changed since the last build. Edits to actions show only in a build."""
    uid = anchor.session_uid
    return uid not in _latest or _latest[uid][1] != changes.library_revisions[uid]


@contextmanager
def unchanging_actions() -> Iterator[None]:
    """While nothing can edit them, many characters' builds read each action once."""
    global _readings
    outer, _readings = _readings, {} if _readings is None else _readings
    try:
        yield
    finally:
        _readings = outer


def _curves(action: Action, armature: Object) -> Curves:
    readings = {} if _readings is None else _readings
    key = action.session_uid, armature.data.session_uid
    if key not in readings:
        readings[key] = read_curves(action, armature)
    return readings[key]


def _wanted(character: Character, action: Action, clip: Any, curves: Curves) -> _Wanted:
    rate = (clip and clip.frame_rate) or action.get(FRAME_RATE_KEY) or frame_rate(character.scene)
    return _Wanted(
        action.session_uid,
        curves.fingerprint,
        action.name,
        (clip.trim_start, clip.trim_end) if clip and clip.use_trim else None,
        rate,
        decided(clip.loop) if clip else None,
        clip.speed if clip and clip.use_speed else None,
    )


def _workshop(rig: Rig, binding: Binding, matching: bool) -> _Workshop:
    tolerance = 1e-5 * np.abs(rig.home[:3, :3]).max()
    for shop in _workshops:
        same = shop.matching == matching and shop.binding.signature == binding.signature
        gap = np.abs(shop.rig.home - rig.home)
        if same and gap[:3, :3].max() < tolerance and gap.max() < 1e-4 * rig.size:
            _workshops.remove(shop)
            break
    else:
        shop = _Workshop(rig, binding, matching)
    _workshops[:] = [*_workshops[1 - _KEPT_RIGS :], shop]
    return shop


def build_database(character: Character) -> Job[Built]:
    clips = listed_clips(character)
    off = {
        a.session_uid: a.name for a, clip in clips if clip and (clip.omitted or clip.use == "OFF")
    }
    built = yield from _build(
        character, [pair for pair in clips if pair[0].session_uid not in off], off, True
    )
    uid = character.anchor.session_uid
    _latest[uid] = built, changes.library_revisions[uid]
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
    shop = _workshop(*read_rig(character, curves, settings.root_bone), matching)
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
        sampled = yield from _sample(character, shop, evaluate, wanted, curves)
        subject = _subject(character, shop, evaluate, sampled, feet)
        to_stance = subject.rig.home @ np.linalg.inv(shop.rig.home)
        shop.motions = {own: shop.motions[own] for own in wanted if own in shop.motions}
        for index, (own, (footage, _)) in enumerate(zip(wanted, sampled, strict=True)):
            if own not in shop.motions:
                yield Progress(0.35 + 0.6 * index / len(wanted), f"Analysing {own.name}")
                placed = replace(footage, name=own.name, placement=to_stance @ footage.placement)
                shop.motions[own] = analyse(subject, placed, loop=own.loop, speed=own.speed)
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
            subject.rig,
            shop.binding,
            subject.body,
            infos,
            {own.key: own.fingerprint for own in wanted},
        )
        if matching:
            sources = list(map(Source, infos, motions, (seen for _, seen in sampled), options))
            built = _with_database(built, subject, sources, weights, decided(settings.mirror))
            built.clips.update(
                {uid: ClipInfo(name=name, excluded="switched off") for uid, name in off.items()}
            )
        else:
            built = replace(built, repertoire=gather(list(infos), motions))
    shop.results = {**dict(list(shop.results.items())[-1:]), key: built}
    return built


def _sample(
    character: Character,
    shop: _Workshop,
    evaluate: Evaluate,
    wanted: list[_Wanted],
    curves: list[Curves],
) -> Job[list[tuple[Footage, Floats]]]:
    keys = [(own.key, own.fingerprint, own.trim, own.rate) for own in wanted]
    shop.footage = {key: shop.footage[key] for key in keys if key in shop.footage}
    fresh = [index for index, key in enumerate(keys) if key not in shop.footage]
    ranges = {index: curves[index].frame_range(wanted[index].trim) for index in fresh}
    seconds = sum(footage.duration for footage, _ in shop.footage.values())
    seconds += sum((end - start) / wanted[index].rate for index, (start, end) in ranges.items())
    if not seconds <= LONGEST_LIBRARY:
        raise MotionMatchingError(
            f'The clips of "{character.armature.name}" last {seconds / 3600:.1f} hours; the limit '
            f"is {LONGEST_LIBRARY // 3600}. Trim some, or switch some off."
        )
    for index in fresh:
        own = wanted[index]
        yield Progress(0.35 * index / len(keys), f"Reading {own.name}")
        frames, stride = curves[index].grid(*ranges[index], own.rate, fine=not shop.matching)
        footage = sample_footage(
            character.armature, shop.rig, shop.binding, curves[index], frames, own.rate, stride
        )
        shop.footage[keys[index]] = footage, survey(shop.rig, evaluate, footage)
    return [shop.footage[key] for key in keys]


def _subject(
    character: Character,
    shop: _Workshop,
    evaluate: Evaluate,
    sampled: list[tuple[Footage, Floats]],
    feet: tuple[str, ...],
) -> Subject:
    # Clips named as something else, and T-poses, would mislead the search for legs.
    telling = [
        pair
        for pair in sampled
        if pair[0].duration > 0.2 and not names.other_activity(names.words(pair[0].name))
    ]
    telling = (telling or sampled)[:_SURVEYED_CLIPS]
    rig, surveys = shop.rig, [seen for _, seen in telling]
    body = find_body(rig, surveys, feet)
    if body:
        rig = replace(rig, home=to_character_space(rig, body, surveys) @ rig.home)
    elif shop.matching:
        raise MotionMatchingError(
            f'No feet were found on "{character.armature.name}". Choose its foot bones.'
        )
    root_name = character.settings.root_bone
    stage = body, root_name, rig.home.tobytes()
    if stage != shop.stage:
        shop.motions, shop.proxy = {}, None
    if body and shop.matching:
        proxy = build_proxy(
            rig, body, evaluate, telling[0][0].channels.pick(slice(1)), np.concatenate(surveys)
        )
        if not (shop.proxy and np.array_equal(proxy.controls, shop.proxy.controls)):
            shop.motions, shop.proxy = {}, proxy
    shop.stage = stage
    return Subject(
        rig, evaluate, body, shop.proxy, rig.names.index(root_name) if root_name else None
    )


def _with_database(
    built: Built,
    subject: Subject,
    sources: list[Source],
    weights: MotionMatchingWeights,
    mirror: bool | None,
) -> Built:
    assembly = assemble(subject, sources, weights, mirror)
    clips = {
        key: replace(
            info,
            speed=verdict.speed,
            tags=tuple(sorted(verdict.tags)),
            only_when_asked=bool(verdict.special),
            excluded=verdict.reason,
            notes=tuple(verdict.notes),
        )
        for (key, info), verdict in zip(built.clips.items(), assembly.verdicts, strict=True)
    }
    return replace(built, clips=clips, database=assembly.database, not_mirrored=assembly.mirroring)
