"""The sidebar's operators, called as a script calls them."""

import bpy
import motion_matching
import pytest
from motion_matching import api
from motion_matching.core.demo.clips import demo_clips
from motion_matching.operators.active import anchor_of
from motion_matching.scene.demo import character as demo
from motion_matching.scene.settings import FORMAT

operators = bpy.ops.motion_matching


@pytest.fixture
def hero(scene):
    """The demo's skeleton, with two actions that are not yet listed as clips."""
    armature = demo.add_armature(scene)
    for clip in demo_clips():
        if clip.name in ("Idle", "Walk"):
            demo.add_clip(armature, clip)
    return armature


def add_object(name, data=None, parent=None):
    added = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(added)
    added.parent = parent
    return added


def add_path(anchor, length):
    data = bpy.data.curves.new("Path", "CURVE")
    points = data.splines.new("POLY").points
    points.add(1)
    points[1].co = (0, -length, 0, 1)
    api.follow_curve(anchor, add_object("Path", data), speed=1.2)
    return anchor.motion_matching.curve


def shown_for(picked):
    bpy.context.view_layer.update()
    bpy.context.view_layer.objects.active = picked
    return anchor_of(bpy.context)


def clip_names(anchor):
    return [clip.action.name for clip in anchor.motion_matching.clips]


def test_every_operator_and_option_has_a_tooltip():
    types = [getattr(operators, name).get_rna_type() for name in dir(operators)]
    assert len(types) > 20
    assert [own.identifier for own in types if not own.description] == []
    types.append(bpy.context.window_manager.motion_matching.bl_rna)
    assert [
        f"{own.identifier}.{option.identifier}"
        for own in types
        for option in own.properties
        if option.is_runtime and not (option.description or option.is_hidden)
        if option.identifier != "name"
    ] == []


def test_unregistering_leaves_no_class_or_handler():
    def leftovers():
        handlers = [h for own in bpy.app.handlers if isinstance(own, list) for h in own]
        return [name for name in dir(bpy.types) if name.startswith("MOTION_MATCHING_")] + [
            own for own in handlers if own.__module__.startswith("motion_matching")
        ]

    assert leftovers()
    motion_matching.unregister()
    try:
        assert leftovers() == []
    finally:
        motion_matching.register()


def test_the_sidebar_shows_the_character_that_the_active_object_belongs_to(scene, hero):
    other = demo.add_armature(scene)
    paths = add_path(hero, 2), add_path(other, 2)
    skin = add_object("Skin", bpy.data.meshes.new("Skin"))
    skin.modifiers.new("Armature", "ARMATURE").object = hero
    assert shown_for(skin) == hero
    assert shown_for(paths[1]) == other
    assert shown_for(add_object("Lamp")) == other
    assert shown_for(paths[0]) == hero
    hero.parent = asset = add_object("Asset")
    assert shown_for(asset) == hero
    api.set_root_motion_enabled(asset, True)
    assert shown_for(skin) == asset


def test_a_disabled_operator_says_why(scene):
    with pytest.raises(RuntimeError, match="Select an armature"):
        operators.bake()
    armature = demo.add_armature(scene)
    with pytest.raises(RuntimeError, match="Draw a path"):
        operators.bake()
    with pytest.raises(RuntimeError, match="Bake a take first"):
        operators.export_take()
    with pytest.raises(RuntimeError, match="needs a 3D viewport"):
        operators.preview()
    window = bpy.context.window_manager.windows[0]
    unseen = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with (
        bpy.context.temp_override(window=window, area=unseen),
        pytest.raises(RuntimeError, match="needs a 3D viewport"),
    ):
        operators.preview()
    armature.motion_matching.format = FORMAT + 1
    with pytest.raises(RuntimeError, match="Update the Motion Matching extension"):
        operators.build_database()


def test_bad_input_is_reported_in_the_interfaces_own_words(scene, tmp_path):
    demo.add_armature(scene)
    with pytest.raises(RuntimeError, match="so it has no clips"):
        operators.build_database()
    with pytest.raises(RuntimeError, match="holds no BVH"):
        operators.import_clips(directory=str(tmp_path))
    with pytest.raises(RuntimeError, match="No files were given"):
        operators.import_clips()


def test_building_lists_the_clips_and_they_can_be_removed_added_and_found(hero):
    operators.build_database()
    assert clip_names(hero) == ["Idle", "Walk"]
    bpy.data.actions["Idle"].use_fake_user = False
    operators.remove_clip()
    assert clip_names(hero) == ["Walk"]
    assert bpy.data.actions["Idle"].users
    operators.add_clip(action="Idle")
    assert clip_names(hero) == ["Walk", "Idle"]
    operators.remove_clip()
    operators.find_clips()
    assert clip_names(hero) == ["Walk", "Idle"]


def test_a_click_undoes_an_exclusion_and_another_leaves_the_clip_out(hero):
    def excluded():
        return [clip.name for clip in api.build_database(hero).clips if clip.excluded]

    bpy.data.actions["Walk"].copy().name = "Attack"
    operators.build_database()
    assert excluded() == ["Attack"]
    operators.toggle_clip(index=clip_names(hero).index("Attack"))
    assert excluded() == []
    operators.toggle_clip(index=clip_names(hero).index("Attack"))
    assert excluded() == ["Attack"]


def test_choosing_feet_starts_from_the_detected_ones(hero):
    detected = api.build_database(hero).feet
    operators.add_foot()
    assert tuple(foot.bone for foot in hero.motion_matching.feet) == detected
    operators.remove_foot(index=0)
    assert [foot.bone for foot in hero.motion_matching.feet] == [detected[1]]


