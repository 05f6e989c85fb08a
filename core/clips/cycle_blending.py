"""Poses a blend of two cycles, in step.

The bodies are mixed with their mid-stances together. Each leg is mixed stance with stance and
swing with swing, so that a walk and a run agree on when a foot is down. Leg IK then gives the feet
the blend's own stride.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints, smoothstep
from ..chains.skeleton import Skeleton
from ..ground import TICK_RATE, flat, raised
from ..rigs.leg_ik import Legs, overreach
from ..smoothing import around, blur, spline_weights
from .cycles import Cycle
from .floor import proxy_tracks
from .frame_data import FrameData
from .gaits import Blend, Gait

_LONGEST_RUN_DUTY = 0.36  # a slow run still leaves the ground
_CLEARANCE = 0.06  # leg lengths under a swinging foot that a shorter step keeps
_LIFTING = 0.1  # of the swing, at each end
_LANDING = 1  # rows
_IK_PASSES = 3  # a nearly straight knee answers softly


class BlendedCycle(NamedTuple):
    """Arrays have one entry a row, and the last repeats the first."""

    poses: Floats
    joints: Floats  # (rows, legs, 4, 3) in character space
    heading: Floats
    contacts: Floats  # (rows, legs, 2)


class _Samples(NamedTuple):
    """A cycle at some phases."""

    poses: Floats
    ankles: Floats  # (phases, legs, 3)
    toes: Floats  # (phases, legs) their height
    clearance: Floats  # (phases, legs) of each sole over the floor
    hips: Floats  # their height
    heading: Floats


def blend_rows(blend: Blend) -> int:
    return round(blend.duration * TICK_RATE) + 1


def can_blend(skeleton: Skeleton) -> bool:
    """Whether a rig is a biped whose feet leg IK can place."""
    proxy = skeleton.proxy
    assert proxy
    return len(proxy.joints) == 2 and bool((proxy.turners.max(1) >= 0).all())


class CycleBlender:
    """Blends the cycles of some clips, given as their poses (rows, width) and frame data."""

    def __init__(
        self, skeleton: Skeleton, legs: Legs, clips: Sequence[tuple[Floats, FrameData]]
    ) -> None:
        self._legs, self._clips = legs, clips
        self._leg_columns = _leg_columns(skeleton, legs)
        self._closed: dict[int, _Samples] = {}  # this and the next by the id of a gait
        self._means: dict[int, _Samples] = {}

    def __call__(self, blends: Sequence[Blend]) -> list[BlendedCycle]:
        legs = self._legs
        mixes = [self._mixed(blend) for blend in blends]
        edges = np.cumsum([len(mix.poses) for mix, _ in mixes])[:-1]
        whole = _Samples(*map(np.concatenate, zip(*(mix for mix, _ in mixes), strict=True)))
        contacts = np.concatenate([planted for _, planted in mixes])
        poses = legs.layout.normalize(whole.poses)
        matrices = legs.pose(poses)
        joints = legs.joints(matrices)
        # Angles do not mix as heights do, so a foot that is half tipped would dig its toe in.
        on_toe = whole.toes + joints[:, :, 2, 2] - joints[:, :, 3, 2]
        whole.ankles[..., 2] = np.maximum(whole.ankles[..., 2], on_toe)
        drop = joints[:, :, 0, 2].mean(1) - whole.hips
        joints[..., 2] -= drop[:, None, None]
        # A leg reaches farthest just before it lands and just after it lifts.
        near_floor = around(contacts.max(2), _LANDING).max(-1)
        short = (np.maximum(overreach(joints, whole.ankles), 0) * near_floor).max(1)
        drop += np.concatenate([_envelope(part) for part in np.split(short, edges)])
        legs.lower_pelvis(poses, matrices, drop)
        for _ in range(_IK_PASSES):
            legs.place_feet(poses, matrices, whole.ankles)
            matrices = legs.pose(poses)
        parts = poses, legs.joints(matrices), whole.heading, contacts
        return [
            BlendedCycle(*(np.concatenate([values, values[:1]]) for values in cycle))
            for cycle in zip(*(np.split(part, edges) for part in parts), strict=True)
        ]

    def _mixed(self, blend: Blend) -> tuple[_Samples, Floats]:
        """A blend's rows before leg IK, and their contacts."""
        source, share = blend.source, blend.share
        cycle, other = source.cycle, (blend.other or source).cycle
        phase = np.arange(blend_rows(blend) - 1) / (blend_rows(blend) - 1)
        # How far the body travels over each planted foot. Over a mean pose's it does not.
        travels = [each.velocity * each.duration * each.duty for each in (cycle, other)]
        travel = _mix(travels[0], travels[1] * bool(blend.other), share)
        duty = _mix(cycle.duty, other.duty, share)
        if source.runs:
            duty = np.abs(_mix(travels[0], travels[1], share)) / blend.stride
            duty = np.minimum(duty, np.maximum(cycle.duty, _LONGEST_RUN_DUTY))
        middles = [(each.mid_stance - each.mid_stance[0]) % 1 for each in (cycle, other)]
        middle = _mix(middles[0], middles[1], share)
        since_landing = (phase[:, None] - middle + duty / 2) % 1

        steps = _in_step(cycle, since_landing, duty)
        first = self._sample(source, phase, steps)
        if blend.other:
            second = self._sample(blend.other, phase, _in_step(other, since_landing, duty))
            if blend.other.runs != source.runs:  # A walk rises in mid-stance, just as a run sinks.
                second = second._replace(hips=second.hips.mean(keepdims=True))
        else:
            second = self._means.get(id(source)) or self._mean(source)
            self._means[id(source)] = second
        poses = np.broadcast_to(second.poses, first.poses.shape)
        poses = poses * self._legs.layout.signs(poses, first.poses)
        second = second._replace(poses=poses)
        mix = _Samples(*(_mix(*pair, share) for pair in zip(first, second, strict=True)))

        ground = flat(mix.ankles)
        down = since_landing < duty
        centre = (ground * down).sum(0) / np.maximum(down.sum(0), 1)
        ground = centre + (ground - centre) * blend.velocity * blend.duration * duty / travel
        lift = np.zeros(ground.shape)
        # A short step must still clear the floor.
        if share > 0 and not (source.runs or blend.other):
            enough = _CLEARANCE * self._legs.size
            lost = enough * np.tanh(first.clearance / enough) * share
            swing = np.maximum(since_landing - duty, 0) / (1 - duty)
            lift = lost * smoothstep(np.minimum(swing, 1 - swing) / _LIFTING)
        half_row = 0.5 / len(phase)
        between = (since_landing + half_row) % 1
        rows = cycle.rows[(_in_step(cycle, between, duty) % 1 * (len(cycle.rows) - 1)).astype(int)]
        contacts = self._clips[source.clip][1].contacts[rows, np.arange(2)]
        mix = mix._replace(ankles=raised(ground, mix.ankles[..., 2] + lift), toes=mix.toes + lift)
        return mix, contacts * (between < duty)[..., None]

    def _sample(self, gait: Gait, phase: Floats, steps: Floats) -> _Samples:
        """A cycle with its body at phases (n,) from the left mid-stance, and legs at (n, legs)."""
        rows, body = self._rows(gait), phase + gait.cycle.mid_stance[0]
        at_body = _cyclic(body, len(rows.poses))
        at_legs = [_cyclic(step, len(rows.poses)) for step in steps.T]
        poses = (at_body @ rows.poses).astype(np.float32)
        for columns, at_leg in zip(self._leg_columns, at_legs, strict=True):
            poses[:, columns] = at_leg @ rows.poses[:, columns]
        ankles, toes, clearance = (
            np.stack([at_leg @ values[:, leg] for leg, at_leg in enumerate(at_legs)], 1)
            for values in (rows.ankles, rows.toes, rows.clearance)
        )
        hips, heading = at_body @ rows.hips, at_body @ rows.heading
        return _Samples(poses, ankles, toes, clearance, hips, heading)

    def _mean(self, gait: Gait) -> _Samples:
        """One row: a cycle's mean pose, standing on both of its legs as they are in mid-stance.

        An idle would do, but for its own ways: folded arms, or one foot ahead of the other.
        """
        rows, middle = self._rows(gait), gait.cycle.mid_stance
        stance = self._sample(gait, np.zeros(1), middle[None])
        body = ~np.isin(np.arange(rows.poses.shape[1]), np.concatenate(self._leg_columns))
        stance.poses[0, body] = rows.poses.mean(0)[body]
        in_stance = _cyclic(middle, len(rows.hips)) @ rows.hips
        hips = np.maximum(in_stance.mean(keepdims=True), rows.hips.mean())
        return stance._replace(hips=hips, heading=rows.heading.mean(keepdims=True))

    def _rows(self, gait: Gait) -> _Samples:
        """A cycle's rows without the last, with any gap at its seam spread over them."""
        if id(gait) not in self._closed:
            legs, rows = self._legs, gait.cycle.rows
            clip_poses, frame_data = self._clips[gait.clip]
            poses = clip_poses[rows]
            rotations = legs.layout.rotations(poses)
            rotations[:] = quat.continuous(rotations)
            poses = legs.layout.normalize(_closed(poses))
            joints = legs.joints(legs.pose(poses))
            heights = joints[:, :, 2:, 2]
            self._closed[id(gait)] = _Samples(
                poses,
                joints[:, :, 2],
                heights[..., 1],
                (heights - heights.min(0)).min(2),
                joints[:, :, 0, 2].mean(1),
                _closed(frame_data.heading[rows]),
            )
        return self._closed[id(gait)]


