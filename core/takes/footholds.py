"""Fits a take's feet to the ground: off the edges of steps, tilted to slopes, at floor height.

Points are in the world. `down` (ticks - 1, legs) says which feet are planted.
"""

import numpy as np

from .. import quat
from ..arrays import Bools, Complexes, Floats, length, runs, smoothstep
from ..clips.contacts import clearance
from ..ground import TICK_RATE, flat, limited, raised
from ..rigs.leg_ik import Legs
from ..routes.route import Terrain
from ..smoothing import around, blur, fit

SWING_LIFT = 0.014  # leg lengths: keeps a foot that skims the floor in its clip from scuffing it
PAW_CLEARANCE = 0.045  # leg lengths: the least height of a swinging foot that is one of many
_FOOT_CLEARANCE = 0.025  # the same for one of two, over where its toe and ankle are when planted
_DRAGGED = 0.3  # leg lengths a second, of a foot that is down but bears no weight
_FOOTPRINT = np.array([-0.5, 0.0, 1.0, 1.4])  # along the foot, from ankle (0) to toe (1)
_SIDESTEPS = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5]) * 0.04  # leg lengths
_SMOOTHNESS = 60.0


def find_footholds(
    ankles: Floats, toe: Floats, down: Bools, terrain: Terrain, size: float
) -> tuple[Complexes, Floats]:
    """The shift (ticks, legs) that takes each footfall off a step's edge, and the ground's tilt
    (ticks, legs, 4) under it. `toe` (ticks, legs, 3) is measured from the ankle."""
    sidestep = np.zeros(ankles.shape[:2], complex)
    slopes, known = np.zeros_like(sidestep), np.zeros(sidestep.shape)
    for leg in range(ankles.shape[1]):
        for start, stop in runs(down[:, leg]):
            tick = start + (stop - start) // 3
            foot = flat(toe[tick, leg])
            way = foot / abs(foot) if abs(foot) > 1e-3 * size else 1 + 0j
            reach = max(float(length(toe[tick, leg])), 0.08 * size)
            places = flat(ankles[tick, leg]) + way * (
                _SIDESTEPS[:, None] * size + _FOOTPRINT * reach
            )
            heights = terrain(raised(places.ravel(), ankles[tick, leg, 2])).reshape(places.shape)
            rises = np.diff(heights) / (np.diff(_FOOTPRINT) * reach)
            best = int(np.argmin(np.maximum(np.ptp(rises, axis=1), 0.15)))
            beside = places[best, 1] + way * np.array([0.3j, -0.3j]) * reach
            sides = terrain(raised(beside, ankles[tick, leg, 2]))
            across = (sides[0] - sides[1]) / (0.6 * reach)
            sidestep[start : stop + 1, leg] = way * _SIDESTEPS[best] * size + 1e-9
            slopes[start : stop + 1, leg] = way * (
                np.median(rises[best]) + 1j * across * (abs(across) < 0.7)
            )
            known[start : stop + 1, leg] = 1e3
    slopes = limited(fit(slopes, known + 0.01, step_weights=1.0, stiffness=10.0), 0.7)
    return sidestep, quat.between(np.broadcast_to([0.0, 0, 1], ankles.shape), raised(-slopes, 1.0))


def ground_offsets(
    legs: Legs, feet: Floats, down: Bools, resting: Bools, height: Floats, terrain: Terrain | None
) -> Floats:
    """The lift (ticks, legs) that rests each footfall on the ground and keeps swinging feet out of
    it. `feet` (ticks, legs, 2, 3) are ankles and toes, and `height` (ticks,) is the root's."""
    if terrain:
        ground = terrain(feet.reshape(-1, 3)).reshape(feet.shape[:-1])
    else:
        ground = np.broadcast_to(height[:, None, None], feet.shape[:-1]).copy()
    wanted, weights = np.zeros((2, *feet.shape[:2]))
    for leg in range(feet.shape[1]):
        for start, stop in runs(down[:, leg]):
            ticks = slice(start, stop + 1)
            if not terrain:
                ground[ticks, leg] = height[ticks].mean()
            # The foot keeps its roll above the clip's floor, but does not ride up with the root.
            roll = feet[ticks, leg, :, 2] - height[ticks, None]
            gap, known = (roll - ground[ticks, leg]).min(1), np.flatnonzero(resting[ticks, leg])
            gap = np.interp(np.arange(len(gap)), known, gap[known]) if len(known) else gap.min()
            wanted[ticks, leg] = legs.soles[leg] - height[ticks] - gap
            weights[ticks, leg] = 1e3
    rise = fit(wanted, weights + 0.05, step_weights=1.0, stiffness=_SMOOTHNESS)
    sunk = legs.soles - (feet[..., 2] - ground).min(2) - rise
    sunk = np.maximum(sunk - 0.004 * legs.size, 0)
    speed = np.abs(np.gradient(flat(feet), axis=0)).min(2) * TICK_RATE / legs.size
    swing = SWING_LIFT * legs.size * blur(smoothstep(speed / 2), 0.7)
    lift = rise + blur(around(sunk, 2).max(-1), 1.2) + swing
    heights = feet[..., 2] - ground + lift[..., None]
    if legs.many:  # An animal's keyed paw often scrapes along the floor for part of its swing.
        scrape, moving = PAW_CLEARANCE * legs.size - (heights.min(2) - legs.soles), ~down
    else:  # So may a toe that is dragged off, or a swing that was blended or lowered.
        scrape = _FOOT_CLEARANCE * legs.size - clearance(heights, TICK_RATE).min(2)
        moves = np.abs(np.diff(flat(feet), axis=0)).min(2) * TICK_RATE
        moving = ~down | (moves > _DRAGGED * legs.size)
    free = np.concatenate([moving, moving[-1:]]) & np.concatenate([moving[:1], moving])
    return lift + blur(np.maximum(scrape, 0) * free * smoothstep(speed), 0.6)
