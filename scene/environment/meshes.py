"""Reads the evaluated meshes of a set's objects, with their instances, whether or not they show."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Floats, Ints
from ...core.environment.triangles import Triangles
from ...core.errors import MotionMatchingError
from ...core.limits import LARGEST_SET_TRIANGLES
from .. import evaluated
from ..scratch import scratch_scene, temporary


class Placed(NamedTuple):
    """One mesh, and every place in which it appears."""

    mesh: Any
    matrices: list[Any]
    names: list[str]  # of the object that shows it there

    @property
    def triangle_count(self) -> int:
        return (len(self.mesh.loops) - 2 * len(self.mesh.polygons)) * len(self.names)


@contextmanager
def placed_meshes(members: Sequence[Object], scene: Scene, frame: float) -> Iterator[list[Placed]]:
    """The meshes on a frame. What the viewport has already evaluated is not evaluated again."""
    found: dict[int, Placed] = {}
    shown, others = {}, []
    for owner in members:
        if scene == bpy.context.scene and _shows_as_on_any_frame(owner):
            shown[owner] = owner.name
        else:
            others.append(owner)
    with ExitStack() as cleanup:
        if shown:
            _collect(cleanup, bpy.context.evaluated_depsgraph_get(), shown, found)
        if others:
            scratch, names = scratch_scene(cleanup, scene), {}
            for owner in others:
                stand_in = _stand_in(cleanup, owner)
                scratch.collection.objects.link(stand_in)
                names[stand_in] = owner.name
            scratch.frame_set(int(frame // 1), subframe=frame % 1)
            _collect(cleanup, scratch.view_layers[0].depsgraph, names, found)
        yield [placed for placed in found.values() if placed.triangle_count]


def _shows_as_on_any_frame(owner: Object) -> bool:
    keys = getattr(owner.data, "shape_keys", None)
    still = evaluated.is_still(owner) and not (keys and keys.animation_data)
    return still and owner.visible_get()


def _stand_in(cleanup: ExitStack, owner: Object) -> Object:
    """The object itself, or a copy if it is disabled in viewports."""
    if not owner.hide_viewport:
        return owner
    copy = temporary(cleanup, owner.copy())
    copy.hide_viewport = False
    return copy


def _collect(
    cleanup: ExitStack, depsgraph: Any, names: dict[Object, str], found: dict[int, Placed]
) -> None:
    for instance in depsgraph.object_instances:
        shown = instance.object
        name = names.get((instance.parent if instance.is_instance else shown).original)
        if name is not None and shown.type == "MESH":
            mesh, key = shown.data, shown.data.as_pointer()
            if key not in found and mesh.is_editmode:  # It has no faces until it is converted.
                mesh = temporary(cleanup, bpy.data.meshes.new_from_object(shown))
            placed = found.setdefault(key, Placed(mesh, [], []))
            placed.matrices.append(instance.matrix_world.copy())
            placed.names.append(name)


def check_count(meshes: Sequence[Placed], name: str) -> None:
    count = sum(placed.triangle_count for placed in meshes)
    if not count:
        raise MotionMatchingError(
            f'The environment "{name}" has no faces. Put the floor and the set in that collection.'
        )
    if count > LARGEST_SET_TRIANGLES:
        heaviest = max(meshes, key=lambda placed: placed.triangle_count).names[0]
        raise MotionMatchingError(
            f'The environment "{name}" has {count:,} triangles; the limit is '
            f'{LARGEST_SET_TRIANGLES:,}. "{heaviest}" has most: simplify it, or leave it out.'
        )


def _points(mesh: Any) -> Floats:
    points = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", points.ravel())
    return points


def _corners(mesh: Any) -> Ints:
    """The vertex at each corner of each face."""
    corners = np.empty(len(mesh.loops), np.int32)
    mesh.attributes[".corner_vert"].data.foreach_get("value", corners)
    return corners


def fingerprint(meshes: Sequence[Placed]) -> int:
    """A number that changes with their shapes, places and names."""
    parts = []
    for mesh, matrices, names in meshes:
        shape = zlib.crc32(_corners(mesh).data, zlib.crc32(_points(mesh).data))
        parts.append((shape, len(mesh.polygons), zlib.crc32(np.array(matrices).tobytes()), *names))
    return hash(frozenset(parts))


def triangles_of(meshes: Sequence[Placed]) -> Triangles:
    points, corners, counts, names, total = [], [], [], [], 0
    for mesh, matrices, owners in meshes:
        loops = np.empty((len(mesh.loop_triangles), 3), np.uint32)  # Any other type is slow.
        mesh.loop_triangles.foreach_get("loops", loops.ravel())
        local, world = _points(mesh), np.array(matrices, np.float32)
        placed = local @ world[:, :3, :3].swapaxes(1, 2) + world[:, None, :3, 3]
        if not (finite := np.isfinite(placed).all((1, 2))).all():
            raise MotionMatchingError(
                f'"{owners[finite.argmin()]}" has a point or a transform that is not a number. '
                "Correct it, or take it out of the environment."
            )
        firsts = total + len(local) * np.arange(len(owners), dtype=np.int32)
        points.append(placed.reshape(-1, 3))
        corners.append((_corners(mesh).take(loops) + firsts[:, None, None]).reshape(-1, 3))
        counts += [len(loops)] * len(owners)
        names += owners
        total += len(points[-1])
    starts = np.cumsum([0, *counts[:-1]])
    return Triangles(np.concatenate(points), np.concatenate(corners), starts, tuple(names))
