"""A layered height field: every cell of a grid with the floors that a body could stand on there.

A node is one floor in one cell. Arrays over nodes have an extra last entry for `NO_NODE`, so that
looking up a missing node needs no test. The grid is fixed in the world, whatever the set's bounds.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints
from ..errors import MotionMatchingError
from ..ground import flat
from ..limits import LARGEST_SET_CELLS, LARGEST_SET_FRAGMENTS
from .body_size import BodySize
from .components import components
from .triangles import Fragments, Triangles, covered_cells, in_cells, parts_of, picked, rasterise

NO_NODE = -1
SIDES = np.array([1, 1j, -1, -1j], np.complex64)  # the order of a node's links
BLOCK = 5  # cells along the side of the blocks that are searched
_CELLS_IN_A_LEG = 14
_FARTHEST_WALL = 21  # cells: clearance is measured up to here
_LADDER = 1.4  # steps of height within three cells, beyond which treads are too short for a foot
_SIZE_GRADE = 1.04  # bodies whose sizes round alike, in steps of this ratio, share a field
_PART = 40_000  # fragments at a time, so that the work stays in the processor's cache


class FieldSize(NamedTuple):
    """All that a field depends on besides its triangles, in scene units."""

    cell: float
    step: float
    headroom: float

    @property
    def riser(self) -> float:
        """The least height between neighbouring cells that is a step. No walkable slope has it."""
        return 1.1 * self.cell


def field_size(body: BodySize) -> FieldSize:
    sizes = np.array([body.leg / _CELLS_IN_A_LEG, body.step, body.height])
    return FieldSize(*(_SIZE_GRADE ** np.rint(np.log(sizes) / np.log(_SIZE_GRADE))).tolist())


class Grid(NamedTuple):
    corner: complex  # of the first cell, in whole cells from the world's origin
    cell: float
    columns: int
    rows: int

    def cell_of(self, position: Complexes) -> Ints:
        """The cells of some places. The outermost, which are empty, stand for all beyond."""
        local = position / self.cell - self.corner
        x = np.minimum(np.maximum(local.real, 0), self.columns - 1).astype(int)
        return x * self.rows + np.minimum(np.maximum(local.imag, 0), self.rows - 1).astype(int)

    def centre(self, index: Ints) -> Complexes:
        x, y = np.divmod(index, self.rows)
        return self.cell * (self.corner + x + 0.5 + 1j * (y + 0.5))


@dataclass(frozen=True, eq=False)
class HeightField:
    triangles: Triangles
    size: FieldSize
    grid: Grid
    first_node: Ints  # (cells + 1,) a cell's nodes run up to the next cell's, from the lowest
    first_triangle: Ints  # (cells + 1,) the same for `cell_triangles`
    cell_triangles: Ints
    column: Ints  # (nodes + 1,) the cell
    height: Floats  # (nodes + 1,)
    links: Ints  # (4, nodes + 1) the node that a step to each of the `SIDES` leads to
    to_wall: Complexes  # (nodes + 1,) to the nearest cell that cannot be stepped on, in cells

    @cached_property
    def clearance(self) -> Floats:
        return np.abs(self.to_wall) * np.float32(self.size.cell)

    @cached_property
    def lowest_linked(self) -> Floats:
        """For each node, the height of the lowest floor that links lead to."""
        label = components(len(self.height), *self.edges(self.height < np.inf))
        lowest, downwards = np.empty(label.max() + 1), np.argsort(-self.height)
        lowest[label[downwards]] = self.height[downwards]
        return lowest.astype(np.float32)[label]

    def edges(self, kept: Bools) -> tuple[Ints, Ints]:
        """Each link between two kept nodes, once."""
        onward = self.links[:2]
        both = kept & picked(kept, onward)
        return np.concatenate([np.flatnonzero(side) for side in both]), onward[both]

    def position(self, nodes: Ints) -> Complexes:
        return self.grid.centre(self.column[nodes])

    def nodes_at(self, position: Complexes, height: Floats | float, reach: float) -> Ints:
        """The floor of each place that is nearest to a height, if that is within `reach`."""
        cell = self.grid.cell_of(position)
        node, end = self.first_node[cell], self.first_node[cell + 1]
        best, least = np.full(np.shape(cell), NO_NODE), np.array(reach)
        while (there := node < end).any():
            gap = np.abs(self.height[node * there] - height)
            nearer = there & (gap < least)
            best, least, node = np.where(nearer, node, best), np.where(nearer, gap, least), node + 1
        return best

    def nodes_following(self, points: Floats) -> Ints:
        """The nodes under a track (points, 3), each a step from the last where there is one.

        Its heights count only at its start, and where it finds no such floor.
        """
        cells, reach = self.grid.cell_of(flat(points)), 1.3 * self.size.step
        firsts, ends = self.first_node[cells].tolist(), self.first_node[cells + 1].tolist()
        nodes, height = self.nodes_at(flat(points), points[:, 2], reach).tolist(), self.height.item
        floor = float(points[0, 2])
        for at, layers in enumerate(map(range, firsts, ends)):
            node = next((each for each in layers if abs(height(each) - floor) < reach), nodes[at])
            nodes[at], floor = node, floor if node == NO_NODE else height(node)
        return np.array(nodes)

    def nodes_around(self, place: complex, reach: float) -> Ints:
        """The nodes of every floor in a square that reaches this far from a place."""
        steps = np.arange(-int(reach / self.size.cell), int(reach / self.size.cell) + 1)
        cells = self.grid.cell_of(place + self.size.cell * (steps[:, None] + 1j * steps).ravel())
        at, layer = parts_of(self.first_node[cells + 1] - self.first_node[cells])
        return self.first_node[cells[at]] + layer

    def from_wall(self, position: Complexes, nodes: Ints) -> Complexes:
        """To places on some nodes from the nearest obstacle or edge. Zero for `NO_NODE`."""
        wall = self.position(nodes) + self.to_wall[nodes] * self.size.cell
        return np.where(nodes == NO_NODE, 0, position - wall)

    def triangles_in(self, cells: Ints) -> tuple[Ints, Ints]:
        """The triangles that cover some cells, after the index of the cell that each is for."""
        at, place = parts_of(self.first_triangle[cells + 1] - self.first_triangle[cells])
        return at, self.cell_triangles[self.first_triangle[cells[at]] + place]


def build_field(triangles: Triangles, size: FieldSize, name: str, unit: float = 1.0) -> HeightField:
    """`name` is the set's and `unit` the metres in a scene unit, for refusing one too large."""
    grid = _grid_over(triangles, size.cell, name, unit)
    points = in_cells(triangles, grid.corner * size.cell, size.cell)
    if covered_cells(points, triangles.corners) > LARGEST_SET_FRAGMENTS:
        most = LARGEST_SET_FRAGMENTS * (size.cell * unit) ** 2
        raise MotionMatchingError(
            f'The faces of the environment "{name}" cover more than {most:,.0f} m² in all, which '
            "is the limit for this character. Leave out what it will not come near."
        )
    fragments = rasterise(points, triangles.corners, grid.rows)
    order, first_triangle = _upwards(fragments), _firsts(fragments.column, grid)
    floors = [_floors(fragments, part, size) for part in _whole_cells(order, first_triangle)]
    column, height, ceiling = map(np.concatenate, zip(*floors, strict=True))
    first_node = _firsts(column, grid)
    column, height = np.append(column, np.int32(0)), np.append(height, np.float32(np.inf))
    links = _links(column, height, ceiling, first_node, grid.rows, size)
    in_cell, to_wall = picked(fragments.triangle, order), _to_walls(links)
    return HeightField(
        triangles, size, grid, first_node, first_triangle, in_cell, column, height, links, to_wall
    )


