"""What was read from a file: a skeleton and its world-space motions, as arrays."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...core.arrays import Floats
from ...core.rigs import same_skeleton
from ...core.rigs.same_skeleton import RestPose
from ...core.rigs.skin import Skin
from ..actions import FIRST_FRAME

SAME_TIME = 0.01  # frames: keys this close are one key
_POSE_LENGTH = 0.2  # seconds: a shorter clip only holds a pose


@dataclass(frozen=True)
class ImportedClip:
    title: str  # what the file calls it
    times: Floats  # (frames,) seconds from its start
    poses: Floats  # (frames, bones, 4, 4) as `core.rigs.same_skeleton` takes them


@dataclass(frozen=True)
class ImportedFile:
    """A file's skeleton and clips, in world space."""

    path: Path
    skeleton: RestPose
    clips: tuple[ImportedClip, ...]
    skinned: bool
    lengths: Floats  # of the bones
    skin: Skin | None
    size: float  # the usual distance between the two joints furthest apart, in its widest clip

    @property
    def moves(self) -> bool:
        return any(clip.times[-1] > _POSE_LENGTH for clip in self.clips)

    def turned(self, motion: Floats, rest: Floats) -> "ImportedFile":
        """With the clips and the rest pose each rotated by a matrix (4, 4)."""
        clips = [replace(clip, poses=motion.astype(np.float32) @ clip.poses) for clip in self.clips]
        skeleton = replace(self.skeleton, rest=rest @ self.skeleton.rest)
        return replace(self, skeleton=skeleton, clips=tuple(clips))

    def scaled(self, factor: float) -> "ImportedFile":
        clips = [
            replace(clip, poses=same_skeleton.scaled(clip.poses, factor)) for clip in self.clips
        ]
        return replace(
            self,
            skeleton=self.skeleton.scaled(factor),
            clips=tuple(clips),
            lengths=factor * self.lengths,
            skin=self.skin and self.skin.scaled(factor),
            size=factor * self.size,
        )


def frames_at(times: Floats, frame_rate: float) -> Floats:
    """The frames on which a clip's times are keyed. One that is all but whole is made so."""
    frames = FIRST_FRAME + times * frame_rate
    return np.where(np.abs(frames - frames.round()) < SAME_TIME / 2, frames.round(), frames)
