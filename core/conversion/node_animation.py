"""A character's evaluated motion, as an export reads it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, length
from ..ground import GroundTransform
from ..rigs.bones import Bones
from ..rigs.rig import transform


@dataclass(frozen=True, eq=False)
class NodeAnimation(Bones):
    """Objects and bones as one tree of nodes, in world space. An object has no length.

    At rest the bones are unposed, and the objects are as on the first frame. `home` is rigid, and
    takes that pose to one that no clip changes: upright, with the main armature at the origin.
    """

    posed: Floats  # (frames, nodes, 4, 4)
    weighted: Bools  # (nodes,) whether a mesh hangs on it
    roots: Bools  # (nodes,) the root bones of each armature
    armature: int  # the main one
    hips: int  # of the main armature
    frame_rate: float
    # A baked take's root on its first and last frames. Its objects carry none of the hips' sway.
    baked: GroundTransform | None

    def deformation(self, nodes: Ints | int) -> Floats:
        """How nodes move their skin away from rest: (frames, ..., 4, 4)."""
        return self.posed[:, nodes] @ np.linalg.inv(self.rest[nodes])

    @cached_property
    def heads(self) -> Floats:
        """(nodes, 3) at rest, at home."""
        return transform(self.home, self.rest[:, :3, 3])

    @cached_property
    def body(self) -> Bools:
        """The main armature's hips and the deforming bones that are not roots."""
        body = self.deforms & ~self.roots & self.ancestry[:, self.armature]
        body[self.hips] = True
        return body

    @cached_property
    def world_lengths(self) -> Floats:
        return self.lengths * length(self.rest[:, :3, 1]) * self.deforms

    @cached_property
    def size(self) -> float:
        return float(max(np.ptp(self.heads[self.body], axis=0).max(), self.world_lengths.max()))
