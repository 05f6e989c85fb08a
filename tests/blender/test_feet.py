"""Finding feet by the skin, planting many, and correcting what was assumed."""

import bpy
import numpy as np
import pytest
import rig_checks as check
import rig_variants as rigs
from creatures import creature
from import_checks import empty_file
from motion_matching import api
from motion_matching.core.ground import flat
from motion_matching.scene.rigs.editing import edit_bones

choose_feet = bpy.ops.motion_matching.choose_feet


def with_tails_up(animal):
    return animal.with_tails(np.add(animal.rig.rest[:, :3, 3], (0, 0, 0.3)))


def select(hero, *names):
    for bone in hero.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name in names


def assert_walks(hero):
    """Blender's own feet are still while on the floor, and all stand on it at the end."""
    built = check.built_for(hero)
    bones = [[built.rig.names[bone] for bone in leg.bones] for leg in built.body.legs]

    def ankles(armature):
        world = [
            [armature.matrix_world @ armature.pose.bones[n].matrix for n in leg] for leg in bones
        ]
        return built.body.joints(np.array(world))[:, 2]

    curve = check.add_bend(0.5)
    feet = check.take(hero, curve, ankles)
    assert abs(flat(feet[-1].mean(0)) - check.curve_end(curve)) < 0.1
    assert max(check.slide(feet[:, [leg]], 0.5) for leg in range(len(bones))) < 0.01
    assert np.ptp(feet[-5:], axis=0).max() < 0.002 and np.ptp(feet[-1, :, 2]) < 0.01


def test_six_legs_without_feet_or_true_tails_stand_on_their_skin():
    animal = with_tails_up(creature(3, paws=False, sprawl=0.3, unsteady=0.9))
    hero = rigs.add_creature(animal)
    info = api.build_database(hero)
    assert info.feet == animal.feet and not info.warnings
    assert_walks(hero)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [{"loose": True}, {"paws": False}, {"pairs": 4, "sprawl": 0.3}])
@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_an_exported_animal_is_found_again_and_walks(tmp_path, kind, suffix):
    animal, path = with_tails_up(creature(tail=True, **kind)), str(tmp_path / f"animal.{suffix}")
    rigs.add_creature(animal)
    if suffix == "glb":
        bpy.ops.export_scene.gltf(filepath=path)
    else:
        bpy.ops.export_scene.fbx(filepath=path, add_leaf_bones=False)
    empty_file()
    hero = api.import_clips([path])
    assert api.build_database(hero).feet == animal.feet
    assert_walks(hero)


def test_half_a_skin_with_a_mirror_modifier_gives_both_sides():
    animal = with_tails_up(creature(paws=False))
    hero = rigs.add_creature(animal)
    rigs.rename_bones(
        hero, lambda n: n[:-1] + {"a": ".L", "b": ".R"}[n[-1]] if n[-2:-1].isdigit() else n
    )
    (mesh,) = hero.children
    for group in mesh.vertex_groups:
        if group.name.endswith(".R"):
            group.remove(range(len(mesh.data.vertices)))
    mesh.modifiers.new("Mirror", "MIRROR")
    assert api.build_database(hero).feet == ("lower1.L", "lower1.R", "lower0.L", "lower0.R")


def test_rigid_parts_on_bones_count_as_skin(scene):
    animal = with_tails_up(creature(paws=False))
    hero = rigs.add_creature(animal)
    bpy.data.objects.remove(hero.children[0])
    for bone, name in enumerate(animal.rig.names[1:], 1):
        part = bpy.data.objects.new(name, bpy.data.meshes.new(name))
        part.data.from_pydata(animal.vertices[animal.owners == bone].tolist(), [], [])
        scene.collection.objects.link(part)
        part.parent, part.parent_type, part.parent_bone = hero, "BONE", name
        bpy.context.view_layer.update()
        part.matrix_world = hero.matrix_world
    info = api.build_database(hero)
    assert (info.feet, info.knees) == (animal.feet, animal.feet)


@pytest.fixture
def winged():
    """Two legs, and wings whose tips sweep along the floor."""
    return rigs.add_creature(creature(1, wings=0.0))


def test_assumed_feet_are_a_warning_until_they_are_kept(winged):
    info = api.build_database(winged)
    assert info.feet_doubt in info.warnings and "wing2a" in info.feet_doubt
    choose_feet(source="ASSUMED")
    kept = api.build_database(winged)
    assert kept.feet == info.feet and not kept.feet_doubt and not kept.warnings


def test_a_refusal_says_that_the_feet_were_assumed():
    hero = rigs.build_bare_rig(("a", "b", "c"))
    for action in list(bpy.data.actions):
        api.set_clip(hero, action, trim=(5, 7))
    with pytest.raises(api.MotionMatchingError, match=r"No clip can be used.*assumed to be b, c"):
        api.build_database(hero)


def test_the_next_best_feet_take_one_call():
    winged = rigs.add_creature(creature(1, wings=0.0), ["Walk"])
    api.set_clip(winged, "Walk", use=True)
    info = api.build_database(winged)
    choose_feet(source="NEXT_BEST")
    chosen = api.build_database(winged)
    assert set(chosen.feet) == set(info.next_best_feet) != set(info.feet)
    assert not chosen.feet_doubt
    with pytest.raises(RuntimeError, match="No other bones"):
        choose_feet(source="NEXT_BEST")


def test_selected_bones_become_the_feet_and_walk(winged):
    select(winged, "end0b", "end0a")
    choose_feet(source="SELECTED")
    assert api.build_database(winged).feet == ("end0a", "end0b")
    assert_walks(winged)


@pytest.mark.parametrize(
    ("bones", "cause"), [((), "No bone is selected"), (("lower0a", "end0a"), "hangs from")]
)
def test_a_selection_that_is_no_set_of_feet_is_refused_and_changes_nothing(winged, bones, cause):
    choose_feet(source="ASSUMED")
    before = [foot.bone for foot in winged.motion_matching.feet]
    select(winged, *bones)
    with pytest.raises(RuntimeError, match=cause):
        choose_feet(source="SELECTED")
    assert [foot.bone for foot in winged.motion_matching.feet] == before


@pytest.mark.slow
@pytest.mark.parametrize("shortened", [1, 0.5])
def test_leaf_bones_at_made_up_tails_are_no_toes(shared, tmp_path, scene, shortened):
    bpy.ops.import_scene.gltf(filepath=str(shared / "data/characters/platformer_robot.glb"))
    (rig,) = (each for each in scene.objects if each.pose)
    with edit_bones(rig, scene) as bones:
        for bone in (bone for bone in bones if not bone.children):
            bone.length *= shortened
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "robot.fbx"), add_leaf_bones=True)
    empty_file()
    hero = api.import_clips([tmp_path / "robot.fbx"])
    info = api.build_database(hero)
    assert not next(clip for clip in info.clips if clip.name.endswith("walk")).excluded
    api.follow_curve(hero, check.add_bend(0.5))
    result = api.bake(hero)
    assert result.report.slide_cm_s < 5
    scene = bpy.context.scene
    scene.frame_set(result.frame_end)
    ankles = [(hero.matrix_world @ hero.pose.bones[foot].head).z for foot in info.feet]
    assert max(ankles) < 0.25
