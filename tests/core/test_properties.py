"""Seeded properties of the mathematics, each against an independent formula."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from motion_matching.core import quat, spring
from motion_matching.core.arrays import median, percentile
from motion_matching.core.clips.features import FeatureSchema
from motion_matching.core.clips.glitches import off_median
from motion_matching.core.clips.search import Index, Query
from motion_matching.core.ground import GroundTransform, to_character, to_world, unwrapped
from motion_matching.core.rigs.matrices import absolute, moved, relative
from motion_matching.core.rigs.rig import compose
from motion_matching.core.smoothing import around, blur, fit
from numpy.testing import assert_allclose

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def numbers(low, high):
    return st.floats(low, high, allow_subnormal=False)


def arrays(element, length):
    return st.lists(element, min_size=length, max_size=length).map(np.array)


def z_matrix(yaw):
    return rodrigues(np.array([0, 0, yaw]))


def rodrigues(vector):
    x, y, z = vector
    skew, angle = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]), np.linalg.norm(vector)
    return (
        np.eye(3)
        + np.sinc(angle / np.pi) * skew
        + np.sinc(angle / (2 * np.pi)) ** 2 / 2 * skew @ skew
    )


def same_rotation(a, b):
    return np.allclose(quat.to_matrix(a), quat.to_matrix(b), atol=1e-6)


# Quarter and half turns are where conversions break, so they come up often.
angles = numbers(-7, 7) | st.sampled_from([0, np.pi / 2, -np.pi / 2, np.pi, -np.pi]).map(float)
turns, points = arrays(angles, 3), arrays(numbers(-50, 50), 3)
rotations = turns.map(quat.from_rotation_vector)
orders = st.sampled_from(["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
places = st.builds(lambda p, yaw: GroundTransform(p[0] + 1j * p[1], np.array(yaw)), points, angles)
halflives, durations, amounts = numbers(0.02, 2), numbers(0, 2), numbers(-10, 10)
seeds = st.integers(0, 2**32 - 1)


@seeded
@given(turns, points)
def test_a_quaternion_rotates_as_rodrigues_formula_does(turn, point):
    rotated = quat.rotate(quat.from_rotation_vector(turn), point)
    assert_allclose(rotated, rodrigues(turn) @ point, atol=1e-6)


@seeded
@given(turns, turns)
def test_a_product_of_quaternions_is_the_product_of_their_matrices(a, b):
    product = quat.multiply(quat.from_rotation_vector(a), quat.from_rotation_vector(b))
    assert_allclose(quat.to_matrix(product), rodrigues(a) @ rodrigues(b), atol=1e-7)


@seeded
@given(rotations)
def test_an_inverse_undoes_its_rotation(q):
    assert_allclose(quat.multiply(q, quat.inverse(q)), [1, 0, 0, 0], atol=1e-7)


@seeded
@given(rotations, arrays(numbers(0.01, 100), 3))
def test_a_rotation_is_recovered_from_its_scaled_matrix(q, scale):
    assert same_rotation(quat.from_matrix(quat.to_matrix(q) * scale), q)


@seeded
@given(rotations)
def test_a_rotation_vector_goes_the_short_way_round(q):
    vector = quat.to_rotation_vector(q)
    assert np.linalg.norm(vector) <= np.pi + 1e-7
    assert_allclose(rodrigues(vector), quat.to_matrix(q), atol=1e-6)


@seeded
@given(turns, orders)
def test_eulers_apply_in_their_order_and_survive_gimbal_lock(euler, order):
    first, second, third = (rodrigues(euler * np.eye(3)["XYZ".index(axis)]) for axis in order)
    q = quat.from_euler(euler, order)
    assert_allclose(quat.to_matrix(q), third @ second @ first, atol=1e-7)
    assert same_rotation(quat.from_euler(quat.to_euler(q, order), order), q)


@seeded
@given(arrays(numbers(-1, 1), 3), orders, st.integers(0, 2))
def test_eulers_of_a_steady_spin_never_jump(start, order, axis):
    euler = start + np.linspace(0, 13, 120)[:, None] * np.eye(3)[axis]
    assert_allclose(
        quat.to_continuous_euler(quat.from_euler(euler, order), order), euler, atol=1e-4
    )


@seeded
@given(seeds)
def test_continuous_quaternions_are_the_same_rotations_with_no_flip(seed):
    q = quat.normalize(np.random.default_rng(seed).normal(size=(20, 3, 4)))
    smooth = quat.continuous(q)
    assert same_rotation(smooth, q)
    assert ((smooth[1:] * smooth[:-1]).sum(-1) >= 0).all()


@seeded
@given(angles, arrays(numbers(-2, 2), 2))
def test_yaw_is_the_twist_on_the_world_side_of_any_tilt(yaw, tilt):
    q = quat.from_matrix(z_matrix(yaw) @ rodrigues(np.append(tilt, 0)))
    assert_allclose(z_matrix(quat.yaw_of(q)), z_matrix(yaw), atol=1e-6)


@seeded
@given(points, points)
def test_the_rotation_between_two_directions_takes_one_to_the_other(a, b):
    assume(min(np.linalg.norm(a), np.linalg.norm(b)) > 0.01)
    start, end = a / np.linalg.norm(a), b / np.linalg.norm(b)
    assume(start @ end > -0.999)
    assert_allclose(quat.rotate(quat.between(a, b), start), end, atol=1e-6)


def test_a_zero_quaternion_is_the_identity():
    assert_allclose(quat.normalize(np.array([[0.0, 0, 0, 0], [0, 2, 0, 0]])), np.eye(4)[:2])


@seeded
@given(places, places)
def test_ground_transforms_compose_as_their_matrices_do(a, b):
    assert_allclose(a.matrix()[:3, :3], z_matrix(a.yaw), atol=1e-9)
    assert_allclose(a.then(b).matrix(), a.matrix() @ b.matrix(), atol=1e-9)
    assert_allclose(a.towards(b).matrix(), np.linalg.inv(a.matrix()) @ b.matrix(), atol=1e-9)
    assert_allclose(a.inverse().matrix(), np.linalg.inv(a.matrix()), atol=1e-9)


@seeded
@given(places, st.integers(-6, 12))
def test_a_repeated_move_is_a_power_of_its_matrix(move, count):
    expected = np.linalg.matrix_power(move.matrix(), count)
    assert_allclose(move.repeated(count).matrix(), expected, atol=1e-7)


@seeded
@given(places)
def test_two_halves_of_a_move_make_the_whole(move):
    assume(abs(move.yaw) < 3.1)
    half = move.repeated(0.5)
    assert_allclose(half.then(half).matrix(), move.matrix(), atol=1e-7)


@seeded
@given(places, points)
def test_points_go_to_the_world_and_back(root, point):
    world = to_world(point, root)
    assert_allclose(world, (root.matrix() @ np.append(point, 1))[:3], atol=1e-9)
    assert_allclose(to_character(world, root), point, atol=1e-9)


@seeded
@given(amounts, amounts, halflives, durations, durations)
def test_a_spring_ends_alike_however_the_time_is_divided(offset, velocity, halflife, a, b):
    in_two = spring.decay(*spring.decay(offset, velocity, halflife, a), halflife, b)
    assert_allclose(in_two, spring.decay(offset, velocity, halflife, a + b), atol=1e-8)


@seeded
@given(numbers(0.1, 10), halflives)
def test_a_spring_at_rest_halves_in_its_halflife_and_never_overshoots(offset, halflife):
    offsets, _ = spring.decay(offset, 0.0, halflife, halflife * np.arange(20))
    assert_allclose(offsets[:2], [offset, offset / 2])
    assert (np.diff(offsets) < 0).all()
    assert 0 < offsets[-1] < 1e-9 * offset


@seeded
@given(amounts, amounts, halflives, durations)
def test_a_springs_velocity_is_its_offsets_derivative(offset, velocity, halflife, time):
    offsets, velocities = spring.decay(
        offset, velocity, halflife, time + np.array([-1e-6, 0, 1e-6])
    )
    assert_allclose((offsets[2] - offsets[0]) / 2e-6, velocities[1], atol=1e-4)


@seeded
@given(amounts, amounts, halflives, durations)
def test_a_lags_distance_is_the_sum_of_its_velocities(velocity, goal, halflife, time):
    middles = (np.arange(5000) + 0.5) * time / 5000
    distance = (goal + (velocity - goal) * 0.5 ** (middles / halflife)).mean() * time
    assert_allclose(spring.lag_distance(velocity, goal, halflife, time), distance, atol=1e-4)


@seeded
@given(st.integers(1, 100) | st.sampled_from([31, 32, 33, 34, 64, 65]), seeds, st.booleans())
def test_fit_equals_a_dense_least_squares_solve(frames, seed, is_complex):
    random = np.random.default_rng(seed)
    values, steps = random.normal(size=(frames, 2)), random.normal(size=(frames - 1, 2))
    if is_complex:
        values, steps = values + 1j * values[::-1], steps * (1 - 2j)
    weights = [10 ** random.uniform(-2, 3, (max(frames - order, 0), 2)) for order in range(3)]
    weights[1] *= random.random(weights[1].shape) < 0.5
    curve = fit(values, weights[0], steps=steps, step_weights=weights[1], stiffness=weights[2])
    equations = np.vstack([np.diff(np.eye(frames), order, axis=0) for order in range(3)])
    wanted, scales = np.vstack([values, steps, 0 * weights[2]]), np.sqrt(np.vstack(weights))
    assert np.iscomplexobj(curve) == is_complex
    for column, scale in enumerate(scales.T):
        dense = np.linalg.lstsq(equations * scale[:, None], wanted[:, column] * scale, rcond=None)
        assert_allclose(curve[:, column], dense[0], atol=1e-6)


@seeded
@given(seeds, st.integers(1, 400), st.sampled_from([2, 4]), numbers(0.05, 1))
def test_search_finds_the_cheapest_row_of_a_float64_brute_force(seed, count, legs, pose_weight):
    schema, width = FeatureSchema(legs), {2: 27, 4: 39}[legs]
    random = np.random.default_rng(seed)
    features = random.normal(size=(count, width)).astype(np.float32)
    bias, penalties = random.random(count, np.float32) * 3, random.random((count, 2), np.float32)
    rows = np.sort(random.permutation(count)[: count // 2 + 1])
    wanted = random.normal(size=(6, width)).astype(np.float32)
    query = Query(wanted, np.full(6, pose_weight), random.random((6, 2)) * 10)
    best = Index(schema, rows, features, bias, penalties).best(query)

    weights = np.where(np.arange(width) < width - 12, pose_weight, 1.0)
    costs = (features.astype(float) - wanted[:, None]) ** 2 @ weights
    costs += bias + query.penalty_weights @ penalties.T
    assert set(best) <= set(rows)
    assert_allclose(costs[range(6), best], costs[:, rows].min(1), atol=1e-4)
    found = query.costs(schema, features[best], bias[best], penalties[best])
    assert_allclose(found, costs[range(6), best], rtol=1e-5)


def test_many_quaternions_give_what_each_gives_alone():
    many, other = quat.normalize(np.random.default_rng(0).normal(size=(2, 200, 4)))
    for b in (other, other[0], many):
        alone = list(map(quat.multiply, many, np.broadcast_to(b, many.shape)))
        assert_allclose(quat.multiply(many, b), alone, atol=1e-12)
    assert_allclose(quat.to_affine(many)[:, :3, :3], list(map(quat.to_matrix, many)), atol=1e-12)


@pytest.mark.parametrize("leading", [(), (0,), (3,), (2, 50)])
def test_a_trees_matrices_are_the_products_down_its_branches(leading):
    parents, random = np.array([-1, 0, 0, 1, -1, 2, 4, 6, 1]), np.random.default_rng(0)

    def matrices(*shape):
        rotation = quat.normalize(random.normal(size=(*shape, 4)))
        return compose(random.normal(size=(*shape, 3)), rotation, 0.5 + random.random((*shape, 3)))

    local, rest = matrices(*leading, len(parents)), matrices(len(parents))
    expected = rest @ local
    for bone in np.flatnonzero(parents >= 0):
        expected[..., bone, :, :] = expected[..., parents[bone], :, :] @ expected[..., bone, :, :]
    assert_allclose(absolute(local, parents, rest), expected, atol=1e-10)
    assert_allclose(absolute(rest @ local, parents), expected, atol=1e-10)
    assert_allclose(relative(expected, parents), rest @ local, atol=1e-10)
    if len(leading) == 1:
        moves = matrices(*leading)
        assert_allclose(moved(moves, local), moves[:, None] @ local, atol=1e-12)


@pytest.mark.parametrize("frames", [1, 2, 3, 4, 7, 40])
def test_the_quick_array_operations_equal_numpys(frames):
    values = 4 * np.random.default_rng(frames).normal(size=(frames, 2, 3))
    for percent in (0, 12, 75, 100):
        assert_allclose(percentile(values, percent), np.percentile(values, percent, axis=0))
    assert_allclose(median(values), np.median(values, axis=0))
    assert_allclose(unwrapped(values[:, 0, 0]), np.unwrap(values[:, 0, 0]))

    def windows(reach, mode, **options):
        padded = np.pad(values, [(reach, reach), (0, 0), (0, 0)], mode, **options)
        return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0)

    assert_allclose(around(values, 3), windows(3, "edge"))
    kernel = np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2)
    extended = windows(6, "reflect", reflect_type="odd") @ kernel / kernel.sum()
    assert_allclose(blur(np.asfortranarray(values), 2, extend=True), extended)
    if frames > 2:
        assert_allclose(off_median(values), values - np.median(windows(2, "reflect"), axis=-1))
