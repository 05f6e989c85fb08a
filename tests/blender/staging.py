"""Scenery for directed takes, and measurements of what Blender then plays."""

import bpy
import numpy as np


def link(name, data=None):
    made = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(made)
    return made


def path(points, kind="POLY", closed=False):
    data = bpy.data.curves.new("Path", "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new(kind)
    own = spline.bezier_points if kind == "BEZIER" else spline.points
    own.add(len(points) - 1)
    for point, place in zip(own, points, strict=True):
        place = (*place, 0)[:3]
        point.co = place if kind == "BEZIER" else (*place, 1)
        if kind == "BEZIER":
            point.handle_left_type = point.handle_right_type = "AUTO"
    spline.use_cyclic_u, spline.use_endpoint_u = closed, True
    return link("Path", data)


def profile_ground(profile):
    """A strip 8 m wide along -Y, from (distance, height) pairs."""
    points = [(x, -distance, height) for distance, height in profile for x in (-4, 4)]
    faces = [(at, at + 2, at + 3, at + 1) for at in range(0, len(points) - 2, 2)]
    mesh = bpy.data.meshes.new("Ground")
    mesh.from_pydata(points, [], faces)
    return link("Ground", mesh)


def heads(armature, bones, frames):
    """World positions (frames, bones, 3)."""
    rows = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        rows.append([armature.matrix_world @ armature.pose.bones[name].head for name in bones])
    return np.array(rows)


def frames_of(result):
    return range(result.frame_start, result.frame_end + 1)


def hips(armature, frames, thighs=("thigh.L", "thigh.R")):
    """The pelvis on the ground as x + iy, and the direction that it faces."""
    left, right = (heads(armature, thighs, frames) @ [1, 1j, 0]).T
    return (left + right) / 2, -1j * (left - right) / np.abs(left - right)


def degrees_apart(a, b):
    return np.abs(np.angle(a * np.conj(b), deg=True))


def distance_to(line, places):
    starts, spans = line[:-1], np.diff(line)
    offsets = places[:, None] - starts
    along = np.clip((offsets * spans.conj()).real / (np.abs(spans) ** 2 + 1e-12), 0, 1)
    return np.abs(offsets - along * spans).min(1)
