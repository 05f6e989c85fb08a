"""Moves feet to targets by changing a pose's own controls: two-bone IK, or an IK foot control."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import lanes, quat
from ..arrays import Floats, cross, dot, unit
from ..lanes import Lane, Maths, Vector
from .layout import Layout
from .proxy import Proxy

_STRAIGHTEST = 0.997  # of full reach: as far as a leg is stretched beyond its clip
_EASING = 0.012  # of full reach, over which it slows into that limit
_EASY_REACH = 0.985  # of full reach, beyond which the pelvis should sink instead
_MOST_HOVER = 0.04  # leg lengths
_SOFT_KNEE = 0.22  # radians of bend below which a knee answers more slowly, so it never snaps


@dataclass(frozen=True, eq=False)
class Legs:
    proxy: Proxy
    layout: Layout
    size: float  # a leg's length
    hinges: Floats  # (legs, 3) each knee's axis in its own frame; turning about it bends the knee
    lift: Floats  # (width,) added to a pose, raises the whole body by one unit
    soles: Floats  # (legs,) the height of a planted foot's lowest joint

    def pose(self, poses: Floats) -> Floats:
        """The proxy's matrices (n, nodes, 4, 4) in character space."""
        nodes = len(self.proxy.bones)
        layout = self.layout
        return self.proxy.pose(
            layout.locations(poses)[:, :nodes], layout.rotations(poses)[:, :nodes]
        )

    def joints(self, matrices: Floats) -> Floats:
        """(n, legs, 4, 3): hips, knees, ankles and toes."""
        return matrices[..., :3, 3].take(self.proxy.joints, 1)

    @cached_property
    def twins(self) -> list[tuple[int, int]]:
        """Each leg's twin, and 1 if it is the left one, -1 the right, 0 an odd one out."""
        count = len(self.soles)
        return [
            (leg ^ 1, 1 - 2 * (leg % 2)) if leg ^ 1 < count else (leg, 0) for leg in range(count)
        ]

    @cached_property
    def links(self) -> list[tuple[list[int], list[int], int, list[float]]]:
        """Each leg's joints, turners, mover and hinge, as plain numbers."""
        parts = self.proxy.joints, self.proxy.turners, self.proxy.movers, self.hinges
        return list(zip(*(part.tolist() for part in parts), strict=True))

    def place_feet(
        self, poses: Floats, matrices: Floats, ankles: Floats, turns: Floats | None = None
    ) -> None:
        """Bring the ankles to targets (n, legs, 3) and turn the feet (n, legs, 4), in place."""
        self.reach(poses, matrices, lanes.split(matrices), lanes.split(ankles), turns)

    def reach(
        self,
        poses: Floats,
        matrices: Floats,
        nodes: Any,
        ankles: Sequence[Vector],
        turns: Floats | None = None,
    ) -> None:
        """As `place_feet`, for a caller that has the matrices and the targets as lanes."""
        count, rotations = len(poses), self.layout.rotations(poses)
        maths, own = lanes.maths_for(count), lanes.split(rotations[:, : len(self.proxy.bones)])
        foot_turns = None if turns is None else lanes.split(turns)
        turned: dict[int, Vector] = {}
        for leg, (joints, turners, mover, hinge) in enumerate(self.links):
            swing, bend, arrived = _solve(
                maths, [nodes[node] for node in joints[:3]], hinge, ankles[leg], self.size
            )
            if mover >= 0:
                turn = np.tile(quat.IDENTITY, (count, 1)) if turns is None else turns[:, leg]
                self._move_control(poses, matrices, leg, lanes.join(arrived, count), turn)
                swing = bend = (1.0, 0.0, 0.0, 0.0)
            w, x, y, z = lanes.multiply(swing, bend)
            level: Vector = (w, -x, -y, -z)
            level = level if foot_turns is None else lanes.multiply(level, foot_turns[leg])
            for node, change in zip(turners, (swing, bend, level), strict=True):
                if node >= 0:
                    turned[node] = lanes.multiply(own[node], lanes.seen_from(nodes[node], change))
        if turned:
            rotations[:, list(turned)] = lanes.join(list(turned.values()), count)

    def _move_control(
        self, poses: Floats, matrices: Floats, leg: int, ankle: Floats, turn: Floats
    ) -> None:
        proxy, node = self.proxy, self.proxy.movers[leg]
        pivot, start = matrices[:, node, :3, 3], matrices[:, proxy.joints[leg, 2], :3, 3]
        shift = ankle + quat.rotate(turn, pivot - start) - pivot
        own = quat.to_matrix(self.layout.rotations(poses)[:, node])
        axes = matrices[:, node, :3, :3] @ own.swapaxes(-1, -2) @ proxy.location_axes[node]
        scale = dot(axes[..., 0], axes[..., 0])[..., None]
        self.layout.locations(poses)[:, node] += (shift[:, None] @ axes)[:, 0] / scale


