"""Live play gives the scene back as it was, survives edits, and refuses bad input."""

import math

import bpy
import hand_made as made
import motion_matching
import pytest
from hand_made import run, snapshot, steer, velocity
from motion_matching import api
from motion_matching.api import MotionMatchingDescriptor as Descriptor
from motion_matching.scene import actions
from numpy.testing import assert_allclose


@pytest.fixture
def hero():
    return made.stick_figure(frames=range(0, 31, 2))


@pytest.fixture(params=["root motion", "matching"])
def walker(request, hero):
    """Enabled, and set to walk at 1 m/s."""
    if request.param == "matching":
        steer(hero, (0, -1, 0))
    else:
        api.set_root_motion_enabled(hero, True)
        api.change_animation(hero, "Walk")
    return hero


def with_nla(rig):
    animation = rig.animation_data
    track = animation.nla_tracks.new()
    track.strips.new("Walk", 1, bpy.data.actions["Walk"]).select = True
    animation.nla_tracks.active = track
    animation.action_influence, animation.action_blend_type = 0.5, "ADD"


def in_tweak_mode(rig):
    with_nla(rig)
    rig.animation_data.use_tweak_mode = True


def with_an_unkeyed_pose(rig):
    bpy.context.view_layer.update()
    rig.pose.bones["foot.L"].location = (0.1, 0.2, 0.3)


def without_animation(rig):
    rig.animation_data.action.use_fake_user = True
    rig.animation_data_clear()


def on_a_second_slot(rig):
    if not actions.HAS_SLOTS:
        pytest.skip("this Blender has no slots")
    rig.animation_data.action_slot = rig.animation_data.action.slots.new("OBJECT", "Other")


def as_it_is(rig):
    rig.location, rig.rotation_euler = (1, 2, 3), (0, 0, 7)


@pytest.mark.parametrize(
    "prepare",
    [as_it_is, with_nla, in_tweak_mode, with_an_unkeyed_pose, without_animation, on_a_second_slot],
)
def test_stopping_without_keeping_restores_the_scene_exactly(walker, prepare):
    prepare(walker)
    before = snapshot()
    run(1)
    assert snapshot() != before
    api.stop(keep=False)
    assert snapshot() == before
    with pytest.raises(api.MotionMatchingError, match="nothing to bake"):
        api.bake(walker)


def test_stopping_leaves_the_character_as_it_is_even_over_an_earlier_take(walker):
    run(0.5)
    take = api.bake(walker).action
    run(1.3)
    shown = made.bones_of(walker)
    api.stop()
    assert walker.animation_data.action == take
    assert_allclose(made.bones_of(walker), shown)


def test_an_undo_step_made_in_mid_play_holds_the_users_own_action(walker):
    bpy.ops.ed.undo_push(message="Start")
    run(0.5)
    bpy.ops.ed.undo_push(message="Playing")
    made.linked("Lamp")
    bpy.ops.ed.undo_push(message="Lamp")
    bpy.ops.ed.undo()
    assert "Lamp" not in bpy.data.objects
    assert named("Hero").animation_data.action.name == "Idle"
    assert_allclose(velocity(named("Hero"), 0.2), 0, atol=0.01)


def test_a_frame_change_does_not_overwrite_a_stepped_pose(walker, scene):
    with_nla(walker)
    run(0.7)
    assert_allclose(made.bones_of(walker), made.animated(walker, [9])[0])


@pytest.mark.parametrize("prepare", [as_it_is, in_tweak_mode])
def test_a_save_in_mid_play_stores_the_users_own_action_and_pose(walker, prepare, tmp_path):
    prepare(walker)
    before = snapshot()
    run(1)
    playing = snapshot()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "play.blend"))
    assert snapshot() == playing
    api.stop(keep=False)
    assert snapshot() == before
    motion_matching.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "play.blend"))
    motion_matching.register()
    assert snapshot() == before


def test_an_action_assigned_in_mid_play_is_the_one_that_comes_back(walker):
    run(0.5)
    actions.assign(walker, bpy.data.actions["Walk"])
    api.stop()
    assert walker.animation_data.action.name == "Walk"
    assert bpy.data.actions["Idle"].users


def test_renaming_the_rig_or_a_clip_in_mid_play_changes_nothing(walker):
    run(2)
    walker.name, bpy.data.actions["Walk"].name = "Renamed", "Stroll"
    api.build_database(walker)
    assert_allclose(velocity(walker), (0, -1, 0), atol=0.1)
    assert api.bake(walker).frame_end == 91


