"""Leads a body to a place step by step, and finds the way again when either strays from it."""

import numpy as np

from ..arrays import Floats, length
from ..ground import distances, flat
from . import curves
from .environment import Environment, Way

# In leg lengths.
_MOVED = 0.8  # by the place, or a fifth of the way left, before a new way is found
_STRAYED = 1.0  # from the way
_SPACING = 0.125  # between a way's points
_LEAD = 0.35  # to the point that is headed for...

_LEAD_TIME = 0.45  # ...besides this many seconds of travel
_SEARCHED = 16  # points of the way, from the last that was nearest


class Guide:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.way = Way(np.zeros((1, 3)), True)  # the latest that was found
        self._aim: Floats = np.full(3, np.inf)  # that it was found for
        self._asked: Floats = self._aim  # on the last call
        self._along: Floats = np.zeros(1)
        self._at = 0

    def ahead(self, here: Floats, aim: Floats, speed: float) -> tuple[complex, complex]:
        """The direction to go in, as long as the way that is left, and where that way ends."""
        environment, leg = self.environment, self.environment.body.leg
        nearby = self.way.points[self._at : self._at + _SEARCHED]
        gaps = length(nearby - here)
        self._at += int(gaps.argmin())
        moved, rests = length(aim - self._aim), np.array_equal(aim, self._asked)
        left, self._asked = self._along[-1] - self._along[self._at], aim
        if gaps.min() > _STRAYED * leg or moved > (0 if rests else max(_MOVED * leg, left / 5)):
            self._find(here, aim)
        elif moved and left < 3 * leg:  # Close behind a moving place, it is mostly in plain sight.
            end = environment.on_floor(aim)
            if environment.straight_way(here, end, environment.body.berth) is not None:
                self._keep(Way(np.array([here, end]), True), aim)
        line, along = flat(self.way.points), self._along
        lead = along[self._at] + _LEAD * leg + _LEAD_TIME * speed
        gap = complex(np.interp(lead, along, line) - flat(here))
        return gap * (1 + max(along[-1] - lead, 0) / (abs(gap) + 1e-9 * leg)), complex(line[-1])

    def _find(self, here: Floats, aim: Floats) -> None:
        if self.environment.region_near(here) < 0:  # Off the set, nothing is in the way.
            self._keep(Way(np.array([here, np.append(aim[:2], here[2])]), True), aim)
        else:
            self._keep(self.environment.way(here, aim), aim)

    def _keep(self, way: Way, aim: Floats) -> None:
        self.way = way._replace(
            points=curves.evenly(way.points, self.environment.body.leg * _SPACING)
        )
        self._aim, self._along, self._at = aim, distances(flat(self.way.points)), 0
