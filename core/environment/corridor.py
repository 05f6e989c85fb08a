"""How far to either side of a way the body has the room that it wants, or the most there is."""

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints
from ..ground import distances, flat
from ..smoothing import around, greatest_below
from .body_size import BodySize
from .height_field import NO_NODE, HeightField

_SWAY = 9  # cells to either side that are looked at
_OPENING = 0.5  # more clearance that is wanted with each unit of length from a tight place
_NEAR_A_KERB = 7  # points to either side of a step, which may come near its edge


def side_bounds(
    field: HeightField, body: BodySize, points: Floats, left: Complexes
) -> tuple[Floats, Floats]:
    """The least and most that each point of a polyline on the floor should move along `left`."""
    cell, offsets = field.size.cell, np.arange(-_SWAY, _SWAY + 1)
    clearance = _across(field, body, points, left[:, None] * offsets * cell)
    wanted = np.minimum(_room_on_offer(field, body, points), clearance.max(1) - 0.1 * cell)
    spare = clearance - wanted[:, None]
    enough = spare >= 0
    nearest = np.where(enough, np.abs(offsets), np.inf).argmin(1)
    free = _joined_to(nearest, enough[:, 1:] != enough[:, :-1])
    rows, last, bounds = np.arange(len(points)), len(offsets) - 1, []
    for edge, outwards in (free.argmax(1), -1), (last - free[:, ::-1].argmax(1), 1):
        inner, outer = spare[rows, edge], spare[rows, np.clip(edge + outwards, 0, last)]
        beyond = np.where(outer < 0, inner / np.maximum(inner - outer, 1e-9 * cell), 0)
        bounds.append((offsets[edge] + outwards * beyond) * cell)
    return bounds[0], bounds[1]


def _probe(field: HeightField, points: Floats, moves: Complexes) -> tuple[Complexes, Floats]:
    """`from_wall`, and the floor's height, some moves (points, n) away from each point."""
    places, level = flat(points)[:, None] + moves, points[:, 2, None]
    nodes = field.nodes_at(places, level, field.size.headroom / 2)
    return field.from_wall(places, nodes), np.where(nodes == NO_NODE, level, field.height[nodes])


def _across(field: HeightField, body: BodySize, points: Floats, moves: Complexes) -> Floats:
    """The clearance along a row of moves through each point. It is zero beyond an obstacle."""
    away, height = _probe(field, points, moves)
    clearance, rises, middle = np.abs(away), np.abs(np.diff(height)), np.full(len(points), _SWAY)
    missing = clearance == 0
    walls = (rises > field.size.step) | (missing[:, 1:] != missing[:, :-1])
    clearance *= _joined_to(middle, walls & ~missing[:, _SWAY, None])
    # Where the way takes no step, a kerb beside it is kept from under the feet.
    steps = np.abs(np.diff(points[:, 2], prepend=points[0, 2])) > field.size.riser
    level = ~around(steps, _NEAR_A_KERB).any(-1)
    kerbs = (rises > field.size.riser) & ~walls & level[:, None]
    if kerbs.any():
        same, places = _joined_to(middle, kerbs), np.arange(2 * _SWAY + 1)
        gaps = np.where(same[:, None], np.inf, np.abs(places[:, None] - places)).min(-1)
        clearance = np.minimum(clearance, gaps * field.size.cell + body.room - body.radius)
    return clearance


def _room_on_offer(field: HeightField, body: BodySize, points: Floats) -> Floats:
    """The clearance midway between each point's nearest obstacle and the one opposite.

    It is no more than the body wants, and grows gradually from a narrow place or a tight end.
    """
    away = _probe(field, points, np.zeros((1, 1), complex))[0]
    moves = np.arange(_SWAY + 1) * field.size.cell
    clearance = np.abs(_probe(field, points, np.exp(1j * np.angle(away)) * moves)[0])
    growing = np.minimum.accumulate(np.diff(clearance) > 0.5 * field.size.cell, axis=1)
    offered = clearance[np.arange(len(points)), growing.sum(1)]
    offered = np.clip(offered, body.radius, body.room)
    offered[[0, -1]] = np.minimum(clearance[[0, -1], 0], body.room)
    return greatest_below(offered, _OPENING * distances(flat(points)))


def _joined_to(entry: Ints, breaks: Bools) -> Bools:
    """In each row, the entries that no break (rows, entries - 1) parts from a given one."""
    stretch = np.pad(np.cumsum(breaks, 1), ((0, 0), (1, 0)))
    return stretch == stretch[np.arange(len(entry)), entry][:, None]
