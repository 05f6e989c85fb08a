"""Pairs the bones of two skeletons by name, or says how the skeletons differ."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, product

import numpy as np

from ...core.arrays import Bools, Ints, length
from ...core.errors import listed
from ...core.rigs.retarget import RestPose, body_size
from .files import refusal
from .reading import ImportedFile

END_BONE_REACH = 0.1  # of the body's size: a finger or toe, which a rig may do without


def pair_bones(source: ImportedFile, target: RestPose, owner: str) -> tuple[Ints, list[str]]:
    """Each target bone's source bone or -1, and the target's limbs that the source lacks."""
    theirs = source.skeleton
    candidates = product(_spellings(theirs.names), _spellings(target.names))
    pairs = max((_pair(*names) for names in candidates), key=lambda found: (found >= 0).sum())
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


def _spellings(names: Sequence[str]) -> list[Sequence[str]]:
    """The names as they are; without namespace, case and punctuation; and without a prefix."""
    plain = [re.sub(r"[\W_]", "", re.split(r"[:|]", name)[-1]).casefold() for name in names]
    starts = Counter(name[:end] for name in plain for end in range(1, len(name)))
    prefix = max((s for s, count in starts.items() if count > len(names) / 2), key=len, default="")
    return [names, plain, [name.removeprefix(prefix) for name in plain]]


def _pair(theirs: Sequence[str], ours: Sequence[str]) -> Ints:
    their_counts, our_counts = Counter(theirs), Counter(ours)
    index = {name: bone for bone, name in enumerate(theirs)}
    return np.array([index[n] if their_counts[n] == our_counts[n] == 1 else -1 for n in ours])


def _optional_bones(skeleton: RestPose, paired: Bools) -> Bools:
    """Bones that need no pair: those above all paired bones, and small ends with none below."""
    below = skeleton.descendants()
    reach = (length(skeleton.heads[:, None] - skeleton.heads) * below).max(1)
    small = reach <= END_BONE_REACH * body_size(skeleton, skeleton.rest[None])
    return below[:, paired].all(1) | (small & ~below[:, paired].any(1))
