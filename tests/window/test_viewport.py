"""The preview, the ground tools and the overlays, by mouse and keyboard."""

import math

import bpy
from bl_ext.user_default.motion_matching import api
from bl_ext.user_default.motion_matching.operators.viewport.ground_tool import GroundTool
from bl_ext.user_default.motion_matching.panels.viewport import coverage, overlays
from bl_ext.user_default.motion_matching.scene.previews import preview
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Vector
from sidebar_user import ALONE, draw_cheaply, shown_alone


def hero():
    return bpy.data.objects["Demo Character"]


def set_stage(user):
    with user.in_viewport():
        api.add_demo_character()
        bpy.ops.ed.undo_push(message="Demo")
    draw_cheaply(user)
    view = user.area.spaces.active.region_3d
    view.view_location, view.view_distance = (2, -2, 0), 11
    view.view_rotation = Euler((0.95, 0, 0.3)).to_quaternion()
    yield from user.wait()


def point_at(user, *place):
    region = user.region()
    pixel = location_3d_to_region_2d(region, region.data, (*place, 0)[:3])
    yield from user.move_mouse(region.x + pixel.x, region.y + pixel.y)


def drag(user, places):
    yield from point_at(user, *places[0])
    yield from user.press("LEFTMOUSE")
    for place in places[1:]:
        yield from point_at(user, *place)
    yield from user.release("LEFTMOUSE")


def call(user, name):
    with user.in_viewport():
        getattr(bpy.ops.motion_matching, name)("INVOKE_DEFAULT", True)
    yield from user.wait(1)
    yield from user.wait_until(lambda: GroundTool.active or not user.running_operators(), name)


def preview_ends_at(x, y):
    shown = preview.preview_of(hero())
    return shown and abs(shown.draft.solved.take.frames.position[-1] - complex(x, y)) < 0.15


def leftovers():
    found = [action.name for action in bpy.data.actions if "Preview" in action.name]
    found += ["timer"] * bpy.app.timers.is_registered(preview.update)
    return found + ["range"] * bpy.context.scene.use_preview_range


def drawn():
    return {switch for (_, switch), (_, layers) in overlays._uploaded.items() if layers}


def test_a_drawn_path_is_previewed_follows_edits_and_is_undone_in_one_step(user):
    yield from set_stage(user)
    yield from call(user, "draw_path")
    arc = [(3 - 3 * math.cos(step / 3), -3 * math.sin(step / 3)) for step in range(8)]
    yield from drag(user, arc)
    yield from user.wait_until(lambda: preview_ends_at(*arc[-1]), "the preview")
    curve = hero().motion_matching.curve
    assert len(curve.data.splines[0].bezier_points) <= 4
    bpy.context.scene.frame_set(60)
    bpy.context.window_manager.motion_matching_view.costs = True
    yield from user.screenshot("viewport_preview")
    assert drawn() >= {"wanted_path", "actual_path", "footprints", "cuts", "trajectories"}

    bpy.context.view_layer.objects.active = curve
    curve.select_set(True)
    yield from user.tap("TAB")
    last = curve.data.splines[0].bezier_points[-1]
    last.select_control_point = last.select_left_handle = last.select_right_handle = True
    with user.in_viewport():
        bpy.ops.transform.translate("EXEC_DEFAULT", True, value=(1, 0, 0))
    moved = arc[-1][0] + 1, arc[-1][1]
    yield from user.wait_until(lambda: preview_ends_at(*moved), "the edit to be followed")
    yield from user.tap("LEFT_CTRL", "Z")
    yield from user.wait_until(lambda: preview_ends_at(*arc[-1]), "the undo to be followed")

    yield from user.tap("LEFT_CTRL", "Z")  # Edit Mode
    yield from user.tap("LEFT_CTRL", "Z")
    assert "Demo Character Path" not in bpy.data.objects
    yield from user.wait_until(lambda: preview_ends_at(8.4, -0.6), "the earlier path")
    yield from call(user, "preview_take")
    assert leftovers() == []
    yield from user.tap("LEFT_CTRL", "LEFT_SHIFT", "Z")
    assert hero().motion_matching.curve.name == "Demo Character Path"
    assert hero().animation_data.action.name == "Idle"
    assert leftovers() == []


