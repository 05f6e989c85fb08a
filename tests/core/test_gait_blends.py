"""Speeds between and below the clips, which come from blending their cycles."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from demo_database import database_of, demo_database
from motion_matching.core.clips.cycles import Cycle
from motion_matching.core.clips.gaits import Gait, plan_blends
from motion_matching.core.clips.library import ClipId, Variant
from motion_matching.core.demo.clips import cycle, idle
from motion_matching.core.ground import flat
from motion_matching.core.shots.frame_range import FrameRange
from motion_matching.core.shots.goals import VelocityGoal
from motion_matching.core.shots.shot import LiveMatching
from motion_matching.core.shots.solver import world_joints
from test_shots import solved, travel

BOTH_METHODS = pytest.mark.parametrize(
    "live", [None, LiveMatching(0.1, 0.25)], ids=["plan", "live"]
)
STEADY = slice(75, 180)  # ticks


@cache
def far_apart():
    return database_of([idle(), cycle(1.0, name="Walk"), cycle(5.0, name="Run")])


def straight(database, speed, live=None):
    goal = VelocityGoal(np.full(211, -1j * speed))
    return solved(database, travel(goal, FrameRange(1, 211, 30), live=live))


def played(database, result):
    return {database.library.clips[clip].name for clip in result.take.frames.clip[STEADY]}


def stride_over_usual(joints, speed, size):
    """Against Alexander's stride for people, 2.3 h Fr^0.3, with the hips at a height h."""
    lead = joints[:, 0, 2, 1] - joints[:, 1, 2, 1]
    swaps = np.flatnonzero(np.diff(np.sign(lead - lead.mean())))
    hips = 1.08 * size
    return 2 * np.diff(swaps).mean() / 30 * speed / (2.3 * hips * (speed**2 / 9.81 / hips) ** 0.3)


@BOTH_METHODS
@pytest.mark.parametrize(("speed", "gait"), [(0.3, "Walk"), (1.7, "Walk"), (2.6, "Run")])
def test_a_speed_that_no_clip_has_gets_a_natural_stride_and_gait(speed, gait, live):
    database = far_apart()
    result = straight(database, speed, live)
    joints = world_joints(database.legs, result.track)[STEADY]
    (name,) = played(database, result)
    assert name.startswith(f"{gait} at ")
    reached = np.abs(np.diff(result.track.root.position[STEADY])).mean() * 30
    assert reached == pytest.approx(speed, rel=0.03)
    assert 0.85 < stride_over_usual(joints, speed, database.size) < 1.2
    soles = joints[:, :, 2:, 2].min((1, 2))
    grounded = (soles < soles.min() + 0.02 * database.size).mean()
    assert grounded > 0.95 if gait == "Walk" else grounded < 0.8
    assert result.report.warnings == ()


def test_a_blends_planted_feet_stay_still_and_on_the_floor_without_foot_planting():
    database = far_apart()
    legs, library = database.legs, database.library
    feet = legs.joints(legs.pose(library.poses))[:, :, 2:]
    travel = database.frame_data.velocity[:-1, None, None]
    velocity = np.diff(flat(feet), axis=0) * library.rates[database.clip[:-1], None, None] + travel
    planted = (database.planted[:-1] > 0) & (np.diff(database.clip) == 0)[:, None]
    blends = np.unique(database.clip[database.blended])
    assert len(blends) > 6
    for clip in blends:
        down = planted & (database.clip[:-1] == clip)[:, None]
        slip = np.abs(velocity).min(2)[down] / database.speed[library.starts[clip]]
        assert np.median(slip) < 0.1, library.clips[clip].name
        assert np.median(feet[:-1, ..., 2].min(2)[down]) == pytest.approx(legs.soles[0], abs=0.01)
        assert feet[database.clip == clip, ..., 2].min() > legs.soles[0] - 0.008


@BOTH_METHODS
def test_a_clip_plays_unblended_at_its_speed(live):
    names = played(far_apart(), straight(far_apart(), 1.05, live))
    assert names in ({"Walk"}, {"Walk (mirrored)"})


@BOTH_METHODS
def test_a_slow_walk_plays_no_start_or_stop_on_its_way(live):
    database = demo_database("Idle", "Walk", "Walk Start", "Walk Stop")
    (name,) = played(database, straight(database, 0.45, live))
    assert name.startswith("Walk at ")


@pytest.mark.parametrize("speed", [0.25, 0.4])
def test_a_live_character_that_creeps_forwards_plays_no_clip_that_goes_another_way(speed):
    database = demo_database()
    frames = straight(database, speed, LiveMatching(0.1, 0.25)).take.frames
    velocity = database.frame_data.velocity[database.library.row(frames.clip, frames.time)]
    assert (-velocity[15:150].imag > 0.9 * np.abs(velocity[15:150])).all()


def test_a_capture_without_loops_gives_cycles():
    walk = cycle(1.3, name="Take")
    laps, frame = np.divmod(np.arange(round(3.5 * walk.frames)), walk.frames - 1)
    travel = np.multiply.outer(laps, walk.locations[-1] - walk.locations[0])
    locations, rotations = walk.locations[frame] + travel, walk.rotations[frame]
    take = replace(walk, loop=False, locations=locations, rotations=rotations, root_yaw=0 * laps)
    database = database_of([idle(), take])
    assert not database.library.loops[1]
    (name,) = played(database, straight(database, 0.5))
    assert name.startswith("Take at ")


def test_a_sidestep_is_blended_for_both_sides():
    database = demo_database("Idle", "Sidestep Left")
    sideways = database.frame_data.velocity[database.blended].real
    assert sideways.min() == pytest.approx(-sideways.max())
    assert sideways.max() > 0.3


def test_the_librarys_speeds_are_those_of_its_clips():
    assert far_apart().speeds()[:4] == pytest.approx([1, 1, 5, 5], rel=0.02)


@BOTH_METHODS
def test_a_run_that_must_serve_as_a_walk_is_warned_of(live):
    result = straight(demo_database("Idle", "Run"), 0.9, live)
    assert any("of its speed; add a clip at this speed" in text for text in result.report.warnings)


def test_a_blend_is_named_after_its_source_and_speed():
    assert ClipId(7, Variant.MIRRORED, 60).name("Strafe") == "Strafe at 60% (mirrored)"


def test_rounding_does_not_choose_the_source_of_a_blend_midway_between_two_runs():
    def run(clip, speed):
        stride = Cycle(np.arange(22), 0.7, -1j * speed, np.array([0, 0.5]), np.full(2, 0.3), 0.0)
        return Gait(stride, clip, True, frozenset({"run"}), 0.0)

    for faster in 6 + 1e-9 * np.arange(50):
        blends = plan_blends([run(0, 4.0), run(1, faster)])
        assert [(blend.source.clip, blend.percent) for blend in blends if blend.other] == [(0, 122)]
