"""Opens a command's input as a scene with characters, and saves its output."""

import os
import re
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import bpy
from bpy.types import Action, Object

from .. import api
from ..api.internal import (
    EXPORT_SUFFIXES,
    character_of,
    clip_files,
    clip_list,
    is_driven,
    settings_of,
)
from ..api.internal.characters import likely_characters, play_action
from ..core.errors import MotionMatchingError, listed
from ..core.jobs import Job, Progress, Result
from ..core.output_file import check_writable, whole_file
from .parser import FRAME_RATE

_UNSAFE_IN_NAMES = re.compile(r'[\\/:*?"<>|\x00-\x1f]')


@dataclass(frozen=True)
class Opened:
    anchors: list[Object]
    notes: list[str]  # on how the files were read
    warnings: list[str]


def is_blend(path: Path) -> bool:
    return path.suffix.lower() == ".blend"


def check_output(output: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, what could not or must not be written."""
    if not is_blend(output) and output.suffix.lower() not in EXPORT_SUFFIXES:
        suffixes = ", ".join((".blend", *EXPORT_SUFFIXES))
        raise MotionMatchingError(f'Cannot write "{output}". End its name in one of {suffixes}.')
    if not check_writable(output).exists():
        return
    for given in inputs:
        for path in clip_files([given]) if given.is_dir() else [given]:
            if path.exists() and path.samefile(output):
                raise MotionMatchingError(f'"{output}" is also an input. Choose another output.')


def new_scene(frame_rate: float = FRAME_RATE) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    render = bpy.context.scene.render
    render.fps = round(frame_rate)
    render.fps_base = render.fps / frame_rate


def open_input(options: Namespace) -> Job[Opened]:
    """A .blend's characters, or a new one; any clip files become its clips."""
    blends = [path for path in options.files if is_blend(path)]
    clips = [path for path in options.files if not is_blend(path)]
    anchors, notes, warnings = [], [], []
    if blends:
        yield Progress(0, f"Opening {blends[0].name}")
        warnings += _open_blend(blends, options)
        anchors = _characters(blends[0], options.character)
    elif options.character:
        raise MotionMatchingError("--character chooses from a .blend. Give one, or leave it out.")
    else:
        new_scene(options.fps or FRAME_RATE)
    if clips:
        owner = the_only(anchors, "Clip files") if anchors else None
        imported = yield from api.import_clips_job(clips, owner, unit=options.unit)
        anchors, notes = anchors or [imported.armature], list(imported.notes)
    warnings += keep_only(anchors, options.only, delete=not blends)
    return Opened(anchors, notes, warnings)


def the_only(anchors: Sequence[Object], what: str) -> Object:
    if len(anchors) > 1:
        names = listed([anchor.name for anchor in anchors])
        raise MotionMatchingError(
            f"{what} can serve only one character. Choose from {names} with --character."
        )
    return anchors[0]


def _open_blend(paths: list[Path], options: Namespace) -> list[str]:
    path = paths[0]
    if len(paths) > 1:
        raise MotionMatchingError(f"{len(paths)} .blend files were given. Give one at a time.")
    if not path.is_file():
        raise MotionMatchingError(f'File "{path}" does not exist. Check the path.')
    try:
        bpy.ops.wm.open_mainfile(filepath=os.path.abspath(path), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        reason = str(error).strip().splitlines()[0].removeprefix("Error: ").rstrip(".")
        raise MotionMatchingError(
            f'Blender {bpy.app.version_string} cannot open "{path}": {reason}. Save it again.'
        ) from None
    render = bpy.context.scene.render
    if options.fps and round(options.fps, 2) != round(render.fps / render.fps_base, 2):
        raise MotionMatchingError(f'"{path}" has a frame rate of its own. Leave out --fps.')
    if "output" in options:
        check_output(options.output, _libraries())
    warnings = _missing_links()
    if bpy.app.autoexec_fail:
        warnings.append(f"Scripts in the file were not run: {bpy.app.autoexec_fail_message}.")
    return warnings


def _libraries() -> list[Path]:
    return [Path(bpy.path.abspath(library.filepath)) for library in bpy.data.libraries]


def _missing_links() -> list[str]:
    return [
        f'The linked file "{each}" is missing.' for each in _libraries() if not os.path.exists(each)
    ]


def naming_missing_links(job: Job[Result]) -> Job[Result]:
    """A missing file's rig, clips or path show only as absent, so a refusal names that file."""
    try:
        return (yield from job)
    except MotionMatchingError as error:
        if "linked file" in str(error):
            raise
        raise MotionMatchingError(" ".join([*_missing_links(), str(error)])) from None


def _characters(path: Path, names: Sequence[str]) -> list[Object]:
    """The named objects, or those that are set up, or failing that the likely armatures."""
    objects = bpy.context.scene.objects
    found = [each for each in objects if settings_of(each).format or has_goal(each)]
    below = {child for each in found for child in each.children_recursive}
    found = [each for each in found if each not in below or has_goal(each)]
    found = found or likely_characters(list(objects))
    if not found:
        raise MotionMatchingError(f'The scene in "{path}" has no armature. Choose another file.')
    for name in names:
        if name not in objects:
            choices = listed([each.name for each in found])
            raise MotionMatchingError(f'"{path}" has no object "{name}". Choose from {choices}.')
    return [objects[name] for name in dict.fromkeys(names)] or found


def has_goal(anchor: Object) -> bool:
    return not is_driven(settings_of(anchor))


def keep_only(anchors: list[Object], patterns: list[str], *, delete: bool) -> list[str]:
    """Leave out the clips that match no pattern. Gives warnings."""

    def matches(name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in patterns)

    names: list[str] = []
    for anchor in anchors if patterns else ():
        clips = [action.name for action in clip_list.clip_actions(anchor, omitted=True)]
        if not any(map(matches, clips)):
            raise MotionMatchingError(
                f"No clip matches --only {' or '.join(patterns)}. The clips are {listed(clips)}."
            )
        clip_list.keep_only_clips(anchor, lambda action: matches(action.name), delete=delete)
        names += clips
    unused = [each for each in patterns if not any(fnmatchcase(name, each) for name in names)]
    return [f"No clip matches --only {pattern}." for pattern in unused]


def save(anchors: Sequence[Object], options: Namespace) -> Job[Path]:
    """Write the whole file as a .blend, or one character's take in another format."""
    path = Path(os.path.abspath(options.output))
    if not is_blend(path):
        anchor, engine = the_only(anchors, f"A {path.suffix} file"), options.engine.upper()
        yield from api.export_take_job(anchor, path, engine=engine)
        return path
    yield Progress(0, f"Writing {path.name}")
    with whole_file(path) as partial:
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(partial), copy=True, compress=True)
        except RuntimeError as error:
            raise OSError(str(error).strip().removeprefix("Error: ")) from None
    return path


def clip_outputs(clips: Sequence[Action], options: Namespace) -> list[Path]:
    """A file for each clip, named by `{clip}` in the output's name."""
    output = Path(os.path.abspath(options.output))
    names = [_UNSAFE_IN_NAMES.sub("_", clip.name) for clip in clips]
    paths = [output.with_name(output.name.replace("{clip}", name)) for name in names]
    if len({path.name.casefold() for path in paths}) < len(paths):
        raise MotionMatchingError(
            f"A {output.suffix} file holds one clip, and {len(clips)} clips need names of their "
            "own. Put {clip} in the output's name, choose clips with --only, or write a .blend."
        )
    for path in paths:
        check_output(path, options.files)
    return paths


def export_clips(
    anchor: Object, converted: dict[Action, Action], paths: list[Path], engine: str
) -> Job[None]:
    """Write each converted action under its source's name. No file appears until all are ready."""
    armature = character_of(anchor).armature
    with ExitStack() as pending:
        for index, (source, path) in enumerate(zip(converted, paths, strict=True)):
            yield Progress(index / len(paths), f"Writing {path.name}")
            name, source.name = source.name, "Source"
            converted[source].name = name
            play_action(anchor, converted[source])
            partial = pending.enter_context(whole_file(path))
            api.export_take(armature, partial, engine=engine.upper())
