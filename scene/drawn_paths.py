"""Curve objects made from strokes."""

from typing import Any

import bpy
from bpy.types import Object

from ..core.routes.stroke import Bezier
from .character import Character

_DRAWN = "_motion_matching_drawn"


def _redrawable(curve: Object | None) -> bool:
    """Whether a path was drawn before, and only its collection and one character use it."""
    if not curve or not curve.get(_DRAWN) or not curve.is_editable or curve.mode != "OBJECT":
        return False
    plain = not (curve.parent or curve.constraints or curve.animation_data)
    return plain and curve.users == 2 and len(curve.users_collection) == curve.data.users == 1


def write_path(character: Character, bezier: Bezier) -> Object:
    """A curve with its origin at its start. It replaces the character's last drawn path."""
    curve = character.settings.curve
    if not _redrawable(curve):
        name = f"{character.anchor.name} Path"
        curve = bpy.data.objects.new(name, bpy.data.curves.new(name, "CURVE"))
        curve[_DRAWN], curve.hide_render = True, True
        homes = (home for home in character.anchor.users_collection if not home.override_library)
        next(homes, character.scene.collection).objects.link(curve)
    origin = bezier.points[0]
    curve.matrix_basis.identity()
    curve.location = origin
    set_spline(curve.data, Bezier(*(places - origin for places in bezier)))
    return curve


def set_spline(data: Any, bezier: Bezier) -> None:
    """Replace a curve's splines by one."""
    data.dimensions, data.resolution_u = "3D", 24
    data.splines.clear()
    points = data.splines.new("BEZIER").bezier_points
    points.add(len(bezier.points) - 1)
    for point, *places in zip(points, *bezier, strict=True):
        point.co, point.handle_left, point.handle_right = places
        point.handle_left_type = point.handle_right_type = "ALIGNED"
