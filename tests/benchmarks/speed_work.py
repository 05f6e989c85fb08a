"""Playing, baking and building, beside Blender's own ways of doing the same."""

import bpy
import numpy as np
from motion_matching import api
from motion_matching.api import crowds, previewing
from motion_matching.scene import actions
from motion_matching.scene.clips import building
from motion_matching.scene.previews import preview
from speed_measuring import Side, cost_row, faster_row
from speed_subjects import FPS, SHARED, SPEED, clips_of, path_through, twin_of, winding_path

_FRAMES = 30  # timed together, so that frames with a search count as often as they occur
_ROUNDS = 9


def play(frames):
    for _ in range(frames):
        api.step(1 / FPS)
        bpy.context.view_layer.update()


def _baked_copies(hero, count):
    """Work that plays a take on armatures with an action each, in a scene of their own."""
    api.follow_curve(hero, winding_path(15), speed=SPEED)
    take, scene = api.bake(hero).action, bpy.data.scenes.new("Baked")
    for _ in range(count):
        copy = hero.copy()
        actions.assign(copy, take.copy())
        scene.collection.objects.link(copy)
    actions.assign(hero, None)
    scene.frame_set(2 * FPS)

    def work():
        for _ in range(_FRAMES):
            scene.frame_set(scene.frame_current + 1)

    return Side(work)


def _live_row(bench, work, baked, beside, most):
    play(2 * FPS)
    own, other = bench.medians(work, Side(lambda: play(_FRAMES)), baked, rounds=_ROUNDS)
    return cost_row(work, own / _FRAMES, beside, other / _FRAMES, most)


def one_live_character(bench):
    hero = bench.subjects.with_fingers()
    baked = _baked_copies(hero, 1)
    api.set_motion_matching_enabled(hero, True)
    yield _live_row(bench, "A frame of one live character", baked, "playing its baked action", 8)


def hundred_live_characters(bench):
    hero = bench.subjects.with_fingers()
    baked = _baked_copies(hero, 100)
    crowds.add_crowd(hero, 100, curves=path_through([0j, 25 + 0j, 45 + 10j]), speed=SPEED)
    yield _live_row(
        bench, "A frame of a live crowd of 100", baked, "playing 100 baked actions", 0.9
    )


def import_files(bench):
    files = sorted((SHARED / "data" / "accad").glob("*.bvh"))[:: bench.size(1, 6)]

    def empty():
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)

    def import_each():
        for file in files:
            bpy.ops.import_anim.bvh(filepath=str(file))

    work = f"Import {len(files)} BVH files"
    sides = Side(lambda: api.import_clips(files), empty), Side(import_each, empty)
    ours, other = bench.medians(work, *sides, rounds=5)
    yield faster_row(work, ours, "Blender's importer alone", other, 2)


def bake(bench):
    hero, seconds = bench.subjects.with_fingers(), bench.size(60, 20)
    api.follow_curve(hero, winding_path(seconds), speed=SPEED)
    take, twin = api.bake(hero), twin_of(hero)
    hero.select_set(False)
    bpy.context.view_layer.objects.active = twin
    twin.select_set(True)

    def clear():
        actions.assign(hero, None)
        actions.assign(twin, None)
        api.build_database(hero)

    def play_take():
        actions.assign(hero, None)
        actions.assign(twin, take.action)

    def resample():
        bpy.ops.nla.bake(
            frame_start=take.frame_start,
            frame_end=take.frame_end,
            only_selected=False,
            bake_types={"POSE", "OBJECT"},
        )

    work = f"Plan, lock and write a {seconds} s take"
    own, other = bench.medians(
        work,
        Side(lambda: api.bake(hero), clear),
        Side(resample, play_take),
        rounds=3,
    )
    yield faster_row(work, own, "`nla.bake` of the same frames", other, 5)


def retarget(bench):
    yield _retargeting(bench, bench.size(1, 6))
    yield _retargeting(bench, bench.size(4, 12))


