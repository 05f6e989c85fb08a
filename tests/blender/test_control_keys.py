"""Wanted poses of a rig's body come back when Blender plays the keys made for its controls."""

import numpy as np
import pytest
import rig_variants
from control_checks import errors, played, write
from motion_matching.scene.character import character_of
from motion_matching.scene.rigs.control_keys import ControlKeyer
from motion_matching.scene.rigs.reading import read_bones


def unusual_bones(hero):
    modes = ("XYZ", "ZXY", "AXIS_ANGLE", "QUATERNION")
    for at, bone in enumerate(hero.pose.bones):
        bone.rotation_mode = modes[at % 4]
        bone.bone.use_inherit_rotation = at % 3 != 0
        bone.bone.use_local_location = at % 2 == 0
        bone.bone.inherit_scale = "NONE" if at % 5 == 0 else "FULL"


@pytest.mark.parametrize("prepare", [None, unusual_bones])
def test_plain_rig_plays_the_wanted_poses_whatever_pose_it_was_left_in(prepare):
    hero = rig_variants.build({}, turn_axes=True, prepare=prepare)
    bones = read_bones(hero, np.eye(4))
    wanted = played(hero, rig_variants.key_clip(hero, "Walk Left Wide"), 30)
    hero.pose.bones["root"].scale = 2, 2, 2
    hero.pose.bones["shin.L"].location = 0.1, 0, 0
    posed = np.array(bones.names) != "root"
    tracks = ControlKeyer(character_of(hero), bones, posed).tracks(wanted)
    distance, angle = errors(played(hero, write(hero, tracks), 30), wanted)
    assert distance[posed].max() < 1e-4
    assert angle[posed].max() < 0.01
