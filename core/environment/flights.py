"""Finds the flights of stairs that a way crosses, and the direction that is square on to them."""

import numpy as np

from ..arrays import Complexes, Floats
from ..ground import distances, flat
from .body_size import BodySize
from .height_field import NO_NODE, SIDES, HeightField

# In leg lengths.
_LONGEST_TREAD = 0.9
_LEAD = 0.5  # before and after a flight, which are walked in line with it
_RISER_SPAN = 0.4  # to either side of the way, within which a riser shows its direction
_SAME_FLIGHT = np.radians(50)  # between neighbouring risers


def flight_directions(field: HeightField, body: BodySize, points: Floats) -> Complexes:
    """For each step of a polyline on the floor: the unit direction square to its stairs, or zero.

    A kerb on its own is no flight.
    """
    line, rises = flat(points), np.diff(points[:, 2])
    along = distances(line)
    middles, directions = (along[1:] + along[:-1]) / 2, np.zeros(len(rises), complex)
    crossed = np.flatnonzero(np.abs(rises) > field.size.riser)
    if len(crossed) < 2:
        return directions
    normal = _uphill(field, body, (points[crossed] + points[crossed + 1]) / 2)
    normal *= np.sign(rises[crossed])
    crossed, normal = crossed[normal != 0], normal[normal != 0]
    at = middles[crossed]
    follows = (np.diff(at) < _LONGEST_TREAD * body.leg) & (np.diff(np.sign(rises[crossed])) == 0)
    follows &= np.abs(np.angle(normal[1:] / normal[:-1])) < _SAME_FLIGHT
    for flight in np.split(np.arange(len(at)), np.flatnonzero(~follows) + 1):
        if len(flight) > 1:
            lead = _LEAD * body.leg
            on = (middles > at[flight[0]] - lead) & (middles < at[flight[-1]] + lead)
            way = np.interp(middles[on], at[flight], normal[flight]) + directions[on]
            directions[on] = np.exp(1j * np.angle(way))
    return directions


def _uphill(field: HeightField, body: BodySize, points: Floats) -> Complexes:
    """The unit direction in which the risers around each point rise, or zero if it has none."""
    cell = field.size.cell
    reach = int(_RISER_SPAN * body.leg / cell) + 1
    steps = np.arange(-reach, reach + 1)
    offsets = (steps[:, None] + 1j * steps).ravel()
    places = flat(points)[:, None] + cell * offsets
    nodes = field.nodes_at(places, points[:, 2, None], field.size.headroom / 2)
    height = np.where(nodes == NO_NODE, 0, field.height[nodes])
    uphill = np.zeros(len(points), complex)
    for side, links in zip(SIDES, field.links, strict=True):
        rise = np.where(links[nodes] == NO_NODE, 0, field.height[links[nodes]] - height)
        weights = np.maximum(1 - np.abs(offsets + side / 2) / reach, 0)
        uphill += side * ((np.sign(rise) * (np.abs(rise) > field.size.riser)) @ weights)
    return np.where(np.abs(uphill) > 1e-3, np.exp(1j * np.angle(uphill)), 0)
