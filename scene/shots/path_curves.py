"""Reads a curve object's points, as Blender shows it."""

from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import MotionMatchingError
from ...core.ground import distances, flat
from ...core.rigs.rig import transform
from ...core.routes.edge_chains import edge_chains
from .. import evaluated, transforms

_BEZIER_STEPS = 48


def is_plain_curve(curve: Object) -> bool:
    """Whether a curve's own points say where it is, so that reading it needs no scratch data."""
    data: Any = curve.data
    deformed = (
        curve.modifiers or data.shape_keys or data.animation_data or curve.parent_type != "OBJECT"
    )
    return (
        not deformed and evaluated.is_plain(curve) and all(s.type != "NURBS" for s in data.splines)
    )


def curve_points(curve: Object, frame: float | None = None) -> Floats:
    """World points (n, 3) along a curve's longest spline, on a frame or else the scene's first.

    A closed one ends where it starts.
    """
    if not isinstance(curve, Object) or curve.type != "CURVE":
        name = f'"{curve.name}"' if isinstance(curve, Object) else repr(curve)
        raise MotionMatchingError(f"{name} is not a curve object. Choose a curve to follow.")
    if is_plain_curve(curve):
        world = transforms.world_matrix(curve)
        lines = [transform(world, _spline_points(spline)) for spline in curve.data.splines]
    else:
        lines = _evaluated_lines(curve, frame)
    if not all(np.isfinite(line).all() for line in lines):
        raise MotionMatchingError(
            f'Curve "{curve.name}" has a point that is not a number. Correct it.'
        )
    lengths = [distances(flat(line))[-1] for line in lines]
    if max(lengths, default=0) < 1e-6:
        raise MotionMatchingError(
            f'Curve "{curve.name}" has zero length along the ground. Draw a longer one.'
        )
    return lines[int(np.argmax(lengths))]


def _spline_points(spline: Any) -> Floats:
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
    points = transforms.read_all(spline.points, "co", 4)[:, :3].astype(float)
    return np.concatenate([points, points[:1]]) if spline.use_cyclic_u else points


def _evaluated_lines(curve: Object, frame: float | None) -> list[Floats]:
    """A curve's polylines, without the bevel, fill or modifiers that would give it a surface."""
    scene: Any = bpy.context.scene
    data: Any = curve.data.copy()
    data.dimensions, data.bevel_object, data.taper_object = "3D", None, None
    data.bevel_depth = data.extrude = data.offset = 0
    for spline in data.splines:
        spline.resolution_u = _BEZIER_STEPS

    def bare(count: int, copy: Object) -> None:
        copy.data = data
        for modifier in copy.modifiers[count:]:
            copy.modifiers.remove(modifier)

    try:
        for count in range(len(curve.modifiers), -1, -1):
            at = scene.frame_start if frame is None else frame
            shape = evaluated.geometry(curve, scene, at, partial(bare, count))
            if len(shape.edges) and not len(shape.triangles):
                break
    finally:
        bpy.data.curves.remove(data)
    return [shape.points[chain] for chain in edge_chains(shape.edges)]
