"""The sidebar's note on feet that were only assumed."""

import bpy
from bl_ext.user_default.motion_matching import api
from bl_ext.user_default.motion_matching.panels.character import database_info
from sidebar_user import TAB, click_button, draw_cheaply, wait_for_jobs


def add_walker():
    """A root and two loose feet, whose names say nothing."""
    bpy.ops.object.armature_add(enter_editmode=True)
    walker = bpy.context.object
    bones = walker.data.edit_bones
    for side in (1, -1):
        bone = bones.new("Bone")
        bone.head, bone.tail, bone.parent = (
            (0.15 * side, 0, 0.05),
            (0.15 * side, 0.2, 0.05),
            bones[0],
        )
    bpy.ops.object.mode_set(mode="OBJECT")
    cycle = [(0, -0.25, 0), (0, 0, 0), (0, 0.25, 0), (0, 0, 0.1)]
    for lead, bone in zip((0, 2), walker.pose.bones[1:], strict=True):
        for key in range(5):
            bone.location = cycle[(key + lead) % 4]
            bone.keyframe_insert("location", frame=1 + 6 * key)
    return walker


def test_one_click_settles_assumed_feet(user):
    draw_cheaply(user)
    with user.in_viewport():
        walker = add_walker()
    assumed = api.build_database(walker)
    assert "Bone.001, Bone.002" in assumed.feet_doubt
    yield from user.open_sidebar(TAB)
    yield from user.screenshot("assumed_feet")
    yield from click_button(user, "choose_feet")
    yield from wait_for_jobs(user)
    yield from user.wait_until(lambda: not database_info(walker).feet_doubt, "the note to go")
    assert tuple(foot.bone for foot in walker.motion_matching.feet) == assumed.feet
