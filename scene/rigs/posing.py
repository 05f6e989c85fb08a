"""Writes channels to armatures in bulk."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Ints
from ...core.rigs.rig import Channels, Rig
from .. import transforms
from ..curves import Key
from .binding import Binding


def set_property(armature: Object, key: Key, value: float) -> None:
    """Set what a data path names, keeping its type."""
    path, index = key
    current: Any = armature.path_resolve(path)
    if hasattr(current, "__len__"):
        current[index] = value if isinstance(current[index], float) else round(value)
        return
    typed = value if isinstance(current, float) else type(current)(round(value))
    if path.endswith('"]'):
        holder, _, name = path[:-2].rpartition('["')
        owner: Any = armature.path_resolve(holder) if holder else armature
        owner[bpy.utils.unescape_identifier(name)] = typed
    else:
        holder, _, name = path.rpartition(".")
        setattr(armature.path_resolve(holder), name, typed)


def shared_controls(armature: Object, rig: Rig) -> tuple[Ints, Ints]:
    """The controls that an armature has, and their places in its `pose.bones`."""
    slots = np.array([armature.pose.bones.find(rig.names[bone]) for bone in rig.controls])
    return np.flatnonzero(slots >= 0), slots[slots >= 0]


class PoseWriter:
    """Poses armatures with the same bones. It holds no Blender data between calls."""

    def __init__(self, armatures: Sequence[Object], rig: Rig, binding: Binding) -> None:
        bones = armatures[0].pose.bones
        self._controls, self._slots = shared_controls(armatures[0], rig)
        modes = np.array([bones[int(slot)].rotation_mode for slot in self._slots])
        self._modes = {str(mode): np.flatnonzero(modes == mode) for mode in set(modes)}
        names = ["location", *{transforms.rotation_channel(mode) for mode in self._modes}]
        names += ["scale"] * bool(binding.keyed[:, 2].any())
        self._values = {
            name: np.stack(
                [
                    transforms.read_all(armature.pose.bones, name, transforms.WIDTHS[name])
                    for armature in armatures
                ]
            )
            for name in names
        }
        self._properties = []
        for at, key in enumerate(binding.properties):
            try:
                armatures[0].path_resolve(key[0])
            except ValueError:
                continue
            self._properties.append((at, key))

    def write(self, armatures: Sequence[Object | None], channels: Channels) -> None:
        """One frame of the channels for each armature; None is skipped."""
        values, controls, slots = self._values, self._controls, self._slots
        values["location"][:, slots] = channels.location[:, controls]
        if "scale" in values:
            values["scale"][:, slots] = channels.scale[:, controls]
        for mode, using in self._modes.items():
            rotation = transforms.from_quaternion(
                channels.rotation[:, controls[using]], mode, continuous=False
            )
            values[transforms.rotation_channel(mode)][:, slots[using]] = rotation
        # Either tag has the pose evaluated. "DATA" also copies the armature's data, which only a
        # keyed property can have changed.
        refresh: Any = {"DATA" if self._properties else "OBJECT"}
        for index, armature in enumerate(armatures):
            if armature is None:
                continue
            bones = armature.pose.bones
            for name, table in values.items():
                bones.foreach_set(name, table[index].ravel())
            for at, key in self._properties:
                set_property(armature, key, float(channels.properties[index, at]))
            armature.update_tag(refresh=refresh)
