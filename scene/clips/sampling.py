"""Samples an action's F-curves into footage."""

import numpy as np
from bpy.types import Object

from ...core import quat
from ...core.arrays import Floats
from ...core.errors import MotionMatchingError
from ...core.rigs.rig import Channels, Footage, Rig
from .. import transforms
from ..curves import Curves
from ..transforms import channels_of
from .rig_reading import Binding


def sample_footage(
    armature: Object,
    rig: Rig,
    binding: Binding,
    curves: Curves,
    frames: Floats,
    rate: float,
    stride: int = 1,
) -> Footage:
    """An action on some evenly spaced frames, `rate` of which make a second."""

    def sampled(path: str, default: Floats) -> Floats:
        values = np.empty((len(default), len(frames)), np.float32)
        for at, value in enumerate(default):
            curve = curves.by_key.get((path, at))
            values[at] = curve.sample(frames) if curve else value
        if not np.isfinite(values).all():
            raise MotionMatchingError(
                f'Clip "{curves.name}" has a key that is not a number on {path}. '
                "Correct or delete the key."
            )
        return values.T

    shape = (len(frames), len(binding.paths))
    location, rotation, scale = (np.empty((*shape, width), np.float32) for width in (3, 4, 3))
    for control, (path, mode) in enumerate(zip(binding.paths, binding.modes, strict=True)):
        own = [
            sampled(f"{path}.{name}", binding.defaults[f"{path}.{name}"])
            for name in channels_of(mode)
        ]
        location[:, control], scale[:, control] = own[0], own[2]
        rotation[:, control] = (
            own[1] if mode == "QUATERNION" else transforms.to_quaternion(own[1], mode)
        )
    properties = np.empty((len(frames), len(binding.properties)), np.float32)
    for at, (key, default) in enumerate(
        zip(binding.properties, binding.property_defaults, strict=True)
    ):
        properties[:, at] = sampled(key[0], np.full(key[1] + 1, default))[:, -1]
    if (scale == scale[:1]).all():
        scale = np.broadcast_to(scale[:1].copy(), scale.shape)
    placement = np.broadcast_to(rig.home, (len(frames), 4, 4))
    if binding.object_keyed:
        names = channels_of(armature.rotation_mode)
        moved = [
            sampled(name, home) for name, home in zip(names, binding.object_values, strict=True)
        ]
        home = transforms.object_basis(armature, binding.object_values)
        placement = rig.home @ np.linalg.inv(home) @ transforms.object_basis(armature, moved)
    carrying = rig.ancestry[:, rig.controls].sum(0) > len(rig.names) / 4
    if not scale[:, carrying].all() or not np.linalg.det(placement[:, :3, :3]).all():
        raise MotionMatchingError(
            f'Clip "{curves.name}" scales the body to zero. Correct its scale keys.'
        )
    channels = Channels(location, quat.continuous(quat.normalize(rotation)), scale, properties)
    return Footage(
        curves.name,
        float(frames[-1] - frames[0]) / rate,
        channels,
        placement,
        stride,
        curves.cyclic,
    )
