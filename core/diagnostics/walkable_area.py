"""The floor that a body can walk on, as few rectangles."""

import numpy as np

from ..arrays import Floats
from ..environment.components import components
from ..environment.environment import Environment
from ..environment.height_field import NO_NODE
from ..ground import raised

_LEVELS = 4  # heights in a cell's size: neighbours on one level share a rectangle


def walkable_rectangles(environment: Environment, region: int) -> Floats:
    """Corners (rectangles, 4, 3) that cover where the body's middle can be in a region."""
    field, cell = environment.field, environment.field.size.cell
    nodes = np.flatnonzero(environment.patches.region_of(np.arange(len(field.height))) == region)
    if region < 0 or not len(nodes):
        return np.zeros((0, 4, 3))
    index = np.full(len(field.height), NO_NODE)
    index[nodes] = np.arange(len(nodes))
    level, following = np.ceil(field.height[nodes] / cell * _LEVELS), index[field.links[1, nodes]]
    joined = np.flatnonzero((following != NO_NODE) & (level == level[following]))
    strip = components(len(nodes), joined, following[joined])
    first, last = np.empty((2, strip.max() + 1), int)
    first[strip[::-1]], last[strip] = nodes[::-1], nodes
    corners = field.position(np.stack([first, first, last, last], 1))
    corners += cell / 2 * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    return raised(corners, np.maximum(field.height[first], field.height[last])[:, None])
