"""The demo character's motion on armatures that are built and keyed in other ways."""

from functools import cache

import bpy
import numpy as np
from mathutils import Euler, Matrix
from motion_matching.core.demo.clips import demo_clips
from motion_matching.core.demo.skeleton import SKELETON
from motion_matching.core.rigs.rig import compose
from motion_matching.scene import actions

LEG = 0.86  # metres
WALK_SPEED = 1.3
CLIPS = {"Idle": "ROOT", "Walk": "ROOT", "Walk Left Wide": "ROOT"}
REST = dict(zip(SKELETON.names, SKELETON.rest, strict=True))
LENGTHS = dict(zip(SKELETON.names, SKELETON.lengths, strict=True))
PARENTS = {
    name: SKELETON.names[parent] if parent >= 0 else None
    for name, parent in zip(SKELETON.names, SKELETON.parents, strict=True)
}


@cache
def _moves(clip_name):
    """Each bone's move (frames, 4, 4) away from its rest pose, in the world."""
    clip = next(clip for clip in demo_clips() if clip.name == clip_name)
    bases, moves = compose(clip.locations, clip.rotations), {None: np.eye(4)}
    for index, name in enumerate(SKELETON.names):
        own = REST[name] @ bases[:, index] @ np.linalg.inv(REST[name])
        moves[name] = moves[PARENTS[name]] @ own
    return moves


