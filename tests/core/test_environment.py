"""Floors, obstacles and ways, against the boxes that a set is made of."""

import heapq
from itertools import pairwise

import numpy as np
import pytest
from box_sets import (
    FLOOR,
    LEG,
    environment_of,
    flight,
    gaps_to,
    moved,
    moved_boxes,
    triangles_of,
    wall_with_door,
)
from motion_matching.core.diagnostics.walkable_area import walkable_rectangles
from motion_matching.core.environment import walls
from motion_matching.core.environment.body_size import human_size
from motion_matching.core.environment.environment import Environment
from motion_matching.core.environment.height_field import build_field, field_size
from motion_matching.core.environment.triangles import Triangles
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.ground import distances, flat, raised

BODY = human_size(LEG)
PLACINGS = [{}, {"degrees": 37, "offset": (103.3, -51, 7)}, {"degrees": 200, "scale": 100}]
UPSTAIRS = [FLOOR, *flight(14, thickness=0.05), (-2, -5.92, 2.46, 6, 4, 0.12, 0)]


def way(boxes, start, end, **placing):
    """Found in a set that is moved, and given in the set's own place."""
    scale = placing.get("scale", 1)
    environment = environment_of(moved_boxes(boxes, **placing), LEG * scale)
    found = environment.way(moved(start, **placing), moved(end, **placing))
    back = found.points / scale - placing.get("offset", 0)
    return found._replace(points=moved(back, -placing.get("degrees", 0)))


def shortest(boxes, start, end, clearance):
    """The length of the shortest way round boxes, on a graph of lines of sight."""
    corners = [
        complex(*box[:2]) + np.exp(1j * np.radians(box[6])) * (x * box[3] + 1j * y * box[4]) / 2
        for box in boxes
        for x in (-1, 1)
        for y in (-1, 1)
    ]
    ring = 1.09 * clearance * np.exp(2j * np.pi * np.arange(8) / 8)
    places = np.array([complex(*start[:2]), complex(*end[:2]), *np.add.outer(corners, ring).flat])

    def is_clear(lines):
        points = raised(lines.ravel())
        return np.all([gaps_to(points, box) >= clearance for box in boxes], 0).reshape(lines.shape)

    places = places[is_clear(places) & (np.maximum(abs(places.real), abs(places.imag)) < 8)]
    queue, done = [(0.0, 0)], set()
    while True:
        spent, at = heapq.heappop(queue)
        if at == 1:
            return spent
        if at not in done:
            done.add(at)
            for other in np.flatnonzero(is_clear(np.linspace(places[at], places, 60)).all(0)):
                heapq.heappush(queue, (spent + abs(places[other] - places[at]), other))


@pytest.mark.parametrize("placing", PLACINGS)
def test_a_way_through_a_door_and_round_tables_is_short_smooth_and_clear(placing):
    walls_, lintel = wall_with_door(1.1)[:2], wall_with_door(1.1)[2]
    tables = [(x, y, 0.725, 0.9, 0.9, 0.05, 10 * x) for x, y in ((1, -2), (-1, -4), (2, -5))]
    start, end = (-2, 3, 0), (-2, -6.5, 0)
    points, arrives, _ = way([FLOOR, *walls_, lintel, *tables], start, end, **placing)
    assert arrives
    assert points[[0, -1]] == pytest.approx(np.array([start, end]), abs=1e-3)
    assert min(gaps_to(points, box).min() for box in [*walls_, *tables]) > BODY.room - 0.08
    assert distances(flat(points))[-1] < 1.08 * shortest([*walls_, *tables], start, end, BODY.room)
    steps = np.diff(flat(points))
    assert (np.abs(np.angle(steps[1:] / steps[:-1])) / np.abs(steps[1:])).max() < 1 / 0.35


@pytest.mark.parametrize("placing", PLACINGS)
def test_a_narrow_door_is_passed_in_its_middle(placing):
    wall = wall_with_door(0.65)
    points, arrives, _ = way([FLOOR, *wall], (-3, 1, 0), (5, -1, 0), **placing)
    assert arrives
    assert min(gaps_to(points, box).min() for box in wall[:2]) > 0.26


@pytest.mark.parametrize(
    ("wall", "names"),
    [(wall_with_door(0.38), ("Box 1", "Box 2")), (wall_with_door(1.2, height=1.4), ("Box 3",))],
)
def test_a_door_that_is_too_narrow_or_low_ends_the_way_and_is_named(wall, names):
    points, arrives, obstacle = way([FLOOR, *wall], (2, 3, 0), (2, -3, 0))
    assert not arrives
    assert obstacle in [f'"{name}" is in the way' for name in names]
    assert abs(flat(points[-1]) - 2) < 0.6
    assert points[:, 1].min() > 0.1 + BODY.radius - 0.05


