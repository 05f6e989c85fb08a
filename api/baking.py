"""Takes written to new actions."""

from dataclasses import dataclass

from bpy.types import Action, Object

from ..core.jobs import Job, finish, part
from ..core.report import Report
from ..scene import keying, stage, stored_take, suspension
from ..scene.baking import Shot, shoot
from ..scene.character import Character, character_of, own_action, stamp
from ..scene.settings import METHODS, TRAVELS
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
) -> BakeResult:
    """Write the goal, or else what was last played live, to a new action and assign it.

    The range runs from the scene's start until the character has come to rest, or to the scene's
    end for a goal that has no end.
    """
    return finish(
        bake_job(
            anchor,
            frame_start=frame_start,
            frame_end=frame_end,
            travel=travel,
            method=method,
            foot_lock=foot_lock,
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
) -> Job[BakeResult]:
    character = character_of(anchor)
    arguments.choice(travel, "travel", TRAVELS)
    arguments.choice(method, "method", METHODS)
    start = (
        character.scene.frame_start
        if frame_start is None
        else arguments.frame(frame_start, "first frame")
    )
    end = None if frame_end is None else arguments.frame(frame_end, "last frame")
    shot = yield from part(shoot(character, start, end, method, bool(foot_lock)), 0, 0.8)
    tracks = keying.tracks_of(character, shot, travel)
    written = yield from part(keying.write_actions(character, shot, tracks, "Take"), 0.8, 1)
    result = deliver(character, shot, written, tracks)
    scene = character.scene
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return result


def deliver(
    character: Character,
    shot: Shot,
    written: dict[Object, Action],
    tracks: dict[Object, list[keying.Track]],
) -> BakeResult:
    """End any play or preview, and assign written actions. Nothing here can fail."""
    stage.dismiss([character.anchor], keep_pose=False)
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
    """The report of the take that is assigned to a character, if one is."""
    action = own_action(character_of(anchor).armature)
    return stored_take.load_report(action) if action else None
