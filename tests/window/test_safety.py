"""Whatever happens during live play or a preview, the user's scene comes through intact."""

import os

import bpy
from bl_ext.user_default.motion_matching import api
from bl_ext.user_default.motion_matching.operators.base import JobOperator
from bl_ext.user_default.motion_matching.scene import actions
from bl_ext.user_default.motion_matching.scene.live import interactive
from bl_ext.user_default.motion_matching.scene.live.interactive import InteractivePlay
from bl_ext.user_default.motion_matching.scene.previews import preview
from sidebar_user import (
    TAB,
    add_hero,
    assert_state,
    call,
    hero,
    state_of,
    wait_for_jobs,
    wait_for_play,
    walk_until,
)

ADD_ON = "bl_ext.user_default.motion_matching"
operators = bpy.ops.motion_matching


def play(user):
    """The demo character follows its path, so no key is needed."""
    call(user, operators.preview)
    yield from wait_for_play(user)
    yield from walk_until(user, hero(), 0.05)


def scrub(user):
    call(user, operators.preview_take)
    yield from user.wait_until(lambda: preview.is_active(hero()), "the preview")
    bpy.context.scene.frame_set(60)
    assert hero().location.length > 0.5
    bpy.context.scene.frame_set(1)


def ended(user):
    yield from wait_for_jobs(user)
    yield from user.wait_until(
        lambda: not bpy.app.timers.is_registered(preview.update), "the preview to end"
    )
    assert not InteractivePlay.current
    status_bar = bpy.types.STATUSBAR_HT_header
    assert not status_bar.draw.__module__.startswith(ADD_ON)
    assert not [own for own in bpy.app.handlers.depsgraph_update_post if ADD_ON in own.__module__]


def stop(user):
    preview.end()
    if InteractivePlay.current:
        yield from user.tap("ESC")
    yield from ended(user)


def ready(user):
    add_hero(user)
    bpy.context.scene.frame_set(1)
    return state_of(hero())


def edit(user, message="Edit"):
    with user.in_viewport():
        bpy.ops.ed.undo_push(message=message)


def test_undo_and_redo(user):
    before = ready(user)
    for start in (play, scrub):
        hero().motion_matching.speed = 1.0
        edit(user)
        yield from start(user)
        yield from user.tap("LEFT_CTRL", "Z")
        assert not hero().motion_matching.use_speed
        yield from stop(user)
        assert_state(hero(), before)

        yield from start(user)
        hero().motion_matching.speed = 0.9
        edit(user)  # a step that holds the character in mid-play
        yield from user.tap("LEFT_CTRL", "Z")
        yield from user.tap("LEFT_CTRL", "LEFT_SHIFT", "Z")
        assert hero().motion_matching.use_speed
        yield from stop(user)
        assert_state(hero(), before)
        hero().motion_matching.use_speed = False
        edit(user)


def test_renaming_and_deleting_a_clip_the_curve_and_the_rig(user):
    for start in (play, scrub):
        before = ready(user)
        yield from user.open_sidebar(TAB)
        yield from start(user)
        anchor, curve = hero(), hero().motion_matching.curve
        anchor.name, curve.name, bpy.data.actions["Run"].name = "Other", "Way", "Dash"
        yield from user.wait()
        assert InteractivePlay.current or preview.is_active(anchor)
        anchor.name = "Hero"
        bpy.data.actions.remove(bpy.data.actions["Walk"])
        yield from user.wait()
        bpy.data.objects.remove(curve)
        yield from user.wait()
        yield from stop(user)
        actions = sorted({*before["actions"], "Dash"} - {"Run", "Walk"})
        objects = sorted({*before["objects"]} - {"Demo Path"})
        assert_state(anchor, {**before, "actions": actions, "objects": objects})

        api.add_mark(anchor, 70, (0, -2, 0))
        yield from start(user)
        with user.in_viewport():
            bpy.ops.object.delete()
        yield from ended(user)
        assert sorted(bpy.data.actions.keys()) == actions
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])


def test_switching_mode_scene_and_workspace_and_closing_the_area(user):
    before = ready(user)
    scene, other, workspace = bpy.context.scene, bpy.data.scenes.new("Other"), user.window.workspace
    for start in (play, scrub):
        yield from start(user)
        yield from user.tap("TAB")
        assert hero().mode == "EDIT"
        assert not InteractivePlay.current
        yield from user.tap("TAB")
        yield from stop(user)
        assert_state(hero(), before)

        yield from start(user)
        user.window.scene = other
        yield from ended(user)
        user.window.scene = scene
        assert_state(hero(), before)

    yield from play(user)
    user.window.workspace = bpy.data.workspaces["Compositing"]
    yield from ended(user)
    user.window.workspace = workspace
    yield from user.wait()
    assert_state(hero(), before)

    yield from play(user)
    with user.in_viewport():
        bpy.ops.screen.area_close()
    yield from ended(user)
    assert_state(hero(), before)


