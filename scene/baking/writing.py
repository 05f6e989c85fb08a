"""The steps from a goal to unassigned actions, which a bake and a preview share."""

import bpy
from bpy.types import Action, Object

from ...core.ends import Ends
from ...core.errors import MotionMatchingError
from ...core.jobs import Job, part
from ..character import Character
from ..clips.building import build_database
from ..shots.joining import shoot_joined
from ..shots.looping import make_cyclic, shoot_loop
from ..shots.reading import Shot, shoot
from ..shots.surroundings import Surroundings, asked_seams, expected_seams, read_surroundings
from . import finishing, keying
from .fewer_keys import with_fewer_keys
from .joined_keys import keep_surroundings, match_rotation_winding
from .joined_tracks import joined_tracks
from .keying import Tracks

TRAVEL_KEY = "motion_matching_travel"  # a custom property on a take's action


def shoot_take(
    character: Character,
    start: int,
    end: int | None,
    travel: str,
    method: str,
    *,
    foot_lock: bool,
    join: bool | None,
    loop: bool,
) -> Job[tuple[Shot, Surroundings | None]]:
    """A take, and the animation that it joins. Changes nothing in the file."""
    if loop and method == "LIVE":
        raise MotionMatchingError("A loop must be planned. Choose another method than LIVE.")
    seams = _seams(character, start, end, join, travel, method, loop)
    if seams.sides():
        built = yield from part(build_database(character), 0, 0.6)
        around = read_surroundings(character, built, seams)
        return (yield from part(shoot_joined(around, start, end, foot_lock), 0.6, 1)), around
    if loop:
        return (yield from shoot_loop(character, start, end, foot_lock)), None
    return (yield from shoot(character, start, end, method, foot_lock)), None


def _seams(
    character: Character,
    start: int,
    end: int | None,
    join: bool | None,
    travel: str,
    method: str,
    loop: bool,
) -> Ends[int]:
    obstacles = {
        "is a loop": loop,
        "stays in place": travel == "IN_PLACE",
        "uses the LIVE method": method == "LIVE",
    }
    obstacle = next((text for text, applies in obstacles.items() if applies), None)
    if join and obstacle:
        raise MotionMatchingError(
            f"A take that {obstacle} cannot join other animation. Switch one of the two off."
        )
    if join:
        return asked_seams(character, start, end)
    if join is None and not obstacle and character.settings.goal != "LIVE":
        return expected_seams(character, start, end)
    return Ends()


def write_take(
    character: Character,
    shot: Shot,
    around: Surroundings | None,
    travel: str,
    tolerance: float | None = None,
    *,
    loop: bool = False,
    preview: bool = False,
) -> Job[tuple[dict[Object, Action], Tracks]]:
    """New, unassigned actions, and the tracks in them. A preview's get no footstep markers."""
    if around:
        tracks = joined_tracks(around, shot, travel)
        tracks = {
            owner: match_rotation_winding(around, owner, own) for owner, own in tracks.items()
        }
    else:
        tracks = keying.tracks_of(character, shot, travel)
    if tolerance:
        tracks = yield from part(with_fewer_keys(character, shot, tracks, tolerance), 0, 0.6)
    name = "Preview" if preview else "Take"
    written = yield from part(keying.write_actions(character, shot, tracks, name), 0.6, 0.8)
    try:
        if around:
            yield from part(keep_surroundings(around, written, shot.timing), 0.8, 1)
        if not preview:
            finishing.add_footsteps(written[character.armature], shot)
        written[character.armature][TRAVEL_KEY] = travel
        for owner, action in written.items() if loop else ():
            make_cyclic(action, owner)
    except BaseException:
        bpy.data.batch_remove(list(written.values()))
        raise
    return written, tracks
