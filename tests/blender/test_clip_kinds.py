"""However a clip is keyed, it is read as Blender plays it, and its options do what they say."""

import bpy
import numpy as np
import pytest
import rig_checks as check
import rig_variants as rigs
from motion_matching import api
from motion_matching.scene import actions
from motion_matching.scene.clips import building, rig_cache
from motion_matching.scene.curves import read_curves
from motion_matching.scene.keys import key_of
from rig_checks import MILLIMETRE
from rig_variants import WALK_SPEED


def library(travel="ROOT"):
    hero = rigs.build({"Idle": "ROOT", "Walk": travel})
    return hero, bpy.data.actions["Walk"]


def clip(hero, name="Walk"):
    return next(own for own in api.build_database(hero).clips if own.name == name)


def assert_is_the_walk(hero, tolerance=0.01):
    walk = clip(hero)
    assert walk.loops and not walk.excluded
    assert (walk.seconds, walk.speed) == pytest.approx((1.0, WALK_SPEED), rel=tolerance)


@pytest.mark.parametrize("travel", ["ROOT", "HIPS", "OBJECT", "NOWHERE"])
def test_loop_without_its_repeated_frame_keeps_its_period(travel):
    hero, walk = library(travel)
    rigs.rekey(hero, walk, lambda _, frames, values: (frames[:-1], values[:-1]))
    assert_is_the_walk(hero)
    assert clip(hero).in_place == (travel == "NOWHERE")


@pytest.mark.parametrize("shift", [-45, 0.37, -10.5])
def test_negative_and_fractional_ranges_play_the_same(shift):
    hero, walk = library()
    rigs.rekey(hero, walk, lambda _, frames, values: (frames + shift, values))
    assert_is_the_walk(hero)
    assert check.root_motion_gap(hero, walk) < MILLIMETRE


def test_unevenly_spaced_keys_play_as_in_blender():
    hero, walk = library()
    rigs.rekey(hero, walk, lambda _, frames, values: (frames * 1.25 + (frames > 9) * 0.5, values))
    assert check.root_motion_gap(hero, walk) < MILLIMETRE


def test_sparse_bezier_keys_play_as_in_blender():
    hero, walk = library()
    rigs.rekey(hero, walk, lambda _, frames, values: (frames[::3], values[::3]))
    for curve in actions.fcurves(walk, hero):
        for key in curve.keyframe_points:
            key.interpolation = "BEZIER"
        curve.update()
    assert_is_the_walk(hero)
    assert check.root_motion_gap(hero, walk) < MILLIMETRE
    assert check.grounded_gap(hero, walk) < MILLIMETRE


def test_modifiers_are_part_of_a_clip_and_editing_one_rebuilds():
    hero, walk = library("NOWHERE")
    curve = actions.fcurves(walk, hero).find('pose.bones["root"].location', index=0)
    line = curve.modifiers.new("GENERATOR")
    for speed in (1.0, 2.0):
        line.coefficients = 0, speed / 30
        assert clip(hero).speed == pytest.approx(speed, rel=0.01)
    assert check.root_motion_gap(hero, walk) < MILLIMETRE


def test_a_muted_group_is_no_part_of_a_clip():
    hero, walk = library()
    curve = actions.fcurves(walk, hero).find('pose.bones["root"].location', index=1)
    assert key_of(curve) in read_curves(walk, hero).by_key
    curve.group = actions.groups(walk, hero).new("Travel")
    curve.group.mute = True
    left = read_curves(walk, hero).by_key
    assert left and key_of(curve) not in left


def test_channel_that_one_clip_lacks_is_at_rest_in_it():
    hero, walk = library()
    rigs.rekey(hero, walk, lambda curve, *keys: None if "arm" in curve.data_path else keys)
    actions.assign(hero, bpy.data.actions["Idle"])
    bpy.context.scene.frame_set(20)
    assert check.root_motion_gap(hero, walk) < MILLIMETRE
    assert check.grounded_gap(hero, walk) < MILLIMETRE


@pytest.mark.parametrize("make", [rigs.build, rigs.build_ik_rig])
def test_nla_tracks_do_not_leak_into_clips(make):
    hero = make()
    track = hero.animation_data_create().nla_tracks.new()
    track.strips.new("Over", 1, bpy.data.actions["Walk Left Wide"]).blend_type = "ADD"
    assert check.grounded_gap(hero, bpy.data.actions["Walk"]) < MILLIMETRE


