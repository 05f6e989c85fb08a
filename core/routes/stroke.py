"""Fits a Bezier curve with few points to a stroke drawn by hand."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, length
from ..errors import MotionMatchingError
from ..smoothing import blur

_SAMPLES = 240
_TREMBLE = 1.5  # samples over which a hand's jitter is averaged
_CLOSEST_KNOTS = 4  # samples
_END_WEIGHT = 1e6


class Bezier(NamedTuple):
    """Each is (points, 3). A point's handles lie on one line."""

    points: Floats
    before: Floats
    after: Floats


def distances_along(points: Floats) -> Floats:
    return np.concatenate([[0], np.cumsum(length(np.diff(points, axis=0)))])


def fit_stroke(stroke: Floats, tolerance: float) -> Bezier:
    """A smooth curve from a stroke's (n, 3) first point to its last, within about `tolerance`."""
    along = distances_along(stroke)
    if not along[-1] > 2 * tolerance:
        raise MotionMatchingError("The stroke is too short for a path. Drag further.")
    even = np.linspace(0, along[-1], _SAMPLES)
    samples = np.stack([np.interp(even, along, axis) for axis in stroke.T], 1)
    samples = blur(samples, _TREMBLE, extend=True)
    samples[[0, -1]] = stroke[[0, -1]]

    knots = np.array([0, _SAMPLES - 1])
    while True:
        errors = np.maximum.reduceat(_fit(samples, knots)[1], knots[:-1])
        errors[np.diff(knots) < 2 * _CLOSEST_KNOTS] = 0
        if errors.max() < tolerance:
            break
        at = int(errors.argmax()) + 1
        knots = np.insert(knots, at, (knots[at - 1] + knots[at]) // 2)
        for near in (at, at - 1, at + 1):
            knots = _slid(samples, knots, near)
    # An early knot is often made needless by later ones.
    for knot in knots[1:-1]:
        if _fit(samples, knots[knots != knot])[1].max() < tolerance:
            knots = knots[knots != knot]

    points, tangents = np.split(_fit(samples, knots)[0], 2)
    spans = np.pad(np.diff(knots), 1, "edge")[:, None] / 3
    return Bezier(points, points - tangents * spans[:-1], points + tangents * spans[1:])


def _slid(samples: Floats, knots: Ints, index: int) -> Ints:
    """The knots with an inner one moved to where the curve fits best."""
    if not 0 < index < len(knots) - 1:
        return knots
    places = np.linspace(knots[index - 1] + _CLOSEST_KNOTS, knots[index + 1] - _CLOSEST_KNOTS, 9)
    trials = np.tile(knots, (len(places) + 1, 1))
    trials[1:, index] = np.rint(places)
    return min(trials, key=lambda trial: np.square(_fit(samples, trial)[1]).sum())


def _fit(samples: Floats, knots: Ints) -> tuple[Floats, Floats]:
    """The best Hermite spline (points, then tangents), and each sample's distance from it."""
    rows, count = np.arange(len(samples)), len(knots)
    segment = np.minimum(np.searchsorted(knots, rows, "right") - 1, count - 2)
    span = np.diff(knots)[segment]
    share = (rows - knots[segment]) / span
    basis = np.zeros((len(samples), 2 * count))
    basis[rows, segment + 1] = share**2 * (3 - 2 * share)
    basis[rows, segment] = 1 - basis[rows, segment + 1]
    basis[rows, count + segment] = span * share * (1 - share) ** 2
    basis[rows, count + segment + 1] = span * share**2 * (share - 1)
    weights = np.ones((len(samples), 1))
    weights[[0, -1]] = _END_WEIGHT
    solution = np.linalg.solve(basis.T @ (basis * weights), basis.T @ (samples * weights))
    return solution, length(basis @ solution - samples)
