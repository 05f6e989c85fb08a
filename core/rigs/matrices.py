"""Splits bone matrices (..., 4, 4) into channels, and moves them from one space to another."""

from functools import lru_cache
from itertools import product
from math import prod

import numpy as np

from .. import quat
from ..arrays import Floats, Ints, cross, dot, unit

_SMALLEST_SCALE = 1e-4  # a bone scaled to nothing must still be invertible
_SCALE_NOISE = 2e-5
# From this many, products are quicker entry by entry over all frames than matrix by matrix.
_MANY_FRAMES = 40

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


def relative(matrices: Floats, parents: Ints) -> Floats:
    """Each bone's affine matrix (..., bones, 4, 4) in its parent's space."""
    entries = _by_entry(matrices)
    local, above = entries.copy(), entries[parents]
    above[parents < 0] = np.eye(4)[..., None]
    # The rows of an inverse are cross products of the columns, over the volume that they span.
    inverse = np.empty_like(above[:, :3, :3])
    for row, column in product(range(3), repeat=2):
        (a, b), (c, d) = (((at + 1) % 3, (at + 2) % 3) for at in (column, row))
        inverse[:, row, column] = above[:, a, c] * above[:, b, d] - above[:, a, d] * above[:, b, c]
    inverse /= (inverse[:, 0] * above[:, :3, 0]).sum(1)[:, None, None]
    entries[:, :3, 3] -= above[:, :3, 3]
    local[:, :3] = _products(inverse, entries[:, :3])
    return _by_frame(local, matrices.shape)


def absolute(local: Floats, parents: Ints, rest: Floats | None = None) -> Floats:
    """The inverse of `relative`, for bones that come after their parents.

    With `rest` (bones, 4, 4), each bone lies at `rest @ local` in its parent's space.
    """
    generations = _generations(tuple(parents.tolist()))
    if prod(local.shape[:-3]) < _MANY_FRAMES:
        matrices = local.copy() if rest is None else rest @ local
        for bones, above in generations:
            matrices[..., bones, :, :] = matrices.take(above, -3) @ matrices[..., bones, :, :]
        return matrices
    entries = _by_entry(local)
    if rest is not None:
        entries = (rest @ entries.reshape(len(rest), 4, 4 * entries.shape[3])).reshape(
            entries.shape
        )
    for bones, above in generations:
        entries[bones, :3] = _products(entries[above, :3], entries[bones])
    return _by_frame(entries, local.shape)


@lru_cache(maxsize=256)
def _generations(parents: tuple[int, ...]) -> list[tuple[slice, Ints]]:
    """Runs of bones that hang from earlier runs and so can be posed at once, with their parents."""
    runs: list[slice] = []
    for bone, parent in enumerate(parents):
        if runs and runs[-1].stop == bone and 0 <= parent < runs[-1].start:
            runs[-1] = slice(runs[-1].start, bone + 1)
        elif parent >= 0:
            runs.append(slice(bone, bone + 1))
    return [(run, np.array(parents[run])) for run in runs]


def _by_entry(matrices: Floats) -> Floats:
    """A copy (bones, 4, 4, frames), in which each entry is one long, contiguous array."""
    frames = matrices.reshape(prod(matrices.shape[:-3]), *matrices.shape[-3:])
    return frames.transpose(1, 2, 3, 0).copy()


def _by_frame(entries: Floats, shape: tuple[int, ...]) -> Floats:
    return entries.transpose(3, 0, 1, 2).copy().reshape(shape)


def _products(left: Floats, right: Floats) -> Floats:
    return np.einsum("bijn,bjkn->bikn", left, right)


def moved(moves: Floats, matrices: Floats) -> Floats:
    """Bones' matrices (frames, bones, n, n) after each frame's move (frames, n, n)."""
    frames, bones, size = matrices.shape[:3]
    side_by_side = matrices.swapaxes(1, 2).reshape(frames, size, size * bones)
    return (moves @ side_by_side).reshape(frames, size, bones, size).swapaxes(1, 2)
