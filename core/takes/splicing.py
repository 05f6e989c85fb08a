"""Puts a re-planned range into the take and the report that it came from."""

from dataclasses import replace

import numpy as np

from ..clips.library import Library
from .report import Report
from .take import Take, joined

_SAME_MOMENT = 1e-6  # seconds
_MEANS = ("slide_cm_s", "slide_p75_cm_s", "path_mean_cm")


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
    return Take(clips, seconds, whole._replace(yaw=np.unwrap(whole.yaw)), old.planned)


def spliced_report(
    old: Report, new: Report, take: Take, library: Library, fps: float, *, keep_tail: bool
) -> Report:
    """`take` is the spliced one. Means are weighted by the frames that each report gives it."""
    end = old.frame_end if keep_tail else new.frame_end

    def kept(frame: int) -> bool:
        return frame < new.frame_start or new.frame_end < frame <= end

    share = (new.frame_end - new.frame_start) / (end - old.frame_start)
    figures = {}
    for name in (*_MEANS, "path_max_cm"):
        before, after = getattr(old, name), getattr(new, name)
        if before is None or after is None or share == 1:
            figures[name] = before if after is None else after
        else:
            mean = before + (after - before) * share
            figures[name] = mean if name in _MEANS else max(before, after)
    names = {clip.id: clip.name for clip in library.clips}
    played = np.bincount(take.frames.clip[1:], np.diff(take.seconds), len(take.clips))
    spans = [span for span in old.warning_spans if kept(span.first) or kept(span.last)]
    worst = [entry for entry in old.worst_frames if kept(entry.frame)]
    cuts = old.frame_start + np.rint(take.seconds[take.frames.cut] * fps).astype(int)
    return replace(
        new,
        frame_start=old.frame_start,
        frame_end=end,
        seconds=(end - old.frame_start) / fps,
        cuts=tuple(np.minimum(cuts, end).tolist()),
        clips={
            names.get(take.clips[clip], "(no longer a clip)"): round(float(played[clip]), 2)
            for clip in np.argsort(-played)
            if played[clip]
        },
        worst_frames=(*worst, *new.worst_frames),
        warning_spans=tuple(sorted([*spans, *new.warning_spans])),
        **figures,
    )


def appended(earlier: Take, later: Take) -> Take:
    """One take that cuts to another, which starts on its last tick. Both have one library."""
    rest, end = later.frames.pick(slice(1, None)), earlier.seconds[-1]
    frames = joined([earlier.frames, rest._replace(cut=np.append(True, rest.cut[1:]))])
    return replace(
        later,
        seconds=np.append(earlier.seconds, end + later.seconds[1:]),
        frames=frames,
        notices=(*earlier.notices, *(notice.later(end) for notice in later.notices)),
    )
