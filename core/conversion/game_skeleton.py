"""Turns any rig's evaluated motion into a game skeleton: one root over the deforming bones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import quat
from ..arrays import Bools, Floats
from ..ground import GroundTransform, wrapped
from ..rigs.bones import SAME_PLACE
from ..rigs.matrices import decompose
from ..rigs.rig import compose
from .game_rest import game_rest
from .game_root import root_track
from .node_animation import NodeAnimation

_ASKEW = np.pi / 4  # radians; a stance or a strafe can turn the hips by less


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


def game_skeleton(motion: NodeAnimation, clips: Sequence[slice] = (slice(None),)) -> GameSkeleton:
    """The bones to export. Which they are, how they hang and how they rest depends on no clip.

    `clips` divide the motion's frames. The root's track is found for each by itself.
    """
    rest, size = game_rest(motion), motion.size
    root = np.concatenate(
        [root_track(replace(motion, posed=motion.posed[frames]), rest) for frames in clips]
    )
    kept = motion.deforms & (motion.weighted | ~motion.roots)  # the new root replaces the rig's
    kept[motion.hips] = True
    nodes, parents, bone_of_node = _hierarchy(motion, kept, size)
    from_world = np.linalg.inv(rest.root.matrix(rest.floor)) @ motion.home
    deformation = motion.deformation(np.array(nodes)) @ np.linalg.inv(from_world)
    return GameSkeleton(
        names=_unique(["root", *(motion.names[node] for node in nodes)]),
        parents=parents,
        lengths=np.concatenate([[size / 8], motion.world_lengths[nodes]]),
        rest=np.concatenate([np.eye(4)[None], from_world @ _unscaled(motion.rest[nodes])]),
        deformation=np.concatenate([root[:, None], deformation], axis=1),
        from_world=from_world,
        bone_of_node=bone_of_node,
    )


def levelled_and_facing_forward(skeleton: GameSkeleton, clips: Sequence[slice]) -> GameSkeleton:
    """All clips moved together, so that most start with the root at height 0, facing forward.

    They are turned only if most face well away, as where the object's axes are not the body's.
    """
    starts = skeleton.deformation[[frames.start for frames in clips], 0]
    height = np.sort(starts[:, 2, 3])[(len(clips) - 1) // 2]
    yaws = np.arctan2(starts[:, 1, 0], starts[:, 0, 0])
    usual = yaws[np.abs(wrapped(yaws[:, None] - yaws)).sum(1).argmin()]
    askew = abs(usual) > _ASKEW and np.median(np.abs(wrapped(yaws - usual))) < _ASKEW
    move = GroundTransform(np.array(0j), np.array(-usual if askew else 0.0)).matrix(-height)
    return replace(skeleton, deformation=move @ skeleton.deformation)


def _unscaled(matrices: Floats) -> Floats:
    return compose(*decompose(matrices)[:2])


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
