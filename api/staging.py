"""What a character does on its way: beats, looks and layers; and whole shots."""

from collections.abc import Iterable, Sequence
from typing import Any

import bpy
from bpy.types import Action, Object

from ..core.directing.layers import LAYER_PARTS
from ..core.errors import MotionMatchingError, checked_number, listed
from ..core.jobs import Job, at_once, in_turn
from ..scene import revisions
from ..scene.baking.order import baking_order, directed_characters, lacking_goals
from ..scene.character import Character, character_of, stamp
from ..scene.cues import frame_fields
from . import arguments
from .baking import BakeResult, baked
from .directing import new_mark, object_and_point

Clip = Action | str


def add_beat(
    anchor: Object,
    clips: Clip | Iterable[Clip],
    frame: int | None = None,
    place: Sequence[float] | Object | None = None,
    facing: Sequence[float] | None = None,
    sync: float | None = None,
    bone: str | None = None,
    hold: int = 0,
) -> None:
    """Play clips once, in order. A loop among them repeats for `hold` frames.

    `frame`, `place` and `facing` describe the moment `sync` seconds into the first clip; None
    detects it. The hips are then over the place, or the head of `bone` is on it.
    """
    character = character_of(anchor)
    if not (actions := arguments.actions_for(character, clips, "clips")):
        raise MotionMatchingError("No clips were given. Give an action, a name or a list of them.")
    name = "" if bone is None else arguments.bone(character, bone, "bone")
    seconds = 0.0 if sync is None else checked_number(sync, "sync")
    beat = new_mark(character, frame, place, facing, hold)
    beat.is_beat, beat.bone, beat.use_sync, beat.sync = True, name, sync is not None, seconds
    beat.use_facing |= isinstance(place, Object) and not bone
    for action in actions:
        beat.clips.add().action = action


def _new_span(character: Character, kind: str, start: int | None, end: int | None) -> Any:
    first = 0 if start is None else arguments.frame(start, "first frame")
    last = 0 if end is None else arguments.frame(end, "last frame")
    if start is not None and end is not None and last <= first:
        raise MotionMatchingError(
            f"The {kind} ends on frame {last} but starts on {first}. End it later."
        )
    stamp(character)
    span = getattr(character.settings, f"{kind}s").add()
    span.use_start, span.frame_start = start is not None, first
    span.use_end, span.frame_end = end is not None, last
    return span


def add_look(
    anchor: Object,
    target: Object | Sequence[float],
    frame_start: int | None = None,
    frame_end: int | None = None,
) -> None:
    """Turn the eyes, head and chest to an object or a world point. None is the take's own end."""
    character = character_of(anchor)
    watched, point = object_and_point(anchor, target, "object to look at", "point to look at")
    look = _new_span(character, "look", frame_start, frame_end)
    look.object, look.location = watched, point


def add_layer(
    anchor: Object,
    clip: Clip,
    part: str = "UPPER_BODY",
    frame_start: int | None = None,
    frame_end: int | None = None,
) -> None:
    """Play a clip on "UPPER_BODY", "ARMS", "LEFT_ARM", "RIGHT_ARM" or "HEAD".

    With no `frame_end`, a loop plays to the take's end and another clip to its own.
    """
    character = character_of(anchor)
    (action,) = arguments.actions_for(character, [clip])
    arguments.choice(part, "part", [(each,) for each in LAYER_PARTS])
    layer = _new_span(character, "layer", frame_start, frame_end)
    layer.action, layer.part = action, part


def clear_looks(anchor: Object) -> None:
    settings = character_of(anchor).settings
    settings.looks.clear()
    revisions.touch_library(settings)


def clear_layers(anchor: Object) -> None:
    settings = character_of(anchor).settings
    settings.layers.clear()
    revisions.touch_library(settings)


def _characters(anchors: Object | Iterable[Object]) -> list[Character]:
    given = arguments.several(anchors, "characters")
    return [character_of(anchor) for anchor in dict.fromkeys(given)]


def shift_time(anchors: Object | Iterable[Object], after: int, frames: int) -> None:
    """Move all that some characters are directed to do later than a frame, by a number of frames.

    That is marks, beats, looks, layers and tag ranges. Nothing moves back to `after` or before it.
    """
    after, frames = arguments.frame(after, "frame"), arguments.frame(frames, "number of frames")
    moved = [
        (character, entry, name)
        for character in _characters(anchors)
        for entry, name in frame_fields(character.settings)
        if getattr(entry, name) > after
    ]
    for character, entry, name in moved:
        if getattr(entry, name) + frames <= after:
            raise MotionMatchingError(
                f'"{character.anchor.name}" is directed on frame {getattr(entry, name)}, which '
                f"would move back past frame {after}. Shift by fewer frames."
            )
    for _, entry, name in moved:
        setattr(entry, name, getattr(entry, name) + frames)


def bake_shot_job(anchors: Iterable[Object] | None = None) -> Job[dict[Object, BakeResult]]:
    """Bake characters, each after those that it follows or watches, with its own bake options.

    None is every character in the scene that has a goal. If one fails, those before it stay baked.
    """
    chosen = directed_characters(bpy.context.scene) if anchors is None else _characters(anchors)
    if not chosen:
        names = listed([anchor.name for anchor in lacking_goals(bpy.context.scene)])
        missing = f" It is missing for {names}." if names else ""
        raise MotionMatchingError(
            f"No character has a goal.{missing} Give one a path, marks or a target."
        )
    jobs = [
        baked(group, options, as_crowd=as_crowd, yields_to=others)
        for group, options, as_crowd, others in baking_order(chosen)
    ]
    return {anchor: take for takes in (yield from in_turn(jobs)) for anchor, take in takes.items()}


bake_shot = at_once(bake_shot_job)
