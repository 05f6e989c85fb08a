"""Retargeting as a user meets it: the calls, the operators, and what is saved."""

import bpy
import control_rigs
import numpy as np
import pytest
import rig_variants
from import_checks import file_state
from mathutils import Matrix, Quaternion
from motion_matching import api
from motion_matching.api import MotionMatchingError
from motion_matching.core.jobs import finish
from motion_matching.scene import actions
from motion_matching.scene.curves import read_curves
from staging import heads, path

LIMB_ENDS = ("foot.L", "foot.R", "hand.L", "hand.R", "head")


def bare(name="Bare", size=1.0, **build):
    """The demo skeleton with no clips, other axes and meaningless names."""
    hero = rig_variants.build({}, size=size, turn_axes=True, **build)
    hero.name = name
    for bone in hero.data.bones:
        bone.name = renamed(bone.name)
    return hero


def renamed(name):
    return f"j{list(rig_variants.REST).index(name)}"


@pytest.fixture
def source():
    hero = rig_variants.build({"Idle": "ROOT", "Walk": "OBJECT"})
    for name in ("Idle", "Walk"):
        api.set_clip(hero, name)
    return hero


def shown(armature, action, bones):
    """Joints (frames, bones, 3) relative to the first one's place on the first frame."""
    actions.assign(armature, action)
    points = heads(armature, bones, range(1, 30, 4))
    return points - points[0, 0] * (1, 1, 0)


def activate(hero):
    bpy.context.view_layer.objects.active = hero


def fingerprints(armature, clips):
    return [read_curves(clip, armature).fingerprint for clip in clips]


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.01, 0.01, 0.01), (-1, 1, 1)])
def test_another_armatures_clips_play_alike_and_stay_as_they_were(source, scale):
    hero = bare(size=1 / abs(scale[1]))
    hero.location, hero.scale = (5, 3, 0), scale
    before = fingerprints(source, bpy.data.actions)
    made = api.retarget(source, hero)
    assert list(made) == ["Idle", "Walk"]
    assert [clip.action for clip in hero.motion_matching.clips] == list(made.values())
    assert fingerprints(source, [bpy.data.actions[name] for name in made]) == before
    sides = str.maketrans("LR", "RL" if scale[0] < 0 else "LR")
    ours = shown(hero, made["Walk"], [renamed(name.translate(sides)) for name in LIMB_ENDS])
    assert np.abs(ours - shown(source, bpy.data.actions["Walk"], LIMB_ENDS)).max() < 0.005


def test_a_clips_settings_come_along(source):
    api.set_clip(source, "Walk", tags="proud", trim=(2, 20), speed=1.5)
    hero = bare(size=2)
    api.retarget(source, hero, ["Walk"])
    (clip,) = hero.motion_matching.clips
    assert (clip.tags, clip.trim_end, clip.speed) == ("proud", 20, pytest.approx(3))


def test_starter_clips_walk_a_path_and_are_added_only_once():
    hero = bare(without=("root", "toe.L", "toe.R"))
    clips = api.add_starter_clips(hero)
    assert {"Idle", "Walk", "Run"} <= clips.keys()
    assert api.add_starter_clips(hero) == clips
    api.follow_curve(hero, path([(0, 0, 0), (0, -3, 0), (3, -4, 0)]))
    result = api.bake(hero)
    assert result.report.warnings == ()
    end = heads(hero, [renamed("hips")], [result.frame_end])[0, 0]
    assert end[:2] == pytest.approx([3, -4], abs=0.06)


def test_starter_clips_do_not_bring_another_characters_clips_into_the_list(source):
    hero = rig_variants.build({}, size=2)
    made = api.add_starter_clips(hero)
    assert {clip.action for clip in hero.motion_matching.clips} == set(made.values())


def test_a_control_rig_is_keyed_on_its_controls(source):
    hero = control_rigs.build_pole_rig()
    made = api.retarget(source, hero)
    keyed = {actions.bone_part(curve.data_path) for curve in actions.fcurves(made["Walk"], hero)}
    assert {actions.bone_path(f"goal {end}.L") for end in ("foot", "hand")} <= keyed
    theirs = shown(source, bpy.data.actions["Walk"], LIMB_ENDS)
    assert np.abs(shown(hero, made["Walk"], LIMB_ENDS) - theirs).max() < 0.015


@pytest.mark.parametrize("with_pole", [False, True])
@pytest.mark.parametrize("prebend", [-0.4, 0.4])
def test_ik_knees_bend_forwards_however_they_were_prebent(source, prebend, with_pole):
    hero, joints = rig_variants.build_ik_rig({}), ("foot.L", "shin.L", "foot.R", "shin.R")
    for side in "LR":
        shin = hero.pose.bones[f"shin.{side}"]
        shin.rotation_quaternion = Quaternion((1, 0, 0), prebend)
    if with_pole:
        add_knee_poles(hero)
    for _ in range(2):  # The second time, an action keys the knees.
        ours = shown(hero, api.retarget(source, hero, ["Walk"])["Walk"], joints)
        assert np.abs(ours - shown(source, bpy.data.actions["Walk"], joints)).max() < 0.015


def add_knee_poles(hero):
    activate(hero)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = hero.data.edit_bones
    for side, x in (("L", 0.09), ("R", -0.09)):
        pole = bones.new(f"pole.{side}")
        pole.head, pole.tail, pole.parent = (x, -0.5, 0.5), (x, -0.6, 0.5), bones["root"]
    bpy.ops.object.mode_set(mode="OBJECT")
    for side in "LR":
        (solver,) = hero.pose.bones[f"shin.{side}"].constraints
        solver.pole_target, solver.pole_subtarget = hero, f"pole.{side}"


