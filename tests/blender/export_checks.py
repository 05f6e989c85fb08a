"""A small rig to export, and what Blender's importers read back from a file."""

import json
import struct

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree
from motion_matching.core.jobs import at_once
from motion_matching.scene import actions
from motion_matching.scene.export.take import export_take_job

export_take = at_once(export_take_job)

MILLIMETRE = 1e-3
both_formats = pytest.mark.parametrize("name", ["take.glb", "take.fbx"])


def add_rig(scene, name="Rig"):
    """A figure 1.6 m tall that sways in place on frames 11 to 21, with a skinned triangle."""
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, parent, head, tail in [
        ("base", None, (0, 0, 0), (0, 0.3, 0)),
        ("hips", "base", (0, 0, 1), (0, 0, 1.3)),
        ("chest", "hips", (0, 0, 1.3), (0, 0, 1.6)),
        ("leg", "hips", (0.1, 0, 1), (0.1, 0, 0.1)),
        ("foot", "leg", (0.1, 0, 0.1), (0.1, -0.2, 0)),
    ]:
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.parent = head, tail, parent and rig.data.edit_bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    corners = [(0.2, 0, 1.5), (0, 0.1, 1), (0.1, -0.1, 0.1)]
    mesh = bpy.data.objects.new(f"{name} Body", bpy.data.meshes.new("Body"))
    mesh.data.from_pydata(corners, [], [(0, 1, 2)])
    for vertex, bone_name in enumerate(("chest", "hips", "foot")):
        mesh.vertex_groups.new(name=bone_name).add([vertex], 1, "REPLACE")
    mesh.modifiers.new("Armature", "ARMATURE").object = mesh.parent = rig
    scene.collection.objects.link(mesh)
    actions.assign(rig, actions.new_action("Stroll", rig))
    key(rig, 'pose.bones["leg"].rotation_quaternion', 1, 0.4)
    key(rig, 'pose.bones["chest"].location', 0, 0.05)
    key(rig, 'pose.bones["hips"].location', 1, -0.08)
    return rig


def key(owner, path, index, change):
    """Move a channel steadily from its present value, over the action's range."""
    action = owner.animation_data.action
    frames = np.array(action.frame_range if len(actions.fcurves(action, owner)) else (11, 21))
    start = owner.path_resolve(path)[index]
    actions.write_curve(action, owner, path, index, frames, start + np.array([0, change]))


def add_travel(owner):
    """Three metres towards -Y, and a radian to the left."""
    owner.rotation_mode = "XYZ"
    key(owner, "location", 1, -3 / bpy.context.scene.unit_settings.scale_length)
    key(owner, "rotation_euler", 2, 1)


def parent_to_empty(scene, *children):
    anchor = bpy.data.objects.new("Anchor", None)
    scene.collection.objects.link(anchor)
    for child in children:
        child.parent = anchor
    actions.assign(anchor, actions.new_action("Travel", anchor))
    add_travel(anchor)
    return anchor


def observe(frames):
    """On each frame, in metres: every bone's head by name, and every visible vertex."""
    scene = bpy.context.scene
    metres = scene.unit_settings.scale_length
    rigs = [each for each in scene.objects if each.type == "ARMATURE"]
    seen = []
    for frame in frames:
        scene.frame_set(frame)
        graph = bpy.context.evaluated_depsgraph_get()
        heads = {
            bone.name: rig.matrix_world @ bone.head * metres
            for rig in rigs
            for bone in rig.pose.bones
        }
        vertices = [
            mesh.matrix_world @ vertex.co * metres
            for mesh in scene.objects
            if mesh.type == "MESH" and mesh.parent
            for vertex in mesh.evaluated_get(graph).data.vertices
        ]
        seen.append((heads, vertices))
    return seen


def import_alone(path):
    """The file's one armature, with its time 0 on frame 0."""
    fps = bpy.context.scene.render.fps
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = fps
    if path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    else:
        bpy.ops.import_scene.gltf(filepath=str(path))
    (rig,) = [each for each in bpy.data.objects if each.type == "ARMATURE"]
    return rig


def farthest(points, others):
    tree = KDTree(len(others))
    for index, point in enumerate(others):
        tree.insert(point, index)
    tree.balance()
    return max((tree.find(point)[2] for point in points[:: 1 + len(points) // 500]), default=0)


def round_trip(anchor, path, engine="GODOT", frames=None):
    """Export and import a take, and check that it matches. Returns the imported armature."""
    first, last = frames or map(round, anchor.animation_data.action.frame_range)
    steps = np.linspace(0, last - first, 4).astype(int).tolist()
    assert export_take(anchor, path, engine=engine) == path
    for collection in bpy.data.collections:
        collection.hide_viewport = False
    expected = observe([first + step for step in steps])
    rig = import_alone(path)

    assert [bone.name for bone in rig.data.bones if not bone.parent] == ["root"]
    action = rig.animation_data.action
    assert tuple(action.frame_range) == pytest.approx((0, last - first), abs=1e-3)
    for (heads, vertices), (true_heads, true_vertices) in zip(
        observe(steps), expected, strict=True
    ):
        del heads["root"]
        assert max((heads[name] - true_heads[name]).length for name in heads) < MILLIMETRE
        assert bool(vertices) == bool(true_vertices)
        assert farthest(vertices, true_vertices) < MILLIMETRE
        assert farthest(true_vertices, vertices) < MILLIMETRE
    return rig


def root_move(rig):
    """The root's displacement and turn over the take. It must stay level all the while."""
    matrices = []
    for frame in map(round, rig.animation_data.action.frame_range):
        bpy.context.scene.frame_set(frame)
        matrices.append(rig.matrix_world @ rig.pose.bones["root"].matrix)
    first, last = matrices
    turn = (last @ first.inverted()).to_euler()
    assert (turn.x, turn.y, first.translation.z) == pytest.approx((0, 0, 0), abs=1e-4)
    return pytest.approx((*(last.translation - first.translation), turn.z), abs=MILLIMETRE)


def gltf_document(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])


def state_of_file():
    bpy.context.view_layer.update()
    kinds = ("actions", "armatures", "materials", "meshes", "objects", "scenes", "shape_keys")
    context = bpy.context
    return (
        [(each.name, each.users) for kind in kinds for each in getattr(bpy.data, kind)],
        (context.scene, context.mode, context.object, context.selected_objects),
        (context.scene.frame_current, context.scene.frame_subframe),
        [(each.hide_viewport, each.matrix_world.copy()) for each in bpy.data.objects],
        [bone.matrix_basis.copy() for bone in context.object.pose.bones],
    )
