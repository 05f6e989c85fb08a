"""Finds the limbs that hang towards the floor, each by the joint that would be its ankle."""

from itertools import combinations, permutations

import numpy as np

from ..arrays import Bools, Floats, length
from . import names
from .anatomy import LOW, Anatomy
from .rig import Rig

ANKLE_HEIGHT = 0.24  # of the hip's height: the first joint below this is the ankle
_WRIST_HEIGHT = 0.45  # the same, for a joint from which three or more digits spread
_TWINS = 0.2  # of a limb's length, by which its segments may differ from its twin's


def find_limbs(rig: Rig, anatomy: Anatomy) -> list[tuple[int, ...]]:
    """The ankles of every limb that might be a leg. Twins are in one group."""
    ankles = _ankles(anatomy, anatomy.height)
    if anatomy.rest is not None:
        # The rest pose gives the same joints whichever clips are loaded, so it comes first.
        at_rest = [
            a for a in _ankles(anatomy, anatomy.rest) if anatomy.rest[a] < LOW * anatomy.tall
        ]
        related = anatomy.ancestry[at_rest].any(0) | anatomy.ancestry[:, at_rest].any(1)
        ankles = at_rest + [ankle for ankle in ankles if not related[ankle]]
    apart: list[int] = []
    for ankle in ankles:
        if not any(_on_one_limb(anatomy, ankle, other, ankles) for other in apart):
            apart.append(ankle)
    return _grouped(rig, anatomy, apart)


def _ankles(anatomy: Anatomy, height: Floats) -> list[int]:
    """Of the chains that come down low, the likeliest first."""
    visible, ancestry, tall = anatomy.visible, anatomy.ancestry, height[anatomy.visible].max()
    low = visible & (height < 2 * LOW * tall)
    trunk = ancestry[visible].sum(0) > visible.sum() / 2
    ankles: set[int] = set()
    shins = ancestry[anatomy.parents[list(anatomy.loose_feet)]].any(0)
    for end in np.flatnonzero(low & ~shins):
        chain = [joint for joint in anatomy.chain(end) if visible[joint]]
        top = int(np.argmax(height[chain]))
        hip = height[chain[top]]
        # Short legs hang from a low trunk. A chain as low that hangs from a root is a control.
        on_trunk = (trunk[chain] & (height[chain] > hip / 2)).any()
        if hip < max((0.5 if on_trunk else 1.5) * LOW * tall, 1.5 * height[end]):
            continue
        below = [
            joint
            for joint in chain[top + 1 :]
            if height[joint] < ANKLE_HEIGHT * hip
            or (height[joint] < _WRIST_HEIGHT * hip and _has_digits(anatomy, joint, low))
        ]
        below = [joint for joint in chain if joint in anatomy.loose_feet] or below
        if below or (ancestry[:, end] & low).sum() == 1:
            ankles.add(below[0] if below else int(end))
    found = [a for a in sorted(ankles) if ancestry[a, sorted(ankles)].sum() == 1]
    # Twist bones and heel markers hang beside a foot: the one with most below it is the foot.
    return sorted(
        found,
        key=lambda a: (
            height[ancestry[:, a] & visible].min() > LOW * tall,
            not _has_skin(anatomy, a),
            a >= anatomy.bones,
            -(ancestry[:, a] & visible).sum(),
            height[a],
        ),
    )


def _has_digits(anatomy: Anatomy, joint: int, low: Bools) -> bool:
    """Whether three or more short chains spread from a joint, as fingers do and legs do not."""
    children = np.flatnonzero(low[: anatomy.bones] & (anatomy.parents[: anatomy.bones] == joint))
    above = anatomy.distance(joint, anatomy.parents[joint]).mean()
    return sum(anatomy.distance(joint, child).mean() < 0.8 * above for child in children) >= 3


