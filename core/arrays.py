"""Array types, and the few array operations that numpy lacks or makes slow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The names tell the reader what an array holds; precision varies, so the checker is not told.
Floats = NDArray[Any]
Complexes = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]

TINY = 1e-12
_FEW = 100  # elements, below which a call's overhead outweighs its work


def dot(a: Floats, b: Floats) -> Floats:
    if a.size < _FEW and b.size < _FEW:
        return np.add.reduce(a * b, -1)
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    """Vectors (..., n) scaled to length 1. Zero stays zero."""
    return vectors / (length(vectors)[..., None] + TINY)


_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


def cross(a: Floats, b: Floats) -> Floats:
    return a.take(_NEXT, -1) * b.take(_PREVIOUS, -1) - a.take(_PREVIOUS, -1) * b.take(_NEXT, -1)


def clamp(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """`np.clip` at a third of its cost on small arrays."""
    return np.minimum(np.maximum(values, low), high)


def smoothstep(share: Floats) -> Floats:
    """An S-curve from 0 to 1 as `share` runs from 0 to 1, flat outside that."""
    share = clamp(share, 0.0, 1.0)
    return share * share * (3 - 2 * share)


def runs(flags: Bools) -> list[tuple[int, int]]:
    """The (start, stop) of each stretch of true values."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def percentile(values: Floats, percent: float) -> Any:
    """`np.percentile` along the first axis, at a tenth of its cost on small arrays."""
    ordered = np.sort(values, axis=0)
    below, share = divmod((len(ordered) - 1) * percent / 100, 1)
    low = ordered[int(below)]
    return low + (ordered[int(below) + 1] - low) * share if share else low


def median(values: Floats) -> Any:
    """Along the first axis."""
    return percentile(values, 50)
