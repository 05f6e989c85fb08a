"""Exact springs and lags: any way of dividing the time gives the same result."""

import numpy as np

from .arrays import Floats

_HALVING = 1.6783469900166605  # (1 + x) * exp(-x) = 1/2


def decay(
    offset: Floats, velocity: Floats, halflife: Floats | float, seconds: Floats | float
) -> tuple[Floats, Floats]:
    """An offset and its velocity after a time on a critically damped spring to zero."""
    stiffness = _HALVING / halflife
    fade = np.exp(-stiffness * seconds)
    push = (velocity + offset * stiffness) * seconds
    return (offset + push) * fade, (velocity - push * stiffness) * fade


def remaining(halflife: Floats | float, seconds: Floats | float) -> Floats:
    """The share of a gap that a first-order lag has left after a time."""
    return np.exp2(-seconds / halflife)


def lag_distance(
    velocity: Floats, goal: Floats, halflife: Floats | float, seconds: Floats | float
) -> Floats:
    """The distance covered in `seconds` while `velocity` approaches `goal` by a first-order lag."""
    memory = halflife / np.log(2) * (1 - remaining(halflife, seconds))
    return goal * seconds + (velocity - goal) * memory
