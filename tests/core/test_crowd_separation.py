import numpy as np
import pytest
from motion_matching.core.clips.database import Speeds
from motion_matching.core.crowds import formation
from motion_matching.core.crowds.neighbours import close_pairs
from motion_matching.core.crowds.separation import Walker, separate
from motion_matching.core.crowds.traffic import Obstacle
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.jobs import finish
from motion_matching.core.routes import paths

LEG, WALK = 0.9, 1.25


def path_through(*corners, scale=1.0):
    return paths.path_from(np.array([(x, y, 0.0) for x, y in corners]) * scale, LEG * scale)


def walker_on(path, pace=1.0, delay=0.0, scale=1.0):
    speeds = Speeds(*np.array([0.8, WALK, 3, 4]) * scale)
    route = paths.route_along(path, np.array([WALK * pace * scale]), speeds, LEG * scale)
    return Walker(route.delayed(delay), LEG * scale)


def group(corners, count, seed, scale=1.0):
    random, path, leg = (
        np.random.default_rng(seed),
        path_through(*corners, scale=scale),
        LEG * scale,
    )
    lanes = formation.lanes(count, path.distance[-1], leg, None, random)
    return [
        walker_on(paths.path_from(formation.lane_points(path, lane), leg), pace, delay, scale)
        for lane, pace, delay in zip(
            lanes, formation.paces(count, random), formation.delays(count, random), strict=True
        )
    ]


def tracks(walkers, *obstacles):
    return np.array([route.position for route in finish(separate(walkers, obstacles))]).T


def narrowest_gap(position):
    first, second = np.triu_indices(position.shape[1], 1)
    return np.abs(position[:, first] - position[:, second]).min()


def test_the_grid_finds_the_pairs_that_comparing_all_finds():
    points = np.random.default_rng(0).normal(0, 3, (3, 80, 2)) @ [1, 1j]
    near = np.abs(points[:, :, None] - points[:, None]) < 1.1
    expected = {(80 * at + a, 80 * at + b) for at, a, b in np.argwhere(near) if a != b}
    assert set(zip(*close_pairs(points, 1.1), strict=True)) == expected


@pytest.mark.parametrize(
    ("other", "scale"),
    [([(11, 0), (-11, 0)], 1), ([(0, -11), (0, 11)], 100), ([(-8, -8), (0, 0), (-8, 8)], 1)],
)
def test_crossing_groups_keep_apart_arrive_and_do_not_jitter(other, scale):
    walkers = group([(-11, 0), (11, 0)], 25, 1, scale) + group(other, 25, 2, scale)
    position = tracks(walkers) / scale
    assert narrowest_gap(position) > 0.5
    assert (
        np.abs(position[-1] - [walker.route.position[-1] / scale for walker in walkers]).max() < 2
    )
    alone = np.array(
        [np.abs(np.diff(walker.route.position, 2)).max() / scale for walker in walkers]
    )
    assert (np.abs(np.diff(position, 2, axis=0)).max(0) - alone).max() * 30**2 < 3
    assert np.abs(position[-1] - position[-5]).max() < 1e-3


def test_someone_alone_keeps_to_the_route():
    walker = walker_on(path_through((0, 0), (6, 0), (6, 6)))
    position = tracks([walker])[:, 0]
    assert np.abs(position[: len(walker.route)] - walker.route.position).max() < 0.01


def test_two_who_meet_exactly_head_on_both_keep_right():
    position = tracks([walker_on(path_through((-x, 0), (x, 0))) for x in (5, -5)])
    eastbound, westbound = position[np.abs(position[:, 0].real).argmin()]
    assert eastbound.imag < -0.2
    assert westbound.imag > 0.2


def test_a_walker_goes_round_someone_who_stands_in_the_way():
    position = tracks([walker_on(path_through((-5, 0), (5, 0)))], Obstacle(np.array([0j]), LEG))
    assert np.abs(position).min() > 0.55
    assert abs(position[-1, 0] - 5) < 0.2


def test_walkers_given_one_and_the_same_route_each_get_their_own_room():
    assert narrowest_gap(tracks([walker_on(path_through((0, 0), (10, 0)))] * 8)) > 0.5


def test_a_lane_inside_a_hairpin_does_not_loop():
    path = path_through((0, 0), (10, 0), (10, 3), (0, 3))
    steps = np.diff(formation.lane_points(path, formation.Lane(1.2, 0, 0))[:, :2] @ [1, 1j])
    assert np.abs(np.angle(steps[1:] / steps[:-1])).sum() < 1.25 * np.pi


def test_a_column_that_is_longer_than_its_path_is_refused():
    with pytest.raises(MotionMatchingError, match="wider or the path longer"):
        formation.lanes(40, 10.0, LEG, 0.0, np.random.default_rng(0))


def test_takes_that_add_up_to_days_are_refused_before_any_work():
    with pytest.raises(MotionMatchingError, match="hours in all"):
        next(separate([walker_on(path_through((0, 0), (200, 0)))] * 2000))
