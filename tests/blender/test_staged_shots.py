"""Beats, looks, layers and companions through the public interface, in the evaluated scene."""

import bpy
import control_rigs
import numpy as np
import pytest
import rig_variants
import yardstick
from mathutils import Vector
from motion_matching import api
from motion_matching.api import MotionMatchingError
from motion_matching.scene.cues import left_out_live
from motion_matching.scene.previews import preview
from motion_matching.scene.rigs.editing import edit_bones
from retarget_checks import add_character
from staging import heads, hips, link

operators = bpy.ops.motion_matching


def gaze_error(hero, bone, point, frame):
    """In degrees, for a bone that faces -Y at rest."""
    bpy.context.scene.frame_set(frame)
    matrix = hero.matrix_world @ hero.pose.bones[bone].matrix
    face = (matrix @ hero.data.bones[bone].matrix_local.inverted()).to_3x3() @ Vector((0, -1, 0))
    return np.degrees(face.angle(Vector(point) - matrix.translation))


def stored(hero):
    settings = hero.motion_matching
    return [len(entries) for entries in (settings.marks, settings.looks, settings.layers)]


@pytest.fixture
def hero():
    return rig_variants.build({"Idle": "ROOT", "Walk": "ROOT"})


@pytest.mark.slow
def test_the_demo_scene_reopens_and_bakes_as_it_was_staged(tmp_path):
    api.add_demo_scene()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    hero, friend, chair, cup = (bpy.data.objects[n] for n in ("Lead", "Companion", "Chair", "Cup"))
    chair.location.x -= 1
    results = api.bake_shot()
    assert [result.report.warnings for result in results.values()] == [(), ()]
    reach, sit = (mark.frame for mark in hero.motion_matching.marks[:2])
    assert heads(hero, ["hand.R"], [reach])[0, 0] == pytest.approx(cup.location, abs=0.02)
    seated = heads(hero, ["thigh.L", "thigh.R"], [sit, sit + 80]).mean(1)
    assert np.abs(seated - (*chair.location.xy, 0.545)).max() < 0.03
    frames = range(1, results[hero].frame_end, 10)
    assert np.abs(hips(hero, frames)[0] - hips(friend, frames)[0]).min() > 0.6
    face = heads(hero, ["head"], [sit + 45])[0, 0]
    assert gaze_error(friend, "head", face, sit + 45) < 10
    assert heads(friend, ["hand.R"], [sit + 45])[0, 0, 2] > 1.4


def test_a_control_rig_reaches_by_its_ik_hand():
    hero, point = control_rigs.build_pole_rig(), (0.5, -2, 1.4)
    clips = api.add_starter_clips(hero)
    api.add_beat(hero, clips["Reach"], 120, point, bone="hand.R")
    assert api.bake(hero).report.warnings == ()
    assert heads(hero, ["hand.R"], [120])[0, 0] == pytest.approx(point, abs=0.02)


def test_eyes_that_no_clip_keys_make_up_what_the_neck_lacks(hero, scene):
    with edit_bones(hero, scene) as bones:
        for name, x in (("eye.L", 0.03), ("eye.R", -0.03)):
            eye = bones.new(name)
            eye.head, eye.tail, eye.parent = (x, -0.07, 1.67), (x, -0.1, 1.67), bones["head"]
    point = (10, 5, 1.67)
    api.add_mark(hero, 60, (0, 0, 0))
    api.add_look(hero, point)
    api.bake(hero)
    assert gaze_error(hero, "head", point, 30) > 12
    assert gaze_error(hero, "eye.L", point, 30) < 3


@pytest.mark.slow
def test_a_replan_plays_a_beat_with_no_frame_once_and_in_its_old_place(hero):
    api.add_beat(hero, "Idle", place=(0, -3, 0), hold=40)
    api.add_mark(hero, None, (4, -3, 0))
    hero.motion_matching.use_speed, hero.motion_matching.speed = True, 0.8
    frames = range(1, api.bake(hero).frame_end, 10)
    plays = np.abs(hips(hero, frames)[0] + 3j) < 0.1
    assert plays.sum() >= 4
    for start, end in ((15, 50), (30, frames[-4]), (frames[-7], frames[-3])):
        assert api.replan(hero, start, end).report.warnings == ()
        places = hips(hero, frames)[0]
        assert np.abs(places[plays] + 3j).max() < 0.15
        assert np.diff(places.real).min() > -0.1


