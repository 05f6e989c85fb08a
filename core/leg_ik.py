"""Moves feet to targets by changing a pose's own controls: two-bone IK, or an IK foot control."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import quat
from .arrays import Complexes, Floats, Ints, clamp, cross, dot, length, unit
from .layout import Layout
from .proxy import Proxy

_STRAIGHTEST = 0.997  # of full reach: as far as a leg is stretched beyond its clip
_EASING = 0.012  # of full reach, over which it slows into that limit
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

    def make_room(self, offsets: Complexes) -> Floats:
        """How far sideways each foot (n, legs) must swing to clear its twin, where offsets in
        character space have pushed that one towards it."""
        twins, sides = self._pairs
        return sides * np.maximum(sides * offsets.real[:, twins], 0)

    @cached_property
    def _pairs(self) -> tuple[Ints, Floats]:
        """Legs are listed left before right; an odd one out has no twin."""
        legs = np.arange(len(self.soles))
        paired = legs ^ 1 < len(legs)
        return np.where(paired, legs ^ 1, legs), (1.0 - 2 * (legs % 2)) * paired

    @cached_property
    def _handles(self) -> tuple[Ints, Ints, Ints, Ints]:
        """The legs with an IK control; then the leg, part and node of each control that turns."""
        legs, parts = np.nonzero(self.proxy.turners >= 0)
        return np.flatnonzero(self.proxy.movers >= 0), legs, parts, self.proxy.turners[legs, parts]

    def place_feet(self, poses: Floats, matrices: Floats, ankles: Floats, turns: Floats) -> None:
        """Bring the ankles to targets (n, legs, 3) and turn the feet (n, legs, 4), in place.

        A target out of reach is met from above: a hovering foot shows less than a sliding one.
        """
        joints = self.joints(matrices)
        swing, bend, ankles = self._solve(matrices, joints, ankles)
        moved, legs, parts, nodes = self._handles
        if len(moved):
            swing[:, moved] = bend[:, moved] = quat.IDENTITY
            self._move_controls(
                poses, matrices, moved, joints[:, moved, 2], ankles[:, moved], turns[:, moved]
            )
        level = quat.multiply(quat.inverse(quat.multiply(swing, bend)), turns)
        changes = np.concatenate([swing, bend, level], axis=1).take(
            parts * swing.shape[1] + legs, 1
        )
        changes[..., 1:] = (changes[..., None, 1:] @ matrices.take(nodes, 1)[..., :3, :3])[
            ..., 0, :
        ]
        rotations = self.layout.rotations(poses)
        rotations[:, nodes] = quat.multiply(rotations.take(nodes, 1), changes)

    def _solve(
        self, matrices: Floats, joints: Floats, ankles: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The turns of thigh and knee, and where the ankles really arrive."""
        hip = joints[:, :, 0]
        thigh, shin = joints[:, :, 1] - hip, joints[:, :, 2] - joints[:, :, 1]
        axis = dot(matrices.take(self.proxy.joints[:, 1], 1)[..., :3, :3], self.hinges[:, None])
        axial = dot(thigh, axis) * dot(shin, axis)
        sideways = cross(axis, shin)
        cosine: Floats = dot(thigh, shin) - axial
        sine = -dot(thigh, sideways)
        radius = np.hypot(cosine, sine) + 1e-9 * self.size**2
        base = dot(thigh, thigh) + dot(shin, shin) + 2 * axial
        full = np.sqrt(base + 2 * radius)

        aim = ankles - hip
        now, wanted = np.sqrt(np.abs(base + 2 * cosine)), length(aim)
        ease = np.maximum(now, (_STRAIGHTEST - _EASING) * full)
        room = np.maximum(_STRAIGHTEST * full - ease, 1e-9 * self.size)
        eased = np.minimum(wanted, ease) + room * np.tanh(np.maximum(wanted - ease, 0) / room)
        bent = np.arccos(clamp((eased * eased - base) / (2 * radius), -0.97, 1))
        current = np.arctan2(sine, cosine)
        change = np.hypot(bent, _SOFT_KNEE) - np.hypot(current, _SOFT_KNEE)
        change *= radius > 1e-3 * self.size**2
        bend = quat.from_rotation_vector(axis * change[..., None])
        reached = thigh + quat.rotate(bend, shin)

        across = aim[..., 0] ** 2 + aim[..., 1] ** 2
        drop = -np.sqrt(np.maximum(dot(reached, reached) - across, 0))
        limit = 0.04 * self.size * (radius > 1e-3 * self.size**2)
        aim[..., 2] += clamp(drop - aim[..., 2], -limit, limit) * clamp(
            -4 * aim[..., 2] / full - 1, 0, 1
        )
        arrived = np.where(limit[..., None] > 0, unit(aim) * length(reached)[..., None], aim)
        return quat.between(reached, aim), bend, hip + arrived

    def _move_controls(
        self, poses: Floats, matrices: Floats, legs: Ints, start: Floats, end: Floats, turns: Floats
    ) -> None:
        proxy, nodes = self.proxy, self.proxy.movers[legs]
        pivot = matrices[..., :3, 3][:, nodes]
        shift = end + quat.rotate(turns, pivot - start) - pivot
        own = quat.to_matrix(self.layout.rotations(poses)[:, nodes])
        axes = matrices[:, nodes, :3, :3] @ own.swapaxes(-1, -2) @ proxy.location_axes[nodes]
        scale = dot(axes[..., 0], axes[..., 0])[..., None]
        self.layout.locations(poses)[:, nodes] += (shift[..., None, :] @ axes)[..., 0, :] / scale


def find_hinges(proxy: Proxy, matrices: Floats) -> Floats:
    """Each knee's usual axis, from the proxy's matrices on many frames."""
    joints = matrices[..., :3, 3][:, proxy.joints]
    normals = cross(
        unit(joints[:, :, 1] - joints[:, :, 0]), unit(joints[:, :, 2] - joints[:, :, 1])
    )
    normals[..., 0] += 1e-3  # A knee that never bends is taken to point forwards.
    local = (normals[..., None, :] @ matrices[:, proxy.joints[:, 1], :3, :3])[..., 0, :]
    return unit(local.mean(0))
