"""Edits an armature's bones, whatever is selected, active or hidden."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.arrays import Floats
from ..scratch import scratch_scene, temporary, unkeyed_poses_kept


@contextmanager
def edit_bones(armature: Object, scene: Scene) -> Iterator[Any]:
    """The edit bones, through a stand-in in another scene, so that the user's mode is kept."""
    with unkeyed_poses_kept(scene), ExitStack() as cleanup:
        scratch = scratch_scene(cleanup, scene)
        stand_in = temporary(cleanup, bpy.data.objects.new("Editing", armature.data))
        scratch.collection.objects.link(stand_in)
        layer = scratch.view_layers[0]
        layer.update()
        layer.objects.active = stand_in
        # The window keeps its scene: changing that can crash Blender 4.3 once Rigify has run.
        context: Any = {"scene": scratch, "view_layer": layer, "active_object": stand_in}
        cleanup.enter_context(bpy.context.temp_override(**context, object=stand_in))
        bpy.ops.object.mode_set(mode="EDIT")
        cleanup.callback(bpy.ops.object.mode_set, mode="OBJECT")
        yield armature.data.edit_bones


def new_bone(bones: Any, name: str, rest: Floats, length: float) -> Any:
    """Add an edit bone with a rest matrix (4, 4) in armature space."""
    bone = bones.new(name)
    bone.tail = (0, length, 0)
    bone.matrix = Matrix(rest.tolist())
    return bone


def add_bones(
    armature: Object, names: Sequence[str], parents: Iterable[int], rest: Floats, lengths: Floats
) -> list[str]:
    """Add a tree of bones, and return the names that Blender gave them. -1 is no parent."""
    with edit_bones(armature, armature.users_scene[0]) as bones:
        added = [new_bone(bones, *bone) for bone in zip(names, rest, lengths, strict=True)]
        for bone, parent in zip(added, parents, strict=True):
            bone.parent = added[parent] if parent >= 0 else None
        return [bone.name for bone in added]
