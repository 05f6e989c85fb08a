"""Reads a character's settings into a `Shot`, and has the core solve it. It changes nothing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.crowds.separation import Obstacle
from ...core.errors import MotionMatchingError
from ...core.ground import Place, flat
from ...core.jobs import Job
from ...core.rigs.names import parse_tags
from ...core.routes.route import Terrain
from ...core.shots.boundaries import existing_boundaries
from ...core.shots.crowds import Member, give_way
from ...core.shots.frame_range import FrameRange
from ...core.shots.goals import Goal
from ...core.shots.routing import retrace, route_of
from ...core.shots.shot import LiveMatching, Replay, Shot, Travel
from ...core.shots.solver import SolvedTake, solve
from .. import actions, stored_take, transforms
from ..character import Character, assigned_action, frame_rate
from ..clips.building import Readings, build_database
from ..clips.builds import AnyBuild, MatchingBuild
from ..rigs.evaluation import evaluating, evaluator
from ..rigs.placement import place_of
from ..runtime import suspension
from ..runtime.recording import Recording
from ..runtime.state import runtime_of
from ..settings import followed_target, is_driven
from . import goal_sources as sources
from .existing_animation import read_animation
from .goals import GoalReader, goal_range
from .options import TakeOptions
from .surroundings import Surroundings


def build_for(
    character: Character, options: TakeOptions, readings: Readings | None = None
) -> Job[AnyBuild]:
    """The clips that a take is made of: a recording's own, or else the up-to-date database."""
    if _replays_recording(character, options):
        return _recording(character).build
    return (yield from build_database(character, readings))


def _replays_recording(character: Character, options: TakeOptions) -> bool:
    return is_driven(character.settings) and not (options.join or options.replan or options.loop)


def _recording(character: Character) -> Recording:
    if not (recording := runtime_of(character.anchor).recorded()):
        raise MotionMatchingError(
            f'"{character.anchor.name}" has nothing to bake. '
            "Give it a curve, a target or marks, or play it first."
        )
    return recording


def solve_shot(character: Character, build: AnyBuild, shot: Shot) -> Job[SolvedTake]:
    """`core.shots.solver.solve`, with Blender to evaluate the rig's constraints."""
    return evaluating(
        character.armature,
        build.rig,
        build.binding,
        lambda evaluate: solve(shot, build.clips, build.skeleton(evaluate)),
    )


class ShotReader:
    """Reads the shots of one or more characters. It holds Blender data, so use it at once."""

    def __init__(self) -> None:
        self._goals = GoalReader()
        self._terrain = cache(sources.terrain_of)

    def shot(
        self,
        character: Character,
        build: AnyBuild,
        options: TakeOptions,
        around: Surroundings | None = None,
        start: Place | None = None,
        *,
        under_way: bool = False,
    ) -> Shot:
        """One character's. It starts where its own animation has it, unless `start` is given."""
        frames = _frame_range(character, options)
        if _replays_recording(character, options):
            return self._shot(
                character, build, options, _recorded(character, frames, options.method)
            )
        assert isinstance(build, MatchingBuild)
        if around and around.earlier and around.seams.last is None:
            frames = goal_range(
                character, frames._replace(end=None), around.earlier.report.frame_end
            )
        if options.loop:
            goal = self._goals.lap(character)
        else:
            goal = self._goals.goal(
                character, build.database.size, frames, around, under_way=under_way
            )
        start = start or (
            around.anchor_place(frames.start)
            if around
            else start_place(character, build, frames.start)
        )
        shot = self._shot(
            character, build, options, _travel(character, frames, goal, start, options)
        )
        if around:
            before, after = around.segments(frames, in_place=options.travel == "IN_PLACE")
            segments = tuple(filter(None, (before, *shot.segments, after)))
            shot = replace(shot, segments=segments, earlier=around.earlier)
        return _with_facing(character, build, shot)

    def crowd(
        self,
        members: Sequence[tuple[Character, MatchingBuild, Place]],
        options: TakeOptions,
        obstacles: Sequence[Obstacle],
        *,
        under_way: bool = False,
    ) -> Job[list[Member]]:
        """The shots of characters that give way to each other, their targets and obstacles."""
        crowd, targets = [], {}
        for character, build, start in members:
            frames = _frame_range(character, options)
            goal = self._goals.in_crowd(character, frames, under_way=under_way)
            travel = _travel(character, frames, goal, start, options)
            crowd.append(Member(self._shot(character, build, options, travel), build.database))
            if target := followed_target(character.settings):
                targets[target] = Obstacle(
                    self._goals.target_places(character, frames), build.database.size
                )
        crowd = yield from give_way(crowd, [*obstacles, *targets.values()], under_way=under_way)
        return [
            member._replace(shot=_with_facing(character, build, member.shot))
            for (character, build, _), member in zip(members, crowd, strict=True)
        ]

    def terrain(self, character: Character, size: float) -> Terrain | None:
        if ground := character.settings.ground:
            sources.check_apart(character.anchor, ground, "ground")
        return self._terrain(ground, size)

    def _shot(
        self, character: Character, build: AnyBuild, options: TakeOptions, segment: Travel | Replay
    ) -> Shot:
        terrain = (
            self.terrain(character, build.database.size)
            if isinstance(build, MatchingBuild)
            else None
        )
        unit = character.scene.unit_settings.scale_length
        return Shot(character.anchor.name, (segment,), terrain, options.foot_lock, unit)


