import math
from itertools import pairwise

import numpy as np
import pytest
from demo_database import pose_matrices
from motion_matching.core.demo.clips import cycle, demo_clips, idle, start, stop, turn_on_spot
from motion_matching.core.demo.gestures import gesture_clips
from motion_matching.core.demo.skeleton import SKELETON
from motion_matching.core.errors import MotionMatchingError

CLIPS = {clip.name: clip for clip in (*demo_clips(), *gesture_clips())}
every_clip = pytest.mark.parametrize("clip", CLIPS.values(), ids=CLIPS)


def matrices(clip):
    return pose_matrices(clip)


def pair(clip, bone, along=0.0):
    """A point on a left and a right bone, (frames, 2, 3)."""
    bones = [SKELETON.index(f"{bone}.{side}") for side in "LR"]
    return (matrices(clip)[:, bones] @ [0, along, 0, 1])[..., :3]


def grounded(clip, frame):
    pose = matrices(clip)[frame]
    return np.linalg.inv(pose[0]) @ pose


def norm(vectors):
    return np.linalg.norm(vectors, axis=-1)


def test_skeleton_stands_on_the_floor_facing_minus_y_with_its_left_at_plus_x():
    axes = SKELETON.rest[:, :3, :3]
    assert np.allclose(axes @ axes.transpose(0, 2, 1), np.eye(3))
    assert np.allclose(np.linalg.det(axes), 1)
    assert (SKELETON.parents < np.arange(len(SKELETON.names))).all()
    assert np.allclose(SKELETON.head("root"), 0)
    assert SKELETON.head("toe.L")[1] < SKELETON.head("foot.L")[1]
    assert SKELETON.head("foot.L")[0] > 0 > SKELETON.head("foot.R")[0]


@every_clip
def test_root_bone_is_where_the_ground_truth_says(clip):
    root = matrices(clip)[:, 0] @ np.linalg.inv(SKELETON.rest[0])
    assert np.allclose(root[:, :3, 3], clip.root_position)
    assert np.allclose(root[:, 0, 0] + 1j * root[:, 1, 0], np.exp(1j * clip.root_yaw))
    assert np.allclose(root[0], np.eye(4), atol=1e-6)


@every_clip
def test_planted_foot_keeps_its_ankle_or_its_toe_still(clip):
    ankle, toe = (norm(np.diff(pair(clip, bone), axis=0)) for bone in ("foot", "toe"))
    planted = clip.contacts[1:] & clip.contacts[:-1]
    assert planted.any(0).all()
    assert np.minimum(ankle, toe)[planted].max() < 1e-6


@every_clip
def test_knees_stay_bent_feet_stay_apart_and_toes_stay_above_the_floor(clip):
    hip, knee, ankle = (pair(clip, bone) for bone in ("thigh", "shin", "foot"))
    thigh, shin = knee - hip, ankle - knee
    assert np.degrees(np.arccos((thigh * shin).sum(-1) / norm(thigh) / norm(shin))).min() > 10
    assert norm(ankle[:, 0] - ankle[:, 1]).min() > 0.12
    assert pair(clip, "toe", SKELETON.length("toe.L"))[..., 2].min() > 0.012


@every_clip
def test_no_joint_pops(clip):
    jolt = norm(np.diff(matrices(clip)[..., :3, 3], 2, axis=0)).max() * clip.frame_rate**2
    assert jolt < (150 if "Run" in clip.name else 60)
    assert ((clip.rotations[1:] * clip.rotations[:-1]).sum(-1) > 0.9).all()


@pytest.mark.parametrize("name", [name for name, clip in CLIPS.items() if clip.loop])
def test_loop_ends_on_its_first_pose(name):
    clip = CLIPS[name]
    assert np.allclose(grounded(clip, -1), grounded(clip, 0), atol=1e-7)
    assert (clip.contacts[0] == clip.contacts[-1]).all()


