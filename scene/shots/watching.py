"""Reads where another object is over time. Of a character, it is the body that counts."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Floats
from ...core.chains.parts import HEAD
from ...core.directing.looks import EYE_HEIGHT
from ...core.errors import MotionMatchingError
from ...core.ground import TICK_RATE, flat, raised, yaw_towards
from ...core.rigs.rig import transform
from ...core.smoothing import blur, resample
from .. import evaluated
from ..character import armatures_of, character_of, lineage
from ..retargeting.target import Target
from .decks import Deck, matrices_of

_READ_EVERY = 3  # ticks between the readings of a body
_SWAY = 0.15 * TICK_RATE  # ticks over which the hips' sway is averaged out


class GroundTrack(NamedTuple):
    points: Floats  # (frames, 3); a character's are as high as its lower ankle
    yaw: Floats


class _Joints(NamedTuple):
    armature: Object
    bones: list[str]

    def track(self, scene: Scene, frames: Floats, deck: Deck | None) -> Floats:
        """Their world points (frames, bones, 3), on frames that are a tick apart."""
        count = 1 if evaluated.is_still(self.armature) else -(-len(frames) // _READ_EVERY) + 1
        seen = np.linspace(frames[0], frames[-1], count)
        with evaluated.playing([self.armature], scene) as at:
            shown = (at(frame)[0] for frame in seen)
            points = np.array(
                [[rig.matrix_world @ rig.pose.bones[b].head for b in self.bones] for rig in shown]
            )
        if not np.isfinite(points).all():
            raise MotionMatchingError(
                f'"{self.armature.name}" has a pose that is not a number. Correct it.'
            )
        if deck and deck.parent in lineage(self.armature):
            points = transform(deck.held_still(scene, seen)[:, None], points)
        return resample(points, np.linspace(0, count - 1, len(frames)))


def body_of(target: Object) -> Object:
    """The armature of a skin, which is what an eyedropper picks, or else the object itself."""
    return (target.type == "MESH" and target.find_armature()) or target


def _joints(target: Object, *parts: str) -> _Joints | None:
    """Those that start some body parts, if an object is a character that has them."""
    with suppress(MotionMatchingError):
        if armatures_of(body_of(target)):
            body = Target(character_of(body_of(target), read_only=True))
            names, chosen = body.bones.names, body.character.settings.body_parts
            found = {part: names[bone] for part, bone in body.detected_parts().items() if bone >= 0}
            found |= {part.name: part.bone for part in chosen if part.bone in names}
            if found.keys() >= set(parts):
                return _Joints(body.character.armature, [found[part] for part in parts])
    return None


def last_moving_frame(target: Object, scene: Scene) -> float:
    """As `evaluated.last_moving_frame`, for a character's body too."""
    return max(
        evaluated.last_moving_frame(each, scene)
        for each in (target, *armatures_of(body_of(target)))
    )


def ground_track(target: Object, scene: Scene, frames: Floats, deck: Deck | None) -> GroundTrack:
    """An object's place and facing, or a character's hips', on frames that are a tick apart."""
    if legs := _joints(target, "left_thigh", "right_thigh", "left_foot", "right_foot"):
        joints = legs.track(scene, frames, deck)
        left, right = flat(joints[:, :2]).T
        place = blur((left + right) / 2, _SWAY, extend=True)
        return GroundTrack(raised(place, joints[:, 2:, 2].min(1)), np.angle(left - right))
    world = matrices_of(target, scene, frames, deck)
    return GroundTrack(world[:, :3, 3], yaw_towards(-flat(world[:, :3, 1])))


def face_track(
    target: Object, scene: Scene, frames: Floats, deck: Deck | None, size: float
) -> Floats:
    """An object's points (frames, 3), or a character's eyes'. `size` is a leg's length."""
    if head := _joints(target, HEAD):
        return head.track(scene, frames, deck)[:, 0] + (0, 0, EYE_HEIGHT * size)
    return matrices_of(target, scene, frames, deck)[:, :3, 3]
