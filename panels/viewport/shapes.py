"""Flat shapes on the ground, as vertices. It needs no GPU."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Complexes, Floats
from ...core.ground import flat, raised
from ...core.routes.stroke import distances_along

Colour = tuple[float, float, float, float]

# Outlines around the origin that point along the real axis.
CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)
DIAMOND = np.array([1, 1j, -1, -1j])
ARROWHEAD = np.array([1, -0.7 + 0.75j, -0.3, -0.7 - 0.75j])
_HALF_SOLE = np.array([1, 0.94 + 0.11j, 0.8 + 0.19j, 0.55 + 0.21j, 0.15 + 0.14j, -0.15 + 0.15j])
_HALF_SOLE = np.append(_HALF_SOLE, -0.29 + 0.09j)
SOLE = np.concatenate([_HALF_SOLE, [-0.33], _HALF_SOLE[:0:-1].conj()])
_MOST_DASHES = 4000


class Shape(NamedTuple):
    vertices: Floats  # (n, 3): pairs for lines, triples for triangles
    colour: Colour
    width: float = 0.0  # of lines, in pixels; zero for triangles


def line(points: Floats, colour: Colour, width: float) -> Shape:
    return Shape(np.stack([points[:-1], points[1:]], 1).reshape(-1, 3), colour, width)


def dashes(points: Floats, dash: float, colour: Colour, width: float) -> Shape:
    if len(points) < 2:
        return Shape(np.zeros((0, 3)), colour, width)
    along = distances_along(points)
    ends = np.linspace(0, along[-1], 2 * min(int(along[-1] / dash / 2) + 1, _MOST_DASHES))
    return Shape(np.stack([np.interp(ends, along, axis) for axis in points.T], 1), colour, width)


def _placed(outline: Complexes, places: Floats, ways: Complexes | float) -> Floats:
    """(places, corners, 3). A way's length scales the outline."""
    turned = outline * np.broadcast_to(ways, len(places))[:, None]
    return raised(flat(places)[:, None] + turned, places[:, None, 2])


def filled(outline: Complexes, places: Floats, ways: Complexes | float, colour: Colour) -> Shape:
    fan = np.stack([0 * outline, outline, np.roll(outline, -1)], 1).ravel()
    return Shape(_placed(fan, places, ways).reshape(-1, 3), colour)


def outlined(
    outline: Complexes, places: Floats, ways: Complexes | float, colour: Colour, width: float
) -> Shape:
    edges = np.stack([outline, np.roll(outline, -1)], 1).ravel()
    return Shape(_placed(edges, places, ways).reshape(-1, 3), colour, width)
