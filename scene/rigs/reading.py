"""Reads an armature into the core's arrays."""

import zlib
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ...core import quat
from ...core.arrays import Floats, Ints
from ...core.errors import MotionMatchingError
from ...core.rigs.bones import Bones
from ...core.rigs.rig import Rig, compose, rigid
from .. import actions, transforms
from ..character import Character, assigned_action
from ..curves import Curves, Key
from ..keys import key_of
from ..transforms import channels_of
from .binding import Binding, home_values
from .constraints import Mechanism, constraint_state, followed_bones, plain_bones


def _animated_curves(armature: Object) -> dict[Key, FCurve]:
    """The curves of the assigned action and the NLA, whose present values are no defaults."""
    tracks = armature.animation_data.nla_tracks if armature.animation_data else ()
    playing = [
        *(strip.action for track in tracks for strip in track.strips),
        assigned_action(armature),
    ]
    return {
        key_of(curve): curve
        for action in dict.fromkeys(playing)
        if action
        for curve in actions.fcurves(action, armature)
    }


def _is_number(armature: Object, key: Key) -> bool:
    try:
        return isinstance(property_value(armature, key), int | float)
    except (ValueError, IndexError):
        return False


def property_value(armature: Object, key: Key) -> Any:
    value: Any = armature.path_resolve(key[0])
    return value[key[1]] if hasattr(value, "__len__") and not isinstance(value, str) else value


def ordered_bones(armature: Object) -> list[Any]:
    """The pose bones, each after its parent."""
    return sorted(armature.pose.bones, key=lambda bone: len(bone.parent_recursive))


def read_bones(armature: Object, home: Floats, mechanism: Mechanism | None = None) -> Bones:
    """An armature's `ordered_bones` at rest. `home` (4, 4) takes them to character space."""
    bones, mechanism = ordered_bones(armature), mechanism or Mechanism(armature, {})
    index = {bone.name: at for at, bone in enumerate(bones)}
    return Bones(
        names=tuple(index),
        parents=np.array([index[bone.parent.name] if bone.parent else -1 for bone in bones]),
        rest=np.array([bone.bone.matrix_local for bone in bones], float),
        lengths=np.array([bone.bone.length for bone in bones]),
        deforms=np.array([bone.bone.use_deform for bone in bones]),
        targets=tuple(
            tuple(sorted(index[name] for name in followed_bones(mechanism, bone) if name in index))
            for bone in bones
        ),
        home=home,
    )


def read_rig(
    character: Character,
    clips: Sequence[Curves],
    root_bone: str = "",
    *,
    all_free_bones: bool = False,
    also: Container[str] = (),
) -> tuple[Rig, Binding]:
    """The rig whose controls are what these clips key. Its `home` undoes the anchor's place.

    With `all_free_bones`, every unconstrained bone is a control, so that any can carry the body.
    So is every one that is named in `also`.
    """
    armature = character.armature
    keys = {key for clip in clips for key in clip.by_key}
    animated = _animated_curves(armature)
    mechanism = Mechanism(armature, {key: animated[key] for key in animated.keys() - keys})
    remembered = home_values(armature)
    object_values, object_keyed = _object_home(armature, clips, remembered)
    for axis in range(3) if not object_keyed else ():  # A keyed scale counts with its first key.
        if (curve := animated.get(("scale", axis))) and curve.keyframe_points:
            object_values[2][axis] = curve.keyframe_points[0].co.y
    bones = ordered_bones(armature)
    tree = read_bones(armature, _home(character, object_values), mechanism)
    paths = [actions.bone_path(bone.name) for bone in bones]
    if root_bone and root_bone not in tree.names:
        raise MotionMatchingError(
            f'"{armature.name}" has no bone "{root_bone}". Choose another root.'
        )

    channels = [
        [f"{path}.{name}" for name in channels_of(bone.rotation_mode)]
        for path, bone in zip(paths, bones, strict=True)
    ]
    keyed_paths = {path for path, _ in keys}
    keyed = np.array(
        [[path in keyed_paths for path in bone_channels] for bone_channels in channels]
    )
    # A parentless bone with constraints is part of the rig's mechanism, not a root.
    free = np.array(
        [
            not mechanism.constraints(bone)
            and (all_free_bones or not bone.parent or bone.name in also)
            for bone in bones
        ]
    )
    controls = np.flatnonzero(keyed.any(1) | free | [name == root_bone for name in tree.names])
    values = {}
    for bone, bone_channels in zip(bones, channels, strict=True):
        for name, path in zip(channels_of(bone.rotation_mode), bone_channels, strict=True):
            pairs = enumerate(zip(transforms.at_rest(name), getattr(bone, name), strict=True))
            unkeyed = [rest if (path, at) in animated else now for at, (rest, now) in pairs]
            value = np.array(remembered.get(path) or unkeyed, float)
            if path in keyed_paths:
                value = np.where(
                    [(path, at) in keys for at in range(len(value))],
                    transforms.at_rest(name),
                    value,
                )
            values[path] = value

    bone_of = {path: at for at, path in enumerate(paths)} | {"": -1}
    properties = sorted(
        key
        for key in keys
        if key[0] not in values
        and key[0].rpartition(".")[2] not in transforms.WIDTHS
        and (key[0].startswith('["') or actions.bone_part(key[0]) in paths)
        and _is_number(armature, key)
    )
    firsts = [next(c.by_key[key] for c in clips if key in c.by_key) for key in properties]
    axes = location_axes(bones, tree.rest, tree.parents)
    location, scale = (
        np.array([values[bone_channels[part]] for bone_channels in channels]) for part in (0, 2)
    )
    rotation = [
        transforms.to_quaternion(values[bone_channels[1]], bone.rotation_mode)
        for bone_channels, bone in zip(channels, bones, strict=True)
    ]
    drivers = armature.animation_data.drivers if armature.animation_data else ()
    driven = {actions.bone_part(driver.data_path) for driver in drivers}
    rig = Rig(
        **vars(tree),
        location_axes=axes,
        plain=plain_bones(mechanism, bones, paths, driven),
        basis=compose((axes @ location[..., None])[..., 0], np.array(rotation), scale),
        controls=controls,
        keyed=keyed.any(1)[controls],
        properties=tuple(
            (bone_of[actions.bone_part(path)], f"{path.removeprefix(actions.bone_part(path))} {at}")
            for path, at in properties
        ),
        skinned=any(child.type == "MESH" for child in character.anchor.children_recursive),
    )
    _check(armature, rig, root_bone)
    modes = tuple(bones[bone].rotation_mode for bone in controls)
    state = (
        rig.names,
        rig.targets,
        rig.skinned,
        sorted(mechanism.local_fixes),
        modes,
        properties,
        constraint_state(mechanism, rig, properties),
    )
    signature = zlib.crc32(repr(state).encode())
    undriven = rig.basis[[path not in driven for path in paths]]
    for array in (
        rig.parents,
        rig.rest,
        axes,
        rig.deforms,
        rig.plain,
        undriven,
        controls,
        keyed,
        *object_values * object_keyed,
    ):
        signature = zlib.crc32(array.tobytes(), signature)
    return rig, Binding(
        np.array([armature.pose.bones.find(name) for name in rig.names]),
        tuple(paths[bone] for bone in controls),
        modes,
        keyed[controls],
        {path: values[path] for bone in controls for path in channels[bone]},
        tuple(properties),
        np.array(
            [
                curve.sample(np.array([-1e6]))[0] if curve.linear else curve.keys[:1, 1].sum()
                for curve in firsts
            ]
        ),
        object_values,
        object_keyed,
        signature,
        mechanism.held,
        mechanism.local_fixes,
        frozenset(key for key in properties if sum(key in c.by_key for c in clips) == 1),
    )


