"""Connected components of a graph, in whole-array steps."""

import numpy as np

from ..arrays import Ints


def components(count: int, first: Ints, second: Ints) -> Ints:
    """A label from zero up for each of `count` nodes, where edges join `first` to `second`."""
    parent = np.arange(count)
    while len(first):
        parent[np.maximum(first, second)] = np.minimum(first, second)
        while not np.array_equal(above := parent.take(parent), parent):
            parent = above
        first, second = parent.take(first), parent.take(second)
        apart = first != second
        first, second = first[apart], second[apart]
    return (np.cumsum(parent == np.arange(count), dtype=np.int32) - 1).take(parent)
