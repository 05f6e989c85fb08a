import bpy
import numpy as np
import pytest
from motion_matching import api
from motion_matching.api import crowds
from motion_matching.core.limits import LARGEST_CROWD
from motion_matching.scene.clips import building

pytestmark = pytest.mark.slow

EASTWARDS = (-10, 0), (10, 0)
CROSSINGS = {"head on": ((10, 0), (-10, 0)), "at right angles": ((0, -10), (0, 10))}


@pytest.fixture
def hero():
    return api.add_demo_character()


def linked(name, data=None, location=(0, 0, 0)):
    made = bpy.data.objects.new(name, data)
    made.location = location
    bpy.context.scene.collection.objects.link(made)
    return made


def line(*corners):
    data = bpy.data.curves.new("Line", "CURVE")
    spline = data.splines.new("POLY")
    spline.points.add(len(corners) - 1)
    for point, corner in zip(spline.points, corners, strict=True):
        point.co = (*corner, 0, 1)
    return linked("Line", data)


def without_skin(hero):
    bpy.data.batch_remove(hero.children)
    return hero


def pelvises(members):
    bpy.context.view_layer.update()
    return np.array(
        [complex(*(own.matrix_world @ own.pose.bones["hips"].head)[:2]) for own in members]
    )


def played(members, seconds):
    track = []
    for _ in range(round(seconds * 10)):
        api.step(0.1)
        track.append(pelvises(members))
    return np.array(track)


def baked(members, **options):
    results, track = crowds.bake_crowd(members, **options), []
    for frame in range(1, max(own.frame_end for own in results.values()) + 1, 3):
        bpy.context.scene.frame_set(frame)
        track.append(pelvises(members))
    return np.array(track)


def narrowest_gap(track):
    first, second = np.triu_indices(track.shape[1], 1)
    return np.abs(track[:, first] - track[:, second]).min()


def contents():
    names = ("objects", "actions", "collections", "meshes", "armatures")
    assigned = [own.animation_data and own.animation_data.action for own in bpy.data.objects]
    return [getattr(bpy.data, name).keys() for name in names], assigned


@pytest.mark.parametrize("how", ["play", "bake"])
@pytest.mark.parametrize("crossing", CROSSINGS)
def test_two_groups_of_25_cross_without_touching_and_all_arrive(hero, crossing, how):
    ways, without = (EASTWARDS, CROSSINGS[crossing]), without_skin(hero)
    members = [
        member
        for seed, way in enumerate(ways)
        for member in crowds.add_crowd(without, 25, curves=line(*way), seed=seed)
    ]
    track = played(members, 19) if how == "play" else baked(members)
    assert narrowest_gap(track) > 0.35
    assert np.abs(track[-1] - track[-3]).max() < 0.05
    for (start, end), own in zip(ways, (track[:, :25], track[:, 25:]), strict=True):
        way = complex(*end) - complex(*start)
        assert ((own[-1] - own[0]) / way).real.min() > 0.5
        assert ((own[-1] - complex(*start)) / way).real.max() == pytest.approx(1, abs=0.03)


@pytest.mark.every_version
@pytest.mark.parametrize("how", ["play", "bake"])
def test_a_crowd_follows_a_moving_target_and_gathers_round_it(hero, how):
    target = linked("Target")
    for frame, place in ((1, (5, 0, 0)), (90, (5, 3, 0))):
        target.location = place
        target.keyframe_insert("location", frame=frame)
    members = crowds.add_crowd(without_skin(hero), 6, target=target)
    if how == "play":
        bpy.context.scene.frame_set(1)
        track = played(members, 2)
        bpy.context.scene.frame_set(90)
        track = np.concatenate([track, played(members, 7)])
    else:
        track = baked(members)
    round_it = track[-1] - (5 + 3j)
    assert narrowest_gap(track) > 0.35
    assert 0.6 < np.abs(round_it).min() < np.abs(round_it).max() < 3
    assert abs(round_it.mean()) < 0.7


def test_chasers_that_meet_head_on_swerve_in_live_play(hero):
    members = crowds.add_crowd(without_skin(hero), 6, target=linked("East", location=(8, 0, 0)))
    hero.location.x = 8
    members += crowds.add_crowd(hero, 6, target=linked("West"))
    track = played(members, 11)
    assert narrowest_gap(track) > 0.35
    assert np.abs(track[-1] - track[0] - np.repeat([8, -8], 6)).max() < 0.6