def test_a_join_with_no_time_for_its_beat_is_refused(hero):
    api.add_mark(hero, 200, (0, -5, 0))
    api.bake(hero)
    api.add_beat(hero, "Idle", 80, hold=90)
    with pytest.raises(MotionMatchingError, match='"Idle" ends too late to join'):
        api.replan(hero, 30, 120)


@pytest.fixture
def friend(hero):
    copy = hero.copy()
    bpy.context.scene.collection.objects.link(copy)
    copy.location.x = 1
    api.follow_target(copy, hero, offset=(1, 0))
    api.add_mark(hero, None, (0, -4, 0))
    return copy


def test_a_companion_follows_a_lead_whose_root_bone_travels(hero, friend):
    hero.motion_matching.travel = "ROOT_BONE"
    frames = range(1, api.bake_shot()[hero].frame_end, 10)
    assert hero.location.length < 1e-3
    assert np.abs(hips(friend, frames)[0] - hips(hero, frames)[0] - 1).max() < 0.35


def test_a_companions_preview_follows_its_leads_and_then_rests(hero, friend):
    def settle():
        for _ in range(5):
            while preview.update() == 0:
                pass

    api.start_preview(friend)
    api.start_preview(hero)
    settle()
    assert abs(hips(friend, [200])[0][0] - (1 - 4j)) < 0.2
    shown = preview.preview_of(friend).draft
    settle()
    assert preview.preview_of(friend).draft is shown


def test_live_play_names_what_it_leaves_out(hero, friend):
    assert left_out_live(hero.motion_matching) == ""
    assert "leaves out the offset." in left_out_live(friend.motion_matching)
    api.add_beat(hero, "Idle")
    api.add_look(hero, friend)
    assert "leaves out beats and looks." in left_out_live(hero.motion_matching)


def test_a_beat_at_a_deleted_object_is_refused(hero, scene):
    chair = link("Chair")
    api.add_beat(hero, "Idle", place=chair)
    scene.collection.objects.unlink(chair)
    with pytest.raises(MotionMatchingError, match='"Chair" of "Hero" was deleted'):
        api.bake(hero)


def test_shift_time_moves_only_what_is_later_and_refuses_to_cross_its_frame(hero):
    api.add_mark(hero, 50, (0, -1, 0))
    api.add_beat(hero, "Idle", 150)
    api.add_look(hero, (1, 0, 1), 80, 160)
    api.add_tag_range(hero, "walk", 130, 140)
    settings = hero.motion_matching

    def frames():
        look, tags = settings.looks[0], settings.tag_ranges[0]
        return [
            *(m.frame for m in settings.marks),
            look.frame_start,
            look.frame_end,
            tags.frame_start,
        ]

    api.shift_time([hero], after=100, frames=24)
    assert frames() == [50, 174, 80, 184, 154]
    with pytest.raises(
        MotionMatchingError, match="frame 154, which would move back past frame 100"
    ):
        api.shift_time(hero, 100, -60)
    assert frames() == [50, 174, 80, 184, 154]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda hero: api.add_beat(hero, []), "No clips"),
        (lambda hero: api.add_beat(hero, "Swim"), "not an action"),
        (lambda hero: api.add_beat(hero, "Idle", bone="paw"), 'no bone "paw"'),
        (lambda hero: api.add_beat(hero, "Idle", sync=-1), "sync is -1"),
        (lambda hero: api.add_beat(hero, "Idle", place=hero), "moves with"),
        (lambda hero: api.add_mark(hero, None, (0, 0, 0), hold=-3), "hold is -3"),
        (lambda hero: api.add_mark(hero, None, None), "place is None"),
        (lambda hero: api.add_look(hero, "door"), "point to look at"),
        (lambda hero: api.add_look(hero, (0, 0, 0), 50, 20), "ends on frame 20"),
        (lambda hero: api.add_layer(hero, "Idle", "LEGS"), "UPPER_BODY, ARMS"),
        (lambda hero: api.bake_shot(), "No character has a goal"),
    ],
)
def test_bad_direction_is_refused_and_stores_nothing(hero, call, message):
    with pytest.raises(MotionMatchingError, match=message):
        call(hero)
    assert stored(hero) == [0, 0, 0]


def test_a_beat_whose_action_was_deleted_is_named_when_baking(hero):
    api.add_beat(hero, bpy.data.actions["Idle"].copy())
    bpy.data.actions.remove(bpy.data.actions["Idle.001"])
    with pytest.raises(MotionMatchingError, match='A beat of "Hero" has no clip'):
        api.bake(hero)


