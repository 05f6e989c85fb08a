"""What is decided about each clip, and what it is decided from."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Bools, Floats
from ..ground import TICK_RATE
from .analysis import AnalysedClip
from .frame_data import FrameData


@dataclass(frozen=True)
class ClipOptions:
    use: bool | None = None  # None: if it is locomotion
    tags: frozenset[str] = frozenset()
    bias: float = 0.0  # -1 to avoid, 1 to prefer


@dataclass(eq=False)
class ClipClassification:
    usable: Bools  # (rows,)
    speed: float  # scene units a second while it travels
    tags: set[str]
    special: set[str]  # the clip plays only when one of these tags is asked for
    reason: str = ""  # why the whole clip is left out
    notes: list[str] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Candidate(ClipClassification):
    """A classification in the making, with its evidence."""

    clip: AnalysedClip
    frame_data: FrameData
    words: list[str]  # of its name, less those that all names share
    automatic: bool  # the user has neither switched it on nor off
    posture: Floats  # (joints, 3) their mean, from the hips
    turns: bool = False
    strides: bool = False  # it travels by stepping

    @property
    def is_plain(self) -> bool:
        """Whether it plays unasked."""
        return not (self.reason or self.special)

    @property
    def is_idle(self) -> bool:
        return not (self.speed or self.turns)

    @property
    def way(self) -> float:
        """How far its usable rows travel. A loop counts for two laps."""
        laps = 2 if self.clip.loops else 1
        return laps * float(np.abs(self.frame_data.velocity[self.usable]).sum()) / TICK_RATE

    def set_apart(self, tags: set[str]) -> None:
        """Lets it play only when one of these tags is asked for."""
        self.tags |= tags
        self.special |= tags
