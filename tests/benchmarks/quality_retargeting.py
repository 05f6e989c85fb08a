"""Prints how well real clips retarget onto real characters, and the takes that they then give."""

import tempfile
from pathlib import Path

import bpy
import mixamo_lookalike
import yardstick
from motion_matching import api
from quality_table import print_heading, print_row
from retarget_checks import CHARACTERS, add_character, limits_from, measure
from test_take_quality import misses

# Each source's files, and a word from the name of each clip that stands or walks, or runs.
SOURCES = {
    "accad": ("accad", ("A1_Stand", "B3_Walk", "B9_Walk"), ("C03_Run",)),
    "100style": ("100style", ("rushed",), ()),
    "cmu": ("cmu", ("02_01",), ()),
    "quaternius": (yardstick.LIBRARIES["quaternius"][0], ("Idle_Loop", "Walk_Loop"), ("Jog_Fwd",)),
    "mixamo": (None, ("Idle", "Walking", "Circle"), ("Running",)),
}
# The clips that set a take's limits on jolts: a cycle and a start, walking and then running.
GAITS = {
    "starter": (("Walk", "Walk Start"), ("Run", "Run Start")),
    "accad": (("B3_Walk", "B1_Stand"), ("C03_Run", "C01_Stand")),
}
FIGURES = ("legs_deg", "arms_deg", "trunk_deg", "worst_deg", "added_slide_pct", "skin_cm")


def _new_scene():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = 30


def _clip(armature, word):
    clips = [clip.action for clip in armature.motion_matching.clips if word in clip.action.name]
    return min(clips, key=lambda action: len(action.name))


def _save_sources(shared, folder):
    for name, (file, _, _) in SOURCES.items():
        files = [shared / "data" / file] if file else mixamo_lookalike.write_set(folder, shared)
        _new_scene()
        api.import_clips(files)
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{name}.blend"))


def _open_with(shared, file, character):
    bpy.ops.wm.open_mainfile(filepath=str(file))
    source = next(each for each in bpy.data.objects if each.type == "ARMATURE")
    return source, add_character(shared, character)


def _pair_row(shared, folder, name, character):
    """Each figure's worst over the clips. The skin is not measured in runs, which fly."""
    source, hero = _open_with(shared, folder / f"{name}.blend", character)
    _, walks, runs = SOURCES[name]
    clips = [_clip(source, word) for word in (*walks, *runs)]
    pairs = zip(clips, api.retarget(source, hero, clips).values(), strict=True)
    rows = [measure(shared, source, hero, pair, (name, character)) for pair in pairs]
    for row in rows[len(walks) :]:
        row["skin_cm"] = 0
    return [name, character, *(f"{max(row[key] for row in rows):.1f}" for key in FIGURES)]


def _course_rows(shared, folder, character):
    for library, gaits in GAITS.items():
        source, hero = _open_with(shared, folder / "accad.blend", character)
        api.add_starter_clips(hero) if library == "starter" else api.retarget(source, hero)
        for each in bpy.data.objects:
            each.hide_viewport = each != hero
        for course in yardstick.courses_for("accad"):
            running = course == yardstick.RUN
            limits = limits_from(
                shared, hero, [_clip(hero, word) for word in gaits[running]], running
            )
            figures, report = yardstick.bake_and_measure(shared, hero, course)
            missed = [f"{key} {value:.3g}" for key, value in misses(figures, limits).items()]
            yield [library, character, course, ", ".join(missed), str(len(report.warnings))]


def main(shared, characters):
    characters = characters or [*CHARACTERS, "rigify"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _save_sources(shared, folder)
        print_heading("Source", "Character", *FIGURES)
        for character in characters:
            for source in SOURCES:
                print_row(*_pair_row(shared, folder, source, character))
        print_heading("Clips", "Character", "Course", "Limits missed", "Warnings")
        for character in characters:
            for row in _course_rows(shared, folder, character):
                print_row(*row)
