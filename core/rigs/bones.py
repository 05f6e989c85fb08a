"""A tree of bones at rest: what follows what, and which bones make the body."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, length

SAME_PLACE = 1e-4  # of a rig's size


def ancestry_of(parents: Ints) -> Bools:
    """[node, other]: the other is the node itself or one of its ancestors. -1 is no parent."""
    table = np.eye(len(parents), dtype=bool)
    nodes = above = np.arange(len(parents))
    while len(nodes):
        table[nodes, above] = True
        above = parents[above]
        nodes, above = nodes[above >= 0], above[above >= 0]
    return table


@dataclass(frozen=True, eq=False)
class Bones:
    """Bones come after their parents. Character space is in scene units, floor at zero."""

    names: tuple[str, ...]
    parents: Ints  # -1 for none
    rest: Floats  # (bones, 4, 4) armature space
    lengths: Floats
    deforms: Bools
    targets: tuple[tuple[int, ...], ...]  # the bones that each one's constraints follow
    home: Floats  # (4, 4) armature space to character space

    @cached_property
    def ancestry(self) -> Bools:
        """[bone, other]: the other is the bone itself or one of its ancestors."""
        return ancestry_of(self.parents)

    @cached_property
    def influences(self) -> Bools:
        """As `ancestry`, but through constraints too."""
        table = self.ancestry.copy()
        while True:
            known = table.sum()
            for bone, (parent, targets) in enumerate(zip(self.parents, self.targets, strict=True)):
                for source in (*targets, parent) if parent >= 0 else targets:
                    table[bone] |= table[source]
            if table.sum() == known:
                return table

    @cached_property
    def visible(self) -> Bools:
        """The bones that make the body. IK targets and poles are often left deforming."""
        marker = np.zeros(len(self.names), bool)
        marker[[target for targets in self.targets for target in targets]] = True
        marker = (marker | self._far_flung) & (self.ancestry.sum(0) == 1)
        return next(
            (bones for bones in (self.deforms & ~marker, self.deforms) if bones.sum() > 2),
            np.ones(len(self.names), bool),
        )

    @property
    def _far_flung(self) -> Bools:
        """Bones far beyond the three segments above them, as exported leaf bones can be."""
        heads, parents = self.rest[:, :3, 3], np.append(self.parents, -1)
        links = np.append(length(heads - heads[self.parents]) * (self.parents >= 0), 0)
        above = links[[parents, parents[parents], parents[parents[parents]]]]
        return ((links > 1.5 * above.sum(0)) & above.all(0))[:-1]

    def ends(self, matrices: Floats) -> Floats:
        """The heads and tails (2, ..., bones, 3) of all bones, from matrices (..., bones, 4, 4)."""
        heads = matrices[..., :3, 3]
        return np.stack([heads, heads + matrices[..., :3, 1] * self.lengths[:, None]])

    def parents_among(self, kept: Bools) -> Ints:
        """Each kept bone's parent in a tree of only the kept bones, and otherwise -1.

        A control rig hangs a limb from a helper bone. A kept bone that starts and ends where that
        helper does takes its place, so that the thigh still hangs from the pelvis.
        """
        ends = np.concatenate(self.ends(self.rest), axis=1)
        tolerance = SAME_PLACE * np.ptp(ends[kept].reshape(-1, 3), axis=0).max()
        parents = np.where(kept & kept[self.parents], self.parents, -1)

        def hangs_from(bone: int, ancestor: int) -> bool:
            while bone >= 0 and bone != ancestor:
                bone = parents[bone]
            return bone == ancestor

        for bone in np.flatnonzero(kept & (parents < 0)).tolist():
            for above in np.flatnonzero(self.ancestry[bone])[-2::-1]:
                alike = kept & (length(ends - ends[above]) < tolerance)
                choices = [above] if kept[above] else np.flatnonzero(alike).tolist()
                if free := [choice for choice in choices if not hangs_from(choice, bone)]:
                    parents[bone] = free[0]
                    break
        return parents
