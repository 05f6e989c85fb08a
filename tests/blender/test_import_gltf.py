"""A glTF moves as its specification says, with a skin or without."""

import base64
import copy
import json

import bpy
import numpy as np
import pytest
from import_checks import MILLIMETRE, empty_file, error, joints, run, truth
from mathutils import Matrix, Quaternion
from motion_matching import api
from motion_matching.core.errors import MotionMatchingError
from motion_matching.scene.importing.gltf_file import Gltf

NODES = [
    {"name": "Rig", "children": [1]},
    {"name": "hips", "translation": [0, 1, 0], "children": [2, 4]},
    {"name": "arm", "translation": [0.2, 0.5, 0], "children": [3]},
    {"name": "hand", "translation": [0.6, 0, 0]},
    {"name": "leg", "translation": [0.1, -0.1, 0], "children": [5]},
    {"name": "foot", "translation": [0, -0.9, 0]},
]
RIG, HIPS, ARM = 0, 1, 2


def about_z(degrees):
    w, x, y, z = Quaternion((0, 0, 1), np.radians(degrees))
    return [x, y, z, w]


def write(path, clips, nodes=NODES, **parts):
    """`clips` gives each name's channels: (node, path, interpolation, times, values)."""
    content, views, accessors = bytearray(), [], []

    def add(values):
        values = np.array(values, "<f4").reshape(len(values), -1)
        views.append({"buffer": 0, "byteOffset": len(content), "byteLength": values.nbytes})
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[values.shape[1]]
        shape = {"componentType": 5126, "count": len(values), "type": kind}
        accessors.append({"bufferView": len(views) - 1, **shape})
        content.extend(values.tobytes())
        return len(accessors) - 1

    triangle = {"primitives": [{"attributes": {"POSITION": add(np.eye(3))}}]}
    animations = [
        {
            "name": name,
            "channels": [
                {"sampler": index, "target": {"node": node, "path": part}}
                for index, (node, part, *_) in enumerate(channels)
            ],
            "samplers": [
                {"interpolation": kind, "input": add(times), "output": add(values)}
                for *_, kind, times, values in channels
            ],
        }
        for name, channels in clips.items()
    ]
    uri = f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": nodes,
        "skins": [{"joints": [1, 2, 3, 4, 5]}],
        "meshes": [triangle] if any("mesh" in node for node in nodes) else None,
        "animations": animations,
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(content), "uri": uri}],
    } | parts
    path.write_text(json.dumps({name: part for name, part in document.items() if part}))
    return path


WAVE = [(ARM, "rotation", "LINEAR", [0, 1], [about_z(0), about_z(150)])]
STEP = [(HIPS, "translation", "LINEAR", [0, 1], [[0, 1, 0], [0, 1, 1]])]
TIMES = np.linspace(0, 1, 48)  # mostly between frames


def track(result, bone, clip=0):
    """A joint's positions at TIMES, in the file's axes."""
    return joints(result.armature, result.actions[clip], TIMES)[bone][:, [0, 2, 1]] * (1, 1, -1)


def hand_at(angles):
    return (0.2, 1.5, 0) + 0.6 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)


def test_a_spline_follows_its_tangents(tmp_path):
    thrown = [[9, 9, 9], [0, 1, 0], [0, 10, 1], [0, -10, 1], [0, 1, 1], [9, 9, 9]]
    turned = [[0] * 4, about_z(0), [0, 0, 3, 0], [0] * 4, about_z(0), [0] * 4]
    clip = [
        (HIPS, "translation", "CUBICSPLINE", [2, 3], thrown),
        (ARM, "rotation", "CUBICSPLINE", [2, 3], turned),
    ]
    result = run([write(tmp_path / "a.gltf", {"Leap": clip})])
    flight = np.stack([0 * TIMES, 10 * TIMES * (1 - TIMES), TIMES], axis=1)
    expected = flight + hand_at(2 * np.arctan(3 * TIMES * (1 - TIMES) ** 2))
    assert np.abs(track(result, "hand") - expected).max() < MILLIMETRE


def test_a_rotation_between_distant_keys_is_steady(tmp_path):
    result = run([write(tmp_path / "a.gltf", {"Wave": WAVE})])
    assert np.abs(track(result, "hand") - hand_at(np.radians(150) * TIMES)).max() < MILLIMETRE


