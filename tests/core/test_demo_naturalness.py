"""The generated clips against mocap, and against what gait studies say of people."""

import numpy as np
import pytest
from demo_database import pose_matrices
from gait_curves import bvh_joints, flat_foot_slope, leg_cycles
from motion_matching.core import quat
from motion_matching.core.demo.clips import demo_clips
from motion_matching.core.demo.skeleton import SKELETON

CLIPS = {clip.name: clip for clip in demo_clips()}
both_gaits = pytest.mark.parametrize("name", ["Walk", "Run"])


def joints(name, *bones):
    """Each bone's head (frames, 3) over three rounds of a straight loop."""
    clip = CLIPS[name]
    heads = pose_matrices(clip)[:-1, :, :3, 3][:, [SKELETON.index(bone) for bone in bones]]
    return np.concatenate([heads + lap * clip.root_position[-1] for lap in range(3)]).swapaxes(0, 1)


def angles(name, bone):
    """A bone's pitch, roll and yaw from rest, in degrees (3, frames)."""
    index = SKELETON.index(bone)
    turn = pose_matrices(CLIPS[name])[:, index, :3, :3] @ SKELETON.rest[index, :3, :3].T
    return np.degrees(quat.to_euler(quat.from_matrix(turn), "YXZ")).T


def mean_curves(legs, walking_legs):
    """Hip, knee and ankle (3, 100), with the ankle at 0 where the shin is square to the sole."""
    cycles = [
        leg_cycles(*leg) + np.array([[0], [0], [flat_foot_slope(*walking[-2:])]])
        for leg, walking in zip(legs, walking_legs, strict=True)
    ]
    return np.concatenate(cycles).mean(0)


@pytest.mark.parametrize(("name", "take"), [("Walk", "B3_Walk"), ("Run", "C03_Run")])
def test_hip_knee_and_ankle_are_within_seven_degrees_of_mocap(shared, name, take):
    def captured(take):
        found = bvh_joints(shared / f"data/accad/Male1_{take}.bvh")
        parts = "UpLeg", "Leg", "Foot", "ToeBase"
        return [
            [found["Neck"], found["Hips"], *(found[side + part] for part in parts)]
            for side in ("Left", "Right")
        ]

    def generated(name):
        return [joints(name, "neck", "hips", "thigh.L", "shin.L", "foot.L", "toe.L")]

    gaps = mean_curves(generated(name), generated("Walk"))
    gaps -= mean_curves(captured(take), captured("B3_Walk"))
    assert np.sqrt((gaps**2).mean(1)).max() < 7


@pytest.mark.parametrize("name", CLIPS)
def test_no_knee_snaps(name):
    bends = quat.angle_between(CLIPS[name].rotations[:, SKELETON.index("shin.L")], quat.IDENTITY)
    assert np.degrees(np.abs(np.diff(bends, 2))).max() < (30 if "Run" in name else 12)


@both_gaits
def test_pelvis_turns_and_drops_while_the_chest_turns_against_it_under_a_steady_head(name):
    (_, drop, hips), (_, _, chest) = angles(name, "hips"), angles(name, "chest")
    assert np.ptp(hips) > 8 and np.corrcoef(hips, chest)[0, 1] < -0.9
    left_stance = CLIPS[name].contacts[:, 0] & ~CLIPS[name].contacts[:, 1]
    assert drop[left_stance][:3].max() < -3  # the right hip, as the left leg takes the weight
    assert np.ptp(angles(name, "head"), axis=1).max() < 3


@both_gaits
def test_the_elbow_follows_the_shoulder_and_the_wrist_the_elbow(name):
    def swing(bone):
        """The first harmonic of a bone's pitch, whose angle falls as it lags."""
        return np.fft.rfft(angles(name, bone)[0, :-1])[1]

    arm, forearm, hand = map(swing, ("upper_arm.L", "forearm.L", "hand.L"))
    assert -0.6 < np.angle(forearm / arm) < -0.05
    assert -0.6 < np.angle(hand / forearm) < -0.05


def test_a_walking_foot_lands_on_its_heel_lies_flat_and_pushes_off():
    pitch, planted = angles("Walk", "foot.L")[0], CLIPS["Walk"].contacts[:, 0]
    assert pitch[0] < -15 and pitch[planted][-1] > 45
    assert (np.abs(pitch[planted]) < 1).mean() > 0.3


def test_the_idle_breathes_and_stands_on_each_leg_in_turn():
    (hips,), roll = joints("Idle", "hips"), angles("Idle", "hips")[1]
    assert hips[:, 0].min() < -0.025 and hips[:, 0].max() > 0.025
    assert np.corrcoef(hips[: len(roll), 0], roll)[0, 1] < -0.9  # the loaded hip is the higher
    assert 1 < np.ptp(angles("Idle", "chest")[0]) < 4
