"""What moves an armature's bones besides their own keys: constraints, drivers and switches."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ...core.arrays import Bools
from ...core.rigs.rig import Rig
from .. import actions
from ..curves import Key
from ..transforms import WIDTHS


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


class Mechanism:
    """The constraints and switches that clips are sampled with, wherever the playhead is.

    A switch that the user has keyed counts with its first key. A constraint that is then off, or
    that follows an object outside the armature, is a local fix: it acts on a take, not on clips.
    """

    def __init__(self, armature: Object, keyed: Mapping[Key, FCurve]) -> None:
        """`keyed` are the curves of the user's animation that no clip has."""
        self.armature = armature
        self.held = {
            key: curve.keyframe_points[0].co.y
            for key, curve in keyed.items()
            if curve.keyframe_points
            and key[0].rpartition(".")[2] not in WIDTHS
            and key[0].startswith(("pose.bones", '["'))
        }
        self.local_fixes = frozenset(
            (bone.name, constraint.name)
            for bone in armature.pose.bones
            for constraint in bone.constraints
            if self._is_local_fix(constraint)
        )

    def _is_local_fix(self, constraint: Any) -> bool:
        path = constraint.path_from_id()
        off = {"influence": 0, "enabled": 0, "mute": 1}
        targets = [getattr(holder, name) for holder, name, _ in constraint_targets(constraint)]
        return any(
            self.held.get((f"{path}.{name}", 0)) == value for name, value in off.items()
        ) or any(self.armature not in (target, target.parent) for target in targets)

    def constraints(self, bone: Any) -> list[Any]:
        return [each for each in bone.constraints if (bone.name, each.name) not in self.local_fixes]


def followed_bones(mechanism: Mechanism, bone: Any) -> set[str]:
    """The names of the armature's bones that a pose bone's constraints target."""
    armature, found = mechanism.armature, set()
    for constraint in mechanism.constraints(bone):
        for holder, target, subtarget in constraint_targets(constraint):
            owner = getattr(holder, target)
            if owner == armature:
                found.add(getattr(holder, subtarget, ""))
            elif owner.parent == armature:
                found.add(owner.parent_bone)
    return found


def plain_bones(
    mechanism: Mechanism, bones: Sequence[Any], paths: Sequence[str], driven: set[str]
) -> Bools:
    """(bones,) as `Rig.plain`. `driven` holds the paths of bones with drivers."""
    solved = set()
    for bone in bones:
        for constraint in mechanism.constraints(bone):
            if constraint.type in ("IK", "SPLINE_IK"):
                count = constraint.chain_count + 1 if constraint.chain_count else None
                solved.update([bone, *bone.parent_recursive][:count])
    return np.array(
        [
            not (mechanism.constraints(bone) or path in driven or bone in solved)
            and (
                not bone.parent
                or (bone.bone.use_inherit_rotation and bone.bone.inherit_scale == "FULL")
            )
            for bone, path in zip(bones, paths, strict=True)
        ]
    )


def constraint_state(mechanism: Mechanism, rig: Rig, keyed: Sequence[Key]) -> list[Any]:
    """The switches that no clip keys and no driver sets: changing one changes every clip."""
    if rig.plain.all():
        return []
    armature = mechanism.armature
    drivers = armature.animation_data.drivers if armature.animation_data else ()
    moving = {path for path, _ in (*keyed, *mechanism.held)} | {
        driver.data_path for driver in drivers
    }
    state: list[Any] = sorted(mechanism.held.items())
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
            for constraint in mechanism.constraints(bone)
        ]
    return state