def test_a_body_squeezes_into_and_out_of_a_pocket_among_furniture_only_when_it_must():
    chairs = [(x, y, 0.25, 0.45, 0.45, 0.5, 0) for x in (-0.42, 0.42) for y in (-0.42, 0.42)]
    environment, pocket, outside = environment_of([FLOOR, *chairs]), np.zeros(3), np.eye(3)[0] * 3
    assert environment.regions(outside) != environment.regions(pocket) >= 0
    assert not environment.way(outside, pocket).arrives
    for found in environment.way(outside, pocket, squeeze=True), environment.way(pocket, outside):
        assert found.arrives
        assert min(gaps_to(found.points, box).min() for box in chairs) > 0.1


@pytest.mark.parametrize("seat", [(0.6, 0.6, 0.45), (2, 0.9, 0.36), (2, 1.6, 0.6)])
def test_a_way_into_or_out_of_the_edge_of_a_solid_seat_keeps_to_the_floor(seat):
    environment = environment_of([FLOOR, (0, 0, seat[2] / 2, *seat, 0)])
    edge, outside = np.array([0, 0.1 - seat[1] / 2, 0]), np.array([3.0, 2, 0])
    for found in environment.way(outside, edge, squeeze=True), environment.way(edge, outside):
        assert found.arrives
        assert found.points[:, 2] == pytest.approx(0, abs=1e-3)
        assert distances(flat(found.points))[-1] < 6.5
        assert environment.floors_along(found.points) == pytest.approx(0, abs=1e-3)


def test_a_floor_that_no_stairs_lead_to_is_named():
    points, arrives, obstacle = way([FLOOR, UPSTAIRS[-1]], (3, 3, 0), (-2, -6, 2.52))
    assert (arrives, obstacle) == (False, 'no stairs or ramp lead to "Box 1"')
    assert points[-1] == pytest.approx((-2, -6, 0), abs=0.1)


@pytest.mark.parametrize("height", [0.32, 0.45, 0.6])
def test_low_tables_seats_and_rims_are_walked_round(height):
    box = (0, 0, height / 2, 4, 4, height, 0)
    points = way([FLOOR, box], (0.3, 5, 0), (0, -5, 0)).points
    assert gaps_to(points, box).min() > BODY.radius
    assert np.abs(points[:, 2]).max() < 1e-4


def test_a_kerb_is_stepped_up_and_a_pallet_is_not_crossed():
    pallet, pavement = (0, 0, 0.08, 1.2, 1.2, 0.16, 10), (0, -6, 0.07, 16, 4, 0.14, 0)
    points, arrives, _ = way([FLOOR, pallet, pavement], (0.5, 6, 0), (-0.5, -6, 0))
    assert arrives
    assert gaps_to(points, pallet).min() > 0.12
    assert points[-1, 2] == pytest.approx(0.14, abs=1e-4)


@pytest.mark.parametrize("placing", PLACINGS)
@pytest.mark.parametrize("width", [1.2, 6])
def test_stairs_are_taken_square_on_to_the_floor_above(width, placing):
    boxes = [FLOOR, *flight(14, width=width, thickness=0.05), UPSTAIRS[-1]]
    points, arrives, _ = way(boxes, (-4, -5, 0), (-4, -5, 2.52), **placing)
    assert arrives
    assert set(np.rint(points[:, 2] / 0.18)) == set(range(15))
    climbing = (points[1:, 2] > 0.1) & (points[:-1, 2] < 2.4)
    assert np.degrees(np.abs(np.angle(np.diff(flat(points))[climbing] * 1j))).max() < 12


def test_a_spiral_is_climbed_tread_by_tread():
    treads = [
        (np.cos(angle), np.sin(angle), 0.18 * at + 0.155, 1.5, 0.55, 0.05, np.degrees(angle))
        for at, angle in enumerate(np.radians(18) * np.arange(16))
    ]
    boxes = [FLOOR, *treads, (0, 0, 2, 0.5, 0.5, 4, 0), (1.45, -2.5, 2.83, 2.4, 3.8, 0.1, 0)]
    points, arrives, _ = way(boxes, (4, 3, 0), (2, -4, 2.88))
    assert arrives
    assert np.unique(np.rint(np.diff(points[:, 2]) / 0.18)).tolist() == [0, 1]


def test_rungs_are_no_stairs():
    boxes = [FLOOR, *flight(8, rise=0.22, going=0.09), (0, -2.72, 0.88, 4, 4, 1.76, 0)]
    assert not way(boxes, (0, 3, 0), (0, -3, 1.76)).arrives


