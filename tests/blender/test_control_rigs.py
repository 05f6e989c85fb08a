"""Wanted poses come back when Blender plays the keys made for a control rig."""

import bpy
import control_rigs
import numpy as np
import pytest
import rig_variants
import rigify_human
from body_motion import accad_motion, demo_motion, demo_parts, lay_on, rigify_parts
from control_checks import errors, played, write
from motion_matching.scene import actions
from motion_matching.scene.character import character_of
from motion_matching.scene.rigs.control_keys import ControlKeyer
from motion_matching.scene.rigs.reading import read_bones

# Rigify spreads the twist of a limb or the neck over these.
TWIST_SPREAD = ("DEF-thigh", "DEF-upper_arm", "DEF-shin.L.", "DEF-shin.R.", "DEF-spine.005")
TWIST_SPREAD += ("DEF-forearm.L.", "DEF-forearm.R.")


def keyer_for(rig, parts, motion):
    bones = read_bones(rig, np.eye(4))
    wanted, posed = lay_on(bones, parts, motion)
    return ControlKeyer(character_of(rig), bones, posed), wanted, np.array(bones.names), posed


def assert_reached(rig, parts, motion, untwisted=()):
    """Returns the tracks by bone or property, and channel."""
    keyer, wanted, names, posed = keyer_for(rig, parts, motion)
    tracks = keyer.tracks(wanted)
    shown = played(rig, write(rig, tracks), len(wanted))
    distance, angle = errors(shown, wanted)
    twists = np.array([not name.startswith(untwisted) for name in names])
    assert set(names[keyer.unmoved]) == {"DEF-pelvis.L"} & set(names)  # Rigify gives it no control
    assert distance[posed & (np.char.count(names, "foot") > 0)].max() < 0.003
    assert distance[posed].max() < 0.01
    assert angle[posed & twists].max() < 3
    along = np.linalg.norm((shown - wanted)[:, posed, :3, 1], axis=-1)
    assert along.max() < np.radians(3)
    assert np.abs(np.linalg.norm(shown[:, posed, :3, 1], axis=-1) - 1).max() < 0.012
    return {(track.path.split('"')[1], track.path.rpartition(".")[2]): track for track in tracks}


def keyed_bones(tracks):
    return {bone for bone, _ in tracks}


def set_limbs(rig, **switches):
    for bone in rig.pose.bones:
        for name in switches.keys() & bone.keys():
            bone[name] = switches[name]
    rig.update_tag()


@pytest.mark.slow
def test_rigify_is_keyed_on_the_controls_of_its_present_mode(scene):
    rig, _ = rigify_human.build(scene)
    actions.assign(rig, None)
    modes = [
        ({"IK_FK": 0.0}, {"foot_ik.L", "thigh_ik.L", "toe_ik.L", "hand_ik.R"}, "thigh_fk.L"),
        ({"pole_vector": True}, {"thigh_ik_target.L", "upper_arm_ik_target.R"}, "thigh_fk.L"),
        ({"neck_follow": 1.0, "IK_parent": 2}, {"spine_fk.003"}, "thigh_fk.L"),
        ({"IK_FK": 1.0}, {"thigh_fk.L", "toe_fk.L", "hand_fk.R"}, "root"),
    ]
    for switches, used, unused in modes:
        set_limbs(rig, **switches)
        tracks = assert_reached(rig, rigify_parts(), demo_motion(step=4), TWIST_SPREAD)
        keyed = keyed_bones(tracks)
        assert keyed >= used | {"torso", "hips", "chest", "neck", "head", "shoulder.L"}
        assert unused not in keyed
        assert not any(name.startswith(("DEF", "ORG", "MCH")) for name in keyed)
        actions.assign(rig, None)


