"""Plans a loop that has stairs, and closes it on its longest level stretch.

`plan_laps` closes a lap by retiming all of it, which would put the feet out of step with treads.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints, dot, runs
from ..clips.database import Database
from ..ends import NO_ENDS
from ..ground import TICK, TICK_RATE
from ..jobs import Job
from ..planning.laps import MARGIN, plan_laps
from ..planning.phase_matching import played_at
from ..rigs.body import Body
from ..routes.route import Route, Terrain
from ..smoothing import around
from ..stairs.pace import on_flights
from ..stairs.planning import plan_with_stairs
from ..takes.take import Playback, Take

_WINDOW = 2 * TICK_RATE  # ticks at the end of that stretch, among which the lap is closed
_SLIPS = np.arange(-21, 22)  # ticks that may be gained or lost before them: over a step
_SLIP_COST = 100.0  # of playing the stretch twice as fast, squared, beside the gap between poses
_CUT_COST, _CLEAR_OF_CUTS = 5.0, 6  # of closing within so many ticks of a cut


def plan_laps_with_stairs(
    database: Database, body: Body, lap: Route, terrain: Terrain, name: str
) -> Job[Take]:
    """As `plan_laps`, with one tread a step on each flight."""
    count, stairs = len(lap) - 1, on_flights(lap.position, lap.height[0], terrain, database.size)
    if not stairs.any():
        return (yield from plan_laps(database, lap))
    levels = runs(~np.tile(stairs[:count], 2))
    first, last = max(levels, key=lambda level: level[1] - level[0], default=(0, 0))
    free = max(last - first - _WINDOW, TICK_RATE)
    origin = first + free - MARGIN
    route = lap.laps(origin + np.arange(count + _WINDOW + 2 * MARGIN))
    take = yield from plan_with_stairs(database, body, route, terrain, NO_ENDS, name)
    start, slip = _closing(database, take.frames, count, free)
    laps, ticks = np.divmod(np.arange(-MARGIN, count + MARGIN + 1) - origin - start, count)
    retimed = np.maximum(ticks - count + free, 0)
    clip, time, rate, cut = played_at(take.frames, start + ticks + slip * retimed / free)
    rate, cut = rate * (1 + slip * (retimed > 0) / free), cut | (ticks == 0)
    position, yaw, height = (values[start : start + count + 1] for values in take.frames[4:])
    turned = 2 * np.pi * np.round((yaw[-1] - yaw[0]) / (2 * np.pi))
    yaw = _closed(yaw, ticks, turned) + turned * laps
    frames = Playback(clip, time, rate, cut, _closed(position, ticks), yaw, _closed(height, ticks))
    return replace(take, seconds=np.arange(len(ticks)) * TICK, frames=frames, notices=lap.notices)


def _closing(database: Database, frames: Playback, count: int, free: int) -> tuple[int, int]:
    """A tick, and by how many more than a lap later its pose comes again."""
    poses = database.pose_features[database.library.row(frames.clip, frames.time)]
    cuts = around(frames.cut, _CLEAR_OF_CUTS).sum(-1)
    starts = MARGIN + np.arange(_WINDOW)[:, None]
    stops = starts + count + _SLIPS
    gaps = poses[stops] - poses[starts]
    cost = dot(gaps, gaps) + _SLIP_COST * (_SLIPS / free) ** 2
    cost += _CUT_COST * (cuts[starts] + cuts[stops])
    row, column = divmod(int(cost.argmin()), len(_SLIPS))
    return MARGIN + row, int(_SLIPS[column])


def _closed(values: Floats, ticks: Ints, gain: float = 0.0) -> Floats:
    """A lap's values on some of its ticks, bent so that its last would be its first and a gain."""
    return values[ticks] - (values[-1] - values[0] - gain) * ticks / (len(values) - 1)
