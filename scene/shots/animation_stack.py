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
    is_clip_on_show: bool = False  # it is the active action, and one of the clips in use
    retiming: tuple[float, float] = (1.0, 0.0)  # the scale and shift of its keys, however blended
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

    def moves(self, path: str) -> bool:
        """Whether a take replaces keys on a channel: it carries the body, or a clip moves it."""
        if path.endswith('"]') and not self.is_rig_input(path):
            return False  # a custom property that the rig ignores, such as a face's
        return path in OBJECT_MOVES or path in self.build.animated_paths

    def is_rig_input(self, path: str) -> bool:
        return path in self._rig_inputs

    @cached_property
    def _rig_inputs(self) -> set[str]:
        """The data paths that the armature's drivers read."""
        animation = self.character.armature.animation_data
        variables = (
            [each for curve in animation.drivers for each in curve.driver.variables]
            if animation
            else []
        )
        return {target.data_path for each in variables for target in each.targets} - {""}

    def body_frames(self, source: Source) -> tuple[float, float] | None:
        """The first and last frames on which a source moves the body, if it does."""
        keyed = [curve.range()[:] for key, curve in source.curves.items() if self.moves(key[0])]
        if not keyed or source.shift is None or (source.strip and not source.is_take):
            return (source.first, source.last) if keyed else None
        first, last = np.clip(
            np.add([np.min(keyed), np.max(keyed)], source.shift), source.first, source.last
        )
        return float(first), float(last)

    def body_animation(self) -> list[tuple[Source, float, float]]:
        """The base's sources that move the body, each with its `body_frames`."""
        base = [source for owner in self.sources for source in self.base(owner)]
        return [(source, *frames) for source in base if (frames := self.body_frames(source))]

    def take(self, action: Action | None = None) -> Source | None:
        """The topmost take that the armature plays, or the one with some action."""
        takes = [source for source in self.sources[self.character.armature] if source.is_take]
        return next((source for source in takes[::-1] if action in (None, source.action)), None)

    def replaced(self, owner: Object, first: float, last: float) -> list[Source]:
        """The active action unless it is a layer, and the NLA's takes that a range overlaps."""

        def overlaps(source: Source) -> bool:
            start, end = self.body_frames(source) or (source.first, source.last)
            return start <= last and first <= end

        base = self.base(owner)
        return [each for each in base if not each.strip or (each.is_take and overlaps(each))]

    def strips_move(self, owner: Object, first: float, last: float) -> bool:
        """Whether the NLA would still move an object under a take of some frames."""
        staying = set(self.base(owner)) - set(self.replaced(owner, first, last))
        return any(path in OBJECT_MOVES for source in staying for path, _ in source.curves)

    def kept_curves(
        self, owner: Object, first: float, last: float
    ) -> dict[Key, tuple[FCurve, Source]]:
        """The user's curves that a take of some frames must carry over, with their sources."""
        kept = {}
        for source in self.replaced(owner, first, last):
            generated = self._generated(source)
            for key, curve in source.all_curves.items():
                if not (self.moves(key[0]) or generated(key, curve)):
                    kept[key] = curve, source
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
                or (
                    key in binding.properties
                    and (source.is_take or key not in binding.lone_properties)
                )
                or key[0] in transforms.WIDTHS
            )
        return lambda _key, _curve: False

    def _with_layers(self, sources: list[Source]) -> list[Source]:
        """A layer is blended or, where the NLA is used, is above a take or leaves the body be."""
        takes = [at for at, source in enumerate(sources) if source.is_take and source.strip]
        stacked, carriers = any(source.strip for source in sources), self.build.carrying_paths

        def is_layer(at: int, source: Source) -> bool:
            if source.is_take or source.is_clip_on_show or not (stacked or source.is_blended):
                return False
            carries = any(path in OBJECT_MOVES or path in carriers for path, _ in source.curves)
            return bool(takes and at > takes[-1]) or source.is_blended or not carries

        return [replace(source, is_layer=is_layer(at, source)) for at, source in enumerate(sources)]


def _read_sources(owner: Object, clips: Container[Action]) -> list[Source]:
    animation: Any = owner.animation_data
    playing = actions.playing_strips(owner)
    if playing and not any(stored_take.is_take(strip.action) for strip in playing):
        # A take that a soloed layer hides is still there: a bake ends the solo.
        hidden = [each for track in animation.nla_tracks if not track.mute for each in track.strips]
        playing += [each for each in hidden if stored_take.is_take(each.action) and not each.mute]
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
    retiming = part.scale, first - part.action_frame_start * part.scale
    shift = retiming[1] if plain else None
    return Source(part.action, _by_key(part), place, first, last, shift, blended, retiming=retiming)


def _by_key(user: Any) -> dict[Key, FCurve]:
    return {key_of(curve): curve for curve in actions.played_curves(user)}


def playing_takes(owner: Object) -> list[Action]:
    """The takes that are an object's action or NLA strips, topmost first. Safe in drawing."""
    strips = actions.playing_strips(owner, even_if_off=suspension.has_suspended_nla(owner))
    played = [assigned_action(owner), *(strip.action for strip in strips[::-1])]
    return [action for action in played if action and stored_take.is_take(action)]


def playing_take(owner: Object) -> Action | None:
    return next(iter(playing_takes(owner)), None)


def remove_sources(owner: Object, sources: Iterable[Source]) -> None:
    """Have an object stop playing some sources. Their actions stay in the file."""
    animation: Any = owner.animation_data
    for place in sorted({source.strip or (-1, -1) for source in sources}, reverse=True):
        if place == (-1, -1):
            animation.action = None
        else:
            strips = animation.nla_tracks[place[0]].strips
            strips.remove(strips[place[1]])
