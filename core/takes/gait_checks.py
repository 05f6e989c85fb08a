"""Warns where a take travels at a speed that is far from that of the clips it plays."""

import numpy as np

from ..arrays import runs
from ..clips.database import Database
from ..ground import TICK_RATE
from ..notices import Notice
from ..smoothing import blur
from .take import Take

_LUNGE = 1.3  # times a clip's stride
_SLOW_MOTION = 0.5  # times a clip's speed
_SMOOTHING = 8  # ticks
_SHORTEST = 1.0  # seconds, so that a start, a stop or a corner is no fault
_LUNGING = "take steps {:.1f} times as long as their clip's; add a clip at this speed"
_DAWDLING = "play a clip at {:.0%} of its speed; add a clip at this speed"


def gait_notices(database: Database, take: Take) -> list[Notice]:
    """Where a take's strides are too long, or its clips are played in slow motion."""
    played, seconds = take.frames, take.seconds
    if len(seconds) <= _SHORTEST * TICK_RATE:
        return []
    rows, least = database.library.row(played.clip, played.time), 0.05 * database.size
    speed = blur(np.abs(np.gradient(played.position, seconds)), _SMOOTHING)
    clip_speed = database.speed[rows]
    stride = speed / blur(clip_speed * played.rate + least, _SMOOTHING)
    share = speed / (blur(clip_speed, _SMOOTHING) + 1e-6 * least)
    lunges = (stride > _LUNGE) & (clip_speed > 0.5 * database.size)
    dawdles = (share < _SLOW_MOTION) & database.in_gait[rows]
    return [
        Notice(seconds[start], seconds[stop - 1], text.format(np.median(figure[start:stop])))
        for flags, figure, text in ((lunges, stride, _LUNGING), (dawdles, share, _DAWDLING))
        for start, stop in runs(flags)
        if seconds[stop - 1] - seconds[start] >= _SHORTEST
    ]
