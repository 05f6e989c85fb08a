"""An edited shot that is solved with an earlier one's workings gets the take of a fresh solve."""

from dataclasses import replace

import numpy as np
import pytest
import revisions
from demo_database import demo_database, demo_skeleton
from motion_matching.core.directing.beats import Beat
from motion_matching.core.directing.layers import Layer
from motion_matching.core.jobs import finish
from motion_matching.core.planning.step_costs import StepCosts
from motion_matching.core.routes.route import Mark
from motion_matching.core.shots.goals import MarksGoal
from motion_matching.core.shots.shot import Shot
from motion_matching.core.shots.solver import solve
from motion_matching.core.shots.workings import Workings
from motion_matching.core.takes import replanting
from test_beats_and_looks import ID, library

EDITS = revisions.edits(2)
WALK = Shot("Hero", (EDITS["longer range"].before,))


@pytest.fixture
def work(monkeypatch):
    """The steps that were searched, and the ticks on which feet were planted."""
    done, played, plant_feet = {"steps": 0, "ticks": 0}, StepCosts.played, replanting.plant_feet

    def playing(*arguments):
        done["steps"] += 1
        return played(*arguments)

    def planting(legs, track, *others):
        done["ticks"] += len(track.poses)
        return plant_feet(legs, track, *others)

    monkeypatch.setattr(StepCosts, "played", playing)
    monkeypatch.setattr(replanting, "plant_feet", planting)
    return done


def shares_of_work(work, before, after, clips=None, later_clips=None):
    """Of a fresh solve's search and planting, after checking that both give one take."""
    clips, earlier = clips or (demo_database(), demo_skeleton()), Workings()
    finish(solve(before, *clips, earlier))
    takes, counts = [], []
    for workings in (Workings(earlier), None):
        work.update(steps=0, ticks=0)
        takes.append(finish(solve(after, *(later_clips or clips), workings)))
        counts.append(np.array([work["steps"], work["ticks"]]))
    again, fresh = takes
    np.testing.assert_array_equal(again.take.frames.clip, fresh.take.frames.clip)
    np.testing.assert_allclose(again.take.frames.time, fresh.take.frames.time, atol=1e-6)
    np.testing.assert_allclose(again.track.poses, fresh.track.poses, atol=1e-4)
    return counts[0] / counts[1]


@pytest.mark.parametrize("name", EDITS)
def test_the_search_is_taken_up_before_an_edit(work, name):
    before, after = (Shot("Hero", (each,)) for each in EDITS[name][:2])
    assert shares_of_work(work, before, after)[0] < 0.75


def test_feet_are_planted_from_a_little_before_an_edit(work):
    walk = replace(EDITS["path end"].before, speed=np.array([0.9]))
    after = replace(walk, speed=np.append(np.full(720, 0.9), 1.3))
    assert shares_of_work(work, Shot("Hero", (walk,)), Shot("Hero", (after,)))[1] < 0.6


@pytest.mark.parametrize(
    "changes",
    [
        {"segments": (replace(WALK.segments[0], speed=np.array([1.0])),)},
        {"segments": (replace(WALK.segments[0], tags=[frozenset({"run"})]),)},
        {"terrain": lambda points: 0.05 * points[:, 0]},
    ],
    ids=["speed", "tags", "ground"],
)
def test_an_edit_to_the_whole_take_plants_it_all(work, changes):
    assert shares_of_work(work, WALK, replace(WALK, **changes))[1] == 1


def test_nothing_is_kept_from_another_library(work):
    assert (shares_of_work(work, WALK, WALK, later_clips=library()) == 1).all()


def test_a_new_layer_or_lean_needs_no_new_search(work):
    after = replace(WALK, lean=2.0, layers=[Layer(ID["Wave"], "ARMS", 30)])
    assert shares_of_work(work, WALK, after, library())[0] < 0.15


def test_each_way_between_beats_is_taken_up(work):
    marks, beat = [Mark(400, 4 - 12j), Mark(1100, 12 - 25j)], Beat([ID["Wave"]], 1)
    before, after = (
        Shot("Hero", (revisions.travel(MarksGoal(each), beats=(beat,)),))
        for each in (marks, [*marks, Mark(1250, 15 - 27j)])
    )
    assert shares_of_work(work, before, after, library())[0] < 0.7
