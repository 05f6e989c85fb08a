import itertools
import math

import bpy
import numpy as np
import pytest
import rigify_human
from mathutils import Matrix
from motion_matching import api
from motion_matching.api import convert_root_motion, convert_root_motion_job
from motion_matching.core.demo import clips
from motion_matching.scene import actions
from motion_matching.scene.character import fitting_actions
from motion_matching.scene.curves import read_curves
from motion_matching.scene.demo import character as demo
from motion_matching.scene.demo.mannequin import new_mannequin
from played_back import bone_ends, bone_matrices, distance, playing

MILLIMETRE = 0.001
BODY = ["hips", "head", "hand.L", "foot.L", "toe.R"]
SPEED = 1.2


def move(x=0.0, y=0.0, z=0.0):
    return Matrix.Translation((x, y, z))


def about_hips(angle, axis):
    return move(z=0.97) @ Matrix.Rotation(angle, 4, axis) @ move(z=-0.97)


def key_hips(armature, action, frames, matrices):
    """Replace the hips' keys, and drop the root's. Matrices are the hips' own, in the world."""
    curves, hips = actions.fcurves(action, armature), armature.data.bones["hips"]
    for curve in [c for c in curves if '"hips"' in c.data_path or '"root"' in c.data_path]:
        curves.remove(curve)
    bases = [(armature.matrix_world @ hips.matrix_local).inverted() @ each for each in matrices]
    for name, values in (
        ("location", [each.translation for each in bases]),
        ("rotation_quaternion", [each.to_quaternion() for each in bases]),
    ):
        for index, column in enumerate(np.array(values).T):
            path = f'pose.bones["hips"].{name}'
            actions.write_curve(action, armature, path, index, np.array(frames), column)


@pytest.fixture
def hero(scene):
    """As motion capture comes: no root bone, and the travel of "Walk" and "Arc" on the hips."""
    armature = demo.add_armature(scene)
    for clip in (clips.cycle(SPEED, name="Walk"), clips.cycle(SPEED, 1.0, name="Arc")):
        action = demo.add_clip(armature, clip)
        frames = playing(armature, action)
        seen = bone_matrices(armature, ["hips"], frames)[:, 0]
        key_hips(armature, action, frames, [Matrix(each.tolist()) for each in seen])
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones.remove(armature.data.edit_bones["root"])
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def stunt(armature, change):
    """One second in the rest pose, moved by a matrix for each share of the way."""
    action, rest = actions.new_action("Stunt", armature), armature.data.bones["hips"].matrix_local
    key_hips(armature, action, range(1, 32), [change(at / 30) @ rest for at in range(31)])
    for bone in armature.pose.bones:
        bone.matrix_basis = Matrix()
    return action


def converted(armature, action, **options):
    action = bpy.data.actions[action] if isinstance(action, str) else action
    return convert_root_motion(armature, [action], **options).actions[action]


def ends(armature, action, names=BODY):
    action = bpy.data.actions[action] if isinstance(action, str) else action
    return bone_ends(armature, names, playing(armature, action))


def root_track(armature, action, name="root"):
    """The root's world positions, and its yaw in degrees."""
    seen = bone_matrices(armature, [name], playing(armature, action))[:, 0]
    return seen[:, :3, 3], np.degrees(np.unwrap(np.arctan2(seen[:, 1, 0], seen[:, 0, 0])))


def as_mixamo(armature):
    """Centimetres and Y up inside the object, with the same motion in the world."""
    placement = Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    armature.data.transform(placement.inverted())
    armature.matrix_world = placement
    for action in bpy.data.actions:
        for curve in actions.fcurves(action, armature):
            for key in curve.keyframe_points if curve.data_path.endswith("location") else ():
                key.co.y *= 100
    bpy.context.view_layer.update()


