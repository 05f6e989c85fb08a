"""What is left of a travel with beats, from the end of one beat on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..clips.database import Database
from ..ends import Ends
from ..ground import TICK_RATE, distances, flat
from ..planning.seams import Seam
from ..routes.route import Mark, Route
from .goals import MarksGoal, PathGoal
from .routing import route_of, route_request
from .shot import Shot, Travel

# Lengths are in leg lengths.
_UNDER_WAY = 0.4  # a second: a beat that starts or ends this fast is met in line
_RUN_UP = 0.7  # seconds for which it is
_AS_NEAR = 0.1  # a pass of a path that is no farther than this from the nearest counts too


def is_under_way(step: complex, size: float) -> bool:
    """From a tick's travel."""
    return abs(step) * TICK_RATE > _UNDER_WAY * size


@dataclass(frozen=True, eq=False)
class Remainder:
    shot: Shot
    travel: Travel
    database: Database
    first: Seam | None
    tick: int = 0
    marks_done: int = 0
    path_done: float = 0.0  # the share of a path that lies behind

    @property
    def goal(self) -> PathGoal | MarksGoal:
        assert isinstance(self.travel.goal, PathGoal | MarksGoal)
        return self.travel.goal

    def after(self, seam: Seam, tick: int, marks_done: int) -> "Remainder":
        done = self._share_at(seam)
        return replace(self, first=seam, tick=tick, marks_done=marks_done, path_done=done)

    def part(self, marks: int | None = None, last: Seam | None = None) -> Travel:
        """The travel by way of the marks before an index, or of all, and on to any `last` seam."""
        goal, tick = self.goal, self.tick
        ahead = list(goal.marks[self.marks_done : marks])
        if tick:  # A mark whose time a beat has used up is still visited.
            ahead = [
                mark._replace(tick=mark.tick - tick, timed=mark.timed and mark.tick > tick)
                for mark in ahead
            ]
        if isinstance(goal, MarksGoal):
            lead_out = self._in_line(self.first if tick else None, ahead[:1], last)
            goal = MarksGoal([*lead_out, *ahead, *self._in_line(last, ahead[-1:], self.first)])
        elif tick or last:
            shares = self.path_done, self._share_at(last) if last else 1.0
            goal = PathGoal(goal.points, ahead, goal.walk_to_start and not tick, shares)
        else:
            goal = replace(goal, marks=ahead)
        return replace(self.travel.from_tick(tick), goal=goal, beats=(), live=None)

    def route(self, marks: int | None) -> Route:
        """That of a `part` with no last seam."""
        shot = replace(self.shot, earlier=None)
        return route_of(shot, self.part(marks), self.database, Ends(self.first))

    def route_to(self, part: Travel, last: Seam) -> Route:
        """A part's way to a seam, in its own time."""
        return part.goal.route(
            route_request(self.shot, part, self.database, Ends(self.first, last))
        )

    def _share_at(self, seam: Seam) -> float:
        """How far along a path it next comes about nearest to a seam."""
        if not isinstance(self.goal, PathGoal):
            return 0.0
        line = flat(self.goal.points)
        along, shares = distances(line), np.linspace(self.path_done, 1, 1000)
        gaps = np.abs(np.interp(shares * along[-1], along, line) - seam.place.position)
        return float(shares[(gaps < gaps.min() + _AS_NEAR * self.database.size).argmax()])

    def _in_line(self, seam: Seam | None, marks: Sequence[Mark], other: Seam | None) -> list[Mark]:
        """A point in line with a moving seam, unless the next mark or `other` seam is too near."""
        if not (seam and is_under_way(seam.step, self.database.size)):
            return []
        here, run_up = complex(seam.place.position), seam.step * _RUN_UP * TICK_RATE
        onwards = [mark.position for mark in marks] + (
            [complex(other.place.position)] if other else []
        )
        if onwards and abs(onwards[0] - here) < 2 * abs(run_up):
            return []
        return [Mark(0, here + run_up, None, seam.floor, timed=False)]
