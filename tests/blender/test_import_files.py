"""Untidy files read the same; bad files and cancelling change nothing."""

import struct

import addon_utils
import bpy
import pytest
from import_checks import SMALL_BVH, file_state, joints, run
from motion_matching.core.errors import MotionMatchingError
from motion_matching.scene.importing.bvh_text import frame_rate
from motion_matching.scene.importing.job import import_clips


@pytest.fixture
def good(tmp_path):
    path = tmp_path / "good.bvh"
    path.write_text(SMALL_BVH)
    return path


@pytest.fixture
def busy_scene(scene):
    """A user in the middle of editing a mesh, with a hidden collection active."""
    scene.render.fps, scene.render.fps_base, scene.frame_current = 24, 1.001, 17
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.object.mode_set(mode="EDIT")
    scene.collection.children.link(bpy.data.collections.new("Hidden"))
    view_layer = bpy.context.view_layer
    view_layer.active_layer_collection = view_layer.layer_collection.children["Hidden"]
    view_layer.active_layer_collection.hide_viewport = True


SPELLINGS = {
    "crlf": SMALL_BVH.replace("\n", "\r\n").encode(),
    "cr": SMALL_BVH.replace("\n", "\r").encode(),
    "bom": SMALL_BVH.encode("utf-8-sig"),
    "utf-16": SMALL_BVH.encode("utf-16"),
    "utf-16 without a mark": SMALL_BVH.encode("utf-16-be"),
    "tabs": SMALL_BVH.replace(" ", " \t").encode(),
    "blank lines": f"\n{SMALL_BVH}\n \n".replace("\n", "\n\n").encode(),
    "one line": " ".join(SMALL_BVH.split()).encode(),
    "tight colons": SMALL_BVH.replace(": ", ":").encode(),
    "decimal commas": SMALL_BVH.replace(".", ",").encode(),
    "stale frame count": SMALL_BVH.replace("Frames: 3", "Frames: 2").encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_bvh_reads_the_same_however_it_is_spelled(tmp_path, spelling):
    path = tmp_path / "Clip.BVH"
    path.write_bytes(SPELLINGS[spelling])
    result = run([path])
    assert tuple(result.actions[0].frame_range) == (1, 3)
    hips = joints(result.armature, result.actions[0], [2 / 30])["Hips"][0]
    assert hips == pytest.approx((0, -0.095, 0.9), abs=1e-5)


@pytest.mark.parametrize(
    ("text", "rate"),
    [("0.033333", 30), ("0.033", 30), ("0.0083", 120), ("0.033367", 30 / 1.001), ("0.08", 12.5)],
)
def test_a_rounded_frame_time_means_the_obvious_rate(text, rate):
    assert frame_rate(text) == pytest.approx(rate, rel=1e-9)


def assert_refused(paths, cause, capfd):
    before = file_state()
    with pytest.raises(MotionMatchingError, match=cause) as caught:
        run(paths)
    assert paths[-1].name in str(caught.value)
    assert "\n" not in str(caught.value)
    assert file_state() == before
    assert "Traceback" not in "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.bvh", None, "does not exist"),
        ("a.txt", SMALL_BVH, "not a clip file"),
        ("a.bvh", "", "empty"),
        ("a.fbx", "", "empty"),
        ("a.bvh", "<html>", "not a BVH"),
        ("a.fbx", SMALL_BVH, "not an FBX"),
        ("a.fbx", "; FBX 6.1.0 project file\nObjects: {", "cut short"),
        ("a.fbx", "version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        ("a.gltf", '{"buffers": {"a": {}}}', "glTF 1"),
        ("a.bvh", SMALL_BVH.replace("3 Zrotation", "3 Xrotation"), "Head.*twice"),
        ("a.glb", SMALL_BVH, "not a glTF"),
        ("a.gltf", '{"asset": {"vers', "cut short"),
        ("a.gltf", '{"buffers": [{"uri": "a.bin", "byteLength": 4}]}', "a.bin.*missing"),
        ("a.gltf", '{"asset": {"version": "2.0"}, "nodes": [{}]}', "no skeleton"),
        ("a.bvh", SMALL_BVH[:200], "cut short"),
        ("a.bvh", SMALL_BVH[:-12], "2 of 3 frames"),
        ("a.bvh", SMALL_BVH.replace("4.5", ""), "lacks a value on frame 2"),
        ("a.bvh", SMALL_BVH.replace("4.5", ","), "lacks a value on frame 2"),
        ("a.bvh", SMALL_BVH.replace("4.5", "nan"), "frame 2.*nan"),
        ("a.bvh", SMALL_BVH.replace("0 70 0", "0 inf 0"), "skeleton.*inf"),
        ("a.bvh", SMALL_BVH.replace("}\nMOTION", "MOTION"), "brace"),
        ("a.bvh", SMALL_BVH.replace("0.033333", "0"), "Frame Time"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_file_is_named_and_changes_nothing(busy_scene, good, capfd, name, text, cause):
    path = good.with_name(name)
    if text is not None:
        path.write_text(text)
    assert_refused([good, path], cause, capfd)


@pytest.mark.parametrize("name", ["ozz/run.fbx", "fox/Fox.glb"])
def test_half_of_a_binary_file_is_refused(busy_scene, shared, good, capfd, name):
    data = (shared / "data" / name).read_bytes()
    path = good.with_name(name.partition("/")[2])
    path.write_bytes(data[: len(data) // 2])
    assert_refused([good, path], "cut short", capfd)


def test_a_gltf_key_that_is_not_a_number_is_refused(good, capfd):
    run([good], unit=1)
    path = good.with_suffix(".glb")
    bpy.ops.export_scene.gltf(filepath=str(path))
    data = path.read_bytes()
    assert struct.pack("<f", 90) in data
    path.write_bytes(data.replace(struct.pack("<f", 90), struct.pack("<f", float("nan"))))
    assert_refused([path], "finite number", capfd)


def test_a_one_frame_clip_is_refused_alone_and_skipped_among_others(good, capfd):
    path = good.with_name("pose.bvh")
    path.write_text("\n".join(SMALL_BVH.replace("Frames: 3", "Frames: 1").splitlines()[:-2]))
    assert_refused([path], "one frame", capfd)
    result = run([path, good])
    assert [action.name for action in result.actions] == ["good"]
    assert any("Skipped" in note and "pose.bvh" in note for note in result.notes)


def test_cancelling_at_any_step_changes_nothing(busy_scene, shared):
    before = file_state()
    for steps in range(1, 4):
        job = import_clips([shared / "data/ozz/arnaud.fbx", shared / "data/ozz/run.fbx"])
        for _ in range(steps):
            next(job)
        job.close()
        assert file_state() == before


def test_the_character_ends_up_selected_and_the_timeline_untouched(busy_scene, shared):
    settings = file_state()[1:3]
    result = run([shared / "data/fox"])
    assert file_state()[1:5] == (*settings, ["Character"], ("Character", "OBJECT"))
    assert result.armature.visible_get()
    assert all(action.use_fake_user for action in result.actions)


@pytest.mark.parametrize(
    ("add_on", "name", "label"),
    [
        ("io_anim_bvh", "cmu/02_01.bvh", "BVH"),
        ("io_scene_fbx", "ozz/run.fbx", "FBX"),
        ("io_scene_gltf2", "fox/Fox.glb", "glTF"),
    ],
)
def test_a_disabled_importer_is_named_and_stays_off(shared, capfd, add_on, name, label):
    bpy.ops.preferences.addon_disable(module=add_on)
    try:
        assert_refused([shared / "data" / name], f"add-on.*{label}.*off. Enable it", capfd)
        assert addon_utils.check(add_on) == (False, False)
    finally:
        bpy.ops.preferences.addon_enable(module=add_on)


def test_a_wrong_unit_or_receiver_is_refused(good):
    with pytest.raises(MotionMatchingError, match="unit"):
        run([good], unit=0)
    with pytest.raises(MotionMatchingError, match=r"Lamp.*not an armature"):
        run([good], bpy.data.objects.new("Lamp", None))
