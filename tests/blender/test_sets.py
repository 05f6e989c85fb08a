"""An environment through the public interface, measured in the evaluated scene."""

import box_sets
import bpy
import numpy as np
import pytest
import rig_variants
import set_checks
from mathutils import Vector
from motion_matching import api
from motion_matching.api import MotionMatchingError
from motion_matching.api.internal import pointing
from motion_matching.core.ground import raised
from motion_matching.core.jobs import finish
from motion_matching.scene.environment import meshes
from motion_matching.scene.inspection import walkable
from motion_matching.scene.previews import preview
from staging import frames_of, heads, hips

BLOCK = (0.1, -2, 0.5, 1, 1, 1, 0)
END = (0, -4, 0)


def new_collection(name):
    collection = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(collection)
    return collection


def add_box(collection, name, box):
    """With its origin in its middle."""
    shape = box_sets.triangles_of([(0, 0, 0, *box[3:])])
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(shape.points.tolist(), [], shape.corners.tolist())
    made = bpy.data.objects.new(name, mesh)
    made.location = box[:3]
    collection.objects.link(made)
    return made


@pytest.fixture
def room():
    collection = new_collection("Set")
    add_box(collection, "Floor", box_sets.FLOOR)
    return collection


@pytest.fixture
def hero(room):
    made = rig_variants.build({"Idle": "ROOT", "Walk": "ROOT"})
    api.set_environment(made, room)
    api.add_mark(made, None, END)
    return made


def read(hero):
    return finish(pointing.walker_job(hero)).environment


def is_free(hero, x, y):
    found = read(hero)
    return found.regions(np.array([x, y, 0.0])) == found.regions(np.array([6.0, 6, 0]))


def test_a_take_goes_round_a_block_and_the_cache_follows_its_edits(hero, room):
    block = add_box(room, "Block", BLOCK)
    result = api.bake(hero)
    track = hips(hero, frames_of(result)[::3])[0]
    assert result.report.warnings == ()
    assert box_sets.gaps_to(raised(track), BLOCK).min() > 0.35
    assert track[-1] == pytest.approx(-4j, abs=0.1)
    first = read(hero)
    assert read(hero) is first is walkable.area_of(hero)[0]
    block.location.x = 3
    assert is_free(hero, 0, -2)
    for vertex in block.data.vertices:
        vertex.co.y += 2
    block.data.update()
    assert is_free(hero, 3, -2)
    assert not is_free(hero, 3, 0)


def test_hidden_excluded_modified_and_instanced_meshes_count(hero, room, scene):
    inner = bpy.data.collections.new("Inner")
    room.children.link(inner)
    add_box(room, "Hidden", (-6, -2, *BLOCK[2:])).hide_set(True)
    add_box(room, "Disabled", (-4, -2, *BLOCK[2:])).hide_viewport = True
    excluded = add_box(inner, "Excluded", (-2, -2, *BLOCK[2:]))
    scene.view_layers[0].layer_collection.children["Set"].children["Inner"].exclude = True
    excluded.modifiers.new("Array", "ARRAY").relative_offset_displace = (0, -3, 0)
    asset = bpy.data.collections.new("Asset")
    add_box(asset, "Part", (0, 0, *BLOCK[2:]))
    for x in (2, 4):
        instance = bpy.data.objects.new("Instance", None)
        instance.instance_type, instance.instance_collection = "COLLECTION", asset
        instance.location, instance.hide_viewport = (x, -2, 0), x == 4
        room.objects.link(instance)
    text = bpy.data.objects.new("Sign", bpy.data.curves.new("Sign", "FONT"))
    text.data.body, text.data.align_x, text.data.extrude, text.location = (
        "I",
        "CENTER",
        1,
        (6, -2, 0),
    )
    room.objects.link(text)
    before = len(bpy.data.objects), len(bpy.data.scenes)
    places = [(-6, -2), (-4, -2), (-2, -2), (-2, -5), (2, -2), (4, -2), (6, -1.8)]
    assert [place for place in places if is_free(hero, *place)] == []
    assert is_free(hero, 0, 0)
    assert (len(bpy.data.objects), len(bpy.data.scenes)) == before
    excluded.location.y = 4
    assert is_free(hero, -2, -2)


def test_characters_and_cutters_are_no_obstacles(hero, room):
    add_box(room, "Body", (0, 0, 0.9, 0.5, 0.3, 1.8, 0)).parent = hero
    room.objects.link(hero)
    wall = add_box(room, "Wall", (0, -2, 1.4, 16, 0.2, 2.8, 0))
    cutter = add_box(room, "Cutter", (0, -2, 1, 1, 1, 2.2, 0))
    wall.modifiers.new("Door", "BOOLEAN").object = cutter
    assert all(is_free(hero, 0, y) for y in (0, -2, -4))
    wall.modifiers.clear()
    bpy.data.objects.remove(cutter)
    (warning,) = api.bake(hero).report.warnings
    assert 'short of a mark: "Wall" is in the way' in warning


def test_a_ground_is_the_floor_of_a_set_that_has_none(hero, room, scene):
    floor = room.objects["Floor"]
    room.objects.unlink(floor)
    scene.collection.objects.link(floor)
    with pytest.raises(MotionMatchingError, match='"Set" has no faces'):
        api.bake(hero)
    add_box(room, "Block", BLOCK)
    with pytest.raises(MotionMatchingError, match='"Set" has no floor'):
        api.bake(hero)
    api.set_ground(hero, floor)
    assert api.bake(hero).report.warnings == ()


