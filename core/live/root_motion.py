"""Root motion on its own: one clip plays at a time, and its root's deltas move the character."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from .. import spring
from ..arrays import Complexes
from ..clips.analysis import AnalysedClip
from ..clips.frame_data import continued
from ..clips.library import BLEND_HALFLIFE, Clip, ClipId, Library, pack_library
from ..ground import TICK, GroundTransform
from ..rigs.layout import find_layout
from ..takes.take import Playback

_UNDER_WAY = 0.5  # of a clip's mean speed
_EASED = 20 * BLEND_HALFLIFE  # seconds after a change when nothing is left of the old motion


@dataclass(frozen=True, eq=False)
class RootMotionLibrary:
    """Clips with their travel taken out of the poses, and each clip's raw root track."""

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


def _keeps_going(root: GroundTransform) -> bool:
    """Whether a root travels about as fast at both ends of its clip as it does overall."""
    steps = np.abs(np.diff(root.position))
    net = abs(root.position[-1] - root.position[0])
    return bool(min(steps[0], steps[-1]) > _UNDER_WAY * steps.mean() and net > steps.sum() / 4)


def root_motion_library(
    keys: Sequence[int], analysed: Sequence[AnalysedClip], undecided: Collection[int] = ()
) -> RootMotionLibrary:
    """Packs analysed clips, known by their `keys`, for root motion.

    A clip among the `undecided` keys also loops if it starts and ends under way: a walk cut from
    mocap seldom ends in its first pose, and the seam is blended away.
    """
    none = np.zeros(0, int)
    layout = find_layout([clip.ranges for clip in analysed], none, none, none, None)
    clips = [
        Clip(
            ClipId(key),
            clip.name,
            clip.duration,
            clip.loops or (key in undecided and _keeps_going(clip.root)),
            len(clip.root.yaw),
        )
        for key, clip in zip(keys, analysed, strict=True)
    ]
    poses = np.concatenate([layout.pack(clip.tracks) for clip in analysed])
    library = pack_library(layout, clips, poses, open_seams=True)
    return RootMotionLibrary(library, tuple(clip.root for clip in analysed))


class RootMotionPlayer:
    """Plays one clip at a time on one character, and moves `root` in the world by its travel."""

    def __init__(
        self,
        clips: RootMotionLibrary,
        clip: int,
        time: float,
        root: GroundTransform,
        height: float,
    ) -> None:
        self.clips, self.clip, self.time = clips, clip, time
        self.root, self.height = root, height
        self._cut = False
        # What the last change left over: velocity and turn rate, less the playing clip's.
        self._offset: Complexes = np.zeros(2, complex)
        self._easing = 0.0  # seconds left

    def _clip_motion(self) -> Complexes:
        """Velocity in the root's heading, and turn rate."""
        return np.array(self.clips.move(self.clip, self.time, self.time + TICK)) / TICK

    def change(self, clip: int, time: float) -> None:
        """Jumps to a time in any clip. The root keeps its place, and its velocity eases over."""
        motion = self._clip_motion() + self._offset
        self.clip, self.time, self._cut = clip, time, True
        self.carry_on(*motion)

    def carry_on(self, velocity: complex, turn_rate: complex) -> None:
        """Has the root ease out of another motion, in its own heading, into the clip's."""
        self._offset, self._easing = np.array([velocity, turn_rate]) - self._clip_motion(), _EASED

    def _advance(self, seconds: float) -> None:
        move = np.array(self.clips.move(self.clip, self.time, self.time + seconds))
        if self._easing > 0:
            move += spring.lag_distance(self._offset, 0 * self._offset, BLEND_HALFLIFE, seconds)
            self._offset = self._offset * spring.remaining(BLEND_HALFLIFE, seconds)
            self._easing -= seconds
        self.root = self.root.then(GroundTransform(move[0], move[1].real))
        self.time += seconds

    def step(self, seconds: float) -> Playback:
        """Plays on, and returns the playback as arrays of one entry."""
        # A clip's own move is exact over any time, but the offset bends with the heading.
        while self._easing > 0 and seconds > 1.5 * TICK:
            self._advance(TICK)
            seconds -= TICK
        self._advance(seconds)
        now = (self.clip, self.time, 1.0, self._cut, *self.root, self.height)
        self._cut = False
        return Playback(*(np.array([value]) for value in now))
