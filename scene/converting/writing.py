"""Writes a converted clip as a copy of its source, with only the channels that changed replaced."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core import quat
from ...core.arrays import Floats
from ...core.conversion.conversion import Converted
from ...core.rigs.rig import Rig, SampledClip
from .. import actions, stored_take, transforms
from ..channels import OBJECT_GROUP, Track, is_constant, keep_length, write_track
from ..curves import Curves
from ..rigs.binding import Binding


def bone_tracks(
    rig: Rig, binding: Binding, curves: Curves, sampled: SampledClip, converted: Converted
) -> Iterator[Track]:
    """The carriers' channels that changed, and those that another action might leave elsewhere."""
    animated = {actions.bone_part(path) for path, _ in curves.by_key}
    # An action for the face or an arm must not come to hold the whole body.
    is_partial = animated.isdisjoint(binding.paths[control] for control in converted.controls)
    for control in converted.controls:
        mode, bone = binding.modes[control], rig.names[rig.controls[control]]
        for part, name in enumerate(transforms.channels_of(mode)):
            path = f"{binding.paths[control]}.{name}"
            new, old = converted.channels[part][:, control], sampled.channels[part][:, control]
            keyed = all((path, at) in curves.by_key for at in range(transforms.WIDTHS[name]))
            if not (is_constant(np.stack([old, new])) and (keyed or is_partial or name == "scale")):
                values = transforms.from_quaternion(new.astype(float), mode) if part == 1 else new
                yield Track(path, values, bone)


def object_tracks(
    armature: Object, rig: Rig, binding: Binding, curves: Curves, converted: Converted, moves: bool
) -> Iterator[Track]:
    """The object's channels: its travel, or where it stands if the source moved it."""
    mode = armature.rotation_mode
    names = transforms.channels_of(mode)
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
    yield Track(names[0], basis[:, :3, 3] - np.array(armature.delta_location), OBJECT_GROUP)
    yield Track(names[1], transforms.from_quaternion(rotation, mode), OBJECT_GROUP)
    if names[2] in keyed:
        yield Track(names[2], np.tile(scale, (len(basis), 1)), OBJECT_GROUP)


def rewrite(action: Action, armature: Object, frames: Floats, tracks: list[Track]) -> None:
    stored_take.mark_as_generated(action)
    stored_take.forget_take(action)
    action.use_fake_user = True
    curves, paths = actions.fcurves(action, armature), {each.path for each in tracks}
    repeats = any(each.type == "CYCLES" for curve in curves for each in curve.modifiers)
    for curve in [curve for curve in curves if curve.data_path in paths]:
        curves.remove(curve)
    for track in tracks:
        for curve in write_track(action, armature, track, frames):
            if repeats:
                cycles: Any = curve.modifiers.new("CYCLES")
                if not track.path.endswith("quaternion"):
                    cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
    keep_length(action, frames)
