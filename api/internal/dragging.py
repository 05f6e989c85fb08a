"""Moving, turning and retiming a character's cues by hand."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.arrays import Floats
from ...core.ground import flat, wrapped, yaw_towards
from ...scene.cues import Cue, cues_in_order
from ...scene.settings import settings_of

_SPAN_ENDS = {"frame_start": "use_start", "frame_end": "use_end"}  # with their switches


class FrameHandle(NamedTuple):
    """One of a cue's frames, which can be dragged along the timeline."""

    cue: Cue
    setting: str  # such as "frame_end"
    frame: int


def frame_handles(anchor: Object) -> Iterator[FrameHandle]:
    for cue in cues_in_order(settings_of(anchor)):
        ends = {"frame": "use_frame"} if cue.kind == "marks" else _SPAN_ENDS
        for setting, switch in ends.items():
            if getattr(cue.entry, switch):
                yield FrameHandle(cue, setting, getattr(cue.entry, setting))


def set_frame(entry: Any, setting: str, frame: int) -> None:
    """One end of a range stops short of the other."""
    if setting == "frame_start" and entry.use_end:
        frame = min(frame, entry.frame_end - 1)
    elif setting == "frame_end" and entry.use_start:
        frame = max(frame, entry.frame_start + 1)
    if getattr(entry, setting) != frame:
        setattr(entry, setting, frame)


def place_of(mark: Any) -> tuple[Floats, float]:
    """A mark's or beat's world point and facing, with its object as that stands now."""
    if not mark.object:
        return np.array(mark.location), mark.facing
    matrix = np.array(mark.object.matrix_world)
    return matrix[:3, 3], float(yaw_towards(-flat(matrix[:3, 1])))


def put(mark: Any, point: Floats, yaw: float) -> None:
    """Move and turn a mark or beat, or the object that it takes its place from."""
    if not mark.object:
        mark.location, mark.facing = point, wrapped(yaw)
        return
    turned = Matrix.Rotation(yaw - place_of(mark)[1], 4, "Z") @ mark.object.matrix_world
    turned.translation = point.tolist()
    mark.object.matrix_world = turned
