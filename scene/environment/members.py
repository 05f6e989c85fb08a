"""Which objects make up a character's environment."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Collection, Object

from ..character import armatures_of, lineage
from ..settings import settings_of

_WITHOUT_SHAPE = {"ARMATURE", "CAMERA", "LATTICE", "LIGHT", "LIGHT_PROBE", "SPEAKER"}


def members_of(collection: Collection, ground: Object | None = None) -> list[Object]:
    """A collection's objects, and any ground, less the characters and the cutters of booleans."""
    objects = [each for each in collection.all_objects if each.type not in _WITHOUT_SHAPE]
    modifiers: list[Any] = [modifier for each in objects for modifier in each.modifiers]
    left_out: set[Object] = set()
    for modifier in modifiers:
        if modifier.type == "BOOLEAN" and modifier.operand_type == "OBJECT":
            left_out.add(modifier.object)
        elif modifier.type == "BOOLEAN" and modifier.collection:
            left_out.update(modifier.collection.all_objects)
    characters = _Characters()
    kept = [each for each in objects if each not in left_out and not characters.hold(each)]
    return list(dict.fromkeys([*kept, ground])) if ground else kept


class _Characters:
    """Remembers which anchors are characters, since listing an object's children is slow."""

    def __init__(self) -> None:
        self._known: dict[Object, bool] = {}

    def hold(self, owner: Object) -> bool:
        modifiers: Any = owner.modifiers
        deformers = [each.object for each in modifiers if each.type == "ARMATURE"]
        return any(self._is_one(above) for each in (owner, *deformers) for above in lineage(each))

    def _is_one(self, owner: Object) -> bool:
        if owner not in self._known:
            self._known[owner] = bool(settings_of(owner).format and armatures_of(owner))
        return self._known[owner]


def with_instanced(members: Iterable[Object]) -> list[Object]:
    """Some objects, and those of the collections that they show as instances."""
    found = dict.fromkeys(members)
    waiting = list(found)
    for owner in waiting:
        if owner.instance_type == "COLLECTION" and owner.instance_collection:
            more = [each for each in owner.instance_collection.all_objects if each not in found]
            found |= dict.fromkeys(more)
            waiting += more
    return list(found)
