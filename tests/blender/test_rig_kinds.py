"""However an armature is built, placed or named, its clips give the same motion."""

import bpy
import numpy as np
import pytest
import rig_checks as check
import rig_variants as rigs
from import_checks import empty_file
from motion_matching import api
from motion_matching.core.ground import flat
from motion_matching.scene import actions
from rig_checks import MILLIMETRE
from rig_variants import LEG

pytestmark = pytest.mark.slow

JOINTS = ("hips", "head", "hand.L", "shin.L", "shin.R", "foot.L", "foot.R", "toe.R")


def joints(names=JOINTS):
    return lambda hero: check.bone_ends(hero)[0, [hero.pose.bones.find(name) for name in names]]


@pytest.fixture(scope="module")
def plain(add_on):
    """The joints of the unchanged rig in its take."""
    empty_file()
    return check.take(rigs.build(), check.add_bend(), joints())


def assert_same(points, plain, tolerance=3 * MILLIMETRE):
    assert points.shape == plain.shape
    assert np.linalg.norm(points - plain, axis=-1).max() < tolerance


def mix_rotation_modes(hero):
    modes = ("XYZ", "AXIS_ANGLE", "ZXY", "QUATERNION", "YZX")
    for index, bone in enumerate(hero.pose.bones):
        bone.rotation_mode = modes[index % len(modes)]


def connect(hero):
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in hero.data.edit_bones:
        if bone.name.startswith(("shin", "foot", "toe", "forearm", "hand")):
            bone.use_connect = True
    bpy.ops.object.mode_set(mode="OBJECT")


def unhinge(hero):
    for name in ("head", "upper_arm.L", "upper_arm.R", "thigh.L", "thigh.R"):
        hero.data.bones[name].use_inherit_rotation = False
    hero.data.bones["hips"].use_local_location = False


BUILDS = {
    "any bone axes": {"turn_axes": True},
    "mixed rotation modes": {"prepare": mix_rotation_modes},
    "connected bones": {"prepare": connect},
    "bones that do not inherit": {"prepare": unhinge},
    "no root bone": {"without": ("root",)},
    "several parentless bones": {"parents": {"hips": None, "spine": None}},
    "travel on the hips": {"clips": dict.fromkeys(rigs.CLIPS, "HIPS")},
    "travel on the object": {"clips": dict.fromkeys(rigs.CLIPS, "OBJECT")},
    "mixed travel": {"clips": {"Idle": "HIPS", "Walk": "NOWHERE", "Walk Left Wide": "OBJECT"}},
}


@pytest.mark.parametrize("kind", BUILDS)
def test_another_build_plays_the_same(plain, kind):
    hero = rigs.build(**BUILDS[kind])
    assert check.root_motion_gap(hero, bpy.data.actions["Walk Left Wide"], steps=6) < MILLIMETRE
    hero.location = hero.rotation_euler = 0, 0, 0
    actions.assign(hero, None)
    assert_same(check.take(hero, check.add_bend(), joints()), plain, 0.01)


@pytest.mark.parametrize("size", [0.01, 100])
@pytest.mark.parametrize("scaled", ["bones", "object"])
def test_scaled_rig_gives_the_scaled_take(plain, size, scaled):
    hero = rigs.build(size=size if scaled == "bones" else 1)
    hero.scale = [size if scaled == "object" else 1] * 3
    assert_same(check.take(hero, check.add_bend(size), joints()) / size, plain)


def test_unit_scale_changes_nothing(plain, scene):
    scene.unit_settings.scale_length = 0.01
    assert_same(check.take(rigs.build(size=100), check.add_bend(100), joints()) / 100, plain)


def test_scaled_root_bone_gives_the_scaled_take():
    # Gravity does not scale, so a giant leans more than the plain rig does.
    giant = check.take(rigs.build(size=2), check.add_bend(2), joints())
    empty_file()
    hero = rigs.build(dict.fromkeys(rigs.CLIPS, "HIPS"))
    hero.pose.bones["root"].scale = 2, 2, 2
    assert_same(check.take(hero, check.add_bend(2), joints()) / 2, giant / 2)


def test_rig_modelled_lying_down_under_a_turned_parent_gives_the_same_take(plain, scene):
    hero = rigs.build()
    tilt = rigs.Euler((1.2, 0.4, 2.0)).to_matrix().to_4x4()
    hero.data.transform(tilt.inverted())
    hero.parent = bpy.data.objects.new("Parent", None)
    scene.collection.objects.link(hero.parent)
    hero.parent.rotation_euler, hero.parent.scale = (0.3, 0, 1), (3, 3, 3)
    hero.matrix_basis = hero.parent.matrix_basis.inverted() @ tilt
    assert_same(check.take(hero, check.add_bend(), joints()), plain)


def test_names_that_say_nothing_give_the_same_take(plain):
    hero = rigs.build()
    names = {name: f'骨 "{index}"].\\x' for index, name in enumerate(rigs.REST)}
    rigs.rename_bones(hero, names.get)
    assert api.build_database(hero).feet == (names["foot.L"], names["foot.R"])
    assert_same(check.take(hero, check.add_bend(), joints([names[n] for n in JOINTS])), plain)


