"""A shot that goes once round a closed curve, and repeats without a seam."""

from dataclasses import replace

import numpy as np
from bpy.types import Action, Object

from ...core.errors import MotionMatchingError
from ...core.ground import TICK, TICK_RATE, flat
from ...core.jobs import Job, part
from ...core.planning import laps
from ...core.routes.paths import speed_notices
from .. import actions
from ..character import Character, frame_rate
from ..clips.building import build_database
from ..curves import SETTINGS_PATH
from . import goal_sources
from .goals import Goal
from .reading import Shot, finish_shot, start_place

_CLOSED = 0.05  # leg lengths between a curve's ends


def shoot_loop(
    character: Character, frame_start: int, frame_end: int | None, foot_lock: bool
) -> Job[Shot]:
    """The last frame is the first again. Given one, it sets the speed."""
    settings, fps = character.settings, frame_rate(character.scene)
    if settings.goal != "CURVE" or not settings.curve:
        raise MotionMatchingError(
            f'"{character.anchor.name}" follows no curve. Give it a closed one to bake a loop.'
        )
    points = goal_sources.curve_points(settings.curve)
    built = yield from part(build_database(character), 0, 0.5)
    database = built.database
    assert database
    if abs(flat(points[-1] - points[0])) > _CLOSED * database.size:
        raise MotionMatchingError(
            f'Curve "{settings.curve.name}" is open, so it cannot loop. Make it cyclic.'
        )
    goal = Goal(character, database, frame_start, *start_place(character, built, frame_start))
    speed = float(goal.asked_speeds().max())
    if frame_end is not None:
        speed = np.abs(np.diff(flat(points))).sum() * fps / (frame_end - frame_start)
    if not speed:
        raise MotionMatchingError(f'The speed of "{character.anchor.name}" is zero. Raise it.')
    lap = laps.lap_of(points, speed, goal.speeds, database.size)
    if frame_end is None:
        frame_end = frame_start + round((len(lap) - 1) * TICK * fps)
    seconds = (frame_end - frame_start) / fps
    if seconds < laps.SHORTEST_LAP:
        raise MotionMatchingError(
            f'A lap of "{settings.curve.name}" would last {seconds:.1f} s; a loop needs '
            f"{laps.SHORTEST_LAP} s. Draw a longer curve, or slow down."
        )
    goal.ticks_until(frame_end)
    lap = laps.lasting(lap, round(seconds * TICK_RATE) + 1)
    notices = speed_notices(np.full(len(lap), speed), goal.speeds)
    lap = goal.directed(replace(lap, notices=tuple(notices)))
    take, performance = yield from part(
        laps.plan_lap(database, lap, foot_lock, goal.terrain), 0.5, 1
    )
    moments = np.linspace(0, seconds, len(lap))
    take, performance = replace(take, seconds=moments), replace(performance, seconds=moments)
    return finish_shot(character, built, take, performance, frame_start, frame_end, lap)


def make_cyclic(action: Action, owner: Object) -> None:
    """Mark an action as a cycle, and have it play on past its ends."""
    action.use_cyclic = True
    for curve in actions.fcurves(action, owner):
        if len(curve.keyframe_points) > 1 and not curve.data_path.startswith(SETTINGS_PATH):
            # Each curve repeats between its own outer keys.
            for frame in {action.frame_start, action.frame_end} - set(curve.range()):
                curve.keyframe_points.insert(frame, curve.evaluate(frame))
            curve.modifiers.new("CYCLES")
