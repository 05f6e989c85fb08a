"""A shot: all that one character is asked to do, as plain data.

An array with one entry a tick counts from its segment's first frame, and its last entry holds from
there on. Places are in the world, in scene units.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..arrays import Complexes, Floats
from ..clips.database import NO_TAGS, Tags
from ..directing.beats import Beat
from ..directing.layers import Layer
from ..directing.looks import Look
from ..ends import Ends
from ..environment.environment import Environment
from ..ground import Place
from ..rigs.rig import Channels
from ..routes.route import Route, Terrain
from ..takes.take import Take
from .earlier_take import EarlierTake
from .frame_range import FrameRange
from .goals import Goal


class LiveMatching(NamedTuple):
    """Choose clips tick by tick, as a game does. Both are in seconds."""

    search_interval: float
    prediction_halflife: float


@dataclass(frozen=True, eq=False)
class Travel:
    """A segment in which motion matching takes the character to a goal."""

    frames: FrameRange
    goal: Goal
    start: Place  # a segment before this one overrules it, and so may a path with its own start
    speed: Floats | None = None  # one a tick; None is the walk of the tags in force
    tags: Sequence[Tags] = (NO_TAGS,)  # one a tick: those that a clip needs in order to play
    facing_yaw: Floats | None = None  # one a tick; NaN faces the way of travel
    facing_point: Complexes | None = None  # one a tick: a place to face instead
    live: LiveMatching | None = None  # None plans the whole segment at once
    beats: Sequence[Beat] = ()  # in order, among the marks of a `PathGoal` or a `MarksGoal`
    haste: float = 1.0  # times the usual cadence, on the flights after the last mark

    def from_tick(self, tick: int) -> Travel:
        """The same from a later tick on, and with an open end. Its goal is not changed."""

        def later(values: Any) -> Any:
            return None if values is None else values[min(tick, len(values) - 1) :]

        return replace(
            self,
            frames=self.frames._replace(start=self.frames.frames(tick + 1)[-1], end=None),
            speed=later(self.speed),
            tags=later(self.tags),
            facing_yaw=later(self.facing_yaw),
            facing_point=later(self.facing_point),
        )


@dataclass(frozen=True, eq=False)
class Replay:
    """A segment whose clips and root are already chosen, such as a recording of live play."""

    frames: FrameRange
    take: Take
    route: Route | None = None  # the one that it was meant to follow


@dataclass(frozen=True, eq=False)
class ExistingAnimation:
    """A first or last segment that is kept as it is, sampled from its seam outwards."""

    frames: Floats  # (samples,) a tick apart
    channels: Channels
    placement: Floats  # (samples, 4, 4) the armature in the world

    @property
    def comes_first(self) -> bool:
        return bool(self.frames[1] < self.frames[0])


Segment = Travel | Replay | ExistingAnimation


@dataclass(frozen=True, eq=False)
class Shot:
    """Segments in the order of time. Each starts on the frame on which the one before it ends."""

    name: str  # the character's, for messages and to vary its idles
    segments: tuple[Segment, ...]
    terrain: Terrain | None = None  # None is a level floor
    foot_lock: bool = True
    unit: float = 1.0  # metres in a scene unit, for messages and the report
    earlier: EarlierTake | None = None  # the take of which this shot replaces some frames
    lean: float = 1.0  # scales the lean into turns and changes of speed, and the head's lead
    looks: Sequence[Look] = ()
    layers: Sequence[Layer] = ()
    environment: Environment | None = None  # to find ways through; `terrain` is then its floors

    @property
    def animated(self) -> list[Travel | Replay]:
        """The segments that get new keys."""
        return [segment for segment in self.segments if not isinstance(segment, ExistingAnimation)]

    @property
    def existing(self) -> Ends[ExistingAnimation]:
        ends = self.segments[0], self.segments[-1]
        return Ends(*(end if isinstance(end, ExistingAnimation) else None for end in ends))

    @property
    def frames(self) -> FrameRange:
        """Those that get new keys."""
        return self.animated[0].frames._replace(end=self.animated[-1].frames.end)

    def with_segments(self, *animated: Travel | Replay) -> Shot:
        """The shot with other segments between its existing animation."""
        segments = self.existing.first, *animated, self.existing.last
        return replace(self, segments=tuple(filter(None, segments)))
