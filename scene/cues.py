"""What a character is directed to do, as it is stored: marks and beats, looks and layers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, Object

LISTS = ("marks", "looks", "layers")  # the settings that hold them; beats are among the marks


class Cue(NamedTuple):
    kind: str  # one of LISTS
    at: int  # in that list
    entry: Any
    frame: float  # the one that it is sorted by


def marks_in_order(settings: Any) -> list[Cue]:
    """Marks and beats by their frames. One with no frame follows the one added before it."""
    found, frame = [], -np.inf
    for index, mark in enumerate(settings.marks):
        frame = mark.frame if mark.use_frame else frame
        found.append(Cue("marks", index, mark, frame))
    return sorted(found, key=lambda cue: cue.frame)


def uses_marks(settings: Any) -> bool:
    return settings.goal in ("CURVE", "MARKS")


def cues_in_order(settings: Any) -> list[Cue]:
    """All that apply with the present goal."""
    spans = [
        Cue(kind, index, span, span.frame_start if span.use_start else -np.inf)
        for kind in LISTS[1:]
        for index, span in enumerate(getattr(settings, kind))
    ]
    return sorted(
        marks_in_order(settings) * uses_marks(settings) + spans, key=lambda cue: cue.frame
    )


def left_out_live(settings: Any) -> str:
    """A sentence on what live play cannot do of a character's direction, or nothing."""
    asked = {
        "beats": uses_marks(settings) and any(mark.is_beat for mark in settings.marks),
        "looks": settings.looks,
        "layers": settings.layers,
        "the offset": settings.goal == "TARGET" and any(settings.target_offset),
    }
    *others, last = [name for name, entries in asked.items() if entries] or [""]
    names = f"{', '.join(others)} and {last}" if others else last
    return names and f"Live play leaves out {names}. Use Preview or Bake for the whole shot."


def directed_actions(settings: Any) -> list[Action]:
    """Those that beats and layers play."""
    entries = [*(clip for mark in settings.marks for clip in mark.clips), *settings.layers]
    return list(dict.fromkeys(entry.action for entry in entries if entry.action))


def watched_objects(settings: Any) -> list[Object]:
    """Those that marks, beats and looks take their places from."""
    return [entry.object for entry in (*settings.marks, *settings.looks) if entry.object]


def frame_fields(settings: Any) -> Iterator[tuple[Any, str]]:
    """Each entry and name of a setting that holds a frame on which something is directed."""
    yield from ((mark, "frame") for mark in settings.marks if mark.use_frame)
    for span in (*settings.looks, *settings.layers, *settings.tag_ranges):
        for end in ("start", "end"):
            if getattr(span, f"use_{end}", True):
                yield span, f"frame_{end}"
