"""Measures the joints of a take's legs: sliding feet, drift, jolts and distance from the path.

Speeds and accelerations are taken over about a tick, so that frame rates give like figures.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools, Complexes, Floats, length, runs
from ..clips.contacts import clearance
from ..ground import TICK_RATE, distances, flat
from ..smoothing import around
from .expectation import Expectation

# Lengths are in leg lengths, and times in seconds.
_PLANTED = 0.02  # above a point's lowest in the surrounding second
_TRAVELLING = 0.25  # a second
_WORST = 3  # frames listed for each figure
_LEAST_WORST = 0.02
_SHORTEST = 0.2  # time for which a speed or a distance must stay over its limit
_SHORTEST_STAND = 0.6

# The limits. In brackets is about the most that planned takes of real clips of people have.
_SLIDE = 0.2  # a second, of a foot at its stillest (0.01)
_SLIP = 0.5  # that a foot moves in half a second while its clip has it planted (0.29)
_STANDING_SLIDE = 0.02  # a second (0.005)
_DRIFT = 0.2  # (0.07)
_ADDED_STEP = 35.0  # a second squared: as much as a step that no clip has may take, at any rate
_LEG_JOLT, _HIP_JOLT = 60.0, 20.0  # a second squared, beyond twice the clips' own (28, 8)
_OFF_PATH = 0.3

# Each continues "Frames 80-110 ...". A stored warning is known by the words before its figure.
SLIDING = "have sliding feet, at {:.0f} cm/s; add a clip that moves this way"
STANDING = "have feet that slide while standing, at {:.0f} cm/s; check the idle and the keys there"
DRIFTING = "drift while standing, by {:.0f} cm; check the idle and the keys there"
JOLTING = "have a jolt, of {:.0f} m/s²; check the keys there, or ease the change"
OFF_PATH = "leave the path, by {:.0f} cm; widen the turn or slow down"
COMPLAINTS = SLIDING, STANDING, DRIFTING, JOLTING, OFF_PATH


class Finding(NamedTuple):
    """Something to say about frames, which count from a take's first."""

    first: int
    last: int
    text: str


class Measures(NamedTuple):
    figures: dict[str, float]  # by their names in a `Report`
    worst: list[Finding]
    faults: list[Finding]


def makes(complaint: str, warning: str) -> bool:
    """Whether a warning's text is of one of the `COMPLAINTS`."""
    return warning.split(" ", 2)[-1].startswith(complaint.partition(",")[0])


def measure(joints: Floats, expected: Expectation) -> Measures:
    """`joints` (frames, legs, 4, 3) are hips, knees, ankles and toes in the world."""
    found, step = Measures({}, [], []), max(round(expected.fps / TICK_RATE), 1)
    if len(joints) > 3 * step:
        hips = around(flat(joints[:, :, 0].mean(1)), round(expected.fps / 4)).mean(-1)
        _measure_feet(found, joints[:, :, 2:], hips, step, expected)
        _measure_drift(found, hips, expected)
        _measure_jolts(found, joints, step, expected)
        _measure_path(found, hips, expected)
    return found


def _measure_feet(
    found: Measures, feet: Floats, hips: Complexes, step: int, expected: Expectation
) -> None:
    fps, size, cm = expected.fps, expected.size, 100 * expected.unit

    def speed_of(track: Complexes) -> Floats:
        return np.abs(track[step:] - track[:-step]) * fps / step

    def throughout(flags: Bools) -> Bools:
        return flags[step:] & flags[:-step]

    speed, low = speed_of(flat(feet)), throughout(clearance(feet[..., 2], fps) < _PLANTED * size)
    travels = speed_of(hips) > _TRAVELLING * size
    stands = ~travels | throughout(expected.still)
    each = np.where(low, speed, np.inf).min(2)
    slowest = each.min(1)
    for name, speeds in (
        ("slide_cm_s", slowest[travels]),
        ("every_foot_cm_s", each[travels]),
        ("standing_cm_s", each[stands]),
    ):
        if len(speeds := cm * speeds[np.isfinite(speeds)]):
            found.figures[name] = float(speeds.mean())
            if name == "slide_cm_s":
                found.figures["slide_p75_cm_s"] = float(np.percentile(speeds, 75))
    slowest[np.isinf(slowest)] = 0
    found.worst.extend(_peaks(cm * slowest, cm * size, fps, "feet slide at {:.0f} cm/s"))

    # A swinging foot may skim the floor, so being low and fast is no fault. Never coming to rest
    # is one, and so is going far while the clip has the foot planted.
    speed, planted = speed.min(2), expected.planted[:-step]
    down = throughout(clearance(feet[..., 2].min(2), fps) < _PLANTED * size)
    slide = _stillest(speed, down | planted, fps, step / fps)
    bears = down & around(planted, step).all(-1) & expected.planted[step:]
    slip = around(np.pad(speed * bears, [(1, 1), (0, 0)]), round(fps / 4))[1:-1]
    slips = slip.sum(-1).max(1) / fps > _SLIP * size
    slides = _lasting(slide > _SLIDE * size, fps) | slips
    slide = np.where(slips, slip.max((1, 2)), slide)
    creep = _stillest(speed, down & stands[:, None], fps, _SHORTEST_STAND)
    creeps = _lasting(creep > _STANDING_SLIDE * size, fps)
    found.faults.extend(_faults(creeps, cm * creep, fps, STANDING))
    # The edges of a slide while standing need no second warning.
    slides &= ~around(creeps, round(fps / 2)).any(-1)
    found.faults.extend(_faults(slides, cm * slide, fps, SLIDING))


