"""Poses over time, and the first pose pass, which crossfades the clips of a planned take."""

from dataclasses import dataclass

import numpy as np

from .. import quat
from ..arrays import Floats
from ..clips.database import Database
from ..ground import GroundTransform
from ..rigs.layout import Layout
from ..smoothing import resample
from .crossfade import crossfade
from .take import Take


@dataclass(frozen=True, eq=False)
class PoseTrack:
    """A character's pose, root and foot contacts at each moment in `seconds`."""

    seconds: Floats
    poses: Floats  # (frames, width) rows of a `Layout`, in character space
    root: GroundTransform  # in the world
    height: Floats  # of the root
    contacts: Floats  # (frames, legs, 2) ankle and toe, from 0 to 1; no legs without a database

    def pick(self, ticks: slice) -> "PoseTrack":
        root, height = self.root.pick(ticks), self.height[ticks]
        return PoseTrack(self.seconds[ticks], self.poses[ticks], root, height, self.contacts[ticks])

    def at(self, seconds: Floats, layout: Layout, *, smooth: bool) -> "PoseTrack":
        """The track resampled at other times: cubic if `smooth`, else linear as in live play."""
        frames = np.interp(seconds, self.seconds, np.arange(len(self.seconds)))
        before = frames.astype(int)
        after = np.minimum(before + 1, len(self.seconds) - 1)

        def between(values: Floats) -> Floats:
            if smooth:
                return resample(values, frames)
            share = (frames - before).astype(values.real.dtype)
            share = share.reshape(-1, *(1,) * (values.ndim - 1))
            return values[before] + (values[after] - values[before]) * share

        poses = self.poses.copy()
        layout.rotations(poses)[:] = quat.continuous(layout.rotations(poses))
        root = GroundTransform(between(self.root.position), between(self.root.yaw))
        contacts = self.contacts[np.rint(frames).astype(int)]
        return PoseTrack(
            seconds, layout.normalize(between(poses)), root, between(self.height), contacts
        )


def blended(database: Database, take: Take) -> PoseTrack:
    """A planned take's poses, with its cuts crossfaded and its feet not yet planted."""
    frames = take.frames
    fade = crossfade(database, frames.clip, frames.time, frames.rate, frames.cut)
    contacts = fade.blend(database.frame_data.contacts)
    return PoseTrack(take.seconds, fade.poses(), frames.root, frames.height, contacts)
