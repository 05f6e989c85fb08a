"""Moves a whole posed character by changing the controls that carry it.

A carrier is a control that inherits the character's travel from no other. On a plain rig that is
one bone; on a control rig it is the torso, the IK feet and more.
"""

from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints, dot, length
from ..ground import GroundTransform
from .rig import Channels, Evaluate, Rig

_CLOSE = 1e-3  # of the probe's move, or radians


class Carriers(NamedTuple):
    controls: Ints
    travels: Bools  # False where only the rotation is not inherited, as on a hinged head


def find_carriers(rig: Rig, evaluate: Evaluate, pose: Channels, usable: Bools) -> Carriers:
    """Which usable controls must change to move a one-frame pose. Found by trying, since
    constraints and switch properties decide what follows what."""
    above = rig.influences[np.ix_(rig.controls, rig.controls)] & ~np.eye(len(usable), dtype=bool)
    above &= ~above.T
    if rig.plain.all():
        topmost = np.flatnonzero(usable & ~(above & usable).any(1))
        return Carriers(topmost, np.ones(len(topmost), bool))
    trial = GroundTransform(np.array(0.6 + 0.8j) * rig.size, np.array(0.7)).matrix()
    move = np.linalg.inv(rig.home) @ trial @ rig.home
    start = evaluate(pose, rig.controls)
    wanted = move @ start
    reach = _CLOSE * length(move[:3, 3])
    carriers = Carriers(np.zeros(0, int), np.zeros(0, bool))
    untried, now = usable.copy(), start

    def same(a: Floats, b: Floats) -> tuple[Bools, Bools]:
        turns = quat.from_matrix(a[0, :, :3, :3]), quat.from_matrix(b[0, :, :3, :3])
        return length((a - b)[0, :, :3, 3]) < reach, quat.angle_between(*turns) < _CLOSE

    while True:
        (arrived, turned), (stayed, unturned) = same(now, wanted), same(now, start)
        behind = untried & ~turned & unturned & (stayed | arrived)
        chosen = np.flatnonzero(behind & ~(above & behind).any(1))
        if not len(chosen):
            return carriers
        untried[chosen] = False
        carriers = Carriers(
            np.concatenate([carriers.controls, chosen]),
            np.concatenate([carriers.travels, ~arrived[chosen]]),
        )
        moved = carry(rig, pose, carriers, start[:, carriers.controls], move[None])
        now = evaluate(moved, rig.controls)


def carry(
    rig: Rig, channels: Channels, carriers: Carriers, matrices: Floats, move: Floats
) -> Channels:
    """The channels after a move (frames, 4, 4) in armature space.

    `matrices` (frames, carriers, 4, 4) are the carriers as those channels pose them.
    """
    return place_carriers(rig, channels, carriers, matrices, move[:, None] @ matrices)


def place_carriers(
    rig: Rig, channels: Channels, carriers: Carriers, matrices: Floats, wanted: Floats
) -> Channels:
    """The channels that take the carriers from `matrices` to `wanted` (frames, carriers, 4, 4)."""
    controls = carriers.controls
    bases = rig.bases(channels, controls)
    moved = bases @ np.linalg.solve(matrices, wanted)
    location, rotation = np.array(channels.location), np.array(channels.rotation)
    scale, old_scale = channels.scale, channels.scale[:, controls]
    linear = moved[..., :3, :3] * np.sign(old_scale)[..., None, :]
    rotation[:, controls] = quat.continuous(quat.from_matrix(linear))
    stretched = length(linear.swapaxes(-1, -2)) * np.sign(old_scale)
    if (resized := np.abs(stretched / old_scale - 1) > 1e-4).any():
        scale = np.array(scale)
        scale[:, controls] = np.where(resized, stretched, old_scale)
    axes = rig.location_axes[rig.controls[controls]].swapaxes(-1, -2)
    shift = dot(axes, (moved - bases)[..., None, :3, 3])
    location[:, controls] += shift * carriers.travels[:, None]
    return Channels(location, rotation, scale, channels.properties)
