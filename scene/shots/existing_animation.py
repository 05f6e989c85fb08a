"""The base of a character's animation, action and NLA together, as one set of curves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import FCurve, Object

from ...core.arrays import Floats
from .. import evaluated, transforms
from ..channels import ChannelReader
from ..curves import SETTINGS_PATH, Key
from ..keys import Keys, is_endless, keys_of, straight_keys
from ..rigs.reading import property_value
from ..runtime import suspension
from .animation_stack import AnimationStack, remove_sources


@dataclass(frozen=True, eq=False)
class KeyedCurve:
    fcurve: FCurve
    samples: Keys | None  # straight keys that stand in for the F-curve's own

    @cached_property
    def keys(self) -> Keys:
        return self.samples or keys_of(self.fcurve)

    @property
    def group(self) -> str:
        return self.fcurve.group.name if self.fcurve.group else ""

    def sample(self, frames: Floats) -> Floats:
        if self.samples:
            return np.interp(frames, *self.samples["co"].T)
        return np.fromiter(map(self.fcurve.evaluate, frames.tolist()), float, len(frames))


@dataclass(frozen=True, eq=False)
class ObjectAnimation:
    """What an object plays under its layers. It refers to F-curves, so use it at once."""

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


def read_animation(stack: AnimationStack, owner: Object, first: int, last: int) -> ObjectAnimation:
    """Whatever keys alone cannot hold, such as NLA or modifiers, is sampled between two frames."""
    base, frames = stack.base(owner), np.arange(first, last + 1.0)
    sources = {
        key: curve
        for source in base
        for key, curve in source.curves.items()
        if not key[0].startswith(SETTINGS_PATH)
    }
    samples = {}
    if len(base) > 1 or (base and (base[0].shift != 0 or (base[0].strip and not base[0].is_take))):

        def without_layers(copy: Object) -> None:
            suspension.wake(copy)
            remove_sources(copy, stack.layers(owner))

        with evaluated.playing([owner], stack.character.scene, without_layers) as at:
            samples = evaluated.property_values(at, sources, frames)
    curves = {}
    for key, fcurve in sources.items():
        if key not in samples and is_endless(fcurve):
            samples[key] = np.array([fcurve.evaluate(frame) for frame in frames])
        straight = straight_keys(frames, samples[key]) if key in samples else None
        curves[key] = KeyedCurve(fcurve, straight)
    with suspension.awake(owner) as awake:
        reader = ChannelReader(
            curves, transforms.channel_values(awake), f'The animation of "{owner.name}"'
        )
    markers = [
        (marker.name, round(marker.frame + source.shift))
        for source in base
        for marker in source.action.pose_markers
        if source.shift is not None
    ]
    return ObjectAnimation(owner, curves, reader, markers)
