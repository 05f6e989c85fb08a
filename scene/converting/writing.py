"""Writes a converted clip as a copy of its source, with only the channels that changed replaced."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, Object

from ...core import quat
from ...core.arrays import Floats
from ...core.delivery.conversion import Converted
from ...core.rigs.rig import Footage, Rig
from .. import actions, stored_take, transforms
from ..clips.rig_reading import Binding
from ..curves import Curves

_STILL = 1e-6  # of a channel's size
_OBJECT_GROUP = "Object Transforms"


class Rewrite(NamedTuple):
    path: str
    values: Floats  # (frames, curves)
    group: str


def _same(a: Floats, b: Floats) -> bool:
    return bool(np.abs(a - b).max() <= _STILL * max(1, np.abs(b).max()))


def bone_rewrites(
    rig: Rig, binding: Binding, curves: Curves, footage: Footage, converted: Converted
) -> Iterator[Rewrite]:
    """The carriers' channels that changed, and those that another action might leave elsewhere."""
    animated = {actions.bone_part(path) for path, _ in curves.by_key}
    # An action for the face or an arm must not come to hold the whole body.
    is_partial = animated.isdisjoint(binding.paths[control] for control in converted.controls)
    for control in converted.controls:
        mode, bone = binding.modes[control], rig.names[rig.controls[control]]
        for part, name in enumerate(transforms.channels_of(mode)):
            path = f"{binding.paths[control]}.{name}"
            new, old = converted.channels[part][:, control], footage.channels[part][:, control]
            keyed = all((path, at) in curves.by_key for at in range(transforms.WIDTHS[name]))
            if not (_same(new, old) and (keyed or is_partial or name == "scale")):
                values = transforms.from_quaternion(new.astype(float), mode) if part == 1 else new
                yield Rewrite(path, values, bone)


def object_rewrites(
    armature: Object, rig: Rig, binding: Binding, curves: Curves, converted: Converted, moves: bool
) -> Iterator[Rewrite]:
    """The object's channels: its travel, or where it stands if the source moved it."""
    names = transforms.channels_of(armature.rotation_mode)
    keyed = {path for path, _ in curves.by_key}.intersection(names)
    if not (moves or keyed):
        return
    home = transforms.object_basis(armature, binding.object_values)
    basis = home @ np.linalg.inv(rig.home) @ converted.placement
    scale = binding.object_values[2]
    rotation = quat.multiply(
        quat.inverse(transforms.delta_rotation(armature)),
        quat.from_matrix(basis[:, :3, :3] * np.sign(scale * np.array(armature.delta_scale))),
    )
    yield Rewrite(names[0], basis[:, :3, 3] - np.array(armature.delta_location), _OBJECT_GROUP)
    yield Rewrite(
        names[1], transforms.from_quaternion(rotation, armature.rotation_mode), _OBJECT_GROUP
    )
    if names[2] in keyed:
        yield Rewrite(names[2], np.tile(scale, (len(basis), 1)), _OBJECT_GROUP)


def rewrite(action: Action, armature: Object, frames: Floats, rewrites: list[Rewrite]) -> None:
    stored_take.mark_as_take(action)
    action.use_fake_user = True
    curves, paths = actions.fcurves(action, armature), {each.path for each in rewrites}
    repeats = any(each.type == "CYCLES" for curve in curves for each in curve.modifiers)
    for curve in [curve for curve in curves if curve.data_path in paths]:
        curves.remove(curve)
    for path, values, group in rewrites:
        for index, column in enumerate(values.T):
            keys: Any = [0, -1] if _same(column, column[0]) else slice(None)
            curve = actions.write_curve(
                action, armature, path, index, frames[keys], column[keys], group
            )
            if repeats:
                cycles: Any = curve.modifiers.new("CYCLES")
                if not path.endswith("quaternion"):
                    cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
