"""The order in which to bake characters that follow and watch each other."""

from collections.abc import Sequence

from bpy.types import Object, Scene

from ..character import Character, armatures_of, character_of
from ..settings import followed_target, is_driven, settings_of
from ..shots.goals import missing_goal


def directed_characters(scene: Scene | None) -> list[Character]:
    objects = scene.objects if scene else ()
    return [
        character_of(each)
        for each in objects
        if not (is_driven(settings_of(each)) or each.library or missing_goal(each))
        and armatures_of(each)
    ]


def baking_order(characters: Sequence[Character]) -> list[tuple[list[Character], bool]]:
    """Each character alone, and then those in crowds together; with whether it is that crowd.

    One that looks at another that had to come after it comes a second time, which leaves its way
    as it was.
    """
    crowd = [each for each in characters if each.settings.in_crowd]
    alone = [each for each in characters if not each.settings.in_crowd]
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

    for character in alone:
        visit(character)
    again = [
        character
        for at, character in enumerate(ordered)
        if any(
            other in ordered[at + 1 :]
            for other in among([look.object for look in character.settings.looks])
        )
    ]
    return [([each], False) for each in (*ordered, *again)] + [(crowd, True)] * bool(crowd)
