"""Transform channels of objects and pose bones, in any rotation mode."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Quaternion

from ..core import quat
from ..core.arrays import Floats, length, unit
from ..core.rigs.rig import compose
from . import actions

WIDTHS = {
    "location": 3,
    "rotation_quaternion": 4,
    "rotation_euler": 3,
    "rotation_axis_angle": 4,
    "scale": 3,
}
_AT_REST = {
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


def at_rest(channel: str) -> tuple[float, ...]:
    return _AT_REST.get(channel, (0, 0, 0))


def rotation_channel(mode: str) -> str:
    return f"rotation_{mode.lower()}" if mode in ("QUATERNION", "AXIS_ANGLE") else "rotation_euler"


def channels_of(mode: str) -> tuple[str, str, str]:
    return "location", rotation_channel(mode), "scale"


def to_quaternion(values: Floats, mode: str) -> Floats:
    """From a rotation channel's values (..., 3 or 4)."""
    if mode == "QUATERNION":
        return quat.normalize(values)
    if mode == "AXIS_ANGLE":
        return quat.from_rotation_vector(unit(values[..., 1:]) * values[..., :1])
    return quat.from_euler(values, mode)


def from_quaternion(rotation: Floats, mode: str, *, continuous: bool = True) -> Floats:
    """To a rotation channel's values. With `continuous`, the first axis is time."""
    if mode not in ("QUATERNION", "AXIS_ANGLE"):
        return (quat.to_continuous_euler if continuous else quat.to_euler)(rotation, mode)
    rotation = quat.continuous(rotation) if continuous else rotation
    if mode == "QUATERNION":
        return rotation
    sine = length(rotation[..., 1:])[..., None]
    axis = np.where(sine > 1e-7, unit(rotation[..., 1:]), at_rest("rotation_axis_angle")[1:])
    values = np.concatenate([2 * np.arctan2(sine, rotation[..., :1]), axis], axis=-1)
    if continuous:
        flips = np.cumsum((axis[1:] * axis[:-1]).sum(-1) < 0, axis=0) % 2
        values[1:] *= 1 - 2 * flips[..., None]
        values[..., 0] = np.unwrap(values[..., 0], axis=0)
    return values


def turn_to(owner: Object, rotation: Sequence[float]) -> None:
    """Set an object's rotation channel. Euler angles count on from those that it has."""
    mode: Any = owner.rotation_mode
    if mode == "QUATERNION":
        owner.rotation_quaternion = rotation
    elif mode == "AXIS_ANGLE":
        values = from_quaternion(np.array(rotation), mode, continuous=False)
        owner.rotation_axis_angle = values.tolist()
    else:
        owner.rotation_euler = Quaternion(rotation).to_euler(mode, owner.rotation_euler)


def read_all(items: Any, attribute: str, width: int) -> Floats:
    values = np.empty(len(items) * width, np.float32)
    items.foreach_get(attribute, values)
    return values.reshape(-1, width)


def read_matrices(items: Any, attribute: str) -> Floats:
    return read_all(items, attribute, 16).reshape(-1, 4, 4).swapaxes(1, 2).astype(float)


def delta_rotation(owner: Object) -> Floats:
    mode = owner.rotation_mode
    if mode == "AXIS_ANGLE":
        return quat.IDENTITY
    return to_quaternion(np.array(getattr(owner, "delta_" + rotation_channel(mode))), mode)


def object_basis(owner: Object, values: list[Floats] | None = None) -> Floats:
    """An object's matrices (..., 4, 4) under its parent, from its three channels' values."""
    mode = owner.rotation_mode
    values = values or [np.array(getattr(owner, name)) for name in channels_of(mode)]
    location, rotation, scale = values
    return compose(
        location + np.array(owner.delta_location),
        quat.multiply(delta_rotation(owner), to_quaternion(rotation.astype(float), mode)),
        scale * np.array(owner.delta_scale),
    )


def parent_frame(owner: Object) -> Floats:
    """What an object's basis is relative to."""
    if not owner.parent:
        return np.eye(4)
    if owner.parent_type == "OBJECT":
        return world_matrix(owner.parent) @ np.array(owner.matrix_parent_inverse)
    return np.array(owner.matrix_world) @ np.linalg.pinv(object_basis(owner))


def world_matrix(owner: Object) -> Floats:
    """Up to date without a scene update, which a hidden object would not get anyway."""
    if owner.constraints:
        return np.array(owner.matrix_world)
    return parent_frame(owner) @ object_basis(owner)


def channel_values(owner: Object) -> dict[str, Floats]:
    """Every transform channel of an object and its bones as it is now, by data path."""
    values = {}
    for name, width in WIDTHS.items():
        values[name] = np.array(getattr(owner, name), float)
        if owner.pose:
            table = read_all(owner.pose.bones, name, width).astype(float)
            paths = (f"{actions.bone_path(bone.name)}.{name}" for bone in owner.pose.bones)
            values.update(zip(paths, table, strict=True))
    return values
