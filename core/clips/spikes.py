"""Finds channels that leap away for a frame or two and come back, and interpolates over them."""

from dataclasses import replace

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, dot, length, percentile, runs
from ..rigs.rig import Channels, SampledClip
from ..smoothing import around
from .glitches import off_median

_LONGEST = 0.1  # seconds, or two frames if those last longer
_SMALLEST_TURN = 0.3  # radians
_SMALLEST_MOVE = 0.1  # leg lengths
_ISOLATION = 3.0  # how many times rougher than the steps around it a spike is
_LEAD = 2.0  # and how many times longer
_REACH = 4  # how many steps on each side it is judged by
_WHOLE_POSE = 3  # channels that spike together, which puts the others in doubt too


def without_spikes(sampled: SampledClip, size: float) -> tuple[SampledClip, list[int]]:
    """The clip with its spikes interpolated over, or itself, and the first frame of each."""
    if sampled.frames < 2 * _REACH:
        return sampled, []
    location, rotation, scale, properties = sampled.channels
    rotation, placement = quat.continuous(rotation), sampled.placement
    unit = float(length(placement[0, :3, :3].T).mean())
    widest = max(2, round(_LONGEST * sampled.rate))
    # A quaternion moves by half of its angle.
    turns = _find(2 * _facing_the_median(rotation, widest), _SMALLEST_TURN, widest)
    moves = _find(location * unit, _SMALLEST_MOVE * size, widest)
    axes = placement[:, :3].swapaxes(1, 2) / np.array([unit, unit, unit, size])[:, None]
    whole = _find(axes, np.array([_SMALLEST_TURN] * 3 + [_SMALLEST_MOVE]), widest).any(1)
    whole |= moves.any(1) | (turns.sum(1) >= _WHOLE_POSE)
    turns |= whole[:, None]
    spikes = [start for start, _ in runs(turns.any(1))]
    if not spikes:
        return sampled, []
    rotation = rotation.copy()
    for control in np.flatnonzero(turns.any(0)):
        track, sound = rotation[:, control], ~turns[:, control]
        track[sound] = quat.continuous(track[sound])
        track[:] = quat.normalize(_filled(track, ~sound))
    channels = Channels(
        _filled(location, whole), rotation, _filled(scale, whole), _filled(properties, whole)
    )
    return replace(sampled, channels=channels, placement=_filled(placement, whole)), spikes


def _facing_the_median(rotation: Floats, widest: int) -> Floats:
    """Continuous rotations, less the change of sign that a spike of half a turn can leave."""
    rotation = rotation.copy()
    far = dot(rotation[1:], rotation[:-1]) < 0.5
    for frame, control in zip(*np.nonzero(far), strict=True):
        track = rotation[:, control]
        if track[max(0, frame - widest)] @ track[frame + 1] < 0:
            track[frame + 1 :] *= -1
    return rotation


def _find(values: Floats, smallest: Floats | float, widest: int) -> Bools:
    """Which (frames, channels) of some values (frames, channels, n) are in a spike."""
    found = np.zeros(values.shape[:2], bool)
    steps = values[1:] - values[:-1]
    moves, floor = length(steps), np.full(found.shape[1], smallest)
    active = np.flatnonzero(moves.max(0) > floor / 2)
    if not len(active):
        return found
    leaps = off_median(steps[:, active])
    sizes = length(leaps)
    floor = np.maximum(floor[active], _ISOLATION * percentile(sizes, 75))
    # A spike leaps twice: away, and back.
    if not (suspect := (sizes > floor).sum(0) > 1).any():
        return found
    active, floor = active[suspect], floor[suspect]
    leaps, sizes = leaps[:, suspect], sizes[:, suspect]
    # A sprinter's leg whips round abruptly too, but no farther than it moves in any other step.
    unrest = np.maximum(_ISOLATION * sizes, _LEAD * moves[:, active])
    near = around(np.pad(unrest, ((1, 1), (0, 0))), _REACH)[1:-1]
    before, after = near[..., :_REACH].max(-1), near[..., -_REACH:].max(-1)
    for width in range(1, min(widest + 1, len(sizes))):
        height = np.minimum(sizes[:-width], sizes[width:])
        alone = (height > floor) & (height > np.maximum(before[:-width], after[width:]))
        for step, at in zip(*alone.nonzero(), strict=True):
            if length(leaps[step, at] + leaps[step + width, at]) < height[step, at] / 2:
                found[step + 1 : step + 1 + width, active[at]] = True
    return found


def _filled(values: Floats, gaps: Bools) -> Floats:
    """Values (frames, ...) with each gap on a curve through the two sound frames on either side."""
    values, sound = np.array(values), np.flatnonzero(~gaps)
    for start, stop in runs(gaps):
        after = np.searchsorted(sound, start)
        known = sound[max(0, after - 2) : after + 2]
        weights = np.vander(np.arange(stop - start), len(known)) @ np.linalg.inv(
            np.vander(known - start)
        )
        # Counting from one of those frames keeps a constant channel exactly constant.
        base = values[start - 1]
        values[start:stop] = base + np.tensordot(weights, values[known] - base, 1)
    return values
