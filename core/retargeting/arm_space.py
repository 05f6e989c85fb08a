"""Swings hanging arms outwards, as far as a bulky body needs."""

import numpy as np

from ..arrays import Floats, length, smoothstep, unit
from ..chains.chains import Limb
from ..rigs.skin import DIRECTIONS
from ..smoothing import around, blur
from . import turns
from .motion import BodyMotion
from .turns import BACK, apply

# The angles that are tried. Wider ones would change the performance.
_SHOULDER_ANGLES, _WRIST_ANGLES = np.radians(np.linspace(0, (11.5, 30), 6)).T
# Of the forearm's radius, kept between the body and the elbow, the forearm, the wrist and the hand.
# Flesh gives, and an upper arm always touches the body.
_MARGINS = (-0.3, 0.0, 0.3, 0.3, 0.1)
_HAND = 3  # the first of those points that the wrist moves
_WORTHWHILE = 0.03  # leg lengths that the widest angle must gain
_LOOK_EVERY, _HOLD = 0.1, 0.5  # seconds: between the frames tested, and for which an angle is kept


def needed_widening(
    motion: BodyMotion, arm: Limb, side: int, rate: float, *, at_wrist: bool = False
) -> Floats:
    """The angle (frames,) that clears the trunk and thighs. `side` is 1 for left, -1 for right."""
    stance, chains, count = motion.stance, motion.stance.chains, len(motion.heads)
    outside = chains.below(*(limb.bones[0] for limb in chains.arms if limb), *chains.neck[:1])
    outside |= chains.below(*(leg.lower[0] for leg in chains.legs), *chains.tail[:1], chains.head)
    body = [bone for bone in stance.order if not outside[bone] and len(stance.outline(bone))]
    if not body:
        return np.zeros(count)
    step = max(round(_LOOK_EVERY * rate), 1)
    seen = motion.pick(slice(None, None, step))
    points, margins = _arm_points(seen, arm)
    angles, pivot = _SHOULDER_ANGLES, seen.heads[:, arm.upper[0], None, None]
    if at_wrist:
        angles, pivot = _WRIST_ANGLES, seen.heads[:, arm.end, None, None]
        points, margins = points[:, _HAND:], margins[_HAND:]
    # Most frames are clear as they are, so only the others are tried at every angle.
    best = np.zeros(len(points))
    if (sunk := _depth(seen, body, points[:, None], margins)[:, 0] > 0).any():
        seen, pivot = seen.pick(sunk), pivot[sunk]
        swings = turns.about(_outward_axis(seen, arm, side)[:, None], angles)
        tried = pivot + (points[sunk, None] - pivot) @ turns.inverse(swings)
        depth = _depth(seen, body, tried, margins) / stance.leg_length
        best[sunk] = angles[(depth + _WORTHWHILE * angles / angles[-1]).argmin(1)]
    reach = round(_HOLD * rate / step)
    held = blur(around(best, reach).max(-1), reach / 2)
    return np.interp(np.arange(count), np.arange(0, count, step), held)


def widen(
    motion: BodyMotion, arm: Limb, side: int, angle: Floats, *, at_wrist: bool = False
) -> None:
    if angle.any():
        bone = arm.end if at_wrist else arm.upper[0]
        motion.rotate(bone, turns.about(_outward_axis(motion, arm, side), angle))


def _depth(motion: BodyMotion, body: list[int], points: Floats, margins: Floats) -> Floats:
    """How far any of the points (frames, angles, n, 3) is within its margin of the body's skin."""
    stance, frames = motion.stance, len(points)
    offsets = points.reshape(frames, -1, 3) - motion.heads[:, body, None].swapaxes(0, 1)
    local = (offsets @ motion.turns[:, body].swapaxes(0, 1)).reshape(len(body), -1, 3)
    supports = ((stance.hulls[body, 1:] - stance.heads[body, None]) @ DIRECTIONS.T).max(1)
    outside_by = [
        (DIRECTIONS @ each.T - support[:, None]).max(0)
        for each, support in zip(local, supports, strict=True)
    ]
    nearest = np.min(outside_by, axis=0).reshape(points.shape[:3])
    return np.maximum((margins - nearest).max(-1), 0)


def _outward_axis(motion: BodyMotion, arm: Limb, side: int) -> Floats:
    """(frames, 3), shortened to nothing as the arm rises to the shoulder's height."""
    chest, joints = motion.turns[:, motion.stance.chains.chest], motion.joints(arm)
    upper = apply(turns.inverse(chest), unit(joints[:, 1] - joints[:, 0]))
    return -side * smoothstep(-upper[:, 2, None] / 0.6) * (chest @ BACK)


def _arm_points(motion: BodyMotion, arm: Limb) -> tuple[Floats, Floats]:
    """Points (frames, n, 3) from the elbow to the fingertips, and the margin that each needs."""
    stance, joints = motion.stance, motion.joints(arm)
    elbow, wrist = stance.joints(arm)[1:]
    skin = np.concatenate([stance.outline(bone) for bone in arm.lower]) - elbow
    aside = length(skin - np.outer(skin @ unit(wrist - elbow), unit(wrist - elbow)))
    radius = float(np.median(aside)) if len(aside) else 0.04 * stance.leg_length
    shares = np.array([0, 0.5, 1])[:, None]
    points = joints[:, 1:2] * (1 - shares) + joints[:, 2:] * shares
    if arm.end >= 0:
        hand = np.concatenate([stance.outline(arm.end), stance.heads[list(arm.bones[-1:])]])
        tips = stance.heads[[digit[-1] for digit in (arm.thumb, *arm.digits[:1]) if digit]]
        points = np.hstack([points, motion.points(arm.end, np.vstack([hand.mean(0), *tips]))])
    return points, radius * np.take(_MARGINS, np.arange(points.shape[1]), mode="clip")
