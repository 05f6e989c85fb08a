"""Compares what the add-on plays with what Blender's own evaluation of a source action gives."""

import bpy
import numpy as np
from motion_matching import api
from motion_matching.core.clips.library import ClipId, Variant
from motion_matching.core.ground import GroundTransform, flat, to_world
from motion_matching.core.jobs import finish
from motion_matching.scene import actions
from motion_matching.scene.character import character_of, frame_rate
from motion_matching.scene.clips import building
from motion_matching.scene.rigs import posing
from motion_matching.scene.shots.animation_stack import AnimationStack
from motion_matching.scene.shots.options import TakeOptions
from motion_matching.scene.shots.reading import ShotReader, solve_shot
from motion_matching.scene.transforms import read_all

MILLIMETRE = 1e-3


def reveal():
    for collection in bpy.data.collections:
        collection.hide_viewport = False


def bone_ends(armature):
    """World heads and tails (2, bones, 3) as Blender has them now."""
    bpy.context.view_layer.update()
    world = np.array(armature.matrix_world)
    ends = np.array([read_all(armature.pose.bones, end, 3) for end in ("head", "tail")], float)
    return ends @ world[:3, :3].T + world[:3, 3]


def body_points(armature):
    """The ends of the deforming bones, but for roots that a body may walk away from."""
    return bone_ends(armature)[:, _body_bones(armature)].reshape(-1, 3)


def _body_bones(armature):
    bones = [own.bone for own in armature.pose.bones]
    tops = [bone for bone in bones if not bone.parent]
    roots = tops if len(tops) == 1 and len(bones) > 2 else []
    return [bone.use_deform and bone not in roots for bone in bones]


def played(armature, frames, points=body_points):
    rows = []
    for frame in frames:
        whole, fraction = divmod(frame + 1e-6, 1)
        bpy.context.scene.frame_set(int(whole), subframe=fraction)
        rows.append(points(armature))
    return np.array(rows)


def source(armature, action, seconds):
    """An action on a copy of the armature, with the channels that only other clips key at rest."""
    copy = armature.copy()
    bpy.context.scene.collection.objects.link(copy)
    for bone in copy.pose.bones:
        for constraint in bone.constraints:
            for name in ("target", "pole_target"):
                if getattr(constraint, name, None) == armature:
                    setattr(constraint, name, copy)
    rests = {"scale": (1, 1, 1), "rotation_quaternion": (1, 0, 0, 0), "location": (0, 0, 0)}
    rests["rotation_euler"] = (0, 0, 0)
    for other in bpy.data.actions:
        for curve in actions.fcurves(other, armature):
            rest = rests.get(curve.data_path.rpartition(".")[2])
            if rest and actions.bone_part(curve.data_path):
                try:
                    copy.path_resolve(curve.data_path)[curve.array_index] = rest[curve.array_index]
                except ValueError:
                    continue
    actions.assign(copy, action)
    copy.animation_data.use_nla = False
    rate = action.get(actions.FRAME_RATE_KEY) or frame_rate(bpy.context.scene)
    points = played(copy, action.frame_range[0] + np.asarray(seconds) * rate)
    bpy.data.objects.remove(copy)
    return points


def gap(points, wanted, *, added_travel=None, level=False):
    """The widest gap once the first frames are laid on each other by a move along the floor.

    `added_travel`, the frames' times, forgives a constant velocity, and `level` another floor.
    """
    ours, theirs = flat(points[0]), flat(wanted[0])
    yaw = np.angle(((ours - ours.mean()).conj() * (theirs - theirs.mean())).sum())
    misses = to_world(points, GroundTransform(np.array(0j), yaw)) - wanted
    misses -= misses[0].mean(0)
    if added_travel is not None:
        share = (added_travel - added_travel[0]) / np.ptp(added_travel)
        misses -= share[:, None, None] * misses[-1].mean(0) * (1, 1, 0)
    if level:
        misses[..., 2] -= misses[..., 2].mean(1, keepdims=True)
    return np.linalg.norm(misses, axis=-1).max()


