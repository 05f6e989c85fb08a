"""The take that a character shows now: live or recorded, a preview's or a baked one. Read-only."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.arrays import Floats
from ...core.clips.database import Database
from ...core.errors import MotionMatchingError
from ...core.ground import TICK_RATE, GroundTransform, raised
from ...core.routes.route import Route
from ...core.takes.pose_track import PoseTrack
from ...core.takes.report import Report
from ...core.takes.take import Take, recorded
from .. import stored_take
from ..character import armatures_of, character_of
from ..clips import building
from ..clips.builds import Build, MatchingBuild
from ..live import session
from ..live.matched_player import MatchedGroup
from ..previews.preview import Draft, preview_of
from ..runtime.recording import Recording
from ..runtime.state import runtime_of
from ..settings import followed_curve, is_driven, settings_of
from ..shots.animation_stack import playing_take
from ..shots.path_curves import curve_points, is_plain_curve

_TRAIL = 8 * TICK_RATE  # ticks of live play that are shown


@dataclass(frozen=True, eq=False)
class ShownTake:
    """A take for the overlays, as plain data. It is the same object while the take is the same."""

    source: str  # "Live", "Recording", "Preview" or "Take"
    take: Take
    names: tuple[str, ...]  # of the take's clips
    database: Database | None = None  # that the take's clip indices refer to, if one is built
    report: Report | None = None
    route: Route | None = None
    track: PoseTrack | None = None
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


_known: dict[int, tuple[object, ShownTake | None]] = {}  # by anchor, with what it was made from


def forget(except_for: set[int]) -> None:
    for uid in _known.keys() - except_for:
        del _known[uid]


def shown_take_of(anchor: Object) -> ShownTake | None:
    uid, slot, preview = anchor.session_uid, session.slot_of(anchor), preview_of(anchor)
    recording = None if slot or preview else unbaked_recording(anchor)
    action = None if slot or preview or recording else _baked_action(anchor)
    player = slot.player if slot and isinstance(slot.player, MatchedGroup) else None
    key = (
        player and (id(player), len(player.batch.history)),
        preview and preview.draft.solved,
        recording,
        action and (action.session_uid, stored_take.load_report(action), building.latest(anchor)),
    )
    if uid not in _known or _known[uid][0] != key:
        shown = None
        if player and slot:
            shown = _live(player, slot.index)
        elif preview:
            shown = _previewed(preview.draft)
        elif recording:
            shown = _recorded(recording())
        elif action:
            shown = _baked(anchor, action)
        _known[uid] = key, shown
    return _known[uid][1]


def _previewed(draft: Draft) -> ShownTake:
    solved = draft.solved
    shown = _from_build("Preview", solved.take, draft.build)
    return replace(shown, report=solved.report, route=solved.route, track=solved.track)


def _from_build(source: str, take: Take, build: Build) -> ShownTake:
    """Of a take whose clips count in the build's library."""
    database = build.database if isinstance(build, MatchingBuild) else None
    return ShownTake(source, take, tuple(clip.name for clip in build.library.clips), database)


def unbaked_recording(anchor: Object) -> Callable[[], Recording] | None:
    """Reads what a driven character has played since it was last baked."""
    runtime = runtime_of(anchor)
    is_new = runtime.recording is not runtime.baked and is_driven(settings_of(anchor))
    return runtime.recording if is_new else None


def _recorded(recording: Recording) -> ShownTake:
    return _from_build("Recording", recording.take, recording.build)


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
    if len(take.seconds) > 1:  # A prediction is made from where the root stood before its tick.
        future = take.frames.position[-2] + steering.desired.future[index]
        desired = GroundTransform(future, steering.desired.future_yaw[index])
        if wanted := steering.matcher.wanted:
            desired = take.frames.root.pick(-2).then(wanted.pick(index))
    route = steering.routes().get(index, (None,))[0]
    names = tuple(clip.name for clip in database.library.clips)
    return ShownTake("Live", take, names, database, route=route, desired=desired)


def _baked(anchor: Object, action: Action) -> ShownTake | None:
    take, report = stored_take.load_take(action), stored_take.load_report(action)
    build = building.latest(anchor)
    if not take:
        return None
    if build and (counted := take.within(build.library)):
        return replace(_from_build("Take", counted, build), report=report)
    known = {each.session_uid: each.name for each in bpy.data.actions}
    names = tuple(clip.name(known.get(clip.source, "A deleted clip")) for clip in take.clips)
    return ShownTake("Take", take, names, None, report)


def wanted_path(anchor: Object, shown: ShownTake) -> Floats:
    """World points (n, 3): the route, or for a baked take its curve as that is now."""
    if shown.route:
        return raised(shown.route.position, shown.route.height)
    curve = followed_curve(settings_of(anchor))
    if curve and is_plain_curve(curve):  # Drawing must not make scratch objects.
        with suppress(MotionMatchingError):
            return curve_points(curve)
    return np.zeros((0, 3))


def size_of(anchor: Object) -> float:
    """A leg's length in scene units, guessed from the armature until a database is built."""
    build = building.latest(anchor)
    if build:
        return build.database.size
    rigs = armatures_of(anchor)
    return max((max(rig.dimensions[:]) for rig in rigs), default=0) / 2 or 1.0
