"""Stairs, kerbs and slopes, on the generated clips and sets of boxes."""

from dataclasses import replace
from functools import cache

import box_sets
import numpy as np
import pytest
import revisions
from demo_database import demo_database, demo_skeleton
from motion_matching.core.arrays import length, runs, smoothstep
from motion_matching.core.directing.beats import Beat
from motion_matching.core.ground import GroundTransform, Place, flat, raised
from motion_matching.core.jobs import finish
from motion_matching.core.routes.route import Mark
from motion_matching.core.shots.frame_range import FrameRange
from motion_matching.core.shots.goals import (
    LapGoal,
    MarksGoal,
    PathGoal,
    TargetGoal,
    VelocityGoal,
)
from motion_matching.core.shots.shot import Shot
from motion_matching.core.shots.solver import solve, world_joints
from motion_matching.core.stairs.flights import profile_along
from motion_matching.core.stairs.soles import GAP, level_turns, soles_of
from motion_matching.core.stairs.strides import _clear_swing
from motion_matching.core.stairs.treads import Foothold
from revisions import travel
from test_beats_and_looks import ID, heads, library, played
from test_report import LIVE
from test_shots import line

RISE, GOING, TREADS, FIRST = 0.18, 0.28, 7, 2.5
TOP, LAST = RISE * (TREADS + 1), FIRST + GOING * TREADS
UP = PathGoal(line((0, 0), (0, -7.5)))


def clips():
    return demo_database("Idle", "Walk", "Run")


def steps(points):
    """A terrain whose flight climbs towards -Y."""
    return RISE * np.clip(np.floor((-points[:, 1] - FIRST) / GOING) + 1, 0, TREADS + 1)


@cache
def open_stairs():
    landing = (0, -LAST - 1.7, TOP - 0.02, 1.4, 3.4, 0.04, 0)
    treads = box_sets.flight(TREADS, y=-FIRST, thickness=0.04)
    return box_sets.environment_of([box_sets.FLOOR, *treads, landing], clips().size)


def solved(segment, terrain=steps, **others):
    shot = Shot("Hero", (segment,), terrain, **others)
    result = finish(solve(shot, clips(), demo_skeleton()))
    return result, world_joints(clips().legs, result.track)


