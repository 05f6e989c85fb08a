"""The 3D view's draw handlers. They change nothing and build nothing."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import bpy
from bpy.types import Context, Object, SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d

from ...core.diagnostics.explanation import Explanation, explain
from ...operators.active import anchor_of
from ...operators.viewport.ground_tool import GroundTool
from ...scene.inspection import shown_take, walkable
from ...scene.inspection.shown_take import ShownTake
from ...scene.previews import preview
from ...scene.settings import settings_of
from ..base import ui_scale
from . import coverage, painting, readout, sketches
from .painting import Layer
from .shapes import Shape
from .switches import switches_of

_LIFT = 0.008  # leg lengths above the floor
_LABEL_RISE = 7  # pixels

_handles: list[Any] = []
# By anchor and switch: what the layers were made from, and the layers.
_uploaded: dict[tuple[int, str], tuple[tuple[Any, ...], list[Layer]]] = {}


def _characters(context: Context) -> list[Object]:
    """The active one first, then any other that is being previewed."""
    anchors = dict.fromkeys(filter(None, [anchor_of(context), *preview.anchors()]))
    return [anchor for anchor in anchors if context.scene in anchor.users_scene]


def _subjects(context: Any) -> list[Object]:
    shown = context.space_data.overlay.show_overlays and switches_of(context).show
    return _characters(context) if shown else []


@lru_cache(maxsize=1)
def _why(shown: ShownTake, tick: int) -> Explanation | None:
    if not shown.database:
        return None
    return explain(shown.database, shown.take.frames, tick, shown.wanted(tick))


def _sketches(
    context: Context, anchor: Object, size: float
) -> Iterator[tuple[str, object, Callable[[], list[Shape]]]]:
    """Back to front: each overlay's switch, what it depends on, and how to make it."""
    if switches_of(context).walkable and (area := walkable.area_of(anchor)):
        yield "walkable", area, partial(sketches.walkable, *area)
    if shown := shown_take.shown_take_of(anchor):
        tick = int(shown.tick_at(context.scene.frame_current))
        wanted = shown_take.wanted_path(anchor, shown)
        yield "footprints", shown, lambda: sketches.prints(shown, size)
        yield "actual_path", shown, lambda: sketches.actual_path(shown, size)
        yield "wanted_path", hash(wanted.tobytes()), lambda: sketches.wanted_path(wanted, size)
        yield "cuts", shown, lambda: sketches.cuts(shown, size)
        if why := _why(shown, tick):
            sketch = partial(sketches.trajectories, shown, tick, why, size)
            yield "trajectories", (shown, tick), sketch
    marks = sketches.marks_of(settings_of(anchor))
    yield "marks", marks, lambda: sketches.marks(marks, size)


def layers_for(context: Context, anchor: Object) -> list[Layer]:
    size, switches, layers = shown_take.size_of(anchor), switches_of(context), []
    for switch, source, make in _sketches(context, anchor, size):
        if getattr(switches, switch):
            slot, key = (anchor.session_uid, switch), (source, size)
            if slot not in _uploaded or _uploaded[slot][0] != key:
                _uploaded[slot] = key, painting.upload(make(), _LIFT * size)
            layers += _uploaded[slot][1]
    return layers


def _draw_in_scene() -> None:
    context = bpy.context
    for anchor in _subjects(context):
        painting.paint_in_depth(layers_for(context, anchor))
    _forget({anchor.session_uid for anchor in _characters(context)})
    if (tool := GroundTool.active) and (directed := anchor_of(context)):
        sketch = sketches.tool(tool.pointer, tool.stroke, shown_take.size_of(directed))
        painting.paint(painting.upload(sketch))


def _label_marks(context: Any, anchor: Object) -> None:
    size = shown_take.size_of(anchor)
    for mark in sketches.marks_of(settings_of(anchor)):
        rim = [
            pixel
            for point in sketches.rim(mark, size).tolist()
            if (pixel := location_3d_to_region_2d(context.region, context.region_data, point))
        ]
        if rim:
            x, y = sum(pixel.x for pixel in rim) / len(rim), max(pixel.y for pixel in rim)
            y += _LABEL_RISE * ui_scale()
            painting.write(
                "then" if mark.frame is None else str(mark.frame), x, y, mark.colour, centred=True
            )


def _draw_on_screen() -> None:
    context: Any = bpy.context
    subjects = _subjects(context)
    for anchor in subjects if switches_of(context).marks else ():
        _label_marks(context, anchor)
    for anchor in subjects:
        if shown := shown_take.shown_take_of(anchor):
            why = _why(shown, int(shown.tick_at(context.scene.frame_current)))
            readout.draw(context, anchor, shown, why)
            break


def _forget(except_for: set[int]) -> None:
    shown_take.forget(except_for)
    for slot in [slot for slot in _uploaded if slot[0] not in except_for]:
        del _uploaded[slot]


def register() -> None:
    if not bpy.app.background:
        for draw, stage in ((_draw_in_scene, "POST_VIEW"), (_draw_on_screen, "POST_PIXEL")):
            _handles.append(SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _handles:
        SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    _forget(set())
    _why.cache_clear()
    coverage.forget()
