"""Starts, stops and turns from an idle, a walk and a run alone."""

import numpy as np
import pytest
from demo_database import demo_database, solved_along
from motion_matching.core.clips.database import NO_TAGS
from motion_matching.core.ground import GroundTransform, flat, to_world, wrapped
from motion_matching.core.live.batch import CharacterBatch
from motion_matching.core.live.foot_lock import FootLock
from motion_matching.core.live.steering import Steering
from motion_matching.core.routes import paths
from motion_matching.core.routes.route import Mark
from motion_matching.core.shots.solver import world_joints
from motion_matching.core.takes.footholds import ground_offsets
from motion_matching.core.takes.knees import KNEE_JOLT, LiveKnees, calm_knees
from motion_matching.core.takes.steps import with_steps
from motion_matching.core.takes.take import Playback

AHEAD = -1j
THERE_AND_BACK = [(0, 0, 0.0), (0, -3, 0), (0, 0, 0)]


@pytest.fixture(scope="module")
def database():
    return demo_database("Idle", "Walk", "Run")


def route_along(database, points, marks=()):
    path = paths.path_from(np.array(points), database.size)
    return paths.route_along(path, np.array([1.2]), database.speeds(), database.size, marks)


def batch_of(database, count=1):
    origin = GroundTransform(np.zeros(count, complex), np.zeros(count))
    return CharacterBatch(Steering(database, origin, np.zeros(count), [NO_TAGS] * count), True)


def played(batch, ticks):
    """The legs' joints (ticks, n, legs, 4, 3) in the world."""
    legs, frames = batch.database.legs, [batch.advance(1 / 30)[:2] for _ in range(ticks)]
    return np.array([to_world(legs.joints(legs.pose(poses)), root) for poses, root in frames])


def scuffed(joints):
    """How far the feet move along the floor while the hips are slower than 0.5 m/s, in metres."""
    feet = joints[:, :, 2:]
    low = feet[..., 2] - feet[0, ..., 2] < 0.012
    moves = np.where(low[1:] & low[:-1], np.abs(np.diff(flat(feet), axis=0)), np.inf).min(2)
    moves = moves[np.abs(np.diff(flat(joints[:, :, 0].mean(1)))) < 0.5 / 30]
    return moves[np.isfinite(moves)].sum()


def lifts(joints):
    """The legs in the order in which they leave the floor."""
    up = (joints[:, :, 2:, 2] - joints[0, :, 2:, 2]).min(2) > 0.02
    return np.argwhere(up[1:] & ~up[:-1])[:, 1].tolist()


def test_steps_alternate_under_a_body_that_moves_and_leave_a_foot_down():
    slip = np.zeros((120, 2), complex)
    slip[30:90] = 0.012
    down = with_steps(slip == slip, slip, slip.imag, np.ones(120, bool), np.array([1, 0]))
    assert down.any(1).all() and down[:15].all() and down[105:].all()
    order = np.argwhere(down[:-1] & ~down[1:])[:, 1]
    assert len(order) >= 4 and np.diff(order).all()


def test_feet_that_only_jitter_take_no_step():
    slip = np.random.default_rng(0).normal(0, 5e-4, (900, 2)) + 0j
    assert with_steps(slip == slip, slip, slip.imag, np.ones(900, bool), np.array([1, 0])).all()


def test_a_planned_start_reversal_and_stop_do_not_scuff(database):
    route = route_along(database, THERE_AND_BACK)
    free, planted = (solved_along(database, route, lock) for lock in (False, True))
    joints = world_joints(database.legs, planted.track)
    assert scuffed(joints) < 0.04 < 0.3 < scuffed(world_joints(database.legs, free.track))
    assert np.linalg.norm(joints[:, 0, 2] - joints[:, 1, 2], axis=1).min() > 0.08
    assert abs(joints[-1, 0, 2, 1] - joints[-1, 1, 2, 1]) < 0.1
    assert planted.report.warnings == ()


def test_a_route_stops_where_it_doubles_back_and_turns_there(database):
    route = route_along(database, THERE_AND_BACK)
    tip = route.position.imag.argmin()
    assert np.abs(route.velocity[tip - 3 : tip + 4]).max() < 0.2
    assert abs(route.yaw[tip]) == pytest.approx(np.pi / 2, abs=0.3)
    assert np.abs(np.diff(route.yaw)).max() * 30 < 3.6


def test_a_right_angle_is_walked_without_a_stop(database):
    route = route_along(database, [(0, 0, 0.0), (0, -3, 0), (3, -3, 0)])
    assert np.abs(route.velocity[30:-50]).min() > 0.5


def test_the_hips_come_to_rest_on_a_hold_without_a_hitch(database):
    marks = Mark(90, -2.5j), Mark(130, -2.5j), Mark(220, -5j)
    solved = solved_along(database, route_along(database, [(0, 0, 0.0), (0, -5, 0)], marks))
    hips = flat(world_joints(database.legs, solved.track)[:, :, 0].mean(1))
    assert np.abs(hips[90:131] + 2.5j).max() < 0.05
    assert np.abs(np.diff(hips, 2)).max() * 30**2 < 4


def test_live_starts_and_stops_do_not_scuff_at_any_point_of_the_stride(database):
    batch, stops = batch_of(database, 8), 60 + 4 * np.arange(8)
    frames = [played(batch, 1)]
    for tick in range(140):
        batch.steering.goal[:] = 1.2 * AHEAD * (tick < stops)
        frames.append(played(batch, 1))
    joints = np.concatenate(frames)
    assert max(scuffed(joints[:, index]) for index in range(8)) < 0.05
    assert np.abs(joints[-1, :, 0, 2, 1] - joints[-1, :, 1, 2, 1]).max() < 0.15
    assert joints[:20, :, :, 2, 1].max() < joints[0, 0, :, 2, 1].max() + 0.03  # no step backwards


