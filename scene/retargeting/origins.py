"""What a retargeted action remembers of its source, so that it can be made again."""

import json
from typing import NamedTuple

from bpy.types import Action, Object

from ..curves import read_curves

FILE, ARMATURE, STARTER = "FILE", "ARMATURE", "STARTER"
_KEY = "motion_matching_origin"  # a custom property: JSON of the origin and a checksum of the keys


class Origin(NamedTuple):
    kind: str
    place: str  # a file's path, or an object's name
    clip: str


def set_origin(action: Action, armature: Object, origin: Origin) -> None:
    action[_KEY] = json.dumps([*origin, read_curves(action, armature).fingerprint])


def origin_of(action: Action) -> Origin | None:
    return Origin(*json.loads(action[_KEY])[:3]) if action.get(_KEY) else None


def is_edited(action: Action, armature: Object) -> bool:
    """Whether a retargeted action's keys have changed since it was made."""
    return bool(json.loads(action[_KEY])[3] != read_curves(action, armature).fingerprint)
