"""Runs Blender's own importers, silently and without lasting effect on the scene's settings."""

import contextlib
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import addon_utils
import bpy

from ...core.arrays import Floats
from ...core.console_output import silenced
from .bvh_text import read_bvh
from .files import GLTF_SUFFIXES, refusal, unusual_fbx
from .gltf_file import MALFORMED, Gltf
from .gltf_joints import add_skin
from .gltf_keys import hold_unkeyed, sample_curves

GLTF_RATE = 30  # frames a second; glTF keys are in seconds, so any rate would do

# By their names in Preferences.
_ADD_ONS = {
    "io_anim_bvh": "BioVision Motion Capture (BVH) format",
    "io_scene_fbx": "FBX format",
    "io_scene_gltf2": "glTF 2.0 format",
}
_COMPRESSIONS = {"draco": "Draco", "meshopt": "meshopt", "basisu": "Basis Universal (KTX2)"}


@dataclass(frozen=True)
class Loaded:
    """How to read the keys that an importer wrote."""

    keyed_rate: float  # action frames a second
    source_rate: float | None  # the file's own frames a second, where it has frames
    action_per_take: bool = False  # with a slot for each object
    y_up: bool = False  # whether the importer left the file's Y axis to be made Z
    notes: tuple[str, ...] = ()  # sentences with a gap for the file's name
    joints: Floats | None = None  # a BVH's `Bvh.local`, which stands in for keys


def needs_bones(path: Path) -> bool:
    """Whether a file has no skeleton of its own, so that the character's should be known first."""
    return path.suffix.lower() in GLTF_SUFFIXES and not Gltf(path).all("skins")


def load(path: Path, bones: Sequence[str]) -> Loaded:
    """Import a file into the active collection, one Blender unit to the metre.

    `bones` are the character's, if it is known. A BVH states no axes, and is read with Y up.
    """
    suffix = path.suffix.lower()
    with _neutral_settings() as render, tempfile.TemporaryDirectory() as folder:
        if suffix == ".bvh":
            return _load_bvh(path, Path(folder, "Character.bvh"))
        if suffix == ".fbx":
            return _load_fbx(path, render)
        return _load_gltf(path, Path(folder, "Character.glb"), bones)


def _load_bvh(path: Path, copy: Path) -> Loaded:
    _require(path, "io_anim_bvh")
    bvh = read_bvh(path)
    copy.write_text(bvh.skeleton, errors="replace")
    _run(path, bpy.ops.import_anim.bvh, copy, rotate_mode="QUATERNION")
    return Loaded(bvh.rate, bvh.rate, joints=bvh.local)


def _load_fbx(path: Path, render: Any) -> Loaded:
    kind = unusual_fbx(path)
    if not kind:
        _require(path, "io_scene_fbx")
        _run(path, bpy.ops.import_scene.fbx, path)
        return Loaded(render.fps, render.fps / render.fps_base)
    if "fbx_import" not in dir(bpy.ops.wm):
        remedy = "Use Blender 4.5 or later, or export it as binary FBX 2011 or later."
        raise refusal(path, f"is {kind}, which this version of Blender cannot read", remedy)
    _run(path, bpy.ops.wm.fbx_import, path)
    rate = render.fps / render.fps_base
    return Loaded(rate, rate, action_per_take=True, y_up=b"UpAxis" not in path.read_bytes())


def _load_gltf(path: Path, copy: Path, bones: Sequence[str]) -> Loaded:
    _require(path, "io_scene_gltf2")
    gltf, notes = Gltf(path), []
    try:
        if not gltf.all("skins"):
            add_skin(gltf, bones)
            if gltf.all("meshes"):
                notes.append("Took only the motion from {}, whose meshes have no skin.")
        joints = {joint for skin in gltf.all("skins") for joint in skin["joints"]}
        nodes = {node for joint in joints for node in gltf.lineage(joint)}
        if not sample_curves(gltf, nodes):
            notes.append("Read the compressed splines of {} without their tangents.")
        hold_unkeyed(gltf, nodes)
        # VRM's extensions describe the avatar. Its skeleton and skin are plain glTF.
        required = [name for name in gltf.all("extensionsRequired") if not name.startswith("VRM")]
        gltf.document["extensionsRequired"] = required or None
        gltf.write(copy)
    except MALFORMED as error:
        raise refusal(path, f"is damaged ({type(error).__name__}: {error})") from None
    _run(path, bpy.ops.import_scene.gltf, copy, import_scene_extras=False)
    return Loaded(GLTF_RATE, None, notes=tuple(notes))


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


def _require(path: Path, add_on: str) -> None:
    if not addon_utils.check(add_on)[1]:
        cause = f'needs the add-on "{_ADD_ONS[add_on]}", which is off'
        raise refusal(path, cause, "Enable it in Preferences, under Add-ons.")


def _run(path: Path, operator: Any, readable: Path, **options: Any) -> None:
    with silenced():  # The importers print progress and tracebacks.
        known = operator.get_rna_type().properties
        try:
            options = {name: value for name, value in options.items() if name in known}
            outcome = operator(filepath=str(readable), **options)
        except RuntimeError as error:
            raise refusal(path, *_failure(str(error).replace(str(readable), "the file"))) from None
    if "FINISHED" not in outcome:
        raise refusal(path, "is cut short or damaged")


def _failure(report: str) -> tuple[str, ...]:
    """The cause in an importer's report, and the remedy if it is not to export again."""
    lines = [line for line in report.splitlines() if not line.startswith("Location")]
    last = next(filter(None, reversed(lines)), "").removeprefix("Error: ").rstrip(". ")
    modules = re.findall(r'File ".*?(\w+)\.py"', report)  # of a traceback
    culprits = " ".join([last.partition(" at ")[0], *modules]).lower()  # less any folders
    for word, name in _COMPRESSIONS.items():
        if word in culprits:
            cause = f"uses {name} compression, which this Blender cannot decode"
            return cause, "Export it without compression."
    if extension := re.search(r"Extension (\w+) is not available", last):
        cause = f"needs the glTF extension {extension[1]}, which this Blender lacks"
        return cause, "Export it without that."
    return (f"is cut short or damaged ({last})",)
