"""Puts a re-planned range into the take and the report that it came from."""

from dataclasses import replace

import numpy as np

from .report import Report, Span, span_of
from .take import Take, joined

_SAME_MOMENT = 1e-6  # seconds


def spliced_take(old: Take, new: Take, start: float, *, keep_tail: bool) -> Take:
    """`new` begins `start` seconds into `old`."""
    clips = tuple(dict.fromkeys([*new.clips, *old.clips]))
    index = np.array([clips.index(clip) for clip in old.clips])
    frames, seconds = old.frames._replace(clip=index[old.frames.clip]), new.seconds + start
    head = np.flatnonzero(old.seconds < start - _SAME_MOMENT)
    tail = np.flatnonzero((old.seconds > seconds[-1] + _SAME_MOMENT) & keep_tail)
    whole = joined([frames.pick(head), new.frames, frames.pick(tail)])
    if len(head):
        whole.cut[len(head)] = True
    if len(tail):
        whole.cut[-len(tail)] = True
    seconds = np.concatenate([old.seconds[head], seconds, old.seconds[tail]])
    path = np.concatenate([old.wanted_path[head], new.wanted_path, old.wanted_path[tail]])
    return Take(clips, seconds, whole._replace(yaw=np.unwrap(whole.yaw)), old.planned, path=path)


def spliced_spans(old: Report, new: Report, end: int) -> list[Span]:
    """The new warnings, and what the old ones say of other frames up to `end`."""
    spans = list(new.warning_spans)
    for span in old.warning_spans:
        complaint = span.text.removeprefix(f"Frames {span.first}-{span.last} ").removesuffix(".")
        for low, high in (old.frame_start, new.frame_start - 1), (new.frame_end + 1, end):
            first, last = max(span.first, low), min(span.last, high)
            if first <= last:
                spans.append(span if span[:2] == (first, last) else span_of(first, last, complaint))
    return spans


def appended(earlier: Take, later: Take) -> Take:
    """One take that cuts to another, which starts on its last tick. Both have one library."""
    rest, end = later.frames.pick(slice(1, None)), earlier.seconds[-1]
    frames = joined([earlier.frames, rest._replace(cut=np.append(True, rest.cut[1:]))])
    frames = frames._replace(yaw=np.unwrap(frames.yaw))
    return replace(
        later,
        seconds=np.append(earlier.seconds, end + later.seconds[1:]),
        frames=frames,
        notices=(*earlier.notices, *(notice.later(end) for notice in later.notices)),
    )