@pytest.mark.parametrize("as_matrix", [False, True])
def test_what_a_clip_does_not_key_keeps_its_own_transform(tmp_path, as_matrix):
    nodes = copy.deepcopy(NODES)
    nodes[ARM]["rotation"] = about_z(-60)
    if as_matrix:
        matrix = Matrix.Translation((0.2, 0.5, 0)) @ Matrix.Rotation(np.radians(-60), 4, "Z")
        nodes[ARM] = {"name": "arm", "children": [3], "matrix": np.ravel(matrix, "F").tolist()}
    carried = [(RIG, "translation", "LINEAR", [0, 1], [[5, 0, 0], [6, 0, 0]])]
    result = run([write(tmp_path / "a.gltf", {"A": WAVE + carried, "B": STEP}, nodes)])
    expected = hand_at(np.radians(-60) + 0 * TIMES) + np.outer(TIMES, (0, 0, 1))
    assert np.abs(track(result, "hand", 1) - expected).max() < MILLIMETRE


@pytest.mark.parametrize("scale", [(1, 1.3, 0.8), (-1, 1, 1)])
def test_a_stretched_or_mirrored_model_moves_as_in_its_file(tmp_path, scale):
    nodes = [{**NODES[RIG], "scale": scale}, *NODES[1:]]
    result = run([write(tmp_path / "a.gltf", {"Wave": WAVE}, nodes)])
    expected = hand_at(np.radians(150) * TIMES) * scale
    assert np.abs(track(result, "hand") - expected).max() < MILLIMETRE


def test_a_clip_may_hide_a_bone_by_scaling_it_to_nothing(tmp_path):
    hide = [(ARM, "scale", "LINEAR", [0, 1], [[1, 1, 1], [0, 0, 0]])]
    result = run([write(tmp_path / "a.gltf", {"Hide": hide})])
    expected = np.linspace((0.8, 1.5, 0), (0.2, 1.5, 0), len(TIMES))
    assert np.abs(track(result, "hand") - expected).max() < MILLIMETRE


def without_skin(source, path):
    gltf = Gltf(source)
    del gltf.document["skins"], gltf.document["meshes"]
    for node in gltf.all("nodes"):
        node.pop("skin", None), node.pop("mesh", None)
    gltf.write(path)
    return path


@pytest.mark.parametrize("character", ["before", "after", "in the scene", "none"])
def test_animated_nodes_with_no_skin_are_clips(shared, tmp_path, character):
    fox = shared / "data/fox/Fox.glb"
    expected = truth(fox, "Walk")
    clips, model = without_skin(fox, tmp_path / "clips.glb"), Gltf(fox)
    del model.document["animations"]
    model.write(fox := tmp_path / "fox.glb")
    armature = run([fox]).armature if character == "in the scene" else None
    result = run({"before": [fox, clips], "after": [clips, fox]}.get(character, [clips]), armature)
    assert [action.name for action in result.actions] == ["Run", "Survey", "Walk"]
    assert len(bpy.data.objects) == 1 + (character != "none")
    assert error(result.armature, result.actions[2], expected, 0.01) < MILLIMETRE


@pytest.mark.parametrize("alone", [False, True])
def test_clips_with_no_skin_may_be_scaled_and_share_a_file_with_a_prop(tmp_path, alone):
    nodes = [
        {**node, "translation": [100 * x for x in node.get("translation", (0, 0, 0))]}
        for node in [*NODES, {"name": "Ball", "mesh": 0}]
    ]
    nodes[RIG]["scale"] = [0.01] * 3
    ball = [(6, "translation", "LINEAR", [0, 1], [[0, 0, 0], [9, 0, 0]])]
    clips = write(tmp_path / "b.gltf", {"Wave": WAVE + ball}, nodes, skins=None)
    result = run([clips] if alone else [write(tmp_path / "a.gltf", {"Step": STEP}), clips])
    assert np.abs(track(result, "hand", -1) - hand_at(np.radians(150) * TIMES)).max() < MILLIMETRE


def test_clips_with_no_skin_need_no_scene_and_no_node_above_the_hips(tmp_path):
    nodes = [{**node, "children": [n - 1 for n in node.get("children", ())]} for node in NODES[1:]]
    wave = [(ARM - 1, *WAVE[0][1:])]
    clips = write(tmp_path / "b.gltf", {"Wave": wave}, nodes, skins=None, scenes=None)
    result = run([write(tmp_path / "a.gltf", {"Step": STEP}), clips])
    assert np.abs(track(result, "hand", 1) - hand_at(np.radians(150) * TIMES)).max() < MILLIMETRE


