"""Runs inside Blender for `pictures.py`, with the window tests' driver and its `user`."""

from collections.abc import Iterator
from typing import Any

import bpy
from mathutils import Euler

FRAME_STEP = 2
STILL_FRAME = 118


def _frame_view(user: Any, centre: tuple[float, float, float], distance: float) -> None:
    view = user.area.spaces.active.region_3d
    view.view_rotation = Euler((1.15, 0, 0.25)).to_quaternion()
    view.view_location, view.view_distance = centre, distance


def walk_the_demo_path(user: Any) -> Iterator[None]:
    operators: Any = bpy.ops
    scene: Any = bpy.context.scene
    with user.in_viewport():
        operators.motion_matching.add_demo_character()
        operators.motion_matching.bake()
    overlay = user.area.spaces.active.overlay
    overlay.show_bones = overlay.show_cursor = overlay.show_outline_selected = False
    overlay.show_relationship_lines = overlay.show_object_origins = False
    yield from user.open_sidebar("Motion Matching")
    _frame_view(user, (4.9, -2.6, 0.5), 12.5)
    for frame in range(scene.frame_start, scene.frame_end, FRAME_STEP):
        scene.frame_set(frame)
        user.area.tag_redraw()
        yield from user.wait(2)
        user.capture(f"walk_{frame:04}")
    _frame_view(user, (4.0, -3.8, 0.6), 8.5)
    scene.frame_set(STILL_FRAME)
    yield from user.screenshot("sidebar")
