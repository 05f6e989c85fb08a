"""What Blender itself makes of an armature's animation."""

import bpy
import numpy as np
from motion_matching.scene import actions


def bone_matrices(armature, names, frames):
    """World matrices (frames, bones, 4, 4)."""
    seen = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        seen.append([armature.matrix_world @ armature.pose.bones[name].matrix for name in names])
    return np.array(seen)


def bone_ends(armature, names, frames):
    """World heads and tails (frames, bones, 2, 3)."""
    matrices = bone_matrices(armature, names, frames)[..., :3, :]
    lengths = np.array([[armature.data.bones[name].length] for name in names])
    return np.stack([matrices[..., 3], matrices[..., 3] + matrices[..., 1] * lengths], 2)


def playing(armature, action):
    """Assign an action, and give its whole frames."""
    actions.assign(armature, action)
    first, last = action.frame_range
    return range(int(np.ceil(first)), int(last + 1e-3) + 1)


def distance(a, b):
    return np.linalg.norm(a - b, axis=-1)
