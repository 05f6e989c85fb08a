"""The order in which to bake characters that follow and watch each other."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bpy.types import Object, Scene

from ..character import Character, armatures_of, character_of
from ..settings import followed_target, is_driven, settings_of, wanders
from ..shots.goals import missing_goal, takes_turns
from ..shots.options import TakeOptions, stored_options


def directed_characters(scene: Scene | None) -> list[Character]:
    return [character_of(anchor) for anchor in _not_driven(scene) if not missing_goal(anchor)]


def lacking_goals(scene: Scene | None) -> list[Object]:
    """The anchors that are set to follow something which is not there, such as a deleted path."""
    return [anchor for anchor in _not_driven(scene) if missing_goal(anchor)]


def _not_driven(scene: Scene | None) -> list[Object]:
    return [
        each
        for each in (scene.objects if scene else ())
        if not (is_driven(settings_of(each)) or each.library) and armatures_of(each)
    ]


class Batch(NamedTuple):
    """Characters to bake at once."""

    characters: list[Character]
    options: TakeOptions
    as_crowd: bool = False
    yields_to: Sequence[Character] = ()  # baked before it


def baking_order(characters: Sequence[Character]) -> list[Batch]:
    """Each character alone, or with those that it takes turns with; and then the crowds together.

    One that looks at another that had to come after it comes a second time, which leaves its way
    as it was.
    """
    crowd = [each for each in characters if each.settings.in_crowd or wanders(each.settings)]
    alone = [each for each in characters if not (each.settings.in_crowd or wanders(each.settings))]
    ordered: list[Character] = []
    seen: set[Object] = set()

    def among(objects: list[Object | None]) -> list[Character]:
        return [
            each for each in alone if {each.anchor, *each.anchor.children_recursive} & {*objects}
        ]

    def visit(character: Character) -> None:
        if character.anchor not in seen:
            seen.add(character.anchor)
            settings = character.settings
            marked = [mark.object for mark in settings.marks]
            for other in among([followed_target(settings), settings.facing_object, *marked]):
                visit(other)
            ordered.append(character)

    # Those that cannot wait go first, so that the others can wait for them.
    for character in sorted(alone, key=takes_turns):
        visit(character)
    again = [
        character
        for at, character in enumerate(ordered)
        if any(
            other in ordered[at + 1 :]
            for other in among([look.object for look in character.settings.looks])
        )
    ]
    turns: dict[TakeOptions, list[Character]] = defaultdict(list)
    for character in ordered:
        if takes_turns(character) and not among([character.settings.facing_object]):
            turns[stored_options(character)].append(character)
    # Those that take turns depend on nobody, so all can be baked when the first of them is due.
    together = {each: group for group in turns.values() for each in group}
    batches: dict[Character, Batch] = {}
    for character in ordered:
        group, options = together.get(character, [character]), stored_options(character)
        before = (
            [each for batch in batches.values() for each in batch.characters]
            if character in together
            else []
        )
        batches.setdefault(group[0], Batch(group, options, character in together, before))
    firsts = dict.fromkeys(together.get(each, [each])[0] for each in again)
    order = [*batches.values(), *(batches[first] for first in firsts)]
    if crowd:
        order.append(Batch(crowd, stored_options(crowd[0], as_crowd=True), as_crowd=True))
    return order
