"""Moves feet to targets by changing a pose's channels: two-bone IK, or an IK foot control."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import quat
from ..arrays import Floats, Ints, clamp, cross, dot, length, unit
from ..ground import flat
from .layout import Layout
from .proxy import Proxy

_STRAIGHTEST = 0.997  # of full reach: as far as a leg is stretched beyond its clip
_EASING = 0.012  # of full reach, over which it slows into that limit
_EASY_REACH = 0.985  # of full reach, beyond which the pelvis should sink instead
_MOST_HOVER = 0.04  # leg lengths
# Radians of bend below which a knee answers more slowly, so it never snaps: unfiltered, filtered.
_SOFT_KNEE = (0.22, 0.1)

# From knees' angles as posed and as their targets need them, in radians, to the angles to show.
# The feet make up the difference in height, not along the ground.
KneeFilter = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True, eq=False)
class Legs:
    """Forward and inverse kinematics of a rig's legs, on pose rows (n, width)."""

    proxy: Proxy
    layout: Layout
    size: float  # a leg's length
    hinges: Floats  # (legs, 3) each knee's axis in its bone's frame; turning about it bends it
    lift: Floats  # (width,) added to a pose, raises the whole body by one unit
    sway: Floats  # (width,) the same, to its left
    soles: Floats  # (legs,) the height of a planted foot's lowest joint

    def pose(self, poses: Floats) -> Floats:
        """The proxy's matrices (n, nodes, 4, 4) in character space."""
        nodes = len(self.proxy.bones)
        layout = self.layout
        return self.proxy.pose(
            layout.locations(poses)[:, :nodes], layout.rotations(poses)[:, :nodes]
        )

    def joints(self, matrices: Floats) -> Floats:
        """Hips, knees, ankles and toes (n, legs, 4, 3), from the proxy's matrices."""
        return matrices[..., :3, 3].take(self.proxy.joints, 1)

    @property
    def many(self) -> bool:
        """Whether there are more than two, so that no pair carries the body by itself."""
        return len(self.soles) > 2

    @cached_property
    def opposite(self) -> Ints:
        """(legs,) the other leg of each pair. An unpaired leg is its own opposite."""
        return np.minimum(np.arange(len(self.soles)) ^ 1, len(self.soles) - 1)

    @cached_property
    def sides(self) -> Ints:
        """(legs,) 1 for a left leg, -1 for a right one, 0 for an unpaired one."""
        return self.opposite - np.arange(len(self.soles))

    def lower_pelvis(self, poses: Floats, matrices: Floats, drop: Floats) -> None:
        """Lowers the whole body by `drop` (n,), in both the poses and their matrices."""
        poses -= drop[:, None].astype(np.float32) * self.lift
        matrices[..., 2, 3] -= drop[:, None]

    def sway_pelvis(self, poses: Floats, left: Floats) -> None:
        """Moves the whole body about this far to its `left` (n,): a root bone may be turned."""
        poses += left[:, None].astype(np.float32) * self.sway

    def place_feet(
        self,
        poses: Floats,
        matrices: Floats,
        ankles: Floats,
        turns: Floats | None = None,
        calm: KneeFilter | None = None,
    ) -> None:
        """Changes the poses in place, so that the ankles reach targets (n, legs, 3).

        The feet keep their orientation, or are rotated by `turns` (n, legs, 4). Targets, turns and
        the poses' `matrices` are in character space. `calm` may smooth the knees over time.
        """
        proxy, axes = self.proxy, matrices[..., :3, :3]
        hinges = dot(axes.take(proxy.joints[:, 1], 1), self.hinges[:, None])
        swing, bend, reached = two_bone_ik(self.joints(matrices), hinges, ankles, self.size, calm)
        for leg in (proxy.movers >= 0).nonzero()[0]:
            turn = quat.IDENTITY if turns is None else turns[:, leg]
            self._move_control(poses, matrices, leg, reached[:, leg], turn)
            swing[:, leg] = bend[:, leg] = quat.IDENTITY
        foot = quat.inverse(quat.multiply(swing, bend))
        foot = foot if turns is None else quat.multiply(foot, turns)

        exists = proxy.turners >= 0
        nodes, changes = proxy.turners[exists], np.stack([swing, bend, foot], 2)[:, exists]
        changes[..., 1:] = (changes[..., None, 1:] @ axes.take(nodes, 1))[..., 0, :]  # to bone axes
        rotations = self.layout.rotations(poses)
        rotations[:, nodes] = quat.multiply(rotations.take(nodes, 1), changes)

    def _move_control(
        self, poses: Floats, matrices: Floats, leg: int, ankle: Floats, turn: Floats
    ) -> None:
        """Moves a leg's IK control so that the ankle is at (n, 3) once the foot has turned."""
        proxy, node = self.proxy, self.proxy.movers[leg]
        pivot, start = matrices[:, node, :3, 3], matrices[:, proxy.joints[leg, 2], :3, 3]
        shift = ankle + quat.rotate(turn, pivot - start) - pivot
        rotation = quat.to_matrix(self.layout.rotations(poses)[:, node])
        axes = matrices[:, node, :3, :3] @ rotation.swapaxes(-1, -2) @ proxy.location_axes[node]
        scale = dot(axes[..., 0], axes[..., 0])[..., None]
        self.layout.locations(poses)[:, node] += (shift[:, None] @ axes)[:, 0] / scale


