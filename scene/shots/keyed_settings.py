"""Reads a setting that may be keyed or driven, on any frames."""

from typing import NamedTuple

import numpy as np
from bpy.types import FCurve

from ...core.arrays import Floats
from ...core.errors import MotionMatchingError
from .. import evaluated
from ..curves import SETTINGS_PATH, Key
from ..keys import is_endless
from ..runtime import suspension
from .animation_stack import AnimationStack, Source


class Setting(NamedTuple):
    """One number of the settings that may be keyed or driven, such as the speed."""

    stack: AnimationStack
    name: str
    axis: int = 0

    @property
    def _key(self) -> Key:
        return SETTINGS_PATH + self.name, self.axis

    @property
    def is_driven(self) -> bool:
        animation = self.stack.character.anchor.animation_data
        driver = animation and animation.drivers.find(self._key[0], index=self.axis)
        return bool(driver and not driver.mute)

    def _keyed(self) -> list[tuple[Source, FCurve]]:
        sources = self.stack.sources[self.stack.character.anchor]
        return [
            (source, source.curves[self._key]) for source in sources if self._key in source.curves
        ]

    def last_change(self) -> float | None:
        """The frame after which it stays the same: None if it always does, infinite if never."""
        ends = []
        for source, curve in self._keyed():
            last = source.last if source.shift is None else curve.range()[1] + source.shift
            ends.append(np.inf if is_endless(curve) else last)
        return np.inf if self.is_driven else max(ends, default=None)

    def values(self, frames: Floats) -> Floats:
        character, keyed = self.stack.character, self._keyed()
        if self.is_driven or len(keyed) > 1 or (keyed and keyed[0][0].shift is None):
            with evaluated.playing([character.anchor], character.scene, suspension.wake) as at:
                values = evaluated.property_values(at, [self._key], frames)[self._key]
        elif keyed:
            source, curve = keyed[0]
            values = np.array([curve.evaluate(frame) for frame in frames - source.shift])
        else:
            value = np.ravel(getattr(character.settings, self.name))[self.axis]
            values = np.full(len(frames), value)
        if not np.isfinite(values).all():
            name, anchor = self.name.replace("_", " "), character.anchor.name
            raise MotionMatchingError(f'The {name} of "{anchor}" is not a number. Correct it.')
        return values