def _mix(first: Floats, second: Floats, share: float) -> Floats:
    return first + (second - first) * share


def _closed(values: Floats) -> Floats:
    ramp = np.linspace(-0.5, 0.5, len(values), dtype=np.float32)
    return (values - np.multiply.outer(ramp, values[-1] - values[0]))[:-1]


def _cyclic(phase: Floats, rows: int) -> Floats:
    """The weights (n, rows) of a cycle's rows at phases (n,), for a cubic through them."""
    place = phase % 1 * rows
    row, weights = place.astype(int), np.zeros((len(phase), rows))
    taps = (row[:, None] + np.arange(-1, 3)) % rows
    weights[np.arange(len(phase))[:, None], taps] = spline_weights(place - row)
    return weights


def _in_step(cycle: Cycle, since_landing: Floats, duty: Floats) -> Floats:
    """A cycle's phases (n, legs) that are as far through each leg's stance or swing as a blend's.

    The stance's pace carries over into both ends of the swing, or the foot would jolt there.
    """
    swing = (since_landing - duty) / (1 - duty)
    pace = cycle.duty / duty * (1 - duty) / (1 - cycle.duty)
    eased = swing + (pace - 1) * swing * (1 - swing) * ((1 - swing) ** 4 - swing**4)
    swinging = cycle.duty + eased * (1 - cycle.duty)
    return cycle.touchdown + np.where(swing < 0, since_landing * cycle.duty / duty, swinging)