def _frame_range(character: Character, options: TakeOptions) -> FrameRange:
    frames = FrameRange(options.frame_start, options.frame_end, frame_rate(character.scene))
    return goal_range(character, frames, frames.start + 1)


def _recorded(character: Character, frames: FrameRange, method: str) -> Travel | Replay:
    build, take, seconds = _recording(character)
    if frames.end is None:
        frames = frames._replace(end=frames.frame_after(seconds))
    if method == "PLANNED" and isinstance(build, MatchingBuild):
        return retrace(take, build.database, frames)
    return Replay(frames, take)


def _travel(
    character: Character, frames: FrameRange, goal: Goal, start: Place, options: TakeOptions
) -> Travel:
    anchor, settings = character.anchor, character.settings
    speed = np.array([settings.speed]) if settings.use_speed else None
    if curve := sources.setting_curve(anchor, "speed"):
        speed = sources.setting_values(
            anchor, "speed", frames.frames(frames.ticks_until(curve.keys[-1, 0]))
        )

    last = max((span.frame_end + 2 for span in settings.tag_ranges), default=frames.start)
    tags = [parse_tags(settings.tags)] * (frames.ticks_until(last) + 1)
    for span in settings.tag_ranges:
        ticks = slice(
            max(frames.tick(span.frame_start), 0), max(frames.tick(span.frame_end) + 1, 0)
        )
        tags[ticks] = [before | parse_tags(span.tags) for before in tags[ticks]]

    live = LiveMatching(settings.search_interval, settings.prediction_halflife)
    return Travel(frames, goal, start, speed, tags, live=live if options.method == "LIVE" else None)


def _with_facing(character: Character, build: MatchingBuild, shot: Shot) -> Shot:
    """The facing is read last: it may never stop changing, and the goal says how long to look."""
    anchor, settings = character.anchor, character.settings
    watched = settings.facing_object if settings.facing == "OBJECT" else None
    if not (watched or settings.facing == "FIXED"):
        return shot
    (travel,) = shot.animated
    assert isinstance(travel, Travel)
    with evaluator(character.armature, build.rig, build.binding) as evaluate:
        boundaries = existing_boundaries(shot, build.database, build.skeleton(evaluate))
    route = route_of(
        replace(shot, terrain=None), travel, build.database, boundaries.map(lambda end: end.seam)
    )
    frames = travel.frames.frames(len(route))
    if watched:
        sources.check_apart(anchor, watched, "object to face")
        points = flat(sources.object_matrices(watched, character.scene, frames)[:, :3, 3])
        return shot.with_segments(replace(travel, facing_point=points))
    return shot.with_segments(
        replace(travel, facing_yaw=sources.setting_values(anchor, "facing_angle", frames))
    )


def start_place(character: Character, build: AnyBuild, frame: int) -> Place:
    """Where the character stands on a frame, by its own animation rather than a preview's."""
    anchor, action = character.anchor, assigned_action(character.anchor)
    if action and stored_take.is_take(action):
        take, report = stored_take.load_take(action), stored_take.load_report(action)
        travels = any(curve.data_path == "location" for curve in actions.fcurves(action, anchor))
        if take and report and travels and frame <= report.frame_start:
            return take.start
    if suspension.is_suspended(anchor):
        world = transforms.parent_frame(anchor) @ _displaced_basis(anchor, frame)
    else:
        world = sources.object_matrices(anchor, character.scene, np.array([float(frame)]))[0]
    return place_of(character, build.rig, build.binding, world)


def _displaced_basis(anchor: Object, frame: int) -> Floats:
    action, animation = assigned_action(anchor), anchor.animation_data
    names = transforms.channels_of(anchor.rotation_mode)
    keyed = action and any(curve.data_path in names for curve in actions.fcurves(action, anchor))
    if not (keyed or (animation and animation.nla_tracks)):
        return suspension.resting_basis(anchor)
    reader, frames = read_animation(anchor, frame, frame).reader, np.array([float(frame)])
    return transforms.object_basis(anchor, [reader.channel(name, frames)[0] for name in names])