@pytest.mark.parametrize(
    ("speed", "direction", "velocity"),
    [(1.0, 0.0, (0, -1, 0)), (0.5, math.pi / 2, (0.5, 0, 0)), (0.8, math.pi, (0, 0.8, 0))],
)
def test_straight_cycle_moves_at_exactly_its_velocity(speed, direction, velocity):
    clip = cycle(speed, direction=direction)
    assert np.allclose(np.diff(clip.root_position, axis=0) * 30, velocity)


def test_turning_cycle_keeps_to_its_circle():
    clip = cycle(1.2, turn_rate=0.6)
    angle = 0.6 * np.arange(clip.frames) / 30
    assert np.allclose(clip.root_yaw, angle)
    assert np.allclose(clip.root_position[:, 0], 2 - 2 * np.cos(angle))
    assert np.allclose(clip.root_position[:, 1], -2 * np.sin(angle))


def test_walk_always_has_a_foot_down_and_run_flies():
    assert CLIPS["Walk"].contacts.any(1).all()
    assert CLIPS["Walk"].contacts.all(1).any()
    assert 0.2 < 1 - CLIPS["Run"].contacts.any(1).mean() < 0.5


def test_walk_is_upright_and_swings_each_arm_against_its_leg():
    walk = CLIPS["Walk"]
    leg = SKELETON.length("thigh.L") + SKELETON.length("shin.L")
    assert (pair(walk, "thigh")[..., 2].min() - SKELETON.head("toe.L")[2]) / leg > 0.98
    hands, feet = (np.diff(pair(walk, bone)[..., 1])[:, 0] for bone in ("hand", "foot"))
    assert np.corrcoef(hands, feet)[0, 1] < -0.9


@pytest.mark.parametrize("speed", [1.3, 3.5])
def test_start_and_stop_join_the_idle_to_the_cycle(speed):
    standing, moving = grounded(idle(), 0), grounded(cycle(speed), 0)
    for clip, first, last in ((start(speed), standing, moving), (stop(speed), moving, standing)):
        assert np.allclose(grounded(clip, 0), first, atol=0.005)
        assert np.allclose(grounded(clip, -1), last, atol=0.005)


def test_turn_on_the_spot_ends_standing_where_it_began():
    clip = turn_on_spot(-math.pi / 2)
    assert clip.root_yaw[-1] == pytest.approx(-math.pi / 2)
    assert np.allclose(clip.root_position, 0)
    assert np.allclose(grounded(clip, -1), grounded(idle(), 0), atol=1e-6)


@pytest.mark.parametrize("names", [["Sit Down", "Sitting", "Stand Up"], ["Reach"], ["Wave"]])
def test_gestures_lead_from_the_idle_back_to_it_on_still_feet(names):
    clips = [CLIPS[name] for name in ("Idle", *names, "Idle")]
    for before, after in pairwise(clips):
        assert np.allclose(grounded(before, -1), grounded(after, 0), atol=1e-6)
        assert np.allclose(pair(after, "foot"), pair(clips[0], "foot")[0])


def test_a_sitter_has_level_thighs_with_the_hands_on_them():
    hip, knee, wrist = (pair(CLIPS["Sitting"], bone) for bone in ("thigh", "shin", "hand"))
    assert np.allclose(hip[..., 2], knee[..., 2], atol=0.05)
    assert norm(wrist - (hip + knee) / 2).max() < 0.13


def test_a_reach_goes_forward_and_a_wave_goes_from_side_to_side_above_the_shoulder():
    assert pair(CLIPS["Reach"], "hand")[:, 1, 1].min() < -0.5
    hand = pair(CLIPS["Wave"], "hand")[:, 1]
    raised = hand[hand[:, 2] > SKELETON.head("upper_arm.R")[2], 0]
    assert np.count_nonzero(np.diff(np.sign(np.diff(raised)))) >= 5


@pytest.mark.parametrize("arguments", [(-1,), (math.nan,), (50,), (1, math.inf), (1, 0, math.nan)])
def test_impossible_cycle_is_refused(arguments):
    with pytest.raises(MotionMatchingError):
        cycle(*arguments)
