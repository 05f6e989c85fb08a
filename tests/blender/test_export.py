"""Export Take, judged by what Blender's importers and Khronos's validator read back."""

import json
import math
import os
import shutil
import struct
import subprocess

import bpy
import numpy as np
import pytest
import rigify_human
from mathutils import Matrix
from mathutils.kdtree import KDTree
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.jobs import at_once
from motion_matching.scene import actions
from motion_matching.scene.demo import character as demo
from motion_matching.scene.export.take import export_take_job

export_take = at_once(export_take_job)

MILLIMETRE = 1e-3
TARGETS = [("take.glb", "GODOT"), ("take.fbx", "UNITY"), ("take.fbx", "UNREAL")]
both_formats = pytest.mark.parametrize("name", ["take.glb", "take.fbx"])
VALIDATE = """
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[2]));
require(process.argv[1]).validateBytes(bytes).then(r => console.log(JSON.stringify(r.issues)));
"""


def add_rig(scene, name="Rig"):
    """A figure 1.6 m tall that sways in place on frames 11 to 21, with a skinned triangle."""
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, parent, head, tail in [
        ("base", None, (0, 0, 0), (0, 0.3, 0)),
        ("hips", "base", (0, 0, 1), (0, 0, 1.3)),
        ("chest", "hips", (0, 0, 1.3), (0, 0, 1.6)),
        ("leg", "hips", (0.1, 0, 1), (0.1, 0, 0.1)),
        ("foot", "leg", (0.1, 0, 0.1), (0.1, -0.2, 0)),
    ]:
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.parent = head, tail, parent and rig.data.edit_bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    corners = [(0.2, 0, 1.5), (0, 0.1, 1), (0.1, -0.1, 0.1)]
    mesh = bpy.data.objects.new(f"{name} Body", bpy.data.meshes.new("Body"))
    mesh.data.from_pydata(corners, [], [(0, 1, 2)])
    for vertex, bone_name in enumerate(("chest", "hips", "foot")):
        mesh.vertex_groups.new(name=bone_name).add([vertex], 1, "REPLACE")
    mesh.modifiers.new("Armature", "ARMATURE").object = mesh.parent = rig
    scene.collection.objects.link(mesh)
    actions.assign(rig, actions.new_action("Stroll", rig))
    key(rig, 'pose.bones["leg"].rotation_quaternion', 1, 0.4)
    key(rig, 'pose.bones["chest"].location', 0, 0.05)
    key(rig, 'pose.bones["hips"].location', 1, -0.08)
    return rig


def key(owner, path, index, change):
    """Move a channel steadily from its present value, over the action's range."""
    action = owner.animation_data.action
    frames = np.array(action.frame_range if len(actions.fcurves(action, owner)) else (11, 21))
    start = owner.path_resolve(path)[index]
    actions.write_curve(action, owner, path, index, frames, start + np.array([0, change]))


def add_travel(owner):
    """Three metres towards -Y, and a radian to the left."""
    owner.rotation_mode = "XYZ"
    key(owner, "location", 1, -3 / bpy.context.scene.unit_settings.scale_length)
    key(owner, "rotation_euler", 2, 1)


def parent_to_empty(scene, *children):
    anchor = bpy.data.objects.new("Anchor", None)
    scene.collection.objects.link(anchor)
    for child in children:
        child.parent = anchor
    actions.assign(anchor, actions.new_action("Travel", anchor))
    add_travel(anchor)
    return anchor


def observe(frames):
    """On each frame, in metres: every bone's head by name, and every visible vertex."""
    scene = bpy.context.scene
    metres = scene.unit_settings.scale_length
    rigs = [each for each in scene.objects if each.type == "ARMATURE"]
    seen = []
    for frame in frames:
        scene.frame_set(frame)
        graph = bpy.context.evaluated_depsgraph_get()
        heads = {
            bone.name: rig.matrix_world @ bone.head * metres
            for rig in rigs
            for bone in rig.pose.bones
        }
        vertices = [
            mesh.matrix_world @ vertex.co * metres
            for mesh in scene.objects
            if mesh.type == "MESH" and mesh.parent
            for vertex in mesh.evaluated_get(graph).data.vertices
        ]
        seen.append((heads, vertices))
    return seen


def import_alone(path):
    """The file's one armature, with its time 0 on frame 0."""
    fps = bpy.context.scene.render.fps
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = fps
    if path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    else:
        bpy.ops.import_scene.gltf(filepath=str(path))
    (rig,) = [each for each in bpy.data.objects if each.type == "ARMATURE"]
    return rig


