"""Correcting a character's feet."""

from collections.abc import Sequence
from typing import Any

from bpy.types import Object

from ...core.errors import MotionMatchingError
from ...core.jobs import Job
from ...scene import revisions
from ...scene.character import character_of
from ...scene.settings import settings_of
from ..clips import DatabaseInfo, build_database_job


def selected_feet(anchor: Object) -> list[str]:
    """The names of the selected bones, if they could be feet."""
    armature: Any = character_of(anchor).armature
    if armature.mode == "EDIT":
        raise MotionMatchingError("Leave Edit Mode, and select the foot bones in Pose Mode.")
    # Blender 5 keeps the selection on the pose bone.
    bones = [
        bone
        for bone in armature.pose.bones
        if (bone if hasattr(bone, "select") else bone.bone).select
    ]
    if not bones:
        raise MotionMatchingError("No bone is selected. Select the foot bones in Pose Mode.")
    for bone in bones:
        if above := next((each for each in bone.parent_recursive if each in bones), None):
            raise MotionMatchingError(
                f'"{bone.name}" hangs from "{above.name}". Select one bone for each foot.'
            )
    return [bone.name for bone in bones]


def choose_feet(anchor: Object, bones: Sequence[str]) -> Job[DatabaseInfo]:
    """Set the feet and build the database. If that fails or is cancelled, the old ones stay."""
    before = [foot.bone for foot in settings_of(anchor).feet]
    _list_feet(anchor, bones)
    try:
        return (yield from build_database_job(anchor))
    except BaseException:
        _list_feet(anchor, before)
        raise


def _list_feet(anchor: Object, bones: Sequence[str]) -> None:
    settings = settings_of(anchor)
    settings.feet.clear()
    for name in bones:
        settings.feet.add().bone = name
    revisions.touch_library(settings)
