"""Keeps bodies that go where they are steered out of obstacles, and back from edges."""

import numpy as np

from ..arrays import Complexes, Floats
from ..ground import flat, raised
from . import curves
from .environment import Environment

_FORESIGHT = 0.7  # seconds
_LOOKS = 4  # within that time
_STUCK = 0.3  # of the speed asked for: a slide that is any slower is a stop


def slid(environment: Environment, points: Floats, velocity: Complexes) -> Complexes:
    """The velocities (n,) of bodies at points (n, 3), less what would take them into something."""
    field, body, moves = environment.field, environment.body, velocity * _FORESIGHT
    if not moves.any():
        return velocity
    # What fits straight ahead is left alone, or no narrow door could be entered.
    shares = np.linspace(0, 1, int(np.abs(moves).max() / body.radius * 2) + 2)
    ahead = raised(flat(points)[:, None] + moves[:, None] * shares, points[:, 2, None])
    clearance = field.clearance[curves.floors_along(field, ahead.reshape(-1, 3))]
    clearance = clearance.reshape(len(points), -1)
    free = (clearance.min(1) >= body.berth) | (clearance[:, 0] == 0)
    free |= (clearance.min(1) >= body.radius) & (clearance[:, -1] >= body.berth)
    if free.all():
        return velocity
    there, step = points, moves / _LOOKS
    for _ in range(_LOOKS):
        gap, away = environment.clearance(there)
        closing = -(step * away.conj()).real - np.maximum(gap - body.berth, -body.radius / 8)
        place = flat(there) + step + away * np.maximum(closing, 0)
        there = _stepped(environment, there, place)
    result = (flat(there) - flat(points)) / _FORESIGHT
    return np.where(free, velocity, result * (np.abs(result) > _STUCK * np.abs(velocity)))


def _stepped(environment: Environment, points: Floats, places: Complexes) -> Floats:
    """Points moved to places on their floors. One stays if the body would not fit there."""
    field = environment.field
    nodes = field.nodes_at(places, points[:, 2], 2 * field.size.step)
    least = np.minimum(environment.clearance(points)[0], environment.body.radius)
    fits = field.clearance[nodes] > np.maximum(least - field.size.cell, 0)
    return np.where(fits[:, None], raised(places, field.height[nodes]), points)


def held_back(environment: Environment, before: Floats, places: Complexes) -> Complexes:
    """Where bodies get to that move from points (n, 3) to places: no deeper into anything."""
    had = environment.clearance(before)[0]
    gap, away = environment.clearance(raised(places, before[:, 2]))
    depth = np.minimum(had, environment.body.radius) - gap
    pushed = places + away * np.clip(depth, 0, np.abs(places - flat(before)))
    return np.where((gap == 0) & (had > 0), flat(before), pushed)
