"""What each format and engine expects, and the calls to Blender's exporters."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import addon_utils
import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Floats
from ...core.errors import MotionMatchingError
from ...core.rigs.matrices import POINTING_UP
from ..actions import LONGEST_NAME
from .glb import Glb

_Z_UP = np.eye(4)
# Blender's FBX importer connects a bone that rests on its parent's tail, and then ignores its
# location keys. This gap, in metres, prevents that.
_FBX_JOINT_GAP = 5e-6
# Godot loops an animation whose name ends like this, and drops the ending.
_LOOP, _NAMED_AS_LOOP = "-loop", re.compile(r"[-_](loop|cycle)$", re.IGNORECASE)

Footsteps = list[dict[str, object]]


class Animation(NamedTuple):
    """One of a file's animations."""

    name: str
    frames: slice  # of the sampled motion
    loops: bool


@dataclass(frozen=True)
class Convention:
    """Axes, in Blender's world, with which the armature and the root reach the file unrotated."""

    armature_axes: Floats
    root_axes: Floats
    metres_per_unit: float = 1.0
    joint_gap: float = 0.0
    names_loops: bool = False


_GLTF = Convention(_Z_UP, POINTING_UP, names_loops=True)
_FBX_IN_METRES = Convention(POINTING_UP, POINTING_UP, 1.0, _FBX_JOINT_GAP)
_FBX_FOR_GODOT = replace(_FBX_IN_METRES, names_loops=True)
_FBX_FOR_UNREAL = Convention(_Z_UP, _Z_UP, 0.01, _FBX_JOINT_GAP)


def convention(suffix: str, engine: str) -> Convention:
    if suffix != ".fbx":
        return _GLTF
    return {"GODOT": _FBX_FOR_GODOT, "UNREAL": _FBX_FOR_UNREAL}.get(engine, _FBX_IN_METRES)


def animation_name(take: str, wanted: Convention, *, loops: bool) -> str:
    """Neither format has a flag for a loop, so the name is all that can say it."""
    if not (loops and wanted.names_loops) or _NAMED_AS_LOOP.search(take):
        return take
    return take.encode()[: LONGEST_NAME - len(_LOOP)].decode(errors="ignore") + _LOOP


def write(
    scene: Scene, armature: Object, path: Path, wanted: Convention, footsteps: Footsteps
) -> None:
    """Write all of a scene, which must be the current one. Each NLA strip names an animation."""
    add_on, label = ("io_scene_gltf2", "glTF") if wanted is _GLTF else ("io_scene_fbx", "FBX")
    if not addon_utils.check(add_on)[1]:
        raise MotionMatchingError(f"Blender's {label} add-on is off. Enable it in Preferences.")
    try:
        if wanted is _GLTF:
            _write_gltf(scene, armature, path, footsteps)
        else:
            if footsteps:
                armature["footsteps"] = json.dumps(footsteps)
            _write_fbx(path, for_unreal=wanted is _FBX_FOR_UNREAL)
    except RuntimeError as error:
        lines = [line for line in str(error).splitlines() if not line.startswith("Location:")]
        if "KeyboardInterrupt" in lines:  # An operator turns whatever it raises into a report.
            raise KeyboardInterrupt from None
        raise MotionMatchingError(f"Blender's {label} exporter failed: {lines[-1]}") from error


def _write_gltf(scene: Scene, armature: Any, path: Path, footsteps: Footsteps) -> None:
    # The exporter multiplies by the frame rate's base where it should divide.
    base, scene.render.fps_base = scene.render.fps_base, 1
    binary = path.with_suffix(".glb")
    try:
        bpy.ops.export_scene.gltf(
            filepath=str(binary),
            export_format="GLB",
            use_active_scene=True,
            export_animation_mode="ACTIONS",
            export_anim_single_armature=False,  # or 4.2 mixes in every other action
            export_all_influences=True,
            export_morph_animation=False,
        )
        glb = Glb(binary.read_bytes())
    finally:
        binary.unlink(missing_ok=True)
    glb.stretch_time(base)
    tracks = armature.animation_data.nla_tracks
    glb.rename_animations({track.name: track.strips[0].name for track in tracks})
    if footsteps:
        glb.add_extras(armature.name, {"footsteps": footsteps})
    path.write_bytes(glb.as_text() if path.suffix.lower() == ".gltf" else glb.as_binary())


def _write_fbx(path: Path, *, for_unreal: bool) -> None:
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        object_types={"ARMATURE", "MESH"},
        axis_up="Z" if for_unreal else "Y",
        axis_forward="Y" if for_unreal else "-Z",
        apply_scale_options="FBX_SCALE_ALL",  # units go in the header, and not on the nodes
        use_mesh_modifiers=False,
        mesh_smooth_type="FACE",
        use_custom_props=True,
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=True,
        bake_anim_simplify_factor=0,
        path_mode="COPY",
        embed_textures=True,
    )
