"""Prints how real characters get through the shared sets, given only a target at the end."""

import tempfile
from pathlib import Path

import bpy
import set_checks
from quality_table import print_heading, print_row

CHARACTERS = "quaternius", "rocketbox", "demo"
TAKES = [(name, "PLANNED") for name in ("cafe", "plaza", "two_floors", "stairs")]
COLUMNS = {
    "end_cm": ".0f",
    "inside_max_cm": ".1f",
    "inside_share": ".2f",
    "hover_share": ".2f",
    "treads_not_once": "d",
    "steps_per_s": ".2f",
    "knee_below_hip_cm": ".0f",
    "stair_slide_cm_s": ".1f",
    "jolt_ratio": ".2f",
}


def _print_take(shared, character, hero, name, method):
    layout = set_checks.load_set(shared, name)
    result = set_checks.send_through(shared, hero, layout, method=method)
    figures = set_checks.measure(shared, hero, layout, result)
    cells = (f"{figures[key]:{form}}" if key in figures else "" for key, form in COLUMNS.items())
    print_row(character, name, method.lower(), *cells, str(len(result.report.warnings)))


def main(shared, characters):
    print_heading("Character", "Set", "Method", *COLUMNS, "Warnings")
    for character in characters or CHARACTERS:
        with tempfile.TemporaryDirectory() as folder:
            file = str(Path(folder) / "hero.blend")
            hero = set_checks.load_character(shared, character).name
            bpy.ops.wm.save_as_mainfile(filepath=file)
            for name, method in (*TAKES, ("stairs", "LIVE")):
                bpy.ops.wm.open_mainfile(filepath=file)
                _print_take(shared, character, bpy.data.objects[hero], name, method)
