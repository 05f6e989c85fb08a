"""Export Take, judged by what Blender's importers and Khronos's validator read back."""

import json
import math
import os
import shutil
import subprocess

import bpy
import pytest
import rigify_human
from export_checks import (
    MILLIMETRE,
    add_rig,
    add_travel,
    both_formats,
    export_take,
    farthest,
    gltf_document,
    import_alone,
    key,
    observe,
    parent_to_empty,
    root_move,
    round_trip,
)
from mathutils import Matrix
from motion_matching.scene import actions
from motion_matching.scene.demo import character as demo

TARGETS = [("take.glb", "GODOT"), ("take.fbx", "UNITY"), ("take.fbx", "UNREAL")]
VALIDATE = """
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[2]));
require(process.argv[1]).validateBytes(bytes).then(r => console.log(JSON.stringify(r.issues)));
"""


def quaternius(shared):
    bpy.ops.import_scene.gltf(filepath=str(next(shared.glob("data/quaternius/*.gltf"))))
    rig = bpy.data.objects["Rig"]
    actions.assign(
        rig, next(each for each in bpy.data.actions if each.name.startswith("Walk_Loop"))
    )
    add_travel(rig)
    return rig


def red_robot(shared):
    bpy.ops.wm.open_mainfile(filepath=str(shared / "data/red_robot/red_robot.blend"))
    rig = bpy.data.objects["Armature"]
    # Nine vertices hang on this bone alone, and are left behind as the file stands.
    rig.data.bones["Cannon_TrackElevation"].use_deform = True
    actions.assign(rig, bpy.data.actions["Walk-cycle"])
    add_travel(rig)
    return rig


@pytest.mark.parametrize(("name", "engine"), [*TARGETS, ("take.gltf", "UNITY")])
def test_the_root_takes_over_the_objects_travel(scene, tmp_path, name, engine):
    add_travel(rig := add_rig(scene))
    actions.new_action("Another Take", rig)
    rig = round_trip(rig, tmp_path / name, engine)
    assert set(rig.data.bones.keys()) == {"root", "hips", "chest", "leg", "foot"}
    assert root_move(rig) == (0, -3, 0, 1)
    assert ["Stroll" in action.name for action in bpy.data.actions] == [True]
    assert [child.name for child in rig.children] == ["Rig Body"]
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(("bone", "axis", "sign"), [("base", 1, -1), ("hips", 2, 1)])
def test_the_root_takes_over_a_bones_travel(scene, tmp_path, bone, axis, sign):
    key(rig := add_rig(scene), f'pose.bones["{bone}"].location', axis, 2 * sign)
    assert root_move(round_trip(rig, tmp_path / "take.glb")) == (0, -2, 0, 0)


def test_a_take_in_place_leaves_the_root_still(scene, tmp_path):
    assert root_move(round_trip(add_rig(scene), tmp_path / "take.glb")) == (0, 0, 0, 0)


@pytest.mark.parametrize(("name", "engine"), TARGETS)
@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_scaled_and_rotated_rig_arrives_in_metres(scene, tmp_path, name, engine, unit):
    rig = add_rig(scene)
    scene.unit_settings.scale_length = unit
    lying = Matrix.Rotation(-math.pi / 2, 4, "X") @ Matrix.Scale(100, 4)
    rig.data.transform(lying)
    rig.children[0].data.transform(lying)
    rig.rotation_euler.x, rig.scale = math.pi / 2, (0.01 / unit,) * 3
    add_travel(rig)
    rig = round_trip(rig, tmp_path / name, engine)
    assert root_move(rig) == (0, -3, 0, 1)
    assert (rig.matrix_world @ rig.data.bones["hips"].head_local).z == pytest.approx(1, abs=1e-3)


@both_formats
def test_the_parts_under_an_anchor_share_one_skeleton(scene, tmp_path, name):
    anchor = parent_to_empty(scene, add_rig(scene, "Top"), add_rig(scene, "Trousers"))
    rig = round_trip(anchor, tmp_path / name)
    assert (len(rig.data.bones), len(rig.children)) == (5, 2)
    assert root_move(rig) == (0, -3, 0, 1)


