"""Finds marks that contradict each other, and those that a take misses."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..arrays import Complexes
from ..ground import TICK, wrapped
from ..notices import Notice
from .route import TURN_RATE, Mark, Route

ON_MARK = 0.1  # leg lengths
_MISSED = 0.5  # leg lengths
_SAME_FACING = 0.2  # radians
_FASTEST_TURN = 2 * TURN_RATE


def one_a_tick(marks: Sequence[Mark], size: float) -> tuple[list[Mark], list[Notice]]:
    """The last of each tick's marks, which are in order, and the conflicts between neighbours."""
    notices = []
    for mark, later in pairwise(mark for mark in marks if mark.timed):
        start, end, turn = mark.tick * TICK, later.tick * TICK, 0.0
        if mark.yaw is not None and later.yaw is not None:
            turn = abs(wrapped(later.yaw - mark.yaw))
        turns = turn > _SAME_FACING + _FASTEST_TURN * (end - start)
        if start == end and (turns or abs(later.position - mark.position) > ON_MARK * size):
            text = "have two marks that conflict, and only the last counts; move or remove one"
            notices.append(Notice(start, end, text))
        elif turns:
            text = f"leave too little time to turn {np.degrees(turn):.0f}° between two marks"
            notices.append(Notice(start, end, text))
    keys = [mark.tick if mark.timed else -1 - index for index, mark in enumerate(marks)]
    return list(dict(zip(keys, marks, strict=True)).values()), notices


def missed_start(marks: Sequence[Mark], route: Route, size: float) -> list[Notice]:
    """A notice if a mark on the first tick is not where the route starts."""
    gaps = [
        abs(mark.position - route.position[0]) for mark in marks if mark.timed and not mark.tick
    ]
    text = "have a mark that the take does not start on; move the character or the mark"
    return [Notice(0.0, 0.0, text)] if max(gaps, default=0) > _MISSED * size else []


def missed_marks(position: Complexes, route: Route, size: float, unit: float) -> list[Notice]:
    """Where a root's track, one entry a tick, is not at a route's marks on time."""
    notices = []
    for mark in route.marks:
        gap = abs(position[min(mark.tick, len(position) - 1)] - mark.position)
        if gap > _MISSED * size:
            text = f"miss a mark by {unit * gap:.2f} m; a planned take keeps to its marks"
            notices.append(Notice(mark.tick * TICK, mark.tick * TICK, text))
    return notices
