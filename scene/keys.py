"""An F-curve's keys with all that shapes them, as arrays: reading, copying and comparing."""

import zlib
from collections.abc import Container
from contextlib import suppress
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, Object

from ..core.arrays import Floats
from . import actions
from .curves import Key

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


def set_keys(curve: FCurve, keys: Keys) -> None:
    points = curve.keyframe_points
    points.clear()
    points.add(len(keys["co"]))
    for name, table in keys.items():
        points.foreach_set(name, table.ravel())
    curve.update()


def key_of(curve: FCurve) -> Key:
    return curve.data_path, curve.array_index


def copy_curve(
    source: FCurve, action: Action, owner: Object, scale: float = 1.0, shift: float = 0.0
) -> None:
    """Give an action a copy of an F-curve, retimed, in place of any that it has."""
    curves, none = actions.fcurves(action, owner), np.zeros(0)
    if replaced := curves.find(source.data_path, index=source.array_index):
        curves.remove(replaced)
    group = source.group.name if source.group else ""
    curve = actions.write_curve(action, owner, *key_of(source), none, none, group)
    for name in ("extrapolation", "mute", "lock", "auto_smoothing"):
        setattr(curve, name, getattr(source, name))
    keys = keys_of(source)
    for name in ("co", "handle_left", "handle_right"):
        keys[name][:, 0] = keys[name][:, 0] * scale + shift
    set_keys(curve, keys)
    for modifier in source.modifiers:
        copy: Any = curve.modifiers.new(modifier.type)
        copy_properties(modifier, copy)
        for point in getattr(modifier, "control_points", ()):
            copy_properties(point, copy.control_points.add(point.frame))


def merge_curve(source: FCurve, action: Action, owner: Object) -> None:
    """Add an F-curve's keys to an action, in place of any that it has on their frames."""
    curve = actions.fcurves(action, owner).find(source.data_path, index=source.array_index)
    if not curve:
        copy_curve(source, action, owner)
        return
    for key in source.keyframe_points:
        curve.keyframe_points.insert(key.co.x, key.co.y).interpolation = key.interpolation


def copy_properties(source: Any, copy: Any, *, but: Container[str] = ()) -> None:
    """Set every writable property of a Blender struct from another's."""
    names = [field.identifier for field in source.bl_rna.properties if not field.is_readonly]
    for name in [name for name in names if name not in but] * 2:  # some limit each other
        with suppress(AttributeError, TypeError):  # not writable in the struct's present state
            setattr(copy, name, getattr(source, name))


def checksum(curve: FCurve) -> int:
    """A number that changes when a curve's keys do. It is 0 for a curve with none."""
    keys = actions.read_keys(curve)
    shapes = bytearray(len(keys))
    curve.keyframe_points.foreach_get("interpolation", shapes)
    if shapes.count(actions.LINEAR) < len(keys):
        for side in ("handle_left", "handle_right"):
            shapes += actions.read_keys(curve, side).tobytes()
    state = f"{curve.mute} {curve.extrapolation} {len(curve.modifiers)}".encode()
    return zlib.crc32(keys.tobytes() + shapes + state) if len(keys) else 0


def is_playing(curve: FCurve) -> bool:
    muted = curve.mute or (curve.group and curve.group.mute)
    return not muted and bool(curve.keyframe_points or curve.modifiers)


def is_endless(curve: FCurve) -> bool:
    """Whether a curve may go on changing after its last key."""
    return bool(curve.modifiers or curve.extrapolation != "CONSTANT")
