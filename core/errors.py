"""The one error that bad input raises."""

import math
from collections.abc import Sequence

_LISTED_NAMES = 6


class MotionMatchingError(Exception):
    """Bad input. The message names the object, clip or bone, and the remedy."""

    def __str__(self) -> str:
        return readable(super().__str__())


def checked_number(value: float, name: str, *, positive: bool = False) -> float:
    """The value as a float. Raises unless finite and zero or more (above zero if `positive`)."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number) or number < 0 or (positive and number == 0):
        bound = "above zero" if positive else "of zero or more"
        raise MotionMatchingError(f"The {name} is {value!r}. Give a finite number {bound}.")
    return number


def readable(text: str) -> str:
    """Text that Blender can hold and show. A file's name may have bytes that are not UTF-8."""
    return "".join("\ufffd" if "\ud800" <= each <= "\udfff" else each for each in text)


def listed(names: Sequence[str]) -> str:
    """Names in quotes, for a message. A long list is cut short."""
    text = ", ".join(f'"{name}"' for name in names[:_LISTED_NAMES])
    return text + (f" and {len(names) - _LISTED_NAMES} more" if len(names) > _LISTED_NAMES else "")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)
