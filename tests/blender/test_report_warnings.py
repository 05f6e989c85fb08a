"""The report's figures and warnings, from a real scene and through storage."""

import bpy
import numpy as np
import pytest
import yardstick
from motion_matching import api
from motion_matching.scene import stored_take
from staging import link, path

pytestmark = pytest.mark.slow


@pytest.fixture
def hero():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = 30
    hero = api.add_demo_character()
    api.follow_curve(hero, path([(0, 0), (0, -6)]), speed=1.2)
    return hero


def test_a_ground_with_a_drop_and_an_end_warns_of_both(hero):
    mesh = bpy.data.meshes.new("Ground")
    edges = (1, 0), (-2, 0), (-2.01, -1.5), (-4, -1.5)
    corners = [(x, y, z) for y, z in edges for x in (-2, 2)]
    mesh.from_pydata(corners, [], [(i, i + 1, i + 3, i + 2) for i in (0, 2, 4)])
    api.set_ground(hero, link("Ground", mesh))
    said = " ".join(api.bake(hero).report.warnings)
    assert "drop 1.50 m" in said and "beyond the ground's edge" in said


def test_two_marks_on_one_frame_are_warned_of(hero):
    api.add_mark(hero, 100, (0, -2, 0))
    api.add_mark(hero, 100, (0, -3, 0))
    (warning,) = api.bake(hero).report.warnings
    assert warning.startswith("Frames 100-100 have two marks")


def test_a_take_is_stored_with_its_figures_and_its_path(hero):
    result = api.bake(hero)
    assert api.get_report(hero) == result.report
    assert result.report.jolt_max_m_s2 > 10
    wanted = stored_take.load_take(result.action).path
    assert wanted[[0, -1]] == pytest.approx([0, -6j], abs=0.01)


@pytest.mark.parametrize("foot_lock", [True, False])
def test_figures_of_a_real_run_agree_with_the_yardstick(shared, foot_lock):
    hero, tool = yardstick.load_library(shared, "ozz"), yardstick.tool(shared)
    _, report = yardstick.bake_and_measure(shared, hero, yardstick.RUN, foot_lock=foot_lock)
    frames = range(report.frame_start, report.frame_end + 1)
    take = tool.sample(hero, api.build_database(hero).feet, frames, 30)
    figures = tool.natural_figures([take])
    for name in ("every_foot_cm_s", "standing_cm_s"):
        assert getattr(report, name) == pytest.approx(figures[name], rel=0.1, abs=1)
    legs = np.concatenate([take.thighs, take.knees, take.ankles, take.toes], 1)
    jolt = np.linalg.norm(np.diff(legs, 2, axis=0), axis=-1).max() * 30**2
    assert report.jolt_max_m_s2 == pytest.approx(jolt, rel=0.02)
    assert any("sliding feet" in text for text in report.warnings) != foot_lock
