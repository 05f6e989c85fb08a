"""Any rig's evaluated motion as game engines want it: one root, and the skin's bones below it."""

from dataclasses import dataclass

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints, cross, dot, length, unit
from ..ground import GroundTransform, flat
from ..rigs.rig import compose, rigid
from ..smoothing import blur

# Shares of the body's size.
_GROUND_LEVEL = 0.2  # a node no higher above the lowest joint stands on the ground
_SWAY = 0.2  # a trunk that strays no further from its ground node is not travelling
_SAME_PLACE = 1e-4

_TWIST = np.radians(30)  # a trunk that ends no further round than it began is not turning
_SWAY_SECONDS = 0.2  # deviation of the blur that keeps a trunk's sway out of the root
_SMALLEST_SCALE = 1e-4  # a bone scaled to nothing must still be invertible
_SCALE_NOISE = 2e-5


@dataclass(frozen=True)
class NodeAnimation:
    """Objects and bones as one tree of nodes, parents first, in world space."""

    names: list[str]
    parents: Ints  # (nodes,) -1 for none
    lengths: Floats  # (nodes,) along Y before scaling; 0 for an object
    rest: Floats  # (nodes, 4, 4) unposed, with the objects as on the first frame
    posed: Floats  # (frames, nodes, 4, 4)
    deforms: Bools  # (nodes,)
    weighted: Bools  # (nodes,) whether a mesh hangs on it
    frame_rate: float

    def deformation(self, nodes: Ints | int) -> Floats:
        """How nodes move their skin away from rest: (frames, ..., 4, 4)."""
        return self.posed[:, nodes] @ np.linalg.inv(self.rest[nodes])


@dataclass(frozen=True)
class GameSkeleton:
    """Bone 0 is the root, which rests at the origin. Parents come first."""

    names: list[str]
    parents: list[int]
    lengths: Floats  # (bones,)
    rest: Floats  # (bones, 4, 4) unscaled
    deformation: Floats  # (frames, bones, 4, 4) from rest to the world
    from_world: Floats  # (4, 4) from the rig's own rest pose in the world to this one
    bone_of_node: dict[int, int]


def game_skeleton(motion: NodeAnimation) -> GameSkeleton:
    heads = motion.posed[..., :3, 3][:, motion.deforms]
    size = float(max(np.median(length(np.ptp(heads, axis=1))), _lengths(motion).max()))
    lowest = heads[..., 2].min(axis=1, keepdims=True)
    grounded = np.median(motion.posed[..., 2, 3] - lowest, axis=0) < _GROUND_LEVEL * size

    trunk = _trunk(motion, grounded)
    above_trunk = _ancestors(motion, trunk)
    stands = [node for node in above_trunk if grounded[node]]
    start, root = _root(motion, trunk, stands[0] if stands else None, size)

    # The new root replaces the rig's own, in each of a character's armatures.
    old_roots = grounded & np.isin(motion.names, [motion.names[node] for node in stands])
    kept = motion.deforms & (motion.weighted | ~old_roots)
    kept[trunk] = True
    nodes, parents, bone_of_node = _hierarchy(motion, kept, size)
    from_world = np.linalg.inv(start)
    deformation = motion.deformation(np.array(nodes)) @ start
    return GameSkeleton(
        names=_unique(["root", *(motion.names[node] for node in nodes)]),
        parents=parents,
        lengths=np.concatenate([[size / 8], _lengths(motion)[nodes]]),
        rest=np.concatenate([np.eye(4)[None], from_world @ _unscaled(motion.rest[nodes])]),
        deformation=np.concatenate([root[:, None], deformation], axis=1),
        from_world=from_world,
        bone_of_node=bone_of_node,
    )


def _lengths(motion: NodeAnimation) -> Floats:
    return motion.lengths * length(motion.rest[:, :3, 1]) * motion.deforms


def _unscaled(matrices: Floats) -> Floats:
    return compose(*_decompose(matrices)[:2])


def _ancestors(motion: NodeAnimation, node: int) -> list[int]:
    """The nearest first."""
    parent = int(motion.parents[node])
    return [] if parent < 0 else [parent, *_ancestors(motion, parent)]


def _trunk(motion: NodeAnimation, grounded: Bools) -> int:
    """The raised deforming bone from which the most others hang."""
    parents = _kept_parents(motion, motion.deforms, _lengths(motion).max())
    load = np.zeros(len(motion.names))
    for node in parents:
        while node >= 0:
            load[node] += 1
            node = parents[node]
    raised = motion.deforms & ~grounded
    return int(np.argmax(load * raised if raised.any() else load))


def _yaws(matrices: Floats) -> Floats:
    return np.unwrap(quat.yaw_of(_decompose(matrices)[1]))


