"""A take: what plays on each frame, and where. Small enough to store, and enough to pose again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints
from ..clips.library import ClipId, Library
from ..ground import GroundTransform, Place
from ..notices import Notice


class Playback(NamedTuple):
    """One entry for each frame of a take, or for each character at one moment."""

    clip: Ints
    time: Floats  # seconds into the clip; a loop's keeps counting
    rate: Floats  # clip seconds a second, since the frame before
    cut: Bools  # playback jumped just before this frame
    position: Complexes  # of the root, in the world
    yaw: Floats
    height: Floats

    @property
    def root(self) -> GroundTransform:
        return GroundTransform(self.position, self.yaw)

    def pick(self, index: Ints | slice) -> "Playback":
        return Playback(*(values[index] for values in self))


def joined(parts: Sequence[Playback]) -> Playback:
    return Playback(*(np.concatenate(values) for values in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Take:
    clips: tuple[ClipId, ...]  # what `frames.clip` counts in
    seconds: Floats
    frames: Playback
    planned: bool  # cuts blend before and after; a live take only knew the past
    notices: tuple[Notice, ...] = ()

    @property
    def start(self) -> Place:
        return Place(self.frames.root.pick(0), float(self.frames.height[0]))

    def within(self, library: Library) -> "Take | None":
        """The take counted in another library's clips, or None if one of its own is missing."""
        ids = tuple(clip.id for clip in library.clips)
        known = {clip: index for index, clip in enumerate(ids)}
        clip = np.array([known.get(own, -1) for own in self.clips])[self.frames.clip]
        if (clip < 0).any():
            return None
        return replace(self, clips=ids, frames=self.frames._replace(clip=clip))
