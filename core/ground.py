"""Places on the ground. A position is the complex number x + iy; at zero yaw a body faces -Y."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import TINY, Complexes, Floats

FORWARD = -1j
TICK_RATE = 30  # Hz: the database's rows, the matcher's clock and a take's frames
TICK = 1 / TICK_RATE


def flat(points: Floats) -> Complexes:
    """Points (..., 2 or 3) as ground positions."""
    return points[..., 0] + 1j * points[..., 1]


def raised(position: Complexes, height: Floats | float = 0.0) -> Floats:
    """Ground positions as points (..., 3)."""
    points = np.empty((*np.shape(position), 3))
    points[..., 0], points[..., 1], points[..., 2] = position.real, position.imag, height
    return points


def turn(yaw: Floats | float) -> Complexes:
    """The complex factor that rotates a ground position by a yaw in radians."""
    return np.exp(1j * yaw)


def yaw_towards(direction: Complexes | complex) -> Floats:
    """The yaw, in radians, that faces along a ground direction."""
    return np.angle(direction / FORWARD)


def wrapped(angle: Floats | float) -> Any:
    """The same angle within half a turn of zero."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def unwrapped(angles: Floats) -> Floats:
    """Angles (frames,) less the whole turns by which they jump: a quicker `np.unwrap`."""
    turns = np.rint((angles[1:] - angles[:-1]) / (2 * np.pi)).cumsum()
    return np.concatenate([angles[:1], angles[1:] - 2 * np.pi * turns])


def limited(vectors: Complexes, limit: Floats | float) -> Complexes:
    """Ground vectors, shortened to `limit` where they are longer."""
    return vectors * np.minimum(1.0, limit / (np.abs(vectors) + TINY))


class GroundTransform(NamedTuple):
    """Ground positions and yaws in radians, in two arrays of the same shape."""

    position: Complexes
    yaw: Floats

    def pick(self, index: Any) -> "GroundTransform":
        return GroundTransform(self.position[index], self.yaw[index])

    def then(self, local: "GroundTransform") -> "GroundTransform":
        """The transform reached by a move that is given in this one's space."""
        return GroundTransform(
            self.position + turn(self.yaw) * local.position, self.yaw + local.yaw
        )

    def towards(self, other: "GroundTransform") -> "GroundTransform":
        """Another transform in this one's space: the inverse of `then`."""
        return GroundTransform(
            (other.position - self.position) * turn(-self.yaw), other.yaw - self.yaw
        )

    def inverse(self) -> "GroundTransform":
        return GroundTransform(-self.position * turn(-self.yaw), -self.yaw)

    def repeated(self, count: Floats | float) -> "GroundTransform":
        """This move made `count` times over. A fraction follows the same arc."""
        bend = wrapped(self.yaw)
        chord = count * np.sinc(count * bend / (2 * np.pi)) / np.sinc(bend / (2 * np.pi))
        return GroundTransform(
            self.position * chord * turn((count - 1) * bend / 2), self.yaw * count
        )

    def matrix(self, height: Floats | float = 0.0) -> Floats:
        """As matrices (..., 4, 4)."""
        matrix = np.zeros((*np.shape(self.yaw), 4, 4))
        cosine, sine = np.cos(self.yaw), np.sin(self.yaw)
        matrix[..., 0, 0], matrix[..., 0, 1], matrix[..., 0, 3] = cosine, -sine, self.position.real
        matrix[..., 1, 0], matrix[..., 1, 1], matrix[..., 1, 3] = sine, cosine, self.position.imag
        matrix[..., 2, 2], matrix[..., 2, 3], matrix[..., 3, 3] = 1, height, 1
        return matrix


def _spread(values: Floats, points: Floats) -> Floats:
    values = np.asarray(values)
    return values.reshape(values.shape + (1,) * (points.ndim - 1 - values.ndim))


def to_world(points: Floats, root: GroundTransform) -> Floats:
    """Character-space points (roots, ..., 3) in the space that the roots stand in."""
    place = _spread(root.position, points) + flat(points) * turn(_spread(root.yaw, points))
    return raised(place, points[..., 2])


def to_character(points: Floats, root: GroundTransform) -> Floats:
    """World points (roots, ..., 3) as seen from each root."""
    place = (flat(points) - _spread(root.position, points)) * turn(-_spread(root.yaw, points))
    return raised(place, points[..., 2])


class Place(NamedTuple):
    """Where one character stands: its root, and the height of the floor there."""

    root: GroundTransform
    height: float

    @property
    def point(self) -> Floats:
        return raised(np.asarray(self.root.position), self.height)


def distances(track: Complexes) -> Floats:
    """How far along a track each of its positions lies."""
    return np.concatenate([[0], np.cumsum(np.abs(np.diff(track)))])