def _root(
    motion: NodeAnimation, trunk: int, stand: int | None, size: float
) -> tuple[Floats, Floats]:
    """Where the root rests (4, 4), and where it is on each frame (frames, 4, 4).

    It follows `stand`, the object or bone on the ground that carries the trunk. Where the trunk
    walks away from that, or has none, the root goes along the ground under the trunk.
    """
    frames = len(motion.posed)
    top = _ancestors(motion, trunk)[-1]
    heading = _yaws(motion.rest[top][None])[0]
    if stand is None:
        home = motion.rest[top, :3, 3] * (1, 1, 0)
        places, yaws = np.tile(home, (frames, 1)), np.full(frames, heading)
    else:
        home = motion.rest[stand, :3, 3]
        places, yaws = motion.posed[:, stand, :3, 3], heading + _yaws(motion.deformation(stand))
    track = GroundTransform(flat(places), yaws)

    moved = motion.posed[:, trunk] @ np.linalg.inv(rigid(motion.posed[0, trunk]))
    under_trunk = GroundTransform(flat(motion.posed[:, trunk, :3, 3]), yaws[0] + _yaws(moved))
    stray = track.towards(under_trunk)
    walks = np.abs(stray.position - stray.position[0]).max() > _SWAY * size
    turns = abs(stray.yaw[-1]) > _TWIST
    if walks or turns:
        spread = _SWAY_SECONDS * motion.frame_rate
        track = GroundTransform(*(blur(values, spread, extend=True) for values in under_trunk))
    return GroundTransform(flat(home), heading).matrix(home[2]), track.matrix(places[:, 2])


def _kept_parents(motion: NodeAnimation, kept: Bools, size: float) -> dict[int, int]:
    """For each kept node, the kept node to hang it from, or -1.

    A control rig hangs a limb from a helper bone. A kept bone that starts and ends where that
    helper does takes its place, so that the thigh still hangs from the pelvis.
    """
    tails = motion.rest[:, :3, 3] + motion.rest[:, :3, 1] * motion.lengths[:, None]
    ends = np.concatenate([motion.rest[:, :3, 3], tails], axis=1)
    nodes = np.flatnonzero(kept).tolist()
    parents: dict[int, int] = {}

    def hangs_from(node: int, ancestor: int) -> bool:
        while node >= 0 and node != ancestor:
            node = parents.get(node, -1)
        return node == ancestor

    parents.update({node: int(motion.parents[node]) for node in nodes})
    parents.update({node: -1 for node in nodes if parents[node] not in parents})
    for node in (node for node in nodes if parents[node] < 0):
        for above in _ancestors(motion, node):
            alike = kept & (length(ends - ends[above]) < _SAME_PLACE * size)
            choices = [above] if kept[above] else np.flatnonzero(alike).tolist()
            if free := [choice for choice in choices if not hangs_from(choice, node)]:
                parents[node] = free[0]
                break
    return parents


def _hierarchy(
    motion: NodeAnimation, kept: Bools, size: float
) -> tuple[list[int], list[int], dict[int, int]]:
    """The node of each bone after the root, every bone's parent, and every kept node's bone.

    The parts of a character made of several armatures share the bones that they have in common.
    """
    parent_nodes = _kept_parents(motion, kept, size)
    nodes: list[int] = []
    parents = [-1]
    bones: dict[int, int] = {}

    def same(node: int, other: int) -> bool:
        return motion.names[node] == motion.names[other] and all(
            np.allclose(
                matrices[..., node, :, :], matrices[..., other, :, :], 0, _SAME_PLACE * size
            )
            for matrices in (motion.rest, motion.posed)
        )

    def bone_of(node: int) -> int:
        if node >= 0 and node not in bones:
            parent = bone_of(parent_nodes[node])
            twin = next((other for other in nodes if same(node, other)), None)
            if twin is None:
                nodes.append(node)
                parents.append(parent)
            bones[node] = len(nodes) if twin is None else bones[twin]
        return bones.get(node, 0)

    for node in parent_nodes:
        bone_of(node)
    return nodes, parents, bones


def _unique(names: list[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        choice, count = name, 1
        while choice in taken or (count > 1 and choice in names):
            count += 1
            choice = f"{name}_{count}"
        taken.append(choice)
    return taken


def _decompose(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """Location, rotation and scale. Shear is dropped, but Y stays, and so does a bone's tail."""
    linear = matrices[..., :3, :3] + 1e-9 * np.eye(3)  # gives a bone scaled to nothing its axes
    y = _direction(linear[..., 1])
    z = _direction(cross(linear[..., 0], y))
    axes = np.stack([cross(y, z), y, z], axis=-1)
    scale = dot(axes.swapaxes(-1, -2), linear.swapaxes(-1, -2))
    scale[np.abs(scale) < _SMALLEST_SCALE] = _SMALLEST_SCALE
    scale[np.abs(scale - 1) < _SCALE_NOISE] = 1
    return matrices[..., :3, 3], quat.from_matrix(axes), scale


def _direction(vectors: Floats) -> Floats:
    return unit(unit(vectors))  # twice, since one pass leaves a tiny vector short


def bone_channels(parents: list[int], rest: Floats, posed: Floats) -> tuple[Floats, Floats, Floats]:
    """The location, rotation and scale (frames, bones, n) that pose bones at (frames, bones, 4, 4).

    Each bone is solved against its parent as that will really be, so lost shear does not add up.
    """
    reached = np.empty_like(posed)
    channels = []
    for bone, parent in enumerate(parents):
        unposed = rest[bone]
        if parent >= 0:
            unposed = reached[:, parent] @ np.linalg.inv(rest[parent]) @ unposed
        channels.append(_decompose(np.linalg.inv(unposed) @ posed[:, bone]))
        reached[:, bone] = unposed @ compose(*channels[-1])
    location, rotation, scale = (np.stack(each, axis=1) for each in zip(*channels, strict=True))
    return location, quat.continuous(rotation), scale
