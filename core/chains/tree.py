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

_ACCESSORY_WORDS = (
    "wing hair ponytail twintail pigtail braid ear skirt dress coat cape cloak cloth sleeve scarf "
    "ribbon weapon sword shield staff prop"
)
_HAND_WEIGHT = 0.3  # of the body's size, which a path gains by passing through a hand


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
        return self._greatest_sum(self.links)

    def _greatest_sum(self, values: Floats) -> Floats:
        """Of the bones' values on any way down from each bone, without its own."""
        from_top = self.ancestry @ values
        return np.where(self.ancestry, from_top[:, None], 0).max(0) - from_top

    @cached_property
    def accessories(self) -> Bools:
        """The bones that are named as hair, clothes or props, as is all that hangs from them."""
        named = np.array([self.is_named(bone, _ACCESSORY_WORDS) for bone in range(len(self.names))])
        return np.asarray(named & ~self.ancestry[self.kept & ~named].any(0))

    @cached_property
    def _weights(self) -> Floats:
        """How much of the body lies down each bone. A sleeve may be longer than its forearm."""
        values = self.links * ~self.accessories
        for bone in np.flatnonzero(self.kept & (self.reach < self.links)).tolist():
            values[bone] += _HAND_WEIGHT * self.size * self.has_digits(bone)
        return values + self._greatest_sum(values)

    def _onward(self, bone: int) -> list[int]:
        """A bone's children, without those that lead off the body into an accessory."""
        ours = self.accessories[bone]
        return [child for child in self.children(bone) if self.accessories[child] == ours]

    def has_digits(self, bone: int) -> bool:
        """Whether short chains spread from a bone, as fingers do from a hand."""
        reach = np.sort([self.reach[each] for each in self._onward(bone) if self.children(each)])
        return len(reach) >= 2 and bool(reach[-2] > 0.25 * reach[-1])

    @cached_property
    def size(self) -> float:
        """The distance between the joints farthest apart, leaving out a root and stray bones."""
        inner = self.kept & (self.parents >= 0)
        inner &= (self.reach > 0) | inner[self.parents]
        return float(length(np.ptp(self.heads[inner if inner.any() else self.kept], axis=0)))

    def path(self, bone: int, among: Container[int] | None = None) -> list[int]:
        """A bone and the main way down from it: the longest, or one that leads to a hand."""
        path = [bone]
        while children := [
            child for child in self._onward(path[-1]) if among is None or child in among
        ]:
            path.append(max(children, key=lambda child: (self._weights[child], self.reach[child])))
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
