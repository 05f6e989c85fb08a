"""A baked take, for a shot that plans some of its frames again."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..ground import GroundTransform, distances
from ..smoothing import resample
from ..takes.report import Report
from ..takes.take import Take


@dataclass(frozen=True, eq=False)
class EarlierTake:
    take: Take
    report: Report
    fps: float

    def _ticks(self, frames: Floats) -> Floats:
        seconds = self.take.seconds
        moments = (frames - self.report.frame_start) / self.fps
        return np.interp(moments, seconds, np.arange(len(seconds)))

    def root(self, frames: Floats) -> tuple[GroundTransform, Floats]:
        """The root and its height on scene frames. Beyond its ends it carries on as it went."""
        played, first = self.take.frames, self.report.frame_start
        inside = np.clip(frames, first, first + self.take.seconds[-1] * self.fps)
        ticks, mirrored = self._ticks(inside), self._ticks(2 * inside - frames)
        position, yaw, height = (
            2 * resample(values, ticks) - resample(values, mirrored)
            for values in (played.position, played.yaw, played.height)
        )
        return GroundTransform(position, yaw), height

    def share_travelled(self, frame: float) -> float:
        """How much of its whole way the take has come by a frame, from 0 to 1."""
        distance = distances(self.take.frames.position)
        return float(distance[int(self._ticks(np.array(frame)))] / (distance[-1] + 1e-12))
