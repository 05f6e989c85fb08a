"""Faulty, noisy, stylised and oddly named clips give the locomotion that is in them."""

from dataclasses import replace

import numpy as np
import pytest
import spoilt_clips as made
from demo_database import RIG, analysed, sampled_clip_of, world_bones
from motion_matching.core import quat
from motion_matching.core.clips.assembly import NoLocomotionError, assemble
from motion_matching.core.clips.features import MotionMatchingWeights
from motion_matching.core.clips.library import ClipId, Variant
from motion_matching.core.clips.repair import repaired
from motion_matching.core.demo.clips import demo_clips, turn_on_spot
from motion_matching.core.ground import GroundTransform
from motion_matching.core.rigs.body import landmarks
from spoilt_clips import BONE, RUN, WALK, gait, idle


def assembled(*clips):
    return assemble(*analysed(clips), MotionMatchingWeights(), None)


def judged(*clips):
    return assembled(*clips).classifications


def assert_is_a_gait(found, speed=WALK, tolerance=0.03):
    assert not found.reason and not found.special
    assert found.speed == pytest.approx(speed, rel=tolerance)


def test_sound_clips_are_used_whole_and_unchanged():
    for found in judged(*demo_clips()):
        assert found.usable.all() and found.is_plain and not found.notes, found.clip.name


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("frames", [1, 3, 8])
def test_cycle_that_eases_out_of_the_rest_pose_is_still_that_cycle(frames, in_place):
    walk = made.pinned(gait(), (1, 1, 0)) if in_place else gait()
    _, found = judged(idle(), made.eased_from_rest(walk, frames))
    assert_is_a_gait(found)
    assert found.clip.loops and found.clip.duration == pytest.approx(walk.duration)
    assert found.notes[0].startswith(f"the first {frames / 30:.2g} s")


def test_cycle_that_begins_in_the_rig_s_rest_pose_is_not_cut():
    walk = gait()
    start = walk.channels.rotation[0]
    skeleton = analysed([walk])[0]
    body = landmarks(skeleton.body, walk.matrices(RIG.evaluate, skeleton.body.bones))
    rebased = made.with_rotations(walk, quat.multiply(quat.inverse(start), walk.channels.rotation))
    assert repaired(rebased, body, None, skeleton.size)[0] is rebased


@pytest.mark.parametrize("share", [0.0, 0.4, 1.0])
def test_lost_tracking_costs_only_its_own_frames(share):
    take = made.start_and_stop()
    (found,) = judged(made.lost(take, round(share * (take.frames - 1)), 30))
    assert_is_a_gait(found)
    assert found.usable.sum() == pytest.approx(take.frames, abs=3) and len(found.notes) == 1
    assert np.abs(found.frame_data.velocity[found.usable]).max() < 1.1 * WALK


