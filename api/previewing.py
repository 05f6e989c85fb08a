"""Looking before baking: a preview on the timeline, and what the clips cover."""

from bpy.types import Object

from ..core.diagnostics.coverage import Coverage
from ..core.jobs import Job, at_once
from ..core.takes.report import Report
from ..scene.character import Character, character_of
from ..scene.inspection import coverage_checks
from ..scene.previews import preview
from ..scene.shots.options import TakeOptions, stored_options
from . import arguments


def start_preview_job(
    anchor: Object,
    *,
    frame_start: int | None = None,
    frame_end: int | None = None,
    join: bool | None = None,
    loop: bool = False,
) -> Job[Report]:
    """Play what `bake` would write, without keeping it. In a window it follows edits by itself.

    The travel, method and foot lock are those stored in the anchor's `motion_matching`.
    """

    def options(character: Character) -> TakeOptions:
        stored = stored_options(character)
        return arguments.take_options(
            character,
            frame_start,
            frame_end,
            travel=stored.travel,
            method=stored.method,
            foot_lock=stored.foot_lock,
            join=join,
            loop=bool(loop),
        )

    return (yield from preview.start(character_of(anchor), options)).report


start_preview = at_once(start_preview_job)


def end_preview(anchor: Object | None = None) -> None:
    """Give one character, or with None every character, its own animation back."""
    preview.end(anchor and arguments.an_object(anchor, "character"))


def is_previewing(anchor: Object) -> bool:
    return preview.is_active(arguments.an_object(anchor, "character"))


def coverage_job(anchor: Object) -> Job[Coverage]:
    """What the clips can do, how much of the goal that covers, and which clip to add."""
    return (yield from coverage_checks.check(character_of(anchor))).coverage


coverage = at_once(coverage_job)
