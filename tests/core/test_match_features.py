"""What the database stores, and what a search of it returns."""

import numpy as np
import pytest
from demo_database import FEET, database_of, demo_database, pose_matrices, sampled_clip_of
from motion_matching.core.clips.database import NO_TAGS
from motion_matching.core.clips.features import (
    GROUPS,
    FeatureSchema,
    MotionMatchingWeights,
    find_scaling,
)
from motion_matching.core.clips.search import Query
from motion_matching.core.demo.clips import cycle, idle, start
from motion_matching.core.demo.skeleton import SKELETON
from motion_matching.core.ground import GroundTransform
from numpy.testing import assert_allclose

FOOT_POSITION, FOOT_VELOCITY, HIP_VELOCITY = slice(0, 6), slice(6, 12), slice(12, 15)
FUTURE_POSITION, FUTURE_FACING = slice(15, 21), slice(21, 27)
HORIZONS = np.array([1, 2, 3]) / 3
IDLE, WALK = idle(), cycle(1.0, name="Walk")


@pytest.fixture(scope="module")
def database():
    return database_of([IDLE, WALK], mirror=False)


def stored(database, clip):
    """A clip's features in metres and seconds."""
    return (
        database.features[database.clip == clip] / database.scaling.factor + database.scaling.mean
    )


def pairs(values):
    return values[..., ::2] + 1j * values[..., 1::2]


def search(database, features):
    unweighted = np.zeros((len(features), database.penalties.shape[1]))
    return database.index(NO_TAGS).best(Query(features, np.ones(len(features)), unweighted))


def ankles(clip):
    bones = [SKELETON.index(name) for name in FEET]
    return pose_matrices(clip)[..., :3, 3][:, bones]


def test_every_frame_at_30_hz_has_27_features(database):
    assert database.features.shape == (len(database.clip), 27)
    assert np.bincount(database.clip[~database.blended]).tolist() == [IDLE.frames, WALK.frames]
    assert_allclose(database.time[database.clip == 1], np.arange(WALK.frames) / 30)


def test_the_schema_names_the_columns(database):
    schema = database.schema
    groups = FOOT_POSITION, FOOT_VELOCITY, HIP_VELOCITY, FUTURE_POSITION, FUTURE_FACING
    assert schema.groups == dict(zip(GROUPS[:3] + GROUPS[-2:], groups, strict=True))
    assert (schema.pose, schema.trajectory, schema.width) == (slice(0, 15), slice(15, 27), 27)


def test_more_legs_and_fewer_horizons_move_the_trajectorys_columns():
    schema = FeatureSchema(4, np.array([0.6, 1.2]))
    assert (schema.pose, schema.trajectory, schema.width) == (slice(0, 27), slice(27, 35), 35)
    assert schema.ticks.tolist() == [18, 36]


def test_the_first_features_are_the_left_ankle_then_the_right(database):
    expected = ankles(WALK) - WALK.root_position[:, None]
    assert_allclose(stored(database, 1)[:, FOOT_POSITION], expected.reshape(-1, 6), atol=0.03)


def test_a_walk_at_one_metre_a_second_encodes_that_hip_velocity(database):
    velocity = stored(database, 1)[:-1, HIP_VELOCITY]
    assert_allclose(velocity.mean(0), [0, -1, 0], atol=1e-3)
    assert_allclose(velocity[:, 1], -1, atol=0.15)


def test_a_walks_trajectory_is_a_third_two_thirds_and_one_metre_ahead_across_the_wrap(database):
    walk = stored(database, 1)
    assert WALK.duration < 1.5
    assert np.abs(pairs(walk[:, FUTURE_POSITION]) + 1j * HORIZONS).max() < 2e-3
    assert np.abs(pairs(walk[:, FUTURE_FACING]) + 1j).max() < 1e-3


