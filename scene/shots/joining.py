"""A shot that starts from, and ends in, the character's own animation."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Floats
from ...core.ends import Ends
from ...core.errors import MotionMatchingError
from ...core.ground import TICK_RATE, GroundTransform, flat, raised
from ...core.jobs import Job, part
from ...core.planning import seam_routes
from ...core.planning.phase_matching import match_phase
from ...core.planning.planner import plan
from ...core.planning.posing import perform
from ...core.planning.seam_blending import blend_into_seams
from ...core.planning.seams import CONTEXT, Seam, meet, seam_from
from ...core.rigs.body import landmarks
from ...core.rigs.rig import Channels, Evaluate
from ...core.rigs.root_transfer import find_roots, transfer_travel
from ...core.routes import paths
from ...core.routes.route import Route, route_through
from ...core.shots.goals import retraced
from ...core.smoothing import resample
from ...core.takes.foot_planting import plant_feet
from ...core.takes.pose_track import PoseTrack
from ...core.takes.take import Take
from .. import transforms
from ..character import frame_rate
from ..rigs.evaluation import evaluator
from ..rigs.placement import place_of
from ..runtime import recordings
from . import goal_sources
from .goals import Goal
from .reading import Shot, finish_shot
from .surroundings import Surroundings

SHORTEST_JOIN = 0.3  # seconds
_ROOT_BLEND = 0.5 * TICK_RATE  # ticks over which a new root leaves an earlier take's
_STRAYED = 0.5  # leg lengths from its stored root: an earlier take has been moved since


@dataclass(frozen=True, eq=False)
class Earlier:
    """The take of which a range is being planned again."""

    take: Take
    frame_start: int
    frame_end: int
    fps: float
    in_place: bool

    def ticks(self, frames: Floats) -> Floats:
        seconds = self.take.seconds
        return np.interp((frames - self.frame_start) / self.fps, seconds, np.arange(len(seconds)))

    def root(self, frames: Floats) -> tuple[GroundTransform, Floats]:
        """With its height. Beyond the take's ends it carries on as it was going."""
        played, last = self.take.frames, self.frame_start + self.take.seconds[-1] * self.fps
        inside = np.clip(frames, self.frame_start, last)
        ticks, mirrored = self.ticks(inside), self.ticks(2 * inside - frames)
        position, yaw, height = (
            2 * resample(own, ticks) - resample(own, mirrored)
            for own in (played.position, played.yaw, played.height)
        )
        return GroundTransform(position, yaw), height

    def share(self, frame: float) -> float:
        """How much of its way the take has come by a frame."""
        position = self.take.frames.position
        come = np.cumsum(np.abs(np.diff(position, prepend=position[0])))
        return float(come[int(self.ticks(np.array(frame)))] / (come[-1] + 1e-12))


@dataclass(frozen=True, eq=False)
class _Context:
    """The other animation on each tick from a seam outwards."""

    channels: Channels
    placement: Floats  # of the armature in the world
    seam: Seam
    root: tuple[GroundTransform, Floats] | None  # with its height, where a take stored it


