import bpy
import numpy as np
import pytest
from motion_matching import api
from motion_matching.scene import actions
from staging import degrees_apart, distance_to, frames_of, heads, hips, link, path, profile_ground

pytestmark = pytest.mark.slow

STRAIGHT = [(0, 0), (0, -6)]


@pytest.fixture
def hero():
    return api.add_demo_character()


def key_setting(hero, name, keys, index=-1):
    actions.assign(hero, None)
    for frame, value in keys:
        setattr(hero.motion_matching, name, value)
        hero.keyframe_insert(f"motion_matching.{name}", frame=frame, index=index)
    for curve in actions.fcurves(hero.animation_data.action, hero):
        for key in curve.keyframe_points:
            key.interpolation = "CONSTANT"


@pytest.mark.every_version
@pytest.mark.parametrize(
    ("kind", "closed"), [("POLY", False), ("BEZIER", False), ("NURBS", False), ("NURBS", True)]
)
def test_any_curve_with_any_transform_is_followed_to_its_end(hero, kind, closed):
    curve = path([(0, 0), (0, -2), (2, -3), (3, -1)], kind, closed)
    curve.location, curve.rotation_euler.z, curve.scale = (5, 2, 0), 2.0, (1.5, -1.2, 1)
    curve.data.resolution_u = 32
    bpy.context.view_layer.update()
    line = np.array([curve.matrix_world @ v.co for v in curve.to_mesh().vertices]) @ [1, 1j, 0]
    line = np.append(line, line[0]) if closed else line
    curve.data.bevel_depth = 0.1
    api.follow_curve(hero, curve)
    places, _ = hips(hero, frames_of(api.bake(hero)))
    assert abs(places[0] - line[0]) < 0.05
    assert abs(places[-1] - line[-1]) < 0.05
    assert distance_to(line, places).mean() < 0.03
    assert distance_to(places, line).max() < 0.15


def test_take_ends_within_a_second_of_coming_to_rest(hero):
    api.follow_curve(hero, path(STRAIGHT))
    places, _ = hips(hero, frames_of(api.bake(hero)))
    moving = np.flatnonzero(np.abs(np.diff(places)) * 30 > 0.1)
    assert 5 < len(places) - moving[-1] <= 30


def test_keyed_zero_speed_stops_and_waits_in_every_later_take(hero):
    api.follow_curve(hero, path(STRAIGHT))
    key_setting(hero, "speed", [(1, 1.2), (70, 0.0), (160, 1.2)])
    first, second = (hips(hero, frames_of(api.bake(hero)))[0] for _ in range(2))
    assert np.abs(first[95:140] - first[95]).max() < 0.05
    assert abs(first[95] + 2.2j) < 0.4
    assert abs(first[-1] + 6j) < 0.05
    np.testing.assert_allclose(first, second, atol=1e-5)


def test_marks_on_a_curve_are_met_on_their_frames(hero):
    api.follow_curve(hero, path([(0, 0), (0, -10)]))
    api.add_mark(hero, 100, (0.5, -3, 0))
    api.add_mark(hero, 180, (0, -7.5, 0), facing=(0.5, -1, 0))
    result = api.bake(hero)
    places, facing = hips(hero, [100, 180, result.frame_end])
    np.testing.assert_allclose(places, [0.5 - 3j, -7.5j, -10j], atol=0.05)
    assert degrees_apart(facing[1], 0.5 - 1j) < 10


def test_marks_without_a_curve_are_walked_between(hero):
    hero.motion_matching.goal = "LIVE"
    spot = link("Spot")
    spot.location = (-1, 3, 0)
    api.add_mark(hero, 120, (3, 1, 0), facing=(0, 1, 0))
    api.add_mark(hero, 330, spot, facing=(0, 1, 0))
    spot.rotation_euler.z = 0.5
    result = api.bake(hero)
    places, facing = hips(hero, [1, 120, 330])
    np.testing.assert_allclose(places, [0, 3 + 1j, -1 + 3j], atol=0.05)
    assert degrees_apart(facing, [-1j, 1j, -1j * np.exp(0.5j)]).max() < 10
    assert 330 <= result.frame_end <= 360


def test_mark_out_of_reach_gives_a_warning_and_a_natural_take(hero):
    api.follow_curve(hero, path([(0, 0), (0, -12)]))
    api.add_mark(hero, 40, (0, -11, 0))
    result = api.bake(hero)
    places, _ = hips(hero, frames_of(result))
    assert any("cannot reach the mark" in text for text in result.report.warnings)
    assert np.abs(np.diff(places)).max() * 30 < 1.35 * 3.5


