"""Turns a rough way into the curve that a person would walk: short, smooth and clear of things."""

from itertools import pairwise

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, clamp, runs
from ..ground import distances, flat, raised
from ..smoothing import around, blur, fit
from .body_size import BodySize
from .corridor import side_bounds
from .flights import flight_directions
from .height_field import NO_NODE, HeightField

_SPACING = 2.0  # cells between a curve's points
_ROUNDS, _CONTACT_ROUNDS = 8, 30
_BENDING = 0.7  # leg lengths over which a bend is spread
_ARC = 7  # steps in which the rod turns to a direction that it is told
_SHARP = 0.8  # radians: a turn that needs such an arc
_CONTACT = 60.0  # weights, against one for a step's length: of keeping clear,
_SQUARE = 40.0  # of crossing stairs square on,
_ROUND = 8.0  # of the arcs that lead to them,
_PINNED = 1e6  # and of points that stay


def evenly(points: Floats, spacing: float) -> Floats:
    """A polyline (points, 3) with at least four points, evenly spaced along the ground."""
    along = distances(flat(points))
    even = np.linspace(0, along[-1], max(round(along[-1] / spacing), 3) + 1)
    return raised(np.interp(even, along, flat(points)), np.interp(even, along, points[:, 2]))


def floors_along(field: HeightField, points: Floats) -> Ints:
    """The nodes under a polyline whose heights are only roughly right."""
    return field.nodes_at(flat(points), points[:, 2], field.size.headroom / 2)


def blocked(field: HeightField, nodes: Ints, clearance: Floats | float) -> Bools:
    """Which of some nodes, each within a cell of the last, a body cannot step on from there."""
    height = np.where(nodes == NO_NODE, 0, field.height[nodes])
    jumps = np.abs(np.diff(height, prepend=height[0])) > field.size.step
    return jumps | (nodes == NO_NODE) | (field.clearance[nodes] < clearance)


def climb_along(field: HeightField, nodes: Ints) -> float:
    """The height of all the steps, up or down, between nodes that are a cell apart."""
    rises = np.abs(np.diff(field.height[nodes[nodes != NO_NODE]]))
    return float(rises[rises > field.size.riser].sum())


