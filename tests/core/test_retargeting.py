from dataclasses import replace

import numpy as np
import pytest
from humanoids import demo, humanoid
from motion_matching.core import quat
from motion_matching.core.arrays import length, unit
from motion_matching.core.controls.following import with_followers
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.retargeting import turns
from motion_matching.core.retargeting.motion import motion_of
from motion_matching.core.retargeting.retargeter import Retargeter
from motion_matching.core.retargeting.stance import Clip, find_stance
from motion_matching.core.rigs.matrices import absolute, relative
from motion_matching.core.rigs.rig import compose
from motion_matching.core.rigs.skin import skin_of
from test_chains import BUILDS

LIMBS = [("thigh", "shin"), ("shin", "foot"), ("upper_arm", "forearm"), ("forearm", "hand")]


def retargeted(source, clip, target, *, skin=None, arm_space=0.0):
    """The target's poses as a rig shows them, and the scale."""
    theirs = find_stance(source, None, lambda: [clip])
    retargeter = Retargeter(theirs, find_stance(target, skin), [clip])
    poses, posed = retargeter.poses(clip, arm_space), retargeter.posed
    return with_followers(target, poses, posed, np.zeros_like(posed)), retargeter.scale


def segments(poses, index):
    heads = poses[..., :3, 3]
    pairs = [(index[f"{a}.{side}"], index[f"{b}.{side}"]) for a, b in LIMBS for side in "LR"]
    return unit(np.stack([heads[:, b] - heads[:, a] for a, b in pairs], 1))


def index_of(bones):
    return {name: bone for bone, name in enumerate(bones.names)}


@pytest.mark.parametrize("build", [name for name in BUILDS if "facing" not in name])
def test_limbs_point_as_the_sources_do_and_planted_feet_stay_on_the_floor(build):
    source, clips = demo()
    clip, theirs = clips["Walk"], index_of(source)
    target, ours = humanoid(**BUILDS[build])
    poses, scale = retargeted(source, clip, target)
    errors = np.degrees(turns.angle_between(segments(clip.poses, theirs), segments(poses, ours)))
    assert errors[:, :4].mean() < 6
    assert errors[:, 4:].max() < 0.1
    for foot in ("foot.L", "foot.R"):
        given, ankle = clip.poses[:, theirs[foot], :3, 3], poses[:, ours[foot], :3, 3]
        still = length(np.diff(given, axis=0)) < 1e-4
        assert still.sum() > 3
        assert length(np.diff(ankle, axis=0))[still].mean() * clip.rate < 0.03 * scale
        assert np.abs(ankle[:-1][still, 2] - target.rest[ours[foot], 2, 3]).max() < 0.01


def test_travel_scales_with_the_legs_and_goes_the_way_that_the_target_faces():
    source, clips = demo()
    target, ours = humanoid(yaw=np.pi / 2, size=100)
    poses, scale = retargeted(source, clips["Walk"], target)
    assert scale == pytest.approx(100, rel=0.01)
    given = np.ptp(clips["Walk"].poses[[0, -1], 1, 1, 3])
    for bone in ("pelvis", "root"):
        travel = poses[-1, ours[bone], :3, 3] - poses[0, ours[bone], :3, 3]
        assert travel == pytest.approx([scale * given, 0, 0], abs=0.1)


@pytest.mark.parametrize("name", ["Idle", "Walk", "Run"])
def test_a_loop_still_closes_on_other_proportions(name):
    source, clips = demo()
    target, _ = humanoid(**BUILDS["short_legs"])
    local = relative(retargeted(source, clips[name], target)[0][[0, -1]], target.parents)
    assert (
        np.degrees(turns.size_of(local[0, :, :3, :3].swapaxes(1, 2) @ local[1, :, :3, :3])).max()
        < 0.5
    )


def wriggling(bones):
    """A walk on which every bone but the root also turns its own way."""
    walk, _ = retargeted(*demo()[:1], demo()[1]["Walk"], bones)
    random, phase = np.random.default_rng(1), np.linspace(0, 2 * np.pi, len(walk))[:, None, None]
    vectors = random.normal(0, 0.2, (len(bones.names), 3)) * np.sin(phase + random.normal(size=3))
    vectors[:, 0] = 0
    turned = compose(np.zeros_like(vectors), quat.from_rotation_vector(vectors))
    return Clip(absolute(relative(walk, bones.parents) @ turned, bones.parents), 30)


@pytest.mark.parametrize(
    "build", [{"twists": True, "extras": ("ears",)}, {"split": True, "markers": True}]
)
def test_a_twin_in_an_a_pose_with_other_rolls_and_twice_the_size_gets_every_bone_back(build):
    source, _ = humanoid(**build)
    twin, _ = humanoid(**build, seed=7, size=2, droop=45)
    flat_twin, _ = humanoid(**build, seed=7, size=2)
    # The twin's own axes in the source's rest pose: turn each bone as its arm was turned.
    lowered = np.tile(np.eye(3), (len(twin.names), 1, 1))
    moved = length(twin.ends(twin.rest) - flat_twin.ends(flat_twin.rest)).max(0) > 1e-6
    angles = np.radians(45) * np.sign(twin.rest[moved, 0, 3])
    lowered[moved] = turns.about(turns.BACK, angles)
    clip = wriggling(source)
    poses, _ = retargeted(source, clip, twin)
    wanted = clip.poses[..., :3, :3] @ source.rest[:, :3, :3].swapaxes(1, 2)
    got = poses[..., :3, :3] @ twin.rest[:, :3, :3].swapaxes(1, 2) @ lowered
    assert np.degrees(turns.size_of(wanted.swapaxes(-1, -2) @ got)).max() < 1


