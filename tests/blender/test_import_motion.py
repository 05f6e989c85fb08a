"""Imported clips move as their own files do."""

import bpy
import mixamo_lookalike
import numpy as np
import pytest
from import_checks import MILLIMETRE, SMALL_BVH, empty_file, error, import_alone, joints, run, truth
from motion_matching import api
from motion_matching.core.errors import MotionMatchingError
from motion_matching.scene import actions


@pytest.fixture
def accad(shared):
    names = ("C03_Run", "C11_RunTurnLeft90", "C24_QuickSideStepLeft")
    return [shared / f"data/accad/Male1_{name}.bvh" for name in names]


@pytest.fixture(scope="module")
def mixamo(shared, tmp_path_factory):
    return mixamo_lookalike.write_set(tmp_path_factory.mktemp("mixamo"), shared)


def assert_clips_match(result, expected):
    for action, wanted in zip(result.actions, expected, strict=True):
        assert error(result.armature, action, wanted) < MILLIMETRE, action.name


def test_bvh_files_with_their_own_root_offsets_share_one_armature(accad):
    expected = [truth(path) for path in accad]
    result = run(accad)
    assert list(bpy.data.objects) == [result.armature]
    assert [action.name for action in result.actions] == [path.stem for path in accad]
    assert result.unit == 0.01
    assert "centimetres" in result.notes[0]
    assert tuple(result.armature.scale) == (1, 1, 1)
    assert_clips_match(result, expected)


@pytest.mark.parametrize("mesh", [[], ["arnaud"]])
def test_fbx_files_with_their_own_rest_poses_and_object_travel_match(shared, mesh):
    names = ["jog", "walk", "run", "crossarms"]
    paths = [shared / f"data/ozz/{name}.fbx" for name in names + mesh]
    expected = [truth(path) for path in paths[:4]]
    result = run(paths)
    assert [action.name for action in result.actions] == names
    assert set(bpy.data.actions) == set(result.actions)
    assert sorted(item.type for item in bpy.data.objects) == ["ARMATURE"] + ["MESH"] * len(mesh)
    assert not bpy.data.cameras
    assert_clips_match(result, expected)


def test_a_fast_run_with_keys_between_frames_is_in_place_on_every_frame(shared):
    armature, seconds = import_alone(shared / "data/ozz/run.fbx"), np.arange(21) / 30
    expected = seconds, joints(armature, armature.animation_data.action, seconds)
    empty_file()
    assert_clips_match(run([shared / "data/ozz/run.fbx"]), [expected])


def test_each_take_of_one_fbx_becomes_a_clip(shared):
    expected = [truth(shared / f"data/ozz/{name}.fbx") for name in ("jog", "run", "walk")]
    result = run([shared / "data/ozz/locomotions.fbx"])
    assert [action.name for action in result.actions] == ["jog", "run", "walk"]
    assert_clips_match(result, expected)


@pytest.mark.slow
def test_mixamo_files_land_on_the_skinned_character_under_their_file_names(mixamo):
    assert import_alone(mixamo[0]).animation_data.action.name == "Armature|mixamo.com|Layer0"
    expected = [truth(path) for path in mixamo]
    result = run(mixamo)
    assert [action.name for action in result.actions] == [path.stem for path in mixamo]
    assert result.armature.name == "Armature"
    assert [child.type for child in result.armature.children] == ["MESH"]
    assert len(bpy.data.objects) == 2
    assert_clips_match(result, expected)
    hips = joints(result.armature, bpy.data.actions["Walking"], [0, 40 / 30])["Hips"]
    assert hips[1] - hips[0] == pytest.approx((0, -1.06 * 40 / 30, 0), abs=0.01)


def test_a_fox_75_metres_tall_is_read_in_centimetres_without_strays(shared):
    path = shared / "data/fox/Fox.glb"
    expected = truth(path, "Walk")
    result = run([path])
    assert result.unit == 0.01
    assert [action.name for action in result.actions] == ["Run", "Survey", "Walk"]
    assert sorted(item.name for item in bpy.data.objects) == ["Character", "fox"]
    assert (len(bpy.data.meshes), len(bpy.data.collections), len(bpy.data.actions)) == (1, 0, 3)
    assert bpy.data.objects["fox"].data.materials[0]
    assert not result.armature.animation_data.nla_tracks
    assert error(result.armature, result.actions[2], expected, 0.01) < MILLIMETRE


