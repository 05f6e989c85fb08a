"""How good a take is, measured on its own poses."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, runs
from ..clips.contacts import clearance
from ..clips.library import Library
from ..ground import TICK_RATE, flat, to_world
from ..notices import Notice
from ..rigs.leg_ik import Legs
from ..routes.route import Route
from ..smoothing import around
from .pose_track import PoseTrack
from .take import Take

_PLANTED = 0.02  # leg lengths above a point's lowest in the surrounding second
_WORST = 3  # frames listed for each figure
_SLIDE_WARNING, _PATH_WARNING = 0.25, 0.3  # leg lengths a second, and leg lengths


class Span(NamedTuple):
    first: int
    last: int
    text: str


class WorstFrame(NamedTuple):
    frame: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Report:
    """Frames are the scene's. A figure is None where it does not apply."""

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

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(span.text for span in self.warning_spans)

    @property
    def cuts_per_second(self) -> float:
        return len(self.cuts) / self.seconds if self.seconds else 0.0

    def summary(self) -> str:
        parts = [f"{_counted(len(self.cuts), 'cut')}, {_counted(len(self.clips), 'clip')}"]
        if self.slide_cm_s is not None:
            parts.append(f"slide {self.slide_cm_s:.1f} cm/s")
        if self.path_mean_cm is not None:
            parts.append(f"{self.path_mean_cm:.1f} cm from the path")
        if self.warnings:
            parts.append(_counted(len(self.warnings), "warning"))
        return f"Frames {self.frame_start}-{self.frame_end}: {', '.join(parts)}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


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


def report_on(
    library: Library,
    take: Take,
    track: PoseTrack,
    timing: Timing,
    *,
    legs: Legs | None = None,
    route: Route | None = None,
    unit: float = 1.0,
) -> Report:
    """`track` is on the take's own ticks, and `unit` is the metres in a scene unit."""
    played = np.bincount(take.frames.clip[1:], np.diff(take.seconds), len(library.clips))
    clips = {
        library.clips[i].name: round(float(played[i]), 2) for i in np.argsort(-played) if played[i]
    }
    notices, worst, figures = list(take.notices), [], {}
    if legs and len(take.seconds) > 3:
        joints = to_world(legs.joints(legs.pose(track.poses)), track.root)
        hips = around(flat(joints[:, :, 0].mean(1)), TICK_RATE // 4).mean(-1)
        joints[..., 2] += track.height[:, None, None]
        slide = _slide(joints[:, :, 2:], legs.size)
        counted = np.isfinite(slide) & (np.abs(np.diff(hips)) * TICK_RATE > 0.25 * legs.size)
        if counted.any():
            figures["slide_cm_s"] = 100 * unit * float(slide[counted].mean())
            figures["slide_p75_cm_s"] = 100 * unit * float(np.percentile(slide[counted], 75))
        slide = np.where(np.isfinite(slide), slide, 0)
        measures = [
            (
                slide,
                "feet slide at {:.0f} cm/s",
                _SLIDE_WARNING,
                "have sliding feet; add a clip that moves this way",
            )
        ]
        if route:
            error = _path_error(hips, route)
            figures["path_mean_cm"] = 100 * unit * float(error.mean())
            figures["path_max_cm"] = 100 * unit * float(error.max())
            measures.append(
                (
                    error,
                    "{:.0f} cm from the path",
                    _PATH_WARNING,
                    "leave the path; widen the turn or slow down",
                )
            )
        for values, label, limit, complaint in measures:
            for tick in _peaks(values, 0.02 * legs.size):
                worst.append(
                    WorstFrame(
                        timing.frame(take.seconds[tick]), label.format(100 * unit * values[tick])
                    )
                )
            lasting = np.median(around(values, TICK_RATE // 4), axis=-1) > limit * legs.size
            notices += [
                Notice(take.seconds[a], take.seconds[b - 1], complaint)
                for a, b in runs(lasting)
                if b - a > 5
            ]
    spans = []
    for notice in sorted(notices):
        first, last = timing.frame(notice.start), timing.frame(notice.end)
        spans.append(Span(first, last, f"Frames {first}-{last} {notice.text}."))
    return Report(
        frame_start=timing.frame_start,
        frame_end=timing.frame_end,
        seconds=float(timing.seconds[-1]),
        cuts=tuple(timing.frame(seconds) for seconds in take.seconds[take.frames.cut]),
        clips=clips,
        worst_frames=tuple(worst),
        warning_spans=tuple(spans),
        **figures,
    )


def _slide(feet: Floats, size: float) -> Floats:
    """The ground speed of the slowest planted point over each step; infinite in flight."""
    low = clearance(feet[..., 2], TICK_RATE) < _PLANTED * size
    speed = np.abs(np.diff(flat(feet), axis=0)) * TICK_RATE
    return np.where(low[1:] & low[:-1], speed, np.inf).min((1, 2))


def _path_error(hips: Floats, route: Route) -> Floats:
    """Distance to the stretch of the route that lies about as far along as the hips are."""
    line = route.position
    walked, wanted = (np.cumsum(np.abs(np.diff(track, prepend=track[0]))) for track in (hips, line))
    middle = np.searchsorted(wanted, walked * wanted[-1] / (walked[-1] + 1e-12))
    near = np.clip(middle[:, None] + np.arange(-TICK_RATE, TICK_RATE), 0, len(line) - 2)
    offset, span = hips[:, None] - line[near], np.diff(line)[near]
    along = np.clip((offset * span.conj()).real / (np.abs(span) ** 2 + 1e-30), 0, 1)
    return np.abs(offset - along * span).min(1)


def _peaks(values: Floats, least: float) -> list[int]:
    """The ticks of the largest values, at least a second apart."""
    peaks = np.flatnonzero((values >= around(values, TICK_RATE).max(-1)) & (values > least))
    return peaks[np.argsort(-values[peaks])[:_WORST]].tolist()
