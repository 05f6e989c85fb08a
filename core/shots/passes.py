"""Poses a take: its clips are blended, and then each pose pass changes the result in turn."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..chains.skeleton import Skeleton
from ..clips.database import Database
from ..ends import Ends
from ..jobs import Job, Progress, part
from ..live.replay import inertialized, leaned_live, lock_feet
from ..planning.seam_blending import blend_into_seams
from ..planning.seams import Seam
from ..takes.foot_planting import plant_feet
from ..takes.lean import leaned
from ..takes.pose_track import PoseTrack, blended
from ..takes.take import Take
from .boundaries import seam_poses
from .shot import Shot


@dataclass(frozen=True, eq=False)
class PassContext:
    shot: Shot
    take: Take
    database: Database
    skeleton: Skeleton
    seams: Ends[Seam]  # with the existing animation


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
    if not context.take.planned:
        return (yield from lock_feet(database, context.take, track, shot.terrain))
    yield Progress(0.0, "Planting the feet")
    planted = context.seams.map(lambda seam: seam.planted)
    return plant_feet(database.legs, track, shot.terrain, planted)


# In the order in which they run. Existing animation has a lean of its own, so it is joined after
# that. The feet come last, since any other pass may move them.
PASSES: tuple[PosePass, ...] = (lean, join_existing_animation, keep_feet_planted)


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
