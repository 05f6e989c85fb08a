"""The choice of features and the lean, through the descriptor and the sidebar's operators."""

import bpy
import hand_made as made
import numpy as np
import pytest
import rigify_human
from motion_matching import api
from motion_matching.scene import actions
from staging import frames_of, heads, path

Descriptor = api.MotionMatchingDescriptor


def test_chosen_features_are_stored_and_serve_bakes_joins_and_live_play(tmp_path):
    chosen = Descriptor(feature_bones=["hand.L"], horizons=(-0.3, 0.33, 0.66, 1.0))
    api.set_motion_matching(made.mannequin(), chosen)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "hero.blend"))
    hero = bpy.data.objects["Hero"]
    assert api.build_database(hero).features == 27 + 6 + 4
    made.steer(hero)
    made.run(2)
    assert made.velocity(hero) == pytest.approx((0, -1.3, 0), abs=0.1)
    api.stop(keep=False)
    api.follow_curve(hero, made.line((0, 0), (0, -6)))
    api.bake(hero)
    before = heads(hero, ["hand.L"], [39, 40, 90, 91])
    api.replan(hero, 40, 90)
    assert np.abs(heads(hero, ["hand.L"], [39, 40, 90, 91]) - before).max() < 1e-3
    api.set_motion_matching(hero, Descriptor())
    assert api.build_database(hero).features == 27


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature_bones": ["paw"]}, 'no bone "paw". Choose another feature bone'),
        ({"feature_bones": ["head", "head"]}, '"head" is given twice'),
        ({"feature_bones": 3}, "feature bones are 3"),
        ({"horizons": 0.5}, "horizons are 0.5"),
        ({"horizons": [-1]}, "No horizon is in the future"),
        ({"lean": -1}, "The lean is -1"),
        ({"lean": 5}, "from 0 to 2"),
    ],
)
def test_bad_values_are_refused_and_change_nothing(options, message):
    hero = made.mannequin()
    before = made.snapshot()
    with pytest.raises(api.MotionMatchingError, match=message):
        api.set_motion_matching(hero, Descriptor(**options))
    assert made.snapshot() == before


def test_the_sidebar_edits_the_features(scene):
    hero, ops = made.mannequin(), bpy.ops.motion_matching
    bpy.context.view_layer.objects.active, settings = hero, hero.motion_matching
    ops.add_feature_bone()
    ops.add_horizon()
    assert api.build_database(hero).features == 27
    ops.add_horizon()
    settings.feature_bones[0].bone = "head"
    assert settings.horizons[3].seconds < 0
    assert api.build_database(hero).features == 37
    settings.feature_bones[0].bone = "gone"
    with pytest.raises(api.MotionMatchingError, match='no bone "gone"'):
        api.build_database(hero)
    ops.remove_feature_bone(index=0)
    ops.remove_horizon(index=0)
    assert api.build_database(hero).features == 27


@pytest.mark.slow
def test_rigify_leans_through_its_controls_and_takes_its_ik_hands_along(scene):
    hero, clips = rigify_human.build(scene)
    for clip in clips:
        actions.assign(hero, clip)
        hero.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=1)
        hero.pose.bones["hand_ik.L"].keyframe_insert("location", frame=1)
    places = 5 * (1 - np.exp(1j * np.linspace(0, 3.2, 40)))
    api.follow_curve(hero, path([(each.real, each.imag, 0) for each in places]), speed=3.2)
    names = [
        "DEF-foot.L",
        "DEF-foot.R",
        "DEF-thigh.L",
        "DEF-spine.004",
        "hand_ik.L",
        "DEF-spine.006",
    ]
    seen = []
    for lean in (0, 1):
        api.set_motion_matching(hero, Descriptor(actions=clips[:3], lean=lean))
        frames = frames_of(api.bake(hero, join=False))[60:100]
        seen.append((heads(hero, names, frames), made.animated(hero, frames[-1:])[0]))
    (plain, plain_bones), (leaning, leaning_bones) = seen
    inwards = 5 - plain[..., 0] - 1j * plain[..., 1]
    moved = ((leaning - plain)[..., :2] @ (1, 1j) * inwards.conj()).real / np.abs(inwards)
    tangent, pivot = 3.2**2 / 5 / 9.81, plain[:, 2, 2].mean() + 0.05
    expected = tangent * (plain[..., 2].mean(0) - pivot)
    assert moved.mean(0)[:4] == pytest.approx(expected[:4], abs=0.035)
    head, hand, torso = map(hero.pose.bones.find, ("DEF-spine.006", "hand_ik.L", "torso"))
    turn = leaning_bones[head, :3, :3] @ np.linalg.inv(plain_bones[head, :3, :3])
    assert np.arctan2(turn[1, 0], turn[0, 0]) == pytest.approx(3.2 / 5 / 3, abs=0.05)
    held = [np.linalg.solve(each[torso], each[hand]) for each in (plain_bones, leaning_bones)]
    assert np.abs(held[0] - held[1]).max() < 0.005
    planted = plain[:, :2, 2] < plain[:, :2, 2].min() + 0.003
    assert np.abs(leaning - plain)[:, :2, 2][planted].max() < 0.01
