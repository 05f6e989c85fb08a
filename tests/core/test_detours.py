"""Every kind of goal, in a set."""

import numpy as np
import pytest
from box_sets import FLOOR, environment_of, flight, gaps_to, wall_with_door
from demo_database import demo_database
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.ground import GroundTransform, Place, flat, raised
from motion_matching.core.routes import detours
from motion_matching.core.routes.route import Mark
from motion_matching.core.shots.frame_range import FrameRange
from motion_matching.core.shots.goals import (
    LapGoal,
    MarksGoal,
    PathGoal,
    TargetGoal,
    VelocityGoal,
)
from motion_matching.core.shots.routing import first_route
from motion_matching.core.shots.shot import Shot, Travel

TABLE = (-3, 4, 0.4, 1, 1, 0.8, 0)
SOLID = [*wall_with_door(1.0, y=1.5)[:2], TABLE]
BOXES = [FLOOR, *SOLID, *flight(14, y=-1), (-2, -6.42, 2.46, 6, 3, 0.12, 0)]


@pytest.fixture(scope="module")
def room():
    return environment_of(BOXES)


def route(room, goal, start=-6 + 4j):
    place = Place(GroundTransform(np.array(complex(start)), np.array(0.0)), 0.0)
    travel = Travel(FrameRange(1, None, 30), goal, place, np.array([1.2]))
    shot = Shot("Hero", (travel,), room.heights, environment=room)
    return first_route(shot, demo_database("Idle", "Walk", "Run"))


def clearance(found):
    return min(gaps_to(raised(found.position), box).min() for box in SOLID)


def mark(place, height=0.0, tick=None):
    return Mark(tick or 0, place, None, height, timed=tick is not None)


def test_a_timed_mark_above_the_start_is_met_upstairs_on_its_tick(room):
    found = route(room, MarksGoal([mark(-3 - 6j, 2.52, 480), mark(-3 - 6j)]), -3 - 6j)
    assert not found.notices
    assert len(found.marks) == 2
    assert found.position[[480, -1]] == pytest.approx([-3 - 6j] * 2, abs=0.05)
    assert found.height[[0, 480, -1]] == pytest.approx([0, 2.52, 0], abs=0.01)


def test_moving_a_later_mark_leaves_the_earlier_legs_exactly_as_they_were(room):
    first, second = (
        detours.between_marks(
            room, np.array([-6.0, 4, 0]), [mark(4j), mark(4 - 1j), mark(last)], None, (0j, 0j)
        ).points
        for last in (6 - 5j, -5 + 0j)
    )
    kept = np.abs(flat(first) - (4 - 1j)).argmin() + 1
    assert kept > 50
    assert np.array_equal(first[:kept], second[:kept])


def test_a_mark_in_a_table_is_stopped_short_of_on_the_near_side_and_the_walk_goes_on(room):
    found = route(room, MarksGoal([mark(-3 + 4j), mark(5j)]))
    (notice,) = found.notices
    assert notice.text.endswith('m short of a mark: "Box 3" is in the way')
    assert found.marks[0].position == pytest.approx(-3.85 + 4j, abs=0.35)
    assert found.position[-1] == pytest.approx(5j, abs=0.02)
    assert clearance(found) > 0.28


def test_a_drawn_path_bends_only_at_the_table_and_keeps_its_mark(room):
    points = raised(np.array([-7 + 4j, 4 + 4j, 4 + 7j]))
    found = route(room, PathGoal(points, [mark(2 + 4j, tick=270)]))
    assert clearance(found) > 0.4
    x, y = found.position.real, found.position.imag
    assert np.abs(y[((x < -5.7) | (x > -0.3)) & (x < 3.5)] - 4).max() < 0.01
    assert found.position[270] == pytest.approx(2 + 4j, abs=0.03)


def test_a_path_drawn_flat_climbs_the_stairs_under_it(room):
    found = route(room, PathGoal(raised(np.array([0j, -6j, -4 - 6j]))))
    assert not found.notices
    assert found.height[-1] == pytest.approx(2.52, abs=0.01)


def test_a_lap_goes_round_the_table(room):
    found = route(room, LapGoal(raised(-1 + 4.5j + 2 * np.exp(1j * np.linspace(0, 2 * np.pi))), ""))
    assert found.closed
    assert clearance(found) > 0.35


def test_a_target_that_passes_through_a_wall_is_followed_through_the_door(room):
    found = route(room, TargetGoal(np.linspace(-5 + 3j, -5 - 2j, 120), heights=np.ones(120)))
    assert not found.notices
    assert clearance(found) > 0.3
    assert found.position[-1] == pytest.approx(-5 - 2j, abs=0.05)


def test_a_companion_falls_in_behind_at_a_door_and_follows_upstairs(room):
    lead = route(room, TargetGoal(np.array([-3 - 6.5j]), heights=np.array([2.52])), 2 + 7j)
    goal = TargetGoal(lead.position, offset=1 + 0j, solid=True, heights=lead.height)
    found = route(room, goal, 3 + 7j).lasting(len(lead) + 90)
    assert clearance(found) > 0.3
    assert np.abs(found.position - lead.lasting(len(found)).position).min() > 0.5
    assert found.height[-1] == pytest.approx(2.52, abs=0.01)


def test_a_keyed_velocity_slides_along_the_wall(room):
    found = route(room, VelocityGoal(np.full(150, 0.8 - 0.8j)), -7 + 3j)
    assert clearance(found) > 0.3
    assert found.velocity[-10] == pytest.approx(0.8, abs=0.1)


def test_a_start_with_no_floor_is_refused(room):
    with pytest.raises(MotionMatchingError, match=r'"Set" has no floor .* \(20.0, 0.0, 0.0\)'):
        route(room, MarksGoal([mark(0j)]), 20)
