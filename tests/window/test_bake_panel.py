"""The Bake panel's options and dialogs."""

import bpy
from bl_ext.user_default.motion_matching import api
from bl_ext.user_default.motion_matching.scene.previews import preview
from sidebar_user import TAB, add_hero, call, hero, wait_for_jobs

operators = bpy.ops.motion_matching


def test_the_preview_follows_the_range_and_replanning_offers_frames_of_the_take(user):
    settings = add_hero(user).motion_matching
    yield from user.open_sidebar(TAB)
    call(user, operators.preview_take)
    yield from wait_for_jobs(user)
    settings.use_range, settings.frame_start, settings.frame_end = True, 11, 280
    yield from user.wait_until(
        lambda: preview.preview_of(hero()).draft.solved.report.frame_start == 11,
        "the preview to follow",
    )
    previewed = preview.preview_of(hero()).draft.solved.report
    call(user, operators.bake)
    yield from wait_for_jobs(user)
    assert api.get_report(hero()).summary() == previewed.summary()

    for frame in (12, 279):
        baked = hero().animation_data.action
        bpy.context.scene.frame_set(frame)
        call(user, operators.replan)
        yield from user.wait()
        yield from user.tap("RET")
        yield from wait_for_jobs(user)
        assert hero().animation_data.action != baked
