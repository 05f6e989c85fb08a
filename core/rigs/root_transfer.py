"""Moves travel between the object, the root bones and the hips, keeping the world pose."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from .body import Body
from .carriers import carry, find_carriers, place_carriers
from .rig import Channels, Evaluate, Rig
from .root_bones import find_root_bones, find_trunk

_UNMOVED = 1e-6  # of a channel, or of a matrix's entry


def find_roots(rig: Rig, body: Body) -> Bools:
    """(controls,) the root bones that can be posed freely, since a control under them can move
    the body back, and the unkeyed parentless bones that carry no control."""
    controls = rig.controls
    movable = find_trunk(rig, body)[controls] & rig.keyed & rig.location_axes[controls].any((1, 2))
    above = rig.influences[np.ix_(controls, controls)] & ~np.eye(len(controls), dtype=bool)
    roots = np.isin(controls, find_root_bones(rig, body)) & above[movable].any(0)
    return roots | ((rig.parents[controls] < 0) & ~rig.keyed & ~above[rig.keyed].any(0))


def carried(
    rig: Rig, evaluate: Evaluate, channels: Channels, usable: Bools, move: Floats
) -> Channels:
    """The channels after the topmost usable controls make a move (frames, 4, 4) in
    armature space."""
    carriers = find_carriers(rig, evaluate, channels.pick(slice(1)), usable)
    if not len(carriers.controls):
        return channels
    return carry(rig, channels, carriers, evaluate(channels, rig.controls[carriers.controls]), move)


def transfer_travel(
    rig: Rig,
    evaluate: Evaluate,
    channels: Channels,
    roots: Bools,
    root_poses: Channels,
    move: Floats,
) -> Channels:
    """The channels after the body makes a move (frames, 4, 4) in armature space, while the `roots`
    (controls,) take their channels from `root_poses`."""
    result = Channels(*(np.array(values, float) for values in channels))
    change = np.abs(move - np.eye(4)).max((1, 2))
    for values, posed in zip(result[:3], root_poses[:3], strict=True):
        change += np.abs(values - posed)[:, roots].sum((1, 2))
        values[:, roots] = posed[:, roots]
    frames: Ints = np.flatnonzero(change > _UNMOVED)
    if not len(frames):
        return result
    # A control rig's own mechanism must be left to follow the controls that an animator keys.
    usable = ~roots & (rig.keyed | rig.plain[rig.controls])
    carriers = find_carriers(rig, evaluate, channels.pick(slice(1)), usable)
    bones, moved = rig.controls[carriers.controls], result.pick(frames)
    wanted = move[frames, None] @ evaluate(channels.pick(frames), bones)
    moved = place_carriers(rig, moved, carriers, evaluate(moved, bones), wanted)
    for values, changed in zip(result, moved, strict=True):
        values[frames] = changed
    return result
