"""Measures a clip's feet: contacts, floor height, and the speed of an in-place cycle.

`feet` are ankles and toes (frames, legs, 2, 3) in the world, `rate` is frames a second, and `size`
is a leg's length.
"""

import numpy as np

from ..arrays import Bools, Complexes, Floats, runs
from ..ground import flat
from ..smoothing import around, blur, fit

# Lengths are in leg lengths, and speeds in leg lengths a second.
TOUCHING = 0.03  # above a point's own lowest in the surrounding second
PLANTED_SPEED = 0.35
PLANTED_SHARE = 0.4  # of the body's speed, on top of that: a running foot lands moving
_JITTER_LEFT, _JITTER_RATE = 0.5, 5.0  # of a clip's jitter: as a height, and a speed a second
_HIGHEST_ANKLE = 0.3  # above the floor
_SLOWEST_TRAVEL = 0.12
_STANDING_SPEED = 0.15
_STEADY_SHARE = 0.7  # of a stance at one speed, for that speed to be believed outright
_STROKE = (0.9, 1.5)  # the least and most travel, over a foot's mean speed on its way back
_LEAST_LIFT = 0.015  # of a foot that steps
_STANCE_BAND = 0.15  # of a foot's lift: the heights at which a hand-keyed one counts as down


def clearance(heights: Floats, rate: float) -> Floats:
    """Heights (frames, ...) above their own lowest in the surrounding second."""
    return heights - around(heights, round(rate / 2)).min(-1)


def find_contacts(
    feet: Floats, body_speed: Floats, rate: float, size: float, jitter: float = 0.0
) -> Bools:
    """Whether each ankle and toe (frames, legs, 2) is planted from each frame to the next.

    Some of a clip's `jitter` is left after filtering, so the limits widen with it.
    """
    heights = feet[..., 2]
    speed = np.abs(np.diff(flat(feet), axis=0)) * rate
    above = clearance(heights, rate)
    floor = around(heights.min((1, 2)), round(rate)).min(-1)[:, None, None]
    above[heights > floor + _HIGHEST_ANKLE * size] = np.inf
    above = np.maximum(above[1:], above[:-1]) - _JITTER_LEFT * jitter
    limit = (
        PLANTED_SPEED * size + _JITTER_RATE * jitter + PLANTED_SHARE * body_speed[:-1, None, None]
    )
    planted = (above < TOUCHING * size) & (speed < limit)
    planted |= (above < 3 * TOUCHING * size) & (speed < 0.3 * limit)
    planted[1:-1] |= planted[2:] & planted[:-2]
    return np.concatenate([planted, planted[-1:]])


def find_floor(feet: Floats, contacts: Bools, rate: float, size: float, loops: bool) -> Floats:
    """The floor's height under each frame. Capture volumes are rarely level."""
    lowest = feet[..., 2].min(2)
    planted = contacts.any(2)
    lows = [
        (start + lowest[start:stop, leg].argmin(), leg, stop - start)
        for leg in range(lowest.shape[1])
        for start, stop in runs(planted[:, leg])
    ]
    if not lows:
        return np.full(len(feet), lowest.min())
    frames, legs, spans = np.array(lows).T
    heights = lowest[frames, legs]
    level = np.sort(np.repeat(heights, spans))[spans.sum() // 2]
    near = np.abs(heights - level) < 0.1 * size
    if loops or near.sum() < 4:
        return np.full(len(feet), level)
    values, weights = np.zeros((2, len(feet)))
    values[frames[near]], weights[frames[near]] = heights[near], 1
    return fit(values, weights, step_weights=rate, stiffness=rate**3)


def standing(feet: Floats, rate: float, size: float, jitter: float = 0.0) -> Bools:
    """Whether every foot stays in place for a quarter of a second around each frame."""
    steps = np.diff(blur(flat(feet), rate / 20), axis=0)
    still = (np.abs(steps).min(2) * rate < _STANDING_SPEED * size + _JITTER_RATE * jitter).all(1)
    return around(np.append(still, still[-1]), round(rate / 4)).all(-1)


def treadmill_velocity(feet: Floats, rate: float, size: float) -> Complexes:
    """The travel that would keep an in-place clip's planted feet still, or zero."""
    heights = feet[..., 2]
    velocity = -np.diff(flat(feet), axis=0) * rate
    # Only a foot's lower point bears weight: a sprinter's ankle is lowest in mid-swing.
    soles = heights.min(2, keepdims=True)
    low = (heights < heights.min(0) + TOUCHING * size) & (soles < soles.min(0) + TOUCHING * size)
    seen = velocity[low[1:] & low[:-1]]
    flight = float((soles > soles.min(0) + 2 * TOUCHING * size).all((1, 2)).mean())
    if len(seen) >= 2:
        typical = _median(seen)
        miss = np.abs(seen - typical) / (abs(typical) + 1e-9 * size)
        if (miss < 0.1).mean() >= 0.4 and abs(typical) >= _SLOWEST_TRAVEL * size:
            steady = np.array(_median(seen[miss < 0.3]))
            sure = len(seen) >= 4 and (miss < 0.3).mean() >= _STEADY_SHARE
            return steady if sure else _within_stride(steady, velocity, flight)
    bearing = heights.argmin(2)[:-1, :, None]
    mean = _mean_stance_velocity(
        np.take_along_axis(velocity, bearing, 2)[..., 0], soles[..., 0], size
    )
    return _within_stride(mean, velocity, flight) if mean else mean


def _within_stride(travel: Complexes, velocity: Complexes, flight: float) -> Complexes:
    """`travel`, held near the mean speed of the feet's whole backward stroke.

    A cartoon foot may snap back or linger just where it is lowest. The larger the share of a
    cycle in `flight`, the more a true stance outruns the rest of the stroke.
    """
    way = travel / abs(travel)
    along = (velocity * np.conj(way)).real
    stroke = along[along > 0.05 * abs(travel)].mean()
    return np.array(
        way * np.clip(abs(travel), _STROKE[0] * stroke, (_STROKE[1] + 2 * flight) * stroke)
    )


def _median(values: Complexes) -> complex:
    return complex(np.median(values.real), np.median(values.imag))


def _mean_stance_velocity(velocity: Complexes, soles: Floats, size: float) -> Complexes:
    """`treadmill_velocity` for unsteady hand-keyed feet: their mean velocity while low, or zero."""
    lift = np.ptp(soles, axis=0)
    if lift.min() < _LEAST_LIFT * size:
        return np.array(0j)
    above = np.maximum(soles[1:], soles[:-1]) - soles.min(0)
    weights = np.exp(-((above / (_STANCE_BAND * lift)) ** 2)) + 1e-30
    each = (weights * velocity).sum(0) / weights.sum(0)
    steady = np.abs(each) > 0.6 * (weights * np.abs(velocity)).sum(0) / weights.sum(0)
    mean = each.mean()
    together = (each * np.conj(mean)).real > 0.3 * abs(mean) ** 2
    # A lunge also draws its feet back, but they rest before and after.
    rests = (np.abs(velocity).max(1) < 0.3 * abs(mean)).mean() > 0.25
    if rests or not (steady & together).all() or abs(mean) < _SLOWEST_TRAVEL * size:
        return np.array(0j)
    # A foot that is eased off the floor is still low when it has begun to swing.
    # One that pauses has not, whichever way rounding moves it.
    weights *= (velocity * np.conj(mean)).real > -1e-3 * abs(mean) ** 2
    return np.array(((weights * velocity).sum(0) / weights.sum(0)).mean())
