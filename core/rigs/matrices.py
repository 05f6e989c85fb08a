"""Splits bone matrices (..., 4, 4) into channels, and moves them between parent and rig space."""

from itertools import product
from math import prod

import numpy as np

from .. import quat
from ..arrays import Floats, Ints, cross, dot, unit

_SMALLEST_SCALE = 1e-4  # a bone scaled to nothing must still be invertible
_SCALE_NOISE = 2e-5
# From this many, products are quicker entry by entry over all frames than matrix by matrix.
_MANY_FRAMES = 60

# A bone that points up reaches glTF and Y-up FBX with no rest rotation.
POINTING_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def axes_of(matrices: Floats) -> Floats:
    """The rotations (..., 3, 3) that keep each Y axis."""
    linear = matrices[..., :3, :3] + 1e-9 * np.eye(3)  # gives a bone scaled to nothing its axes
    y = unit(unit(linear[..., 1]))  # twice, since one pass leaves a tiny vector short
    z = unit(unit(cross(linear[..., 0], y)))
    return np.stack([cross(y, z), y, z], axis=-1)


def decompose(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """Location, rotation and scale. Shear is dropped, but Y stays, and so does a bone's tail."""
    axes = axes_of(matrices)
    scale = dot(axes.swapaxes(-1, -2), matrices[..., :3, :3].swapaxes(-1, -2))
    scale[np.abs(scale) < _SMALLEST_SCALE] = _SMALLEST_SCALE
    scale[np.abs(scale - 1) < _SCALE_NOISE] = 1
    return matrices[..., :3, 3], quat.from_matrix(axes), scale


def without_stretch(matrix: Floats) -> Floats:
    """The nearest matrix (4, 4) that scales evenly. It reflects if the given one does."""
    left, sizes, right = np.linalg.svd(matrix[:3, :3])
    even = matrix.copy()
    even[:3, :3] = left @ right * np.cbrt(sizes.prod())
    return even


def _inverse(matrices: Floats) -> Floats:
    """`np.linalg.inv` for many affine matrices, at a fraction of its cost."""
    # With the entries on the first axes, each product is of two long, contiguous arrays.
    entries = np.ascontiguousarray(np.moveaxis(matrices, (-2, -1), (0, 1)))
    inverse = entries.copy()
    for row, column in product(range(3), repeat=2):
        (a, b), (c, d) = (((at + 1) % 3, (at + 2) % 3) for at in (column, row))
        inverse[row, column] = entries[a, c] * entries[b, d] - entries[a, d] * entries[b, c]
    inverse[:3, :3] /= (inverse[0, :3] * entries[:3, 0]).sum(0)
    inverse[:3, 3] = -(inverse[:3, :3] * entries[:3, 3]).sum(1)
    return np.ascontiguousarray(np.moveaxis(inverse, (0, 1), (-2, -1)))


def relative(matrices: Floats, parents: Ints) -> Floats:
    """Each bone's matrix (..., bones, 4, 4) in its parent's space."""
    local = _inverse(matrices)[..., parents, :, :] @ matrices
    local[..., parents < 0, :, :] = matrices[..., parents < 0, :, :]
    return local


def absolute(local: Floats, parents: Ints, rest: Floats | None = None) -> Floats:
    """The inverse of `relative`, for bones that come after their parents.

    With `rest` (bones, 4, 4), each bone lies at `rest @ local` in its parent's space.
    """
    poses = local.reshape(prod(local.shape[:-3]), *local.shape[-3:])
    links = [(bone, parent) for bone, parent in enumerate(parents.tolist()) if parent >= 0]
    if len(poses) < _MANY_FRAMES:
        poses = poses.copy() if rest is None else rest @ poses
        bones = list(poses.swapaxes(0, 1))
        for bone, parent in links:
            bones[bone][...] = bones[parent] @ bones[bone]
        return poses.reshape(local.shape)
    entries = poses.transpose(1, 2, 3, 0).copy()
    if rest is not None:
        entries = (rest @ entries.reshape(len(rest), 4, 4 * len(poses))).reshape(entries.shape)
    for bone, parent in links:
        entries[bone, :3] = np.einsum("ijn,jkn->ikn", entries[parent, :3], entries[bone])
    return entries.transpose(3, 0, 1, 2).copy().reshape(local.shape)


def moved(moves: Floats, matrices: Floats) -> Floats:
    """Bones' matrices (frames, bones, 4, 4) after each frame's move (frames, 4, 4)."""
    frames, bones = matrices.shape[:2]
    side_by_side = matrices.swapaxes(1, 2).reshape(frames, 4, 4 * bones)
    return (moves @ side_by_side).reshape(frames, 4, bones, 4).swapaxes(1, 2)
