"""The body leans into turns and with changes of speed, and the head leads."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from demo_database import RIG, TOES, demo_database, demo_skeleton, world_bones
from motion_matching.core import quat
from motion_matching.core.clips.database import NO_TAGS
from motion_matching.core.ground import GroundTransform, Place, flat, to_character, wrapped
from motion_matching.core.jobs import finish
from motion_matching.core.live.batch import CharacterBatch
from motion_matching.core.live.steering import Steering
from motion_matching.core.shots.frame_range import FrameRange
from motion_matching.core.shots.goals import LapGoal, PathGoal
from motion_matching.core.shots.shot import LiveMatching, Replay, Shot, Travel
from motion_matching.core.shots.solver import solve, world_joints

SPEED, RADIUS = 3.5, 5.0
HIPS, HEAD = (RIG.names.index(name) for name in ("hips", "head"))
ORIGIN = Place(GroundTransform(np.array(0j), np.array(0.0)), 0.0)
OPEN = FrameRange(1, None, 30)
BEND = slice(90, 180)  # frames at full speed on the circle


def database():
    return demo_database("Idle", "Walk", "Run")


def circle(share=1.0):
    """Points that set off along -Y and bend to the left."""
    places = RADIUS * (1 - np.exp(1j * np.linspace(0, 2 * np.pi * share, 80)))
    return np.stack([places.real, places.imag, 0 * places.real], axis=1)


def solved(segment, lean=1.0):
    return finish(solve(Shot("Hero", (segment,), lean=lean), database(), demo_skeleton())).track


@cache
def round_the_bend(lean, live):
    options = {"speed": np.array([SPEED]), "live": LiveMatching(0.1, 0.25) if live else None}
    return solved(Travel(OPEN, PathGoal(circle(0.9)), ORIGIN, **options), lean)


def bones(track):
    return world_bones(database().library, track.poses, track.root)


def leftward_leans(track):
    """The tangents of the legs' and the trunk's lean, over the bend."""
    joints = to_character(world_joints(database().legs, track), track.root)
    points = to_character(bones(track)[..., :3, 3], track.root)
    parts = (joints[:, :, 0] - joints[:, :, 2]).mean(1), points[:, HEAD] - points[:, HIPS]
    return np.array([part[BEND, 0].mean() / part[BEND, 2].mean() for part in parts])


def turned_by_leaning(live, bone):
    """Rotation vectors (frames, 3) in the world."""
    plain, leaning = (bones(round_the_bend(lean, live))[:, bone, :3, :3] for lean in (0, 1))
    return quat.to_rotation_vector(quat.from_matrix(leaning @ plain.swapaxes(1, 2)))


@pytest.mark.parametrize("live", [False, True])
def test_a_runner_leans_by_the_angle_that_balance_needs_and_the_setting_scales_it(live):
    plain, half, whole = (leftward_leans(round_the_bend(lean, live)) for lean in (0, 0.5, 1))
    needed = SPEED**2 / RADIUS / 9.81
    assert np.abs(plain).max() < needed / 3
    assert whole - plain == pytest.approx([needed, needed], rel=0.2)
    assert half - plain == pytest.approx((whole - plain) / 2, rel=0.15)


@pytest.mark.parametrize("live", [False, True])
def test_the_head_faces_where_the_body_will_a_third_of_a_second_later(live):
    lead = turned_by_leaning(live, HEAD)[BEND, 2].mean()
    assert lead == pytest.approx(SPEED / RADIUS / 3, rel=0.2)
    assert np.abs(turned_by_leaning(live, HIPS)[BEND, 2]).max() < 0.01


@pytest.mark.parametrize("live", [False, True])
def test_planted_feet_stay_planted_and_the_hips_on_their_path(live):
    plain, leaning = round_the_bend(0, live), round_the_bend(1, live)
    toes = bones(leaning)[..., :3, 3][:, [RIG.names.index(name) for name in TOES]]
    down = (leaning.contacts[:-1, :, 1] > 0.99) & (leaning.contacts[1:, :, 1] > 0.99)
    assert np.percentile(np.abs(np.diff(flat(toes), axis=0))[down], 90) < 1e-3
    assert np.abs(flat((bones(plain) - bones(leaning))[:, HIPS, :3, 3])).max() < 1e-3


def test_the_chest_leans_forwards_setting_off_and_back_stopping():
    straight = Travel(OPEN, PathGoal(np.array([(0, 0, 0.0), (0, -20, 0)])), ORIGIN, np.array([3.5]))
    plain, leaning = solved(straight, 0), solved(straight, 1)
    ahead = (bones(plain) - bones(leaning))[:, HEAD, 1, 3]
    gain = np.gradient(np.abs(np.gradient(plain.root.position)))
    assert ahead[gain.argmax()] > 0.02 and ahead[gain.argmin()] < -0.02
    assert np.abs(ahead[80:110]).max() < 0.003


def test_a_lap_leans_through_its_seam_without_a_pop():
    track = solved(Travel(OPEN, LapGoal(circle(), "Circle"), ORIGIN, np.array([SPEED])))
    head = to_character(bones(track)[:, HEAD, :3, 3], track.root)[:-1]
    jolts = np.abs(np.roll(head, 1, 0) - 2 * head + np.roll(head, -1, 0)).max(1)
    assert head[:, 0].min() > 0.05
    assert jolts[[-1, 0]].max() <= 1.2 * jolts[1:-1].max()


def batch_of_one():
    origin = GroundTransform(np.zeros(1, complex), np.zeros(1))
    return CharacterBatch(Steering(database(), origin, np.zeros(1), [NO_TAGS]), True)


def test_a_recording_leans_as_it_did_in_play():
    batch = batch_of_one()
    shown = [batch.advance(0)[0]]
    for tick in range(90):
        batch.steering.goal[:] = -1j * SPEED * np.exp(1j * tick / 40)
        shown.append(batch.advance(1 / 30)[0])
    track = solved(Replay(OPEN, batch.take(0)))
    played = replace(track, poses=np.concatenate(shown))
    assert np.abs(bones(track) - bones(played)).max() < 1e-4


def test_a_character_that_is_moved_by_hand_does_not_lean():
    heads = []
    for amount in (0, 1):
        batch = batch_of_one()
        batch.lean[:] = amount
        batch.advance(0.5)
        batch.teleport(0, GroundTransform(5 + 0j, wrapped(2.0)), 0.0)
        poses, root, _ = batch.advance(0.2)
        heads.append(world_bones(database().library, poses, root)[0, HEAD])
    assert np.abs(heads[0] - heads[1]).max() < 1e-4