@pytest.mark.parametrize("scale", [(-1, 1, 1), (1, 1, 1.3), (1.2, 0.9, 1), (-1, -1.1, 1)])
def test_reflected_or_stretched_rig_follows_a_curve(scale):
    hero, curve = rigs.build(), check.add_bend()
    hero.scale = scale
    assert check.root_motion_gap(hero, bpy.data.actions["Walk"], steps=6) < MILLIMETRE
    points = check.take(hero, curve, joints(("hips", "toe.L", "toe.R", "foot.L", "foot.R")))
    assert abs(flat(points[-1, 0]) - check.curve_end(curve)) < 0.1
    if np.ptp(np.abs(scale)):
        assert any("Apply its scale" in text for text in api.build_database(hero).warnings)
    else:
        assert check.slide(points[:, 1:3], LEG) < 0.01
    assert (points[-1, 1:3, 0] > points[-1, 3:, 0]).all(), "the toes point along the curve"
    assert tuple(hero.scale) == pytest.approx(scale)


@pytest.mark.parametrize("travel", ["ROOT", "HIPS", "NOWHERE"])
def test_feet_that_are_ik_targets_are_found_and_planted(travel):
    hero = rigs.build_ik_rig({"Idle": "ROOT", "Walk": travel})
    info = api.build_database(hero)
    assert (info.feet, info.knees) == (("foot.L", "foot.R"), ("shin.L", "shin.R"))
    assert info.walk_speed == pytest.approx(rigs.WALK_SPEED, rel=0.02)
    assert info.mirrored and not info.warnings
    assert check.slide(check.take(hero, check.add_bend(), joints(("toe.L", "toe.R"))), LEG) < 0.01
    keyed = {curve.data_path for curve in actions.fcurves(hero.animation_data.action, hero)}
    assert not any("shin" in path or "thigh" in path for path in keyed)


def test_legs_without_feet_stand_on_the_ends_of_their_shins():
    hero = rigs.build(without=("foot.L", "foot.R", "toe.L", "toe.R"))
    info = api.build_database(hero)
    assert (info.feet, info.thighs) == (("shin.L", "shin.R"), ("thigh.L", "thigh.R"))
    assert info.leg_length == pytest.approx(LEG, abs=0.01)
    feet = check.take(hero, check.add_bend(), check.soles(check.built_for(hero)))
    assert check.slide(feet, LEG) < 0.01


@pytest.mark.parametrize("names", [("root", "foot.L", "foot.R"), ("a", "b", "c")])
@pytest.mark.parametrize("travel", [1.0, 0.0])
def test_root_and_two_feet_keyed_by_hand_follow_a_curve(names, travel):
    hero, curve = rigs.build_bare_rig(names, travel=travel), check.add_bend(0.7)
    info = api.build_database(hero)
    assert (info.feet, info.features) == (names[1:], 27)
    assert info.walk_speed == pytest.approx(1.0, abs=0.12)
    assert not any(clip.excluded for clip in info.clips)
    points = check.take(hero, curve, joints(names))
    assert abs(flat(points[-1, 0]) - check.curve_end(curve)) < 0.1
    assert points[:, 1:, 2].min() == pytest.approx(0.05, abs=0.01)


def test_single_bone_plays_with_root_motion():
    hero = rigs.add_armature({"Bone": (None, rigs.Euler((1.57, 0, 0)).to_matrix().to_4x4(), 1)})
    slide = rigs.key_by_hand(hero, "Slide", {"Bone": {1: (0, 0, 0), 21: (0.5, 0.1, 2)}})
    assert check.root_motion_gap(hero, slide) < MILLIMETRE
    with pytest.raises(api.MotionMatchingError, match='No feet were found on "Hero"'):
        api.build_database(hero)


@pytest.mark.every_version
@pytest.mark.parametrize("hidden", ["hide_viewport", "exclude"])
def test_constraint_rig_in_a_hidden_collection_is_sampled_in_motion(scene, hidden):
    hero, collection = rigs.build_ik_rig(), bpy.data.collections.new("Hidden")
    scene.collection.children.link(collection)
    collection.objects.link(hero)
    scene.collection.objects.unlink(hero)
    layer = bpy.context.view_layer.layer_collection.children[0]
    setattr(layer if hidden == "exclude" else collection, hidden, True)
    api.follow_curve(hero, check.add_bend())
    result = api.bake(hero)
    layer.exclude = collection.hide_viewport = False
    feet = check.played(hero, range(1, result.frame_end), joints(("toe.L", "toe.R")))
    assert check.slide(feet, LEG) < 0.01 and np.ptp(feet[..., 0]) > 3


@pytest.mark.every_version
@pytest.mark.parametrize("make", [rigs.build, rigs.build_ik_rig])
def test_linked_rig_with_an_override_bakes_as_a_local_one_does(tmp_path, make):
    hero = make()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"), copy=True)
    local = check.take(hero, check.add_bend(), joints())
    empty_file()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (there, here):
        here.objects, here.actions = ["Hero"], there.actions
    bpy.context.scene.collection.objects.link(here.objects[0])
    hero = here.objects[0].override_create(remap_local_usages=True)
    assert_same(check.take(hero, check.add_bend(), joints()), local, MILLIMETRE)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    reloaded = check.played(bpy.data.objects["Hero", None], range(1, len(local) + 1), joints())
    assert_same(reloaded, local, MILLIMETRE)


@pytest.mark.parametrize("make", [rigs.build, rigs.build_ik_rig])
@pytest.mark.parametrize(
    "travel", ["HIPS", pytest.param("OBJECT", marks=pytest.mark.every_version)]
)
def test_second_bake_after_a_reload_equals_the_first(tmp_path, make, travel):
    first = check.take(make(dict.fromkeys(rigs.CLIPS, travel)), check.add_bend(), joints())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    second = check.take(bpy.data.objects["Hero"], bpy.data.objects["Bend"], joints())
    assert_same(second, first, MILLIMETRE)
