"""Real clips on real characters. `run.py quality` prints the figures for every pair."""

import json

import bpy
import numpy as np
import pytest
import yardstick
from motion_matching import api
from motion_matching.cli import main
from motion_matching.scene import actions
from retarget_checks import add_character, limits_from, measure, skin_points
from staging import heads
from test_take_quality import misses

pytestmark = pytest.mark.slow

WALK = "accad/Male1_B3_Walk.bvh"
LIMITS = {"legs_deg": 8, "arms_deg": 12, "trunk_deg": 8, "worst_deg": 30, "added_slide_pct": 3}


@pytest.mark.parametrize(
    ("file", "character"),
    [
        (WALK, "bunny"),
        (WALK, "rigify"),
        ("accad/Male1_A1_Stand.bvh", "rocketbox"),
        ("cmu/02_01.bvh", "makehuman"),
        ("100style/rushed_reference.bvh", "kenney"),
    ],
)
def test_an_imported_clip_keeps_its_poses_and_its_footing(shared, file, character):
    source, hero = api.import_clips(shared / "data" / file), add_character(shared, character)
    (made,) = added_by_import(shared / "data" / file, hero)
    clips = source.motion_matching.clips[0].action, made
    figures = measure(shared, source, hero, clips, (file.partition("/")[0], character))
    limits = LIMITS | {"skin_cm": 2}
    assert {name: value for name, value in figures.items() if value > limits[name]} == {}


def added_by_import(path, hero):
    before = set(bpy.data.actions)
    api.import_clips(path, hero)
    return set(bpy.data.actions) - before


def test_a_long_armed_character_keeps_its_runs_and_finishes_a_course(shared):
    hero = add_character(shared, "bunny")
    clips = api.add_starter_clips(hero)
    limits = limits_from(shared, hero, [clips["Run"], clips["Run Start"]], running=True)
    left_out = {clip.name for clip in api.build_database(hero).clips if clip.excluded}
    assert not left_out & {"Run Start", "Run Stop", "Walk Start"}
    figures, report = yardstick.bake_and_measure(shared, hero, yardstick.RUN)
    assert misses(figures, limits) == {}
    assert report.warnings == ()


def test_skeletons_mix_in_one_import_even_onto_a_rest_pose_that_is_no_pose(shared):
    hero = api.import_clips(shared / "data" / WALK)
    api.import_clips([shared / "data/cmu/02_01.bvh", shared / "data/ozz/jog.fbx"], hero)
    info = api.build_database(hero)
    assert [clip.excluded for clip in info.clips] == [""] * 3
    actions.assign(hero, hero.motion_matching.clips[1].action)
    foot, hips, head = heads(hero, ("LeftFoot", "Hips", "Head"), range(20, 80, 5))[..., 2].T
    assert foot.min() == pytest.approx(0.08, abs=0.03)
    assert (head - hips).min() > 0.5


def test_a_fox_walks_with_a_horses_clip(shared):
    horse, fox = (
        api.import_clips(shared / "data" / n) for n in ("animals/horse.glb", "fox/Fox.glb")
    )
    walk = api.retarget(horse, fox, ["Walk"])
    actions.assign(fox, *walk.values())
    lowest = []
    for frame in range(1, 25, 3):
        bpy.context.scene.frame_set(frame)
        lowest.append(skin_points(fox)[:, 2].min())
    assert np.abs(lowest).max() < 0.015
    paws = heads(fox, ("b_LeftHand_011", "b_RightFoot02_022"), range(1, 25))
    assert np.ptp(paws[..., 1], axis=0).min() > 0.1


def test_the_command_line_retargets_to_one_file_and_bakes_starter_clips(shared, tmp_path, capfd):
    hero, out = shared / "data/characters/kenney.glb", tmp_path / "out.glb"
    clips = [shared / "data" / WALK, shared / "data/cmu/02_01.bvh"]
    assert main([*map(str, ("retarget", *clips, "--to", hero, "-o", out, "--json"))]) == 0
    (character,) = json.loads(capfd.readouterr().out)["characters"]
    assert character["body_parts"]["left_shin"] == "LeftLeg"
    names = {clip.name for clip in api.import_clips(out).motion_matching.clips}
    assert {name.split(".")[0] for name in names} == {"Male1_B3_Walk", "02_01"}

    course = tmp_path / "course.json"
    course.write_text('{"points": [[0, 0, 0], [0, -4, 0]]}')
    bake = ("bake", hero, "--starter-clips", "--course", course, "-o", tmp_path / "out.blend")
    assert main([*map(str, bake), "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["characters"][0]["warnings"] == []
