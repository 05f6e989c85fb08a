"""Solves a shot: chooses what plays in each segment, poses the whole, and reports on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Bools, Floats
from ..chains.skeleton import Skeleton
from ..clips.database import Database
from ..clips.library import Library
from ..directing.beats import Performance
from ..ends import Ends
from ..ground import TICK, Place, raised, to_world
from ..jobs import Job, part
from ..live.replay import inertialized
from ..live.root_motion import RootMotionLibrary
from ..live.route_playback import play_route
from ..notices import Notice
from ..planning import laps
from ..planning.beam_search import Searches
from ..planning.phase_matching import match_phase
from ..planning.planner import plan
from ..rigs.leg_ik import Legs
from ..routes.ground_checks import ground_notices
from ..routes.mark_checks import missed_marks
from ..routes.route import Route
from ..stairs.checks import skipped_treads, sunken_feet
from ..stairs.pace import on_flights
from ..stairs.planning import plan_with_stairs
from ..takes.expectation import Expectation, expectation_of
from ..takes.gait_checks import gait_notices
from ..takes.pose_track import PoseTrack
from ..takes.report import Report, Timing, measured, report_on, spans_of
from ..takes.splicing import spliced_spans, spliced_take
from ..takes.take import Take
from .boundaries import Boundary, boundary_after, existing_boundaries, on_known_roots
from .looping import fitted_to_lap
from .passes import PassContext, pose
from .routing import route_of
from .shot import Replay, Shot, Travel
from .staging import Chooser, Chosen, stage
from .workings import Workings


@dataclass(frozen=True, eq=False)
class SolvedTake:
    """A take that is ready to be keyed.

    `take` and `report` are what gets stored: where a shot replaces some frames of an earlier take,
    they and `expected` cover all of that, and the report has no figures until `remeasured`. The
    rest covers the shot's own frames.
    """

    take: Take
    report: Report
    timing: Timing
    track: PoseTrack  # one entry a scene frame
    route: Route | None
    expected: Expectation | None = None  # None for root motion alone, which knows no legs

    def remeasured(self, joints: Floats) -> "SolvedTake":
        """With the report's figures and measured warnings taken from the joints of the legs.

        `joints` (frames, legs, 4, 3) are in the world, as `Legs.joints` orders them, on every frame
        from the report's first to its last. An in-place take's must have its travel added.
        """
        if self.expected is None:
            return self
        return replace(self, report=measured(self.report, joints, self.expected))

    @property
    def planted(self) -> Bools:
        """(frames, legs): whether any part of a foot is planted."""
        return (self.track.contacts > 0.5).any(-1)

    @property
    def start(self) -> Place:
        return Place(self.track.root.pick(0), float(self.track.height[0]))


def solve(
    shot: Shot,
    clips: Database | RootMotionLibrary,
    skeleton: Skeleton,
    workings: Workings | None = None,
) -> Job[SolvedTake]:
    """The take of a shot. With a `RootMotionLibrary`, the shot can only be one `Replay`."""
    if isinstance(clips, RootMotionLibrary):
        (replay,) = shot.segments
        assert isinstance(replay, Replay)
        track = yield from inertialized(clips.library, replay.take)
        return _solved(shot, clips.library, None, replay.take, track, None)

    boundaries = existing_boundaries(shot, clips, skeleton)
    choose = partial(_choose, shot, clips, skeleton, workings.searches if workings else None)
    job = _choose_all(shot, clips, skeleton, boundaries, choose)
    take, route, beats = yield from part(job, 0, 0.7)
    seams = boundaries.map(lambda boundary: boundary.seam)
    posed = fitted_to_lap(shot, clips.library, len(route) - 1) if route and route.closed else shot
    context = PassContext(posed, take, clips, skeleton, seams, beats, workings or Workings())
    track = yield from part(pose(context), 0.7, 1)
    take = replace(take, notices=(*take.notices, *context.notices))
    if route and route.closed:
        start, end, fps = shot.frames
        frames = round((len(route) - 1) * TICK * fps) if end is None else end - start
        take, track = laps.one_lap(take, track, frames / fps)
    return _solved(shot, clips.library, clips, take, track, route, beats)


def _choose_all(
    shot: Shot, database: Database, skeleton: Skeleton, outer: Ends[Boundary], choose: Chooser
) -> Job[Chosen]:
    """One take for all of a shot's animated segments."""
    segments, whole = shot.animated, None
    for index, segment in enumerate(segments):
        boundaries = Ends(
            boundary_after(whole.take, database) if whole else outer.first,
            outer.last if segment is segments[-1] else None,
        )
        job = choose(segment, boundaries)
        if isinstance(segment, Travel) and segment.beats:
            job = stage(shot, segment, database, skeleton, boundaries, choose)
        more = yield from part(job, index / len(segments), (index + 1) / len(segments))
        whole = whole.then(more) if whole else more
    assert whole
    return whole


