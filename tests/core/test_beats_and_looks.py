"""Waiting marks, beats, looks, layers and companions, on the generated clips."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from demo_database import RIG, analysed, world_bones
from motion_matching.core.arrays import length, unit
from motion_matching.core.clips.assembly import assemble
from motion_matching.core.clips.features import MotionMatchingWeights
from motion_matching.core.clips.library import ClipId
from motion_matching.core.clips.verdicts import ClipOptions
from motion_matching.core.demo.clips import demo_clips
from motion_matching.core.demo.gestures import gesture_clips
from motion_matching.core.directing.beats import Beat
from motion_matching.core.directing.layers import Layer
from motion_matching.core.directing.looks import Look
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.ground import flat, wrapped
from motion_matching.core.jobs import finish
from motion_matching.core.retargeting.turns import angle_between
from motion_matching.core.routes.route import Mark
from motion_matching.core.shots.cue_range import cues_in_range
from motion_matching.core.shots.earlier_take import EarlierTake
from motion_matching.core.shots.goals import LapGoal, MarksGoal, PathGoal, TargetGoal
from motion_matching.core.shots.shot import Shot, Travel
from motion_matching.core.shots.solver import solve
from test_shots import OPEN, ORIGIN, line

SEARCHED = [clip for clip in demo_clips() if clip.name in ("Idle", "Walk", "Run")]
CLIPS = {clip.name: clip for clip in (*SEARCHED, *gesture_clips())}
ID = {name: ClipId(at) for at, name in enumerate(CLIPS)}
SIT = [ID["Sit Down"], ID["Sitting"], ID["Stand Up"]]
BONE = {name: at for at, name in enumerate(RIG.names)}
AHEAD = PathGoal(line((0, 0), (0, -8)))


@cache
def library():
    skeleton, sources = analysed(CLIPS.values())
    for at in range(len(SEARCHED), len(sources)):
        sources[at] = sources[at]._replace(options=ClipOptions(use=False), directed=True)
    return assemble(skeleton, sources, MotionMatchingWeights(), None).database, skeleton


def played(goal, *beats, frames=OPEN, **others):
    """The solved take, and every bone's world matrix on each tick."""
    database, skeleton = library()
    shot = Shot("Hero", (Travel(frames, goal, ORIGIN, beats=beats),), **others)
    solved = finish(solve(shot, database, skeleton))
    track = solved.track
    return solved, world_bones(database.library, track.poses, track.root, track.height)


def heads(bones, name):
    return bones[:, BONE[name], :3, 3]


def hips(bones):
    """Their middle, and their yaw."""
    left, right = heads(bones, "thigh.L"), heads(bones, "thigh.R")
    return (left + right) / 2, np.angle(flat(left - right))


def speeds(solved):
    return np.abs(np.diff(solved.track.root.position)) * 30


def untimed(position, hold=0):
    return Mark(0, position, hold=hold, timed=False)


def test_a_mark_waits_for_its_hold_and_the_next_is_still_on_time():
    solved, bones = played(MarksGoal([Mark(100, -3j, hold=45), Mark(260, 3 - 5j)]))
    assert flat(hips(bones)[0][[100, 145, 260]]) == pytest.approx([-3j, -3j, 3 - 5j], abs=0.03)
    assert speeds(solved)[100:145].max() < 0.1
    assert solved.report.warnings == ()


@pytest.mark.parametrize("on_a_path", [False, True])
def test_marks_with_no_frame_are_met_at_the_walks_pace(on_a_path):
    marks = [untimed(-2j), untimed(-5j, hold=30)]
    solved, _ = played(
        replace(AHEAD, marks=marks) if on_a_path else MarksGoal([*marks, untimed(-8j)])
    )
    position, speed = solved.track.root.position[:-1], speeds(solved)
    assert speed[np.abs(position + 2j).argmin()] == pytest.approx(1.3, abs=0.15)
    assert 30 <= ((np.abs(position + 5j) < 0.05) & (speed < 0.1)).sum() <= 50
    assert abs(position[-1] + 8j) < 0.05


