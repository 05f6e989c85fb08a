"""What a take's clips and route lead one to expect on each frame. Its joints are judged by this."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Complexes, Floats, length
from ..clips.database import Database
from ..ground import TICK_RATE
from ..smoothing import around
from .take import Take

_STILL = 0.05  # leg lengths a second


@dataclass(frozen=True, eq=False)
class Expectation:
    """Arrays have one entry a scene frame. Lengths are in scene units."""

    fps: float
    size: float  # a leg's length
    unit: float  # metres in a scene unit
    planted: Bools  # (frames, legs) the clip has the foot on the ground until the next frame
    still: Bools  # the root stays where it is
    foot_acceleration: Floats  # the most that the clips have within half a second
    hip_acceleration: Floats
    path: Complexes  # the wanted path; NaN where there is none


def expectation_of(
    database: Database, take: Take, seconds: Floats, fps: float, unit: float
) -> Expectation:
    """For the frames at `seconds` into a take. Clips that it played may have left the database."""
    library, data, played = database.library, database.frame_data, take.frames
    indices = {clip: index for index, clip in enumerate(library.ids)}
    clip = np.array([indices.get(each, -1) for each in take.clips])[played.clip]
    known, rows = clip >= 0, library.row(np.maximum(clip, 0), played.time)
    ticks = np.rint(np.interp(seconds, take.seconds, np.arange(len(rows)))).astype(int)

    def acceleration(velocity: Floats) -> Floats:
        change = length(velocity[library.taps[rows, 2]] - velocity[rows]).max(1) * played.rate**2
        change[~known] = change[known].max(initial=0)
        return around(change, TICK_RATE // 2).max(-1)[ticks] * TICK_RATE

    planted = (database.planted[rows] > 0.5) & known[:, None]
    last_ticks = np.minimum(ticks + int(np.ceil(TICK_RATE / fps - 0.01)) - 1, len(rows) - 1)
    root = np.interp(seconds, take.seconds, played.position)
    slow = np.abs(np.gradient(root)) * fps < _STILL * database.size
    searched = database.usable[rows] | ~known  # A beat's hips move as they must, such as to sit.
    return Expectation(
        fps,
        database.size,
        unit,
        planted=planted[ticks] & planted[last_ticks],
        still=around(slow & searched[ticks], round(fps / 4)).all(-1),
        foot_acceleration=acceleration(data.foot_velocity),
        hip_acceleration=acceleration(data.centre_velocity[:, None]),
        path=np.interp(seconds, take.seconds, take.wanted_path),
    )
