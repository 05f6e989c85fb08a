"""Whatever the add-on does, the user's keys, layers and constraints go on playing."""

import bpy
import numpy as np
import pytest
from motion_matching import api
from motion_matching.scene.actions import fcurves
from staging import heads, link, path
from user_keys import (
    END,
    add_layer,
    demo,
    duplicate,
    head_turn,
    key,
    pelvis,
    reopen,
    shown,
    stands_at,
    unanimated_demo,
)

pytestmark = pytest.mark.slow


def suspend(hero, how):
    if how == "preview":
        api.start_preview(hero)
    else:
        api.set_motion_matching_enabled(hero, True)
        api.step(0.2)


def strips_of(owner):
    return [strip for track in owner.animation_data.nla_tracks for strip in track.strips]


@pytest.mark.parametrize("how", ["preview", "live"])
@pytest.mark.parametrize("copied", ["object", "scene"])
@pytest.mark.parametrize("ended", [True, False])
def test_a_copy_made_during_play_keeps_its_new_keys(how, copied, ended, tmp_path):
    hero = unanimated_demo()
    suspend(hero, how)
    if copied == "object":
        copy = duplicate(hero)
    else:
        bpy.ops.scene.new(type="FULL_COPY")
        (copy,) = (each for each in bpy.data.objects if each.pose and each != hero)
    copy.name = "Twin"
    key(copy, '["mood"]', {10: 0.25, 30: 0.75})
    if ended:
        api.stop()
        api.end_preview()
    reopen(tmp_path / "copied.blend")
    twin = bpy.data.objects["Twin"]
    twin.users_scene[0].frame_set(30)
    assert twin["mood"] == 0.75
    twin.users_scene[0].frame_set(10)
    assert twin["mood"] == 0.25


@pytest.mark.parametrize("how", ["preview", "live"])
def test_keys_set_during_play_join_the_take_that_was_there(how, tmp_path):
    hero = demo()
    name, end = hero.name, api.bake(hero).frame_end
    suspend(hero, how)
    key(hero, '["mood"]', {10: 0.25, 30: 0.75})
    reopen(tmp_path / "keyed.blend")
    hero = bpy.data.objects[name]
    assert [shown(hero, '["mood"]', frame) for frame in (10, 30)] == [0.25, 0.75]
    assert stands_at(hero, end, END)


def run(hero, step):
    if step == "replan":
        api.replan(hero, 40, 110)
    elif step == "preview":
        api.start_preview(hero)
    else:
        options = {"nla": {"push_to_nla": True}, "root": {"travel": "ROOT_BONE"}}
        api.bake(hero, **options.get(step, {}))


def test_keys_that_no_clip_touches_survive_every_kind_of_take():
    hero = unanimated_demo()
    bpy.context.view_layer.objects.active = hero
    bpy.ops.object.mode_set(mode="EDIT")
    jaw, head = hero.data.edit_bones.new("jaw"), hero.data.edit_bones["head"]
    jaw.head, jaw.tail, jaw.parent = head.head, head.tail, head
    bpy.ops.object.mode_set(mode="OBJECT")
    key(hero, "hide_render", {1: True, 20: False})
    key(hero, '["mood"]', {10: 0.25, 300: 0.75})
    key(hero.pose.bones["jaw"], "location", {30: (0, 0, 0), 40: (0, 0.02, 0)})
    paths = ("hide_render", '["mood"]', 'pose.bones["jaw"].location')

    def values():
        return np.hstack([shown(hero, name, at) for name in paths for at in (1, 35, 100, 280)])

    before = values()
    for step in ("bake", "bake", "replan", "preview", "nla", "replan", "preview", "root", "bake"):
        run(hero, step)
        assert np.allclose(values(), before, atol=1e-6), step


def test_a_key_added_to_a_take_outlives_it():
    hero = demo()
    api.bake(hero)
    key(hero, "color", {20: (1, 0, 0, 1), 60: (0, 0, 1, 1)})
    api.bake(hero)
    assert list(shown(hero, "color", 20)) == [1, 0, 0, 1]
    assert list(shown(hero, "color", 60)) == [0, 0, 1, 1]