def test_clips_with_no_skin_for_another_skeleton_are_refused(tmp_path):
    nodes = [{**node, "name": f"limb {index}"} for index, node in enumerate(NODES)]
    clips = write(tmp_path / "b.gltf", {"Wave": WAVE}, nodes, skins=None)
    with pytest.raises(MotionMatchingError, match="different skeleton"):
        run([write(tmp_path / "a.gltf", {"Step": STEP}), clips])


def test_clips_whose_nodes_have_no_places_do_not_collapse_the_character(tmp_path):
    nodes = [{**node, "translation": None} for node in NODES]
    clips = write(tmp_path / "b.gltf", {"Wave": WAVE}, nodes, skins=None)
    with pytest.raises(MotionMatchingError, match="skeleton of no size"):
        run([write(tmp_path / "a.gltf", {"Step": STEP}), clips])


@pytest.mark.parametrize("clips", [{}, {"Wave": WAVE}])
def test_a_model_of_rigid_parts_is_named(tmp_path, clips):
    nodes = [{**node, "mesh": 0} for node in NODES]
    with pytest.raises(MotionMatchingError, match="6 rigid parts with no skeleton"):
        run([write(tmp_path / "robot.gltf", clips, nodes, skins=None)])
    assert not bpy.data.objects


def test_a_vrm_is_found_in_a_folder_and_read_despite_its_extensions(tmp_path):
    named = {"extensionsUsed": ["VRMC_vrm"], "extensionsRequired": ["VRMC_vrm"]}
    (folder := tmp_path / "avatars").mkdir()
    Gltf(write(tmp_path / "a.gltf", {"Step": STEP}, **named)).write(folder / "Avatar.VRM")
    assert "hips" in api.import_clips(folder).pose.bones
    assert (
        "*.vrm"
        in bpy.ops.motion_matching.import_clips.get_rna_type().properties["filter_glob"].default
    )


def test_buffers_and_images_beside_the_file_are_found(shared, tmp_path):
    run([shared / "data/fox/Fox.glb"])
    (folder := tmp_path / "100%20 für").mkdir()
    bpy.ops.export_scene.gltf(filepath=str(folder / "a b.gltf"), export_format="GLTF_SEPARATE")
    empty_file()
    assert run([folder / "a b.gltf"]).actions
    assert [image.size[0] for image in bpy.data.images] == [1024]


@pytest.mark.parametrize(
    ("extension", "cause"),
    [("ACME_meshopt_compression", "meshopt compression"), ("ACME_fur", "extension ACME_fur")],
)
def test_an_extension_that_blender_lacks_is_named(tmp_path, extension, cause):
    named = {"extensionsUsed": [extension], "extensionsRequired": [extension]}
    path = write(tmp_path / "a.gltf", {"Step": STEP}, **named)
    document = json.loads(path.read_text())
    document["buffers"].append({"byteLength": 64})  # meshopt's stand-in, which has no file
    path.write_text(json.dumps(document))
    with pytest.raises(MotionMatchingError, match=cause):
        run([path])


def missing_library(*arguments, **options):
    raise OSError("cannot open shared object file")


@pytest.mark.skipif(bpy.app.version < (5, 2), reason="older ones know no meshopt")
def test_a_missing_meshopt_decoder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("ctypes.CDLL.__init__", missing_library)
    path = write(tmp_path / "a.gltf", {"Step": STEP})
    document = json.loads(path.read_text())
    for view in document["bufferViews"]:
        packed = {**view, "byteStride": 4, "count": view["byteLength"] // 4, "mode": "ATTRIBUTES"}
        view["extensions"] = {"EXT_meshopt_compression": packed}
    path.write_text(json.dumps(document))
    with pytest.raises(MotionMatchingError, match="meshopt compression, which this Blender cannot"):
        run([path])


def test_a_missing_draco_decoder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("ctypes.CDLL.__init__", missing_library)
    path = write(tmp_path / "a.gltf", {"Step": STEP}, [{**node, "mesh": 0} for node in NODES])
    document = json.loads(path.read_text())
    draco = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}}
    document["meshes"][0]["primitives"][0]["extensions"] = draco
    path.write_text(json.dumps(document))
    with pytest.raises(MotionMatchingError, match="Draco compression, which this Blender cannot"):
        run([path])
