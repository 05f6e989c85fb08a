"""Staging a shot with the mouse: the list, the gizmos and the timeline."""

import bpy
from bl_ext.user_default.motion_matching import api
from bl_ext.user_default.motion_matching.operators.dragging import TIMELINE_ROW
from bl_ext.user_default.motion_matching.scene.previews import preview
from bpy_extras.view3d_utils import location_3d_to_region_2d
from sidebar_user import TAB, call, click_button, draw_cheaply, look_from_above, wait_for_jobs


def lead():
    return bpy.data.objects["Lead"]


def frames():
    return [mark.frame for mark in lead().motion_matching.marks if mark.use_frame]


def drag(user, start, end):
    for nudge in (2, 1, 0):  # A gizmo lights up only once it has been drawn and hovered over.
        yield from user.move_mouse(start[0] + nudge, start[1])
    yield from user.press("LEFTMOUSE")
    for share in (0.5, 1):
        yield from user.move_mouse(*(a + (b - a) * share for a, b in zip(start, end, strict=True)))
    yield from user.release("LEFTMOUSE")


def in_viewport(user, *place):
    region = user.region()
    pixel = location_3d_to_region_2d(region, region.data, (*place, 0))
    return region.x + pixel.x, region.y + pixel.y


def on_timeline(user, frame):
    area = next(each for each in user.window.screen.areas if each.type == "DOPESHEET_EDITOR")
    region = next(each for each in area.regions if each.type == "WINDOW")
    x = region.view2d.view_to_region(frame, 0, clip=False)[0]
    return region.x + x, region.y + region.height - TIMELINE_ROW


def sits_at(x, y):
    shown = preview.preview_of(lead())
    seated = (frames()[1] - 1) * 30 // 24
    positions = shown.draft.solved.take.frames.position if shown else ()
    return len(positions) > seated and abs(positions[seated + 30] - complex(x, y)) < 0.3


def test_a_shot_is_restaged_by_dragging_shifted_in_time_and_undone(user):
    draw_cheaply(user)
    look_from_above(user, (2, -2, 0))
    bpy.context.scene.render.fps = 24
    yield from user.open_sidebar(TAB)
    yield from click_button(user, "add_demo_scene")
    yield from wait_for_jobs(user)
    yield from click_button(user, "preview_take", across=0.3)
    yield from user.wait_until(lambda: sits_at(4, -1.5), "the preview")

    yield from drag(user, in_viewport(user, 4, -1.5), in_viewport(user, 3, 0))
    assert abs(complex(*bpy.data.objects["Chair"].location.xy) - 3) < 0.1
    yield from user.wait_until(lambda: sits_at(3, 0), "the preview to follow the chair")

    reach, sit = frames()
    yield from drag(user, on_timeline(user, reach), on_timeline(user, reach + 20))
    assert abs(frames()[0] - reach - 20) <= 1
    with user.in_viewport():
        bpy.ops.motion_matching.shift_time("EXEC_DEFAULT", True, after=200, frames=24)
    assert frames()[1] == sit + 24
    yield from user.screenshot("staging")
    yield from user.tap("LEFT_CTRL", "Z")
    assert frames()[1] == sit
    yield from user.tap("LEFT_CTRL", "Z")
    assert frames()[0] == reach

    call(user, bpy.ops.motion_matching.bake_shot)
    yield from wait_for_jobs(user)
    assert api.get_report(bpy.data.objects["Companion"]).frame_end > sit
