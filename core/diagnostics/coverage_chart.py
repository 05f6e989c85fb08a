"""Paints a comparison of a library and a route as a square picture."""

from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats, clamp
from ..smoothing import blur
from .coverage import Comparison, Movement

PIXELS = 256
BACKGROUND, GRID, AXIS = (0.114, 0.114, 0.114), (0.2, 0.2, 0.2), (0.34, 0.34, 0.34)
CLIPS, MET, UNMET = (0.28, 0.52, 0.9), (1.0, 1.0, 1.0), (1.0, 0.3, 0.25)
_MARGIN = 10  # pixels
_TURN_STEP = np.pi / 2  # radians a second between grid lines
_CLIP_RADIUS, _ROUTE_RADIUS = 3.0, 1.2  # pixels


class Chart(NamedTuple):
    pixels: Floats  # (PIXELS, PIXELS, 4), the bottom row first
    top_speed: float
    top_turn_rate: float  # radians a second


def paint(comparison: Comparison, unit: float, *, by_direction: bool) -> Chart:
    """A chart of speed (up) against turn rate, or of speed (outwards) by direction of travel."""
    both = Movement(*map(np.append, comparison.supply, comparison.demand))
    fastest = max(unit * float(both.speed.max(initial=0)), 1e-6)
    power = 10.0 ** np.floor(np.log10(fastest / 5))
    step = float(next(power * digit for digit in (1, 2, 5, 10) if power * digit * 5 >= fastest))
    top = step * float(np.ceil(fastest / step))
    top_turn = _TURN_STEP * float(
        np.clip(np.ceil(np.abs(both.turn_rate).max(initial=0) / _TURN_STEP), 2, 4)
    )
    middle, reach = (PIXELS - 1) / 2, (PIXELS - 1) / 2 - _MARGIN

    def place(movement: Movement) -> Complexes:
        """From the middle, in pixels."""
        share = movement.speed * unit / top
        if by_direction:
            return reach * share * 1j * np.exp(1j * movement.direction)
        return reach * (-clamp(movement.turn_rate / top_turn, -1, 1) + 1j * (2 * share - 1))

    y, x = np.mgrid[:PIXELS, :PIXELS] - middle
    if by_direction:
        radius = np.hypot(x, y)
        inside = radius < reach + 1
        grid, axes = _lines(radius, reach * step / top), np.minimum(np.abs(x), np.abs(y))
    else:
        inside = np.maximum(np.abs(x), np.abs(y)) < reach + 1
        across = _lines(x, reach * _TURN_STEP / top_turn)
        grid = np.maximum(_lines(y + reach, 2 * reach * step / top), across)
        axes = np.minimum(np.abs(x), np.abs(y + reach))
    demand, met = comparison.demand, comparison.met
    pixels = np.empty((PIXELS, PIXELS, 4), np.float32)
    pixels[:] = (*BACKGROUND, 1)
    for colour, opacity in (
        (GRID, grid * inside),
        (AXIS, clamp(1.2 - axes, 0, 1) * inside),
        (CLIPS, _dots(place(comparison.supply), _CLIP_RADIUS, 0.45)),
        (MET, _dots(place(demand.pick(met)), _ROUTE_RADIUS, 2.0)),
        (UNMET, _dots(place(demand.pick(~met)), _ROUTE_RADIUS, 3.0)),
    ):
        pixels[..., :3] += (np.array(colour) - pixels[..., :3]) * opacity[..., None]
    return Chart(pixels, top, top_turn)


def _lines(distance: Floats, spacing: float) -> Floats:
    return clamp(1.2 - np.abs((distance + spacing / 2) % spacing - spacing / 2), 0, 1)


def _dots(places: Complexes, radius: float, strength: float) -> Floats:
    """Opacity that grows where dots pile up. One alone reaches about `strength`."""
    edges = np.arange(PIXELS + 1) - PIXELS / 2
    counts = np.histogram2d(places.imag, places.real, (edges, edges))[0]
    # The square root keeps a cycle, whose rows all fall on one pixel, from becoming a blot.
    density = blur(blur(np.sqrt(counts), radius).T, radius).T * 2 * np.pi * radius**2
    return 1 - np.exp(-strength * density)
