"""Decides when a route's hips are over each foothold of its flights: one tread a step."""

import numpy as np

from ..arrays import Floats, runs
from ..clips.database import Database
from ..ground import FORWARD, TICK_RATE, distances, turn
from ..routes.route import Route
from .flights import Flight
from .pace import stair_cadence
from .soles import GAP, Soles
from .walk_loops import walk_loops

_MOVING = 0.15  # leg lengths a second
_ASKEW = 0.7  # radians between the facing and the way of travel
_QUICKEST = 2.3  # times the usual cadence
_LANDING = 4.0  # steps between two flights that are walked as one climb
_LONGEST_STEP = 0.8  # leg lengths
_SHORTEST_STEP = 0.55  # of a flight's step, between it and the next flight
_SETTLING = 8  # ticks before a stop, which are the planner's


def _foothold_stations(flight: Flight, soles: Soles, size: float) -> Floats:
    """Where the ankles stand: before a flight, on its treads and after it."""
    goings = np.pad(flight.goings, 1, "edge")
    starts = np.append(flight.stations[0] - goings[0], flight.stations)
    along = (goings + soles.heel - soles.tip) / 2
    if flight.climbs:
        along = np.minimum(along, goings - soles.tip - GAP * size)
    else:
        along = np.maximum(along, soles.heel + GAP * size)
    return (starts + along)[:: flight.treads_a_step(size)]


def find_climbs(
    route: Route, flights: list[Flight], database: Database, soles: Soles
) -> list[Floats]:
    """For each unbroken walk over flights, the fractional ticks on which the feet must pass."""
    distance, velocity, size = distances(route.position), route.velocity, database.size
    ahead = np.abs(np.angle(velocity / (FORWARD * turn(route.yaw)))) < _ASKEW
    step_ticks, climbs = TICK_RATE / stair_cadence(size), []
    for start, stop in runs(ahead & (np.abs(velocity) > _MOVING * size)):
        ticks = np.arange(start, stop - _SETTLING)
        climb: list[float] = []
        loops = walk_loops(database, route.tag_sets[route.tag_index[start]])
        for flight in flights if len(ticks) and loops else ():
            if flight.is_kerb:
                continue
            step = flight.step_length(size)
            loop = loops[int(np.argmin([each.misfit(step) for each in loops]))]
            stations = _foothold_stations(flight, soles, size) - loop.ahead
            stations = stations[(stations > distance[ticks[0]]) & (stations < distance[ticks[-1]])]
            moments = np.interp(stations, distance[ticks], ticks)
            if len(moments) < 2 or np.median(np.diff(moments)) < step_ticks / _QUICKEST:
                continue
            if climb and moments[0] - climb[-1] > _LANDING * step_ticks:
                climbs.append(np.array(climb))
                climb = []
            if climb:
                moments = moments[moments > climb[-1] + _SHORTEST_STEP * step_ticks]
            if climb and len(moments):
                climb += steps_between(climb[-1], moments[0], distance, size)[1:-1].tolist()
            climb += moments.tolist()
        climbs += [np.array(climb)] if climb else []
    return climbs


def steps_between(first: float, last: float, distance: Floats, size: float) -> Floats:
    """Evenly timed passes from one fractional tick to another, at about the cadence of stairs."""
    length = np.ptp(np.interp([first, last], np.arange(len(distance)), distance))
    usual = round((last - first) / TICK_RATE * stair_cadence(size))
    return np.linspace(first, last, max(usual, int(length / (_LONGEST_STEP * size)) + 1) + 1)
