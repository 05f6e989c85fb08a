"""Fills in the bones of a pose that only follow others."""

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints
from ..rigs.bones import Bones
from ..rigs.matrices import relative
from ..rigs.rig import compose, transform
from ..rigs.root_bones import find_root_bones


def with_followers(bones: Bones, wanted: Floats, posed: Bools, connected: Bools) -> Floats:
    """Poses (frames, bones, 4, 4) in which each bone that is not `posed` rests on its parent.

    A connected bone cannot leave its parent, so the bone above it carries its travel.
    """
    poses, rest = wanted.astype(float), relative(bones.rest, bones.parents)
    placed = posed.copy()
    for bone, carrier in _travel_carriers(bones, posed, connected).items():
        poses[:, carrier] = bones.rest[carrier]
        poses[:, carrier, :3, 3] += wanted[:, bone, :3, 3] - bones.rest[bone, :3, 3]
        placed[carrier] = True
    for bone in np.flatnonzero(~placed):
        parent = bones.parents[bone]
        poses[:, bone] = poses[:, parent] @ rest[bone] if parent >= 0 else rest[bone]
    return poses


def _travel_carriers(bones: Bones, posed: Bools, connected: Bools) -> dict[int, int]:
    """For each topmost posed bone that is connected, the nearest ancestor that can move.

    A root bone does not count as the topmost, since hips that are joined to it must still bob.
    """
    body = posed & ~np.isin(np.arange(len(posed)), find_root_bones(bones))
    topmost = body & ((bones.ancestry & body).sum(1) == 1)
    return {
        int(bone): int(np.flatnonzero(bones.ancestry[bone] & ~connected)[-1])
        for bone in np.flatnonzero(topmost & connected)
    }


def posed_parents(parents: Ints, posed: Bools) -> Ints:
    """Each bone's nearest posed ancestor, or -1."""
    nearest = parents.copy()
    while (skipped := (nearest >= 0) & ~posed[nearest]).any():
        nearest[skipped] = parents[nearest[skipped]]
    return nearest


def ground_travel(bones: Bones, wanted: Floats, pelvis: int) -> Floats:
    """Armature-space moves (frames, 4, 4) that keep a root bone under the pelvis and turn it."""
    away = np.linalg.inv(bones.home)
    moves = bones.home @ wanted[:, pelvis] @ np.linalg.inv(bones.rest[pelvis]) @ away
    turn = quat.about_z(quat.yaw_of(quat.from_matrix(moves[:, :3, :3])))
    start = transform(bones.home, bones.rest[pelvis, :3, 3])
    step = (transform(moves, start) - quat.rotate(turn, start)) * (1, 1, 0)
    return away @ compose(step, turn) @ bones.home
