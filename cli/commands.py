"""What each command does."""

import math
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import bpy
from bpy.types import Object

from .. import api
from ..api.internal import baking_order, character_of, clip_list, retargeting, settings_of
from ..api.internal.characters import play_action
from ..api.internal.takes import Batch, bake_batch_job
from ..core.errors import MotionMatchingError, listed
from ..core.jobs import Job, in_turn, part
from ..core.takes.report import figure_texts
from . import files, results
from .course import read_course
from .results import Outcome

_READ, _CONVERTED, _WORKED = 0.3, 0.6, 0.9  # shares of the progress


def demo(options: Namespace) -> Job[Outcome]:
    files.check_output(options.output)
    if not files.is_blend(options.output) and options.staged:
        raise MotionMatchingError("The staged shot has two characters. Write it to a .blend.")
    files.new_scene()
    anchors = list(api.add_demo_scene()) if options.staged else [api.add_demo_character()]
    takes = yield from part(api.bake_shot_job(anchors), 0, _WORKED)
    _show_frames(takes[anchors[0]].frame_start, max(take.frame_end for take in takes.values()))
    path = yield from part(files.save(anchors, options), _WORKED, 1)
    return _baked(path, takes, files.Opened(anchors, [], []))


def bake(options: Namespace) -> Job[Outcome]:
    if not options.course and not any(map(files.is_blend, options.files)):
        raise MotionMatchingError("Clip files need a path to follow. Give --course COURSE.json.")
    files.check_output(options.output, [*options.files, *filter(None, [options.course])])
    opened = yield from _open_with_course(options)
    anchors = opened.anchors if options.character else list(filter(files.has_goal, opened.anchors))
    if not anchors:
        raise MotionMatchingError(
            f'"{opened.anchors[0].name}" has no goal. Set one in Blender, or give --course.'
        )
    if not files.is_blend(options.output):
        files.the_only(anchors, f"A {options.output.suffix} file")
    for anchor in anchors if options.starter_clips else ():
        added = yield from part(api.add_starter_clips_job(anchor), _READ, _READ)
        opened.warnings.extend(added.notes)
    order = baking_order(list(map(character_of, anchors)))
    jobs = [_bake_batch(batch, options) for batch in order]
    groups = yield from part(in_turn(jobs), _READ, _WORKED)
    takes = {anchor: take for group in groups for anchor, take in group.items()}
    if options.course:
        _show_frames(takes[anchors[0]].frame_start, takes[anchors[0]].frame_end)
    path = yield from part(files.save(anchors, options), _WORKED, 1)
    return _baked(path, takes, opened)


def _constant(word: str) -> str:
    """A flag's value as the public interface spells it."""
    return word.upper().replace("-", "_")


def _bake_batch(batch: Batch, options: Namespace) -> Job[dict[Object, api.BakeResult]]:
    first, unit = batch.characters[0].anchor, bpy.context.scene.unit_settings.scale_length
    settings = settings_of(first)
    choices = {
        "frame_start": options.frame_start,
        "frame_end": options.frame_end,
        "travel": _constant(options.travel or settings.travel),
        "method": _constant(options.method or settings.method),
        "foot_lock": settings.foot_lock and not options.no_foot_lock,
    }
    not_for_crowds = {
        "loop": options.loop,
        "push_to_nla": options.push_to_nla,
        "tolerance": options.tolerance and options.tolerance / unit,
    }
    if settings.in_crowd and len(batch.characters) > 1 and any(not_for_crowds.values()):
        raise MotionMatchingError(
            f'"{first.name}" is in a crowd. Leave out --loop, --push-to-nla and --tolerance.'
        )
    return (yield from bake_batch_job(batch, **choices, **not_for_crowds))


def _open_with_course(options: Namespace) -> Job[files.Opened]:
    """Open the input and, if a course is given, make it the only character's path."""
    course = options.course and read_course(options.course)
    opened = yield from part(files.open_input(options), 0, _READ)
    if not course:
        return opened
    anchor, scene = files.the_only(opened.anchors, "A course"), bpy.context.scene
    unit = scene.unit_settings.scale_length
    data = bpy.data.curves.new("Course", "CURVE")
    data.dimensions = "3D"
    points = data.splines.new("POLY").points
    points.add(len(course.points) - 1)
    for point, (x, y, z) in zip(points, course.points, strict=True):
        point.co = (x / unit, y / unit, z / unit, 1)
    curve = bpy.data.objects.new("Course", data)
    scene.collection.objects.link(curve)
    api.follow_curve(anchor, curve, speed=course.speed and course.speed / unit)
    return opened


def _show_frames(first: int, last: int) -> None:
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = first, last
    scene.frame_set(first)


def _baked(path: Path, takes: dict[Object, api.BakeResult], opened: files.Opened) -> Outcome:
    characters = [results.take_data(anchor.name, take) for anchor, take in takes.items()]
    lines = []
    for anchor, take in takes.items():
        figures = (f"{label.lower()} {text}" for label, text in figure_texts(take.report).items())
        lines += [f"{anchor.name}: {take.report.summary()}", f"  {', '.join(figures)}"]
    warnings = [f"{each['name']}: {text}" for each in characters for text in each["warnings"]]
    return Outcome(
        {"outputs": [str(path)], "characters": characters, "notes": opened.notes},
        [*lines, f"Wrote {path}"],
        [*opened.warnings, *warnings],
    )