def _has_skin(anatomy: Anatomy, joint: int) -> bool:
    bones = anatomy.ancestry[: anatomy.bones, joint % anatomy.bones]
    return anatomy.skin is not None and bool(np.isfinite(anatomy.skin[0, bones]).any())


def _on_one_limb(anatomy: Anatomy, a: int, b: int, ankles: list[int]) -> bool:
    gaps, tall = anatomy.distance(a, b), anatomy.tall
    shared = [joint for joint in anatomy.chain(a) if anatomy.ancestry[b, joint]]
    # Two feet that stand close together and still are told apart by their legs.
    if np.ptp(gaps) < 0.02 * tall and gaps.max() < 0.08 * tall:
        return not (are_twins(anatomy, a, b) and len(anatomy.chain(a)) > len(shared) + 2)
    if not shared or anatomy.ancestry[ankles, shared[-1]].all():
        return False
    # A pair of legs forks at the trunk, and a limb's extra bones fork well down the limb.
    height = anatomy.height if anatomy.rest is None else np.minimum(anatomy.height, anatomy.rest)
    drop = min(height[[j for j in anatomy.chain(end) if j not in shared]].max() for end in (a, b))
    forks_low = height[shared[-1]] < 0.7 * height[shared].max()
    return bool(forks_low and drop < height[shared[-1]] + 0.1 * tall)


def are_twins(anatomy: Anatomy, a: int, b: int) -> bool:
    """Whether two joints end limbs with the same segment lengths."""
    return _difference(anatomy, a, b) <= _TWINS


def _difference(anatomy: Anatomy, a: int, b: int) -> float:
    """Between the segment lengths of the limbs that two joints end, as a share of their sum."""

    def segments(end: int, other: int) -> Floats:
        limb = [joint for joint in anatomy.chain(end) if not anatomy.ancestry[other, joint]]
        return length(np.diff(anatomy.points[:, limb], axis=1)).mean(0)

    one, other = segments(a, b), segments(b, a)
    if a == b or len(one) != len(other) or (a < anatomy.bones) != (b < anatomy.bones):
        return np.inf
    return float(np.abs(one - other).sum() / (one.sum() + 1e-30))


def _grouped(rig: Rig, anatomy: Anatomy, ankles: list[int]) -> list[tuple[int, ...]]:
    """Pairs, by their names or else their shape. A dragging tail is left alone."""

    def unlikeness(pair: tuple[int, int]) -> float:
        one, other = (rig.names[joint % anatomy.bones] for joint in pair)
        if names.on_other_side(one) == other:
            return -1.0
        # Among like legs, neighbours in the hierarchy are each other's twins.
        apart = (anatomy.ancestry[pair[0]] ^ anatomy.ancestry[pair[1]]).sum()
        return _difference(anatomy, *pair) + 1e-3 * apart

    pairs = {pair: unlikeness(pair) for pair in combinations(ankles, 2)}
    groups: list[tuple[int, ...]] = []
    free = set(ankles)
    for pair in sorted(pairs, key=pairs.__getitem__):
        if pairs[pair] <= _TWINS and free.issuperset(pair):
            groups.append(pair)
            free -= set(pair)
    for ankle in sorted(free):  # A tripod's third leg is just like the other two.
        like = [g for g in groups if len(g) > 1 and _difference(anatomy, g[0], ankle) < _TWINS / 10]
        groups = [group for group in groups if group not in like[:1]] + [
            (*sum(like[:1], ()), ankle)
        ]
    # One side's ankle may be held just too high to count, so that its toe was taken for it.
    for a, b in permutations([group[0] for group in groups if len(group) == 1], 2):
        above = int(anatomy.parents[a])
        alone = (a,) in groups and (b,) in groups
        if alone and above >= 0 and not anatomy.ancestry[b, above] and are_twins(anatomy, above, b):
            groups = [group for group in groups if group not in ((a,), (b,))] + [(above, b)]
    return [tuple(sorted(group)) for group in groups]
