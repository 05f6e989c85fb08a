"""Crowds that wander over an area or go through a set, measured in the evaluated scene."""

import box_sets
import bpy
import numpy as np
import pytest
import yardstick
from motion_matching import api
from motion_matching.core.arrays import runs
from motion_matching.core.ground import raised
from motion_matching.scene.clips import building
from retarget_checks import add_character
from set_checks import load_set
from staging import link, path

pytestmark = pytest.mark.slow

BLOCK = (0, 0, 0.5, 2, 2, 1, 0)
WALL = box_sets.wall_with_door(1.1, x=0)


def mesh_of(*boxes):
    shape, mesh = box_sets.triangles_of(boxes), bpy.data.meshes.new("Boxes")
    mesh.from_pydata(shape.points.tolist(), [], shape.corners.tolist())
    return link("Boxes", mesh)


def floor(width):
    return mesh_of((0, 0, -0.25, width, width, 0.5, 0))


def set_of(*boxes):
    collection = bpy.data.collections.new("Set")
    collection.objects.link(mesh_of(*boxes))
    return collection


def empty_at(x, y):
    made = link("Target")
    made.location = x, y, 0
    return made


def demo_character(scale=1.0):
    made = api.add_demo_character()
    bpy.data.batch_remove(made.children)
    made.scale = [scale] * 3
    return made


@pytest.fixture
def hero():
    return demo_character()


def tracks(members, advance, count):
    """The pelvises (count, members) as x + iy, after each call of `advance` with an index."""
    thighs, rows = [api.build_database(each).thighs for each in members], []
    for index in range(count):
        advance(index)
        bpy.context.view_layer.update()
        rows.append(
            [
                [each.matrix_world @ each.pose.bones[name].head for name in names]
                for each, names in zip(members, thighs, strict=True)
            ]
        )
    return np.mean(rows, axis=2) @ [1, 1j, 0]


