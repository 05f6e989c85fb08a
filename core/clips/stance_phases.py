"""Completes the stance phases of feet that were keyed by hand, and keep no steady speed."""

import numpy as np

from ..arrays import Bools, Complexes, Floats, median, runs
from ..ground import flat
from ..smoothing import around
from .contacts import TOUCHING, clearance

# Shares of the body's speed.
_UNSTEADY = 0.15  # a foot that strays faster than this through most of its stance was keyed
_LAGGING = 0.8  # a foot that advances faster than this is being carried along
_SHORTEST = 0.1  # seconds of a stance that has no still moment
_HIGHEST = 0.12  # leg lengths above the floor, likewise


def whole_stances(
    planted: Bools, feet: Floats, velocity: Complexes, rate: float, size: float
) -> Bools:
    """Contacts (frames, legs, 2), extended over all of the time that each foot stays on the floor.

    A captured foot stops dead, so its speed shows its contacts. A keyed one may pause with the body
    and then catch up, and would be let go in mid-stance. `feet` (frames, legs, 2, 3) are in the
    world, and `velocity` (frames,) is the body's.
    """
    steps = np.diff(flat(feet), axis=0) * rate
    pace = np.abs(velocity)[:, None, None] + 1e-9 * size
    # Each point's velocity as a share of the body's: the real part is along the way it goes.
    share = np.concatenate([steps, steps[-1:]]) * velocity.conj()[:, None, None] / pace**2
    heights = feet[..., 2]
    above = clearance(heights, rate)
    above[:-1] = np.maximum(above[1:], above[:-1])
    # Until a foot overtakes the body, it has not begun to swing.
    gliding = (above < TOUCHING * size) & (np.abs(share + 0.25) < 1.25) & (pace > 0.1 * size)
    if not gliding.any() or median(np.abs(share[gliding])) < _UNSTEADY:
        return planted
    floor = around(heights.min((1, 2)), round(rate)).min(-1)
    low = heights < floor[:, None, None] + _HIGHEST * size
    whole = planted.copy()
    for leg, point in np.ndindex(planted.shape[1:]):
        for start, stop in runs(gliding[:, leg, point] | planted[:, leg, point]):
            span = slice(start, stop), leg, point
            lasts = stop - start >= _SHORTEST * rate and low[span].all()
            if planted[span].any() or (lasts and share[span].real.mean() < _LAGGING):
                whole[span] |= median(np.abs(share[span])) > _UNSTEADY
    return whole
