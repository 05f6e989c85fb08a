"""Solves a shot: chooses what plays in each segment, poses the whole, and reports on it."""

from dataclasses import dataclass

from ..arrays import Bools
from ..clips.database import Database
from ..clips.library import Library
from ..ends import Ends
from ..ground import TICK, Place
from ..jobs import Job, part
from ..live.replay import inertialized
from ..live.root_motion import RootMotionLibrary
from ..live.route_playback import play_route
from ..planning import laps
from ..planning.phase_matching import match_phase
from ..planning.planner import plan
from ..rigs.leg_ik import Legs
from ..rigs.skeleton import Skeleton
from ..routes.route import Route
from ..takes.pose_track import PoseTrack
from ..takes.report import Report, Timing, report_on
from ..takes.splicing import appended, spliced_report, spliced_take
from ..takes.take import Take
from .boundaries import Boundary, boundary_after, existing_boundaries, on_known_roots
from .passes import PassContext, pose
from .routing import route_of
from .shot import Replay, Shot, Travel


@dataclass(frozen=True, eq=False)
class SolvedTake:
    """A take that is ready to be keyed.

    `take` and `report` are what gets stored: where a shot replaces some frames of an earlier take,
    they cover all of that. The rest covers the shot's own frames.
    """

    take: Take
    report: Report
    timing: Timing
    track: PoseTrack  # one entry a scene frame
    route: Route | None

    @property
    def planted(self) -> Bools:
        """(frames, legs): whether any part of a foot is planted."""
        return (self.track.contacts > 0.5).any(-1)

    @property
    def start(self) -> Place:
        return Place(self.track.root.pick(0), float(self.track.height[0]))


def solve(shot: Shot, clips: Database | RootMotionLibrary, skeleton: Skeleton) -> Job[SolvedTake]:
    """The take of a shot. With a `RootMotionLibrary`, the shot can only be one `Replay`."""
    if isinstance(clips, RootMotionLibrary):
        (replay,) = shot.segments
        assert isinstance(replay, Replay)
        track = yield from inertialized(clips.library, replay.take)
        return _solved(shot, clips.library, None, replay.take, track, None)

    boundaries = existing_boundaries(shot, clips, skeleton)
    take, route = yield from part(_choose_all(shot, clips, boundaries), 0, 0.7)
    seams = boundaries.map(lambda boundary: boundary.seam)
    track = yield from part(pose(PassContext(shot, take, clips, skeleton, seams)), 0.7, 1)
    if route and route.closed:
        start, end, fps = shot.frames
        frames = round((len(route) - 1) * TICK * fps) if end is None else end - start
        take, track = laps.one_lap(take, track, frames / fps)
    return _solved(shot, clips.library, clips.legs, take, track, route)


def _choose_all(
    shot: Shot, database: Database, outer: Ends[Boundary]
) -> Job[tuple[Take, Route | None]]:
    """One take for all of a shot's animated segments, and the route that it follows."""
    segments, take, route = shot.animated, None, None
    for index, segment in enumerate(segments):
        boundaries = Ends(
            boundary_after(take, database) if take else outer.first,
            outer.last if segment is segments[-1] else None,
        )
        job = _choose(shot, segment, database, boundaries)
        more, onwards = yield from part(job, index / len(segments), (index + 1) / len(segments))
        route = onwards if not take else route and onwards and route.then(onwards)
        take = appended(take, more) if take else more
    assert take
    return take, route


def _choose(
    shot: Shot, segment: Travel | Replay, database: Database, boundaries: Ends[Boundary]
) -> Job[tuple[Take, Route | None]]:
    if isinstance(segment, Replay):
        return segment.take, segment.route
    seams = boundaries.map(lambda boundary: boundary.seam)
    route = route_of(shot, segment, database, seams)
    if segment.live:
        return (yield from play_route(database, route, *segment.live, segment.frames.ticks)), route
    if route.closed:
        return (yield from laps.plan_laps(database, route)), route
    features = seams.map(lambda seam: seam.features)
    take = yield from plan(database, route, features.first, features.last)
    if seams.sides():
        take = on_known_roots(match_phase(database, take, seams), boundaries)
    return take, route


def _solved(
    shot: Shot,
    library: Library,
    legs: Legs | None,
    take: Take,
    track: PoseTrack,
    route: Route | None,
) -> SolvedTake:
    """Reports on a posed take, lays it on the scene's frames and splices it into an earlier one."""
    start, end, fps = shot.frames
    end = shot.frames.frame_after(take.seconds[-1]) if end is None else end
    timing = Timing(start, end, fps)
    report = report_on(library, take, track, timing, legs=legs, route=route, unit=shot.unit)
    track = track.at(timing.seconds, library.layout, smooth=take.planned)
    if earlier := shot.earlier:
        offset, keep_tail = (start - earlier.report.frame_start) / fps, bool(shot.existing.last)
        take = spliced_take(earlier.take, take, offset, keep_tail=keep_tail)
        report = spliced_report(earlier.report, report, take, library, fps, keep_tail=keep_tail)
    return SolvedTake(take, report, timing, track, route)