def shown(members, results):
    """Ten times a second."""
    last = max(result.frame_end for result in results.values())
    return tracks(members, lambda at: bpy.context.scene.frame_set(1 + 3 * at), (last + 2) // 3)


def played(members, seconds):
    return tracks(members, lambda _: api.step(0.1), 10 * seconds)


def warnings_of(results):
    return [text for result in results.values() for text in result.report.warnings]


def radii_of(members):
    return np.array([building.latest(each).body_size.berth for each in members])


def least_room(members, track):
    radii, (first, second) = radii_of(members), np.triu_indices(len(members), 1)
    return (np.abs(track[:, first] - track[:, second]) - radii[first] - radii[second]).min()


def least_room_from(boxes, members, track):
    gaps = np.min([box_sets.gaps_to(raised(track.ravel()), box) for box in boxes], axis=0)
    return (gaps.reshape(track.shape) - radii_of(members)).min()


def speeds_of(track):
    return 10 * np.abs(np.diff(track, axis=0))


@pytest.mark.parametrize(
    "how", [pytest.param("play", marks=pytest.mark.every_version), "PLANNED", "LIVE"]
)
def test_two_models_walk_from_the_first_frame_and_keep_their_own_room(hero, scene, how):
    giant, scene.frame_end = demo_character(1.4), 180
    api.set_environment(hero, set_of(box_sets.FLOOR, BLOCK))
    members = api.add_crowd([hero, giant], 6, area=floor(12), seed=1)
    if how == "play":
        track = played(members, 6)
    else:
        results = api.bake_crowd(members, method=how)
        track = shown(members, results)
        assert warnings_of(results) == []
        assert {result.frame_end for result in results.values()} == {180}
    assert sorted(each.data == giant.data for each in members) == [False] * 3 + [True] * 3
    assert np.ptp(radii_of(members)) > 0.1
    assert speeds_of(track)[0].min() > 0.6
    assert least_room(members, track) > 0
    assert least_room_from([BLOCK], members, track) > 0
    assert np.abs([track.real, track.imag]).max() < 6


def test_a_seed_decides_the_baked_crowd(hero):
    area, found = floor(10), []
    for seed in (4, 4, 5):
        members = api.add_crowd(hero, 3, area=area, seed=seed)
        found.append(shown(members, api.bake_crowd(members, frame_end=60)))
    assert found[1] == pytest.approx(found[0], abs=1e-4)
    assert np.abs(found[2] - found[0]).max() > 1


@pytest.mark.parametrize(
    "how", ["together", "afterwards", pytest.param("shot", marks=pytest.mark.every_version), "play"]
)
def test_wanderers_keep_out_of_a_directed_characters_way(hero, scene, how):
    scene.frame_end = 240
    members = api.add_crowd(hero, 5, area=mesh_of((0, 0, -0.25, 10, 6, 0.5, 0)), seed=2)
    api.follow_curve(hero, path([(-6, 0, 0), (6, 0, 0)]))
    everyone = [hero, *members]
    if how == "play":
        hero.location.x = -6
        api.set_motion_matching_enabled(hero, True)
        track = played(everyone, 10)
    elif how == "afterwards":
        api.bake(hero)
        track = shown(everyone, api.bake_crowd(members))
    else:
        track = shown(everyone, api.bake_shot() if how == "shot" else api.bake_crowd(everyone))
    assert np.abs(track[30:, 0].imag).max() < 0.1
    assert least_room(everyone, track) > 0


@pytest.mark.every_version
def test_one_wanderer_is_baked_previewed_and_planned_again_on_a_slope(hero):
    area, settings = floor(12), hero.motion_matching
    area.rotation_euler.y = np.radians(-8)
    settings.goal, settings.area = "AREA", area
    result = api.bake(hero, frame_end=150)
    before = shown([hero], {hero: result})
    assert hero.location.z == pytest.approx(hero.location.x * np.tan(np.radians(8)), abs=0.03)
    assert speeds_of(before).mean() > 0.7
    settings.wander_seed += 1
    api.replan(hero, 40, 100)
    after = shown([hero], {hero: result})
    assert after[:10] == pytest.approx(before[:10], abs=1e-3)
    assert speeds_of(after).max() < 3
    api.start_preview(hero)
    assert speeds_of(shown([hero], {hero: result})).mean() > 0.7


def test_the_operator_takes_the_selected_characters_and_mesh(hero):
    other, area = demo_character(), floor(10)
    for each in (hero, other, area):
        each.select_set(True)
    bpy.context.view_layer.objects.active = hero
    assert bpy.ops.motion_matching.add_crowd(count=4) == {"FINISHED"}
    members = [each for each in bpy.data.objects if each.motion_matching.in_crowd]
    assert [each.motion_matching.area for each in members] == [area] * 4
    assert {each.data for each in members} == {hero.data, other.data}


def test_bad_areas_are_refused_and_change_nothing(hero):
    small, curve = floor(3), path([(0, 0, 0), (0, 5, 0)])
    wall, bare = mesh_of((0, 0, 1, 5, 0, 2, 0)), link("Bare", bpy.data.meshes.new("Bare"))
    before = bpy.data.objects.keys(), bpy.data.collections.keys()
    for options, reason in [
        ({"area": small}, "room for only"),
        ({"area": wall}, "no room to walk"),
        ({"area": bare}, "Bare"),
        ({"area": curve}, "not a mesh"),
        ({"area": small, "curves": curve}, "both curves and an area"),
    ]:
        with pytest.raises(api.MotionMatchingError, match=reason):
            api.add_crowd(hero, 20, **options)
    assert (bpy.data.objects.keys(), bpy.data.collections.keys()) == before


def test_a_member_outlives_its_partner_but_not_its_area(hero):
    members = api.add_crowd(hero, 4, area=(area := floor(10)))
    left = next(each for each in members if each.motion_matching.wander_partner)
    members.remove(left.motion_matching.wander_partner)
    bpy.data.objects.remove(left.motion_matching.wander_partner)
    assert speeds_of(shown([left], api.bake_crowd(members, frame_end=60))).mean() > 0.7
    bpy.data.objects.remove(area)
    with pytest.raises(api.MotionMatchingError, match="area"):
        api.bake_crowd(members)


def test_members_start_clear_of_a_prop_that_was_put_on_them(hero):
    api.set_environment(hero, room := set_of(box_sets.FLOOR))
    members = api.add_crowd(hero, 4, area=floor(12), seed=1)
    prop = (*members[0].location[:2], 0.5, 2, 2, 1, 0)
    room.objects.link(mesh_of(prop))
    results = api.bake_crowd(members, frame_end=90)
    track = shown(members, results)
    assert least_room_from([prop], members, track) > 0
    assert least_room(members, track) > 0
    assert warnings_of(results) == []


def test_two_crowds_with_one_seed_share_an_area(hero):
    area = floor(12)
    members = api.add_crowd(hero, 4, area=area) + api.add_crowd(hero, 4, area=area)
    results = api.bake_crowd(members, frame_end=90)
    assert least_room(members, shown(members, results)) > 0
    assert warnings_of(results) == []


@pytest.mark.every_version
def test_copies_of_a_hidden_original_show_but_for_its_spare_meshes():
    hero, area = api.add_demo_character(), floor(10)
    for each in (hero, *hero.children):
        each.hide_viewport = each.hide_render = True
    (member,) = api.add_crowd(hero, 1, area=area)
    assert not any(each.hide_viewport or each.hide_render for each in (member, *member.children))
    assert hero.hide_render
    floor(1).parent = hero
    (member,) = api.add_crowd(hero, 1, area=area)
    assert sorted(each.hide_render for each in member.children) == [False, True]


@pytest.mark.every_version
def test_directed_characters_take_turns_at_a_door_and_say_if_an_end_is_taken():
    room, cast = set_of(box_sets.FLOOR, *WALL), [demo_character() for _ in range(3)]
    for each, start, end in zip(cast, (3, -3, 5), (-4, 4, -4), strict=True):
        each.location.y = start
        api.set_environment(each, room)
        api.follow_target(each, empty_at(0, end))
    results = api.bake_shot()
    track = shown(cast, results)
    assert track[-1, :2] == pytest.approx([-4j, 4j], abs=0.15)
    assert least_room(cast, track) > 0
    (warning,) = warnings_of(results)
    assert "end out of place" in warning


def real_models(shared, name):
    """Three characters in one of the shared sets, and what its file holds."""
    mannequin = yardstick.load_library(shared, "quaternius")
    retargeted = add_character(shared, "rocketbox")
    clips = ("A1_Stand", "B1_StandToWalk", "B2_WalkToStand", "B3_Walk")
    api.import_clips([shared / f"data/accad/Male1_{clip}.bvh" for clip in clips], retargeted)
    layout = load_set(shared, name)
    api.set_environment(mannequin, set_of(*layout["boxes"]))
    return [mannequin, retargeted, api.add_demo_character()], layout


def hide_meshes():
    for each in bpy.data.objects:
        each.hide_viewport = each.type == "MESH"


def test_fifty_of_three_models_wander_over_a_plaza(shared):
    models, layout = real_models(shared, "plaza")
    members = api.add_crowd(models, 50, area=floor(30), seed=1)
    results = api.bake_crowd(members, frame_end=900)
    hide_meshes()
    track = shown(members, results)
    stands = [stop - start for own in speeds_of(track).T for start, stop in runs(own < 0.15)]
    assert not any("room" in text for text in warnings_of(results))
    assert least_room(members, track) > 0
    assert least_room_from(layout["boxes"][1:], members, track) > 0
    assert speeds_of(track)[0].min() > 0.5
    assert 10 < max(stands) < 50


def test_twenty_go_through_a_door_both_ways(shared):
    (models, layout), members = real_models(shared, "cafe"), []
    for start, end in (("from", "to"), ("to", "from")):
        models[0].location = layout[start]
        members += api.add_crowd(models, 10, target=empty_at(*layout[end][:2]), seed=1)
    results = api.bake_crowd(members)
    hide_meshes()
    track = shown(members, results)
    ends = np.repeat([complex(*layout[end][:2]) for end in ("to", "from")], 10)
    assert ((track[-1].imag > -2.1) == (ends.imag > -2.1)).all()
    assert np.abs(track[-1] - ends).max() < 6  # ten stand round a target in the room's corner
    assert not any("stop" in text for text in warnings_of(results))
