"""Removes the keys that linear interpolation can replace, within a tolerance on the joints."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..jobs import Job, Progress

_MARGIN = 0.97  # of a tolerance; the rest is for Blender's single precision
_TIGHTENING = 0.6  # of a channel's allowance, each time that a joint it moves is too far off
_GENTLE_PASSES = 12  # after these, a frame that is still off is keyed throughout


class Channel(NamedTuple):
    """Curves that share their keys, such as the four of a quaternion."""

    values: Floats  # (frames, curves)
    lever: float  # about how far a joint moves when the values change by one
    joints: Bools  # those that it may move


# Each channel's values on some frames, those frames, and the progress to report, to how far each
# joint is off there: (frames, joints).
Measure = Callable[[list[Floats], Ints, float], Job[Floats]]


def lines_through(values: Floats, kept: Bools) -> Floats:
    """Values (frames, curves) as linear interpolation between the kept frames gives them."""
    frames, keys = np.arange(len(values)), np.flatnonzero(kept)
    return np.stack([np.interp(frames, keys, curve) for curve in values[keys].T], -1)


def _refined(channel: Channel, kept: Bools, allowance: Floats) -> Bools:
    """`kept` (frames,) with keys added at the worst frames, until none is over its allowance."""
    kept = kept.copy()
    while True:
        gap = np.linalg.norm(lines_through(channel.values, kept) - channel.values, axis=-1)
        excess = np.where(kept, 0, gap * channel.lever / allowance)
        if excess.max() <= 1:
            return kept
        worst = np.maximum.reduceat(excess, np.flatnonzero(kept))[np.cumsum(kept) - 1]
        kept |= (excess == worst) & (excess > 1)


def reduce_keys(channels: Sequence[Channel], tolerance: Floats, measure: Measure) -> Job[Bools]:
    """The keys (channels, frames) with which every joint keeps its tolerance (frames, joints).

    Levers give a first guess. Errors add up along a limb, and IK magnifies them, so the guess is
    measured, and tightened where it fails, until it holds.
    """
    count = len(tolerance)
    kept = np.zeros((len(channels), count), bool)
    kept[:, [0, -1]] = True
    allowance = np.array([tolerance[:, each.joints].min(1) for each in channels])
    shown = [each.values for each in channels]
    blamed, stale = np.ones(len(channels), bool), np.ones(count, bool)
    passes = 0
    while True:
        share = passes / (passes + 3)
        for index in np.flatnonzero(blamed):
            yield Progress(share, "Reducing keys")
            kept[index] = _refined(channels[index], kept[index], allowance[index])
            lines = lines_through(channels[index].values, kept[index])
            stale |= (lines != shown[index]).any(1)
            shown[index] = lines
        frames = np.flatnonzero(stale & ~kept.all(0))
        if not len(frames):
            return kept
        errors = yield from measure([lines[frames] for lines in shown], frames, share)
        off = ~(errors <= _MARGIN * tolerance[frames])
        stale[:], passes = False, passes + 1
        stale[frames] = off.any(1)
        if passes > _GENTLE_PASSES:
            kept[:, stale], blamed[:] = True, stale.any()
            continue
        for index, channel in enumerate(channels):
            failing = frames[off[:, channel.joints].any(1)]
            allowance[index, failing] *= _TIGHTENING
            blamed[index] = len(failing) > 0
