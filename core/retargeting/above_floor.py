"""Keeps hands and a tail out of the floor, where they are longer than the source's."""

import numpy as np

from ..arrays import Floats, dot
from ..chains.chains import Limb
from ..smoothing import around, blur
from . import turns
from .contacts import reach_to
from .limbs import limb_axes
from .motion import BodyMotion
from .turns import UP

_HAND_EASE, _TAIL_EASE = 0.025, 0.15  # seconds
_TAIL_ANGLES = np.radians(np.linspace(0, 60, 21))  # that are tried
_WORTHWHILE = 0.01  # leg lengths that the widest angle must gain


def lift_hand(target: BodyMotion, arm: Limb, floor: Floats, rate: float) -> None:
    """Bends an arm where it would put the hand through a `floor` (frames,)."""
    depth = np.maximum(floor - lowest_of_hand(target, arm), 0)
    if depth.any():
        wrist = target.heads[:, arm.end] + np.outer(_eased(depth, _HAND_EASE * rate), UP)
        reach_to(target, arm, wrist, limb_axes(target.stance, arm).upper[:, 0])


def lowest_of_hand(motion: BodyMotion, arm: Limb) -> Floats:
    """The height (frames,) of a hand's lowest joint or skin."""
    return motion.lowest(arm.bones[arm.bones.index(arm.end) :])


def lift_tail(target: BodyMotion, rate: float) -> None:
    """Swings a tail back and up from its root, as far as clears the floor."""
    chains = target.stance.chains
    if not chains.tail or target.lowest(chains.tail).min() >= 0:
        return
    points = np.hstack([target.points(bone, target.stance.hulls[bone]) for bone in chains.tail])
    root, axis = target.heads[:, chains.tail[0], None], target.turns[:, chains.pelvis, :, 0]
    ups = turns.about(axis[:, None], _TAIL_ANGLES)[..., 2, :]  # (frames, angles, 3)
    lowest = root[..., 2] + dot(ups[:, :, None], (points - root)[:, None]).min(-1)
    cost = np.maximum(-lowest, 0) / target.stance.leg_length
    angle = _TAIL_ANGLES[(cost + _WORTHWHILE * _TAIL_ANGLES / _TAIL_ANGLES[-1]).argmin(1)]
    target.rotate(chains.tail[0], turns.about(axis, _eased(angle, _TAIL_EASE * rate)))


def _eased(amounts: Floats, frames: float) -> Floats:
    """Smoothed over some frames, without falling far short of any peak."""
    return blur(around(amounts, round(frames)).max(-1), frames)