@pytest.mark.parametrize("replaced", [False, True])
def test_the_others_play_on_when_a_rig_is_deleted(walker, replaced):
    other = made.linked("Other", walker.data)
    steer(other, (0, -1, 0))
    run(2)
    bpy.data.objects.remove(walker)
    if replaced:
        made.linked("Lamp")
    assert_allclose(velocity(other), (0, -1, 0), atol=0.1)
    api.stop(keep=False)
    assert_allclose(other.location, 0)
    with pytest.raises(api.MotionMatchingError, match="deleted"):
        api.bake(walker)


@pytest.mark.parametrize("deleted", ["Asset", "Hero"])
def test_what_remains_of_a_character_is_let_go(hero, deleted):
    hero.parent = made.linked("Asset")
    steer(hero.parent)
    run(0.5)
    bpy.data.objects.remove(bpy.data.objects[deleted])
    run(0.1)
    assert not bpy.data.objects[0].motion_matching.suspended_state


def test_a_character_stands_once_its_walk_is_deleted_and_says_so_once_all_clips_are(walker):
    run(1)
    bpy.data.actions.remove(bpy.data.actions["Walk"])
    run(1.5)
    assert_allclose(velocity(walker), 0, atol=0.01)
    bpy.data.actions.remove(bpy.data.actions["Idle"])
    with pytest.raises(api.MotionMatchingError, match=r'"Hero".*no clips'):
        api.step(0.1)
    api.stop(keep=False)
    assert_allclose(walker.location, 0)


def test_play_waits_for_edit_mode_and_takes_up_a_new_bone(walker):
    run(2)
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(api.MotionMatchingError, match="Edit Mode"):
        api.step(0.1)
    bone = walker.data.edit_bones.new("hat")
    bone.head, bone.tail, bone.parent = (0, 0, 1), (0, 0, 1.2), walker.data.edit_bones["root"]
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_allclose(velocity(walker), (0, -1, 0), atol=0.1)


def test_a_rebuild_that_fails_in_mid_play_can_still_be_undone(hero):
    steer(hero)
    run(0.5)
    api.set_tags(hero, "flying")
    hero.motion_matching.foot_lock = False
    with pytest.raises(api.MotionMatchingError, match="flying"):
        api.step(0.1)
    api.stop(keep=False)
    assert hero.animation_data.action.name == "Idle"
    assert_allclose(hero.location, 0)


@pytest.mark.parametrize(("channel", "value"), [("location", math.nan), ("scale", 0)])
def test_an_anchor_spoilt_in_mid_play_is_named(walker, channel, value):
    run(0.2)
    getattr(walker, channel).x = value
    with pytest.raises(api.MotionMatchingError, match='"Hero" has a scale of zero or a transform'):
        api.step(0.1)


def test_live_play_ends_a_preview(hero):
    api.follow_curve(hero, made.line((0, 0), (0, -2)))
    api.set_motion_matching_enabled(hero, True)
    before = snapshot()
    api.previewing.start_preview(hero)
    run(0.2)
    api.stop(keep=False)
    assert snapshot() == before


def test_registering_twice_then_unregistering_in_mid_play_leaves_nothing_behind(hero):
    def handlers():
        return len(bpy.app.handlers.save_pre), len(bpy.app.handlers.load_post)

    steer(hero, (0, -1, 0))
    before, registered = snapshot(), handlers()
    motion_matching.register()
    assert handlers() == registered
    run(0.5)
    motion_matching.unregister()
    try:
        motion_matching.unregister()
        assert handlers() < registered
        with pytest.raises(api.MotionMatchingError, match="register"):
            api.set_root_motion_enabled(hero, True)
        with pytest.raises(api.MotionMatchingError, match="register"):
            api.step(0.1)
    finally:
        motion_matching.register()
    assert snapshot() == before
    steer(hero, (0, -1, 0))
    assert velocity(hero)[1] < -0.3


def configure(**options):
    return lambda hero: api.set_motion_matching(hero, Descriptor(**options))


def named(name):
    return bpy.data.objects[name]


