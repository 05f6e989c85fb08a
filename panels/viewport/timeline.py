"""Draws the active character's cues along the timeline's ruler."""

from typing import Any

import bpy
import numpy as np
from bpy.types import SpaceDopeSheetEditor

from ...api.internal import dragging, lists
from ...operators.active import anchor_of
from ...operators.dragging import TIMELINE_ROW
from ...scene.settings import settings_of
from ..base import ui_scale
from ..cues import describe
from . import painting, shapes
from .sketches import MARK, MATCHED, PREDICTED, WHITE
from .switches import switches_of

_COLOURS = {"marks": MARK, "looks": PREDICTED, "layers": MATCHED}
_LABEL_DROPS = {"marks": 30, "looks": 44, "layers": 44}  # pixels below the handles
_DIAMOND, _BAR = 5, 2  # pixels: a handle's radius, and a range's thickness

_handles: list[Any] = []


def _draw() -> None:
    context: Any = bpy.context
    anchor, switches = anchor_of(context), switches_of(context)
    if not (anchor and switches.show and switches.marks):
        return
    scale, selected = ui_scale(), lists.selected(anchor, settings_of(anchor).active_list)
    y, sketch, labels = context.region.height - TIMELINE_ROW * scale, [], []

    def pixel(frame: float) -> float:
        return float(context.region.view2d.view_to_region(frame, 0, clip=False)[0])

    for cue, setting, frame in dragging.frame_handles(anchor):
        entry, x = cue.entry, pixel(frame)
        colour = WHITE if entry == selected else _COLOURS[cue.kind]
        sketch.append(
            shapes.filled(shapes.DIAMOND, np.array([[x, y, 0]]), _DIAMOND * scale, colour)
        )
        if setting != "frame_end":
            if setting == "frame":
                end = pixel(frame + entry.hold)
            else:
                end = pixel(entry.frame_end) if entry.use_end else context.region.width
            sketch.append(painting.bar(x, y - _BAR * scale / 2, end - x, _BAR * scale, colour))
            labels.append((describe(cue), x, y - _LABEL_DROPS[cue.kind] * scale, colour))
    painting.paint(painting.upload(sketch))
    for label in labels:
        painting.write(*label)


def register() -> None:
    if not bpy.app.background:
        _handles.append(SpaceDopeSheetEditor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _handles:
        SpaceDopeSheetEditor.draw_handler_remove(_handles.pop(), "WINDOW")
