"""The rows that the planner tries a cut to on a step: those that best fit the route ahead."""

import numpy as np

from ..arrays import Floats, Ints, dot
from ..clips.database import Database, Tags

_MOVING_ENTRIES, _STANDING_ENTRIES = 200, 24
_MOST_CANDIDATES = 24_000  # rows ranked on each step; a larger library is thinned to this


class Candidates:
    """Standing rows are ranked apart: they are all alike, and would crowd out the rest."""

    def __init__(self, database: Database, tags: Tags) -> None:
        entries = database.entries(tags)
        quiet = database.penalties[entries, 0] * database.stands[entries] >= 1
        self._groups = []
        for rows, count, thinning in (
            (entries[~quiet], _MOVING_ENTRIES, 1),
            (entries[quiet], _STANDING_ENTRIES, 8),
        ):
            rows = rows[:: max(thinning, -(-len(rows) // _MOST_CANDIDATES))]
            trajectory = database.trajectory_features[rows]
            base = dot(trajectory, trajectory) + database.bias[rows]
            self._groups.append((rows, np.ascontiguousarray(-2 * trajectory.T), base, count))

    def best(self, trajectory: Floats, *, may_stand: bool) -> Ints:
        found = [
            rows[_lowest(trajectory @ terms + base, count)]
            for rows, terms, base, count in self._groups[: 1 + may_stand]
        ]
        return np.concatenate(found)


def _lowest(costs: Floats, count: int) -> Ints:
    """The indices, ascending, of the `count` lowest costs. A sampled threshold saves sorting."""
    if len(costs) <= count:
        return np.arange(len(costs))
    if len(costs) > 8 * count:
        sample = costs[::8].copy()
        sample.partition(count // 4)
        below = (costs <= sample[count // 4]).nonzero()[0]
        if len(below) > count:
            return below[np.sort(costs[below].argpartition(count)[:count])]
    return np.sort(costs.argpartition(count)[:count])