def test_animation_in_steps_is_not_taken_for_dropouts():
    take = made.start_and_stop()
    (found,) = judged(take.pick(np.arange(take.frames) // 3 * 3))
    assert found.usable.all()
    assert_is_a_gait(found, tolerance=0.1)


def test_long_take_gives_its_walking_without_what_comes_between():
    stand = idle()
    wave = 0.9 * made.swell(stand) * np.sin(np.arange(stand.frames) * 0.5)
    others = (
        made.squatting(stand, made.swell(stand)),
        made.bent(stand, wave, "upper_arm.L", "forearm.L"),
        made.raised_by(stand, 0.4 * made.swell(stand) ** 16),
    )
    (found,) = judged(made.start_and_stop(*others))
    assert_is_a_gait(found)
    causes = [note.split(": ")[1] for note in found.notes]
    assert causes == ["it bends, sits or lies down", "a gesture", "a jump or a climb"]
    assert found.usable[np.abs(found.frame_data.velocity) > WALK / 2].all()
    assert np.ptp(found.frame_data.centre[found.usable, 2]) < 0.1


@pytest.mark.parametrize("degrees", [0.3, 0.8])
def test_jitter_is_filtered_and_contacts_are_found_through_it(degrees):
    clips = idle(), made.start_and_stop()
    noisy = judged(*(made.jittery(clip, degrees) for clip in clips))
    for found, clean in zip(noisy, judged(*clips), strict=True):
        assert found.is_plain and found.usable.all() and "jitter" in found.notes[0]
        assert found.speed == pytest.approx(clean.speed, rel=0.03)
        down, wanted = (own.frame_data.contacts.max(2) for own in (found, clean))
        assert (down == wanted).mean() > 0.9
    # Unfiltered, the feet of this idle shake at more than a metre a second for each degree.
    assert np.abs(noisy[0].frame_data.foot_velocity).mean() < 0.05 * degrees


@pytest.mark.parametrize("degrees", [0, 0.5])
def test_take_with_pinned_hips_gets_its_starts_stops_and_turns_from_its_feet(degrees):
    take = made.start_and_stop(sampled_clip_of(turn_on_spot(np.pi / 2)))
    (found,) = judged(made.jittery(made.pinned(take), degrees))
    (clean,) = judged(take)
    miss = np.abs(found.frame_data.velocity - clean.frame_data.velocity)
    assert found.clip.added_speed and np.percentile(miss, 90) < 0.15 * WALK


def test_cycle_with_pinned_hips_has_its_feet_on_the_floor():
    (found,) = judged(made.pinned(gait()))
    assert_is_a_gait(found, tolerance=0.05)
    assert found.frame_data.soles.min(1).max() < 0.015


def test_turn_that_only_the_feet_make_turns_the_root():
    turn = made.unturned(sampled_clip_of(turn_on_spot(np.pi / 2)), np.pi / 2)
    *_, found = judged(idle(), gait(), turn)
    assert found.is_plain
    assert found.clip.root.yaw[-1] - found.clip.root.yaw[0] == pytest.approx(np.pi / 2, abs=0.15)


@pytest.mark.parametrize("name", ["Walk_HipHop", "Walk_Fall2024", "HipHop"])
def test_only_walk_is_used_whatever_its_name_says(name):
    assert_is_a_gait(judged(idle(), gait(name=name))[1])


def test_name_breaks_a_tie_between_gaits():
    names = "Walk", "Attack", "Walk Shooting", "Walk Proud"
    walk, attack, shooting, proud, slow = judged(
        *(gait(name=name) for name in names), gait(0.8, "Walk Slow")
    )
    assert walk.is_plain and slow.is_plain and '"attack"' in attack.reason
    assert (shooting.special, proud.special) == ({"shooting"}, {"proud"})


@pytest.mark.parametrize("name", ["fight_idle", "guard_idle"])
def test_plain_idle_beats_a_qualified_one(name):
    other, plain, _ = judged(
        idle(name), made.bent(idle(), np.full(idle().frames, 0.5), "spine"), gait()
    )
    assert plain.is_plain and other.special == {name.removesuffix("_idle")}


def test_bouncy_run_is_a_run_and_leaves_the_others_upright():
    run = gait(RUN, "Take 3")
    phase = np.linspace(0, 2 * np.pi, run.frames)
    flight = 0.6 * np.maximum(np.sin(2 * phase + np.pi * 1.1), 0) ** 2
    stand, walk, found = judged(idle("Take 1"), gait(name="Take 2"), made.raised_by(run, flight))
    assert_is_a_gait(found, RUN)
    assert stand.is_plain and walk.is_plain


@pytest.mark.parametrize("name", ["Idle", "Take 1"])
def test_low_idle_is_the_idle(name):
    stand = idle(name)
    found, _ = judged(made.squatting(stand, np.full(stand.frames, 1.1)), gait())
    assert found.is_plain


def test_walk_loops_although_one_arm_does_not_come_round():
    walk = gait()
    (found,) = judged(made.bent(walk, np.linspace(0, 0.5, walk.frames), "forearm.L"))
    assert found.clip.loops


@pytest.mark.parametrize("phase", np.arange(4) * np.pi / 2)
def test_cycle_with_uneven_timing_keeps_about_its_stride(phase):
    walk = made.pinned(gait(), (1, 1, 0))
    fine = np.linspace(0, 1, walk.frames)
    warped = fine + 0.07 * (np.sin(4 * np.pi * fine + phase) - np.sin(phase))
    (found,) = judged(
        walk.pick(np.rint(warped * (walk.frames - 1)).astype(int) % (walk.frames - 1))
    )
    assert_is_a_gait(found, tolerance=0.25)


def test_half_of_a_cyclic_action_is_no_loop():
    walk = replace(gait(), cyclic=True)
    assert not judged(idle(), walk.pick(np.arange(walk.frames // 2)))[1].clip.loops


def test_with_only_a_run_the_character_stands_upright():
    run = gait(RUN, "Run")
    library = assembled(made.bent(run, np.full(run.frames, 0.35), "spine")).database.library
    origin = GroundTransform(np.zeros(1, complex), np.zeros(1))
    standing = library.starts[library.ids.index(ClipId(0, Variant.STANDING))]
    joints = world_bones(library, library.poses[[standing]], origin)[0, :, :3, 3]
    feet = joints[[BONE("foot.L"), BONE("foot.R")]]
    for bone in ("hips", "head"):
        assert np.abs(joints[BONE(bone)] - feet.mean(0))[:2].max() < 0.03
    assert feet[:, 2] == pytest.approx(RIG.rest[BONE("foot.L"), 2, 3], abs=0.02)


def test_only_walk_is_assumed_however_odd_and_says_so():
    take = made.joined(gait(), gait(), gait(), name="Take").pick(np.arange(80))
    flailing = made.bent(take, 1.5 * np.sin(np.arange(80) * 0.4), "upper_arm.L", "forearm.L")
    (found,) = judged(flailing)
    assert_is_a_gait(found)
    assert found.notes[0].startswith("assumed to be a gait")
    assert judged(flailing, gait())[0].reason


def test_library_with_no_locomotion_is_refused():
    stand = idle("Take")
    with pytest.raises(NoLocomotionError, match="jumps"):
        judged(made.raised_by(stand, 0.6 * made.swell(stand)).pick(np.arange(70)))


def test_low_idle_beats_an_upright_gesture_but_not_an_upright_idle():
    low = made.squatting(idle(), np.full(idle().frames, 1.1))
    found, other, _ = judged(low, idle("Interact"), gait())
    assert found.is_plain and other.reason
    found, other, _ = judged(low, idle("Idle 2"), gait())
    assert other.is_plain and not found.is_plain


def test_run_whose_feet_are_slower_than_the_walk_s_is_not_used_for_walking():
    walk, run = judged(gait(), made.pinned(gait(1.0, "Run"), (1, 1, 0)))
    assert walk.is_plain and run.special == {"run"} and "speed" in run.notes[0]
