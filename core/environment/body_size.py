"""How much space a walking body takes."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..chains.chains import Chains
from ..rigs.body import Body, landmarks
from ..rigs.rig import transform
from ..rigs.skin import Skin

# In leg lengths.
_FLESH = 0.08  # around a joint
_SKULL = 0.25  # above the highest joint, where there is no skin to show it
_LEAST_RADIUS = 0.2
_ARM_SWING = 0.22  # beyond the hanging arms, for their swing and the body's sway
_STEP = 0.3
_STEP_OF_HEIGHT = 0.145  # a short-legged body takes the stairs that its height suggests
_POSES = 100  # enough to measure a body by


class BodySize(NamedTuple):
    """In scene units."""

    leg: float
    height: float
    radius: float  # half the shoulders' width: it passes no narrower gap
    room: float  # the clearance that it keeps where it can, for its arms

    @property
    def step(self) -> float:
        """The highest that it steps up or down."""
        return max(_STEP * self.leg, _STEP_OF_HEIGHT * self.height)

    @property
    def berth(self) -> float:
        """The clearance below which its arms would touch."""
        return (self.radius + self.room) / 2


def human_size(leg: float) -> BodySize:
    """With ordinary proportions."""
    return BodySize(leg, 2.1 * leg, 0.28 * leg, (0.35 + _ARM_SWING) * leg)


def measure_body(body: Body, chains: Chains | None, skin: Skin | None, poses: Floats) -> BodySize:
    """From some of its poses (frames, bones, 4, 4), by its skin or else by its joints."""
    leg, poses = body.leg_length, poses[:: len(poses) // _POSES + 1]
    marks = landmarks(body, poses[:, body.bones])
    poses = marks.place.inverse().matrix(-marks.feet[..., 2].min((1, 2)))[:, None] @ poses
    arms = [arm for arm in chains.arms if arm] if chains and not chains.four_legged else []
    if skin:
        bones = np.flatnonzero(skin.covered)
        points, flesh, skull = transform(poses[:, bones, None], skin.points[bones]), 0.0, 0.0
    else:
        bones = np.array(chains.bones if chains else body.bones)
        points, flesh, skull = poses[..., None, :3, 3][:, bones], _FLESH * leg, _SKULL * leg

    def half_width(across: Floats) -> float:
        return float(np.median(np.ptp(across.reshape(len(poses), -1), axis=1))) / 2

    whole = trunk = half_width(points[..., 0]) + flesh
    if chains and arms:
        shoulders = [arm.upper[0] for arm in arms]
        trunk = half_width(poses[:, shoulders, 0, 3]) + _FLESH * leg
        in_trunk = ~chains.below(*shoulders)[bones] & np.isin(bones, chains.bones)
        if in_trunk.any():
            trunk = max(trunk, half_width(points[:, in_trunk, :, 0]) + flesh)
    radius = max(trunk, _LEAST_RADIUS * leg)
    height = float(np.percentile(points[..., 2].max((1, 2)), 75)) + skull
    return BodySize(leg, max(height, leg), radius, max(whole, radius) + _ARM_SWING * leg)