def shoot_joined(
    around: Surroundings,
    frame_start: int,
    frame_end: int | None,
    foot_lock: bool,
    earlier: Earlier | None = None,
) -> Job[Shot]:
    """Changes nothing in the file."""
    character, built = around.character, around.built
    database, fps = built.database, frame_rate(character.scene)
    assert database
    if frame_end is not None and frame_end - frame_start < SHORTEST_JOIN * fps:
        raise MotionMatchingError(
            f"Frames {frame_start}-{frame_end} leave no time to join the animation around them. "
            f"Give it {np.ceil(SHORTEST_JOIN * fps):.0f} frames or more."
        )
    stand = place_of(character, built.rig, built.binding, _anchor_world(around, frame_start))
    goal = Goal(character, database, frame_start, *stand, frame_end)
    frames = around.outwards(CONTEXT, fps / TICK_RATE)
    if frames.last is not None and frame_end is not None:
        # The last tick can fall a little after the last frame.
        late = goal.frames(goal.ticks_until(frame_end))[-1] - frame_end
        frames = replace(frames, last=frames.last + late)
    with evaluator(character.armature, built.rig, built.binding) as evaluate:
        contexts = frames.map(lambda own: _context(around, evaluate, own, stand[1], earlier))
    seams = contexts.map(lambda own: own.seam)
    if seams.first:
        goal = replace(goal, start=seams.first.place, height=seams.first.floor)
    route = _route(goal, seams, earlier)
    features = seams.map(lambda own: own.features)
    take = yield from part(plan(database, route, features.first, features.last), 0, 0.7)
    take = _on_stored_roots(match_phase(database, take, seams), contexts)
    performance = yield from part(perform(database, take, False, goal.terrain), 0.7, 1)
    with evaluator(character.armature, built.rig, built.binding) as evaluate:
        poses = Ends(
            *(
                _poses(around, evaluate, context, performance, ticks) if context else None
                for context, ticks in ((contexts.first, [0, 1]), (contexts.last, [-1, -2]))
            )
        )
    performance = blend_into_seams(database.legs.layout, performance, poses)
    if foot_lock:
        planted = seams.map(lambda seam: seam.planted)
        performance = plant_feet(database.legs, performance, goal.terrain, planted)
    shot = finish_shot(character, built, take, performance, frame_start, frame_end, route)
    return replace(shot, stand=stand)


def _anchor_world(around: Surroundings, frame: int) -> Floats:
    anchor = around.character.anchor
    values = around.object_values(anchor, np.array([float(frame)]))
    return transforms.parent_frame(anchor) @ transforms.object_basis(anchor, values)[0]


def _context(
    around: Surroundings, evaluate: Evaluate, frames: Floats, floor: float, earlier: Earlier | None
) -> _Context:
    built = around.built
    assert built.database and built.body
    channels, placement = around.channels(frames), around.placement(frames)
    root = earlier.root(frames) if earlier else None
    if earlier and root and earlier.in_place:
        placement = root[0].matrix(root[1]) @ built.rig.home
    body = landmarks(built.body, placement[:, None] @ evaluate(channels, built.body.bones))
    if root and abs(flat(body.centre[0]) - root[0].position[0]) > _STRAYED * built.database.size:
        root = None
    first = bool(frames[1] < frames[0])
    seam = seam_from(built.database, body, float(root[1][0]) if root else floor, first=first)
    if root:
        track = root[0]
        seam = seam._replace(step=complex(track.position[0] - track.position[1]))
        seam = seam._replace(place=track.pick(0)) if first else seam
    return _Context(channels, placement, seam, root)


def _route(goal: Goal, seams: Ends[Seam], earlier: Earlier | None) -> Route:
    settings, size = goal.character.settings, goal.database.size
    ticks = None if goal.frame_end is None else goal.ticks_until(goal.frame_end)
    if settings.goal == "KEYED":
        route = goal.route()
        route = seam_routes.coasting(route, seams.first, size) if seams.first else route
    elif settings.goal == "LIVE":
        route = _played_route(goal, earlier)
        shift = seams.first.place.position - route.position[0] if seams.first else 0
        route = replace(route, position=route.position + shift)
        route = seam_routes.retimed(route, seams, ticks, size, timed=True)
    else:
        route = _whole_route(goal, seams, earlier)
        keyed = goal_sources.setting_curve(goal.character.anchor, "speed") is not None
        timed = bool(route.marks) or settings.goal != "CURVE" or keyed
        route = seam_routes.retimed(route, seams, ticks, size, timed=timed)
    if earlier and not ticks:
        ticks = max(len(route), goal.ticks_until(earlier.frame_end))
    route = route.lasting(ticks) if ticks else route
    route = goal.directed(seam_routes.between_seams(route, seams, goal.speeds, size))
    return seam_routes.facing_from(route, seams.first) if seams.first else route


