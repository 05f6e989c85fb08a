"""The take that a character shows now: live play's, a preview's or a baked one. Read-only."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.arrays import Floats
from ...core.clips.database import Database
from ...core.clips.library import Variant
from ...core.errors import MotionMatchingError
from ...core.ground import TICK_RATE, GroundTransform, raised
from ...core.routes.route import Route
from ...core.takes.pose_track import PoseTrack
from ...core.takes.report import Report
from ...core.takes.take import Take, recorded
from .. import stored_take
from ..character import character_of
from ..clips import building
from ..live import session
from ..live.matched_player import MatchedGroup
from ..previews import preview
from ..settings import settings_of
from ..shots import goal_sources
from ..shots.existing_animation import playing_take

_TRAIL = 8 * TICK_RATE  # ticks of live play that are shown


@dataclass(frozen=True, eq=False)
class ShownTake:
    """It holds no Blender data, and stays the same object for as long as the take does."""

    source: str  # "Live", "Preview" or "Take"
    take: Take
    names: tuple[str, ...]  # of the take's clips
    database: Database | None = None  # which the take counts in, if one is built
    report: Report | None = None
    route: Route | None = None
    performance: PoseTrack | None = None
    desired: GroundTransform | None = None  # the trajectory that live play predicts

    def tick_at(self, frame: float | Floats) -> Floats:
        """For scene frames. Live play is always at its latest."""
        report, seconds = self.report, self.take.seconds
        if not report:
            return np.array(len(seconds) - 1)
        pace = report.seconds / max(report.frame_end - report.frame_start, 1)
        moment = (frame - report.frame_start) * pace
        return np.rint(np.interp(moment, seconds, np.arange(len(seconds)))).astype(int)

    def wanted(self, tick: int) -> GroundTransform:
        """The trajectory that was asked for. A baked take has only the one that it followed."""
        assert self.database
        track = self.route or self.take.frames
        return self.desired or self.database.schema.at_horizons(
            GroundTransform(track.position, track.yaw), tick
        )


class _Known(NamedTuple):
    key: object
    showing: ShownTake | None


_known: dict[int, _Known] = {}  # by anchor


def forget(except_for: set[int]) -> None:
    for uid in _known.keys() - except_for:
        del _known[uid]


def shown_take_of(anchor: Object) -> ShownTake | None:
    uid, seat, shot = anchor.session_uid, session.seat_of(anchor), preview.shot_of(anchor)
    action = None if seat or shot else _baked_action(anchor)
    player = seat[0] if seat and isinstance(seat[0], MatchedGroup) else None
    key = (
        player and (id(player), len(player.batch.history)),
        shot,
        action and (action.session_uid, stored_take.load_report(action), building.latest(anchor)),
    )
    if uid not in _known or _known[uid].key != key:
        showing = None
        if player and seat:
            showing = _live(player, seat[1])
        elif shot:
            built, names = shot.built, tuple(clip.name for clip in shot.built.library.clips)
            showing = ShownTake(
                "Preview",
                shot.take,
                names,
                built.database,
                shot.report,
                shot.route,
                shot.performance,
            )
        elif action:
            showing = _baked(anchor, action)
        _known[uid] = _Known(key, showing)
    return _known[uid].showing


def _baked_action(anchor: Object) -> Action | None:
    with suppress(MotionMatchingError):
        for owner in (anchor, character_of(anchor).armature):
            action = playing_take(owner)
            if action and stored_take.load_report(action):
                return action
    return None


def _live(player: MatchedGroup, index: int) -> ShownTake:
    database, steering = player.database, player.steering
    take = recorded(database.library, player.batch.history[-_TRAIL:], index)
    desired = None
    if len(take.seconds) > 1:  # A wish is made from where the root stood before its tick.
        future = take.frames.position[-2] + steering.desired.future[index]
        desired = GroundTransform(future, steering.desired.future_yaw[index])
    route = steering.routes().get(index, (None,))[0]
    names = tuple(clip.name for clip in database.library.clips)
    return ShownTake("Live", take, names, database, route=route, desired=desired)


def _baked(anchor: Object, action: Action) -> ShownTake | None:
    take, report = stored_take.load_take(action), stored_take.load_report(action)
    built = building.latest(anchor)
    if not take:
        return None
    if built and (counted := take.within(built.library)):
        names = tuple(clip.name for clip in built.library.clips)
        return ShownTake("Take", counted, names, built.database, report)
    known = {own.session_uid: own.name for own in bpy.data.actions}
    names = tuple(
        known.get(clip.source, "A deleted clip")
        + ("" if clip.variant == Variant.PLAIN else f" ({clip.variant.name.lower()})")
        for clip in take.clips
    )
    return ShownTake("Take", take, names, None, report)


def wanted_path(anchor: Object, showing: ShownTake) -> Floats:
    """World points (n, 3): the route, or for a baked take its curve as that is now."""
    if showing.route:
        return raised(showing.route.position, showing.route.height)
    settings = settings_of(anchor)
    curve = settings.curve if settings.goal == "CURVE" else None
    # Reading a NURBS makes a scratch object, which drawing must not.
    if curve and all(spline.type != "NURBS" for spline in curve.data.splines):
        with suppress(MotionMatchingError):
            return goal_sources.curve_points(curve)
    return np.zeros((0, 3))


def size_of(anchor: Object) -> float:
    """A leg's length in scene units, guessed from the armature until a database is built."""
    built = building.latest(anchor)
    if built and built.database:
        return built.database.size
    rigs = [own for own in (anchor, *anchor.children_recursive) if own.type == "ARMATURE"]
    return max((max(rig.dimensions[:]) for rig in rigs), default=0) / 2 or 1.0
