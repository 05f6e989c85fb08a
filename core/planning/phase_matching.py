"""Plays a planned take a little faster or slower, so that its feet are in step at a seam."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, dot, smoothstep
from ..clips.database import Database
from ..ends import Ends
from ..ground import TICK, TICK_RATE
from ..takes.take import Playback, Take
from .seams import Seam

_LONGEST = 3 * TICK_RATE  # ticks over which a step is gained or lost
_STEADY = 0.35  # of the speed at the seam: a start or a stop must keep its timing
_MOST_SHARE = 0.15  # of those ticks that may be gained or lost
_MOST_TICKS = 0.6 * TICK_RATE
_SHARE_COST = 30.0  # of that share squared, beside the distance between poses


def played_at(frames: Playback, ticks: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Clip, time, rate and cut on fractional ticks. Past the ends, the clip there plays on."""
    before = np.clip(np.floor(ticks).astype(int), 0, len(frames.clip) - 1)
    segment = np.cumsum(frames.cut)[before]
    time = frames.time[before] + (ticks - before) * frames.rate[before] * TICK
    cut = np.diff(segment, prepend=segment[0]) != 0
    return frames.clip[before], time, frames.rate[before], cut


def match_phase(database: Database, take: Take, seams: Ends[Seam]) -> Take:
    """The take, retimed near each seam so that its pose there is closest to the seam's.

    The root keeps its track, so the stride changes with the cadence; foot planting absorbs that.
    """
    frames, library = take.frames, database.library
    ticks = np.arange(len(take.seconds))
    speed, warp = np.abs(np.gradient(frames.position)), np.zeros(len(ticks))
    for inwards, seam in seams.sides():
        near_seam, end = speed[inwards][:_LONGEST], ticks[inwards][0]
        span = (
            int(
                np.append(np.abs(near_seam - near_seam[0]) >= _STEADY * near_seam[0], True).argmax()
            )
            - 1
        )
        if span < 2 or database.stands[library.row(frames.clip[[end]], frames.time[[end]])][0]:
            continue
        most = int(2 * min(_MOST_SHARE * span, _MOST_TICKS))
        shifts = np.arange(-most, most + 1) / 2
        clip = np.full(len(shifts), frames.clip[end])
        time = frames.time[end] + shifts * frames.rate[end] * TICK
        rows = library.row(clip, time)
        inside = library.loops[clip] | (np.abs(database.time[rows] - time) < TICK)
        gap = database.pose_features[rows] - seam.features
        cost = dot(gap, gap) + _SHARE_COST * (shifts / span) ** 2
        cost[~(inside & database.usable[rows]) & (shifts != 0)] = np.inf
        share = np.maximum(1 - ticks / span, 0)
        warp[inwards] += shifts[cost.argmin()] * (share + smoothstep(share)) / 2
    clip, time, rate, cut = played_at(frames, ticks + warp)
    rate = rate * (1 + np.gradient(warp))
    return replace(take, frames=frames._replace(clip=clip, time=time, rate=rate, cut=cut))