def test_bad_environments_are_refused(hero, room, scene, monkeypatch):
    for value, message in (hero, "is not a collection"), (scene.collection, "scene's own"):
        with pytest.raises(MotionMatchingError, match=message):
            api.set_environment(hero, value)
    monkeypatch.setattr(meshes, "LARGEST_SET_TRIANGLES", 11)
    with pytest.raises(MotionMatchingError, match=r'12 triangles; the limit is 11\. "Floor"'):
        api.bake(hero)
    api.set_environment(hero, None)
    assert api.bake(hero).report.warnings == ()


def test_the_preview_follows_the_set_even_in_edit_mode(hero, room):
    def swerve():
        for _ in range(3):
            while preview.update() == 0:
                pass
        return np.abs(preview.preview_of(hero).draft.solved.route.position.real).max()

    api.start_preview(hero)
    assert swerve() < 0.01
    block = add_box(room, "Block", BLOCK)
    assert swerve() > 0.7
    draft = preview.preview_of(hero).draft
    bpy.context.scene.frame_set(20)
    assert swerve() > 0.7
    assert preview.preview_of(hero).draft is draft
    bpy.context.view_layer.objects.active = block
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.resize(value=(3, 1, 1))
    assert swerve() > 1.7
    bpy.ops.object.mode_set(mode="OBJECT")
    block.location.x = 4
    assert swerve() < 0.01


def test_a_beat_sits_on_its_own_chair_upstairs_or_says_why_not(hero, room):
    clips = api.add_starter_clips(hero)
    treads = [add_box(room, "Tread", box) for box in box_sets.flight(4, x=2, y=-1)]
    add_box(room, "Stage", (0, -4.12, 0.36, 6, 4, 0.72, 0))
    chair = add_box(room, "Chair", (-1.5, -4, 0.945, 0.45, 0.45, 0.45, 0))
    api.clear_marks(hero)
    api.add_beat(hero, clips["Sit Down"], place=chair, facing=(0, -1))
    result = api.bake(hero)
    assert [each for each in result.report.warnings if "way" in each or "steep" in each] == []
    seated = heads(hero, ["thigh.L", "thigh.R"], [result.frame_end]).mean(1)[0]
    assert seated == pytest.approx((-1.5, -4, 1.265), abs=0.05)
    assert heads(hero, ["toe.L"], [result.frame_end])[0, 0, 2] == pytest.approx(0.74, abs=0.04)
    bpy.data.batch_remove(treads)
    assert any(
        'its place: "Stage" is in the way' in each for each in api.bake(hero).report.warnings
    )


def test_live_play_walks_to_a_point_through_a_door_and_slides_along_the_wall(hero, room):
    wall = box_sets.wall_with_door(0.9, y=-1.5)
    for box in wall:
        add_box(room, "Wall", box)

    def play(seconds):
        track = []
        for _ in range(10 * seconds):
            api.step(0.1)
            track.append(hero.location[:])
        assert min(box_sets.gaps_to(np.array(track), box).min() for box in wall[:2]) > 0.25
        return np.array(track)

    api.set_motion_matching_enabled(hero, True)
    api.walk_to(hero, (0, -3, 0))
    assert play(9)[-1] == pytest.approx((0, -3, 0), abs=0.08)
    api.set_motion_matching_goal(hero, (-0.9, 0.9, 0))
    assert play(5)[-1, 0] < -3
    api.set_motion_matching_goal(hero, (0, 1.2, 0))
    assert np.ptp(play(4)[-10:], axis=0).max() < 0.05


def test_a_line_of_sight_passes_what_is_not_in_the_set(hero, room, scene):
    add_box(scene.collection, "Cloud", (3, 3, 5, 1, 1, 1, 0))
    add_box(room, "Landing", (3, 3, 2.4, 2, 2, 0.2, 0))
    point = pointing.point_in_set(hero, bpy.context, Vector((3, 3.1, 9)), Vector((0, 0, -1)))
    assert point == pytest.approx((3, 3.1, 2.5))


@pytest.mark.slow
@pytest.mark.parametrize(("character", "name"), [("quaternius", "stairs"), ("demo", "two_floors")])
def test_a_skinned_character_takes_one_tread_a_step(shared, character, name):
    hero, layout = set_checks.load_character(shared, character), set_checks.load_set(shared, name)
    result = set_checks.send_through(shared, hero, layout)
    figures = set_checks.measure(shared, hero, layout, result, every=3)
    assert result.report.warnings == ()
    assert figures["end_cm"] < 15 and 0.7 < figures["hips_above_end"] < 1.1
    assert figures["inside_max_cm"] <= 5
    assert max(figures["inside_share"], figures["hover_share"]) <= 0.02
    assert figures["treads_not_once"] == 0
    assert 1.3 <= figures["steps_per_s"] <= 2.2
    assert figures["knee_below_hip_cm"] > 0
    assert figures["stair_slide_cm_s"] <= 3
    assert figures["jolt_ratio"] <= 1.5


@pytest.mark.slow
def test_a_driven_character_slows_down_for_stairs(hero, room):
    for box in (*box_sets.flight(8, y=-2.5), (0, -6, 0.81, 1.4, 2.52, 1.62, 0)):
        add_box(room, "Tread", box)
    api.set_motion_matching_enabled(hero, True)
    api.set_motion_matching_goal(hero, (0, -1.3, 0))
    places = []
    for _ in range(18):
        api.step(0.5)
        places.append(hero.location[:])
    _, y, z = np.array(places).T
    speeds = -2 * np.diff(y)
    assert speeds[y[1:] > -2].max() > 1
    assert speeds[(y[1:] < -3.3) & (y[1:] > -4.5)] == pytest.approx(0.48, abs=0.08)
    assert z[-1] == pytest.approx(1.62, abs=0.02)