@pytest.mark.parametrize(("facing", "speed"), [((0, 1, 0), 0.8), ((1, 0, 0), 0.5)])
def test_fixed_facing_backs_up_or_strafes(hero, facing, speed):
    api.follow_curve(hero, path([(0, 0), (0, -3)]), speed=speed)
    api.set_facing(hero, facing)
    result = api.bake(hero)
    places, faces = hips(hero, frames_of(result))
    assert degrees_apart(faces, facing[0] + 1j * facing[1]).max() < 20
    assert abs(places[-1] + 3j) < 0.05
    assert result.report.slide_cm_s < 2.5


@pytest.mark.every_version
def test_facing_an_object_keeps_it_in_view_while_passing_it(hero):
    statue = link("Statue")
    statue.location = (2, -2, 0)
    api.follow_curve(hero, path([(0, 0), (0, -4)]), speed=0.6)
    api.set_facing(hero, statue)
    places, faces = hips(hero, frames_of(api.bake(hero)))
    assert np.percentile(degrees_apart(faces, 2 - 2j - places), 90) < 30


def test_tag_range_plays_only_tagged_clips_between_its_frames(hero):
    api.set_clip(hero, "Walk Slow", tags="sneak")
    api.follow_curve(hero, path([(0, 0), (0, -9)]), speed=1.1)
    assert not any("Slow" in name for name in api.bake(hero).report.clips)
    api.add_tag_range(hero, "sneak", 90, 180)
    played = api.bake(hero).report.clips
    assert sum(seconds for name, seconds in played.items() if "Slow" in name) == pytest.approx(
        3, abs=0.4
    )


def test_unknown_tag_is_named(hero):
    api.add_tag_range(hero, "moonwalk", 10, 20)
    with pytest.raises(api.MotionMatchingError, match="moonwalk"):
        api.bake(hero)


def test_speed_beyond_the_library_is_reported_with_its_frames(hero):
    api.follow_curve(hero, path([(0, 0), (0, -20)]), speed=6.5)
    (warning,) = api.bake(hero).report.warnings
    assert warning.startswith("Frames ")
    assert warning.endswith("ask for 6.5 m/s; the fastest clip reaches 3.5.")


@pytest.mark.parametrize("method", ["PLANNED", "LIVE"])
def test_animated_target_is_kept_up_with_and_reached(hero, method):
    target = link("Target")
    for frame, place in ((1, (0, -1, 0)), (120, (3, -4, 0)), (200, (5, -2, 0))):
        target.location = place
        target.keyframe_insert("location", frame=frame)
    api.follow_target(hero, target)
    result = api.bake(hero, method=method)
    places, _ = hips(hero, [1, 120, result.frame_end])
    assert abs(places[0]) < 0.05
    assert abs(places[1] - (3 - 4j)) < 0.4
    assert abs(places[2] - (5 - 2j)) < (0.05 if method == "PLANNED" else 0.2)
    assert result.frame_end < 250


@pytest.mark.every_version
def test_keyed_velocity_is_travelled_until_the_scene_ends(hero, scene):
    scene.frame_end = 180
    hero.motion_matching.goal = "KEYED"
    key_setting(hero, "desired_velocity", [(1, (0, -1.2, 0)), (90, (1.2, 0, 0))])
    result = api.bake(hero)
    places, _ = hips(hero, [40, 70, 140, 170])
    assert result.frame_end == 180
    np.testing.assert_allclose(np.diff(places)[::2], [-1.2j, 1.2], atol=0.12)