@pytest.mark.parametrize(
    "route", list(itertools.permutations(["ROOT_BONE", "OBJECT", "HIPS"], 2)), ids="-".join
)
def test_the_world_motion_is_kept_from_any_carrier_to_any_other(route, hero):
    as_mixamo(hero)
    hero.location, hero.rotation_euler.z = (3, -2, 0.5), 0.7
    action, before = "Arc", ends(hero, "Arc")
    for to in route:
        action = converted(hero, action, to=to)
        assert distance(ends(hero, action), before).max() < MILLIMETRE
        places = []
        for frame in action.frame_range:
            bpy.context.scene.frame_set(int(frame))
            places.append(hero.location.copy())
        assert ((places[1] - places[0]).length > 1) == (to == "OBJECT")
        if "root" in hero.data.bones:
            root = root_track(hero, action)[0]
            assert (distance(root[-1], root[0]) > 1) == (to != "HIPS")


def test_in_place_keeps_the_sway_and_gets_its_travel_back_from_the_feet(hero):
    before = ends(hero, "Walk")
    in_place = converted(hero, "Walk", to="IN_PLACE")
    hips = ends(hero, in_place)[:, 0, 0]
    assert distance(hips[-1], hips[0]) < MILLIMETRE
    assert np.ptp(hips[:, 0]) == pytest.approx(np.ptp(before[:, 0, 0, 0]), abs=MILLIMETRE)
    assert distance(ends(hero, converted(hero, in_place, to="ROOT_BONE")), before).max() < 0.03
    kept = converted(hero, in_place, to="ROOT_BONE", add_travel=False)
    assert np.ptp(root_track(hero, kept)[0], axis=0).max() < MILLIMETRE


def test_without_smoothing_the_root_takes_the_sway(hero):
    smooth, raw = (converted(hero, "Walk", to="ROOT_BONE", smooth=on) for on in (True, False))
    assert np.ptp(root_track(hero, smooth)[0][:, 0]) < MILLIMETRE
    assert np.ptp(root_track(hero, raw)[0][:, 0]) > 0.01


@pytest.mark.parametrize("left_out", ["x", "y", "yaw"])
def test_an_axis_that_is_left_out_stays_in_the_body(left_out, hero):
    before = ends(hero, "Arc")
    action = converted(hero, "Arc", to="ROOT_BONE", **{left_out: False})
    places, yaws = root_track(hero, action)
    moved = {"x": np.ptp(places[:, 0]), "y": np.ptp(places[:, 1]), "yaw": np.ptp(yaws)}
    assert moved.pop(left_out) < MILLIMETRE
    assert min(moved.values()) > 0.3
    assert distance(ends(hero, action), before).max() < MILLIMETRE


@pytest.mark.parametrize(("height", "top"), [(True, 0.6), (False, 0)])
def test_the_root_rises_with_a_jump_only_if_asked(height, top, hero):
    jump = stunt(hero, lambda t: move(y=-2 * t, z=0.6 * math.sin(math.pi * t) ** 2))
    places, _ = root_track(hero, converted(hero, jump, to="ROOT_BONE", height=height))
    assert places[:, 2].max() == pytest.approx(top, abs=0.03)


@pytest.mark.parametrize("axis", ["X", "Y"], ids=["somersault", "cartwheel"])
@pytest.mark.parametrize("smooth", [True, False])
def test_the_root_does_not_snap_round_in_a_flip(axis, smooth, hero):
    flip = stunt(hero, lambda t: move(y=-3 * t) @ about_hips(2 * math.pi * t, axis))
    places, yaws = root_track(hero, converted(hero, flip, to="ROOT_BONE", smooth=smooth))
    assert np.abs(yaws).max() < 1
    assert places[-1] == pytest.approx((0, -3, 0), abs=0.02)


