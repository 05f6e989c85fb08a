"""Runs inside Blender for `pictures.py`, with the window tests' driver and its `user`."""

from collections.abc import Iterator
from typing import Any

import bpy
from mathutils import Euler

FRAME_STEP = 3
STILL_FRAME = 375


def _frame_view(user: Any, centre: tuple[float, float, float], distance: float) -> None:
    view = user.area.spaces.active.region_3d
    view.view_rotation = Euler((1.2, 0, -0.75)).to_quaternion()
    view.view_location, view.view_distance = centre, distance


def play_the_demo_scene(user: Any) -> Iterator[None]:
    operators: Any = bpy.ops
    scene: Any = bpy.context.scene
    with user.in_viewport():
        operators.motion_matching.add_demo_scene()
        operators.motion_matching.bake_shot()
        bpy.ops.mesh.primitive_plane_add(size=200)
    floor: Any = bpy.context.object
    floor.select_set(False)
    floor.active_material = bpy.data.materials.new("Floor")
    floor.active_material.diffuse_color = 0.55, 0.6, 0.68, 1
    view_layer: Any = bpy.context.view_layer
    view_layer.objects.active = bpy.data.objects["Lead"]
    user.area.spaces.active.shading.show_shadows = True
    overlay = user.area.spaces.active.overlay
    overlay.show_bones = overlay.show_cursor = overlay.show_outline_selected = False
    overlay.show_relationship_lines = overlay.show_object_origins = False
    yield from user.open_sidebar("Motion Matching")
    _frame_view(user, (2.2, -2.5, 0.3), 12.5)
    overlay.show_overlays = user.area.spaces.active.show_gizmo = False
    for frame in range(scene.frame_start, scene.frame_end, FRAME_STEP):
        scene.frame_set(frame)
        user.area.tag_redraw()
        yield from user.wait(2)
        user.capture(f"walk_{frame:04}")
    overlay.show_overlays = user.area.spaces.active.show_gizmo = True
    _frame_view(user, (2.6, -2.4, 0.6), 9.5)
    scene.frame_set(STILL_FRAME)
    yield from user.screenshot("sidebar")
