"""Things that an animator does to a scene, and what Blender then shows."""

import bpy
import numpy as np
from motion_matching import api
from staging import heads, path


def key(holder, name, values, index=-1):
    """Key a property, from values by frame."""
    for frame, value in values.items():
        if name.startswith("["):
            holder[name[2:-2]] = value
        else:
            setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame, index=index)


def shown(holder, name, frame):
    bpy.context.scene.frame_set(frame)
    value = holder.path_resolve(name)
    return np.array(value[:]) if hasattr(value, "__len__") else value


def pelvis(hero, frame):
    return heads(hero, ("thigh.L", "thigh.R"), [frame])[0].mean(0)


def stands_at(hero, frame, place, within=0.15):
    return np.linalg.norm(pelvis(hero, frame)[:2] - place) < within


END = (0, -6)


def demo():
    """The demo character, on a straight path to `END`."""
    hero = api.add_demo_character()
    api.follow_curve(hero, path([(0, 0, 0), (*END, 0)]))
    return hero


def unanimated_demo():
    hero = demo()
    hero.animation_data_create().action = None
    return hero


def duplicate(owner):
    bpy.ops.object.select_all(action="DESELECT")
    owner.select_set(True)
    bpy.context.view_layer.objects.active = owner
    bpy.ops.object.duplicate()
    return bpy.context.view_layer.objects.active


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def add_layer(hero, name="Nod", *, push=False):
    """A combining action that turns the head by 0.7 radians between frames 50 and 60."""
    animation = hero.animation_data
    animation.action, animation.action_blend_type = bpy.data.actions.new(name), "COMBINE"
    turned = (np.cos(0.35), 0, np.sin(0.35), 0)
    key(hero.pose.bones["head"], "rotation_quaternion", {50: (1, 0, 0, 0), 60: turned})
    if push:
        action, animation.action = animation.action, None
        strip = animation.nla_tracks.new().strips.new(name, 50, action)
        strip.blend_type, animation.action_blend_type = "COMBINE", "REPLACE"


def head_turn(hero, frame):
    bpy.context.scene.frame_set(frame)
    return hero.pose.bones["head"].rotation_quaternion.angle
