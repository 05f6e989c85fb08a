"""Plans and keys a preview's take by the same steps as a bake."""

from typing import NamedTuple

from bpy.types import Action, Object

from ...core.jobs import Job, finish
from ...core.planning.seams import Ends
from ..character import Character
from ..clips.building import build_database
from ..takes import keying
from ..takes.baking import Shot, check_range, shoot
from ..takes.joined_keys import keep_surroundings, wound_alike
from ..takes.joined_tracks import joined_tracks
from ..takes.joining import shoot_joined
from ..takes.looping import make_cyclic, shoot_loop
from ..takes.surroundings import asked_seams, expected_seams, read_surroundings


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
    seams: Ends[int] = Ends()
    if not loop and settings.travel != "IN_PLACE" and settings.method != "LIVE":
        if join:
            seams = asked_seams(character, start, end)
        elif join is None and settings.goal != "LIVE":
            seams = expected_seams(character, start, end)
    if seams.sides():
        around = read_surroundings(character, (yield from build_database(character)), seams)
        shot = yield from shoot_joined(around, start, end, settings.foot_lock)
    elif loop:
        shot = yield from shoot_loop(character, start, end, settings.foot_lock)
    else:
        shot = yield from shoot(character, start, end, settings.method, settings.foot_lock)
    return Draft(shot, seams, loop)


def write(character: Character, made: Draft) -> tuple[dict[Object, Action], set[str]]:
    """New, unassigned actions, and the armature's data paths that they key."""
    shot, travel, around = made.shot, character.settings.travel, None
    if made.seams.sides():
        around = read_surroundings(character, shot.built, made.seams)
        tracks = joined_tracks(around, shot, travel)
        tracks = {owner: wound_alike(around, owner, own) for owner, own in tracks.items()}
    else:
        tracks = keying.tracks_of(character, shot, travel)
    written = finish(keying.write_actions(character, shot, tracks, "Preview"))
    if around:
        finish(keep_surroundings(around, written, shot.timing))
    for owner, action in written.items() if made.loop else ():
        make_cyclic(action, owner)
    return written, {track.path for track in tracks[character.armature]}