@pytest.mark.parametrize("seat", [0.35, 0.55])
def test_a_beat_sits_on_its_seat_on_its_frame_stays_and_walks_on(seat):
    beat = Beat(SIT, tick=200, point=np.array([2, -3, seat]), yaw=2.0, hold=90)
    solved, bones = played(MarksGoal([untimed(5 + 0j)]), beat)
    place, yaw = hips(bones)
    assert length(place[200:290] - (2, -3, seat + 0.095)).max() < 0.03
    assert abs(wrapped(yaw[200] - 2.0)) < np.radians(5)
    assert np.ptp(heads(bones, "foot.L")[170:320], axis=0).max() < 0.02
    assert abs(flat(place[-1]) - 5) < 0.05
    assert solved.report.warnings == ()
    frames = solved.take.frames
    sitting_down = frames.clip == library()[0].library.ids.index(SIT[0])
    assert np.diff(frames.time[sitting_down]) == pytest.approx(1 / 30)
    assert frames.time[sitting_down][[0, -1]] == pytest.approx([1 / 30, CLIPS["Sit Down"].duration])


def test_a_character_with_nowhere_to_go_stays_seated_facing_the_way_it_came():
    _, bones = played(
        MarksGoal([]), Beat(SIT[:2], point=np.array([0, -3, 0])), frames=OPEN._replace(end=400)
    )
    place, yaw = hips(bones)
    assert place[-1] == pytest.approx([0, -3, 0.54], abs=0.04)
    assert abs(wrapped(yaw[-1] - np.pi)) < 0.1


@pytest.mark.parametrize("height", [0.6, 1.1, 1.7])
def test_a_hand_meets_its_point(height):
    point = np.array([1, -3, height])
    solved, bones = played(
        MarksGoal([]), Beat([ID["Reach"]], tick=150, point=point, bone=BONE["hand.R"])
    )
    assert length(heads(bones, "hand.R")[150] - point) < 0.02
    assert solved.report.warnings == ()


def test_a_point_out_of_reach_gets_a_warning():
    beat = Beat([ID["Reach"]], point=np.array([0, -2, 3]), bone=BONE["hand.R"])
    (warning,) = played(MarksGoal([]), beat)[0].report.warnings
    assert 'cm short of the point of "Reach"' in warning


def test_a_beat_that_cannot_be_reached_in_time_is_late_and_says_so():
    solved, bones = played(MarksGoal([]), Beat(SIT[:2], tick=70, point=np.array([0, -9, 0])))
    assert any('"Sit Down"' in text and "s late" in text for text in solved.report.warnings)
    assert flat(hips(bones)[0][-1]) == pytest.approx(-9j, abs=0.04)


def test_a_beat_with_no_place_plays_on_the_path_which_then_goes_on():
    solved, bones = played(AHEAD, Beat([ID["Wave"]], tick=120, sync=0.0))
    position = solved.track.root.position
    assert np.abs(position[120:205] - position[120]).max() < 0.06
    assert 2.5 < -position[120].imag < 5
    assert heads(bones, "hand.R")[120:205, 2].max() > 1.5
    assert abs(position[-1] + 8j) < 0.05
    assert np.diff(position.imag).max() < 0.005


def test_beats_in_one_place_follow_each_other_with_no_step_between():
    solved, _ = played(MarksGoal([]), Beat([ID["Wave"]]), Beat([ID["Reach"]]))
    clips = [library()[0].library.ids[clip] for clip in dict.fromkeys(solved.take.frames.clip)]
    assert clips[:2] == [ID["Wave"], ID["Reach"]]


def test_a_sync_beyond_its_clip_is_refused():
    with pytest.raises(MotionMatchingError, match=r'9 s into "Wave", which lasts only 3\.00 s'):
        played(MarksGoal([]), Beat([ID["Wave"]], sync=9))


