"""Turns a take into poses. Previews and bakes both come this way, so they cannot differ."""

from dataclasses import dataclass

import numpy as np

from .. import quat
from ..arrays import Floats
from ..clips.database import Database
from ..clips.library import Library
from ..ground import GroundTransform
from ..jobs import Job, Progress
from ..live.foot_lock import FootLock
from ..live.inertialization import Inertializer
from ..rigs.layout import Layout
from ..routes.route import Terrain
from ..smoothing import resample
from .crossfade import crossfade
from .footing import plant_feet
from .take import Take


@dataclass(frozen=True, eq=False)
class Performance:
    """One entry for each moment in `seconds`."""

    seconds: Floats
    poses: Floats
    root: GroundTransform
    height: Floats
    contacts: Floats  # (frames, legs, 2) ankle and toe, from 0 to 1; no legs without a database

    def at(self, seconds: Floats, layout: Layout, *, smooth: bool) -> "Performance":
        """At other moments, on cubics or on the straight lines that live play shows."""
        frames = np.interp(seconds, self.seconds, np.arange(len(self.seconds)))
        before = frames.astype(int)
        after = np.minimum(before + 1, len(self.seconds) - 1)

        def between(values: Floats) -> Floats:
            if smooth:
                return resample(values, frames)
            share = (
                (frames - before).reshape(-1, *(1,) * (values.ndim - 1)).astype(values.real.dtype)
            )
            return values[before] + (values[after] - values[before]) * share

        poses = self.poses.copy()
        layout.rotations(poses)[:] = quat.continuous(layout.rotations(poses))
        root = GroundTransform(between(self.root.position), between(self.root.yaw))
        contacts = self.contacts[np.rint(frames).astype(int)]
        return Performance(
            seconds, layout.normalize(between(poses)), root, between(self.height), contacts
        )


def blended(database: Database, take: Take) -> Performance:
    """A planned take with its cuts crossfaded and its feet still free."""
    frames = take.frames
    fade = crossfade(database, frames.clip, frames.time, frames.rate, frames.cut)
    contacts = fade.blend(database.gait.contacts)
    return Performance(take.seconds, fade.poses(), frames.root, frames.height, contacts)


def perform(
    database: Database, take: Take, foot_lock: bool, terrain: Terrain | None
) -> Job[Performance]:
    if not take.planned:
        lock = FootLock(database, 1) if foot_lock else None
        return (yield from replay(database.library, take, lock, terrain))
    yield Progress(0.0, "Planting the feet")
    result = blended(database, take)
    if foot_lock:
        plant_feet(
            database.legs, result.poses, result.root, result.height, result.contacts, terrain
        )
    return result


def replay(
    library: Library, take: Take, lock: FootLock | None = None, terrain: Terrain | None = None
) -> Job[Performance]:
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
    return Performance(take.seconds, poses, frames.root, frames.height, contacts)
