"""Finds what an export takes from the scene: a character's objects, bones and meshes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.errors import MotionMatchingError
from ..character import check_linked
from ..rigs.reading import ordered_bones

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
