"""Edits to a shot, and how far back each changes its take."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from motion_matching.core.ground import GroundTransform, Place
from motion_matching.core.jobs import finish
from motion_matching.core.routes.route import Mark
from motion_matching.core.shots.frame_range import FrameRange
from motion_matching.core.shots.goals import MarksGoal, PathGoal, TargetGoal
from motion_matching.core.shots.shot import Shot, Travel
from motion_matching.core.shots.solver import solve, world_joints

ORIGIN = Place(GroundTransform(np.array(0j), np.array(0.0)), 0.0)


class Edit(NamedTuple):
    before: Travel
    after: Travel
    tick: int  # the first that the edit is about


def travel(goal, **others):
    return Travel(FrameRange(1, None, 30), goal, ORIGIN, **others)


def edits(seed):
    """By name, on a winding way that the seed chooses."""
    random = np.random.default_rng(seed)
    places = np.cumsum(6 * np.exp(1j * (np.cumsum(random.uniform(-1, 1, 4)) - np.pi / 2)))
    marks = [Mark(170 * (at + 1), complex(place)) for at, place in enumerate(places)]
    a, b, c, d = marks
    waiting = [a, b._replace(hold=400), c._replace(tick=950)]
    free = [mark._replace(timed=False) for mark in marks]
    line = np.array([(0, 0, 0), *((place.real, place.imag, 0) for place in places)])
    moved, speed = line.copy(), np.full(500, 1.2)
    moved[-1, 0] += 0.4
    track = np.interp(np.arange(700), np.arange(5) * 170, [0, *places])
    walk = travel(PathGoal(line), speed=speed[:1])

    def of_marks(before, after, tick):
        return Edit(travel(MarksGoal(before)), travel(MarksGoal(after)), tick)

    return {
        "path end": Edit(walk, replace(walk, goal=PathGoal(moved)), 3 * 6 * 25),
        "late sprint": Edit(walk, replace(walk, speed=np.append(speed[:400], 3.0)), 400),
        "moved mark": of_marks(marks, [a, b, c, d._replace(position=d.position + 1)], c.tick),
        "later mark": of_marks(marks, [a, b, c, d._replace(tick=d.tick + 60)], c.tick),
        "new facing": of_marks(marks, [a, b, c._replace(yaw=1.0), d], c.tick),
        "new hold": of_marks(marks, [a, b, c, d._replace(hold=60)], c.tick),
        "untimed mark": of_marks(free, [*free[:3], free[3]._replace(position=d.position + 1)], 420),
        "longer hold": of_marks(waiting, [a, b._replace(hold=440), waiting[2]], 740),
        "after a hold": of_marks(waiting, [*waiting[:2], Mark(950, c.position + 2)], 740),
        "added after a hold": of_marks(waiting[:2], waiting, 740),
        "target": Edit(
            travel(TargetGoal(track)),
            travel(TargetGoal(track + np.clip(np.arange(700) - 500, 0, 60) / 60)),
            500,
        ),
        "longer range": Edit(
            *(replace(walk, frames=FrameRange(1, end, 30)) for end in (1100, 1300)), 1100
        ),
    }


def ticks_changed_before(edit, database, skeleton, **others):
    """How long before an edit some joint of the legs first differs by 5 mm."""
    takes = [
        finish(solve(Shot("Hero", (each,), **others), database, skeleton)) for each in edit[:2]
    ]
    before, after = (world_joints(database.legs, take.track) for take in takes)
    count = min(len(before), len(after))
    gaps = np.linalg.norm(before[:count] - after[:count], axis=-1).max((1, 2))
    return edit.tick - int(np.flatnonzero(gaps > 0.005).min(initial=count))
