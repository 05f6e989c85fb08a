"""An undo frees Blender's data, so nothing may hold any when one comes, wherever it comes from."""

import gc
import sys
import types

import bpy
from bl_ext.user_default.motion_matching import api
from bl_ext.user_default.motion_matching.operators import base
from bl_ext.user_default.motion_matching.operators.viewport.ground_tool import GroundTool
from mathutils import Euler, Matrix, Quaternion, Vector
from test_viewport import call, drag, hero, preview_ends_at, set_stage

PACKAGE = api.__name__.removesuffix(".api")


def held_data():
    """The Blender data that the add-on's modules, operators and jobs reach, and by what way."""
    modules = {name: each for name, each in sys.modules.items() if name.startswith(PACKAGE)}
    waiting, seen, held = [(vars(each), name) for name, each in modules.items()], set(), []
    others = [sys.modules[name] for name in sys.modules.keys() - modules.keys()]
    foreign = {id(getattr(each, "__dict__", None)) for each in others}
    while waiting:
        item, way = waiting.pop(0)
        kind = type(item)
        if id(item) in seen or id(item) in foreign or kind is types.ModuleType:
            continue
        seen.add(id(item))
        way += f" > {kind.__name__}"
        if _is_data(item):
            held.append(way)
        elif not issubclass(kind, type) or item.__module__.startswith(PACKAGE):
            waiting += [(each, way) for each in gc.get_referents(item)]
    return held


def _is_data(item):
    """Whether it lies in a data-block, as a bone, a list of marks or a location's vector do."""
    if issubclass(type(item), (Vector, Matrix, Quaternion, Euler)):
        return item.owner is not None
    if not (issubclass(type(item), bpy.types.bpy_struct) or "bpy_prop" in type(item).__name__):
        return False
    try:
        return item.id_data is not None and not isinstance(item.id_data, bpy.types.WindowManager)
    except ReferenceError:
        return not issubclass(type(item), bpy.types.Operator)


def undo_from_elsewhere(user):
    """As a second window or a script does, whose events no modal operator can hold back."""
    held = []

    def look(*_):
        held.extend(held_data())

    bpy.app.handlers.undo_pre.append(look)
    try:
        with user.in_viewport():
            bpy.ops.ed.undo()
    finally:
        bpy.app.handlers.undo_pre.remove(look)
    assert not held, held
    yield from user.move_mouse(*user.centre())
    yield from user.wait_until(lambda: not user.running_operators(), "the operator to leave")
    assert (base.running, GroundTool.active) == ([], None)


def stage_with_two_steps(user):
    yield from set_stage(user)
    yield from user.open_sidebar("Motion Matching")
    api.add_mark(hero(), 40, (0, -1, 0))
    with user.in_viewport():
        bpy.ops.ed.undo_push(message="Mark")
        bpy.ops.mesh.primitive_cube_add("EXEC_DEFAULT", True, location=(9, 9, 0))


def test_an_undo_cancels_a_job(user):
    yield from stage_with_two_steps(user)
    actions = len(bpy.data.actions)
    patience, base.JobOperator.unnoticed = base.JobOperator.unnoticed, 0
    try:
        for name in ("bake", "preview", "preview_take", "place_marks", "check_coverage"):
            with user.in_viewport():
                getattr(bpy.ops.motion_matching, name)("INVOKE_DEFAULT", True)
            assert held_data(), f"{name} is at work"
            yield from undo_from_elsewhere(user)
            assert (len(bpy.data.actions), len(bpy.data.scenes)) == (actions, 1)
            yield from user.tap("LEFT_CTRL", "LEFT_SHIFT", "Z")
    finally:
        base.JobOperator.unnoticed = patience


def test_an_undo_ends_place_marks_and_spares_earlier_marks(user):
    yield from stage_with_two_steps(user)
    yield from call(user, "place_marks")
    yield from drag(user, [(1, -3)])
    assert len(hero().motion_matching.marks) == 2
    yield from undo_from_elsewhere(user)
    yield from user.tap("ESC")
    assert [mark.frame for mark in hero().motion_matching.marks] == [40]


def test_an_undo_ends_a_stroke_and_live_play(user):
    yield from stage_with_two_steps(user)
    yield from call(user, "draw_path")
    yield from user.press("LEFTMOUSE")
    yield from undo_from_elsewhere(user)
    yield from user.release("LEFTMOUSE")
    yield from user.tap("LEFT_CTRL", "LEFT_SHIFT", "Z")
    with user.in_viewport():
        bpy.ops.motion_matching.preview("INVOKE_DEFAULT", True)
    yield from user.tap("W")
    yield from undo_from_elsewhere(user)
    assert hero().motion_matching.curve.name == "Demo Path"


def test_marks_are_undone_and_redone_under_their_preview(user):
    yield from set_stage(user)
    yield from user.open_sidebar("Motion Matching")
    hero().motion_matching.goal = "LIVE"
    for count, place in enumerate([(0, -2), (1, -3), (2, -4)], 1):
        yield from call(user, "place_marks")
        yield from drag(user, [place])
        yield from user.tap("RET")
        yield from user.wait_until(lambda place=place: preview_ends_at(*place), "the preview")
        yield from undo_from_elsewhere(user)
        assert len(hero().motion_matching.marks) == count - 1
        yield from user.tap("LEFT_CTRL", "LEFT_SHIFT", "Z")
        assert len(hero().motion_matching.marks) == count


def test_a_shot_that_fails_halfway_is_one_undo_step(user):
    yield from set_stage(user)
    api.add_mark(hero(), 40, (0, -1, 0))
    follower = api.add_demo_character()
    api.follow_target(follower, hero())
    follower.motion_matching.tags = "flying"
    with user.in_viewport():
        bpy.ops.ed.undo_push(message="Staged")
        bpy.ops.mesh.primitive_cube_add("EXEC_DEFAULT", True, location=(9, 9, 0))
        objects = len(bpy.data.objects)
        patience, base.JobOperator.unnoticed = base.JobOperator.unnoticed, 0
        bpy.ops.motion_matching.bake_shot("INVOKE_DEFAULT", True)
        base.JobOperator.unnoticed = patience
    yield from user.wait_until(lambda: not user.running_operators(), "the shot to fail")
    assert api.get_report(hero()) and not api.get_report(follower)
    yield from undo_from_elsewhere(user)
    assert not api.get_report(hero())
    assert len(bpy.data.objects) == objects
