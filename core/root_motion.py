"""Root motion on its own: one clip plays at a time, and its root's deltas move the character."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import spring
from .gait import continued
from .ground import GroundTransform
from .layout import find_layout
from .library import BLEND_HALFLIFE, Clip, ClipId, Library, pack_library
from .motion import Motion
from .take import Playback


@dataclass(frozen=True, eq=False)
class Repertoire:
    """Clips grounded on their raw roots."""

    library: Library
    roots: tuple[GroundTransform, ...]

    def move(self, clip: int, start: float, end: float) -> GroundTransform:
        """The root's move between two times, in its heading at the first. A one-shot stops."""
        library = self.library
        rows = np.array([start, end]) * library.rates[clip]
        loops = bool(library.loops[clip])
        root = continued(
            self.roots[clip], rows if loops else rows.clip(0, library.spans[clip]), loops
        )
        return root.pick(0).towards(root.pick(1))


def gather(keys: Sequence[int], motions: Sequence[Motion]) -> Repertoire:
    none = np.zeros(0, int)
    layout = find_layout([motion.ranges for motion in motions], none, none, None)
    clips = [
        Clip(ClipId(key), motion.name, motion.duration, motion.loops, len(motion.root.yaw))
        for key, motion in zip(keys, motions, strict=True)
    ]
    poses = np.concatenate([layout.pack(motion.tracks) for motion in motions])
    library = pack_library(layout, clips, poses, open_seams=True)
    return Repertoire(library, tuple(motion.root for motion in motions))


class RootMotionPlayer:
    def __init__(
        self, repertoire: Repertoire, clip: int, time: float, root: GroundTransform, height: float
    ) -> None:
        self.repertoire, self.clip, self.time, self.root, self.height = (
            repertoire,
            clip,
            time,
            root,
            height,
        )
        self._cut = False
        # Velocity and turn rate in the root's heading, and their offsets from the playing clip's.
        self._motion: np.ndarray | None = None
        self._offset = np.zeros(2, complex)

    def change(self, clip: int, time: float) -> None:
        """Jump anywhere. Deltas are taken within one clip, so the jump itself adds none."""
        self.clip, self.time, self._cut = clip, time, True

    def step(self, seconds: float) -> Playback:
        move = np.array(self.repertoire.move(self.clip, self.time, self.time + seconds))
        if seconds > 0:
            if self._cut and self._motion is not None:
                self._offset = self._motion - move / seconds
            move += spring.lag_distance(self._offset, 0 * self._offset, BLEND_HALFLIFE, seconds)
            self._offset = self._offset * spring.remaining(BLEND_HALFLIFE, seconds)
            self._motion = move / seconds
        self.root = self.root.then(GroundTransform(move[0], move[1].real))
        self.time += seconds
        now = (self.clip, self.time, 1.0, self._cut, *self.root, self.height)
        self._cut = False
        return Playback(*(np.array([value]) for value in now))
