"""Every kind of take is a `Shot`, and none needs Blender to be solved."""

from dataclasses import replace

import numpy as np
import pytest
from demo_database import (
    FEET,
    RIG,
    TOES,
    demo_database,
    demo_skeleton,
    root_motion_library_of,
    world_bones,
)
from motion_matching.core.crowds.formation import Lane
from motion_matching.core.demo.clips import cycle
from motion_matching.core.demo.skeleton import SKELETON
from motion_matching.core.environment.body_size import human_size
from motion_matching.core.errors import MotionMatchingError
from motion_matching.core.ground import GroundTransform, Place, flat, raised
from motion_matching.core.jobs import finish
from motion_matching.core.live.root_motion import RootMotionPlayer
from motion_matching.core.routes.route import Mark
from motion_matching.core.shots import passes
from motion_matching.core.shots.crowd_member import Member
from motion_matching.core.shots.crowds import give_way, match_live
from motion_matching.core.shots.earlier_take import EarlierTake
from motion_matching.core.shots.frame_range import FrameRange
from motion_matching.core.shots.goals import (
    LaneGoal,
    LapGoal,
    MarksGoal,
    PathGoal,
    TargetGoal,
    VelocityGoal,
)
from motion_matching.core.shots.routing import retrace
from motion_matching.core.shots.shot import ExistingAnimation, LiveMatching, Replay, Shot, Travel
from motion_matching.core.shots.solver import solve
from motion_matching.core.takes.take import recorded

FPS = 30
ORIGIN = Place(GroundTransform(np.array(0j), np.array(0.0)), 0.0)
OPEN = FrameRange(1, None, FPS)
HIPS = SKELETON.index("hips")
SOLES = [SKELETON.index(name) for name in (*FEET, *TOES)]


@pytest.fixture(scope="module")
def database():
    return demo_database("Idle", "Walk", "Run")


def line(*points):
    return np.array([(*point, 0.0) for point in points], float)


def travel(goal, frames=OPEN, **options):
    return Travel(frames, goal, ORIGIN, **{"speed": np.array([1.2]), **options})


def solved(database, *segments, **options):
    return finish(solve(Shot("Hero", segments, **options), database, demo_skeleton()))


def joints(database, result):
    track = result.track
    return world_bones(database.library, track.poses, track.root, track.height)[..., :3, 3]


def hips(database, result):
    return flat(joints(database, result)[:, HIPS])


def jolt(played):
    return np.linalg.norm(np.diff(played, 2, axis=0), axis=-1).max() * FPS**2


def slide(played):
    return np.abs(np.diff(flat(played[:, SOLES]), axis=0)).min(1).mean() * FPS


def existing(database, result, frames):
    """Some of a solved take's frames, as the animation that another shot joins."""
    track = result.track
    rows = frames - result.timing.frame_start
    channels = database.library.layout.unpack(track.poses[rows], len(RIG.controls))
    placement = track.root.pick(rows).matrix(track.height[rows]) @ demo_skeleton().rig.home
    return ExistingAnimation(frames.astype(float), channels, placement)


@pytest.fixture(scope="module")
def straight(database):
    return solved(database, travel(PathGoal(line((0, 0), (0, -9)))))


@pytest.mark.parametrize(
    "goal",
    [
        PathGoal(line((0, 0), (0, -3), (2, -4))),
        MarksGoal([Mark(150, 2 - 4j)]),
        TargetGoal(np.array([2 - 4j] * 2)),
    ],
    ids=["path", "marks", "target"],
)
@pytest.mark.parametrize("live", [None, LiveMatching(0.1, 0.25)], ids=["planned", "live"])
def test_each_goal_brings_the_character_to_rest_at_its_end(database, goal, live):
    result = solved(database, travel(goal, live=live))
    track = hips(database, result)
    assert abs(track[-1] - (2 - 4j)) < (0.2 if live else 0.03)
    assert abs(track[-1] - track[-2]) * FPS < 0.05
    assert len(track) == result.report.frame_end


@pytest.mark.parametrize("fps", [24, 30, 60])
def test_a_velocity_is_kept_up_to_the_last_frame_at_any_frame_rate(database, fps):
    frames = FrameRange(10, 10 + 4 * fps, fps)
    result = solved(database, travel(VelocityGoal(np.full(frames.ticks, -1.2j)), frames))
    track = hips(database, result)
    assert (result.report.frame_start, result.report.frame_end) == frames[:2]
    assert track[-1] - track[-1 - fps] == pytest.approx(-1.2j, abs=0.06)


def test_a_facing_point_is_faced_on_arrival(database):
    result = solved(
        database, travel(PathGoal(line((0, 0), (0, -3))), facing_point=np.array([3 - 6j]))
    )
    assert result.track.root.yaw[-1] == pytest.approx(np.pi / 4, abs=0.1)


def test_a_lap_ends_in_its_first_pose_and_never_stops(database):
    ring = 2 * np.exp(1j * np.linspace(0, 2 * np.pi, 60))
    result = solved(database, travel(LapGoal(raised(ring), "Ring")))
    played = joints(database, result)
    assert played[-1] == pytest.approx(played[0], abs=2e-3)
    assert np.abs(np.diff(result.track.root.position)).min() * FPS > 0.9
    assert result.report.seconds == pytest.approx(4 * np.pi / 1.2, rel=0.02)


def test_an_open_path_is_refused_as_a_lap(database):
    with pytest.raises(MotionMatchingError, match='"Line" is open'):
        solved(database, travel(LapGoal(line((0, 0), (0, -9)), "Line")))


