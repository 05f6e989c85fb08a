"""Poses a constraint rig through Blender, on a copy in a scene of its own.

The copy has no action and no NLA, and it is visible whatever hides the original, so nothing leaks
into the result and nothing of the user's is touched.
"""

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, Ints
from ...core.jobs import Job, Result
from ...core.rigs.rig import Channels, Evaluate, Rig
from ..curves import Key
from ..transforms import read_matrices
from .binding import Binding
from .constraints import constraint_targets
from .posing import PoseWriter, set_property


@contextmanager
def evaluator(armature: Object, rig: Rig, binding: Binding) -> Iterator[Evaluate]:
    with closing(_StandIn(armature, rig, binding)) as stand_in:
        yield stand_in.evaluate


def evaluating(
    armature: Object, rig: Rig, binding: Binding, work: Callable[[Evaluate], Job[Result]]
) -> Job[Result]:
    """Runs a job that needs an evaluator. While it is paused, the file holds no scratch data."""
    with (
        closing(_StandIn(armature, rig, binding)) as stand_in,
        closing(work(stand_in.evaluate)) as job,
    ):
        while True:
            try:
                progress = next(job)
            except StopIteration as stop:
                return stop.value
            stand_in.close()
            yield progress


def scratch_copy(
    original: Object, held: Mapping[Key, float], local_fixes: Container[tuple[str, str]]
) -> list[Any]:
    """A new scene, the armature's copy in it, and whatever else `remove_copy` must remove."""
    scene = bpy.data.scenes.new("Motion Matching Sampling")
    targets = {
        getattr(holder, target)
        for bone in original.pose.bones
        for constraint in bone.constraints
        for holder, target, _ in constraint_targets(constraint)
    }
    helpers = [child for child in original.children if child in targets]
    copies: dict[Any, Any] = {item: item.copy() for item in (original, *helpers)}
    made: list[Any] = [scene, *copies.values()]
    armature = copies[original]
    if original.data.pose_position == "REST":
        armature.data = original.data.copy()
        armature.data.pose_position = "POSE"
        made.append(armature.data)
    for copy in copies.values():
        scene.collection.objects.link(copy)
        copy.hide_viewport = False
        copy.parent = copies.get(copy.parent, copy.parent)
    for key, value in held.items():
        with suppress(ValueError):  # a curve of something that is gone
            set_property(armature, key, value)
    for bone in armature.pose.bones:
        for constraint in list(bone.constraints):
            if (bone.name, constraint.name) in local_fixes:
                bone.constraints.remove(constraint)
        for constraint in bone.constraints:
            for holder, target, _ in constraint_targets(constraint):
                setattr(
                    holder, target, copies.get(getattr(holder, target), getattr(holder, target))
                )
    if animation := armature.animation_data:
        animation.use_tweak_mode = False
        animation.action, animation.use_nla = None, False
    return made


def remove_copy(made: list[Any]) -> None:
    bpy.data.scenes.remove(made[0])
    bpy.data.batch_remove(made[1:])


class _StandIn:
    def __init__(self, armature: Object, rig: Rig, binding: Binding) -> None:
        self._original, self._rig, self._binding = armature, rig, binding
        self._made: list[Any] = []

    def _make(self) -> None:
        binding = self._binding
        self._made = scratch_copy(self._original, binding.held, binding.local_fixes)
        self._armature = armature = self._made[1]
        self._writer = PoseWriter([armature], self._rig, self._binding)

    def evaluate(self, channels: Channels, bones: Ints) -> Floats:
        if self._rig.plain[self._rig.ancestry[bones].any(0)].all():
            return self._rig.evaluate(channels, bones)
        if not self._made:
            self._make()
        layer, slots = self._made[0].view_layers[0], self._binding.slots[bones]
        matrices = np.empty((len(channels.rotation), len(bones), 4, 4))
        for frame in range(len(matrices)):
            self._writer.write([self._armature], channels.pick(slice(frame, frame + 1)))
            if self._binding.properties:
                self._armature.update_tag()
            layer.update()
            posed = self._armature.evaluated_get(layer.depsgraph)
            matrices[frame] = read_matrices(posed.pose.bones, "matrix")[slots]
        return matrices

    def close(self) -> None:
        if self._made:
            remove_copy(self._made)
            self._made = []