def test_parts_that_move_differently_keep_their_own_bones(scene, tmp_path):
    parts = add_rig(scene, "One"), add_rig(scene, "Other")
    key(parts[1], 'pose.bones["foot"].location', 0, 0.5)
    anchor = parent_to_empty(scene, *parts)
    ((_, expected),) = observe([21])
    import_alone(export_take(anchor, tmp_path / "take.glb"))
    ((heads, vertices),) = observe([10])
    assert (heads["foot"] - heads["foot_2"]).length == pytest.approx(0.5, abs=MILLIMETRE)
    assert farthest(expected, vertices) < MILLIMETRE


def test_a_take_in_the_nla_plays_over_its_strip(scene, tmp_path):
    add_travel(rig := add_rig(scene))
    action = rig.animation_data.action
    actions.assign(rig, None)
    rig.animation_data.nla_tracks.new().strips.new("Stroll", 100, action)
    assert root_move(round_trip(rig, tmp_path / "take.glb", frames=(100, 110))) == (0, -3, 0, 1)


@both_formats
def test_props_modifiers_shape_keys_and_loose_vertices_come_along(scene, tmp_path, name):
    add_travel(rig := add_rig(scene))
    body = rig.children[0]
    body.vertex_groups["hips"].remove([1])
    body.modifiers.new("Mirror", "MIRROR")
    body.modifiers.move(1, 0)
    bpy.ops.mesh.primitive_cube_add(size=0.1, location=(0.3, 0, 0))
    prop = bpy.context.object
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", "leg"
    prop.shape_key_add(name="Basis")
    prop.shape_key_add(name="Dented").value = 0
    prop.data.shape_keys.key_blocks["Dented"].data[0].co.x = 0
    round_trip(rig, tmp_path / name)
    assert "Dented" in bpy.data.objects["Cube"].data.shape_keys.key_blocks


def test_a_bone_scaled_to_nothing_is_written(scene, tmp_path):
    rig = add_rig(scene)
    for axis in range(3):
        key(rig, 'pose.bones["leg"].scale', axis, -1)
    round_trip(rig, tmp_path / "take.glb")


def test_a_gltf_root_rests_unrotated_and_its_time_runs_at_the_true_rate(scene, tmp_path):
    scene.render.fps_base = 1.001
    document = gltf_document(export_take(add_rig(scene), tmp_path / "take.glb"))
    nodes = {node["name"]: node for node in document["nodes"]}
    for node in (nodes["Armature"], nodes["root"]):
        assert node.get("rotation", [0, 0, 0, 1]) == pytest.approx([0, 0, 0, 1], abs=1e-5)
        assert node.get("scale", [1, 1, 1]) == pytest.approx([1, 1, 1], abs=1e-5)
    (animation,) = document["animations"]
    times = [document["accessors"][sampler["input"]] for sampler in animation["samplers"]]
    assert animation["name"] == "Stroll"
    assert min(each["min"][0] for each in times) == 0
    assert max(each["max"][0] for each in times) == pytest.approx(10 / 29.97, abs=1e-5)


@pytest.mark.parametrize(("engine", "up", "centimetres"), [("UNITY", 1, 100), ("UNREAL", 2, 1)])
def test_an_fbx_root_rests_unrotated_in_the_engines_units(scene, tmp_path, engine, up, centimetres):
    from io_scene_fbx import parse_fbx

    def child(element, name):
        return next(each for each in element.elems if each.id == name)

    def properties(element):
        return {each.props[0]: each.props[4:] for each in child(element, b"Properties70").elems}

    top, _ = parse_fbx.parse(str(export_take(add_rig(scene), tmp_path / "take.fbx", engine=engine)))
    settings = properties(child(top, b"GlobalSettings"))
    assert settings[b"UpAxis"] == [up]
    assert settings[b"UnitScaleFactor"] == pytest.approx([centimetres])
    models = [each for each in child(top, b"Objects").elems if each.id == b"Model"]
    models = {each.props[1].split(b"\0")[0]: properties(each) for each in models}
    for model in (models[b"Armature"], models[b"root"]):
        assert model.get(b"Lcl Rotation", [0, 0, 0]) == pytest.approx([0, 0, 0], abs=1e-3)
        assert model.get(b"Lcl Scaling", [1, 1, 1]) == pytest.approx([1, 1, 1], abs=1e-5)
    assert models[b"hips"][b"Lcl Translation"][up] == pytest.approx(100 / centimetres)


