"""What moves an armature's bones besides their own keys: constraints, drivers and switches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.arrays import Bools
from ...core.rigs.rig import Rig
from .. import actions
from ..curves import Key


def constraint_targets(constraint: Any) -> list[tuple[Any, str, str]]:
    """Each holder of a target, with the names of its object and bone attributes."""
    holders = [constraint, *getattr(constraint, "targets", ())]
    pairs = (
        ("target", "subtarget"),
        ("pole_target", "pole_subtarget"),
        ("space_object", "space_subtarget"),
    )
    return [
        (holder, *pair) for holder in holders for pair in pairs if getattr(holder, pair[0], None)
    ]


def followed_bones(armature: Object, bone: Any) -> set[str]:
    """The names of the armature's bones that a pose bone's constraints target."""
    found = set()
    for constraint in bone.constraints:
        for holder, target, subtarget in constraint_targets(constraint):
            owner = getattr(holder, target)
            if owner == armature:
                found.add(getattr(holder, subtarget, ""))
            elif owner.parent == armature:
                found.add(owner.parent_bone)
    return found


def plain_bones(bones: Sequence[Any], paths: Sequence[str], driven: set[str]) -> Bools:
    """(bones,) as `Rig.plain`. `driven` holds the paths of bones with drivers."""
    solved = set()
    for bone in bones:
        for constraint in bone.constraints:
            if constraint.type in ("IK", "SPLINE_IK"):
                solved.update(
                    [bone, *bone.parent_recursive][
                        : constraint.chain_count + 1 if constraint.chain_count else None
                    ]
                )
    return np.array(
        [
            not (bone.constraints or path in driven or bone in solved)
            and (
                not bone.parent
                or (bone.bone.use_inherit_rotation and bone.bone.inherit_scale == "FULL")
            )
            for bone, path in zip(bones, paths, strict=True)
        ]
    )


def constraint_state(armature: Object, rig: Rig, keyed: Sequence[Key]) -> list[Any]:
    """The switches that no clip keys and no driver sets: changing one changes every clip."""
    if rig.plain.all():
        return []
    drivers = armature.animation_data.drivers if armature.animation_data else ()
    moving = {path for path, _ in keyed} | {driver.data_path for driver in drivers}
    state: list[Any] = []
    for bone in armature.pose.bones:
        path = actions.bone_path(bone.name)
        state += [
            (name, value)
            for name, value in bone.items()
            if isinstance(value, int | float) and f'{path}["{name}"]' not in moving
        ]
        state += [
            (
                constraint.type,
                [
                    getattr(constraint, name)
                    for name in ("influence", "mute")
                    if f'{path}.constraints["{constraint.name}"].{name}' not in moving
                ],
            )
            for constraint in bone.constraints
        ]
    return state