def crouch(armature, depth):
    """The hips sink and go back while the feet stay."""
    thigh = armature.data.bones["thigh.L"].length
    bends = np.linspace(0, depth, 31)
    action = stunt(
        armature,
        lambda t: move(y=thigh * math.sin(depth * t), z=-thigh * (1 - math.cos(depth * t))),
    )
    for side, (name, sign) in itertools.product("LR", [("thigh", -1), ("shin", 1)]):
        axes = armature.data.bones[f"{name}.{side}"].matrix_local.to_3x3()
        turns = [(axes.inverted() @ Matrix.Rotation(sign * a, 3, "X") @ axes) for a in bends]
        for index, column in enumerate(np.array([each.to_quaternion() for each in turns]).T):
            path = f'pose.bones["{name}.{side}"].rotation_quaternion'
            actions.write_curve(action, armature, path, index, np.arange(1, 32), column)
    return action


def test_the_root_does_not_go_underground_in_a_crouch(hero):
    action = crouch(hero, 1.4)
    assert np.ptp(ends(hero, action)[:, 0, 0, 2]) > 0.3
    places, _ = root_track(hero, converted(hero, action, to="ROOT_BONE", height=True))
    assert np.abs(places[:, 2]).max() < MILLIMETRE


@pytest.mark.parametrize("smooth", [True, False])
def test_a_leaning_idle_does_not_slide_its_feet_in_place(smooth, hero):
    lean = stunt(hero, lambda t: Matrix.Rotation(0.3 * t, 4, "X"))
    before = ends(hero, lean)
    assert np.ptp(before[:, 0, 0, 1]) > 0.25
    after = ends(hero, converted(hero, lean, to="IN_PLACE", smooth=smooth))
    assert distance(after, before).max() < MILLIMETRE


@pytest.mark.parametrize("to", ["ROOT_BONE", "OBJECT"])
def test_six_metres_on_a_rig_in_centimetres_arrive_as_six_metres(to, hero):
    dash = stunt(hero, lambda t: move(y=-6 * t))
    as_mixamo(hero)
    action = converted(hero, dash, to=to)
    bpy.context.scene.frame_set(playing(hero, action)[-1])
    carrier = hero.pose.bones["root"].head if to == "ROOT_BONE" else np.zeros(3)
    assert (np.array(hero.matrix_world) @ [*carrier, 1])[:3] == pytest.approx((0, -6, 0), abs=0.01)


@pytest.mark.parametrize("applied", [False, True])
def test_the_roots_axes_do_not_depend_on_whether_rotation_was_applied(applied, hero):
    hero.rotation_euler.z = math.pi / 2
    if applied:
        bpy.ops.object.transform_apply(location=False, scale=False)
    action = converted(hero, "Walk", to="ROOT_BONE", y=False)
    seen = bone_matrices(hero, ["root"], playing(hero, action))[:, 0]
    assert seen[-1, :3, :3] == pytest.approx(np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]), abs=1e-3)
    assert seen[-1, :3, 3] == pytest.approx((SPEED * (len(seen) - 1) / 30, 0, 0), abs=0.01)


def keys_of(action, armature):
    return {key: own.keys.tolist() for key, own in read_curves(action, armature).by_key.items()}


def test_the_result_does_not_depend_on_selection_mode_frame_or_batch(hero, scene):
    twin = hero.copy()
    twin.data = hero.data.copy()
    scene.collection.objects.link(twin)
    expected = keys_of(converted(twin, "Arc", to="ROOT_BONE"), twin)
    hero.select_set(False)
    hero.hide_viewport = True
    bpy.context.view_layer.objects.active = twin
    bpy.ops.object.mode_set(mode="POSE")
    scene.frame_set(17)
    result = convert_root_motion(hero, to="ROOT_BONE")
    found = keys_of(result.actions[bpy.data.actions["Arc"]], hero)
    assert found.keys() == expected.keys()
    assert all(np.allclose(found[key], expected[key], atol=1e-5) for key in found)
    assert (bpy.context.object, twin.mode, scene.frame_current) == (twin, "POSE", 17)
    assert hero.hide_viewport


