"""Reads a character's goal setting into one of the core's goals. Only this file knows them all."""

from functools import cache

import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Complexes, Floats
from ...core.crowds.formation import Lane
from ...core.crowds.grounds import Area
from ...core.directing.beats import Beat
from ...core.errors import MotionMatchingError
from ...core.ground import flat
from ...core.routes.route import Mark, Route, route_through
from ...core.shots.cue_range import cues_in_range
from ...core.shots.earlier_take import EarlierTake
from ...core.shots.frame_range import FrameRange
from ...core.shots.goals import (
    Goal,
    LaneGoal,
    LapGoal,
    MarksGoal,
    PathGoal,
    RouteGoal,
    TargetGoal,
    VelocityGoal,
)
from ...core.shots.routing import traced_route
from ..character import Character, armatures_of, lineage
from ..clips.builds import MatchingBuild
from ..cues import uses_marks
from ..runtime.state import runtime_of
from ..settings import followed_curve, followed_target, settings_of, wanders
from . import watching
from .animation_stack import AnimationStack
from .decks import Deck, deck_of
from .direction import read_marks
from .goal_objects import check_apart, is_in_file
from .keyed_settings import Setting
from .path_curves import curve_points
from .surfaces import read_area
from .surroundings import Surroundings, take_before


def missing_goal(anchor: Object) -> str:
    """What the user must do before there is something to bake, or nothing."""
    settings = settings_of(anchor)
    match settings.goal:
        case "LIVE" if not runtime_of(anchor).recording:
            return "Draw a path, or play live and keep the recording"
        case "CURVE" if not is_in_file(settings.curve):
            return "Draw a path, or choose a curve"
        case "MARKS" if not settings.marks:
            return "Place a mark"
        case "TARGET" if not is_in_file(settings.target):
            return "Choose a target"
        case "AREA" if not is_in_file(settings.area):
            return "Choose an area"
    return ""


def gives_way(character: Character) -> bool:
    """Whether a crowd may bend and retime a character's route. Marks are appointments."""
    settings = character.settings
    on_path = followed_curve(settings) and not settings.marks
    return bool(settings.in_crowd and (on_path or followed_target(settings))) or wanders(settings)


def takes_turns(character: Character) -> bool:
    """Whether one that is directed through a set may wait for others that are baked with it."""
    settings, target = character.settings, followed_target(character.settings)
    on_path = followed_curve(settings) and not settings.marks
    free = on_path or (target and not any(map(armatures_of, lineage(watching.body_of(target)))))
    return bool(free and settings.environment and not settings.in_crowd)


def goal_range(character: Character, frames: FrameRange, earliest_end: int) -> FrameRange:
    """The range with an end, where the goal would never bring the character to rest."""
    if frames.end is None and character.settings.goal == "KEYED":
        return frames._replace(end=max(character.scene.frame_end, earliest_end))
    return frames


