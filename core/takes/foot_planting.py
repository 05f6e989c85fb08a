"""Plants the feet of a whole take: one smooth offset curve a foot, then leg IK."""

import numpy as np

from .. import quat
from ..arrays import Bools, Complexes, Floats, clamp, length, runs, smoothstep
from ..clips.contacts import TOUCHING, clearance
from ..ground import TICK_RATE, GroundTransform, flat, limited, raised, to_character, to_world, turn
from ..rigs.leg_ik import Legs, overreach
from ..routes.route import Terrain
from ..smoothing import around, blur, fit
from .shuffle_steps import shuffles

# Lengths are in leg lengths.
_GRIP = 1e5  # how hard a planted point is held, beside 1 for staying where the clip has it
_SMOOTHNESS = 60.0
_HOVERING = 60.0  # a second: the speed that counts as much as a height
_RESTING = 0.12  # leg lengths a second, up or down, of a sole that lies on the floor
_STANCE = 2.0
_BRUSHING = (0.2, 0.6)  # leg lengths a second faster than the steadiest foot
_FARTHEST = 0.45
_MOST_TWIST = 0.5  # radians
DEEPEST_DROP = (0.04, 0.25)  # of the pelvis to keep a planted foot in reach: level, uneven ground
SWING_LIFT = 0.014  # keeps a foot that skims the floor in its clip from scuffing it
_FOOTPRINT = np.array([-0.5, 0.0, 1.0, 1.4])  # along the foot, from ankle (0) to toe (1)
_SIDESTEPS = np.array([0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5]) * 0.04


def plant_feet(
    legs: Legs,
    poses: Floats,
    root: GroundTransform,
    height: Floats,
    contacts: Floats,
    terrain: Terrain | None,
) -> None:
    """Changes the poses, one a tick, in place. `contacts` (ticks, legs, 2) run from 0 to 1."""
    if len(poses) < 3:
        return
    size, sides = legs.size, legs.sides
    matrices = legs.pose(poses)
    joints = to_world(legs.joints(matrices), root)
    feet = joints[:, :, 2:]
    planted, on_toe, above = _pivots(feet, contacts, size)
    lifted, lift = shuffles(legs.joints(matrices)[:, :, 2], root, planted.any(2), size)
    planted[lifted] = False
    down = planted.any(2)
    lowest = feet[..., 2].min(2)
    resting = np.abs(np.gradient(lowest, axis=0)) * TICK_RATE < _RESTING * size
    resting[:-1] &= planted[..., 1] & (clearance(lowest, TICK_RATE)[:-1] < 1.5 * TOUCHING * size)
    resting[-1] = resting[-2]

    turns = quat.about_z(_twist(feet, planted.all(2)))
    toe = quat.rotate(turns, feet[:, :, 1] - feet[:, :, 0])

    def shifted(wanted: Complexes, weights: Floats) -> Complexes:
        """The offset along the ground that cancels each planted point's motion."""
        slip = np.diff(flat(feet[:, :, 0]), axis=0) + on_toe * np.diff(flat(toe), axis=0)
        grip = _GRIP ** weight_bearing(legs, slip, above, down) * down
        shift = fit(wanted, weights, steps=-slip, step_weights=grip, stiffness=_SMOOTHNESS)
        return limited(shift, _FARTHEST * size)

    # A stance that is not the clip's shows most while the character stands.
    standing = 1 - smoothstep(np.abs(np.gradient(root.position)) * TICK_RATE / (0.3 * size))
    keep, heading = 1 + _STANCE * standing[:, None], turn(root.yaw)[:, None]
    shift = shifted(np.zeros(toe.shape[:2], complex), keep)
    # A swinging foot goes round its twin, where that was pushed into its way.
    room = sides * np.maximum(sides * (shift * heading.conj()).real[:, legs.opposite], 0)
    room *= ~np.concatenate([down, down[-1:]])
    shift = shifted(room * heading, keep + 100 * np.abs(room) / size)
    if terrain:
        ankles = feet[:, :, 0] + raised(shift, height[:, None])
        sidestep, tilt = _footholds(ankles, toe, down, terrain, size)
        turns, toe = quat.multiply(tilt, turns), quat.rotate(tilt, toe)
        shift = shifted(shift + sidestep, keep + 300.0 * (sidestep != 0))
        turns[..., 1:] = to_character(turns[..., 1:], GroundTransform(0 * root.position, root.yaw))
    ankles = feet[:, :, 0] + raised(shift, height[:, None])
    ankles[..., 2] += _rise(
        legs, np.stack([ankles, ankles + toe], axis=2), down, resting, height, terrain
    )
    ankles[..., 2] += lift - height[:, None]

    uneven = terrain is not None or np.ptp(height) > 0.01 * size
    drop = _pelvis_drop(joints, ankles, down, size * DEEPEST_DROP[int(uneven)])
    legs.lower_pelvis(poses, matrices, drop)
    targets = to_character(ankles, root)
    legs.place_feet(poses, matrices, targets, turns)
    if uneven:  # A nearly straight knee answers softly, and a step asks much of it.
        legs.place_feet(poses, legs.pose(poses), targets)


