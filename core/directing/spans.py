"""How strongly something that is asked for over a range of ticks applies on each."""

import numpy as np

from ..arrays import Floats, smoothstep
from ..ground import TICK_RATE


def eased_span(ticks: int, first: int | None, last: int | None, ease: float) -> Floats:
    """(ticks,) from 0 outside a range to 1 within it, over `ease` seconds at each end it has."""
    every, inside = np.arange(ticks), np.full(ticks, np.inf)
    if first is not None:
        inside = np.minimum(inside, every - first)
    if last is not None:
        inside = np.minimum(inside, last - every)
    room = np.inf if first is None or last is None else (last - first) / 2
    return smoothstep(inside / max(min(ease * TICK_RATE, room), 1))
