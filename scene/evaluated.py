"""Asks Blender what objects look like on other frames, whatever moves or hides them.

It plays copies in a scratch scene, so the user's playhead, poses and objects stay as they are. Only
what depends on the scene itself is played there, and the playhead is put back.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..core.arrays import Floats, Ints
from ..core.errors import MotionMatchingError
from ..core.rigs.rig import transform
from ..core.smoothing import resample
from . import actions, transforms
from .curves import Key
from .keys import is_endless
from .scratch import scratch_scene, set_for_now, unkeyed_poses_kept
from .settings import settings_of

AtFrame = Callable[[float], list[Any]]  # a frame, to the evaluated objects


@contextmanager
def playing(
    objects: Sequence[Object], scene: Scene, change: Callable[[Object], None] | None = None
) -> Iterator[AtFrame]:
    """Plays some objects at a scene's frame rate, after any `change` has been made to each copy."""
    with ExitStack() as cleanup:
        copies: list[Object] = []
        cleanup.callback(bpy.data.batch_remove, copies)
        scratch = scratch_scene(cleanup, scene)
        for original in objects:
            copies.append(original.copy())
            if change:
                change(copies[-1])
            copies[-1].hide_viewport = False
            settings_of(copies[-1]).clips.clear()  # or Blender copies all their keys to evaluate it
            scratch.collection.objects.link(copies[-1])

        def at(frame: float) -> list[Any]:
            scratch.frame_set(int(frame // 1), subframe=frame % 1)
            depsgraph: Any = scratch.view_layers[0].depsgraph
            return [copy.evaluated_get(depsgraph) for copy in copies]

        yield at


def movers(objects: Iterable[Object | None]) -> list[Object]:
    """Some objects, and all that can move or deform them: parents, targets and drivers' inputs."""
    found = list(dict.fromkeys(filter(None, objects)))
    known = set(found)
    for owner in found:
        followers: list[Any] = [*owner.constraints, *owner.modifiers]
        followers += [target for each in followers for target in getattr(each, "targets", ())]
        for curve in owner.animation_data.drivers if owner.animation_data else ():
            followers += [
                target for variable in curve.driver.variables for target in variable.targets
            ]
        others = [
            getattr(each, name, None) for each in followers for name in ("target", "object", "id")
        ]
        for other in (owner.parent, *others):
            if isinstance(other, Object) and other not in known:
                found.append(other)
                known.add(other)
    return found


def _animations(owner: Object) -> list[Any]:
    """The animation data of an object's movers, and of their curves' Follow Path timing."""
    holders = [(mover, mover.data if mover.type == "CURVE" else None) for mover in movers([owner])]
    return [holder for pair in holders for holder in pair if holder and holder.animation_data]


def last_moving_frame(owner: Object, scene: Scene) -> float:
    """The frame after which an object stays put. One that never does counts to the scene's end."""
    ends = [scene.frame_end if _needs_its_scene(owner) else -np.inf]
    for holder in _animations(owner):
        animation = holder.animation_data
        ends += [strip.frame_end for strip in actions.playing_strips(holder)]
        for curve in actions.played_curves(animation):
            ends += [curve.range()[1], scene.frame_end if is_endless(curve) else -np.inf]
        ends += [scene.frame_end for curve in animation.drivers if _reads_time(curve.driver)]
    return max(ends)


def _reads_time(driver: Any) -> bool:
    """Whether a driver depends on more than objects, whose keys say when they stop."""
    targets = [target for variable in driver.variables for target in variable.targets]
    return "frame" in driver.expression or any(not isinstance(each.id, Object) for each in targets)


def _needs_its_scene(owner: Object) -> bool:
    """Whether a simulation moves an object, or a driver that reads a scene's animation."""
    drivers = [curve.driver for each in _animations(owner) for curve in each.animation_data.drivers]
    variables = [variable for driver in drivers for variable in driver.variables]
    return any(
        variable.type == "CONTEXT_PROP" or isinstance(variable.targets[0].id, Scene)
        for variable in variables
    ) or any(each.rigid_body and each.rigid_body.type == "ACTIVE" for each in movers([owner]))


def _played_in_scene(owner: Object, scene: Scene, frames: Floats) -> Floats:
    """World matrices (frames, 4, 4). A simulation needs every whole frame, from its first."""
    world = scene.rigidbody_world
    first = int(min(np.floor(frames.min()), world.point_cache.frame_start if world else np.inf))
    with unkeyed_poses_kept(scene), ExitStack() as cleanup:
        cleanup.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        if owner.hide_viewport and not owner.library:
            set_for_now(cleanup, owner, "hide_viewport", False)
        matrices = []
        for frame in range(first, int(frames.max()) + 2):
            scene.frame_set(frame)
            matrices.append(np.array(owner.matrix_world))
    return resample(np.array(matrices), frames - first)


def is_still(owner: Object) -> bool:
    """Whether an object is in one place on every frame."""
    moved_by = owner.animation_data, owner.parent, owner.constraints, owner.modifiers
    if owner.type != "CURVE" and not (any(moved_by) or owner.rigid_body):
        return True
    return not _needs_its_scene(owner) and not any(
        holder.animation_data.action
        or holder.animation_data.drivers
        or actions.playing_strips(holder)
        for holder in _animations(owner)
    )


def is_plain(owner: Object) -> bool:
    """Whether its own channels and its parents' say where an object is, on every frame."""
    while not owner.constraints and owner.parent and owner.parent_type == "OBJECT":
        if not is_still(owner):
            return False
        owner = owner.parent
    return not (owner.constraints or owner.parent) and is_still(owner)


def world_matrices(owner: Object, scene: Scene, frames: Floats) -> Floats:
    """An object's world matrices (frames, 4, 4)."""
    if is_plain(owner):
        matrices = transforms.world_matrix(owner)[None]
    elif _needs_its_scene(owner):
        matrices = _played_in_scene(owner, scene, frames)
    else:
        with playing([owner], scene) as at:
            moments = frames[:1] if is_still(owner) else frames
            matrices = np.array([np.array(at(frame)[0].matrix_world) for frame in moments])
    if not np.isfinite(matrices).all():
        raise MotionMatchingError(
            f'"{owner.name}" has a transform that is not a number. Correct it.'
        )
    return np.broadcast_to(matrices, (len(frames), 4, 4))


def parent_frame(owner: Object, scene: Scene, frame: float) -> Floats:
    """`transforms.parent_frame` on another frame."""

    def unconstrained(copy: Object) -> None:
        copy.constraints.clear()

    with playing([owner], scene, unconstrained) as at:
        (played,) = at(frame)
        return np.array(played.matrix_world) @ np.linalg.pinv(np.array(played.matrix_basis))


def property_values(at: AtFrame, keys: Iterable[Key], frames: Floats) -> dict[Key, Floats]:
    """The values (frames,) of a played object's properties. Those that it lacks are left out."""
    rows: dict[str, list[Any]] = {}
    keys, (played,) = list(keys), at(frames[0])
    for path, _ in keys:
        with suppress(ValueError, TypeError):
            np.array(played.path_resolve(path), float)
            rows[path] = []
    for frame in frames:
        (played,) = at(frame)
        for path, samples in rows.items():
            value = played.path_resolve(path)
            samples.append(value[:] if hasattr(value, "__len__") else (value,))
    tables = {path: np.array(samples, float) for path, samples in rows.items()}
    return {
        (path, index): tables[path][:, index]
        for path, index in keys
        if path in tables and index < tables[path].shape[1]
    }


class Geometry(NamedTuple):
    points: Floats  # (points, 3) in the world
    edges: Ints  # (edges, 2)
    triangles: Ints  # (triangles, 3)


def geometry(
    owner: Object, scene: Scene, frame: float, change: Callable[[Object], None] | None = None
) -> Geometry:
    """A mesh or curve object with its modifiers, hooks and shape keys, on a frame."""
    with playing([owner], scene, change) as at:
        (played,) = at(frame)
        mesh = played.to_mesh()
        if mesh is None:
            return Geometry(np.zeros((0, 3)), np.zeros((0, 2), int), np.zeros((0, 3), int))
        points = transform(
            np.array(played.matrix_world), transforms.read_all(mesh.vertices, "co", 3)
        )
        edges, triangles = (
            np.empty((len(items), n), np.int32)
            for items, n in ((mesh.edges, 2), (mesh.loop_triangles, 3))
        )
        mesh.edges.foreach_get("vertices", edges.ravel())
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        played.to_mesh_clear()
    return Geometry(points, edges, triangles)
