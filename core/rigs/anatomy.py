"""A rig's joint positions in sample poses, with feet on IK controls reparented to their shins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, length
from .bones import ancestry_of
from .rig import Rig, transform

LOW = 0.2  # of the body's height: a chain that ends below this may be a leg
_JOINED = 0.03  # of the rig's size, between a tail and a head that make one joint
_REACHED_FOR = 0.15  # the same, where a constraint ties them


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The joints are every bone's head, then every bone's tail."""

    points: Floats  # (frames, joints, 3) with heights above the floor
    parents: Ints
    visible: Bools
    loose_feet: tuple[int, ...] = ()  # parented elsewhere in the rig, and here to their shins

    @property
    def bones(self) -> int:
        return len(self.parents) // 2

    @cached_property
    def height(self) -> Floats:
        """Each joint's usual height."""
        return np.percentile(self.points[..., 2], 35, axis=0)

    @cached_property
    def ancestry(self) -> Bools:
        """[joint, other]: the other is the joint itself or one above it."""
        return ancestry_of(self.parents)

    def chain(self, joint: int) -> list[int]:
        """From the top of the hierarchy down to a joint."""
        parent = int(self.parents[joint])
        return [*self.chain(parent), int(joint)] if parent >= 0 else [int(joint)]

    def distance(self, a: int, b: int) -> Floats:
        return length(self.points[:, a] - self.points[:, b])


def anatomy_of(rig: Rig, surveys: list[Floats]) -> Anatomy:
    """From each clip's `survey`, (frames, bones, 4, 4)."""
    count = len(rig.names)
    heads, tails = transform(rig.home, rig.ends(rig.rest))
    children = np.flatnonzero(rig.visible & (rig.parents >= 0))
    gaps = length(heads[children] - tails[rig.parents[children]])
    open_ended = rig.visible.copy()
    open_ended[rig.parents[children[gaps < _JOINED * rig.size]]] = False
    # Importers make tails up, so one is believed only where it was modelled to stand on the floor.
    stands = open_ended & (heads[:, 2] > 0.08 * rig.size)
    stands &= np.abs(tails[:, 2] - 0.1 * heads[:, 2]) < 0.25 * heads[:, 2]
    stands &= rig.ancestry[rig.visible].sum(0) < max(2, rig.visible.sum() / 4)
    visible = np.concatenate([rig.visible, stands])

    # A root left on the floor, or at the origin, says nothing about where the feet are.
    parents = np.concatenate([rig.parents, np.arange(count)])
    lowest = visible & (parents >= 0) if (visible & (parents >= 0)).any() else visible
    clips = [np.concatenate(rig.ends(survey.astype(float)), axis=-2) for survey in surveys]
    for clip in clips:
        clip[..., 2] -= np.median(clip[:, lowest, 2].min(1))
    anatomy = Anatomy(np.concatenate(clips), parents, visible)
    return _with_loose_feet(rig, anatomy, open_ended)


def _with_loose_feet(rig: Rig, anatomy: Anatomy, open_ended: Bools) -> Anatomy:
    """Hangs a foot that is parented to its IK control, or is one, on the shin that it meets."""
    count, height = anatomy.bones, anatomy.height
    tall = height[anatomy.visible].max()
    top = np.where(rig.ancestry & rig.visible & (rig.parents >= 0), height[:count], 0).max(1)
    loose = (rig.deforms | rig.visible) & (top < 1.5 * LOW * tall) & (height[count:] > -0.06 * tall)
    shins = open_ended & (top > 1.5 * LOW * tall) & (height[count:] < LOW * tall)
    parents, visible = anatomy.parents.copy(), anatomy.visible.copy()
    for shin in np.flatnonzero(shins & (height[:count] > height[count:])):
        feet = np.flatnonzero(loose & ~rig.ancestry[shin] & (parents == anatomy.parents)[:count])
        gaps = length(anatomy.points[:, feet] - anatomy.points[:, count + shin, None]).mean(0)
        tied = rig.ancestry[np.ix_(feet, np.array(rig.targets[shin], int))].any(1)
        fits = gaps < np.where(tied, _REACHED_FOR, _JOINED) * rig.size
        if fits.any():
            nearest = feet[fits & (gaps < gaps[fits].min() + 0.005 * rig.size)]
            foot = nearest[rig.ancestry[:, nearest].sum(0).argmax()]
            parents[foot], visible[foot], visible[count + shin] = shin, True, False
            loose &= ~rig.ancestry[:, foot]
    rehung = np.flatnonzero(parents != anatomy.parents)
    return Anatomy(anatomy.points, parents, visible, tuple(rehung.tolist()))
