"""Turns any rig's evaluated motion into a game skeleton: one root over the deforming bones."""

from dataclasses import dataclass

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints, length
from ..clips.roots import carries
from ..ground import GroundTransform, flat
from ..rigs.bones import SAME_PLACE, Bones
from ..rigs.matrices import decompose
from ..rigs.rig import compose, rigid
from ..smoothing import blur

# Shares of the body's size.
_ABOVE = 0.08  # a node that the hips never rise this far above is part of the body
_SWAY = 0.2  # hips that stray no further from a root are not travelling

_TWIST = np.radians(30)  # hips that end no further round than they began are not turning
_SWAY_SECONDS = 0.2  # deviation of the blur that keeps the hips' sway out of the root


@dataclass(frozen=True, eq=False)
class NodeAnimation(Bones):
    """Objects and bones as one tree of nodes, in world space. An object has no length.

    At rest the bones are unposed, and the objects are as on the first frame.
    """

    posed: Floats  # (frames, nodes, 4, 4)
    weighted: Bools  # (nodes,) whether a mesh hangs on it
    roots: Bools  # (nodes,) the root bones of each armature
    hips: int  # of the main armature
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
    """The bones to export. Which they are and how they hang depends on the rig alone."""
    heads = motion.rest[motion.deforms, :3, 3]
    size = float(max(np.ptp(heads, axis=0).max(), _lengths(motion).max()))
    start, root = _root(motion, size)
    kept = motion.deforms & (motion.weighted | ~motion.roots)  # the new root replaces the rig's
    kept[motion.hips] = True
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
    return compose(*decompose(matrices)[:2])


def _yaws(matrices: Floats) -> Floats:
    return np.unwrap(quat.yaw_of(decompose(matrices)[1]))


def _ground_node(motion: NodeAnimation, size: float) -> int | None:
    """The nearest root bone or object above the hips in the tree that is under them in space."""
    heights = np.concatenate([motion.rest[None], motion.posed])[..., 2, 3]
    under = (heights[:, [motion.hips]] - heights).max(0) > _ABOVE * size
    carrying = motion.influences[motion.hips] & (motion.roots | (motion.lengths == 0))
    return max(np.flatnonzero(carrying & under).tolist(), default=None)


def _root(motion: NodeAnimation, size: float) -> tuple[Floats, Floats]:
    """Where the root rests (4, 4), and where it is on each frame (frames, 4, 4).

    It follows the rig's root bone or object. Where the hips travel away from that, or there is
    none, it goes along the ground under the hips.
    """
    frames, hips, ground = len(motion.posed), motion.hips, _ground_node(motion, size)
    top = motion.ancestry[hips].argmax()
    heading = _yaws(motion.rest[top][None])[0]
    if ground is None:
        home = motion.rest[top, :3, 3] * (1, 1, 0)
        places, yaws = np.tile(home, (frames, 1)), np.full(frames, heading)
    else:
        home = motion.rest[ground, :3, 3]
        places, yaws = motion.posed[:, ground, :3, 3], heading + _yaws(motion.deformation(ground))
    track = GroundTransform(flat(places), yaws)

    moved = motion.posed[:, hips] @ np.linalg.inv(rigid(motion.posed[0, hips]))
    under_hips = GroundTransform(flat(motion.posed[:, hips, :3, 3]), yaws[0] + _yaws(moved))
    from_hips = track.then(track.pick(0).towards(under_hips.pick(0)))
    if not carries(from_hips, under_hips, gap=_SWAY * size, drift=np.inf, twist=_TWIST):
        spread = _SWAY_SECONDS * motion.frame_rate
        track = GroundTransform(*(blur(values, spread, extend=True) for values in under_hips))
    return GroundTransform(flat(home), heading).matrix(home[2]), track.matrix(places[:, 2])


def _hierarchy(
    motion: NodeAnimation, kept: Bools, size: float
) -> tuple[list[int], list[int], dict[int, int]]:
    """The node of each bone after the root, every bone's parent, and every kept node's bone.

    The parts of a character made of several armatures share the bones that they have in common.
    """
    parent_nodes = motion.parents_among(kept).tolist()
    nodes: list[int] = []
    parents = [-1]
    bones: dict[int, int] = {}

    def same(node: int, other: int) -> bool:
        return motion.names[node] == motion.names[other] and all(
            np.allclose(matrices[..., node, :, :], matrices[..., other, :, :], 0, SAME_PLACE * size)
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

    for node in np.flatnonzero(kept).tolist():
        bone_of(node)
    return nodes, parents, bones


def _unique(names: list[str]) -> list[str]:
    used: list[str] = []
    for name in names:
        choice, count = name, 1
        while choice in used or (count > 1 and choice in names):
            count += 1
            choice = f"{name}_{count}"
        used.append(choice)
    return used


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
        channels.append(decompose(np.linalg.inv(unposed) @ posed[:, bone]))
        reached[:, bone] = unposed @ compose(*channels[-1])
    location, rotation, scale = (np.stack(each, axis=1) for each in zip(*channels, strict=True))
    return location, quat.continuous(rotation), scale
