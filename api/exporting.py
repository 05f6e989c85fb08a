"""Takes and clips written to files for game engines."""

import os
from collections.abc import Iterable
from pathlib import Path

from bpy.types import Action, Object

from ..core.jobs import Job, at_once
from ..scene.character import character_of
from ..scene.export import clips, take
from . import arguments


def export_take_job(
    anchor: Object, path: str | os.PathLike[str], *, engine: str = "GODOT"
) -> Job[Path]:
    """Write what a character plays as .glb, .gltf or .fbx, and give the file's full path.

    `engine` is "GODOT", "UNITY" or "UNREAL", and matters only for FBX.
    """
    anchor = arguments.an_object(anchor, "character")
    return (yield from take.export_take_job(anchor, arguments.path(path), engine=engine))


def export_clips_job(
    anchor: Object,
    path: str | os.PathLike[str],
    *,
    actions: Iterable[Action | str] | None = None,
    engine: str = "GODOT",
) -> Job[Path]:
    """Write a character with each of its clips as a named animation, and give the file's full path.

    `actions` are written instead of the clip list. The formats and engines are `export_take`'s.
    """
    character = character_of(arguments.an_object(anchor, "character"))
    chosen = None if actions is None else arguments.actions_for(character, actions)
    target = arguments.path(path)
    return (yield from clips.export_clips_job(character, target, chosen, engine=engine))


export_take = at_once(export_take_job)
export_clips = at_once(export_clips_job)
