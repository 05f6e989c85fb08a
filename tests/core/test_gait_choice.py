import numpy as np
import pytest
from demo_database import database_of, demo_database
from motion_matching.core.demo.clips import cycle, idle
from motion_matching.core.jobs import finish
from motion_matching.core.planning.planner import plan
from motion_matching.core.routes import paths


def straight_take(database, speed):
    path = paths.path_from(np.array([[0.0, 0, 0], [0, -12, 0]]), database.size)
    route = paths.route_along(path, np.array([speed]), database.speeds(), database.size)
    take = finish(plan(database, route))
    return [database.library.clips[clip].name for clip in take.frames.clip]


def test_take_starts_and_ends_standing():
    played = straight_take(demo_database("Idle", "Walk"), 1.3)
    assert played[0].startswith("Idle")
    assert played[-1].startswith("Idle")


def test_a_clips_name_decides_between_walk_and_run():
    database = database_of([idle(), cycle(2.4, name="Brisk Walk")], mirror=False)
    assert database.tags[1] == {"walk"}


@pytest.mark.parametrize("distance", [1.2, 1.5, 2.0])
def test_a_short_walk_does_not_borrow_a_runs_start_or_stop(distance):
    database = demo_database()
    path = paths.path_from(np.array([[0, 0, 0], [0.4, -distance, 0]]), database.size)
    take = finish(
        plan(database, paths.route_along(path, np.array([1.3]), database.speeds(), database.size))
    )
    names = {database.library.clips[clip].name for clip in take.frames.clip}
    assert not [name for name in names if "Run" in name]
