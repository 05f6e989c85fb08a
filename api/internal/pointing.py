"""Directing a character by pointing at the ground."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from bpy.types import Context, Object
from mathutils import Vector

from ...core.arrays import Floats, length
from ...core.environment.environment import Environment
from ...core.errors import MotionMatchingError
from ...core.ground import TICK_RATE, Place, distances, flat
from ...core.jobs import Job
from ...core.routes.mark_timing import time_along, walking_time
from ...core.routes.stroke import fit_stroke
from ...scene.character import character_of, frame_rate, stamp
from ...scene.clips.building import build_database
from ...scene.drawn_paths import write_path
from ...scene.environment.members import members_of, with_instanced
from ...scene.previews.preview import preview_of
from ...scene.settings import followed_curve, settings_of
from ...scene.shots.animation_stack import AnimationStack
from ...scene.shots.path_curves import curve_points
from ...scene.shots.reading import ShotReader, start_place

_TOLERANCE = 0.015  # of a stroke's extent
_MOST_HITS = 32  # faces of other things that a line of sight passes
_PAST_A_HIT = 1e-4


class Walker(NamedTuple):
    """What the tools need to know about a character. It stays valid through an undo."""

    start: Place  # on the scene's first frame
    leg_length: float
    walk_speed: float
    environment: Environment | None = None


def walker_job(anchor: Object) -> Job[Walker]:
    """Build the database first: a rig's origin may be at its hips, so only clips show its floor."""
    character = character_of(anchor)
    build = yield from build_database(character)
    start = start_place(AnimationStack(character, build), character.scene.frame_start)
    environment = ShotReader().environment(character, character.scene.frame_start, build)
    return Walker(start, build.size, build.database.speeds().walk, environment)


def point_in_set(anchor: Object, context: Context, origin: Vector, way: Vector) -> Floats | None:
    """Where a line of sight first meets a visible part of a character's environment."""
    settings = settings_of(anchor)
    if not settings.environment:
        return None
    parts = set(with_instanced(members_of(settings.environment, settings.ground)))
    graph, scene = context.evaluated_depsgraph_get(), context.scene
    for _ in range(_MOST_HITS):
        hit, place, _, _, owner, _ = scene.ray_cast(graph, origin, way)
        if not hit:
            break
        if owner.original in parts:
            return np.array(place)
        origin = place + way * (_PAST_A_HIT * (place - origin).length + _PAST_A_HIT)
    return None


def follow_stroke(anchor: Object, stroke: Floats) -> None:
    """Fit a curve to world points (n, 3), and make it the character's path."""
    character = character_of(anchor)
    bezier = fit_stroke(stroke, _TOLERANCE * float(length(np.ptp(stroke, axis=0))))
    stamp(character)
    character.settings.curve = write_path(character, bezier)
    character.settings.goal = "CURVE"


def frame_for_mark(anchor: Object, walker: Walker, point: Floats) -> int:
    """When the character passes a place on its curve, or can walk there from its last mark."""
    settings, scene, preview = settings_of(anchor), character_of(anchor).scene, preview_of(anchor)
    route, here = preview and preview.draft.solved.route, walker.start.point
    place = complex(flat(point))
    since, size = scene.frame_start, walker.leg_length
    speed = settings.speed * settings.use_speed or walker.walk_speed or size
    seconds, timed = None, [mark for mark in settings.marks if mark.use_frame]
    if followed_curve(settings) and route:
        seconds = int(np.argmin(np.abs(route.position - place))) / TICK_RATE
    elif followed_curve(settings):
        with suppress(MotionMatchingError):
            line = flat(curve_points(settings.curve))
            seconds = time_along(line, place, speed, size)
    if seconds is None:
        last = max(timed, key=lambda mark: mark.frame, default=None)
        if last and last.frame > since:
            where = last.object.matrix_world.translation if last.object else last.location
            since, here = last.frame + last.hold, np.array(where)
        way = walker.environment.way(here, point).points if walker.environment else [here, point]
        seconds = walking_time(distances(flat(np.array(way)))[-1], speed, size)
    frame = since + max(round(seconds * frame_rate(scene)), 1)
    while any(mark.frame == frame for mark in timed):
        frame += 1
    return frame
