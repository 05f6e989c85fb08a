"""Takes written to files for game engines."""

import os
from pathlib import Path

from bpy.types import Object

from ..core.jobs import Job, at_once
from ..scene.export import take
from . import arguments


def export_take_job(
    anchor: Object, path: str | os.PathLike[str], *, engine: str = "GODOT"
) -> Job[Path]:
    """Write what a character plays as .glb, .gltf or .fbx, and give the file's full path.

    `engine` is "GODOT", "UNITY" or "UNREAL", and matters only for FBX.
    """
    anchor = arguments.an_object(anchor, "character")
    return (yield from take.export_take_job(anchor, arguments.path(path), engine=engine))


export_take = at_once(export_take_job)