def _choose(
    shot: Shot,
    database: Database,
    skeleton: Skeleton,
    searches: Searches | None,
    segment: Travel | Replay,
    boundaries: Ends[Boundary],
) -> Job[Chosen]:
    if isinstance(segment, Replay):
        return Chosen(segment.take, segment.route)
    seams = boundaries.map(lambda boundary: boundary.seam)
    route = route_of(shot, segment, database, seams)
    if segment.live:
        job = play_route(database, route, *segment.live, segment.frames.ticks, shot.name)
        return Chosen((yield from job), route)
    terrain, body = shot.terrain, skeleton.body

    def planner(route: Route, name: str | None = None) -> Job[Take]:
        on_a_floor = partial(plan, database, name=name, searches=searches)
        if terrain and body:
            return plan_with_stairs(database, body, route, terrain, seams, on_a_floor)
        return on_a_floor(route, seams)

    if route.closed:
        stairs = (
            on_flights(route.position, route.height[0], terrain, database.size) if terrain else None
        )
        return Chosen((yield from laps.plan_laps(database, route, planner, stairs)), route)
    take = yield from planner(route, shot.name)
    if seams.sides():
        take = on_known_roots(match_phase(database, take, seams), boundaries)
    return Chosen(take, route)


def _solved(
    shot: Shot,
    library: Library,
    database: Database | None,
    take: Take,
    track: PoseTrack,
    route: Route | None,
    beats: Sequence[Performance] = (),
) -> SolvedTake:
    """Reports on a posed take, lays it on the scene's frames and splices it into an earlier one."""
    start, end, fps = shot.frames
    end = shot.frames.frame_after(take.seconds[-1]) if end is None else end
    timing = Timing(start, end, fps)
    if database:
        take = _checked(shot, take, track, route, database, beats)
    track = track.at(timing.seconds, library.layout, smooth=take.planned)
    report = report_on(library, take, timing, spans_of(take.notices, timing))
    solved = SolvedTake(take, report, timing, track, route)
    if not database:
        return solved
    expected = expectation_of(database, take, timing.seconds, fps, shot.unit)
    solved = replace(solved, expected=expected).remeasured(world_joints(database.legs, track))
    if not (earlier := shot.earlier):
        return solved
    old, keep_tail = earlier.report, bool(shot.existing.last)
    whole = Timing(old.frame_start, old.frame_end if keep_tail else end, fps)
    take = spliced_take(earlier.take, take, (start - old.frame_start) / fps, keep_tail=keep_tail)
    report = report_on(library, take, whole, spliced_spans(old, solved.report, whole.frame_end))
    expected = expectation_of(database, take, whole.seconds, fps, shot.unit)
    return replace(solved, take=take, report=report, expected=expected)


def _checked(
    shot: Shot,
    take: Take,
    track: PoseTrack,
    route: Route | None,
    database: Database,
    beats: Sequence[Performance],
) -> Take:
    """The take with its route's path, and notices of its ground, its gaits and marks it misses."""
    played, path, size = take.frames, take.path, database.size
    points = raised(played.position, played.height)
    notices = ground_notices(points, take.seconds, shot.terrain, size, shot.unit)
    notices += gait_notices(database, take)
    if shot.terrain:
        planned, joins = take.planned and shot.foot_lock, shot.existing
        notices += sunken_feet(database, track, shot.terrain, shot.unit, joins, planned=planned)
        notices += skipped_treads(database, track, shot.terrain) if planned else []
    for beat in beats:  # It may leap a gap, and its steps are its own.
        start, end = beat.first * TICK, (beat.first + len(beat)) * TICK
        notices = [each for each in notices if not start <= each.start <= each.end <= end]
    starts = [look.first or 0 for look in shot.looks] + [layer.first or 0 for layer in shot.layers]
    if shot.frames.end is None and max(starts, default=0) >= len(points):
        text = "end the take before a look or layer starts; add a later mark, or set a range"
        notices.append(Notice(take.seconds[-1], take.seconds[-1], text))
    if route:
        notices += missed_marks(played.position, route, size, shot.unit)
        # A live take may outlast its route, or end before it.
        ticks = np.linspace(0, max(len(points), len(route)) - 1, len(points))
        path = np.interp(ticks, np.arange(len(route)), route.position)
    return replace(take, notices=tuple(dict.fromkeys([*take.notices, *notices])), path=path)


def world_joints(legs: Legs, track: PoseTrack) -> Floats:
    """A track's hips, knees, ankles and toes (frames, legs, 4, 3) in the world."""
    joints = to_world(legs.joints(legs.pose(track.poses)), track.root)
    joints[..., 2] += track.height[:, None, None]
    return joints
