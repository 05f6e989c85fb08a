"""What is known of a control rig before it is probed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints
from ..rigs.bones import Bones


class Trial(NamedTuple):
    """Channels to try on a rig's free bones."""

    location: Floats  # (bones, 3)
    rotation: Floats  # (bones, 4)
    scale: Floats  # (bones, 3)
    with_ik: bool


# The rigid armature-space matrices (bones, 4, 4) that a rig shows in a trial.
Show = Callable[[Trial], Floats]


class IkChain(NamedTuple):
    """An IK constraint that is switched on and bends two bones or more."""

    bones: tuple[int, ...]  # from the root down
    target: int  # -1 if it is not a bone, or if the constraint is only partly on
    pole: int  # -1 for none
    stretches: bool


@dataclass(frozen=True, eq=False)
class ControlRig:
    """A rig's bones, and which of their channels an animator can set."""

    bones: Bones
    free: Bools  # no constraint or driver overrides its channels, and it is not hidden mechanism
    marked: Bools  # it has a custom shape or keys, so it is meant to be animated
    can_move: Bools  # (bones, 3) location channels that are neither locked nor connected
    can_turn: Bools  # (bones, 3) unlocked rotation axes
    can_scale: Bools  # (bones, 3)
    location_axes: Floats  # (bones, 3, 3) location channels to the bone's axes
    euler_orders: tuple[str, ...]  # in which each bone's rotation locks apply
    locked_angles: Floats  # (bones, 3) the Euler angles that locked axes stay at
    chains: tuple[IkChain, ...]

    @cached_property
    def influences(self) -> Bools:
        """As `Bones.influences`, with the whole of an IK chain following its target and pole."""
        targets = list(self.bones.targets)
        for chain in self.chains:
            targets[chain.bones[0]] += tuple(b for b in (chain.target, chain.pole) if b >= 0)
        return replace(self.bones, targets=tuple(targets)).influences

    @cached_property
    def depth(self) -> Ints:
        """A number that is greater for a bone than for any that it follows."""
        return self.influences.sum(1)

    @cached_property
    def solved(self) -> Bools:
        """The bones of the IK chains."""
        members = [bone for chain in self.chains for bone in chain.bones]
        return np.isin(np.arange(len(self.free)), members)

    @cached_property
    def prebent(self) -> Bools:
        """The bones of IK chains whose present pose tells the solver which way to bend them."""
        firsts = np.isin(np.arange(len(self.free)), [chain.bones[0] for chain in self.chains])
        return self.solved & ~(firsts & self.free)

    def at_rest(self, *, with_ik: bool = False) -> Trial:
        shape = len(self.free), 3
        return Trial(
            np.zeros(shape), np.tile(quat.IDENTITY, (shape[0], 1)), np.ones(shape), with_ik
        )

    def within_locks(self, bone: int, rotation: Floats) -> Floats:
        """The nearest quaternions (frames, 4) that a bone's rotation locks allow."""
        axes, order = self.can_turn[bone], self.euler_orders[bone]
        if axes.all():
            return rotation
        if axes.sum() == 1:
            rotation = quat.normalize(rotation * np.append(True, axes))
            angles = quat.to_rotation_vector(rotation)
        else:
            angles = quat.to_euler(rotation, order)
        return quat.from_euler(np.where(axes, angles, self.locked_angles[bone]), order)
