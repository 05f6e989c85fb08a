"""A body's motion as each bone's rotation from the stance, which leaves bone axes out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, length
from ..chains.chains import Limb
from ..ground import flat
from ..rigs.matrices import axes_of, moved
from . import turns
from .stance import Stance
from .turns import UP, apply

_SAME_POSE = 0.06  # leg lengths between the joints of a loop's first and last frames


@dataclass(frozen=True, eq=False)
class BodyMotion:
    """In stance space. The arrays are filled in and corrected in place."""

    stance: Stance
    turns: Floats  # (frames, bones, 3, 3)
    heads: Floats  # (frames, bones, 3)

    def points(self, bone: int, points: Floats) -> Floats:
        """Where a bone takes points (n, 3) of the stance: (frames, n, 3)."""
        offsets = points - self.stance.heads[bone]
        turned = (self.turns[:, bone].reshape(-1, 3) @ offsets.T).reshape(len(self.heads), 3, -1)
        return self.heads[:, bone, None] + turned.swapaxes(1, 2)

    def lowest(self, bones: Sequence[int]) -> Floats:
        """The height (frames,) of the lowest joint or skin of some bones."""
        chosen = list(bones)
        offsets = self.stance.hulls[chosen] - self.stance.heads[chosen, None]
        rises = offsets @ self.turns[:, chosen, 2].transpose(1, 2, 0)  # (bones, n, frames)
        return (self.heads[:, chosen, 2].T + rises.min(1)).min(0)

    def joints(self, limb: Limb) -> Floats:
        """As `Stance.joints`: (frames, 3, 3)."""
        joints = self.heads[:, [limb.upper[0], limb.lower[0], limb.end]]
        if limb.end < 0:
            joints[:, 2:] = self.points(limb.lower[-1], self.stance.joints(limb)[2:])
        return joints

    def middle(self, limbs: tuple[Limb | None, ...]) -> Floats:
        """(frames, 3) between the first joints of a pair of limbs."""
        return self.heads[:, [limb.upper[0] for limb in limbs if limb]].mean(1)

    def follow(self, posed: Bools) -> None:
        """Rests the bones that are not `posed` on their parents, and joins all bones up."""
        stance = self.stance
        for bone in stance.order[1:]:
            parent = stance.chains.parents[bone]
            if not posed[bone]:
                self.turns[:, bone] = self.turns[:, parent]
            offset = stance.heads[bone] - stance.heads[parent]
            self.heads[:, bone] = self.heads[:, parent] + self.turns[:, parent] @ offset

    def rotate(self, bone: int, rotation: Floats) -> None:
        """Rotates (frames, 3, 3) a bone and all below it about the bone's head."""
        below, pivot = self.stance.chains.below(bone), self.heads[:, bone, None].copy()
        self.turns[:, below] = moved(rotation, self.turns[:, below])
        self.heads[:, below] = pivot + (self.heads[:, below] - pivot) @ turns.inverse(rotation)

    def pick(self, frames: slice | Bools) -> "BodyMotion":
        return replace(self, turns=self.turns[frames], heads=self.heads[frames])

    def in_armature(self) -> Floats:
        """The bones' rigid matrices (frames, bones, 4, 4) in armature space."""
        stance = self.stance
        place = np.linalg.inv(stance.bones.home) @ stance.place
        matrices = np.zeros((*self.heads.shape[:2], 4, 4))
        matrices[..., :3, :3] = turns.product(place[:3, :3], self.turns, stance.pose[:, :3, :3])
        matrices[..., :3, 3], matrices[..., 3, 3] = self.heads @ place[:3, :3].T + place[:3, 3], 1
        return matrices


def standing(stance: Stance, frames: int) -> BodyMotion:
    count = len(stance.heads)
    return BodyMotion(
        stance, np.tile(np.eye(3), (frames, count, 1, 1)), np.tile(stance.heads, (frames, 1, 1))
    )


def motion_of(stance: Stance, poses: Floats) -> BodyMotion:
    """From matrices (frames, bones, 4, 4) in character space."""
    axes, origin = stance.place[:3, :3], stance.place[:3, 3]
    from_stance = turns.product(axes.T, axes_of(poses), turns.inverse(axes_of(stance.pose)))
    return BodyMotion(stance, from_stance, (poses[..., :3, 3] - origin) @ axes)


def extended(motion: BodyMotion, margin: int) -> BodyMotion | None:
    """A loop played on for `margin` frames before and after. None for a clip that is no loop."""
    stance, last = motion.stance, len(motion.heads) - 1
    pelvis = motion.turns[:, stance.chains.pelvis]
    yaw = float(np.angle(flat(pelvis[-1, :, 0]) * flat(pelvis[0, :, 0]).conj()))
    turn, hips = turns.about(UP, yaw), motion.middle(stance.chains.legs)
    shift = (hips[-1] - turn @ hips[0]) * (1, 1, 0)
    first, final = motion.heads[[0, -1]][:, [limb.lower[0] for limb in stance.standing_limbs]]
    if (
        last < 2
        or length(apply(turn, first) + shift - final).max() > _SAME_POSE * stance.leg_length
    ):
        return None
    frames = np.arange(-margin, last + 1 + margin)
    laps = np.where(frames > last, (frames - 1) // last, np.minimum(frames // last, 0))
    lap = np.eye(4)
    lap[:3, :3], lap[:3, 3] = turn, shift
    moves = np.array([np.linalg.matrix_power(lap, n) for n in range(laps[0], laps[-1] + 1)])
    moves, frames = moves[laps - laps[0], None], frames - laps * last
    heads = apply(moves[..., :3, :3], motion.heads[frames]) + moves[..., :3, 3]
    return BodyMotion(stance, moves[..., :3, :3] @ motion.turns[frames], heads)
