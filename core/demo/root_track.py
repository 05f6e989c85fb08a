"""The demo character's root track, and the times of its steps."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Complexes, Floats
from ..ground import FORWARD, GroundTransform

FRAME_RATE = 30
_GRAVITY = 9.81  # m/s²
_BANK = 0.55  # share of the tilt that would balance an acceleration in full


@dataclass(frozen=True)
class RootTrack:
    """Sampled on every frame, with a margin before and after the clip."""

    times: Floats  # (frames,) seconds; the clip starts at 0
    position: Complexes  # (frames,)
    yaw: Floats  # (frames,)
    velocity: Complexes  # (frames,) in the root's own space
    period: float  # seconds for two steps
    landings: Floats  # (steps,) seconds; the feet take turns
    first_side: float  # 1 where the left foot lands first, -1 for the right

    def at(self, values: Floats, times: Floats) -> Floats:
        return np.interp(times, self.times, values)

    @property
    def root(self) -> GroundTransform:
        return GroundTransform(self.position, self.yaw)

    @property
    def forwards(self) -> Floats:
        """1 when travelling forwards, -1 backwards, and 0 sideways or at rest."""
        return (self.velocity / FORWARD).real / np.maximum(np.abs(self.velocity), 1e-6)

    @property
    def tilt(self) -> Complexes:
        """The lean into turns, starts and stops: metres for each metre up, in the root's space."""
        change = np.gradient(self.velocity) + 1j * self.velocity * np.gradient(self.yaw)
        return change * FRAME_RATE * _BANK / _GRAVITY


def travelled(times: Floats, velocity: Complexes, yaw: Floats) -> Complexes:
    """Positions from the origin at time 0. Exact on a line or a circle at a steady speed."""
    turn = np.diff(yaw)
    chords = (velocity[1:] + velocity[:-1]) / 2 * np.sinc(turn / (2 * np.pi)) / FRAME_RATE
    position = np.concatenate([[0], np.cumsum(chords * np.exp(1j * (yaw[:-1] + turn / 2)))])
    return position - position[np.abs(times).argmin()]
