"""What users stored with a release must open whole in every later one.

`format_1.blend` was saved by Blender 4.2 with the first release. Never write it again: a new format
gets a file of its own.
"""

import re
from pathlib import Path

import bpy
import pytest
from motion_matching import api
from motion_matching.scene import stored_take
from motion_matching.scene.inspection.shown_take import shown_take_of
from staging import frames_of, hips


@pytest.fixture
def hero():
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("format_1.blend")))
    return bpy.data.objects["Hero"]


def test_format_1_settings_open_whole(hero):
    settings = hero.motion_matching
    assert (settings.format, settings.goal, settings.curve.name) == (1, "CURVE", "Path")
    assert (settings.use_speed, settings.speed) == (True, pytest.approx(1.1))
    assert (settings.mirror, settings.method, settings.travel) == ("OFF", "PLANNED", "ROOT_BONE")
    assert (settings.search_interval, settings.hip_velocity) == pytest.approx((0.2, 1.5))
    assert [foot.bone for foot in settings.feet] == ["foot.L", "foot.R"]
    idle, walk = settings.clips
    assert (idle.action.name, idle.use_trim, idle.trim_start, idle.trim_end) == (
        "Idle",
        True,
        1,
        61,
    )
    assert (walk.use, walk.loop, walk.tags, walk.bias) == ("ON", "ON", "calm", 0.5)
    (mark,), (span,) = settings.marks, settings.tag_ranges
    assert (mark.frame, tuple(mark.location), mark.use_facing) == (45, (0, -1, 0), True)
    assert (span.tags, span.frame_start, span.frame_end) == ("calm", 20, 40)


def test_format_1_take_opens_whole_and_can_be_replanned(hero):
    report, take = api.get_report(hero), stored_take.load_take(hero.animation_data.action)
    assert set(report.clips) == {"Idle", "Walk"}
    assert len(report.cuts) == take.frames.cut.sum() == 2
    assert report.slide_cm_s is not None
    assert {report.every_foot_cm_s, report.standing_cm_s, report.jolt_max_m_s2} == {None}
    assert take.planned
    assert take.frames.position[-1] == pytest.approx(-2j, abs=0.03)
    places, _ = hips(hero, frames_of(api.replan(hero, 30, 60)))
    assert places[[44, -1]] == pytest.approx([-1j, -2j], abs=0.05)


def test_newer_format_is_refused_with_the_remedy(hero):
    hero.animation_data.action.motion_matching.format = 2
    with pytest.raises(api.MotionMatchingError, match=r"format 2.*Update"):
        api.get_report(hero)
    hero.motion_matching.format = 2
    with pytest.raises(api.MotionMatchingError, match=r"format 2.*Update"):
        api.bake(hero)


def test_a_take_of_blended_cycles_is_named_and_replanned_after_reopening(hero, tmp_path):
    hero.motion_matching.marks.clear()
    hero.motion_matching.speed = 0.5
    played = api.bake(hero).report.clips
    assert re.fullmatch(r"Walk at \d+%", next(iter(played)))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "slow.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "slow.blend"))
    hero = bpy.data.objects["Hero"]
    assert set(shown_take_of(hero).names) == set(played)
    replanned = api.replan(hero, 40, 80).report
    assert next(iter(replanned.clips)) == next(iter(played))
    assert replanned.warnings == ()
    assert shown_take_of(hero).database is not None
