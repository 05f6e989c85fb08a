"""Turns sampled poses into a `NodeAnimation`, and finds how each mesh hangs on it."""

from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Bools, Floats
from ...core.conversion.game_rest import upright
from ...core.conversion.node_animation import NodeAnimation
from ...core.errors import MotionMatchingError
from ...core.ground import GroundTransform
from ...core.rigs.root_bones import find_hips, find_root_bones
from ..rigs.reading import read_bones
from .contents import ExportInput, Node
from .sampling import Poses


@dataclass(frozen=True)
class Skin:
    mesh: Object
    placement: Floats  # (4, 4) to the world, with the rig in its rest pose
    groups: dict[str, int]  # vertex group to node
    rigid_node: int | None  # what carries a mesh that is not skinned


def motion_and_skins(
    source: ExportInput, poses: Poses, rate: float, baked: GroundTransform | None = None
) -> tuple[NodeAnimation, list[Skin]]:
    """The poses as an animation of `rate` frames a second, and the meshes that it moves."""
    nodes, index, placements = list(source.parents), source.index, poses.meshes
    groups = {
        mesh: {name: index[owner, name] for name in ([bone] if bone else _skin_groups(mesh, owner))}
        for mesh, (owner, bone) in source.meshes.items()
    }
    weighted = np.isin(range(len(nodes)), [n for each in groups.values() for n in each.values()])
    deforming = _deforming(source.objects)
    deforms = weighted | [node in deforming for node in nodes]
    if not deforms.any():
        raise MotionMatchingError(
            f'"{source.objects[0].name}" has no deforming bones. Turn on Deform for its body.'
        )

    motion = _node_animation(source, poses.nodes, deforms, weighted, rate, baked)
    skins = []
    for mesh, (owner, bone) in source.meshes.items():
        if bone:
            unpose = np.linalg.pinv(motion.deformation(index[owner, bone])[0])
            skins.append(Skin(mesh, unpose @ placements[mesh], {}, index[owner, bone]))
        else:
            skins.append(Skin(mesh, placements[mesh], groups[mesh], None))
    return motion, skins


def _skin_groups(mesh: Object, armature: Any) -> set[str]:
    """The deforming bones that move at least one vertex."""
    data: Any = mesh.data
    used = {each.group for vertex in data.vertices for each in vertex.groups if each.weight > 0}
    names = {group.name for group in mesh.vertex_groups if group.index in used}
    if any(modifier.type == "MIRROR" for modifier in mesh.modifiers):
        names |= set(map(bpy.utils.flip_name, names))
    return names & {bone.name for bone in armature.data.bones if bone.use_deform}


def _deforming(objects: list[Object]) -> set[Node]:
    """The bones marked Deform, less loose constraint targets: controls that nobody unmarked."""
    bones = [(each, bone) for each in objects if each.pose for bone in each.pose.bones]
    targets = {
        (getattr(constraint, f"{kind}target", None), getattr(constraint, f"{kind}subtarget", ""))
        for _, bone in bones
        for constraint in bone.constraints
        for kind in ("", "pole_")
    }
    return {
        (owner, bone.name)
        for owner, bone in bones
        if bone.bone.use_deform
        and ((owner, bone.name) not in targets or bone.children or bone.bone.use_connect)
    }


def _node_animation(
    source: ExportInput,
    posed: Floats,
    deforms: Bools,
    weighted: Bools,
    rate: float,
    baked: GroundTransform | None,
) -> NodeAnimation:
    parents, index = source.parents, source.index
    rest, lengths, roots = posed[0].astype(float), np.zeros(len(index)), np.zeros(len(index), bool)
    targets: list[tuple[int, ...]] = [()] * len(index)
    found = []  # for each armature: its number of deforming bones, its node, hips and home
    for armature in (each for each in source.objects if each.pose and each.pose.bones):
        world = posed[0, index[armature, ""]]
        bones = read_bones(armature, world)
        nodes = np.array([index[armature, name] for name in bones.names])
        bones = replace(bones, deforms=deforms[nodes])
        home = upright(bones, posed[:, index[armature, ""]])
        home[:3, 3] = -home[:3, :3] @ world[:3, 3]
        bones = replace(bones, home=home @ world)
        rest[nodes], lengths[nodes] = world @ bones.rest, bones.lengths
        for node, followed in zip(nodes, bones.targets, strict=True):
            targets[node] = tuple(nodes[list(followed)])
        roots[nodes[find_root_bones(bones)]] = True
        found.append((bones.deforms.sum(), index[armature, ""], nodes[find_hips(bones)], home))
    _, main, hips, home = max(found, key=lambda each: each[0])
    return NodeAnimation(
        names=tuple(name or owner.name for owner, name in parents),
        parents=np.array([index[parent] if parent else -1 for parent in parents.values()]),
        rest=rest,
        lengths=lengths,
        deforms=deforms,
        targets=tuple(targets),
        home=home,
        posed=posed,
        weighted=weighted,
        roots=roots,
        armature=main,
        hips=int(hips),
        frame_rate=rate,
        baked=baked,
    )
