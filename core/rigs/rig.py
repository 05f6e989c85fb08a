"""An armature and its sampled actions, as arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints, cross, dot, length, unit
from .bones import Bones
from .matrices import absolute, moved, relative

_FEW_BONES = 6  # the heads of no more than this do not show how large a body is
_LONGEST_BONE = 0.25  # of the heads' extent


class Channels(NamedTuple):
    """What actions key: each control's transform as Blender stores it, and custom properties."""

    location: Floats  # (frames, controls, 3)
    rotation: Floats  # (frames, controls, 4)
    scale: Floats  # (frames, controls, 3)
    properties: Floats  # (frames, properties)

    def pick(self, frames: Any) -> "Channels":
        return Channels(*(values[frames] for values in self))

    def with_shared_scale(self) -> "Channels":
        """The same, with unchanging scales stored once rather than for every frame."""
        if (self.scale != self.scale[:1]).any():
            return self
        return self._replace(scale=np.broadcast_to(self.scale[:1].copy(), self.scale.shape))


# Channels and bone indices to armature-space matrices (frames, bones, 4, 4).
Evaluate = Callable[[Channels, Ints], Floats]


def compose(location: Floats, rotation: Floats, scale: Floats | None = None) -> Floats:
    """Matrices (..., 4, 4) that scale, then rotate, then move."""
    matrix = quat.to_affine(rotation)
    if rotation.shape[:-1] != location.shape[:-1]:
        matrix = np.broadcast_to(matrix, (*location.shape[:-1], 4, 4)).copy()
    if scale is not None and (scale != 1).any():
        matrix[..., :3, :3] *= scale[..., None, :]
    matrix[..., :3, 3] = location
    return matrix


def pose_tree(
    parents: Ints, rest: Floats, location_axes: Floats, location: Floats, rotation: Floats
) -> Floats:
    """Matrices (frames, nodes, 4, 4) of a tree of unscaled nodes, from their channels."""
    return absolute(compose(dot(location_axes, location[..., None, :]), rotation), parents, rest)


def rigid(matrix: Floats) -> Floats:
    """Matrices (..., 4, 4) without their scale, which may be negative."""
    linear = matrix[..., :3, :3]
    return compose(matrix[..., :3, 3], quat.from_matrix(linear * handedness(linear)))


def handedness(linear: Floats) -> Floats:
    """1 or, for matrices (..., 3, 3) that reflect, -1; shaped to multiply them."""
    volume = dot(cross(linear[..., 0], linear[..., 1]), linear[..., 2])
    return np.where(volume < 0, -1.0, 1.0)[..., None, None]


def transform(matrix: Floats, points: Floats) -> Floats:
    return dot(matrix[..., :3, :3], points[..., None, :]) + matrix[..., :3, 3]


@dataclass(frozen=True, eq=False)
class Rig(Bones):
    """Bones with the channels that animate them."""

    location_axes: Floats  # (bones, 3, 3) location channels to the bone's axes; zero if connected
    plain: Bools  # moved by its parent and its own channels alone, with full inheritance
    basis: Floats  # (bones, 4, 4) the pose of bones that no clip keys
    controls: Ints  # the bones that clips key, and the parentless ones
    keyed: Bools  # (controls,)
    properties: tuple[tuple[int, str], ...]  # bone (-1 for the object) and name
    skinned: bool = False

    @cached_property
    def control_of(self) -> Ints:
        """Each bone's index among the controls, or -1."""
        index = np.full(len(self.names), -1)
        index[self.controls] = np.arange(len(self.controls))
        return index

    @cached_property
    def local_rest(self) -> Floats:
        return relative(self.rest, self.parents)

    @cached_property
    def size(self) -> float:
        """The rest pose's extent in scene units, for when no leg gives a better measure."""
        heads, tails = transform(self.home, self.ends(self.rest)[:, self.visible])
        if len(heads) > _FEW_BONES:  # An importer's tails may be of any length.
            longest = _LONGEST_BONE * length(np.ptp(heads, axis=0)) or np.inf
            tails = (
                heads + unit(tails - heads) * np.minimum(length(tails - heads), longest)[:, None]
            )
        points = np.concatenate([heads, tails])
        return float(length(points - points.mean(0)).max() * 2)

    def bases(self, channels: Channels, controls: Ints) -> Floats:
        """Some controls' channels as matrices (frames, controls, 4, 4)."""
        axes = self.location_axes[self.controls[controls]]
        location = (channels.location.swapaxes(0, 1)[controls] @ axes.swapaxes(1, 2)).swapaxes(0, 1)
        return compose(location, channels.rotation.take(controls, 1), channels.scale[:, controls])

    def evaluate(self, channels: Channels, bones: Ints) -> Floats:
        """Forward kinematics: an `Evaluate` for rigs whose bones are all plain."""
        needed = np.flatnonzero(self.ancestry[bones].any(0))
        slot = np.full(len(self.names) + 1, -1)  # The last is that of no parent.
        slot[needed] = np.arange(len(needed))
        controls = self.control_of[needed]
        bases = keyed = self.bases(channels, controls[controls >= 0])
        if (controls < 0).any():
            bases = np.repeat(self.basis[None, needed], len(keyed), axis=0)
            bases[:, controls >= 0] = keyed
        posed = absolute(bases, slot[self.parents[needed]], self.local_rest[needed])
        return posed.take(slot[bones], 1)


@dataclass(frozen=True, eq=False)
class SampledClip:
    """One action, sampled evenly from its first frame to its last."""

    name: str
    duration: float  # seconds
    channels: Channels
    placement: Floats  # (frames, 4, 4) armature space to the clip's world
    stride: int = 1  # samples in each of the action's own steps
    cyclic: bool = False  # the action says that it repeats

    @property
    def frames(self) -> int:
        return len(self.placement)

    @property
    def rate(self) -> float:
        return (self.frames - 1) / self.duration

    def pick(self, frames: Ints) -> "SampledClip":
        """Other frames, at the same rate."""
        return replace(
            self,
            duration=(len(frames) - 1) / self.rate,
            channels=self.channels.pick(frames),
            placement=self.placement[frames],
        )

    def matrices(self, evaluate: Evaluate, bones: Ints, frames: Any = slice(None)) -> Floats:
        """Bones in the clip's world, (frames, bones, 4, 4)."""
        return moved(self.placement[frames], evaluate(self.channels.pick(frames), bones))
