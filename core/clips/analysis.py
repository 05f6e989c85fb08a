"""Analyses one sampled clip: its root, its poses around that root, its loop and its contacts."""

from dataclasses import dataclass, field, replace

import numpy as np

from .. import quat
from ..arrays import Floats, length
from ..chains.skeleton import Skeleton
from ..ground import TICK_RATE, GroundTransform, to_character
from ..rigs.body import Landmarks, landmarks, survey
from ..rigs.layout import extremes
from ..rigs.matrices import moved
from ..rigs.rig import Channels, SampledClip
from ..smoothing import resample
from . import contacts, loops, roots
from .frame_data import FrameData, measure_frames
from .grounding import grounded, raw_root, travel_controls
from .in_place import added_travel
from .repair import Repairs, repaired

_HIP_WOBBLE = 0.15  # radians


@dataclass(frozen=True, eq=False)
class AnalysedClip:
    """A clip as rows of grounded poses. A loop's last row is its first pose, one cycle on."""

    name: str
    duration: float
    loops: bool
    tracks: Channels  # the controls, then the proxy's sampled nodes
    ranges: Channels  # the lowest and highest value of each channel
    root: GroundTransform  # (rows,) in the clip's own world
    added_speed: float  # travel given to an in-place clip, a second
    frame_data: FrameData | None = None  # for matching
    repairs: Repairs = field(default_factory=Repairs)
    mended_survey: Floats | None = None  # where repairs have outdated the survey of its source


def analyse(
    skeleton: Skeleton,
    sampled: SampledClip,
    *,
    loop: bool | None = None,
    speed: float | None = None,
) -> AnalysedClip:
    """Splits a clip into a root track and grounded poses.

    A skeleton with a proxy gives rows for matching, repaired, at 30 Hz around a smoothed root. One
    without keeps the clip's samples and its raw root. `loop` and `speed` override detection.
    """
    rig, body, proxy, size = skeleton.rig, skeleton.body, skeleton.proxy, skeleton.size
    evaluate = skeleton.evaluate
    body_bones = body.bones if body else np.zeros(0, int)
    travellers = travel_controls(skeleton)
    nodes = proxy.bones if proxy and proxy.has_sampled_nodes else body_bones[:0]
    bones = np.concatenate([body_bones, rig.controls[travellers], nodes])
    posed = evaluate(sampled.channels, bones)
    world = moved(sampled.placement, posed)
    points, spoilt, added_speed, repairs = None, np.zeros(sampled.frames, bool), 0.0, Repairs()
    mended_survey = None
    if body:
        points = landmarks(body, world[:, : len(body_bones)])
    if body and points and proxy:
        mended, spoilt, repairs = repaired(
            sampled, points, lambda clip: landmarks(body, clip.matrices(evaluate, body_bones)), size
        )
        if mended is not sampled:
            sampled, posed = mended, evaluate(mended.channels, bones)
            mended_survey = survey(rig, evaluate, mended)
            world = moved(sampled.placement, posed)
            points = landmarks(body, world[:, : len(body_bones)])
    seam = None
    if body and points:
        seam = _find_loop(skeleton, sampled, points.place, repairs.jitter)
        cycles = seam.repeats and not spoilt.any() if loop is None else loop
        travel, added_speed = added_travel(
            points, sampled.rate, size, speed, loops=cycles, matching=bool(proxy)
        )
        if travel is not None:
            sampled = replace(sampled, placement=travel @ sampled.placement)
            world = moved(sampled.placement, posed)
            points = landmarks(body, world[:, : len(body_bones)])
    trunk = world[:, len(body_bones) : len(body_bones) + len(travellers)]
    place = (
        points.place if points and proxy else raw_root(skeleton, sampled, travellers, trunk, points)
    )

    seam = seam or _find_loop(skeleton, sampled, place, 0.0)
    # A short gait on the spot has no other use than as a cycle, however open its seam.
    net_turn = place.yaw[-1] - place.yaw[0]
    treads = bool(proxy and added_speed and sampled.duration < loops.LONGEST_CYCLE)
    if treads := treads and abs(net_turn) < _HIP_WOBBLE:  # It goes straight, as its feet do.
        place = place._replace(yaw=place.yaw - np.linspace(0, net_turn, sampled.frames))
    cyclic = (sampled.cyclic or (treads and not spoilt.any())) and not seam.mid_stride
    repeats = seam.repeats and not loops.is_chance(seam, place, sampled.duration, size)
    if proxy and repeats and not cyclic:
        repeats = not (spoilt.any() or loops.starts_and_stops(place, sampled.duration, size))
    repeats = (repeats or cyclic) if loop is None else loop
    missing = seam.missing * repeats
    root = loops.completed(place, missing, size)
    if points and proxy:
        still = contacts.standing(points.feet, sampled.rate, size, repairs.jitter)
        root = roots.smoothed_root(root, still, sampled.rate, size, repeats)

    sampled_root = root.pick(slice(sampled.frames))
    tracks = grounded(
        skeleton,
        sampled,
        sampled_root,
        world[:, len(body_bones) + len(travellers) :],
        points,
        trunk,
    )
    duration = (sampled.frames - 1 + missing) / sampled.rate
    rows = max(1, round(duration * TICK_RATE)) + 1 if proxy else len(root.yaw)
    frames = np.linspace(0, len(root.yaw) - 1, rows)

    def on_rows(values: Floats, rotations: bool = False) -> Floats:
        """On the clip's rows, with a loop's end added and, for matching, its seam closed."""
        first = quat.nearest(values[0], values[-1]) if rotations else values[0]
        if missing:
            share = (np.arange(1, missing + 1) / missing).reshape(-1, *(1,) * (values.ndim - 1))
            values = np.concatenate([values, values[-1] + (first - values[-1]) * share])
        elif repeats and proxy:
            share = np.linspace(0, 1, len(values)).reshape(-1, *(1,) * (values.ndim - 1))
            values = values + (first - values[-1]) * share
        values = (values if len(values) == rows else resample(values, frames)).astype(np.float32)
        return quat.normalize(values) if rotations else values

    tracks = Channels(
        on_rows(tracks.location),
        on_rows(tracks.rotation, True),
        on_rows(tracks.scale),
        on_rows(tracks.properties),
    )
    root = GroundTransform(resample(root.position, frames), resample(root.yaw, frames))
    frame_data = None
    if points and proxy and body:
        local = Landmarks(
            np.asfortranarray(on_rows(to_character(points.joints, sampled_root))),
            on_rows(to_character(points.hands, sampled_root)),
            on_rows(points.heading - sampled_root.yaw),
        )
        spoilt = np.interp(frames, np.arange(sampled.frames), spoilt) > 0
        frame_data = measure_frames(
            local, root, spoilt, duration, size, repeats, body.raised, repairs.jitter
        )
    tracks, ranges = tracks.with_shared_scale(), extremes(tracks)
    return AnalysedClip(
        sampled.name,
        duration,
        bool(repeats),
        tracks,
        ranges,
        root,
        added_speed,
        frame_data,
        repairs,
        mended_survey,
    )


