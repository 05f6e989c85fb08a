"""The exported root's motion: on the floor, under the body, and facing as the body does."""

import numpy as np

from .. import quat
from ..arrays import Floats, length
from ..clips.roots import SWAY, carries, smoothed_root, stays
from ..ground import (
    FORWARD,
    GroundTransform,
    flat,
    raised,
    to_character,
    turn,
    wrapped,
    yaw_towards,
)
from ..rigs.matrices import decompose
from ..rigs.rig import rigid
from ..smoothing import blur
from .game_rest import SOLE, GameRest
from .node_animation import NodeAnimation

# Shares of the body's size.
_SWAY = 0.2  # hips that stray no further from a root are not travelling
_AWAY = 0.5  # a body that starts further from a root does not stand on it
_SEAM = 0.02  # a cycle's last pose is this near to its first
_LEG = 0.5  # a leg's length

_TWIST = np.radians(30)  # hips that end no further round than they began are not turning
_CROOKED = np.radians(12)  # travel this near to a root's axis is meant to be along it
_ASKEW = np.radians(75)  # hips may be turned this far from an object that faces the body's way


def root_track(motion: NodeAnimation, rest: GameRest) -> Floats:
    """The root's world matrices (frames, 4, 4).

    It follows the rig's root bone or object. Where the hips travel away from that, or there is
    none, it goes along the ground under the hips.
    """
    lowest = motion.posed[:, motion.body, 2, 3].min(1)
    under_hips, size = _under_hips(motion, rest), motion.size
    node, heights = _ground(motion, rest, lowest)
    if node is not None:
        track = _track_of(motion, rest, node, under_hips.yaw)
        start = track.pick(0).towards(under_hips.pick(0))
        carried = carries(
            track.then(start), under_hips, gap=_SWAY * size, drift=np.inf, twist=_TWIST
        )
        if carried and abs(start.position) < _AWAY * size:
            return track.matrix(heights)
    rate, leg, cycle = motion.frame_rate, _LEG * size, _is_cycle(motion, under_hips)
    if cycle or stays(under_hips, leg):
        track = smoothed_root(under_hips, np.zeros(len(lowest), bool), rate, leg, cycle)
    else:
        track = GroundTransform(*(blur(values, SWAY * rate, extend=True) for values in under_hips))
    return _squared(track, leg).matrix(heights)


def _squared(track: GroundTransform, leg: float) -> GroundTransform:
    """Hips are seldom quite square to a walk. A root that is nearly so is turned the rest."""
    travel = track.pick(slice(-1)).towards(track.pick(slice(1, None))).position.sum()
    off = wrapped(4 * np.angle(travel)) / 4
    return track._replace(yaw=track.yaw + off * (abs(travel) > leg and abs(off) < _CROOKED))


def _headings(motion: NodeAnimation, node: int, forward: complex) -> Floats:
    """The yaw on each frame of a direction at home, as a node turns it."""
    moved = rigid(motion.posed[:, node]) @ np.linalg.inv(motion.home @ rigid(motion.rest[node]))
    # The way to the left stays level when a body bends over or lies down.
    left = flat(moved[0, :3, :3] @ raised(np.array(1j * forward)))
    since = moved @ np.linalg.inv(moved[0])
    return yaw_towards(-1j * left) + np.unwrap(quat.yaw_of(decompose(since)[1]))


def _under_hips(motion: NodeAnimation, rest: GameRest) -> GroundTransform:
    """Where the root would be if it kept its place under the hips."""
    hips = GroundTransform(flat(motion.heads[motion.hips]), yaw_towards(rest.forward))
    posed = GroundTransform(
        flat(motion.posed[:, motion.hips, :3, 3]), _headings(motion, motion.hips, rest.forward)
    )
    return posed.then(GroundTransform(hips.towards(rest.root).position, np.array(0.0)))


def _ground(motion: NodeAnimation, rest: GameRest, lowest: Floats) -> tuple[int | None, Floats]:
    """The nearest root bone or object above the hips that is a root, and the floor's heights."""
    above = motion.influences[motion.hips] & (motion.roots | (motion.lengths == 0))
    nodes, sole = np.flatnonzero(above)[::-1].tolist(), SOLE * motion.size
    for node in nodes:
        heights = motion.posed[:, node, 2, 3]
        if rest.on_floor and motion.ancestry[node, motion.armature]:
            heights = heights + rest.floor - motion.heads[node, 2]
        if (rest.on_floor and motion.roots[node]) or np.median(lowest - heights) > -sole:
            return node, heights
    # All of them ride at the hips, so only the feet show the floor.
    heights = motion.posed[:, nodes[0], 2, 3] * bool(motion.baked)
    heights += np.percentile(lowest - heights, 10)
    return nodes[0] if motion.baked else None, heights - heights[0] * (abs(heights[0]) < 2 * sole)


def _track_of(motion: NodeAnimation, rest: GameRest, node: int, body: Floats) -> GroundTransform:
    """A root bone's or object's track, turned to the `body`'s yaws unless it was rigged to them."""
    places = flat(motion.posed[:, node, :3, 3])
    yaws = _headings(motion, node, complex(FORWARD * turn(rest.root.yaw)))
    askew = np.angle(turn(body - yaws).mean())
    if motion.baked and np.abs(motion.baked.position - places[[0, -1]]).max() < _SEAM * motion.size:
        askew = motion.baked.yaw[0] - yaws[0]  # It is still where it was baked.
    elif rest.on_floor and rest.centred and (motion.roots[node] or abs(askew) < _ASKEW):
        askew = 0
    return GroundTransform(places, yaws + askew)


def _is_cycle(motion: NodeAnimation, under_hips: GroundTransform) -> bool:
    """Whether the motion ends in the pose that it began in, and is under way in both."""
    joints = motion.posed[[0, -1]][..., :3, 3]
    ends = to_character(joints[:, motion.body], under_hips.pick([0, -1]))
    speeds = np.abs(np.diff(under_hips.position))
    closed = length(ends[0] - ends[1]).max() < _SEAM * motion.size
    return bool(closed and speeds[[0, -1]].min() > speeds.mean() / 2)
