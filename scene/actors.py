"""Characters on stage: suspends their own animation, and shows their poses and roots."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Action

from ..core.arrays import Floats
from ..core.ground import GroundTransform
from . import suspension, transforms
from .building import Built
from .character import Character
from .keying import keep_home
from .posing import Placement, PoseWriter, place_of, placement_of, send_armature_home
from .settings import settings_of


class Cast:
    """Characters that share a build. It holds Blender data, so undo and loading must drop it."""

    def __init__(self, characters: Sequence[Character], built: Built) -> None:
        self.characters: list[Character | None] = list(characters)
        self.built = built
        rig, binding = built.rig, built.binding
        places = [place_of(character, rig, binding) for character in characters]
        self.start = GroundTransform(
            *(np.array(part) for part in zip(*(root for root, _ in places), strict=True))
        )
        self.start_height = np.array([height for _, height in places])
        for character in characters:
            for owner in character.objects:
                suspension.suspend(owner, binding.properties)
            keep_home(character, built, built.moved_paths)
            send_armature_home(character, binding)
        placements = [placement_of(character, rig, binding) for character in characters]
        self._placement = Placement(*(np.stack(part) for part in zip(*placements, strict=True)))
        self._writer = PoseWriter([character.armature for character in characters], rig, binding)
        self._parts = [
            (index, part, PoseWriter([part], rig, binding))
            for index, character in enumerate(characters)
            for part in character.parts
        ]
        self._shown: list[object] = [None] * len(characters)

    def show(self, poses: Floats, root: GroundTransform, height: Floats) -> None:
        channels = self.built.library.layout.unpack(poses, len(self.built.rig.controls))
        self._writer.write([own and own.armature for own in self.characters], channels)
        for index, part, writer in self._parts:
            if self.characters[index]:
                writer.write([part], channels.pick(slice(index, index + 1)))
        locations, turned = (
            self._placement.location(root, height).tolist(),
            self._placement.quaternion(root),
        )
        rotations: dict[str, list[list[float]]] = {}
        for index, character in enumerate(self.characters):
            if character:
                anchor = character.anchor
                mode = anchor.rotation_mode
                if mode not in rotations:
                    rotations[mode] = transforms.from_quaternion(
                        turned, mode, continuous=False
                    ).tolist()
                anchor.location = locations[index]
                setattr(anchor, transforms.rotation_channel(mode), rotations[mode][index])
                self._shown[index] = anchor.matrix_basis.copy()

    def moved_by_hand(self) -> list[tuple[int, GroundTransform, float]]:
        """The characters whose anchors were moved since they were last shown, and where to."""
        return [
            (index, *place_of(character, self.built.rig, self.built.binding))
            for index, (character, shown) in enumerate(
                zip(self.characters, self._shown, strict=True)
            )
            if character and shown is not None and character.anchor.matrix_basis != shown
        ]

    def newly_assigned(self) -> list[tuple[int, Action]]:
        """Sets aside actions that were assigned in mid-play, as the user's new choice."""
        found = []
        for index, character in enumerate(self.characters):
            animation = character and character.armature.animation_data
            if character and animation and animation.action:
                found.append((index, animation.action))
                suspension.adopt_action(character.armature)
        return found

    def dismiss(self, index: int, *, keep_pose: bool) -> None:
        character, self.characters[index] = self.characters[index], None
        for owner in character.objects if character else ():
            try:
                settings_of(owner)
            except ReferenceError:
                continue
            suspension.resume(owner, keep_pose=keep_pose)
