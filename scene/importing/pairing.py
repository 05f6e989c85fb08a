"""Pairs the bones of two skeletons by name, where they are one skeleton."""

from itertools import compress

import numpy as np

from ...core.arrays import Bools, Ints, length
from ...core.rigs.names import pair_names
from ...core.rigs.same_skeleton import RestPose

END_BONE_REACH = 0.1  # of the body's size: a finger or toe, which a rig may do without
_OTHER_BUILD = 0.1  # by this share, a long bone differs in a body of other proportions


def pair_bones(theirs: RestPose, ours: RestPose) -> tuple[Ints, list[str]] | None:
    """Each of our bones' source bone or -1, and our limbs that they lack. None if they differ."""
    pairs = pair_names(theirs.names, ours.names)
    paired, used = pairs >= 0, np.isin(np.arange(len(theirs.names)), pairs)

    extra = ~used & ~_optional_bones(theirs, used)
    missing = ~paired & ~_optional_bones(ours, paired)
    # A limb that only we have, such as a tail, can stay at rest. A link cannot.
    links = missing & ours.descendants[:, paired].any(1)
    moved = paired & paired[ours.parents] & (ours.parents >= 0)
    moved &= pairs[ours.parents] != theirs.parents[pairs]
    if extra.any() or links.any() or moved.any() or used.sum() < min(2, len(used)):
        return None
    return pairs, list(compress(ours.names, missing))


def have_other_proportions(theirs: RestPose, ours: RestPose, pairs: Ints) -> bool:
    """Whether no one scale makes the long bones of two paired skeletons alike."""
    their_links, our_links = (
        length(each.heads - each.heads[each.parents]) for each in (theirs, ours)
    )
    long = (pairs >= 0) & ~ours.trunk & ~theirs.trunk[pairs]
    long &= our_links > END_BONE_REACH * ours.size
    long &= ours.descendants.sum(1) > 1
    ratios = their_links[pairs][long] / our_links[long]
    return bool(long.any() and np.ptp(ratios) > _OTHER_BUILD * np.median(ratios))


def _optional_bones(skeleton: RestPose, paired: Bools) -> Bools:
    """Bones that need no pair: those above all paired bones, and small ends with none below."""
    below = skeleton.descendants
    reach = (length(skeleton.heads[:, None] - skeleton.heads) * below).max(1)
    small = reach <= END_BONE_REACH * skeleton.size
    return below[:, paired].all(1) | (small & ~below[:, paired].any(1))
