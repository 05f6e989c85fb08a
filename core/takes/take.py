"""A take: what plays on each frame, and where. Small enough to store, and enough to pose again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints
from ..clips.library import ClipId, Library
from ..ground import TICK, GroundTransform, Place
from ..notices import Notice


class Playback(NamedTuple):
    """Which clip plays and where: arrays over a take's frames, or over characters at one moment."""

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
    """Playbacks one after another, as one."""
    return Playback(*(np.concatenate(values) for values in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Take:
    """What plays on each frame, and where. `seconds` (frames,) is the time of each."""

    clips: tuple[ClipId, ...]  # what `frames.clip` counts in
    seconds: Floats
    frames: Playback
    planned: bool  # cuts blend before and after; a live take only knew the past
    notices: tuple[Notice, ...] = ()
    path: Complexes | None = None  # (frames,) along the route that it was meant to follow

    @property
    def wanted_path(self) -> Complexes:
        """`path`, with NaN where there is none."""
        return np.full(len(self.seconds), np.nan, complex) if self.path is None else self.path

    @property
    def start(self) -> Place:
        return Place(self.frames.root.pick(0), float(self.frames.height[0]))

    def within(self, library: Library) -> "Take | None":
        """The take with its clip indices in another library, or None if a played clip is gone."""
        known = {clip: index for index, clip in enumerate(library.ids)}
        clip = np.array([known.get(clip_id, -1) for clip_id in self.clips])[self.frames.clip]
        if (clip < 0).any():
            return None
        return replace(self, clips=library.ids, frames=self.frames._replace(clip=clip))


def recorded(
    library: Library, history: Sequence[Playback], index: int, seconds: Floats | None = None
) -> Take:
    """The take of character `index`, from a batch's playback on each tick or at `seconds`."""
    frames = Playback(
        *(np.array([row[index] for row in part]) for part in zip(*history, strict=True))
    )
    seconds = np.arange(len(history)) * TICK if seconds is None else seconds
    return Take(library.ids, seconds, frames, planned=False)
