"""Evaluates a character's objects and bones on the frames that are exported."""

from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import MotionMatchingError
from ...core.jobs import Job, Progress
from ..scratch import scratch_scene, set_for_now
from ..transforms import read_matrices
from .contents import ExportInput, Node

_FRAMES_PER_REPORT = 20


class Poses(NamedTuple):
    """World matrices."""

    nodes: Floats  # (frames, nodes, 4, 4)
    meshes: dict[Object, Floats]  # (4, 4) on the first frame


def _read_matrices(evaluated: Any) -> Floats:
    """An object's world matrix, and then its bones' in their own order."""
    bones = read_matrices(evaluated.pose.bones, "matrix") if evaluated.pose else ()
    return np.array(evaluated.matrix_world) @ np.array([np.eye(4), *bones])


def evaluate(source: ExportInput, frames: range, name: str) -> Job[Poses]:
    """The character as Blender shows it on some frames. `name` is for the progress text.

    A scene of its own evaluates hidden rigs too, and leaves the user's frame and pose alone.
    """
    read = [
        (each, bone)
        for each in source.objects
        for bone in ("", *(each.pose.bones.keys() if each.pose else ()))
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
