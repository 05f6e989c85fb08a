"""Smooths a clip that shows each pose several times, as video does when saved at a higher rate."""

from dataclasses import replace

import numpy as np

from .. import quat
from ..arrays import Bools, Floats
from ..rigs.rig import Channels, SampledClip
from ..smoothing import blur, resample

_EVENING = 1.5  # poses over which an uneven cadence, such as twos and threes, is evened out


def interpolated(sampled: SampledClip, repeats: Bools) -> SampledClip:
    """An unbroken clip on a curve through those frames that do not repeat the one before."""
    keys = np.append(0, np.flatnonzero(~repeats[1:]) + 1)
    if len(keys) < 3:
        return sampled
    hold = int(np.median(np.diff(keys)))
    # The first hold may be cut short, and the last one needs a pose to move on to.
    times = np.concatenate([[min(0, keys[1] - hold)], keys[1:]]).astype(float)
    times = blur(times, _EVENING, extend=True)
    times = np.append(times, max(times[-1] + hold, sampled.frames - 1))
    places = np.interp(np.arange(sampled.frames), times, np.arange(len(times)))

    def curve(poses: Floats) -> Floats:
        steps = np.concatenate([poses, 2 * poses[-1:] - poses[-2:-1]]) - poses[0]
        return poses[0] + resample(steps, places)

    location, rotation, scale, properties = sampled.channels.pick(keys)
    rotation = quat.normalize(curve(quat.continuous(rotation)))
    channels = Channels(curve(location), rotation, curve(scale), curve(properties))
    placement = curve(sampled.placement[keys])
    # Matrices that are mixed shrink as they turn.
    lengths = np.linalg.norm(sampled.placement[:, :3, :3], axis=1, keepdims=True)
    placement[:, :3, :3] *= lengths / np.linalg.norm(placement[:, :3, :3], axis=1, keepdims=True)
    return replace(sampled, channels=channels, placement=placement)
