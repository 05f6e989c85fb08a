"""What scenarios share: finding the sidebar's buttons by hovering, and watching live play."""

from contextlib import contextmanager

import bpy
from bl_ext.user_default.motion_matching.panels.base import CharacterPanel
from bl_ext.user_default.motion_matching.scene.live.interactive import InteractivePlay
from mathutils import Quaternion, Vector

TAB, ALONE = "Motion Matching", "Alone"
ROW = 19  # pixels: less than the lowest button
_FINE = 4  # pixels


def _is_over(user, command):
    manager = bpy.context.window_manager
    with bpy.context.temp_override(window=user.window, area=user.area, region=user.region("UI")):
        if not bpy.ops.ui.copy_python_command_button.poll():
            return False
        bpy.ops.ui.copy_python_command_button()
    return f"motion_matching.{command}" in manager.clipboard


def find_button(user, command, *, across=0.5):
    """Hover over the topmost button that runs `command`, a share of the way `across` the sidebar.

    It returns where the mouse is.
    """
    region = user.region("UI")
    x = region.x + across * region.width
    for y in range(region.y + region.height - ROW, region.y, -ROW):
        yield from user.move_mouse(x, y)
        if not _is_over(user, command):
            continue
        for height in (y, y + ROW):  # The highlight can lag behind the mouse.
            yield from user.move_mouse(x, height)
            yield from user.move_mouse(x + 1, height)
            if _is_over(user, command):
                return x + 1, height
    raise AssertionError(f"The sidebar shows no button for {command}.")


def find_row(user, command, *, across=0.5):
    """As `find_button`, but at the middle of the button's height, from which its menus open."""
    x, y = yield from find_button(user, command, across=across)
    while _is_over(user, command):
        y += _FINE
        yield from user.move_mouse(x, y)
        yield from user.move_mouse(x + 1, y)
    return x, y - (ROW + _FINE) // 2


def click_button(user, command, *, across=0.5):
    yield from find_button(user, command, across=across)
    yield from user.tap("LEFTMOUSE")


@contextmanager
def shown_alone(panel):
    """No script can open a closed panel, so an open copy of it goes in the tab ALONE.

    Gives a list that grows whenever that has been drawn.
    """
    drawn = []

    def draw(self, context):
        panel.draw(self, context)
        drawn.append(True)

    members = {name: value for name, value in vars(panel).items() if name.startswith("draw")}
    members |= {"bl_label": panel.bl_label, "bl_category": ALONE, "bl_options": set(), "draw": draw}
    copy = type("TEST_PT_alone", (CharacterPanel,), members)
    bpy.utils.register_class(copy)
    try:
        yield drawn
    finally:
        bpy.utils.unregister_class(copy)


def wait_for_jobs(user):
    yield from user.wait_until(
        lambda: not any(own.startswith("MOTION_MATCHING") for own in user.running_operators()),
        "the operator to end",
    )


def look_from_above(user, centre=(0, 0, 0), distance=14):
    """Up on the screen is +Y."""
    view = user.area.spaces.active.region_3d
    view.view_rotation = Quaternion((1, 0, 0), 0.6)
    view.view_location, view.view_distance = Vector(centre), distance


def draw_cheaply(user):
    """Software drawing of the grid and the other editors takes most of a test's time."""
    bpy.context.preferences.system.viewport_aa = "OFF"
    overlay = user.area.spaces.active.overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = False
    overlay.show_outline_selected = False
    for area in user.window.screen.areas:
        if area.type == "PROPERTIES":
            area.type = "TEXT_EDITOR"


def add_hero(user):
    """The demo character, as an undo step of its own."""
    draw_cheaply(user)
    look_from_above(user)
    with user.in_viewport():
        bpy.ops.motion_matching.add_demo_character()
        bpy.context.object.name = "Hero"
        bpy.ops.ed.undo_push(message="Set up")
    return hero()


def hero():
    return bpy.data.objects["Hero"]


def call(user, operator, **options):
    """As a button in the viewport calls an operator: with its progress and its undo step."""
    with user.in_viewport():
        return operator("INVOKE_DEFAULT", True, **options)


def wait_for_play(user):
    yield from user.wait_until(lambda: InteractivePlay.current, "live play to start")


def play_for(user, seconds):
    """Wait on live play's own clock."""
    until = InteractivePlay.current.seconds + seconds
    yield from user.wait_until(lambda: InteractivePlay.current.seconds >= until, "play to go on")


def walk_until(user, anchor, distance):
    start = anchor.location.copy()
    yield from user.wait_until(lambda: (anchor.location - start).length > distance, "a walk")


def state_of(anchor):
    """All that play must put back."""
    animation, settings = anchor.animation_data, anchor.motion_matching
    return {
        "action": animation.action and animation.action.name,
        "mixing": (animation.use_nla, animation.use_tweak_mode, animation.action_influence),
        "place": [round(value, 5) for row in anchor.matrix_basis for value in row],
        "pose": [
            round(v, 5) for bone in anchor.pose.bones for row in bone.matrix_basis for v in row
        ],
        "settings": (settings.goal, settings.matching_enabled, settings.root_motion_enabled),
        "suspended": settings.suspended_state,
        "actions": sorted(bpy.data.actions.keys()),
        "objects": sorted(bpy.data.objects.keys()),
    }


def assert_state(anchor, expected):
    found = state_of(anchor)
    changed = [name for name in found if found[name] != expected[name]]
    assert not changed, f"Changed: {changed}"
