"""From a character's goal, or what it last played, to poses on the scene's frames."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import MotionMatchingError
from ...core.ground import GroundTransform
from ...core.jobs import Job, part
from ...core.live.replay import replay
from ...core.live.route_playback import play_route
from ...core.planning.planner import plan
from ...core.planning.posing import perform
from ...core.routes.route import Route
from ...core.shots.goals import retraced
from ...core.takes.pose_track import PoseTrack
from ...core.takes.report import Report, Timing, report_on
from ...core.takes.take import Take
from .. import actions, stored_take, transforms
from ..character import Character, assigned_action, frame_rate
from ..clips.building import build_database
from ..clips.builds import Built
from ..rigs.placement import place_of
from ..runtime import recordings, suspension
from . import goal_sources
from .existing_animation import read_animation
from .goals import Goal


@dataclass(frozen=True, eq=False)
class Shot:
    """A finished take that has not been written yet. It holds no Blender data."""

    built: Built
    take: Take
    performance: PoseTrack  # on the scene's frames
    timing: Timing
    report: Report
    route: Route | None
    stand: tuple[GroundTransform, float]  # root and height of an anchor that does not travel


def start_place(character: Character, built: Built, frame: int) -> tuple[GroundTransform, float]:
    """Where the character stands on a frame, by its own animation rather than a preview's."""
    anchor, action = character.anchor, assigned_action(character.anchor)
    if action and stored_take.is_take(action):
        take, report = stored_take.load_take(action), stored_take.load_report(action)
        travels = any(curve.data_path == "location" for curve in actions.fcurves(action, anchor))
        if take and report and travels and frame <= report.frame_start:
            return take.frames.root.pick(0), float(take.frames.height[0])
    if suspension.is_suspended(anchor):
        world = transforms.parent_frame(anchor) @ _displaced_basis(anchor, frame)
    else:
        world = goal_sources.object_matrices(anchor, character.scene, np.array([float(frame)]))[0]
    return place_of(character, built.rig, built.binding, world)


def _displaced_basis(anchor: Object, frame: int) -> Floats:
    action, animation = assigned_action(anchor), anchor.animation_data
    names = transforms.channels_of(anchor.rotation_mode)
    keyed = action and any(own.data_path in names for own in actions.fcurves(action, anchor))
    if not (keyed or (animation and animation.nla_tracks)):
        return suspension.resting_basis(anchor)
    own, frames = read_animation(anchor, frame, frame), np.array([float(frame)])
    return transforms.object_basis(anchor, [own.reader.channel(name, frames)[0] for name in names])


def check_range(frame_start: int, frame_end: int | None) -> None:
    if frame_end is not None and frame_end <= frame_start:
        raise MotionMatchingError(
            f"The range ends on frame {frame_end} but starts on {frame_start}. End it later."
        )


def shoot(
    character: Character, frame_start: int, frame_end: int | None, method: str, foot_lock: bool
) -> Job[Shot]:
    """Changes nothing in the file."""
    check_range(frame_start, frame_end)
    if character.settings.goal == "LIVE":
        return (yield from _shoot_recording(character, frame_start, frame_end, method, foot_lock))
    built = yield from part(build_database(character), 0, 0.5)
    assert built.database
    goal = Goal(
        character,
        built.database,
        frame_start,
        *start_place(character, built, frame_start),
        frame_end,
    )
    return (yield from part(shoot_route(built, goal, goal.route(), method, foot_lock), 0.5, 1))


def shoot_route(built: Built, goal: Goal, route: Route, method: str, foot_lock: bool) -> Job[Shot]:
    settings = goal.character.settings
    if method == "LIVE":
        ticks = len(route) if goal.frame_end is not None or settings.goal == "KEYED" else None
        job = play_route(
            goal.database, route, settings.search_interval, settings.prediction_halflife, ticks
        )
    else:
        job = plan(goal.database, route)
    take = yield from part(job, 0, 0.7)
    performance = yield from part(perform(goal.database, take, foot_lock, goal.terrain), 0.7, 1)
    return finish_shot(
        goal.character, built, take, performance, goal.frame_start, goal.frame_end, route
    )


def _shoot_recording(
    character: Character, frame_start: int, frame_end: int | None, method: str, foot_lock: bool
) -> Job[Shot]:
    recording = recordings.latest(character.anchor)
    if recording is None:
        raise MotionMatchingError(
            f'"{character.anchor.name}" has nothing to bake. '
            "Give it a curve, a target or marks, or play it first."
        )
    built, take, seconds = recording
    if frame_end is None:
        frame_end = frame_start + max(1, int(seconds * frame_rate(character.scene) + 1e-3))
    if not built.database:
        performance = yield from replay(built.library, take)
        return finish_shot(character, built, take, performance, frame_start, frame_end)
    goal = Goal(
        character,
        built.database,
        frame_start,
        take.frames.root.pick(0),
        take.frames.height[0],
        frame_end,
    )
    if method == "PLANNED":
        return (
            yield from shoot_route(built, goal, retraced(built.database, take), method, foot_lock)
        )
    performance = yield from perform(built.database, take, foot_lock, goal.terrain)
    return finish_shot(character, built, take, performance, frame_start, frame_end)


def finish_shot(
    character: Character,
    built: Built,
    take: Take,
    performance: PoseTrack,
    frame_start: int,
    frame_end: int | None,
    route: Route | None = None,
) -> Shot:
    """Report on a performance of a take, and lay it on the scene's frames."""
    scene, fps = character.scene, frame_rate(character.scene)
    last = frame_start + max(1, int(take.seconds[-1] * fps + 1e-3))
    timing = Timing(frame_start, last if frame_end is None else frame_end, fps)
    legs = built.database.legs if built.database else None
    unit = scene.unit_settings.scale_length
    report = report_on(built.library, take, performance, timing, legs=legs, route=route, unit=unit)
    framed = performance.at(timing.seconds, built.library.layout, smooth=take.planned)
    stand = take.frames.root.pick(0), float(take.frames.height[0])
    return Shot(built, take, framed, timing, report, route, stand)