class GoalReader:
    """Reads each curve and target once, for all the characters that follow it."""

    def __init__(self) -> None:
        self._points = cache(curve_points)
        self._tracks = cache(_target_track)
        self._areas = cache(read_area)

    def goal(
        self,
        stack: AnimationStack,
        frames: FrameRange,
        around: Surroundings | None,
        *,
        under_way: bool,
    ) -> Goal:
        """`under_way`, a character walks to its path's start rather than starting there."""
        character = stack.character
        anchor, earlier = character.anchor, around.earlier if around else None
        ends_in_seam = bool(around and around.seams.last is not None)
        marks, beats = self.marks(stack, frames, around)
        match character.settings.goal:
            case "CURVE":
                last = frames.end if ends_in_seam and frames.end is not None else np.inf
                shares = None
                if earlier:
                    shares = earlier.share_travelled(frames.start), earlier.share_travelled(last)
                return PathGoal(self._path(character, frames), marks, under_way, shares)
            case "MARKS":
                if not (
                    any(m.tick or m.hold or not m.timed for m in marks) or beats or ends_in_seam
                ):
                    raise MotionMatchingError(
                        f'"{anchor.name}" has no mark after frame {frames.start}. Add one.'
                    )
                return MarksGoal(marks)
            case "TARGET":
                return self._target(character, frames)
            case "KEYED":
                moments = frames.frames_until(frames.start)
                x, y = (Setting(stack, "desired_velocity", axis).values(moments) for axis in (0, 1))
                return VelocityGoal(x + 1j * y)
        return RouteGoal(_driven_route(character, stack.build.size, frames, earlier))

    def marks(
        self, stack: AnimationStack, frames: FrameRange, around: Surroundings | None
    ) -> tuple[list[Mark], list[Beat]]:
        """Those that belong to a range, with the beats among them."""
        character, size = stack.character, stack.build.size
        if not uses_marks(character.settings):
            return [], []
        cues = read_marks(character, frames, stack.build.rig, size)
        if not around:
            return cues_in_range(cues, frames, size)
        earlier = around.earlier or take_before(character, frames.start)
        return cues_in_range(
            cues, frames, size, earlier, ends_in_seam=around.seams.last is not None
        )

    def _target(self, character: Character, frames: FrameRange) -> TargetGoal:
        (points, yaw), settings = self._track(character, frames), character.settings
        offset = complex(*settings.target_offset)
        solid = bool(armatures_of(watching.body_of(settings.target)))
        return TargetGoal(flat(points), 0.0, offset, float(yaw[0]), solid, points[:, 2])

    def lap(self, character: Character, frames: FrameRange) -> Goal:
        if not (curve := followed_curve(character.settings)):
            raise MotionMatchingError(
                f'"{character.anchor.name}" follows no curve. Give it a closed one to bake a loop.'
            )
        return LapGoal(self._path(character, frames), curve.name, bool(character.settings.marks))

    def in_crowd(self, character: Character, frames: FrameRange, *, under_way: bool) -> Goal:
        """The goal of a character that gives way, with its own place in the crowd."""
        settings = character.settings
        if followed_target(settings):
            points = self._track(character, frames).points
            places = flat(points) + complex(*settings.crowd_offset)
            return TargetGoal(places, settings.crowd_delay, heights=points[:, 2])
        lane = Lane(settings.crowd_lane, *settings.crowd_trim)
        return LaneGoal(self._path(character, frames), lane, settings.crowd_delay, under_way)

    def area(self, character: Character, frame: int, size: float) -> Area:
        return self._areas(
            _required(character, "area"), character.scene, character.frame or frame, size
        )

    def target_places(self, character: Character, frames: FrameRange) -> Complexes:
        return flat(self._track(character, frames).points)

    def _track(self, character: Character, frames: FrameRange) -> watching.GroundTrack:
        return self._tracks(
            _required(character, "target"), character.scene, frames, deck_of(character)
        )

    def _path(self, character: Character, frames: FrameRange) -> Floats:
        return self._points(_required(character, "curve"), character.frame or frames.start)


def _required(character: Character, setting: str) -> Object:
    source = getattr(character.settings, setting)
    if not is_in_file(source):
        raise MotionMatchingError(
            f'"{character.anchor.name}" has no {setting} to follow. Choose or add one.'
        )
    check_apart(character.anchor, source, setting)
    return source


def _target_track(
    target: Object, scene: Scene, frames: FrameRange, deck: Deck | None
) -> watching.GroundTrack:
    moments = frames.frames_until(watching.last_moving_frame(target, scene))
    return watching.ground_track(target, scene, moments, deck)


def _driven_route(
    character: Character, size: float, frames: FrameRange, earlier: EarlierTake | None
) -> Route:
    """With no goal but live play: the way that the earlier take, or else the recording, went."""
    if earlier:
        root, height = earlier.root(frames.frames_until(earlier.report.frame_end))
        return route_through(root.position, height, size, None)
    recording = runtime_of(character.anchor).recorded()
    if not recording or not isinstance(recording.build, MatchingBuild):
        raise MotionMatchingError(
            f'"{character.anchor.name}" has no goal to join its animation with. '
            "Give it a curve, a target or marks."
        )
    return traced_route(recording.take, size)