def test_directed_clips_change_nothing_about_the_search():
    skeleton, sources = analysed(SEARCHED)
    plain, whole = assemble(skeleton, sources, MotionMatchingWeights(), None).database, library()[0]
    assert whole.features[whole.usable] == pytest.approx(plain.features[plain.usable], abs=1e-4)


def gaze_error(bones, point):
    face = bones[:, BONE["head"], :3, :3] @ RIG.rest[BONE["head"], :3, :3].T @ (0, -1, 0)
    return np.degrees(angle_between(face, unit(point - heads(bones, "head") - (0, 0, 0.09))))


def test_a_look_holds_its_point_over_its_range_and_leaves_the_legs_alone():
    point = np.array([3, -4, 2.5])
    _, plain = played(AHEAD)
    _, bones = played(AHEAD, looks=[Look(point[None], 30, 130)])
    assert gaze_error(bones, point)[46:114].max() < 4
    assert bones[:30] == pytest.approx(plain[:30], abs=1e-5)
    assert bones[131:] == pytest.approx(plain[131:], abs=1e-5)
    assert heads(bones, "foot.L") == pytest.approx(heads(plain, "foot.L"), abs=1e-5)


def test_a_point_that_passes_behind_is_let_go_without_a_flip():
    circling = 3 * np.exp(1j * np.linspace(-np.pi / 2, 1.5 * np.pi, 240))
    points = np.column_stack([circling.real, circling.imag, np.full(240, 1.6)])
    _, bones = played(MarksGoal([Mark(240, 0j)]), looks=[Look(points)])
    face = bones[:, BONE["head"], :3, :3] @ RIG.rest[BONE["head"], :3, :3].T @ (0, -1, 0)
    assert np.degrees(angle_between(face[1:], face[:-1])).max() < 8
    assert 90 < np.degrees(angle_between(face, np.array([0, -1, 0]))).max() < 105


@pytest.mark.parametrize(
    ("part", "moved"), [("RIGHT_ARM", {"hand.R"}), ("UPPER_BODY", {"hand.R", "hand.L", "head"})]
)
def test_a_layer_plays_on_its_part_alone_and_only_over_its_range(part, moved):
    _, plain = played(AHEAD)
    _, bones = played(AHEAD, layers=[Layer(ID["Wave"], part, 40, 130)])
    change = length((bones - plain)[..., :3, 3])
    names = ("hand.R", "hand.L", "head", "foot.L", "foot.R")
    assert {name for name in names if change[:, BONE[name]].max() > 1e-3} == moved
    assert heads(bones, "hand.R")[:, 2].max() > 1.5
    assert max(change[:40].max(), change[131:].max()) < 1e-5


def test_a_companion_keeps_its_side_on_a_bend_and_while_the_lead_waits():
    bend = 6 - 6 * np.exp(1j * np.linspace(0, np.pi / 2, 40))
    lead = played(PathGoal(line(*zip(bend.real, bend.imag, strict=True)), [untimed(bend[20], 40)]))[
        0
    ]
    root = lead.track.root
    beside = TargetGoal(root.position + 1, offset=-1 + 0j, solid=True)  # It starts at the origin.
    position = played(beside)[0].track.root.position - 1
    wanted = root.position - np.exp(1j * root.yaw)
    count = min(len(position), len(wanted))
    assert np.abs(position[:count] - wanted[:count]).max() < 0.35


def test_a_companion_with_no_offset_stays_out_of_its_lead():
    lead = np.linspace(-3j, 5 - 3j, 150)
    position = played(TargetGoal(lead, solid=True))[0].track.root.position
    gaps = np.abs(position - lead.take(np.arange(len(position)), mode="clip"))
    assert gaps.min() > 0.55
    assert gaps[-1] < 0.9