@pytest.mark.slow
@both_formats
def test_quaternius_matches(shared, tmp_path, name):
    rig = round_trip(quaternius(shared), tmp_path / name)
    assert (len(rig.data.bones), root_move(rig)) == (53, (0, -3, 0, 1))


@pytest.mark.slow
def test_every_clip_exports_the_same_skeleton(shared, tmp_path):
    rig, skeletons = quaternius(shared), []
    for name in ("Walk_Loop", "Death01"):
        actions.assign(rig, next(each for each in bpy.data.actions if each.name.startswith(name)))
        nodes = gltf_document(export_take(rig, tmp_path / "clip.glb"))["nodes"]
        skeletons.append([(node["name"], node.get("children")) for node in nodes])
    assert skeletons[0] == skeletons[1]


def test_a_short_legged_characters_root_is_on_the_floor(scene, tmp_path):
    rig = add_rig(scene)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    bones["hips"].head.z = bones["leg"].head.z = 0.25
    bpy.ops.object.mode_set(mode="OBJECT")
    add_travel(rig)
    rig = round_trip(rig, tmp_path / "take.glb")
    assert set(rig.data.bones.keys()) == {"root", "hips", "chest", "leg", "foot"}
    assert root_move(rig) == (0, -3, 0, 1)
    assert (rig.matrix_world @ rig.data.bones["hips"].head_local).z == pytest.approx(0.25, abs=1e-3)


@both_formats
def test_ozz_matches_with_its_root_on_the_ground(shared, tmp_path, name):
    bpy.ops.import_scene.fbx(filepath=str(shared / "data/ozz/walk.fbx"))
    source = bpy.data.objects["Hips"]
    ends = observe(map(round, source.animation_data.action.frame_range))
    walked = ends[1][0]["Pelvis"] - ends[0][0]["Pelvis"]
    assert root_move(round_trip(source, tmp_path / name)) == (*walked.xy, 0, 0)


@both_formats
def test_red_robot_matches_without_its_ik_targets(shared, tmp_path, name):
    rig = round_trip(red_robot(shared), tmp_path / name)
    assert not {"L-LEGIK", "R-LEGORIENT", "CANNONTRACKER"} & set(rig.data.bones.keys())
    assert {"L-RearFoot", "R-RearFoot"} <= set(rig.data.bones.keys())


@pytest.mark.slow
@both_formats
def test_rigify_matches_as_one_tree_of_deforming_bones(scene, tmp_path, name):
    source, clips = rigify_human.build(scene)
    actions.assign(source, clips[1])
    deforming = {bone.name for bone in source.data.bones if bone.use_deform}
    rig = round_trip(source, tmp_path / name)
    assert set(rig.data.bones.keys()) == {"root", *deforming}
    assert [bone.name for bone in rig.data.bones["root"].children] == ["DEF-spine"]
    assert rig.data.bones["DEF-upper_arm.L"].parent.name == "DEF-shoulder.L"
    assert root_move(rig) == (0, -1.2 * 32 / 30, 0, 0)


@pytest.mark.parametrize(
    ("character", "name"),
    [
        ("demo", "take.gltf"),
        pytest.param(quaternius, "take.glb", marks=pytest.mark.slow),
        (red_robot, "take.glb"),
    ],
)
def test_khronos_validator_finds_no_errors(request, scene, tmp_path, character, name):
    if not (shutil.which("node") and os.environ.get("GLTF_VALIDATOR")):
        pytest.skip("needs node and gltf-validator; `python run.py test` sets them up")
    if character == "demo":
        rig = demo.add_demo_character(scene).armature
    else:
        rig = character(request.getfixturevalue("shared"))
    bpy.context.scene.render.fps_base = 1.001
    path = export_take(rig, tmp_path / name)
    command = ["node", "-e", VALIDATE, os.environ["GLTF_VALIDATOR"], path]
    issues = json.loads(subprocess.check_output(command))
    assert issues["numErrors"] == 0, [each for each in issues["messages"] if not each["severity"]]
