"""Reads which channels of a control rig can be animated, and poses a copy of it on trial."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Object

from ...core import quat
from ...core.arrays import Bools, Floats
from ...core.controls.control_rig import ControlRig, IkChain, Show, Trial
from ...core.rigs.bones import Bones
from ...core.rigs.matrices import decompose
from ...core.rigs.rig import compose
from .. import actions, transforms
from .constraints import Mechanism
from .evaluation import remove_copy, scratch_copy
from .reading import location_axes, ordered_bones

# Constraints that leave a bone to its own channels. IK is accounted for by its chain.
_LIMITS = ("LIMIT_LOCATION", "LIMIT_ROTATION", "LIMIT_SCALE")
_PERMISSIVE = (*_LIMITS, "LIMIT_DISTANCE", "FLOOR", "MAINTAIN_VOLUME", "CHILD_OF", "ARMATURE")
_FULLY_ON = 0.99  # influence


def has_mechanism(armature: Object, bones: Bones, posed: Bools) -> bool:
    """Whether constraints or drivers have a say in where the posed bones go."""
    mechanism, driven = Mechanism(armature, {}), _driven_bones(armature)
    matters = bones.ancestry[posed].any(0)
    below = bones.ancestry[:, posed].any(1)  # from where IK can reach up
    return any(
        (matters[at] and (mechanism.constraints(bone) or actions.bone_path(bone.name) in driven))
        or (below[at] and any(each.type == "IK" for each in mechanism.constraints(bone)))
        for at, bone in enumerate(ordered_bones(armature))
    )


@contextmanager
def trial_rig(armature: Object, bones: Bones, keyed: Bools) -> Iterator[tuple[ControlRig, Show]]:
    """A rig with its switches as they are now. `keyed` marks the bones that any action keys."""
    made = scratch_copy(armature, {}, Mechanism(armature, {}).local_fixes)
    try:
        copy = _TrialCopy(made[1], made[0].view_layers[0], bones, keyed)
        yield copy.rig, copy.show
    finally:
        remove_copy(made)


class _TrialCopy:
    def __init__(self, armature: Object, layer: Any, bones: Bones, keyed: Bools) -> None:
        self._armature, self._layer = armature, layer
        pose_bones = [armature.pose.bones[name] for name in bones.names]
        self._slots = np.array([armature.pose.bones.find(name) for name in bones.names])
        layer.update()  # Drivers switch constraints on and off.
        evaluated = armature.evaluated_get(layer.depsgraph).pose.bones
        active = [
            [each for each in evaluated[name].constraints if _is_on(each)] for name in bones.names
        ]
        solvers = [
            (at, each) for at, some in enumerate(active) for each in some if _chain(bones, at, each)
        ]
        self.rig = _read_rig(armature, bones, keyed, active, solvers)
        self._solvers = [
            (pose_bones[at].constraints[each.name], each.influence) for at, each in solvers
        ]
        self._solving = True
        self._take_over(pose_bones)

    def _take_over(self, pose_bones: list[Any]) -> None:
        """Make the free bones and the IK switches answer to `show` alone."""
        rig, animation = self.rig, self._armature.animation_data
        switches = {f"{solver.path_from_id()}.influence" for solver, _ in self._solvers}
        for driver in list(animation.drivers) if animation else ():
            if driver.data_path in switches:
                animation.drivers.remove(driver)
        # Locked channels keep their values, since they will get no keys.
        self._settable = (
            rig.can_move & rig.free[:, None],
            ((rig.can_turn.any(1) & rig.free) | rig.solved)[:, None],
            rig.can_scale & rig.free[:, None],
        )
        self._bent = rig.at_rest().rotation
        for at in np.flatnonzero(rig.free | rig.solved):
            bone = pose_bones[at]
            if rig.prebent[at]:
                self._bent[at] = _rotation(bone)
            bone.rotation_mode = "QUATERNION"
            for limit in [each for each in bone.constraints if each.type in _LIMITS]:
                bone.constraints.remove(limit)

    def show(self, trial: Trial) -> Floats:
        location, rotation, scale, solving = trial
        if solving != self._solving:
            self._solving = solving
            for solver, influence in self._solvers:
                solver.influence = influence * solving
        rotation = quat.multiply(rotation, self._bent) if solving else rotation
        pose_bones = self._armature.pose.bones
        names, parts = transforms.channels_of("QUATERNION"), (location, rotation, scale)
        for name, values, settable in zip(names, parts, self._settable, strict=True):
            table = transforms.read_all(pose_bones, name, values.shape[1])
            table[self._slots] = np.where(settable, values, table[self._slots])
            pose_bones.foreach_set(name, table.ravel())
        self._armature.update_tag(refresh={"DATA"})
        self._layer.update()
        shown = self._armature.evaluated_get(self._layer.depsgraph).pose.bones
        return compose(*decompose(transforms.read_matrices(shown, "matrix")[self._slots])[:2])


def _is_on(constraint: Any) -> bool:
    return constraint.is_valid and not constraint.mute and constraint.influence > 0


def _chain(bones: Bones, bone: int, constraint: Any) -> tuple[int, ...]:
    """The bones that a constraint bends as a limb, from the root down. Most have none."""
    if constraint.type != "IK" or not constraint.target:
        return ()
    above = np.flatnonzero(bones.ancestry[bone])[: None if constraint.use_tail else -1]
    chain = tuple(above[-constraint.chain_count :].tolist())
    return chain if len(chain) > 1 else ()


def _read_rig(
    armature: Object,
    bones: Bones,
    keyed: Bools,
    active: list[list[Any]],
    solvers: list[tuple[int, Any]],
) -> ControlRig:
    pose_bones = [armature.pose.bones[name] for name in bones.names]
    index = {name: at for at, name in enumerate(bones.names)}

    def bone_of(target: Any, name: str) -> int:
        return index.get(name, -1) if target and target.original == armature else -1

    driven = _driven_bones(armature)
    free = np.array(
        [
            actions.bone_path(name) not in driven and all(each.type in _PERMISSIVE for each in some)
            for name, some in zip(bones.names, active, strict=True)
        ]
    )
    shaped = np.array([bone.custom_shape is not None for bone in pose_bones])
    if shaped.any():
        free &= shaped | keyed | ~np.array([_is_hidden(bone) for bone in pose_bones])
    axes = location_axes(pose_bones, bones.rest, bones.parents)
    orders = [bone.rotation_mode if len(bone.rotation_mode) == 3 else "XYZ" for bone in pose_bones]
    return ControlRig(
        bones,
        free,
        marked=shaped | keyed,
        can_move=~np.array([bone.lock_location[:] for bone in pose_bones]) & axes.any(1),
        can_turn=~np.array([bone.lock_rotation[:] for bone in pose_bones]),
        can_scale=~np.array([bone.lock_scale[:] for bone in pose_bones]),
        location_axes=axes,
        euler_orders=tuple(orders),
        locked_angles=np.array(
            [
                bone.matrix_basis.to_euler(order)[:]
                for bone, order in zip(pose_bones, orders, strict=True)
            ]
        ),
        chains=tuple(
            IkChain(
                _chain(bones, at, each),
                bone_of(each.target, each.subtarget) if each.influence > _FULLY_ON else -1,
                bone_of(each.pole_target, each.pole_subtarget),
                each.use_stretch and any(pose_bones[b].ik_stretch for b in _chain(bones, at, each)),
            )
            for at, each in solvers
        ),
    )


def _rotation(bone: Any) -> Floats:
    mode = bone.rotation_mode
    return transforms.to_quaternion(
        np.array(getattr(bone, transforms.rotation_channel(mode))), mode
    )


def _is_hidden(bone: Any) -> bool:
    groups = bone.bone.collections
    hidden = bone.bone.hide or getattr(bone, "hide", False)  # on the pose bone from Blender 5
    return hidden or (len(groups) > 0 and not any(group.is_visible for group in groups))


def _driven_bones(armature: Object) -> set[str]:
    """The paths of the bones whose location or rotation has a driver."""
    drivers = armature.animation_data.drivers if armature.animation_data else ()
    paths = (driver.data_path.rpartition(".") for driver in drivers)
    return {bone for bone, _, name in paths if name in transforms.WIDTHS and name != "scale"}
