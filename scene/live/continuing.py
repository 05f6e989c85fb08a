"""Keeps one recording across a change of player."""

from dataclasses import replace

import numpy as np

from ...core.takes.take import joined
from ..runtime.recordings import Recording


def continued(earlier: Recording | None, later: Recording) -> Recording:
    """A recording carried on after its library was rebuilt, if all its clips are still there."""
    before = earlier and earlier.take.within(later.built.library)
    if not earlier or not before or len(later.take.seconds) < 2:
        return later
    rest = later.take.frames.pick(slice(1, None))
    frames = joined([before.frames, rest._replace(cut=np.append(True, rest.cut[1:]))])
    seconds = np.append(before.seconds, before.seconds[-1] + later.take.seconds[1:])
    return Recording(
        later.built,
        replace(later.take, seconds=seconds, frames=frames),
        before.seconds[-1] + later.seconds,
    )
