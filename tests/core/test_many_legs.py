"""Takes of animals with four, six and eight legs, whose keyed feet keep no steady speed."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from creatures import SPEED, creature
from motion_matching.core.chains.skeleton import Skeleton, with_body
from motion_matching.core.clips.analysis import analyse
from motion_matching.core.clips.assembly import DatabaseClip, assemble
from motion_matching.core.clips.database import NO_TAGS
from motion_matching.core.clips.features import MotionMatchingWeights
from motion_matching.core.clips.stance_phases import whole_stances
from motion_matching.core.ground import GroundTransform, flat, to_world
from motion_matching.core.jobs import finish
from motion_matching.core.live.batch import CharacterBatch
from motion_matching.core.live.steering import Steering
from motion_matching.core.planning.planner import plan
from motion_matching.core.rigs.proxy import build_proxy
from motion_matching.core.routes import paths
from motion_matching.core.takes.foot_planting import plant_feet
from motion_matching.core.takes.pose_track import blended

ANIMALS = [(2, True, 0.0), (3, False, 0.3), (4, True, 0.3)]


@cache
def database_of(pairs, paws, sprawl, clips=("Idle", "Walk")):
    animal = creature(pairs, paws=paws, sprawl=sprawl, unsteady=0.9)
    surveys, sampled = animal.surveys(*clips), [animal.clips[name] for name in clips]
    rig, body = with_body(animal.rig, surveys, (), animal.skin)
    pose = sampled[0].channels.pick(slice(1))
    proxy = build_proxy(rig, body, rig.evaluate, pose, np.concatenate(surveys))
    skeleton = Skeleton(rig, rig.evaluate, body, proxy)
    analysed = [
        analyse(skeleton, replace(clip, placement=rig.home @ clip.placement)) for clip in sampled
    ]
    sources = list(map(DatabaseClip, range(len(clips)), analysed, surveys))
    return assemble(skeleton, sources, MotionMatchingWeights(), None).database


def assert_planted(legs, poses, root, slide, paws):
    """Every foot is still while on the floor, and stands on it for the last third of a second."""
    feet = to_world(legs.joints(legs.pose(poses)), root)[:, :, 2]
    height, speed = feet[..., 2] - 0.05 * paws, np.abs(np.diff(flat(feet), axis=0)) * 30
    down = np.maximum(height[1:], height[:-1]) < 0.008
    assert down.mean(0).min() > 0.4
    assert ((speed * down).sum(0) / down.sum(0)).max() < slide
    assert speed[-10:].max() < 0.002 and np.abs(height[-10:]).max() < 0.005


@pytest.mark.parametrize("clips", [("Idle", "Walk"), ("Walk",)])
@pytest.mark.parametrize("animal", ANIMALS)
def test_every_foot_is_planted_round_a_corner_and_stands_at_the_end(animal, clips):
    database = database_of(*animal, clips)
    path = paths.path_from(
        np.array([(0, 0, 0.0), (0, -2, 0), (1, -3, 0), (3, -3, 0)]), database.size
    )
    route = paths.route_along(path, np.array([SPEED]), database.speeds(), database.size)
    track = plant_feet(database.legs, blended(database, finish(plan(database, route))), None)
    assert_planted(database.legs, track.poses, track.root, 0.015, animal[1])


@pytest.mark.parametrize("animal", ANIMALS)
def test_live_play_plants_every_foot_and_stands_at_the_end(animal):
    database, origin = database_of(*animal), GroundTransform(np.zeros(1, complex), np.zeros(1))
    batch = CharacterBatch(Steering(database, origin, np.zeros(1), [NO_TAGS]), True)
    poses = [batch.advance(0)[0]]
    for velocity in (-1j * SPEED, 0):
        batch.steering.goal[:], batch.steering.goal_yaw[:] = velocity, np.nan
        poses += [batch.advance(1 / 30)[0] for _ in range(120)]
    assert_planted(database.legs, np.concatenate(poses), batch.take(0).frames.root, 0.03, animal[1])


@pytest.mark.parametrize("strays", [0.0, 0.7])
def test_a_stance_is_completed_only_for_a_foot_that_was_keyed_unsteadily(strays):
    speed = np.concatenate([[0.9], strays * np.cos(np.arange(12) * 0.9), np.full(7, 2.5)])
    feet = np.zeros((20, 1, 2, 3))
    feet[1:, ..., 0], feet[14:, ..., 2] = np.cumsum(speed)[:-1, None, None] / 30, 0.1
    planted = np.tile(np.abs(speed)[:, None, None] < 0.3, (1, 1, 2))
    whole = whole_stances(planted, feet, np.full(20, 1 + 0j), 30, 1.0)
    assert np.flatnonzero(whole[:, 0, 0]).tolist() == list(range(0 if strays else 1, 13))