@pytest.mark.parametrize("local_location", [True, False])
def test_an_added_root_leaves_other_actions_as_they_were(local_location, hero):
    hero.data.bones["hips"].use_local_location = local_location
    sources = {action: keys_of(action, hero) for action in bpy.data.actions}
    before = ends(hero, "Walk")
    result = convert_root_motion(hero, ["Arc"], to="ROOT_BONE")
    assert result.summary() == 'Converted 1 action, and added the bone "root"'
    assert hero.data.bones["hips"].parent.head_local.length < MILLIMETRE
    ends(hero, *result.actions.values())  # leaves the root at the end of the arc
    assert distance(ends(hero, "Walk"), before).max() < 1e-5
    assert {action: keys_of(action, hero) for action in sources} == sources
    assert set(fitting_actions(hero)) == set(sources)
    assert {clip.name for clip in api.build_database(hero).clips} == {"Walk", "Arc"}


def test_an_action_for_one_arm_gains_no_keys(hero):
    wave, path = actions.new_action("Wave", hero), 'pose.bones["hand.L"].rotation_quaternion'
    actions.write_curve(wave, hero, path, 1, np.array([1, 20]), np.array([0, 0.5]))
    assert keys_of(converted(hero, wave, to="ROOT_BONE"), hero) == keys_of(wave, hero)


def state_of(armature):
    blocks = (bpy.data.actions, bpy.data.objects, bpy.data.scenes, armature.data.bones)
    return [each.keys() for each in blocks], len(armature.animation_data.nla_tracks)


