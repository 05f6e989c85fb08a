"""Reads activities, gaits and sides from the words in names, and pairs bones by name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from ..arrays import Ints

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
_OTHER_SIDE = {"l": "r", "r": "l", "left": "right", "right": "left", "左": "右", "右": "左"}
_NEAR_EYE = {"lid", "brow", "lash", "blink", "target", "top", "bottom", "end", "master", "set"}
_FOOT = {"foot", "ankle", "paw", "hoof"}

# Each entry matches a word and its -s, -ed and -ing forms.
_NOT_LOCOMOTION = (
    "attack punch kick slash stab shoot reload throw dodge death die dying dead fall "
    "sit kneel lying sleep swim dive fly climb jump leap hop land roll flip dance"
)
# These also turn up in the names of walks: "Run_blocking".
_DOUBTFUL = "hit hurt damage block cast knock slide wave pick eat drink cheer taunt fire"
_TRAVEL = "walk jog run sprint trot gallop strafe"
_LOCOMOTION = f"idle stand turn step {_TRAVEL}"
_GAITS = (
    "crouch sneak crawl prone limp injured drunk zombie push pull carry "
    "pistol rifle gun sword bow aim combat fight"
)


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _forms(vocabulary: str) -> dict[str, str]:
    return {
        form: stem
        for stem in vocabulary.split()
        for base in (stem, stem.removesuffix("e"), stem + stem[-1])
        for form in (stem, stem + "s", stem + "es", base + "ed", base + "ing")
    }


_NOT_LOCOMOTION_FORMS, _DOUBTFUL_FORMS = _forms(_NOT_LOCOMOTION), _forms(_DOUBTFUL)
_LOCOMOTION_FORMS, _GAIT_FORMS = _forms(_LOCOMOTION), _forms(_GAITS)


def other_activity(clip_words: Sequence[str]) -> str | None:
    """The word that marks a clip as something other than standing or travelling."""
    marks = _NOT_LOCOMOTION_FORMS
    if not any(word in _LOCOMOTION_FORMS for word in clip_words):
        marks = marks | _DOUBTFUL_FORMS
    return next((word for word in clip_words if word in marks), None)


def is_idle(clip_words: Iterable[str]) -> bool:
    return any(_LOCOMOTION_FORMS.get(word) == "idle" for word in clip_words)


def is_travel(clip_words: Iterable[str]) -> bool:
    return any(_LOCOMOTION_FORMS.get(word) in _TRAVEL.split() for word in clip_words)


def is_locomotion(word: str) -> bool:
    return word in _LOCOMOTION_FORMS


def pace(clip_words: Iterable[str]) -> str | None:
    """The pace that a name gives, if just one: a small animal's walk is quick for its legs."""
    stems = {_LOCOMOTION_FORMS.get(word) for word in clip_words}
    walks, runs = "walk" in stems, bool(stems & {"jog", "run", "sprint", "gallop"})
    return None if walks == runs else "walk" if walks else "run"


def special_gaits(clip_words: Iterable[str]) -> frozenset[str]:
    return frozenset(_GAIT_FORMS[word] for word in clip_words if word in _GAIT_FORMS)


def body_words(bone: str) -> set[str]:
    """A bone's words with no side, and each joined to the next: "UpLeg" also gives "upleg"."""
    plain = [word.removeprefix("left").removeprefix("right") for word in words(bone)]
    return {*plain, *map(str.__add__, plain, plain[1:])}


def is_foot(bone: str) -> bool:
    return not _FOOT.isdisjoint(body_words(bone))


def is_eye(bone: str) -> bool:
    """An eyeball, and no lid, brow or target. Nothing but its name tells it from those."""
    found = body_words(bone)
    return (
        not found.isdisjoint(("eye", "eyeball"))
        and found.isdisjoint(_NEAR_EYE)
        and side_of(bone) != 0
    )


def side_of(bone: str) -> int:
    """1 for a name that says left, -1 for right, and otherwise 0."""
    left, right = (
        any(word in marks or word.startswith(marks[0]) for word in words(bone))
        for marks in (("left", "l", "左"), ("right", "r", "右"))
    )
    return left - right


def on_other_side(bone: str) -> str:
    """The name with left and right exchanged."""

    def exchange(match: re.Match[str]) -> str:
        word = match.group()
        lower = word.lower()
        side = next((side for side in ("left", "right") if lower.startswith(side)), lower)
        if side not in _OTHER_SIDE:
            return word
        other = _OTHER_SIDE[side] + lower[len(side) :]
        return other.upper() if word.isupper() else other.title() if word.istitle() else other

    return _WORD.sub(exchange, bone)


def parse_tags(text: str) -> frozenset[str]:
    return frozenset(text.lower().replace(",", " ").split())


def pair_names(theirs: Sequence[str], ours: Sequence[str]) -> Ints:
    """For each of our bones, the index of theirs or -1, in the spelling that pairs the most."""
    if tuple(theirs) == tuple(ours) and len(set(ours)) == len(ours):
        return np.arange(len(ours))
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