@pytest.mark.slow
@pytest.mark.parametrize(("fps", "base"), [(24, 1), (30, 1.001), (60, 1)])
def test_clips_keep_their_speed_and_keys_at_any_scene_rate(shared, accad, fps, base):
    for path in (accad[0], shared / "data/ozz/walk.fbx"):
        expected = truth(path)
        render = bpy.context.scene.render
        render.fps, render.fps_base = fps, base
        result = run([path])
        action = result.actions[0]
        assert (render.fps, render.fps_base) == pytest.approx((fps, base))
        assert action[actions.FRAME_RATE_KEY] == pytest.approx(fps / base)
        keys = max(len(c.keyframe_points) for c in actions.fcurves(action, result.armature))
        assert keys == {".bvh": 46, ".fbx": 41}[path.suffix]
        assert_clips_match(result, [expected])


def test_a_scene_in_centimetres_gets_a_character_of_true_size(shared, accad):
    for path in (accad[0], shared / "data/ozz/walk.fbx"):
        expected = truth(path)
        bpy.context.scene.unit_settings.scale_length = 0.01
        result = run([path])
        assert error(result.armature, result.actions[0], expected, 100) < 100 * MILLIMETRE


def test_an_existing_armature_of_any_make_is_matched_and_left_unchanged(accad):
    expected = truth(accad[1])
    armature = import_alone(accad[0], bvh_unit=1)
    armature.location, armature.rotation_euler, armature.scale = (3, 1, 2), (1, 0, 2), [0.01] * 3
    bpy.ops.object.mode_set(mode="EDIT")
    for index, bone in enumerate(armature.data.edit_bones):
        bone.roll += index
        bone.use_inherit_rotation, bone.use_local_location = index % 5 != 3, False
    root, hips = armature.data.edit_bones.new("root"), armature.data.edit_bones["Hips"]
    root.tail, hips.parent, hips.use_connect = hips.head, root, True
    bpy.ops.object.mode_set(mode="POSE")
    for index, bone in enumerate(armature.pose.bones):
        bone.rotation_mode = ("QUATERNION", "ZXY", "AXIS_ANGLE", "XYZ")[index % 4]

    def state():
        bones = [(b.rotation_mode, b.bone.use_connect, b.bone.head[:]) for b in armature.pose.bones]
        return bones, armature.matrix_basis.copy(), armature.animation_data.action

    before = state()
    result = run([accad[1]], armature)
    assert state() == before
    assert list(bpy.data.objects) == [result.armature]
    assert_clips_match(result, [expected])


def test_a_larger_armature_takes_longer_strides(accad):
    expected = truth(accad[1])
    armature = import_alone(accad[0], bvh_unit=0.015)
    result = run([accad[1]], armature)
    assert error(armature, result.actions[0], expected, 1.5) < MILLIMETRE
    assert any("by 1.5" in note for note in result.notes)


@pytest.mark.parametrize("order", [1, -1])
def test_formats_with_other_bone_axes_and_travel_on_a_parent_mix(accad, tmp_path, order):
    armature = import_alone(accad[1])
    scene = bpy.context.scene
    scene.frame_end = int(armature.animation_data.action.frame_range[1])
    armature.parent = carrier = bpy.data.objects.new("Carrier", None)
    scene.collection.objects.link(carrier)
    for frame in range(1, scene.frame_end + 1):
        carrier.location.x = frame / 20
        carrier.keyframe_insert("location", frame=frame)
    path = tmp_path / "carried.fbx"
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        primary_bone_axis="X",
        secondary_bone_axis="Z",
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
    )
    paths = [accad[0], path][::order]
    expected = [truth(path) for path in paths]
    result = run(paths)
    assert list(bpy.data.objects) == [result.armature]
    assert_clips_match(result, expected)


