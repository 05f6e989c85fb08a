"""Live play in the viewport."""

from collections.abc import Callable

from bpy.types import Action, Object

from ...core.clips.database import Speeds
from ...core.ground import Place
from ...core.jobs import Job, part
from ...core.rigs.names import parse_tags
from ...scene.character import character_of
from ...scene.clips import building
from ...scene.clips.building import Readings
from ...scene.clips.builds import AnyBuild
from ...scene.live import interactive, session
from ...scene.rigs.placement import place_of
from ...scene.settings import settings_of

Ending = interactive.Ending
Play = interactive.InteractivePlay
plays_root_motion = interactive.plays_root_motion


def start_job(anchor: Object, audition: Action | None, on_end: Callable[[], None]) -> Job[Play]:
    """Start to play. It builds for everyone first, so that the wait shows its progress."""
    character, readings = character_of(anchor), Readings()
    others = [other for other in session.enabled_anchors(character.scene) if other != anchor]
    share = 1 / (len(others) + 1)
    for index, other in enumerate(others):
        if not plays_root_motion(other):
            job = building.build_database(character_of(other), readings)
            yield from part(job, share * index, share * (index + 1))
    build: AnyBuild
    if audition or plays_root_motion(anchor):
        played = [audition] if audition else []
        build = yield from part(
            building.build_root_motion(character, played, readings), 1 - share, 1
        )
    else:
        build = yield from part(building.build_database(character, readings), 1 - share, 1)
    return Play(character, build, audition, on_end)


def place_now(anchor: Object) -> Place | None:
    """Where a character stands, if its database is built."""
    build = building.latest(anchor)
    return place_of(character_of(anchor), build.rig, build.binding) if build else None


def speeds(anchor: Object) -> Speeds | None:
    """What its clips can do with the tags in force, if its database is built."""
    build = building.latest(anchor)
    return build.database.speeds(parse_tags(settings_of(anchor).tags)) if build else None