def test_a_companion_does_not_turn_round_where_its_lead_stops_before_a_corner():
    lead = played(MarksGoal([untimed(-3j, 60), untimed(4 - 4j)]), Beat(SIT, after_marks=2))[0]
    places = lead.track.root.position - 1
    root = played(TargetGoal(places, offset=1 + 0j, solid=True))[0].track.root
    assert np.abs(root.position[110:150] + 3j).max() < 0.2
    assert np.abs(wrapped(root.yaw[:150] - lead.track.root.yaw[:150])).max() < 0.5
    assert np.abs(wrapped(root.yaw[-150:] - root.yaw[-1])).max() < 0.3


def test_a_moving_beat_is_on_its_place_on_a_frame_that_falls_between_two_ticks():
    frames = OPEN._replace(fps=24)
    beat = Beat([ID["Run"]], tick=122 * 30 / 24, point=np.array([0, -8, 0]), sync=0.3, hold=40)
    assert flat(hips(played(MarksGoal([]), beat, frames=frames)[1])[0][122]) == pytest.approx(
        -8j, abs=0.02
    )


def test_a_hold_with_no_loop_to_repeat_gets_a_warning():
    (warning,) = played(MarksGoal([]), Beat(SIT[:1], hold=60))[0].report.warnings
    assert '"Sit Down" without its hold' in warning


@pytest.mark.parametrize("first", [None, 60])
def test_a_loop_with_a_layer_and_a_look_closes_and_says_that_it_has_no_marks(first):
    circle = 2 - 2 * np.exp(1j * np.linspace(0, 2 * np.pi, 60))
    solved, bones = played(
        LapGoal(line(*zip(circle.real, circle.imag, strict=True)), "Circle", has_marks=True),
        layers=[Layer(ID["Wave"], "RIGHT_ARM", first)],
        looks=[Look(np.array([[2, 0, 3]]), first)],
    )
    assert length(np.diff(heads(bones, "hand.R")[-3:], axis=0)).max() < 0.12
    assert gaze_error(bones, np.array([2, 0, 3]))[80:120].max() < 10
    assert (heads(bones, "hand.R")[:60, 2].max() > 1.3) == (first is None)
    assert any("leave out the marks and beats" in text for text in solved.report.warnings)


CUES = (
    untimed(-3j, 20),
    Beat([ID["Wave"]], point=np.array([3, -3, 0])),
    untimed(3 + 2j),
    untimed(8 + 2j),
)


@cache
def earlier_take():
    """It waits on ticks 100-120, waves on 223-313, and passes the next mark on 440."""
    marks, beats = cues_in_range(CUES, OPEN, 0.86)
    solved, _ = played(MarksGoal(marks), *beats)
    return EarlierTake(solved.take, solved.report, 30)


def picked(cues, start, end):
    frames = OPEN._replace(start=start, end=end)
    marks, beats = cues_in_range(cues, frames, 0.86, earlier_take(), ends_in_seam=True)
    return [mark.position for mark in marks], len(beats)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [(20, 70, ([], 0)), (60, 180, ([-3j], 0)), (160, 360, ([], 1)), (350, 480, ([3 + 2j], 0))],
)
def test_a_range_has_the_cues_with_no_frame_that_its_take_met_there(start, end, expected):
    assert picked(CUES, start, end) == expected


def test_a_moved_mark_belongs_to_any_range_between_its_neighbours():
    cues = (*CUES[:2], untimed(5 + 0j), CUES[3])
    assert picked(cues, 350, 480) == ([5], 0)
    assert picked(cues, 20, 70) == ([], 0)


@pytest.mark.parametrize(("start", "end"), [(160, 260), (260, 400)])
def test_a_range_that_ends_within_a_beat_is_refused_with_one_that_would_do(start, end):
    with pytest.raises(MotionMatchingError, match=r"beat plays on frames 2\d\d-3.* all of 1"):
        picked(CUES, start, end)


def test_a_layer_that_starts_after_the_take_gets_a_warning():
    (warning,) = played(AHEAD, layers=[Layer(ID["Wave"], "ARMS", 900)])[0].report.warnings
    assert "end the take before a look or layer starts" in warning
