"""Temporary copies of the character's meshes, skinned to the exported armature."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.conversion.game_skeleton import GameSkeleton
from ..scratch import free_name, temporary
from .motion import Skin


def add_skin(
    cleanup: ExitStack,
    scene: Scene,
    armature: Object,
    bone_names: list[str],
    skin: Skin,
    skeleton: GameSkeleton,
    scale: float,
) -> None:
    data = _undeformed_mesh(cleanup, scene, skin)
    to_scene = np.diag([scale, scale, scale, 1]) @ skeleton.from_world @ skin.placement
    to_armature = np.linalg.inv(np.array(armature.matrix_world)) @ to_scene
    data.transform(Matrix(to_armature.tolist()), shape_keys=True)
    if np.linalg.det(to_scene) < 0:
        data.flip_normals()

    name = free_name(cleanup, bpy.data.objects, skin.mesh.name)
    mesh = temporary(cleanup, bpy.data.objects.new(name, data))
    scene.collection.objects.link(mesh)
    mesh.parent = armature
    modifier: Any = mesh.modifiers.new("Armature", "ARMATURE")
    modifier.object = armature

    for group in list(mesh.vertex_groups):
        if group.name not in skin.groups:
            mesh.vertex_groups.remove(group)
    for group in mesh.vertex_groups:
        group.name = bone_names[skeleton.bone_of_node[skin.groups[group.name]]]
    # The glTF exporter would add a second root bone for vertices that no bone moves.
    carrier = bone_names[0 if skin.rigid_node is None else skeleton.bone_of_node[skin.rigid_node]]
    loose = [each.index for each in data.vertices if not any(g.weight for g in each.groups)]
    if loose:
        mesh.vertex_groups.new(name=carrier).add(loose, 1.0, "REPLACE")


def _undeformed_mesh(cleanup: ExitStack, scene: Scene, skin: Skin) -> Any:
    """A copy with the other modifiers applied, unless that would lose its shape keys."""
    data: Any = skin.mesh.data
    if data.shape_keys:
        data = temporary(cleanup, data.copy())
        data.shape_keys.animation_data_clear()
    else:
        with ExitStack() as evaluation:
            copy = temporary(evaluation, skin.mesh.copy())
            copy.animation_data_clear()
            copy.hide_viewport = False
            if copy.parent_type == "ARMATURE":
                copy.parent_type = "OBJECT"
            for modifier in [each for each in copy.modifiers if each.type == "ARMATURE"]:
                copy.modifiers.remove(modifier)
            scene.collection.objects.link(copy)
            graph = bpy.context.evaluated_depsgraph_get()
            data = bpy.data.meshes.new_from_object(
                copy.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
            )
            temporary(cleanup, data)
    for index, slot in enumerate(skin.mesh.material_slots):
        if slot.link == "OBJECT" and index < len(data.materials):
            data.materials[index] = slot.material
    return data
