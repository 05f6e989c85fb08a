"""A BVH's motion is refused at the first word that is no number, and where there is none."""

import pytest
from import_checks import SMALL_BVH
from motion_matching.core.errors import MotionMatchingError
from motion_matching.scene.importing.bvh_text import read_bvh

NO_FRAMES = SMALL_BVH.partition("MOTION")[0] + "MOTION\nFrames: 0\nFrame Time: 0.1\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SMALL_BVH.replace("4.5", "1.#QNAN"), 'frame 2: "1.#QNAN"'),
        (SMALL_BVH.replace("4.5", "1e999"), 'frame 2: "1e999"'),
        (SMALL_BVH.partition("4.5")[0] + "-", "1 of 3 frames"),
        (NO_FRAMES, "holds no frames"),
    ],
    ids=["word", "too large", "cut within a number", "none"],
)
def test_the_fault_in_the_numbers_is_named(tmp_path, text, cause):
    path = tmp_path / "take.bvh"
    path.write_text(text)
    with pytest.raises(MotionMatchingError, match=cause):
        read_bvh(path)
