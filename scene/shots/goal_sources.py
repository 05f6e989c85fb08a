"""Reads what a goal points at: curves, animated objects, keyed settings and the ground."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...core.arrays import Floats
from ...core.errors import MotionMatchingError
from ...core.ground import flat
from ...core.rigs.rig import transform
from ...core.routes.route import Terrain
from .. import actions, transforms
from ..channels import ChannelReader
from ..character import assigned_action, lineage
from ..curves import SETTINGS_PATH, Curve, read_curves
from .existing_animation import playing_take

_BEZIER_STEPS = 48
_HEADROOM = 0.8  # leg lengths above a point within which ground still counts as under it


def curve_points(curve: Object) -> Floats:
    """World points (n, 3) along a curve's longest spline. A closed one ends where it starts."""
    if not isinstance(curve, Object) or curve.type != "CURVE":
        name = f'"{curve.name}"' if isinstance(curve, Object) else repr(curve)
        raise MotionMatchingError(f"{name} is not a curve object. Choose a curve to follow.")
    world = transforms.world_matrix(curve)
    lines = [
        transform(world, _spline_points(curve, index)) for index in range(len(curve.data.splines))
    ]
    if not all(np.isfinite(line).all() for line in lines):
        raise MotionMatchingError(
            f'Curve "{curve.name}" has a point that is not a number. Correct it.'
        )
    lengths = [np.abs(np.diff(flat(line))).sum() for line in lines]
    if max(lengths, default=0) < 1e-6:
        raise MotionMatchingError(
            f'Curve "{curve.name}" has zero length along the ground. Draw a longer one.'
        )
    return lines[int(np.argmax(lengths))]


def _spline_points(curve: Object, index: int) -> Floats:
    spline = curve.data.splines[index]
    if spline.type == "BEZIER":
        knots, before, after = (
            transforms.read_all(spline.bezier_points, name, 3).astype(float)
            for name in ("co", "handle_left", "handle_right")
        )
        starts = np.arange(len(knots) - (not spline.use_cyclic_u))
        ends = (starts + 1) % len(knots)
        share = np.linspace(0, 1, _BEZIER_STEPS + 1)[:, None]
        basis = [1, 3, 3, 1] * share ** np.arange(4) * (1 - share) ** np.arange(3, -1, -1)
        return (
            basis @ np.stack([knots[starts], after[starts], before[ends], knots[ends]], 1)
        ).reshape(-1, 3)
    points = _nurbs_points(curve, index) if spline.type == "NURBS" else np.zeros(0)
    if not len(points):
        points = transforms.read_all(spline.points, "co", 4)[:, :3].astype(float)
    return np.concatenate([points, points[:1]]) if spline.use_cyclic_u else points


def _nurbs_points(curve: Object, index: int) -> Floats:
    """Blender evaluates the knots, on a bare copy so that bevels and fills add no surface."""
    data: Any = curve.data.copy()
    bare = bpy.data.objects.new("Path", data)
    try:
        for other in [spline for at, spline in enumerate(data.splines) if at != index]:
            data.splines.remove(other)
        data.dimensions, data.bevel_object, data.taper_object = "3D", None, None
        data.bevel_depth = data.extrude = data.offset = 0
        data.splines[0].resolution_u = 32
        return transforms.read_all(bare.to_mesh().vertices, "co", 3).astype(float)
    finally:
        bpy.data.batch_remove([bare, data])


def _animation_of(owner: Object) -> Any:
    animation = owner.animation_data
    return (
        animation
        if animation and (animation.action or animation.nla_tracks or animation.drivers)
        else None
    )


def check_apart(anchor: Object, other: Object, role: str) -> None:
    """Refuse an object that a take would carry along, and so could not be directed by."""
    if anchor in lineage(other):
        raise MotionMatchingError(
            f'The {role} "{other.name}" moves with "{anchor.name}". '
            "Clear its parent, or choose another."
        )


def _needs_scene(owner: Object) -> bool:
    """Whether more than its own active action moves an object."""
    animation = _animation_of(owner)
    if owner.constraints or (animation and (animation.nla_tracks or animation.drivers)):
        return True
    return any(_animation_of(parent) or parent.constraints for parent in lineage(owner)[1:])


