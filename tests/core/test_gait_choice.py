import numpy as np
from demo_database import database_of, demo_database
from motion_matching.core.demo.clips import cycle, idle
from motion_matching.core.jobs import finish
from motion_matching.core.planning.planner import plan
from motion_matching.core.routes import paths


def straight_take(database, speed):
    path = paths.path_from(np.array([[0.0, 0, 0], [0, -12, 0]]), database.size)
    route = paths.route_along(path, np.array([speed]), database.speeds(), database.size)
    take = finish(plan(database, route))
    return take, [database.library.clips[clip].name for clip in take.frames.clip]


def test_speed_between_two_gaits_shortens_the_run_rather_than_lunging():
    clips = [idle(), cycle(1.0, name="Walk"), cycle(4.0, name="Run")]
    take, played = straight_take(database_of(clips), 2.0)
    assert played[len(played) // 2].startswith("Run")
    assert take.notices == ()


def test_take_starts_and_ends_standing():
    _, played = straight_take(demo_database("Idle", "Walk"), 1.3)
    assert played[0].startswith("Idle")
    assert played[-1].startswith("Idle")


def test_a_clips_name_decides_between_walk_and_run():
    database = database_of([idle(), cycle(2.4, name="Brisk Walk")], mirror=False)
    assert database.tags[1] == {"walk"}
