"""The quality that takes from real clips must keep. `run.py quality` prints the figures."""

import bpy
import numpy as np
import pytest
import yardstick
from motion_matching import api

pytestmark = pytest.mark.slow

# The source clips, walking and running: jolt p99, jolt max, drag, hip height, grounded share.
SOURCES = {
    "accad": [(40, 61, 0.15, 1.04, 1.0), (127, 147, 0.02, 0.85, None)],
    "ozz": [(55, 57, 0.40, 1.04, 1.0), (220, 240, 0.04, 0.98, None)],
    "quaternius": [(44, 44, None, 1.05, 1.0), (185, 192, None, None, None)],
    "100style": [(82, 106, 0.11, 1.03, 0.91)],
}
# Their largest knee jolts, likewise.
KNEES = {"accad": (8, 24), "ozz": (7.9, 42), "quaternius": (18.2, 73), "100style": (np.inf,)}
# The mean slide of all feet that touch the floor, in cm/s: walking, and running.
EVERY_FOOT = {"accad": (1.1, 5), "ozz": (10, 5), "quaternius": (9, 5), "100style": (np.inf,)}


def step_limits(library, running, live):
    return {
        "every_foot_cm_s": (0, EVERY_FOOT[library][running]),
        "standing_cm_s": (0, 3 if live else 2),
        "knee_jolt_max": (0, (1.8 if live else 1.3) * KNEES[library][running]),
    }


def planned_limits(library, running):
    jolt_p99, jolt_max, drag, hips, grounded = SOURCES[library][running]
    return {
        "slide_cm_s": (0, 15 if running else 2.5 if library == "accad" else 4),
        "slide_p75_cm_s": (0, 5 if running else 1),
        "path_mean_cm": (0, 4 if running else 2),
        "path_max_cm": (0, 15 if running else 8),
        "skipped_cm": (0, 20 if running else 10),
        "end_cm": (0, 5),
        "late_s": (-1.5, 1.5),
        "cuts_per_s": (0, np.inf if library != "accad" else 1 if running else 0.6),
        "jolt_p99_m_s2": (0, 1.25 * jolt_p99),
        "jolt_max_m_s2": (0, 1.5 * jolt_max),
        "drag_share": (0, (drag or 0) + 0.15),
        "hip_height_legs": (hips - 0.05 if hips else 0, np.inf),
        "grounded_share": (grounded - 0.1, grounded + 0.1) if grounded else (0, 1),
        "stretch_pct": (0, 1),
        "facing_p90_deg": (0, 25),
        "floor_low_cm": (-2, 4),
        "floor_high_cm": (-2, 4),
    }


def live_limits(running, foot_lock):
    return {
        "slide_cm_s": (0, ((22, 55), (6, 25))[foot_lock][running]),
        "path_mean_cm": (0, 20 if running else 8),
        "skipped_cm": (0, 75 if running else 35),
        "end_cm": (0, 40 if running else 20),
        "late_s": (-3, 3),
        "facing_p90_deg": (0, 25),
    }


def misses(figures, limits):
    return {
        name: figures[name]
        for name, (low, high) in limits.items()
        if not low <= figures[name] <= high
    }


@pytest.mark.parametrize("library", yardstick.LIBRARIES)
def test_takes_keep_to_the_path_with_planted_feet_and_natural_motion(shared, library):
    hero = yardstick.load_library(shared, library)
    for course in yardstick.courses_for(library):
        running = course == yardstick.RUN
        figures, report = yardstick.bake_and_measure(shared, hero, course)
        assert misses(figures, planned_limits(library, running)) == {}, course
        assert misses(figures, step_limits(library, running, False)) == {}, course
        assert report.slide_cm_s == pytest.approx(figures["slide_cm_s"], abs=1.5)
        assert report.path_mean_cm == pytest.approx(figures["path_mean_cm"], abs=0.5)
        assert report.warnings == ()
        for foot_lock in (True, False) if library == "accad" else (True,):
            figures, _ = yardstick.bake_and_measure(
                shared, hero, course, method="LIVE", foot_lock=foot_lock
            )
            assert misses(figures, live_limits(running, foot_lock)) == {}, (course, foot_lock)
            if foot_lock:
                assert misses(figures, step_limits(library, running, True)) == {}, course
    for method in ("PLANNED", "LIVE"):
        figures, _ = yardstick.bake_and_measure(
            shared, hero, yardstick.DOUBLING_BACK, method=method
        )
        limits = step_limits(library, False, method == "LIVE") | {"path_max_cm": (0, 10)}
        assert misses(figures, limits) == {}, method


def test_three_raw_takes_turn_corners_live_without_replaying_the_end_of_the_walk(shared):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = 30
    names = "A1_Stand", "B3_Walk", "C03_Run"
    hero = api.import_clips([shared / f"data/accad/Male1_{name}.bvh" for name in names])
    figures, _ = yardstick.bake_and_measure(shared, hero, "corners", method="LIVE")
    assert figures["every_foot_cm_s"] < 4


def test_mocap_reaches_a_goal_in_any_direction_and_stands_again(shared):
    hero = yardstick.load_library(shared, "accad")
    api.set_motion_matching_enabled(hero, True)

    def velocity_after(goal, seconds):
        api.set_motion_matching_goal(hero, (goal.real, goal.imag, 0))
        for _ in range(30 * seconds):
            before = complex(*hero.location[:2])
            api.step(1 / 30)
        return (complex(*hero.location[:2]) - before) * 30

    for degrees in (-90, 90, 0, 135, -70, 200, 45):
        goal = 1.2 * np.exp(1j * np.radians(degrees))
        ratio = velocity_after(goal, 3) / goal
        assert abs(ratio) == pytest.approx(1, abs=0.15)
        assert abs(np.angle(ratio, deg=True)) < 10
        assert abs(velocity_after(0j, 2)) < 0.01