def test_the_add_menu_uses_a_selected_object_and_entries_are_removed_again(hero):
    chair = link("Chair")
    chair.select_set(True)
    operators.add_beat(action="Idle")
    operators.add_beat_clip(action="Walk")
    operators.add_look()
    operators.add_layer(action="Idle")
    settings = hero.motion_matching
    assert [clip.action.name for clip in settings.marks[0].clips] == ["Idle", "Walk"]
    assert settings.marks[0].object == settings.looks[0].object == chair
    operators.select_cue(kind="looks", index=0)
    operators.remove_cue()
    assert stored(hero) == [1, 0, 1]


@pytest.mark.slow
def test_a_game_packs_character_waits_interacts_and_sits(shared):
    hero, chair = yardstick.load_library(shared, "quaternius"), link("Chair")
    chair.location, chair.rotation_euler.z = (3, -6, 0.5), np.pi / 2
    api.add_mark(hero, 120, (0, -3.5, 0), hold=20)
    api.add_beat(hero, "Interact", 210, (0, -4.2, 1.1), bone="DEF-hand.L")
    api.add_beat(hero, ["Sitting_Enter", "Sitting_Idle_Loop", "Sitting_Exit"], 420, chair, hold=90)
    api.add_mark(hero, None, (6, 0, 0))
    result = api.bake(hero)
    assert result.report.warnings == ()
    thighs = ("DEF-thigh.L", "DEF-thigh.R")
    places, _ = hips(hero, [120, 140, 420, 500, result.frame_end], thighs)
    assert places == pytest.approx([-3.5j, -3.5j, 3 - 6j, 3 - 6j, 6], abs=0.03)
    assert heads(hero, ["DEF-hand.L"], [210])[0, 0] == pytest.approx((0, -4.2, 1.1), abs=0.02)


@pytest.mark.slow
def test_retargeted_mocap_picks_up_a_box_and_leaps(shared):
    hero, data = add_character(shared, "rocketbox"), shared / "data"
    names = ("accad/Male1_A1_Stand", "accad/Male1_B3_Walk")
    actions = ("Male1_B19_WalkToPickUpBox_Working", "Male1_B18_Walk2Leap2Walk")
    names += tuple(f"accad_actions/{name}" for name in actions)
    api.import_clips([data / f"{name}.bvh" for name in names], hero)
    for name in actions:
        api.set_clip(hero, name, use=False)
    api.add_beat(hero, actions[0], 170, (1, -4, 0.35), bone="Bip01 R Hand")
    api.add_beat(hero, actions[1], 420, (6, -6, 0), facing=(1, 0, 0))
    assert api.bake(hero).report.warnings == ()
    assert heads(hero, ["Bip01 R Hand"], [170])[0, 0] == pytest.approx((1, -4, 0.35), abs=0.02)
    leap = heads(hero, ["Bip01 L Thigh", "Bip01 R Thigh"], [410, 420, 430]).mean(1)
    assert leap[1, :2] == pytest.approx([6, -6], abs=0.03)
    assert leap[:, 2].argmax() == 1


def test_bake_shot_names_a_character_whose_target_was_deleted(hero, capfd):
    lost, target = hero.copy(), bpy.data.objects.new("Target", None)
    lost.name = "Lost"
    for each in (lost, target):
        bpy.context.scene.collection.objects.link(each)
    api.add_mark(hero, 60, (0, -2, 0))
    lost.motion_matching.goal, lost.motion_matching.target = "TARGET", target
    bpy.data.objects.remove(target)
    assert bpy.ops.motion_matching.bake_shot() == {"FINISHED"}
    assert api.get_report(hero) and not api.get_report(lost)
    assert 'Baked 1 character. No goal was found for "Lost"' in capfd.readouterr().out


def test_a_shot_with_no_goal_left_names_those_that_lost_theirs(hero):
    hero.motion_matching.goal = "TARGET"
    with pytest.raises(api.MotionMatchingError, match=f'missing for "{hero.name}"'):
        api.bake_shot()


def test_cues_stay_where_their_object_was_when_it_is_removed(hero):
    post = bpy.data.objects.new("Post", None)
    post.location = 1, -2, 0
    bpy.context.scene.collection.objects.link(post)
    api.add_mark(hero, 70, post)
    api.add_look(hero, post)
    bpy.data.objects.remove(post)
    assert hero.motion_matching.looks[0].location[:] == (1, -2, 0)
    assert hips(hero, [api.bake(hero).frame_end])[0][0] == pytest.approx(1 - 2j, abs=0.05)