@pytest.mark.parametrize(("degrees", "walkable"), [(30, True), (55, False)])
def test_a_slope_is_floor_until_it_is_too_steep(degrees, walkable):
    top = 2 * np.tan(np.radians(degrees))
    profile = [(-3, 0), (0, 0), (2, top), (5, top)]
    points = np.array([(x, y, z) for x, z in profile for y in (-2, 2)], float)
    corners = np.array([(at, at + 1, at + 2) for at in range(6)])
    field = build_field(Triangles(points, corners, np.zeros(1), ("Hill",)), field_size(BODY), "Set")
    environment = Environment(field, BODY)
    # The end is given at the foot of the hill's height, as a point picked from above would be.
    assert environment.way(np.array([-2.0, 0, 0]), np.array([4.0, 0, 0])).arrives == walkable
    if walkable:
        assert environment.heights(np.array([[0.7, 0.3, 0.3]])) == pytest.approx(0.35 * top)


@pytest.mark.parametrize("placing", PLACINGS)
def test_heights_are_exact_at_a_nosing_and_on_each_storey_and_ignore_seats(placing):
    scale, seat = placing.get("scale", 1), (4, 4, 0.225, 0.5, 0.5, 0.45, 0)
    environment = environment_of(moved_boxes([*UPSTAIRS, seat], **placing), LEG * scale)
    probes, floors = zip(
        ((0, 0.002, 0), 0),
        ((0, -0.002, 0), 0.18),
        ((0, -0.558, 0.2), 0.36),
        ((0, -0.562, 0.2), 0.54),
        ((0, -3.5, 0), 0),
        ((-3, -6, 0.1), 0),
        ((-3, -6, 2.4), 2.52),
        ((4, 4, 0), 0),
        ((30, 0, 1), 1),
        strict=True,
    )
    heights = environment.heights(moved(probes, **placing)) / scale
    assert heights - placing.get("offset", (0, 0, 0))[2] == pytest.approx(floors, abs=1e-4)


@pytest.mark.parametrize(
    ("height", "floor"), [(0, 0), (1.8, 0), (2.45, 2.52), (3.5, 2.52), (-9, 0)]
)
def test_a_floating_or_buried_point_means_the_floor_of_its_room(height, floor):
    point = np.array([-3.0, -6, height])
    assert environment_of(UPSTAIRS).on_floor(point)[2] == pytest.approx(floor)


def test_clearance_and_regions_are_those_of_the_boxes():
    table = (0, 0, 0.4, 2, 2, 0.8, 30)
    environment = environment_of([FLOOR, table])
    points = raised(np.outer([1.6, 2.2], np.exp(1j * np.arange(20))).ravel())
    gaps, away = environment.clearance(points)
    assert gaps == pytest.approx(gaps_to(points, table), abs=0.06)
    assert (gaps_to(points + raised(0.2 * away), table) > gaps_to(points, table) + 0.15).all()
    floor, other, top, under = environment.regions(
        np.array([(4, 4, 0), (-4, 2, 0), (0, 0, 0.8), (0, 0, 0)])
    )
    assert floor == other != top >= 0 > under
    sides = np.diff(flat(walkable_rectangles(environment, floor))[:, :3])
    radius, overhang = BODY.radius, environment.field.size.cell  # at a drop, but not at a wall
    area = (16 - 2 * (radius - overhang)) ** 2 - (4 + 8 * radius + np.pi * radius**2)
    assert np.abs(sides).prod(1).sum() == pytest.approx(area, rel=0.01)


def test_a_far_object_that_is_added_leaves_a_way_as_it_was():
    boxes, ends = [FLOOR, *wall_with_door(1.0)], ((-2, 3, 0), (-2, -3, 0))
    wider = way([*boxes, (-13.37, -11.1, 0, 1, 1, 1, 0)], *ends)
    assert wider.points == pytest.approx(way(boxes, *ends).points, abs=1e-6)


def test_steering_slides_along_a_wall_stops_at_it_and_enters_a_door():
    environment = environment_of([FLOOR, *wall_with_door(0.7)])
    points = np.array([(-3, 0.47, 0), (-3, 0.47, 0), (2, 0.3, 0), (-3, 4, 0)], float)
    slid = walls.slid(environment, points, np.array([1 - 1j, -1j, -1j, -1j]))
    assert slid == pytest.approx([1, 0, -1j, -1j], abs=0.1)
    track = [points[:1]]
    for _ in range(30):
        track.append(raised(walls.held_back(environment, track[-1], flat(track[-1]) - 0.05j)))
    assert all(later[0, 1] <= first[0, 1] + 1e-9 for first, later in pairwise(track))
    assert track[-1][0, 1] == pytest.approx(0.1 + BODY.radius, abs=0.05)


@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        ([FLOOR, FLOOR, (900, 900, 0, 1, 1, 1, 0)], r'spans 908 by 908 m.*"Box 2" reaches'),
        ([(0, 0, at, 150, 150, 0.1, 0) for at in range(9)], "cover more than"),
    ],
)
def test_a_set_beyond_a_limit_is_refused(boxes, message):
    with pytest.raises(MotionMatchingError, match=message):
        build_field(triangles_of(boxes), field_size(BODY), "Set")
