"""Bakes real clips along courses, and measures the takes with the shared yardstick.

The yardstick reads only the evaluated scene, so it knows nothing of how a take was made.
"""

import importlib.util
import json
import sys
import tempfile
from functools import cache
from pathlib import Path

import bpy
from motion_matching import api
from staging import path

LIBRARIES = {
    "accad": ["accad"],
    "ozz": [f"ozz/{name}.fbx" for name in ("crossarms", "walk", "jog", "run")],
    "quaternius": ["quaternius/AnimationLibrary_Godot_Standard.gltf"],
    "100style": ["100style"],
}
WALKS, RUN = ("figure_eight", "corners"), "slalom_run"
DOUBLING_BACK = "doubling_back"


def courses_for(library):
    return WALKS if library == "100style" else (*WALKS, RUN)


@cache
def tool(shared, name="measure_take"):
    spec = importlib.util.spec_from_file_location(name, shared / f"tools/{name}.py")
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules[spec.name]


@cache
def _library_file(shared, library):
    """The content of a .blend with nothing but the library in it, and its armature's name."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = 30
    hero = api.import_clips([shared / "data" / name for name in LIBRARIES[library]])
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "library.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(file), copy=True)
        return file.read_bytes(), hero.name


def load_library(shared, library):
    """Open a file with a library's armature, which is imported only the first time."""
    content, name = _library_file(shared, library)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "library.blend"
        file.write_bytes(content)
        bpy.ops.wm.open_mainfile(filepath=str(file), load_ui=False)
    return bpy.data.objects[name]


def load_course(shared, name):
    if name == DOUBLING_BACK:
        return {"speed": 1.2, "points": [(0, 0, 0), (0, -4, 0), (0, 0, 0)]}
    return json.loads((shared / "courses" / f"{name}.json").read_text())


def sample(shared, hero, frames):
    info = api.build_database(hero)
    return tool(shared).sample(hero, info.feet, frames, 30, info.thighs, info.knees)


def measure(shared, hero, frames, points, speed=None):
    take = sample(shared, hero, frames)
    figures = tool(shared).body_figures([take]) | tool(shared).natural_figures([take])
    return figures | tool(shared).course_figures(take, points, speed)


def bake_and_measure(shared, hero, course_name, **options):
    course = load_course(shared, course_name)
    api.follow_curve(hero, path(course["points"]), speed=course["speed"])
    result = api.bake(hero, **options)
    frames = range(result.frame_start, result.frame_end + 1)
    figures = measure(shared, hero, frames, course["points"], course["speed"])
    return figures | {"cuts_per_s": result.report.cuts_per_second}, result.report
