"""What an export reads: the character's objects and their evaluated motion."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Bools, Floats
from ...core.conversion.game_rest import upright
from ...core.conversion.node_animation import NodeAnimation
from ...core.errors import MotionMatchingError
from ...core.ground import GroundTransform
from ...core.jobs import Job, Progress
from ...core.rigs.root_bones import find_hips, find_root_bones
from ..character import check_linked
from ..rigs.reading import ordered_bones, read_bones
from ..scratch import scratch_scene, set_for_now
from ..transforms import read_matrices

_FRAMES_PER_REPORT = 20

# An object, with the name of one of its bones or with "" for itself.
Node = tuple[Object, str]


@dataclass(frozen=True)
class ExportInput:
    scene: Scene
    objects: list[Object]  # from the anchor down to the armatures, parents first
    meshes: dict[Object, Node]  # to the armature that skins it, or the bone that it hangs on

    @cached_property
    def parents(self) -> dict[Node, Node | None]:
        """Every object and bone with its parent, parents first."""
        nodes: dict[Node, Node | None] = {}
        for each in self.objects:
            holder: Any = (each.parent, each.parent_bone if each.parent_type == "BONE" else "")
            nodes[each, ""] = holder if holder in nodes else None
            for bone in ordered_bones(each) if each.pose else ():
                nodes[each, bone.name] = (each, bone.parent.name if bone.parent else "")
        return nodes

    @cached_property
    def index(self) -> dict[Node, int]:
        return {node: place for place, node in enumerate(self.parents)}


class Poses(NamedTuple):
    """World matrices."""

    nodes: Floats  # (frames, nodes, 4, 4)
    meshes: dict[Object, Floats]  # (4, 4) on the first frame


@dataclass(frozen=True)
class Skin:
    mesh: Object
    placement: Floats  # (4, 4) to the world, with the rig in its rest pose
    groups: dict[str, int]  # vertex group to node
    rigid_node: int | None  # what carries a mesh that is not skinned


def find_export_input(anchor: Object) -> ExportInput:
    if not isinstance(anchor, Object) or not anchor.users_scene:
        raise MotionMatchingError("There is nothing to export. Choose a character in a scene.")
    scenes = anchor.users_scene
    scene = next((each for each in scenes if each == bpy.context.scene), scenes[0])
    check_linked(anchor)
    objects = _down_to_armatures(anchor)
    if not objects:
        raise MotionMatchingError(
            f'"{anchor.name}" has no armature. Choose an armature or a parent of one.'
        )
    meshes = {
        mesh: node
        for mesh in scene.objects
        if mesh.type == "MESH" and not mesh.hide_render and (node := _holder(mesh, objects))
    }
    for each in (*objects, *meshes):
        check_linked(each)
        if each.mode == "EDIT":
            raise MotionMatchingError(f'"{each.name}" is in Edit Mode. Leave it, then export.')
        if getattr(each.data, "pose_position", None) == "REST":
            raise MotionMatchingError(f'"{each.name}" is in Rest Position. Choose Pose Position.')
    return ExportInput(scene, objects, meshes)


def _down_to_armatures(top: Object) -> list[Object]:
    below = [each for child in top.children for each in _down_to_armatures(child)]
    return [top, *below] if below or top.type == "ARMATURE" else []


def _holder(mesh: Object, objects: list[Object]) -> Node | None:
    for modifier in mesh.modifiers:
        if isinstance(modifier, bpy.types.ArmatureModifier) and modifier.object in objects:
            return modifier.object, ""
    child = mesh
    while parent := child.parent:
        if parent in objects and parent.pose:
            if child.parent_type == "ARMATURE" and child == mesh:
                return parent, ""
            if child.parent_type == "BONE" and child.parent_bone in parent.pose.bones:
                return parent, child.parent_bone
        child = parent
    return None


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


def _read_matrices(evaluated: Any) -> Floats:
    """An object's world matrix, and then its bones' in their own order."""
    bones = read_matrices(evaluated.pose.bones, "matrix") if evaluated.pose else ()
    return np.array(evaluated.matrix_world) @ np.array([np.eye(4), *bones])


def evaluate(source: ExportInput, frames: range, name: str) -> Job[Poses]:
    """The character as Blender shows it on some frames. `name` is for the progress text.

    A scene of its own evaluates hidden rigs too, and leaves the user's frame and pose alone.
    """
    read = [
        (each, name)
        for each in source.objects
        for name in ("", *(each.pose.bones.keys() if each.pose else ()))
    ]
    nodes = list(source.parents)
    places = {node: index for index, node in enumerate(read)}
    with ExitStack() as cleanup:
        scene = scratch_scene(cleanup, source.scene)
        for each in (*source.objects, *source.meshes):
            scene.collection.objects.link(each)
            if each.hide_viewport:
                set_for_now(cleanup, each, "hide_viewport", False)
        scene.frame_set(frames[0])
        graph: Any = scene.view_layers[0].depsgraph
        meshes = {mesh: np.array(mesh.evaluated_get(graph).matrix_world) for mesh in source.meshes}
        for mesh in source.meshes:  # skinning them on every frame would only cost time
            scene.collection.objects.unlink(mesh)
        posed = np.empty((len(frames), len(nodes), 4, 4))
        order = [places[node] for node in nodes]
        for index, frame in enumerate(frames):
            if index % _FRAMES_PER_REPORT == 0:
                yield Progress(index / len(frames), f"Reading {name}")
            scene.frame_set(frame)
            matrices = [_read_matrices(each.evaluated_get(graph)) for each in source.objects]
            posed[index] = np.concatenate(matrices)[order]
    _check(nodes, frames, posed)
    return Poses(posed, meshes)


def _check(nodes: list[Node], frames: range, posed: Floats) -> None:
    for frame, node in np.argwhere(~np.isfinite(posed).all(axis=(2, 3)))[:1]:
        owner, bone = nodes[node]
        raise MotionMatchingError(
            f'"{bone or owner.name}" has no finite pose on frame {frames[frame]}. Repair its keys.'
        )
    for (owner, bone), matrices in zip(nodes, posed.swapaxes(0, 1), strict=True):
        if not bone and (np.linalg.matrix_rank(matrices[:, :3, :3]) < 3).any():
            raise MotionMatchingError(f'"{owner.name}" has a scale of zero. Give it a size.')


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