def _whole_route(goal: Goal, seams: Ends[Seam], earlier: Earlier | None) -> Route:
    """From a standstill at the first seam to one at the last."""
    settings, size = goal.character.settings, goal.database.size
    end = goal.frame_end if seams.last else None
    marks = [own for own in goal.marks() if end is None or own[0].tick < goal.tick(end)]
    if settings.goal == "CURVE" and settings.curve:
        shares = None
        if earlier:
            shares = earlier.share(goal.frame_start), earlier.share(np.inf if end is None else end)
        points = goal_sources.curve_points(settings.curve)
        path = paths.path_from(seam_routes.points_between(points, seams, size, shares), size)
    elif settings.goal == "MARKS" and seams.last:
        stops = [raised(goal.start.position, goal.height)]
        stops += [raised(np.array(mark.position), height) for mark, height in marks]
        stops += [raised(seams.last.place.position, seams.last.floor)]
        path = paths.path_between(np.array(stops), size)
    else:
        return replace(goal, frame_end=end).route()
    return paths.route_along(path, goal.asked_speeds(), goal.speeds, size, [m for m, _ in marks])


def _played_route(goal: Goal, earlier: Earlier | None) -> Route:
    """With no goal but live play: the way that the earlier take, or the recording, went."""
    if earlier:
        last = earlier.frame_end if goal.frame_end is None else goal.frame_end
        frames = goal.frames(goal.ticks_until(last))
        root, height = earlier.root(frames)
        return route_through(root.position, height, goal.database.size, None)
    recording = recordings.latest(goal.character.anchor)
    if not recording or not recording[0].database:
        raise MotionMatchingError(
            f'"{goal.character.anchor.name}" has no goal to join its animation with. '
            "Give it a curve, a target or marks."
        )
    return retraced(recording[0].database, recording[1])


def _on_stored_roots(take: Take, contexts: Ends[_Context]) -> Take:
    """The take with a root that carries on from the earlier take's, where that is known."""
    played = take.frames
    position, yaw, height = played.position, played.yaw, played.height
    for inwards, context in contexts.sides():
        if context.root:
            root, heights = context.root
            turns = 2 * np.pi * np.round((yaw[inwards][0] - root.yaw[0]) / (2 * np.pi))
            position, yaw, height = (
                meet(own[inwards], Ends(stored[:2]), _ROOT_BLEND)[inwards]
                for own, stored in (
                    (position, root.position),
                    (yaw, root.yaw + turns),
                    (height, heights),
                )
            )
    return replace(take, frames=played._replace(position=position, yaw=yaw, height=height))


def _poses(
    around: Surroundings,
    evaluate: Evaluate,
    context: _Context,
    performance: PoseTrack,
    ticks: list[int],
) -> Floats:
    """The other animation on a seam and just outside it, as poses around the take's root."""
    built = around.built
    assert built.database and built.body
    rig, legs = built.rig, built.database.legs

    def continued(values: Floats) -> Floats:
        return np.stack([values[ticks[0]], 2 * values[ticks[0]] - values[ticks[1]]])

    root = GroundTransform(*map(continued, performance.root))
    move = np.linalg.inv(root.matrix(continued(performance.height)) @ rig.home)
    seats = legs.layout.unpack(performance.poses[[ticks[0]] * 2], len(rig.controls))
    channels = transfer_travel(
        rig,
        evaluate,
        context.channels.pick(slice(2)),
        find_roots(rig, built.body),
        seats,
        move @ context.placement[:2],
    )
    nodes = rig.home @ evaluate(channels, legs.proxy.bones)
    location, rotation = legs.proxy.sample(rig, channels, nodes)
    added = (location, rotation, np.ones_like(location))
    location, rotation, scale = (
        np.concatenate(pair, axis=1) for pair in zip(channels[:3], added, strict=True)
    )
    return legs.layout.pack(Channels(location, rotation, scale, channels.properties))
