"""Makes a standing pose from a gait, for a library that has no idle."""

import numpy as np

from .. import quat
from ..arrays import Floats, length
from ..chains.skeleton import Skeleton
from ..ground import flat
from ..rigs.carriers import carry
from ..rigs.leg_ik import Legs
from ..rigs.rig import Channels, compose, transform
from .floor import body_carriers

_STEEPEST_LEAN = 0.8  # radians: a trunk that leans more is a bird's, and belongs so
_STRAIGHT = 0.97  # of a leg's length, from the hip to the ankle
_NARROWEST = 0.08  # leg lengths from an ankle to the middle


def standing_pose(skeleton: Skeleton, legs: Legs, cycle: Floats, *, runs: bool) -> Floats:
    """The mean (1, width) of a gait's poses (rows, width), with its feet on the floor.

    A biped that `runs` leans forwards with its heels up behind it, so it is stood upright.
    """
    layout = legs.layout
    pose = cycle.mean(0, keepdims=True)
    layout.rotations(pose)[0] = quat.mean(layout.rotations(cycle))
    body = skeleton.body
    if runs and body and len(body.legs) == 2 and all(leg.bends for leg in body.legs):
        pose = _upright(skeleton, legs, pose)
        _feet_under_hips(legs, pose, _flat_feet(skeleton, legs.joints(legs.pose(cycle))))
    lowest = legs.joints(legs.pose(pose))[0, :, 2:, 2].min(1)
    return pose + (legs.soles - lowest).mean() * legs.lift


def _upright(skeleton: Skeleton, legs: Legs, pose: Floats) -> Floats:
    """The whole pose, tipped about its hips until its head is above them."""
    rig, layout, evaluate = skeleton.rig, legs.layout, skeleton.evaluate
    channels, carriers = body_carriers(skeleton, layout.unpack(pose, len(rig.controls)))
    hips = legs.joints(legs.pose(pose))[0, :, 0].mean(0)
    joints = (
        transform(rig.home, evaluate(channels, np.flatnonzero(rig.visible))[0, :, :3, 3]) - hips
    )
    head = joints[joints[:, 2].argmax()]
    lean = np.arctan2(-head[1], head[2])
    if head[2] < 0.3 * legs.size or not 0 < lean < _STEEPEST_LEAN:
        return pose
    tip = quat.from_rotation_vector(np.array([-lean, 0, 0]))
    move = np.linalg.inv(rig.home) @ compose(hips - quat.rotate(tip, hips), tip) @ rig.home
    matrices = evaluate(channels, rig.controls[carriers.controls])
    channels = carry(rig, channels, carriers, matrices, move[None])
    proxy = legs.proxy
    location, rotation = proxy.sample(rig, channels, rig.home @ evaluate(channels, proxy.bones))
    nodes = location, rotation, np.ones_like(location)
    tracks = (np.concatenate(parts, axis=1) for parts in zip(channels[:3], nodes, strict=True))
    return layout.pack(Channels(next(tracks), next(tracks), next(tracks), channels.properties))


def _flat_feet(skeleton: Skeleton, gait: Floats) -> Floats:
    """From ankle to toe (legs, 3), pointing ahead, and as flat as in a gait's joints or at rest."""
    rig, body = skeleton.rig, skeleton.body
    assert body
    lowest = gait[gait[:, :, 2, 2].argmin(0), np.arange(gait.shape[1])]
    rest = body.joints(rig.home @ rig.rest[body.leg_bones])
    toes = np.stack([lowest[:, 3] - lowest[:, 2], rest[:, 3] - rest[:, 2]])
    slopes = np.arctan2(-toes[..., 2], np.abs(flat(toes))).mean(1)
    # A sprinter's heel never comes down, but a rest pose need not stand at all.
    slope = slopes.min() if slopes[1] > 0 else slopes[0]
    return np.outer(length(toes[0]), (0, -np.cos(slope), -np.sin(slope)))


def _feet_under_hips(legs: Legs, pose: Floats, planted: Floats) -> None:
    """Straightens the legs of a pose, with `planted` (legs, 3) from each ankle to its toe."""
    for _ in range(3):  # A knee answers softly, and a run leaves it well bent.
        matrices = legs.pose(pose)
        joints = legs.joints(matrices)[0]
        hips, toes = joints[:, 0], joints[:, 3] - joints[:, 2]
        ankles = hips.copy()
        ankles[:, 0] = legs.sides * np.maximum(np.abs(hips[:, 0]), _NARROWEST * legs.size)
        reach = length(np.diff(joints[:, :3], axis=1)).sum(1)
        ankles[:, 2] = (hips[:, 2] - _STRAIGHT * reach).max()
        turns = quat.between(toes, planted) if np.abs(flat(planted)).all() else None
        legs.place_feet(pose, matrices, ankles[None], None if turns is None else turns[None])
