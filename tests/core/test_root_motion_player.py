"""Root motion on its own, against the generated clips' true root."""

from dataclasses import replace

import numpy as np
import pytest
from demo_database import pose_matrices, root_motion_library_of, sampled_clip_of, world_bones
from motion_matching.core.demo.clips import cycle, idle, start, turn_on_spot
from motion_matching.core.ground import GroundTransform
from motion_matching.core.live.inertialization import Inertializer
from motion_matching.core.live.root_motion import RootMotionPlayer
from numpy.testing import assert_allclose

CLIPS = [idle(), cycle(1.0), cycle(3.5), cycle(1.0, 1.4), start(1.3), turn_on_spot(np.pi)]
IDLE, WALK, RUN, CIRCLE, START, TURN = range(6)
ORIGIN = GroundTransform(np.array(0j), np.array(0.0))


@pytest.fixture(scope="module")
def clips():
    return root_motion_library_of(CLIPS)


def player_of(clips, clip, time=0.0):
    return RootMotionPlayer(clips, clip, time, ORIGIN, 0.0)


def velocities(player, steps):
    positions = [player.root.position, *(player.step(1 / 30).position[0] for _ in range(steps))]
    return np.diff(positions) * 30


@pytest.mark.parametrize("index", range(len(CLIPS)))
def test_root_times_grounded_pose_is_the_clip_on_every_bone_and_frame(clips, index):
    clip, player = CLIPS[index], player_of(clips, index)
    blend = Inertializer(clips.library, 1)
    for frame, expected in enumerate(pose_matrices(clip)):
        seconds = 1 / 30 if frame else 0.0
        now = player.step(seconds)
        shown = world_bones(clips.library, blend.step(now, seconds), now.root)
        assert_allclose(shown[0], expected, atol=1e-4)
        assert now.yaw[0] == pytest.approx(clip.root_yaw[frame], abs=1e-4)


@pytest.mark.parametrize("steps", [1, 7, 300])
def test_a_turning_loop_closes_its_circle_in_steps_of_any_size(clips, steps):
    player = player_of(clips, CIRCLE)
    for _ in range(steps):
        player.step(2 * np.pi / 1.4 / steps)
    assert abs(player.root.position) < 2e-3
    assert player.root.yaw == pytest.approx(2 * np.pi, abs=1e-3)


def test_a_clip_captured_facing_elsewhere_travels_the_way_the_character_faces():
    elsewhere = GroundTransform(np.array(3 - 2j), np.array(2.1)).matrix()
    clips = root_motion_library_of([CLIPS[IDLE], sampled_clip_of(CLIPS[WALK], elsewhere)])
    assert_allclose(velocities(player_of(clips, 1), 80), -1j, atol=1e-3)


def test_a_walk_cut_off_in_mid_stride_repeats_with_its_seam_blended():
    cut = replace(sampled_clip_of(CLIPS[WALK]).pick(np.arange(25)), cyclic=False)
    clips = root_motion_library_of([cut])
    player, blend = player_of(clips, 0), Inertializer(clips.library, 1)
    played = [player.step(1 / 30) for _ in range(90)]
    poses = np.concatenate([blend.step(now, 1 / 30) for now in played])
    assert player.root.position == pytest.approx(-3j, abs=0.01)
    steps = np.abs(np.diff(poses, axis=0)).max(1)
    assert steps.max() < 1.5 * steps[:22].max()


def test_a_one_shot_stays_at_its_end(clips):
    player = player_of(clips, START)
    player.step(60.0)
    assert player.root.position == pytest.approx(1j * CLIPS[START].root_position[-1, 1], abs=1e-4)


def test_a_change_eases_the_roots_speed_from_one_clips_to_the_others(clips):
    player = player_of(clips, WALK)
    velocities(player, 10)
    player.change(RUN, 0.4)
    speeds = np.abs(velocities(player, 45))
    assert 1 <= speeds[0] < 1.4
    assert np.diff(speeds).min() > -1e-3
    assert np.diff(speeds).max() < 0.55
    assert speeds[-1] == pytest.approx(3.5, abs=0.01)


def test_a_jump_within_a_steady_clip_adds_no_travel(clips):
    player = player_of(clips, WALK)
    velocities(player, 5)
    player.change(WALK, 0.9)
    assert_allclose(velocities(player, 20), -1j, atol=1e-3)


@pytest.mark.parametrize("rate", [24, 60, 3])
def test_a_change_ends_in_the_same_place_at_any_frame_rate(clips, rate):
    def end(rate):
        player = player_of(clips, RUN)
        for clip in (CIRCLE, WALK, IDLE):
            for _ in range(rate):
                player.step(1 / rate)
            player.change(clip, 0.2)
        return player.root.matrix()

    assert_allclose(end(rate), end(30), atol=5e-3)
