"""Reads the body that receives retargeted clips."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from ...core.chains.detection import detect_parts
from ...core.chains.parts import Parts
from ...core.chains.tree import body_tree
from ...core.errors import MotionMatchingError
from ...core.retargeting.stance import Stance, find_stance
from ...core.rigs.bones import Bones
from ...core.rigs.matrices import without_stretch
from ...core.rigs.skin import Skin
from ..character import Character, listed_clips
from ..curves import read_curves
from ..rigs.reading import read_rig
from ..rigs.skin import read_skin
from ..transforms import world_matrix
from .sources import surveyed_clips


@dataclass(frozen=True, eq=False)
class Target:
    """Holds Blender data, so it must not outlive an undo or a file load."""

    character: Character

    @property
    def subject(self) -> str:
        return f'"{self.character.armature.name}"'

    @cached_property
    def bones(self) -> Bones:
        """Its character space keeps the world's heights, and the object's stretch is left out."""
        armature = self.character.armature
        first = [read_curves(action, armature) for action, _ in listed_clips(self.character)[:1]]
        rig, _ = read_rig(self.character, first)
        home = without_stretch(rig.home)
        home[2, 3] = world_matrix(armature)[2, 3]
        return replace(rig, home=home)

    @cached_property
    def skin(self) -> Skin | None:
        return read_skin(self.character, self.bones)

    def stance(self, chosen: Parts) -> Stance:
        clips = partial(surveyed_clips, self.character, self.bones, {})
        return find_stance(self.bones, self.skin, clips, chosen, self.subject)

    def detected_parts(self) -> Parts:
        """All that can be found, even of a skeleton that is no whole body."""
        try:
            return self.stance({}).chains.parts
        except MotionMatchingError:
            return detect_parts(body_tree(self.bones, self.skin, self.bones.home @ self.bones.rest))
