"""How time and memory grow with the library, the take and the crowd."""

import bpy
import numpy as np
from motion_matching import api
from motion_matching.api import crowds
from motion_matching.scene import actions
from motion_matching.scene.clips import building
from speed_measuring import Side, cost_row, megabytes, verdict
from speed_subjects import FPS, SPEED, clips_of, path_through, repeat_clips, twin_of, winding_path
from speed_work import full_build, play

MOST_GROWTH = 12
MOST_MEMORY = 1.5e9  # bytes


def growth_rows(bench, work, usual_name, tenfold, usual, rounds):
    own, other = bench.medians(work, tenfold, usual, rounds=rounds)
    yield cost_row(f"{work}: time", own, usual_name, other, MOST_GROWTH)
    own, other = tenfold.peak_bytes(), usual.peak_bytes()
    yield cost_row(f"{work}: memory", own, usual_name, other, MOST_GROWTH, megabytes)


def library(bench):
    hero = bench.subjects.accad()
    while len(clips_of(hero)) > bench.size(42, 16):
        hero.motion_matching.clips.remove(len(clips_of(hero)) - 1)
    large = twin_of(hero)
    repeat_clips(large, 10)
    work, usual = f"Build from {len(clips_of(large))} clips", f"{len(clips_of(hero))} clips"
    yield from growth_rows(bench, work, usual, full_build(large), full_build(hero), rounds=3)


def take(bench):
    hero, seconds = bench.subjects.with_fingers(), bench.size(30, 15)
    api.build_database(hero)

    def baking(curve):
        def prepare():
            actions.assign(hero, None)
            bpy.data.batch_remove(set(bpy.data.actions) - set(clips_of(hero)))
            api.follow_curve(hero, curve, speed=SPEED)
            api.build_database(hero)

        return Side(lambda: api.bake(hero), prepare)

    sides = baking(winding_path(10 * seconds)), baking(winding_path(seconds))
    yield from growth_rows(bench, f"Bake a {10 * seconds} s take", f"{seconds} s", *sides, rounds=3)


def crowd(bench):
    hero = bench.subjects.with_fingers()
    api.build_database(hero)
    curve = path_through([0j, 12 + 0j])

    def clear():
        api.stop(keep=False)
        bpy.data.batch_remove([*set(bpy.data.objects) - {hero, curve}, *bpy.data.collections])
        bpy.data.batch_remove(set(bpy.data.actions) - set(clips_of(hero)))

    def playing(count):
        return Side(lambda: (crowds.add_crowd(hero, count, curves=curve), play(FPS)), clear)

    def baking(count):
        return Side(lambda: crowds.bake_crowd(crowds.add_crowd(hero, count, curves=curve)), clear)

    count = bench.size(20, 6)
    work = f"Add a crowd of {10 * count} and play a second"
    yield from growth_rows(bench, work, f"{count}", playing(10 * count), playing(count), rounds=3)
    count = bench.size(10, 2)
    work = f"Add and bake a crowd of {10 * count}"
    own, other = bench.medians(work, baking(10 * count), baking(count), rounds=3)
    yield cost_row(work, own, f"{count}", other, 11)


def hour_of_clips(bench):
    hero, minutes = bench.subjects.with_fingers(), bench.size(60, 8)
    seconds = sum(np.ptp(action.curve_frame_range) for action in clips_of(hero)) / FPS
    times = int(np.ceil(60 * minutes / seconds))
    repeat_clips(hero, times)
    hero.motion_matching.mirror = "ON"
    api.follow_curve(hero, winding_path(60), speed=SPEED)
    peak = Side(lambda: api.bake(hero)).peak_bytes()
    if reason := building.latest(hero).not_mirrored:
        raise RuntimeError(f"The library was not mirrored: {reason}")
    work = f"Build from {times * seconds / 60:.0f} minutes of clips, mirrored, and bake 60 s"
    limit = f"≤ {megabytes(MOST_MEMORY)}"
    yield work, "", "", "", f"{megabytes(peak)} at most", limit, verdict(peak <= MOST_MEMORY)
