"""Rigify's human with clips keyed as an animator would: a few Bézier keys, on controls only.

Every clip is a loop from frame 1 that ends on its first pose, and starts at the origin facing -Y.
The figures in `GAITS` hold at 30 fps.
"""

import atexit
import math
import sys
from dataclasses import dataclass

import addon_utils
import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector
from motion_matching.scene import actions

FPS = 30
SIDES = {"L": 1, "R": -1}


@dataclass(frozen=True)
class Gait:
    frames: int  # in a loop; the left foot lands on the first and the right half-way
    stance: int  # frames that a foot is down
    speed: float = 0.0  # m/s
    turn_rate: float = 0.0  # radians a second, to the left
    travel: str = "CONTROLS"  # torso and IK feet; or "ROOT", "IN_PLACE"
    reach: float = 0.27  # metres from the body to a landing foot
    sink: float = 0.04  # metres that the torso is below rest
    bob: float = 0.02  # metres up in mid-stance
    foot_lift: float = 0.06  # metres
    lean: float = 3.0  # degrees, as are the rest
    arm_swing: float = 18.0
    elbow: float = 0.0


GAITS = {
    "Idle": Gait(60, 60, sink=0.012, bob=0.003, lean=0, arm_swing=1.5),
    "Walk": Gait(32, 18, 1.2),
    "Run": Gait(22, 7, 3.2, 0, "IN_PLACE", 0.22, 0.085, -0.025, 0.24, 9, 32, 65),
    "Walk Turn": Gait(32, 18, 1.1, 0.7, reach=0.25),
    "Walk Root": Gait(32, 18, 1.2, travel="ROOT"),
}


def build(scene, *, full=False, root_walk=False):
    """The rig, in Idle, and its actions: Idle, Walk, Run, Walk Turn and, if asked, Walk Root.

    `full` gives the human with a face and fingers. The scene must be the current one.
    """
    rig = generate(full)
    names = [name for name in GAITS if root_walk or name != "Walk Root"]
    clips = [_animate(rig, name, GAITS[name]) for name in names]
    actions.assign(rig, clips[0])
    scene.frame_set(1)
    return rig, clips


def generate(full):
    addon_utils.enable("rigify", default_set=True)
    try:
        if full:
            bpy.ops.object.armature_human_metarig_add()
        else:
            bpy.ops.object.armature_basic_human_metarig_add()
        metarig = bpy.context.active_object
        bpy.ops.pose.rigify_generate()
        rig = metarig.data.rigify_target_rig
    finally:
        _unregister_rig_ui()
        addon_utils.disable("rigify", default_set=True)
    bpy.data.objects.remove(metarig)
    bpy.data.texts.remove(rig["rig_ui"])
    return rig


def _unregister_rig_ui():
    """Generating runs the rig's UI script, whose classes make a bpy wheel hang at exit."""
    for base in (bpy.types.Panel, bpy.types.Operator):
        for kind in base.__subclasses__():
            if kind.__module__ == "builtins" and kind.is_registered:
                bpy.utils.unregister_class(kind)


