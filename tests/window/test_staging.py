"""Staging a shot with the mouse: the list, the gizmos and the timeline."""

import bpy
from bl_ext.user_default.motion_matching import api
from bl_ext.user_default.motion_matching.operators.dragging import TIMELINE_ROW
from bl_ext.user_default.motion_matching.operators.viewport.ground_tool import GroundTool
from bl_ext.user_default.motion_matching.scene.previews import preview
from bpy_extras.view3d_utils import location_3d_to_region_2d
from sidebar_user import (
    TAB,
    click_button,
    draw_cheaply,
    find_button,
    find_row,
    look_from_above,
    wait_for_jobs,
)

# Nothing tells a script what is in a menu or a dialog. These are pixels below what opened them.
ADD_MENU = {"Place Marks": 25, "Beat": 67, "Look": 88, "Shift Time": 137}
FIRST_CLIP, CONFIRM, UNDO = 38, 91, 24
EDIT_MENU = (87, 14)  # from the window's top left
REPORT_ROOM = 100  # pixels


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


def in_viewport(user, x, y, z=0):
    region = user.region()
    pixel = location_3d_to_region_2d(region, region.data, (x, y, z))
    return region.x + pixel.x, region.y + pixel.y


def on_timeline(user, frame):
    area = next(each for each in user.window.screen.areas if each.type == "DOPESHEET_EDITOR")
    region = next(each for each in area.regions if each.type == "WINDOW")
    x = region.view2d.view_to_region(frame, 0, clip=False)[0]
    return region.x + x, region.y + region.height - TIMELINE_ROW


def choose(user, x, y):
    """Click in a menu, which follows only a mouse that has moved within it."""
    yield from user.move_mouse(x - 2, y)
    yield from user.click(x, y)
    yield from user.wait()
    return x, y


def add(user, item):
    x, y = yield from find_row(user, "add_crowd", across=0.6)
    x -= 0.35 * user.region("UI").width
    yield from choose(user, x, y)
    return (yield from choose(user, x, y - ADD_MENU[item]))


def undo(user):
    x, y = yield from choose(user, EDIT_MENU[0], user.window.height - EDIT_MENU[1])
    yield from choose(user, x + 25, y - UNDO)


def ends_at(x, y):
    shown = preview.preview_of(lead())
    return shown and abs(shown.draft.solved.take.frames.position[-1] - complex(x, y)) < 0.3


def add_undirected_cafe(user):
    draw_cheaply(user)
    look_from_above(user, (2, -2, 0))
    with user.in_viewport():
        bpy.ops.motion_matching.add_demo_scene()
        api.clear_marks(lead())
        api.clear_looks(lead())
        bpy.ops.ed.undo_push(message="Set up")
    yield from user.open_sidebar(TAB)


def test_a_shot_is_staged_dragged_shifted_in_time_and_undone_with_the_mouse_alone(user):
    yield from add_undirected_cafe(user)
    yield from add(user, "Place Marks")
    yield from user.wait_until(lambda: GroundTool.active, "the tool")
    yield from user.click(*in_viewport(user, 0, -3))
    yield from user.tap("RIGHTMOUSE")
    yield from user.wait_until(lambda: ends_at(0, -3), "the preview")

    yield from choose(user, *in_viewport(user, 4, -1.5, 0.45))
    x, y = yield from add(user, "Beat")
    yield from user.screenshot("staging_clips")
    yield from choose(user, x + 40, y - FIRST_CLIP)
    beat = lead().motion_matching.marks[1]
    assert (beat.clips[0].action.name, beat.object.name) == ("Sit Down", "Chair")
    yield from choose(user, *in_viewport(user, 0.6, -4.6, 1))
    yield from add(user, "Look")
    assert lead().motion_matching.looks[0].object.name == "Counter"
    yield from user.wait_until(lambda: ends_at(4, -1.5), "the preview to sit down")

    yield from drag(user, in_viewport(user, 4, -1.5), in_viewport(user, 3, 0))
    assert abs(complex(*bpy.data.objects["Chair"].location.xy) - 3) < 0.1
    yield from user.wait_until(lambda: ends_at(3, 0), "the preview to follow the chair")

    (placed,) = frames()
    yield from drag(user, on_timeline(user, placed), on_timeline(user, placed + 30))
    (dragged,) = frames()
    assert abs(dragged - placed - 30) <= 1
    x, y = yield from add(user, "Shift Time")
    yield from choose(user, x - 45, y - CONFIRM)
    assert frames() == [dragged + 24]
    yield from undo(user)
    assert frames() == [dragged]
    yield from undo(user)
    assert frames() == [placed]

    yield from click_button(user, "bake_shot", across=0.6)
    yield from user.wait_until(lambda: api.get_report(bpy.data.objects["Companion"]), "the bake")
    yield from wait_for_jobs(user)
    assert "Sit Down" in api.get_report(lead()).clips
    _, y = yield from find_button(user, "replan", across=0.3)
    assert y - user.region("UI").y > REPORT_ROOM
    yield from user.screenshot("staging")