def location_axes(bones: Sequence[Any], rest: Floats, parents: Ints) -> Floats:
    """As `Rig.location_axes`, for pose bones."""
    above = np.where(parents[:, None, None] >= 0, rest[parents, :3, :3], np.eye(3))
    local = np.array([bone.bone.use_local_location for bone in bones])[:, None, None]
    free = np.array([not (bone.bone.use_connect and bone.parent) for bone in bones])[:, None, None]
    return np.where(local, np.eye(3), rest[:, :3, :3].swapaxes(1, 2) @ above) * free


def _object_home(
    armature: Object, clips: Sequence[Curves], remembered: dict[str, list[float]]
) -> tuple[list[Floats], bool]:
    """The armature's own channels. Where clips key them, the first such clip's first keys."""
    names = channels_of(armature.rotation_mode)
    keyed = any(path in names for clip in clips for path, _ in clip.by_key)
    values = [
        np.array((keyed and remembered.get(name)) or getattr(armature, name), float)
        for name in names
    ]
    for clip in reversed(clips if keyed else ()):
        for (path, at), curve in clip.by_key.items():
            if path in names and len(curve.keys):
                values[names.index(path)][at] = curve.keys[0, 1]
    return values, keyed


def armature_world(character: Character, object_values: list[Floats]) -> Floats:
    armature = character.armature
    return transforms.parent_frame(armature) @ transforms.object_basis(armature, object_values)


def _home(character: Character, object_values: list[Floats]) -> Floats:
    world = armature_world(character, object_values)
    if not np.isfinite(world).all() or abs(np.linalg.det(world[:3, :3])) < 1e-21:
        raise MotionMatchingError(
            f'"{character.armature.name}" has a scale of zero or a transform that is not a '
            "number. Correct its transform and its parents'."
        )
    anchor = (
        world
        if character.anchor == character.armature
        else transforms.world_matrix(character.anchor)
    )
    rotation = quat.from_matrix(rigid(anchor)[:3, :3])
    upside_down = np.hypot(rotation[0], rotation[3]) < 0.1
    yaw = 2 * np.arctan2(rotation[2], rotation[1]) if upside_down else quat.yaw_of(rotation)
    return np.linalg.inv(compose(anchor[:3, 3], quat.about_z(yaw))) @ world


def _check(armature: Object, rig: Rig, root_bone: str) -> None:
    broken = (
        ~np.isfinite(rig.rest).all((1, 2))
        | ~np.isfinite(rig.basis).all((1, 2))
        | ~(rig.lengths > 0)
    )
    moving = rig.controls[
        rig.keyed | ((rig.parents < 0) | np.isin(rig.names, root_bone))[rig.controls]
    ]
    broken[moving] |= np.abs(np.linalg.det(np.nan_to_num(rig.basis[moving]))) < 1e-21
    if broken.any():
        raise MotionMatchingError(
            f'Bone "{rig.names[int(broken.argmax())]}" of "{armature.name}" has no length, a scale '
            "of zero or a value that is not a number. Correct the bone."
        )
