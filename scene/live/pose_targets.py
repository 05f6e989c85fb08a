"""The objects that a live player poses, and what the user does to them meanwhile."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Action, Object
from mathutils import Matrix

from ...core import quat
from ...core.arrays import Floats
from ...core.ground import GroundTransform, Place, flat, wrapped
from ...core.live.handover import HandoverBlend, Shown
from ...core.rigs.rig import Channels
from .. import transforms
from ..character import Character, exists
from ..clips.builds import AnyBuild
from ..rigs.binding import remember_home
from ..rigs.placement import Placement, place_of, placement_of, send_armature_home
from ..rigs.posing import PoseWriter
from ..runtime import adoption
from ..runtime.state import ClipTime, runtime_of

_FASTEST = 30.0  # leg lengths a second: a root that seems faster was moved by hand


class Handover(NamedTuple):
    """What root motion leaves for matching when it is switched, or the other way round."""

    shown: Shown
    paths: Sequence[str]  # of the bones that the channels are for
    clip_time: ClipTime | None = None  # what root motion was playing


class _Frame(NamedTuple):
    channels: Channels
    root: GroundTransform
    seconds: float  # since the frame before


class PoseTargets:
    """Characters that share a build. It holds Blender data, so undo and loading must drop it."""

    def __init__(self, characters: Sequence[Character], build: AnyBuild) -> None:
        self.characters: list[Character | None] = list(characters)
        self.build = build
        rig, binding = build.rig, build.binding
        self.start = [place_of(character, rig, binding) for character in characters]
        for character in characters:
            runtime_of(character.anchor).suspend(character, binding)
            remember_home(character.armature, binding, build.moved_paths)
            send_armature_home(character, binding)
        placements = [placement_of(character, rig, binding) for character in characters]
        self._placement = Placement(*(np.stack(part) for part in zip(*placements, strict=True)))
        self._writer = PoseWriter([character.armature for character in characters], rig, binding)
        self._parts = [
            (index, part, PoseWriter([part], rig, binding))
            for index, character in enumerate(characters)
            for part in character.parts
        ]
        self._structures = [_structure(character) for character in characters]
        self._shown = [character.anchor.matrix_basis.copy() for character in characters]
        self._yaw = np.array([place.root.yaw for place in self.start])
        self._frames: list[_Frame] = []  # the last two that were shown
        self._blends: dict[int, HandoverBlend] = {}

    def present(self) -> list[tuple[int, Character]]:
        return [(index, character) for index, character in enumerate(self.characters) if character]

    def handover(self, index: int) -> Handover | None:
        """None until a character has played for a while."""
        if len(self._frames) < 2:
            return None
        before, now = self._frames
        pairs = zip(before.channels.pick(index), now.channels.pick(index), strict=True)
        step = before.root.pick(index).towards(now.root.pick(index))
        if abs(step.position) > _FASTEST * self.build.size * now.seconds:
            step = GroundTransform(0 * step.position, 0 * step.yaw)
        motion = complex(step.position) / now.seconds, float(step.yaw) / now.seconds
        shown = Shown(Channels(*map(np.stack, pairs)), now.seconds, *motion)
        return Handover(shown, self.build.binding.paths)

    def blend_from(self, index: int, handover: Handover) -> None:
        """Ease a character out of another player's pose. The next `show` must take no time."""
        paths = np.array(handover.paths), np.array(self.build.binding.paths)
        _, old, new = np.intersect1d(*paths, return_indices=True)
        self._blends[index] = HandoverBlend(handover.shown, old, new)

    def show(self, poses: Floats, root: GroundTransform, height: Floats, seconds: float) -> None:
        """`seconds` have passed since the poses that were last shown."""
        channels = self.build.library.layout.unpack(poses, len(self.build.rig.controls))
        for index, blend in self._blends.items():
            blend.step(channels, index, seconds)
        self._blends = {index: each for index, each in self._blends.items() if not each.is_over}
        if seconds > 0 or not self._frames:
            self._frames = [*self._frames[-1:], _Frame(channels, root, seconds)]
        self._writer.write([each.armature if each else None for each in self.characters], channels)
        for index, part, writer in self._parts:
            if self.characters[index]:
                writer.write([part], channels.pick(slice(index, index + 1)))
        locations = self._placement.location(root, height).tolist()
        rotations = self._placement.quaternion(root).tolist()
        for index, character in self.present():
            anchor = character.anchor
            anchor.location = locations[index]
            transforms.turn_to(anchor, rotations[index])
            self._shown[index] = anchor.matrix_basis.copy()
        self._yaw = root.yaw

    def moved_by_hand(self) -> list[tuple[int, Place]]:
        """The characters whose anchors were moved since they were last shown, and where to."""
        rig, binding, moved = self.build.rig, self.build.binding, []
        for index, character in self.present():
            if character.anchor.matrix_basis != self._shown[index]:
                placement = placement_of(character, rig, binding)
                for whole, part in zip(self._placement, placement, strict=True):
                    whole[index] = part
                root, height = place_of(character, rig, binding)
                yaw = self._yaw[index] + wrapped(root.yaw - self._yaw[index])
                moved.append((index, Place(GroundTransform(root.position, yaw), height)))
        return moved

    def altered(self) -> list[int]:
        """The characters that were deleted, reparented, rescaled, tilted or given other bones."""
        return [
            index
            for index, character in self.present()
            if _structure(character) != self._structures[index]
            or _reshaped(character.anchor, self._shown[index])
        ]

    def newly_assigned(self) -> list[tuple[int, Action]]:
        """Sets aside actions that were assigned in mid-play, as the user's new choice."""
        found = []
        for index, character in self.present():
            for owner in filter(exists, character.objects):
                if (action := adoption.take_up_action(owner)) and owner == character.armature:
                    found.append((index, action))
        return found


def _structure(character: Character) -> list[object] | None:
    try:
        return [
            (owner.parent, owner.mode == "EDIT", owner.pose and len(owner.pose.bones))
            for owner in character.objects
        ]
    except ReferenceError:
        return None


def _reshaped(anchor: Object, shown: Matrix) -> bool:
    """Whether an anchor has changed by more than a move and a turn about the world's Z."""
    if anchor.matrix_basis == shown:
        return False
    frame = transforms.parent_frame(anchor)
    before, now = frame @ np.array(shown), frame @ np.array(anchor.matrix_basis)
    change = now[:3, :3] @ np.linalg.pinv(before[:3, :3])
    turned = quat.to_matrix(quat.about_z(np.angle(flat(change[:, 0]))))
    return not (np.isfinite(now).all() and np.allclose(change, turned, atol=1e-5))
