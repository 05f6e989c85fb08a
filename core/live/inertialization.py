"""Inertialization: smooths the cuts of live play without knowing what comes next."""

import numpy as np

from .. import spring
from ..arrays import Floats, Ints
from ..clips.library import BLEND_HALFLIFE, Library
from ..ground import TICK
from ..takes.take import Playback


class Inertializer:
    """Hides each cut behind an offset from the new clip that decays on a spring."""

    def __init__(self, library: Library, count: int) -> None:
        self.library = library
        self.offset, self.offset_velocity, self.pose, self.velocity = np.zeros(
            (4, count, library.poses.shape[1]), np.float32
        )
        self._started = False

    def step(self, now: Playback, seconds: float) -> Floats:
        """The poses (n, width) for playback that is `seconds` after the last step."""
        library = self.library
        poses = library.sample(now.clip, now.time)
        if self._started and len(cuts := now.cut.nonzero()[0]):
            rate = now.rate[cuts]
            self._capture(cuts, now.clip[cuts], now.time[cuts] - rate * seconds, rate)
        offset, velocity = spring.decay(self.offset, self.offset_velocity, BLEND_HALFLIFE, seconds)
        self.offset, self.offset_velocity = np.array([offset, velocity], np.float32)
        poses += self.offset
        if self._started and seconds > 0:
            self.velocity = (poses - self.pose) * np.float32(1 / seconds)
        self.pose, self._started = poses, True
        return library.layout.normalize(poses.copy())

    def _capture(self, cuts: Ints, clip: Ints, time: Floats, rate: Floats) -> None:
        """Sets the offsets of the characters that cut: the last pose less the new clip's."""
        landing = self.library.sample(clip, time)
        velocity = (self.library.sample(clip, time + rate * TICK) - landing) / TICK
        signs = self.library.layout.signs(self.pose[cuts], landing)
        self.pose[cuts] *= signs
        self.offset[cuts] = self.pose[cuts] - landing
        self.offset_velocity[cuts] = self.velocity[cuts] * signs - velocity