def test_a_join_starts_and_ends_in_the_existing_poses_with_no_pop(database, straight):
    before = existing(database, straight, np.arange(60, 52, -1))
    after = existing(database, straight, np.arange(170, 178))
    detour = travel(MarksGoal([Mark(55, 0.6 - 4j)]), FrameRange(60, 170, FPS))
    old, new = joints(database, straight), joints(database, solved(database, before, detour, after))
    # The root bone is no part of the body: it is brought to a seam when the take is keyed.
    old[:, 0], new[:, 0] = old[:, HIPS], new[:, HIPS]
    assert new[[0, -1]] == pytest.approx(old[[59, 169]], abs=1e-3)
    assert abs(flat(new[55, HIPS]) - (0.6 - 4j)) < 0.03
    whole = np.concatenate([old[:59], new, old[170:]])
    assert jolt(whole) < 1.5 * jolt(old)
    assert slide(whole) < 0.01


def test_a_join_with_no_time_is_refused(database, straight):
    before = existing(database, straight, np.arange(60, 52, -1))
    with pytest.raises(MotionMatchingError, match="Frames 60-63 leave no time"):
        solved(database, before, travel(TargetGoal(np.array([-9j] * 2)), FrameRange(60, 63, FPS)))


def test_a_replan_keeps_the_earlier_take_outside_its_frames(database, straight):
    before = existing(database, straight, np.arange(60, 52, -1))
    after = existing(database, straight, np.arange(170, 178))
    bent = travel(
        PathGoal(line((0, 0), (0, -3), (0.5, -4), (0, -5), (0, -9))), FrameRange(60, 170, FPS)
    )
    earlier = EarlierTake(straight.take, straight.report, FPS)
    result = solved(database, before, bent, after, earlier=earlier)
    old, new = straight.take.frames.position, result.take.frames.position
    assert (result.report.frame_start, result.report.frame_end) == (1, straight.report.frame_end)
    assert np.array_equal(new[:59], old[:59])
    assert np.array_equal(new[170:], old[170:])
    assert new[59:170].real.max() > 0.35


def test_a_second_segment_carries_on_from_the_first_without_stopping(database, straight):
    first = travel(VelocityGoal(np.full(91, -1.2j)), FrameRange(1, 91, FPS))
    second = travel(TargetGoal(np.array([2 - 8j] * 2)), FrameRange(91, None, FPS))
    result = solved(database, first, second)
    played = joints(database, result)
    assert np.abs(np.diff(flat(played[75:105, HIPS]))).min() * FPS > 0.9
    assert abs(flat(played[-1, HIPS]) - (2 - 8j)) < 0.03
    assert jolt(played) < 1.5 * jolt(joints(database, straight))
    assert result.report.path_max_cm < 10


def test_a_replay_of_a_live_take_gives_the_same_poses(database):
    live = solved(database, travel(PathGoal(line((0, 0), (1, -4))), live=LiveMatching(0.1, 0.25)))
    again = solved(database, Replay(OPEN, live.take))
    assert np.array_equal(again.track.poses, live.track.poses)


def test_a_retraced_live_take_goes_the_same_way_but_is_planned(database):
    live = solved(database, travel(PathGoal(line((0, 0), (1, -4))), live=LiveMatching(0.1, 0.25)))
    again = solved(database, retrace(live.take, database, OPEN))
    assert again.take.planned
    assert np.abs(hips(database, again) - hips(database, live)).max() < 0.2


def test_a_root_motion_recording_is_solved_without_a_database():
    library = root_motion_library_of([cycle(1.2)])
    player = RootMotionPlayer(library, 0, 0.0, *ORIGIN)
    take = recorded(
        library.library, [player.step(0.0)] + [player.step(1 / FPS) for _ in range(60)], 0
    )
    result = solved(library, Replay(OPEN, take))
    assert result.track.root.position[-1] == pytest.approx(-2.4j, abs=0.02)


@pytest.mark.parametrize("live", [None, LiveMatching(0.1, 0.25)], ids=["planned", "live"])
def test_two_who_meet_head_on_pass_each_other(database, live):
    ways = line((0, 0), (0, -8)), line((0, -8), (0, 0))
    members = [
        Member(
            Shot("Walker", (travel(LaneGoal(way, Lane(0, 0, 0)), live=live),)),
            database,
            human_size(database.size),
            0j,
        )
        for way in ways
    ]
    shots = finish(match_live(finish(give_way(members))))
    one, other = (hips(database, finish(solve(shot, database, demo_skeleton()))) for shot in shots)
    assert np.abs(one - other).min() > 0.5
    assert [one[-1], other[-1]] == pytest.approx([-8j, 0], abs=0.25)


def test_a_new_pass_runs_in_its_place_and_the_feet_stay_planted(database, straight, monkeypatch):
    def crouch(track, context):
        yield from ()
        return replace(track, poses=track.poses - np.float32(0.02) * context.database.legs.lift)

    monkeypatch.setattr(passes, "PASSES", (crouch, *passes.PASSES))
    low = joints(database, solved(database, travel(PathGoal(line((0, 0), (0, -9))))))
    usual = joints(database, straight)
    assert (usual - low)[:, HIPS, 2].mean() == pytest.approx(0.02, abs=0.008)
    assert low[:, SOLES, 2].min() == pytest.approx(usual[:, SOLES, 2].min(), abs=0.005)
