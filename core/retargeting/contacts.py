"""Holds the source's footing on a body of other proportions, by the hips' height and leg IK."""

from dataclasses import dataclass

import numpy as np

from .. import quat
from ..arrays import Complexes, Floats, length, runs, smoothstep, unit
from ..chains.chains import Limb
from ..clips.contacts import find_contacts, find_floor, treadmill_velocity
from ..ground import flat, raised
from ..rigs.leg_ik import overreach, two_bone_ik
from ..smoothing import around, blur, fit
from . import turns
from .limbs import used_hinge
from .motion import BodyMotion
from .soles import sole_of
from .turns import LEFT, UP, apply

# Lengths are in leg lengths, and times in seconds.
_TOUCHING = 0.05  # a planted sole that seems this high is put on the floor
_CLEAR = 0.3  # a sole this high follows the leg, and no longer the floor
_OFF_THE_FLOOR = 0.12  # above a modelled floor, a still foot is in the air
_HOLD, _RELEASE = 10.0, 0.07  # how long a planted foot resists the leg, and a swing takes to give
_HIPS_EASE, _SOLE_EASE = 0.05, 0.025
_STILL = 0.12  # leg lengths a second
_STILL_HOLD = 0.18  # how long a still ankle resists a sole that turns into or off the floor
_SINK = 0.004  # a sole may go this deep before the foot is levelled
_STEEPEST = np.radians((70, 100))  # over this range, a foot comes to stand on its toes or instep
_IK_STEPS = 3  # a nearly straight knee answers slowly


@dataclass(frozen=True, eq=False)
class Footing:
    """What the source's feet do, (frames, feet), in its own units."""

    floor: Floats  # (frames,)
    planted: Floats  # from 0 to 1
    clearance: Floats  # of the sole, zero while it is planted
    slides: Complexes  # (frames - 1, feet) of the part that bears weight
    ankles: Floats  # (frames, feet, 3) with heights above those of standing
    still: Floats  # (frames - 1, feet) from 0 to 1: the ankle itself stays, however the foot turns


def footing_of(source: BodyMotion, rate: float, loops: bool) -> Footing:
    stance, size = source.stance, source.stance.leg_length
    limbs = stance.standing_limbs
    tracks = [sole_of(stance, limb).track(source) for limb in limbs]
    lowest, slides = (np.column_stack(column) for column in zip(*tracks, strict=True))
    feet = np.stack([_ankle_and_toe(source, limb) for limb in limbs], axis=1)
    hips = flat(source.middle(stance.chains.legs))
    if np.abs(hips - hips[0]).max() < 0.5 * size:
        travel = treadmill_velocity(feet, rate, size) * np.arange(len(hips)) / rate
        feet, hips = feet + raised(travel)[:, None, None], hips + travel
    speed = np.abs(np.gradient(blur(hips, rate / 10))) * rate
    contacts = find_contacts(feet, speed, rate, size)
    planted, soles = contacts.any(-1).astype(float), np.zeros_like(feet)
    soles[..., 2] = lowest[..., None]
    for foot in range(len(limbs)):  # A toe that dips as it pushes off does not lower the floor.
        for start, stop in runs(planted[:, foot] > 0):
            soles[start:stop, foot, :, 2] = np.median(lowest[start:stop, foot])
    floor = find_floor(soles, contacts, rate, size, loops)
    if stance.skin is not None and _OFF_THE_FLOOR * size < floor.min() < 0.8 * size:
        floor = np.zeros_like(floor)
    clearance = np.maximum(lowest - floor[:, None], 0)
    planted *= 1 - smoothstep(clearance / (_TOUCHING * size) - 1)
    sinking = blur(planted, _SOLE_EASE * rate) * (1 - smoothstep(clearance / (_TOUCHING * size)))
    ankles = np.stack([source.joints(limb)[:, 2] for limb in limbs], axis=1)
    ankles[..., 2] -= floor[:, None] + [stance.joints(limb)[2, 2] for limb in limbs]
    ankle_speed = length(np.diff(feet[:, :, 0], axis=0)) * rate / size
    still = planted[:-1] * (1 - smoothstep(ankle_speed / _STILL - 1))
    return Footing(floor, planted, clearance * (1 - sinking), slides, ankles, still)


def _ankle_and_toe(source: BodyMotion, limb: Limb) -> Floats:
    """(frames, 2, 3)"""
    if limb.digits:
        toe = source.heads[:, limb.digits[0][0], None]
    else:
        points = sole_of(source.stance, limb).points
        bone = min(points, key=lambda each: points[each][:, 1].min())
        toe = source.points(bone, points[bone][points[bone][:, 1].argmin(), None])
    return np.concatenate([source.joints(limb)[:, 2:], toe], axis=1)


def bend_toes(target: BodyMotion, limb: Limb, clearance: Floats) -> None:
    """Keeps toes level while the heel rises off the floor. `clearance` is in leg lengths."""
    foot = target.turns[:, limb.end]
    pitch = np.arcsin(np.clip(foot[:, 2, 1], 0, 1)) * (1 - smoothstep(clearance / _TOUCHING))
    for toe in limb.digits:
        target.turns[:, toe[0]] = foot @ turns.about(LEFT, -np.minimum(pitch, 1.0))


