"""Blending a take into other animation, and then planting its feet."""

import numpy as np
import pytest
from demo_database import demo_database
from motion_matching.core.ends import Ends
from motion_matching.core.ground import flat, to_world
from motion_matching.core.jobs import finish
from motion_matching.core.planning.planner import plan
from motion_matching.core.planning.seam_blending import blend_into_seams
from motion_matching.core.routes import paths
from motion_matching.core.takes.foot_planting import plant_feet
from motion_matching.core.takes.pose_track import blended

BOTH_FEET = np.array([True, True])


@pytest.fixture(scope="module")
def walk():
    """The legs, a walk from a stand to a stand, and other animation that stands with feet apart."""
    database = demo_database("Idle", "Walk", "Run")
    legs, path = database.legs, paths.path_from(np.array([(0, 0, 0.0), (0, -4, 0)]), database.size)
    route = paths.route_along(path, np.array([1.2]), database.speeds(), database.size)
    track = blended(database, finish(plan(database, route)))
    apart = track.poses[[0, 0]]
    ankles = legs.joints(legs.pose(apart))[:, :, 2] + [(0.06, -0.05, 0), (-0.06, 0.05, 0)]
    legs.place_feet(apart, legs.pose(apart), ankles)
    return legs, track, Ends(apart, apart)


def support_speed(legs, track):
    feet = to_world(legs.joints(legs.pose(track.poses)), track.root)[:, :, 2:]
    return np.abs(np.diff(flat(feet), axis=0)).min((1, 2)) * 30


def test_the_passes_leave_their_input_unchanged(walk):
    legs, track, other = walk
    before = track.poses.copy()
    blend_into_seams(legs.layout, track, other)
    plant_feet(legs, track, None)
    assert (track.poses == before).all()


@pytest.mark.parametrize("terrain", [None, lambda points: 0.05 * points[:, 1]])
def test_planting_keeps_the_pose_and_velocity_on_both_seams(walk, terrain):
    legs, track, other = walk
    joined = blend_into_seams(legs.layout, track, other)
    planted = plant_feet(legs, joined, terrain, Ends(BOTH_FEET, BOTH_FEET))
    np.testing.assert_allclose(np.abs(planted.poses[[0, -1]]), np.abs(other.first), atol=1e-5)
    assert (planted.poses[[1, -2]] == joined.poses[[1, -2]]).all()
    joints = legs.joints(legs.pose(planted.poses))
    for inwards in (joints[:6], joints[-6:]):
        assert np.linalg.norm(np.diff(inwards, 2, axis=0), axis=-1).max() * 30**2 < 20


def test_feet_stay_where_the_other_animation_left_them(walk):
    legs, track, other = walk
    joined = blend_into_seams(legs.layout, track, other)
    planted = plant_feet(legs, joined, None, Ends(BOTH_FEET, BOTH_FEET))
    assert support_speed(legs, joined)[-15:].mean() > 0.1
    assert support_speed(legs, planted)[-15:].mean() < 0.02
    assert support_speed(legs, planted)[:15].mean() < 0.02


def test_one_foot_far_from_the_takes_stance_is_held_as_firmly(walk):
    legs, track, _ = walk
    lunge = track.poses[[0, 0]] - np.float32(0.04) * legs.lift
    ankles = legs.joints(legs.pose(track.poses[[0, 0]]))[:, :, 2] + [(0, -0.25, 0), (0, 0, 0)]
    legs.place_feet(lunge, legs.pose(lunge), ankles)
    joined = blend_into_seams(legs.layout, track, Ends(last=lunge))
    planted = plant_feet(legs, joined, None, Ends(last=BOTH_FEET))
    feet = to_world(legs.joints(legs.pose(planted.poses)), planted.root)[-15:, :, 2]
    assert np.abs(flat(feet - feet[-1])).max() < 0.01
