"""Searches a height field for one body, on patches of cells rather than on the cells themselves."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, clamp
from .components import components
from .height_field import BLOCK, NO_NODE, HeightField

_SQUEEZE = 12.0  # what a way costs besides its length, as a share of that, with no room to spare
_POCKET = 9  # patches
_CLIMB = 4.0  # of length that each unit of height costs, up or down


@dataclass(frozen=True, eq=False)
class Patches:
    """A patch is the nodes of one block that the body fits on, and that are linked within it."""

    patch: Ints  # (nodes + 1,) -1 where it does not fit
    node: Ints  # (patches,) the one that stands for each
    position: Complexes  # (patches,)
    region: Ints  # (patches + 1,) the same for those with a way between them; the last is -1
    first_edge: Ints  # (patches + 1,)
    neighbour: Ints  # (edges,)
    cost: Floats  # (edges,)

    def region_of(self, nodes: Ints) -> Ints:
        return self.region[self.patch[nodes]]

    def fits(self, nodes: Ints) -> Bools:
        return self.patch[nodes] >= 0

    def is_roomy(self, nodes: Ints) -> Bools:
        """Whether the body fits, and not just in a pocket among furniture."""
        return self._sizes[self.region_of(nodes)] > _POCKET

    @cached_property
    def _sizes(self) -> Ints:
        return np.append(np.bincount(self.region[:-1]), 0)

    def between(self, start: int, end: int) -> Ints:
        """The nodes of the cheapest way between two nodes of one region, by A*."""
        first, last = int(self.patch[start]), int(self.patch[end])
        left = np.abs(self.position - self.position[last]).item
        spent, came_from, done, queue = {first: 0.0}, {first: first}, set(), [(0.0, first)]
        while (patch := heapq.heappop(queue)[1]) != last:
            if patch in done:
                continue
            done.add(patch)
            edges, so_far = slice(*self.first_edge[patch : patch + 2].tolist()), spent[patch]
            onwards = zip(self.neighbour[edges].tolist(), self.cost[edges].tolist(), strict=True)
            for other, cost in onwards:
                if so_far + cost < spent.get(other, np.inf):
                    spent[other], came_from[other] = so_far + cost, patch
                    heapq.heappush(queue, (so_far + cost + left(other), other))
        back = []
        while (patch := came_from[patch]) != first:
            back.append(patch)
        return np.array([start, *self.node[back[::-1]], end], int)


def find_patches(field: HeightField, radius: float, room: float) -> Patches:
    kept = field.clearance > radius
    x, y = np.divmod(field.column, field.grid.rows)
    block_x, block_y = x // BLOCK, y // BLOCK
    block, (first, second) = block_x * field.grid.rows + block_y, field.edges(kept)
    within = block.take(first) == block.take(second)
    label = components(len(kept), first[within], second[within])
    used = np.zeros(label.max() + 1, bool)
    used[label[kept]] = True
    patch = np.where(kept, (np.cumsum(used, dtype=np.int32) - 1).take(label), -1)
    count = int(used.sum())

    off_centre = np.abs(x - BLOCK * block_x - BLOCK // 2) + np.abs(y - BLOCK * block_y - BLOCK // 2)
    merit = np.minimum(field.clearance, room) / field.size.cell * 4 - off_centre
    nodes = np.flatnonzero(kept)
    nodes = nodes[np.argsort(merit[nodes].astype(np.int16), kind="stable")]
    node = np.full(count, NO_NODE)
    node[patch[nodes]] = nodes  # The last to be written is the best.

    first, second = first[~within], second[~within]
    first, second = _with_diagonals(patch[first], patch[second], x[first] != x[second], count)
    region = np.append(components(count, first, second), [-1])
    first, second = np.append(first, second), np.append(second, first)
    order = np.argsort(first, kind="stable")
    first, second = first[order], second[order]
    position, height = field.position(node), field.height[node]
    squeeze = clamp((room - field.clearance[node]) / max(room - radius, 1e-3 * room), 0, 1) ** 4
    cost = np.abs(position[first] - position[second])
    cost *= 1 + _SQUEEZE * (squeeze[first] + squeeze[second]) / 2
    climb = np.abs(height[first] - height[second])
    cost += _CLIMB * climb * (climb > field.size.step / 3)
    first_edge = np.searchsorted(first, np.arange(count + 1))
    return Patches(patch, node, position, region, first_edge, second, cost)


def _with_diagonals(first: Ints, second: Ints, along_x: Bools, count: int) -> tuple[Ints, Ints]:
    """Each edge once, and both diagonals of every square of four."""
    east, north = np.full((2, count + 1), -1)
    east[first[along_x]], north[first[~along_x]] = second[along_x], second[~along_x]
    square = np.flatnonzero((north[east] == east[north]) & (north[east] >= 0))
    # Neighbouring cells repeat an edge, and dropping those first leaves less to sort.
    edges = first.astype(np.int64) * count + second
    edges = np.unique(edges[np.diff(edges, prepend=-1) != 0])
    first, second = np.divmod(edges, max(count, 1))
    return (
        np.concatenate([first, square, east[square]]),
        np.concatenate([second, north[east[square]], north[square]]),
    )


def way_out(field: HeightField, node: int, wanted: Callable[[Ints], Bools], reach: float) -> Ints:
    """The nodes along links from one to the nearest `wanted`. Empty if none is within `reach`."""
    came_from, front = {node: node}, [node]
    for _ in range(int(1.5 * reach / field.size.cell) + 1):
        nodes = np.array(front, int)
        if len(found := nodes[wanted(nodes)]):
            gaps = np.abs(field.position(found) - field.position(np.array(node)))
            back = [int(found[gaps.argmin()])]
            while back[-1] != node:
                back.append(came_from[back[-1]])
            return np.array(back[::-1])
        before, front = front, []
        for each, linked in zip(before, field.links[:, before].T.tolist(), strict=True):
            for other in linked:
                if other != NO_NODE and other not in came_from:
                    came_from[other] = each
                    front.append(other)
    return np.zeros(0, int)
