"""Many copies of a character that steer round each other."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ..core.errors import MotionMatchingError, checked_number
from ..core.jobs import Job, finish, part
from ..core.limits import LARGEST_CROWD
from ..scene.baking.writing import write_take
from ..scene.channels import Track
from ..scene.character import Character, character_of
from ..scene.clips import building
from ..scene.crowds import members
from ..scene.crowds.crowd_shots import shoot_crowd
from ..scene.live import session
from ..scene.previews import preview
from ..scene.settings import METHODS, TRAVELS
from ..scene.shots import goal_sources
from ..scene.shots.goals import Goal
from ..scene.shots.reading import Shot, check_range, start_place
from . import arguments
from .baking import BakeResult, deliver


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
    return (
        list(objects)
        if isinstance(objects, Iterable) and not isinstance(objects, str)
        else [objects]
    )


def add_crowd(
    anchor: Object,
    count: int,
    *,
    curves: Object | Iterable[Object] | None = None,
    target: Object | None = None,
    speed: float | None = None,
    width: float | None = None,
    seed: int = 0,
) -> list[Object]:
    """Copy a character `count` times into a new collection, and return the copies' anchors.

    They are shared out among `curves`, or start round the original and gather round `target`.
    With neither they take the original's own curve or target. `speed` is their mean, and None is
    the library's walk. `width` is the room that they may take across a curve.
    """
    return finish(
        add_crowd_job(
            anchor, count, curves=curves, target=target, speed=speed, width=width, seed=seed
        )
    )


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
    character, count = character_of(anchor), _whole(count, "count", 1)
    _check_size(count)
    paths, target = _destination(character, curves, target)
    speed = None if speed is None else checked_number(speed, "speed", positive=True)
    width = None if width is None else checked_number(width, "width")
    random = np.random.default_rng(_whole(seed, "seed", 0))

    built = yield from part(building.build_database(character), 0, 0.6)
    assert built.database
    frame = character.scene.frame_start
    start = start_place(character, built, frame)
    walk = Goal(character, built.database, frame, *start).speeds.walk
    if target:
        parts = members.parts_towards(target, count, built.database, start, random)
    else:
        parts = members.parts_along(paths, count, built.database, width, random)
    making = members.make_members(character, built, parts, speed or walk, random)
    return (yield from part(making, 0.6, 1))


def _destination(
    character: Character, curves: Object | Iterable[Object] | None, target: Object | None
) -> tuple[list[Object], Object | None]:
    anchor, settings = character.anchor, character.settings
    if curves is None and target is None:
        curves = settings.curve if settings.goal == "CURVE" else None
        target = settings.target if settings.goal == "TARGET" else None
    paths = [] if curves is None else _listed(curves)
    if bool(paths) == (target is not None):
        cause = "both curves and a target" if paths else "nowhere to go"
        raise MotionMatchingError(
            f'The crowd of "{anchor.name}" has {cause}. Give it either curves or a target.'
        )
    for curve in paths:
        goal_sources.curve_points(arguments.an_object(curve, "path", "CURVE"))
    return paths, None if target is None else arguments.an_object(target, "target")


def bake_crowd(
    anchors: Iterable[Object],
    *,
    frame_start: int | None = None,
    frame_end: int | None = None,
    travel: str = "OBJECT",
    method: str = "AUTO",
    foot_lock: bool = True,
    tolerance: float | None = None,
) -> dict[Object, BakeResult]:
    """Bake characters together, with the options of `bake`, and return each anchor's result.

    Members of any crowd steer round each other and round the other characters given. Their takes
    last until the last of them has come to rest.
    """
    return finish(
        bake_crowd_job(
            anchors,
            frame_start=frame_start,
            frame_end=frame_end,
            travel=travel,
            method=method,
            foot_lock=foot_lock,
            tolerance=tolerance,
        )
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
    given, tolerance = _listed(anchors), tolerance and checked_number(tolerance, "tolerance")
    _check_size(len(given))
    characters = list(dict.fromkeys(map(character_of, given)))
    if not characters:
        raise MotionMatchingError("The crowd is empty. Give the characters to bake.")
    arguments.choice(travel, "travel", TRAVELS)
    arguments.choice(method, "method", METHODS)
    scene = characters[0].scene
    start = (
        scene.frame_start if frame_start is None else arguments.frame(frame_start, "first frame")
    )
    end = None if frame_end is None else arguments.frame(frame_end, "last frame")
    check_range(start, end)
    for character in characters:
        preview.keep_keys(character.anchor)

    kept: dict[Character, tuple[Shot, dict[Object, Action], dict[Object, list[Track]]]] = {}

    def keep(character: Character, shot: Shot) -> Job[None]:
        written, tracks = yield from write_take(character, shot, None, travel, tolerance)
        shot, tracks = _without_motion(shot, tracks)
        kept[character] = shot, written, tracks

    try:
        yield from shoot_crowd(characters, start, end, method, bool(foot_lock), keep)
    except BaseException:
        bpy.data.batch_remove([own for _, written, _ in kept.values() for own in written.values()])
        raise
    session.dismiss([own.anchor for own in characters], keep_pose=False)
    results = {own.anchor: deliver(own, *kept[own]) for own in characters}
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return results


def _without_motion(
    shot: Shot, tracks: dict[Object, list[Track]]
) -> tuple[Shot, dict[Object, list[Track]]]:
    """Only the first frame. Once written, the rest would double the memory that a crowd takes."""
    performance, layout = shot.performance, shot.built.library.layout
    first = performance.at(performance.seconds[:1], layout, smooth=False)
    return replace(shot, performance=first), {
        owner: [track._replace(values=track.values[:1].copy()) for track in own]
        for owner, own in tracks.items()
    }
