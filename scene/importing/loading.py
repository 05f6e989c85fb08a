"""Runs Blender's own importers, silently and without lasting effect on the scene's settings."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import addon_utils
import bpy

from ...core.console_output import silenced
from .bvh_text import read_bvh
from .files import refusal

GLTF_RATE = 30  # frames a second; glTF keys are in seconds, so any rate would do


@dataclass(frozen=True)
class Timing:
    """How to read the key times that an importer wrote."""

    keyed_rate: float  # action frames a second
    source_rate: float | None  # the file's own frames a second, where it has frames


def load(path: Path, *, z_up: bool = False) -> Timing:
    """Import a file into the active collection, one Blender unit to the metre.

    A BVH states no axes: it is read with Y up unless `z_up`.
    """
    suffix = path.suffix.lower()
    with _neutral_settings() as render:
        if suffix == ".bvh":
            text, rate = read_bvh(path)
            with tempfile.TemporaryDirectory() as folder:
                tidy = Path(folder, "Character.bvh")
                tidy.write_text(text, errors="replace")
                options = {"rotate_mode": "QUATERNION"}
                options |= {"axis_up": "Z", "axis_forward": "Y"} if z_up else {}
                _run(path, "io_anim_bvh", bpy.ops.import_anim.bvh, tidy, **options)
            return Timing(rate, rate)
        if suffix == ".fbx":
            _run(path, "io_scene_fbx", bpy.ops.import_scene.fbx, path)
            return Timing(render.fps, render.fps / render.fps_base)
        _run(path, "io_scene_gltf2", bpy.ops.import_scene.gltf, path, import_scene_extras=False)
        return Timing(GLTF_RATE, None)


@contextlib.contextmanager
def _neutral_settings() -> Iterator[Any]:
    """The importers read and write scene settings, each version in its own way."""
    scene: Any = bpy.context.scene
    render, units = scene.render, scene.unit_settings
    saved = [
        (owner, name, getattr(owner, name))
        for owner, names in (
            (render, ("fps", "fps_base", "engine")),
            (units, ("scale_length",)),
            (scene, ("frame_start", "frame_end", "frame_current")),
        )
        for name in names
    ]
    try:
        render.fps, render.fps_base, units.scale_length = GLTF_RATE, 1, 1
        yield render
    finally:
        for owner, name, value in saved:
            if getattr(owner, name) != value:
                setattr(owner, name, value)


def _run(path: Path, add_on: str, operator: Any, readable: Path, **options: Any) -> None:
    with silenced():  # The importers print progress and tracebacks.
        if not addon_utils.check(add_on)[1]:
            addon_utils.enable(add_on, default_set=True)
        try:
            known = operator.get_rna_type().properties
        except KeyError:
            raise refusal(path, f"needs Blender's add-on {add_on}", "Install it.") from None
        try:
            options = {name: value for name, value in options.items() if name in known}
            outcome = operator(filepath=str(readable), **options)
        except RuntimeError as error:
            lines = [line for line in str(error).splitlines() if not line.startswith("Location")]
            cause = next(filter(None, reversed(lines)), "").removeprefix("Error: ").rstrip(". ")
            cause = cause.replace(str(readable), path.name)
            raise refusal(path, f"is cut short or damaged ({cause})") from None
    if "FINISHED" not in outcome:
        raise refusal(path, "is cut short or damaged")
