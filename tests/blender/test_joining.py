import bpy
import numpy as np
import pytest
import rigify_human
import yardstick
from motion_matching import api
from seam_checks import demo, joints, jolt, key_by_hand, keys, slide
from staging import distance_to, hips, path

pytestmark = pytest.mark.slow

WALKING_JOLT = 70  # m/s²: a joint that pops by 8 cm has 72
LINE = [(0, 0), (0, -8)]
BEFORE = {
    1: (1, 2, 0.7, 0),
    15: (0.4, 0.6, 0.4, 0.5),
    25: (0.4, 0.6, 0.4, 0),
    50: (0.4, 0.6, 0.4, 1),
}
AFTER = {170: (0.5, -3, -0.8, 1), 220: (0.5, -3, -0.8, 0)}


@pytest.fixture
def hero():
    hero = demo()
    api.follow_curve(hero, path(LINE), speed=1.2)
    return hero


@pytest.mark.parametrize(
    ("carrier", "travel"),
    [("root", "OBJECT"), ("hips", "OBJECT"), (None, "ROOT_BONE")],
)
def test_a_take_joins_hand_keys_at_both_ends_wherever_they_travel(hero, carrier, travel):
    steady = {51: BEFORE[50], 52: BEFORE[50], 168: AFTER[170], 169: AFTER[170]}
    source = key_by_hand(hero, carrier, BEFORE | steady | AFTER)
    source_keys, before = keys(source, hero), joints(hero, 1, 220)
    result = api.bake(hero, frame_start=40, frame_end=180, travel=travel)
    after = joints(hero, 1, 220)
    assert result.action != source
    assert keys(source, hero) == source_keys
    assert np.abs(after - before)[:40].max() < 1e-5
    assert np.abs(after - before)[179:].max() < 1e-5
    assert jolt(after[30:190]) < WALKING_JOLT
    assert slide(hero, 36, 184) < 0.02


@pytest.mark.every_version
def test_an_nla_stack_is_joined_and_kept(hero):
    source = key_by_hand(hero, "root", BEFORE)
    strip = hero.animation_data.nla_tracks.new().strips.new("Keys", 11, source)
    strip.scale, hero.animation_data.action = 0.8, None
    before = joints(hero, 1, 45)
    api.bake(hero, frame_start=45, frame_end=120)
    after = joints(hero, 1, 120)
    assert np.abs(after[:45] - before).max() < 1e-5
    assert jolt(after[35:]) < WALKING_JOLT


@pytest.mark.every_version
def test_curves_that_the_take_does_not_key_play_on_through_it(hero):
    key_by_hand(hero, None, BEFORE)
    for frame, hero["smile"] in ((1, 0.0), (101, 1.0)):
        hero.keyframe_insert('["smile"]', frame=frame)
    api.bake(hero, frame_start=40, frame_end=120)
    bpy.context.scene.frame_set(51)
    assert hero["smile"] == pytest.approx(0.5)


def test_baking_a_join_again_gives_the_same_take(hero):
    key_by_hand(hero, "hips", BEFORE)
    api.bake(hero, frame_start=40, frame_end=110)
    first = joints(hero, 1, 110)
    api.bake(hero, frame_start=40, frame_end=110)
    assert np.abs(joints(hero, 1, 110) - first).max() < 1e-4


def test_a_clip_or_a_take_in_the_way_is_not_joined_unasked(hero):
    first = keys(api.bake(hero, frame_start=20, frame_end=60).action, hero)
    assert min(own[0][0] for own in first.values()) == 20
    api.bake(hero)
    assert keys(api.bake(hero, frame_start=20, frame_end=60).action, hero) == first


def test_join_off_ignores_hand_keys(hero):
    key_by_hand(hero, None, BEFORE)
    api.bake(hero, frame_start=40, frame_end=60, join=False)
    assert abs(hips(hero, [40])[0][0]) < 0.05


