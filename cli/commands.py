"""What each command does."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import bpy
from bpy.types import Object

from .. import api
from ..core.errors import MotionMatchingError
from ..core.jobs import Job, part
from ..scene.settings import settings_of
from . import files, results
from .course import Course, read_course
from .results import Outcome

_READ, _WORKED = 0.3, 0.9  # shares of the progress


def demo(options: Namespace) -> Job[Outcome]:
    files.check_output(options.output)
    files.new_scene()
    hero = api.add_demo_character()
    takes = {hero: (yield from part(api.bake_job(hero), 0, _WORKED))}
    _show_frames(takes[hero].frame_start, takes[hero].frame_end)
    path = yield from part(files.save([hero], options), _WORKED, 1)
    return _baked(path, takes, files.Opened([hero], [], []))


def bake(options: Namespace) -> Job[Outcome]:
    if not options.course and not any(map(files.is_blend, options.files)):
        raise MotionMatchingError("Clip files need a path to follow. Give --course COURSE.json.")
    files.check_output(options.output, [*options.files, *filter(None, [options.course])])
    course = options.course and read_course(options.course)
    opened = yield from part(files.open_input(options), 0, _READ)
    if course:
        _follow(files.the_only(opened.anchors, "A course"), course)
    anchors = opened.anchors if options.character else list(filter(files.has_goal, opened.anchors))
    if not anchors:
        raise MotionMatchingError(
            f'"{opened.anchors[0].name}" has no goal. Set one in Blender, or give --course.'
        )
    if not files.is_blend(options.output):
        files.the_only(anchors, f"A {options.output.suffix} file")
    takes, share = {}, (_WORKED - _READ) / len(anchors)
    for index, anchor in enumerate(_leaders_first(anchors)):
        start = _READ + index * share
        takes[anchor] = yield from part(_bake_one(anchor, options), start, start + share)
    if course:
        _show_frames(takes[anchors[0]].frame_start, takes[anchors[0]].frame_end)
    path = yield from part(files.save(anchors, options), _WORKED, 1)
    return _baked(path, takes, opened)


def _constant(word: str) -> str:
    """A flag's value as the public interface spells it."""
    return word.upper().replace("-", "_")


def _bake_one(anchor: Object, options: Namespace) -> Job[api.BakeResult]:
    settings = settings_of(anchor)
    return api.bake_job(
        anchor,
        frame_start=options.frame_start,
        frame_end=options.frame_end,
        travel=_constant(options.travel or settings.travel),
        method=_constant(options.method or settings.method),
        foot_lock=settings.foot_lock and not options.no_foot_lock,
    )


def _leaders_first(anchors: list[Object]) -> list[Object]:
    """A character that follows or watches another needs that one's take."""
    seen, ordered = set(), []

    def visit(anchor: Object) -> None:
        seen.add(anchor)
        watched = {settings_of(anchor).target, settings_of(anchor).facing_object} - {None}
        for other in anchors:
            if watched and other not in seen and watched & {other, *other.children_recursive}:
                visit(other)
        ordered.append(anchor)

    for anchor in anchors:
        if anchor not in seen:
            visit(anchor)
    return ordered


def _follow(anchor: Object, course: Course) -> None:
    scene = bpy.context.scene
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


def _show_frames(first: int, last: int) -> None:
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = first, last
    scene.frame_set(first)


def _baked(path: Path, takes: dict[Object, api.BakeResult], opened: files.Opened) -> Outcome:
    characters = [results.take_data(anchor.name, take) for anchor, take in takes.items()]
    lines = [f"{anchor.name}: {take.report.summary()}" for anchor, take in takes.items()]
    warnings = [f"{own['name']}: {text}" for own in characters for text in own["warnings"]]
    return Outcome(
        {"output": str(path), "characters": characters, "notes": opened.notes},
        [*lines, f"Wrote {path}"],
        [*opened.warnings, *warnings],
    )


def inspect(options: Namespace) -> Job[Outcome]:
    opened = yield from part(files.open_input(options), 0, _READ)
    unit = bpy.context.scene.unit_settings.scale_length
    characters, lines, warnings = [], list(opened.notes), list(opened.warnings)
    for anchor in opened.anchors:
        info = yield from part(api.build_database_job(anchor), _READ, 1)
        characters.append({"name": anchor.name, **asdict(info)})
        lines += [""] * bool(lines) + results.database_lines(anchor.name, info, unit)
        warnings += [f"{anchor.name}: {text}" for text in info.warnings]
    data = {"metres_per_unit": unit, "characters": characters, "notes": opened.notes}
    return Outcome(data, lines, warnings)


COMMANDS: dict[str, Callable[[Namespace], Job[Outcome]]] = {
    "demo": demo,
    "bake": bake,
    "inspect": inspect,
}
