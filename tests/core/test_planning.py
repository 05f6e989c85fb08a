import numpy as np
import pytest
from demo_database import demo_database, solved_along, world_bones
from motion_matching.core import quat
from motion_matching.core.clips.database import Speeds
from motion_matching.core.demo.skeleton import SKELETON
from motion_matching.core.ground import GroundTransform, Place, flat
from motion_matching.core.jobs import finish
from motion_matching.core.live.batch import CharacterBatch
from motion_matching.core.live.steering import Steering
from motion_matching.core.planning.planner import plan
from motion_matching.core.routes import paths, pursuit, route

SPEEDS, LEG = Speeds(0.8, 1.2, 3.5, 4.0), 0.9
LEGS = [[SKELETON.index(f"{b}.{side}") for b in ("thigh", "shin", "foot", "toe")] for side in "LR"]
FEW = ("Idle", "Walk", "Run")


def line(*points):
    return np.array([(*point, 0.0) for point in points], float)


def along(points, speed, speeds=SPEEDS, size=LEG, **options):
    path = paths.path_from(points, size)
    return paths.route_along(path, np.atleast_1d(speed), speeds, size, **options)


def joints_of(database, wanted, foot_lock=True):
    solved = solved_along(database, wanted, foot_lock)
    take, played = solved.take, solved.track
    return world_bones(database.library, played.poses, played.root)[..., :3, 3][:, LEGS], take


def support_speed(joints):
    """The ground speed of the slowest ankle or toe on each step."""
    return np.abs(np.diff(flat(joints[:, :, 2:]), axis=0)).min((1, 2)) * 30


def test_route_starts_and_ends_at_rest_and_cruises_at_its_speed():
    wanted = along(line((0, 0), (0, -12)), 1.5)
    speed = np.abs(wanted.velocity)
    assert speed[0] == pytest.approx(0, abs=1e-9)
    assert speed[-5:] == pytest.approx(0, abs=1e-9)
    assert speed[60:-60] == pytest.approx(1.5, abs=0.01)
    assert wanted.position[-1] == pytest.approx(-12j)


def test_route_slows_for_a_sharp_corner():
    wanted = along(line((0, 0), (0, -10), (10, -10)), 3.5)
    corner = np.abs(wanted.position + 10j).argmin()
    assert abs(wanted.velocity[corner]) < 3.5 / 2
    assert abs(wanted.position[corner] + 10j) < 0.1


def test_speed_that_stays_zero_ends_the_route_with_a_notice():
    wanted = along(line((0, 0), (0, -10)), np.repeat([1.0, 0.0], [90, 1]))
    assert 2 < abs(wanted.position[-1]) < 3
    assert "stop short" in wanted.notices[0].text


def test_mark_on_a_crossing_is_met_on_the_first_pass():
    loop = line((0, 0), (0, -6), (2, -6), (2, -3), (-3, -3))
    wanted = along(loop, 1.2, marks=[route.Mark(90, -3j)])
    assert wanted.position[90] == pytest.approx(-3j, abs=0.01)
    assert np.abs(np.diff(wanted.position[:91])).sum() == pytest.approx(3, abs=0.05)


def test_still_target_is_walked_to_at_the_cruising_speed():
    wanted = pursuit.route_after(
        np.array([4 + 3j] * 2), Place(GroundTransform(0j, 0.0), 0.0), 1.2, SPEEDS, LEG
    )
    assert wanted.position[-1] == pytest.approx(4 + 3j)
    assert np.abs(wanted.velocity).max() == pytest.approx(1.2, abs=0.03)


@pytest.mark.parametrize("speed", [0.6, 1.3, 1.8])
def test_three_cycles_walk_a_bend_at_any_speed_with_still_feet(speed):
    database = demo_database(*FEW)
    bend = np.exp(1j * np.linspace(0, 3, 40)) * 1.5 - 1.5
    wanted = along(line(*zip(bend.real, bend.imag, strict=True)), speed, database.speeds())
    free, _ = joints_of(database, wanted, foot_lock=False)
    joints, _ = joints_of(database, wanted)
    assert np.median(support_speed(joints)) < 0.002 < 0.02 < np.median(support_speed(free)[20:-30])
    assert flat(joints[-1, :, 0].mean(0)) == pytest.approx(bend[-1], abs=0.02)
    lengths = np.linalg.norm(np.diff(joints, axis=2), axis=-1)
    assert np.ptp(lengths, axis=0).max() < 1e-4


