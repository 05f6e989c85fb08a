"""Looking before baking: a preview on the timeline, and what the clips cover."""

from bpy.types import Object

from ..core.coverage import Coverage
from ..core.jobs import Job, finish
from ..core.report import Report
from ..scene import coverage_checks, preview
from ..scene.character import character_of
from . import arguments


def start_preview(anchor: Object) -> Report:
    """Play what a bake with the character's stored settings would write, without keeping it.

    In a window the preview follows edits by itself. It is never saved.
    """
    return finish(start_preview_job(anchor))


def start_preview_job(anchor: Object) -> Job[Report]:
    return (yield from preview.start(character_of(anchor))).report


def end_preview(anchor: Object | None = None) -> None:
    """Give one character, or with None every character, its own animation back."""
    preview.end(anchor and arguments.an_object(anchor, "character"))


def is_previewing(anchor: Object) -> bool:
    return preview.is_active(arguments.an_object(anchor, "character"))


def coverage(anchor: Object) -> Coverage:
    """What the clips can do, how much of the goal that covers, and which clip to add."""
    return finish(coverage_job(anchor))


def coverage_job(anchor: Object) -> Job[Coverage]:
    return (yield from coverage_checks.check(character_of(anchor))).coverage
