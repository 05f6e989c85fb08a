"""Writes channels to armatures in bulk, and places anchors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ..core import quat
from ..core.arrays import Floats, Ints, unit
from ..core.ground import GroundTransform, flat, raised
from ..core.rigs.rig import Channels, Rig, handedness, rigid
from . import transforms
from .character import Character
from .clips.rig_reading import Binding, armature_world
from .curves import Key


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
                    transforms.read_all(own.pose.bones, name, transforms.WIDTHS[name])
                    for own in armatures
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
        for mode, own in self._modes.items():
            rotation = transforms.from_quaternion(
                channels.rotation[:, controls[own]], mode, continuous=False
            )
            values[transforms.rotation_channel(mode)][:, slots[own]] = rotation
        for index, armature in enumerate(armatures):
            if armature is None:
                continue
            bones = armature.pose.bones
            for name, table in values.items():
                bones.foreach_set(name, table[index].ravel())
            for at, key in self._properties:
                set_property(armature, key, float(channels.properties[index, at]))
            armature.update_tag(refresh={"DATA"})


class Placement(NamedTuple):
    """How an anchor's own channels follow from its root. Arrays may have an axis of characters."""

    to_local: Floats  # (..., 3, 4) the root's world point to the location channel
    axis: Floats  # (..., 3) the world's up, as the rotation channel sees it
    rotation: Floats  # (..., 4) the rotation channel at zero yaw

    def location(self, root: GroundTransform, height: Floats) -> Floats:
        point = raised(root.position, height)
        return (self.to_local[..., :3] @ point[..., None])[..., 0] + self.to_local[..., 3]

    def quaternion(self, root: GroundTransform) -> Floats:
        half = root.yaw[..., None] / 2
        return quat.multiply(
            np.concatenate([np.cos(half), np.sin(half) * self.axis], -1), self.rotation
        )


def _anchor_home(character: Character, rig: Rig, binding: Binding) -> tuple[Floats, Floats]:
    """The anchor's world matrix with its armature at home, and its matrix in character space."""
    if character.anchor == character.armature:
        values = binding.object_values if binding.object_keyed else None
        world = transforms.parent_frame(character.anchor) @ transforms.object_basis(
            character.anchor, values
        )
        return world, rig.home
    world = transforms.world_matrix(character.anchor)
    return world, rig.home @ np.linalg.inv(armature_world(character, binding.object_values)) @ world


def placement_of(character: Character, rig: Rig, binding: Binding) -> Placement:
    anchor = character.anchor
    home = _anchor_home(character, rig, binding)[1]
    to_parent = np.linalg.inv(transforms.parent_frame(anchor))
    to_local = to_parent[:3].copy()
    to_local[:, 3] += to_parent[:3, 2] * home[2, 3] - np.array(anchor.delta_location)
    undo_delta = quat.inverse(transforms.delta_rotation(anchor))
    axis = quat.rotate(undo_delta, unit(to_parent[:3, 2]) * handedness(to_parent[:3, :3])[0, 0])
    linear = (to_parent @ home)[:3, :3] * np.sign(
        np.array(anchor.scale) * np.array(anchor.delta_scale)
    )
    return Placement(to_local, axis, quat.multiply(undo_delta, quat.from_matrix(linear)))


def place_of(
    character: Character, rig: Rig, binding: Binding, world: Floats | None = None
) -> tuple[GroundTransform, float]:
    """The root and floor height at which the anchor stands now, or with another world matrix."""
    at_home, home = _anchor_home(character, rig, binding)
    if world is None:
        anchor = character.anchor
        world = transforms.parent_frame(anchor) @ transforms.object_basis(anchor)
    turned = quat.from_matrix(rigid(world)[:3, :3] @ rigid(home)[:3, :3].T)
    yaw = quat.yaw_of(quat.nearest(turned, quat.IDENTITY))
    # Where clips bob the object itself, its height on this frame is theirs, not the floor's.
    height = (at_home if binding.object_keyed else world)[2, 3] - home[2, 3]
    return GroundTransform(np.array(flat(world[:3, 3])), np.array(yaw)), float(height)


def put(
    character: Character, rig: Rig, binding: Binding, root: GroundTransform, height: float
) -> None:
    """Stand an anchor on a root."""
    anchor, placement = character.anchor, placement_of(character, rig, binding)
    mode = anchor.rotation_mode
    rotation = transforms.from_quaternion(placement.quaternion(root), mode, continuous=False)
    anchor.location = placement.location(root, np.array(height)).tolist()
    setattr(anchor, transforms.rotation_channel(mode), rotation.tolist())


def send_armature_home(character: Character, binding: Binding) -> None:
    """Undo what clips that key the armature object left in its channels."""
    if binding.object_keyed:
        armature = character.armature
        names = transforms.channels_of(armature.rotation_mode)
        for name, values in list(zip(names, binding.object_values, strict=True))[
            2 * (armature == character.anchor) :
        ]:
            setattr(armature, name, values)