def test_a_live_turn_on_the_spot_is_stepped_with_the_weight_on_the_other_foot(database):
    batch = batch_of(database)
    batch.steering.goal_yaw[:] = 3.0
    joints = played(batch, 75)[:, 0]
    assert batch.steering.matcher.yaw[0] == pytest.approx(3.0, abs=0.05)
    assert len(lifts(joints)) >= 4 and np.diff(lifts(joints)).all()
    assert scuffed(joints) < 0.04
    ways = np.angle(flat(joints[:, :, 3] - joints[:, :, 2]))
    assert np.abs(wrapped(ways[-1] - ways[0] - 3.0)).max() < 0.5
    hips, left = flat(joints[:, :, 0].mean(1)), flat(joints[:, 0, 0] - joints[:, 1, 0])
    right_up = joints[:, 1, 2, 2] - joints[:, 0, 2, 2]
    assert np.corrcoef((hips * left.conj()).real, right_up)[0, 1] > 0.3


def test_a_live_reversal_is_a_stop_and_a_turn_rather_than_an_arc(database):
    batch = batch_of(database)
    batch.steering.goal[:] = 1.2 * AHEAD
    played(batch, 60)
    batch.steering.goal[:] = -1.2 * AHEAD
    hips = flat(played(batch, 90)[:, 0, :, 0].mean(1))
    assert np.abs(hips.real).max() < 0.4
    assert (hips[-1] - hips[-11]) * 3 == pytest.approx(-1.2 * AHEAD, abs=0.15)


def test_a_standing_character_steps_over_to_a_point_nearby_and_ignores_a_far_one(database):
    batch = batch_of(database, 2)
    batch.steering.rest_at[:] = 0.3 - 0.2j, 3
    joints = played(batch, 60)
    assert batch.steering.matcher.position == pytest.approx([0.3 - 0.2j, 0], abs=0.03)
    assert scuffed(joints[:, 0]) < 0.03
    assert lifts(joints[:, 1]) == []


def test_knees_are_calmed_only_where_they_jolt():
    posed, wanted = np.full((60, 1), 0.3), np.where(np.arange(60) < 30, 0.3, 0.6)[:, None]
    knees = LiveKnees()
    live = np.array([knees.calm(*angles) for angles in zip(posed, wanted, strict=True)])
    for shown, limit in ((calm_knees(posed, wanted), 1.05), (live, 1.75)):
        assert np.abs(np.diff(shown, 2, axis=0)).max() < limit * KNEE_JOLT
        assert np.abs(shown - wanted)[np.r_[:24, 40:60]].max() < 0.01


def test_a_live_knee_that_was_straightening_does_not_stay_far_behind_a_lifting_foot():
    posed = np.radians([50.0] * 6 + [55, 65, 80, 97, 108, 108])[:, None]
    held_back = np.radians([0.0] * 4 + [12, 30, 35, 25, 10, 0, 0, 0])[:, None]
    knees, wanted = LiveKnees(), posed - held_back
    shown = np.array([knees.calm(*angles) for angles in zip(posed, wanted, strict=True)])
    assert np.degrees(wanted - shown).max() < 25


def lock_over(database, clip, times, change=lambda poses: None):
    """The world joints (ticks, legs, 4, 3) and contacts of a clip that plays under the lock."""
    lock, legs, position = FootLock(database, 1), database.legs, np.zeros(1, complex)
    clips, none, joints, contacts = np.array([clip]), np.zeros(1), [], []
    for time in times:
        now = Playback(clips, np.array([time]), none + 1, none > 0, position, none, none)
        poses = database.library.layout.normalize(database.library.sample(now.clip, now.time))
        change(poses)
        lock.step(poses, now)
        joints.append(to_world(legs.joints(legs.pose(poses)), now.root)[0])
        contacts.append(lock.contacts[0].any(1))
        position = position + database.frame_data.velocity[database.library.row(clips, time)] / 30
    return np.array(joints), np.array(contacts)


def test_a_live_foot_is_planted_from_the_nearest_frame_of_its_contact(database):
    times = np.arange(60) / 30
    on_time, early = (lock_over(database, 2, times + start)[1][20:] for start in (1.001, 0.999))
    assert on_time.any() and np.array_equal(on_time, early)


def test_a_live_swing_that_is_blended_too_low_still_clears_the_floor(database):
    legs, times = database.legs, np.arange(60) / 30

    def sink(poses):
        poses -= 0.08 * legs.lift

    soles = lock_over(database, 2, times, sink)[0][:, :, 2:, 2].min(2) - legs.soles
    in_clip = database.frame_data.soles[database.library.row(np.full(60, 2), times)]
    assert soles[1:][in_clip[1:] > 0.06].min() > 0.03


def test_a_planned_swing_that_skims_the_floor_is_lifted_clear(database):
    legs, ticks = database.legs, np.arange(40)
    feet = np.zeros((40, 2, 2, 3))
    feet[..., 2] = legs.soles[:, None] + (0.08, 0)
    feet[:, 0, :, 1] = -0.06 * np.clip(ticks - 10, 0, 15)[:, None]
    down = np.ones((39, 2), bool)
    down[10:25, 0] = False
    lift = ground_offsets(legs, feet, down, np.ones((40, 2), bool), np.zeros(40), None)
    assert 0.02 < lift[13:23, 0].min() <= lift.max() < 0.03
    assert np.abs(lift[:8]).max() < 1e-3 and np.abs(lift[:, 1]).max() < 1e-3
