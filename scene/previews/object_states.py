"""What places and shapes an object, as plain data that is the same on every frame."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import FCurve, Object, bpy_struct

from .. import actions
from ..curves import Key, modifier_state
from ..keys import checksum, key_of
from ..runtime.suspension import is_suspended
from ..transforms import WIDTHS, read_all

_BEZIER_PARTS = ("co", "handle_left", "handle_right")
_STRIP_TIMING = ("frame_start", "frame_end", "action_frame_start", "repeat", "use_reverse")
_ONLY_SHOWN = ("active", "show_expanded")  # of a constraint


def _played_curves(holder: Any) -> list[FCurve]:
    """Of an object's or a curve's action and NLA strips."""
    users = (
        [holder.animation_data, *actions.playing_strips(holder)] if holder.animation_data else []
    )
    return [curve for user in users for curve in actions.played_curves(user)]


def placement_state(owner: Object) -> object:
    """An object's keys, strips and constraints, and the channels that nothing animates."""
    known = owner.session_uid, len(owner.users_collection)
    if is_suspended(owner):  # Its keys are a preview's, which may in turn follow this one.
        return known
    # A curve's data holds the timing of a Follow Path.
    curves = _played_curves(owner) + (_played_curves(owner.data) if owner.type == "CURVE" else [])
    keys = [
        (checksum(curve), [modifier_state(modifier) for modifier in curve.modifiers])
        for curve in curves
        if not actions.bone_part(curve.data_path)
    ]
    strips = [_values(strip, _STRIP_TIMING) for strip in actions.playing_strips(owner)]
    return known, keys, strips, fixed_channels(owner, WIDTHS), _constraints(owner)


def _animated(owner: Object) -> set[Key]:
    drivers = owner.animation_data.drivers if owner.animation_data else ()
    return {key_of(curve) for curve in (*_played_curves(owner), *drivers) if not curve.mute}


def fixed_channels(owner: Object, names: Iterable[str]) -> object:
    """Their values that nothing animates, as bytes, in which a NaN equals itself."""
    animated = _animated(owner)
    values = [
        value
        for name in names
        for index, value in enumerate(getattr(owner, name))
        if (name, index) not in animated
    ]
    return np.array(values).tobytes()


def _constraints(owner: Object) -> object:
    """Their settings that nothing animates."""
    animated = {path for path, _ in _animated(owner)} if owner.constraints else set()
    found = []
    for constraint in owner.constraints:
        names = [
            field.identifier
            for field in constraint.bl_rna.properties
            if not (field.is_readonly or field.identifier in _ONLY_SHOWN)
            and f"{constraint.path_from_id()}.{field.identifier}" not in animated
        ]
        found.append(_values(constraint, names))
    return found


def _values(holder: Any, names: Iterable[str]) -> list[object]:
    """Some properties as plain data, since no Blender data may be held."""

    def plain(value: Any) -> object:
        if isinstance(value, bpy_struct):
            return value.as_pointer()
        return value if isinstance(value, str | set | None) else np.array(value).tobytes()

    return [plain(getattr(holder, name)) for name in names]


def curve_shape(curve: Object) -> object:
    """Playback can swallow the update of an edit, so the points themselves are compared."""
    return [
        read_all(spline.points, "co", 4).tobytes()
        + b"".join(read_all(spline.bezier_points, part, 3).tobytes() for part in _BEZIER_PARTS)
        for spline in getattr(curve.data, "splines", ())
    ]