def farthest(points, others):
    tree = KDTree(len(others))
    for index, point in enumerate(others):
        tree.insert(point, index)
    tree.balance()
    return max((tree.find(point)[2] for point in points[:: 1 + len(points) // 500]), default=0)


def round_trip(anchor, path, engine="GODOT", frames=None):
    """Export and import a take, and check that it matches. Returns the imported armature."""
    first, last = frames or map(round, anchor.animation_data.action.frame_range)
    steps = np.linspace(0, last - first, 4).astype(int).tolist()
    assert export_take(anchor, path, engine=engine) == path
    for collection in bpy.data.collections:
        collection.hide_viewport = False
    expected = observe([first + step for step in steps])
    rig = import_alone(path)

    assert [bone.name for bone in rig.data.bones if not bone.parent] == ["root"]
    action = rig.animation_data.action
    assert tuple(action.frame_range) == pytest.approx((0, last - first), abs=1e-3)
    for (heads, vertices), (true_heads, true_vertices) in zip(
        observe(steps), expected, strict=True
    ):
        del heads["root"]
        assert max((heads[name] - true_heads[name]).length for name in heads) < MILLIMETRE
        assert bool(vertices) == bool(true_vertices)
        assert farthest(vertices, true_vertices) < MILLIMETRE
        assert farthest(true_vertices, vertices) < MILLIMETRE
    return rig


def root_move(rig):
    """The root's displacement and turn over the take. It must stay level all the while."""
    matrices = []
    for frame in map(round, rig.animation_data.action.frame_range):
        bpy.context.scene.frame_set(frame)
        matrices.append(rig.matrix_world @ rig.pose.bones["root"].matrix)
    first, last = matrices
    turn = (last @ first.inverted()).to_euler()
    assert (turn.x, turn.y, first.translation.z) == pytest.approx((0, 0, 0), abs=1e-4)
    return pytest.approx((*(last.translation - first.translation), turn.z), abs=MILLIMETRE)


def gltf_document(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])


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


@both_formats
def test_quaternius_matches(shared, tmp_path, name):
    rig = round_trip(quaternius(shared), tmp_path / name)
    assert (len(rig.data.bones), root_move(rig)) == (53, (0, -3, 0, 1))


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


@pytest.mark.slow  # also, Debian's 4.3 crashes on any glTF import once Rigify has generated a rig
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
    [("demo", "take.gltf"), (quaternius, "take.glb"), (red_robot, "take.glb")],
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


def state_of_file():
    bpy.context.view_layer.update()
    kinds = ("actions", "armatures", "materials", "meshes", "objects", "scenes", "shape_keys")
    context = bpy.context
    return (
        [(each.name, each.users) for kind in kinds for each in getattr(bpy.data, kind)],
        (context.scene, context.mode, context.object, context.selected_objects),
        (context.scene.frame_current, context.scene.frame_subframe),
        [(each.hide_viewport, each.matrix_world.copy()) for each in bpy.data.objects],
        [bone.matrix_basis.copy() for bone in context.object.pose.bones],
    )


@pytest.fixture
def rig_in_use(scene):
    add_travel(rig := add_rig(scene, "Armature"))
    rig.select_set(True)
    rig.children[0].hide_viewport = True
    bpy.ops.object.mode_set(mode="POSE")
    scene.frame_set(15, subframe=0.5)
    rig.pose.bones["chest"].location.x = 0.7  # posed by hand, and not yet keyed
    return rig


@both_formats
def test_the_file_is_as_it_was_after_an_export(rig_in_use, tmp_path, name):
    before = state_of_file()
    export_take(rig_in_use, tmp_path / name)
    assert state_of_file() == before


def test_a_cancelled_export_leaves_nothing(rig_in_use, tmp_path):
    before = state_of_file()
    job = export_take_job(rig_in_use, tmp_path / "take.glb")
    next(job)
    job.close()
    assert (state_of_file(), list(tmp_path.iterdir())) == (before, [])


def no_deforming_bones(rig):
    for bone in rig.data.bones:
        bone.use_deform = False


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rig: actions.assign(rig, None), '"Rig" has no take'),
        (lambda rig: setattr(rig, "scale", (1, 0, 1)), '"Rig" has a scale of zero'),
        (lambda rig: setattr(rig.data, "pose_position", "REST"), '"Rig" is in Rest Position'),
        (lambda rig: bpy.ops.object.mode_set(mode="EDIT"), '"Rig" is in Edit Mode'),
        (lambda rig: key(rig, 'pose.bones["foot"].location', 0, math.nan), '"foot" has no finite'),
        (no_deforming_bones, '"Rig" has no deforming bones'),
    ],
)
def test_a_rig_that_cannot_be_exported_is_named(scene, tmp_path, spoil, message):
    spoil(rig := add_rig(scene))
    with pytest.raises(MotionMatchingError, match=message):
        export_take(rig, tmp_path / "take.glb")
    assert (len(bpy.data.scenes), list(tmp_path.iterdir())) == (1, [])


def test_bad_arguments_are_named(scene, tmp_path):
    rig = add_rig(scene)
    for anchor, name, engine, message in [
        (rig, "take.obj", "GODOT", r"End it in \.glb"),
        (rig, "take.glb", "QUAKE", "'QUAKE'"),
        (rig, "missing/take.glb", "GODOT", "no folder"),
        (rig.children[0], "take.glb", "GODOT", '"Rig Body" has no armature'),
        (None, "take.glb", "GODOT", "nothing to export"),
    ]:
        with pytest.raises(MotionMatchingError, match=message):
            export_take(anchor, tmp_path / name, engine=engine)