def test_idle_encodes_stillness(database):
    standing = stored(database, 0)
    assert_allclose(standing[:, FOOT_VELOCITY], 0, atol=1e-3)
    assert_allclose(standing[:, HIP_VELOCITY], 0, atol=0.04)
    assert_allclose(standing[:, FUTURE_POSITION], 0, atol=1e-4)
    assert_allclose(pairs(standing[:, FUTURE_FACING]), -1j, atol=1e-4)


def test_foot_velocities_are_world_differences_over_one_frame(database):
    expected = np.diff(ankles(WALK), axis=0).reshape(-1, 6) * 30
    assert_allclose(stored(database, 1)[:-1, FOOT_VELOCITY], expected, atol=0.01)


def test_a_turning_loops_trajectory_follows_its_circle_past_the_wrap():
    speed, rate = 1.0, 1.4
    turning = stored(database_of([IDLE, cycle(speed, rate)], mirror=False), 1)
    circle = speed / rate * (1 - np.exp(1j * rate * HORIZONS))
    assert np.abs(pairs(turning[:, FUTURE_POSITION]) - circle).max() < 0.05
    assert np.abs(pairs(turning[:, FUTURE_FACING]) + 1j * np.exp(1j * rate * HORIZONS)).max() < 0.01


def test_a_clip_captured_facing_elsewhere_has_the_same_features(database):
    elsewhere = GroundTransform(np.array(3 - 2j), np.array(2.1)).matrix()
    turned = database_of([IDLE, sampled_clip_of(WALK, elsewhere)], mirror=False)
    assert_allclose(stored(turned, 1), stored(database, 1), atol=2e-3)


def test_a_one_shot_predicts_travel_past_its_end_and_takes_no_cut_into_its_tail():
    clip = start(1.3)
    database = database_of([IDLE, clip], mirror=False)
    assert_allclose(stored(database, 1)[-1, FUTURE_POSITION][1::2], -1.3 * HORIZONS, rtol=0.05)
    entries = database.entries(NO_TAGS)
    assert 1 < database.time[entries[database.clip[entries] == 1]].max() < clip.duration - 0.25


def test_the_roots_track_is_straight_while_the_hips_sway_in_the_pose(database):
    walk = database.clip == 1
    assert np.ptp(database.frame_data.centre[walk, 0]) > 0.02
    assert np.ptp(database.frame_data.heading[walk]) > 0.05
    assert_allclose(database.frame_data.velocity[walk], -1j, atol=2e-3)
    assert_allclose(database.frame_data.turn_rate[walk], 0, atol=1e-3)


def test_each_varying_dimension_is_divided_by_its_deviation_and_weighted_by_group():
    raw = np.random.default_rng(1).normal(3, 2, (500, 27))
    scaled = find_scaling(FeatureSchema(2), raw, np.ones(500, bool), MotionMatchingWeights(), 0.9)(
        raw
    )
    assert_allclose(scaled.std(0), [0.75] * 6 + [1] * 15 + [1.25] * 6, rtol=1e-4)


def test_a_nearly_constant_dimension_does_not_swamp_the_cost():
    raw = np.random.default_rng(1).normal(size=(500, 27))
    raw[:, 15] *= 1e-6
    factor = find_scaling(
        FeatureSchema(2), raw, np.ones(500, bool), MotionMatchingWeights(), 0.9
    ).factor
    assert factor[15] < 3 * factor[16]


def test_a_stored_frames_features_return_it_or_an_identical_twin():
    database = demo_database("Walk", "Run", "Walk Left Tight", "Walk Back")
    rows = database.entries(NO_TAGS)
    found = search(database, database.features[rows])
    assert_allclose(database.features[found], database.features[rows], atol=0.02)


@pytest.mark.parametrize("clip", [0, 1], ids=["idle", "walk"])
def test_a_query_that_is_only_like_a_clip_lands_in_it(database, clip):
    like = stored(database, clip) * 0.9
    like += np.random.default_rng(2).normal(0, 0.02, like.shape)
    found = database.clip[search(database, database.scaling(like))]
    assert {database.library.ids[index].source for index in found} == {clip}
