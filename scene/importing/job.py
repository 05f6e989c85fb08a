"""The steps of an import: read every file, keep one character, write the clips for it."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.arrays import Floats, Ints
from ...core.errors import MotionMatchingError, checked_number, listed
from ...core.jobs import Job, Progress, part
from ...core.rigs.matrices import POINTING_UP
from ...core.rigs.same_skeleton import RestPose, transfer
from .. import actions
from ..character import character_of, frame_rate
from ..retargeting.job import retarget_clips
from . import transaction, writing
from .files import clip_files, refusal
from .foreign import foreign_sources, is_a_body
from .imported_file import ImportedFile
from .loading import load, needs_bones
from .naming import clip_name
from .new_character import make_character
from .pairing import have_other_proportions, pair_bones
from .reading import main_armature, read_file
from .units import Unit, choose_unit
from .up_axis import USUAL, rest_turn, up_axes, upright_turn

READING_SHARE = 0.8  # of the job's progress


@dataclass(frozen=True)
class ImportResult:
    armature: Object
    actions: tuple[Action, ...]
    unit: float  # metres per file unit; where files differ, that of the first with a clip
    notes: tuple[str, ...]


@dataclass(eq=False)
class _File:
    source: ImportedFile  # in scene units
    names: list[str]  # of its clips
    unit: Unit
    armature_id: int
    made: set[int]  # the session ids of all that its import added
    turn: Floats  # (4, 4) what stood its rest pose upright


Notes = dict[str, list[str]]  # a sentence with a gap for file names, and those names


def import_clips(
    paths: Sequence[str | os.PathLike[str]],
    armature: Object | None = None,
    *,
    unit: float | None = None,
) -> Job[ImportResult]:
    """Import files, or folders of them, as the clips of a new or an existing armature."""
    if unit is not None:
        unit = checked_number(unit, "unit", positive=True)
    if armature is not None and getattr(armature, "type", None) != "ARMATURE":
        name = getattr(armature, "name", armature)
        raise MotionMatchingError(f'"{name}" is not an armature. Choose one to receive the clips.')
    files = clip_files(paths)
    changes = transaction.ImportTransaction()
    try:
        existing = armature.session_uid if armature else None
        return (yield from _import(changes, files, existing, unit))
    except BaseException:
        changes.roll_back()
        raise


def _import(
    changes: transaction.ImportTransaction,
    paths: list[Path],
    existing: int | None,
    unit: float | None,
) -> Job[ImportResult]:
    notes: Notes = defaultdict(list)
    files: list[_File] = []
    kept: _File | None = None
    # Among mixed formats, a given unit is meant for the files that state none.
    unitless = [path for path in paths if path.suffix.lower() == ".bvh"] or paths
    for index, path in enumerate(sorted(paths, key=needs_bones)):
        yield Progress(READING_SHARE * index / len(paths), f"Reading {path.name}")
        bones = kept.source.skeleton.names if kept else ()
        if existing is not None:
            bones = tuple(_armature(existing).pose.bones.keys())
        file = _read(changes, path, unit if path in unitless else None, bones, notes)
        files.append(file)
        spare: _File | None = file
        if existing is None and (kept is None or _is_likelier_character(file.source, kept.source)):
            kept, spare = file, kept
        if spare:
            transaction.remove(spare.made)
    files.sort(key=lambda file: paths.index(file.source.path))
    _stand_upright([file for file in files if not file.source.skeleton.authored_axes], notes)

    animated = [file for file in files if file.source.clips]
    if not animated and not (kept and kept.source.skinned):
        raise refusal(
            paths[0], "holds no motion longer than one frame", "Choose a file with a clip."
        )
    for file in files:
        if not file.source.clips and not (file is kept and file.source.skinned):
            notes["Skipped {}: no motion longer than one frame."].append(file.source.path.name)

    armature_id = kept.armature_id if kept else existing
    assert armature_id is not None
    if kept:
        factor = kept.unit.factor / bpy.context.scene.unit_settings.scale_length
        bare = not kept.source.skeleton.authored_axes
        transform = np.diag([factor, factor, factor, 1]) @ kept.turn
        make_character(_armature(armature_id), kept.made, transform, apply=bare)
    made = yield from part(_write(changes, animated, armature_id, kept, notes), READING_SHARE, 1)

    armature = _armature(armature_id)
    clips = tuple(transaction.find({action})[0] for action in made)
    if kept and clips:
        actions.assign(armature, clips[0])  # a file's rest pose is often no standing pose
    changes.finish(armature)
    texts = tuple(sentence.format(listed(names)) for sentence, names in notes.items())
    return ImportResult(armature, clips, (animated or files)[0].unit.metres, texts)


def _armature(session_id: int) -> Any:
    found = transaction.find({session_id})
    if not found:
        raise MotionMatchingError("The armature was removed during the import. Import again.")
    if not found[0].pose or not found[0].pose.bones:
        raise MotionMatchingError(f'Armature "{found[0].name}" has no bones. Choose another.')
    return found[0]


def _is_likelier_character(file: ImportedFile, than: ImportedFile) -> bool:
    """A skin wins. Of two bodies with skins, one that brings no motion was given for its looks."""
    if file.skinned and than.skinned and not pair_bones(file.skeleton, than.skeleton):
        return than.moves and not file.moves
    return (file.skinned, len(file.skeleton.names)) > (than.skinned, len(than.skeleton.names))


def _read(
    changes: transaction.ImportTransaction,
    path: Path,
    given_unit: float | None,
    bones: Sequence[str],
    notes: Notes,
) -> _File:
    with changes.importing() as made:
        loaded = load(path, bones)
    data = transaction.find(made)
    objects = [item for item in data if isinstance(item, Object)]
    armature = main_armature(path, objects)
    if sum(item.type == "ARMATURE" for item in objects) > 1:
        notes["Took only the skeleton with the most bones from {}."].append(path.name)
    source = read_file(path, armature, data, loaded)
    for note in loaded.notes:
        notes[note].append(path.name)
    names = [clip_name(clip.title, armature.name) or path.stem for clip in source.clips]
    unit = choose_unit(source, given_unit)
    notes[f"Read {{}} in {unit.describe()}."].append(path.name)
    # Their names must be free for the next file's actions, which are told apart by name.
    bpy.data.batch_remove([item for item in data if isinstance(item, Action)])
    source = source.scaled(unit.factor / bpy.context.scene.unit_settings.scale_length)
    turn = np.eye(4)
    if loaded.y_up:
        source, turn = source.turned(POINTING_UP, POINTING_UP), POINTING_UP
    return _File(source, names, unit, armature.session_uid, made, turn)


def _stand_upright(files: list[_File], notes: Notes) -> None:
    """Turn files that state no axes, and were read with Y up."""
    for file, axis in zip(files, up_axes([file.source for file in files]), strict=True):
        if axis != USUAL:
            notes[f"Read {{}} with {axis} up."].append(file.source.path.name)
            file.turn = rest_turn(file.source.skeleton, axis)
            file.source = file.source.turned(upright_turn(axis), file.turn)


def _write(
    changes: transaction.ImportTransaction,
    files: list[_File],
    armature_id: int,
    kept: _File | None,
    notes: Notes,
) -> Job[list[int]]:
    """Write every clip, and give the actions' session ids in the files' order."""
    uses = Counter(name for file in files for name in file.names)
    for file in files:
        # A name that several one-clip files share says no more than "Take 001".
        if len(file.names) == 1 < uses[file.names[0]]:
            file.names = [file.source.path.stem]
    authored_axes = not kept or kept.source.skeleton.authored_axes
    target = writing.read_target(_armature(armature_id), authored_axes, imported=bool(kept))
    foreign = [file for file in files if _is_foreign(file.source, target.skeleton)]
    alike = [file for file in files if file not in foreign]
    share, whole = len(alike) / max(len(files), 1), bool(foreign or not kept)
    made = yield from part(_copy(changes, alike, armature_id, target, whole, notes), 0, share)
    made |= yield from part(_retarget(changes, foreign, armature_id, notes), share, 1)
    return [action for file in files for action in made[file.source.path]]


def _is_foreign(file: ImportedFile, target: RestPose) -> bool:
    """Whether a file has another skeleton, or is a body of another build with the same one."""
    if not (paired := pair_bones(file.skeleton, target)):
        return True
    return have_other_proportions(file.skeleton, target, paired[0]) and is_a_body(file)


def _copy(
    changes: transaction.ImportTransaction,
    files: list[_File],
    armature_id: int,
    target: writing.Target,
    every_channel: bool,
    notes: Notes,
) -> Job[dict[Path, list[int]]]:
    """Write the clips of files that have the target's skeleton.

    A channel that one action leaves unkeyed keeps the value of the action before it. So all clips
    key the same channels, and `every_channel` is for an armature that may have other actions.
    """
    armature, skeleton = _armature(armature_id), target.skeleton
    driven = np.zeros(len(skeleton.names), bool)
    clips = []
    for file in files:
        source = file.source
        pairs, resting = cast(tuple[Ints, list[str]], pair_bones(source.skeleton, skeleton))
        driven |= skeleton.descendants[:, pairs >= 0].any(1)
        if resting:
            bones = _escaped(listed(resting))
            notes[f"Bones {bones} are not in {{}}, and stay at rest."].append(source.path.name)
        for name, read in zip(file.names, source.clips, strict=True):
            poses, factor = transfer(source.skeleton, read.poses, skeleton, pairs)
            clips.append((source.path, writing.to_clip(name, read.times, poses, armature, target)))
        if factor != 1:
            notes[f"Scaled {{}} by {factor:.3g} to fit the armature."].append(source.path.name)

    moved = resized = driven
    if not every_channel:
        moved, resized = writing.moving_channels([clip for _, clip in clips], target)
    keyed, rate = (moved & ~skeleton.connected, driven, resized), _frame_rate()
    made = defaultdict(list)
    for index, (path, clip) in enumerate(clips):
        yield Progress(index / len(clips), f"Writing {clip.name}")
        with changes.adding():
            action = writing.write_clip(clip, _armature(armature_id), target, keyed, rate)
        made[path].append(action.session_uid)
    return made


def _retarget(
    changes: transaction.ImportTransaction, files: list[_File], armature_id: int, notes: Notes
) -> Job[dict[Path, list[int]]]:
    made = defaultdict(list)
    sources = foreign_sources([(file.source, file.names) for file in files], _frame_rate())
    for index, source in enumerate(sources):
        job = retarget_clips(source, character_of(_armature(armature_id)))
        try:
            with changes.adding():
                result = yield from part(job, index / len(sources), (index + 1) / len(sources))
        except MotionMatchingError as error:
            raise _not_retargeted(source.subject, _armature(armature_id), error) from None
        for clip, action in zip(source.clips, result.actions, strict=True):
            made[Path(clip.origin.place)].append(action.session_uid)
        for note in result.notes:
            notes[_escaped(note)] = []
    if files:
        notes["Retargeted {} from another skeleton."] = [file.source.path.name for file in files]
    return made


def _not_retargeted(file: str, armature: Object, error: Exception) -> MotionMatchingError:
    text = f'{file} has a different skeleton from "{armature.name}", and cannot be retargeted. '
    text += str(error)
    if str(error).startswith(file) and "Body Parts" in text:
        text += " For that, import the file on its own, and then use Take Clips From."
    return MotionMatchingError(text)


def _escaped(text: str) -> str:
    """Text that can be part of a sentence in `Notes`."""
    return text.replace("{", "{{").replace("}", "}}")


def _frame_rate() -> float:
    scene: Any = bpy.context.scene
    return frame_rate(scene)