def add_armature(bones, name="Hero"):
    """From name → (parent, rest matrix, length), parents first."""
    hero = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(hero)
    bpy.context.view_layer.objects.active = hero
    bpy.ops.object.mode_set(mode="EDIT")
    made = {None: None}
    for own, (_, rest, length) in bones.items():
        made[own] = bone = hero.data.edit_bones.new(own)
        bone.tail = (0, length, 0)
        bone.matrix = Matrix(np.array(rest).tolist())
    for own, (parent, _, _) in bones.items():
        made[own].parent = made[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    return hero


def build(
    clips=CLIPS, *, size=1.0, without=(), parents=None, turn_axes=False, prepare=None, unkeyed=()
):
    """`clips` maps names to where the travel is: ROOT, HIPS, OBJECT or NOWHERE.

    `prepare` changes the armature before it is keyed.
    """
    bones, random = {}, np.random.default_rng(3)
    for name in SKELETON.names:
        parent = (PARENTS | (parents or {}))[name]
        rest = REST[name].copy()
        rest[:3, 3] *= size
        if turn_axes:
            rest[:3, :3] = Euler(random.uniform(-3, 3, 3)).to_matrix()
        if name not in without:
            bones[name] = None if parent in without else parent, rest, LENGTHS[name] * size
    hero = add_armature(bones)
    if prepare:
        prepare(hero)
    for name, travel in clips.items():
        key_clip(hero, name, travel, size, unkeyed)
    return hero


def key_clip(hero, name, travel="ROOT", size=1.0, unkeyed=()):
    moves, action = dict(_moves(name)), actions.new_action(name, hero)
    ground = moves["root"]
    frames = np.arange(len(ground)) + 1.0
    if travel == "HIPS":
        moves["root"] = np.broadcast_to(np.eye(4), ground.shape)
    elif travel != "ROOT":
        moves = {bone: np.linalg.inv(ground) @ move for bone, move in moves.items()}
    if travel == "OBJECT":
        yaw = np.unwrap(np.arctan2(ground[:, 1, 0], ground[:, 0, 0]))
        _write(action, hero, "location", frames, ground[:, :3, 3] * size)
        _write(action, hero, "rotation_euler", frames, np.outer(yaw, (0, 0, 1)))
    scaling = np.diag([size, size, size, 1])
    posed = {}
    for bone in hero.data.bones:
        if bone.name in moves:
            move = scaling @ moves[bone.name] @ np.linalg.inv(scaling)
            posed[bone.name] = [Matrix(own) for own in (move @ bone.matrix_local).tolist()]
    for bone in hero.data.bones:
        if bone.name in posed and bone.name not in unkeyed:
            _key_bone(action, hero, bone, posed, frames)
    return action


def _key_bone(action, hero, bone, posed, frames):
    bases = []
    for frame, matrix in enumerate(posed[bone.name]):
        above = bone.parent and {
            "parent_matrix": posed[bone.parent.name][frame],
            "parent_matrix_local": bone.parent.matrix_local,
        }
        bases.append(
            bone.convert_local_to_pose(matrix, bone.matrix_local, invert=True, **above or {})
        )
    path, mode = actions.bone_path(bone.name), hero.pose.bones[bone.name].rotation_mode
    locations = np.array([basis.translation for basis in bases])
    if np.abs(locations).max() > 1e-4 * bone.length or not bone.parent:
        _write(action, hero, f"{path}.location", frames, locations)
    turns = [basis.to_quaternion() for basis in bases]
    if mode == "QUATERNION":
        for before, turn in zip(turns, turns[1:], strict=False):  # noqa: RUF007
            turn.make_compatible(before)
        _write(action, hero, f"{path}.rotation_quaternion", frames, turns)
    elif mode == "AXIS_ANGLE":
        values = [(turn.angle, *turn.axis) for turn in turns]
        _write(action, hero, f"{path}.rotation_axis_angle", frames, values)
    else:
        _write(action, hero, f"{path}.rotation_euler", frames, [q.to_euler(mode) for q in turns])


def _write(action, hero, path, frames, values):
    for axis, column in enumerate(np.array(values).T):
        actions.write_curve(action, hero, path, axis, frames, column)


def rekey(hero, action, change):
    """Replace each F-curve's keys with `change(curve, frames, values)`; None deletes the curve."""
    for curve in list(actions.fcurves(action, hero)):
        path, index = curve.data_path, curve.array_index
        keys = change(curve, *actions.read_keys(curve).T)
        actions.fcurves(action, hero).remove(curve)
        if keys is not None:
            actions.write_curve(action, hero, path, index, *keys)


def rename_bones(hero, new_name):
    """Blender follows a new name only in the assigned action."""
    for bone in list(hero.data.bones):
        old = actions.bone_path(bone.name)
        bone.name = new_name(bone.name)
        for action in bpy.data.actions:
            for curve in actions.fcurves(action, hero):
                if actions.bone_part(curve.data_path) == old:
                    curve.data_path = actions.bone_path(bone.name) + curve.data_path[len(old) :]


def build_ik_rig(clips=CLIPS):
    """As people rig by hand: the feet hang from the root as IK targets, and every bone deforms."""

    def add_ik(hero):
        for side in "LR":
            solver = hero.pose.bones[f"shin.{side}"].constraints.new("IK")
            solver.target, solver.subtarget, solver.chain_count = hero, f"foot.{side}", 2
            hero.pose.bones[f"shin.{side}"].rotation_quaternion = (0.98, 0.2, 0, 0)

    legs = ("thigh.L", "thigh.R", "shin.L", "shin.R")
    return build(clips, parents={"foot.L": "root", "foot.R": "root"}, prepare=add_ik, unkeyed=legs)


def key_by_hand(hero, name, keys):
    """Blender's default Bézier keys, from bone → {frame: location}."""
    actions.assign(hero, None)
    for bone, places in keys.items():
        for frame, place in places.items():
            hero.pose.bones[bone].location = place
            hero.pose.bones[bone].keyframe_insert("location", frame=frame)
        hero.pose.bones[bone].location = 0, 0, 0
    action = hero.animation_data.action
    action.name = name
    actions.assign(hero, None)
    return action


def build_bare_rig(names=("root", "foot.L", "foot.R"), *, travel=1.0, lift=0.1):
    """A root and two feet. Its walk takes a second, and each foot draws back by half a metre."""
    root, left, right = names
    hero = add_armature(
        {
            root: (None, np.eye(4), 0.5),
            left: (root, Matrix.Translation((0.15, 0, 0.05)), 0.2),
            right: (root, Matrix.Translation((-0.15, 0, 0.05)), 0.2),
        }
    )
    ahead, behind, passing = (0, -0.25, 0), (0, 0.25, 0), (0, 0, lift)
    key_by_hand(hero, "Idle", {name: {1: (0, 0, 0), 31: (0, 0, 0)} for name in names})
    walk = {
        root: {1: (0, 0, 0), 31: (0, -travel, 0)},
        left: {1: ahead, 16: behind, 23.5: passing, 31: ahead},
        right: {1: behind, 8.5: passing, 16: ahead, 31: behind},
    }
    key_by_hand(hero, "Walk", walk)
    return hero


def add_creature(animal, clips=("Idle", "Walk")):
    """A generated animal as a skinned armature with its actions."""
    rig = animal.rig
    parents = [rig.names[parent] if parent >= 0 else None for parent in rig.parents]
    hero = add_armature(
        dict(zip(rig.names, zip(parents, rig.rest, rig.lengths, strict=True), strict=True))
    )
    mesh = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
    triangles = [(at, at + 3, at + 9) for at in range(len(animal.vertices) - 9)]
    mesh.data.from_pydata(animal.vertices.tolist(), [], triangles)
    bpy.context.scene.collection.objects.link(mesh)
    mesh.parent, mesh.modifiers.new("Armature", "ARMATURE").object = hero, hero
    for bone, name in enumerate(rig.names):
        vertices = np.flatnonzero(animal.owners == bone).tolist()
        mesh.vertex_groups.new(name=name).add(vertices, 1, "REPLACE")
    for name in clips:
        action, channels = actions.new_action(name, hero), animal.clips[name].channels
        frames = np.arange(len(channels.location)) + 1.0
        for bone, path in enumerate(map(actions.bone_path, rig.names)):
            _write(action, hero, f"{path}.location", frames, channels.location[:, bone])
            _write(action, hero, f"{path}.rotation_quaternion", frames, channels.rotation[:, bone])
    actions.assign(hero, action)
    return hero