def _envelope(values: Floats) -> Floats:
    """A smooth curve round a cycle that stays about as high as the peaks of its values."""
    reach = len(values) // 10 + 1
    smooth = blur(around(np.tile(values, 3), reach).max(-1), 0.7 * reach)
    return smooth[len(values) : 2 * len(values)]


def _leg_columns(skeleton: Skeleton, legs: Legs) -> list[Ints]:
    """For each leg, the columns of a pose that move it and not its hip."""
    rig, proxy, layout = skeleton.rig, legs.proxy, legs.layout
    tracks, found = proxy_tracks(skeleton), []
    for joints, turners in zip(proxy.joints, proxy.turners, strict=True):
        turned: Bools = np.zeros(layout.constants.rotation.shape[1], bool)
        tops = proxy.bones[[joints[0], *turners[turners >= 0]]]
        turned[: len(rig.controls)] = rig.ancestry[rig.controls][:, tops].any(1)
        turned[tracks[joints]] = True
        moved = turned.copy()
        moved[tracks[joints[0]]] = False
        columns = np.zeros((1, layout.edges[2]), bool)
        layout.rotations(columns)[0] = turned[layout.rotated, None]
        layout.locations(columns)[0] = moved[layout.moved, None]
        found.append(np.flatnonzero(columns))
    return found
