import bpy
import numpy as np
import pytest
import rigify_human
from motion_matching import api
from motion_matching.core.demo import clips
from motion_matching.scene import actions
from motion_matching.scene.demo import character as demo
from played_back import bone_ends, distance, playing


def send_along(anchor):
    data = bpy.data.curves.new("Path", "CURVE")
    points = data.splines.new("POLY").points
    points.add(2)
    points.foreach_set("co", [0, 0, 0, 1, 0, -2, 0, 1, 1, -3.5, 0, 1])
    curve = bpy.data.objects.new("Path", data)
    bpy.context.scene.collection.objects.link(curve)
    api.follow_curve(anchor, curve)


@pytest.fixture
def hero(scene):
    armature = demo.add_armature(scene)
    for clip in (clips.idle(), clips.cycle(1.2, name="Walk")):
        demo.add_clip(armature, clip)
    send_along(armature)
    return armature


def bake_and_watch(anchor, armature, names, **options):
    result = api.bake(anchor, **options)
    frames = range(result.frame_start, result.frame_end + 1)
    curves = [c for owner, own in result.actions.items() for c in actions.fcurves(own, owner)]
    return bone_ends(armature, names, frames), sum(len(c.keyframe_points) for c in curves)


@pytest.mark.parametrize(("travel", "under_parent"), [("OBJECT", True), ("ROOT_BONE", False)])
def test_fewer_keys_keep_the_tolerance_and_planted_feet(travel, under_parent, hero, scene):
    anchor, names = hero, hero.data.bones.keys()
    hero.pose.bones["head"].rotation_mode = "XYZ"
    if under_parent:
        anchor = hero.parent = bpy.data.objects.new("Asset", None)
        scene.collection.objects.link(anchor)
        anchor.scale = (1.3,) * 3
        send_along(anchor)
    exact, all_keys = bake_and_watch(anchor, hero, names, travel=travel)
    loose, keys = bake_and_watch(anchor, hero, names, travel=travel, tolerance=0.01)
    assert 0.002 < distance(exact, loose).max() <= 0.01
    assert keys < 0.6 * all_keys
    toes = [names.index("toe.L"), names.index("toe.R")]
    planted = distance(exact[1:, toes, 0], exact[:-1, toes, 0]) < 1e-4
    assert planted.sum() > 30
    assert distance(exact, loose)[1:, toes, 0][planted].max() < 0.001


@pytest.mark.slow
def test_fewer_keys_keep_the_tolerance_through_a_control_rig(scene):
    rig, _ = rigify_human.build(scene)
    send_along(rig)
    names = [bone.name for bone in rig.data.bones if bone.use_deform]
    exact, all_keys = bake_and_watch(rig, rig, names, frame_end=60)
    loose, keys = bake_and_watch(rig, rig, names, frame_end=60, tolerance=0.005)
    assert distance(exact, loose).max() <= 0.005
    assert keys < all_keys


@pytest.mark.parametrize("options", [{}, {"method": "LIVE", "foot_lock": False}])
def test_markers_name_each_foot_as_it_lands(options, hero):
    action = api.bake(hero, **options).action
    frames = playing(hero, action)
    steps = sorted((marker.frame, marker.name) for marker in action.pose_markers)
    assert 5 <= len(steps) <= 10  # 3.8 m in steps of about 0.6 m
    for foot in ("foot.L", "foot.R"):
        ankle = bone_ends(hero, [foot], frames)[:, 0, 0]
        speed = distance(ankle[1:], ankle[:-1]) * 30
        landings = [frame - frames[0] for frame, name in steps if name == foot][1:-1]
        assert landings
        assert all(speed[at - 5] > 1 > 0.5 > speed[at + 1] for at in landings)


def test_an_upper_body_layer_stays_on_top_of_a_take_baked_again(hero):
    api.bake(hero, push_to_nla=True)
    assert hero.animation_data.action is None
    wave = actions.new_action("Wave", hero)
    path = 'pose.bones["upper_arm.L"].rotation_quaternion'
    for index, value in enumerate((0.6, 0.8, 0, 0)):
        actions.write_curve(wave, hero, path, index, np.ones(1), np.array([value]))
    hero.animation_data.nla_tracks.new().strips.new("Wave", 1, wave)
    api.set_clip(hero, wave, use=False)
    hero.motion_matching.curve.location.x = 5
    result = api.bake(hero, push_to_nla=True)
    hips = bone_ends(hero, ["hips"], [result.frame_end])[0, 0, 0]
    assert hips[:2] == pytest.approx((6, -3.5), abs=0.15)
    assert hero.pose.bones["upper_arm.L"].rotation_quaternion[:] == pytest.approx((0.6, 0.8, 0, 0))
