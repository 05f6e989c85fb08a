"""Sends a character through a set of boxes, and measures the evaluated scene."""

import json

import box_sets
import bpy
import numpy as np
import yardstick
from motion_matching import api
from motion_matching.core.arrays import runs
from retarget_checks import add_character
from staging import frames_of, link

_STILL = 0.2  # leg lengths a second
_TREAD = 0.5  # metres: a box that is shallower is one


def load_character(shared, name):
    """`rocketbox` gets `accad`'s clips."""
    if name in yardstick.LIBRARIES:
        return yardstick.load_library(shared, name)
    if name == "demo":
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.context.scene.render.fps = 30
        return api.add_demo_character()
    source = yardstick.load_library(shared, "accad")
    hero = add_character(shared, name)
    api.retarget(source, hero)
    bpy.data.objects.remove(source)
    return hero


def load_set(shared, name):
    return json.loads((shared / "sets" / f"{name}.json").read_text())


def send_through(shared, hero, layout, **options):
    """Bakes the way from a set's start to a target at its end."""
    api.set_environment(hero, yardstick.tool(shared, "measure_set").build(layout["boxes"]))
    hero.location, target = np.add(hero.location, layout["from"]), link("Target")
    target.location = layout["to"]
    api.follow_target(hero, target)
    return api.bake(hero, **options)


def _box_under(points, boxes):
    """The index of the highest box whose top is below each point, and that top's height."""
    tops = boxes[:, 2] + boxes[:, 5] / 2
    over = np.stack([box_sets.gaps_to(points, box) == 0 for box in boxes], -1)
    heights = np.where(over & (tops < points[..., 2:] + 0.08), tops, -np.inf)
    return heights.argmax(-1), heights.max(-1)


def stair_figures(tool, take, boxes):
    """From the joints of a take that has level walking too. `tool` is the takes' yardstick."""
    boxes, leg = np.array(boxes), tool._leg(take)
    points = np.stack([take.ankles, take.toes], axis=2)
    speed = np.linalg.norm(np.diff(points, axis=0), axis=-1) * take.fps
    box, ground = (
        each.reshape(points.shape[:-1]) for each in _box_under(points.reshape(-1, 3), boxes)
    )
    is_tread = (boxes[:, 3:5].min(1) < _TREAD) & (boxes[:, 3:5].max(1) > _TREAD)
    footfalls = sorted(
        (start, _box_under(points[(start + stop) // 2, foot].mean(0)[None], boxes)[0][0])
        for foot in range(2)
        for start, stop in runs(speed[:, foot].min(1) < _STILL * leg)
        if stop - start > 3
    )
    lands, stood_on = np.array(footfalls).T
    steps = is_tread[stood_on[1:]] & is_tread[stood_on[:-1]]
    on_stairs = np.convolve(is_tread[box].any((1, 2)), np.ones(21), "same") > 0
    above = points[..., 2] - ground
    low = above < np.median(above[:10], axis=0) + tool.PLANTED_HEIGHT * leg
    along = np.linalg.norm(np.diff(points[..., :2], axis=0), axis=-1) * take.fps
    slide = np.where(low[1:] & low[:-1], along, np.inf).min(2)[on_stairs[1:]]
    jolts, level = tool.accelerations(take), ~on_stairs[1:-1] & tool._moving(take)[1:]
    counts = np.bincount(stood_on, minlength=len(boxes))[is_tread]
    return {
        "treads_not_once": int((counts != 1).sum()),
        "steps_per_s": take.fps / np.diff(lands)[steps].mean(),
        "knee_below_hip_cm": 100 * (take.thighs - take.knees)[on_stairs, :, 2].min(),
        "stair_slide_cm_s": 100 * slide[np.isfinite(slide)].mean(),
        "jolt_ratio": jolts[on_stairs[1:-1]].max() / jolts[level].max(),
    }


def measure(shared, hero, layout, result, every=1):
    """The skin is measured on every so many frames."""
    frames, boxes = frames_of(result), layout["boxes"]
    take = yardstick.sample(shared, hero, frames)
    end = take.thighs[-1].mean(0) - layout["to"]
    figures = {"end_cm": 100 * np.hypot(*end[:2]), "hips_above_end": end[2]}
    if hero.children:
        figures |= yardstick.tool(shared, "measure_set").figures(hero, boxes, frames[::every])
    if np.ptp(take.ankles[..., 2]) > 0.6:
        figures |= stair_figures(yardstick.tool(shared), take, boxes)
    return figures