@pytest.mark.parametrize("pushed", [False, True])
def test_a_layer_stays_on_top_of_every_new_take(pushed):
    hero = demo()
    end = api.bake(hero, push_to_nla=True).frame_end
    add_layer(hero, push=pushed)
    for step in ("nla", "bake", "replan", "preview", "root"):
        run(hero, step)
        assert head_turn(hero, 60) == pytest.approx(0.7, abs=0.15), step
        assert head_turn(hero, 40) < 0.15, step
        assert stands_at(hero, end, END), step
        assert not api.get_report(hero).warnings, step
    assert len(strips_of(hero)) == 1 + pushed


def test_a_take_in_the_nla_is_replaced_but_one_elsewhere_in_time_stays():
    hero = demo()
    first = api.bake(hero, push_to_nla=True)
    api.follow_curve(hero, path([(0, -6, 0), (4, -6, 0)]))
    api.bake(hero, frame_start=400, join=False, push_to_nla=True)
    api.follow_curve(hero, path([(0, -6, 0), (-4, -6, 0)]))
    last = api.bake(hero, frame_start=400, join=False, push_to_nla=True)
    assert {strip.action for strip in strips_of(hero)} == {first.action, last.action}
    assert stands_at(hero, 1, (0, 0))
    assert stands_at(hero, last.frame_end, (-4, -6))


def test_a_take_that_stays_in_place_is_not_carried_by_the_one_that_it_replaces():
    hero = demo()
    api.bake(hero, push_to_nla=True)
    result = api.bake(hero, travel="IN_PLACE")
    assert stands_at(hero, result.frame_end, (0, 0))


def test_a_moved_take_is_not_replanned():
    hero = demo()
    api.bake(hero, push_to_nla=True)
    strips_of(hero)[0].frame_start_ui += 25
    with pytest.raises(api.MotionMatchingError, match="moved, retimed or blended"):
        api.replan(hero, 40, 110)


@pytest.mark.every_version
def test_neither_the_playhead_nor_a_keyed_constraint_changes_a_bake():
    hero = demo()
    api.bake(hero)
    plain = heads(hero, ["foot.R"], range(1, 150, 11))
    pin = link("Pin")
    pin.location = heads(hero, ["foot.R"], [80])[0, 0] + (0, 0, 0.2)
    fix = hero.pose.bones["shin.R"].constraints.new("IK")
    fix.target, fix.chain_count = pin, 2
    key(fix, "influence", {79: 0, 80: 1, 84: 1, 85: 0})
    for playhead in (1, 82):
        bpy.context.scene.frame_set(playhead)
        api.bake(hero)
        assert np.allclose(heads(hero, ["foot.R"], range(1, 150, 11)), plain, atol=1e-4)
        assert np.allclose(heads(hero, ["foot.R"], [80])[0, 0], pin.location, atol=0.02)


@pytest.mark.every_version
def test_driving_from_the_middle_of_a_take_punches_in(scene):
    hero = demo()
    api.bake(hero)
    joints = ("foot.L", "foot.R", "head")
    before, there = heads(hero, joints, range(1, 71)), pelvis(hero, 70)
    api.set_motion_matching_enabled(hero, True)
    api.set_motion_matching_goal(hero, (1.2, 0))
    for _ in range(90):
        api.step(1 / 30)
    api.stop()
    result = api.bake(hero)
    assert (result.frame_start, result.frame_end) == (70, 160)
    after = heads(hero, joints, range(1, 161))
    assert np.allclose(after[:70], before, atol=1e-4)
    jolt = np.linalg.norm(np.diff(after, 2, axis=0), axis=-1).max(-1)
    assert jolt[66:76].max() < 1.5 * jolt[:66].max()
    assert pelvis(hero, 160)[0] - there[0] > 2


def test_a_copy_keeps_its_keys_when_the_playing_original_is_deleted(tmp_path):
    hero = demo()
    api.bake(hero)
    suspend(hero, "live")
    copy = duplicate(hero)
    bpy.data.objects.remove(hero)
    key(copy, '["mood"]', {10: 0.25, 30: 0.75})
    name = copy.name
    reopen(tmp_path / "orphan.blend")
    assert shown(bpy.data.objects[name], '["mood"]', 10) == 0.25


