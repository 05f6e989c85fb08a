"""The live matcher under velocity goals, and the faults that such matchers are known for."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pytest
from demo_database import FEET, TOES, database_of, demo_database, world_bones
from motion_matching.core.clips.database import NO_TAGS
from motion_matching.core.demo.clips import cycle, idle, start
from motion_matching.core.demo.skeleton import SKELETON
from motion_matching.core.ground import GroundTransform, flat
from motion_matching.core.live.batch import CharacterBatch
from motion_matching.core.live.idling import Idling
from motion_matching.core.live.steering import Steering
from motion_matching.core.takes.take import Playback
from numpy.testing import assert_allclose

AHEAD, BEHIND, LEFT = -1j, 1j, 1 + 0j
SPARSE = ("Idle", "Walk", "Run")


class Played(NamedTuple):
    frames: Playback
    bones: np.ndarray  # (frames, bones, 4, 4) in the world
    names: np.ndarray
    batch: CharacterBatch

    @property
    def velocity(self):
        return np.diff(self.frames.position) * 30

    def points(self, names):
        return self.bones[..., :3, 3][:, [SKELETON.index(name) for name in names]]


def batch_of(database, foot_lock=False):
    origin = GroundTransform(np.zeros(1, complex), np.zeros(1))
    return CharacterBatch(Steering(database, origin, np.zeros(1), [NO_TAGS]), foot_lock)


def play(database, *goals, yaw=np.nan, foot_lock=False):
    """Each goal is a velocity and the seconds for which it holds."""
    batch = batch_of(database, foot_lock)
    poses = [batch.advance(0)[0]]
    for velocity, seconds in goals:
        batch.steering.goal[:], batch.steering.goal_yaw[:] = velocity, yaw
        poses += [batch.advance(1 / 30)[0] for _ in range(round(seconds * 30))]
    frames, library = batch.take(0).frames, database.library
    names = np.array([clip.name.removesuffix(" (mirrored)") for clip in library.clips])
    bones = world_bones(library, np.concatenate(poses), frames.root)
    return Played(frames, bones, names[frames.clip], batch)


def test_a_forward_goal_selects_the_walk_and_moves_the_character():
    played = play(demo_database(*SPARSE), (1.3 * AHEAD, 4))
    assert played.names[0] == "Idle"
    assert set(played.names[30:]) == {"Walk"}
    assert 4 < -played.frames.position[-1].imag < 5.3
    assert abs(played.frames.position[-1].real) < 0.1


@pytest.mark.parametrize("names", [SPARSE, ()], ids=["three cycles", "all clips"])
@pytest.mark.parametrize("speed", [0.8, 1.3, 3.5])
def test_a_character_leaves_idle_and_a_zero_goal_brings_it_back_to_stand(names, speed):
    played = play(demo_database(*names), (speed * AHEAD, 3), (0, 4))
    assert_allclose(played.velocity[75:90].mean(), speed * AHEAD, rtol=0.15)
    assert np.abs(played.velocity[150:]).max() < 0.05
    assert played.names[-1] == "Idle"


def test_playback_only_moves_forwards_under_a_goal_that_the_clip_meets():
    frames = play(demo_database(*SPARSE), (1.3 * AHEAD, 10)).frames
    assert not frames.cut[60:].any()
    assert_allclose(np.diff(frames.time[90:]), 1 / 30, rtol=0.05)


def test_idle_plays_on_and_never_restarts():
    played = play(demo_database(), (0, 12))
    assert not played.frames.cut.any()
    assert set(played.names) == {"Idle"}
    assert abs(played.frames.position[-1]) < 1e-4


def test_the_query_holds_the_feets_world_velocities_over_the_databases_span():
    database = demo_database(*SPARSE)
    batch = play(database, (1.3 * AHEAD, 5)).batch
    batch.steering.interval[:] = 0
    feet, queries = [], []
    for _ in range(20):
        bones = world_bones(database.library, *batch.advance(1 / 30))[0]
        feet.append(bones[[SKELETON.index(name) for name in FEET], :3, 3].ravel())
        query = batch.steering.matcher.query[0]
        queries.append((query / database.scaling.factor + database.scaling.mean)[6:12])
    # The query is the nearest row's, up to half a frame from the pose shown.
    assert np.abs(queries[1:] - np.diff(feet, axis=0) * 30).mean() < 0.1
    assert np.mean(queries, axis=0)[[1, 4]].mean() == pytest.approx(-1.3, abs=0.2)


def test_the_roots_speed_and_turn_rate_do_not_snap_at_a_cut():
    goals = (3.5 * AHEAD, 2), (1.3 * LEFT, 2), (0, 2)
    played = play(demo_database(*SPARSE, "Walk Left Tight"), *goals)
    cuts = np.flatnonzero(played.frames.cut[2:])
    assert len(cuts) >= 3
    assert np.abs(np.diff(np.abs(played.velocity))[cuts]).max() < 0.45
    assert np.abs(np.diff(played.frames.yaw, 2)[cuts] * 30).max() < 0.6


def test_a_one_shot_is_left_before_it_runs_out():
    clip = start(1.3)
    played = play(database_of([idle(), clip]), (1.3 * AHEAD, 10))
    assert played.frames.time[played.names == "Start"].max() <= clip.duration
    assert np.abs(played.velocity[60:]).min() > 0.8


@pytest.mark.parametrize("goal", [2.2 * AHEAD, 0.3 * AHEAD, 9 * AHEAD])
def test_a_goal_that_no_frame_meets_does_not_freeze_the_pose(goal):
    played = play(demo_database(*SPARSE), (goal, 6))
    assert all(b - a >= 9 for a, b in pairwise(np.flatnonzero(played.frames.cut)))
    left, right = played.points(FEET)[90:, :, 1].T
    assert (left - right).min() < -0.05 < 0.05 < (left - right).max()


def test_a_sharp_change_of_goal_is_searched_for_before_the_minimum_play_time():
    batch = play(demo_database(*SPARSE), (1.3 * AHEAD, 0.1)).batch
    matcher = batch.steering.matcher
    assert matcher.since_cut[0] < 0.15
    batch.steering.goal[:] = 3.5 * AHEAD
    batch.advance(1 / 30)
    assert matcher.searched_goal[0] == 3.5 * AHEAD


@pytest.mark.parametrize("degrees", [10, 90, 180, 250])
def test_straight_clips_reach_any_heading_by_a_limited_turn(degrees):
    way = AHEAD * np.exp(1j * np.radians(degrees))
    played = play(demo_database(*SPARSE), (1.3 * AHEAD, 2), (1.3 * way, 4))
    assert abs(np.angle(played.velocity[-15:].mean() / way, deg=True)) < 2
    assert np.abs(np.diff(played.frames.yaw) * 30).max() < 4.5


@pytest.mark.parametrize(("goal", "clip"), [(0.8 * BEHIND, "Walk Back"), (0.5 * LEFT, "Sidestep")])
def test_a_held_facing_backs_up_or_strafes(goal, clip):
    played = play(demo_database(), (goal, 4), yaw=0.0)
    assert played.names[-1].startswith(clip)
    assert_allclose(played.velocity[-30:].mean(), goal, rtol=0.15)
    assert np.abs(played.frames.yaw[-30:]).max() < 0.2


@pytest.mark.parametrize("speed", [1.25, 2.5])
def test_a_held_facing_keeps_its_way_when_the_side_step_is_too_slow(speed):
    played = play(demo_database(), (speed * LEFT, 5), yaw=0.0)
    assert set(played.names[30:]) <= {"Sidestep Left", "Sidestep Right"}
    assert abs(np.angle(played.velocity[30:].mean() / LEFT, deg=True)) < 5


def test_locked_feet_neither_slip_at_a_cut_nor_pop_on_release():
    goals = (1.1 * AHEAD, 2), (1.1 * LEFT, 2), (0, 2)
    free, locked = (play(demo_database(*SPARSE), *goals, foot_lock=on) for on in (False, True))

    def slip(played):
        """On each frame, the speed of the stillest ankle or toe."""
        return np.abs(np.diff(flat(played.points(FEET + TOES)), axis=0)).min(1) * 30

    def jolt(played):
        return np.linalg.norm(np.diff(played.points(FEET), 2, axis=0), axis=-1).max() * 900

    cuts = np.flatnonzero(locked.frames.cut)
    blending = (cuts[:, None] + np.arange(-1, 6)).ravel()
    assert slip(locked)[blending].mean() < 0.3 * slip(free)[blending].mean()
    assert slip(locked).mean() < 0.04
    assert jolt(locked) < 1.5 * jolt(free)


@pytest.mark.parametrize("rate", [24, 29.97, 60, 7])
def test_the_motion_is_the_same_at_any_frame_rate(rate):
    batch = batch_of(demo_database(*SPARSE), True)
    batch.steering.goal[:] = 1.3 * LEFT
    for seconds in np.diff(np.append(np.arange(0, 3, 1 / rate), 3)):
        shown = batch.advance(seconds)
    expected = play(batch.database, (1.3 * LEFT, 3), foot_lock=True).bones[-1]
    assert_allclose(world_bones(batch.database.library, *shown)[0], expected, atol=1e-4)


@pytest.mark.parametrize("speed", [0.5, 0.8])
def test_side_steps_are_played_only_under_a_held_facing(speed):
    sidestep = cycle(0.35, direction=np.pi / 2, name="Sidestep")
    database = database_of([idle(), cycle(1.6, name="Walk"), sidestep])
    database = replace(database, usable=database.usable & ~database.blended)  # as an animal's
    free = play(database, (speed * AHEAD, 3))
    assert "Sidestep" not in free.names
    assert abs(free.frames.yaw[-1]) < 0.1
    assert play(database, (0.35 * LEFT, 2), yaw=0.0).names[-1] == "Sidestep"


def test_a_character_does_not_stand_by_replaying_the_moment_before_a_start():
    database = demo_database("Idle", "Walk", "Walk Start")
    before_start = np.flatnonzero((database.clip == 2) & database.stands)
    row, winner = before_start[-1:], before_start[:1]
    chosen = Idling(database, ["Hero"]).choose(
        np.zeros(1, int), row, winner, [NO_TAGS], np.zeros(1, bool)
    )
    assert database.clip[chosen] == 0


def test_feet_come_back_to_the_floor_when_their_ground_is_taken_away():
    def toe_heights(terrains):
        batch = batch_of(demo_database(*SPARSE), foot_lock=True)
        batch.steering.terrains = terrains
        batch.advance(1)
        batch.steering.terrains = {}
        poses, root, _ = batch.advance(2)
        bones = world_bones(batch.database.library, poses, root)
        return bones[0, [SKELETON.index(name) for name in TOES], 2, 3]

    step_under_left_foot = {0: lambda points: 0.12 * (points[:, 0] > 0.03)}
    assert_allclose(toe_heights(step_under_left_foot), toe_heights({}), atol=0.005)
