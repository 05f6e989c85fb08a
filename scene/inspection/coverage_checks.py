"""A character's library compared with its goal."""

from functools import lru_cache
from weakref import WeakKeyDictionary

from bpy.types import Object

from ...core.clips.database import Database
from ...core.diagnostics.coverage import Comparison, compare, demand_of, supply_of
from ...core.ground import GroundTransform
from ...core.jobs import Job
from ...core.routes.route import Route
from ...core.shots.routing import first_route
from ...core.takes.take import Take
from .. import revisions
from ..character import Character
from ..clips import building
from ..settings import is_driven
from ..shots.animation_stack import AnimationStack
from ..shots.goals import missing_goal
from ..shots.options import TakeOptions
from ..shots.reading import ShotReader
from .shown_take import shown_take_of

# By database and anchor: the goal's revision at the last check, and its route.
_checked: WeakKeyDictionary[Database, dict[int, tuple[int, Route | None]]] = WeakKeyDictionary()


@lru_cache(maxsize=1)
def _compared(database: Database, goal: Route | Take | None, unit: float) -> Comparison:
    demand = None
    if goal:
        track = goal.frames if isinstance(goal, Take) else goal
        demand = demand_of(GroundTransform(track.position, track.yaw), goal.notices)
    return compare(supply_of(database), demand, database.size, unit)


def check(character: Character) -> Job[Comparison]:
    """Compares the library with the goal's route, or with nothing where there is no such goal."""
    build = yield from building.build_database(character)
    scene, uid, route = character.scene, character.anchor.session_uid, None
    if not (is_driven(character.settings) or missing_goal(character.anchor)):
        options = TakeOptions(frame_start=scene.frame_start)
        shot = ShotReader().shot(AnimationStack(character, build), options)
        route = first_route(shot, build.database)
    _checked.setdefault(build.database, {})[uid] = revisions.goal_revisions[uid], route
    return _compared(build.database, route, scene.unit_settings.scale_length)


def latest(anchor: Object, unit: float) -> Comparison | None:
    """The library compared with the playing route, else the last check's, else a baked take."""
    build, shown, uid = building.latest(anchor), shown_take_of(anchor), anchor.session_uid
    if not build:
        return None
    revision, route = _checked.get(build.database, {}).get(uid, (0, None))
    route = route if revision == revisions.goal_revisions[uid] else None
    # A take with warnings is not what was asked for, so it cannot stand in for its goal.
    if shown and shown.report and not shown.report.warnings:
        return _compared(build.database, shown.route or route or shown.take, unit)
    return _compared(build.database, (shown and shown.route) or route, unit)
