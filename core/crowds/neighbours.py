"""Finds points on the ground that are near each other, in time linear in their number."""

import numpy as np

from ..arrays import Complexes, Floats, Ints
from ..ground import turn

GOLDEN_ANGLE = 2.399963  # radians: its multiples never point the same way twice
_SPREADING_ROUNDS = 300


def close_pairs(points: Complexes, reach: float) -> tuple[Ints, Ints]:
    """Every two points within reach of each other, both ways round, as flat indices.

    Points (layers, n) pair only within their layer. The first indices come in rising order.
    """
    flat = points.ravel()
    column, row = (
        ((axis - axis.min()) // reach).astype(np.int64) + 1 for axis in (flat.real, flat.imag)
    )
    rows, columns = row.max() + 2, column.max() + 2
    cell = (np.arange(len(flat)) // points.shape[-1] * columns + column) * rows + row
    order = np.argsort(cell, kind="stable")
    # In sorted order, the nine cells round a point are three unbroken stretches.
    middles = (cell[:, None] + rows * np.arange(-1, 2)).ravel()
    starts, stops = np.searchsorted(cell[order], [middles - 1, middles + 2])
    counts = stops - starts
    first = np.repeat(np.arange(len(middles)) // 3, counts)
    second = order[np.arange(len(first)) + np.repeat(stops - np.cumsum(counts), counts)]
    near = (np.abs(flat[first] - flat[second]) < reach) & (first != second)
    return first[near], second[near]


def overlaps(points: Complexes, room: Floats) -> Complexes:
    """For points (..., n), the sum of the moves that would take each clear of each other.

    Two points need the mean of their `room` (n,) between them.
    """
    first, second = close_pairs(points, float(room.max()))
    one, other = first % len(room), second % len(room)
    gap = points.ravel()[first] - points.ravel()[second]
    needed = (room[one] + room[other]) / 2
    way = gap + 1e-6 * needed * (turn(GOLDEN_ANGLE * one) - turn(GOLDEN_ANGLE * other))
    moves = np.zeros(points.size, complex)
    np.add.at(moves, first, way / np.abs(way) * np.maximum(needed - np.abs(gap), 0))
    return moves.reshape(points.shape)


def spread(points: Complexes, room: Floats, movable: int) -> Complexes:
    """The points (n,), with the first `movable` of them moved until all have their room."""
    points = points.copy()
    for _ in range(_SPREADING_ROUNDS):
        moves = overlaps(points, room)[:movable]
        if (np.abs(moves) < 0.01 * room[:movable]).all():
            break
        points[:movable] += 0.5 * moves
    return points