def test_saving_stores_the_users_own_action_and_loading_ends_play(user):
    before, path = ready(user), os.path.abspath("saved.blend")
    for start in (play, scrub):
        yield from start(user)
        if InteractivePlay.current:
            yield from user.press("S")
        bpy.ops.wm.save_as_mainfile(filepath=path)
        if InteractivePlay.current:
            yield from walk_until(user, hero(), 0.2)
            yield from user.release("S")
        assert InteractivePlay.current or preview.is_active(hero())
        bpy.ops.wm.open_mainfile(filepath=path)
        yield from ended(user)
        assert_state(hero(), before)


def test_rendering_ends_live_play_first(user):
    ready(user)
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "OFF"
    scene.render.resolution_percentage = 2
    bpy.context.preferences.view.render_display_type = "NONE"
    before, rendered = state_of(hero()), []
    bpy.app.handlers.render_pre.append(lambda *_: rendered.append(hero().location.length))

    yield from play(user)
    bpy.ops.render.render()
    yield from ended(user)
    yield from play(user)
    yield from user.tap("F12")
    yield from user.wait_until(lambda: not bpy.app.is_job_running("RENDER"), "the render")
    yield from ended(user)
    assert rendered == [0, 0]
    yield from scrub(user)
    bpy.ops.render.render()
    yield from stop(user)
    assert_state(hero(), before)


def test_auto_keying_and_nla_tweak_mode(user):
    ready(user)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    animation, walk = hero().animation_data, bpy.data.actions["Walk"]
    track = animation.nla_tracks.new()
    track.strips.new("Walk", 1, walk).select = True
    timeline = next(area for area in user.window.screen.areas if area.ui_type == "TIMELINE")
    timeline.type = "NLA_EDITOR"
    animation.nla_tracks.active = track
    animation.use_tweak_mode = True
    bpy.context.scene.frame_set(1)
    assert animation.action == walk

    def keys():
        return [
            len(own.keyframe_points)
            for action in bpy.data.actions
            for own in actions.fcurves(action, hero())
        ]

    before, counts = state_of(hero()), keys()
    for start in (play, scrub):
        yield from start(user)
        yield from stop(user)
        assert_state(hero(), before)
        assert keys() == counts


def test_disabling_and_enabling_the_add_on(user):
    before = ready(user)
    lists = [own for own in bpy.app.handlers if isinstance(own, list)]
    counts = [len(own) for own in lists]

    def bake(user):
        JobOperator.unnoticed, usual = 0.0, JobOperator.unnoticed
        assert call(user, operators.bake) == {"RUNNING_MODAL"}
        JobOperator.unnoticed = usual
        yield from ()

    for start in (play, scrub, bake):
        yield from start(user)
        bpy.ops.preferences.addon_disable(module=ADD_ON)
        assert not [own for handlers in lists for own in handlers if ADD_ON in own.__module__]
        assert not [own for own in user.running_operators() if own.startswith("MOTION_MATCHING")]
        yield from user.wait()
        bpy.ops.preferences.addon_enable(module=ADD_ON)
        yield from user.move_mouse(*user.centre())  # Blender frees the operator on an event
        yield from ended(user)
        assert_state(hero(), before)
        assert [len(own) for own in lists] == counts


def test_esc_cancels_a_bake_and_idle_play_ends_by_itself(user):
    before = ready(user)
    call(user, operators.add_crowd)
    yield from user.wait()
    yield from user.tap("ESC")  # its dialog
    JobOperator.unnoticed, usual = 0.0, JobOperator.unnoticed
    assert call(user, operators.bake) == {"RUNNING_MODAL"}
    JobOperator.unnoticed = usual
    yield from user.tap("ESC")
    yield from ended(user)
    assert_state(hero(), before)

    hero().motion_matching.goal = "LIVE"
    before = state_of(hero())
    interactive.IDLE_LIMIT, usual = 1.0, interactive.IDLE_LIMIT
    call(user, operators.preview)
    yield from wait_for_play(user)
    yield from ended(user)
    interactive.IDLE_LIMIT = usual
    assert_state(hero(), before)
