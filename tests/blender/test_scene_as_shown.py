"""Goals are read as Blender shows them, and a take that plays otherwise names the cause."""

import bpy
import numpy as np
import pytest
from motion_matching import api
from motion_matching.scene.rigs.editing import edit_bones
from staging import link, path, profile_ground
from user_keys import demo, key, pelvis, stands_at, unanimated_demo


def complaint(hero):
    try:
        return " ".join(api.bake(hero).report.warnings)
    except api.MotionMatchingError as error:
        return str(error)


def by_delta(target):
    key(target, "delta_location", {1: (0, -1, 0), 100: (3, -3, 0)})


def by_driver(target):
    for axis, end in enumerate((3, -3)):
        target.driver_add("location", axis).driver.expression = f"{end} * min(frame / 100, 1)"


def by_parent(target):
    target.parent = link("Cart")
    by_delta(target.parent)


def by_constraint(target):
    target.constraints.new("COPY_LOCATION").target = leader = link("Leader")
    by_delta(leader)
    leader.hide_viewport = True


def by_strip(target):
    key(target, "location", {1: (0, -1, 0), 50: (3, -3, 0)})
    animation = target.animation_data
    animation.nla_tracks.new().strips.new("Move", 300, animation.action)
    animation.action = None


def by_scene_property(target):
    key(bpy.context.scene, '["way"]', {1: 0.0, 100: 3.0})
    for axis, expression in enumerate(("var", "-var")):
        driver = target.driver_add("location", axis).driver
        (source,), driver.expression = driver.variables.new().targets, expression
        source.id_type, source.id, source.data_path = "SCENE", bpy.context.scene, '["way"]'


@pytest.mark.parametrize(
    "move", [by_delta, by_driver, by_parent, by_constraint, by_strip, by_scene_property]
)
def test_a_target_is_followed_whatever_moves_it(move, scene):
    hero, target = demo(), link("Target")
    move(target)
    scene.frame_set(7)
    api.follow_target(hero, target)
    result = api.bake(hero)
    assert scene.frame_current == 7
    assert stands_at(hero, result.frame_end, (3, -3), within=0.3)


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="actions have no slots")
def test_a_join_reads_the_assigned_slot():
    hero = unanimated_demo()
    animation = hero.animation_data
    animation.action = bpy.data.actions.new("Blocking")
    for x in (0, 7):
        animation.action_slot = animation.action.slots.new("OBJECT", f"At {x}")
        key(hero, "location", {1: (x, 2, 0), 30: (x, 0, 0)})
    animation.action_slot = animation.action.slots[0]
    api.bake(hero, frame_start=30)
    assert stands_at(hero, 1, (0, 2))


@pytest.mark.parametrize("deform", ["hook", "shape key", "delta"])
def test_a_path_is_followed_where_it_is_shown(deform):
    hero, curve = demo(), path([(0, 0, 0), (0, -2, 0), (0, -4, 0)])
    if deform == "hook":
        hook = curve.modifiers.new("Hook", "HOOK")
        hook.object = link("Handle")
        hook.vertex_indices_set([2])
        hook.object.location.x = 2
    elif deform == "shape key":
        curve.shape_key_add()
        bent = curve.shape_key_add()
        bent.data[2].co.x, bent.value = 2, 1
    else:
        curve.delta_location.x = 2
    api.follow_curve(hero, curve)
    assert stands_at(hero, api.bake(hero).frame_end, (2, -4))


@pytest.mark.parametrize("hidden", ["disabled", "excluded"])
def test_a_hidden_ground_keeps_its_modifiers(hidden, scene):
    hero, ground = demo(), profile_ground([(-2, 0), (9, 0)])
    lift = ground.modifiers.new("Lift", "DISPLACE")
    lift.direction, lift.mid_level, lift.strength = "Z", 0, 0.5
    level = pelvis(hero, api.bake(hero).frame_end)[2]
    if hidden == "disabled":
        ground.hide_viewport = True
    else:
        scene.collection.children.link(proxies := bpy.data.collections.new("Proxies"))
        scene.collection.objects.unlink(ground)
        proxies.objects.link(ground)
        bpy.context.view_layer.layer_collection.children["Proxies"].exclude = True
    api.set_ground(hero, ground)
    assert pelvis(hero, api.bake(hero).frame_end)[2] == pytest.approx(level + 0.5, abs=0.02)


def test_a_driven_speed_is_read_beyond_the_scene_range(scene):
    hero, scene.frame_end = demo(), 50
    api.follow_curve(hero, path([(0, 0, 0), (0, -16, 0)]), speed=1)
    hero.driver_add("motion_matching.speed").driver.expression = "1 if frame < 120 else 2.4"
    api.bake(hero)
    speeds = [pelvis(hero, frame)[1] - pelvis(hero, frame + 30)[1] for frame in (60, 170)]
    assert speeds == pytest.approx([1, 2.4], rel=0.1)


def in_rest_position(hero):
    hero.data.pose_position = "REST"


def in_euler_mode(hero):
    for bone in hero.pose.bones:
        bone.rotation_mode = "ZXY"


def held_back(hero):
    limit = hero.constraints.new("LIMIT_LOCATION")
    limit.name, limit.use_min_y, limit.min_y = "Fence", True, -3


def driven(hero):
    hero.driver_add("location", 0).driver.expression = "frame / 50"


def carried(hero):
    hero.parent = link("Raft")
    key(hero.parent, "location", {1: (0, 0, 0), 100: (3, 0, 0)})