def test_same_route_gives_the_same_take():
    database, points = demo_database(), line((0, 0), (0, -3), (3, -4))
    first, second = (finish(plan(database, along(points, 1.2))) for _ in range(2))
    for a, b in zip(first.frames, second.frames, strict=True):
        np.testing.assert_array_equal(a, b)


def test_facing_that_no_clip_has_walks_anyway_and_says_so():
    database = demo_database(*FEW)
    wanted = along(line((0, 0), (0, -5)), 1.2)
    _, take = joints_of(database, route.facing(wanted, np.full(len(wanted), np.pi / 2)))
    assert database.library.clips[take.frames.clip[len(wanted) // 2]].name.startswith("Walk")
    assert "away from the facing" in take.notices[0].text


def test_turning_on_the_spot_without_a_clip_takes_steps():
    database = demo_database(*FEW)
    still = route.route_through(np.zeros(150, complex), np.zeros(150), database.size, 0.0)
    joints, _ = joints_of(
        database, route.facing(still, np.interp(range(150), [30, 100], [0, np.pi]))
    )
    assert support_speed(joints).max() < 0.05
    assert joints[:, :, 2, 2].max(0).min() > joints[0, 0, 2, 2] + 0.03
    assert joints[-1, 0, 2, 0] < joints[-1, 1, 2, 0] - 0.1


def reach_for(shift):
    database = demo_database(*FEW)
    legs, poses = database.legs, database.library.poses[:1].repeat(len(shift), 0)
    before = legs.joints(legs.pose(poses))
    legs.place_feet(poses, legs.pose(poses), before[:, :, 2] + shift[:, None])
    return before, legs.joints(legs.pose(poses))


def test_leg_reaches_its_target_with_the_knee_forwards_and_the_foot_level():
    shift = np.array([[0.1, -0.2, 0.15]])
    before, after = reach_for(shift)
    np.testing.assert_allclose(after[0, :, 2:, :2], before[0, :, 2:, :2] + shift[0, :2], atol=1e-4)
    assert after[0, :, 2, 2] == pytest.approx(before[0, :, 2, 2] + 0.15, abs=0.04)
    assert (after[0, :, 1, 1] < after[0][:, [0, 2], 1].mean(1) - 0.1).all()


def test_knee_eases_towards_straight_and_never_gets_there():
    _, after = reach_for(np.linspace(0.05, -0.1, 151)[:, None] * [0, 0, 1])
    thigh, shin = np.diff(after[:, 0, :3], axis=1).swapaxes(0, 1)
    bend = np.degrees(quat.angle_between(quat.between(thigh, shin), quat.IDENTITY))
    assert bend.min() > 5
    assert np.abs(np.diff(bend)).max() < 1


def test_one_live_character_is_posed_as_it_is_among_many():
    def walk(count):
        start = GroundTransform(np.zeros(count, complex), np.zeros(count))
        steering = Steering(demo_database(*FEW), start, np.zeros(count), [frozenset()] * count)
        steering.goal[:] = 1.5
        batch = CharacterBatch(steering, foot_lock=True)
        return [batch.advance(1 / 30)[0][0] for _ in range(60)]

    np.testing.assert_allclose(walk(1), walk(3), atol=1e-4)


ZIGZAG = [(0, -1), (1, -1), (1, -2), (1, 3)]  # its corners allow no less than 2.9 s to (1, -2)


def test_a_mark_that_corners_put_out_of_reach_names_them():
    wanted = along(line((0, 0), *ZIGZAG), 1.2, marks=[route.Mark(75, 1 - 2j)])
    assert "corners" in wanted.notices[0].text


@pytest.mark.parametrize(("corners", "tick"), [([(0, -3), (0, 0)], 75), (ZIGZAG, 95)])
def test_a_mark_among_sharp_corners_is_met_by_hurrying_on_the_straights(corners, tick):
    mark = route.Mark(tick, complex(*corners[-2]))
    wanted = along(line((0, 0), *corners), 1.2, marks=[mark])
    assert wanted.notices == ()
    assert abs(wanted.position[tick] - mark.position) < 0.03


def test_a_mark_beside_a_path_leaves_its_end_in_place():
    wanted = along(line((0, 0), (0, -6)), 1.2, marks=[route.Mark(120, 1 - 4j)])
    assert wanted.position[[120, -1]] == pytest.approx([1 - 4j, -6j], abs=0.02)


def test_a_path_too_short_for_its_speed_says_so():
    assert "reach only" in along(line((0, 0), (0, -2)), 4.0).notices[0].text
    assert along(line((0, 0), (0, -20)), 4.0).notices == ()
    assert along(line((0, 0), (0, -0.3)), 1.2).notices == ()
