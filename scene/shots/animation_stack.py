"""What a character's objects play: their NLA strips and active actions, sorted by what they are.

A bake replaces the *base*, leaves the *layers* playing on top, and keeps every curve of the base
that is none of its business.
"""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, Object

from .. import actions, stored_take, transforms
from ..character import Character, assigned_action
from ..clips.builds import AnyBuild
from ..curves import Key
from ..keys import checksum, is_playing, key_of
from ..runtime import suspension
from ..settings import settings_of

OBJECT_MOVES = frozenset(transforms.WIDTHS) - {"scale"}


@dataclass(frozen=True, eq=False)
class Source:
    """One action as an object plays it. It refers to F-curves, so use it at once."""

    action: Action
    all_curves: dict[Key, FCurve]
    strip: tuple[int, int] | None  # the places of its NLA track and strip; None: the active action
    first: float  # scene frames
    last: float
    shift: float | None  # from its frames to the scene's; None if it is retimed or blended
    is_blended: bool
    is_clip: bool  # it is only on show: the active action, and one of the clips in use
    is_layer: bool = False

    @cached_property
    def curves(self) -> dict[Key, FCurve]:
        """Those that play."""
        return {key: curve for key, curve in self.all_curves.items() if is_playing(curve)}

    @property
    def is_take(self) -> bool:
        return stored_take.is_take(self.action)

    @property
    def baked_range(self) -> tuple[float, float] | None:
        """The scene frames of a take, less the animation that it has joined."""
        if not self.is_take:
            return None
        report = stored_take.load_report(self.action)
        if not report or self.shift is None:
            return self.first, self.last
        return report.frame_start + self.shift, report.frame_end + self.shift


class AnimationStack:
    """As it is without a preview or live play. It holds Blender data, so use it at once."""

    def __init__(self, character: Character, build: AnyBuild) -> None:
        self.character, self.build = character, build
        clips = [clip for owner in character.objects for clip in settings_of(owner).clips]
        in_use = {clip.action for clip in clips if not clip.omitted and clip.use != "OFF"}
        # From the bottom up.
        self.sources: dict[Object, list[Source]] = {}
        for owner in character.objects:
            with suspension.awake(owner) as awake:
                self.sources[owner] = self._with_layers(_read_sources(awake, in_use))

    def base(self, owner: Object) -> list[Source]:
        return [source for source in self.sources[owner] if not source.is_layer]

    def layers(self, owner: Object) -> list[Source]:
        return [source for source in self.sources[owner] if source.is_layer]

    @property
    def has_layers(self) -> bool:
        return any(map(self.layers, self.sources))

    def moves(self, path: str) -> bool:
        """Whether a take replaces keys on a channel: it carries the body, or a clip moves it."""
        return path in OBJECT_MOVES or path in self.build.animated_paths

    def body_animation(self) -> list[tuple[Source, float, float]]:
        """The base's sources that move the body, with the first and last frames that they do."""
        found = []
        for source in (source for owner in self.sources for source in self.base(owner)):
            ranges = [
                curve.range()[:] for (path, _), curve in source.curves.items() if self.moves(path)
            ]
            if ranges and source.shift is not None and not source.strip:
                found.append((source, float(np.min(ranges)), float(np.max(ranges))))
            elif ranges:
                found.append((source, source.first, source.last))
        return found

    def take(self) -> Source | None:
        """The take that the armature plays."""
        return next(
            (source for source in self.sources[self.character.armature][::-1] if source.is_take),
            None,
        )

    def replaced(self, owner: Object, first: float, last: float) -> list[Source]:
        """The active action unless it is a layer, and the NLA's takes that a range overlaps."""
        return [
            source
            for source in self.base(owner)
            if not source.strip
            or (source.is_take and source.first <= last and first <= source.last)
        ]

    def strips_move(self, owner: Object, first: float, last: float) -> bool:
        """Whether the NLA would still move an object under a take of some frames."""
        staying = set(self.base(owner)) - set(self.replaced(owner, first, last))
        return any(path in OBJECT_MOVES for source in staying for path, _ in source.curves)

    def kept_curves(
        self, owner: Object, first: float, last: float
    ) -> dict[Key, tuple[FCurve, float]]:
        """The user's curves that a take of some frames must carry over, each with its shift."""
        kept = {}
        for source in self.replaced(owner, first, last):
            generated = self._generated(source)
            for key, curve in source.all_curves.items():
                if not (self.moves(key[0]) or generated(key, curve)):
                    kept[key] = curve, source.shift or 0.0
        return kept

    def _generated(self, source: Source) -> Callable[[Key, FCurve], bool]:
        """Tells whether a curve is a clip's, or a take's as it was written."""
        written = stored_take.written_curves(source.action)
        if written is not None:
            return lambda key, curve: key in written and written[key] in (None, checksum(curve))
        binding = self.build.binding
        if source.is_take or source.action.session_uid in self.build.infos:
            return lambda key, _: (
                key[0] in binding.defaults
                or key in binding.properties
                or key[0] in transforms.WIDTHS
            )
        return lambda _key, _curve: False

    def _with_layers(self, sources: list[Source]) -> list[Source]:
        """A layer lies above a take in the NLA, or is blended, or leaves the body where it is."""
        takes = [at for at, source in enumerate(sources) if source.is_take and source.strip]
        stacked, carriers = any(source.strip for source in sources), self.build.carrying_paths

        def is_layer(at: int, source: Source) -> bool:
            if source.is_take or source.is_clip or not stacked:
                return False
            carries = any(path in OBJECT_MOVES or path in carriers for path, _ in source.curves)
            return bool(takes and at > takes[-1]) or source.is_blended or not carries

        return [replace(source, is_layer=is_layer(at, source)) for at, source in enumerate(sources)]