def thrown_for_a_moment(hero):
    throw = hero.constraints.new("COPY_LOCATION")
    throw.name, throw.target = "Throw", link("Far")
    hero.animation_data.action = None
    key(throw, "influence", {44: 0, 45: 1, 65: 1, 66: 0})


def driven_beside_an_idle_constraint(hero):
    hero.constraints.new("COPY_LOCATION").influence = 0
    driven(hero)


def offset_under_a_face_layer(hero):
    hero.animation_data.action = None
    key(hero, "delta_location", {1: (0, 0, 0), 100: (0.35, 0, 0)})
    api.bake(hero, push_to_nla=True)
    key(hero, '["smile"]', {1: 0.0, 50: 1.0})


def on_a_lift(hero):
    lift = profile_ground([(-2, 0), (9, 0)])
    key(lift, "location", {1: (0, 0, 0), 100: (0, 0, 1)})
    api.set_ground(hero, lift)


def grown(hero):
    hero.animation_data.action = None
    key(hero, "scale", {1: (1, 1, 1), 100: (2, 2, 2)})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (in_rest_position, "Rest Position"),
        (in_euler_mode, "rotation mode ZXY"),
        (held_back, 'constraint "Fence"'),
        (driven, "driver sets location"),
        (carried, 'parent "Raft" moves'),
        (grown, "scale"),
        (thrown_for_a_moment, 'constraint "Throw"'),
        (driven_beside_an_idle_constraint, "driver sets location"),
        (offset_under_a_face_layer, "delta location"),
        (on_a_lift, "moving ground"),
    ],
)
def test_a_take_that_blender_plays_otherwise_names_the_cause(spoil, cause, scene):
    hero = demo()
    spoil(hero)
    scene.frame_set(1)
    assert cause in complaint(hero)


def test_a_character_and_its_path_on_one_moving_parent_walk_on_it(scene):
    hero = demo()
    carried(hero)
    hero.motion_matching.curve.parent = hero.parent
    mark = link("Mark")
    mark.parent, mark.location = hero.parent, (0.5, -3.5, 0)
    api.add_mark(hero, 110, mark)
    scene.frame_set(60)
    for make in (api.bake, lambda hero: api.replan(hero, 50, 150)):
        result = make(hero)
        assert not result.report.warnings
        assert stands_at(hero, 110, (3.5, -3.5)) and stands_at(hero, result.frame_end, (3, -6))


def test_a_simulated_target_is_followed(scene):
    hero, scene.gravity, scene.frame_end = demo(), (0, -0.5, 0), 120
    bpy.ops.mesh.primitive_ico_sphere_add(radius=0.2)
    bpy.ops.rigidbody.object_add()
    api.follow_target(hero, ball := bpy.context.object)
    end = api.bake(hero).frame_end
    for frame in range(1, 121):
        scene.frame_set(frame)
    place = ball.matrix_world.translation.xy[:]
    assert place[1] < -3 and stands_at(hero, end, place, within=0.3)


def test_root_motion_plays_a_converted_action():
    hero = demo()
    (converted,) = api.convert_root_motion(hero, ["Run"], to="HIPS").actions.values()
    api.set_root_motion_enabled(hero, True)
    hero.animation_data.action = converted
    for _ in range(30):
        api.step(1 / 30)
    assert np.linalg.norm(hero.location) > 2


@pytest.mark.slow
@pytest.mark.parametrize("travel", ["OBJECT", "ROOT_BONE", "IN_PLACE"])
def test_the_report_describes_the_keys_that_are_left_after_reduction(travel):
    hero = demo()
    full, same, coarse = (
        api.bake(hero, travel=travel, tolerance=tolerance).report for tolerance in (0, 1e-5, 0.05)
    )
    assert same.every_foot_cm_s == pytest.approx(full.every_foot_cm_s, abs=0.1)
    assert coarse.every_foot_cm_s > full.every_foot_cm_s + 1


def test_a_replan_measures_the_whole_take_anew():
    hero = demo()
    api.bake(hero)
    clean = api.replan(hero, 90, 130).report
    assert not clean.warnings
    for frame in range(20, 60):
        key(hero, "location", {frame: (0.2 * np.sin(frame / 3), 0, 0)}, index=0)
    report = api.replan(hero, 90, 130).report
    assert report.every_foot_cm_s > clean.every_foot_cm_s + 5
    assert any(span.first < 60 and "slid" in span.text for span in report.warning_spans)


def test_an_applied_scale_is_named(shared):
    hero = api.import_clips([shared / f"data/ozz/{name}.fbx" for name in ("crossarms", "walk")])
    api.follow_curve(hero, path([(0, 0, 0), (0, -4, 0)]))
    assert not complaint(hero)
    hero.animation_data.action = None
    hero.select_set(True)
    bpy.ops.object.transform_apply()
    assert "scale has been applied" in complaint(hero)


def test_a_short_still_clip_is_not_taken_for_an_applied_scale():
    hero = demo()
    api.set_motion_matching(hero, api.MotionMatchingDescriptor(actions=["Idle", "Walk", "Run"]))
    api.set_clip(hero, "Run", trim=(1, 2))
    assert not complaint(hero)


def test_leg_ik_that_no_clip_moves_is_named(scene):
    hero = demo()
    with edit_bones(hero, scene) as bones:
        pin = bones.new("pin")
        pin.head, pin.tail, pin.parent = bones["foot.L"].head, bones["foot.L"].tail, bones["root"]
    ik = hero.pose.bones["shin.L"].constraints.new("IK")
    ik.name, ik.target, ik.subtarget, ik.chain_count = "Leg IK", hero, "pin", 2
    assert 'constraint "Leg IK"' in complaint(hero)
