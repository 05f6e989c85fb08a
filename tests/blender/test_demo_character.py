import bpy
import numpy as np
import pytest
from motion_matching.core.demo.clips import cycle
from motion_matching.core.demo.skeleton import SKELETON
from motion_matching.core.rigs.matrices import absolute, relative
from motion_matching.core.rigs.rig import compose
from motion_matching.scene import actions
from motion_matching.scene.demo.character import add_armature, add_clip, add_demo_character


def pose_at(scene, armature, frame):
    scene.frame_set(int(frame), subframe=frame % 1)
    return np.array([armature.pose.bones[name].matrix for name in SKELETON.names])


def skin_points(armature):
    (mesh,) = armature.children
    evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([vertex.co for vertex in evaluated.data.vertices])


def test_blender_plays_a_clip_as_it_was_generated(scene):
    armature, clip = add_armature(scene), cycle(1.2, turn_rate=0.8)
    actions.assign(armature, add_clip(armature, clip))
    played = [pose_at(scene, armature, 1 + frame) for frame in range(clip.frames)]
    local = relative(SKELETON.rest, SKELETON.parents) @ compose(clip.locations, clip.rotations)
    assert np.allclose(played, absolute(local, SKELETON.parents), atol=1e-4)


@pytest.mark.parametrize(("fps", "base", "unit"), [(24, 1, 1), (30, 1.001, 1), (60, 1, 0.01)])
def test_clip_keeps_its_true_speed_at_any_frame_rate_and_unit_scale(scene, fps, base, unit):
    scene.render.fps, scene.render.fps_base, scene.unit_settings.scale_length = fps, base, unit
    armature = add_armature(scene)
    action = add_clip(armature, cycle(1.0))
    actions.assign(armature, action)
    after_half_a_second = pose_at(scene, armature, 1 + 0.5 * fps / base)[:, :3, 3] * unit
    assert np.allclose(after_half_a_second[0], (0, -0.5, 0), atol=1e-4)
    assert 1.5 < after_half_a_second[SKELETON.index("head"), 2] < 1.6
    assert action[actions.FRAME_RATE_KEY] == pytest.approx(fps / base)


def test_demo_character_is_active_and_idles_on_the_floor(scene):
    demo = add_demo_character(scene)
    assert bpy.context.active_object == demo.armature
    assert demo.armature.animation_data.action.name == "Idle"
    assert all(action.use_fake_user for action in demo.actions)
    heights = skin_points(demo.armature)[:, 2]
    assert heights.min() == pytest.approx(0, abs=0.01)
    assert heights.max() == pytest.approx(1.8, abs=0.03)
    assert not demo.armature.children[0].data.validate()


def test_whole_skin_travels_with_the_walk_and_returns_with_the_idle(scene):
    demo = add_demo_character(scene)
    actions.assign(demo.armature, bpy.data.actions["Walk"])
    scene.frame_set(1)
    before = skin_points(demo.armature)
    scene.frame_set(31)
    assert np.allclose(skin_points(demo.armature) - before, (0, -1.3, 0), atol=1e-4)
    actions.assign(demo.armature, demo.actions[0])
    assert np.allclose(pose_at(scene, demo.armature, 31)[0, :3, 3], 0, atol=1e-6)


def test_curve_leaves_the_origin_forwards(scene):
    (spline,) = add_demo_character(scene).curve.data.splines
    first = spline.bezier_points[0]
    assert np.allclose(first.co, 0)
    assert np.allclose(first.handle_right.normalized(), (0, -1, 0))
    assert 13 < spline.calc_length() < 17


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT", "POSE"])
def test_second_character_can_be_added_from_any_mode(scene, mode):
    first = add_demo_character(scene)
    bpy.ops.object.mode_set(mode=mode)
    second = add_demo_character(scene)
    assert bpy.context.mode == "OBJECT"
    assert bpy.context.selected_objects == [second.armature]
    assert len(first.armature.pose.bones) == len(second.armature.pose.bones) == 22
    assert not set(first.actions) & set(second.actions)


def test_armature_can_be_added_to_a_scene_that_is_not_shown(scene):
    other = bpy.data.scenes.new("Other")
    armature = add_armature(other)
    assert len(armature.data.bones) == 22
    assert armature.mode == "OBJECT"
    assert not scene.objects


def test_armature_is_built_although_the_scene_is_in_mesh_edit_mode(scene):
    bpy.ops.mesh.primitive_cube_add(enter_editmode=True)
    cube = bpy.context.active_object
    assert len(add_armature(scene).pose.bones) == 22
    assert cube.mode == "OBJECT"
