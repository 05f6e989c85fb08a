"""Turns a rough way into the curve that a person would walk: short, smooth and clear of things."""

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, clamp, runs
from ..ground import distances, flat, raised
from ..smoothing import blur, fit
from .body_size import BodySize
from .flights import flight_directions
from .height_field import NO_NODE, HeightField

_SPACING = 2.0  # cells between a curve's points
_SWAY = 9  # cells that a point may move sideways in one round
_ROUNDS, _CONTACT_ROUNDS = 7, 6
_BENDING = 0.7  # leg lengths over which a bend is spread
_CONTACT = 60.0  # weights, against one for a step's length: of keeping clear,
_SQUARE = 40.0  # of crossing stairs square on,
_PINNED = 1e6  # and of points that stay
_OPENING = 0.4  # clearance that is asked for with each unit of length from a tight end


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
    return float(rises[rises > field.size.cell].sum())


def pulled_straight(field: HeightField, points: Floats, room: float) -> Floats:
    """A polyline less the corners that can be cut with no loss of room and no more steps."""
    cell, along = field.size.cell, distances(flat(points))
    fine = evenly(points, cell)
    fine_nodes = floors_along(field, fine)
    stations = np.rint(along / max(along[-1], cell) * (len(fine) - 1)).astype(int)

    def is_clear(first: int, last: int) -> bool:
        old = slice(stations[first], stations[last] + 1)
        line = evenly(points[[first, last]], cell)
        heights = fine[old, 2]
        line[:, 2] = heights[np.linspace(0, len(heights) - 1, len(line)).astype(int)]
        nodes, had = floors_along(field, line), field.clearance[fine_nodes[old]]
        had = had[np.linspace(0, len(had) - 1, len(line)).astype(int)]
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
    parts = []
    for first, last in zip(kept, kept[1:], strict=False):
        part = evenly(points[[first, last]], cell)
        heights = fine[stations[first] : stations[last] + 1, 2]
        part[:, 2] = heights[np.linspace(0, len(heights) - 1, len(part)).astype(int)]
        parts.append(part)
    return np.concatenate(parts)


def relaxed(
    field: HeightField, body: BodySize, points: Floats, ways: tuple[complex, complex] = (0j, 0j)
) -> Floats:
    """A walkable polyline (points, 3) as an elastic rod that keeps clear of obstacles.

    Its ends stay. It leaves and reaches them along any `ways` that are not zero, room allowing.
    """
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
    line, count = flat(points), len(points)
    spacing = max(distances(line)[-1] / (count - 1), 1e-6 * body.leg)
    left = 1j * np.exp(1j * np.angle(blur(np.gradient(line), 1.5)))
    least, most = side_bounds(field, body, points, left)
    square = flight_directions(field, body, points)
    steps, step_weights = square * spacing, np.where(square == 0, 1.0, _SQUARE)
    for end, way in zip((0, -1), ways, strict=True):
        if way:
            steps[end], step_weights[end] = way / abs(way) * spacing, 10 * _SQUARE
    # A step that is not told its way pulls only across the rod, or it would stretch the others.
    steps = np.where(steps == 0, _along_chords(line, steps != 0), steps)
    stiffness = (_BENDING * body.leg / (_SPACING * field.size.cell)) ** 2
    aside, touching = np.zeros(count), np.zeros(count, bool)
    for turn in range(_CONTACT_ROUNDS):
        bound = clamp(aside, least, most)
        touches = bound != aside
        if turn and np.array_equal(touches, touching):
            break
        touching, weights = touches, np.where(touches, _CONTACT, 1e-4)
        weights[[0, -1]], bound[[0, -1]] = _PINNED, 0
        rod = fit(
            line + bound * left,
            weights,
            steps=steps,
            step_weights=step_weights,
            stiffness=stiffness,
        )
        aside = ((rod - line) * left.conj()).real
    cell = field.size.cell
    return rod + (clamp(aside, least - cell, most + cell) - aside) * left


def _along_chords(line: Complexes, told: Bools) -> Complexes:
    """Steps that are equal within each stretch that is not `told`, and add up to its chord."""
    steps = np.zeros(len(told), complex)
    for start, stop in runs(~told):
        steps[start:stop] = (line[stop] - line[start]) / (stop - start)
    return steps


def side_bounds(
    field: HeightField, body: BodySize, points: Floats, left: Complexes
) -> tuple[Floats, Floats]:
    """How far each point of a line must and may move along `left` to have the most room on offer."""
    cell, line = field.size.cell, flat(points)
    offsets = np.arange(-_SWAY, _SWAY + 1)
    probes = line[:, None] + left[:, None] * offsets * cell
    nodes = field.nodes_at(probes, points[:, 2, None], field.size.headroom / 2)
    clearance = np.abs(field.from_wall(probes, nodes))
    height = np.where(nodes == NO_NODE, points[:, 2, None], field.height[nodes])
    walls = (np.abs(np.diff(height)) > field.size.step) | (clearance[:, 1:] < 1.5 * cell) & (
        clearance[:, :-1] < 1.5 * cell
    ) & (np.abs(offsets[1:] - 0.5) > 2)
    clearance *= _with_middle(walls, np.full(len(line), _SWAY))

    along, here = distances(line), clearance[:, _SWAY]
    opening = np.minimum(here[0] + _OPENING * along, here[-1] + _OPENING * (along[-1] - along))
    wanted = np.minimum(np.minimum(opening, body.room), clearance.max(1) - 0.1 * cell)
    spare = clearance - wanted[:, None]
    enough = spare >= 0
    nearest = np.where(enough, np.abs(offsets), np.inf).argmin(1)
    free = _with_middle(enough[:, 1:] != enough[:, :-1], nearest)
    rows, last = np.arange(len(line)), len(offsets) - 1
    bounds = []
    for edge, outwards in (free.argmax(1), -1), (last - free[:, ::-1].argmax(1), 1):
        inner, outer = spare[rows, edge], spare[rows, np.clip(edge + outwards, 0, last)]
        beyond = np.where(outer < 0, inner / np.maximum(inner - outer, 1e-9 * cell), 0)
        bounds.append((offsets[edge] + outwards * beyond) * cell)
    return bounds[0], bounds[1]


def _with_middle(breaks: Bools, middle: Ints) -> Bools:
    """In each row, the entries that no break (rows, entries - 1) parts from a `middle` one."""
    stretch = np.pad(np.cumsum(breaks, 1), ((0, 0), (1, 0)))
    return stretch == stretch[np.arange(len(middle)), middle][:, None]
