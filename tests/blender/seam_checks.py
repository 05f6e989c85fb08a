"""Measures what Blender plays around a seam, and keys the demo character by hand."""

import bpy
import numpy as np
from mathutils import Matrix
from motion_matching import api
from motion_matching.scene import actions
from staging import heads

FEET = ("foot.L", "toe.L", "foot.R", "toe.R")


def demo():
    api.add_demo_character()
    return next(own for own in bpy.data.objects if own.type == "ARMATURE")


def joints(hero, first, last):
    return heads(hero, hero.pose.bones.keys(), range(first, last + 1))


def jolt(played, fps=30):
    """The largest acceleration of any joint."""
    return np.linalg.norm(np.diff(played, 2, axis=0), axis=-1).max() * fps**2


def slide(hero, first, last):
    """The mean ground speed of whichever ankle or toe is slowest."""
    steps = np.diff(heads(hero, FEET, range(first, last + 1))[..., :2], axis=0)
    return np.linalg.norm(steps, axis=-1).min(1).mean() * 30


def keys(action, owner):
    return {
        (curve.data_path, curve.array_index): [
            (*key.co, *key.handle_left, *key.handle_right) for key in curve.keyframe_points
        ]
        for curve in actions.fcurves(action, owner)
    }


def key_by_hand(hero, carrier, poses):
    """Bézier keys of the standing pose: frame to (x, y, yaw, the left arm's lift).

    `carrier` is the bone that travels, or None for the object.
    """
    bpy.context.scene.frame_set(1)
    hero.animation_data.action = None
    bones = hero.pose.bones
    arm = bones["upper_arm.L"]
    rest, lowered = carrier and bones[carrier].matrix.copy(), arm.matrix_basis.copy()
    for frame, (x, y, yaw, lift) in poses.items():
        place = Matrix.Translation((x, y, 0)) @ Matrix.Rotation(yaw, 4, "Z")
        arm.matrix_basis = lowered @ Matrix.Rotation(lift, 4, "X")
        arm.keyframe_insert("rotation_quaternion", frame=frame)
        if carrier:
            bones[carrier].matrix = place @ rest
        else:
            hero.matrix_world = place
        moved = bones[carrier] if carrier else hero
        moved.keyframe_insert("location", frame=frame)
        moved.keyframe_insert("rotation_quaternion" if carrier else "rotation_euler", frame=frame)
    return hero.animation_data.action
