"""Many copies of a character that steer round each other."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Object

from ..core.errors import MotionMatchingError, checked_number
from ..core.jobs import Job, at_once, part
from ..core.limits import LARGEST_CROWD
from ..core.rigs.names import parse_tags
from ..core.shots.routing import clip_speeds
from ..scene.character import Character, character_of
from ..scene.clips import building
from ..scene.crowds import members
from ..scene.settings import followed_curve, followed_target
from ..scene.shots import goal_sources
from ..scene.shots.animation_stack import AnimationStack
from ..scene.shots.reading import start_place
from . import arguments
from .baking import BakeResult, baked


def _whole(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise MotionMatchingError(f"The {name} is {value!r}. Give a whole number from {least} up.")
    return int(value)


def _check_size(count: int) -> None:
    if count > LARGEST_CROWD:
        raise MotionMatchingError(
            f"The crowd would have {count} characters; the limit is {LARGEST_CROWD}. Use fewer."
        )


def _listed(objects: Any) -> list[Any]:
    several = isinstance(objects, Iterable) and not isinstance(objects, str)
    return list(objects) if several else [objects]


def add_crowd_job(
    anchor: Object,
    count: int,
    *,
    curves: Object | Iterable[Object] | None = None,
    target: Object | None = None,
    speed: float | None = None,
    width: float | None = None,
    seed: int = 0,
) -> Job[list[Object]]:
    """Copy a character `count` times into a new collection, and return the copies' anchors.

    They are shared out among `curves`, or start round the original and gather round `target`.
    With neither they take the original's own curve or target. `speed` is their mean, and None is
    the library's walk. `width` is the room that they may take across a curve.
    """
    character, count = character_of(anchor), _whole(count, "count", 1)
    _check_size(count)
    paths, target = _destination(character, curves, target)
    speed = None if speed is None else checked_number(speed, "speed", positive=True)
    width = None if width is None else checked_number(width, "width")
    random = np.random.default_rng(_whole(seed, "seed", 0))

    build = yield from part(building.build_database(character), 0, 0.6)
    start = start_place(AnimationStack(character, build), character.scene.frame_start)
    walk = clip_speeds(anchor.name, build.database, parse_tags(character.settings.tags)).walk
    if target:
        roles = members.roles_towards(target, count, build.database, start, random)
    else:
        roles = members.roles_along(paths, count, build.database, width, random)
    making = members.make_members(character, build, roles, speed or walk, random)
    return (yield from part(making, 0.6, 1))


add_crowd = at_once(add_crowd_job)


def _destination(
    character: Character, curves: Object | Iterable[Object] | None, target: Object | None
) -> tuple[list[Object], Object | None]:
    anchor, settings = character.anchor, character.settings
    if curves is None and target is None:
        curves, target = followed_curve(settings), followed_target(settings)
    paths = [] if curves is None else _listed(curves)
    if bool(paths) == (target is not None):
        cause = "both curves and a target" if paths else "nowhere to go"
        raise MotionMatchingError(
            f'The crowd of "{anchor.name}" has {cause}. Give it either curves or a target.'
        )
    for curve in paths:
        goal_sources.curve_points(arguments.an_object(curve, "path", "CURVE"))
    return paths, None if target is None else arguments.an_object(target, "target")


def bake_crowd_job(
    anchors: Iterable[Object],
    *,
    frame_start: int | None = None,
    frame_end: int | None = None,
    travel: str = "OBJECT",
    method: str = "AUTO",
    foot_lock: bool = True,
    tolerance: float | None = None,
) -> Job[dict[Object, BakeResult]]:
    """Bake characters together, with the options of `bake`, and return each anchor's result.

    Members of any crowd steer round each other and round the other characters given. Their takes
    last until the last of them has come to rest.
    """
    characters = crowd_characters(anchors)
    options = arguments.take_options(
        characters[0],
        frame_start,
        frame_end,
        travel=travel,
        method=method,
        foot_lock=foot_lock,
        join=False,
        tolerance=tolerance,
    )
    return (yield from baked(characters, options, as_crowd=True))


bake_crowd = at_once(bake_crowd_job)


def crowd_characters(anchors: Iterable[Object]) -> list[Character]:
    given = _listed(anchors)
    _check_size(len(given))
    if not given:
        raise MotionMatchingError("The crowd is empty. Give the characters to bake.")
    return list(dict.fromkeys(map(character_of, given)))