@pytest.mark.slow
def test_full_rigify_follows_captured_motion_with_its_root_and_fingers(scene, shared):
    motion = accad_motion(shared, "accad/Male1_C17_RunTurnAround.bvh")
    rig, _ = rigify_human.build(scene, full=True, root_walk=True)
    motion = {part: poses[::3] for part, poses in motion.items()}
    tracks = assert_reached(rig, rigify_parts(fingers=True), motion, TWIST_SPREAD)
    assert np.ptp(tracks["root", "location"].values, axis=0).max() > 1
    assert np.abs(tracks["torso", "location"].values).max() < 0.3
    assert ("forearm_fk.L", "rotation_quaternion") in tracks


def ik_rig_without_poles():
    rig = rig_variants.build_ik_rig({})
    for side in "LR":
        rig.pose.bones[f"shin.{side}"].rotation_quaternion.x *= -1  # knees forwards
    return rig


def layered_rig_in_fk():
    rig = control_rigs.build_layered_rig()
    rig["fk"] = 1.0
    return rig


RIGS = [
    control_rigs.build_pole_rig,
    control_rigs.build_layered_rig,
    layered_rig_in_fk,
    ik_rig_without_poles,
]


@pytest.mark.parametrize("make", RIGS)
def test_home_made_rig_reaches_the_wanted_poses(make):
    assert_reached(make(), demo_parts(), demo_motion(step=3))


@pytest.mark.slow
@pytest.mark.parametrize("make", RIGS)
def test_home_made_rig_crouches_and_lies_down_with_continuous_keys(make, shared):
    motion = accad_motion(shared, "accad_actions/Male1_A8_CrouchToLie.bvh")
    tracks = assert_reached(make(), demo_parts(), motion)
    assert max(np.abs(np.diff(track.values, axis=0)).max() for track in tracks.values()) < 1


def test_head_that_tracks_a_target_takes_the_target_along():
    rig = control_rigs.build_pole_rig(gaze=True)
    assert ("gaze", "location") in assert_reached(rig, demo_parts(), demo_motion(step=3), "head")


def test_locked_channels_and_mechanism_get_no_keys():
    rig = layered_rig_in_fk()
    rig.pose.bones["c_body"].lock_scale = True, False, True
    rig.pose.bones["c_body"].scale.y = 2
    tracks = assert_reached(rig, demo_parts(), demo_motion(step=8))
    assert all(name.startswith("c_") for name in keyed_bones(tracks))
    assert tracks["c_shin.L", "rotation_euler"].values.shape[1] == 1
    scale = tracks["c_body", "scale"]
    assert (scale.first_index, scale.values.shape[1]) == (1, 1)


def test_controls_left_in_a_pose_are_keyed_back_to_rest():
    rig = control_rigs.build_layered_rig()
    rig.pose.bones["c_roll_foot.L"].rotation_euler.x = 0.5
    rig.pose.bones["c_path"].location.y = 2
    assert_reached(rig, demo_parts(), demo_motion(step=8))


def test_bones_that_no_control_turns_are_named():
    rig = control_rigs.build_layered_rig()
    rig["fk"] = 0.5
    rig.pose.bones["c_hand.L"].lock_rotation = True, True, True
    keyer, _, names, _ = keyer_for(rig, demo_parts(), demo_motion(step=20))
    legs = {f"{part}.{side}" for part in ("thigh", "shin", "foot", "toe") for side in "LR"}
    assert set(names[keyer.unmoved]) == legs | {"hand.L"}


def test_linked_rig_is_keyed_and_probing_leaves_nothing_behind(tmp_path):
    control_rigs.build_layered_rig()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, here):
        here.objects = ["Hero"]
    bpy.context.scene.collection.objects.link(here.objects[0])
    rig = here.objects[0].override_create(remap_local_usages=True)
    rig.pose.bones["c_chest"].rotation_euler.x = 0.3

    def state():
        bones = [
            (bone.rotation_mode, bone.matrix_basis.copy(), len(bone.constraints))
            for bone in rig.pose.bones
        ]
        return bones, len(rig.animation_data.drivers), bpy.data.objects[:], bpy.data.scenes[:]

    before = state()
    keyer_for(rig, demo_parts(), demo_motion(step=20))
    assert state() == before
    assert_reached(rig, demo_parts(), demo_motion(step=8))
