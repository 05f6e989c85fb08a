"""Many copies of a character that steer round each other."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Object

from ..core.errors import MotionMatchingError, checked_number
from ..core.jobs import Job, at_once, in_turn, part
from ..core.limits import LARGEST_CROWD
from ..core.rigs.names import parse_tags
from ..core.shots.routing import clip_speeds
from ..scene.character import Character, character_of
from ..scene.clips import building
from ..scene.crowds import members
from ..scene.settings import followed_curve, followed_target, wanders
from ..scene.shots.animation_stack import AnimationStack
from ..scene.shots.path_curves import curve_points
from ..scene.shots.reading import ShotReader, start_place
from . import arguments
from .baking import BakeResult, baked
from .directing import apart


def _whole(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise MotionMatchingError(f"The {name} is {value!r}. Give a whole number from {least} up.")
    return int(value)


def _check_size(count: int) -> None:
    if count > LARGEST_CROWD:
        raise MotionMatchingError(
            f"The crowd would have {count} characters; the limit is {LARGEST_CROWD}. Use fewer."
        )


def add_crowd_job(
    anchor: Object | Iterable[Object],
    count: int,
    *,
    curves: Object | Iterable[Object] | None = None,
    target: Object | None = None,
    area: Object | None = None,
    speed: float | None = None,
    width: float | None = None,
    seed: int = 0,
) -> Job[list[Object]]:
    """Copy one or several characters `count` times in all, and return the copies' anchors.

    They are shared out among `curves`, or start round the first original and gather round
    `target`, or wander over the mesh `area`. With none of those they take the first original's.
    `speed` is their mean, and None is each library's walk. `width` is the room that they may take
    across a curve.
    """
    characters, count = crowd_characters(anchor), _whole(count, "count", 1)
    _check_size(count)
    paths, target, area = _destination(characters[0], curves, target, area)
    speed = None if speed is None else checked_number(speed, "speed", positive=True)
    width = None if width is None else checked_number(width, "width")
    random = np.random.default_rng(_whole(seed, "seed", 0))

    models = yield from part(_models(characters, speed), 0, 0.5)
    if area:
        roles = yield from part(members.roles_over(area, count, models, random), 0.5, 0.6)
    elif target:
        stack = AnimationStack(characters[0], models[0].build)
        start = start_place(stack, characters[0].scene.frame_start)
        roles = members.roles_towards(target, count, models, start, random)
    else:
        roles = members.roles_along(paths, count, models, width, random)
    return (yield from part(members.make_members(models, roles, random), 0.6, 1))


add_crowd = at_once(add_crowd_job)


def _models(characters: list[Character], speed: float | None) -> Job[list[members.Model]]:
    """Those with no environment take the first that any has."""
    builds = yield from in_turn([building.build_database(each) for each in characters])
    in_set = next((each for each in characters if each.settings.environment), characters[0])
    reader, models = ShotReader(), []
    for character, build in zip(characters, builds, strict=True):
        host = character if character.settings.environment else in_set
        shared = {"environment": host.settings.environment}
        environment = reader.environment(host, character.scene.frame_start, build)
        tags = parse_tags(character.settings.tags)
        walk = clip_speeds(character.anchor.name, build.database, tags).walk
        models.append(members.Model(character, build, speed or walk, shared, environment))
    return models


def _destination(
    character: Character,
    curves: Object | Iterable[Object] | None,
    target: Object | None,
    area: Object | None,
) -> tuple[list[Object], Object | None, Object | None]:
    anchor, settings = character.anchor, character.settings
    if curves is None and target is None and area is None:
        curves, target = followed_curve(settings), followed_target(settings)
        area = settings.area if wanders(settings) else None
    paths = [] if curves is None else arguments.several(curves, "curves")
    kinds = {"curves": bool(paths), "a target": target is not None, "an area": area is not None}
    if len(given := [kind for kind in kinds if kinds[kind]]) != 1:
        cause = f"both {given[0]} and {given[1]}" if given else "nowhere to go"
        raise MotionMatchingError(
            f'The crowd of "{anchor.name}" has {cause}. Give it curves, a target or an area.'
        )
    for curve in paths:
        curve_points(arguments.an_object(curve, "path", "CURVE"))
    return (
        paths,
        None if target is None else arguments.an_object(target, "target"),
        None if area is None else apart(anchor, area, "area", "MESH"),
    )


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
    last until the last of them has come to rest, and wanderers' until the scene's end at least.
    Those that are directed through an environment wait for each other where it is narrow.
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


def crowd_characters(anchors: Object | Iterable[Object]) -> list[Character]:
    given = arguments.several(anchors, "characters")
    _check_size(len(given))
    if not given:
        raise MotionMatchingError("The crowd is empty. Give one or more characters.")
    return list(dict.fromkeys(map(character_of, given)))
