"""The panels that start closed, and the popovers, menus and dialogs, each with a screenshot."""

import bpy
from bl_ext.user_default.motion_matching import api
from sidebar_user import ALONE, TAB, call, draw_cheaply, shown_alone

operators = bpy.ops.motion_matching


def ours(kind):
    prefix = f"MOTION_MATCHING_{kind}_"
    names = (name for name in dir(bpy.types) if name.startswith(prefix))
    return {name.removeprefix(prefix): getattr(bpy.types, name) for name in names}


def panels_with(option):
    panels = ours("PT").items()
    return {name: panel for name, panel in panels if option in getattr(panel, "bl_options", ())}


def add_lead_with_full_lists():
    lead, _ = api.add_demo_scene()
    bpy.context.view_layer.objects.active = lead
    operators.add_tag_range()
    operators.add_horizon()
    operators.find_body_parts()
    api.bake(lead)
    operators.add_foot()
    operators.check_coverage()


def dismiss(user, name):
    yield from user.screenshot(name)
    yield from user.tap("ESC")


def test_every_panel_menu_and_dialog_draws(user):
    draw_cheaply(user)
    with user.in_viewport():
        add_lead_with_full_lists()
    yield from user.open_sidebar(TAB)
    for name, panel in panels_with("INSTANCED").items():
        with user.in_viewport():
            bpy.ops.wm.call_panel(name=panel.__name__)
        yield from dismiss(user, f"popover_{name}")
    for name, menu in ours("MT").items():
        with user.in_viewport():
            bpy.ops.wm.call_menu(name=menu.__name__)
        yield from dismiss(user, f"menu_{name}")
    for name in ("convert_root_motion", "add_crowd", "shift_time", "replan"):
        assert call(user, getattr(operators, name)) == {"RUNNING_MODAL"}
        yield from dismiss(user, f"dialog_{name}")
    for name, panel in panels_with("DEFAULT_CLOSED").items():
        if name != "import_notes":  # It has something to show only after an import.
            with shown_alone(panel) as drawn:
                yield from user.open_sidebar(ALONE)
                yield from user.screenshot(f"panel_{name}")
            assert drawn, name