def test_a_hands_twist_is_spread_along_a_split_forearm():
    source, theirs = humanoid(fingers=0)
    target, ours = humanoid(split=True, seed=3, thigh=0.4)
    poses = np.repeat(source.rest[None], 3, 0)
    axis = unit(source.rest[theirs["hand.L"], :3, 3] - source.rest[theirs["forearm.L"], :3, 3])
    poses[1:, theirs["hand.L"], :3, :3] = (
        turns.about(axis, 1.2) @ poses[0, theirs["hand.L"], :3, :3]
    )
    shown = retargeted(source, Clip(poses, 30), target)[0][..., :3, :3]
    angles = turns.size_of(shown[0].swapaxes(1, 2) @ shown[1])
    assert angles[[ours["forearm.L"], ours["forearm.L.2"], ours["hand.L"]]] == pytest.approx(
        [0, 0.6, 1.2], abs=0.02
    )


def test_fingers_that_the_source_lacks_curl_towards_the_palm():
    source, _ = humanoid(fingers=0)
    target, ours = humanoid(seed=2)
    poses, _ = retargeted(source, Clip(np.repeat(source.rest[None], 2, 0), 30), target)
    for side in "LR":
        hand, tip = (poses[0, ours[f"{name}.{side}"], 2, 3] for name in ("hand", "finger22"))
        assert 0.02 < hand - tip < 0.05  # In a T-pose the palms face down.


def test_a_rest_pose_that_is_no_pose_is_replaced_by_what_the_clips_show():
    source, clips = demo()
    clip, random = clips["Walk"], np.random.default_rng(5)
    local = relative(source.rest, source.parents)
    local[2:, :3, :3] = quat.to_matrix(quat.normalize(random.normal(size=(len(local) - 2, 4))))
    scrambled = replace(source, rest=absolute(local, source.parents))
    target, _ = humanoid()
    plain, other = (retargeted(bones, clip, target)[0] for bones in (source, scrambled))
    errors = turns.size_of(plain[:, 1:, :3, :3].swapaxes(-1, -2) @ other[:, 1:, :3, :3])
    assert np.degrees(errors.mean(0)).max() < 20
    with pytest.raises(MotionMatchingError, match="does not stand in its rest pose"):
        find_stance(scrambled, None)


def barrel(bones, index, radius):
    """A skin of a round belly, with thin forearms and flat feet."""
    around = np.exp(2j * np.pi * np.arange(16) / 16)
    rings = [(index["pelvis"], radius, 0.75), (index["pelvis"], radius, 1.2)]
    rings += [(index[f"foot.{side}"], 0.1, 0.0) for side in "LR"]
    vertices = [
        [bones.rest[bone, 0, 3] + r * point.real, r * point.imag, z]
        for bone, r, z in rings
        for point in around
    ]
    return skin_of(bones, np.array(vertices), np.repeat([ring[0] for ring in rings], 16))


def test_arms_widen_only_round_a_bulky_body_and_by_the_arm_space():
    source, clips = demo()
    target, ours = humanoid()

    def reach(radius, arm_space=0.0):
        skin = barrel(target, ours, radius)
        poses, _ = retargeted(source, clips["Idle"], target, skin=skin, arm_space=arm_space)
        return (poses[:, ours["hand.L"], 0, 3] - poses[:, ours["pelvis"], 0, 3]).mean()

    assert reach(0.1) == pytest.approx(reach(0.15), abs=1e-4)
    assert reach(0.1) < 0.29 < reach(0.29)
    assert reach(0.1, 0.2) - reach(0.1) == pytest.approx(0.55 * np.sin(0.2), abs=0.015)


def test_a_motion_gives_back_its_poses_and_the_height_of_its_skin():
    bones, index = humanoid(yaw=1.0)
    skin = barrel(bones, index, 0.2)
    source, clips = demo()
    poses, _ = retargeted(source, clips["Run"], bones, skin=skin)
    motion = motion_of(find_stance(bones, skin), poses)
    assert motion.in_armature() == pytest.approx(poses, abs=1e-6)
    chosen = [index["pelvis"], index["spine0"], index["hand.L"]]
    lowest = np.minimum(skin.heights(poses).min(-1), poses[..., 2, 3])[:, chosen].min(1)
    assert motion.lowest(chosen) + motion.stance.place[2, 3] == pytest.approx(lowest, abs=1e-6)


def test_a_game_rigs_ik_bones_stay_on_its_feet():
    source, clips = demo()
    target, index = humanoid(ik_bones=True)
    poses, _ = retargeted(source, clips["Walk"], target)
    for side in "LR":
        marker, foot = (poses[:, index[f"{name}.{side}"], :3, 3] for name in ("ik_foot", "foot"))
        assert marker == pytest.approx(foot)


def test_a_long_arm_bends_rather_than_go_through_the_floor():
    source, index = humanoid(droop=85)
    bow = np.eye(4)
    bow[:3, :3] = turns.about(turns.LEFT, np.radians(110))
    poses = np.tile(source.rest, (10, 1, 1, 1))
    for bone, turn in (("spine0", bow), ("upper_arm.L", bow.T), ("upper_arm.R", bow.T)):
        pivot, moved = np.eye(4), source.ancestry[:, index[bone]]
        pivot[:3, 3] = poses[0, index[bone], :3, 3]
        poses[:, moved] = pivot @ turn @ np.linalg.inv(pivot) @ poses[:, moved]
    assert poses[..., 2, 3].min() >= 0
    target, ours = humanoid(thigh=0.25, shin=0.25)
    shown, _ = retargeted(source, Clip(poses, 30), target)
    hand = target.ancestry[:, ours["hand.L"]]
    floor = find_stance(target, None).place[2, 3]
    assert shown[:, hand, 2, 3].min() == pytest.approx(floor, abs=0.002)