def _grid_over(triangles: Triangles, cell: float, name: str, unit: float) -> Grid:
    ground, block = triangles.points.T[:2], BLOCK * cell
    low, high = (np.array([pick(axis) for axis in ground], float) for pick in (np.min, np.max))
    corner = (np.floor(low / block) - 1) * BLOCK
    columns, rows = ((np.floor(high / block) + 2) * BLOCK - corner).tolist()
    if columns * rows > LARGEST_SET_CELLS:
        places = flat(triangles.points[triangles.corners[:, 0]])
        middle = complex(np.median(places.real), np.median(places.imag))
        farthest = triangles.name_of(int(np.abs(places - middle).argmax()))
        (width, depth), most = (high - low) * unit, np.sqrt(LARGEST_SET_CELLS) * cell * unit
        raise MotionMatchingError(
            f'The environment "{name}" spans {width:.0f} by {depth:.0f} m; the limit for this '
            f'character is {most:.0f} by {most:.0f}, or the same area. "{farthest}" reaches '
            "farthest: make it smaller, or leave it out."
        )
    return Grid(complex(*corner), cell, int(columns), int(rows))


def _firsts(column: Ints, grid: Grid) -> Ints:
    """Where each cell's entries start, once they are sorted by cell."""
    firsts = np.zeros(grid.columns * grid.rows + 1, np.int32)
    np.cumsum(np.bincount(column, minlength=len(firsts) - 1), out=firsts[1:])
    return firsts