def last_moving_frame(owner: Object, scene: Scene) -> float:
    """The frame after which an object stays put, or the scene's end if that cannot be known."""
    if _needs_scene(owner):
        return scene.frame_end
    animation = _animation_of(owner)
    if not animation:
        return -np.inf
    curves = read_curves(animation.action, owner)
    endless = any(
        curve.fcurve.modifiers or curve.fcurve.extrapolation != "CONSTANT"
        for curve in curves.by_key.values()
    )
    return scene.frame_end if endless else curves.frame_range()[1]


def object_matrices(owner: Object, scene: Scene, frames: Floats) -> Floats:
    """An object's world matrices (frames, 4, 4)."""
    if _needs_scene(owner):
        current = scene.frame_current, scene.frame_subframe
        matrices: Floats = np.empty((len(frames), 4, 4))
        for row, frame in enumerate(frames):
            scene.frame_set(int(frame // 1), subframe=frame % 1)
            matrices[row] = owner.matrix_world
        scene.frame_set(current[0], subframe=current[1])
    else:
        animation = _animation_of(owner)
        curves = read_curves(animation.action, owner).by_key if animation else {}
        reader = ChannelReader(curves, transforms.channel_values(owner), f'"{owner.name}"')
        values = reader.object_values(owner.rotation_mode, frames)
        matrices = transforms.parent_frame(owner) @ transforms.object_basis(owner, values)
    if not np.isfinite(matrices).all():
        raise MotionMatchingError(
            f'"{owner.name}" has a transform that is not a number. Correct it.'
        )
    return matrices


def _sampled(curve: Curve | None, value: float, frames: Floats) -> Floats:
    return curve.sample(frames).astype(float) if curve else np.full(len(frames), value)


def setting_curves(anchor: Object) -> list[Any]:
    """The F-curves of keyed settings, in the anchor's action or NLA take. Takes inherit them."""
    for action in (assigned_action(anchor), playing_take(anchor)):
        curves = actions.fcurves(action, anchor) if action else ()
        if found := [curve for curve in curves if curve.data_path.startswith(SETTINGS_PATH)]:
            return found
    return []


def setting_curve(anchor: Object, name: str, index: int = 0) -> Curve | None:
    for fcurve in setting_curves(anchor):
        if (
            (fcurve.data_path, fcurve.array_index) == (SETTINGS_PATH + name, index)
            and not fcurve.mute
            and fcurve.keyframe_points
        ):
            return Curve(fcurve, actions.read_keys(fcurve), linear=False)
    return None


def setting_values(anchor: Object, name: str, frames: Floats, index: int = 0) -> Floats:
    """A setting that may be keyed, on some frames."""
    value: Any = anchor.path_resolve(SETTINGS_PATH + name)
    values = _sampled(
        setting_curve(anchor, name, index),
        value if isinstance(value, float) else value[index],
        frames,
    )
    if not np.isfinite(values).all():
        raise MotionMatchingError(
            f'The {name.replace("_", " ")} of "{anchor.name}" is not a number. Correct it.'
        )
    return values


def terrain_of(ground: Object | None, size: float) -> Terrain | None:
    """The surface of a mesh with its modifiers. Off the mesh, the ground keeps its last height."""
    if ground is None:
        return None
    evaluated = ground.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = evaluated.to_mesh() if ground.type == "MESH" else None
    if not mesh or not mesh.polygons:
        raise MotionMatchingError(
            f'The ground "{ground.name}" has no faces. Choose a mesh to walk on.'
        )
    points = transform(transforms.world_matrix(ground), transforms.read_all(mesh.vertices, "co", 3))
    corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    evaluated.to_mesh_clear()
    make_tree: Any = BVHTree.FromPolygons
    tree = make_tree(points.tolist(), corners.reshape(-1, 3).tolist(), all_triangles=True)
    down, top = Vector((0, 0, -1)), points[:, 2].max() + size

    def height(x: float, y: float, z: float) -> float:
        for start in (z + _HEADROOM * size, top):
            hit = tree.ray_cast((x, y, start), down)[0]
            if hit is not None:
                return hit.z
        return z

    return lambda probes: np.array([height(*probe) for probe in probes.tolist()])