def root_motion_gap(hero, action, *, added_travel=False, steps=24, armature=None):
    """Between a clip that is played alone with root motion and its source."""
    armature = armature or hero
    rate = action.get(actions.FRAME_RATE_KEY) or frame_rate(bpy.context.scene)
    frames = int(np.diff(action.frame_range)[0] - 0.01)
    stride = max(1, frames // steps)
    seconds = np.arange(stride, frames + 1, stride) / rate
    wanted = source(armature, action, seconds)
    actions.assign(armature, action)
    bpy.context.scene.frame_set(int(action.frame_range[0]), subframe=action.frame_range[0] % 1)
    api.set_root_motion_enabled(hero, True)
    points = []
    for _ in seconds:
        api.step(stride / rate)
        points.append(body_points(armature))
    api.stop(keep=False)
    api.set_root_motion_enabled(hero, False)
    return gap(np.array(points), wanted, added_travel=seconds if added_travel else None)


def built_for(hero):
    return finish(building.build_database(character_of(hero)))


def shown(hero, built, poses, points=body_points):
    """Database poses as Blender evaluates them, in character space."""
    character = character_of(hero)
    copy = character.armature
    animation = copy.animation_data_create()
    action, nla, matrix = animation.action, animation.use_nla, copy.matrix_world.copy()
    actions.assign(copy, None)
    animation.use_nla = False
    copy.matrix_world = built.rig.home.T.tolist()
    writer = posing.PoseWriter([copy], built.rig, built.binding)
    channels = built.library.layout.unpack(poses, len(built.rig.controls))
    rows = []
    for row in range(len(poses)):
        writer.write([copy], channels.pick(slice(row, row + 1)))
        copy.update_tag()
        rows.append(points(copy))
    copy.matrix_world, animation.use_nla = matrix, nla
    actions.assign(copy, action)
    return np.array(rows)


def _rows(built, action, variant, count):
    library = built.library
    clip = [own.id for own in library.clips].index(ClipId(action.session_uid, variant))
    rows = np.unique(np.linspace(0, library.spans[clip] - 1, count).round().astype(int))
    return clip, library.starts[clip], rows


def grounded_gap(hero, action, count=10):
    """Between a clip's rows in the database, each on its root, and the source."""
    built = built_for(hero)
    library, gait = built.library, built.database.frame_data
    clip, start, rows = _rows(built, action, Variant.PLAIN, count)
    own, rate = slice(start, start + library.spans[clip]), library.rates[clip]
    yaw = np.append(0, np.cumsum(gait.turn_rate[own] / rate))
    position = np.append(0, np.cumsum(gait.velocity[own] / rate * np.exp(1j * yaw[:-1])))
    wanted = source(hero, action, rows / rate)
    points = shown(hero, built, library.poses[start + rows])
    points = to_world(points, GroundTransform(position[rows], yaw[rows]))
    in_place = built.infos[action.session_uid].in_place
    return gap(points, wanted, added_travel=rows if in_place else None, level=True)


def mirror_gap(hero, action, twin_of, count=6):
    """Between each joint of a mirrored clip and the reflection of its twin in the plain one."""
    built = built_for(hero)
    bones = hero.pose.bones
    own = [bone.name for bone, body in zip(bones, _body_bones(hero), strict=True) if body]
    own = [name for name in own if twin_of(name) in bones]
    sides = []
    for variant, names in ((Variant.PLAIN, own), (Variant.MIRRORED, map(twin_of, own))):
        _, start, rows = _rows(built, action, variant, count)
        heads = shown(hero, built, built.library.poses[start + rows], bone_ends)[:, 0]
        sides.append(heads[:, [bones.find(name) for name in names]])
    gaps = np.linalg.norm(sides[0] * (-1, 1, 1) - sides[1], axis=-1).max(0)
    return gaps.max(), own[gaps.argmax()]


def soles(built):
    """A function that gives an armature's ankles, or the tails that its legs stand on."""

    def points(armature):
        ends = bone_ends(armature)
        slots = [armature.pose.bones.find(built.rig.names[leg.ankle]) for leg in built.body.legs]
        return ends[[int(leg.tip > 0) for leg in built.body.legs], slots]

    return points


def proxy_gap(hero, count=30):
    """Between the proxy's ankles and Blender's, in a take whose feet were planted."""
    character, built = character_of(hero), built_for(hero)
    shot = ShotReader().shot(AnimationStack(character, built), TakeOptions(frame_start=1))
    poses = finish(solve_shot(character, built, shot)).track.poses
    poses, legs = poses[:: len(poses) // count + 1], built.database.legs
    ours = legs.joints(legs.pose(poses))[:, :, 2]
    return np.linalg.norm(shown(hero, built, poses, soles(built)) - ours, axis=-1).max()


def add_bend(size=1.0, length=6.0):
    """A curve that sets off along -Y and bends left by a quarter turn, `length` sizes long."""
    data = bpy.data.curves.new("Bend", "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new("POLY")
    yaw = np.pi / 2 * np.clip(np.linspace(-0.5, 1.5, 40), 0, 1)
    places = np.append(0, np.cumsum(-1j * np.exp(1j * yaw))) * length * size / len(yaw)
    spline.points.add(len(places) - 1)
    for point, place in zip(spline.points, places, strict=True):
        point.co = place.real, place.imag, 0, 1
    curve = bpy.data.objects.new("Bend", data)
    bpy.context.scene.collection.objects.link(curve)
    return curve


def curve_end(curve):
    return complex(*curve.data.splines[0].points[-1].co[:2])


def take(hero, curve, points=body_points, armature=None, **options):
    """Follow a curve, bake, and read every frame back from Blender."""
    api.follow_curve(hero, curve)
    result = api.bake(hero, **options)
    return played(armature or hero, range(result.frame_start, result.frame_end + 1), points)


def slide(feet, size):
    """The median ground speed of feet (frames, legs, 3) while lowest, in sizes a second."""
    low = feet[..., 2] < np.percentile(feet[..., 2], 30, axis=0) + 0.005 * size
    speed = np.abs(np.diff(flat(feet), axis=0)) * frame_rate(bpy.context.scene) / size
    return np.median(speed[low[1:] & low[:-1]])
