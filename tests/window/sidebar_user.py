"""Finds the sidebar's buttons as a user does, by moving the mouse over them."""

import bpy
from mathutils import Quaternion, Vector

TAB = "Motion Matching"
ROW = 19  # pixels: less than the lowest button


def _command_under_mouse(user):
    with bpy.context.temp_override(window=user.window, area=user.area, region=user.region("UI")):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return bpy.context.window_manager.clipboard
    return ""


def click_button(user, command, *, across=0.5):
    """Click the topmost button that runs `command`, a share of the way `across` the sidebar."""
    region = user.region("UI")
    x = region.x + across * region.width
    for y in range(region.y + region.height - ROW, region.y, -ROW):
        user.window.event_simulate("MOUSEMOVE", "NOTHING", x=int(x), y=y)
        yield
        if f"motion_matching.{command}" in _command_under_mouse(user):
            yield from user.click(x, y)
            return
    raise AssertionError(f"The sidebar shows no button for {command}.")


def wait_for_jobs(user):
    yield from user.wait_until(lambda: not user.running_operators(), "the operator to end")


def look_from_above(user, centre=(0, 0, 0), distance=14):
    """Up on the screen is +Y."""
    view = user.area.spaces.active.region_3d
    view.view_rotation = Quaternion((1, 0, 0), 0.6)
    view.view_location, view.view_distance = Vector(centre), distance
