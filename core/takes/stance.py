"""Which of a take's feet are planted, what they pivot on, and whether they carry weight."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, clamp
from ..clips.contacts import TOUCHING, clearance
from ..ends import Ends
from ..ground import TICK_RATE, flat, to_world
from ..rigs.leg_ik import Legs
from ..smoothing import blur
from .pose_track import PoseTrack
from .steps import slowness, with_steps

SEAM_BLEND_TICKS = TICK_RATE // 2  # over which a take's pose fades into other animation's
LANDING_TICKS = 7  # the most that a foot, in the air on a seam, has to come down
_END_TICKS = 2  # at each end of a take, in which no step is added
_BRAKING = 30.0  # leg lengths a second squared, of such a foot
_HOVERING = 60.0  # a second: the speed that counts as much as a height
_RESTING = 0.12  # leg lengths a second, up or down, of a sole that lies on the floor
_LANDING = 0.6  # leg lengths a second faster than the body, of a foot that is coming to rest
_BRUSHING = (0.2, 0.6)  # leg lengths a second faster than the opposite foot


class Stance(NamedTuple):
    """What each foot does from each tick to the next: (ticks - 1, legs)."""

    down: Bools  # its ankle or its toe is planted
    flat_down: Bools  # both are
    on_toe: Bools  # it pivots on the toe, not the ankle
    above: Floats  # the pivot's height over its planted height
    resting: Bools  # (ticks, legs) the sole lies on the floor
    stepped: Bools  # its clip has it planted, but it takes a step
    slow: Floats  # (ticks,) the `slowness` of the body


def find_stance(
    legs: Legs, joints: Floats, track: PoseTrack, planted_at_seams: Ends[Bools]
) -> Stance:
    """From a track's contacts and its legs' joints (ticks, legs, 4, 3) in character space."""
    feet, contacts, size = to_world(joints[:, :, 2:], track.root), track.contacts, legs.size
    above = clearance(feet[..., 2], TICK_RATE)
    above = np.maximum(above[1:], above[:-1]) / (TOUCHING * size)
    planted = (contacts[:-1] > 0.5) | ((contacts[:-1] > 0.1) & (above < 0.7))
    if feet.shape[1] > 2:  # A hoof lands fast, and would jolt if it were stopped a tick early.
        pace = np.abs(np.diff(track.root.position))[:, None, None] + _LANDING * size / TICK_RATE
        planted &= (contacts[:-1] > 0.9) | (np.abs(np.diff(flat(feet), axis=0)) < pace)
    planted[1:-1] |= planted[2:] & planted[:-2]
    nearer = above[..., 1] < np.maximum(above[..., 0], 0.5)
    on_toe = planted[..., 1] & (nearer | ~planted[..., 0])
    pivot_height = np.where(on_toe, above[..., 1], above[..., 0]) * TOUCHING * size
    slow = slowness(blur(np.abs(np.gradient(track.root.position)), 2) * TICK_RATE / size)
    free = slow[1:] > 0
    free[:_END_TICKS] = free[-_END_TICKS:] = False
    for inwards, _ in planted_at_seams.sides():
        free[inwards][:SEAM_BLEND_TICKS] = False
    moves = np.diff(flat(feet), axis=0) / size
    slip, in_clip = np.where(on_toe, moves[..., 1], moves[..., 0]), planted.any(2)
    down = with_steps(in_clip, slip, foot_spin(feet) * planted.all(2), free, legs.opposite)
    planted = (planted | ~in_clip[..., None]) & down[..., None]
    # A foot that the other animation has in the air needs time to stop.
    for inwards, stands in planted_at_seams.sides():
        points = flat(feet[inwards][:2])
        speed = np.abs(points[1] - points[0]).min(1) * TICK_RATE / size
        landing = clamp(np.ceil(speed / _BRAKING * TICK_RATE), 1, LANDING_TICKS) * ~stands
        planted[inwards][np.arange(len(planted))[:, None] < landing] = False

    lowest = feet[..., 2].min(2)
    resting = np.abs(np.gradient(lowest, axis=0)) * TICK_RATE < _RESTING * size
    resting[:-1] &= planted[..., 1] & (clearance(lowest, TICK_RATE)[:-1] < 1.5 * TOUCHING * size)
    resting[-1] = resting[-2]
    stepped = in_clip & ~down
    return Stance(planted.any(2), planted.all(2), on_toe, pivot_height, resting, stepped, slow)


def foot_spin(feet: Floats) -> Floats:
    """The radians (ticks - 1, legs) that feet turn by, from ankles and toes (ticks, legs, 2, 3)."""
    way = flat(feet[:, :, 1] - feet[:, :, 0])
    return np.angle(way[1:] * way[:-1].conj())


def weight_bearing(
    legs: Legs, slip: Complexes, above: Floats, down: Bools, slack: Floats | float = 0.0
) -> Floats:
    """From 0 to 1, how surely each foot (n, legs) that is `down` carries weight.

    `slip` is its pivot's move in a tick, and `above` the pivot's height over its planted height.
    A foot that moves off while the opposite one stands is only brushing the floor, and holding it
    back would overstretch its leg. `slack`, in leg lengths a second, lets it move faster than that.
    """
    speed = np.abs(slip) * TICK_RATE + _HOVERING * np.maximum(above - 0.01 * legs.size, 0.0)
    speed = np.where(down, speed / legs.size, 1e3)
    excess = speed - speed.take(legs.opposite, 1) - slack
    return clamp((_BRUSHING[1] - excess) / (_BRUSHING[1] - _BRUSHING[0]), 0.0, 1.0)