def test_a_skeleton_that_cannot_be_retargeted_is_refused_and_leaves_nothing(shared, accad):
    with pytest.raises(
        MotionMatchingError, match=r"different skeleton.*has arms where.*front legs"
    ):
        run([accad[0], shared / "data/fox/Fox.glb"])
    assert not bpy.data.objects
    assert not bpy.data.actions


def test_a_file_with_only_a_mesh_gives_a_character_without_clips(shared):
    result = run([shared / "data/ozz/arnaud.fbx"])
    assert result.actions == ()
    assert len(result.armature.children) == 1


def test_quaternions_do_not_flip_at_a_half_turn(tmp_path):
    (tmp_path / "spin.bvh").write_text(SMALL_BVH)
    result = run([tmp_path])
    curves = actions.fcurves(result.actions[0], result.armature)
    path = 'pose.bones["Hips"].rotation_quaternion'
    keys = np.array([[curves.find(path, index=i).evaluate(f) for i in range(4)] for f in (1, 2, 3)])
    assert keys[1] @ keys[2] == pytest.approx(np.cos(np.radians(10)), abs=1e-5)


@pytest.mark.parametrize("metres", [1, 0.01, 0.001, 0.0254])
def test_the_unit_follows_from_the_body_unless_it_is_given(tmp_path, metres):
    path = tmp_path / "body.bvh"
    text = SMALL_BVH.replace("0 70 0", f"0 {0.7 / metres} 0")
    path.write_text(text.replace("10 -90 0", f"0 {-0.9 / metres} 0"))
    assert run([path]).unit == metres
    empty_file()
    result = run([path], unit=2 * metres)
    found = joints(result.armature, result.actions[0], [0])
    assert found["Head"][0, 2] - found["Foot"][0, 2] == pytest.approx(3.2, abs=MILLIMETRE)


def test_a_camera_action_in_a_blender_fbx_is_no_clip(tmp_path):
    (tmp_path / "Walk.bvh").write_text(SMALL_BVH)
    run([tmp_path])
    bpy.ops.object.camera_add()
    for frame in (1, 9):
        bpy.context.object.location.x = frame
        bpy.context.object.keyframe_insert("location", frame=frame)
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "shot.fbx"))
    empty_file()
    run([tmp_path / "shot.fbx"])
    assert [action.name for action in bpy.data.actions] == ["Walk"]


@pytest.mark.slow
def test_a_mesh_deforms_alike_whichever_format_brought_the_clip(mixamo, tmp_path):
    """Joint positions cannot show a twisted limb; vertices do."""

    def vertices(result):
        actions.assign(result.armature, result.actions[-1])
        bpy.context.scene.frame_set(9)
        mesh = result.armature.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
        return np.array([mesh.matrix_world @ vertex.co for vertex in mesh.data.vertices])

    skinned, walk = mixamo[-1], mixamo[1]
    expected = vertices(run([skinned, walk]))
    bpy.context.scene.frame_end = 12
    bpy.ops.export_scene.fbx(
        filepath=str(tmp_path / "axes.fbx"),
        object_types={"ARMATURE"},
        primary_bone_axis="X",
        secondary_bone_axis="Z",
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
    )
    bpy.data.objects.remove(bpy.data.objects["Mannequin"])
    bpy.ops.export_scene.gltf(
        filepath=str(tmp_path / "walk.glb"), export_animation_mode="ACTIVE_ACTIONS"
    )
    for name in ("axes.fbx", "walk.glb"):
        empty_file()
        found = vertices(run([skinned, tmp_path / name]))
        assert np.abs(found - expected).max() < MILLIMETRE, name


def test_bvh_with_z_up_stands_upright(tmp_path):
    rig, path = api.add_demo_character(), tmp_path / "Walk.bvh"
    walk = bpy.data.actions["Walk"]
    expected = joints(rig, walk, [0, 0.5])
    bpy.ops.export_anim.bvh(filepath=str(path), frame_start=1, frame_end=31)
    empty_file()
    result = run([path])
    found = joints(result.armature, result.actions[0], [0, 0.5])
    np.testing.assert_allclose(found["head"], expected["head"], atol=MILLIMETRE)
    assert result.armature.data.bones["head"].head_local.z > 1.3
    assert any("Z up" in note for note in result.notes)
