"""Finds the legs and the arms among the pairs of branches that mirror each other."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..arrays import Floats, dot, length, unit
from .tree import BodyTree

_SHORTEST_LIMB = 0.06  # of the body's size
_ALIKE = 0.2  # by this share, a segment's length may differ from its twin's
_LIKELIEST = 12  # pairs that are tried as legs, and as many as arms
_LONG_BONES = 5  # a limb's length is nearly all in this many bones, and a strand of hair's is not

LEG_WORDS = "leg upleg thigh shin calf knee ankle foot"
ARM_WORDS = "arm upperarm forearm lowerarm shoulder clavicle elbow wrist hand"


@dataclass(frozen=True, eq=False)
class LimbPair:
    paths: tuple[list[int], ...]  # each from its first bone down; one, if its twin is missing
    fork: int  # the bone that both hang from, or -1
    span: float  # the length along which the two are alike

    def middle(self, tree: BodyTree, joint: int) -> Floats:
        return tree.heads[[path[joint] for path in self.paths]].mean(0)

    def across(self, tree: BodyTree) -> Floats:
        """The direction from the second limb to the first, where they part."""
        gaps = [
            tree.heads[one] - tree.heads[other] for one, other in zip(*self.paths, strict=False)
        ]
        return unit(next((gap for gap in gaps if length(gap) > 0.08 * self.span), gaps[-1]))


def find_limb_pairs(tree: BodyTree) -> tuple[LimbPair | None, LimbPair | None]:
    """The legs and the arms, in no order of sides. Names only tip the balance."""
    twins = _twins(tree)
    # A skirt's many strands all look more like legs than arms do.
    likely_legs = sorted(twins, key=lambda pair: -_leg_score(tree, pair))[:_LIKELIEST]
    likely_arms = sorted(twins, key=lambda pair: -_arm_likeness(tree, pair))[:_LIKELIEST]
    choices: list[tuple[float, LimbPair | None, LimbPair | None]] = [(-np.inf, None, None)]
    for legs in likely_legs:
        score = _leg_score(tree, legs)
        choices.append((score, legs, None))
        choices += [(score + _arm_score(tree, arms, legs), legs, arms) for arms in likely_arms]
    return max(choices, key=lambda choice: choice[0])[1:]


def are_arms(tree: BodyTree, pair: LimbPair) -> bool:
    """Whether a body's only pair spreads sideways, or hangs from the top of a spine."""
    spread = tree.distance(*(path[-1] for path in pair.paths)) > 1.2 * pair.span
    spine = tree.lineage(pair.fork)[1:]
    rise = np.ptp(tree.heads[spine, 2]) if len(spine) > 2 else 0
    is_named = any(tree.is_named(bone, LEG_WORDS) for bone in pair.paths[0])
    return bool((spread or 0.25 * pair.span < rise < 0.8 * pair.span) and not is_named)


def lone_limb(tree: BodyTree, pair: LimbPair, left: Floats) -> LimbPair | None:
    """The longest other branch that leaves the middle line to one side."""
    aside = np.abs(dot(tree.heads - pair.middle(tree, 0), left)) > 0.05 * pair.span
    free = tree.kept & ~tree.below(*(path[0] for path in pair.paths))
    firsts = free & aside & ~aside[tree.parents] & (tree.reach > 0.4 * pair.span)
    if not firsts.any():
        return None
    first = int(np.where(firsts, tree.reach, 0).argmax())
    while (fork := int(tree.parents[first])) >= 0 and len(tree.children(fork)) == 1:
        first = fork
    return LimbPair((tree.path(first),), fork, float(tree.reach[first]))


def _twins(tree: BodyTree) -> list[LimbPair]:
    found = []
    shortest = _SHORTEST_LIMB * tree.size
    for fork in (-1, *np.flatnonzero(tree.reach > shortest).tolist()):
        paths = [tree.path(bone) for bone in tree.children(fork) if tree.reach[bone] > shortest]
        for one, other in combinations(paths, 2):
            count = min(len(one), len(other))
            ours, theirs = tree.links[one[1:count]], tree.links[other[1:count]]
            alike = np.abs(ours - theirs) <= _ALIKE * np.maximum(ours, theirs) + 0.1 * shortest
            span = float(ours[np.logical_and.accumulate(alike)].sum())
            if span > max(shortest, 0.5 * min(tree.links[path[1:]].sum() for path in (one, other))):
                found.append(LimbPair((one, other), fork, span))
    return found


def _leg_score(tree: BodyTree, pair: LimbPair) -> float:
    heights = tree.heads[:, 2]
    lowness = np.mean([heights[path[0]] - heights[path].min() for path in pair.paths])
    extent = (pair.span + float(lowness)) / tree.size
    return extent * _in_long_bones(tree, pair) + _evidence(tree, pair, LEG_WORDS)


def _in_long_bones(tree: BodyTree, pair: LimbPair) -> float:
    """The share of a limb's length that is in its few longest bones."""
    links = np.sort(tree.links[pair.paths[0][1:]])
    return float(links[-_LONG_BONES:].sum() / links.sum())


def _arm_likeness(tree: BodyTree, pair: LimbPair) -> float:
    """What shows a pair to be arms, whichever the legs are."""
    hands = all(any(map(tree.has_digits, path)) for path in pair.paths)
    neck = len(tree.children(pair.fork)) > 2
    return 0.3 * hands + 0.2 * neck + _evidence(tree, pair, ARM_WORDS)


def _arm_score(tree: BodyTree, arms: LimbPair, legs: LimbPair) -> float:
    """Below zero where the body is likelier to have no arms than these."""
    firsts = [path[0] for pair in (arms, legs) for path in pair.paths]
    apart = arms.middle(tree, 0) - legs.middle(tree, 0)
    if tree.ancestry[np.ix_(firsts, firsts)].sum() > 4 or length(apart) < 0.15 * legs.span:
        return -np.inf
    score = (min(arms.span, legs.span) - 0.25 * legs.span) / tree.size
    score += 0.2 * (arms.fork != legs.fork and bool(tree.ancestry[arms.fork, legs.fork]))
    score += 0.2 * float(dot(unit(apart), np.array([0, -0.7, 0.7])))  # above, or in front
    return float(score + _arm_likeness(tree, arms))


def _evidence(tree: BodyTree, pair: LimbPair, words: str) -> float:
    bones = [bone for path in pair.paths for bone in path]
    bare = tree.covered.any() and not all(tree.covered[path].any() for path in pair.paths)
    named = any(tree.is_named(bone, words) for bone in bones)
    other = np.mean([tree.accessories[bone] or tree.is_named(bone, "ik pole") for bone in bones])
    return float(0.2 * named - 0.6 * (other > 0.5) - 0.5 * bare - _unlikeness(tree, pair))


def _unlikeness(tree: BodyTree, pair: LimbPair) -> float:
    """Zero for mirror images. An arm can be roughly as long as a neck with its hair."""
    count = min(map(len, pair.paths))
    ours, theirs = (tree.links[path[1:count]] for path in pair.paths)
    return float(np.abs(ours - theirs).sum() / pair.span)
