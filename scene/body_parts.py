"""The bone of each body part, as it is saved with a character and corrected by a bone map."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..core.chains.parts import NO_BONE, PARTS, Parts
from ..core.errors import MotionMatchingError
from ..core.rigs.bones import Bones
from .character import Character, stamp

BoneMap = Mapping[str, str | None]


class Corrections(NamedTuple):
    source: Parts
    target: Parts
    pairs: dict[int, int]  # for target bones that start no part, their source bones


def stored_parts(character: Character, bones: Bones) -> Parts:
    """An empty entry says that there is no such part. One whose bone is gone says nothing."""
    index = {name: bone for bone, name in enumerate(bones.names)} | {"": NO_BONE}
    entries = character.settings.body_parts
    return {e.name: index[e.bone] for e in entries if e.bone in index and e.name in PARTS}


def store_parts(character: Character, bones: Bones, parts: Parts) -> None:
    stamp(character)
    entries = character.settings.body_parts
    for part in PARTS:
        entry = entries.get(part) or entries.add()
        bone = parts.get(part, NO_BONE)
        entry.name, entry.bone = part, "" if bone == NO_BONE else bones.names[bone]


def corrections(
    bone_map: BoneMap, theirs: Sequence[str], ours: Sequence[str], found: tuple[Parts, Parts]
) -> Corrections:
    """What a map from source bones, or from body parts, to target bones asks for.

    `theirs` and `ours` are the bones' names, and `found` each body's parts without the map.
    """
    result = Corrections({}, {}, {})
    their_part, our_part = ({bone: part for part, bone in parts.items()} for parts in found)
    for key, value in bone_map.items():
        if value and key in ours and value in theirs and not (key in theirs and value in ours):
            key, value = value, key
        if key not in theirs and key not in PARTS:
            raise MotionMatchingError(
                f"The bone map has {key!r}, which is neither a bone of the source nor a body "
                f"part. The parts are {', '.join(PARTS)}."
            )
        if value and value not in ours:
            raise MotionMatchingError(
                f"The bone map has {value!r}, which is no bone of the character. Correct it."
            )
        bone = ours.index(value) if value else NO_BONE
        part = their_part.get(theirs.index(key)) if key in theirs else key
        if part:
            result.target[part] = bone
        elif bone != NO_BONE and bone in our_part:
            result.source[our_part[bone]] = theirs.index(key)
        elif bone != NO_BONE:
            result.pairs[bone] = theirs.index(key)
    return result
