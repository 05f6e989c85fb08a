"""Reads a character's settings into a `Shot`, and has the core solve it. It changes nothing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ...core.arrays import Floats
from ...core.crowds.grounds import Grounds
from ...core.crowds.traffic import Obstacle, body_in
from ...core.environment.environment import Environment
from ...core.errors import MotionMatchingError
from ...core.ground import Place, flat
from ...core.jobs import Job
from ...core.rigs.names import parse_tags
from ...core.routes.route import Terrain
from ...core.shots.boundaries import existing_boundaries
from ...core.shots.crowd_member import Member
from ...core.shots.crowds import give_way
from ...core.shots.frame_range import FrameRange
from ...core.shots.goals import Goal, WanderGoal
from ...core.shots.routing import retrace, route_of
from ...core.shots.shot import LiveMatching, Replay, Shot, Travel
from ...core.shots.solver import SolvedTake, solve
from ...core.shots.workings import Workings
from .. import stored_take, transforms
from ..character import Character, frame_rate
from ..clips.building import Readings, build_database
from ..clips.builds import AnyBuild, MatchingBuild
from ..environment.reading import EnvironmentReader
from ..rigs.evaluation import evaluating, evaluator
from ..rigs.placement import place_of
from ..runtime.recording import Recording
from ..runtime.state import runtime_of
from ..settings import followed_target, is_driven, wanders
from . import watching
from .animation_stack import AnimationStack
from .decks import deck_of
from .direction import read_layers, read_looks
from .existing_animation import read_animation
from .goal_objects import check_apart
from .goals import GoalReader, goal_range
from .keyed_settings import Setting
from .options import TakeOptions
from .surfaces import terrain_of
from .surroundings import Surroundings

_SPEED_READINGS = 4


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


def solve_shot(
    character: Character, build: AnyBuild, shot: Shot, workings: Workings | None = None
) -> Job[SolvedTake]:
    """`core.shots.solver.solve`, with Blender to evaluate the rig's constraints."""
    return evaluating(
        character.armature,
        build.rig,
        build.binding,
        lambda evaluate: solve(shot, build.clips, build.skeleton(evaluate), workings),
    )


class ShotReader:
    """Reads the shots of one or more characters. It holds Blender data, so use it at once."""

    def __init__(self) -> None:
        self._goals = GoalReader()
        self._terrain = cache(terrain_of)
        self._environments = EnvironmentReader()

    def shot(
        self,
        stack: AnimationStack,
        options: TakeOptions,
        around: Surroundings | None = None,
        start: Place | None = None,
        *,
        under_way: bool = False,
    ) -> Shot:
        """One character's. It starts where its own animation has it, unless `start` is given."""
        character, build = stack.character, stack.build
        frames = _frame_range(character, options)
        if around and around.earlier and around.seams.last is None:
            frames = goal_range(
                character, frames._replace(end=None), around.earlier.report.frame_end
            )
        if replays := _replays_recording(character, options):
            segment = _recorded(character, frames, options.method)
        else:
            if options.loop:
                goal = self._goals.lap(character, frames)
            elif wanders(character.settings):
                goal = self._wander_goal(stack, frames)
            else:
                goal = self._goals.goal(stack, frames, around, under_way=under_way)
            start = start or (
                around.anchor_place(frames.start) if around else start_place(stack, frames.start)
            )
            segment = _travel(stack, frames, goal, start, options)
            if not options.loop:
                segment = replace(segment, beats=self._goals.marks(stack, frames, around)[1])
        shot = self._shot(character, build, options, segment)
        if around:
            before, after = around.segments(frames, in_place=options.travel == "IN_PLACE")
            shot = replace(
                shot, segments=tuple(filter(None, (before, segment, after))), earlier=around.earlier
            )
        return shot if replays else _with_facing(stack, _with_endless_speed(stack, shot))

    def member(
        self, stack: AnimationStack, start: Place, options: TakeOptions, *, under_way: bool = False
    ) -> Member:
        """Of a character that gives way in a crowd, with nobody about."""
        character, build = stack.character, stack.build
        assert isinstance(build, MatchingBuild)
        frames = _frame_range(character, options)
        if wanders(character.settings):
            goal = self._wander_goal(stack, frames)
        else:
            goal = self._goals.in_crowd(character, frames, under_way=under_way)
        shot = self._shot(character, build, options, _travel(stack, frames, goal, start, options))
        return Member(
            shot, build.database, build.body_size, complex(*character.settings.crowd_offset)
        )

    def crowd(
        self,
        members: Sequence[tuple[AnimationStack, Member]],
        obstacles: Sequence[Obstacle],
        bystanders: Sequence[Obstacle] = (),
        *,
        under_way: bool = False,
    ) -> Job[list[Member]]:
        """Members' shots as they `give_way`. A crowd keeps clear of its target too."""
        targets = {}
        for stack, member in members:
            if member.slot is not None and (target := followed_target(stack.character.settings)):
                places = self._goals.target_places(stack.character, member.travel.frames)
                targets[target] = Obstacle(places, member.database.size)
        crowd = [member for _, member in members]
        obstacles = [*obstacles, *targets.values()]
        crowd = yield from give_way(crowd, obstacles, bystanders, under_way=under_way)
        return [
            member._replace(shot=_with_facing(stack, member.shot))
            for (stack, _), member in zip(members, crowd, strict=True)
        ]

    def _wander_goal(self, stack: AnimationStack, frames: FrameRange) -> Goal:
        character, build, settings = stack.character, stack.build, stack.character.settings
        assert isinstance(build, MatchingBuild)
        grounds = Grounds(
            self._goals.area(character, frames.start, build.size),
            self.environment(character, frames.start, build),
            self.terrain(character, frames.start, build),
        )
        ticks = frames.ticks_until(character.scene.frame_end)
        partner = settings.wander_partner.name if settings.wander_partner else ""
        return WanderGoal(grounds, body_in(build.body_size), settings.wander_seed, ticks, partner)

    def environment(
        self, character: Character, frame: int, build: MatchingBuild
    ) -> Environment | None:
        return self._environments.environment(character, character.frame or frame, build.body_size)

    def terrain(self, character: Character, frame: int, build: MatchingBuild) -> Terrain | None:
        if ground := character.settings.ground:
            check_apart(character.anchor, ground, "ground")
        if environment := self.environment(character, frame, build):
            return environment.heights
        if not ground and wanders(character.settings):
            area = self._goals.area(character, frame, build.size)
            ground = None if area.level else character.settings.area
        return self._terrain(ground, character.scene, character.frame or frame, build.size)

    def _shot(
        self, character: Character, build: AnyBuild, options: TakeOptions, segment: Travel | Replay
    ) -> Shot:
        terrain = (
            self.terrain(character, options.frame_start, build)
            if isinstance(build, MatchingBuild)
            else None
        )
        unit = character.scene.unit_settings.scale_length
        name, lean = character.anchor.name, character.settings.lean
        shot = Shot(name, (segment,), terrain, options.foot_lock, unit, lean=lean)
        if not isinstance(build, MatchingBuild):
            return shot
        looks = read_looks(character, segment.frames, build.size)
        layers = read_layers(character, segment.frames)
        environment = self.environment(character, options.frame_start, build)
        return replace(shot, looks=looks, layers=layers, environment=environment)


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
    stack: AnimationStack, frames: FrameRange, goal: Goal, start: Place, options: TakeOptions
) -> Travel:
    settings, setting = stack.character.settings, Setting(stack, "speed")
    speed = np.array([settings.speed]) if settings.use_speed else None
    if (last := setting.last_change()) is not None:
        last = stack.character.scene.frame_end if np.isinf(last) else last
        speed = setting.values(frames.frames(frames.ticks_until(last)))

    last = max((span.frame_end + 2 for span in settings.tag_ranges), default=frames.start)
    tags = [parse_tags(settings.tags)] * (frames.ticks_until(last) + 1)
    for span in settings.tag_ranges:
        ticks = slice(
            max(frames.tick(span.frame_start), 0), max(frames.tick(span.frame_end) + 1, 0)
        )
        tags[ticks] = [before | parse_tags(span.tags) for before in tags[ticks]]

    live = LiveMatching(settings.search_interval, settings.prediction_halflife)
    return Travel(frames, goal, start, speed, tags, live=live if options.method == "LIVE" else None)


