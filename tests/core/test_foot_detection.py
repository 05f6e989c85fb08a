"""Which limbs are taken for legs, whatever the tails, the names and the clips."""

from dataclasses import replace

import numpy as np
import pytest
from creatures import creature
from demo_database import FEET, RIG, sampled_clip_of
from motion_matching.core.demo.clips import demo_clips
from motion_matching.core.rigs.body import find_body, survey

KINDS = {
    "two legs": {"pairs": 1},
    "four legs": {},
    "six legs": {"pairs": 3, "sprawl": 0.3},
    "eight legs": {"pairs": 4, "sprawl": 0.3},
    "paws on the root": {"loose": True},
    "a dragging tail": {"tail": True},
    "low wings": {"pairs": 1, "wings": 0.14},
}
SUBSETS = [
    ("Walk",),
    ("Idle",),
    ("Idle", "Scratch"),
    ("Beg", "Beg", "Beg", "Walk"),
    ("Beg", "Idle"),
]


def spoiled(animal, seed):
    """Tails as importers make them: any way, far too long, or straight down to the floor."""
    random, heads = np.random.default_rng(seed), animal.rig.rest[:, :3, 3]
    tails = (
        heads + random.normal(0, 0.3, heads.shape),
        heads + animal.rig.rest[:, :3, 1] * 30,
        heads * (1, 1, 0) - (0, 0, 0.001),
    )
    return animal.with_tails(tails[seed % 3])


@pytest.mark.parametrize("skinned", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_the_feet_are_the_same_whichever_clips_are_loaded(kind, skinned):
    animal = creature(**KINDS[kind])
    for clips in SUBSETS:
        if skinned or "wings" not in kind or "Walk" in clips:
            assert animal.names(animal.body(*clips, skinned=skinned)) == animal.feet, clips


@pytest.mark.parametrize("skinned", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_made_up_tails_change_no_joint(kind, skinned):
    animal = creature(**KINDS[kind])
    for seed in range(6):
        body = spoiled(animal, seed).body(skinned=skinned)
        assert animal.names(body) == animal.feet, seed
        assert [animal.rig.names[leg.knee][:5] for leg in body.legs] == ["lower"] * len(body.legs)
        assert not (body.doubt and skinned)


@pytest.mark.parametrize("seed", range(3))
def test_a_leg_without_a_foot_ends_where_its_skin_does(seed):
    animal = creature(3, paws=False, sprawl=0.3)
    wanted = animal.rig.ends(animal.rig.rest)[1][list(map(animal.rig.names.index, animal.feet))]
    animal = spoiled(animal, seed)
    body = animal.body()
    assert animal.names(body) == animal.feet
    assert np.abs(body.joints(animal.rig.rest[body.leg_bones])[:, 2] - wanted).max() < 0.02


def test_a_long_coat_on_the_thighs_makes_no_second_pair_of_legs():
    animal = creature(1, coat=True)
    assert animal.names(animal.body("Idle", "Walk")) == animal.feet


def test_a_skin_that_covers_only_the_head_is_no_evidence():
    animal = creature()
    hat = animal.owners == animal.rig.names.index("head")
    animal = replace(animal, vertices=animal.vertices[hat], owners=animal.owners[hat])
    assert animal.names(animal.body()) == animal.feet


@pytest.mark.parametrize("bone", ["thigh", "shin", "forearm", "hand", "toe"])
@pytest.mark.parametrize("length", [0.6, 0.85, 1.1, 50])
def test_a_long_tail_makes_no_foot_of_a_persons_bone(bone, length):
    lengths = np.where([name.startswith(bone) for name in RIG.names], length, RIG.lengths)
    rig = replace(RIG, lengths=lengths)
    clips = [sampled_clip_of(clip) for clip in demo_clips() if clip.name in ("Idle", "Walk")]
    body = find_body(rig, [survey(rig, rig.evaluate, clip) for clip in clips])
    assert tuple(rig.names[leg.ankle] for leg in body.legs) == FEET and not body.doubt


def test_wing_tips_that_may_touch_the_floor_are_in_doubt_and_the_other_choice_is_offered():
    doubted = [
        body for tip in np.arange(0, 0.14, 0.005) if (body := creature(1, wings=tip).body()).doubt
    ]
    assert doubted
    for body in doubted:
        assert "wing2a" in body.doubt and {len(body.legs), len(body.next_best)} == {2, 4}


def test_a_single_leg_is_a_guess_that_says_so_and_is_made_only_if_asked():
    animal = creature(1)
    rig = animal.rig
    lame = replace(animal, rig=replace(rig, deforms=np.array([n[-1] != "b" for n in rig.names])))
    body = lame.body("Walk", skinned=False)
    assert lame.names(body) == ("end0a",) and "no limb" in body.doubt
    assert lame.body("Walk", skinned=False, guess=False) is None


def test_chosen_feet_are_put_in_pairs_and_are_not_doubted():
    animal = creature(3, sprawl=0.3)
    for seed in range(5):
        given = tuple(np.random.default_rng(seed).permutation(animal.feet).tolist())
        body = animal.body(feet=given)
        assert animal.names(body) == animal.feet and not body.doubt


def test_limbs_that_detection_passed_over_can_be_chosen():
    animal = creature(1, wings=0.25)
    body = animal.body(feet=(*animal.feet, "wing2a", "wing2b"))
    assert {animal.rig.names[leg.hip] for leg in body.legs} == {
        "upper0a",
        "upper0b",
        "wing0a",
        "wing0b",
    }
    assert all(leg.bends for leg in body.legs)


def test_a_chosen_shin_stands_on_a_tail_that_detection_did_not_believe():
    animal = creature(paws=False)
    heads, tails = animal.rig.ends(animal.rig.rest)
    shins = np.isin(animal.rig.names, animal.feet)[:, None]
    animal = animal.with_tails(np.where(shins, tails, np.add(heads, (0, 0, 0.1))))
    body = animal.body("Idle", "Walk", skinned=False, feet=animal.feet)
    assert all(leg.bends and leg.tip == pytest.approx(0.287, abs=0.01) for leg in body.legs)
