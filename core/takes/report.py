"""A take's report: what it plays, its measured figures, and its warnings."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..clips.library import Library
from ..errors import counted
from ..notices import Notice
from . import measures
from .expectation import Expectation
from .take import Take


class Span(NamedTuple):
    first: int
    last: int
    text: str


def span_of(first: int, last: int, complaint: str) -> Span:
    return Span(first, last, f"Frames {first}-{last} {complaint}.")


class WorstFrame(NamedTuple):
    frame: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Report:
    """Frames are the scene's. A figure is None where it does not apply or was not measured."""

    frame_start: int
    frame_end: int
    seconds: float
    cuts: tuple[int, ...] = ()
    clips: dict[str, float] = field(default_factory=dict)  # name to seconds played, longest first
    slide_cm_s: float | None = None  # mean ground speed of the slowest planted point, travelling
    slide_p75_cm_s: float | None = None
    path_mean_cm: float | None = None  # of the hips, sway averaged out, from the wanted path
    path_max_cm: float | None = None
    worst_frames: tuple[WorstFrame, ...] = ()
    warning_spans: tuple[Span, ...] = ()
    every_foot_cm_s: float | None = None  # mean ground speed of every planted foot, travelling
    standing_cm_s: float | None = None  # the same while not travelling
    drift_cm: float | None = None  # the farthest that the hips move while they should stay
    jolt_max_m_s2: float | None = None  # the largest acceleration of a joint of the legs

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(span.text for span in self.warning_spans)

    @property
    def cuts_per_second(self) -> float:
        return len(self.cuts) / self.seconds if self.seconds else 0.0

    def summary(self) -> str:
        """One line, with the worst figure for the feet, and any other that is warned of."""
        parts = [f"{counted(len(self.cuts), 'cut')}, {counted(len(self.clips), 'clip')}"]
        slides = [
            (self.slide_cm_s, ""),
            (self.every_foot_cm_s, " over every foot"),
            (self.standing_cm_s, " standing"),
        ]
        if known := [(speed, which) for speed, which in slides if speed is not None]:
            parts.append("slide {:.1f} cm/s{}".format(*max(known)))
        for value, complaint, label in (
            (self.drift_cm, measures.DRIFTING, "drift {:.0f} cm"),
            (self.jolt_max_m_s2, measures.JOLTING, "jolt {:.0f} m/s²"),
        ):
            if value is not None and any(measures.makes(complaint, text) for text in self.warnings):
                parts.append(label.format(value))
        if self.path_mean_cm is not None:
            parts.append(f"{self.path_mean_cm:.1f} cm from the path")
        if self.warnings:
            parts.append(counted(len(self.warnings), "warning"))
        return f"Frames {self.frame_start}-{self.frame_end}: {', '.join(parts)}"


def figure_texts(report: Report) -> dict[str, str]:
    """Each main figure's label, and its value with its unit."""
    figures = {
        "Foot Slide": (report.slide_cm_s, "{:.1f} cm/s"),
        "Every Foot": (report.every_foot_cm_s, "{:.1f} cm/s"),
        "Standing": (report.standing_cm_s, "{:.1f} cm/s"),
        "Drift": (report.drift_cm, "{:.1f} cm"),
        "Jolt": (report.jolt_max_m_s2, "{:.0f} m/s²"),
        "Off Path": (report.path_mean_cm, "{:.1f} cm"),
    }
    return {
        label: "not measured" if value is None else form.format(value)
        for label, (value, form) in figures.items()
    }


class Timing(NamedTuple):
    """How a take's seconds fall on the scene's frames."""

    frame_start: int
    frame_end: int
    fps: float

    def frame(self, seconds: float) -> int:
        return min(self.frame_start + round(seconds * self.fps), self.frame_end)

    @property
    def seconds(self) -> Floats:
        return np.arange(self.frame_end - self.frame_start + 1) / self.fps


def spans_of(notices: Iterable[Notice], timing: Timing) -> list[Span]:
    return [
        span_of(timing.frame(each.start), timing.frame(each.end), each.text) for each in notices
    ]


def report_on(library: Library, take: Take, timing: Timing, spans: Iterable[Span]) -> Report:
    """What a take plays, with some warnings and no figures yet."""
    names = {clip.id: clip.name for clip in library.clips}
    played = np.bincount(take.frames.clip[1:], np.diff(take.seconds), len(take.clips))
    return Report(
        frame_start=timing.frame_start,
        frame_end=timing.frame_end,
        seconds=float(timing.seconds[-1]),
        cuts=tuple(timing.frame(seconds) for seconds in take.seconds[take.frames.cut]),
        clips={
            names.get(take.clips[clip], "(no longer a clip)"): round(float(played[clip]), 2)
            for clip in np.argsort(-played)
            if played[clip]
        },
        warning_spans=tuple(sorted(spans)),
    )


def measured(report: Report, joints: Floats, expected: Expectation) -> Report:
    """The report with its figures, worst frames and measured warnings taken anew from `joints`.

    They are (frames, legs, 4, 3) in the world, on each of the report's frames.
    """
    if joints.shape != (shape := (*expected.planted.shape, 4, 3)):
        raise ValueError(f"The joints are {joints.shape}, and the take needs {shape}.")
    found, start = measures.measure(joints, expected), report.frame_start

    def superseded(span: Span) -> bool:
        if measures.makes(measures.OFF_PATH, span.text):  # A take may be stored without its path.
            return bool(np.isfinite(expected.path[span.first - start]))
        return any(measures.makes(complaint, span.text) for complaint in measures.COMPLAINTS)

    spans = [span for span in report.warning_spans if not superseded(span)]
    spans += [span_of(start + first, start + last, text) for first, last, text in found.faults]
    return Report(
        frame_start=start,
        frame_end=report.frame_end,
        seconds=report.seconds,
        cuts=report.cuts,
        clips=report.clips,
        worst_frames=tuple(WorstFrame(start + frame, text) for frame, _, text in found.worst),
        warning_spans=tuple(sorted(spans)),
        **found.figures,
    )
