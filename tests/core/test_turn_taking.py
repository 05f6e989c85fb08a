"""Groups in a set: where they stand, and how they share a doorway."""

import numpy as np
import pytest
from box_sets import FLOOR, LEG, environment_of, flight, gaps_to, wall_with_door
from motion_matching.core.clips.database import Speeds
from motion_matching.core.crowds.standing_room import ELBOW_ROOM, Claim, standing_places
from motion_matching.core.crowds.traffic import Obstacle, body_in
from motion_matching.core.crowds.turn_taking import Traveller, take_turns
from motion_matching.core.environment.body_size import human_size
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.ground import flat, raised
from motion_matching.core.jobs import finish
from motion_matching.core.routes import paths

SPEEDS = Speeds(0.8, 1.3, 3, 4)
WALL = wall_with_door(1.1, x=0)


@pytest.fixture(scope="module")
def body():
    return body_in(human_size(LEG), environment_of([FLOOR, *WALL]))


def through_door(body, start, end):
    side = np.sign(start.imag)
    corners = np.array([start, 1.2j * side, -1.2j * side, end])
    line = np.interp(np.linspace(0, 3, 61), np.arange(4), corners)
    path = paths.path_from(raised(line), LEG)
    return Traveller(paths.route_along(path, np.array([1.2]), SPEEDS, LEG), body)


def tracks_of(routes):
    return np.array([route.lasting(max(map(len, routes))).position for route in routes]).T


def test_two_groups_share_a_door_without_touching_and_all_arrive(body):
    starts = [side * (x + 3j) for side in (1, -1) for x in (-4.5, -3, -1.5, 0)]
    ends = [-start.real - 6j * np.sign(start.imag) for start in starts]
    routes = finish(
        take_turns([through_door(body, *way) for way in zip(starts, ends, strict=True)])
    )
    track, (first, second) = tracks_of(routes), np.triu_indices(len(routes), 1)
    assert [notice for route in routes for notice in route.notices] == []
    assert track[0] == pytest.approx(starts, abs=0.02)
    assert track[-1] == pytest.approx(ends, abs=0.15)
    assert np.abs(track[:, first] - track[:, second]).min() > 2 * body.radius
    assert min(gaps_to(raised(track.ravel()), part).min() for part in WALL[:2]) > 0.3


def test_one_with_nobody_near_keeps_its_route(body):
    alone = through_door(body, 3j, -3j)
    (route,) = finish(take_turns([alone], [Obstacle(np.array([5 + 5j]), LEG)]))
    assert np.array_equal(route.position, alone.route.position)


def test_a_doorway_that_stays_blocked_is_reported(body):
    (route,) = finish(take_turns([through_door(body, 3j, -3j)], [Obstacle(np.array([0j]), LEG)]))
    assert any("touch another character" in notice.text for notice in route.notices)


def test_those_who_gather_stand_apart_on_their_side_of_a_wall(body):
    centre = np.array([4.0, 1, 0])
    wishes = centre + raised(1.5 * np.exp(1j * np.arange(6)))
    points = standing_places([Claim(wish, body, centre, ELBOW_ROOM) for wish in wishes])
    first, second = np.triu_indices(len(points), 1)
    assert points[:, 1].min() > 0.1 + body.radius
    assert np.abs(flat(points[first] - points[second])).min() >= 2 * body.radius + ELBOW_ROOM * LEG
    assert np.abs(flat(points - centre)).max() < 3


def test_those_who_gather_keep_off_stairs_and_are_refused_where_they_do_not_fit():
    catwalk = environment_of([(0, 0, -0.25, 1.4, 10, 0.5, 0), *flight(8, y=-1)])
    centre, body = np.zeros(3), body_in(human_size(LEG), catwalk)
    claim = Claim(centre, body, centre, ELBOW_ROOM, catwalk.heights)
    assert standing_places([claim] * 3, must_fit=True)[:, 1].min() > -1
    with pytest.raises(MotionMatchingError, match=r"room for only \d of the 9"):
        standing_places([claim] * 9, must_fit=True)


def test_those_who_cannot_help_touching_do_not_put_it_off(body):
    travellers = [through_door(body, x + 3j, -1.3j) for x in (-3, -1.5, 0, 1.5)]
    routes = finish(take_turns(travellers))
    assert max(map(len, routes)) < 2 * sum(len(each.route) for each in travellers)


def test_places_that_were_given_move_only_if_they_overlap(body):
    wishes = raised(np.array([3j, 3j + 2.05 * body.radius, 3.1j]))
    points = standing_places([Claim(wish, body) for wish in wishes])
    assert points[:2] == pytest.approx(wishes[:2])
    assert np.abs(flat(points[:2] - points[2])).min() >= 2 * body.radius
