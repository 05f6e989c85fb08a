"""Arithmetic that runs on plain floats for one character, and on arrays for many.

A numpy call costs a microsecond whatever its size, thirty times a float operation, and a leg takes
hundreds of them. So the legs' code is written once over lanes: each number is a float where there
is one pose, and an array over the poses where there are more. A vector is a sequence of lanes.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .arrays import TINY, Floats

Lane = Any
Vector = Sequence[Lane]


class Maths(NamedTuple):
    """The functions that differ between floats and arrays."""

    sqrt: Callable[..., Lane]
    sin: Callable[..., Lane]
    cos: Callable[..., Lane]
    tanh: Callable[..., Lane]
    acos: Callable[..., Lane]
    atan2: Callable[..., Lane]
    hypot: Callable[..., Lane]
    least: Callable[..., Lane]
    most: Callable[..., Lane]
    where: Callable[..., Lane]


_FLOATS = Maths(
    *(math.sqrt, math.sin, math.cos, math.tanh, math.acos, math.atan2, math.hypot, min, max),
    where=lambda test, yes, no: yes if test else no,
)
ARRAYS = Maths(
    *(np.sqrt, np.sin, np.cos, np.tanh, np.arccos, np.arctan2, np.hypot, np.minimum, np.maximum),
    where=np.where,
)


def maths_for(count: int) -> Maths:
    return _FLOATS if count == 1 else ARRAYS


def split(values: Floats) -> Any:
    """An array (n, ...) as nested sequences of lanes."""
    return values.tolist()[0] if len(values) == 1 else np.moveaxis(values, 0, -1).copy()


def join(lanes: Any, count: int) -> Floats:
    """Nested sequences of lanes as an array (n, ...)."""
    return np.array([lanes]) if count == 1 else np.moveaxis(np.array(lanes), -1, 0)


def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def dot(a: Vector, b: Vector) -> Lane:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def origin(matrix: Sequence[Vector]) -> Vector:
    return matrix[0][3], matrix[1][3], matrix[2][3]


def multiply(a: Vector, b: Vector) -> Vector:
    """Of quaternions: the rotation b, then a."""
    (w, x, y, z), (s, t, u, v) = a, b
    return (
        w * s - x * t - y * u - z * v,
        w * t + x * s + y * v - z * u,
        w * u - x * v + y * s + z * t,
        w * v + x * u - y * t + z * s,
    )


def seen_from(matrix: Sequence[Vector], rotation: Vector) -> Vector:
    """A quaternion in a matrix's own axes."""
    (w, x, y, z), a, b, c = rotation, matrix[0], matrix[1], matrix[2]
    return (
        w,
        a[0] * x + b[0] * y + c[0] * z,
        a[1] * x + b[1] * y + c[1] * z,
        a[2] * x + b[2] * y + c[2] * z,
    )


def between(maths: Maths, start: Vector, end: Vector) -> Vector:
    """The shortest rotation from one direction to another."""
    real, axis = (
        maths.sqrt(dot(start, start) * dot(end, end)) + dot(start, end) + TINY**2,
        cross(start, end),
    )
    shrink = 1 / maths.sqrt(real * real + dot(axis, axis))
    return real * shrink, axis[0] * shrink, axis[1] * shrink, axis[2] * shrink


def limited(maths: Maths, place: Lane, limit: float) -> Lane:
    """A complex lane, no farther from zero than a limit."""
    return place * (limit / maths.most(abs(place), limit))
