"""Poses and records live characters that share a database, on one 30 Hz clock.

The clock is fixed so that the motion is the same at any frame rate; frames fall between ticks.
"""

import numpy as np

from ..arrays import Floats
from ..ground import TICK, TICK_RATE, GroundTransform, wrapped
from ..takes.take import Playback, Take, recorded
from .foot_lock import FootLock
from .inertialization import Inertializer
from .lean import Lean
from .steering import Steering


class CharacterBatch:
    """Steers and poses n characters, and keeps their playback on every tick in `history`.

    Between ticks, callers may set `lean` (n,), which scales each character's lean.
    """

    def __init__(self, steering: Steering, foot_lock: bool) -> None:
        database, count = steering.matcher.database, len(steering.goal)
        self.steering, self.database, self.seconds = steering, database, 0.0
        self._blend = Inertializer(database.library, count)
        self._lean, self.lean = Lean(database, count), np.ones(count)
        self._lock = FootLock(database, count) if foot_lock else None
        self.history = [steering.matcher.playback()]
        self._poses = self._previous = self._pose(self.history[0])

    def _pose(self, now: Playback) -> Floats:
        poses = self._blend.step(now, TICK)
        self._lean.step(poses, now, self.lean)
        if self._lock:
            self._lock.step(poses, now, list(self.steering.terrains.items()))
        return poses

    def advance(self, seconds: float) -> tuple[Floats, GroundTransform, Floats]:
        """Plays on, and returns the poses (n, width), world roots (n,) and root heights (n,)."""
        self.seconds += seconds
        while (len(self.history) - 1) * TICK < self.seconds - 1e-6:
            self.history.append(self.steering.tick())
            self._previous, self._poses = self._poses, self._pose(self.history[-1])
        now, early = self.history[-1], len(self.history) - 1 - self.seconds * TICK_RATE
        if early < 1e-4:
            return self._poses, now.root, now.height
        before, layout = self.history[-2], self.database.library.layout
        previous = self._previous * layout.signs(self._previous, self._poses)
        poses = layout.normalize(self._poses + (previous - self._poses) * np.float32(early))
        position, yaw, height = (
            b + (a - b) * early for a, b in zip(before[4:], now[4:], strict=True)
        )
        return poses, GroundTransform(position, yaw), height

    def teleport(self, index: int, root: GroundTransform, height: float) -> None:
        """Puts one character's root elsewhere in the world, leaving its playback as it is."""
        matcher = self.steering.matcher
        moved = (values.copy() for values in (matcher.position, matcher.yaw, matcher.height))
        matcher.position, matcher.yaw, matcher.height = moved
        matcher.position[index], matcher.height[index] = root.position, height
        matcher.yaw[index] += wrapped(root.yaw - matcher.yaw[index])
        self.history[-1] = matcher.playback(self.history[-1].cut)

    def take(self, index: int) -> Take:
        return recorded(self.database.library, self.history, index)
