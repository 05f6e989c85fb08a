"""The soles of a body's feet, in the terms of the proxy, so that they can be laid on treads.

A sole's axes are forwards, left and up. A pitch above zero lifts its heel.
"""

from dataclasses import dataclass

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, unit
from ..clips.database import Database
from ..ground import FORWARD, GroundTransform, flat, raised, to_world
from ..rigs.body import Body
from ..rigs.leg_ik import Legs

_STUDIED_ROWS = 64
_SHORTEST_FOOT = 0.05  # leg lengths from an ankle to a toe joint that is the ball of a foot
_BALL = 0.7  # of the way from the ankle to the tip, without such a joint
GAP = 0.025  # leg lengths between a planted foot and a riser


@dataclass(frozen=True, eq=False)
class Feet:
    """Where feet are on each tick, in the world. Arrays are (ticks, legs, ...)."""

    balls: Floats
    turns: Floats  # quaternions, from a sole's axes
    toe_turns: Floats  # the same for its part ahead of the ball


@dataclass(frozen=True, eq=False)
class Soles:
    heel: float  # behind the ankle
    tip: float  # ahead of it
    half_width: float
    balls: Floats  # (legs, 3) from the ankle, in the sole's axes
    heights: Floats  # (legs,) of a flat foot's ball
    axes: Floats  # (legs, 2, 3, 3) the sole's, in those of the ankle's node and of the toe's
    bendable: Bools  # (legs,) the toe has a control of its own in the proxy

    def feet(self, legs: Legs, matrices: Floats, root: GroundTransform) -> Feet:
        """From the proxy's matrices. Heights are above the root."""
        nodes = matrices[:, legs.proxy.joints[:, 2:]]
        heading = quat.about_z(root.yaw)[:, None, None]
        turns = quat.multiply(heading, quat.from_matrix(nodes[..., :3, :3] @ self.axes))
        ankles = to_world(nodes[:, :, 0, :3, 3], root)
        balls = ankles + quat.rotate(turns[:, :, 0], self.balls)
        return Feet(balls, turns[:, :, 0], turns[:, :, 1])

    def outline(self, leg: int, turns: Floats, toe_turns: Floats, margin: float = 0.0) -> Floats:
        """Points (..., 16, 3) along both edges of a sole, from its ball, for turns (..., 4).

        `margin` is added at the heel and at the tip.
        """
        ball, sides = self.balls[leg, 0], np.array([1j, -1j]) * self.half_width
        back = np.linspace(-self.heel - margin - ball, 0, 7)[:-1, None] + sides
        front = np.array([0, self.tip + margin - ball])[:, None] + sides
        parts = [
            quat.rotate(turn[..., None, :], raised(part.ravel(), -self.heights[leg]))
            for turn, part in ((turns, back), (toe_turns, front))
        ]
        return np.concatenate(parts, axis=-2)


def soles_of(database: Database, body: Body) -> Soles:
    """From the size of a body's feet, and the poses in which its clips have them flat."""
    legs, (heel, tip, half_width) = database.legs, body.foot_size
    balls, heights, axes = [], [], []
    for leg, nodes in enumerate(legs.proxy.joints[:, 2:]):
        pose = _flat_pose(database, leg)[nodes]
        ankle, toe = pose[:, :3, 3]
        has_ball = abs(flat(toe - ankle)) > _SHORTEST_FOOT * legs.size
        way = unit(raised(flat(toe - ankle) if has_ball else np.array(FORWARD)))
        sole = np.stack([way, raised(1j * flat(way)), (0, 0, 1)], axis=1)
        floor = min(ankle[2], toe[2]) - legs.soles[leg]
        ball = toe if has_ball else raised(flat(ankle + _BALL * tip * way), floor)
        balls.append((ball - ankle) @ sole)
        heights.append(ball[2] - floor)
        axes.append(pose[:, :3, :3].swapaxes(1, 2) @ sole)
    ankles, toes = legs.proxy.joints[:, 2:].T
    bendable = (legs.proxy.controls[toes] >= 0) & (toes != ankles)
    tip = max(tip, float(np.array(balls)[:, 0].max()))
    return Soles(
        heel, tip, half_width, np.array(balls), np.array(heights), np.array(axes), bendable
    )


def _flat_pose(database: Database, leg: int) -> Floats:
    """The proxy's matrices in a pose that has a foot flat on the floor: a standing one, if any."""
    rows, legs = database.usable, database.legs
    for narrower in database.frame_data.contacts[:, leg].min(1) > 0.5, database.idles:
        rows = rows & narrower if (rows & narrower).any() else rows
    rows = np.flatnonzero(rows)
    matrices = legs.pose(database.library.poses[rows[:: len(rows) // _STUDIED_ROWS + 1]])
    ankles = legs.joints(matrices)[:, leg, 2, 2]
    return matrices[np.argsort(ankles)[len(ankles) // 3]].astype(float)


def level_turns(yaw: Floats, pitch: Floats) -> Floats:
    """The turns of soles that point at an angle from +X, and do not roll."""
    return quat.multiply(quat.about_z(yaw), quat.from_rotation_vector(raised(1j * pitch)))


def yaw_and_pitch(turns: Floats) -> tuple[Floats, Floats]:
    """Those of `level_turns`, for any turns (..., 4)."""
    axes = quat.to_matrix(turns)
    return np.angle(flat(axes[..., 1]) * -1j), np.arctan2(-axes[..., 2, 0], axes[..., 2, 2])
