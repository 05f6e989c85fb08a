"""An edit changes nothing more than five seconds before it."""

from dataclasses import replace

import numpy as np
import pytest
import revisions
from demo_database import demo_database, demo_skeleton
from motion_matching.core.directing.beats import Beat
from motion_matching.core.ground import TICK_RATE
from motion_matching.core.routes.route import Mark
from motion_matching.core.shots.goals import MarksGoal
from test_beats_and_looks import ID, library

EDITS = revisions.edits(1)
REACH = 5 * TICK_RATE


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_leaves_the_earlier_frames(name):
    assert revisions.ticks_changed_before(EDITS[name], demo_database(), demo_skeleton()) < REACH


def test_an_edit_at_the_start_is_seen():
    walk = EDITS["path end"].before
    edit = revisions.Edit(walk, replace(walk, speed=np.array([1.0])), 400)
    assert revisions.ticks_changed_before(edit, demo_database(), demo_skeleton()) > 350


@pytest.mark.parametrize("change", ["added", "moved", "later"])
def test_a_beat_leaves_the_way_to_the_mark_before_it(change):
    way = revisions.travel(MarksGoal([Mark(200, 4 - 5j), Mark(400, 4 - 12j, hold=30)]))
    beat = Beat([ID["Wave"]], 2, 620, np.array([8.0, -14, 0]))
    edited = {
        "added": (),
        "moved": (replace(beat, point=np.array([8.0, -13, 0])),),
        "later": (replace(beat, tick=680),),
    }[change]
    edit = revisions.Edit(replace(way, beats=(beat,)), replace(way, beats=edited), 430)
    assert revisions.ticks_changed_before(edit, *library()) < REACH