def test_marks_land_on_the_ground_mesh_and_esc_takes_them_back(user):
    yield from set_stage(user)
    with user.in_viewport():
        bpy.ops.mesh.primitive_plane_add(size=14, location=(0, 0, 0), rotation=(-0.1, 0, 0))
    settings = hero().motion_matching
    settings.ground, settings.goal = bpy.context.object, "LIVE"
    places = [(x, y, -y * math.tan(0.1)) for x, y in ((1, -3), (4, -2), (5, -2))]

    yield from call(user, "place_marks")
    yield from drag(user, places[:1])
    assert len(settings.marks) == 1
    yield from user.tap("ESC")
    assert (len(settings.marks), settings.goal, user.running_operators()) == (0, "LIVE", [])

    yield from call(user, "place_marks")
    yield from drag(user, places[:1])
    distance = user.area.spaces.active.region_3d.view_distance
    yield from user.tap("WHEELDOWNMOUSE")
    assert user.area.spaces.active.region_3d.view_distance > distance
    yield from drag(user, places[1:])
    yield from user.tap("RET")
    first, second = settings.marks
    assert (first.location - Vector(places[0])).length < 0.05
    assert not first.use_facing
    assert abs(second.facing - math.pi / 2) < 0.1
    yield from user.wait_until(lambda: preview_ends_at(4, -2), "the preview")
    assert preview.preview_of(hero()).draft.solved.report.warnings == ()
    yield from call(user, "place_marks")
    yield from drag(user, [(4, 0, 0)])
    yield from user.wait_until(lambda: preview_ends_at(4, 0), "the preview to follow a new mark")
    yield from user.screenshot("viewport_marks")
    yield from user.tap("RET")
    assert "marks" in drawn()


def test_overlays_and_coverage_draw_for_a_baked_take_and_in_live_play(user):
    yield from set_stage(user)
    api.follow_curve(hero(), hero().motion_matching.curve, speed=1.6)
    api.set_facing(hero(), (0, -1, 0))
    api.bake(hero())
    bpy.context.scene.frame_set(70)

    yield from call(user, "check_coverage")
    with shown_alone(coverage.MOTION_MATCHING_PT_coverage):
        yield from user.open_sidebar(ALONE)
        for chart in ("TURN", "DIRECTION"):
            bpy.context.window_manager.motion_matching_view.chart = chart
            yield from user.screenshot(f"viewport_baked_{chart.lower()}")
            assert coverage._pictures[0].key[1] == (chart == "DIRECTION")
    assert drawn() >= {"wanted_path", "actual_path", "footprints", "cuts", "trajectories"}

    overlays._uploaded.clear()
    api.set_motion_matching_enabled(hero(), True)
    for velocity in ((0, 1.2, 0), (-1.2, 0, 0)):
        api.set_motion_matching_goal(hero(), desired_velocity=velocity)
        for _ in range(70):
            api.step(1 / 30)
    yield from user.screenshot("viewport_live")
    assert drawn() >= {"actual_path", "footprints", "cuts", "trajectories"}
    api.stop()


def test_a_mark_is_placed_on_a_set_and_the_walkable_floor_shows(user):
    yield from set_stage(user)
    room = bpy.data.collections.new("Set")
    bpy.context.scene.collection.children.link(room)
    for place, size in (
        ((2, -2, -0.1), (9, 9, 0.2)),
        ((1.5, -1.5, 0.4), (1, 2, 0.8)),
        ((4, -4, 0.075), (3, 3, 0.15)),
    ):
        with user.in_viewport():
            bpy.ops.mesh.primitive_cube_add(size=1, location=place, scale=size)
        room.objects.link(bpy.context.view_layer.objects.active)
    api.set_environment(hero(), room)
    hero().motion_matching.goal = "LIVE"  # Marks would be put on the demo's path.
    yield from call(user, "place_marks")
    yield from drag(user, [(4, -4, 0.15)])
    yield from user.tap("RET")
    yield from user.wait_until(lambda: preview_ends_at(4, -4), "the preview")
    assert abs(hero().motion_matching.marks[0].location[2] - 0.15) < 1e-3
    yield from user.screenshot("viewport_set")
    assert "walkable" in drawn()