def two_bone_ik(
    joints: Floats, hinge: Floats, target: Floats, size: float, calm: KneeFilter | None = None
) -> tuple[Floats, Floats, Floats]:
    """The rotations (..., 4) of thigh and knee, and the point (..., 3) that the ankle reaches.

    `joints` (..., 4, 3), the knee's axis and the ankle's target (..., 3) are in one space, Z up.
    """
    hip, knee, ankle = joints[..., 0, :], joints[..., 1, :], joints[..., 2, :]
    thigh, shin, aim = knee - hip, ankle - knee, target - hip
    # Bending the knee keeps the shin's part along the hinge, and turns `radial` towards `tangent`.
    axial = hinge * dot(shin, hinge)[..., None]
    radial, tangent = shin - axial, cross(hinge, shin)
    # The squared distance from hip to ankle is base + 2 * radius * cos(the knee's angle).
    cosine, sine = dot(thigh, radial), -dot(thigh, tangent)
    radius = np.hypot(cosine, sine) + 1e-9 * size * size
    base = dot(thigh, thigh + 2 * axial) + dot(shin, shin)
    has_knee, full_reach = radius > 1e-3 * size * size, np.sqrt(base + 2 * radius)

    distance = _soft_limit(length(aim), np.sqrt(np.abs(base + 2 * cosine)), full_reach, size)
    angle = np.arccos(clamp((distance * distance - base) / (2 * radius), -0.97, 1.0))
    posed = np.arctan2(sine, cosine)
    softness = _SOFT_KNEE[calm is not None]
    change = np.hypot(angle, softness) - np.hypot(posed, softness)
    if calm:
        change = calm(posed, posed + change) - posed
    change = (change * has_knee)[..., None]
    bend = np.concatenate([np.cos(change / 2), hinge * np.sin(change / 2)], -1)
    leg = thigh + axial + radial * np.cos(change) + tangent * np.sin(change)

    # A target out of reach is met from above: a hovering foot shows less than a sliding one.
    reach_squared, most_hover = dot(leg, leg), _MOST_HOVER * size * has_knee
    hover = -np.sqrt(np.maximum(reach_squared - np.abs(flat(aim)) ** 2, 0.0)) - aim[..., 2]
    points_down = clamp(-4 * aim[..., 2] / full_reach - 1, 0.0, 1.0)
    aim[..., 2] += clamp(hover, -most_hover, most_hover) * points_down
    share = np.where(has_knee, np.sqrt(reach_squared / (dot(aim, aim) + 1e-18 * size * size)), 1.0)
    return quat.between(leg, aim), bend, hip + aim * share[..., None]


def _soft_limit(wanted: Floats, current: Floats, full_reach: Floats, size: float) -> Floats:
    """A wanted hip-to-ankle distance, eased to stay short of a straight leg or at `current`."""
    start = np.maximum(current, (_STRAIGHTEST - _EASING) * full_reach)
    room = np.maximum(_STRAIGHTEST * full_reach - start, 1e-9 * size)
    return np.minimum(wanted, start) + room * np.tanh(np.maximum(wanted - start, 0.0) / room)


def overreach(joints: Floats, target: Floats) -> Floats:
    """How far each hip must sink for its ankle to reach a target (..., 3) with a natural knee.

    `joints` are (..., 4, 3). The result is negative where the leg has reach to spare.
    """
    hip, bones = joints[..., 0, :], length(joints[..., 1:3, :] - joints[..., :2, :])
    reach = np.maximum(length(joints[..., 2, :] - hip), _EASY_REACH * bones.sum(-1))
    gap = hip - target
    highest = np.sqrt(np.maximum(reach * reach - np.abs(flat(gap)) ** 2, 0.0))
    return (gap[..., 2] - highest) * (bones[..., 1] > 0)


def find_hinges(proxy: Proxy, matrices: Floats) -> Floats:
    """Each knee's usual axis (legs, 3) in its bone's frame, from the proxy on many frames."""
    joints = matrices[..., :3, 3][:, proxy.joints]
    normals = cross(
        unit(joints[:, :, 1] - joints[:, :, 0]), unit(joints[:, :, 2] - joints[:, :, 1])
    )
    normals[..., 0] += 1e-3  # A knee that never bends is taken to point forwards.
    local = (normals[..., None, :] @ matrices[:, proxy.joints[:, 1], :3, :3])[..., 0, :]
    return unit(local.mean(0))
