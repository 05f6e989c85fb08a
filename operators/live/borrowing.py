"""The switches and the goal, which live play sets as it needs and then puts back.

The user's values are kept on the anchor, so that an undo step made in mid-play can be put right.
"""

from typing import Any

import bpy
from bpy.types import Object

from ...scene.settings import settings_of

_KEY = "_motion_matching_borrowed"
_NAMES = ("matching_enabled", "root_motion_enabled", "goal", "format")


def values_of(anchor: Object) -> dict[str, Any]:
    return {name: getattr(settings_of(anchor), name) for name in _NAMES}


def apply(anchor: Object, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if getattr(settings_of(anchor), name) != value:
            setattr(settings_of(anchor), name, value)


def borrow(anchor: Object) -> None:
    anchor[_KEY] = values_of(anchor)


def give_back() -> None:
    """To every object, since a copy made in mid-play has borrowed too."""
    for anchor in bpy.data.objects:
        if anchor.get(_KEY) and not anchor.library:
            apply(anchor, anchor[_KEY].to_dict())
            del anchor[_KEY]
