"""Pairs the bones of two skeletons by name, or says how the skeletons differ."""

from itertools import compress

import numpy as np

from ...core.arrays import Bools, Ints, length
from ...core.errors import listed
from ...core.rigs.retarget import RestPose, body_size
from .files import refusal
from .naming import pair_names
from .reading import ImportedFile

END_BONE_REACH = 0.1  # of the body's size: a finger or toe, which a rig may do without


def pair_bones(source: ImportedFile, target: RestPose, owner: str) -> tuple[Ints, list[str]]:
    """Each target bone's source bone or -1, and the target's limbs that the source lacks."""
    theirs = source.skeleton
    pairs = pair_names(theirs.names, target.names)
    paired, used = pairs >= 0, np.isin(np.arange(len(theirs.names)), pairs)

    extra = ~used & ~_optional_bones(theirs, used)
    missing = ~paired & ~_optional_bones(target, paired)
    # A limb that only the target has, such as a tail, can stay at rest. A link cannot.
    links = missing & target.descendants()[:, paired].any(1)
    moved = paired & paired[target.parents] & (target.parents >= 0)
    moved &= pairs[target.parents] != theirs.parents[pairs]

    if extra.any() or links.any() or moved.any() or used.sum() < min(2, len(used)):
        differences = [
            f"{text} {listed(list(compress(skeleton.names, bones)))}"
            for text, skeleton, bones in (
                ("only the file has", theirs, ~used),
                ("the file lacks", target, ~paired),
                ("the parent differs for", target, moved),
            )
            if bones.any()
        ]
        raise refusal(
            source.path,
            f"has a different skeleton from {owner}: {'; '.join(differences)}",
            "Import it on its own, or retarget it first.",
        )
    return pairs, list(compress(target.names, missing))


def _optional_bones(skeleton: RestPose, paired: Bools) -> Bools:
    """Bones that need no pair: those above all paired bones, and small ends with none below."""
    below = skeleton.descendants()
    reach = (length(skeleton.heads[:, None] - skeleton.heads) * below).max(1)
    small = reach <= END_BONE_REACH * body_size(skeleton, skeleton.rest[None])
    return below[:, paired].all(1) | (small & ~below[:, paired].any(1))