def _read_sources(owner: Object, clips: Container[Action]) -> list[Source]:
    animation, playing = owner.animation_data, actions.playing_strips(owner)
    sources = [
        _strip_source(strip, part, (track_index, strip_index))
        for track_index, track in enumerate(animation.nla_tracks if animation else ())
        for strip_index, strip in enumerate(track.strips)
        for part in strip.strips or [strip]
        if strip in playing and part.action
    ]
    if animation and (action := animation.action):
        curves = _by_key(animation)
        ranges = [curve.range()[:] for curve in curves.values()] or [action.frame_range[:]]
        blended = (animation.action_influence, animation.action_blend_type) != (1, "REPLACE")
        first, last, shift = float(np.min(ranges)), float(np.max(ranges)), None if blended else 0.0
        sources.append(Source(action, curves, None, first, last, shift, blended, action in clips))
    return sources


def _strip_source(strip: Any, part: Any, place: tuple[int, int]) -> Source:
    """`part` is the strip itself, or one within a meta strip."""
    blended = part.blend_type != "REPLACE" or strip.blend_type != "REPLACE"
    faded = part.use_animated_influence or part.blend_in or part.blend_out
    stretched = abs(part.scale - 1) + abs(part.repeat - 1) > 1e-4
    plain = not (blended or faded or stretched or part.use_animated_time or part.use_reverse)
    first, last = part.frame_start, part.frame_end
    shift = first - part.action_frame_start if plain else None
    return Source(part.action, _by_key(part), place, first, last, shift, blended, is_clip=False)


def _by_key(user: Any) -> dict[Key, FCurve]:
    return {key_of(curve): curve for curve in actions.played_curves(user)}


def playing_take(owner: Object) -> Action | None:
    """The take that is an object's action or else its topmost NLA strip's. Safe in drawing."""
    strips = actions.playing_strips(owner, even_if_off=suspension.has_suspended_nla(owner))
    played = [assigned_action(owner), *(strip.action for strip in strips[::-1])]
    return next(filter(stored_take.is_take, played), None)


def remove_sources(owner: Object, sources: Iterable[Source]) -> None:
    """Have an object stop playing some sources. Their actions stay in the file."""
    animation: Any = owner.animation_data
    for place in sorted({source.strip or (-1, -1) for source in sources}, reverse=True):
        if place == (-1, -1):
            animation.action = None
        else:
            strips = animation.nla_tracks[place[0]].strips
            strips.remove(strips[place[1]])