def test_knees_that_ik_limits_bend_backwards_are_named(source):
    hero = rig_variants.build_ik_rig({})
    shin = hero.pose.bones["shin.L"]
    shin.lock_ik_y = shin.lock_ik_z = shin.use_ik_limit_x = True
    shin.ik_min_x, shin.ik_max_x = 0.3, 3
    (note,) = finish(api.retarget_job(source, hero, ["Idle"])).notes
    assert "shin.L" in note
    assert "shin.R" not in note


def test_hips_that_are_connected_to_the_root_still_bob():
    source, hero = rig_variants.build({"Walk": "ROOT"}), rig_variants.build({})
    bpy.ops.object.mode_set(mode="EDIT")
    bones = hero.data.edit_bones
    bones["root"].tail = bones["hips"].head
    bones["hips"].use_connect = True
    bpy.ops.object.mode_set(mode="OBJECT")
    ours = shown(hero, api.retarget(source, hero, ["Walk"])["Walk"], LIMB_ENDS)
    assert np.abs(ours - shown(source, bpy.data.actions["Walk"], LIMB_ENDS)).max() < 0.005


def test_a_character_in_rest_position_is_told_why_it_stands_still(source):
    hero = bare()
    hero.data.pose_position = "REST"
    (note,) = finish(api.retarget_job(source, hero, ["Idle"])).notes
    assert "Rest Position" in note


def test_a_linked_source_and_an_overridden_character_keep_their_mapping(source, tmp_path):
    bare()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rigs.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "rigs.blend"), link=True) as (_, linked):
        linked.objects = ["Hero", "Bare"]
    for each in linked.objects:
        bpy.context.scene.collection.objects.link(each)
    hero = linked.objects[1].override_create(remap_local_usages=True)
    api.retarget(linked.objects[0], hero)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    settings = bpy.data.objects["Bare", None].motion_matching
    assert len(settings.clips) == 2
    assert settings.body_parts["left_shin"].bone == renamed("shin.L")


@pytest.mark.parametrize(
    ("bone_map", "part", "bone"),
    [
        ({"hand.L": None}, "left_hand", ""),
        ({"left_hand": None}, "left_hand", ""),
        ({"head": renamed("neck")}, "head", renamed("neck")),
        ({renamed("neck"): "head"}, "head", renamed("neck")),
    ],
)
def test_a_bone_map_corrects_a_part_and_the_correction_stays(source, bone_map, part, bone):
    hero = bare()
    api.retarget(source, hero, ["Idle"], bone_map)
    api.retarget(source, hero, ["Walk"])
    assert hero.motion_matching.body_parts[part].bone == bone
    assert hero.motion_matching.body_parts["chest"].bone == renamed("chest")


@pytest.mark.parametrize(
    ("without", "arguments", "message"),
    [
        (("thigh.R", "shin.R", "foot.R", "toe.R"), {}, "no Right Thigh"),
        (("shoulder.L", "upper_arm.L", "forearm.L", "hand.L"), {}, "no Left Upper Arm"),
        ((), {"bone_map": {"nose": "j1"}}, "'nose', which is neither"),
        ((), {"bone_map": {"head": "skull"}}, "'skull', which is no bone"),
        ((), {"bone_map": ["head"]}, "Give a dict"),
        ((), {"actions": []}, "no clips to give"),
        ((), {"actions": ["Swim"]}, "not an action"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(source, without, arguments, message):
    hero = bare(without=without)
    before = file_state()
    with pytest.raises(MotionMatchingError, match=message):
        api.retarget(source, hero, **arguments)
    assert file_state() == before
    assert not hero.motion_matching.body_parts


def test_a_body_with_one_arm_walks_once_its_parts_are_confirmed(source):
    hero = bare(without=("shoulder.L", "upper_arm.L", "forearm.L", "hand.L"))
    activate(hero)
    assert bpy.ops.motion_matching.find_body_parts() == {"FINISHED"}
    made, bones = api.retarget(source, hero), ("foot.L", "hand.R")
    ours = shown(hero, made["Walk"], [renamed(name) for name in bones])
    assert np.abs(ours - shown(source, bpy.data.actions["Walk"], bones)).max() < 0.02


def test_cancelling_leaves_no_action(source):
    hero, before = bare(), set(bpy.data.actions)
    job = api.retarget_job(source, hero)
    while set(bpy.data.actions) == before:
        next(job)
    job.close()
    assert set(bpy.data.actions) == before
    assert not hero.motion_matching.clips


def test_retarget_again_applies_the_arm_space_and_keeps_an_edited_action(source):
    hero = bare()
    hero.matrix_world = Matrix.Translation((2, 0, 0))
    activate(hero)
    assert bpy.ops.motion_matching.take_clips_from(source="Hero") == {"FINISHED"}
    clips, hands = hero.motion_matching.clips, [renamed("hand.L"), renamed("hand.R")]
    narrow, edited = np.ptp(shown(hero, clips[0].action, hands)[0, :, 0]), clips[1].action
    actions.fcurves(edited, hero)[0].keyframe_points[0].co.y += 0.1
    hero.motion_matching.arm_space, clips[0].tags = 0.3, "calm"
    assert bpy.ops.motion_matching.retarget_again() == {"FINISHED"}
    assert (clips[0].action.name, clips[0].tags) == ("Idle.001", "calm")
    assert np.ptp(shown(hero, clips[0].action, hands)[0, :, 0]) > narrow + 0.25
    assert clips[1].action != edited
    assert len(bpy.data.actions) == 5
