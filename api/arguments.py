"""Checks on what callers pass in."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ..core.arrays import Floats
from ..core.errors import MotionMatchingError, checked_number
from ..core.rigs.names import parse_tags
from ..scene import actions
from ..scene.character import Character
from ..scene.settings import METHODS, TRAVELS
from ..scene.shots.options import TakeOptions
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


def choice(value: str, name: str, items: Sequence[Sequence[str]]) -> str:
    known = [item[0] for item in items]
    if value not in known:
        raise MotionMatchingError(f"The {name} is {value!r}. Give one of {', '.join(known)}.")
    return value


def an_action(value: Action | str) -> Action:
    action = bpy.data.actions.get(value) if isinstance(value, str) else value
    try:
        if isinstance(action, Action) and action.name:
            return action
    except ReferenceError:
        raise MotionMatchingError("The action was deleted. Give another.") from None
    raise MotionMatchingError(
        f"{value!r} is not an action in this file. Give an action or its name."
    )


def an_object(value: Object, name: str, kind: str | None = None) -> Object:
    try:
        if isinstance(value, Object) and value.type == (kind or value.type):
            return value
    except ReferenceError:
        raise MotionMatchingError(f"The {name} was deleted. Give another object.") from None
    given = f'"{value.name}"' if isinstance(value, Object) else repr(value)
    wanted = f"a {kind.lower()} object" if kind else "an object"
    raise MotionMatchingError(f"The {name} {given} is not {wanted}. Give {wanted}.")


def a_scene(value: Scene | None) -> Scene:
    scene = bpy.context.scene if value is None else value
    try:
        if isinstance(scene, Scene) and scene.name:
            return scene
    except ReferenceError:
        raise MotionMatchingError("The scene was deleted. Give another.") from None
    raise MotionMatchingError(f"{value!r} is not a scene. Give a scene, or None for the open one.")


def several(values: Any, name: str) -> list[Any]:
    """A list, of which a lone name or action is the only item."""
    if isinstance(values, str | Action):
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


def take_options(
    character: Character, frame_start: int | None, frame_end: int | None, **others: Any
) -> TakeOptions:
    """A bake's keyword arguments, checked. The range starts with the scene's unless it is given."""
    options = TakeOptions(
        frame_start=frame(
            character.scene.frame_start if frame_start is None else frame_start, "first frame"
        ),
        frame_end=None if frame_end is None else frame(frame_end, "last frame"),
        **others,
    )
    choice(options.travel, "travel", TRAVELS)
    choice(options.method, "method", METHODS)
    options.check()
    tolerance = (
        None if options.tolerance is None else checked_number(options.tolerance, "tolerance")
    )
    return replace(options, foot_lock=bool(options.foot_lock), tolerance=tolerance)
