"""Which frames an export covers, and the loop and footsteps that go with them."""

import json

import bpy
import pytest
from export_checks import add_rig, add_travel, gltf_document, import_alone, root_move, round_trip
from motion_matching import api
from motion_matching.scene import actions


@pytest.fixture
def rig(scene):
    """Its action, on frames 11 to 21, has a footstep on frame 13."""
    add_travel(rig := add_rig(scene))
    for name, frame in (("foot", 13), ("Look up", 15)):
        rig.animation_data.action.pose_markers.new(name).frame = frame
    return rig


def push_down(rig, start):
    action = rig.animation_data.action
    strip = rig.animation_data.nla_tracks.new().strips.new(action.name, start, action)
    actions.assign(rig, None)
    return strip


def add_layer(rig, bone, frames, blend):
    actions.assign(rig, layer := actions.new_action("Polish", rig))
    actions.write_curve(layer, rig, f'pose.bones["{bone}"].scale', 1, frames, (1, 1.5))
    rig.animation_data.action_blend_type = blend


def animation_of(rig, path):
    (animation,) = gltf_document(api.export_take(rig, path))["animations"]
    return animation


@pytest.mark.parametrize("blend", ["COMBINE", "REPLACE"])
@pytest.mark.parametrize("layer_is_strip", [False, True])
@pytest.mark.parametrize(("start", "scale"), [(11, 1), (100, 1), (-30, 3)])
def test_a_take_is_written_whole_under_a_layer(rig, tmp_path, start, scale, layer_is_strip, blend):
    push_down(rig, start).scale = scale
    add_layer(rig, "leg", (14, 16), blend)
    if layer_is_strip:
        push_down(rig, 14).blend_type = blend
    rig = round_trip(rig, tmp_path / "take.glb", frames=(start, start + 10 * scale))
    assert root_move(rig) == (0, -3, 0, 1)


def test_a_baked_take_is_written_whole_under_a_layer_on_its_parent(tmp_path):
    hero = api.add_demo_character()
    api.bake(hero, frame_end=40, push_to_nla=True)
    add_layer(hero, "spine", (14, 16), "COMBINE")
    hero.parent = parent = bpy.data.objects.new("Offset", None)
    bpy.context.scene.collection.objects.link(parent)
    actions.assign(parent, nudge := actions.new_action("Nudge", parent))
    actions.write_curve(nudge, parent, "location", 0, (20, 90), (0, 1))
    round_trip(parent, tmp_path / "take.glb", frames=(1, 40))


def test_an_assigned_clip_hides_the_strips_under_it(rig, tmp_path):
    action = push_down(rig, 100).action
    actions.assign(rig, action.copy())
    round_trip(rig, tmp_path / "take.glb", frames=(11, 21))


def test_a_tweaked_strip_is_written_where_it_plays(rig, tmp_path):
    strip, animation = push_down(rig, 100), rig.animation_data
    animation.nla_tracks.active, strip.select = animation.nla_tracks[0], True
    animation.use_tweak_mode = True
    assert animation.action
    path = api.export_take(rig, tmp_path / "take.glb")
    assert animation.use_tweak_mode
    assert root_move(import_alone(path)) == (0, -3, 0, 1)


@pytest.mark.parametrize(
    ("changes", "frames"),
    [
        ({}, [2]),
        ({"scale": 2, "repeat": 2}, [4, 24]),
        ({"use_reverse": True}, [8]),
        ({"action_frame_start": 14}, []),
    ],
)
def test_footsteps_are_timed_as_their_strip_plays_them(rig, tmp_path, changes, frames):
    strip = push_down(rig, 100)
    for name, value in changes.items():
        setattr(strip, name, value)
    steps = animation_of(rig, tmp_path / "take.glb").get("extras", {}).get("footsteps", [])
    assert steps == [
        {"time": pytest.approx(each / 30, abs=1e-4), "bone": "foot"} for each in frames
    ]


def test_an_fbx_has_its_footsteps_as_a_property(rig, tmp_path):
    imported = import_alone(api.export_take(rig, tmp_path / "take.fbx"))
    assert json.loads(imported["footsteps"]) == [{"time": 0.0667, "bone": "foot"}]


def test_only_a_whole_cycle_is_named_as_a_loop(rig, tmp_path):
    action, path = rig.animation_data.action, tmp_path / "take.glb"
    action.use_frame_range, action.frame_start, action.frame_end = True, 11, 21
    action.use_cyclic = True
    assert animation_of(rig, path)["name"] == "Stroll-loop"
    assert b"Stroll-loop" in api.export_take(rig, tmp_path / "take.fbx").read_bytes()
    assert b"-loop" not in api.export_take(rig, tmp_path / "take.fbx", engine="UNITY").read_bytes()
    action.name = "Stroll_Loop"
    assert animation_of(rig, path)["name"] == "Stroll_Loop"
    action.name = "Stroll"
    push_down(rig, 11).repeat = 1.5
    assert animation_of(rig, path)["name"] == "Stroll"


@pytest.mark.parametrize("path", [None, 3, "", "a\0.glb", "\ud800.glb"], ids=ascii)
def test_what_is_not_a_path_is_refused(rig, path):
    for call in (lambda: api.export_take(rig, path), lambda: api.import_clips([path])):
        with pytest.raises(api.MotionMatchingError, match="is not a path"):
            call()
