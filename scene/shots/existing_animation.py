"""A character's own animation, action and NLA together, read into plain arrays."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.arrays import Floats
from .. import actions, stored_take, transforms
from ..channels import ChannelReader
from ..character import Character, assigned_action
from ..curves import Key, read_curves
from ..rigs.reading import property_value
from ..runtime import suspension
from ..settings import settings_of

# What shapes a key, with the numbers that each has.
KEY_FIELDS = {
    "co": 2,
    "handle_left": 2,
    "handle_right": 2,
    "interpolation": 0,
    "easing": 0,
    "type": 0,
    "handle_left_type": 0,
    "handle_right_type": 0,
    "back": 1,
    "amplitude": 1,
    "period": 1,
}
Keys = dict[str, Floats]  # by field, one row a key


def keys_of(curve: FCurve) -> Keys:
    keys, points = {}, curve.keyframe_points
    for name, width in KEY_FIELDS.items():
        values = np.empty(len(points) * max(width, 1), np.float32 if width else np.int32)
        points.foreach_get(name, values)
        keys[name] = values.reshape(len(points), max(width, 1))
    return keys


def straight_keys(frames: Floats, values: Floats) -> Keys:
    keys = {
        name: np.zeros((len(frames), max(width, 1)), np.float32 if width else np.int32)
        for name, width in KEY_FIELDS.items()
    }
    for name in ("co", "handle_left", "handle_right"):
        keys[name][:, 0], keys[name][:, 1] = frames, values
    keys["interpolation"][:] = actions.LINEAR
    return keys


class KeyedCurve(NamedTuple):
    keys: Keys
    group: str
    fcurve: FCurve | None  # None where the keys are straight samples

    def sample(self, frames: Floats) -> Floats:
        if self.fcurve:
            return np.fromiter(map(self.fcurve.evaluate, frames.tolist()), float, len(frames))
        return np.interp(frames, *self.keys["co"].T)


@dataclass(frozen=True, eq=False)
class ObjectAnimation:
    """What an object's action and NLA play together. It refers to F-curves, so use it at once."""

    owner: Object
    curves: dict[Key, KeyedCurve]
    reader: ChannelReader  # of those curves
    markers: list[tuple[str, int]]

    def value(self, key: Key, frames: Floats) -> Floats:
        """Any property's values, whether it is keyed or not."""
        path, index = key
        if path in self.reader.defaults:
            return self.reader.value(key, self.reader.defaults[path][index], frames)
        default = 0.0 if key in self.curves else float(property_value(self.owner, key))
        return self.reader.value(key, default, frames)


@contextmanager
def _awake(owner: Object, *, always_copy: bool = False) -> Iterator[Object]:
    """The object or, while a preview or tweak mode displaces its action, a copy with it back."""
    tweaking = owner.animation_data and owner.animation_data.use_tweak_mode
    if not (always_copy or tweaking or suspension.is_suspended(owner)):
        yield owner
        return
    copy = owner.copy()
    try:
        suspension.resume(copy)
        if copy.animation_data:
            copy.animation_data.use_tweak_mode = False
        yield copy
    finally:
        bpy.data.objects.remove(copy)


def _strips(owner: Object) -> list[Any]:
    """The playing strips that have an action, with meta strips opened."""
    strips = actions.playing_strips(owner)
    return [part for strip in strips for part in strip.strips or [strip] if part.action]


class AnimatedRange(NamedTuple):
    """Frames that an action or a strip animates."""

    first: float
    last: float
    take: tuple[float, float] | None  # the part of them that was baked
    is_clip: bool


def animated_ranges(character: Character) -> list[AnimatedRange]:
    found = []
    clips = [clip for owner in character.objects for clip in settings_of(owner).clips]
    listed = {clip.action for clip in clips if not clip.omitted and clip.use != "OFF"}
    for owner in character.objects:
        action = assigned_action(owner)
        if action and (curves := read_curves(action, owner)).by_key:
            times = np.concatenate([curve.keys[:, 0] for curve in curves.by_key.values()] + [[]])
            if len(times):
                ends = float(times.min()), float(times.max())
                found.append(AnimatedRange(*ends, _baked_range(action, 0), action in listed))
        with _awake(owner) as awake:
            for strip in _strips(awake):
                take = _baked_range(strip.action, strip.frame_start - strip.action_frame_start)
                found.append(AnimatedRange(strip.frame_start, strip.frame_end, take, False))
    return found


def playing_take(owner: Object) -> Action | None:
    """The take that is an object's action or, failing that, its topmost NLA strip's."""
    played = [assigned_action(owner), *(strip.action for strip in reversed(_strips(owner)))]
    return next(filter(stored_take.is_take, played), None)


def _baked_range(action: Action, shift: float) -> tuple[float, float] | None:
    if not stored_take.is_take(action):
        return None
    report = stored_take.load_report(action)
    first, last = (report.frame_start, report.frame_end) if report else action.frame_range[:]
    return first + shift, last + shift


def read_animation(owner: Object, first: int, last: int) -> ObjectAnimation:
    """Whatever keys alone cannot hold, such as NLA or modifiers, is sampled between two frames."""
    frames = np.arange(first, last + 1.0)
    with _awake(owner) as awake:
        animation, played = awake.animation_data, [strip.action for strip in _strips(awake)]
        action = animation.action if animation else None
        mixed = bool(played) or bool(
            action and (animation.action_influence, animation.action_blend_type) != (1, "REPLACE")
        )
        played += [action] if action else []
        resting = transforms.channel_values(awake)
    sources = {
        key: curve.fcurve
        for source in played
        for key, curve in read_curves(source, owner).by_key.items()
    }
    samples = _mixed(owner, list(sources), frames) if mixed else {}
    curves = {}
    for key, fcurve in sources.items():
        group = fcurve.group.name if fcurve.group else ""
        if key in samples:
            curves[key] = KeyedCurve(straight_keys(frames, samples[key]), group, None)
        elif fcurve.modifiers or fcurve.extrapolation != "CONSTANT":
            values = np.array([fcurve.evaluate(frame) for frame in frames])
            curves[key] = KeyedCurve(straight_keys(frames, values), group, None)
        else:
            curves[key] = KeyedCurve(keys_of(fcurve), group, fcurve)
    markers = [(marker.name, marker.frame) for marker in action.pose_markers] if action else []
    reader = ChannelReader(curves, resting, f'The animation of "{owner.name}"')
    return ObjectAnimation(owner, curves, reader, markers)


def _mixed(owner: Object, keys: list[Key], frames: Floats) -> dict[Key, Floats]:
    """What Blender makes of an NLA stack, played on a copy in a scene of its own."""
    scene: Any = bpy.data.scenes.new("Motion Matching Sampling")
    try:
        with _awake(owner, always_copy=True) as copy:
            scene.collection.objects.link(copy)
            copy.hide_viewport = False
            rows: dict[str, list[Any]] = {}
            for path, _ in keys:
                with suppress(ValueError, TypeError):
                    np.array(copy.path_resolve(path), float)
                    rows[path] = []
            for frame in frames:
                scene.frame_set(int(frame))
                played = copy.evaluated_get(scene.view_layers[0].depsgraph)
                for path, samples in rows.items():
                    value: Any = played.path_resolve(path)
                    samples.append(value[:] if hasattr(value, "__len__") else (value,))
    finally:
        bpy.data.scenes.remove(scene)
    tables = {path: np.array(samples, float) for path, samples in rows.items()}
    return {
        (path, index): tables[path][:, index]
        for path, index in keys
        if path in tables and index < tables[path].shape[1]
    }