def _stillest(speed: Floats, counted: Bools, fps: float, least: float) -> Floats:
    """The worst foot's lower quartile of speed (frames, legs) in the second around each frame.

    A foot needs to be `counted` for more than `least` seconds of it.
    """
    width = min(2 * round(fps / 2) + 1, len(speed))
    windows = sliding_window_view(np.where(counted, speed, np.inf).astype(np.float32), width, 0)
    ranked = np.sort(windows)
    count = np.isfinite(ranked).sum(-1, keepdims=True)
    quartile = np.take_along_axis(ranked, np.maximum(count - 1, 0) // 4, -1)
    worst = np.where(count > least * fps + 0.5, quartile, 0).max((1, 2))
    return np.pad(worst, (width // 2, (width - 1) // 2), "edge")


def _measure_drift(found: Measures, hips: Complexes, expected: Expectation) -> None:
    drift, cm = np.zeros(len(hips)), 100 * expected.unit
    for start, stop in runs(expected.still):
        drift[start:stop] = np.abs(hips[start:stop] - hips[start])
    if expected.still.any():
        found.figures["drift_cm"] = cm * float(drift.max())
    found.faults.extend(_faults(drift > _DRIFT * expected.size, cm * drift, expected.fps, DRIFTING))


def _measure_jolts(found: Measures, joints: Floats, step: int, expected: Expectation) -> None:
    rate = expected.fps / step
    change = joints[2 * step :] - 2 * joints[step:-step] + joints[: -2 * step]
    legs, hips = (
        np.pad(each * rate**2, step)
        for each in (length(change).max((1, 2)), length(change[:, :, 0].mean(1)))
    )
    found.figures["jolt_max_m_s2"] = expected.unit * float(legs.max())
    # A sudden change of speed reads lower, the longer the time over which it is taken.
    scale = expected.size * rate / TICK_RATE
    jolts = legs > 2 * expected.foot_acceleration + _LEG_JOLT * scale
    jolts &= legs > _ADDED_STEP * expected.size
    jolts |= hips > 2 * expected.hip_acceleration + _HIP_JOLT * scale
    found.faults.extend(_faults(jolts, expected.unit * legs, expected.fps, JOLTING))


def _measure_path(found: Measures, hips: Complexes, expected: Expectation) -> None:
    error, known = np.zeros(len(hips)), np.isfinite(expected.path)
    fps, cm = expected.fps, 100 * expected.unit
    if not known.any():
        return
    for start, stop in runs(known):
        error[start:stop] = cm * _path_error(hips[start:stop], expected.path[start:stop], fps)
    found.figures.update(path_mean_cm=float(error[known].mean()), path_max_cm=float(error.max()))
    found.worst.extend(_peaks(error, cm * expected.size, fps, "{:.0f} cm from the path"))
    away = _lasting(error > _OFF_PATH * cm * expected.size, fps)
    found.faults.extend(_faults(away, error, fps, OFF_PATH))


def _path_error(hips: Complexes, path: Complexes, fps: float) -> Floats:
    """Distance to the stretch of the path that lies about as far along as the hips are."""
    line = np.append(path[:: max(round(fps / TICK_RATE), 1)], path[-1])
    walked, wanted = distances(hips), distances(line)
    middle = np.searchsorted(wanted, walked * wanted[-1] / (walked[-1] + 1e-12))
    near = np.clip(middle[:, None] + np.arange(-TICK_RATE, TICK_RATE), 0, len(line) - 2)
    nearest = near[np.arange(len(near)), np.abs(hips[:, None] - line[near]).argmin(1)]
    near = np.clip(nearest[:, None] + np.arange(-1, 2), 0, len(line) - 2)
    offset, span = hips[:, None] - line[near], np.diff(line)[near]
    along = np.clip((offset * span.conj()).real / (np.abs(span) ** 2 + 1e-30), 0, 1)
    return np.abs(offset - along * span).min(1)


def _lasting(flags: Bools, fps: float) -> Bools:
    """The flags without their brief stretches."""
    reach = max(round(_SHORTEST * fps / 2), 1)
    return around(around(flags, reach).all(-1), reach).any(-1)


def _faults(flags: Bools, values: Floats, fps: float, complaint: str) -> list[Finding]:
    """The flagged stretches, each with its largest value. Those within a second count as one."""
    faults = []
    for start, stop in runs(around(flags, round(fps / 2)).any(-1)) if flags.any() else ():
        frames = start + np.flatnonzero(flags[start:stop])
        text = complaint.format(values[frames].max())
        faults.append(Finding(int(frames[0]), int(frames[-1]), text))
    return faults


def _peaks(values: Floats, size: float, fps: float, label: str) -> list[Finding]:
    """The frames of the largest values, at least a second apart."""
    largest = values >= around(values, round(fps)).max(-1)
    peaks = np.flatnonzero(largest & (values > _LEAST_WORST * size))
    worst = peaks[np.argsort(-values[peaks])[:_WORST]].tolist()
    return [Finding(frame, frame, label.format(values[frame])) for frame in worst]
