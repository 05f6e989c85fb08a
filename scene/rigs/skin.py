"""Reads where a character's meshes lie around its bones."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, Ints
from ...core.rigs.bones import Bones
from ...core.rigs.names import on_other_side
from ...core.rigs.rig import transform
from ...core.rigs.skin import Skin, skin_of
from .. import transforms
from ..character import Character

# Blender gives weights one vertex at a time, so a mesh's lowest are read, and few of the rest.
_LOWEST, _SPREAD = 2000, 1000


def read_skin(character: Character, bones: Bones) -> Skin | None:
    """From the meshes that the armature deforms or that hang on its bones, if there are any."""
    parts = [
        part
        for item in character.scene.objects
        if item.type == "MESH"
        for part in _vertices(item, character.armature, bones)
    ]
    if not parts:
        return None
    return skin_of(bones, *(np.concatenate(column) for column in zip(*parts, strict=True)))


def _vertices(mesh: Any, armature: Object, bones: Bones) -> Iterator[tuple[Floats, Ints]]:
    """Some vertices at rest in armature space, with the bone that moves each most, or -1."""
    holder, matrix = _holder(mesh, armature, bones)
    if any(each.type == "ARMATURE" and each.object == armature for each in mesh.modifiers):
        holder = -1
        matrix = np.linalg.pinv(transforms.world_matrix(armature)) @ transforms.world_matrix(mesh)
    elif holder < 0:
        return
    points = transforms.read_all(mesh.data.vertices, "co", 3).astype(float)
    upwards = np.argsort(transform(bones.home @ matrix, points)[:, 2])
    picked = np.append(upwards[:_LOWEST], upwards[_LOWEST :: len(points) // _SPREAD + 1])
    if holder >= 0:
        yield transform(matrix, points[picked]), np.full(len(picked), holder)
        return
    groups = [group.name for group in mesh.vertex_groups]
    owners = _heaviest_bones(mesh, picked, groups, bones)
    yield transform(matrix, points[picked]), owners
    if any(each.type == "MIRROR" and each.use_axis[0] for each in mesh.modifiers):
        owners = _heaviest_bones(mesh, picked, list(map(on_other_side, groups)), bones)
        yield transform(matrix, points[picked] * (-1, 1, 1)), owners


def _heaviest_bones(mesh: Any, picked: Ints, groups: list[str], bones: Bones) -> Ints:
    deforming = {name: bone for bone, name in enumerate(bones.names) if bones.deforms[bone]}
    bone_of = {group: deforming[name] for group, name in enumerate(groups) if name in deforming}
    vertices, owners = mesh.data.vertices, np.full(len(picked), -1)
    for at, vertex in enumerate(picked.tolist()):
        heaviest = 0.0
        for entry in vertices[vertex].groups:
            if entry.weight > heaviest and entry.group in bone_of:
                heaviest, owners[at] = entry.weight, bone_of[entry.group]
    return owners


def _holder(item: Object, armature: Object, bones: Bones) -> tuple[int, Floats]:
    """The bone that an object hangs on, or -1, and its matrix at rest in armature space."""
    if not item.parent:
        return -1, np.eye(4)
    if item.parent == armature and item.parent_type == "BONE" and item.parent_bone in bones.names:
        bone = bones.names.index(item.parent_bone)
        frame = bones.rest[bone].copy()
        frame[:3, 3] += frame[:3, 1] * bones.lengths[bone]  # A child hangs on the tail.
    else:
        bone, frame = _holder(item.parent, armature, bones)
    if bone < 0:
        return bone, frame
    return bone, frame @ np.array(item.matrix_parent_inverse) @ transforms.object_basis(item)
