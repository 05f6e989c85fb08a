"""The report can fail: a take is spoilt in each way, and the figure and the warning show it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from demo_database import demo_database
from motion_matching.core.shots.earlier_take import EarlierTake
from motion_matching.core.shots.frame_range import FrameRange
from motion_matching.core.shots.goals import PathGoal, VelocityGoal
from motion_matching.core.shots.shot import LiveMatching
from motion_matching.core.shots.solver import world_joints
from motion_matching.core.takes.report import Report, figure_texts, span_of
from test_shots import existing, line, solved, travel

LIVE = LiveMatching(0.1, 0.25)
EVERY_RATE = pytest.mark.parametrize("fps", [12, 24, 30, 60, 120])
FOOT = slice(2, 4)  # ankle and toe


def clips():
    # With no start or stop, how far a standing foot slips depends on where in a stride a path ends.
    return demo_database("Idle", "Walk", "Run", "Walk Start", "Walk Stop", "Run Start", "Run Stop")


@cache
def good(fps=30, speed=1.2, live=None, **options):
    """A take that travels for some five seconds and stands until the twelfth."""
    goal, frames = PathGoal(line((0, 0), (0, -5 * speed))), FrameRange(1, 1 + 12 * fps, fps)
    return solved(clips(), travel(goal, frames, speed=np.array([speed]), live=live), **options)


def joints_of(result):
    return world_joints(clips().legs, result.track)


def shifted(result, start, stop, metres, legs=slice(None), parts=slice(None), axis=0):
    """The report after some joints have moved along an axis between two times, and stayed there."""
    joints, share = joints_of(result), np.interp(result.timing.seconds, [start, stop], [0, 1])
    joints[:, legs, parts, axis] += metres * share[:, None, None]
    return result.remeasured(joints).report


def warned(report, words, fps=30):
    """The seconds on which the one warning with some words starts and ends."""
    (span,) = (span for span in report.warning_spans if words in span.text)
    assert span.text.startswith(f"Frames {span.first}-{span.last} ")
    return (span.first - 1) / fps, (span.last - 1) / fps


@EVERY_RATE
@pytest.mark.parametrize("speed", [1.2, 3.0])
def test_a_good_take_has_every_figure_and_no_warning(fps, speed):
    report = good(fps, speed).report
    assert report.warnings == ()
    assert "not measured" not in figure_texts(report).values()
    assert report.every_foot_cm_s < 8 and report.standing_cm_s < 1 and report.drift_cm < 5


def test_a_good_live_take_has_no_warning():
    walk = travel(VelocityGoal(np.full(181, -1.2j)), FrameRange(1, 181, 30), live=LIVE)
    assert solved(clips(), walk).report.warnings == ()


@EVERY_RATE
def test_one_foot_that_skates_beside_a_still_one_is_seen(fps):
    result = good(fps)
    joints = joints_of(result)
    still, skating = joints[-1, 0, FOOT].copy(), joints[-1, 1, FOOT].copy()
    joints[:] = joints[-1]
    joints[..., 1] -= 2 * result.timing.seconds[:, None, None]
    joints[:, 0, FOOT] = still
    assert joints[0, 1, FOOT] == pytest.approx(skating)
    report = result.remeasured(joints).report
    assert report.slide_cm_s == 0
    assert report.every_foot_cm_s == pytest.approx(100)
    assert "slide 100.0 cm/s" in report.summary()
    assert any("have sliding feet, at 200 cm/s" in text for text in report.warnings)


@EVERY_RATE
@pytest.mark.parametrize(("speed", "slide"), [(1.2, 0.4), (3.0, 1.0)])
def test_one_foot_that_slides_for_some_steps_is_warned_of_there(fps, speed, slide):
    report = shifted(good(fps, speed), 2, 4, 2 * slide, slice(1), FOOT)
    assert warned(report, "sliding feet", fps) == pytest.approx((2, 4), abs=0.7)
    assert report.every_foot_cm_s > good(fps, speed).report.every_foot_cm_s + 2


def test_a_run_that_slides_throughout_reads_its_speed():
    report = shifted(good(speed=3.0), 0, 12, 12)
    assert report.slide_cm_s == pytest.approx(100, abs=3)
    assert warned(report, "sliding feet")[0] < 1


def test_a_brief_skid_is_warned_of():
    report = shifted(good(), 9, 9.3, 0.6, slice(1), FOOT)
    assert warned(report, "sliding feet") == pytest.approx((9, 9.3), abs=0.2)


@EVERY_RATE
@pytest.mark.parametrize("live", [None, LIVE], ids=["planned", "live"])
def test_a_foot_that_creeps_while_standing_is_warned_of(fps, live):
    report = shifted(good(fps, live=live), 8, 11, 0.15, slice(1), FOOT)
    assert warned(report, "slide while standing, at 5 cm/s", fps) == pytest.approx((8, 11), abs=0.4)
    # One foot of two goes 15 cm in some seven seconds of standing.
    gain = report.standing_cm_s - good(fps, live=live).report.standing_cm_s
    assert gain == pytest.approx(15 / 2 / 7, rel=0.15)


@EVERY_RATE
def test_a_body_that_drifts_over_still_feet_is_warned_of(fps):
    report = shifted(good(fps), 8, 10, 0.3, parts=slice(1), axis=1)  # square to the idle's sway
    assert report.drift_cm == pytest.approx(30, abs=3)
    assert warned(report, "drift while standing", fps) == pytest.approx((9.2, 12), abs=0.3)
    assert f"drift {report.drift_cm:.0f} cm" in report.summary()


@EVERY_RATE
@pytest.mark.parametrize("live", [None, LIVE], ids=["planned", "live"])
def test_a_pop_of_the_body_is_a_jolt_on_its_frame(fps, live):
    pop = 0.3  # metres; at 12 fps a smaller one is gentler than a walking toe
    report = shifted(good(fps, live=live), 3, 3.001, pop)
    assert warned(report, "jolt", fps) == pytest.approx((3, 3), abs=0.1)
    # The walk's own acceleration adds to the pop's, or takes from it.
    own = good(fps, live=live).report.jolt_max_m_s2
    assert own < report.jolt_max_m_s2 == pytest.approx(pop * min(fps, 30) ** 2, abs=own)
    assert f"jolt {report.jolt_max_m_s2:.0f} m/s²" in report.summary()


@pytest.mark.parametrize("fps", [24, 30, 60, 120])
def test_a_knee_that_flicks_for_one_frame_is_a_jolt(fps):
    joints = joints_of(good(fps))
    joints[3 * fps + 1, 0, 1, 0] += 0.15
    report = good(fps).remeasured(joints).report
    assert warned(report, "jolt", fps) == pytest.approx((3, 3), abs=0.1)


def test_a_take_beside_its_path_reads_the_distance():
    report = shifted(good(), -2, -1, 0.5)
    assert report.path_mean_cm == pytest.approx(50, abs=2)
    assert warned(report, "leave the path") == (0, 12)


def test_a_live_run_without_foot_lock_is_warned_of_by_the_solver():
    goal = PathGoal(line((0, 0), (0, -5), (4, -8), (0, -12), (4, -16)))
    result = solved(clips(), travel(goal, speed=np.array([3.0]), live=LIVE), foot_lock=False)
    assert result.report.every_foot_cm_s > 15
    assert any("sliding feet" in text for text in result.report.warnings)


def test_figures_are_in_metres_whatever_the_scene_unit():
    usual, halved = (shifted(good(unit=unit), 8, 11, 0.3) for unit in (1.0, 0.5))
    for name in ("every_foot_cm_s", "standing_cm_s", "drift_cm", "jolt_max_m_s2", "path_max_cm"):
        assert getattr(halved, name) == pytest.approx(getattr(usual, name) / 2)
        assert getattr(halved, name) > 0


def test_measuring_again_replaces_measured_warnings_and_keeps_the_rest():
    notice = span_of(5, 9, "ask for 9.0 m/s; the fastest clip reaches 3.5")
    spoilt = shifted(good(), 8, 8.5, 1.0)
    assert len(spoilt.warnings) >= 3
    spoilt = replace(spoilt, warning_spans=(notice, *spoilt.warning_spans))
    mended = replace(good(), report=spoilt).remeasured(joints_of(good())).report
    assert mended == replace(good().report, warning_spans=(notice,))


def test_joints_of_only_some_frames_are_refused():
    with pytest.raises(ValueError, match=r"needs \(361, 2, 4, 3\)"):
        good().remeasured(joints_of(good())[:100])


def replanned(take, *spans):
    """Frames 60-120 of the good take planned again, and the joints of the whole."""
    before = existing(clips(), good(), np.arange(60, 52, -1))
    after = existing(clips(), good(), np.arange(120, 128))
    again = travel(PathGoal(line((0, 0), (0, -6))), FrameRange(60, 120, 30))
    earlier = EarlierTake(take, replace(good().report, warning_spans=spans), 30)
    result, joints = solved(clips(), before, again, after, earlier=earlier), joints_of(good())
    joints[59:120] = joints_of(result)
    return result, joints


def test_a_replan_measures_the_whole_take_and_keeps_notices_of_the_other_frames():
    result, joints = replanned(
        good().take,
        span_of(10, 70, "ask for too much"),
        span_of(80, 90, "cannot reach the mark"),
        span_of(200, 220, "have sliding feet; add a clip that moves this way"),
    )
    assert result.report.every_foot_cm_s is None
    assert result.remeasured(joints).report.warnings == ("Frames 10-59 ask for too much.",)
    joints[300:, ..., 0] += 0.4
    report = result.remeasured(joints).report
    assert warned(report, "jolt") == pytest.approx((10, 10), abs=0.1)
    assert report.path_max_cm == pytest.approx(40, abs=3)


def test_a_replan_of_a_take_without_its_path_or_clips_is_still_measured():
    gone = tuple(clip._replace(source=clip.source + 100) for clip in good().take.clips)
    off_path = span_of(10, 30, "leave the path; widen the turn or slow down")
    result, joints = replanned(replace(good().take, path=None, clips=gone), off_path)
    report = result.remeasured(joints).report
    assert report.warning_spans == (off_path,)
    assert report.path_max_cm < 10 and report.every_foot_cm_s < 8


def test_a_report_without_the_newer_figures_says_that_they_were_not_measured():
    report = Report(frame_start=1, frame_end=31, seconds=1.0, slide_cm_s=0.4)
    texts = figure_texts(report)
    assert {texts[label] for label in ("Every Foot", "Standing", "Drift", "Jolt")} == {
        "not measured"
    }
    assert report.summary() == "Frames 1-31: 0 cuts, 0 clips, slide 0.4 cm/s"