@pytest.mark.every_version
@pytest.mark.parametrize("layered", [False, True])
def test_a_keyed_copy_of_a_preview_plays_its_own_take(layered):
    hero = demo()
    end = api.bake(hero, push_to_nla=layered).frame_end
    if layered:
        add_layer(hero)
    api.follow_curve(hero, path([(0, 0, 0), (-3, -3, 0)]))
    api.start_preview(hero)
    copy = duplicate(hero)
    key(copy, '["mood"]', {10: 0.25, 30: 0.75})
    api.end_preview()
    assert stands_at(copy, end, END)
    assert shown(copy, '["mood"]', 10) == 0.25
    assert (head_turn(copy, 60) > 0.5) == layered


@pytest.mark.every_version
def test_a_property_keyed_into_the_clip_on_show_is_carried_into_every_take():
    hero = demo()
    key(hero, '["smile"]', {1: 0.0, 50: 1.0, 100: 0.0})
    api.bake(hero)
    assert shown(hero, '["smile"]', 50) == 1
    key(hero, '["smile"]', {120: 0.5})
    api.bake(hero)
    assert [shown(hero, '["smile"]', frame) for frame in (50, 120)] == [1, 0.5]


def test_a_combining_action_is_a_layer_with_nothing_under_it():
    hero = unanimated_demo()
    add_layer(hero)
    assert stands_at(hero, api.bake(hero).frame_end, END)
    assert head_turn(hero, 60) == pytest.approx(0.7, abs=0.15)


@pytest.mark.every_version
def test_a_layer_under_a_blocking_strip_is_lifted_over_the_take():
    hero = unanimated_demo()
    add_layer(hero, push=True)
    key(hero, "location", {1: (0, 0, 0), 100: (0, -6, 0)})
    animation = hero.animation_data
    animation.nla_tracks.new().strips.new("Block", 1, animation.action)
    animation.action = None
    for step in ("preview", "bake", "bake"):
        run(hero, step)
        assert head_turn(hero, 60) == pytest.approx(0.7, abs=0.15), step
    assert len(strips_of(hero)) == 3


def test_a_later_take_as_the_action_does_not_hide_an_earlier_one_which_can_be_replanned():
    hero = demo()
    api.bake(hero, push_to_nla=True)
    walk, there = hero.motion_matching.curve, pelvis(hero, 100)[:2]
    api.follow_curve(hero, path([(0, -6, 0), (4, -6, 0)]))
    end = api.bake(hero, frame_start=250, join=False).frame_end
    assert stands_at(hero, 100, there, within=1e-3)
    api.follow_curve(hero, walk)
    api.replan(hero, 40, 120)
    assert stands_at(hero, 100, there, within=0.3) and stands_at(hero, end, (4, -6))


@pytest.mark.every_version
def test_carried_keys_keep_their_timing():
    hero = demo()
    action = api.bake(hero).action
    key(hero, '["blink"]', {1: 0.0, 5: 1.0, 11: 0.0})
    fcurves(action, hero).find('["blink"]').modifiers.new("CYCLES")
    api.bake(hero, push_to_nla=True)
    assert [shown(hero, '["blink"]', frame) for frame in (235, 241)] == [1, 0]
    (strip,) = strips_of(hero)
    strip.frame_start_ui, strip.blend_in = strip.frame_start + 33, 5
    api.bake(hero)
    assert [shown(hero, '["blink"]', frame) for frame in (58, 64)] == [1, 0]


@pytest.mark.every_version
def test_a_take_that_a_soloed_layer_hides_is_replaced():
    hero = demo()
    api.bake(hero, push_to_nla=True)
    add_layer(hero, push=True)
    hero.animation_data.nla_tracks[-1].is_solo = True
    result = api.bake(hero, travel="IN_PLACE")
    assert [strip.action.name for strip in strips_of(hero)] == [result.action.name, "Nod"]
    assert stands_at(hero, result.frame_end, (0, 0)) and head_turn(hero, 60) > 0.5
