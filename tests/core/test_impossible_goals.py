"""Ground that cannot be walked and marks that conflict get a warning; the possible gets none."""

import numpy as np
import pytest
from demo_database import demo_database
from motion_matching.core.routes.route import Mark
from motion_matching.core.shots.goals import MarksGoal, PathGoal, TargetGoal
from motion_matching.core.shots.shot import LiveMatching
from test_shots import hips, line, solved, travel

STRAIGHT = line((0, 0), (0, -6))
LIVE = LiveMatching(0.1, 0.25)
BOTH_METHODS = pytest.mark.parametrize("live", [None, LIVE], ids=["planned", "live"])


@pytest.fixture(scope="module")
def database():
    return demo_database("Idle", "Walk", "Run")


def ground(profile):
    """The terrain whose height is a function of the distance towards -Y."""
    return lambda points: profile(-points[:, 1])


def where(database, result, words):
    """The distances towards -Y at which the one warning with some words starts and ends."""
    (span,) = (span for span in result.report.warning_spans if words in span.text)
    return -hips(database, result)[[span.first - 1, span.last - 1]].imag


@BOTH_METHODS
@pytest.mark.parametrize("goal", [PathGoal(STRAIGHT), TargetGoal(np.array([-6j] * 2))])
@pytest.mark.parametrize(("rise", "words"), [(-3, "drop 3.00 m"), (0.8, "climb 0.80 m")])
def test_a_cliff_or_a_wall_is_warned_of_where_it_is(database, live, goal, rise, words):
    result = solved(database, travel(goal, live=live), terrain=ground(lambda y: rise * (y > 2.0)))
    assert where(database, result, words) == pytest.approx([2, 2], abs=0.2)


@pytest.mark.parametrize("degrees", [45, 70])
def test_a_steep_slope_is_warned_of(database, degrees):
    slope = ground(lambda y: np.clip(y - 2, 0, 2) * np.tan(np.radians(degrees)))
    result = solved(database, travel(PathGoal(STRAIGHT)), terrain=slope)
    assert where(database, result, "too steep") == pytest.approx([2, 4], abs=0.2)


@pytest.mark.parametrize(
    "profile",
    [lambda y: 0 * y, lambda y: 0.4 * y, lambda y: 0.18 * np.clip((y - 1) // 0.28, 0, 10)],
    ids=["level", "ramp", "stairs"],
)
def test_ground_that_can_be_walked_gets_no_warning(database, profile):
    result = solved(database, travel(PathGoal(STRAIGHT)), terrain=ground(profile))
    assert result.report.warnings == ()


@BOTH_METHODS
def test_leaving_the_ground_is_warned_of(database, live):
    def bridge(points):
        return np.where(np.abs(points[:, 1] + 3) < 1, points[:, 2], 0.0)

    result = solved(database, travel(PathGoal(STRAIGHT), live=live), terrain=bridge)
    assert where(database, result, "ground's edge") == pytest.approx([2, 4], abs=0.2)


@pytest.mark.parametrize(
    "points",
    [
        [(0, 0), (3, 0), (3, 2), (6, 2)],
        [(0, 0), (0, 2), (3, 2)],
        [(0, 0), (3, 0), (3, -2)],
        [(0, 0), (0, 2)],
        [(0, 0), (3, 0), (3, 2), (3, 0), (6, 0)],
        [(0, 0), (2, 0), (2.5, 2), (5, 2)],
    ],
    ids=["middle", "start", "end", "whole", "spike", "nearly"],
)
def test_a_vertical_path_is_warned_of(database, points):
    path = np.array([(0, -along, height) for along, height in points], float)
    said = " ".join(solved(database, travel(PathGoal(path))).report.warnings)
    assert "2.00 m" in said and ("too steep" in said or "vertical" in said)


@pytest.mark.parametrize("goal", [MarksGoal, lambda marks: PathGoal(STRAIGHT, marks)])
def test_of_two_marks_on_one_frame_the_last_counts_with_a_warning(database, goal):
    result = solved(database, travel(goal([Mark(120, -4j), Mark(120, -2j)])))
    assert where(database, result, "two marks") == pytest.approx([2, 2], abs=0.05)
    assert solved(database, travel(goal([Mark(120, -4j)] * 2))).report.warnings == ()


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ([Mark(0, 2 + 0j)], "does not start on"),
        ([Mark(90, -2j), Mark(95, -5j)], "cannot reach the mark"),
        ([Mark(120, -4j), Mark(240, -1j)], "turn back"),
        ([Mark(120, -3j, 0.0), Mark(124, -3j, 3.0)], "too little time to turn 172°"),
        ([Mark(120, -3j, 0.0), Mark(120, -3j, 3.0)], "two marks"),
    ],
)
def test_marks_that_conflict_are_warned_of(database, marks, words):
    assert words in " ".join(solved(database, travel(PathGoal(STRAIGHT, marks))).report.warnings)


def test_a_live_take_that_misses_a_mark_says_so(database):
    result = solved(database, travel(MarksGoal([Mark(100, 6j), Mark(200, 0j)]), live=LIVE))
    gap = abs(hips(database, result)[200])
    (span,) = (s for s in result.report.warning_spans if "miss a mark" in s.text and s.first == 201)
    assert float(span.text.split(" by ")[1].split()[0]) == pytest.approx(gap, abs=0.1)


@pytest.mark.parametrize(
    "marks",
    [
        [Mark(180, 1 - 6j)],
        [Mark(180, 0.3 - 6j)],
        [Mark(180, 0.5 - 5.8j)],
        [Mark(220, -8j)],
        [Mark(60, 1 + 0j)],
        [Mark(70, 1j)],
        [Mark(180, 1 - 6j), Mark(270, -1 - 6.5j)],
        [Mark(100, 1 - 3j), Mark(190, -1 - 3j)],
        [Mark(120, -4j), Mark(240, -1j)],
    ],
)
def test_a_path_keeps_its_start_its_end_and_each_mark(database, marks):
    track = hips(database, solved(database, travel(PathGoal(STRAIGHT, marks))))
    wanted = [0, *(mark.position for mark in marks), -6j]
    assert track[[0, *(mark.tick for mark in marks), -1]] == pytest.approx(wanted, abs=0.05)
