"""Body parts are found in skeletons whose names say nothing."""

import numpy as np
import pytest
from humanoids import humanoid
from motion_matching.core.chains.chains import find_chains
from motion_matching.core.errors import MotionMatchingError

BUILDS = {
    "plain": {},
    "a_pose": {"droop": 45},
    "arms_down": {"droop": 85},
    "facing_backwards": {"yaw": np.pi},
    "facing_x_in_centimetres": {"yaw": np.pi / 2, "size": 100},
    "split_limbs": {"split": True},
    "split_limbs_without_fingers": {"split": True, "fingers": 0},
    "twist_bones": {"twists": True},
    "end_markers": {"markers": True},
    "biped": {"biped": True, "markers": True},
    "least": {"spine": 1, "clavicles": False, "toes": False, "fingers": 0},
    "most": {"spine": 6, "neck": 3, "split": True, "extras": ("ears",)},
    "mittens": {"fingers": 2},
    "short_legs": {"thigh": 0.17, "shin": 0.15, "hip_width": 0.15},
    "long_shins": {"thigh": 0.3, "shin": 0.55},
    "wings": {"extras": ("wings",)},
    "skirt_and_pigtails": {"extras": ("skirt", "pigtails"), "droop": 40},
    "floor_length_hair": {"extras": ("floor_length_hair",)},
    "sleeves": {"extras": ("sleeves", "pigtails")},
    "raised_wings": {"extras": ("raised_wings",)},
    "pleated_skirt": {"extras": ("pleat0", "pleat1", "pleat2")},
    "gown": {"extras": ("gown",), "nameless": False},
    "swords": {"extras": ("swords",), "nameless": False},
    "sleeves_without_fingers": {"extras": ("sleeves", "wings"), "fingers": 0, "nameless": False},
}


@pytest.mark.parametrize("build", BUILDS)
def test_every_part_is_found(build):
    bones, index = humanoid(**BUILDS[build])
    name_of = {bone: name for name, bone in index.items()}
    expected = {
        "hips": "pelvis",
        "chest": f"spine{BUILDS[build].get('spine', 3) - 1}",
        "head": "head",
    }
    for side in ("left", "right"):
        for joint in ("thigh", "shin", "foot", "upper_arm", "forearm", "hand"):
            expected[f"{side}_{joint}"] = f"{joint}.{side[0].upper()}"
    assert {part: name_of.get(bone) for part, bone in find_chains(bones).parts.items()} == expected


def test_twist_bones_fingers_and_toes_fall_into_their_limbs():
    bones, index = humanoid(twists=True, markers=True, droop=30)
    chains = find_chains(bones)
    arm, leg = chains.arms[1], chains.legs[1]
    assert arm.girdle == (index["clavicle.R"],)
    assert arm.lower == (index["forearm.R"], index["forearm.R.twist"])
    firsts = [digit[0] for digit in (arm.thumb, *arm.digits)]
    assert firsts == [index[f"finger{digit}0.R"] for digit in range(5)]
    assert [toe[0] for toe in leg.digits] == [index["toe.R"]]


def test_a_bipeds_thighs_hang_from_its_pelvis_and_its_clavicles_from_its_chest():
    bones, index = humanoid(biped=True)
    parents = find_chains(bones).parents
    assert parents[index["thigh.L"]] == index["pelvis"]
    assert parents[index["clavicle.L"]] == index["spine2"]


def test_a_chosen_part_replaces_the_detected_one():
    bones, index = humanoid(neck=2)
    chains = find_chains(bones, chosen={"head": index["neck1"]})
    assert (chains.neck, chains.head) == ((index["neck0"],), index["neck1"])


@pytest.mark.parametrize(
    ("without", "chosen", "message"),
    [
        (("thigh.R",), {}, "no Right Thigh"),
        (("shin.L",), {}, "no Left Thigh"),
        (("thigh.L", "thigh.R"), {}, "no Left Thigh"),
        ((), {"left_hand": "hand.R"}, "both (Left|Right) Hand and (Left|Right) Hand"),
        ((), {"left_thigh": "thigh.R", "right_thigh": "thigh.L"}, "hangs from its Right Thigh"),
        (
            (),
            {"left_thigh": "foot.L", "left_foot": "thigh.L"},
            "Left Shin, which does not come after",
        ),
    ],
)
def test_what_cannot_be_mapped_is_refused_by_its_part(without, chosen, message):
    bones, index = humanoid(without=without, nameless=False)
    with pytest.raises(MotionMatchingError, match=message):
        find_chains(bones, chosen={part: index[name] for part, name in chosen.items()})


def test_a_lone_arm_is_found_on_its_side():
    bones, index = humanoid(without=("clavicle.L",))
    chains = find_chains(bones)
    assert (chains.arms[0], chains.arms[1].end) == (None, index["hand.R"])
    assert (chains.chest, chains.head) == (index["spine2"], index["head"])


def test_clearing_an_upper_arm_leaves_the_whole_arm_out():
    bones, index = humanoid()
    left, right = find_chains(bones, chosen={"left_upper_arm": -1}).arms
    assert (left, right.end) == (None, index["hand.R"])


def test_a_foot_that_hangs_from_the_root_is_found_whatever_the_shins_tail():
    bones, index = humanoid()
    for side in "LR":
        bones.parents[index[f"foot.{side}"]] = index["root"]
        bones.lengths[index[f"shin.{side}"]] = 0.05
    assert [leg.end for leg in find_chains(bones).legs] == [index["foot.L"], index["foot.R"]]


def test_a_body_without_arms_is_still_a_body():
    bones, index = humanoid(without=("clavicle.L", "clavicle.R"))
    chains = find_chains(bones)
    assert chains.arms == (None, None)
    assert chains.head == index["head"]
