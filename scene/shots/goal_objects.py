"""Checks on the objects that a character is directed by."""

from bpy.types import Object

from ...core.errors import MotionMatchingError
from ..character import lineage


def is_in_file(source: Object | None) -> bool:
    # Deleting an object in the viewport leaves it in the file while a setting points at it.
    return bool(source and (source.users_collection or source.library))


def check_apart(anchor: Object, other: Object, role: str) -> None:
    """Refuse an object that a take would carry along, and so could not be directed by."""
    if anchor in lineage(other):
        raise MotionMatchingError(
            f'The {role} "{other.name}" moves with "{anchor.name}". '
            "Clear its parent, or choose another."
        )