def _route_frames(stack: AnimationStack, shot: Shot) -> tuple[Travel, Floats]:
    """A shot's travel, and the frame of each tick that its route lasts."""
    build, (travel,) = stack.build, shot.animated
    assert isinstance(build, MatchingBuild) and isinstance(travel, Travel)
    with evaluator(stack.character.armature, build.rig, build.binding) as evaluate:
        boundaries = existing_boundaries(shot, build.database, build.skeleton(evaluate))
    seams = boundaries.map(lambda boundary: boundary.seam)
    return travel, travel.frames.frames(len(route_of(shot, travel, build.database, seams)))


def _with_endless_speed(stack: AnimationStack, shot: Shot) -> Shot:
    """A driven or cyclic speed is read on for as long as the take lasts, which depends on it."""
    setting = Setting(stack, "speed")
    for _ in range(_SPEED_READINGS if setting.last_change() == np.inf else 0):
        travel, frames = _route_frames(stack, shot)
        if travel.speed is not None and len(frames) <= len(travel.speed):
            break
        speed = setting.values(travel.frames.frames(2 * len(frames)))
        shot = shot.with_segments(replace(travel, speed=speed))
    return shot


def _with_facing(stack: AnimationStack, shot: Shot) -> Shot:
    """The facing is read last: it may never stop changing, and the goal says how long to look."""
    character, settings = stack.character, stack.character.settings
    watched = settings.facing_object if settings.facing == "OBJECT" else None
    if not (watched or settings.facing == "FIXED"):
        return shot
    travel, frames = _route_frames(stack, shot)
    if watched:
        check_apart(character.anchor, watched, "object to face")
        deck = deck_of(character)
        points = flat(watching.ground_track(watched, character.scene, frames, deck).points)
        return shot.with_segments(replace(travel, facing_point=points))
    return shot.with_segments(
        replace(travel, facing_yaw=Setting(stack, "facing_angle").values(frames))
    )


def start_place(stack: AnimationStack, frame: int) -> Place:
    """Where a character stands on a frame, by the base of its own animation."""
    character, anchor, source = stack.character, stack.character.anchor, stack.take()
    # A take's own start is exact, so baking again and again gives the same take.
    if source and source.shift == 0 and stored_take.travel_of(source.action) == "OBJECT":
        take, baked = stored_take.load_take(source.action), source.baked_range
        first = min((first for _, first, _ in stack.body_animation()), default=frame)
        if take and baked and frame <= baked[0] <= max(frame, first) and not anchor.parent:
            return take.start
    reader = read_animation(stack, anchor, frame, frame).reader
    values = reader.object_values(anchor.rotation_mode, np.array([float(frame)]))
    world = character.parent_frame @ transforms.object_basis(anchor, values)[0]
    if not np.isfinite(world).all():
        raise MotionMatchingError(
            f'"{anchor.name}" has a transform that is not a number. Correct it.'
        )
    return place_of(character, stack.build.rig, stack.build.binding, world)
