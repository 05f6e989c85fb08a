"""The loops of a database that walk forwards, and the moments in them on which the feet pass."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..clips.database import CRAB, Database, Tags
from ..ground import FORWARD

_RUNNING_COST = 2.0  # beside the logarithm of the ratio between two lengths of step
_BIAS_COST = 0.3


class WalkLoop(NamedTuple):
    clip: int
    passes: Floats  # seconds into it: first with the left foot planted, then in turn
    duration: float
    step: float  # its length
    ahead: float  # how far the planted ankle is ahead of the root on a pass
    cost: float  # of using it at all

    def misfit(self, step: float) -> float:
        """The cost of using it for steps of a length."""
        return self.cost + abs(float(np.log(self.step / step)))

    def time(self, steps: Floats) -> Floats:
        """Seconds into the clip, some steps after its first pass."""
        laps, within = np.divmod(steps, len(self.passes))
        times = np.append(self.passes, self.passes[0] + self.duration)
        return laps * self.duration + np.interp(within, np.arange(len(times)), times)


def find_passes(feet: Floats) -> tuple[Floats, Ints]:
    """The fractional frames on which one ankle (frames, 2, 3) passes the other in character space,
    and the leg that it passes."""
    lead = feet[:, 1, 1] - feet[:, 0, 1]  # of the left foot
    before = np.flatnonzero((lead[:-1] > 0) != (lead[1:] > 0))
    return before + lead[before] / (lead[before] - lead[before + 1]), (lead[before] <= 0) * 1


def walk_loops(database: Database, tags: Tags) -> list[WalkLoop]:
    """Those that may play under some tags."""
    library, data, loops = database.library, database.frame_data, []
    allowed = database.allowed(tags)
    for clip in np.flatnonzero(library.loops & database.travels).tolist():
        rows = library.starts[clip] + np.arange(library.spans[clip] + 1)
        velocity, duration = complex(data.velocity[rows].mean()), library.clips[clip].duration
        astray = max(abs(np.angle(velocity / FORWARD)), abs(data.turn_rate[rows].mean()))
        frames, planted = find_passes(data.feet[np.append(rows[:-1], rows[0])])
        if not allowed[rows].all() or astray > CRAB / 2 or len(frames) < 2:
            continue
        passes = frames / library.rates[clip]
        if planted[0]:
            passes = np.append(passes[1:], passes[0] + duration)
        cost = _RUNNING_COST * (database.planted[rows].mean() < 0.5)
        cost += _BIAS_COST * database.bias[rows].mean()
        ahead = -float(data.feet[rows[np.rint(frames).astype(int)], planted, 1].mean())
        step = abs(velocity) * duration / len(passes)
        loops.append(WalkLoop(clip, passes, duration, step, ahead, cost))
    return loops
