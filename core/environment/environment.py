"""A set as one body meets it. Points are (..., 3) in the world; heights say on which floor."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints
from ..errors import MotionMatchingError
from ..ground import flat, raised
from . import curves, surfaces
from .body_size import BodySize
from .height_field import NO_NODE, HeightField
from .search import Patches, find_patches, way_out

# In leg lengths.
_TIGHT_SPOT = 1.5  # the longest way out of a place where the body does not fit
_OFF_THE_FLOOR = 2.0  # from a start to the nearest floor
_AS_NEAR = 0.5  # farther than the nearest point

_HEIGHT_COUNTS = 3.0  # times as much as distance along the ground, in finding the nearest point
_KEPT_WAYS = 256


class Way(NamedTuple):
    points: Floats  # (points, 3) on the floor, about a seventh of a leg apart
    arrives: bool  # or else it ends at the nearest point that the body can reach
    obstacle: str = ""  # what keeps it from arriving, such as '"Wall" is in the way'


@dataclass(frozen=True, eq=False)
class Environment:
    field: HeightField
    body: BodySize
    name: str = ""
    _ways: dict[object, Way] = dataclasses.field(default_factory=dict)

    @cached_property
    def patches(self) -> Patches:
        return find_patches(self.field, self.body.radius, self.body.room)

    def heights(self, points: Floats) -> Floats:
        """A `Terrain`: the exact floor at points (n, 3), or their own height if there is none."""
        return surfaces.floor_heights(self.field, points)

    def nodes(self, points: Floats) -> Ints:
        return self.field.nodes_at(flat(points), points[..., 2], 1.5 * self.field.size.step)

    def clearance(self, points: Floats) -> tuple[Floats, Complexes]:
        """The distance to the nearest obstacle or edge, and the unit direction away from it.

        Distances stop growing at 1.5 leg lengths. Both are zero in an obstacle and off the floor.
        """
        away = self.field.from_wall(flat(points), self.nodes(points))
        return np.abs(away), away / (np.abs(away) + 1e-9 * self.body.leg)

    def regions(self, points: Floats) -> Ints:
        """The same number for points with a way between them; -1 where the body does not fit."""
        return self.patches.region_of(self.nodes(points))

    def way(
        self,
        start: Floats,
        end: Floats,
        *,
        ways: tuple[complex, complex] = (0j, 0j),
        squeeze: bool = False,
    ) -> Way:
        """A smooth way between two points, which may float above their floors.

        It leaves and arrives along any `ways` that are not zero. With `squeeze` it goes on into a
        place where the body does not fit, such as up to a chair.
        """
        way = self.rough_way(start, end, squeeze=squeeze)
        ways = ways[0], ways[1] * way.arrives
        return self._remembered(
            (start.tobytes(), end.tobytes(), squeeze, ways),
            lambda: way._replace(points=curves.relaxed(self.field, self.body, way.points, ways)),
        )

    def _remembered(self, inputs: object, find: Callable[[], Way]) -> Way:
        """One take asks for the same ways several times, and the next for most of them again."""
        if inputs not in self._ways:
            if len(self._ways) > _KEPT_WAYS:
                del self._ways[next(iter(self._ways))]
            self._ways[inputs] = find()
        return self._ways[inputs]

    def rough_way(self, start: Floats, end: Floats, *, squeeze: bool = False) -> Way:
        """A `way` of straight lines."""
        inputs = start.tobytes(), end.tobytes(), squeeze
        return self._remembered(inputs, lambda: self._search(start, end, squeeze))

    def _search(self, start: Floats, end: Floats, squeeze: bool) -> Way:
        field, patches = self.field, self.patches
        start, end, out = self.on_floor(start), self.on_floor(end), self._way_out(start)
        if not len(out):
            return Way(np.array([start, start]), False, "it has no floor to stand on")
        if (line := self.straight_way(start, end, self.body.room)) is not None:
            return Way(line, True)
        reachable = patches.region_of(np.array(out[-1]))
        back = self._way_in(end, int(reachable), squeeze)
        arrives = bool(len(back))
        back = back if arrives else np.array([self._nearest(end, out[-1])])
        nodes = np.concatenate([out[:-1], patches.between(out[-1], back[-1]), back[-2::-1]])
        points = raised(field.position(nodes), field.height[nodes])
        points = np.concatenate([[start], points[1:-1], [end] if arrives else points[-1:]])
        points = curves.pulled_straight(field, points, self.body.room)
        return Way(points, arrives, "" if arrives else self.obstacle(points[-1], end))

    def check_floor(self, start: Floats) -> None:
        """Refuse a start from which no way can be found."""
        if self.region_near(start) < 0:
            x, y, z = start
            raise MotionMatchingError(
                f'The environment "{self.name}" has no floor with room to stand at ({x:.1f}, '
                f"{y:.1f}, {z:.1f}), where the take starts. Add a floor to it, or start elsewhere."
            )

    def on_floor(self, point: Floats) -> Floats:
        """A point dropped on to its floor, or lifted out of the stairs or hill that it is in."""
        return np.append(point[:2], surfaces.floor_meant(self.field, point))

    def floors_along(self, points: Floats) -> Floats:
        """The exact heights under a track (points, 3) that goes on from its first floor."""
        nodes = self.field.nodes_following(np.vstack([self.on_floor(points[0]), points[1:]]))
        known = np.maximum.accumulate(np.arange(len(nodes)) * (nodes != NO_NODE))
        rough = np.where(nodes[known] == NO_NODE, points[:, 2], self.field.height[nodes[known]])
        return self.heights(raised(flat(points), rough - self.field.size.step / 2))

    def straight_way(self, start: Floats, end: Floats, clearance: float) -> Floats | None:
        """The line between two points on their floors, if it has this clearance and no steps."""
        field = self.field
        line = np.linspace(start, end, int(abs(flat(end - start)) / field.size.cell) + 2)
        nodes = self.nodes(line)
        if curves.blocked(field, nodes, clearance).any() or curves.climb_along(field, nodes):
            return None
        return raised(flat(line), field.height[nodes])

    def region_near(self, point: Floats) -> int:
        """The region that a body at a point walks in, even if it stands in a tight spot; or -1."""
        out = self._way_out(point)
        return int(self.patches.region_of(out[-1])) if len(out) else -1

    def _node_under(self, point: Floats) -> int:
        """For a point on its floor. One within a low seat has none, rather than the seat's top."""
        node = int(self.nodes(point))
        return NO_NODE if self.field.height[node] > point[2] + self.field.size.step else node

    def _way_out(self, start: Floats) -> Ints:
        """Nodes from a start to where the body fits, and if possible has somewhere to go."""
        patches, start, leg = self.patches, self.on_floor(start), self.body.leg
        for wanted in patches.is_roomy, patches.fits:
            if len(out := way_out(self.field, self._node_under(start), wanted, _TIGHT_SPOT * leg)):
                return out
        return self._leap(start, patches.fits, _OFF_THE_FLOOR * leg)

    def _way_in(self, end: Floats, region: int, squeeze: bool) -> Ints:
        """Nodes from an end back to where the body fits in a region, if it can get there."""

        def wanted(nodes: Ints) -> Bools:
            return self.patches.region_of(nodes) == region

        node, reach = self._node_under(end), _TIGHT_SPOT * self.body.leg
        if squeeze and node == NO_NODE:
            return self._leap(end, wanted, reach / 2)
        return way_out(self.field, node, wanted, reach if squeeze else self.body.radius / 2)

    def _leap(self, point: Floats, wanted: Callable[[Ints], Bools], reach: float) -> Ints:
        """The nearest wanted node within reach of a point that has no floor, as a way to it."""
        field = self.field
        nodes = field.nodes_around(complex(flat(point)), reach)
        nodes = nodes[wanted(nodes) & (np.abs(field.height[nodes] - point[2]) < self.body.leg)]
        level = np.abs(field.height[nodes] - point[2]) <= field.size.step
        nodes = nodes[level] if level.any() else nodes  # and not the top of what it is in
        return nodes[[self._gaps(nodes, point).argmin()] * 2] if len(nodes) else nodes

    def _gaps(self, nodes: Ints, point: Floats) -> Floats:
        # What is on a table belongs to the floor that the table stands on.
        rise = np.abs(self.field.height[nodes] - point[2]) - 0.7 * self.body.height
        rise = _HEIGHT_COUNTS * np.maximum(rise, 0)
        return np.abs(self.field.position(nodes) - flat(point)) + rise

    def _nearest(self, point: Floats, start: int) -> int:
        """Where to stop short of a point: near it, on the start's side, with room to stand."""
        field, patches = self.field, self.patches
        region = patches.region_of(np.array(start))
        nodes = patches.node[patches.region[:-1] == region]
        gaps = self._gaps(nodes, point)
        near = gaps < gaps.min() + _AS_NEAR * self.body.leg
        walks = np.abs(field.position(nodes[near]) - field.position(np.array(start)))
        node = nodes[near][(gaps[near] + walks / 2).argmin()]
        nodes = field.nodes_around(complex(field.position(node)), _AS_NEAR * self.body.leg)
        nodes = nodes[patches.region_of(nodes) == region]
        cramped = np.maximum(self.body.berth - field.clearance[nodes], 0)
        return int(nodes[(self._gaps(nodes, point) + 2 * cramped).argmin()])

    def obstacle(self, here: Floats, aim: Floats) -> str:
        """What keeps a body from going straight on to an aim, as a clause."""
        field, (cell, step, headroom) = self.field, self.field.size
        line = curves.evenly(np.array([here, np.append(aim[:2], here[2])]), cell)
        nodes = self.nodes(line)
        stopped = np.flatnonzero(curves.blocked(field, nodes, self.body.radius))
        if not len(stopped):
            name = surfaces.object_at(field, complex(flat(aim)), aim[2] - step, aim[2] + step)
            return f'no stairs or ramp lead to "{name}"' if name else "there is no floor there"
        at = stopped[0]
        place, floor = complex(flat(line[at])), here[2]
        wall = place - complex(field.from_wall(np.array(place), nodes[at]))
        if name := surfaces.object_at(field, wall, floor + step, floor + headroom):
            return f'"{name}" is in the way'
        name = surfaces.object_at(field, wall, floor - step, floor + step)
        return f'"{name}" ends there' if name else "the floor ends there"
