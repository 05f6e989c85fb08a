"""Reads a character's marks, beats, looks and layers into the core's records."""

from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...core.arrays import Floats
from ...core.clips.library import ClipId
from ...core.directing.beats import Beat
from ...core.directing.layers import Layer
from ...core.directing.looks import Look
from ...core.errors import MotionMatchingError
from ...core.ground import TICK_RATE, flat, yaw_towards
from ...core.rigs.rig import Rig
from ...core.routes.route import Mark
from ...core.shots.frame_range import FrameRange
from .. import evaluated
from ..character import Character
from ..cues import marks_in_order
from . import watching
from .decks import deck_of, matrices_of
from .goal_objects import check_apart, is_in_file

_HIGHEST_SEAT = 1.0  # leg lengths above an object's lowest point; a chair's back is higher


def read_marks(
    character: Character, frames: FrameRange, rig: Rig, size: float
) -> list[Mark | Beat]:
    """All of them in order, also those outside the range. `size` is a leg's length."""
    found: list[Mark | Beat] = []
    for cue in marks_in_order(character.settings):
        entry, frame = cue.entry, max(cue.frame, frames.start)
        frames.ticks_until(frame + entry.hold)  # refuses one that is too far ahead
        hold, (point, yaw) = frames.ticks_in(entry.hold), _place(character, entry, frame, size)
        if not entry.is_beat:
            tick = frames.tick(entry.frame if entry.use_frame else frame)
            found.append(Mark(tick, complex(flat(point)), yaw, point[2], hold, entry.use_frame))
            continue
        if entry.bone and entry.bone not in rig.names:
            raise MotionMatchingError(
                f'"{character.armature.name}" has no bone "{entry.bone}". Correct its beat.'
            )
        exact_tick = (entry.frame - frames.start) * TICK_RATE / frames.fps
        found.append(
            Beat(
                [_clip(character, clip, "beat") for clip in entry.clips or [None]],
                tick=exact_tick if entry.use_frame else None,
                point=point if entry.use_place or entry.object else None,
                yaw=yaw,
                sync=entry.sync if entry.use_sync else None,
                bone=rig.names.index(entry.bone) if entry.bone else None,
                hold=hold,
            )
        )
    return found


def _place(
    character: Character, entry: Any, frame: float, size: float
) -> tuple[Floats, float | None]:
    point, yaw = np.array(entry.location), entry.facing
    if entry.object:
        _check_object(character, entry.object, "mark")
        moment, deck = np.array([float(frame)]), deck_of(character)
        (matrix,) = matrices_of(entry.object, character.scene, moment, deck)
        point, yaw = matrix[:3, 3].copy(), float(yaw_towards(-flat(matrix[:3, 1])))
        if entry.is_beat and not entry.bone and entry.object.type == "MESH":
            point[2] = _seat_height(character, entry.object, point, frame, size)
    if not np.isfinite([*point, yaw]).all():
        raise MotionMatchingError(f"The mark on frame {frame:g} is not a number. Correct it.")
    return point, yaw if entry.use_facing else None


def _seat_height(
    character: Character, chair: Object, origin: Floats, frame: float, size: float
) -> float:
    """That of a mesh's top surface at its origin, or else the origin's."""
    shape = evaluated.geometry(chair, character.scene, frame)
    if not len(shape.triangles):
        return float(origin[2])
    top = Vector((*origin[:2], shape.points[:, 2].min() + _HIGHEST_SEAT * size))
    tree: Any = BVHTree.FromPolygons(shape.points.tolist(), shape.triangles.tolist())
    hit = tree.ray_cast(top, Vector((0, 0, -1)))[0]
    return float(hit.z if hit else origin[2])


def _clip(character: Character, entry: Any, kind: str) -> ClipId:
    if not (entry and entry.action):
        raise MotionMatchingError(
            f'A {kind} of "{character.anchor.name}" has no clip. Choose one, or remove the {kind}.'
        )
    return ClipId(entry.action.session_uid)


def _ticks(span: Any, frames: FrameRange) -> tuple[int | None, int | None]:
    return (
        frames.tick(span.frame_start) if span.use_start else None,
        frames.tick(span.frame_end) if span.use_end else None,
    )


def read_layers(character: Character, frames: FrameRange) -> list[Layer]:
    return [
        Layer(_clip(character, layer, "layer"), layer.part, *_ticks(layer, frames))
        for layer in character.settings.layers
    ]


def read_looks(character: Character, frames: FrameRange, size: float) -> list[Look]:
    """In the order of their starts."""
    looks = [
        Look(_watched(character, look, frames, size), *_ticks(look, frames))
        for look in character.settings.looks
    ]
    return sorted(looks, key=lambda look: -np.inf if look.first is None else look.first)


def _watched(character: Character, look: Any, frames: FrameRange, size: float) -> Floats:
    """A look's point on each tick, for as long as it moves. A character is looked in the face."""
    target, scene = look.object, character.scene
    if not target:
        return np.array([look.location])
    _check_object(character, target, "object to look at")
    last = watching.last_moving_frame(target, scene)
    every = frames.frames(frames.ticks_until(min(last, look.frame_end) if look.use_end else last))
    skipped = np.clip(frames.tick(look.frame_start) * look.use_start, 0, len(every) - 1)
    points = watching.face_track(target, scene, every[skipped:], deck_of(character), size)
    return np.concatenate([points[:1].repeat(skipped, 0), points])


def _check_object(character: Character, other: Object, role: str) -> None:
    if not is_in_file(other):
        raise MotionMatchingError(
            f'The {role} "{other.name}" of "{character.anchor.name}" was deleted. Choose another.'
        )
    check_apart(character.anchor, other, role)
