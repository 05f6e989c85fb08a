"""The demo character's mesh: an artist's wooden mannequin, each part rigid on one bone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object

from ...core.arrays import Floats
from ...core.demo.skeleton import SKELETON

_AROUND = 20  # vertices in a ring
_SMOOTHING_PASSES = 2
_WOOD, _JOINT = range(2)
_MATERIALS = (
    ("Mannequin Wood", (0.8, 0.52, 0.27, 1.0), 0.45),  # name, linear colour, roughness
    ("Mannequin Joints", (0.03, 0.16, 0.22, 1.0), 0.35),
)

# Cross-sections in metres: distance along the bone, half width, half depth, shift forwards.
_Section = tuple[float, float, float, float]
_LIMBS: dict[str, tuple[_Section, ...]] = {
    "hips": (
        (-0.105, 0.05, 0.05, 0.0),
        (-0.04, 0.135, 0.1, -0.012),
        (0.03, 0.162, 0.108, -0.01),
        (0.11, 0.125, 0.085, 0.0),
    ),
    "chest": (
        (-0.04, 0.115, 0.082, 0.0),
        (0.05, 0.14, 0.105, 0.008),
        (0.16, 0.17, 0.118, 0.014),
        (0.24, 0.165, 0.085, 0.0),
        (0.275, 0.07, 0.05, 0.0),
    ),
    "neck": ((-0.02, 0.045, 0.045, 0.0), (0.05, 0.038, 0.04, 0.0), (0.12, 0.04, 0.04, 0.0)),
    "head": (
        (-0.03, 0.03, 0.028, 0.052),
        (0.02, 0.064, 0.074, 0.026),
        (0.1, 0.082, 0.103, 0.008),
        (0.17, 0.076, 0.094, 0.002),
        (0.21, 0.042, 0.052, 0.0),
        (0.216, 0.008, 0.01, 0.0),
    ),
    "upper_arm": ((0.03, 0.043, 0.045, 0.0), (0.11, 0.05, 0.054, 0.0), (0.272, 0.034, 0.035, 0.0)),
    "forearm": ((0.018, 0.034, 0.035, 0.0), (0.08, 0.043, 0.044, 0.0), (0.24, 0.023, 0.026, 0.0)),
    "hand": (
        (0.012, 0.016, 0.024, 0.0),
        (0.06, 0.021, 0.047, 0.004),
        (0.12, 0.015, 0.042, 0.0),
        (0.17, 0.009, 0.024, 0.0),
    ),
    "thigh": ((0.035, 0.068, 0.072, 0.0), (0.14, 0.08, 0.088, 0.004), (0.412, 0.048, 0.05, 0.0)),
    "shin": (
        (0.025, 0.046, 0.047, 0.0),
        (0.13, 0.058, 0.065, -0.012),
        (0.28, 0.038, 0.04, -0.003),
        (0.41, 0.029, 0.031, 0.0),
    ),
}
# Soles lie on the floor: distance ahead of the bone's head, half width, half height.
_SOLES: dict[str, tuple[tuple[float, float, float], ...]] = {
    "foot": (
        (-0.058, 0.026, 0.026),
        (-0.01, 0.038, 0.044),
        (0.06, 0.043, 0.034),
        (0.142, 0.048, 0.021),
    ),
    "toe": ((0.0, 0.047, 0.021), (0.04, 0.047, 0.019), (0.072, 0.028, 0.012)),
}
# Balls at the heads of bones: their radii, and their shift along the bone.
_BALLS: dict[str, tuple[tuple[float, float, float], float]] = {
    "spine": ((0.108, 0.09, 0.079), 0.05),
    "upper_arm": ((0.052, 0.052, 0.052), 0.0),
    "forearm": ((0.035, 0.035, 0.035), 0.0),
    "hand": ((0.023, 0.023, 0.023), 0.0),
    "thigh": ((0.067, 0.067, 0.067), 0.0),
    "shin": ((0.048, 0.048, 0.048), 0.0),
    "foot": ((0.033, 0.033, 0.033), 0.0),
    "toe": ((0.043, 0.02, 0.02), 0.0),
}


@dataclass(frozen=True)
class _Part:
    bone: str
    material: int
    rings: Floats  # (rings, around, 3) armature space


def _rounded(sections: Floats) -> Floats:
    """Cross-sections closed at both ends, with their corners cut until the outline is smooth."""
    ends = sections[[0, -1]] * [1, 0.5, 0.5, 1]
    outline = np.concatenate([ends[:1], sections, ends[1:]])
    for _ in range(_SMOOTHING_PASSES):
        near, far = outline[:-1], outline[1:]
        cuts = np.stack([0.75 * near + 0.25 * far, 0.25 * near + 0.75 * far], 1)
        outline = np.concatenate([ends[:1], cuts.reshape(-1, 4), ends[1:]])
    return outline


def _lathe(sections: Floats, frame: Floats, squareness: float = 0.0) -> Floats:
    """Rings about the Y axis of a 4 x 4 frame."""
    angles = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
    x, z = (np.sign(v) * np.abs(v) ** (1 - squareness) for v in (np.cos(angles), np.sin(angles)))
    along, width, depth, shift = sections.T[..., None]
    points = np.stack(np.broadcast_arrays(width * x, along, shift + depth * z), -1)
    return points @ frame[:3, :3].T + frame[:3, 3]


def _parts() -> Iterator[_Part]:
    for bone, rest in zip(SKELETON.names, SKELETON.rest, strict=True):
        kind = bone.partition(".")[0]
        if kind in _LIMBS:
            yield _Part(bone, _WOOD, _lathe(_rounded(np.array(_LIMBS[kind])), rest))
        if kind in _SOLES:
            floor = np.diag([-1.0, -1.0, 1.0, 1.0])
            floor[:2, 3] = rest[:2, 3]
            sections = np.array(_SOLES[kind])[:, [0, 1, 2, 2]]
            yield _Part(bone, _WOOD, _lathe(_rounded(sections), floor, squareness=0.35))
        if kind in _BALLS:
            (x, y, z), shift = _BALLS[kind]
            angles = np.linspace(0.1, np.pi - 0.1, _AROUND // 2 + 1)
            sine = np.sin(angles)
            sections = np.stack([shift - y * np.cos(angles), x * sine, z * sine, 0 * sine], -1)
            yield _Part(bone, _JOINT, _lathe(sections, rest))


def _faces(rings: int, first: int) -> list[list[int]]:
    grid = first + np.arange(rings * _AROUND).reshape(rings, _AROUND)
    beside = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], grid[1:], beside[1:], beside[:-1]], -1).reshape(-1, 4)
    return [*quads.tolist(), grid[0].tolist(), grid[-1, ::-1].tolist()]


def _material(name: str, colour: tuple[float, ...], roughness: float) -> Material:
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = colour, roughness
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    for node in material.node_tree.nodes:
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value = colour
            node.inputs["Roughness"].default_value = roughness
    return material


def new_mannequin(armature: Object, units_per_metre: float) -> Object:
    """A mesh object skinned to the demo armature and parented to it, not yet in any scene."""
    parts = list(_parts())
    starts = np.cumsum([0, *(len(part.rings) * _AROUND for part in parts)]).tolist()
    faces = [_faces(len(part.rings), first) for part, first in zip(parts, starts, strict=False)]
    points = np.concatenate([part.rings.reshape(-1, 3) for part in parts]) * units_per_metre

    mesh = bpy.data.meshes.new("Mannequin")
    mesh.from_pydata(points.tolist(), [], [face for group in faces for face in group])
    for settings in _MATERIALS:
        mesh.materials.append(_material(*settings))
    materials = np.repeat([part.material for part in parts], [len(group) for group in faces])
    mesh.polygons.foreach_set("material_index", materials.tolist())
    mesh.shade_smooth()

    mannequin = bpy.data.objects.new("Mannequin", mesh)
    groups = mannequin.vertex_groups
    for part, first, stop in zip(parts, starts, starts[1:], strict=False):
        group = groups.get(part.bone) or groups.new(name=part.bone)
        group.add(list(range(first, stop)), 1.0, "REPLACE")
    mannequin.parent = armature
    modifier: Any = mannequin.modifiers.new("Armature", "ARMATURE")
    modifier.object = armature
    return mannequin