@atexit.register
def _release_rigify():
    """The 4.2 wheel crashes at exit if Rigify's modules outlive Blender."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "rigify"]:
        vars(sys.modules.pop(name)).clear()


def _turn(axis, degrees):
    return Matrix.Rotation(math.radians(degrees), 4, axis)


def _ease(share):
    share = min(max(share, 0), 1)
    return share * share * (3 - 2 * share)


def _ground(gait, frame):
    """Where the body is on its line or circle."""
    distance, yaw = gait.speed * frame / FPS, gait.turn_rate * frame / FPS
    chord = distance * np.sinc(yaw / (2 * math.pi))
    position = (chord * math.sin(yaw / 2), -chord * math.cos(yaw / 2), 0)
    return Matrix.Translation(position) @ Matrix.Rotation(yaw, 4, "Z")


def _carried(gait, frame):
    """From the world to the space in which the torso and the feet are keyed."""
    return Matrix() if gait.travel == "CONTROLS" else _ground(gait, frame).inverted()


def _foot(gait, side, ankle, frame):
    """The IK foot's move away from rest, and the roll of its heel control in degrees."""
    if not gait.speed:
        return Matrix(), 0
    since = (frame - (side < 0) * gait.frames / 2) % gait.frames
    passing = frame - since + gait.reach / gait.speed * FPS
    swing = max(since - gait.stance, 0) / (gait.frames - gait.stance)
    lift = Matrix.Translation((0, 0, gait.foot_lift * math.sin(math.pi * swing**0.8) ** 2))
    toes_up = 14 * (1 - _ease(since / (gait.stance // 4)) + _ease(2 * swing - 1))
    pitch = Matrix.Translation(ankle) @ _turn("X", -toes_up) @ Matrix.Translation(-ankle)
    place = _ground(gait, passing + gait.frames * _ease(swing))
    half = gait.stance // 2
    roll = 50 * (min(max(since - half, 0) / (gait.stance - half), 1) ** 2 - _ease(swing))
    return _carried(gait, frame) @ place @ lift @ pitch, roll


def _channels(rig, gait, frame):
    """(control, property) → values."""
    channels = {}

    def move(name, change, *, location=False):
        rest = rig.data.bones[name].matrix_local
        basis = rest.inverted() @ change @ rest
        turn = basis.to_quaternion()
        channels[name, "rotation_quaternion"] = -turn if turn.w < 0 else turn
        if location:
            channels[name, "location"] = basis.translation

    phase = 2 * math.pi * frame / gait.frames
    support = phase - math.pi * gait.stance / gait.frames
    stride = math.cos(phase + math.pi * max(0.55 - gait.stance / gait.frames, 0))
    twist = 5 * stride * bool(gait.speed)
    shift = Vector((0.015 * math.cos(support), 0, gait.bob * math.cos(2 * support) - gait.sink))
    body = _carried(gait, frame) @ _ground(gait, frame)
    move("torso", body @ Matrix.Translation(shift), location=True)
    move("hips", _turn("Z", -twist))
    move("chest", _turn("Z", twist) @ _turn("X", gait.lean))
    if gait.travel == "ROOT":
        move("root", _ground(gait, frame), location=True)
    for suffix, side in SIDES.items():
        change, roll = _foot(gait, side, rig.data.bones[f"foot_ik.{suffix}"].head_local, frame)
        move(f"foot_ik.{suffix}", change, location=True)
        channels[f"foot_heel_ik.{suffix}", "rotation_euler"] = (math.radians(roll), 0, 0)
        back = side * gait.arm_swing * stride
        move(f"upper_arm_fk.{suffix}", _turn("X", back) @ _turn("Y", side * 50))
        bend = Quaternion((1, 0, 0), math.radians(gait.elbow - 0.3 * back))
        channels[f"forearm_fk.{suffix}", "rotation_quaternion"] = bend
    return channels


def _key_frames(gait, control):
    """The frames, from 0, on which a control is keyed."""
    if control == "root" or (control.startswith("foot") and not gait.speed):
        return [0, gait.frames]
    if not control.startswith("foot"):
        keys = 8 if control == "torso" else 4
        return sorted({round(gait.frames * key / keys) for key in range(keys + 1)})
    swing = gait.frames - gait.stance
    beats = [0, gait.stance // 4, gait.stance // 2, gait.stance]
    beats += [gait.stance + swing // 3, gait.stance + 2 * swing // 3]
    landing = control.endswith(".R") * gait.frames // 2
    return sorted({0, gait.frames, *((landing + beat) % gait.frames for beat in beats)})


def _animate(rig, name, gait):
    action = actions.new_action(name, rig)
    nudge = 0.02  # frames, for the slopes either side of a key
    poses = [
        [_channels(rig, gait, frame + offset) for offset in (-nudge, 0, nudge)]
        for frame in range(gait.frames + 1)
    ]
    for control, attribute in poses[0][0]:
        frames = np.array(_key_frames(gait, control))
        values = np.array([[pose[control, attribute] for pose in poses[f]] for f in frames])
        path = f"{actions.bone_path(control)}.{attribute}"
        for axis, (before, value, after) in enumerate(values.T):
            curve = actions.write_curve(action, rig, path, axis, frames + 1, value, control)
            _shape(curve, (value - before) / nudge, (after - value) / nudge)
    for suffix in SIDES:
        switch = f"upper_arm_parent.{suffix}"
        path = f'{actions.bone_path(switch)}["IK_FK"]'
        actions.write_curve(action, rig, path, 0, np.array([1]), np.array([1.0]), switch)
    return action


def _shape(curve, slopes_in, slopes_out):
    """Make a curve's keys Bézier. Between equal keys that barely slope, it holds exactly."""
    frames, values = actions.read_keys(curve).T
    spans = np.pad(np.diff(frames), 1, "edge") / 3
    holds = np.abs([np.diff(values), slopes_out[:-1], slopes_in[1:]]).max(0) < 1e-4
    slopes_out[:-1][holds] = slopes_in[1:][holds] = 0
    for index, key in enumerate(curve.keyframe_points):
        key.interpolation = "BEZIER"
        key.handle_left_type = key.handle_right_type = "FREE"
        key.handle_left = key.co - Vector((1, slopes_in[index])) * float(spans[index])
        key.handle_right = key.co + Vector((1, slopes_out[index])) * float(spans[index + 1])