def _retargeting(bench, every):
    source = bench.subjects.accad()
    hero = api.import_clips(SHARED / "data/characters/female.glb")
    for mesh in hero.children:
        mesh.hide_viewport = True  # `nla.bake` need not deform the skin
    clips, made = clips_of(source)[::every], {}

    def resample():
        for action in made.values():
            actions.assign(hero, action)
            first, last = map(round, action.frame_range)
            bpy.ops.nla.bake(frame_start=first, frame_end=last, only_selected=False)

    def clear():
        actions.assign(hero, None)
        hero.motion_matching.clips.clear()
        bpy.data.batch_remove(list(made.values()))
        made.clear()

    work = f"Retarget {len(clips)} `accad` clips onto `female`"
    retargeting = Side(lambda: made.update(api.retarget(source, hero, clips)), clear)
    ours, other = bench.medians(work, retargeting, Side(resample), rounds=3)
    return faster_row(work, ours, "`nla.bake` of the same frames", other, 3)


def _edited_preview(hero, curve, share):
    """Work that shows a preview again, after the points beyond a share of its curve have moved."""
    points = curve.data.splines[0].points

    def edit():
        for point in points[int(share * len(points)) :]:
            point.co.y += 0.02

    def show():
        earlier = preview.preview_of(hero).draft.solved
        for _ in range(10_000):
            preview.update()
            if preview.preview_of(hero).draft.solved is not earlier:
                return
        raise RuntimeError(f"The preview did not follow the edit. {preview.preview_of(hero).error}")

    return Side(show, edit)


def _previewed(bench, seconds):
    hero, curve = bench.subjects.accad(), winding_path(seconds)
    api.follow_curve(hero, curve, speed=SPEED)
    previewing.start_preview(hero)
    return hero, curve


def replan(bench):
    hero, curve = _previewed(bench, 30)
    work = "Re-plan and show a 30 s take after an edit at its start"
    (own,) = bench.medians(work, _edited_preview(hero, curve, 0.01), rounds=7)
    length = float(preview.preview_of(hero).draft.solved.take.seconds[-1])
    previewing.end_preview(hero)
    yield faster_row(work, own, "the take's length", length, 120)


def replan_late(bench):
    seconds = bench.size(300, 60)
    hero, curve = _previewed(bench, seconds)
    work = f"The same for a {seconds} s take, after an edit in its last tenth"
    sides = (_edited_preview(hero, curve, share) for share in (0.9, 0.001))
    late, whole = bench.medians(work, *sides, rounds=3)
    previewing.end_preview(hero)
    yield faster_row(work, late, "planning it whole", whole, 5)


def full_build(hero):
    return Side(lambda: api.build_database(hero), building.forget)


def build(bench):
    hero, scene = bench.subjects.accad(), bpy.context.scene
    matrices = np.empty(16 * len(hero.pose.bones), np.float32)

    def sample():
        for action in clips_of(hero):
            actions.assign(hero, action)
            first, last = action.curve_frame_range
            for frame in range(round(first), round(last) + 1):
                scene.frame_set(frame)
                hero.pose.bones.foreach_get("matrix", matrices)

    work = "Build from `accad`, analysis included"
    own, other = bench.medians(work, full_build(hero), Side(sample), rounds=5)
    yield faster_row(work, own, "sampling its actions with `frame_set`", other, 2)


def rebuild(bench):
    hero = bench.subjects.accad()
    api.build_database(hero)
    walk = next(action for action in clips_of(hero) if action.name.endswith("_Walk"))
    curve = next(own for own in actions.fcurves(walk, hero) if "LeftArm" in own.data_path)

    def edit():
        curve.keyframe_points[len(curve.keyframe_points) // 2].co.y += 0.002

    work = f"Rebuild after editing one clip of {len(clips_of(hero))}"
    edited = Side(lambda: api.build_database(hero), edit)
    own, other = bench.medians(work, edited, full_build(hero), rounds=5)
    yield faster_row(work, own, "the full build", other, None)
