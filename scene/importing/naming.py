"""Derives clip names from the titles of a file's animations, and matches the names of bones."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from ...core.arrays import Ints

_SAYS_NOTHING = re.compile(
    r"(mixamo\.com|(unreal|default)? ?take|(base|anim)? ?layer|(base ?)?anim(ation)?( ?stack)?"
    r"|(armature)?(action)?|scene|root|motion|clip|default|untitled)[\W_]*[\d.]*",
    re.IGNORECASE,
)
_LONGEST_NAME = 63  # bytes; Blender 4 cuts a name off here, perhaps in the middle of a word


def clip_name(title: str, owner: str) -> str:
    """The descriptive part of an animation's title, or "" for one such as "Take 001"."""
    parts = [part.strip() for part in title.split("|")]
    parts = [part.removesuffix("-loop") for part in parts]  # how an export tells Godot to loop
    if len(parts) > 1 and len(f"{owner}|{title}".encode()) >= _LONGEST_NAME:
        parts.pop()
    # Blender exports a take as "object|action"; its importer adds the layer's name after that.
    while len(parts) > 1 and without_number(parts[0]) == without_number(owner):
        parts.pop(0)
    return next((part for part in parts if not _SAYS_NOTHING.fullmatch(part)), "")


def is_foreign(title: str, action_names: Iterable[str], others: Iterable[str]) -> bool:
    """Whether a take is another object's: Blender exports a camera's action for every object."""
    action = title.partition("|")[2]
    theirs = {f"{other}|{without_number(other)}|{action}" for other in others}
    return not theirs.isdisjoint(action_names)


def without_number(name: str) -> str:
    """A name without the ".001" that Blender adds to keep it unique."""
    return re.sub(r"\.\d{3}$", "", name)


def pair_names(theirs: Sequence[str], ours: Sequence[str]) -> Ints:
    """For each of our bones, the index of theirs or -1, in the spelling that pairs the most."""
    candidates = product(_spellings(theirs), _spellings(ours))
    return max((_pair(*names) for names in candidates), key=lambda found: (found >= 0).sum())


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
