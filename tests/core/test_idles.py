"""Standing characters vary their idles, and keep out of step with each other."""

from functools import cache

import numpy as np
import pytest
from demo_database import RIG, database_of, demo_database, demo_skeleton, world_bones
from motion_matching.core import quat
from motion_matching.core.demo.clips import demo_clips, idle
from motion_matching.core.ground import GroundTransform, Place, flat
from motion_matching.core.jobs import finish
from motion_matching.core.routes.route import Mark
from motion_matching.core.shots.frame_range import FrameRange
from motion_matching.core.shots.goals import MarksGoal
from motion_matching.core.shots.shot import LiveMatching, Shot, Travel
from motion_matching.core.shots.solver import solve

pytestmark = pytest.mark.parametrize(
    "live", [None, LiveMatching(0.1, 0.25)], ids=["planned", "live"]
)


@cache
def with_two_idles():
    other, head = idle(name="Idle 2"), RIG.names.index("head")
    other.rotations[:, head] = quat.from_rotation_vector(np.array([0.0, 0.3, 0.0]))
    return database_of([idle(), other, next(clip for clip in demo_clips() if clip.name == "Walk")])


def stand_walk_stand(database, name, live, end=300):
    origin = Place(GroundTransform(np.array(0j), np.array(0.0)), 0.0)
    goal = MarksGoal([Mark(75, 0j), Mark(150, -2j), Mark(end, -2j)])
    shot = Shot(name, (Travel(FrameRange(1, end, 30), goal, origin, live=live),))
    return finish(solve(shot, database, demo_skeleton()))


def test_two_characters_idle_out_of_step_and_each_the_same_every_time(live):
    database = demo_database("Idle", "Walk", "Run")
    one, again, other = (
        stand_walk_stand(database, name, live).take.frames for name in ("Hero", "Hero", "Hero.001")
    )
    assert np.array_equal(one.time, again.time) and np.array_equal(one.clip, again.clip)
    cycle = database.library.clips[0].duration
    for standing in (slice(0, 45), slice(210, 300)):
        apart = (one.time - other.time + cycle / 2)[standing] % cycle - cycle / 2
        assert np.abs(apart).mean() > 0.1
        assert np.ptp(apart) > 0.01


def test_a_long_stand_goes_through_the_idles_with_still_feet(live):
    database = with_two_idles()
    solved = stand_walk_stand(database, "Hero", live, end=1100)
    frames, track, standing = solved.take.frames, solved.track, slice(210, None)
    sources = np.array([clip.source for clip in database.library.ids])[frames.clip[standing]]
    assert set(sources) == {0, 1}
    assert 2 <= frames.cut[standing].sum() == np.count_nonzero(np.diff(sources)) <= 5
    points = world_bones(database.library, track.poses, track.root)[standing, :, :3, 3]
    feet = flat(points[:, [RIG.names.index("foot.L"), RIG.names.index("foot.R")]])
    assert np.abs(feet - feet[0]).max() < 0.01
    assert np.abs(np.diff(points, 2, axis=0)).max() * 30**2 < 10  # a walk has 40
