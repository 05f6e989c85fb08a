"""Measures retargeted clips with the shared yardstick, and from the evaluated skin."""

import bpy
import numpy as np
import rigify_human
import yardstick
from motion_matching import api
from motion_matching.scene import actions
from test_take_quality import planned_limits

CHARACTERS = {
    **{name: f"characters/{name}.glb" for name in ("female", "kenney", "makehuman", "bunny")},
    "rocketbox": "characters/rocketbox.fbx",
}
_LONGEST = 240  # frames of a clip that are measured, from its middle


def add_character(shared, name):
    if name == "rigify":
        return rigify_human.generate(full=False)
    return api.import_clips(shared / "data" / CHARACTERS[name])


def joints_of(shared, name):
    known = yardstick.tool(shared, "measure_retarget").JOINTS
    return known.get(name) or [f"mixamorig:{joint}" for joint in known["accad"]]


def skin_points(armature):
    """Every vertex (n, 3) in the world, as the scene shows it now."""
    found = [np.empty((0, 3))]
    for mesh in (each for each in armature.children_recursive if each.type == "MESH"):
        shown = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        points, world = (
            np.empty(3 * len(shown.data.vertices), np.float32),
            np.array(shown.matrix_world),
        )
        shown.data.vertices.foreach_get("co", points)
        found.append(points.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3])
    return np.concatenate(found)


def measure(shared, source, hero, clips, kinds):
    """The yardstick's figures for a (source, retargeted) pair of actions, and the skin's height.

    `kinds` name the two rigs in the shared list of joints.
    """
    tool = yardstick.tool(shared, "measure_retarget")
    first, last = map(int, clips[0].frame_range)
    start = max(first, (first + last - _LONGEST) // 2)
    frames, joints = range(start, min(last + 1, start + _LONGEST)), []
    for armature, action, kind in zip((source, hero), clips, kinds, strict=True):
        actions.assign(armature, action)
        joints.append(tool.sample(armature, joints_of(shared, kind), frames))
    heights = []
    for frame in frames[::4]:
        bpy.context.scene.frame_set(frame)
        heights.append(skin_points(hero)[:, 2].min(initial=np.inf))
    figures = {"added_slide_pct": 0.0} | tool.figures(*joints)
    return figures | {"skin_cm": 100 * np.abs(np.nan_to_num(heights, posinf=0)).max()}


def limits_from(shared, hero, clips, running):
    """The limits for a take, with those on jolts set by some of the character's own clips."""
    takes, limits = [], planned_limits("accad", running)
    for clip in clips:
        actions.assign(hero, clip)
        first, last = map(int, clip.frame_range)
        takes.append(yardstick.sample(shared, hero, range(first, last + 1)))
    figures = yardstick.tool(shared).body_figures(takes)
    actions.assign(hero, None)
    for name, share in (("jolt_p99_m_s2", 1.25), ("jolt_max_m_s2", 1.5)):
        limits[name] = 0, max(limits[name][1], share * figures[name])
    return limits
