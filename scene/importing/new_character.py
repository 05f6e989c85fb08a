"""Turns one file's imported objects into the character: an armature and its meshes, no more."""

from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from ...core.arrays import Floats
from ..rigs.editing import edit_bones
from ..transforms import world_matrix
from . import transaction
from .naming import without_number
from .reading import skins


def make_character(armature: Any, made: set[int], transform: Floats, *, apply: bool) -> None:
    """Scale and turn the character by a matrix (4, 4), and remove the rest of what was `made`."""
    objects = [data for data in transaction.find(made) if isinstance(data, Object)]
    kept = {armature}
    for mesh in skins(armature, objects):
        if mesh not in armature.children_recursive:
            world = Matrix(world_matrix(mesh).tolist())
            mesh.parent, mesh.parent_type = armature, "OBJECT"
            mesh.matrix_parent_inverse = Matrix(world_matrix(armature).tolist()).inverted()
            mesh.matrix_basis = world
        link: Any = mesh
        while link not in kept:  # a prop may hang from a bone by way of empties
            kept.add(link)
            link = link.parent

    world = Matrix(world_matrix(armature).tolist())
    armature.parent = None
    if apply:
        armature.data.transform(Matrix(transform.tolist()))
    else:
        armature.matrix_basis = Matrix(transform.tolist()) @ world
    for bone in armature.pose.bones:
        bone.custom_shape = None
        bone.matrix_basis = Matrix.Identity(4)

    home = _home_collection()
    for item in kept:
        for animated in filter(None, (item, getattr(item.data, "shape_keys", None))):
            animated.animation_data_clear()
        for collection in item.users_collection:
            collection.objects.unlink(item)
        home.objects.link(item)
    transaction.remove_unused(made, kept)
    for data in transaction.find(made):
        plain = without_number(data.name)
        if isinstance(data, Object) and plain not in bpy.data.objects:
            data.name = plain
    # Importers make an armature of a file's topmost joint, and name it after that.
    if without_number(armature.name).lower() in ("hips", "pelvis", "root"):
        armature.name = "Character"
    # The importers connect any bones that touch, and a connected bone ignores location keys.
    if any(bone.use_connect for bone in armature.data.bones):
        with edit_bones(armature, armature.users_scene[0]) as bones:
            for bone in bones:
                bone.use_connect = False


def _home_collection() -> Any:
    context: Any = bpy.context
    active = context.view_layer.active_layer_collection
    usable = active.is_visible and not (
        active.collection.library or active.collection.override_library
    )
    return active.collection if usable else context.scene.collection