def footfalls(joints):
    """The tick on which each foot comes to rest, and the risers below it, in the order of time."""
    toes = joints[:, :, 3]
    speed = length(np.diff(toes, axis=0)) * 30
    rests = [(*run, leg) for leg in (0, 1) for run in runs(speed[:, leg] < 0.1)]
    found = [(a, round(toes[(a + b) // 2, leg, 2] / RISE)) for a, b, leg in rests if b - a > 3]
    ticks, treads = np.array(sorted(found)).T
    on_flight = (treads > 0) & (treads <= TREADS)
    return ticks[on_flight], treads[on_flight].tolist()


def assert_climbed(result, joints, down=False, fastest=2.2):
    ticks, treads = footfalls(joints)
    assert treads == sorted(range(1, TREADS + 1), reverse=down)
    assert 1.3 < 30 / np.diff(ticks).mean() < fastest
    assert (joints[:, :, 1, 2] < joints[:, :, 0, 2]).all()
    feet = joints[:, :, 2:].reshape(-1, 3)
    assert (feet[:, 2] > steps(feet)).all()
    assert result.report.warnings == ()


def test_risers_are_found_where_they_are():
    (flight,) = profile_along(np.array([0, -7j]), 0.0, steps, 0.85).flights
    assert flight.stations == pytest.approx(FIRST + GOING * np.arange(TREADS + 1), abs=0.01)
    assert flight.rises == pytest.approx(RISE)
    assert not profile_along(np.array([0, -7j]), 0.0, lambda at: -0.4 * at[:, 1], 0.85).flights


@pytest.mark.parametrize("speed", [0.8, 1.3, 3.0])
def test_a_path_takes_one_tread_a_step_at_any_speed(speed):
    goal = PathGoal(line((0, 3), (0, -11)))
    assert_climbed(*solved(travel(goal, speed=np.array([speed]))))


def test_a_target_is_reached_up_the_stairs_of_a_ground():
    assert_climbed(*solved(travel(TargetGoal(np.array([-7j])))))


@pytest.mark.parametrize("down", [False, True])
def test_open_stairs_are_walked_both_ways(down):
    ends = [(0j, 0.0, 0.0), (-7j, np.pi, TOP)]
    (start, yaw, height), (end, _, floor) = ends[::-1] if down else ends
    way = travel(MarksGoal([Mark(0, end, height=floor, timed=False)]))
    way = replace(way, start=Place(GroundTransform(np.array(start), np.array(yaw)), height))
    result, joints = solved(way, open_stairs().heights, environment=open_stairs())
    assert_climbed(result, joints, down)
    assert result.track.height[-1] == pytest.approx(floor, abs=0.01)


def test_a_mark_that_needs_haste_is_met_on_its_tick():
    result, joints = solved(travel(MarksGoal([Mark(230, -7j)])))
    assert_climbed(result, joints, fastest=3.3)
    assert flat(joints[230, :, 0].mean(0)) == pytest.approx(-7j, abs=0.03)


def test_a_wait_on_a_flight_has_both_feet_on_treads():
    marks = [Mark(0, -3.5j, hold=60, timed=False), Mark(0, -7j, timed=False)]
    result, joints = solved(travel(MarksGoal(marks)))
    toes = joints[result.route.marks[0].tick + 30, :, 3]
    assert toes[:, 2] - steps(toes) == pytest.approx(joints[0, :, 3, 2], abs=0.015)
    assert result.report.warnings == ()


def test_the_chest_leans_forwards_going_up():
    result, joints = solved(travel(UP))
    upright = solved(travel(UP), lean=0.0)[0]
    climbing = np.abs(joints[:, 0, 0, 1] + 3.5) < 0.4
    assert np.abs(result.track.poses - upright.track.poses)[climbing].max(1).min() > 0.02


@pytest.mark.parametrize("edge", [2.0, 2.2, 2.4, 2.6])
def test_a_kerb_is_stepped_on_to_wherever_it_falls_in_a_stride(edge):
    def kerb(points):
        return 0.14 * (-points[:, 1] > edge)

    result, joints = solved(travel(PathGoal(line((0, 0), (0, -5)))), kerb)
    feet = joints[:, :, 2:].reshape(-1, 3)
    assert (feet[:, 2] > kerb(feet)).all()
    assert result.report.warnings == ()


def test_a_slope_shortens_the_stride():
    def stride(slope):
        joints = solved(travel(UP), lambda points: -slope * points[:, 1])[1]
        ankle = joints[:, 0, 2]
        rests = [ankle[a, 1] for a, _ in runs(length(np.diff(ankle, axis=0)) < 0.003)]
        gaps = -np.diff(rests)
        return np.median(gaps[gaps > 0.3])

    assert stride(0.35) < 0.88 * stride(0.0)


def test_feet_that_are_inside_steps_are_warned_of():
    (warning,) = (
        text for text in solved(travel(UP), foot_lock=False)[0].report.warnings if "a step" in text
    )
    assert "with foot locking" in warning


def test_a_live_take_keeps_its_feet_out_of_the_steps():
    result, joints = solved(travel(UP, live=LIVE))
    feet = joints[:, :, 2:].reshape(-1, 3)
    assert (feet[:, 2] - steps(feet)).min() > -0.02
    assert (joints[:, :, 1, 2] < joints[:, :, 0, 2]).all()
    assert result.track.height[-1] == pytest.approx(TOP, abs=0.01)


def test_a_keyed_velocity_is_kept_with_the_feet_on_treads():
    keyed = replace(travel(VelocityGoal(np.full(240, -0.9j))), frames=FrameRange(1, 240, 30))
    feet = solved(keyed)[1][:, :, 2:].reshape(-1, 3)
    assert (feet[:, 2] > steps(feet)).all()
    assert feet[-1, 1] < -6.3


def test_an_edit_after_the_stairs_leaves_them_alone():
    before, after = (travel(PathGoal(line((0, 0), (0, -10), (x, -14)))) for x in (0, 0.4))
    result, _ = solved(before)
    tick = int(np.argmax(result.route.position.imag < -10))
    edit = revisions.Edit(before, after, tick)
    assert revisions.ticks_changed_before(edit, clips(), demo_skeleton(), terrain=steps) < 150


@pytest.mark.parametrize("start", [0, 1, 2])
def test_a_loop_takes_one_tread_a_step_wherever_it_starts(start):
    def ridge(points):
        """The flight, and beside it a ramp to come down by."""
        return np.where(points[:, 0] < 1, steps(points), TOP * np.clip(-points[:, 1] / 6, 0, 1))

    corners = np.roll([0, -3.5j, -7j, 2 - 7j, 2 + 1j, 1j], -start)
    points = raised(np.append(corners, corners[0]))
    points[:, 2] = ridge(points)
    result, joints = solved(travel(LapGoal(points, "Lap")), ridge)
    ticks, treads = footfalls(joints)
    climbed = np.array(treads)[joints[ticks, 0, 0, 0] < 1].tolist()
    assert sorted(set(climbed)) == list(range(1, TREADS + 1))
    assert (joints[:, :, 1, 2] < joints[:, :, 0, 2]).all()
    assert joints[-1] == pytest.approx(joints[0], abs=1e-3)
    assert result.report.warnings == ()


def test_a_beat_upstairs_hurries_to_be_on_time():
    beat = Beat([ID["Wave"]], tick=235, point=np.array([0, -7, TOP]), sync=0.0)
    result, bones = played(MarksGoal([]), beat, terrain=steps)
    assert_climbed(result, world_joints(library()[0].legs, result.track), fastest=3.3)
    assert heads(bones, "hips")[235, :2] == pytest.approx([0, -7], abs=0.03)


@pytest.mark.parametrize("y", [-3.35, -3.45, -3.55])
def test_a_beat_that_stands_on_a_flight_has_its_feet_on_treads(y):
    beat = Beat([ID["Wave"]], point=np.array([0, y, 4 * RISE]))
    result, _ = played(MarksGoal([Mark(0, -7j, timed=False)]), beat, terrain=steps)
    feet = world_joints(library()[0].legs, result.track)[:, :, 2:].reshape(-1, 3)
    assert (feet[:, 2] > steps(feet)).all()


def test_a_beat_that_walks_on_a_flight_is_warned_of():
    beat = Beat([ID["Walk"]], point=np.array([0, -2.3, 0]), yaw=0.0, sync=0.0)
    warnings = played(MarksGoal([]), beat, terrain=steps)[0].report.warnings
    assert any('play "Walk" on stairs' in text for text in warnings)


def test_skipped_treads_are_warned_of():
    keyed = replace(travel(VelocityGoal(np.full(180, -1.3j))), frames=FrameRange(1, 180, 30))
    result, joints = solved(keyed)
    assert len(footfalls(joints)[1]) < TREADS
    assert any("skip treads" in text for text in result.report.warnings)


def test_a_swing_that_overshoots_towards_a_riser_is_held_back_and_not_lifted():
    soles, size, ticks = soles_of(clips(), demo_skeleton().body), clips().size, np.arange(15)
    ball = -1j * (FIRST - (soles.tip - soles.balls[0, 0]) - GAP * size)
    way = raised(ball + 0.6j * (1 - smoothstep(ticks / 11)), soles.heights[0])
    way[11:14, 1] -= 0.02
    turns = level_turns(np.full(15, -np.pi / 2), np.zeros(15))
    holds = [Foothold(0, at, at, flat(way[at]), 0j, -np.pi / 2, 0.0, 0.0) for at in (0, 14)]
    cleared = _clear_swing(soles, way[None], turns, turns, *holds, steps, size)
    assert (cleared - way)[:, 2].max() < RISE / 3
    assert cleared[[0, -1]] == pytest.approx(way[[0, -1]], abs=1e-3)
