"""Rotations as matrices (..., 3, 3)."""

import numpy as np

from .. import quat
from ..arrays import Floats, cross, dot, length, unit

LEFT, BACK, UP = np.eye(3)


def inverse(turns: Floats) -> Floats:
    return turns.swapaxes(-1, -2)


def apply(turns: Floats, vectors: Floats) -> Floats:
    return dot(turns, vectors[..., None, :])


def product(before: Floats, turns: Floats, after: Floats) -> Floats:
    """`before @ turns @ after` for (3, 3), (frames, bones, 3, 3) and (bones, 3, 3).

    It is one tall product a bone, which is far quicker than two stacks of small ones.
    """
    frames, bones = turns.shape[:2]
    both = np.einsum("ij,bkl->bjkil", before, after).reshape(bones, 9, 9)
    rows = turns.swapaxes(0, 1).reshape(bones, frames, 9)
    return (rows @ both).reshape(bones, frames, 3, 3).swapaxes(0, 1)


def about(axis: Floats, angle: Floats | float) -> Floats:
    return quat.to_matrix(quat.from_rotation_vector(axis * np.asarray(angle)[..., None]))


def swing(start: Floats, end: Floats, share: Floats | float = 1.0) -> Floats:
    """A share of the shortest rotation from one direction to another."""
    return about(unit(cross(unit(start), unit(end))), share * angle_between(start, end))


def angle_between(a: Floats, b: Floats) -> Floats:
    """Of two directions."""
    return np.arctan2(length(cross(a, b)), dot(a, b))


def size_of(turns: Floats) -> Floats:
    """Their angles."""
    return np.arccos(np.clip((np.trace(turns, axis1=-2, axis2=-1) - 1) / 2, -1, 1))


def frame(along: Floats, hinge: Floats) -> Floats:
    """Axes with Y along a direction and X as near to a hinge as that allows."""
    y = unit(along)
    z = unit(cross(hinge, y))
    return np.stack([cross(y, z), y, z], axis=-1)


def twist_of(turns: Floats) -> Floats:
    """The angles (frames, ...) about Y, continuous, and mostly within half a turn."""
    angles = np.arctan2(turns[..., 0, 2] - turns[..., 2, 0], turns[..., 0, 0] + turns[..., 2, 2])
    angles = np.unwrap(angles, axis=0)
    return angles - 2 * np.pi * np.round(np.median(angles, axis=0) / (2 * np.pi))


def interpolate(turns: Floats, places: Floats, wanted: Floats) -> Floats:
    """Turns (frames, n, 3, 3) at rising places (n,) along a chain, as they are at other places."""
    rotations = quat.continuous(quat.from_matrix(turns).swapaxes(0, 1))
    weights = np.array([np.interp(wanted, places, row) for row in np.eye(len(places))])
    return quat.to_matrix(quat.normalize(np.einsum("nfq,nw->fwq", rotations, weights)))
