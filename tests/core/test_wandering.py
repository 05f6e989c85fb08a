"""Scattering a crowd over an area, and its walks there."""

import numpy as np
import pytest
from box_sets import FLOOR, LEG, environment_of, gaps_to, triangles_of
from motion_matching.core.arrays import runs
from motion_matching.core.clips.database import Speeds
from motion_matching.core.crowds.grounds import Area, Grounds
from motion_matching.core.crowds.parties import Wanderer
from motion_matching.core.crowds.scattering import Model, scatter
from motion_matching.core.crowds.traffic import Body, Obstacle, Traffic
from motion_matching.core.crowds.wandering import wander
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.ground import TICK_RATE, raised
from motion_matching.core.jobs import finish

SPEEDS = Speeds(0.8, 1.3, 3, 4)
PROPS = [(0, 0, 0.3, 3, 3, 0.6, 30), (4, -4, 2, 0.8, 0.8, 4, 0), (-3, 5, 0.225, 5, 0.5, 0.45, 0)]
RADII = (0.3, 0.6)


def area_of(*boxes):
    shape = triangles_of(boxes)
    return Area("Area", shape.points, shape.corners, LEG)


def scattered(grounds, count, seed):
    models = [Model(Body(LEG, radius), 1.2, grounds) for radius in RADII]
    starts = finish(scatter(models, count, np.random.default_rng(seed)))
    return [
        Wanderer(place, 1.2, SPEEDS, models[model].body, grounds, 100 * seed + index, partner)
        for index, (model, place, partner) in enumerate(starts)
    ]


def tracks_of(routes):
    return np.array([route.position for route in routes]).T


def walked(wanderers, seconds, obstacles=()):
    return finish(wander(wanderers, obstacles, seconds * TICK_RATE))


@pytest.fixture(scope="module")
def square():
    return Grounds(area_of(FLOOR), environment_of([FLOOR, *PROPS]))


@pytest.fixture(scope="module", params=[1, 2])
def crowd(request, square):
    wanderers = scattered(square, 14, request.param)
    routes = walked(wanderers, 30)
    assert [notice for route in routes for notice in route.notices] == []
    return wanderers, tracks_of(routes)


def test_each_keeps_its_own_radius_from_props_the_edge_and_the_others(crowd):
    wanderers, track = crowd
    radii = np.array([each.body.radius for each in wanderers])
    first, second = np.triu_indices(len(radii), 1)
    assert sorted(radii) == sorted(RADII * 7)
    assert (np.abs(track[:, first] - track[:, second]) > radii[first] + radii[second]).all()
    assert (np.maximum(np.abs(track.real), np.abs(track.imag)) < 8 - radii).all()
    for prop in PROPS:
        assert (gaps_to(raised(track.ravel()), prop).reshape(track.shape) > radii).all()


def test_all_start_walking_and_some_pause_but_none_for_long(crowd):
    speeds = np.abs(np.diff(crowd[1], axis=0)) * TICK_RATE
    stands = [stop - start for own in speeds.T for start, stop in runs(own < 0.1)]
    assert speeds[0].min() > 0.8
    assert speeds.mean(0).min() > 0.6
    assert sum(ticks > TICK_RATE / 2 for ticks in stands) >= 3
    assert max(stands) < 5 * TICK_RATE


def test_partners_stay_side_by_side(crowd):
    wanderers, track = crowd
    pairs = [(at, each.partner) for at, each in enumerate(wanderers) if each.partner is not None]
    assert len(pairs) == 4
    for one, other in pairs:
        assert np.abs(track[:, one] - track[:, other]).max() < 1.6


def test_a_seed_decides_the_walks_and_a_longer_take_starts_like_a_shorter(square):
    short, long, other = (
        tracks_of(walked(scattered(square, 6, seed), seconds))
        for seed, seconds in ((3, 4), (3, 8), (4, 4))
    )
    assert long[: len(short)] == pytest.approx(short)
    assert np.abs(short - other).min(0).max() > 1


def test_they_keep_clear_of_one_who_does_not_yield():
    wanderers = scattered(Grounds(area_of((0, 0, 0, 10, 10, 0.1, 0))), 8, 5)
    radii = np.array([each.body.radius for each in wanderers])
    alone = tracks_of(walked(wanderers, 10))
    way = alone[150, 0] + np.linspace(-6, 6, len(alone))
    track = tracks_of(walked(wanderers, 10, [Obstacle(way, LEG, 0.5)]))
    assert (np.abs(track - way[:, None]) > 0.5 + radii).all()


def test_one_that_starts_outside_its_area_says_so():
    (wanderer,) = scattered(Grounds(area_of((0, 0, 0, 8, 8, 0.1, 0))), 1, 0)
    (route,) = walked([wanderer._replace(grounds=Grounds(area_of((30, 0, 0, 8, 8, 0.1, 0))))], 3)
    assert ["outside the area" in notice.text for notice in route.notices] == [True]


def test_an_area_that_is_too_small_or_upright_is_refused():
    with pytest.raises(MotionMatchingError, match=r"room for only \d+ of the 40"):
        scattered(Grounds(area_of((0, 0, 0, 5, 5, 0.1, 0))), 40, 0)
    with pytest.raises(MotionMatchingError, match='"Area" has no room'):
        area_of((0, 0, 0, 5, 0, 3, 0))


def start_heights(area, boxes):
    crowd = scattered(Grounds(area, environment_of(boxes)), 8, 0)
    return {round(float(each.start.height), 2) for each in crowd}


def test_an_area_that_juts_out_over_a_lower_floor_leaves_that_empty():
    balcony = (-4, 0, 2.9, 8, 16, 0.2, 0)
    assert start_heights(area_of((0, 0, 2.95, 16, 16, 0.1, 0)), [FLOOR, balcony]) == {3}


def test_a_whole_building_for_an_area_has_nobody_on_its_roof():
    building = [FLOOR, (-2, 0, 2.9, 12, 16, 0.2, 0)]
    assert start_heights(area_of(*building), building) == {0}


@pytest.mark.parametrize("lift", [0, 5])
def test_terraces_side_by_side_are_both_filled(lift):
    terraces = [(-4, 0, -0.25, 8, 16, 0.5, 0), (4, 0, 2.75, 8, 16, 0.5, 0)]
    area = area_of(*np.add(terraces, [0, 0, lift, 0, 0, 0, 0]))
    assert start_heights(area, terraces) == {0, 3}


def test_an_area_under_the_floor_is_refused_for_that():
    with pytest.raises(MotionMatchingError, match='no floor to stand on under the area "Area"'):
        start_heights(area_of((0, 0, -2, 8, 8, 0.1, 0)), [FLOOR])


def test_one_that_starts_in_a_prop_says_so(square):
    (wanderer,) = scattered(Grounds(area_of((0, 0, -0.05, 2.5, 2.5, 0.1, 0))), 1, 0)
    (route,) = walked([wanderer._replace(grounds=square)], 3)
    assert any("through the set" in notice.text for notice in route.notices)


@pytest.mark.parametrize("velocity", [-1.2, 1.2])
def test_two_who_start_close_and_do_not_close_in_keep_their_room(velocity):
    seconds, traffic = np.arange(TICK_RATE) / TICK_RATE + 0j, Traffic([0.4, 0.4])
    traffic.reserve(1, Obstacle(0.9 + 1.2 * seconds, LEG))
    gaps = traffic.gaps([0], Obstacle(velocity * seconds, LEG), Body(LEG, 0.4))
    assert gaps[0] == pytest.approx(0.1)
