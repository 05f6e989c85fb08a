"""Samples an action's F-curves into a `SampledClip`."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import MotionMatchingError
from ...core.rigs.rig import Channels, Rig, SampledClip
from .. import transforms
from ..channels import ChannelReader
from ..curves import Curves
from ..rigs.binding import Binding
from ..transforms import channels_of


def sample_clip(
    armature: Object,
    rig: Rig,
    binding: Binding,
    curves: Curves,
    frames: Floats,
    rate: float,
    stride: int = 1,
) -> SampledClip:
    """An action on some evenly spaced frames, `rate` of which make a second."""
    mode = armature.rotation_mode
    homes = dict(zip(channels_of(mode), binding.object_values, strict=True))
    reader = ChannelReader(curves.by_key, binding.defaults | homes, f'Clip "{curves.name}"')
    channels = Channels(
        *(np.ascontiguousarray(values, np.float32) for values in binding.sample(reader, frames))
    ).with_shared_scale()
    placement = np.broadcast_to(rig.home, (len(frames), 4, 4))
    if binding.object_keyed:
        moved = reader.object_values(mode, frames)
        home = transforms.object_basis(armature, binding.object_values)
        placement = rig.home @ np.linalg.inv(home) @ transforms.object_basis(armature, moved)
    carrying = rig.ancestry[:, rig.controls].sum(0) > len(rig.names) / 4
    flattened = binding.object_keyed and not np.linalg.det(placement[:, :3, :3]).all()
    if flattened or not channels.scale[:, carrying].all():
        raise MotionMatchingError(
            f'Clip "{curves.name}" scales the body to zero. Correct its scale keys.'
        )
    duration = float(frames[-1] - frames[0]) / rate
    return SampledClip(curves.name, duration, channels, placement, stride, curves.cyclic)
