"""Prints the quality of takes baked from real clips with default settings, as Markdown.

It also redraws the manual's chart.

python run.py quality [LIBRARY...]
python run.py quality retargeting [CHARACTER...]
python run.py quality sets [CHARACTER...]
"""

import os
import sys
from pathlib import Path

import bpy
import motion_matching
import numpy as np
from motion_matching import api
from motion_matching.scene import actions

TESTS = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("MOTION_MATCHING_SHARED", TESTS.parents[1] / "shared"))
sys.path[:0] = str(TESTS), str(TESTS / "blender")

import quality_retargeting  # noqa: E402
import quality_sets  # noqa: E402
import slide_chart  # noqa: E402
import staging  # noqa: E402
import yardstick  # noqa: E402
from quality_table import print_heading, print_row  # noqa: E402

COMPARED, CHARTED = "ozz", "figure_eight"  # the library that Follow Path can play, and a course
CHART = TESTS.parent / "docs" / "images" / "slide.svg"
METHODS = {
    "planned": {},
    "planned, no lock": {"foot_lock": False},
    "live": {"method": "LIVE"},
    "live, no lock": {"method": "LIVE", "foot_lock": False},
}
COLUMNS = {
    "Slide mean / p75, cm/s": "{slide_cm_s:.1f} / {slide_p75_cm_s:.1f}",
    "Path mean / max / skipped, cm": "{path_mean_cm:.1f} / {path_max_cm:.0f} / {skipped_cm:.0f}",
    "End, cm": "{end_cm:.1f}",
    "Late, s": "{late_s:.1f}",
    "Cuts a second": "{cuts_per_s:.2f}",
    "Jolt p99 / max, m/s²": "{jolt_p99_m_s2:.0f} / {jolt_max_m_s2:.0f}",
    "Hips, legs": "{hip_height_legs:.2f}",
    "Standing, cm/s": "{standing_cm_s:.1f}",
    "Every foot, cm/s": "{every_foot_cm_s:.1f}",
    "Knee jolt": "{knee_jolt_max:.0f}",
    "Drag": "{drag_share:.2f}",
    "Grounded": "{grounded_share:.2f}",
    "Facing p90, °": "{facing_p90_deg:.0f}",
    "Floor, cm": "{floor_low_cm:.1f} to {floor_high_cm:.1f}",
    "Stretch, %": "{stretch_pct:.1f}",
}


def print_figures(library, course, method, figures):
    figures = {"standing_cm_s": np.nan} | figures  # Follow Path never stands.
    cells = (cell.format(**figures).replace("nan", "") for cell in COLUMNS.values())
    print_row(library, course, method, *cells)


def follow_path(course_name):
    """Blender's own way: one `ozz` cycle, in place, carried along at its own speed."""
    hero = yardstick.load_library(SHARED, "ozz")
    found, scene = api.build_database(hero), bpy.context.scene
    cycle = bpy.data.actions["jog" if course_name == yardstick.RUN else "walk"]
    actions.assign(hero, cycle)
    start, end = (round(frame) for frame in cycle.frame_range)
    for curve in actions.fcurves(cycle, hero):
        modifier = curve.modifiers.new("CYCLES")
        modifier.mode_after = "REPEAT_OFFSET" if "location" in curve.data_path else "REPEAT"
    hips = staging.heads(hero, found.thighs, range(start, end + 1)).mean(1) * [1, 1, 0]
    step = (hips[-1] - hips[0]) / (end - start)

    points = yardstick.load_course(SHARED, course_name)["points"]
    last = start + round(
        np.linalg.norm(np.diff(points, axis=0), axis=1).sum() / np.linalg.norm(step)
    )
    carrier, heading, treadmill = (staging.link(name) for name in ("Carrier", "Heading", "Belt"))
    heading.parent, treadmill.parent, hero.parent = carrier, heading, treadmill
    heading.rotation_euler.z = -np.pi / 2 - np.arctan2(step[1], step[0])
    constraint = carrier.constraints.new("FOLLOW_PATH")
    constraint.target, constraint.forward_axis = staging.path(points), "TRACK_NEGATIVE_Y"
    constraint.use_curve_follow = constraint.use_fixed_location = True
    constraint.target.data.use_path, constraint.target.data.twist_mode = True, "Z_UP"
    frames = np.array([start, last])
    belt = step * (end - start) / 2 - hips.mean(0) - step * (frames[:, None] - start)
    moves = [(treadmill, "location", axis, belt[:, axis]) for axis in range(2)]
    moves.append((carrier, f'constraints["{constraint.name}"].offset_factor', 0, np.array([0, 1])))
    for owner in (treadmill, carrier):
        actions.assign(owner, actions.new_action(owner.name, owner))
    for owner, data_path, index, values in moves:
        actions.write_curve(owner.animation_data.action, owner, data_path, index, frames, values)
    scene.frame_set(start)
    speed = float(np.linalg.norm(step)) * 30
    figures = yardstick.measure(SHARED, hero, range(start, last + 1), points, speed)
    return figures | {"cuts_per_s": 0}


def main(libraries):
    measured = {}
    for library in libraries:
        hero = yardstick.load_library(SHARED, library)
        for course in yardstick.courses_for(library):
            for method in METHODS if library == COMPARED else ("planned", "live"):
                figures, _ = yardstick.bake_and_measure(SHARED, hero, course, **METHODS[method])
                measured[library, course, method] = figures
        for course in yardstick.courses_for(library) if library == COMPARED else ():
            measured[library, course, "Follow Path"] = follow_path(course)
    print_heading("Library", "Course", "Method", *COLUMNS)
    for key, figures in measured.items():
        print_figures(*key, figures)
    walk = {key[2]: each for key, each in measured.items() if key[:2] == (COMPARED, CHARTED)}
    if walk:
        CHART.write_text(slide_chart.chart("Sliding of planted feet in a walk, cm/s", walk))


if __name__ == "__main__":
    if not (SHARED / "data").is_dir():
        sys.exit(f"The real clips are not at {SHARED}. Set MOTION_MATCHING_SHARED.")
    motion_matching.register()
    if sys.argv[1:2] == ["retargeting"]:
        quality_retargeting.main(SHARED, sys.argv[2:])
    elif sys.argv[1:2] == ["sets"]:
        quality_sets.main(SHARED, sys.argv[2:])
    else:
        main(sys.argv[1:] or yardstick.LIBRARIES)
    os._exit(0)  # Some bpy wheels hang while they shut down.
