"""Reads what a goal points at, as Blender shows it: curves, keyed settings and the ground."""

from functools import partial
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import FCurve, Object, Scene
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...core.arrays import Floats
from ...core.errors import MotionMatchingError
from ...core.ground import distances, flat
from ...core.rigs.rig import transform
from ...core.routes.edge_chains import edge_chains
from ...core.routes.route import Terrain
from .. import evaluated, transforms
from ..character import Character, lineage
from ..curves import SETTINGS_PATH, Key
from ..keys import is_endless
from ..runtime import suspension
from .animation_stack import AnimationStack, Source

_BEZIER_STEPS = 48
_HEADROOM = 0.8  # leg lengths above a point within which ground still counts as under it


def is_in_file(source: Object | None) -> bool:
    # Deleting an object in the viewport leaves it in the file while a setting points at it.
    return bool(source and (source.users_collection or source.library))


def check_apart(anchor: Object, other: Object, role: str) -> None:
    """Refuse an object that a take would carry along, and so could not be directed by."""
    if anchor in lineage(other):
        raise MotionMatchingError(
            f'The {role} "{other.name}" moves with "{anchor.name}". '
            "Clear its parent, or choose another."
        )


class Deck(NamedTuple):
    """A character's moving parent, such as a ship. A take is planned on it as on one frame."""

    parent: Object
    frame: float

    def held_still(self, scene: Scene, frames: Floats) -> Floats:
        """Matrices (frames, 4, 4) that undo its motion."""
        world = evaluated.world_matrices(self.parent, scene, np.append(frames, self.frame))
        return world[-1] @ np.linalg.pinv(world[:-1])


def deck_of(character: Character) -> Deck | None:
    parent, frame = character.anchor.parent, character.frame
    if not parent or evaluated.is_still(parent):
        return None
    return Deck(parent, character.scene.frame_current if frame is None else frame)


def matrices_of(owner: Object, scene: Scene, frames: Floats, deck: Deck | None) -> Floats:
    """An object's world matrices (frames, 4, 4), less the motion of a deck that it rides on."""
    world = evaluated.world_matrices(owner, scene, frames)
    return (
        deck.held_still(scene, frames) @ world if deck and deck.parent in lineage(owner) else world
    )


def is_plain_curve(curve: Object) -> bool:
    """Whether a curve's own points say where it is, so that reading it needs no scratch data."""
    data: Any = curve.data
    deformed = (
        curve.modifiers or data.shape_keys or data.animation_data or curve.parent_type != "OBJECT"
    )
    return (
        not deformed and evaluated.is_plain(curve) and all(s.type != "NURBS" for s in data.splines)
    )


def curve_points(curve: Object, frame: float | None = None) -> Floats:
    """World points (n, 3) along a curve's longest spline, on a frame or else the scene's first.

    A closed one ends where it starts.
    """
    if not isinstance(curve, Object) or curve.type != "CURVE":
        name = f'"{curve.name}"' if isinstance(curve, Object) else repr(curve)
        raise MotionMatchingError(f"{name} is not a curve object. Choose a curve to follow.")
    if is_plain_curve(curve):
        world = transforms.world_matrix(curve)
        lines = [transform(world, _spline_points(spline)) for spline in curve.data.splines]
    else:
        lines = _evaluated_lines(curve, frame)
    if not all(np.isfinite(line).all() for line in lines):
        raise MotionMatchingError(
            f'Curve "{curve.name}" has a point that is not a number. Correct it.'
        )
    lengths = [distances(flat(line))[-1] for line in lines]
    if max(lengths, default=0) < 1e-6:
        raise MotionMatchingError(
            f'Curve "{curve.name}" has zero length along the ground. Draw a longer one.'
        )
    return lines[int(np.argmax(lengths))]


def _spline_points(spline: Any) -> Floats:
    if spline.type == "BEZIER":
        knots, before, after = (
            transforms.read_all(spline.bezier_points, name, 3).astype(float)
            for name in ("co", "handle_left", "handle_right")
        )
        starts = np.arange(len(knots) - (not spline.use_cyclic_u))
        ends = (starts + 1) % len(knots)
        share = np.linspace(0, 1, _BEZIER_STEPS + 1)[:, None]
        basis = [1, 3, 3, 1] * share ** np.arange(4) * (1 - share) ** np.arange(3, -1, -1)
        return (
            basis @ np.stack([knots[starts], after[starts], before[ends], knots[ends]], 1)
        ).reshape(-1, 3)
    points = transforms.read_all(spline.points, "co", 4)[:, :3].astype(float)
    return np.concatenate([points, points[:1]]) if spline.use_cyclic_u else points


