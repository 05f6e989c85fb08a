"""Adds the demo character's armature, actions and curve to a scene."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...core.demo.clips import DemoClip, demo_clips
from ...core.demo.skeleton import SKELETON
from ...core.routes.stroke import Bezier
from ..actions import FIRST_FRAME, FRAME_RATE_KEY, assign, new_action
from ..channels import bone_track, set_frame_range, write_track
from ..character import frame_rate
from ..drawn_paths import set_spline
from ..rigs.editing import add_bones
from .mannequin import new_mannequin

_TRAVELLING_BONES = ("root", "hips")
# The curve's points, each with the offset of its forward handle, in metres.
_PATH = (
    ((0.0, 0.0), (0.0, -1.2)),
    ((0.3, -3.4), (0.35, -1.1)),
    ((3.0, -5.2), (1.2, 0.1)),
    ((5.2, -2.6), (0.35, 1.1)),
    ((8.4, -0.6), (1.4, 0.0)),
)


@dataclass(frozen=True)
class Demo:
    armature: Object
    curve: Object
    actions: list[Action]  # Idle first


def add_demo_character(scene: Scene) -> Demo:
    """Add the skinned character with all its clips, and a curve. It is left active, in Idle."""
    armature = add_body(scene)
    actions = [add_clip(armature, clip) for clip in demo_clips()]
    assign(armature, actions[0])
    return Demo(armature, _add_curve(scene), actions)


def add_body(scene: Scene) -> Object:
    """The skeleton with its skin."""
    armature = add_armature(scene)
    scene.collection.objects.link(new_mannequin(armature, _units_per_metre(scene)))
    return armature


def add_armature(scene: Scene) -> Object:
    """Add the bare skeleton as the only selected object, and leave Blender in Object Mode."""
    data = bpy.data.armatures.new("Demo Character")
    data.display_type = "STICK"
    armature = bpy.data.objects.new("Demo Character", data)
    scene.collection.objects.link(armature)
    scale, rest = _units_per_metre(scene), SKELETON.rest.copy()
    rest[:, :3, 3] *= scale
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    add_bones(armature, SKELETON.names, SKELETON.parents, rest, SKELETON.lengths * scale)
    current = scene == bpy.context.scene and bpy.context.view_layer
    layer = current or scene.view_layers[0]
    layer.update()
    for other in list(layer.objects.selected):
        other.select_set(False, view_layer=layer)
    armature.select_set(True, view_layer=layer)
    layer.objects.active = armature
    return armature


def add_clip(armature: Object, clip: DemoClip) -> Action:
    """Write a clip as an unassigned action that plays at its true speed in the armature's scene."""
    scene = armature.users_scene[0]
    rate = frame_rate(scene)
    frames = FIRST_FRAME + np.arange(clip.frames) * rate / clip.frame_rate
    action = new_action(clip.name, armature)
    action[FRAME_RATE_KEY] = rate
    if clip.loop:
        set_frame_range(action, frames[0], frames[-1])
        action.use_cyclic = True
    for index, name in enumerate(SKELETON.names):
        channels = {"rotation_quaternion": clip.rotations[:, index]}
        if name in _TRAVELLING_BONES:
            channels["location"] = clip.locations[:, index] * _units_per_metre(scene)
        for attribute, values in channels.items():
            write_track(action, armature, bone_track(name, attribute, values), frames)
    return action


def _units_per_metre(scene: Scene) -> float:
    return 1 / scene.unit_settings.scale_length


def _add_curve(scene: Scene) -> Object:
    data = bpy.data.curves.new("Demo Path", "CURVE")
    path = np.pad(_PATH, ((0, 0), (0, 0), (0, 1))) * _units_per_metre(scene)
    points, handles = path.swapaxes(0, 1)
    set_spline(data, Bezier(points, points - handles, points + handles))
    curve = bpy.data.objects.new("Demo Path", data)
    scene.collection.objects.link(curve)
    return curve
