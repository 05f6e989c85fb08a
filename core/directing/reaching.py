"""Brings a bone onto a point: a hand by its arm, with a crouch if need be, or else the body."""

from dataclasses import replace

import numpy as np

from .. import quat
from ..arrays import Floats, Ints, cross, length, smoothstep, unit
from ..chains.skeleton import Skeleton
from ..clips.database import Database
from ..ground import TICK_RATE, to_character, to_world
from ..rigs.leg_ik import two_bone_ik
from ..rigs.matrices import axes_of
from ..smoothing import resample
from ..takes.pose_track import PoseTrack
from .beats import Performance
from .moments import bone_matrices

_ON_POINT, _ON_THE_WAY = 0.1, 0.6  # seconds on each side of the sync: in full, and at all
_DEEPEST_CROUCH = 0.45  # leg lengths
_EASY_REACH = 0.97  # of a straight arm
_SAME_JOINT = 0.03  # leg lengths between a control and the joint that it turns or moves
_STEPS = 3


def reaching(
    database: Database, skeleton: Skeleton, track: PoseTrack, beat: Performance
) -> tuple[PoseTrack, float]:
    """The changed track, and how far the beat's bone stays off its point."""
    bone, point, sync = beat.beat.bone, beat.beat.point, beat.first + beat.sync
    if bone is None or point is None:
        return track, 0.0
    reach = round(_ON_THE_WAY * TICK_RATE)
    ticks = np.arange(max(sync - reach, 0), min(sync + reach + 1, len(track.poses)))
    share = smoothstep((_ON_THE_WAY - np.abs(ticks - sync) / TICK_RATE) / (_ON_THE_WAY - _ON_POINT))
    at, poses, root = sync - ticks[0], track.poses[ticks], track.root.pick(ticks)

    def heads(bones: Ints) -> Floats:
        return bone_matrices(database, skeleton, poses, bones)[..., :3, 3]

    wanted = heads(np.array([bone]))[:, 0]
    world = to_world(wanted, root) + np.outer(track.height[ticks], (0, 0, 1))
    miss = point - resample(world, np.array([at + beat.fraction]))[0]
    target = to_character((world[at] + miss)[None], root.pick([at]))[0]
    target[2] -= track.height[sync]
    gap = target - wanted[at]
    wanted += share[:, None] * gap
    arm = skeleton.chains.arm_with(bone) if skeleton.chains else None
    if arm is None:
        crouch(database, poses, -gap[2] * share)
    else:
        joints = np.array([arm.upper[0], arm.lower[0], arm.end, bone])
        shoulder, elbow, wrist, end = heads(joints)[at]
        span = _EASY_REACH * (length(elbow - shoulder) + length(wrist - elbow))
        span = max(span, length(wrist - shoulder))
        way = target + wrist - end - shoulder
        drop = -way[2] - np.sqrt(max(span**2 - way[0] ** 2 - way[1] ** 2, 0))
        crouch(database, poses, np.clip(drop, 0, _DEEPEST_CROUCH * database.size) * share)
        for _ in range(_STEPS):
            _move_hand(database, skeleton, poses, joints, wanted)
    whole = track.poses.copy()
    whole[ticks] = poses
    return replace(track, poses=whole), float(length(heads(np.array([bone]))[at, 0] - target))


def crouch(database: Database, poses: Floats, drop: Floats) -> None:
    """Lowers the hips of poses in place, and keeps the feet where they are."""
    legs = database.legs
    matrices = legs.pose(poses)
    ankles = legs.joints(matrices)[:, :, 2]
    legs.lower_pelvis(poses, matrices, drop)
    legs.place_feet(poses, matrices, ankles)


def _move_hand(
    database: Database, skeleton: Skeleton, poses: Floats, joints: Ints, wanted: Floats
) -> None:
    """By the arm's IK control if that is in charge, and otherwise by turning its FK controls.

    `joints` are the shoulder, elbow and wrist, and the bone that should be at `wanted` (n, 3).
    """
    rig, layout = skeleton.rig, database.legs.layout
    tracks = np.flatnonzero(rig.influences[joints[2]][rig.controls] & rig.keyed)
    matrices = bone_matrices(database, skeleton, poses, np.append(joints, rig.controls[tracks]))
    points, controls = matrices[:, :4, :3, 3], matrices[:, 4:]
    gap = wanted - points[:, 3]
    apart = length(controls[:, None, :, :3, 3] - points[:, :3, None]).max(0)
    near = apart < _SAME_JOINT * database.size  # (shoulder, elbow and wrist, controls)
    loose = ~rig.influences[rig.controls[tracks]][:, rig.controls[tracks[near[1]]]].any(1)
    for at in np.flatnonzero(near[2] & loose & np.isin(tracks, layout.moved))[:1]:
        rotation = quat.to_matrix(layout.unpack(poses, len(rig.controls)).rotation[:, tracks[at]])
        axes = (
            controls[:, at, :3, :3]
            @ rotation.swapaxes(1, 2)
            @ rig.location_axes[rig.controls[tracks[at]]]
        )
        slot = list(layout.moved).index(tracks[at])
        layout.locations(poses)[:, slot] += np.linalg.solve(axes, gap[..., None])[..., 0]
        return

    upper, lower = np.diff(points[:, :3], axis=1).swapaxes(0, 1)
    in_arm = (cross(unit(upper), unit(lower))[:, None] @ axes_of(matrices[:, 0])).sum(0)
    hinge = unit(axes_of(matrices[:, 0]) @ in_arm[0])
    swing, bend, _ = two_bone_ik(points, hinge, points[:, 2] + gap, database.size)
    # The hand keeps its direction, as it would on an IK control.
    for joint, turn in enumerate((swing, bend, quat.inverse(quat.multiply(swing, bend)))):
        for at in np.flatnonzero(near[joint] & np.isin(tracks, layout.rotated))[:1]:
            local = turn.copy()
            local[:, 1:] = (turn[:, None, 1:] @ axes_of(controls[:, at]))[:, 0]
            rotations, slot = layout.rotations(poses), list(layout.rotated).index(tracks[at])
            rotations[:, slot] = quat.multiply(rotations[:, slot], local)
