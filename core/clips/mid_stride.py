"""Chooses the pose of a character that is already under way on its first frame."""

import numpy as np

from ..ground import FORWARD, TICK_RATE
from .database import Database, Tags

_LASTING = 0.7  # seconds that the clip should play on
_ALIKE = 0.12  # leg lengths a second by which a row may fit worse than the best


def stride_row(database: Database, tags: Tags, speed: float, phase: float) -> int:
    """A row that goes steadily forwards at about a speed. Phases from 0 to 1 give all such rows."""
    rows = database.entries(tags)
    horizons, future = database.schema.horizons, database.frame_data.future[rows]
    misfit = np.abs(future / horizons - FORWARD * speed).mean(1) / database.size
    misfit += ~database.in_gait[rows] + 1.0 * (database.runway[rows] < _LASTING)
    alike = max(misfit.min() + _ALIKE, np.sort(misfit)[:TICK_RATE][-1])
    rows = rows[misfit <= alike]
    return int(rows[int(phase * len(rows))])