def _find_loop(
    skeleton: Skeleton, sampled: SampledClip, place: GroundTransform, jitter: float
) -> loops.Loop:
    stride = sampled.stride
    frames = np.clip(
        [0, stride, sampled.frames - 1 - stride, sampled.frames - 1], 0, sampled.frames - 1
    )
    bones = np.flatnonzero(skeleton.rig.visible)
    matrices = sampled.matrices(skeleton.evaluate, bones, frames)
    reach = np.minimum(
        skeleton.rig.lengths[bones], 0.2 * skeleton.size / length(matrices[0, :, :3, 1])
    )
    tips = matrices[..., :3, 3] + matrices[..., :3, 1] * reach[:, None]
    # A root that the body leaves behind, or that ignores its sway, is no part of the pose.
    left_behind = length(tips - tips[:1]).max(0) < 1e-5 * skeleton.size
    legs = np.zeros(len(bones), bool)
    if skeleton.body:
        hips = skeleton.body.legs[0].hip
        left_behind |= skeleton.rig.ancestry[hips, bones] & (bones < skeleton.body.pelvis)
        legs = (bones[:, None] == skeleton.body.leg_bones.ravel()).any(1)
    posed = left_behind.all() | ~left_behind

    def seam(seen_from: GroundTransform) -> loops.Loop:
        ends = to_character(tips[:, posed], seen_from)
        return loops.find_loop(ends, legs[posed], skeleton.size, stride, jitter)

    place = place.pick(frames)
    found = seam(place)
    if not found.repeats and abs(place.yaw[-1] - place.yaw[0]) < _HIP_WOBBLE:
        # A hip that is a little out turns the heading, and with it the whole of a long body.
        straight = seam(GroundTransform(place.position, np.full(4, place.yaw[0])))
        return straight if straight.repeats else found
    return found