def _evaluated_lines(curve: Object, frame: float | None) -> list[Floats]:
    """A curve's polylines, without the bevel, fill or modifiers that would give it a surface."""
    scene: Any = bpy.context.scene
    data: Any = curve.data.copy()
    data.dimensions, data.bevel_object, data.taper_object = "3D", None, None
    data.bevel_depth = data.extrude = data.offset = 0
    for spline in data.splines:
        spline.resolution_u = _BEZIER_STEPS

    def bare(count: int, copy: Object) -> None:
        copy.data = data
        for modifier in copy.modifiers[count:]:
            copy.modifiers.remove(modifier)

    try:
        for count in range(len(curve.modifiers), -1, -1):
            at = scene.frame_start if frame is None else frame
            shape = evaluated.geometry(curve, scene, at, partial(bare, count))
            if len(shape.edges) and not len(shape.triangles):
                break
    finally:
        bpy.data.curves.remove(data)
    return [shape.points[chain] for chain in edge_chains(shape.edges)]


class Setting(NamedTuple):
    """One number of the settings that may be keyed or driven, such as the speed."""

    stack: AnimationStack
    name: str
    axis: int = 0

    @property
    def _key(self) -> Key:
        return SETTINGS_PATH + self.name, self.axis

    @property
    def is_driven(self) -> bool:
        animation = self.stack.character.anchor.animation_data
        driver = animation and animation.drivers.find(self._key[0], index=self.axis)
        return bool(driver and not driver.mute)

    def _keyed(self) -> list[tuple[Source, FCurve]]:
        sources = self.stack.sources[self.stack.character.anchor]
        return [
            (source, source.curves[self._key]) for source in sources if self._key in source.curves
        ]

    def last_change(self) -> float | None:
        """The frame after which it stays the same: None if it always does, infinite if never."""
        ends = []
        for source, curve in self._keyed():
            last = source.last if source.shift is None else curve.range()[1] + source.shift
            ends.append(np.inf if is_endless(curve) else last)
        return np.inf if self.is_driven else max(ends, default=None)

    def values(self, frames: Floats) -> Floats:
        character, keyed = self.stack.character, self._keyed()
        if self.is_driven or len(keyed) > 1 or (keyed and keyed[0][0].shift is None):
            with evaluated.playing([character.anchor], character.scene, suspension.wake) as at:
                values = evaluated.property_values(at, [self._key], frames)[self._key]
        elif keyed:
            source, curve = keyed[0]
            values = np.array([curve.evaluate(frame) for frame in frames - source.shift])
        else:
            value = np.ravel(getattr(character.settings, self.name))[self.axis]
            values = np.full(len(frames), value)
        if not np.isfinite(values).all():
            name, anchor = self.name.replace("_", " "), character.anchor.name
            raise MotionMatchingError(f'The {name} of "{anchor}" is not a number. Correct it.')
        return values


def terrain_of(ground: Object | None, scene: Scene, frame: float, size: float) -> Terrain | None:
    """The surface of a mesh with its modifiers. Off the mesh, the ground keeps its last height."""
    if ground is None:
        return None
    shape = evaluated.geometry(ground, scene, frame) if ground.type == "MESH" else None
    if not shape or not len(shape.triangles):
        raise MotionMatchingError(
            f'The ground "{ground.name}" has no faces. Choose a mesh to walk on.'
        )
    make_tree: Any = BVHTree.FromPolygons
    tree = make_tree(shape.points.tolist(), shape.triangles.tolist(), all_triangles=True)
    down, top = Vector((0, 0, -1)), shape.points[:, 2].max() + size

    def height(x: float, y: float, z: float) -> float:
        for start in (z + _HEADROOM * size, top):
            hit = tree.ray_cast((x, y, start), down)[0]
            if hit is not None:
                return hit.z
        return z

    return lambda probes: np.array([height(*probe) for probe in probes.tolist()])