def inspect(options: Namespace) -> Job[Outcome]:
    opened = yield from _open_with_course(options)
    unit = bpy.context.scene.unit_settings.scale_length
    characters, lines, warnings = [], list(opened.notes), list(opened.warnings)
    jobs = [_info_or_refusal(anchor) for anchor in opened.anchors]
    infos = yield from part(in_turn(jobs), _READ, 1)
    refusals = [info for info in infos if isinstance(info, MotionMatchingError)]
    if refusals and (options.character or len(refusals) == len(infos)):
        raise refusals[0]
    for anchor, info in zip(opened.anchors, infos, strict=True):
        if isinstance(info, MotionMatchingError):
            warnings.append(f"{anchor.name} is left out: {info}")
            continue
        coverage = api.coverage(anchor)
        characters.append({"name": anchor.name, **asdict(info), "coverage": asdict(coverage)})
        lines += [""] * bool(lines) + results.database_lines(anchor.name, info, unit)
        lines += ["", f"  {coverage.summary()}", *(f"  {text}" for text in coverage.advice[1:])]
        warnings += [f"{anchor.name}: {text}" for text in info.warnings]
    data = {"metres_per_unit": unit, "characters": characters, "notes": opened.notes}
    return Outcome(data, lines, warnings)


def _info_or_refusal(anchor: Object) -> Job[api.DatabaseInfo | MotionMatchingError]:
    try:
        return (yield from api.build_database_job(anchor))
    except MotionMatchingError as error:
        return error


def retarget(options: Namespace) -> Job[Outcome]:
    files.check_output(options.output, [*options.files, options.to])
    if blends := list(filter(files.is_blend, options.files)):
        raise MotionMatchingError(
            f'"{blends[0]}" cannot give clips. Export them from it, or use Take Clips From.'
        )
    alone = Namespace(**vars(options) | {"files": [options.to], "only": [], "unit": None})
    opened = yield from part(files.open_input(alone), 0, _READ)
    anchor = files.the_only(opened.anchors, "Retargeting")
    if options.arm_space is not None:
        settings_of(anchor).arm_space = math.radians(options.arm_space)
    job = api.import_clips_job(options.files, anchor, unit=options.unit)
    result = yield from part(job, _READ, _WORKED)
    warnings = files.keep_only([anchor], options.only, delete=not files.is_blend(options.to))
    clips = clip_list.clip_actions(anchor)
    added = [action for action in clips if action in result.actions]
    if files.is_blend(options.output):
        retargeting.show_a_clip(anchor, added)
        saving = files.save([anchor], options)
    else:
        saving = api.export_clips_job(anchor, options.output, engine=options.engine.upper())
    path = yield from part(saving, _WORKED, 1)
    parts = {entry.name: entry.bone for entry in settings_of(anchor).body_parts}
    character = {"name": anchor.name, "clips": [each.name for each in clips], "body_parts": parts}
    notes = [*opened.notes, *result.notes]
    return Outcome(
        {"outputs": [str(path)], "characters": [character], "notes": notes},
        [*notes, f"{anchor.name}: added {listed([each.name for each in added])}", f"Wrote {path}"],
        [*opened.warnings, *warnings],
    )


def convert(options: Namespace) -> Job[Outcome]:
    exports = not files.is_blend(options.output)
    if exports and options.to == "hips":
        raise MotionMatchingError(
            "An exported file has its travel on its root bone. Write a .blend to use --to hips."
        )
    files.check_output(options.output, options.files)
    opened = yield from part(files.open_input(options), 0, _READ)
    anchor = files.the_only(opened.anchors, "A conversion")
    sources = clip_list.clip_actions(anchor)
    paths = files.clip_outputs(sources, options) if exports else []
    job = api.convert_root_motion_job(
        anchor,
        sources,
        to=_constant(options.to),
        x=not options.no_x,
        y=not options.no_y,
        yaw=not options.no_yaw,
        height=options.height,
        smooth=not options.no_smooth,
        add_travel=not options.no_add_travel,
        root_bone=options.root_bone,
    )
    result = yield from part(job, _READ, _CONVERTED)
    names = {source.name: action.name for source, action in result.actions.items()}
    character = {"name": anchor.name, **vars(result), "actions": names}
    if exports:
        saving = files.export_clips(anchor, result.actions, paths, options.engine)
        yield from part(saving, _CONVERTED, 1)
    else:
        if not any(map(files.is_blend, options.files)):
            play_action(anchor, first := result.actions[sources[0]])
            _show_frames(round(first.frame_range[0]), round(first.frame_range[1]))
        paths = [(yield from part(files.save([anchor], options), _WORKED, 1))]
    return Outcome(
        {"outputs": list(map(str, paths)), "characters": [character], "notes": opened.notes},
        [f"{anchor.name}: {result.summary()}", *result.notes, *(f"Wrote {each}" for each in paths)],
        opened.warnings,
    )


COMMANDS: dict[str, Callable[[Namespace], Job[Outcome]]] = {
    "demo": demo,
    "bake": bake,
    "inspect": inspect,
    "retarget": retarget,
    "convert": convert,
}
