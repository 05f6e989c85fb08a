"""Smooth curves over frames: a blur, and a least-squares fit that is linear in their length."""

from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np

from .arrays import TINY, Floats, clamp

_FIRM = 100.0  # times its stiffness, with which a floor holds a curve up
_TOUCH_ROUNDS = 20


def blur(values: Floats, spread: float, *, extend: bool = False) -> Floats:
    """A Gaussian blur along the first axis; `spread` is its deviation in frames.

    Past the ends the values hold or, with `extend`, carry on in the direction they have.
    """
    reach = ceil(3 * spread)
    if reach < 1 or len(values) < 2:
        return values
    padded = _extended(values, reach) if extend else _held(values, reach)
    return _windows(np.ascontiguousarray(padded), reach) @ _bell(float(spread), reach)


@lru_cache(maxsize=256)
def _bell(spread: float, reach: int) -> Floats:
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / spread) ** 2)
    return weights / weights.sum()


def _held(values: Floats, reach: int) -> Floats:
    """With the first frame and the last each repeated `reach` more times."""
    return values.take(np.arange(-reach, len(values) + reach), axis=0, mode="clip")


def _extended(values: Floats, reach: int) -> Floats:
    """With `reach` more frames at each end, mirrored through the end's own value."""
    if reach >= len(values):
        return _extended(_extended(values, len(values) - 1), reach - len(values) + 1)
    before, after = values[reach:0:-1], values[-2 : -2 - reach : -1]
    return np.concatenate([2 * values[:1] - before, values, 2 * values[-1:] - after])


def around(values: Floats, reach: int) -> Floats:
    """Each frame's neighbours within `reach`, on a new last axis. Past the ends the values hold."""
    # Neighbours that lie side by side in memory are far quicker to reduce.
    return _windows(np.asfortranarray(_held(values, reach)), reach)


def _windows(padded: Floats, reach: int) -> Floats:
    shape = len(padded) - 2 * reach, *padded.shape[1:], 2 * reach + 1
    return np.ndarray(shape, padded.dtype, padded, 0, (*padded.strides, padded.strides[0]))


def fit(
    values: Floats,
    value_weights: Floats | float,
    *,
    steps: Floats | float = 0.0,
    step_weights: Floats | float = 0.0,
    stiffness: Floats | float = 0.0,
) -> Floats:
    """The curve (frames, ...) that comes closest to wanted values and frame-to-frame steps.

    It minimises the weighted squares of its distance from `values`, of its steps' distance from
    `steps` (frames - 1, ...), and of its second differences (`stiffness`, frames - 2).
    Values and steps may be complex.
    """
    frames, shape = len(values), values.shape
    # Both are zero past the ends, so that every frame's equation has the same terms.
    pull, bend = np.zeros((frames + 1, *shape[1:])), np.zeros((frames + 2, *shape[1:]))
    pull[1:-1], bend[2:-2] = step_weights, stiffness
    pushes = np.zeros(pull.shape, np.result_type(values, steps, float))
    pushes[1:-1] = pull[1:-1] * steps
    equations = (
        bend[:-2],
        -pull[:-1] - 2 * (bend[:-2] + bend[1:-1]),
        value_weights + TINY + pull[:-1] + pull[1:] + bend[:-2] + 4 * bend[1:-1] + bend[2:],
        value_weights * values + pushes[:-1] - pushes[1:],
    )
    columns = (part.reshape(frames, -1).T.tolist() for part in equations)
    return np.array(list(map(_solve_banded, *columns)), pushes.dtype).T.reshape(shape).copy()


def _solve_banded(
    far: list[float], near: list[float], diagonal: list[float], wanted: list[Any]
) -> list[Any]:
    """A symmetric five-band system, from the entries of each row up to its diagonal.

    Each row needs the two before it, so this is quicker in plain numbers than in arrays.
    """
    pivot = older_pivot = 1.0
    factor = side = older_side = 0.0
    rows = []
    for outer, inner, middle, value in zip(far, near, diagonal, wanted, strict=True):
        link = inner - outer * factor
        factor, far_factor = link / pivot, outer / older_pivot
        older_pivot, pivot = pivot, (middle - link * factor - outer * far_factor) or TINY
        older_side, side = side, value - side * factor - older_side * far_factor
        rows.append((side / pivot, factor, far_factor))
    curve, owed, owed_next = [], 0.0, 0.0
    for value, factor, far_factor in reversed(rows):
        solved = value - owed
        owed, owed_next = owed_next + solved * factor, solved * far_factor
        curve.append(solved)
    return curve[::-1]


_CATMULL_ROM = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
_LINEAR = np.array([[0.0, 1, 0, 0], [0, -1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]])
_POWERS = np.arange(4)


def spline_weights(share: Floats, *, linear: bool = False) -> Floats:
    """Weights (..., 4) of four frames in a row, for a point between the middle two."""
    return share[..., None] ** _POWERS @ (_LINEAR if linear else _CATMULL_ROM)


def resample(values: Floats, frames: Floats) -> Floats:
    """Values along the first axis at fractional frames, on a cubic through them."""
    last = len(values) - 1
    frames = clamp(frames, 0, last)
    whole = np.rint(frames)
    if np.abs(frames - whole).max(initial=0) < 1e-4:
        return values[whole.astype(int)]
    before = np.minimum(frames.astype(int), last - 1)
    padded = np.concatenate([2 * values[:1] - values[1:2], values, 2 * values[-1:] - values[-2:-1]])
    weights = spline_weights(frames - before).astype(values.real.dtype)
    weights = weights.reshape(len(frames), 4, *(1,) * (values.ndim - 1))
    result = weights[:, 0] * padded[before]
    for tap in range(1, 4):
        result += weights[:, tap] * padded[before + tap]
    return result


def least_above(floor: Floats, weights: Floats | float, stiffness: float) -> Floats:
    """The curve (frames, ...) nearest to zero, as `fit` weighs that, which stays above a floor."""
    touching = floor > 0
    for _ in range(_TOUCH_ROUNDS):
        firmness = _FIRM * stiffness * touching
        total = weights + firmness
        curve = fit(floor * firmness / total, total, stiffness=stiffness)
        if np.array_equal(touching, touching := curve < floor):
            break
    return np.maximum(curve, floor)


def greatest_below(limits: Floats, rise: Floats) -> Floats:
    """The highest curve under some limits that changes no faster than an ascending `rise` does."""
    after = np.minimum.accumulate(limits - rise) + rise
    return np.minimum(after, np.minimum.accumulate((limits + rise)[::-1])[::-1] - rise)