BAD_INPUT = [
    ('"Empty" has no armature', lambda _: api.set_root_motion_enabled(named("Empty"), True)),
    ('"Empty" has no armature', lambda _: api.set_motion_matching_enabled(named("Empty"), True)),
    ('"Empty" has no armature', lambda _: api.bake(named("Empty"))),
    ("None is not an object", lambda _: api.set_motion_matching(None)),
    ('"Bare".*no clips', lambda _: api.build_database(named("Bare"))),
    ('No clips were given for "Hero"', configure(actions=[])),
    ("'Jog' is not an action", configure(actions=["Walk", "Jog"])),
    ("actions are 3", configure(actions=3)),
    ('no bone "paw"', configure(feet=["foot.L", "paw"])),
    ('"foot.L" is given twice', configure(feet=["foot.L", "foot.L"])),
    ('no bone "pelvis"', lambda h: api.set_root_motion_enabled(h, True, root_bone="pelvis")),
    ("search interval is -1", configure(search_interval=-1)),
    ("halflife is nan", configure(prediction_halflife=math.nan)),
    ("hip_velocity is nan", configure(weights=api.MotionMatchingWeights(hip_velocity=math.nan))),
    ("not a MotionMatchingWeights", configure(weights=[1, 2])),
    ("not a MotionMatchingDescriptor", lambda h: api.set_motion_matching(h, {"feet": None})),
    ("velocity is .*nan", lambda h: api.set_motion_matching_goal(h, (math.nan, 0, 0))),
    ("velocity is .*1e", lambda h: api.set_motion_matching_goal(h, (1e300, 0, 0))),
    ("velocity is 1.2", lambda h: api.set_motion_matching_goal(h, 1.2)),
    ("facing is .*inf", lambda h: api.set_motion_matching_goal(h, (0, 1, 0), (math.inf, 0, 0))),
    ('tags "flying"', lambda h: api.set_motion_matching_goal(h, (0, 1, 0), tags="flying")),
    ("speed is -1", lambda h: api.follow_curve(h, named("Path"), speed=-1)),
    ("speed is nan", lambda h: api.walk_to(h, (1, 1, 0), speed=math.nan)),
    ('"Empty" is not a curve', lambda h: api.follow_curve(h, named("Empty"))),
    ("time step is -0.1", lambda _: api.step(-0.1)),
    ("time step is nan", lambda _: api.step(math.nan)),
    ("not a scene", lambda _: api.step(0.1, scene="Scene")),
    ("time is -1", lambda h: api.change_animation(h, "Walk", time=-1)),
    ("time is 1e", lambda h: api.change_animation(h, "Walk", time=1e30)),
    ('"Walk" animates no bone of "Bare"', lambda _: api.change_animation(named("Bare"), "Walk")),
    ("bias .* 'high'", lambda h: api.set_clip(h, "Walk", bias="high")),
    ("tags are", lambda h: api.set_clip(h, "Walk", tags=[1])),
    ("travel is 'SIDEWAYS'", lambda h: api.bake(h, travel="SIDEWAYS")),
    ("ends on frame 5", lambda h: api.bake(h, frame_start=9, frame_end=5)),
    ("absent.bvh", lambda h: api.import_clips(["absent.bvh"], armature=h)),
    ("None is not a path", lambda _: api.import_clips([None])),
]


@pytest.mark.parametrize("playing", [False, True])
def test_bad_input_names_its_cause_and_changes_nothing(hero, playing):
    made.linked("Empty")
    made.line((0, 0), (0, -2))
    made.armature([("other", "", (0, 0, 0))]).name = "Bare"
    steer(hero)
    run(0.2 * playing)
    before = snapshot()
    for cause, call in BAD_INPUT:
        with pytest.raises(api.MotionMatchingError, match=cause):
            call(hero)
        assert snapshot() == before, cause


def test_a_key_that_is_not_a_number_is_named_and_changes_nothing(walker):
    actions.fcurves(bpy.data.actions["Walk"], walker)[0].keyframe_points.foreach_set(
        "co", [value for frame in range(1, 32, 2) for value in (frame, math.nan)]
    )
    before = snapshot()
    with pytest.raises(api.MotionMatchingError, match=r'"Walk".*not a number'):
        api.step(0.1)
    assert snapshot() == before


def test_an_unreadable_file_is_named_and_changes_nothing(tmp_path):
    (tmp_path / "torn.bvh").write_text("HIERARCHY\nROOT hips\n{")
    with pytest.raises(api.MotionMatchingError, match=r"torn\.bvh"):
        api.import_clips([tmp_path / "torn.bvh"])
    assert not snapshot()
