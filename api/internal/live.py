"""Live play in the viewport."""

from collections.abc import Callable

from bpy.types import Action, Object

from ...core.clips.database import Speeds
from ...core.ground import Place
from ...core.jobs import Job, in_turn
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
    jobs: list[Job[AnyBuild]] = [
        building.build_database(character_of(other), readings)
        for other in session.enabled_anchors(character.scene)
        if other != anchor and not plays_root_motion(other)
    ]
    if audition or plays_root_motion(anchor):
        jobs.append(building.build_root_motion(character, [audition] if audition else [], readings))
    else:
        jobs.append(building.build_database(character, readings))
    return Play(character, (yield from in_turn(jobs))[-1], audition, on_end)


def place_now(anchor: Object) -> Place | None:
    """Where a character stands, if its database is built."""
    build = building.latest(anchor)
    return place_of(character_of(anchor), build.rig, build.binding) if build else None


def speeds(anchor: Object) -> Speeds | None:
    """What its clips can do with the tags in force, if its database is built."""
    build = building.latest(anchor)
    return build.database.speeds(parse_tags(settings_of(anchor).tags)) if build else None
