"""Export Clips, judged by what Blender's importers read back."""

import bpy
import numpy as np
import pytest
import rigify_human
from export_checks import (
    MILLIMETRE,
    add_rig,
    add_travel,
    both_formats,
    farthest,
    gltf_document,
    import_alone,
    key,
    observe,
    root_move,
    state_of_file,
)
from motion_matching import api
from motion_matching.core.demo.clips import cycle, turn_on_spot
from motion_matching.scene import actions
from motion_matching.scene.character import character_of, clip_settings
from motion_matching.scene.demo import character as demo


def add_clips(rig):
    """Stroll, in place for 10 frames, and Kick, which travels 2 m in 20. Kick is left assigned."""
    stroll, kick = rig.animation_data.action, actions.new_action("Kick", rig)
    for path, index, change in [("base", 1, -2), ("foot", 0, 0.3)]:
        path = f'pose.bones["{path}"].location'
        actions.write_curve(kick, rig, path, index, np.array([5, 25]), np.array([0, change]))
    actions.assign(rig, kick)
    return [stroll, kick]


def as_played(rig, clips):
    """Each clip's length, and the character on its first, middle and last frames."""
    seen = {}
    for clip in clips:
        for owner in (rig, *(rig.parent.children if rig.parent else ())):
            for bone in owner.pose.bones:
                bone.matrix_basis.identity()
            actions.assign(owner, clip)
        first, last = map(round, clip.frame_range)
        seen[clip.name] = last - first, observe([first, first + (last - first) // 2, last])
    return seen


def play(rig, name):
    (action,) = [each for each in bpy.data.actions if name in each.name]
    rig.animation_data.use_nla = False
    actions.assign(rig, action)
    return action


def check_file(path, expected):
    rig = import_alone(path)
    assert len(bpy.data.actions) == len(expected)
    for name, (length, poses) in expected.items():
        assert play(rig, name).frame_range[:] == pytest.approx((0, length), abs=1e-3)
        for (heads, skin), (true_heads, true_skin) in zip(
            observe([0, length // 2, length]), poses, strict=True
        ):
            del heads["root"]
            assert max((heads[bone] - true_heads[bone]).length for bone in heads) < MILLIMETRE
            assert bool(skin) == bool(true_skin)
            assert max(farthest(skin, true_skin), farthest(true_skin, skin)) < MILLIMETRE
    return rig


def durations(path):
    document = gltf_document(path)
    return {
        animation["name"]: max(
            document["accessors"][sampler["input"]]["max"][0] for sampler in animation["samplers"]
        )
        for animation in document["animations"]
    }


@pytest.mark.parametrize(
    ("name", "engine"), [("all.glb", "GODOT"), ("all.fbx", "UNITY"), ("all.fbx", "UNREAL")]
)
def test_each_clip_starts_at_the_origin_wherever_the_character_is(scene, tmp_path, name, engine):
    rig = add_rig(scene)
    bpy.ops.mesh.primitive_cube_add(size=0.1, location=(0.3, 0, 0))
    prop = bpy.context.object
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", "leg"
    expected = as_played(rig, add_clips(rig))
    rig.location, rig.rotation_euler.z = (4, 5, 6), 2
    rig = check_file(api.export_clips(rig, tmp_path / name, engine=engine), expected)
    for clip, travel in (("Stroll", 0), ("Kick", -2)):
        play(rig, clip)
        assert root_move(rig) == (0, travel, 0, 0)


def test_clips_that_move_the_object_keep_their_travel(scene, tmp_path):
    add_travel(rig := add_rig(scene))
    expected = as_played(rig, [rig.animation_data.action])
    rig = check_file(api.export_clips(rig, tmp_path / "all.glb"), expected)
    assert root_move(rig) == (0, -3, 0, 1)


def test_the_parts_under_an_anchor_play_every_clip_on_one_skeleton(scene, tmp_path):
    top, trousers = add_rig(scene, "Top"), add_rig(scene, "Trousers")
    bpy.data.actions.remove(trousers.animation_data.action)
    top.parent = trousers.parent = anchor = bpy.data.objects.new("Anchor", None)
    scene.collection.objects.link(anchor)
    expected = as_played(top, add_clips(top))
    anchor.location, anchor.rotation_euler.z = (4, 5, 6), 2
    rig = check_file(api.export_clips(anchor, tmp_path / "all.glb"), expected)
    assert (len(rig.data.bones), len(rig.children)) == (5, 2)


@both_formats
def test_a_rig_whose_object_is_its_hips_matches(shared, tmp_path, name):
    bpy.ops.import_scene.fbx(filepath=str(shared / "data/ozz/walk.fbx"))
    rig = bpy.data.objects["Hips"]
    rig.animation_data.action.name = "Walk"
    expected = as_played(rig, [rig.animation_data.action])
    check_file(api.export_clips(rig, tmp_path / name), expected)


@pytest.mark.slow
def test_clips_travel_forwards_where_the_objects_axes_are_not_the_bodys(shared, tmp_path):
    hero = api.import_clips([shared / "data/ozz" / name for name in ("walk.fbx", "jog.fbx")])
    rig = import_alone(api.export_clips(hero, tmp_path / "all.glb"))
    frames = [round(frame) for frame in play(rig, "walk").frame_range]
    (first, _), (last, _) = observe(frames)
    assert (last["root"] - first["root"])[:] == pytest.approx((0, -1.43, 0), abs=0.1)


@pytest.mark.slow
@both_formats
def test_rigify_matches_as_one_tree_of_deforming_bones(scene, tmp_path, name):
    source, clips = rigify_human.build(scene)
    deforming = {bone.name for bone in source.data.bones if bone.use_deform}
    expected = as_played(source, clips[:2])
    rig = check_file(api.export_clips(source, tmp_path / name, actions=clips[:2]), expected)
    assert set(rig.data.bones.keys()) == {"root", *deforming}


def test_clips_keep_their_order_and_true_length_at_another_frame_rate(scene, tmp_path):
    scene.render.fps = 24
    rig, walk, turn = demo.add_armature(scene), cycle(3.5, name="Run"), turn_on_spot(1, name="A")
    clips = [demo.add_clip(rig, clip) for clip in (walk, turn)]
    found = durations(api.export_clips(rig, tmp_path / "all.glb", actions=clips))
    assert list(found) == ["Run-loop", "A"]
    assert list(found.values()) == pytest.approx([walk.duration, turn.duration], abs=1e-4)


def test_the_clip_list_chooses_trims_and_loops(scene, tmp_path):
    rig = add_rig(scene)
    clips = [*add_clips(rig), rig.animation_data.action.copy()]
    for clip in clips:
        clip_settings(character_of(rig), clip)
    stroll, kick, copy = rig.motion_matching.clips
    stroll.loop, stroll.use, copy.omitted = "ON", "OFF", True
    kick.use_trim, kick.trim_start, kick.trim_end = True, 10, 16
    bpy.ops.motion_matching.export_clips(filepath=str(tmp_path / "all.glb"))
    assert durations(tmp_path / "all.glb") == pytest.approx({"Stroll-loop": 1 / 3, "Kick": 0.2})


def test_the_file_is_as_it_was_after_an_export_or_a_cancelled_one(scene, tmp_path):
    add_clips(rig := add_rig(scene))
    scene.frame_set(15)
    rig.pose.bones["foot"].location.x = 0.7  # posed by hand, and not yet keyed
    before = state_of_file()
    job = api.export_clips_job(rig, tmp_path / "all.glb")
    next(job)
    job.close()
    assert (state_of_file(), list(tmp_path.iterdir())) == (before, [])
    api.export_clips(rig, tmp_path / "all.glb")
    assert state_of_file() == before


def test_bad_input_is_named(scene, tmp_path):
    rig = add_rig(scene)
    key(rig, 'pose.bones["foot"].location', 0, np.nan)
    for name, clips, message in [
        ("all.obj", None, r"End it in \.glb"),
        ("all.glb", [], '"Rig" has no clips'),
        ("all.glb", "Dance", "'Dance' is not an action"),
        ("all.glb", actions.new_action("Empty", rig), '"Empty" animates no bone'),
        ("all.glb", "Stroll", 'Clip "Stroll" has a key that is not a number'),
    ]:
        with pytest.raises(api.MotionMatchingError, match=message):
            api.export_clips(rig, tmp_path / name, actions=clips)
    assert not list(tmp_path.iterdir())
