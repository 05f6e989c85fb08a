"""The channel values that put unconstrained bones at given poses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mathutils import Matrix

from ...core import quat
from ...core.arrays import Floats, Ints
from ...core.rigs.matrices import decompose, relative


def channels_for(
    bones: Sequence[Any], parents: Ints, poses: Floats
) -> tuple[Floats, Floats, Floats]:
    """Locations, continuous quaternions and scales (frames, bones, width).

    `bones` are an armature's data bones, and `poses` (frames, bones, 4, 4) are in its space.
    """
    rest = relative(np.array([bone.matrix_local for bone in bones]), parents)
    basis = np.linalg.inv(rest) @ relative(poses, parents)
    for index, bone in enumerate(bones):
        inherits_all = bone.use_inherit_rotation and bone.inherit_scale == "FULL"
        if not (inherits_all and bone.use_local_location):
            basis[:, index] = _unusual_basis(bone, poses[:, index], poses[:, parents[index]])
    location, rotation, scale = decompose(basis)
    rotation = quat.continuous(rotation)
    rotation *= np.where(rotation[0, :, :1] < 0, -1, 1)
    return location, rotation, scale


def _unusual_basis(bone: Any, poses: Floats, parent_poses: Floats) -> Floats:
    """The basis matrices of a bone that does not inherit in full, as Blender works them out."""

    def basis(pose: Any, parent_pose: Any) -> Matrix:
        above = bone.parent and {
            "parent_matrix": Matrix(parent_pose),
            "parent_matrix_local": bone.parent.matrix_local,
        }
        return bone.convert_local_to_pose(
            Matrix(pose), bone.matrix_local, invert=True, **(above or {})
        )

    return np.array(list(map(basis, poses.tolist(), parent_poses.tolist())))
