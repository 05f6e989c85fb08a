"""Reads objects from a character's moving parent, as if that stood still."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Floats
from .. import evaluated
from ..character import Character, lineage


class Deck(NamedTuple):
    """A character's moving parent, such as a ship. A take is planned on it as on one frame."""

    parent: Object
    frame: float

    def held_still(self, scene: Scene, frames: Floats) -> Floats:
        """Matrices (frames, 4, 4) that undo its motion."""
        world = evaluated.world_matrices(self.parent, scene, np.append(frames, self.frame))
        return world[-1] @ np.linalg.pinv(world[:-1])


def deck_of(character: Character) -> Deck | None:
    parent, frame = character.anchor.parent, character.frame
    if not parent or evaluated.is_still(parent):
        return None
    return Deck(parent, character.scene.frame_current if frame is None else frame)


def matrices_of(owner: Object, scene: Scene, frames: Floats, deck: Deck | None) -> Floats:
    """An object's world matrices (frames, 4, 4), less the motion of a deck that it rides on."""
    world = evaluated.world_matrices(owner, scene, frames)
    return (
        deck.held_still(scene, frames) @ world if deck and deck.parent in lineage(owner) else world
    )
