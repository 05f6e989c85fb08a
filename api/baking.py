"""Takes written to new actions."""

from dataclasses import dataclass, replace

from bpy.types import Action, Object

from ..core.ends import Ends
from ..core.errors import MotionMatchingError, checked_number
from ..core.jobs import Job, finish, part
from ..core.takes.report import Report
from ..core.takes.splicing import spliced_report, spliced_take
from ..scene import stored_take
from ..scene.baking import finishing, keying
from ..scene.baking.keying import Tracks
from ..scene.baking.writing import TRAVEL_KEY, shoot_take, write_take
from ..scene.character import Character, assigned_action, character_of, frame_rate, stamp
from ..scene.clips.building import build_database
from ..scene.live import session
from ..scene.previews import preview
from ..scene.runtime import suspension
from ..scene.settings import METHODS, TRAVELS
from ..scene.shots.existing_animation import animated_ranges, playing_take
from ..scene.shots.joining import Earlier, shoot_joined
from ..scene.shots.reading import Shot, check_range
from ..scene.shots.surroundings import read_surroundings
from . import arguments


@dataclass(frozen=True, kw_only=True)
class BakeResult:
    action: Action  # the armature's
    actions: dict[Object, Action]  # the anchor's and every armature's
    frame_start: int
    frame_end: int
    report: Report


def bake(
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
) -> BakeResult:
    """Write the goal, or else what was last played live, to a new action and assign it.

    The range runs from the scene's start until the character has come to rest, or to the scene's
    end for a goal that has no end.

    `join` starts from the character's own animation and, if that goes on after `frame_end`, ends
    in it; the new action holds a copy of it. None joins whatever lies outside the range, except a
    clip or a take that the range overlaps. `loop` makes one seamless lap of a closed curve.
    `tolerance` drops keys while every bone stays within that many scene units.
    """
    return finish(
        bake_job(
            anchor,
            frame_start=frame_start,
            frame_end=frame_end,
            travel=travel,
            method=method,
            foot_lock=foot_lock,
            join=join,
            loop=loop,
            push_to_nla=push_to_nla,
            tolerance=tolerance,
        )
    )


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
    character = character_of(anchor)
    arguments.choice(travel, "travel", TRAVELS)
    arguments.choice(method, "method", METHODS)
    start, end = _range(character, frame_start, frame_end)
    tolerance, foot_lock = _tolerance(tolerance), bool(foot_lock)
    preview.keep_keys(character.anchor)
    shooting = shoot_take(
        character, start, end, travel, method, foot_lock=foot_lock, join=join, loop=loop
    )
    shot, around = yield from part(shooting, 0, 0.7)
    writing = write_take(character, shot, around, travel, tolerance, loop=loop)
    written, tracks = yield from part(writing, 0.7, 1)
    result = deliver(character, shot, written, tracks)
    for owner, action in written.items() if push_to_nla else ():
        finishing.push_to_nla(owner, action)
    _refresh(character)
    return result


def replan(
    anchor: Object,
    frame_start: int,
    frame_end: int,
    *,
    foot_lock: bool = True,
    tolerance: float | None = None,
) -> BakeResult:
    """Plan some frames of the assigned take again for the current goal, into a new action.

    Every other frame stays as it is. A range that reaches the take's end runs to the goal's end.
    The result's range and report are the whole take's.
    """
    return finish(
        replan_job(anchor, frame_start, frame_end, foot_lock=foot_lock, tolerance=tolerance)
    )


def replan_job(
    anchor: Object,
    frame_start: int,
    frame_end: int,
    *,
    foot_lock: bool = True,
    tolerance: float | None = None,
) -> Job[BakeResult]:
    character = character_of(anchor)
    start = arguments.frame(frame_start, "first frame")
    end = arguments.frame(frame_end, "last frame")
    check_range(start, end)
    tolerance, action = _tolerance(tolerance), assigned_action(character.armature)
    take = stored_take.load_take(action) if action else None
    report = stored_take.load_report(action) if action else None
    if not (action and take and report):
        raise MotionMatchingError(
            f'"{anchor.name}" has no take assigned. Bake one, or make one its active action.'
        )
    if start < report.frame_start or end > report.frame_end:
        raise MotionMatchingError(
            f'Frames {start}-{end} are not within the take "{action.name}". '
            f"Choose some of frames {report.frame_start}-{report.frame_end}."
        )
    preview.keep_keys(character.anchor)
    keyed, loops = animated_ranges(character), action.use_cyclic
    seams = Ends(
        start if loops or any(own.first < start for own in keyed) else None,
        end if loops or any(own.last > end for own in keyed) else None,
    )
    travel, fps = action.get(TRAVEL_KEY, "OBJECT"), frame_rate(character.scene)
    earlier = Earlier(take, report.frame_start, report.frame_end, fps, travel == "IN_PLACE")
    keep_tail = seams.last is not None
    built = yield from part(build_database(character), 0, 0.4)
    around = read_surroundings(character, built, seams, repeat=loops)
    shooting = shoot_joined(around, start, end if keep_tail else None, bool(foot_lock), earlier)
    shot = yield from part(shooting, 0.4, 0.7)
    take = spliced_take(take, shot.take, (start - report.frame_start) / fps, keep_tail=keep_tail)
    report = spliced_report(report, shot.report, take, built.library, fps, keep_tail=keep_tail)
    written, tracks = yield from part(
        write_take(character, shot, around, travel, tolerance, loop=loops), 0.7, 1
    )
    for owner, new in written.items():
        if owner in (character.anchor, character.armature):
            stored_take.store(new, take, report)
    result = deliver(character, shot, written, tracks)
    _refresh(character)
    return replace(
        result, frame_start=report.frame_start, frame_end=report.frame_end, report=report
    )


def _range(
    character: Character, frame_start: int | None, frame_end: int | None
) -> tuple[int, int | None]:
    start = character.scene.frame_start if frame_start is None else frame_start
    start = arguments.frame(start, "first frame")
    end = None if frame_end is None else arguments.frame(frame_end, "last frame")
    check_range(start, end)
    return start, end


def _tolerance(tolerance: float | None) -> float | None:
    """Zero drops no keys."""
    return None if tolerance is None else checked_number(tolerance, "tolerance") or None


def _refresh(character: Character) -> None:
    scene = character.scene
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def deliver(
    character: Character, shot: Shot, written: dict[Object, Action], tracks: Tracks
) -> BakeResult:
    """End any play or preview, and assign written actions. Nothing here can fail."""
    preview.end(character.anchor)
    session.dismiss([character.anchor], keep_pose=False)
    for owner in character.objects:
        suspension.resume(owner)
    stamp(character)
    keying.assign_actions(character, shot, written, tracks)
    return BakeResult(
        action=written[character.armature],
        actions=written,
        frame_start=shot.timing.frame_start,
        frame_end=shot.timing.frame_end,
        report=shot.report,
    )


def get_report(anchor: Object) -> Report | None:
    """The report of the take that a character plays, as its action or from the NLA."""
    action = playing_take(character_of(anchor).armature)
    return stored_take.load_report(action) if action else None
