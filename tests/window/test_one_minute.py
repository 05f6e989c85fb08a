"""From a fresh install and a folder of clips to a baked walk along a drawn path."""

import math
import tempfile
from pathlib import Path

import bpy
from bl_ext.user_default.motion_matching import api
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix
from sidebar_user import TAB, click_button, draw_cheaply, look_from_above, wait_for_jobs

CLIPS = ["Idle", "Run", "Walk"]
STROKE = [(0, 0, 0), (0, -1, 0), (0.3, -2, 0), (1, -2.8, 0), (2, -3, 0)]


def write_clips(user, folder):
    """BVH files of some demo clips, by Blender's own exporter."""
    bpy.ops.preferences.addon_enable(module="io_anim_bvh")
    with user.in_viewport():
        rig = api.add_demo_character()
        rig.data.transform(Matrix.Rotation(-math.pi / 2, 4, "X"))  # BVH has Y up
        for name in CLIPS:
            action = rig.animation_data.action = bpy.data.actions[name]
            first, last = map(round, action.frame_range)
            bpy.ops.export_anim.bvh(
                filepath=f"{folder}/{name}.bvh", frame_start=first, frame_end=last
            )
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])


def pixel_of(user, point):
    region = user.region()
    x, y = location_3d_to_region_2d(region, region.data, point)
    return region.x + x, region.y + y


def file_browser():
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "FILE_BROWSER" and area.spaces.active.params:
                return window, area
    return None


def test_a_folder_of_clips_becomes_a_baked_walk_along_a_drawn_path(user):
    draw_cheaply(user)
    look_from_above(user)
    bpy.context.scene.render.fps = 30
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    with tempfile.TemporaryDirectory() as folder:
        write_clips(user, folder)
        yield from user.open_sidebar(TAB)
        yield from click_button(user, "import_clips")
        _, browser = yield from user.wait_until(file_browser, "the file browser")
        browser.spaces.active.params.directory = f"{folder}/".encode()
        yield from user.move_mouse(browser.x + browser.width / 2, browser.y + browser.height / 2)
        yield from user.tap("RET")
        rig = yield from user.wait_until(lambda: bpy.context.view_layer.objects.active, "a rig")
        yield from wait_for_jobs(user)
    assert [clip.action.name for clip in rig.motion_matching.clips] == CLIPS

    yield from click_button(user, "draw_path")
    yield from user.move_mouse(*pixel_of(user, STROKE[0]))
    yield from user.press("LEFTMOUSE")
    for point in STROKE[1:]:
        yield from user.move_mouse(*pixel_of(user, point))
    yield from user.release("LEFTMOUSE")
    yield from wait_for_jobs(user)
    yield from click_button(user, "bake(")
    report = yield from user.wait_until(lambda: api.get_report(rig), "the take")
    yield from wait_for_jobs(user)

    scene = bpy.context.scene
    assert scene.frame_end == report.frame_end
    assert sorted(bpy.data.actions.keys()) == sorted([*CLIPS, rig.animation_data.action.name])
    scene.frame_set(scene.frame_end)
    hips = rig.matrix_world @ rig.pose.bones["hips"].head
    assert abs(complex(*hips.xy) - complex(*STROKE[-1][:2])) < 0.3
    yield from user.screenshot("one_minute")


def test_dropped_files_are_added_to_the_active_character(user):
    draw_cheaply(user)
    with tempfile.TemporaryDirectory() as folder:
        write_clips(user, folder)
        rig = api.import_clips(Path(folder) / "Idle.bvh")
        bpy.context.view_layer.objects.active = rig
        with user.in_viewport():
            assert bpy.types.MOTION_MATCHING_FH_clips.poll_drop(bpy.context)
            # A drop cannot be simulated. This is the call that Blender makes for one.
            files = [{"name": "Walk.bvh"}, {"name": "Run.bvh"}]
            bpy.ops.motion_matching.import_clips("INVOKE_DEFAULT", directory=folder, files=files)
        yield from user.wait()
        yield from user.tap("RET")
        yield from user.wait_until(lambda: len(rig.motion_matching.clips) == 3, "the new clips")
        yield from wait_for_jobs(user)
    assert list(bpy.data.objects) == [rig]
