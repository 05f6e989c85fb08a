"""Ties a `Rig` to the channels of its armature."""

import json
from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...core import quat
from ...core.arrays import Bools, Floats, Ints
from ...core.rigs.rig import Channels
from .. import transforms
from ..channels import ChannelReader
from ..curves import Key
from ..settings import settings_of
from ..transforms import channels_of


@dataclass(frozen=True, eq=False)
class Binding:
    """The data paths and default values of a rig's controls, as plain data."""

    slots: Ints  # each of the rig's bones' index in `pose.bones`
    paths: tuple[str, ...]  # of each control
    modes: tuple[str, ...]
    keyed: Bools  # (controls, 3): some clip keys the location, rotation, scale
    defaults: dict[str, Floats]  # by data path: what a control's channel is where a clip lacks it
    properties: tuple[Key, ...]
    property_defaults: Floats
    object_values: list[Floats]  # the armature's own three channels, at home
    object_keyed: bool
    signature: int  # of everything but `Rig.home`
    held: dict[Key, float]  # see `Mechanism`
    local_fixes: frozenset[tuple[str, str]]  # the names of bone and constraint
    lone_properties: frozenset[Key]  # those that only one clip keys

    def sample(self, reader: ChannelReader, frames: Floats) -> Channels:
        """An animation's values for these controls and properties."""
        properties = np.empty((len(frames), len(self.properties)))
        for at, key in enumerate(self.properties):
            properties[:, at] = reader.value(key, self.property_defaults[at], frames)
        return Channels(*reader.bones(self.paths, self.modes, frames), properties)

    def differs(self, control: int, part: int, values: Floats) -> bool:
        """Whether a control's locations, quaternions or scales ever leave its default."""
        mode = self.modes[control]
        default = self.defaults[f"{self.paths[control]}.{channels_of(mode)[part]}"]
        if part == 1:
            default = transforms.to_quaternion(default, mode)
            values = quat.nearest(values, default)
        return bool(np.abs(values - default).max() > 1e-5)


def home_values(owner: Object) -> dict[str, list[float]]:
    return json.loads(settings_of(owner).home or "{}")


def remember_home(armature: Object, binding: Binding, moved: Container[str]) -> None:
    """Store the values of channels that no clip keys, before those at `moved` paths change.

    A clip is sampled with these values, so it keeps its meaning once a take has moved the channel.
    """
    values = {
        f"{path}.{name}": binding.defaults[f"{path}.{name}"]
        for path, mode, keyed in zip(binding.paths, binding.modes, binding.keyed, strict=True)
        for name, is_keyed in zip(channels_of(mode), keyed, strict=True)
        if not is_keyed and f"{path}.{name}" in moved
    }
    if binding.object_keyed:
        values |= dict(zip(channels_of(armature.rotation_mode), binding.object_values, strict=True))
    known = home_values(armature)
    if values.keys() - known.keys():
        stored = {path: value.tolist() for path, value in values.items()}
        settings_of(armature).home = json.dumps(stored | known)
