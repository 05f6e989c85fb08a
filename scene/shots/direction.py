"""Reads a character's marks, beats, looks and layers into the core's records."""

from contextlib import suppress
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
from ..character import Character, armatures_of, character_of
from ..cues import marks_in_order
from ..retargeting.target import Target
from . import goal_sources as sources

_HIGHEST_SEAT = 1.0  # leg lengths above an object's lowest point; a chair's back is higher
_EYE_HEIGHT = 0.1  # leg lengths above a head's joint
_LOOK_EVERY = 3  # ticks between the readings of a moving target


def read_marks(
    character: Character, frames: FrameRange, rig: Rig, size: float
) -> tuple[list[Mark], list[Beat]]:
    """Those from the first frame on, in order. `size` is a leg's length."""
    cues, marks, beats = marks_in_order(character.settings), [], []
    for cue in cues:
        entry, frame = cue.entry, max(cue.frame, frames.start)
        frames.ticks_until(frame + entry.hold)  # refuses one that is too far ahead
        tick, hold = (
            frames.tick(cue.frame if entry.use_frame else frame),
            frames.ticks_in(entry.hold),
        )
        is_past = any(
            each.frame <= frames.start for each in cues[cues.index(cue) :] if each.entry.use_frame
        )
        if tick + hold * (not entry.is_beat) < 0 if entry.use_frame else is_past:
            continue
        point, yaw = _place(character, entry, frame, size)
        if not entry.is_beat:
            marks.append(Mark(tick, complex(flat(point)), yaw, point[2], hold, entry.use_frame))
            continue
        if entry.bone and entry.bone not in rig.names:
            raise MotionMatchingError(
                f'"{character.armature.name}" has no bone "{entry.bone}". Correct its beat.'
            )
        beats.append(
            Beat(
                [_clip(character, clip, "beat") for clip in entry.clips or [None]],
                len(marks),
                tick if entry.use_frame else None,
                point if entry.use_place or entry.object else None,
                yaw,
                entry.sync if entry.use_sync else None,
                rig.names.index(entry.bone) if entry.bone else None,
                hold,
            )
        )
    return marks, beats


def _place(
    character: Character, entry: Any, frame: float, size: float
) -> tuple[Floats, float | None]:
    point, yaw = np.array(entry.location), entry.facing
    if entry.object:
        sources.check_apart(character.anchor, entry.object, "mark")
        moment, deck = np.array([float(frame)]), sources.deck_of(character)
        (matrix,) = sources.matrices_of(entry.object, character.scene, moment, deck)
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
    sources.check_apart(character.anchor, target, "object to look at")
    head = _head_of(target)
    last = evaluated.last_moving_frame(head[0] if head else target, scene)
    every = frames.frames(frames.ticks_until(min(last, look.frame_end) if look.use_end else last))
    wanted = (
        every[every >= look.frame_start - frames.fps / TICK_RATE * _LOOK_EVERY]
        if look.use_start
        else every
    )
    seen = np.unique([*wanted[::_LOOK_EVERY], every[-1]])
    if head:
        with evaluated.playing([head[0]], scene) as at:
            shown = (at(frame)[0] for frame in seen)
            points = np.array([rig.matrix_world @ rig.pose.bones[head[1]].head for rig in shown])
        points[:, 2] += _EYE_HEIGHT * size
    else:
        points = sources.matrices_of(target, scene, seen, sources.deck_of(character))[:, :3, 3]
    return np.column_stack([np.interp(every, seen, axis) for axis in points.T])


def _head_of(target: Object) -> tuple[Object, str] | None:
    """The armature and the head bone of an object that is a character."""
    with suppress(MotionMatchingError):
        if armatures_of(target):
            body = Target(character_of(target, read_only=True))
            chosen = body.character.settings.body_parts.get("head")
            if chosen and chosen.bone in body.bones.names:
                return body.character.armature, chosen.bone
            if (head := body.detected_parts().get("head", -1)) >= 0:
                return body.character.armature, body.bones.names[head]
    return None
