"""The exported rest pose and root: on the floor, facing forwards, and alike for every clip."""

import math
from itertools import product

import bpy
import numpy as np
import pytest
import rig_variants
import staging
from export_checks import add_rig, gltf_document, import_alone, key
from mathutils import Matrix, Quaternion
from motion_matching import api
from motion_matching.scene import actions


def rest_of(rig, path):
    """Every node's rest matrix in its parent's space."""
    rest = {}
    for node in gltf_document(api.export_take(rig, path))["nodes"]:
        x, y, z, w = node.get("rotation", (0, 0, 0, 1))
        place = node.get("translation", (0, 0, 0))
        rest[node["name"]] = Matrix.LocRotScale(place, Quaternion((w, x, y, z)), None)
    return np.array([rest[name] for name in sorted(rest)])


def exported(rig, tmp_path):
    """The imported armature, its root's heights, and that root's travel in its own axes."""
    rig = import_alone(api.export_take(rig, tmp_path / "take.glb"))
    root, moves = rig.pose.bones["root"], []
    for frame in range(round(rig.animation_data.action.frame_range[1]) + 1):
        bpy.context.scene.frame_set(frame)
        moves.append(np.array(root.matrix @ root.bone.matrix_local.inverted()))
    steps = np.linalg.inv(moves[:-1]) @ moves[1:]
    return rig, np.array(moves)[:, 2, 3], steps[:, :3, 3].sum(0)


@pytest.mark.slow
def test_a_rig_whose_object_is_its_hips_rests_alike_in_every_clip(shared, tmp_path):
    bpy.ops.import_scene.fbx(filepath=str(shared / "data/ozz/walk.fbx"))
    rig, path = bpy.data.objects["Hips"], tmp_path / "clip.glb"
    walking = rest_of(rig, path)
    actions.assign(rig, actions.new_action("Lie", rig))
    rig.location, rig.rotation_euler = (3, 1, 0.15), (0.2, 1.5, 2)
    key(rig, "location", 0, 0.01)
    assert rest_of(rig, path) == pytest.approx(walking, abs=1e-3)


def test_ozz_faces_and_walks_forwards(shared, tmp_path):
    bpy.ops.import_scene.fbx(filepath=str(shared / "data/ozz/walk.fbx"))
    rig, heights, travel = exported(bpy.data.objects["Hips"], tmp_path)
    bones = rig.data.bones
    left = bones["LeftUpLeg"].head_local - bones["RightUpLeg"].head_local
    assert left.normalized()[:] == pytest.approx((1, 0, 0), abs=0.06)
    assert (*travel, *heights[:1]) == pytest.approx((0, -1.43, 0, 0), abs=0.01)
    assert min(bone.head_local.z for bone in bones) == pytest.approx(0, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("clip", ["Male1_B3_Walk", "Male1_C03_Run"])
def test_a_take_of_motion_capture_goes_forwards_whichever_way_its_clip_did(shared, tmp_path, clip):
    rig = api.import_clips([shared / f"data/accad/{clip}.bvh"])
    api.follow_curve(rig, staging.path([(0, 0, 0), (4, 3, 0)]))
    api.bake(rig)
    assert exported(rig, tmp_path)[2] == pytest.approx((0, -5, 0), abs=0.7)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "quarters"),
    [*product(["sided", "numbered"], [0, 1, 2]), ("swapped", 0), ("swapped", 1)],
)
def test_forward_is_the_bodys_however_it_is_modelled_and_named(tmp_path, quarters, names):
    rig = rig_variants.build({"Walk": "ROOT"})
    actions.assign(rig, bpy.data.actions["Walk"])
    rig.data.transform(Matrix.Rotation(quarters * math.pi / 2, 4, "Z"))
    for number, bone in enumerate(list(rig.data.bones)):
        swapped = bone.name.replace(".L", "_r").replace(".R", "_l")
        bone.name = {"sided": bone.name, "swapped": swapped, "numbered": f"b{number}"}[names]
    assert exported(rig, tmp_path)[2] == pytest.approx((0, -1.3, 0), abs=0.01)


@pytest.mark.parametrize("floor", [0, 2])
def test_the_root_is_under_the_feet_where_the_origin_is_at_short_hips(scene, tmp_path, floor):
    rig = add_rig(scene)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    bones.remove(bones["base"])
    bones["hips"].head.z = bones["leg"].head.z = 0.25
    bones["foot"].head.z = 0
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.data.transform(Matrix.Translation((0, 0, -0.25)))
    actions.assign(rig, actions.new_action("Glide", rig))
    rig.location.z = floor + 0.25
    key(rig, "location", 1, -2)
    rig, heights, travel = exported(rig, tmp_path)
    assert (*heights, *travel) == pytest.approx((*[floor] * 11, 0, -2, 0), abs=1e-3)
    assert rig.data.bones["hips"].head_local.z == pytest.approx(0.25, abs=1e-3)


def test_a_root_bone_under_the_floor_is_raised_to_it(scene, tmp_path):
    rig = add_rig(scene)
    bpy.ops.object.mode_set(mode="EDIT")
    base = rig.data.edit_bones["base"]
    base.head.z = base.tail.z = -1
    bpy.ops.object.mode_set(mode="OBJECT")
    rig, heights, _ = exported(rig, tmp_path)
    assert heights == pytest.approx(0, abs=1e-3)
    assert rig.data.bones["hips"].head_local.z == pytest.approx(1, abs=1e-3)