def test_crowds_of_different_builds_steer_round_each_other_in_live_play(hero):
    members = crowds.add_crowd(without_skin(hero), 2, curves=line((-4, 0), (4, 0)), width=0)
    hero.motion_matching.foot_position = 1.5
    members += crowds.add_crowd(hero, 2, curves=line((4, 0), (-4, 0)), width=0)
    track = played(members, 6)
    assert building.latest(members[0]) is not building.latest(members[-1])
    assert track[-1, :2].real.min() > track[-1, 2:].real.max()
    assert narrowest_gap(track) > 0.35


@pytest.mark.every_version
def test_members_share_meshes_and_a_database_but_are_deformed_by_their_own_bones(hero):
    (skin,), before = hero.children, contents()[0]
    members = crowds.add_crowd(hero, 3, curves=line(*EASTWARDS))
    api.step(0.1)
    (collection,) = members[0].users_collection
    assert set(collection.objects) == {*members, *(own.children[0] for own in members)}
    assert contents()[0][3:] == before[3:]
    for member in members:
        assert member.children[0].data == skin.data
        assert member.children[0].modifiers[0].object == member
        assert building.latest(member) is building.latest(hero)
    assert not api.is_motion_matching_enabled(hero)


def test_a_seed_decides_the_crowd_and_nobody_walks_in_step(hero):
    curve = line(*EASTWARDS)
    first, again, other = (crowds.add_crowd(hero, 6, curves=curve, seed=s) for s in (4, 4, 5))
    assert pelvises(first) == pytest.approx(pelvises(again))
    assert np.abs(pelvises(first) - pelvises(other)).max() > 0.1
    bpy.data.batch_remove(again + other)
    track = played(first, 3)
    swings = [own.pose.bones["thigh.L"].matrix_basis.to_euler().x for own in first]
    assert np.ptp(swings) > 0.3
    assert np.ptp(np.abs(track[-1] - track[-10])) > 0.08


def test_members_take_up_another_curve_in_mid_play_without_a_jump(hero):
    members = crowds.add_crowd(without_skin(hero), 4, curves=line((0, 0), (20, 0)))
    before, northwards = played(members, 3), line((5, 0), (5, 8))
    for member in members:
        api.follow_curve(member, northwards)
    track = np.concatenate([before, played(members, 9)])
    assert np.abs(np.diff(track, axis=0)).max() < 0.25
    assert narrowest_gap(track) > 0.35
    assert np.abs(track[-1] - (5 + 8j)).max() < 2.5


@pytest.mark.parametrize("method", ["PLANNED", "LIVE"])
def test_a_crowd_gives_way_to_a_character_baked_with_it(hero, method):
    members = crowds.add_crowd(without_skin(hero), 3, curves=line((-5, 0), (5, 0)), width=0)
    api.follow_curve(hero, line((5, 0), (-5, 0)))
    track = baked([hero, *members], method=method)
    assert np.abs(track[:, 0].imag).max() < 0.08
    assert narrowest_gap(track) > 0.35


@pytest.mark.every_version
def test_closing_either_job_near_its_end_leaves_the_file_as_it_was(hero):
    curve = line((0, 0), (4, 0))
    members = crowds.add_crowd(hero, 3, curves=curve)
    before = contents()
    for job in (crowds.add_crowd_job(hero, 40, curves=curve), crowds.bake_crowd_job(members)):
        shares = [0.0]
        while shares[-1] < 0.8:
            shares.append(next(job).share)
        assert contents() != before
        job.close()
        assert shares == sorted(shares)
        assert contents() == before


def test_bad_requests_are_refused_and_change_nothing(hero):
    curve = line(*EASTWARDS)
    api.set_motion_matching_goal(hero, (0, 0, 0))
    before = contents()
    for count, options, reason in [
        (LARGEST_CROWD + 1, {"curves": curve}, "the limit is"),
        (0, {"curves": curve}, "count"),
        (2.5, {"curves": curve}, "count"),
        (3, {}, "nowhere to go"),
        (3, {"curves": curve, "target": curve}, "both"),
        (3, {"curves": [curve, hero]}, "not a curve"),
        (3, {"curves": curve, "speed": float("nan")}, "speed"),
        (3, {"curves": curve, "seed": -1}, "seed"),
    ]:
        with pytest.raises(api.MotionMatchingError, match=reason):
            next(crowds.add_crowd_job(hero, count, **options))
    for anchors, reason in [([], "empty"), ([hero] * 2001, "the limit"), ([curve], "no armature")]:
        with pytest.raises(api.MotionMatchingError, match=reason):
            crowds.bake_crowd(anchors)
    assert contents() == before
