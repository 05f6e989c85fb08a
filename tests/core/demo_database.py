"""Core databases and root motion libraries from the generated clips, built with no Blender.

A clip's id is `ClipId(i)`, where i is its place among the clips given.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from motion_matching.core.chains.skeleton import Skeleton, chains_of
from motion_matching.core.clips.analysis import analyse
from motion_matching.core.clips.assembly import DatabaseClip, assemble
from motion_matching.core.clips.features import MotionMatchingWeights
from motion_matching.core.demo.clips import demo_clips
from motion_matching.core.demo.skeleton import SKELETON
from motion_matching.core.ground import GroundTransform, Place
from motion_matching.core.jobs import finish
from motion_matching.core.live.root_motion import root_motion_library
from motion_matching.core.rigs.body import find_body, survey
from motion_matching.core.rigs.character_space import to_character_space
from motion_matching.core.rigs.matrices import absolute, relative
from motion_matching.core.rigs.proxy import build_proxy
from motion_matching.core.rigs.rig import Channels, Rig, SampledClip, compose
from motion_matching.core.shots.frame_range import FrameRange
from motion_matching.core.shots.goals import RouteGoal
from motion_matching.core.shots.shot import Shot, Travel
from motion_matching.core.shots.solver import solve

_BONES = len(SKELETON.names)
RIG = Rig(
    names=SKELETON.names,
    parents=SKELETON.parents,
    rest=SKELETON.rest,
    lengths=SKELETON.lengths,
    location_axes=np.tile(np.eye(3), (_BONES, 1, 1)),
    deforms=np.ones(_BONES, bool),
    plain=np.ones(_BONES, bool),
    targets=((),) * _BONES,
    basis=np.tile(np.eye(4), (_BONES, 1, 1)),
    controls=np.arange(_BONES),
    keyed=np.ones(_BONES, bool),
    properties=(),
    home=np.eye(4),
)

FEET, TOES = ("foot.L", "foot.R"), ("toe.L", "toe.R")


def pose_matrices(clip):
    """A demo clip's bones in armature space, (frames, bones, 4, 4)."""
    local = relative(SKELETON.rest, SKELETON.parents) @ compose(clip.locations, clip.rotations)
    return absolute(local, SKELETON.parents)


def sampled_clip_of(clip, placement=None):
    """`placement` (4, 4) puts the clip elsewhere in its world."""
    parts = clip.locations, clip.rotations, np.ones_like(clip.locations), np.zeros((clip.frames, 0))
    channels = Channels(*(part.astype(np.float32) for part in parts))
    placed = np.broadcast_to(np.eye(4) if placement is None else placement, (clip.frames, 4, 4))
    return SampledClip(clip.name, clip.duration, channels, placed, cyclic=clip.loop)


def analysed(clips, *, matching=True):
    """The skeleton, and a source for each `DemoClip` or `SampledClip`."""
    sampled = [clip if isinstance(clip, SampledClip) else sampled_clip_of(clip) for clip in clips]
    surveys = [survey(RIG, RIG.evaluate, clip) for clip in sampled]
    body = find_body(RIG, surveys)
    rig = replace(RIG, home=to_character_space(RIG, body, surveys))
    pose, seen = sampled[0].channels.pick(slice(1)), np.concatenate(surveys)
    proxy = build_proxy(rig, body, rig.evaluate, pose, seen) if matching else None
    skeleton = Skeleton(rig, rig.evaluate, body, proxy, chains=chains_of(rig, body, seen))
    placed = [replace(clip, placement=rig.home @ clip.placement) for clip in sampled]
    analyses = [analyse(skeleton, clip) for clip in placed]
    return skeleton, list(map(DatabaseClip, range(len(analyses)), analyses, surveys))


def database_of(clips, *, mirror=None, weights=None):
    return assemble(*analysed(clips), weights or MotionMatchingWeights(), mirror).database


def root_motion_library_of(clips):
    """For root motion alone."""
    sources = analysed(clips, matching=False)[1]
    keys = [source.key for source in sources]
    return root_motion_library(keys, [source.analysed for source in sources], undecided=keys)


@cache
def demo_database(*names, mirror=None):
    """Of the named demo clips, or of all. Tests share it, so leave it unchanged."""
    clips = {clip.name: clip for clip in demo_clips()}
    return database_of([clips[name] for name in names or clips], mirror=mirror)


def world_bones(library, poses, root, height=0.0):
    """Every bone's world matrix (frames, bones, 4, 4), for poses that stand on roots."""
    channels = library.layout.unpack(poses, _BONES)
    return root.matrix(height)[:, None] @ RIG.evaluate(channels, np.arange(_BONES))


@cache
def demo_skeleton():
    return analysed(demo_clips())[0]


def solved_along(database, route, foot_lock=True):
    """The solved take of a shot that follows a route at 30 fps."""
    start = Place(GroundTransform(route.position[0], route.yaw[0]), route.height[0])
    travel = Travel(
        FrameRange(1, None, 30),
        RouteGoal(route),
        start,
        facing_yaw=np.where(route.held, route.yaw, np.nan),
    )
    return finish(solve(Shot("Hero", (travel,), foot_lock=foot_lock), database, demo_skeleton()))
