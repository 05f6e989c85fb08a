"""The demo humanoid at rest: metres, Z up, facing -Y, its left at +X, standing on z = 0."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, cross, length, unit

SIDES = (("L", 1.0), ("R", -1.0))  # suffix, and the sign of X
BACKWARD, UP = np.eye(3)[1:]

_Point = tuple[float, float, float]
_Bone = tuple[str, str, _Point, _Point]  # name, parent, head, tail

_TRUNK: tuple[_Bone, ...] = (
    # Pointing up, the root exports to game engines with no rest rotation.
    ("root", "", (0, 0, 0), (0, 0, 0.2)),
    ("hips", "root", (0, 0, 0.97), (0, 0, 1.08)),
    ("spine", "hips", (0, 0, 1.08), (0, 0, 1.22)),
    ("chest", "spine", (0, 0, 1.22), (0, 0.01, 1.49)),
    ("neck", "chest", (0, 0.01, 1.49), (0, 0, 1.58)),
    ("head", "neck", (0, 0, 1.58), (0, 0, 1.79)),
)
_LEFT_LIMBS: tuple[_Bone, ...] = (
    ("shoulder.L", "chest", (0.03, 0.01, 1.45), (0.185, 0.01, 1.435)),
    ("upper_arm.L", "shoulder.L", (0.185, 0.01, 1.435), (0.225, 0.02, 1.15)),
    ("forearm.L", "upper_arm.L", (0.225, 0.02, 1.15), (0.25, 0.01, 0.9)),
    ("hand.L", "forearm.L", (0.25, 0.01, 0.9), (0.255, 0.005, 0.73)),
    ("thigh.L", "hips", (0.09, 0, 0.945), (0.09, -0.02, 0.51)),
    ("shin.L", "thigh.L", (0.09, -0.02, 0.51), (0.09, 0, 0.085)),
    ("foot.L", "shin.L", (0.09, 0, 0.085), (0.09, -0.14, 0.025)),
    ("toe.L", "foot.L", (0.09, -0.14, 0.025), (0.09, -0.205, 0.025)),
)


@dataclass(frozen=True)
class DemoSkeleton:
    """Bones in Blender's convention, each after its parent."""

    names: tuple[str, ...]
    parents: Ints  # (bones,) -1 for the root
    rest: Floats  # (bones, 4, 4) armature space, Y along the bone
    lengths: Floats  # (bones,)

    def index(self, name: str) -> int:
        return self.names.index(name)

    def head(self, name: str) -> Floats:
        return self.rest[self.index(name), :3, 3]

    def length(self, name: str) -> float:
        return float(self.lengths[self.index(name)])


def _mirrored(bone: _Bone) -> _Bone:
    name, parent, (x0, y0, z0), (x1, y1, z1) = bone
    return name.replace(".L", ".R"), parent.replace(".L", ".R"), (-x0, y0, z0), (-x1, y1, z1)


def _humanoid() -> DemoSkeleton:
    bones = (*_TRUNK, *_LEFT_LIMBS, *map(_mirrored, _LEFT_LIMBS))
    names = tuple(bone[0] for bone in bones)
    parents = np.array([names.index(bone[1]) if bone[1] else -1 for bone in bones])
    heads, tails = (np.array([bone[end] for bone in bones], float) for end in (2, 3))
    along = unit(tails - heads)
    # Each bone's Z points forwards or, where the bone itself does, up.
    across = unit(cross(along, np.where(along[:, 1:2] < -0.7, UP, -BACKWARD)))
    rest = np.tile(np.eye(4), (len(bones), 1, 1))
    rest[:, :3] = np.stack([across, along, cross(across, along), heads], -1)
    return DemoSkeleton(names, parents, rest, length(tails - heads))


SKELETON = _humanoid()
LEG_LENGTH = SKELETON.length("thigh.L") + SKELETON.length("shin.L")
ANKLE_HEIGHT = SKELETON.head("foot.L")[2]