def _upwards(fragments: Fragments) -> Ints:
    """Their order by cell, and upwards in each. Sorting packed numbers is faster than `argsort`."""
    column, low = fragments.column, fragments.low
    index_bits = len(column).bit_length()
    height_bits = min(63 - index_bits - int(column.max()).bit_length(), 22)
    lowest, keys = low.min(), np.arange(len(column))
    scale = (2**height_bits - 2) / (float(low.max() - lowest) + 1)
    for start in range(0, len(keys), _PART):
        part = slice(start, start + _PART)
        heights = ((low[part] - lowest) * scale).astype(np.int64)
        keys[part] |= (column[part].astype(np.int64) << height_bits | heights) << index_bits
    keys.sort(kind="stable")  # This kind gains by the runs that neighbouring faces make.
    keys &= 2**index_bits - 1
    return keys


def _whole_cells(order: Ints, firsts: Ints) -> list[Ints]:
    """An order of fragments in parts, cut only where a cell starts."""
    cuts = firsts[np.searchsorted(firsts, np.arange(_PART, len(order), _PART, dtype=firsts.dtype))]
    return [part for part in np.split(order, cuts) if len(part)]


def _floors(fragments: Fragments, order: Ints, size: FieldSize) -> tuple[Ints, Floats, Floats]:
    """The cell, height and ceiling of each top that is level and has headroom above it."""
    column, low, high, level = (picked(values, order) for values in fragments[:4])
    # Each cell's heights are lifted above the last's, so one running maximum serves them all.
    lift = (column - column[0]) * (float(high.max() - low.min()) + 2 * size.headroom / size.cell)
    reached = np.maximum.accumulate(lift + high)
    parted = np.flatnonzero(lift[1:] + low[1:] - reached[:-1] > size.headroom / size.cell)
    starts, ends = np.append(0, parted + 1), np.append(parted, -1)
    top = (reached[ends] - lift[ends]).astype(np.float32)
    # A bevel or a lip a little above a level face does not spoil it.
    level_top = np.maximum.reduceat(np.where(level, high, np.float32(-np.inf)), starts)
    column, bottom = column[starts], low[starts]
    ceiling = np.append(np.where(column[1:] == column[:-1], bottom[1:], np.inf), [np.inf])
    kept, cell = top - level_top <= size.step / size.cell, np.float32(size.cell)
    return column[kept], top[kept] * cell, ceiling[kept].astype(np.float32) * cell


def _links(
    column: Ints, height: Floats, ceiling: Floats, first_node: Ints, rows: int, size: FieldSize
) -> Ints:
    links = np.full((4, len(column)), NO_NODE, np.int32)
    for side, stride in enumerate((rows, 1)):
        node, cells = np.arange(len(ceiling)), column[:-1].astype(int) + stride
        other, end = picked(first_node, cells).astype(int), picked(first_node, cells + 1)
        ahead, behind = links[side], links[side + 2]
        there = other < end
        while len(node := node[there]):
            other, end = other[there], end[there]
            here, beside = picked(height, node), picked(height, other)
            roof = np.minimum(picked(ceiling, node), picked(ceiling, other))
            gap = roof - np.maximum(here, beside)
            fits = (np.abs(beside - here) <= size.step) & (gap >= size.headroom)
            first, second = node[fits], other[fits]
            ahead[first], behind[second] = second, first
            other += 1
            there = ~fits & (other < end)
        beyond = picked(ahead, ahead)
        node = np.flatnonzero((behind != NO_NODE) & (beyond != NO_NODE))
        climb = np.abs(picked(height, beyond[node]) - picked(height, behind[node]))
        node = node[climb > _LADDER * size.step]
        behind[ahead[node]], ahead[node] = NO_NODE, NO_NODE
    return links


def _to_walls(links: Ints) -> Complexes:
    """Spreads each missing link's cell along the links, for as long as it is the nearest."""
    to_wall = np.full(links.shape[1], _FARTHEST_WALL, np.complex64)
    for side, linked in zip(SIDES, links, strict=True):
        to_wall[linked == NO_NODE] = side
    to_wall[NO_NODE] = 0
    distance = np.abs(to_wall)
    changed = distance == 1
    while len(front := np.flatnonzero(changed)):
        changed[front] = False
        for side, linked in zip(SIDES, links, strict=True):
            node, offered = picked(linked, front), picked(to_wall, front) - side
            length = np.abs(offered)
            nearer = np.flatnonzero(length < picked(distance, node))
            node = picked(node, nearer).astype(int)
            to_wall[node], distance[node] = picked(offered, nearer), picked(length, nearer)
            changed[node] = True
    return to_wall
