"""How a scene's frames map to ticks."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..ground import TICK_RATE
from ..routes.route import check_length


class FrameRange(NamedTuple):
    start: int  # tick 0
    end: int | None  # None: until the character has come to rest
    fps: float

    @property
    def ticks(self) -> int | None:
        return None if self.end is None else self.ticks_until(self.end)

    def tick(self, frame: float) -> int:
        """The tick nearest to a frame."""
        return self.ticks_in(frame - self.start)

    def ticks_in(self, frames: float) -> int:
        """The ticks that some number of frames last."""
        return round(frames * TICK_RATE / self.fps)

    def ticks_until(self, frame: float) -> int:
        """How many ticks it takes to cover a frame; two at least."""
        ticks = max(frame - self.start, 0) * TICK_RATE / self.fps
        check_length(ticks)
        return max(int(np.ceil(ticks - 1e-6)) + 1, 2)

    def frame_after(self, seconds: float) -> int:
        """The last whole frame within some seconds of the start; the second frame at least."""
        return self.start + max(1, int(seconds * self.fps + 1e-3))

    def frames(self, ticks: int) -> Floats:
        """The fractional frame of each of the first ticks."""
        return self.start + np.arange(ticks) * self.fps / TICK_RATE

    def frames_until(self, frame: float) -> Floats:
        """`frames` up to the range's end or, if that is open, up to another frame."""
        return self.frames(self.ticks or self.ticks_until(frame))