def test_new_marks_land_on_the_cursor_and_never_share_a_frame(scene, hero):
    scene.cursor.location = (1, -2, 0)
    operators.add_mark()
    operators.add_mark()
    marks = hero.motion_matching.marks
    assert [(mark.frame, mark.location[:]) for mark in marks] == [
        (91, (1, -2, 0)),
        (181, (1, -2, 0)),
    ]
    operators.remove_mark()
    assert [mark.frame for mark in marks] == [91]


def test_baking_fits_an_untouched_scene_range_and_only_widens_a_chosen_one(scene, hero):
    add_path(hero, 2)
    operators.bake()
    last = api.get_report(hero).frame_end
    assert scene.frame_end == last < 250
    scene.frame_end = 400
    operators.bake()
    assert scene.frame_end == 400
    scene.frame_end = 10
    operators.bake()
    assert scene.frame_end == last


def test_baking_keeps_the_characters_later_keys_within_the_scene_range(scene, hero):
    add_path(hero, 2)
    hero.animation_data_create().action = None
    hero.location.y = -2
    for frame in (120, 200):
        hero.keyframe_insert("location", frame=frame)
    settings = hero.motion_matching
    settings.use_range, settings.frame_start, settings.frame_end = True, 1, 120
    operators.bake()
    assert scene.frame_end == 200


def test_bake_options_reach_the_take_which_can_be_replanned_and_exported(hero, tmp_path):
    add_path(hero, 3)
    options = hero.motion_matching
    options.use_range, options.frame_start, options.frame_end = True, 11, 110
    operators.bake()
    first = hero.animation_data.action
    assert first.frame_range[:] == (11, 110)
    operators.replan(frame_start=30, frame_end=70)
    assert hero.animation_data.action != first
    operators.export_take(filepath=str(tmp_path / "take.fbx"), engine="UNITY")
    assert (tmp_path / "take.fbx").read_bytes().startswith(b"Kaydara FBX")
    options.push_to_nla = True
    operators.bake()
    assert len(hero.animation_data.nla_tracks) == 1


def test_bake_options_are_saved_with_their_own_character(scene, hero, tmp_path):
    chosen = {"frame_start": 5, "frame_end": 60, "use_range": True, "join": "OFF"}
    chosen |= {"loop": True, "push_to_nla": True, "tolerance": 2**-8}
    for name, value in chosen.items():
        setattr(hero.motion_matching, name, value)
    names, path = (hero.name, demo.add_armature(scene).name), str(tmp_path / "options.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    own, other = (bpy.data.objects[name].motion_matching for name in names)
    assert {name: getattr(own, name) for name in chosen} == chosen
    assert not [name for name in chosen if getattr(other, name) == chosen[name]]


@pytest.mark.parametrize(
    "chosen",
    [
        {"use_range": True, "frame_start": 11, "frame_end": 90, "join": "ON"},
        {"loop": True, "push_to_nla": True},
    ],
)
def test_the_preview_equals_the_bake_under_the_stored_options(scene, hero, chosen):
    def played():
        poses = []
        for frame in range(1, 100, 7):
            scene.frame_set(frame)
            poses += [v for bone in hero.pose.bones for v in hero.matrix_world @ bone.head]
        return poses

    add_path(hero, 3)
    if "loop" in chosen:
        bpy.ops.curve.primitive_bezier_circle_add(radius=1.5)
        hero.motion_matching.curve = bpy.context.object
    else:
        hero.animation_data_create().action = None
        for frame in (1, 11):
            hero.keyframe_insert("location", frame=frame)
    for name, value in chosen.items():
        setattr(hero.motion_matching, name, value)
    bpy.context.view_layer.objects.active = hero
    operators.preview_take()
    previewed = played()
    operators.bake()
    assert not api.is_previewing(hero)
    assert played() == pytest.approx(previewed, abs=1e-4)


def test_a_crowd_is_added_and_baked_with_the_selected_character(scene, hero):
    add_path(hero, 6)
    operators.add_crowd(count=2)
    operators.bake_crowd()
    rigs = [own for own in scene.objects if own.type == "ARMATURE"]
    assert [bool(api.get_report(rig)) for rig in rigs] == [True] * 3


def test_converting_the_selected_clip_adds_one_action(hero):
    operators.find_clips()
    hero.motion_matching.active_clip = clip_names(hero).index("Walk")
    operators.convert_root_motion(source="SELECTED", to="IN_PLACE")
    (added,) = set(bpy.data.actions.keys()) - {"Idle", "Walk"}
    assert added.startswith("Walk")


@pytest.mark.slow
def test_a_file_is_imported_in_the_unit_that_was_chosen(shared):
    def height(**options):
        folder = shared / "data" / "accad"
        files = [{"name": min(folder.glob("*.bvh"), key=lambda own: own.stat().st_size).name}]
        operators.import_clips(directory=str(folder), files=files, onto_active=False, **options)
        bpy.context.view_layer.update()
        return max(bpy.context.view_layer.objects.active.dimensions)

    assert height(unit="INCHES") == pytest.approx(2.54 * height(unit="CENTIMETRES"), rel=1e-3)


def test_settings_and_takes_survive_duplicating_saving_and_appending(hero, tmp_path):
    add_path(hero, 2)
    operators.build_database()
    operators.bake()
    report, path = api.get_report(hero), str(tmp_path / "shot.blend")
    bpy.ops.object.duplicate()
    bpy.context.view_layer.objects.active.name = "Copy"
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.append(directory=f"{path}/Object/", filename="Copy")
    copy = bpy.data.objects["Copy"]
    assert (copy.motion_matching.format, clip_names(copy)) == (FORMAT, ["Idle", "Walk"])
    assert api.get_report(copy) == report
    assert operators.bake.poll()
