"""Poses a live take again, step by step, just as it was posed when it was played."""

import numpy as np

from ..clips.library import Library
from ..jobs import Job, Progress
from ..routes.route import Terrain
from ..takes.pose_track import PoseTrack
from ..takes.take import Take
from .foot_lock import FootLock
from .inertialization import Inertializer


def replay(
    library: Library, take: Take, lock: FootLock | None = None, terrain: Terrain | None = None
) -> Job[PoseTrack]:
    """A live take, posed step by step just as it was when it was played."""
    frames, count = take.frames, len(take.seconds)
    blend = Inertializer(library, 1)
    poses = np.empty((count, library.poses.shape[1]), np.float32)
    contacts = np.zeros((count, lock.contacts.shape[1] if lock else 0, 2))
    for frame, seconds in enumerate(np.diff(take.seconds, prepend=take.seconds[0])):
        if frame % 256 == 0:
            yield Progress(frame / count, "Posing")
        now = frames.pick(slice(frame, frame + 1))
        poses[frame] = blend.step(now, float(seconds))[0]
        if lock:
            lock.step(poses[frame : frame + 1], now, [(0, terrain)] if terrain else [])
            contacts[frame] = lock.contacts[0]
    return PoseTrack(take.seconds, poses, frames.root, frames.height, contacts)
