"""Finds where a leg without a foot bone ends: at its skin, or at a tail that was modelled.

Importers make tails up, so a tail counts only where the rest of the rig bears it out.
"""

import numpy as np

from ..arrays import Bools, Floats, length
from .rig import Rig, transform
from .skin import Skin

JOINED = 0.03  # of the rig's size, between a tail and a head that make one joint
_RAISED = 0.08  # of the rig's size: a bone whose head is lower needs no end to stand on
_LONGEST = 2.5  # times the segment above: the longest last segment of a leg


def last_bones(rig: Rig, heights: Floats) -> Bools:
    """The bones below which no other takes the limb farther down. `heights` are the heads'."""
    below = np.where(rig.ancestry.T & rig.visible, heights, np.inf).min(1)
    return rig.visible & (below > heights - JOINED * rig.size)


def find_ends(
    rig: Rig, skin: Skin | None, poses: Floats, rest: Floats, feet: tuple[str, ...]
) -> tuple[Floats, Bools]:
    """Each bone's end (bones, 3) in its own axes, and whether a leg may stand on it.

    `poses` (frames, bones, 4, 4) are from the clips. `rest` (bones, 4, 4) stands on the floor if
    the rig was modelled so. By choosing a bone among the `feet`, the user vouches for its tail.
    """
    ends = np.outer(rig.lengths, (0, 1, 0))
    heads, tails = rig.ends(rest)[..., 2]
    last = last_bones(rig, np.median(poses[..., 2, 3], axis=0))
    last &= rig.ancestry[rig.visible].sum(0) < max(2, rig.visible.sum() / 4)
    on_floor = (heads > _RAISED * rig.size) & (np.abs(tails - 0.1 * heads) < 0.25 * heads)
    stands = last & (may_be_modelled(rig, rest) | np.isin(rig.names, feet))
    stands &= on_floor | _is_shin(rig, poses) & (np.abs(heads) > _RAISED * rig.size)
    if skin is None:
        return ends, stands

    heights = skin.heights(rest)
    soles, floor = heights.min(1), heights.min()
    reaches = last & (heads - floor > _RAISED * rig.size) & (soles - floor < 0.25 * (heads - floor))
    for bone in np.flatnonzero(reaches):
        drop = heads[bone] - soles[bone]
        sole = skin.points[bone, heights[bone] < soles[bone] + 0.1 * drop].mean(0)
        if not stands[bone] or length(rest[bone, :3, :3] @ (sole - ends[bone])) > 0.35 * drop:
            ends[bone] = sole
    return ends, reaches


def may_be_modelled(rig: Rig, rest: Floats) -> Bools:
    """The bones whose length suits the segment above, in a rig whose tails meet their children."""
    heads, tails = rig.ends(rest)
    children = np.flatnonzero(rig.visible & (rig.parents >= 0) & rig.visible[rig.parents])
    parents = rig.parents[children]
    links = np.full(len(heads), np.inf)
    links[children] = length(heads[children] - heads[parents])
    only = (np.bincount(parents, minlength=len(heads))[parents] == 1) & (rig.parents[parents] >= 0)
    meet = length(heads[children] - tails[parents])[only] < JOINED * rig.size
    # A leg of one bone has no segment above it, only the trunk.
    links[rig.ancestry[rig.visible].sum(0)[rig.parents] > rig.visible.sum() / 2] = np.inf
    return (length(tails - heads) < _LONGEST * links) & (2 * meet.sum() >= len(meet))


def _is_shin(rig: Rig, poses: Floats) -> Bools:
    """The lowest bones in the clips, where they hang from a thigh alone and point downwards."""
    heads, tails = np.median(rig.ends(poses)[..., 2], axis=1)
    thigh, shin = heads[rig.parents] - heads, heads - tails
    hangs = np.where(rig.ancestry & rig.visible, heads, -np.inf).max(1) - heads
    lowest = heads < heads[rig.visible & (rig.parents >= 0)].min(initial=np.inf) + 0.3 * thigh
    return lowest & (hangs < 1.5 * thigh) & (np.abs(shin - thigh) < 0.5 * thigh)


def end_points(matrices: Floats, ends: Floats) -> Floats:
    """All heads and then all ends, (..., 2 * bones, 3), from matrices (..., bones, 4, 4)."""
    return np.concatenate([matrices[..., :3, 3], transform(matrices, ends)], axis=-2)
