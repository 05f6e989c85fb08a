"""Ways in which published libraries differ from clean ones, each applied with a random generator.

`OF_FILES` rewrite copies of the files before they are imported, and `OF_SCENE` change the imported
character. Each entry has the chance that it is applied. They run in the order of their table.
"""

import re

import bpy
import numpy as np
from mathutils import Euler, Matrix
from motion_matching.core import quat
from motion_matching.scene import actions
from motion_matching.scene.rigs.editing import edit_bones


def fewer_clips(random, files):
    """The first file, which has a walk, always stays."""
    return [files[0], *(file for file in files[1:] if random.random() < 0.5)]


def other_units(random, files):
    factor = random.choice([0.01, 0.1, 1 / 2.54, 10])

    def scaled(numbers):
        return " ".join(f"{float(number) * factor:.6f}" for number in numbers.split())

    for file in (file for file in files if file.suffix == ".bvh"):
        head, motion = file.read_text().split("MOTION")
        channels = " ".join(re.findall(r"CHANNELS\s+\d+(.*)", head)).split()
        count, step, *lines = motion.strip().splitlines()
        rows = np.loadtxt(lines) * [factor if "position" in name else 1 for name in channels]
        head = re.sub(r"OFFSET(.*)", lambda match: f"OFFSET {scaled(match[1])}", head)
        np.savetxt(file, rows, "%.6f", header=f"{head}MOTION\n{count}\n{step}", comments="")
    return files


def other_up_axis(random, files):
    """Turns the root of each BVH, whose first channels must be its position and its rotation."""
    turn = Matrix.Rotation(random.choice([-1, 1, 2]) * np.pi / 2, 3, random.choice(["X", "Z"]))
    for file in (file for file in files if file.suffix == ".bvh"):
        head, motion = file.read_text().split("MOTION")
        axes = [name[0] for name in re.search(r"CHANNELS\s+6(.*)", head)[1].split()[3:]]
        order, columns = "".join(axes[::-1]), [3 + axes.index(axis) for axis in "XYZ"]
        count, step, *lines = motion.strip().splitlines()
        rows = np.loadtxt(lines)
        for row in rows:
            turned = turn @ Euler(np.radians(row[columns]), order).to_matrix()
            row[:3], row[columns] = np.array(turn) @ row[:3], np.degrees(turned.to_euler(order))
        np.savetxt(file, rows, "%.6f", header=f"{head}MOTION\n{count}\n{step}", comments="")
    return files


class Keys:
    """A clip's channels on every frame, by data path: (frames, components)."""

    def __init__(self, hero, action):
        self.hero, self.action = hero, action
        curves = list(actions.fcurves(action, hero))
        times = max((actions.read_keys(curve)[:, 0] for curve in curves), key=len)
        self.start, self.step = times[0], np.diff(times).mean()
        columns = {}
        for curve in sorted(curves, key=lambda curve: curve.array_index):
            values = np.interp(times, *actions.read_keys(curve).T)
            columns.setdefault(curve.data_path, []).append(values)
        self.values = {path: np.transpose(parts) for path, parts in columns.items()}
        self.frames = len(times)
        self.rotations = [path for path in columns if re.search(r"\]\.rotation_quaternion", path)]
        assert self.rotations
        self.locations = [path for path in columns if path.endswith("location")]

    def repeat(self, frame, count):
        """Shows a frame `count` more times, and gives the slice of those copies."""
        order = np.sort(np.append(np.arange(self.frames), [frame] * count))
        self.values = {path: values[order] for path, values in self.values.items()}
        self.frames += count
        return slice(frame + bool(frame), frame + bool(frame) + count)

    def write(self):
        actions.fcurves(self.action, self.hero).clear()
        frames = self.start + self.step * np.arange(self.frames)
        for path, values in self.values.items():
            for index, column in enumerate(values.T):
                actions.write_curve(self.action, self.hero, path, index, frames, column)


def pinned_hips(random, hero, clips):
    for keys in clips:
        for path in keys.locations:
            keys.values[path][:] = keys.values[path][0]


def noise(random, hero, clips):
    degrees = random.uniform(0.2, 0.8)
    for keys in clips:
        for path in keys.rotations:
            turns = quat.from_rotation_vector(
                random.normal(0, np.radians(degrees), (keys.frames, 3))
            )
            keys.values[path] = quat.multiply(keys.values[path], turns)
        for path in (path for path in keys.locations if np.ptp(keys.values[path], axis=0).any()):
            metres = hero.matrix_world.median_scale if path != "location" else 1
            keys.values[path] += random.normal(0, degrees / 100 / metres, (keys.frames, 3))


def rest_frames(random, hero, clips):
    count = random.choice([1, 1, 3, 5])
    share = (np.arange(count) / count)[:, None]
    for keys in clips:
        lead = keys.repeat(0, count)
        for path in keys.rotations:
            first = quat.nearest(keys.values[path][0], quat.IDENTITY)
            keys.values[path][lead] = quat.normalize(quat.IDENTITY * (1 - share) + first * share)


def dropouts(random, hero, clips):
    """A take loses its subject anywhere, and a short cycle after its end."""
    for keys in clips:
        frame = random.integers(keys.frames) if keys.frames > 100 else keys.frames - 1
        gap, kind = keys.repeat(frame, random.integers(5, 30)), random.integers(3)
        for path in keys.locations if kind == 1 else ():
            keys.values[path][gap] = 0
        for path in keys.rotations if kind == 2 else ():
            keys.values[path][gap] = quat.IDENTITY


def misleading_names(random, hero, clips):
    pattern = random.choice(["Take {index}", "{name}_HipHop", "Fall2024_{name}", "mixamo.com"])
    for index, action in enumerate(list(bpy.data.actions)):
        action.name = pattern.format(index=index, name=action.name)


def made_up_tails(random, hero, clips):
    """Bones get any length. They keep their axes, on which the keys depend."""
    with edit_bones(hero, bpy.context.scene) as bones:
        for bone in bones:
            bone.use_connect = False
        for bone in bones:
            bone.length *= random.uniform(0.2, 4)


OF_FILES = {fewer_clips: 0.7, other_units: 0.4, other_up_axis: 0.4}
OF_SCENE = {
    pinned_hips: 0.25,
    noise: 0.5,
    rest_frames: 0.5,
    dropouts: 0.5,
    misleading_names: 0.5,
    made_up_tails: 0.4,
}
