"""The characters and paths that speed is measured on."""

import os
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector
from motion_matching import api
from motion_matching.scene import actions, transforms

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("MOTION_MATCHING_SHARED", ROOT.parent / "shared"))
FPS = 30
SPEED = 1.25  # metres a second
_FINGERS = ("Thumb", "Index", "Middle", "Ring", "Pinky")


class Subjects:
    """Each call opens a fresh file, so that no row inherits another's data or caches."""

    def __init__(self, folder):
        self._folder = folder

    def accad(self):
        """42 motion-capture clips on 22 bones."""
        return self._opened("accad", _import_accad)

    def with_fingers(self):
        """The same on 65 bones, as a Mixamo character has, all keyed on every frame."""
        return self._opened("fingers", lambda: _add_fingers(self.accad()))

    def _opened(self, name, make):
        path = self._folder / f"{name}.blend"
        if not path.exists():
            make()
            bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
        bpy.ops.wm.open_mainfile(filepath=str(path))
        return bpy.data.objects["Hero"]


def _import_accad():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = FPS
    api.import_clips(sorted((SHARED / "data" / "accad").glob("*.bvh"))).name = "Hero"


def _add_fingers(hero):
    bpy.context.view_layer.objects.active = hero
    bpy.ops.object.mode_set(mode="EDIT")
    bones, added = hero.data.edit_bones, []

    def grow(parent, name):
        bone = bones.new(name)
        bone.parent, bone.head, bone.roll = parent, parent.tail, parent.roll
        bone.tail = Vector(parent.tail) + 0.5 * parent.vector
        added.append(name)
        return bone

    grow(bones["Head"], "HeadTop_End")
    for side in ("Left", "Right"):
        grow(bones[f"{side}ToeBase"], f"{side}Toe_End")
        for finger in _FINGERS:
            joint = bones[f"{side}Hand"]
            for number in range(1, 5):
                joint = grow(joint, f"{side}Hand{finger}{number}")
    bpy.ops.object.mode_set(mode="OBJECT")
    assert len(hero.pose.bones) == 65

    random = np.random.default_rng(0)
    for action in clips_of(hero):
        first, last = action.curve_frame_range
        frames = np.arange(first, last + 0.5)
        for name in added:
            sway = 0.05 * np.sin(frames[:, None] / random.uniform(8, 20, 3) + random.random(3))
            rotation = np.column_stack([np.sqrt(1 - np.square(sway).sum(1)), sway])
            mode = hero.pose.bones[name].rotation_mode
            path = f"{actions.bone_path(name)}.{transforms.rotation_channel(mode)}"
            for index, values in enumerate(transforms.from_quaternion(rotation, mode).T):
                actions.write_curve(action, hero, path, index, frames, values, name)


def clips_of(hero):
    return [clip.action for clip in hero.motion_matching.clips]


def twin_of(hero):
    twin = hero.copy()
    bpy.context.scene.collection.objects.link(twin)
    return twin


def repeat_clips(hero, times):
    """Lengthen the library with copies of its clips."""
    for action in clips_of(hero) * (times - 1):
        hero.motion_matching.clips.add().action = action.copy()


def winding_path(seconds):
    """A path that takes about this long to walk, bending both ways."""
    along = np.arange(0, (seconds - 1.5) * SPEED, 0.25)
    heading = 0.9 * np.sin(along / 2.3) + 0.5 * np.sin(along / 5.1)
    return path_through(np.cumsum(0.25 * np.exp(1j * heading)))


def path_through(places):
    data = bpy.data.curves.new("Path", "CURVE")
    spline = data.splines.new("POLY")
    spline.points.add(len(places) - 1)
    for point, place in zip(spline.points, places, strict=True):
        point.co = place.real, place.imag, 0, 1
    curve = bpy.data.objects.new("Path", data)
    bpy.context.scene.collection.objects.link(curve)
    return curve
