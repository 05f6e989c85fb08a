"""Poses a live take again, step by step, just as it was posed when it was played."""

from dataclasses import replace

import numpy as np

from ..arrays import Bools
from ..clips.database import Database
from ..clips.library import Library
from ..jobs import Job, Progress
from ..routes.route import Terrain
from ..takes.pose_track import PoseTrack
from ..takes.stance import LANDING_TICKS
from ..takes.take import Take
from .foot_lock import FootLock
from .inertialization import Inertializer
from .lean import Lean

_PROGRESS_TICKS = 256


def inertialized(library: Library, take: Take) -> Job[PoseTrack]:
    """The take's poses with its cuts inertialized. The track has no contacts."""
    played, count = take.frames, len(take.seconds)
    blend = Inertializer(library, 1)
    poses = np.empty((count, library.poses.shape[1]), np.float32)
    for tick, seconds in enumerate(np.diff(take.seconds, prepend=take.seconds[0])):
        if tick % _PROGRESS_TICKS == 0:
            yield Progress(tick / count, "Posing")
        poses[tick] = blend.step(played.pick(slice(tick, tick + 1)), float(seconds))[0]
    return PoseTrack(take.seconds, poses, played.root, played.height, np.zeros((count, 0, 2)))


def leaned_live(database: Database, take: Take, track: PoseTrack, amount: float) -> Job[PoseTrack]:
    """The track with the live lean applied."""
    lean, poses = Lean(database, 1), track.poses.copy()
    for tick in range(len(poses)):
        if tick % _PROGRESS_TICKS == 0:
            yield Progress(tick / len(poses), "Leaning")
        now = slice(tick, tick + 1)
        lean.step(poses[now], take.frames.pick(now), np.array([amount]))
    return replace(track, poses=poses)


def lock_feet(
    database: Database,
    take: Take,
    track: PoseTrack,
    terrain: Terrain | None,
    planted_at_seam: Bools | None = None,
) -> Job[PoseTrack]:
    """The track with the live foot lock applied, and the contacts that the lock held.

    A foot that is not planted on a first seam finishes its swing before it is locked.
    """
    lock, terrains = FootLock(database, 1), [(0, terrain)] if terrain else []
    poses, contacts = track.poses.copy(), np.empty_like(track.contacts)
    for tick in range(len(poses)):
        if tick % _PROGRESS_TICKS == 0:
            yield Progress(tick / len(poses), "Locking the feet")
        now = slice(tick, tick + 1)
        lifted = None if planted_at_seam is None or tick > LANDING_TICKS else ~planted_at_seam
        lock.step(poses[now], take.frames.pick(now), terrains, lifted)
        contacts[now] = lock.contacts
    return replace(track, poses=poses, contacts=contacts)
