"""Poses a take: its clips are blended, and then each pose pass changes the result in turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Bools
from ..chains.skeleton import Skeleton
from ..clips.database import Database
from ..directing.beats import Performance
from ..directing.layers import layered
from ..directing.looks import looking
from ..directing.reaching import reaching
from ..directing.seats import on_seat
from ..ends import Ends
from ..ground import TICK
from ..jobs import Job, Progress, part
from ..live.replay import inertialized, leaned_live, lock_feet
from ..notices import Notice
from ..planning.seam_blending import blend_into_seams
from ..planning.seams import Seam
from ..routes.route import Terrain
from ..stairs.flights import LOWEST_RISER
from ..stairs.pace import on_flights
from ..stairs.posing import on_steps
from ..takes.lean import leaned
from ..takes.pose_track import PoseTrack, blended
from ..takes.replanting import replanted
from ..takes.take import Take
from .boundaries import seam_poses
from .shot import Shot
from .workings import Workings

_ON_POINT, _ON_THE_SPOT = 0.025, 0.5  # leg lengths


@dataclass(frozen=True, eq=False)
class PassContext:
    shot: Shot
    take: Take
    database: Database
    skeleton: Skeleton
    seams: Ends[Seam]  # with the existing animation
    beats: Sequence[Performance] = ()
    workings: Workings = field(default_factory=Workings)
    notices: list[Notice] = field(default_factory=list)  # a pass adds what it could not do


PosePass = Callable[[PoseTrack, PassContext], Job[PoseTrack]]


def lean(track: PoseTrack, context: PassContext) -> Job[PoseTrack]:
    """Lean into turns and with changes of speed, head first. A live take leans as in play."""
    database, take, amount = context.database, context.take, context.shot.lean
    if not amount:
        return track
    if not take.planned:
        return (yield from leaned_live(database, take, track, amount))
    yield Progress(0.0, "Leaning")
    return leaned(database, take, track, amount)


def play_layers(track: PoseTrack, context: PassContext) -> Job[PoseTrack]:
    for layer in context.shot.layers:
        yield Progress(0.0, "Layering")
        track = layered(context.database, context.skeleton, track, layer, context.shot.name)
    return track


def look(track: PoseTrack, context: PassContext) -> Job[PoseTrack]:
    if not (looks := context.shot.looks):
        return track
    yield Progress(0.0, "Looking")
    return looking(context.database, context.skeleton, track, looks, context.shot.name)


def meet_seats_and_points(track: PoseTrack, context: PassContext) -> Job[PoseTrack]:
    """Put each beat's hips on its seat, or its bone on its point."""
    database, unit = context.database, context.shot.unit
    for beat in context.beats:
        yield Progress(0.0, "Reaching")
        track = on_seat(database, track, beat)
        track, miss = reaching(database, context.skeleton, track, beat)
        if miss > _ON_POINT * database.size:
            moment = (beat.first + beat.sync) * TICK
            text = f'reach {100 * unit * miss:.0f} cm short of the point of "{beat.name}"; move it'
            context.notices.append(Notice(moment, moment, text))
    return track


def join_existing_animation(track: PoseTrack, context: PassContext) -> Job[PoseTrack]:
    """Bend the poses to equal the existing animation's on each seam."""
    legs = context.database.legs
    if not context.shot.existing.sides():
        return track
    yield Progress(0.0, "Joining")
    poses = context.shot.existing.map(
        lambda animation: seam_poses(animation, track, legs, context.skeleton)
    )
    return blend_into_seams(legs.layout, track, poses)


def keep_feet_planted(track: PoseTrack, context: PassContext) -> Job[PoseTrack]:
    """Hold each foot still while it bears weight. A live take's are locked as they were in play."""
    shot, database = context.shot, context.database
    if not shot.foot_lock:
        return track
    planted = context.seams.map(lambda seam: seam.planted)
    if not context.take.planned:
        return (yield from lock_feet(database, context.take, track, shot.terrain, planted.first))
    yield Progress(0.0, "Planting the feet")
    workings = context.workings
    workings.planting = replanted(database.legs, track, shot.terrain, planted, workings.planting)
    on_floor = workings.planting.planted
    if not shot.terrain or not (body := context.skeleton.body):
        return on_floor
    free = _free_for_treads(track, context, shot.terrain)
    return on_steps(database, body, track, on_floor, shot.terrain, planted, free, shot.lean)


def _free_for_treads(track: PoseTrack, context: PassContext, terrain: Terrain) -> Bools:
    """A beat's steps are its own, unless it stands on a flight. One that walks there is noted."""
    free, size = np.ones(len(track.poses), bool), context.database.size
    if not context.beats:
        return free
    stairs = on_flights(track.root.position, track.height[0], terrain, size)
    for beat in context.beats:
        ticks = slice(beat.first, beat.first + len(beat))
        upright_there = stairs[ticks].any() and not beat.seated
        stands = np.abs(beat.hips - beat.hips[0]).max() < _ON_THE_SPOT * size
        walks = not stands and (track.contacts[ticks] > 0.5).any((1, 2)).all()
        free[ticks] = upright_there and stands
        if upright_there and walks and np.ptp(beat.frames.height) > LOWEST_RISER * size:
            text = f'play "{beat.name}" on stairs, which its steps do not fit; move its beat'
            context.notices.append(Notice(beat.first * TICK, (ticks.stop - 1) * TICK, text))
    return free


# In the order in which they run. Existing animation has a lean of its own, so it is joined after
# that. The feet follow every pass that may move them, and what must be exact comes last.
PASSES: tuple[PosePass, ...] = (
    play_layers,
    lean,
    look,
    join_existing_animation,
    keep_feet_planted,
    meet_seats_and_points,
)


def pose(context: PassContext) -> Job[PoseTrack]:
    """A take's finished poses, one a tick."""
    take, database, share = context.take, context.database, 1 / (len(PASSES) + 1)
    if take.planned:
        track = blended(database, take)
    else:
        track = yield from part(inertialized(database.library, take), 0, share)
        rows = database.library.row(take.frames.clip, take.frames.time)
        track = replace(track, contacts=database.frame_data.contacts[rows])
    for done, pose_pass in enumerate(PASSES, 1):
        track = yield from part(pose_pass(track, context), share * done, share * (done + 1))
    return track
