"""Live play: root motion, motion matching, goals and the clock."""

import math
from collections.abc import Iterable, Sequence

from bpy.types import Action, Object, Scene

from ..core.clips.database import Database
from ..core.errors import MotionMatchingError, checked_number
from ..core.ground import TICK_RATE, flat, yaw_towards
from ..core.jobs import finish
from ..core.limits import LONGEST_LIBRARY
from ..core.rigs.names import parse_tags
from ..core.routes.route import check_length
from ..scene.character import Character, character_of, check_registered, checked_settings, stamp
from ..scene.clips import building
from ..scene.live import session
from ..scene.runtime.state import ClipTime, Drive, runtime_of
from ..scene.settings import is_driven
from . import arguments


def set_root_motion_enabled(anchor: Object, enabled: bool, *, root_bone: str | None = None) -> None:
    """Let `step` play the assigned action and move the anchor by its travel."""
    if enabled:
        character = character_of(anchor)
        root = "" if root_bone is None else arguments.bone(character, root_bone, "root")
        stamp(character)
        if character.settings.root_bone != root:
            character.settings.root_bone = root
    checked_settings(anchor).root_motion_enabled = bool(enabled)
    _leave_if_disabled(anchor)


def is_root_motion_enabled(anchor: Object) -> bool:
    return checked_settings(anchor).root_motion_enabled


def set_motion_matching_enabled(anchor: Object, enabled: bool) -> None:
    """Let `step` meet the goal. This implies root motion, without changing that switch."""
    if enabled:
        stamp(character_of(anchor))
    checked_settings(anchor).matching_enabled = bool(enabled)
    _leave_if_disabled(anchor)


def is_motion_matching_enabled(anchor: Object) -> bool:
    return checked_settings(anchor).matching_enabled


def _leave_if_disabled(anchor: Object) -> None:
    if not session.is_enabled(anchor):
        session.stop(anchor, keep_pose=True)


def _driven(anchor: Object) -> Character:
    """The character to direct: an armature that is part of an enabled parent stands for it."""
    checked_settings(anchor)
    driver = session.driver_of(anchor) or anchor
    whole = session.playing(driver) or character_of(driver)
    return whole if anchor in whole.objects else character_of(anchor)


def _database(character: Character) -> Database:
    build = None if building.is_outdated(character.anchor) else building.latest(character.anchor)
    return (build or finish(building.build_database(character))).database


def change_animation(anchor: Object, action: Action | str, *, time: float = 0.0) -> None:
    """On the next step, make an inertialized transition to a time, in seconds, in a clip."""
    character, action = _driven(anchor), arguments.an_action(action)
    arguments.check_fit(character, action)
    if checked_number(time, "time") > LONGEST_LIBRARY:
        raise MotionMatchingError(f'The time is {time!r}. Give seconds into "{action.name}".')
    if character.settings.matching_enabled:
        finish(building.build_database(character)).clip_index(action)  # refuses an unknown one
    runtime_of(character.anchor).next_clip = ClipTime(action, float(time))


def _yaw(facing: Sequence[float] | None) -> float:
    direction = 0j if facing is None else complex(flat(arguments.vector(facing, "desired facing")))
    return float(yaw_towards(direction)) if direction else math.nan


def _drive(character: Character, drive: Drive, tags: str | Iterable[str] | None) -> None:
    settings = character.settings
    if tags is not None and settings.tags != (text := arguments.tag_text(tags)):
        if text:
            _database(character).allowed(parse_tags(text))
        settings.tags = text
    if not is_driven(settings):
        settings.goal = "LIVE"
    runtime_of(character.anchor).drive = drive


def set_motion_matching_goal(
    anchor: Object,
    desired_velocity: Sequence[float] = (0, 0, 0),
    desired_facing: Sequence[float] | None = None,
    *,
    tags: str | Iterable[str] | None = None,
) -> None:
    """Travel at a world-space velocity, facing a world-space direction or else the way of travel.

    `tags` are those that clips must have from now on; None leaves them as they are.
    """
    velocity = complex(flat(arguments.vector(desired_velocity, "desired velocity")))
    _drive(_driven(anchor), Drive(velocity, _yaw(desired_facing)), tags)


def walk_to(
    anchor: Object,
    point: Sequence[float],
    *,
    speed: float | None = None,
    facing: Sequence[float] | None = None,
) -> None:
    """In live play, go to a world point and stop there. `speed` None is the library's walk."""
    character, aim = _driven(anchor), arguments.vector(point, "point")
    if speed is None:
        speed = _database(character).speeds().walk
    drive = Drive(checked_number(speed, "speed"), _yaw(facing), complex(flat(aim)), aim[2])
    _drive(character, drive, None)


def step(dt: float, *, scene: Scene | None = None) -> None:
    """Advance, pose and record every enabled character by `dt` seconds.

    A character's own action and NLA are set aside until it is disabled, stopped or baked.
    """
    check_registered()
    seconds = checked_number(dt, "time step")
    check_length(seconds * TICK_RATE)
    session.step(arguments.a_scene(scene), seconds)


def stop(*, keep: bool = True) -> None:
    """End live play for everyone, and give them back their own animation.

    With `keep` they stay where they got to, and what they played can be baked. Without it the
    scene is as it was before the first step.
    """
    session.stop(keep_pose=keep, keep_recording=keep)