def pulled_straight(field: HeightField, points: Floats, room: float) -> Floats:
    """A polyline less the corners that can be cut with no loss of room and no more steps."""
    cell, along = field.size.cell, distances(flat(points))
    fine = evenly(points, cell)
    fine_nodes = floors_along(field, fine)
    stations = np.rint(along / max(along[-1], cell) * (len(fine) - 1)).astype(int)

    def short_cut(first: int, last: int) -> tuple[Floats, Ints]:
        """A straight line at the heights of the samples that it replaces, and those."""
        line = evenly(points[[first, last]], cell)
        beside = np.linspace(stations[first], stations[last], len(line)).astype(int)
        return raised(flat(line), fine[beside, 2]), beside

    def is_clear(first: int, last: int) -> bool:
        old = slice(stations[first], stations[last] + 1)
        line, beside = short_cut(first, last)
        nodes, had = floors_along(field, line), field.clearance[fine_nodes[beside]]
        if blocked(field, nodes, np.minimum(had, room) - cell).any():
            return False
        return climb_along(field, nodes) < climb_along(field, fine_nodes[old]) + cell

    kept = [0]
    while (first := kept[-1]) < len(points) - 1:
        good, bad, stride = first + 1, len(points), 4
        while bad - good > 1:
            trial = min(good + stride, (good + bad) // 2 if bad < len(points) else bad - 1)
            good, bad = (trial, bad) if is_clear(first, trial) else (good, trial)
            stride *= 2
        kept.append(good)
    return np.concatenate([short_cut(*ends)[0] for ends in pairwise(kept)])


def relaxed(
    field: HeightField, body: BodySize, points: Floats, ways: tuple[complex, complex] = (0j, 0j)
) -> Floats:
    """A walkable polyline (points, 3) as an elastic rod that keeps clear of obstacles.

    Its ends stay. It leaves and reaches them along any `ways` that are not zero, room allowing.
    A stretch at an end that lies within a seat stays too, since its top would be taken for floor.
    """
    nodes = floors_along(field, points)
    buried = (nodes != NO_NODE) & (field.height[nodes] > points[:, 2] + field.size.step)
    first, last = int(buried.argmin()), len(points) - int(buried[::-1].argmin())
    if buried.all() or last - first < 2:
        return points
    ways = ways[0] * (not buried[0]), ways[1] * (not buried[-1])
    return np.vstack([points[:first], _rod(field, body, points[first:last], ways), points[last:]])


def _rod(
    field: HeightField, body: BodySize, points: Floats, ways: tuple[complex, complex]
) -> Floats:
    spacing, ends = _SPACING * field.size.cell, points[[0, -1]]
    for _ in range(_ROUNDS):
        points = _on_floors(field, evenly(points, spacing))
        line = _settled(field, body, points, ways)
        moved = np.abs(line - flat(points)).max()
        points = raised(line, points[:, 2])
        points[[0, -1]] = ends
        if moved < field.size.cell / 2:
            break
    return _on_floors(field, points)


def _on_floors(field: HeightField, points: Floats) -> Floats:
    nodes = floors_along(field, points)
    return raised(flat(points), np.where(nodes == NO_NODE, points[:, 2], field.height[nodes]))


def _settled(
    field: HeightField, body: BodySize, points: Floats, ways: tuple[complex, complex]
) -> Complexes:
    """One round: the rod's rest shape between the bounds that lie to either side of it now."""
    line, count, cell = flat(points), len(points), field.size.cell
    spacing = max(distances(line)[-1] / (count - 1), 1e-6 * body.leg)
    left = 1j * np.exp(1j * np.angle(blur(np.gradient(line), 1.5)))
    least, most = side_bounds(field, body, points, left)
    square = flight_directions(field, body, points)
    step_weights = np.where(square == 0, 1.0, _SQUARE)
    for end, way in zip((0, -1), ways, strict=True):
        if way:
            square[end], step_weights[end] = way / abs(way), 10 * _SQUARE
    rounded = _rounded_turns(line, square)
    step_weights[rounded != 0] = _ROUND
    steps = (square + rounded) * spacing
    # A step that is not told its way pulls only across the rod, or it would stretch the others.
    steps = np.where(steps == 0, _along_chords(line, steps != 0), steps)
    stiffness = (_BENDING * body.leg / (_SPACING * cell)) ** 2
    aside, touching = np.zeros(count), np.zeros(count, bool)
    for done in range(_CONTACT_ROUNDS):
        bound = clamp(aside, least, most)
        touches = _contacts(np.abs(bound - aside), touching, cell)
        if done and np.array_equal(touches, touching):
            break
        touching, weights = touches, np.where(touches, _CONTACT, 1e-5)
        weights[[0, -1]], bound[[0, -1]] = _PINNED, 0
        wanted = line + bound * left
        rod = fit(wanted, weights, steps=steps, step_weights=step_weights, stiffness=stiffness)
        aside = ((rod - line) * left.conj()).real
    return rod + (clamp(aside, least - cell, most + cell) - aside) * left


def _rounded_turns(line: Complexes, told: Complexes) -> Complexes:
    """Directions for the steps that turn sharply into or out of those that are `told`, or zero.

    Left to itself, the rod would shorten such a turn to a point.
    """
    angles, rounded = np.unwrap(np.angle(np.diff(line))), np.zeros(len(told), complex)
    for start, stop in runs(told == 0):
        if stop - start < 2 * _ARC:
            continue
        for edge, onwards in (start - 1, 1), (stop, -1):
            if 0 <= edge < len(told):
                arc = edge + onwards * np.arange(1, _ARC + 1)
                first = angles[edge] + np.angle(told[edge] / np.exp(1j * angles[edge]))
                last = angles[edge + onwards * np.arange(_ARC, min(3 * _ARC, stop - start))].mean()
                if abs(last - first) > _SHARP:
                    rounded[arc] = np.exp(1j * np.linspace(first, last, _ARC + 1)[1:])
    return rounded


def _contacts(beyond: Floats, touching: Bools, cell: float) -> Bools:
    """The contacts that still press, and each point that is farther out than its neighbours.

    Taking every point that is out of bounds would glue the rod to them.
    """
    peaks = beyond >= around(beyond, 2).max(-1)
    return (touching & (beyond > 0)) | (peaks & (beyond > 0.3 * cell))


def _along_chords(line: Complexes, told: Bools) -> Complexes:
    """Steps that are equal within each stretch that is not `told`, and add up to its chord."""
    steps = np.zeros(len(told), complex)
    for start, stop in runs(~told):
        steps[start:stop] = (line[stop] - line[start]) / (stop - start)
    return steps