def test_a_walking_take_is_taken_over_without_slowing_down(hero, scene):
    scene.render.fps = fps = 24
    seam = 2 * fps + 1
    api.bake(hero, frame_end=seam)
    here = hips(hero, [seam])[0][0]
    api.follow_curve(hero, path([(here.real + 0.3, here.imag - 0.5), (3, -6)]), speed=1.2)
    result = api.bake(hero, frame_start=seam)
    track = hips(hero, range(seam - 5, seam + fps))[0]
    assert (np.abs(np.diff(track)) * fps).min() > 0.9
    assert jolt(joints(hero, seam - 5, seam + fps), fps) < WALKING_JOLT
    assert abs(hips(hero, [result.frame_end])[0][0] - (3 - 6j)) < 0.05


@pytest.mark.parametrize("goal", ["mark", "target"])
def test_a_walking_take_is_taken_over_by_other_goals(hero, goal):
    api.bake(hero, frame_end=60)
    if goal == "mark":
        hero.motion_matching.curve = None
        api.add_mark(hero, 170, (2, -5, 0))
    else:
        target = bpy.data.objects.new("Target", None)
        bpy.context.scene.collection.objects.link(target)
        target.location = (2, -5, 0)
        api.follow_target(hero, target)
    result = api.bake(hero, frame_start=60)
    assert jolt(joints(hero, 50, 100)) < WALKING_JOLT
    assert abs(hips(hero, [170 if goal == "mark" else result.frame_end])[0][0] - (2 - 5j)) < 0.05


def test_a_pose_that_is_too_far_away_is_reported(hero):
    key_by_hand(hero, None, {1: (0, 0, 0, 0), 20: (0, 0, 0, 0), 50: (0, -30, 0, 0)})
    result = api.bake(hero, frame_start=20, frame_end=50)
    assert any("to join the animation after them" in text for text in result.report.warnings)


@pytest.mark.parametrize(
    "options", [{"loop": True}, {"travel": "IN_PLACE"}, {"method": "LIVE"}, {"frame_end": 3}]
)
def test_a_join_that_cannot_be_made_is_refused(hero, options):
    with pytest.raises(api.MotionMatchingError, match="join"):
        api.bake(hero, join=True, **options)


@pytest.mark.parametrize(
    "travel", ["OBJECT", "ROOT_BONE", pytest.param("IN_PLACE", marks=pytest.mark.every_version)]
)
def test_replanning_follows_a_curve_edit_and_keeps_every_other_frame(hero, travel):
    curve = path([(0, 0), (0, -2.5), (0, -4), (0, -5.5), (0, -8)], "BEZIER")
    api.follow_curve(hero, curve, speed=1.2)
    old = api.bake(hero, travel=travel)
    old_keys, before = keys(old.action, hero), joints(hero, 1, old.frame_end)
    curve.data.splines[0].bezier_points[2].co.x = 0.7
    new = api.replan(hero, 55, 175)
    after = joints(hero, 1, old.frame_end)
    assert keys(old.action, hero) == old_keys
    assert np.abs(after - before)[:55].max() < 1e-6
    assert np.abs(after - before)[174:].max() < 1e-6
    assert jolt(after) < WALKING_JOLT
    assert api.get_report(hero) == new.report
    assert (new.frame_start, new.frame_end) == (1, old.frame_end)
    assert sum(new.report.clips.values()) == pytest.approx(old.report.seconds, abs=0.05)
    steps = [{(m.name, m.frame) for m in own.action.pose_markers} for own in (old, new)]
    assert {step for step in steps[0] if not 55 < step[1] <= 175} <= steps[1]
    if travel != "IN_PLACE":
        assert np.abs(hips(hero, range(55, 176))[0] - (0.7 - 4j)).min() < 0.1
        assert slide(hero, 45, 185) < 0.02


@pytest.mark.every_version
def test_replanning_to_the_last_frame_goes_on_to_the_curves_new_end(hero):
    old = api.bake(hero)
    hero.motion_matching.curve.data.splines[0].points[1].co.y = -10
    new = api.replan(hero, 120, old.frame_end)
    assert abs(hips(hero, [new.frame_end])[0][0] + 10j) < 0.05


