"""Blends from what one player showed into what the next one shows."""

from typing import NamedTuple

import numpy as np

from .. import quat, spring
from ..arrays import Floats, Ints
from ..clips.library import BLEND_HALFLIFE
from ..rigs.rig import Channels

_OVER = 10 * BLEND_HALFLIFE  # seconds after which nothing of the old pose can be seen
_ROTATION = slice(3, 7)


class Shown(NamedTuple):
    """What a character was last shown doing."""

    channels: Channels  # two frames, the latest last
    seconds: float  # between them
    velocity: complex  # of the root, in character space
    turn_rate: float


class HandoverBlend:
    """Inertializes one character's channels, since two players share no layout of poses."""

    def __init__(self, shown: Shown, old_controls: Ints, new_controls: Ints) -> None:
        """The last two arguments pair the controls that both players have."""
        self._controls, self._seconds = new_controls, 0.0
        before, self._old = _side_by_side(shown.channels)[:, old_controls]
        self._old_velocity = (self._old - _on_side_of(before, self._old)) / shown.seconds
        self._first: Floats | None = None
        self._velocity: Floats | None = None

    @property
    def is_over(self) -> bool:
        return self._seconds > _OVER

    def step(self, channels: Channels, index: int, seconds: float) -> None:
        """Changes frame `index` of the new player's channels in place. Start with zero seconds."""
        new = _side_by_side(channels.pick(index))[self._controls]
        new = _on_side_of(new, self._old)
        self._seconds += seconds
        if self._first is None:
            self._first = new
        elif self._velocity is None and seconds > 0:
            self._velocity = self._old_velocity - (new - self._first) / seconds
        offset = self._old - self._first
        velocity = 0 * offset if self._velocity is None else self._velocity
        new = new + spring.decay(offset, velocity, BLEND_HALFLIFE, self._seconds)[0]
        location, rotation, scale = np.split(new, [_ROTATION.start, _ROTATION.stop], axis=1)
        parts = location, quat.normalize(rotation), scale
        for values, blended in zip(channels[:3], parts, strict=True):
            values[index, self._controls] = blended


def _side_by_side(channels: Channels) -> Floats:
    """Locations, rotations and scales as (..., controls, 10)."""
    return np.concatenate(channels[:3], axis=-1)


def _on_side_of(values: Floats, reference: Floats) -> Floats:
    values = values.copy()
    values[:, _ROTATION] = quat.nearest(values[:, _ROTATION], reference[:, _ROTATION])
    return values
