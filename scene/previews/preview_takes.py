"""Plans and keys a preview's take by the same steps as a bake."""

from typing import NamedTuple

from bpy.types import Action, Object

from ...core.ends import Ends
from ...core.jobs import Job, finish
from ..baking.writing import shoot_take, write_take
from ..character import Character
from ..shots.reading import Shot, check_range
from ..shots.surroundings import read_surroundings


class Request(NamedTuple):
    """The options of a bake that shape its motion, and that no character stores."""

    frame_start: int | None = None
    frame_end: int | None = None
    join: bool | None = None
    loop: bool = False


class Draft(NamedTuple):
    """It holds no Blender data."""

    shot: Shot
    seams: Ends[int]
    loop: bool


def draft(character: Character, request: Request) -> Job[Draft]:
    settings, (start, end, join, loop) = character.settings, request
    start = character.scene.frame_start if start is None else start
    check_range(start, end)
    for source in (settings.curve, settings.ground):
        if source and source.mode == "EDIT":
            source.update_from_editmode()
    shot, around = yield from shoot_take(
        character,
        start,
        end,
        settings.travel,
        settings.method,
        foot_lock=settings.foot_lock,
        join=join,
        loop=loop,
    )
    return Draft(shot, around.seams if around else Ends(), loop)


def write(character: Character, made: Draft) -> tuple[dict[Object, Action], set[str]]:
    """New, unassigned actions, and the armature's data paths that they key."""
    shot, seams, loop = made
    around = read_surroundings(character, shot.built, seams) if seams.sides() else None
    written, tracks = finish(
        write_take(character, shot, around, character.settings.travel, loop=loop, preview=True)
    )
    return written, {track.path for track in tracks[character.armature]}
