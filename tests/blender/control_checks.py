"""Lays motion on a rig's body, keys it through its controls, and has Blender play it."""

import bpy
import numpy as np
from motion_matching.core import quat
from motion_matching.scene import actions
from motion_matching.scene.channels import write_track
from motion_matching.scene.rigs.reading import ordered_bones


def write(rig, tracks, name="Keyed"):
    action = actions.new_action(name, rig)
    for track in tracks:
        write_track(action, rig, track, np.arange(len(track.values)) + 1.0)
    return action


def played(rig, action, frames):
    """The bones' matrices (frames, bones, 4, 4) as Blender evaluates an action, from frame 1."""
    actions.assign(rig, action)
    bones, poses = ordered_bones(rig), []
    for frame in range(frames):
        bpy.context.scene.frame_set(frame + 1)
        poses.append([np.array(bone.matrix) for bone in bones])
    return np.array(poses, float)


def errors(shown, wanted):
    """Each bone's largest distance, and its largest angle in degrees."""
    distance = np.linalg.norm((shown - wanted)[..., :3, 3], axis=-1)
    turns = (quat.from_matrix(poses[..., :3, :3]) for poses in (shown, wanted))
    return distance.max(0), np.degrees(quat.angle_between(*turns)).max(0)
