"""Spikes, held frames, rest frames and stray steps cost a library nothing but themselves."""

from dataclasses import replace

import numpy as np
import pytest
import spoilt_clips as made
from demo_database import RIG, analysed, database_of, sampled_clip_of
from motion_matching.core import quat
from motion_matching.core.clips.assembly import assemble
from motion_matching.core.clips.features import MotionMatchingWeights
from motion_matching.core.clips.spikes import without_spikes
from motion_matching.core.demo import clips
from motion_matching.core.smoothing import resample
from spoilt_clips import RUN, WALK, gait, idle


def assembled(*sampled):
    return assemble(*analysed(sampled), MotionMatchingWeights(), None)


def judged(*sampled):
    return assembled(*sampled).classifications


def every(clip, period, width):
    return (np.arange(clip.frames) + period - 10) % period < width


def at_rest(clip, frames):
    rotation = np.where(frames[:, None, None], quat.IDENTITY, clip.channels.rotation)
    return made.moved(made.with_rotations(clip, rotation), -made.hips_of(clip) * frames[:, None])


def filmed(clip, hold):
    """Sampled once in every `hold` frames, and saved at its own rate."""
    times = np.arange(clip.frames) // hold * hold
    channels = clip.channels._make(resample(values, times) for values in clip.channels)
    return replace(clip, channels=channels, placement=resample(clip.placement, times))


def worst_turn(found, clean):
    return quat.angle_between(found.clip.tracks.rotation, clean.clip.tracks.rotation).max()


@pytest.mark.parametrize("bone", ["upper_arm.L", "spine", "thigh.L", "head", "hips"])
@pytest.mark.parametrize(("width", "degrees"), [(1, 60), (2, 60), (1, 180)])
def test_spikes_in_an_idle_are_interpolated_over(bone, width, degrees):
    stand = idle()
    spikes = every(stand, 50, width)
    found, _ = judged(made.bent(stand, np.radians(degrees) * spikes, bone), gait())
    assert found.is_plain and found.usable.all() and found.clip.loops
    assert found.notes[0].startswith(f"{spikes.sum() // width} spikes")
    assert worst_turn(found, judged(stand, gait())[0]) < 0.005


def test_zeroed_frames_in_a_walk_are_interpolated_over():
    take = made.start_and_stop()
    (found,), (clean,) = judged(at_rest(take, every(take, 20, 1))), judged(take)
    assert found.usable.all() and len(found.usable) == len(clean.usable)
    assert np.abs(found.clip.root.position - clean.clip.root.position).max() < 0.01
    assert np.abs(found.frame_data.feet - clean.frame_data.feet).max() < 0.03


def test_quick_motion_has_no_spikes():
    stand = idle()
    flapping = made.bent(stand, 0.8 * np.sin(np.arange(stand.frames) * 2.0), "forearm.L")
    for clip in (flapping, gait(6.0), made.jittery(stand, 5)):
        assert without_spikes(clip, RIG.size / 2)[0] is clip


def test_idle_that_is_often_lost_keeps_what_lies_between():
    stand = idle()
    lost = every(stand, 50, 8) & (np.arange(stand.frames) > 20)
    found, _ = judged(at_rest(stand, lost), gait())
    assert found.is_plain and found.usable.sum() == pytest.approx((~lost).sum(), abs=3)


@pytest.mark.parametrize("hold", [2, 2.5, 3])
def test_held_frames_are_interpolated(hold):
    take = made.start_and_stop()
    (found,), (clean,) = judged(filmed(take, hold)), judged(take)
    assert found.usable.all() and "held" in found.notes[0]
    jolt, usual = (np.abs(np.diff(own.frame_data.feet, 2, axis=0)).max() for own in (found, clean))
    assert jolt < 1.3 * usual
    assert found.speed == pytest.approx(clean.speed, rel=0.03)


@pytest.mark.parametrize("in_place", [False, True])
def test_cycle_of_held_frames_still_loops(in_place):
    walk = made.pinned(gait(), (1, 1, 0)) if in_place else gait()
    (found,) = judged(filmed(walk, (walk.frames - 1) / 10))
    assert found.clip.repairs.stepped and found.clip.loops
    assert found.speed == pytest.approx(WALK, rel=0.05)


def test_rest_frames_that_are_cut_off_do_not_decide_the_mirroring():
    def after_a_pose(clip):
        clip = made.held(clip, 0, 600)
        posing = np.arange(clip.frames) < 600
        return made.bent(at_rest(clip, posing), 1.5 * posing, "upper_arm.L")

    skeleton, sources = analysed([after_a_pose(made.start_and_stop())])
    assert not assemble(skeleton, sources, MotionMatchingWeights(), None).not_mirrored
    assert sources[0].analysed.mended_survey[:, made.BONE("hips"), 2, 3].min() > 0.5


def idle_with_a_step():
    """It ends by setting off, as a take does that was cut a little late."""
    start = sampled_clip_of(clips.start(0.7))
    way = np.abs(made.hips_of(start)[:, 1] - made.hips_of(start)[0, 1])
    return made.joined(idle(), idle(), start.pick(np.flatnonzero(way < 0.35)), name="Stand")


def test_step_within_an_idle_is_no_gait():
    assembly = assembled(idle_with_a_step(), gait(RUN, "Run"))
    stand, database = assembly.classifications[0], assembly.database
    assert stand.is_plain and not stand.speed and "stray step" in stand.notes[0]
    assert database.speeds()[:4] == pytest.approx([RUN] * 4, rel=0.03)
    assert database.speed[database.usable & (database.clip == 0)].max() < 0.15


def test_step_within_an_idle_is_kept_to_set_off_on_a_walk():
    assembly = assembled(idle_with_a_step(), gait())
    assert assembly.classifications[0].usable.all()
    assert assembly.database.speeds().slowest == pytest.approx(WALK, rel=0.03)


def test_library_knows_when_it_only_goes_backwards():
    walk = gait()
    assert database_of([idle(), walk]).goes_forwards
    backwards = walk.pick(np.arange(walk.frames)[::-1])
    assert not database_of([idle_with_a_step(), backwards]).goes_forwards


def test_only_run_is_used_beside_a_walk_whatever_its_name_says():
    death = gait(RUN, "death")
    found, _ = judged(death, gait())
    assert found.is_plain and found.notes[0].endswith("no other clip runs")
    assert '"death"' in judged(death, gait(), gait(RUN, "Run"))[0].reason
    assert '"death"' in judged(gait(0.6, "death"), gait())[0].reason
