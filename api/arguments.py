"""Checks on what callers pass in."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Collection, Object, Scene

from ..core.arrays import Floats
from ..core.errors import MotionMatchingError, checked_number
from ..core.rigs.names import parse_tags
from ..scene import actions
from ..scene.character import Character, exists
from ..scene.settings import METHODS, TRAVELS
from ..scene.shots.options import TakeOptions, default_start
from ..scene.transforms import WIDTHS

_LARGEST = 1e9  # scene units: beyond any scene, and safe to square in float32


def vector(value: Any, name: str) -> Floats:
    """Two or three finite numbers, as three."""
    try:
        numbers = np.array(value, float)
    except (TypeError, ValueError):
        numbers = np.zeros(0)
    if numbers.shape not in ((2,), (3,)) or not (np.abs(numbers) < _LARGEST).all():
        raise MotionMatchingError(
            f"The {name} is {value!r}. Give three finite numbers below a billion."
        )
    return np.append(numbers, 0.0)[:3]


def frame(value: Any, name: str) -> int:
    number = float(value) if isinstance(value, int | float | np.number) else np.nan
    if not abs(number) < 1e6 or number % 1:
        raise MotionMatchingError(f"The {name} is {value!r}. Give a whole frame number.")
    return int(number)


def frame_range(start: Any, end: Any) -> tuple[int, int]:
    return frame(start, "first frame"), frame(end, "last frame")


def path(value: Any) -> Path:
    """A file's or folder's absolute path. "//" starts from the open .blend, and "~" from home."""
    try:
        text = os.fsdecode(os.fsencode(value))
    except (TypeError, UnicodeError):
        text = ""
    if not text or "\0" in text:
        raise MotionMatchingError(f"{value!r} is not a path. Give a file or a folder.")
    if not os.path.exists(text):  # A network path can start with "//" too.
        text = os.path.expanduser(bpy.path.abspath(text))
    return Path(text).absolute()


def choice(value: str, name: str, items: Sequence[Sequence[str]]) -> str:
    known = [item[0] for item in items]
    if value not in known:
        raise MotionMatchingError(f"The {name} is {value!r}. Give one of {', '.join(known)}.")
    return value


def _is_a(kind: Any, value: Any, name: str, other: str = "another") -> bool:
    """Whether a value is a kind of Blender data. Such data that was deleted is refused."""
    if isinstance(value, kind) and not exists(value):
        raise MotionMatchingError(f"The {name} was deleted. Give {other}.")
    return isinstance(value, kind)


def an_action(value: Action | str) -> Action:
    action: Any = bpy.data.actions.get(value) if isinstance(value, str) else value
    if _is_a(Action, action, "action"):
        return action
    raise MotionMatchingError(
        f"{value!r} is not an action in this file. Give an action or its name."
    )


def an_object(value: Object, name: str, kind: str | None = None) -> Object:
    if _is_a(Object, value, name, "another object") and value.type == (kind or value.type):
        return value
    given = f'"{value.name}"' if isinstance(value, Object) else repr(value)
    wanted = f"a {kind.lower()} object" if kind else "an object"
    raise MotionMatchingError(f"The {name} {given} is not {wanted}. Give {wanted}.")


def a_collection(value: Collection, name: str) -> Collection:
    given = f'"{value.name}"' if _is_a(Object, value, name) else repr(value)
    if not _is_a(Collection, value, name, "another collection"):
        raise MotionMatchingError(f"The {name} {given} is not a collection. Give a collection.")
    if value.is_embedded_data:
        raise MotionMatchingError(
            f"The {name} cannot be the scene's own collection. Put the set in one inside it."
        )
    return value


def a_scene(value: Scene | None) -> Scene:
    scene: Any = bpy.context.scene if value is None else value
    if _is_a(Scene, scene, "scene"):
        return scene
    raise MotionMatchingError(f"{value!r} is not a scene. Give a scene, or None for the open one.")


def several(values: Any, name: str) -> list[Any]:
    """A list, of which a lone name, path, action or object is the only item."""
    if isinstance(values, str | bytes | os.PathLike | Action | Object):
        return [values]
    try:
        return list(values)
    except TypeError:
        raise MotionMatchingError(f"The {name} are {values!r}. Give a list.") from None


def bone(character: Character, name: str, role: str) -> str:
    if not isinstance(name, str) or name not in character.armature.data.bones:
        raise MotionMatchingError(
            f'"{character.armature.name}" has no bone "{name}". Choose another {role}.'
        )
    return name


def bones(character: Character, names: Any, role: str, plural: str) -> list[str]:
    """Bone names, each given once. None is no bones."""
    chosen = several(() if names is None else names, plural)
    for name in chosen:
        if chosen.count(bone(character, name, role)) > 1:
            raise MotionMatchingError(f'The {role} "{name}" is given twice. Name each {role} once.')
    return chosen


def tag_text(tags: str | Iterable[str]) -> str:
    words = several(tags, "tags")
    if not all(isinstance(word, str) for word in words):
        raise MotionMatchingError(f"The tags are {tags!r}. Give words.")
    return " ".join(sorted(parse_tags(" ".join(words))))


def check_fit(character: Character, action: Action) -> None:
    """An action must animate this armature: its bones, or failing that the object itself."""
    armature = character.armature
    paths = {curve.data_path for curve in actions.fcurves(action, armature)}
    keyed = {actions.bone_part(path) for path in paths} - {""}
    bones = {actions.bone_path(bone.name) for bone in armature.data.bones}
    if not (keyed & bones or (paths & WIDTHS.keys() and not keyed)):
        raise MotionMatchingError(
            f'"{action.name}" animates no bone of "{armature.name}". Choose another action.'
        )


def actions_for(character: Character, values: Any, name: str = "actions") -> list[Action]:
    """One or several actions or their names, all of which animate the character."""
    chosen = [an_action(value) for value in several(values, name)]
    for action in chosen:
        check_fit(character, action)
    return chosen


def take_options(
    character: Character, frame_start: int | None, frame_end: int | None, **others: Any
) -> TakeOptions:
    """A bake's keyword arguments, checked. The range has a default start unless it is given."""
    start = default_start(character) if frame_start is None else frame_start
    start = frame(start, "first frame")
    end = None if frame_end is None else frame(frame_end, "last frame")
    options = TakeOptions(frame_start=start, frame_end=end, **others)
    choice(options.travel, "travel", TRAVELS)
    choice(options.method, "method", METHODS)
    options.check()
    if options.tolerance is not None:
        options = replace(options, tolerance=checked_number(options.tolerance, "tolerance"))
    return replace(options, foot_lock=bool(options.foot_lock))