def test_frame_rate_does_not_change_the_planned_motion(hero, scene):
    api.follow_curve(hero, path([(0, 0), (0, -2), (2, -3)], "BEZIER"))
    feet = []
    for fps in (24, 30, 60):
        scene.render.fps = fps
        api.bake(hero)
        feet.append(heads(hero, ["foot.L", "foot.R"], range(1, 3 * fps, fps // 6)))
    np.testing.assert_allclose(feet[0], feet[1], atol=1e-3)
    np.testing.assert_allclose(feet[2], feet[1], atol=1e-3)


RISE = np.tan(np.radians(15))
SLOPE = [(-2, 0), (1, 0), (4, 3 * RISE), (5, 3 * RISE), (8, 0), (12, 0)]
_UP = [(1.5 + 0.6 * (at // 2), 0.1 * ((at + 1) // 2)) for at in range(8)]
STEPS = [(-2, 0), *_UP, *((9 - distance, height) for distance, height in reversed(_UP)), (12, 0)]


def planted_heights(hero, feet, toes, profile, method):
    """How far each still foot's lowest joint is from the ground, beyond its level-floor gap."""
    api.follow_curve(hero, path([(0, 0), (0.3, -9)]))
    gaps = []
    for ground in (None, profile_ground(profile)):
        api.set_ground(hero, ground)
        points = heads(hero, [*feet, *toes], frames_of(api.bake(hero, method=method)))
        surface = np.interp(-points[..., 1], *np.transpose(profile)) if ground else 0
        height = (points[..., 2] - surface).reshape(-1, 2, 2).min(1)
        speed = np.linalg.norm(np.diff(points, axis=0), axis=-1).reshape(-1, 2, 2) * 30
        still = speed.max(1) < 0.1  # For one frame, so is a foot at the top of a small step.
        gaps.append(height[1:-1][still[1:] & still[:-1]])
    assert len(gaps[1]) > 0.7 * len(gaps[0]) > 50
    return gaps[1] - np.median(gaps[0])


@pytest.mark.parametrize("profile", [SLOPE, STEPS], ids=["slope", "steps"])
def test_planted_feet_stay_on_uneven_ground(hero, profile):
    gaps = planted_heights(hero, ("foot.L", "foot.R"), ("toe.L", "toe.R"), profile, "PLANNED")
    assert np.abs(gaps).max() < 0.02


def test_live_feet_follow_a_slope(hero):
    gaps = planted_heights(hero, ("foot.L", "foot.R"), ("toe.L", "toe.R"), SLOPE, "LIVE")
    assert np.percentile(np.abs(gaps), 95) < 0.02


@pytest.mark.parametrize("profile", [SLOPE, STEPS], ids=["slope", "steps"])
@pytest.mark.parametrize("files", ["accad/*_B[123]_*.bvh", "ozz/[cw]*.fbx"])
def test_real_feet_stay_on_uneven_ground(shared, files, profile):
    hero = api.import_clips(sorted((shared / "data").glob(files)))
    found = api.build_database(hero)
    assert np.abs(planted_heights(hero, found.feet, found.toes, profile, "PLANNED")).max() < 0.02


def test_ground_without_faces_is_named(hero):
    api.set_ground(hero, link("Nothing", bpy.data.meshes.new("Nothing")))
    with pytest.raises(api.MotionMatchingError, match='"Nothing" has no faces'):
        api.bake(hero)


@pytest.mark.parametrize(
    ("points", "cause"),
    [([(1, 1), (1, 1)], "zero length"), ([(0, 0), (np.nan, 1)], "not a number")],
)
def test_broken_curve_is_named_and_changes_nothing(hero, points, cause):
    before = hero.motion_matching.curve
    with pytest.raises(api.MotionMatchingError, match=cause):
        api.follow_curve(hero, path(points))
    assert hero.motion_matching.curve == before


def test_take_past_the_limit_is_refused(hero):
    api.follow_curve(hero, path([(0, 0), (0, -9000)]))
    with pytest.raises(api.MotionMatchingError, match="the limit is 60"):
        api.bake(hero)


def test_keyed_speed_outlives_a_take_that_was_pushed_to_the_nla(hero):
    api.follow_curve(hero, path(STRAIGHT))
    key_setting(hero, "speed", [(1, 1.2), (70, 0.0), (160, 1.2)])
    pushed = api.bake(hero, push_to_nla=True)
    assert api.bake(hero).frame_end == pushed.frame_end > 220


@pytest.mark.parametrize("direct", ["follow_curve", "follow_target", "set_facing", "add_mark"])
def test_an_object_that_the_character_carries_cannot_direct_it(hero, direct):
    carried = path(STRAIGHT)
    given = (hero, 90, carried) if direct == "add_mark" else (hero, carried)
    getattr(api, direct)(*given)
    carried.parent = hero
    with pytest.raises(api.MotionMatchingError, match="moves with"):
        api.bake(hero)
    with pytest.raises(api.MotionMatchingError, match="moves with"):
        getattr(api, direct)(*given)


def test_coverage_counts_a_capped_speed_as_it_was_asked_for(hero):
    api.follow_curve(hero, path([(0, 0), (0, -40)]), speed=9)
    found = api.coverage(hero)
    assert found.covered_share < 0.2
    assert found.advice[0] == "Add a clip that moves forwards at 9 m/s."
