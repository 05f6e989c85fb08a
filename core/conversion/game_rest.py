"""Finds up, forward and the floor in a rig's rest pose, so that no clip changes its export."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, length, unit
from ..ground import FORWARD, GroundTransform, flat, wrapped, yaw_towards
from ..rigs import names
from ..rigs.bones import Bones
from ..rigs.rig import handedness, rigid
from .node_animation import NodeAnimation

# Shares of the body's size.
SOLE = 0.05  # a joint may be this far under the floor
_APART = 0.01  # two joints that are nearer give no direction
_FOOT = 0.12  # a foot's joints are no higher than this above the lowest
_TOE = 0.025  # a foot is longer than this
_BESIDE = 0.2  # a root lies no further outside the body, seen from above

_SQUARE = 0.45  # radians within which a facing is taken to be along an axis
_ALONG = np.cos(_SQUARE)
_LEFT = {"l", "left", "左"}


class GameRest(NamedTuple):
    """Where the exported root rests, in the space of `NodeAnimation.home`."""

    root: GroundTransform
    floor: float
    forward: complex  # the way that the hips face, which the root's yaw may round to an axis
    on_floor: bool  # a root bone or the armature's origin marks the floor
    centred: bool  # and lies under the body


def upright(bones: Bones, worlds: Floats) -> Floats:
    """The rotation (4, 4) that takes an armature from its first frame to having an axis up.

    `worlds` (frames, 4, 4) places the armature. Where that object is the hips, every clip tilts
    it differently, so there two feet tell which axis is up.
    """
    axes = rigid(worlds)[:, :3, :3]
    up = axes[:, 2].mean(0)
    heads = bones.rest[:, :3, 3] * handedness(worlds[0, :3, :3])[0, 0]
    feet = np.flatnonzero([names.is_foot(name) for name in bones.names] & bones.visible)
    feet = feet[bones.ancestry[np.ix_(feet, feet)].sum(1) == 1]
    if len(feet) == 2:
        middle = heads[feet].mean(0)
        if length(middle) > length(heads[feet[0]] - heads[feet[1]]) and _hangs(bones, feet):
            up = -middle
    nearest = int(np.abs(up).argmax())
    z = np.eye(3)[nearest] * np.sign(up[nearest])
    x = np.eye(3)[int(nearest == 0)]
    matrix = np.eye(4)
    matrix[:3, :3] = np.array([x, np.cross(z, x), z]) @ axes[0].T
    return matrix


def _hangs(bones: Bones, feet: Ints) -> bool:
    """Whether the legs hang from the armature's origin: a hip is much nearer to it than a foot."""
    reach = length(bones.rest[:, :3, 3])
    limb = bones.ancestry[feet[0]] & ~bones.ancestry[feet[1]] & bones.visible
    return bool(reach[limb].min() < 0.5 * reach[feet[0]] and limb.sum() > 2)


def game_rest(motion: NodeAnimation) -> GameRest:
    heads, size, body = motion.heads, motion.size, motion.heads[motion.body]
    roots = np.flatnonzero(motion.roots & motion.influences[motion.hips])
    marks = heads[[*roots[::-1], motion.armature]]
    lowest = body[:, 2].min()
    under = marks[marks[:, 2] < lowest + SOLE * size, 2]
    floor = under[np.argmax(under > under.max() - SOLE * size)] if len(under) else lowest
    outside = np.maximum(body.min(0) - marks[0], marks[0] - body.max(0))[:2].max()
    centred = bool(outside < _BESIDE * size)

    forward = _forward(motion)
    yaw = float(yaw_towards(forward))
    square = round(yaw / (np.pi / 2)) * np.pi / 2
    yaw = square if abs(wrapped(yaw - square)) < _SQUARE else yaw
    place = flat(marks[0] if centred else heads[motion.hips])
    root = GroundTransform(np.array(place), np.array(yaw))
    return GameRest(root, float(floor), forward, bool(len(under)), centred)


def _forward(motion: NodeAnimation) -> complex:
    """Square to the hip joints. Some rigs have misnamed sides, so toes or knees overrule.

    They never overrule names by which the rig faces -Y, as most rigs do.
    """
    heads, toes, rights = motion.heads, _forward_by_toes(motion), _pairs(motion)
    # The lowest first. A loose control can lie as low as a foot, but is no limb.
    lefts = np.array([node for node in rights if motion.parents[node] in rights], int)
    lefts = lefts[np.argsort(heads[lefts, 2], kind="stable")]
    across = {left: complex(flat(heads[left] - heads[right])) for left, right in rights.items()}
    leg = [
        node
        for node in np.flatnonzero(motion.ancestry[lefts[:1]].any(0)).tolist()
        if abs(across.get(node, 0)) > _APART * motion.size
    ]
    if not leg:
        return toes or FORWARD
    named = FORWARD * across[leg[0]] / abs(across[leg[0]])
    named *= handedness(motion.rest[motion.armature, :3, :3]).item()
    usual = (named / FORWARD).real
    if toes:
        return -named if (toes / named).real < -_ALONG and usual < _ALONG else named
    # An elbow or a bird's heel points backwards, so a knee counts only if it points the usual way.
    low = lefts[heads[lefts, 2] < heads[leg[-1], 2] + _FOOT * motion.size]
    if len(leg) == 3 and motion.ancestry[low, leg[0]].all() and usual < -_ALONG:
        hip, knee, ankle = flat(heads[leg])
        return -named if ((2 * knee - hip - ankle) / named).real < 0 else named
    return named


def _pairs(motion: NodeAnimation) -> dict[int, int]:
    """Each bone that is named as a left one, to its right twin."""
    nodes = {motion.names[node]: node for node in np.flatnonzero(motion.body).tolist()}
    return {
        node: nodes[other]
        for name, node in nodes.items()
        if (other := names.on_other_side(name)) != name and other in nodes
        if any(word in _LEFT or word.startswith("left") for word in names.words(name))
    }


def _forward_by_toes(motion: NodeAnimation) -> complex:
    """The way from the joints near the floor to their children, if they agree on one."""
    heads = motion.heads
    low = motion.body & (heads[:, 2] < heads[motion.body, 2].min() + _FOOT * motion.size)
    toes = np.flatnonzero(low & low[motion.parents] & ~motion.ancestry[motion.hips])
    steps = (heads[toes] - heads[motion.parents[toes]]) * (1, 1, 0)
    steps = steps[length(steps) > _TOE * motion.size]
    way = complex(flat(unit(steps).mean(0))) if len(steps) else 0j
    return way / abs(way) if abs(way) > np.cos(2 * _SQUARE) else 0j
