"""What the feet do in a clip: when they are planted, where the floor is, how fast it slides by."""

import numpy as np

from .arrays import Bools, Complexes, Floats, runs
from .ground import flat
from .smoothing import around, blur, fit

# Lengths are in leg lengths, and speeds in leg lengths a second.
TOUCHING = 0.03  # above a point's own lowest in the surrounding second
PLANTED_SPEED = 0.35
PLANTED_SHARE = 0.4  # of the body's speed, on top of that: a running foot lands moving
_HIGHEST_ANKLE = 0.3  # above the floor
_SLOWEST_TRAVEL = 0.12
_STANDING_SPEED = 0.15


def clearance(heights: Floats, rate: float) -> Floats:
    """Heights (frames, ...) above their own lowest in the surrounding second."""
    return heights - around(heights, round(rate / 2)).min(-1)


def find_contacts(feet: Floats, body_speed: Floats, rate: float, size: float) -> Bools:
    """Whether each ankle and toe (frames, legs, 2, 3) is planted from each frame to the next."""
    heights = feet[..., 2]
    speed = np.abs(np.diff(flat(feet), axis=0)) * rate
    above = clearance(heights, rate)
    floor = around(heights.min((1, 2)), round(rate)).min(-1)[:, None, None]
    above[heights > floor + _HIGHEST_ANKLE * size] = np.inf
    above = np.maximum(above[1:], above[:-1])
    limit = PLANTED_SPEED * size + PLANTED_SHARE * body_speed[:-1, None, None]
    planted = (above < TOUCHING * size) & (speed < limit)
    planted |= (above < 3 * TOUCHING * size) & (speed < 0.3 * limit)
    planted[1:-1] |= planted[2:] & planted[:-2]
    return np.concatenate([planted, planted[-1:]])


def find_floor(feet: Floats, contacts: Bools, rate: float, size: float, loops: bool) -> Floats:
    """The floor's height under each frame. Capture volumes are rarely level."""
    lowest = feet[..., 2].min(2)
    lows = [
        (start + int(lowest[start:stop, leg].argmin()), lowest[start:stop, leg].min(), stop - start)
        for leg in range(lowest.shape[1])
        for start, stop in runs(contacts[:, leg].any(-1))
    ]
    if not lows:
        return np.full(len(feet), lowest.min())
    frames, heights, spans = (np.array(column) for column in zip(*lows, strict=True))
    level = np.sort(np.repeat(heights, spans))[spans.sum() // 2]
    near = np.abs(heights - level) < 0.1 * size
    if loops or near.sum() < 4:
        return np.full(len(feet), level)
    values, weights = np.zeros((2, len(feet)))
    values[frames[near]], weights[frames[near]] = heights[near], 1
    return fit(values, weights, step_weights=rate, stiffness=rate**3)


def standing(feet: Floats, rate: float, size: float) -> Bools:
    """Frames around which no foot goes anywhere."""
    steps = np.diff(blur(flat(feet), rate / 20), axis=0)
    still = (np.abs(steps).min(2) * rate < _STANDING_SPEED * size).all(1)
    return around(np.append(still, still[-1]), round(rate / 4)).all(-1)


def treadmill_velocity(feet: Floats, rate: float, size: float) -> Complexes:
    """The travel that would keep an in-place clip's planted feet still, or zero."""
    points = feet.reshape(len(feet), -1, 3)
    heights = points[..., 2]
    velocity = -np.diff(flat(points), axis=0) * rate
    # Only a foot's lower point bears weight: a sprinter's ankle is lowest in mid-swing.
    soles = np.repeat(feet[..., 2].min(2), 2, axis=1)
    low = (heights < heights.min(0) + TOUCHING * size) & (soles < soles.min(0) + TOUCHING * size)
    seen = velocity[low[1:] & low[:-1]]
    if len(seen) < 2:
        return np.array(0j)
    typical = np.median(seen.real) + 1j * np.median(seen.imag)
    agreeing = np.abs(seen - typical) < 0.3 * abs(typical)
    if abs(typical) < _SLOWEST_TRAVEL * size or agreeing.mean() < 0.4:
        return np.array(0j)
    return np.array(np.median(seen[agreeing].real) + 1j * np.median(seen[agreeing].imag))
