"""Finds what moves a character besides its take, to name it in a warning."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.arrays import Ints
from .. import transforms
from ..character import Character, lineage
from ..shots.animation_stack import AnimationStack

_POLISH = 0.5  # leg lengths by which a layer may move a joint on purpose


def carriers(character: Character) -> list[Object]:
    """The armature, and the objects above it up to the anchor."""
    above = lineage(character.armature)
    return above[: above.index(character.anchor) + 1]


def may_be_moved(stack: AnimationStack) -> bool:
    """Whether a character has constraints or drivers that could act on a few frames only."""
    objects = carriers(stack.character)
    constrained = stack.build.binding.local_fixes or any(each.constraints for each in objects)
    return bool(constrained or _driver_cause(stack, objects))


def cause_of_gap(stack: AnimationStack, bones: Ints, gap: float, *, adrift: bool) -> str:
    """Why some bones are `gap` from their plan, and the remedy. Nothing, if that is meant.

    A character is `adrift` on a moving parent that its goal does not share.
    """
    character, build = stack.character, stack.build
    armature, objects = character.armature, carriers(character)
    if armature.data.pose_position == "REST":
        return f'"{armature.name}" is in Rest Position. Choose Pose Position'
    if cause := _constraint_cause(stack, objects, bones) or _driver_cause(stack, objects):
        return cause
    if adrift and (parent := character.anchor.parent):
        return f'its parent "{parent.name}" moves. Clear that, or give the goal the same'
    keyed = _keyed_paths(stack)
    for owner, path in keyed:
        if path == "scale" or path.startswith("delta_"):
            return f'the {path.replace("_", " ")} of "{owner.name}" is keyed. Remove those keys'
    for layer in (source for owner in character.objects for source in stack.layers(owner)):
        if any(stack.moves(path) for path, _ in layer.curves):
            cause = f'the layer "{layer.action.name}" moves it. Mute that if it is not meant'
            return "" if gap < _POLISH * build.size else cause
    for _, path in keyed:
        if stack.is_rig_input(path):
            return f"the keys on {path} switch the rig. Remove them if that is not meant"
    scales = np.linalg.svd(build.rig.home[:3, :3], compute_uv=False)
    if scales[0] > 1.01 * scales[-1]:
        return f'"{armature.name}" is scaled unevenly. Apply its scale'
    return "keys, drivers or constraints that no clip has also move the legs"


def _keyed_paths(stack: AnimationStack) -> list[tuple[Object, str]]:
    """The channels that the user has keyed beside a take."""
    return [
        (owner, path)
        for owner in stack.sources
        for path, _ in stack.kept_curves(owner, -np.inf, np.inf)
    ]


def _constraint_cause(stack: AnimationStack, objects: Sequence[Object], bones: Ints) -> str:
    """A constraint on one of the objects, or a local fix that reaches one of the bones."""
    rig, fixes = stack.build.rig, stack.build.binding.local_fixes
    found: list[Any] = [(owner, each) for owner in objects for each in owner.constraints]
    for name in compress(rig.names, rig.influences[bones].any(0)):
        bone = stack.character.armature.pose.bones[name]
        found += [(bone, each) for each in bone.constraints if (name, each.name) in fixes]
    sources = [source for played in stack.sources.values() for source in played]
    keyed = {path for source in sources for path, _ in source.curves}
    for holder, constraint in found:
        fades = f"{constraint.path_from_id()}.influence" in keyed
        if not constraint.mute and (constraint.influence or fades):
            remedy = "Mute it if that is not meant"
            return f'the constraint "{constraint.name}" on "{holder.name}" also moves it. {remedy}'
    return ""


def _driver_cause(stack: AnimationStack, objects: Sequence[Object]) -> str:
    for owner in objects:
        for driver in owner.animation_data.drivers if owner.animation_data else ():
            path = driver.data_path
            moves = path.removeprefix("delta_") in transforms.WIDTHS or stack.moves(path)
            if moves and not driver.mute:
                return f'a driver sets {path} of "{owner.name}". Remove it'
    return ""