def _pivots(feet: Floats, contacts: Floats, size: float) -> tuple[Bools, Bools, Floats]:
    """Which points are planted over each step, whether the foot rolls on its toe, and how high
    that pivot is above its planted height."""
    above = clearance(feet[..., 2], TICK_RATE)
    above = np.maximum(above[1:], above[:-1]) / (TOUCHING * size)
    planted = (contacts[:-1] > 0.5) | ((contacts[:-1] > 0.1) & (above < 0.7))
    planted[1:-1] |= planted[2:] & planted[:-2]
    nearer = above[..., 1] < np.maximum(above[..., 0], 0.5)
    on_toe = planted[..., 1] & (nearer | ~planted[..., 0])
    return planted, on_toe, np.where(on_toe, above[..., 1], above[..., 0]) * TOUCHING * size


def _twist(feet: Floats, flat_down: Bools) -> Floats:
    """The yaw that stops a flat foot from turning with the steered root."""
    way = flat(feet[:, :, 1] - feet[:, :, 0])
    spin = np.angle(way[1:] * way[:-1].conj())
    twist = fit(
        np.zeros(way.shape), 1.0, steps=-spin, step_weights=2e3 * flat_down, stiffness=_SMOOTHNESS
    )
    return _MOST_TWIST * np.tanh(twist / _MOST_TWIST)


def weight_bearing(legs: Legs, slip: Complexes, above: Floats, down: Bools) -> Floats:
    """From 0 to 1, how surely each foot (n, legs) that is `down` carries weight.

    `slip` is its pivot's move in a tick, and `above` the pivot's height over its planted height.
    A foot that moves off while the opposite one stands is only brushing the floor, and holding it
    back would overstretch its leg.
    """
    speed = np.abs(slip) * TICK_RATE + _HOVERING * np.maximum(above - 0.01 * legs.size, 0.0)
    speed = np.where(down, speed / legs.size, 1e3)
    excess = speed - speed.take(legs.opposite, 1)
    return clamp((_BRUSHING[1] - excess) / (_BRUSHING[1] - _BRUSHING[0]), 0.0, 1.0)


def _footholds(
    ankles: Floats, toe: Floats, down: Bools, terrain: Terrain, size: float
) -> tuple[Complexes, Floats]:
    """For each footfall, the shift that takes it off a step's edge, and the ground's tilt."""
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
            sides = terrain(
                raised(
                    places[best, 1] + way * np.array([0.3j, -0.3j]) * reach, ankles[tick, leg, 2]
                )
            )
            across = (sides[0] - sides[1]) / (0.6 * reach)
            sidestep[start : stop + 1, leg] = way * _SIDESTEPS[best] * size + 1e-9
            slopes[start : stop + 1, leg] = way * (
                np.median(rises[best]) + 1j * across * (abs(across) < 0.7)
            )
            known[start : stop + 1, leg] = 1e3
    slopes = limited(fit(slopes, known + 0.01, step_weights=1.0, stiffness=10.0), 0.7)
    return sidestep, quat.between(np.broadcast_to([0.0, 0, 1], ankles.shape), raised(-slopes, 1.0))


def _rise(
    legs: Legs, feet: Floats, down: Bools, resting: Bools, height: Floats, terrain: Terrain | None
) -> Floats:
    """The lift that rests each footfall on the ground, and keeps a swinging foot out of it."""
    if terrain:
        ground = terrain(feet.reshape(-1, 3)).reshape(feet.shape[:-1])
    else:
        ground = np.broadcast_to(height[:, None, None], feet.shape[:-1]).copy()
    wanted, weights = np.zeros((2, *feet.shape[:2]))
    for leg in range(feet.shape[1]):
        for start, stop in runs(down[:, leg]):
            own = slice(start, stop + 1)
            if not terrain:
                ground[own, leg] = height[own].mean()
            # The foot keeps its roll above the clip's floor, but does not ride up with the root.
            roll = feet[own, leg, :, 2] - height[own, None]
            gap, known = (roll - ground[own, leg]).min(1), np.flatnonzero(resting[own, leg])
            gap = np.interp(np.arange(len(gap)), known, gap[known]) if len(known) else gap.min()
            wanted[own, leg] = legs.soles[leg] - height[own] - gap
            weights[own, leg] = 1e3
    rise = fit(wanted, weights + 0.05, step_weights=1.0, stiffness=_SMOOTHNESS)
    sunk = legs.soles - (feet[..., 2] - ground).min(2) - rise
    sunk = np.maximum(sunk - 0.004 * legs.size, 0)
    speed = np.abs(np.gradient(flat(feet), axis=0)).min(2) * TICK_RATE / legs.size
    swing = SWING_LIFT * legs.size * blur(smoothstep(speed / 2), 0.7)
    return rise + blur(around(sunk, 2).max(-1), 1.2) + swing


def _pelvis_drop(joints: Floats, ankles: Floats, down: Bools, deepest: float) -> Floats:
    needed = clamp(overreach(joints, ankles), 0, deepest) * np.concatenate([down, down[-1:]])
    return blur(around(needed.max(1), 4).max(-1), 3.0)
