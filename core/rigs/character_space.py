"""Finds character space, in which the body faces -Y and stands at height zero."""

import numpy as np

from ..arrays import Floats, percentile
from ..ground import FORWARD, GroundTransform, flat, turn, wrapped
from .body import Body, landmarks
from .rig import Rig

_AGREEMENT = 0.9  # the length of the clips' mean facing, when they all start out one way
_SQUARE = 0.45  # radians within which a facing is taken to be along an axis


def to_character_space(rig: Rig, body: Body, surveys: list[Floats]) -> Floats:
    """The move (4, 4) after which a rig's `home` has the body facing -Y, its feet near zero."""
    marks = [landmarks(body, survey[:, body.bones]) for survey in surveys]
    facing = np.mean([turn(clip.heading[0]) for clip in marks])
    yaw = float(np.angle(facing)) if abs(facing) > _AGREEMENT else _rest_yaw(rig, body)
    square = round(yaw / (np.pi / 2)) * np.pi / 2
    yaw = square if abs(wrapped(yaw - square)) < _SQUARE else round(yaw, 1)
    # Some files put the armature's origin at the hips.
    floor = np.median([percentile(clip.feet[..., 2].min((1, 2)), 25) for clip in marks])
    rise = (
        float(f"{0.015 * body.leg_length - floor:.3g}") if floor < -0.3 * body.leg_length else 0.0
    )
    return GroundTransform(np.array(0j), np.array(-yaw)).matrix(rise)


def _rest_yaw(rig: Rig, body: Body) -> float:
    """The rest pose's yaw, or zero unless its toes point square to its hips."""
    rest = flat(body.joints(rig.home @ rig.rest[body.leg_bones]))
    left, toes = rest[:, 0] @ np.array(body.sides), (rest[:, 3] - rest[:, 2]).sum()
    return float(np.angle(left)) if abs(np.angle(toes * np.conj(FORWARD * left))) < 0.5 else 0.0