def test_cancelling_leaves_no_action_and_no_bone(hero):
    before, job = state_of(hero), convert_root_motion_job(hero, to="ROOT_BONE")
    while next(job).text != "Converting Walk":
        pass
    assert state_of(hero) != before
    job.close()
    assert state_of(hero) == before


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"to": "FEET"}, "FEET"),
        ({"to": "HIPS", "actions": []}, "no actions"),
        ({"to": "HIPS", "actions": ["Swim"]}, "Swim"),
        ({"to": "HIPS", "root_bone": "Base"}, "Base"),
        ({"to": "ROOT_BONE", "root_bone": "hand.L"}, "hand.L"),
        ({"to": "ROOT_BONE", "actions": ["Walk", "Stunt"]}, "Stunt.*not a number"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(options, named, hero):
    broken = stunt(hero, lambda t: move())
    actions.fcurves(broken, hero)[0].keyframe_points.foreach_set("co", [1, math.nan] * 31)
    before = state_of(hero)
    with pytest.raises(api.MotionMatchingError, match=named):
        convert_root_motion(hero, **{"actions": ["Walk"], **options})
    assert state_of(hero) == before


def test_a_rig_without_legs_is_converted_too(hero):
    for action in list(bpy.data.actions):
        bpy.data.actions.remove(action)
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in list(hero.data.edit_bones):
        if "." in bone.name:
            hero.data.edit_bones.remove(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    glide = stunt(hero, lambda t: move(y=-2 * t) @ Matrix.Rotation(t, 4, "Z"))
    places, yaws = root_track(hero, converted(hero, glide, to="ROOT_BONE"))
    assert (*places[-1], yaws[-1]) == pytest.approx((0, -2, 0, math.degrees(1)), abs=0.05)


def assert_converts_within_a_millimetre(armature, sources, destinations):
    names = [bone.name for bone in armature.data.bones if bone.use_deform and bone.name != "root"]
    before = {source: ends(armature, source, names) for source in sources}
    for to in destinations:
        result = convert_root_motion(armature, sources, to=to, height=True, add_travel=False)
        assert result.notes == ()
        for source, action in result.actions.items():
            assert distance(ends(armature, action, names), before[source]).max() < MILLIMETRE
    return list(result.actions.values())


@pytest.mark.slow
def test_a_captured_turn_starts_under_the_hips_and_turns_with_them(shared):
    files = sorted((shared / "data/accad").glob("*.bvh"))
    hero = api.import_clips([next(each for each in files if "90" in each.name)])
    (action,) = assert_converts_within_a_millimetre(hero, bpy.data.actions[:], ["ROOT_BONE"])
    places, yaws = root_track(hero, action)
    assert distance(places[:, :2], ends(hero, action, ["Hips"])[:, 0, 0, :2]).max() < 0.2
    assert abs(yaws[-1] - yaws[0]) == pytest.approx(90, abs=20)


@pytest.mark.slow
def test_a_real_roll_keeps_its_heading_from_the_hips_and_back(shared):
    bpy.ops.import_scene.gltf(filepath=str(next((shared / "data/quaternius").glob("*.gl*"))))
    (hero,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    bpy.data.batch_remove([each for each in bpy.data.objects if each != hero])
    roll = next(each for each in bpy.data.actions if each.name.startswith("Roll_RM"))
    authored, _ = root_track(hero, roll)
    on_hips = assert_converts_within_a_millimetre(hero, [roll], ["HIPS"])
    (action,) = assert_converts_within_a_millimetre(hero, on_hips, ["ROOT_BONE"])
    places, yaws = root_track(hero, action)
    assert np.abs(yaws).max() < 45
    assert places[:, 2].min() > -MILLIMETRE
    assert distance(places[-1], authored[-1]) < 0.3


@pytest.mark.slow
def test_an_fbx_whose_object_is_the_hips_gets_a_root_on_the_ground(shared):
    bpy.ops.import_scene.fbx(filepath=str(shared / "data/ozz/walk.fbx"))
    hero = next(each for each in bpy.data.objects if each.type == "ARMATURE")
    sources = [hero.animation_data.action]
    (action,) = assert_converts_within_a_millimetre(hero, sources, ["OBJECT", "ROOT_BONE"])
    places, _ = root_track(hero, action)
    assert distance(places[-1], places[0]) == pytest.approx(1.43, abs=0.05)
    assert np.abs(places[:, 2]).max() < 0.05


@pytest.mark.slow
def test_a_control_rig_stays_in_one_piece(scene):
    rig, made = rigify_human.build(scene, root_walk=True)
    turn, on_root = made[3:]
    assert_converts_within_a_millimetre(rig, [on_root], ["HIPS"])
    actions.assign(rig, None)
    for bone in rig.pose.bones:
        bone.matrix_basis = Matrix()
    (action,) = assert_converts_within_a_millimetre(rig, [turn], ["ROOT_BONE"])
    assert root_track(rig, action)[1][-1] == pytest.approx(math.degrees(0.7 * 32 / 30), abs=1)


def test_hips_that_pivot_on_the_floor_are_not_taken_for_a_root(hero):
    bpy.ops.object.mode_set(mode="EDIT")
    hips = hero.data.edit_bones["hips"]
    hips.head.z, hips.tail.z = 0, 0.1
    bpy.ops.object.mode_set(mode="OBJECT")
    result = convert_root_motion(hero, ["Walk"], to="ROOT_BONE")
    assert (result.root_bone, result.added_root_bone) == ("root", True)


def test_an_added_root_does_not_move_the_mesh(hero, scene):
    mesh = new_mannequin(hero, 1.0)
    scene.collection.objects.link(mesh)

    def vertices(action):
        scene.frame_set(playing(hero, action)[20])
        shown = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        return np.array([shown.matrix_world @ vertex.co for vertex in shown.data.vertices])

    arc = bpy.data.actions["Arc"]
    before = vertices(arc)
    for action in (converted(hero, arc, to="ROOT_BONE"), arc):
        assert distance(vertices(action), before).max() < 1e-5


def test_a_repeating_action_walks_on_past_its_end(hero):
    for curve in actions.fcurves(bpy.data.actions["Walk"], hero):
        curve.modifiers.new("CYCLES").mode_after = "REPEAT_OFFSET"
    bpy.data.actions["Walk"].use_frame_range = False
    late = [playing(hero, bpy.data.actions["Walk"])[-1] + 20]
    before = bone_ends(hero, BODY, late)
    playing(hero, converted(hero, "Walk", to="ROOT_BONE"))
    assert distance(bone_ends(hero, BODY, late), before).max() < MILLIMETRE
