"""Finds where a track cannot be walked: cliffs, steep slopes and the edge of the ground."""

import numpy as np

from ..arrays import Bools, Floats, runs
from ..ground import TICK, TICK_RATE, distances, flat
from ..notices import Notice
from ..smoothing import around
from .route import Route, Terrain

# The most height that is gained or lost within a distance, in leg lengths: a step, and a slope of
# 42 degrees. Steep stairs stay within both.
HIGHEST_STEP, _STEP_RUN = 0.6, 0.5
_SLOPE, _SLOPE_RUN = 1.8, 2.0
PROBE = 0.0123  # leg lengths above a point; no floor is likely to lie just there


def ground_notices(
    points: Floats, seconds: Floats, terrain: Terrain | None, size: float, unit: float
) -> list[Notice]:
    """For a root's places (ticks, 3) at `seconds`. `unit` is the metres in a scene unit."""
    height, distance, notices = points[:, 2], distances(flat(points)), []
    if terrain:
        probes = points + np.array([0, 0, PROBE * size])
        height = terrain(probes)
        text = "are beyond the ground's edge; extend the ground, or keep to it"
        notices += [
            Notice(seconds[start], seconds[stop - 1], text)
            for start, stop in _stretches(height == probes[:, 2])
        ]
    steep, ticks = np.zeros(len(points), bool), np.arange(len(points))
    # A slope is measured on the root, for which stairs are an even ramp.
    for level, most, run in (height, HIGHEST_STEP, _STEP_RUN), (points[:, 2], _SLOPE, _SLOPE_RUN):
        ahead = np.searchsorted(distance, distance + run * size, "right") - 1
        ahead = np.minimum(np.maximum(ahead, ticks + 1), ticks[-1])
        for tick in np.flatnonzero(np.abs(level[ahead] - level) > most * size):
            changes = tick + np.flatnonzero(np.diff(height[tick : ahead[tick] + 1]))
            if len(changes):
                steep[changes[0] : changes[-1] + 2] = True
    for start, stop in _stretches(steep):
        part = height[start:stop]
        verb = "climb" if part.argmax() > part.argmin() else "drop"
        rise, run = unit * np.ptp(part), unit * (distance[stop - 1] - distance[start])
        text = f"{verb} {rise:.2f} m within {run:.2f} m, too steep to walk; go round, or add a ramp"
        notices.append(Notice(seconds[start], seconds[stop - 1], text))
    return notices


def _stretches(flags: Bools) -> list[tuple[int, int]]:
    """`runs`, with brief gaps closed."""
    reach = TICK_RATE // 4
    return runs(around(around(flags, reach).any(-1), reach).all(-1))


def vertical_notices(points: Floats, route: Route, size: float, unit: float) -> list[Notice]:
    """Where a polyline (points, 3) goes straight up or down, and its route leaves that out."""
    notices = []
    for start, stop in runs(np.abs(np.diff(flat(points))) < PROBE * size):
        part = points[start : stop + 1]
        gaps = np.abs(route.position - flat(part[0]))
        walked = route.height[gaps < gaps.min() + _STEP_RUN * size]
        missed = max(part[:, 2].max() - walked.max(), walked.min() - part[:, 2].min())
        if min(missed, np.ptp(part[:, 2])) > HIGHEST_STEP * size:
            text = f"leave out {unit * missed:.2f} m of the path that is vertical; give it a slope"
            moment = int(gaps.argmin()) * TICK
            notices.append(Notice(moment, moment + TICK, text))
    return notices
