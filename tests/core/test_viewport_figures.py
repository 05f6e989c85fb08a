"""Stroke fitting, coverage and its picture, footprints, costs and the timing of marks."""

import numpy as np
import pytest
from demo_database import demo_database, solved_along
from motion_matching.core.diagnostics import coverage_chart
from motion_matching.core.diagnostics.coverage import Movement, compare, demand_of, supply_of
from motion_matching.core.diagnostics.explanation import explain
from motion_matching.core.diagnostics.footprints import footprints
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.ground import GroundTransform, flat, to_world
from motion_matching.core.routes.mark_timing import time_along, walking_time
from motion_matching.core.routes.route import route_through
from motion_matching.core.routes.stroke import fit_stroke


def traced(bezier):
    t = np.linspace(0, 1, 200)[:, None, None]
    a, b, c, d = bezier.points[:-1], bezier.after[:-1], bezier.before[1:], bezier.points[1:]
    points = (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t * t * (1 - t) * c + t**3 * d
    return points.reshape(-1, 3)


ANGLES = np.linspace(0, 2 * np.pi, 150)
STROKES = {
    "line": (np.stack([ANGLES, 0 * ANGLES, 0 * ANGLES], 1), 2),
    "circle": (3 * np.stack([np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES], 1), 5),
    "eight on a slope": (np.stack([4 * np.sin(ANGLES), 2 * np.sin(2 * ANGLES), ANGLES / 9], 1), 8),
    "corner": (np.stack([np.minimum(ANGLES, 3), np.maximum(ANGLES, 3), 0 * ANGLES], 1), 5),
}


@pytest.mark.parametrize("name", STROKES)
def test_a_shaky_stroke_becomes_a_few_smooth_points_close_to_it(name):
    meant, most = STROKES[name]
    stroke = meant + np.random.default_rng(1).normal(0, 0.012, meant.shape)
    bezier = fit_stroke(stroke, 0.1)
    assert len(bezier.points) <= most
    assert np.linalg.norm(meant[:, None] - traced(bezier), axis=-1).min(1).max() < 0.15
    np.testing.assert_allclose(bezier.points[[0, -1]], stroke[[0, -1]], atol=1e-3)
    bends = np.cross(bezier.points - bezier.before, bezier.after - bezier.points)
    np.testing.assert_allclose(bends, 0, atol=1e-9)


def test_a_dot_is_no_stroke():
    with pytest.raises(MotionMatchingError, match="too short"):
        fit_stroke(np.ones((5, 3)), 0.0)


def steady(speed, turn_rate=0.0, direction=0.0):
    return Movement(*(np.full(60, float(value)) for value in (speed, turn_rate, direction)))


@pytest.mark.parametrize(
    ("demand", "advice"),
    [
        (steady(1.3, 0.3), ()),
        (steady(4), ("Add a clip that moves forwards at 4 m/s.",)),
        (steady(1.2, direction=np.pi / 2), ("Add a clip that moves left at 1.2 m/s.",)),
        (steady(1.2, direction=-np.pi), ("Add a clip that moves backwards at 1.2 m/s.",)),
        (steady(1.2, -np.pi / 2), ("Add a clip that turns right by 90°/s at 1.2 m/s.",)),
        (steady(0, 2), ("Add a clip that turns left on the spot.",)),
    ],
)
@pytest.mark.parametrize("unit", [1.0, 0.01])
def test_advice_names_what_a_straight_walk_cannot_do(demand, advice, unit):
    demand = demand._replace(speed=demand.speed / unit)
    coverage = compare(steady(1.2 / unit), demand, 0.9 / unit, unit).coverage
    assert (coverage.advice, coverage.covered_share) == (advice, 0 if advice else 1)
    assert coverage.top_speeds_m_s == {"forwards": 1.2, "left": 0, "backwards": 0, "right": 0}


def test_a_circle_asks_for_its_own_speed_and_turn():
    yaw = 0.5 * np.arange(90) / 30
    demand = demand_of(GroundTransform(-2 * np.exp(1j * yaw), yaw))
    assert [values[45] for values in demand] == pytest.approx([1, 0.5, 0], abs=0.01)


@pytest.mark.parametrize("by_direction", [False, True])
def test_the_picture_shows_a_missing_left_in_red_on_the_left(by_direction):
    comparison = compare(steady(1.2), steady(1.2, 2, np.pi / 2), 0.9, 1)
    pixels = coverage_chart.paint(comparison, 1, by_direction=by_direction).pixels
    red, blue = (np.nonzero(sign * (pixels[..., 0] - pixels[..., 2]) > 0.3)[1] for sign in (1, -1))
    assert red.max() < 100
    assert blue.mean() == pytest.approx(127.5, abs=1)


@pytest.fixture(scope="module")
def walk():
    """Five seconds towards -Y at the clip's own speed."""
    database = demo_database("Idle", "Walk")
    line = -1j * database.speeds().walk * np.arange(150) / 30
    solved = solved_along(database, route_through(line, np.full(150, 2.0), database.size, None))
    return database, solved.take, solved.track


def test_a_library_of_one_walk_is_told_to_add_turns_first(walk):
    coverage = compare(supply_of(walk[0]), None, walk[0].size, 1).coverage
    assert coverage.covered_share is None
    assert coverage.advice[0] == "Add a clip that turns left."


@pytest.mark.parametrize("posed", [True, False])
def test_footprints_alternate_and_lie_under_the_planted_feet(walk, posed):
    database, take, track = walk
    steps = footprints(database, take, track if posed else None)
    legs = database.legs
    ankles = to_world(legs.joints(legs.pose(track.poses)), track.root)[:, :, 2]
    assert np.abs(flat(steps.ankle - ankles[steps.frame, steps.leg])).max() < 0.05
    in_order = steps.leg[np.argsort(steps.frame)][1:-1]
    assert len(in_order) >= 6
    assert np.diff(in_order).all()
    np.testing.assert_allclose(steps.ankle[:, 2], 2, atol=0.05)
    assert (steps.way.imag < -0.9).all()


def test_costs_blame_the_group_that_differs(walk):
    database, take, _ = walk
    ahead = database.schema.at_horizons(take.frames.root, 70)
    met = explain(database, take.frames, 70, ahead)
    assert np.abs(met.matched.position - ahead.position).max() < 0.1
    costs = explain(database, take.frames, 70, ahead._replace(yaw=ahead.yaw + 1.5)).costs
    assert costs["trajectory_facing"] > 10 + met.costs["trajectory_facing"]
    assert costs["trajectory_position"] == met.costs["trajectory_position"] < 0.5


def test_only_a_cut_to_another_pose_costs_anything_in_the_feet(walk):
    database, take, _ = walk
    ticks, frames = np.arange(150), take.frames
    frames = frames._replace(clip=np.full(150, frames.clip[70]), time=ticks / 30, cut=ticks == 60)
    jumped = frames._replace(time=frames.time + 0.5 * (ticks >= 60))
    ahead = database.schema.at_horizons(frames.root, 70)
    assert explain(database, frames, 70, ahead).costs["foot_position"] == 0
    assert explain(database, jumped, 70, ahead).costs["foot_position"] > 1


def test_a_mark_leaves_time_to_walk_there_and_to_set_off():
    assert 4.3 < walking_time(6, 1.5, 0.9) < 5.5
    assert time_along(np.array([0, 4, 4 + 4j]), 5 + 2j, 1.5, 0.9) == walking_time(6, 1.5, 0.9)
