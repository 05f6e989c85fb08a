"""Lays captured or generated motion on a rig's body, as poses that hinged limbs can reach."""

import bpy
import numpy as np
import rig_variants
from control_checks import played
from motion_matching.core import quat
from motion_matching.core.arrays import cross, dot, length, unit
from motion_matching.core.rigs.rig import compose
from motion_matching.scene.rigs.reading import ordered_bones

LIMBS = [
    tuple(f"{part}.{side}" for part in parts)
    for parts in (("thigh", "shin", "foot"), ("upper_arm", "forearm", "hand"))
    for side in "LR"
]
_ACCAD_TRUNK = {"hips": "Hips", "spine": "Spine", "chest": "Spine1", "neck": "Neck", "head": "Head"}
_ACCAD_SIDE = {
    "shoulder": "Shoulder",
    "upper_arm": "Arm",
    "forearm": "ForeArm",
    "hand": "Hand",
    "thigh": "UpLeg",
    "shin": "Leg",
    "foot": "Foot",
    "toe": "ToeBase",
}
ACCAD = _ACCAD_TRUNK | {
    f"{part}.{side[0]}": side + name
    for part, name in _ACCAD_SIDE.items()
    for side in ("Left", "Right")
}


def demo_motion(clip="Walk Left Wide", step=1):
    """Each of the demo skeleton's parts' matrices (frames, 4, 4), standing on the first frame."""
    moves, rest = rig_variants._moves(clip), rig_variants.REST
    return {part: np.array([rest[part], *moves[part][::step] @ rest[part]]) for part in ACCAD}


def accad_motion(shared, path):
    """As `demo_motion`, for a captured clip."""
    stand, clip = _bvh(shared / "data/accad/Male1_A1_Stand.bvh", 1), _bvh(shared / "data" / path)
    left = (stand["thigh.L"] - stand["thigh.R"])[0, :3, 3]
    facing = compose(np.zeros(3), quat.about_z(-np.arctan2(left[1], left[0])))
    return {part: facing @ np.concatenate([stand[part], clip[part]]) for part in ACCAD}


def _bvh(path, frames=None):
    bpy.ops.import_anim.bvh(filepath=str(path), global_scale=0.01)
    source = bpy.context.active_object
    action = source.animation_data.action
    poses = played(source, action, frames or int(action.frame_range[1]))
    names = [bone.name for bone in ordered_bones(source)]
    bpy.data.batch_remove([source, action])
    return {part: poses[:, names.index(name)] for part, name in ACCAD.items()}


def lay_on(bones, parts, motion):
    """Wanted poses (frames, bones, 4, 4), and which bones are posed.

    `parts` maps each posed bone, parents first, to the bone above it and the part that it copies;
    or to two parts that it lies half-way between; or to an angle by which it curls now and then.
    """
    index = {name: at for at, name in enumerate(bones.names)}
    heads = {name: bones.rest[at, :3, 3] for name, at in index.items()}
    joints = {part: heads[name] for name, (_, part) in reversed(parts.items())}
    turns = {
        part: quat.from_matrix(poses[1:, :3, :3] @ poses[0, :3, :3].T)
        for part, poses in motion.items()
    }
    for limb in LIMBS:
        turns |= _hinged(limb, joints, motion, turns)
    hips = motion["hips"][:, :3, 3]
    size = length(joints["thigh.L"] - joints["foot.L"]) / length(
        (motion["thigh.L"] - motion["foot.L"])[0, :3, 3]
    )
    wanted, moves = np.tile(bones.rest, (len(hips) - 1, 1, 1, 1)), {}
    for name, (parent, part) in parts.items():
        if isinstance(part, float):
            curl = np.outer(
                part * np.sin(np.arange(len(wanted)) / 5) ** 2, bones.rest[index[name], :3, 0]
            )
            turn = quat.multiply(moves[parent], quat.from_rotation_vector(curl))
        elif isinstance(part, tuple):
            turn = quat.normalize(turns[part[0]] + quat.nearest(turns[part[1]], turns[part[0]]))
        else:
            turn = turns[part]
        head = heads[name] + (hips[1:] - hips[0]) * size
        if parent:
            offset = quat.rotate(moves[parent], heads[name] - heads[parent])
            head = wanted[:, index[parent], :3, 3] + offset
        moves[name] = turn
        rest = quat.from_matrix(bones.rest[index[name], :3, :3])
        wanted[:, index[name]] = compose(head, quat.multiply(turn, rest))
    return wanted, np.isin(bones.names, list(parts))


def _hinged(limb, joints, motion, turns):
    """Turns that point a rig's limb as the motion's does, bent only about its hinge."""
    upper, lower, end = limb
    first, second = unit(np.diff([motion[part][:, :3, 3] for part in limb], axis=0))
    normals = cross(first, second)
    hinge = unit(quat.rotate(quat.inverse(turns[upper]), normals[1:]).sum(0))
    rest = unit(np.diff([joints[part] for part in limb], axis=0))
    rest_hinge = cross(*rest)
    if length(rest_hinge) < 1e-3:
        rest_hinge = np.array([1.0 if upper.startswith("thigh") else -1.0, 0, 0])

    def frame(along, axis):
        third = unit(cross(axis, along))
        return np.stack([cross(along, third), along, third], -1)

    hinges = quat.rotate(turns[upper], hinge)
    top = frame(first[1:], hinges)
    bend = np.arctan2(dot(second[1:], top[..., 2]), dot(second[1:], first[1:]))
    bottom = top @ quat.to_matrix(quat.from_rotation_vector(np.outer(bend.clip(0), (1, 0, 0))))
    found = {
        upper: quat.from_matrix(top @ frame(rest[0], rest_hinge).T),
        lower: quat.from_matrix(bottom @ frame(rest[1], rest_hinge).T),
    }
    if upper.startswith("upper_arm"):
        wrist = quat.multiply(quat.inverse(turns[lower]), turns[end])
        found[end] = quat.multiply(found[lower], wrist)
    return found


def demo_parts(prefix=""):
    """For `lay_on`: a body with the demo skeleton's bones."""
    return {
        prefix + name: (prefix + parent if parent != "root" else None, name)
        for name, parent in rig_variants.PARENTS.items()
        if parent
    }


def rigify_parts(fingers=False):
    """For `lay_on`: the deforming bones of Rigify's human."""
    parts = {}

    def row(parent, *links):
        for name, part in links:
            parts[f"DEF-{name}"], parent = (parent and f"DEF-{parent}", part), name

    trunk = ("hips", ("hips", "spine"), "spine", "chest", "neck", "neck", "head")
    row(None, *zip(["spine", *(f"spine.00{at}" for at in range(1, 7))], trunk, strict=True))
    row("spine", ("pelvis.L", "hips"))
    for upper, lower, end in LIMBS:
        side, is_leg = end[-1], end.startswith("foot")
        split = [(part + suffix, part) for part in (upper, lower) for suffix in ("", ".001")]
        if is_leg:
            row("spine", *split, (end, end), (f"toe.{side}",) * 2)
            continue
        row("spine.003", (f"shoulder.{side}",) * 2, *split, (end, end))
        for finger in ("thumb", "f_index", "f_middle", "f_ring", "f_pinky") if fingers else ():
            row(end, *((f"{finger}.0{at}.{side}", 0.3 * at) for at in (1, 2, 3)))
    return parts
