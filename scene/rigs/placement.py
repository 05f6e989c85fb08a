"""Stands a character's anchor on a root, and finds the root that it stands on."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core import quat
from ...core.arrays import Floats, unit
from ...core.ground import GroundTransform, Place, flat, raised
from ...core.rigs.rig import Rig, handedness, rigid
from .. import transforms
from ..character import Character
from .binding import Binding
from .reading import armature_world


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
        world = character.parent_frame @ transforms.object_basis(character.anchor, values)
        return world, rig.home
    world = transforms.world_matrix(character.anchor)
    return world, rig.home @ np.linalg.inv(armature_world(character, binding.object_values)) @ world


def placement_of(character: Character, rig: Rig, binding: Binding) -> Placement:
    anchor = character.anchor
    home = _anchor_home(character, rig, binding)[1]
    to_parent = np.linalg.inv(character.parent_frame)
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
) -> Place:
    """The root and floor height at which the anchor stands now, or with another world matrix."""
    at_home, home = _anchor_home(character, rig, binding)
    if world is None:
        world = character.parent_frame @ transforms.object_basis(character.anchor)
    turned = quat.from_matrix(rigid(world)[:3, :3] @ rigid(home)[:3, :3].T)
    yaw = quat.yaw_of(quat.nearest(turned, quat.IDENTITY))
    # Where clips bob the object itself, its height on this frame is theirs, not the floor's.
    height = (at_home if binding.object_keyed else world)[2, 3] - home[2, 3]
    return Place(GroundTransform(np.array(flat(world[:3, 3])), np.array(yaw)), float(height))


def put(character: Character, rig: Rig, binding: Binding, place: Place) -> None:
    """Stand an anchor at a place."""
    root, height = place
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
        first = 2 if armature == character.anchor else 0  # An anchor's place is its root's.
        for name, values in zip(names[first:], binding.object_values[first:], strict=True):
            setattr(armature, name, values)


def home_rescales(armature: Object, binding: Binding) -> bool:
    """Whether `send_armature_home` changes the armature's scale."""
    return binding.object_keyed and not np.allclose(armature.scale[:], binding.object_values[2])


def armature_matrices(character: Character, values: dict[Object, list[Floats]]) -> Floats:
    """The armature in the world, from the three channels of its anchor and of itself."""
    anchor, armature = character.anchor, character.armature
    world = character.parent_frame @ transforms.object_basis(anchor, values[anchor])
    if anchor == armature:
        return world
    between = np.linalg.inv(transforms.world_matrix(anchor)) @ transforms.parent_frame(armature)
    return world @ between @ transforms.object_basis(armature, values[armature])
