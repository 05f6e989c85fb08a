"""Chooses the feet among a rig's limbs, and says where that choice is in doubt."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..arrays import length
from . import names
from .anatomy import Anatomy
from .foot_evidence import PASS, foot_scores
from .rig import Rig

_DOUBT = 0.9  # a score this near to the pass mark could be on either side of it


class FootChoice(NamedTuple):
    ankles: tuple[int, ...]
    doubt: str = ""  # why they may be the wrong ones
    next_best: tuple[int, ...] = ()


def choose_feet(
    rig: Rig, anatomy: Anatomy, limbs: list[tuple[int, ...]], guess: bool
) -> FootChoice:
    """The feet among `find_limbs`. With `guess`, the likeliest limbs even if none passes."""
    scores = dict(zip(limbs, foot_scores(rig, anatomy, limbs).tolist(), strict=True))
    ranked = sorted(limbs, key=lambda limb: -scores[limb])
    pairs = [limb for limb in ranked if len(limb) > 1]
    pairs = [b for at, b in enumerate(pairs) if not any(_branch(anatomy, a, b) for a in pairs[:at])]
    passed = [limb for limb in pairs if scores[limb] >= PASS]
    if passed:
        feet = sum(passed, ())
        # The best pair stays. Of the others, the one nearest to the mark would go the other way.
        odd = min(pairs[1:], key=lambda limb: abs(scores[limb] - PASS), default=())
        other = tuple(sorted(set(feet) ^ set(odd))) if odd else ()
        if not odd or abs(scores[odd] - PASS) > _DOUBT:
            return FootChoice(feet, "", other)
        unsure = " and ".join(f'"{rig.names[ankle % anatomy.bones]}"' for ankle in odd)
        return FootChoice(feet, f"it is unclear whether {unsure} carry weight", other)

    named, moving = _ankles_by_name(rig), _ankles_by_motion(anatomy)
    if named and named == moving:
        return FootChoice(named)
    singles = tuple(limb[0] for limb in ranked if len(limb) == 1)
    standing = tuple(ankle for ankle in singles if scores[ankle,] >= PASS)
    options = {
        "only their names mark them as feet": named,
        "they reach the floor but are not alike": standing * (len(standing) > 1 and guess),
        "they are the lowest bones that move against each other": moving,
        "no limb clearly stands on the floor": next(iter(pairs), singles[:2]) * guess,
        "they are the lowest bones": _lowest_siblings(anatomy) * guess,
    }
    doubt = next((doubt for doubt, ankles in options.items() if ankles), "")
    feet = options.get(doubt, ())
    others = (each for each in (*options.values(), *pairs) if each and set(each) != set(feet))
    return FootChoice(feet, doubt, next(others, ()))


def _branch(anatomy: Anatomy, pair: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether two pairs branch from the same two limbs, as a coat's tails do from the thighs."""
    ours, theirs = (anatomy.ancestry[list(ankles)].sum(0) == 1 for ankles in (pair, other))
    return bool((ours & theirs).any())


def _ankles_by_name(rig: Rig) -> tuple[int, ...]:
    named = [bone for bone, name in enumerate(rig.names) if names.is_foot(name)]
    named = [bone for bone in named if rig.deforms[bone]] or named
    return tuple(bone for bone in named if rig.ancestry[bone, named].sum() == 1)


def _ankles_by_motion(anatomy: Anatomy) -> tuple[int, ...]:
    """For feet that float free of any leg: the lowest siblings that move against each other."""
    heads = np.flatnonzero(anatomy.visible[: anatomy.bones])
    extent = length(anatomy.points[:, heads] - anatomy.points[:, heads[:1]]).mean(0).max()
    low = heads[anatomy.height[heads] < anatomy.height[heads].min() + 0.3 * extent]
    low = low[anatomy.ancestry[np.ix_(heads, low)].sum(0) < len(heads) / 2]
    return tuple(
        int(a)
        for a in low
        if any(
            anatomy.parents[a] == anatomy.parents[b]
            and np.ptp(anatomy.distance(a, b)) > 0.03 * extent
            for b in low
        )
    )


def _lowest_siblings(anatomy: Anatomy) -> tuple[int, ...]:
    bones = np.flatnonzero((anatomy.visible & (anatomy.parents >= 0))[: anatomy.bones]).tolist()
    pairs = [(a, b) for a, b in combinations(bones, 2) if anatomy.parents[a] == anatomy.parents[b]]
    return min(pairs, key=lambda pair: anatomy.height[list(pair)].max(), default=())
