"""Finds a rig's root bones and hips from its hierarchy, constraints and rest pose.

Playing, joining, converting and exporting all use this rule, and no clip changes its answer.
"""

import numpy as np

from ..arrays import Bools, Ints, length
from .body import Body
from .bones import SAME_PLACE, Bones, ancestry_of
from .rig import transform

_GROUND_LEVEL = 0.1  # of the rest pose's height: a root bone rests no higher than this
_LIMB_BONES = 3  # fewer make a marker or a prop


def find_trunk(bones: Bones, body: Body | None) -> Bools:
    """The bones that every leg follows or, where no legs are known, most of the body."""
    if body:
        return bones.influences[[leg.knee for leg in body.legs]].all(0)
    return bones.influences[bones.visible].mean(0) > 0.5


def find_root_bones(bones: Bones, body: Body | None = None) -> Ints:
    """The unconstrained bones at ground level that carry the body, the topmost first.

    They are the top of the trunk, down to the first bone that is raised, stands apart from those
    above it, or is the hips.
    """
    trunk = find_trunk(bones, body) & find_trunk(bones, None)
    heads = transform(bones.home, bones.rest[:, :3, 3])
    # Where the armature's origin is at the hips, a root bone rests below it.
    heights = heads[:, 2] - heads[trunk, 2].min(initial=0)
    level = _GROUND_LEVEL * np.ptp(np.append(heights[bones.visible], 0))
    roots = np.zeros(len(heads), bool)
    for bone in np.flatnonzero(trunk & (heights <= level)).tolist():
        above = np.flatnonzero(bones.ancestry[bone])[:-1]
        roots[bone] = (
            not bones.targets[bone]
            and roots[above].all()
            and (length(heads[above] - heads[bone]) <= level).all()
            and not (body and bone == body.pelvis)
            and not _is_body_part(bones, bone, heights < heights[bone] - level)
        )
    return np.flatnonzero(roots)


def _is_body_part(bones: Bones, bone: int, lower: Bools) -> bool:
    """Whether a bone at ground level is part of the body. `lower` marks the bones well below it."""
    followers = bones.influences[bones.visible].sum(0)
    carried = bones.influences[:, bone] & bones.visible & (np.arange(len(lower)) != bone)
    if carried.sum() != 1 and (followers[carried] == 1).all():
        return True  # it holds only loose parts, such as two feet
    if not (lower & bones.visible).any():
        return False
    # Motion capture often rests with its hips at height zero and its legs under the floor. A root
    # bone then shows only in having the whole body on one child, at its own place.
    limbs = np.flatnonzero((bones.parents == bone) & (followers >= _LIMB_BONES))
    gaps = length(bones.rest[limbs, :3, 3] - bones.rest[bone, :3, 3])
    extent = np.ptp(bones.rest[:, :3, 3], axis=0).max()
    return len(limbs) != 1 or gaps[0] > SAME_PLACE * extent or not carried[lower].any()


def find_hips(bones: Bones, body: Body | None = None) -> int:
    """The bone that the legs hang from or, where none is known, the most of the body."""
    if body and body.pelvis >= 0:
        return body.pelvis
    candidates = bones.visible.copy()
    candidates[find_root_bones(bones, body)] = False
    return int((ancestry_of(bones.parents_among(candidates)).sum(0) * candidates).argmax())
