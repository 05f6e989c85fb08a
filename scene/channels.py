"""The one reader and the one writer of animation channels.

A channel is the F-curves of one data path, such as the four of a quaternion.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from bpy.types import Action, FCurve, Object

from ..core import quat
from ..core.arrays import Bools, Floats, Ints
from ..core.errors import MotionMatchingError
from . import actions, transforms
from .curves import Key

OBJECT_GROUP = "Object Transforms"  # Blender's own name for an object's F-curves
_CONSTANT = 1e-6  # of a curve's size, or of 1 if that is more


class Sampler(Protocol):
    """One F-curve, or anything that stands in for one."""

    def sample(self, frames: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class ChannelReader:
    """Samples an animation's curves. What has no curve keeps its default."""

    curves: Mapping[Key, Sampler]
    defaults: Mapping[str, Floats]  # by data path
    subject: str  # of an error's sentence, such as 'Clip "Walk"'

    def value(self, key: Key, default: float, frames: Floats) -> Floats:
        """One curve's values (frames,)."""
        curve = self.curves.get(key)
        values = curve.sample(frames) if curve else np.full(len(frames), default)
        return self._checked(values, key[0])

    def channel(self, path: str, frames: Floats) -> Floats:
        """A channel's values (frames, width)."""
        return self._table([path], len(self.defaults[path]), frames)[:, 0]

    def object_values(self, rotation_mode: str, frames: Floats) -> list[Floats]:
        """The object's location, rotation and scale channels, as `object_basis` takes them."""
        return [self.channel(path, frames) for path in transforms.channels_of(rotation_mode)]

    def bones(
        self, paths: Sequence[str], rotation_modes: Sequence[str], frames: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Locations, quaternions with no change of sign, and scales: (frames, bones, width)."""
        names = [transforms.channels_of(mode) for mode in rotation_modes]

        def table(part: int, width: int) -> Floats:
            channels = [f"{path}.{own[part]}" for path, own in zip(paths, names, strict=True)]
            return self._table(channels, width, frames)

        location, turns, scale = table(0, 3), table(1, 4), table(2, 3)
        for bone, mode in enumerate(rotation_modes):
            if mode != "QUATERNION":
                width = transforms.WIDTHS[names[bone][1]]
                turns[:, bone] = transforms.to_quaternion(turns[:, bone, :width], mode)
        return location, quat.continuous(quat.normalize(turns)), scale

    def _table(self, paths: Sequence[str], width: int, frames: Floats) -> Floats:
        """Some channels' values (frames, paths, width). A narrower one ends in zeros."""
        values = np.zeros((len(paths), width, len(frames)))
        for rows, path in zip(values, paths, strict=True):
            for index, default in enumerate(self.defaults[path].tolist()):
                if curve := self.curves.get((path, index)):
                    rows[index] = curve.sample(frames)
                elif default:
                    rows[index] = default
        if not np.isfinite(values).all():
            for rows, path in zip(values, paths, strict=True):
                self._checked(rows, path)
        return values.transpose(2, 0, 1)

    def _checked(self, values: Floats, path: str) -> Floats:
        if not np.isfinite(values).all():
            raise MotionMatchingError(
                f"{self.subject} has a key that is not a number on {path}. "
                "Correct or delete the key."
            )
        return values


class Track(NamedTuple):
    """A channel that is to be keyed, with its values on every frame."""

    path: str
    values: Floats  # (frames, curves)
    group: str
    first_index: int = 0  # the array index of its first curve
    keys: Ints | None = None  # which of the frames get a key; None is all


def is_constant(values: Floats) -> bool:
    """Whether values (frames, ...) stay the same, but for rounding error."""
    return bool(_constant_columns(values).all())


def _constant_columns(values: Floats) -> Bools:
    return np.ptp(values, axis=0) <= _CONSTANT * np.maximum(1, np.abs(values[0]))


def write_track(action: Action, owner: Object, track: Track, frames: Floats) -> list[FCurve]:
    """Add a track's F-curves with linear keys. A constant curve gets one key.

    It needs that key: a channel that an action leaves out keeps the previous action's value.
    """
    curves, constant = [], _constant_columns(track.values)
    for index, values in enumerate(track.values.T, track.first_index):
        keys: Any = slice(None) if track.keys is None else track.keys
        keys = slice(1) if constant[index - track.first_index] else keys
        curves.append(
            actions.write_curve(
                action, owner, track.path, index, frames[keys], values[keys], track.group
            )
        )
    return curves


def bone_track(bone: str, channel: str, values: Floats) -> Track:
    return Track(f"{actions.bone_path(bone)}.{channel}", values, bone)


def set_frame_range(action: Action, first: float, last: float) -> None:
    action.use_frame_range, action.frame_start, action.frame_end = True, first, last


def keep_length(action: Action, frames: Floats) -> None:
    """Give an action a frame range if its keys alone fall short, as when all are constant."""
    if action.frame_range[1] < frames[-1] - 0.01:
        set_frame_range(action, frames[0], frames[-1])
