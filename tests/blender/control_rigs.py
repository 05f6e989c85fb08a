"""The demo skeleton under control rigs of the kinds that people make by hand or buy."""

import bpy
import numpy as np
from body_motion import LIMBS
from mathutils import Matrix
from rig_variants import LENGTHS, PARENTS, REST, add_armature


def _at(position, like=None):
    matrix = np.eye(4) if like is None else like.copy()
    matrix[:3, 3] = position
    return matrix


def _constrain(rig, bone, kind, target=None, **settings):
    constraint = rig.pose.bones[bone].constraints.new(kind)
    if target:
        constraint.target, constraint.subtarget = rig, target
    for name, value in settings.items():
        setattr(constraint, name, value)
    return constraint


def _pole(lower):
    ahead = -0.5 if lower.startswith("shin") else 0.5
    return _at(REST[lower][:3, 3] + (0, ahead, 0))


def _add_ik(rig, bone, target, pole, **settings):
    settings |= {"pole_target": rig, "pole_subtarget": pole, "chain_count": 2}
    return _constrain(rig, bone, "IK", target, **settings)


def build_pole_rig(gaze=False):
    """IK on the deforming bones, with odd rolls, careless pole angles and mixed rotation modes.

    The legs rest dead straight, and a pose on the shins says which way they bend. With `gaze`, the
    head points at a target.
    """
    bones, random = {}, np.random.default_rng(1)
    for name, rest in REST.items():
        roll = 0 if name.startswith(("root", "shin")) else random.uniform(-3, 3)
        bones[name] = PARENTS[name], rest @ Matrix.Rotation(roll, 4, "Y"), LENGTHS[name]
    for _, lower, end in LIMBS:
        bones[f"goal {end}"] = "root", _at(REST[end][:3, 3]), 0.1
        bones[f"pole {end}"] = "root" if end[0] == "f" else "chest", _pole(lower), 0.1
        bones[f"grip {end}"] = f"goal {end}", bones[end][1], 0.05
    bones["gaze"] = "root", bones["head"][1] @ Matrix.Translation((0, 1, 0)), 0.1
    rig = add_armature(bones)
    bpy.ops.object.mode_set(mode="EDIT")
    for side in "LR":
        thigh, shin = (rig.data.edit_bones[f"{part}.{side}"] for part in ("thigh", "shin"))
        thigh.tail.y = shin.head.y = 0
    bpy.ops.object.mode_set(mode="OBJECT")
    for at, bone in enumerate(rig.pose.bones):
        bone.bone.use_deform = bone.name in REST and bone.name != "root"
        bone.rotation_mode = ("XYZ", "QUATERNION", "ZXY", "AXIS_ANGLE")[at % 4]
    if gaze:
        _constrain(rig, "head", "DAMPED_TRACK", "gaze")
    for _, lower, end in LIMBS:
        _add_ik(rig, lower, f"grip {end}", f"pole {end}", pole_angle=random.uniform(-3, 3))
        _constrain(rig, end, "COPY_ROTATION", f"grip {end}")
        if lower.startswith("shin"):
            rig.pose.bones[lower].rotation_mode = "XYZ"
            rig.pose.bones[lower].rotation_euler.x = -0.2
    return rig


def build_layered_rig():
    """Deforming bones that copy hidden mechanism and shaped controls, as add-ons generate them.

    The feet pivot on the floor and carry their poles, the hips swing from the waist, the head
    ignores the neck, the knees are hinges, and a property "fk" switches the legs.
    """
    bones = {"master": (None, np.eye(4), 0.6), "c_path": ("master", np.eye(4), 0.4)}
    waist = _at(REST["spine"][:3, 3])
    bones["c_body"] = "c_path", waist, 0.3
    for name in list(REST)[1:]:
        above = PARENTS[name]
        bones[name] = "c_path" if above == "root" else above, REST[name], LENGTHS[name]
        bones[f"c_{name}"] = f"c_{above}", REST[name], LENGTHS[name]
    bones["c_hips"], bones["c_spine"] = ("c_body", waist, 0.1), ("c_body", *bones["spine"][1:])
    bones["m_hips"] = "c_hips", *bones["hips"][1:]
    for side in "LR":
        thigh, shin, foot, toe = (f"{part}.{side}" for part in ("thigh", "shin", "foot", "toe"))
        heel = _at(REST[foot][:3, 3] * (1, 1, 0) + (0, 0.05, 0))
        bones[f"m_{thigh}"] = "c_hips", *bones[thigh][1:]
        bones[f"m_{shin}"] = f"m_{thigh}", *bones[shin][1:]
        bones[f"c_ik_{foot}"] = None, heel, 0.2
        bones[f"c_roll_{foot}"] = f"c_ik_{foot}", _at(REST[toe][:3, 3]), 0.05
        bones[f"m_{foot}"] = f"c_roll_{foot}", *bones[foot][1:]
        bones[f"c_ik_{toe}"] = f"c_ik_{foot}", *bones[toe][1:]
        bones[f"c_pole_{foot}"] = f"c_ik_{foot}", _pole(shin), 0.1
    rig = add_armature(bones)
    rig["fk"] = 0.0
    shape = bpy.data.objects.new("Shape", None)
    for bone in rig.pose.bones:
        bone.rotation_mode, bone.bone.use_deform = "XYZ", bone.name in REST
        bone.custom_shape = shape if bone.name.startswith(("c_", "master")) else None
        bone.bone.hide = not bone.custom_shape
        if bone.name in REST:
            copied = "m_hips" if bone.name == "hips" else f"c_{bone.name}"
            _constrain(rig, bone.name, "COPY_TRANSFORMS", copied)
    rig.data.bones["c_head"].use_inherit_rotation = False
    for side in "LR":
        _add_layered_leg(rig, side)
        rig.pose.bones[f"c_shin.{side}"].lock_rotation = False, True, True
        rig.pose.bones[f"c_shin.{side}"].lock_location = True, True, True
    return rig


def _add_layered_leg(rig, side):
    foot = f"foot.{side}"
    _constrain(rig, f"c_ik_{foot}", "CHILD_OF", "c_path", inverse_matrix=Matrix())
    _add_ik(rig, f"m_shin.{side}", f"m_{foot}", f"c_pole_{foot}", pole_angle=-np.pi / 2)
    for part in ("thigh", "shin", "foot", "toe"):
        copied = f"c_ik_toe.{side}" if part == "toe" else f"m_{part}.{side}"
        follow = _constrain(rig, f"{part}.{side}", "COPY_TRANSFORMS", copied)
        driver = follow.driver_add("influence").driver
        switch = driver.variables.new()
        switch.targets[0].id, switch.targets[0].data_path = rig, '["fk"]'
        driver.expression = f"1 - {switch.name}"
