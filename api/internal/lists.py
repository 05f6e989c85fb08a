"""Selecting, adding and removing entries of the lists in a character's settings."""

from typing import Any

from bpy.types import Object

from ...core.clips.features import FARTHEST_TIME, MOST_TIMES
from ...core.clips.frame_data import HORIZONS
from ...core.errors import MotionMatchingError
from ...scene import cues, revisions
from ...scene.clips import building
from ...scene.settings import settings_of
from ..clips import describe

_SELECTIONS = {name: f"active_{name[:-1]}" for name in ("clips", "tag_ranges", *cues.LISTS)}
_OF_THE_LIBRARY = ("clips", "feet", "feature_bones", "horizons")


def selected(anchor: Object, name: str) -> Any:
    """The selected entry of a list such as "marks", or None."""
    settings = settings_of(anchor)
    entries, index = getattr(settings, name), getattr(settings, _SELECTIONS[name])
    return entries[index] if 0 <= index < len(entries) else None


def select(anchor: Object, name: str, index: int) -> None:
    setattr(settings_of(anchor), _SELECTIONS[name], index)
    if name in cues.LISTS:
        settings_of(anchor).active_list = name


def select_last(anchor: Object, name: str) -> None:
    select(anchor, name, len(getattr(settings_of(anchor), name)) - 1)


def remove(anchor: Object, name: str, index: int | None = None) -> None:
    """Remove an entry of a list; with no index, the selected one."""
    settings = settings_of(anchor)
    entries = getattr(settings, name)
    index = getattr(settings, _SELECTIONS[name]) if index is None else index
    action = entries[index].action if name == "clips" else None
    try:
        entries.remove(index)
    except (TypeError, KeyError):
        raise MotionMatchingError(
            f'Entry {index + 1} of "{anchor.name}" is linked or gone. '
            "Remove a linked one in its own file."
        ) from None
    if action and not action.library:
        action.use_fake_user = True  # the list may have been its only user
    if name in _SELECTIONS:
        setattr(settings, _SELECTIONS[name], max(0, min(index, len(entries) - 1)))
    (revisions.touch_library if name in _OF_THE_LIBRARY else revisions.touch_goal)(settings)


def remove_beat_clip(anchor: Object, index: int) -> None:
    beat = selected(anchor, "marks")
    try:
        beat.clips.remove(index)
    except (AttributeError, TypeError, KeyError):
        raise MotionMatchingError(
            f"Clip {index + 1} of the selected beat is linked or gone."
        ) from None
    revisions.touch_library(settings_of(anchor))


def add_foot(anchor: Object) -> None:
    """Add an empty entry or, to an empty list, the detected feet."""
    feet, build = settings_of(anchor).feet, building.latest(anchor)
    detected = describe(build).feet if build else ("", "")
    for name in ("",) if feet else detected:
        feet.add().bone = name


def add_feature_bone(anchor: Object) -> None:
    settings_of(anchor).feature_bones.add()


def add_horizon(anchor: Object) -> None:
    """Add a horizon that is not taken, the past first, or to an empty list the default ones."""
    horizons = settings_of(anchor).horizons
    if len(horizons) >= MOST_TIMES:
        raise MotionMatchingError(f"There are {MOST_TIMES} horizons already. Remove one first.")
    step = HORIZONS[0]
    taken = {round(entry.seconds / step) for entry in horizons}
    farthest = round(FARTHEST_TIME / step)
    steps = -1, *range(1, farthest + 1), *range(-2, -farthest, -1)
    free = step * next(each for each in steps if each not in taken)
    for seconds in [free] if horizons else HORIZONS:
        horizons.add().seconds = seconds
