"""Turns the chest, neck, head and eyes towards points, while the legs keep their way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import quat
from ..arrays import Floats, cross, dot, length, smoothstep, unit
from ..chains.skeleton import Skeleton
from ..clips.database import Database
from ..errors import MotionMatchingError
from ..ground import TICK_RATE, flat, to_character, wrapped, yaw_towards
from ..rigs.matrices import axes_of
from ..smoothing import blur
from ..takes.pose_track import PoseTrack
from .moments import bone_matrices, usual_poses
from .spans import eased_span

_FORWARD, _UP = np.array([0.0, -1, 0]), np.array([0.0, 0, 1])
_EASE, _STEADYING = 0.5, 0.08  # seconds
_FARTHEST = np.radians((100, 50))  # that the head turns from the hips, and up or down
_GIVES_UP = np.radians((140, 178))  # over this range a point behind is let go, so no look flips
_NECK_ALONE = np.radians(20)  # the chest joins in beyond this
_CHEST_SHARE = (0.45, 0.25)  # of the rest of a turn, and of a nod
_EYES = np.radians(25)
EYE_HEIGHT = 0.1  # leg lengths above the head's joint
_TRUE_REST = np.cos(np.radians(30))


@dataclass(frozen=True, eq=False)
class Look:
    points: Floats  # (ticks, 3) in the world; the last holds from there on
    first: int | None = None  # ticks; None is the take's start
    last: int | None = None  # None is its end


def looking(
    database: Database, skeleton: Skeleton, track: PoseTrack, looks: Sequence[Look], name: str
) -> PoseTrack:
    """Where looks overlap, the later in the list takes over. `name` is the character's."""
    trunk, chains, layout = database.trunk, skeleton.chains, database.legs.layout
    if not (trunk and chains and chains.head >= 0 and trunk.turner.shares[:, 2].any()):
        raise MotionMatchingError(
            f'No keyed control turns the head of "{name}". Remove its looks, or add clips that do.'
        )
    spans = np.array([eased_span(len(track.poses), each.first, each.last, _EASE) for each in looks])
    ticks = np.flatnonzero(spans.any(0))
    if not len(ticks):
        return track
    poses, head = track.poses[ticks], np.array([chains.head])
    gaze = _gaze_axis(database, skeleton, chains.head)
    matrices = bone_matrices(database, skeleton, poses, head)[:, 0]
    eyes = matrices[:, :3, 3] + EYE_HEIGHT * database.size * _UP
    start = wanted = sight = _angles(axes_of(matrices) @ gaze)
    for look, span in zip(looks, spans, strict=True):
        points = look.points.take(np.arange(len(span)), axis=0, mode="clip")
        points = to_character(points, track.root) - np.outer(track.height, _UP)
        angles = _angles(points[ticks] - eyes)
        behind = smoothstep((np.abs(angles[:, :1]) - _GIVES_UP[0]) / np.ptp(_GIVES_UP))
        share = span[ticks, None] * (1 - behind)
        wanted = wanted + share * (angles.clip(-_FARTHEST, _FARTHEST) - wanted)
        sight = sight + share * (angles - sight)
    change = np.zeros((len(track.poses), 2))
    change[ticks] = wanted - start
    # Only a point's jumps are steadied. The head's own bobbing must be cancelled as it comes.
    calm = blur(change, _STEADYING * TICK_RATE)[ticks]
    wanted = start + calm + (change[ticks] - calm).clip(-0.03, 0.03)

    def turn(axes: Floats, head_angle: Floats, chest_angle: Floats) -> None:
        turns = axes[:, None] * np.stack([0 * head_angle, chest_angle, head_angle], 1)[..., None]
        trunk.turner.turn(layout, poses, trunk.turner.pose(layout, poses), turns)

    # One axis at a time, since that is exact.
    yaw, pitch = (wanted - start).T
    beyond = np.sign(yaw) * np.logaddexp(0, 8 * (np.abs(yaw) - _NECK_ALONE)) / 8
    turn(np.tile(_UP, (len(ticks), 1)), yaw, _CHEST_SHARE[0] * beyond * np.tanh(np.abs(yaw) / 0.2))
    turn(cross(_direction(wanted * (1, 0)), _UP), pitch, _CHEST_SHARE[1] * pitch)
    _turn_eyes(database, skeleton, poses, _direction(wanted), _direction(sight))
    whole = track.poses.copy()
    whole[ticks] = layout.normalize(poses)
    return replace(track, poses=whole)


def _gaze_axis(database: Database, skeleton: Skeleton, head: int) -> Floats:
    """The way that the face points, in the head's axes: as at rest, if clips bear that out."""
    usual = bone_matrices(database, skeleton, usual_poses(database), np.array([head]))[:, 0]
    shown = unit((_FORWARD @ axes_of(usual)).sum(0))
    at_rest = _FORWARD @ axes_of(skeleton.rig.home @ skeleton.rig.rest[head])
    return at_rest if dot(at_rest, shown) > _TRUE_REST else shown


def _angles(ways: Floats) -> Floats:
    """The yaw and the pitch (n, 2) of directions (n, 3)."""
    pitch = np.arctan2(ways[:, 2], np.abs(flat(ways)))
    return np.column_stack([wrapped(yaw_towards(flat(ways))), pitch])


def _direction(angles: Floats) -> Floats:
    yaw, pitch = angles.T
    return np.column_stack(
        [np.sin(yaw) * np.cos(pitch), -np.cos(yaw) * np.cos(pitch), np.sin(pitch)]
    )


def _turn_eyes(
    database: Database, skeleton: Skeleton, poses: Floats, faces: Floats, sights: Floats
) -> None:
    """The eyes make up what the head lacks."""
    layout, eyes = database.legs.layout, skeleton.eyes
    if not len(eyes):
        return
    turn = quat.to_rotation_vector(quat.between(faces, sights))
    turn *= np.minimum(1, _EYES / (length(turn)[:, None] + 1e-9))
    axes = axes_of(bone_matrices(database, skeleton, poses, skeleton.rig.controls[eyes]))
    local = quat.from_rotation_vector((turn[:, None, None] @ axes)[:, :, 0])
    rotations, slots = layout.rotations(poses), [list(layout.rotated).index(eye) for eye in eyes]
    rotations[:, slots] = quat.multiply(rotations[:, slots], local)