def _solve(
    maths: Maths, bones: Sequence[Any], hinge: Vector, target: Vector, size: float
) -> tuple[Vector, Vector, Vector]:
    """The turns of thigh and knee, and where the ankle really arrives, from their three matrices.

    A target out of reach is met from above: a hovering foot shows less than a sliding one.
    """
    least, most, dot = maths.least, maths.most, lanes.dot
    hip, knee, ankle = map(lanes.origin, bones)
    thigh, shin, aim = lanes.minus(knee, hip), lanes.minus(ankle, knee), lanes.minus(target, hip)
    axis = dot(bones[1][0], hinge), dot(bones[1][1], hinge), dot(bones[1][2], hinge)
    along, sideways = dot(shin, axis), lanes.cross(axis, shin)
    axial = dot(thigh, axis) * along
    # The squared distance from hip to ankle is base + 2 * radius * cos(the knee's bend).
    cosine, sine = dot(thigh, shin) - axial, -dot(thigh, sideways)
    radius = maths.hypot(cosine, sine) + 1e-9 * size * size
    base, bends = dot(thigh, thigh) + dot(shin, shin) + 2 * axial, radius > 1e-3 * size * size
    full, wanted = maths.sqrt(base + 2 * radius), maths.sqrt(dot(aim, aim))

    ease = most(maths.sqrt(abs(base + 2 * cosine)), (_STRAIGHTEST - _EASING) * full)
    room = most(_STRAIGHTEST * full - ease, 1e-9 * size)
    eased = least(wanted, ease) + room * maths.tanh(most(wanted - ease, 0.0) / room)
    bent = maths.acos(least(most((eased * eased - base) / (2 * radius), -0.97), 1.0))
    change = maths.hypot(bent, _SOFT_KNEE) - maths.hypot(maths.atan2(sine, cosine), _SOFT_KNEE)
    real, turning = maths.cos(change * bends / 2), maths.sin(change * bends / 2)
    kept, swept = 1 - 2 * turning * turning, 2 * turning * real
    along *= 1 - kept
    reached = [thigh[i] + shin[i] * kept + sideways[i] * swept + axis[i] * along for i in range(3)]

    reach, limit = dot(reached, reached), _MOST_HOVER * size * bends
    hover = -maths.sqrt(most(reach - aim[0] * aim[0] - aim[1] * aim[1], 0.0)) - aim[2]
    hangs = least(most(-4 * aim[2] / full - 1, 0.0), 1.0)
    aim = aim[0], aim[1], aim[2] + least(most(hover, -limit), limit) * hangs
    share = maths.where(bends, maths.sqrt(reach / (dot(aim, aim) + 1e-18 * size * size)), 1.0)
    bend = real, axis[0] * turning, axis[1] * turning, axis[2] * turning
    return lanes.between(maths, reached, aim), bend, [hip[i] + aim[i] * share for i in range(3)]


def overreach(maths: Maths, joints: Sequence[Vector], target: Vector) -> Lane:
    """How far a hip must sink for its leg to reach a target no straighter than is natural."""
    hip, knee, ankle = joints[:3]
    spans = lanes.minus(knee, hip), lanes.minus(ankle, knee), lanes.minus(ankle, hip)
    thigh, shin, now = (maths.sqrt(lanes.dot(span, span)) for span in spans)
    reach, (x, y, z) = maths.most(now, _EASY_REACH * (thigh + shin)), lanes.minus(hip, target)
    return (z - maths.sqrt(maths.most(reach * reach - x * x - y * y, 0.0))) * (shin > 0)


def find_hinges(proxy: Proxy, matrices: Floats) -> Floats:
    """Each knee's usual axis, from the proxy's matrices on many frames."""
    joints = matrices[..., :3, 3][:, proxy.joints]
    normals = cross(
        unit(joints[:, :, 1] - joints[:, :, 0]), unit(joints[:, :, 2] - joints[:, :, 1])
    )
    normals[..., 0] += 1e-3  # A knee that never bends is taken to point forwards.
    local = (normals[..., None, :] @ matrices[:, proxy.joints[:, 1], :3, :3])[..., 0, :]
    return unit(local.mean(0))