def test_replanning_needs_a_take_and_frames_within_it(hero):
    with pytest.raises(api.MotionMatchingError, match="no take assigned"):
        api.replan(hero, 10, 50)
    api.bake(hero, frame_end=60)
    with pytest.raises(api.MotionMatchingError, match="frames 1-60"):
        api.replan(hero, 30, 90)


@pytest.mark.parametrize(("travel", "fps"), [("OBJECT", 30), ("ROOT_BONE", 24)])
def test_a_loop_wraps_without_a_stop_or_a_pop(hero, scene, travel, fps):
    scene.render.fps = fps
    bpy.ops.curve.primitive_bezier_circle_add(radius=1.3)
    api.follow_curve(hero, bpy.context.object, speed=1.2)
    result = api.bake(hero, loop=True, travel=travel)
    end = result.frame_end
    played, track = joints(hero, 1, end + 20), hips(hero, range(1, end + 20))[0]
    assert result.action.use_cyclic
    assert (end - 1) / fps == pytest.approx(2 * np.pi * 1.3 / 1.2, rel=0.02)
    assert np.abs(played[end - 1 :] - played[:21]).max() < 1e-4
    assert jolt(played[end - 4 : end + 3], fps) <= jolt(played[3 : end - 3], fps) < WALKING_JOLT
    assert (np.abs(np.diff(track)) * fps).min() > 0.9
    assert distance_to(1.3 * np.exp(1j * np.linspace(0, 7, 200)), track).max() < 0.1
    assert slide(hero, end - 15, end + 15) < 0.02


def test_a_replanned_loop_is_still_a_loop(hero):
    bpy.ops.curve.primitive_bezier_circle_add(radius=1.3)
    api.follow_curve(hero, bpy.context.object, speed=1.2)
    end = api.bake(hero, loop=True).frame_end
    result = api.replan(hero, 1, 90)
    played = joints(hero, 1, end + 20)
    assert tuple(result.action.frame_range) == (1, end)
    assert np.abs(played[end - 1 :] - played[:21]).max() < 1e-4
    assert jolt(played) < WALKING_JOLT


def test_an_open_curve_does_not_loop(hero):
    with pytest.raises(api.MotionMatchingError, match='Curve "Path" is open'):
        api.bake(hero, loop=True)


@pytest.mark.parametrize("library", ["accad", "quaternius"])
def test_seams_in_real_walks_jolt_no_more_than_the_walks(shared, library):
    hero, tool = yardstick.load_library(shared, library), yardstick.tool(shared)
    api.follow_curve(hero, path(yardstick.load_course(shared, "figure_eight")["points"]), speed=1.2)
    feet = api.build_database(hero).feet
    api.bake(hero, frame_end=200)
    plain = tool.body_figures([tool.sample(hero, feet, range(30, 200), 30)])
    api.bake(hero, frame_start=62, frame_end=151, join=True)
    api.replan(hero, 80, 133)
    joined = tool.body_figures([tool.sample(hero, feet, range(30, 200), 30)])
    assert joined["jolt_max_m_s2"] < 1.5 * plain["jolt_max_m_s2"]
    assert joined["slide_cm_s"] < 2.5


def test_a_control_rig_joins_keys_on_its_root(scene):
    hero, clips = rigify_human.build(scene)
    api.set_motion_matching(hero, api.MotionMatchingDescriptor(actions=clips))
    api.follow_curve(hero, path(LINE), speed=1.2)
    scene.frame_set(1)
    hero.animation_data.action, root = None, hero.pose.bones["root"]
    for frame, root.location in ((1, (1, 2, 0)), (15, (0.3, 0.5, 0)), (25, (0.3, 0.5, 0))):
        root.keyframe_insert("location", frame=frame)
    before = joints(hero, 1, 25)
    scene.frame_set(1)
    api.bake(hero, frame_start=25, frame_end=60)
    after = joints(hero, 1, 42)  # until the blend is over
    assert np.abs(after[:25] - before).max() < 1e-5
    assert jolt(after[20:]) < WALKING_JOLT
