"""Takes written to new actions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bpy.types import Action, Object

from ..core.jobs import Job, at_once
from ..core.takes.report import Report
from ..scene import stored_take
from ..scene.baking import job
from ..scene.character import Character, character_of
from ..scene.shots.animation_stack import playing_take
from ..scene.shots.options import TakeOptions
from ..scene.shots.surroundings import earlier_take
from . import arguments


@dataclass(frozen=True, kw_only=True)
class BakeResult:
    action: Action  # the armature's
    actions: dict[Object, Action]  # the anchor's and every armature's
    frame_start: int
    frame_end: int
    report: Report


def bake_job(
    anchor: Object,
    *,
    frame_start: int | None = None,
    frame_end: int | None = None,
    travel: str = "OBJECT",
    method: str = "AUTO",
    foot_lock: bool = True,
    join: bool | None = None,
    loop: bool = False,
    push_to_nla: bool = False,
    tolerance: float | None = None,
) -> Job[BakeResult]:
    """Write the goal, or else what was last played live, to a new action and assign it.

    The range runs from the scene's start until the character has come to rest, or to the scene's
    end for a goal that has no end.

    `join` starts from the character's own animation and, if that goes on after `frame_end`, ends
    in it; the new action holds a copy of it. None joins whatever lies outside the range, except a
    clip or a take that the range overlaps. `loop` makes one seamless lap of a closed curve.
    `tolerance` drops keys while every bone stays within that many scene units.
    """
    character = character_of(anchor)
    options = arguments.take_options(
        character,
        frame_start,
        frame_end,
        travel=travel,
        method=method,
        foot_lock=foot_lock,
        join=join,
        loop=loop,
        push_to_nla=push_to_nla,
        tolerance=tolerance,
    )
    return (yield from baked([character], options))[anchor]


bake = at_once(bake_job)


def replan_job(
    anchor: Object,
    frame_start: int,
    frame_end: int,
    *,
    foot_lock: bool = True,
    tolerance: float | None = None,
) -> Job[BakeResult]:
    """Plan some frames of the playing take again for the current goal, into a new action.

    Every other frame stays as it is. A range that reaches the take's end runs to the goal's end.
    The result's range and report are the whole take's.
    """
    character = character_of(anchor)
    options = replan_options(character, frame_start, frame_end, foot_lock, tolerance)
    return (yield from baked([character], options))[anchor]


replan = at_once(replan_job)


def replan_options(
    character: Character, frame_start: int, frame_end: int, foot_lock: bool, tolerance: float | None
) -> TakeOptions:
    start, end = arguments.frame_range(frame_start, frame_end)
    options = arguments.take_options(
        character, start, end, foot_lock=foot_lock, tolerance=tolerance
    )
    travel = stored_take.travel_of(earlier_take(character, start, end)[0])
    return replace(options, travel=travel, replan=True)


def baked(
    characters: Sequence[Character],
    options: TakeOptions,
    *,
    as_crowd: bool = False,
    yields_to: Sequence[Character] = (),
) -> Job[dict[Object, BakeResult]]:
    """Bake with checked options, and give each anchor's result."""
    takes = yield from job.bake(characters, options, as_crowd=as_crowd, yields_to=yields_to)
    return {
        character.anchor: BakeResult(
            action=take.actions[character.armature],
            actions=take.actions,
            frame_start=take.report.frame_start,
            frame_end=take.report.frame_end,
            report=take.report,
        )
        for character, take in zip(characters, takes, strict=True)
    }


def get_report(anchor: Object) -> Report | None:
    """The report of the take that a character plays, as its action or from the NLA."""
    action = playing_take(character_of(anchor).armature)
    return stored_take.load_report(action) if action else None
