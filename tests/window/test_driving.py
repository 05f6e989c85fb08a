"""Driving, recording and auditioning, by simulated keys and clicks."""

import time

import bpy
from bl_ext.user_default.motion_matching import api
from bl_ext.user_default.motion_matching.scene.inspection.shown_take import shown_take_of
from bl_ext.user_default.motion_matching.scene.live.interactive import InteractivePlay
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector
from sidebar_user import (
    TAB,
    add_hero,
    assert_state,
    call,
    click_button,
    hero,
    play_for,
    state_of,
    wait_for_jobs,
    wait_for_play,
    walk_until,
)

operators = bpy.ops.motion_matching


def drive(user):
    anchor = add_hero(user)
    anchor.motion_matching.goal = "LIVE"
    before = state_of(anchor)
    call(user, operators.preview)
    yield from wait_for_play(user)
    yield from user.wait(2)  # the view's matrices follow on a redraw
    return anchor, before


def velocity(user, anchor, *, after):
    yield from play_for(user, after)
    start, since = anchor.location.copy(), InteractivePlay.current.seconds
    yield from play_for(user, 0.5)
    return (anchor.location - start) / (InteractivePlay.current.seconds - since)


def facing(anchor):
    return anchor.matrix_basis.to_3x3() @ Vector((0, -1, 0))


def test_holding_w_walks_up_the_screen_and_the_recording_bakes_in_one_undo_step(user):
    anchor = add_hero(user)
    anchor.motion_matching.goal = "LIVE"
    yield from user.open_sidebar(TAB)
    yield from click_button(user, "preview(")
    yield from wait_for_play(user)
    yield from user.press("W")
    yield from user.wait_until(lambda: anchor.location.y > 1.5, "a walk along +Y")
    assert facing(anchor).y > 0.9
    yield from user.screenshot("driving")
    yield from user.release("W")
    yield from user.tap("RET")
    assert not user.running_operators()
    assert not anchor.motion_matching.matching_enabled
    bpy.context.scene.frame_set(1)
    reached, kept = anchor.location.copy(), state_of(anchor)

    yield from click_button(user, "bake(")
    report = yield from user.wait_until(lambda: api.get_report(anchor), "the take")
    yield from wait_for_jobs(user)
    bpy.context.scene.frame_set(report.frame_end)
    assert (anchor.location - reached).length < 0.1
    yield from user.tap("LEFT_CTRL", "Z")
    assert_state(hero(), kept)


def test_shift_runs_f_holds_facing_and_losing_focus_stops(user):
    anchor, before = yield from drive(user)
    info = api.build_database(anchor)
    yield from user.press("F")
    yield from user.press("D")
    moving = yield from velocity(user, anchor, after=1.0)
    assert moving.normalized().x > 0.9
    assert facing(anchor).y < -0.8
    yield from user.release("F")
    yield from user.press("LEFT_SHIFT")
    moving = yield from velocity(user, anchor, after=2.0)
    assert moving.x > (info.walk_speed + info.run_speed) / 2
    user.window.event_simulate("WINDOW_DEACTIVATE", "NOTHING")
    moving = yield from velocity(user, anchor, after=2.0)
    assert moving.length < 0.1
    yield from user.tap("ESC")
    assert_state(anchor, before)
    assert not operators.bake.poll()


def test_a_click_walks_there_while_the_view_follows_and_still_zooms(user):
    anchor, _ = yield from drive(user)
    region, view, place = user.region(), user.area.spaces.active.region_3d, Vector((1, -2, 0))
    x, y = location_3d_to_region_2d(region, view, place)
    yield from user.tap("C")
    yield from user.click(region.x + x, region.y + y)
    yield from user.wait_until(lambda: (anchor.location - place).length < 0.3, "the arrival")
    assert (view.view_location - anchor.location).length < 0.05
    distance = view.view_distance
    yield from user.press("WHEELUPMOUSE")
    assert view.view_distance < distance
    yield from user.tap("ESC")
    assert view.view_location.length < 1e-4


def test_play_keeps_the_timelines_time_however_slow_the_redraw(user):
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base = 30, 1.001
    yield from drive(user)
    yield from play_for(user, 0.1)
    start = InteractivePlay.current.seconds
    time.sleep(0.5)
    yield from user.wait_until(lambda: InteractivePlay.current.seconds > start, "the next step")
    assert InteractivePlay.current.seconds - start > 0.45
    frames = InteractivePlay.current.seconds * 30 / 1.001
    assert abs(frames - round(frames)) < 1e-3
    yield from user.tap("ESC")


def test_an_audition_plays_a_clip_and_ends_by_itself_with_nothing_changed(user):
    anchor = add_hero(user)
    before = state_of(anchor)
    call(user, operators.audition, index=anchor.motion_matching.clips.find("Walk Back"))
    yield from user.wait_until(lambda: anchor.location.y > 0.5, "steps backwards")
    yield from wait_for_jobs(user)
    assert_state(anchor, before)


def test_root_motion_alone_changes_clips_by_key(user):
    anchor = add_hero(user)
    api.set_root_motion_enabled(anchor, True)
    assert anchor.motion_matching.clips.keys()[:2] == ["Idle", "Walk"]
    call(user, operators.preview)
    yield from wait_for_play(user)
    yield from play_for(user, 0.3)
    assert anchor.location.length < 0.01
    yield from user.tap("D")
    yield from walk_until(user, anchor, 1)
    yield from user.tap("RET")
    assert list(api.bake(anchor).report.clips).count("Walk") == 1
    assert not anchor.motion_matching.matching_enabled


def test_driving_from_a_previewed_take_punches_in_and_shows_the_recording(user):
    anchor, scene = add_hero(user), bpy.context.scene
    api.bake(anchor)
    api.start_preview(anchor)
    scene.frame_set(90)
    there = anchor.location.copy()
    anchor.motion_matching.goal = "LIVE"
    yield from user.wait_until(lambda: not api.is_previewing(anchor), "the end of the preview")
    yield from user.open_sidebar(TAB)
    yield from click_button(user, "preview(")
    yield from wait_for_play(user)
    assert (anchor.location - there).length < 1
    yield from user.press("W")
    yield from user.wait_until(lambda: anchor.location.y > there.y + 1.5, "a walk along +Y")
    yield from user.release("W")
    yield from user.tap("RET")
    assert shown_take_of(anchor).source == "Recording"
    yield from user.screenshot("punched-in")

    yield from click_button(user, "bake(")
    yield from user.wait_until(lambda: api.get_report(anchor).frame_start == 90, "the take")
    yield from wait_for_jobs(user)
    assert shown_take_of(anchor).source == "Take"
    scene.frame_set(90)
    assert (anchor.location - there).length < 1e-3
