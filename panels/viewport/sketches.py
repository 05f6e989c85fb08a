"""What each overlay looks like. Lengths are in leg lengths, and widths in pixels."""

from typing import Any, NamedTuple

import numpy as np

from ...api.internal.dragging import place_of
from ...core.arrays import Floats
from ...core.diagnostics.explanation import Explanation
from ...core.diagnostics.footprints import footprints
from ...core.diagnostics.walkable_area import walkable_rectangles
from ...core.environment.environment import Environment
from ...core.ground import FORWARD, raised, turn
from ...scene.cues import uses_marks
from ...scene.inspection.shown_take import ShownTake
from . import shapes
from .shapes import ARROWHEAD, CIRCLE, DIAMOND, SOLE, Shape

WHITE = (1.0, 1.0, 1.0, 1.0)
WANTED = (1.0, 1.0, 1.0, 0.7)
ACTUAL = (0.28, 0.6, 1.0, 1.0)
WARNING = (1.0, 0.27, 0.22, 1.0)
PREDICTED = (0.45, 0.9, 0.35, 1.0)
MATCHED = (1.0, 0.62, 0.16, 1.0)
CUT = (1.0, 0.85, 0.3, 1.0)
MARK = (0.85, 0.55, 1.0, 1.0)
_WALKABLE = (0.2, 0.75, 0.55, 0.16)
_SHADOW = (0.0, 0.0, 0.0, 0.4)  # keeps a line visible on a light ground
_FEET = ((0.25, 0.85, 0.8, 0.6), (1.0, 0.55, 0.65, 0.6))  # left and right

_MARK_RADIUS = 0.25


class PlacedMark(NamedTuple):
    at: int  # in the character's list
    frame: int | None
    place: tuple[float, ...]
    yaw: float | None
    colour: shapes.Colour


def marks_of(settings: Any) -> tuple[PlacedMark, ...]:
    """The marks that the goal uses, with their objects as they stand now."""
    placed = []
    for index, mark in enumerate(settings.marks if uses_marks(settings) else ()):
        if not (mark.use_place or mark.object):
            continue
        (place, yaw), frame = place_of(mark), mark.frame if mark.use_frame else None
        colour = WHITE if index == settings.active_mark else MARK
        placed.append(
            PlacedMark(index, frame, tuple(place), yaw if mark.use_facing else None, colour)
        )
    return tuple(placed)


def _track(shown: ShownTake) -> Floats:
    return raised(shown.take.frames.position, shown.take.frames.height)


def walkable(environment: Environment, region: int) -> list[Shape]:
    corners = walkable_rectangles(environment, region)
    return [Shape(corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), _WALKABLE)]


def wanted_path(points: Floats, size: float) -> list[Shape]:
    return [shapes.dashes(points, 0.09 * size, WANTED, 1.5)]


def actual_path(shown: ShownTake, size: float) -> list[Shape]:
    track = _track(shown)
    sketch = [shapes.line(track, _SHADOW, 4), shapes.line(track, ACTUAL, 2.5)]
    for span in shown.report.warning_spans if shown.report else ():
        first, last = shown.tick_at(np.array([span.first, span.last]))
        sketch.append(shapes.line(track[first : last + 1], WARNING, 4))
        sketch.append(shapes.filled(CIRCLE, track[[first, last]], 0.04 * size, WARNING))
    return sketch


def cuts(shown: ShownTake, size: float) -> list[Shape]:
    places = _track(shown)[shown.take.frames.cut]
    return [shapes.filled(DIAMOND, places, 0.075 * size, CUT)]


def prints(shown: ShownTake, size: float) -> list[Shape]:
    if not shown.database:
        return []
    steps = footprints(shown.database, shown.take, shown.track)
    ways = steps.way * 0.23 * size
    return [
        shapes.filled(SOLE, steps.ankle[on_side], ways[on_side], colour)
        for side, colour in enumerate(_FEET)
        for on_side in [steps.leg % 2 == side]
    ]


def trajectories(shown: ShownTake, tick: int, why: Explanation, size: float) -> list[Shape]:
    track, sketch = _track(shown), []
    assert shown.database
    ticks = shown.database.schema.ticks
    heights = track[np.clip(tick + ticks, 0, len(track) - 1), 2]
    for future, colour, scale in ((why.matched, MATCHED, 0.13), (why.wanted, PREDICTED, 0.09)):
        places = raised(future.position, heights)
        line = np.insert(places, (ticks < 0).sum(), track[tick], axis=0)
        sketch.append(shapes.line(line, colour, 2))
        ways = FORWARD * turn(future.yaw) * scale * size
        sketch.append(shapes.filled(ARROWHEAD, places, ways, colour))
    return sketch


def _pin(mark: PlacedMark, size: float) -> list[Shape]:
    radius, places, colour = _MARK_RADIUS * size, np.array([mark.place]), mark.colour
    sketch = [
        shapes.filled(CIRCLE, places, radius, (*colour[:3], 0.2)),
        shapes.outlined(CIRCLE, places, radius, _SHADOW, 4),
        shapes.outlined(CIRCLE, places, radius, colour, 2),
    ]
    if mark.yaw is not None:
        way = FORWARD * turn(np.array([mark.yaw])) * radius
        sketch.append(shapes.filled(ARROWHEAD, places + raised(1.5 * way), 0.6 * way, colour))
    return sketch


def marks(placed: tuple[PlacedMark, ...], size: float) -> list[Shape]:
    return [shape for mark in placed for shape in _pin(mark, size)]


def rim(mark: PlacedMark, size: float) -> Floats:
    """Points around a mark's ring."""
    return np.array(mark.place) + raised(CIRCLE[::3] * _MARK_RADIUS * size)


def tool(pointer: Floats | None, stroke: list[Floats], size: float) -> list[Shape]:
    """A stroke as it is drawn, and the spot on the ground under the mouse."""
    sketch = []
    if stroke:
        sketch.append(shapes.line(np.array(stroke), MATCHED, 3))
        sketch.append(shapes.filled(CIRCLE, stroke[0][None], 0.06 * size, MATCHED))
    if pointer is not None:
        sketch.append(shapes.outlined(CIRCLE, pointer[None], 0.12 * size, WHITE, 1.5))
    return sketch
