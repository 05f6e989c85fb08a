import bpy


def test_the_installed_zip_is_enabled_and_the_window_takes_keys(user):
    assert "bl_ext.user_default.motion_matching" in bpy.context.preferences.addons
    assert not user.area.spaces.active.show_region_ui
    yield from user.tap("N")
    yield from user.wait_until(lambda: user.area.spaces.active.show_region_ui, "the sidebar")
    yield from user.screenshot("start_up")