def hold_contacts(target: BodyMotion, footing: Footing, scale: float, rate: float) -> None:
    """Moves the hips up or down, and the feet by IK. `scale` is the target's size in sources."""
    stance, size = target.stance, target.stance.leg_length
    limbs, planted = stance.standing_limbs, footing.planted
    for at, limb in enumerate(() if stance.chains.four_legged else limbs):
        room = footing.ankles[:, at, 2] - footing.clearance[:, at]
        _level_foot(target, limb, scale * np.maximum(room, 0) + _SINK * size, rate)
    tracks = [sole_of(stance, limb).track(target) for limb in limbs]
    lowest, slides = (np.column_stack(column) for column in zip(*tracks, strict=True))
    joints = np.stack([target.joints(limb) for limb in limbs], axis=1)
    hips, ankles = joints[:, :, 0], joints[:, :, 2]

    lag, still = np.diff(scale * footing.ankles - ankles, axis=0), footing.still
    shift = fit(
        np.zeros(planted.shape, complex),
        1.0,
        steps=still * flat(lag) + (1 - still) * (scale * footing.slides - slides),
        step_weights=planted[:-1] * (_HOLD * rate) ** 2,
        stiffness=(_RELEASE * rate) ** 4,
    )
    lift = fit(
        scale * footing.clearance - lowest,
        1.0,
        steps=lag[..., 2],
        step_weights=still * (_STILL_HOLD * rate) ** 2,
    )
    wanted = ankles + raised(shift, lift)

    # The hips go where the legs that bear weight keep the length that the source gave them.
    reach = length(ankles - hips) ** 2 - np.abs(flat(wanted - hips)) ** 2
    hanging = smoothstep((hips - ankles)[..., 2] / (0.5 * size))
    rises = lift + hanging * (np.sqrt(np.maximum(reach, 0)) - (hips - ankles)[..., 2])
    near = 1 - smoothstep(scale * footing.clearance / (_CLEAR * size))
    weights = hanging * (planted + 0.02 * near)
    mean = (weights * rises).sum(1) / (weights.sum(1) + 1e-9)
    rise = fit(mean, np.minimum(weights.sum(1), 1) + 1e-3, stiffness=(_HIPS_EASE * rate) ** 4)
    wanted[..., 2] += (1 - near) * (rise[:, None] - lift)
    short = overreach(joints + rise[:, None, None, None] * UP, wanted) * planted * hanging
    short = around(np.maximum(short, 0).max(1), round(_HIPS_EASE * rate)).max(-1)
    target.heads[..., 2] += (rise - blur(short, _HIPS_EASE * rate))[:, None]
    for at, limb in enumerate(limbs):
        reach_to(target, limb, wanted[:, at])
        # IK has turned the shin, and a thick one may now be in the floor.
        depth = np.maximum(-sole_of(stance, limb).lowest(target) - 2 * _SINK * size, 0)
        if depth.any():
            depth = fit(depth, 1.0, step_weights=still[:, at] * (_STILL_HOLD * rate) ** 2)
            reach_to(target, limb, wanted[:, at] + np.outer(depth, UP))


def _level_foot(target: BodyMotion, limb: Limb, room: Floats, rate: float) -> None:
    """Tilts a foot less where it would raise the ankle by more than `room`, as a long one does."""
    if limb.end < 0:
        return
    sole, standing = sole_of(target.stance, limb), target.stance.heads[limb.end, 2]
    for _ in range(2):
        rise = target.heads[:, limb.end, 2] - sole.lowest(target) - standing
        tilt = turns.angle_between(target.turns[:, limb.end, :, 2], UP)
        share = np.maximum(1 - room / np.maximum(rise, 1e-9), 0)
        share *= 1 - smoothstep((tilt - _STEEPEST[0]) / (_STEEPEST[1] - _STEEPEST[0]))
        if not share.any():
            return
        share = blur(share, _SOLE_EASE * rate)
        bones = [limb.end, *(toe[0] for toe in limb.digits)]
        shown = target.turns[:, bones]
        levelled = turns.swing(shown[..., 2], UP, share[:, None]) @ shown
        for at, bone in enumerate(bones):
            target.rotate(bone, levelled[:, at] @ turns.inverse(target.turns[:, bone]))


def reach_to(target: BodyMotion, limb: Limb, ankle: Floats, straight: Floats = LEFT) -> None:
    """Two-bone IK that leaves the foot's or hand's rotation as it is.

    `straight` is the hinge, in the stance, of a limb that never bends in this motion.
    """
    stance = target.stance
    hinge = unit(used_hinge(target, limb) + 0.01 * straight)
    foot = target.turns[:, limb.end].copy()
    for _ in range(_IK_STEPS):
        hinges = apply(target.turns[:, limb.upper[0]], hinge)
        swing, bend, _ = two_bone_ik(target.joints(limb), hinges, ankle, stance.leg_length)
        target.rotate(limb.lower[0], quat.to_matrix(bend))
        target.rotate(limb.upper[0], quat.to_matrix(swing))
    if limb.end >= 0:
        target.rotate(limb.end, foot @ turns.inverse(target.turns[:, limb.end]))
