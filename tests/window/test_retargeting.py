"""A character with no clips gets some from the sidebar, and shows its body parts."""

import bpy
from bl_ext.user_default.motion_matching import api
from sidebar_user import (
    ALONE,
    TAB,
    click_button,
    draw_cheaply,
    hero,
    look_from_above,
    shown_alone,
    wait_for_jobs,
)


def add_source_and_bare_hero(user):
    """The demo character with only its walk, and a selected copy of its rig with nothing."""
    with user.in_viewport():
        source = api.add_demo_character()
        bpy.data.batch_remove([each for each in bpy.data.actions if each.name != "Walk"])
        bare = bpy.data.objects.new("Hero", source.data.copy())
        bpy.context.scene.collection.objects.link(bare)
        bare.location.x = -1.5
        source.select_set(False)
        bare.select_set(True)
        bpy.context.view_layer.objects.active = bare
        bpy.ops.ed.undo_push(message="Set up")


def clips():
    return [clip.action.name for clip in hero().motion_matching.clips]


def test_clips_are_taken_undone_and_replaced_by_the_starter_clips(user):
    draw_cheaply(user)
    look_from_above(user, distance=7)
    add_source_and_bare_hero(user)
    yield from user.open_sidebar(TAB)
    yield from click_button(user, "take_clips_from")
    yield from user.screenshot("take_clips_from")
    yield from user.tap("RET")
    yield from user.wait_until(clips, "the taken clip")
    yield from wait_for_jobs(user)
    assert clips() == [hero().animation_data.action.name] == ["Walk.001"]

    yield from user.move_mouse(*user.centre("WINDOW"))
    yield from user.tap("LEFT_CTRL", "Z")
    yield from user.wait_until(lambda: not clips(), "the undo")
    assert bpy.data.actions.keys() == ["Walk"]
    assert not hero().motion_matching.body_parts

    yield from click_button(user, "add_starter_clips")
    yield from user.wait_until(clips, "the starter clips")
    yield from wait_for_jobs(user)
    assert {"Idle", "Run"} <= set(clips())
    assert hero().motion_matching.body_parts["left_shin"].bone == "shin.L"
    yield from user.screenshot("starter_clips")
    with shown_alone(bpy.types.MOTION_MATCHING_PT_body_parts) as drawn:
        yield from user.open_sidebar(ALONE)
        yield from user.screenshot("body_parts")
    assert drawn
