"""Removing entries from the lists in a character's settings."""

from typing import Any

from ..core.errors import MotionMatchingError


def remove_at(settings: Any, collection: str, index: int) -> None:
    try:
        getattr(settings, collection).remove(index)
    except (TypeError, KeyError):
        raise MotionMatchingError(
            f'Entry {index + 1} of "{settings.id_data.name}" is linked or gone. '
            "Remove a linked one in its own file."
        ) from None


def remove_active(settings: Any, collection: str, active: str) -> None:
    index = getattr(settings, active)
    remove_at(settings, collection, index)
    setattr(settings, active, max(0, min(index, len(getattr(settings, collection)) - 1)))
