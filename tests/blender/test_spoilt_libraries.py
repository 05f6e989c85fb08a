"""Real libraries, spoilt by seeded mixtures of faults, still walk a course with planted feet."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
import spoilers
import yardstick
from motion_matching import api

pytestmark = pytest.mark.slow

SEEDS = range(15)
# The files, a walk first, and the feet.
LIBRARIES = {
    "accad": (
        [f"accad/*_{take}_*" for take in ("B9", "A1", "B1", "B2", "B3", "C03")],
        ("LeftFoot", "RightFoot"),
    ),
    "ozz": (
        [f"ozz/{name}.fbx" for name in ("walk", "crossarms", "jog")],
        ("LeftFoot", "RightFoot"),
    ),
    "cmu": (["cmu/02_01.bvh"], ("lFoot", "rFoot")),
}


@pytest.mark.parametrize("seed", SEEDS)
def test_spoilt_library_walks_the_course(shared, tmp_path, seed):
    random = np.random.default_rng(seed)
    patterns, feet = list(LIBRARIES.values())[seed % len(LIBRARIES)]
    files = [Path(shutil.copy(next((shared / "data").glob(own)), tmp_path)) for own in patterns]

    def some_of(table):
        chosen = [spoil for spoil, chance in table.items() if random.random() < chance]
        print(*(spoil.__name__ for spoil in chosen))  # shown on failure
        return chosen

    for spoil in some_of(spoilers.OF_FILES):
        files = spoil(random, files)
    hero = api.import_clips(files)
    clips = [spoilers.Keys(hero, action) for action in bpy.data.actions]
    for spoil in some_of(spoilers.OF_SCENE):
        spoil(random, hero, clips)
    for keys in clips:
        keys.write()

    found = api.build_database(hero)
    print(*found.clips, sep="\n")
    assert found.feet == feet
    figures, _ = yardstick.bake_and_measure(shared, hero, "corners")
    assert figures["slide_cm_s"] <= 5
    assert figures["end_cm"] < 10 and figures["skipped_cm"] < 20
    assert figures["grounded_share"] > 0.8


def test_takes_of_other_activities_give_their_walking(shared):
    hero = api.import_clips(sorted((shared / "data/accad_actions").glob("*_B*.bvh")))
    for clip in api.build_database(hero).clips:
        assert not (clip.excluded or clip.only_when_asked), clip.name
        assert len(clip.notes) == ("WalkWithBox" not in clip.name), clip.name
    figures, _ = yardstick.bake_and_measure(shared, hero, "corners")
    assert figures["slide_cm_s"] <= 5 and figures["hip_height_legs"] > 0.98
