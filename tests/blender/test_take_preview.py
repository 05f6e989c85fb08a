"""The preview equals the bake, follows edits, and leaves nothing behind."""

import bpy
import motion_matching
import numpy as np
import pytest
from motion_matching import api
from motion_matching.api import previewing
from motion_matching.core.demo.clips import demo_clips
from motion_matching.core.takes import replanting
from motion_matching.scene import actions
from motion_matching.scene.character import assigned_action
from motion_matching.scene.demo import character as demo
from motion_matching.scene.inspection import shown_take
from motion_matching.scene.previews import preview

SPEED = "motion_matching.speed"


@pytest.fixture(scope="module")
def stage_file(add_on, tmp_path_factory):
    """A character with three clips, on a straight path of three metres."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = 30, 40
    hero = demo.add_armature(scene)
    hero.name = "Hero"
    for clip in demo_clips():
        if clip.name in ("Idle", "Walk", "Walk Stop"):
            api.set_clip(hero, demo.add_clip(hero, clip))
    actions.assign(hero, bpy.data.actions["Idle"])
    curve = bpy.data.objects.new("Path", bpy.data.curves.new("Path", "CURVE"))
    curve.data.splines.new("POLY").points.add(1)
    curve.data.splines[0].points[1].co = (0, -3, 0, 1)
    scene.collection.objects.link(curve)
    api.follow_curve(hero, curve)
    path = str(tmp_path_factory.mktemp("preview") / "stage.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    return path


@pytest.fixture
def hero(stage_file):
    bpy.ops.wm.open_mainfile(filepath=stage_file)
    return bpy.data.objects["Hero"]


def let_the_timer_run():
    """Background Blender runs no timers."""
    for _ in range(3):
        while preview.update() == 0:
            pass


def end_of(hero):
    bpy.context.scene.frame_set(preview.preview_of(hero).draft.solved.timing.frame_end)
    return tuple(hero.matrix_world.translation)


def poses(hero, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append([hero.matrix_world @ bone.matrix for bone in hero.pose.bones])
    return np.array(found)


def assert_no_trace():
    scene = bpy.context.scene
    assert [action.name for action in bpy.data.actions if "Preview" in action.name] == []
    assert not any(own.motion_matching.suspended_state for own in bpy.data.objects)
    assert (scene.use_preview_range, scene.frame_end) == (False, 40)
    assert not any("motion_matching" in key for key in scene.keys())  # noqa: SIM118
    assert not bpy.app.timers.is_registered(preview.update)
    assert not any(
        "motion_matching" in own.__module__ for own in bpy.app.handlers.depsgraph_update_post
    )


def speed_keys(action, owner):
    curves = [own for own in actions.fcurves(action, owner) if own.data_path == SPEED]
    return [tuple(key.co) for curve in curves for key in curve.keyframe_points]


@pytest.mark.parametrize("travel", ["OBJECT", "ROOT_BONE"])
def test_scrubbing_either_way_shows_exactly_the_bake(hero, travel):
    hero.motion_matching.travel = travel
    frames = [70, 20, 45, 1, 90]
    previewing.start_preview(hero)
    previewed = poses(hero, frames)
    previewing.end_preview(hero)
    api.bake(hero, travel=travel)
    assert np.ptp(previewed[:, 1, 1, 3]) > 2
    np.testing.assert_allclose(previewed, poses(hero, frames), atol=1e-6)


def test_a_range_that_joins_an_earlier_take_is_previewed_as_it_is_baked(hero):
    api.bake(hero)
    hero.motion_matching.curve.data.splines[0].points[1].co.x = 1
    frames = [10, 39, 42, 60, 90]
    previewing.start_preview(hero, frame_start=40)
    previewed = poses(hero, frames)
    api.bake(hero, frame_start=40)
    np.testing.assert_allclose(previewed, poses(hero, frames), atol=1e-5)
    assert_no_trace()


def test_ending_gives_back_the_action_the_place_and_the_range(hero):
    scene, hero.location = bpy.context.scene, (5, 6, 0)
    before = poses(hero, [30])
    report = previewing.start_preview(hero)
    assert scene.use_preview_range
    assert scene.frame_preview_end == report.frame_end > 40
    poses(hero, [60])
    previewing.end_preview()
    np.testing.assert_allclose(poses(hero, [30]), before, atol=1e-6)
    assert hero.animation_data.action.name == "Idle"
    assert_no_trace()


def test_it_follows_the_curve_a_mark_the_ground_and_a_setting(hero):
    previewing.start_preview(hero)
    hero.name = "Renamed"
    hero.motion_matching.curve.location.x = 2
    let_the_timer_run()
    assert end_of(hero) == pytest.approx((2, -3, 0), abs=0.1)

    hero.motion_matching.curve.data.splines[0].points[1].co.y = -2
    bpy.ops.mesh.primitive_plane_add(size=20)
    api.set_ground(hero, ground := bpy.context.object)
    let_the_timer_run()
    ground.data.transform(type(ground.matrix_world).Translation((0, 0, 0.3)))
    ground.data.update()
    let_the_timer_run()
    assert end_of(hero) == pytest.approx((2, -2, 0.3), abs=0.1)

    api.add_mark(hero, 100, (2, -1, 0.3))
    let_the_timer_run()
    assert poses(hero, [100])[0, 1, :2, 3] == pytest.approx((2, -1), abs=0.1)


def test_it_follows_edits_to_a_clip_and_a_target_but_not_scrubbing(hero):
    target = bpy.data.objects.new("Target", None)
    bpy.context.scene.collection.objects.link(target)
    for frame, y in ((1, -1), (30, -2)):
        target.location.y = y
        target.keyframe_insert("location", frame=frame)
    api.follow_target(hero, target)
    previewing.start_preview(hero)
    build, _, shot, _ = preview.preview_of(hero).draft
    bpy.context.scene.frame_current = 20  # as scrubbing does
    let_the_timer_run()
    assert preview.preview_of(hero).draft.solved is shot
    actions.fcurves(bpy.data.actions["Walk"], hero)[-1].keyframe_points[0].co.y += 0.01
    let_the_timer_run()
    assert preview.preview_of(hero).draft.build is not build
    target.location = (1, -2, 0)
    target.keyframe_insert("location", frame=30)
    let_the_timer_run()
    assert preview.preview_of(hero).draft.solved.take.frames.position[-1].real > 0.5


def test_a_bad_edit_shows_an_error_until_it_is_mended(hero):
    previewing.start_preview(hero)
    hero.motion_matching.tags = "flying"
    let_the_timer_run()
    assert "flying" in preview.preview_of(hero).error
    assert end_of(hero) == pytest.approx((0, -3, 0), abs=0.1)
    hero.motion_matching.tags = ""
    let_the_timer_run()
    assert preview.is_active(hero)
    assert preview.preview_of(hero).error == ""


def test_a_preview_that_cannot_start_changes_nothing(hero):
    hero.motion_matching.curve = None
    with pytest.raises(api.MotionMatchingError, match="Hero"):
        previewing.start_preview(hero)
    assert_no_trace()


@pytest.mark.parametrize("has_action", [True, False])
def test_keys_set_on_the_speed_meanwhile_take_effect_and_are_kept(hero, has_action):
    if not has_action:
        hero.animation_data_clear()
    usual = previewing.start_preview(hero).frame_end
    hero.motion_matching.speed = 0.75
    hero.keyframe_insert(SPEED, frame=5)
    let_the_timer_run()
    assert preview.preview_of(hero).draft.solved.timing.frame_end > usual + 30
    hero.keyframe_insert(SPEED, frame=9)
    previewing.end_preview(hero)
    assert speed_keys(hero.animation_data.action, hero) == [(5, 0.75), (9, 0.75)]
    assert_no_trace()


def test_a_saved_file_holds_no_preview_while_the_preview_goes_on(hero, tmp_path):
    previewing.start_preview(hero)
    hero.keyframe_insert(SPEED, frame=5)
    end_of(hero)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"), compress=False)
    let_the_timer_run()
    assert end_of(hero) == pytest.approx((0, -3, 0), abs=0.1)
    assert bpy.context.scene.use_preview_range
    saved = (tmp_path / "saved.blend").read_bytes()
    assert b"ACWalk Stop" in saved
    assert b"ACHero Preview" not in saved
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    hero = bpy.data.objects["Hero"]
    assert tuple(hero.location) == (0, 0, 0)
    assert len(speed_keys(hero.animation_data.action, hero)) == 1
    assert_no_trace()


def test_undo_takes_back_a_key_and_the_preview_goes_on(hero):
    bpy.ops.ed.undo_push()
    previewing.start_preview(hero)
    for frame in (5, 9):
        hero.keyframe_insert(SPEED, frame=frame)
        bpy.ops.ed.undo_push()
        let_the_timer_run()
    for step, count in ((bpy.ops.ed.undo, 1), (bpy.ops.ed.redo, 2)):
        step()
        let_the_timer_run()
        hero = bpy.data.objects["Hero"]
        assert preview.is_active(hero)
        assert len(speed_keys(assigned_action(hero), hero)) == count
    previewing.end_preview()
    bpy.ops.ed.undo()
    assert_no_trace()


def bake(hero, _):
    action = api.bake(hero).action
    return lambda: hero.animation_data.action == action


def delete(hero, _):
    bpy.data.objects.remove(hero)
    return lambda: "Idle" in bpy.data.actions


def choose_another_action(hero, _):
    actions.assign(hero, bpy.data.actions["Walk"])
    return lambda: hero.animation_data.action.name == "Walk"


def wait_long(hero, monkeypatch):
    monkeypatch.setattr(preview, "IDLE_LIMIT", -1)
    return lambda: hero.animation_data.action.name == "Idle"


def disable_the_add_on(hero, _):
    motion_matching.unregister()
    motion_matching.register()
    return lambda: hero.animation_data.action.name == "Idle"


def duplicate_and_end(hero, _):
    copy = hero.copy()
    bpy.context.scene.collection.objects.link(copy)
    previewing.end_preview(hero)
    return lambda: copy.animation_data.action.name == "Idle"


def play_live(hero, _):
    api.set_motion_matching_enabled(hero, True)
    api.step(0.1)
    let_the_timer_run()
    api.step(0.1)
    assert shown_take.shown_take_of(hero).source == "Live"
    api.stop()
    return lambda: hero.animation_data.action.name == "Idle"


@pytest.mark.parametrize(
    "event",
    [
        bake,
        delete,
        choose_another_action,
        wait_long,
        disable_the_add_on,
        duplicate_and_end,
        play_live,
    ],
)
def test_it_ends_cleanly(hero, event, monkeypatch):
    previewing.start_preview(hero)
    is_intact = event(hero, monkeypatch)
    let_the_timer_run()
    assert is_intact()
    assert_no_trace()


def test_coverage_names_the_clip_that_a_goal_lacks(hero):
    assert previewing.coverage(hero).covered_share == 1
    api.set_facing(hero, (0, 1, 0))
    assert "backwards" in previewing.coverage(hero).advice[0]


def test_a_late_edit_of_a_long_take_shows_what_a_bake_writes(hero, monkeypatch):
    spline = hero.motion_matching.curve.data.splines[0]
    spline.points.add(2)
    for point, place in zip(spline.points[1:], [(0, -20), (8, -32), (8, -36)], strict=True):
        point.co = *place, 0, 1
    end = previewing.start_preview(hero).frame_end
    planted, plant_feet = [], replanting.plant_feet

    def planting(legs, track, *others):
        planted.append(len(track.poses))
        return plant_feet(legs, track, *others)

    monkeypatch.setattr(replanting, "plant_feet", planting)
    spline.points[3].co.x += 1
    let_the_timer_run()
    assert 0 < sum(planted) < end / 2
    frames = range(1, end, 23)
    shown = poses(hero, frames)
    api.bake(hero)
    assert np.abs(poses(hero, frames) - shown).max() < 1e-4


def keyed_target(hero):
    """With a constraint that pulls it halfway to a post."""
    target, post = (bpy.data.objects.new(name, None) for name in ("Target", "Post"))
    for each in (target, post):
        bpy.context.scene.collection.objects.link(each)
    for frame, place in ((1, (0, -1, 0)), (50, (2, -3, 0)), (100, (0, -5, 0))):
        target.location = place
        target.keyframe_insert("location", frame=frame)
    pull = target.constraints.new("COPY_LOCATION")
    pull.target, pull.influence = post, 0.5
    api.follow_target(hero, target)
    return target, actions.played_curves(target.animation_data)[0]


TARGET_EDITS = {
    "interpolation": lambda _, curve: setattr(curve.keyframe_points[0], "interpolation", "LINEAR"),
    "mute": lambda _, curve: setattr(curve, "mute", True),
    "modifier": lambda _, curve: curve.modifiers.new("NOISE"),
    "influence": lambda target, _: setattr(target.constraints[0], "influence", 0.1),
    "axis": lambda target, _: setattr(target.constraints[0], "use_y", False),
}


@pytest.mark.parametrize("edit", TARGET_EDITS)
def test_it_follows_whatever_changes_a_targets_way(hero, edit):
    target, curve = keyed_target(hero)
    previewing.start_preview(hero)
    before = preview.preview_of(hero).draft.solved.route.position
    TARGET_EDITS[edit](target, curve)
    let_the_timer_run()
    followed = preview.preview_of(hero).draft.solved.route.position
    previewing.end_preview(hero)
    previewing.start_preview(hero)
    assert not np.array_equal(followed, before)
    assert np.array_equal(followed, preview.preview_of(hero).draft.solved.route.position)


def test_scrubbing_past_keyed_constraints_of_any_kind_is_no_edit(hero):
    target, _ = keyed_target(hero)
    for frame, influence in ((1, 0.0), (60, 0.5)):
        target.constraints[0].influence = influence
        target.constraints[0].keyframe_insert("influence", frame=frame)
    for kind in bpy.types.Constraint.bl_rna.properties["type"].enum_items.keys():  # noqa: SIM118
        if kind not in ("IK", "SPLINE_IK"):
            target.constraints.new(kind).mute = True
    previewing.start_preview(hero)
    let_the_timer_run()
    draft = preview.preview_of(hero).draft
    for frame in (10, 30):
        bpy.context.scene.frame_set(frame)
        let_the_timer_run()
    assert preview.preview_of(hero).draft is draft


def test_it_follows_the_mesh_of_an_object_that_a_cue_is_on(hero):
    bpy.ops.mesh.primitive_cube_add(size=0.4, location=(0, -2, 0))
    seat = bpy.context.object
    api.add_mark(hero, 70, seat)
    previewing.start_preview(hero)
    draft = preview.preview_of(hero).draft
    seat.data.vertices[1].co.z += 0.1
    let_the_timer_run()
    assert preview.preview_of(hero).draft is not draft


def test_a_character_that_is_scaled_meanwhile_stays_so(hero, tmp_path):
    previewing.start_preview(hero)
    size = preview.preview_of(hero).draft.build.size
    hero.scale = 1.25, 1.25, 1.25
    let_the_timer_run()
    assert preview.preview_of(hero).draft.build.size == pytest.approx(1.25 * size, rel=0.01)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scaled.blend"))
    previewing.end_preview(hero)
    assert hero.scale[:] == (1.25, 1.25, 1.25)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scaled.blend"))
    assert bpy.data.objects["Hero"].scale[:] == (1.25, 1.25, 1.25)