def test_keyed_bone_scale_is_played():
    hero, walk = library()
    for axis in range(3):
        path = 'pose.bones["hips"].scale'
        actions.write_curve(walk, hero, path, axis, np.array([1, 16, 31]), np.array([1, 1.05, 1]))
    assert check.root_motion_gap(hero, walk) < MILLIMETRE
    assert check.grounded_gap(hero, walk) < MILLIMETRE


def test_small_seam_is_closed():
    hero, walk = library()

    def opened(curve, frames, values):
        drifts = curve.data_path.endswith('"hips"].location')
        return frames, values + drifts * np.linspace(0, 0.015, len(values))

    rigs.rekey(hero, walk, opened)
    assert_is_the_walk(hero, 0.02)
    built = check.built_for(hero)
    start, span = built.library.starts[1], built.library.spans[1]
    assert built.library.clips[1].name == "Walk"
    first, last = check.shown(hero, built, built.library.poses[[start, start + span]])
    assert np.abs(first - last).max() < MILLIMETRE


def test_trim_frame_rate_loop_and_speed_do_what_they_say():
    hero, walk = library("NOWHERE")
    api.set_clip(hero, walk, frame_rate=60)
    assert (clip(hero).seconds, clip(hero).speed) == pytest.approx((0.5, 2.6), rel=0.01)
    api.set_clip(hero, walk, speed=1.1)
    assert clip(hero).speed == pytest.approx(1.1)
    api.set_clip(hero, walk, loop=False)
    assert not clip(hero).loops and clip(hero).speed == pytest.approx(WALK_SPEED, rel=0.02)
    api.set_clip(hero, walk, trim=(4, 25))
    assert not clip(hero).loops and clip(hero).seconds == pytest.approx(0.7)
    api.set_clip(hero, walk, trim=(4, 25), loop=True)
    assert clip(hero).loops


def test_typed_speed_moves_a_clip_whose_feet_never_lift():
    hero = rigs.build_bare_rig(travel=0, lift=0)
    api.set_clip(hero, "Walk", speed=0.8)
    assert api.build_database(hero).walk_speed == pytest.approx(0.8)


def test_exclusion_has_a_reason_and_can_be_undone():
    hero, _ = library()
    attack = rigs.key_clip(hero, "Walk Slow")
    attack.name = "Sword Attack"
    assert '"attack"' in clip(hero, attack.name).excluded
    api.set_clip(hero, attack, use=True)
    assert not clip(hero, attack.name).excluded and not clip(hero, attack.name).only_when_asked
    api.set_clip(hero, attack, use=False)
    assert clip(hero, attack.name).excluded == "switched off"


@pytest.mark.parametrize("fault", ["teleport", "dropout"])
def test_glitch_is_left_out_and_the_rest_is_kept(fault):
    hero = rigs.build({"Idle": "ROOT", "Walk Start": "HIPS"})

    def spoil(curve, frames, values):
        if fault == "dropout":
            return frames, np.where((frames > 60) & (frames < 66), values[59], values)
        return frames, values + 3.0 * (frames > 60) * (
            curve.data_path.endswith('"root"].location') and curve.array_index == 0
        )

    rigs.rekey(hero, bpy.data.actions["Walk Start"], spoil)
    start = clip(hero, "Walk Start")
    assert not start.excluded and len(start.notes) == 1
    assert start.notes[0].startswith("2.0-2.") and fault in start.notes[0]
    assert api.build_database(hero).fastest_speed < 1.3 * WALK_SPEED


def test_a_renamed_clip_counts_in_the_search_for_legs_as_in_a_fresh_build(monkeypatch):
    hero, _ = library()
    surveyed, with_body = [], rig_cache.with_body

    def counting(rig, surveys, *others, **options):
        surveyed.append(len(surveys))
        return with_body(rig, surveys, *others, **options)

    monkeypatch.setattr(rig_cache, "with_body", counting)
    api.build_database(hero)
    bpy.data.actions["Idle"].name = "Sleep"
    api.build_database(hero)
    building.forget()
    api.build_database(hero)
    assert surveyed == [2, 1, 1]
