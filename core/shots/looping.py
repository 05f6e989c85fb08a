"""Fits a shot's looks and layers to one lap of a loop, so that the lap still closes."""

from dataclasses import replace

import numpy as np

from ..clips.library import Library
from ..directing.layers import Layer, last_tick
from ..directing.looks import Look
from ..ground import TICK
from ..planning.laps import MARGIN
from .shot import Shot


def fitted_to_lap(shot: Shot, library: Library, ticks: int) -> Shot:
    """For a take of `plan_laps`, whose lap lasts `ticks`. What cannot repeat ends within it."""

    def within(first: int | None, last: int | None) -> tuple[int, int]:
        return MARGIN + max(first or 0, 0), MARGIN + (ticks if last is None else min(last, ticks))

    def look(each: Look) -> Look:
        if each.first is None and each.last is None and not np.ptp(each.points, axis=0).any():
            return each
        points = np.concatenate([each.points[:1].repeat(MARGIN, 0), each.points])
        return Look(points, *within(each.first, each.last))

    def layer(each: Layer) -> Layer:
        last = last_tick(library, each)
        if each.first is None and last is None:
            cycles = ticks * TICK / library.clips[library.ids.index(each.clip)].duration
            return replace(each, rate=max(round(cycles), 1) / cycles)
        first, last = within(each.first, last)
        return replace(each, first=first, last=last)

    return replace(shot, looks=[*map(look, shot.looks)], layers=[*map(layer, shot.layers)])
