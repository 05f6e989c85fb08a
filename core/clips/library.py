"""Every clip's grounded poses in one table, sampled at any time."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .. import quat, spring
from ..arrays import Bools, Floats, Ints, clamp
from ..rigs.layout import Layout
from ..smoothing import spline_weights

BLEND_HALFLIFE = 0.12  # seconds, of the spring that hides a cut or a seam


class Variant(IntEnum):
    PLAIN = 0
    MIRRORED = 1
    STANDING = 2  # a cycle's mean pose, for a library without an idle


class ClipId(NamedTuple):
    """Identifies a clip across rebuilds of the database."""

    source: int  # whatever the caller knows its action by
    variant: Variant = Variant.PLAIN
    percent: int = 0  # of its source's speed, for a cycle that is blended from it

    def name(self, source_name: str) -> str:
        """What the user knows the clip by."""
        name = f"{source_name} at {self.percent}%" if self.percent else source_name
        return name if self.variant == Variant.PLAIN else f"{name} ({self.variant.name.lower()})"


class Clip(NamedTuple):
    id: ClipId
    name: str
    duration: float
    loops: bool
    rows: int


@dataclass(frozen=True, eq=False)
class Library:
    layout: Layout
    clips: tuple[Clip, ...]
    poses: Floats  # (rows, width)
    taps: Ints  # (rows, 4) the row before, the row itself and the two after
    starts: Ints  # (clips,) first row; this and the next three have one entry a clip
    spans: Ints  # rows, less one
    rates: Floats  # rows a second
    loops: Bools
    seams: Floats | None  # (clips, width) last pose less first, where seams were left open

    @property
    def ids(self) -> tuple[ClipId, ...]:
        return tuple(clip.id for clip in self.clips)

    def locate(self, clip: Ints, time: Floats) -> Floats:
        """The fractional rows at times in clips, in seconds. A loop wraps; a one-shot holds."""
        spans, rows = self.spans[clip], time * self.rates[clip]
        return self.starts[clip] + np.where(self.loops[clip], rows % spans, clamp(rows, 0, spans))

    def row(self, clip: Ints, time: Floats) -> Ints:
        """The nearest rows to times in clips."""
        return (self.locate(clip, time) + 0.5).astype(int)

    def sample(self, clip: Ints, time: Floats) -> Floats:
        """Poses (n, width) whose rotations still need normalising."""
        place = self.locate(clip, time)
        row = place.astype(int)
        # With open seams the rows are the action's own, and Blender joins those with lines.
        weights = spline_weights(place - row, linear=self.seams is not None).astype(np.float32)
        poses = (weights[:, None] @ self.poses[self.taps[row]])[:, 0]
        if self.seams is not None:
            since_wrap = (place - self.starts[clip]) / self.rates[clip]
            fade = spring.decay(np.ones(1), np.zeros(1), BLEND_HALFLIFE, since_wrap)[0]
            fade *= self.loops[clip] & (time > since_wrap + 1e-6)
            poses += self.seams[clip] * fade[:, None].astype(np.float32)
        return poses


def pack_library(
    layout: Layout, clips: Sequence[Clip], poses: Floats, *, open_seams: bool = False
) -> Library:
    """A library of clips whose rows are in `poses`, one after another. It keeps that array."""
    spans = np.array([clip.rows - 1 for clip in clips])
    starts = np.cumsum(spans + 1) - spans - 1
    loops = np.array([clip.loops for clip in clips])
    taps = []
    for start, span, wraps in zip(starts, spans, loops, strict=True):
        near = np.arange(span + 1)[:, None] + np.arange(-1, 3)
        outside = near % span if wraps else np.clip(near, 0, span)
        taps.append(start + np.where((near < 0) | (near > span), outside, near))
        rotations = layout.rotations(poses[start : start + span + 1])
        if (np.einsum("fbi,fbi->fb", rotations[1:], rotations[:-1]) < 0).any():
            rotations[:] = quat.continuous(rotations)
    seams = None
    if open_seams:
        first, last = poses[starts], poses[starts + spans]
        seams = last * layout.signs(last, first) - first
    rates = spans / np.array([clip.duration for clip in clips])
    return Library(
        layout, tuple(clips), poses, np.concatenate(taps), starts, spans, rates, loops, seams
    )
