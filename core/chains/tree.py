"""The bones that make a body, as a tree of joints in one pose."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, length
from ..rigs import names
from ..rigs.bones import SAME_PLACE, Bones, ancestry_of
from ..rigs.rig import transform
from ..rigs.skin import Skin


@dataclass(frozen=True, eq=False)
class BodyTree:
    """Indices are those of all the rig's bones. Points are in character space."""

    names: tuple[str, ...]
    kept: Bools  # belongs to the body
    parents: Ints  # among the kept bones, or -1
    heads: Floats  # (bones, 3)
    tails: Floats  # (bones, 3) which an importer may have made up
    skin: Floats | None  # (bones, 26, 3)
    covered: Bools  # moves some of the skin

    @cached_property
    def ancestry(self) -> Bools:
        """[bone, other]: the other is the bone itself or one of its ancestors."""
        return ancestry_of(self.parents)

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        for bone in np.flatnonzero(self.kept).tolist():
            children.setdefault(int(self.parents[bone]), []).append(bone)
        return children

    def children(self, bone: int) -> list[int]:
        """Those of -1 are the bones at the top."""
        return self._children.get(bone, [])

    @cached_property
    def links(self) -> Floats:
        """Each bone's distance from its parent."""
        return length(self.heads - self.heads[self.parents]) * (self.parents >= 0)

    @cached_property
    def reach(self) -> Floats:
        """The length of the longest way down from each bone."""
        from_top = self.ancestry @ self.links
        return np.where(self.ancestry, from_top[:, None], 0).max(0) - from_top

    @cached_property
    def size(self) -> float:
        """The distance between the joints farthest apart, leaving out a root and stray bones."""
        inner = self.kept & (self.parents >= 0)
        inner &= (self.reach > 0) | inner[self.parents]
        return float(length(np.ptp(self.heads[inner if inner.any() else self.kept], axis=0)))

    def path(self, bone: int, among: Container[int] | None = None) -> list[int]:
        """A bone and the longest way down from it."""
        path = [bone]
        while children := [
            child for child in self.children(path[-1]) if among is None or child in among
        ]:
            path.append(max(children, key=lambda child: self.links[child] + self.reach[child]))
        return path

    def lineage(self, bone: int) -> list[int]:
        """From the top of the tree down to a bone."""
        return [*self.lineage(int(self.parents[bone])), bone] if bone >= 0 else []

    def below(self, *bones: int) -> Bools:
        """The bones themselves and all that hangs from them."""
        return np.asarray(self.ancestry[:, [bone for bone in bones if bone >= 0]].any(1))

    def distance(self, a: int, b: int) -> float:
        return float(length(self.heads[a] - self.heads[b]))

    def tip(self, bone: int) -> Floats:
        """Where a bone with no child ends: across its skin, or else at its tail."""
        if self.skin is None or not self.covered[bone]:
            return self.tails[bone]
        outline = self.skin[bone]
        return outline.max(0) + outline.min(0) - self.heads[bone]

    def is_named(self, bone: int, words: str) -> bool:
        """Whether a bone's name holds any of some words."""
        return not names.body_words(self.names[bone]).isdisjoint(words.split())


def body_tree(bones: Bones, skin: Skin | None, pose: Floats) -> BodyTree:
    """From all bones' matrices (bones, 4, 4) in character space."""
    heads, tails = bones.ends(pose)
    kept, covered = bones.visible, np.zeros(len(heads), bool)
    if skin:
        covered = skin.covered & kept
        kept = kept & ~_exported_mechanism(bones, heads, covered)
    outline = transform(pose[:, None], skin.points) if skin else None
    return BodyTree(bones.names, kept, bones.parents_among(kept), heads, tails, outline, covered)


def _exported_mechanism(bones: Bones, heads: Floats, covered: Bools) -> Bools:
    """Bare bones that double the skinned ones, as when a control rig is exported whole."""
    if not covered.any():
        return covered
    tolerance = 10 * SAME_PLACE * np.ptp(heads[covered], axis=0).max()
    doubles = bones.visible & ~covered
    doubles &= (length(heads[:, None] - heads[covered]) < tolerance).any(1)
    return ~covered if doubles.sum() > covered.sum() / 2 else np.zeros_like(covered)
