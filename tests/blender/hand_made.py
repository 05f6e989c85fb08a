"""Tiny rigs keyed as a script would key them, and ways to look at what they do."""

import math

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector
from motion_matching import api
from motion_matching.core.demo.clips import demo_clips
from motion_matching.scene import actions
from motion_matching.scene.demo import character as demo

DEMO_CLIPS = {clip.name: clip for clip in demo_clips()}
CHANNELS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
ALONG_Y, UPRIGHT = (0, 0.2, 0), (0, 0, 0.2)


def linked(name, data=None, parent=None):
    made = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(made)
    made.parent = parent
    return made


def armature(bones, direction=ALONG_Y):
    """From each bone's name, parent and head. Along Y, a bone's axes are the world's."""
    rig = linked("Hero", bpy.data.armatures.new("Hero"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, parent, head in bones:
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = head, Vector(head) + Vector(direction)
        bone.parent = rig.data.edit_bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def one_bone(direction=ALONG_Y):
    return armature([("root", "", (0, 0, 0))], direction)


def place(position=(0, 0, 0), yaw=0.0, pitch=0.0):
    return Matrix.Translation(position) @ Euler((pitch, 0, yaw)).to_matrix().to_4x4()


def clip(rig, name, moves, frames=range(31), interpolation="LINEAR"):
    """An assigned action. `moves(seconds)` gives each bone's move from rest, in the rig's axes."""
    actions.assign(rig, None)
    for frame in frames:
        for bone_name, move in moves(frame / 30).items():
            bone = rig.pose.bones[bone_name]
            rest = bone.bone.matrix_local.to_3x3().to_4x4()
            basis = rest.inverted() @ move @ rest
            bone.location = basis.translation
            rotation = basis.to_quaternion()
            rotation.make_compatible(bone.rotation_quaternion)
            bone.rotation_quaternion = rotation
            for channel in CHANNELS[:2]:
                bone.keyframe_insert(channel, frame=frame + 1)
    action = rig.animation_data.action
    action.name = name
    for curve in actions.fcurves(action, rig):
        for key in curve.keyframe_points:
            key.interpolation = interpolation
    return action


def straight(rig, name="Walk", speed=1.0, bone="root", **options):
    return clip(rig, name, lambda t: {bone: place((0, -speed * t, 0))}, **options)


def quarter_circle(t):
    """A quarter turn to the left in a second, round a circle of radius 1."""
    angle = t * math.pi / 2
    return place((1 - math.cos(angle), -math.sin(angle), 0), angle)


def stick_figure(root_height=0.9, direction=ALONG_Y, **options):
    """A root with two feet and no knees. It has an idle, and a walk at 1 m/s."""
    feet = [("foot.L", "root", (0.1, 0, 0)), ("foot.R", "root", (-0.1, 0, 0))]
    rig = armature([("root", "", (0, 0, root_height)), *feet], direction)

    def moves(speed):
        def foot(phase):
            return place(
                (0, -0.25 * speed * math.sin(phase), 0.1 * speed * max(math.cos(phase), 0))
            )

        return lambda t: {
            "root": place((0, -speed * t, 0)),
            "foot.L": foot(math.tau * t),
            "foot.R": foot(math.tau * t + math.pi),
        }

    clip(rig, "Walk", moves(1), **options)
    clip(rig, "Idle", moves(0), **options)
    return rig


def mannequin(*names):
    """The demo skeleton with a few of its clips, the first of them assigned."""
    rig = demo.add_armature(bpy.context.scene)
    rig.name = "Hero"
    made = [demo.add_clip(rig, DEMO_CLIPS[name]) for name in names or ("Idle", "Walk")]
    actions.assign(rig, made[0])
    return rig


def line(*points):
    data = bpy.data.curves.new("Path", "CURVE")
    spline = data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, (x, y) in zip(spline.points, points, strict=True):
        point.co = x, y, 0, 1
    return linked("Path", data)


def steer(anchor, velocity=(0, -1.3, 0)):
    api.set_motion_matching_enabled(anchor, True)
    api.set_motion_matching_goal(anchor, desired_velocity=velocity, desired_facing=None)


def run(seconds, rate=30):
    for _ in range(round(seconds * rate)):
        api.step(1 / rate)


def where(owner):
    bpy.context.view_layer.update()
    return np.array(owner.matrix_world.translation)


def velocity(owner, seconds=1.0):
    before = where(owner)
    run(seconds)
    return (where(owner) - before) / seconds


def bones_of(rig):
    """Every bone's world matrix, as Blender evaluates it."""
    bpy.context.view_layer.update()
    return np.array([rig.matrix_world @ bone.matrix for bone in rig.pose.bones])


def played(rig, frames, rate=30):
    """The bones before the first of some steps and after each."""
    seen = []
    for frame in range(frames + 1):
        api.step(1 / rate if frame else 0)
        seen.append(bones_of(rig))
    return np.array(seen)


def animated(rig, frames):
    """The bones on some of the scene's frames."""
    seen = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        seen.append(bones_of(rig))
    return np.array(seen)


def keys_of(action, owner):
    return {
        (curve.data_path, curve.array_index): actions.read_keys(curve).tolist()
        for curve in actions.fcurves(action, owner)
    }


def _plain(value):
    if isinstance(value, bpy.types.ID):
        return value.name
    if hasattr(value, "bl_rna") and not hasattr(value, "__len__"):
        names = [own.identifier for own in value.bl_rna.properties][1:]
        return {name: _plain(getattr(value, name)) for name in names}
    if hasattr(value, "__len__") and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value


def _animation(data):
    if not data:
        return None
    mixing = ("use_nla", "use_tweak_mode", "action_influence", "action_blend_type", "action")
    slot = getattr(data, "action_slot", None)
    tracks = [(own.name, own.mute, own.is_solo, len(own.strips)) for own in data.nla_tracks]
    return [_plain(getattr(data, name)) for name in mixing], slot and slot.identifier, tracks


def snapshot():
    """All that live play might disturb, as plain data."""
    bpy.context.view_layer.update()
    state = {own.name: (own.use_fake_user, own.users) for own in bpy.data.actions}
    for owner in bpy.data.objects:
        for holder in (owner, *(owner.pose.bones if owner.pose else ())):
            values = [list(getattr(holder, name)) for name in CHANNELS]
            state[owner.name, holder.name] = holder.rotation_mode, values
        state[owner.name, "animation"] = _animation(owner.animation_data)
        state[owner.name, "settings"] = _plain(owner.motion_matching)
    return state
