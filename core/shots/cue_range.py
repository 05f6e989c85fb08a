"""Picks the marks and beats that belong to a range of frames, which may be part of a longer take.

One with no frame could be anywhere in time, so an earlier take is asked when it was met.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..clips.library import ClipId
from ..directing.beats import Beat
from ..errors import MotionMatchingError
from ..ground import TICK_RATE
from ..routes.route import Mark
from ..takes.take import Take
from .earlier_take import EarlierTake
from .frame_range import FrameRange

_MET = 0.5  # leg lengths from a mark
_ON_IT, _LEFT_IT = 0.01, 0.06  # leg lengths beyond the nearest that a take comes to it
_ARRIVING = 0.5 * TICK_RATE  # ticks: the animation before a range all but meets an earlier mark
_LATE = 2 * TICK_RATE  # ticks by which a cue may have been met after the next one was due
_ROOM = 2.0  # seconds on each side of a beat, in a range that is suggested


class _Met(NamedTuple):
    """When an earlier take met a cue, in ticks from the range's start."""

    first: int
    last: int


def cues_in_range(
    cues: Sequence[Mark | Beat],
    frames: FrameRange,
    size: float,
    earlier: EarlierTake | None = None,
    *,
    ends_in_seam: bool = False,
) -> tuple[list[Mark], list[Beat]]:
    """`cues` are all that a character has, in order. `size` is a leg's length.

    A range that `ends_in_seam` has a fixed length, so unmoved beats and waits keep their times.
    """
    end = frames.tick(frames.end) if ends_in_seam and frames.end is not None else np.inf
    met = list(_meetings(cues, earlier, frames, size)) if earlier else [None] * len(cues)
    ticks = [
        when.first if when and _due(cue) is None else _due(cue)
        for cue, when in zip(cues, met, strict=True)
    ]
    marks: list[Mark] = []
    beats: list[Beat] = []
    for at, (cue, when, tick) in enumerate(zip(cues, met, ticks, strict=True)):
        if tick is None:  # It lies between its neighbours.
            inside = all(each is None or each < end for each in ticks[:at])
            inside &= all(each is None or each > 0 for each in ticks[at:])
        elif isinstance(cue, Mark):
            inside = -cue.hold <= tick < end
            if when and not cue.timed:
                inside &= when.last >= 0 if cue.hold else when.first > _ARRIVING
                if cue.hold and (ends_in_seam or tick <= 0):
                    cue = cue._replace(tick=when.first, timed=True)
        else:
            inside = 0 <= tick < end
            if when and _holds_beat(when, frames, end):
                inside, cue = True, replace(cue, start=when.first if ends_in_seam else None)
        if inside and isinstance(cue, Mark):
            marks.append(cue)
        elif inside and isinstance(cue, Beat):
            beats.append(replace(cue, after_marks=len(marks)))
    return marks, beats


def _due(cue: Mark | Beat) -> float | None:
    return None if isinstance(cue, Mark) and not cue.timed else cue.tick


def _holds_beat(played: _Met, frames: FrameRange, end: float) -> bool:
    """Whether a range holds a beat. It refuses one that ends within it."""
    if played.first < 0 < played.last or played.first < end < played.last:
        first, last = (round(frames.start + tick * frames.fps / TICK_RATE) for tick in played)
        room = round(_ROOM * frames.fps)
        raise MotionMatchingError(
            f"A beat plays on frames {first}-{last}, and cannot be planned in part. Choose frames "
            f"outside it, or include all of {first - room}-{last + room}."
        )
    return played.first >= 0 and played.last <= end


def _meetings(
    cues: Sequence[Mark | Beat], earlier: EarlierTake, frames: FrameRange, size: float
) -> Iterator[_Met | None]:
    """None for each cue that the take did not meet, since it is new or has been moved."""
    take, since = earlier.take, -np.inf
    ticks = (take.seconds + (earlier.report.frame_start - frames.start) / frames.fps) * TICK_RATE
    for at, cue in enumerate(cues):
        due = _due(cue)
        until = min(
            (tick for tick in map(_due, cues[at + 1 :]) if tick is not None), default=np.inf
        )
        if isinstance(cue, Beat):
            found = (
                played
                for played in _playings(take, ticks, cue.clips)
                if since <= played.first < until + _LATE and (due is None or played.last >= due)
            )
            when = next(found, None)
        elif cue.timed:
            when = _Met(cue.tick, cue.tick)
        else:
            gaps = np.abs(take.frames.position - cue.position) / size
            gaps[(ticks < since) | (ticks > until + _LATE)] = np.inf
            when = _arrival(gaps, ticks)
        if when:  # A beat may start on the mark before it, while the take is still there.
            since = max(since, (when.last if isinstance(cue, Beat) else when.first) - 1)
        yield when


def _arrival(gaps: Floats, ticks: Floats) -> _Met | None:
    """When a take first passes a mark, and leaves it, from its distances on each tick."""
    near = gaps < _MET
    if not near.any():
        return None
    first = near.argmax()
    passing = gaps[first : first + np.append(near[first:], False).argmin()]
    arrives = first + (passing < passing.min() + _ON_IT).argmax()
    leaves = first + np.flatnonzero(passing < passing.min() + _LEFT_IT)[-1]
    return _Met(round(ticks[arrives]), round(ticks[leaves]))


def _playings(take: Take, ticks: Floats, clips: Sequence[ClipId]) -> Iterator[_Met]:
    """Each time that a take plays some clips in a row, at their own speed."""
    played = take.frames
    edges = [0, *(np.flatnonzero(played.cut[2:]) + 2), len(ticks)]
    parts = [
        take.clips[played.clip[stop - 1]] if np.allclose(played.rate[start:stop], 1) else None
        for start, stop in pairwise(edges)
    ]
    for at in (at for at, clip in enumerate(parts) if clip == clips[0]):
        count = 1
        while count < len(clips) and parts[at + count : at + count + 1] == [clips[count]]:
            count += 1
        # Its first pose falls on the last tick of the way to it.
        yield _Met(round(ticks[max(edges[at] - 1, 0)]), round(ticks[edges[at + count] - 1]))
