"""Matching on extra bones, and on the trajectory at other times."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from demo_database import RIG, analysed, demo_database, world_bones
from motion_matching.core import quat
from motion_matching.core.clips.assembly import assemble
from motion_matching.core.clips.database import NO_TAGS
from motion_matching.core.clips.features import MotionMatchingWeights, checked_times
from motion_matching.core.clips.library import ClipId, Variant
from motion_matching.core.demo.clips import demo_clips
from motion_matching.core.diagnostics.explanation import explain
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.ground import GroundTransform
from motion_matching.core.jobs import finish
from motion_matching.core.live.route_playback import play_route
from motion_matching.core.live.steering import Steering
from motion_matching.core.planning.planner import plan
from motion_matching.core.routes.paths import path_from, route_along
from numpy.testing import assert_allclose

HAND, OTHER_HAND = RIG.names.index("hand.L"), RIG.names.index("hand.R")
TIMES = (-0.5, -0.2, 0.4, 1.5)


def clip_named(name):
    return next(clip for clip in demo_clips() if clip.name == name)


def with_hand_up(clip):
    rotations, arm = clip.rotations.copy(), RIG.names.index("upper_arm.L")
    turn = quat.from_rotation_vector(np.array([0.9, 0.0, 0.0]))
    rotations[:, arm] = quat.multiply(turn, rotations[:, arm])
    return replace(clip, name=f"{clip.name} 2", rotations=rotations)


def built(sources, *features, mirror=False):
    return assemble(*sources, MotionMatchingWeights(), mirror, *features).database


@cache
def with_other_times():
    return built(analysed(demo_clips()), (HAND,), TIMES, mirror=True)


def unscaled(database, features, group):
    raw = features / database.scaling.factor + database.scaling.mean
    return raw[:, database.schema.groups[group]]


def rows_of(database, name):
    return database.clip == [clip.name for clip in database.library.clips].index(name)


def corner_route(database):
    points = np.array([(0, 0, 0), (0, -5, 0), (4, -5, 0)], float)
    size = database.size
    return route_along(path_from(points, size), np.array([1.3]), database.speeds(), size)


def test_rounded_default_horizons_give_the_default_features_exactly():
    database = built(analysed(demo_clips()), (), checked_times((1.0, 0.33, 0.66)), mirror=None)
    assert np.array_equal(database.features, demo_database().features)


@pytest.mark.parametrize(
    ("horizons", "message"),
    [
        ((), "No horizon is in the future"),
        ((-0.3,), "No horizon is in the future"),
        ((0, 1), "A horizon is 0"),
        ((np.nan,), "A horizon is nan"),
        ((30,), "A horizon is 30"),
        (("1",), "A horizon is '1'"),
        ((0.33, 0.34), "Two horizons fall on 0.33 s"),
        (np.arange(1, 14) / 10, "There are 13 horizons"),
    ],
)
def test_horizons_that_cannot_be_matched_are_refused(horizons, message):
    with pytest.raises(MotionMatchingError, match=message):
        checked_times(horizons)


def test_a_walk_has_its_speed_in_the_past_and_the_future_and_in_its_hand():
    database = with_other_times()
    walk = rows_of(database, "Walk")
    speed, features = database.speed[walk].mean(), database.features[walk]
    assert database.schema.width == 15 + 6 + 16
    along = unscaled(database, features, "trajectory_position")[:, 1::2]
    assert np.abs(along + speed * np.array(TIMES)).max() < 0.01
    hand = unscaled(database, features, "bone_velocity")[:-1].mean(0)
    assert_allclose(hand, (0, -speed, 0), atol=0.01)


def test_a_mirrored_row_has_the_other_hand_reflected():
    sources = analysed([clip_named("Idle"), with_hand_up(clip_named("Walk"))])
    database = built(sources, (HAND, OTHER_HAND), mirror=True)
    hands = unscaled(database, database.features, "bone_position").reshape(-1, 2, 3)
    plain, mirrored = (
        hands[database.clip == database.library.ids.index(ClipId(1, variant))]
        for variant in (Variant.PLAIN, Variant.MIRRORED)
    )
    assert np.abs(plain[:, 0, 2] - plain[:, 1, 2]).mean() > 0.05
    assert_allclose(mirrored, plain[:, ::-1] * (-1, 1, 1), atol=1e-4)


def hand_jump_at_cuts(database):
    """The mean distance between the hand in the row that is left and in the one that is entered."""
    origin = GroundTransform(np.zeros(8, complex), np.zeros(8))
    steering, library = Steering(database, origin, np.zeros(8), [NO_TAGS] * 8), database.library
    still = GroundTransform(np.zeros(len(library.poses), complex), np.zeros(len(library.poses)))
    hand, jumps = world_bones(library, library.poses, still)[:, HAND, :3, 3], []
    for speeds in np.random.default_rng(0).choice([0, 1.3, 3.5], (8, 8)):
        steering.goal[:] = -1j * speeds
        for _ in range(45):
            left = library.row(steering.matcher.clip, steering.matcher.time)
            now = steering.tick()
            gaps = hand[library.row(now.clip, now.time - now.rate / 30)] - hand[left]
            jumps += list(np.linalg.norm(gaps[now.cut], axis=1))
    assert len(jumps) > 20
    return np.mean(jumps)


def test_matching_on_a_hand_lessens_its_jump_at_cuts():
    clips = [clip_named(name) for name in ("Idle", "Walk", "Run")]
    sources = analysed([with_hand_up(clips[0]), *clips[1:], *map(with_hand_up, clips[1:])])
    assert hand_jump_at_cuts(built(sources, (HAND,))) < 0.8 * hand_jump_at_cuts(built(sources))


def test_a_live_query_holds_where_the_root_has_been():
    database = with_other_times()
    origin = GroundTransform(np.zeros(1, complex), np.zeros(1))
    steering = Steering(database, origin, np.zeros(1), [NO_TAGS])
    steering.goal[:] = 1.3
    roots = [steering.tick().root.pick(0) for _ in range(31)]
    for column, ticks in enumerate((15, 6)):
        expected = roots[-2].towards(roots[-2 - ticks])
        assert abs(expected.yaw) > 0.02
        assert_allclose(steering.matcher.wanted.pick((0, column)), expected, atol=1e-9)


@pytest.mark.parametrize("live", [False, True])
def test_a_route_is_followed_with_other_features(live):
    database = with_other_times()
    route = corner_route(database)
    take = finish(play_route(database, route, 0.1, 0.25) if live else plan(database, route))
    played = take.frames
    assert np.abs(played.position[:, None] - route.position).min(1).max() < 0.35
    assert abs(played.position[-1] - route.position[-1]) < 0.3
    why = explain(database, played, 70, database.schema.at_horizons(played.root, 70))
    assert np.abs(why.matched.position - why.wanted.position)[:3].max() < 0.2
    assert "bone_position" in why.costs


def test_a_live_query_at_other_times_holds_the_turn_to_a_goal_behind():
    origin = GroundTransform(np.zeros(1, complex), np.zeros(1))
    steering = Steering(with_other_times(), origin, np.zeros(1), [NO_TAGS])
    steering.goal[:] = 1.3 * np.exp(1.2j)
    steering.tick()
    assert steering.matcher.wanted.yaw[0, -1] == pytest.approx(np.pi / 2 + 1.2, abs=0.1)
