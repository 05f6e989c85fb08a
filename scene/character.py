"""Finds the armatures and clips of the character that an anchor stands for."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
from bpy.types import ID, Action, Object, Scene

from ..core.arrays import Floats
from ..core.errors import MotionMatchingError
from . import actions, evaluated, transforms
from .settings import FORMAT, settings_of
from .stored_take import is_generated

_FITS = 0.7  # of an action's bones that a rig must have


@dataclass(frozen=True)
class Character:
    """Holds Blender data, so it must not outlive an undo or a file load."""

    anchor: Object
    armature: Object  # the one whose clips drive the rest
    parts: tuple[Object, ...]  # other armatures that share its bones
    frame: float | None = None  # on which its parent, path and ground are read, once that is known

    @property
    def settings(self) -> Any:
        return settings_of(self.anchor)

    @cached_property
    def objects(self) -> tuple[Object, ...]:
        return tuple(dict.fromkeys((self.anchor, self.armature, *self.parts)))

    @cached_property
    def _parent_then(self) -> Floats | None:
        anchor = self.anchor
        if self.frame is None or not anchor.parent or evaluated.is_still(anchor.parent):
            return None
        return evaluated.parent_frame(anchor, self.scene, self.frame)

    @property
    def parent_frame(self) -> Floats:
        """The world matrix that the anchor's own channels are relative to."""
        then = self._parent_then
        return transforms.parent_frame(self.anchor) if then is None else then

    @property
    def scene(self) -> Scene:
        scenes, current = self.anchor.users_scene, bpy.context.scene
        return current if current and (current in scenes or not scenes) else scenes[0]


def check_registered() -> None:
    if not hasattr(Object, "motion_matching"):
        raise MotionMatchingError("The add-on is not enabled. Call motion_matching.register().")


def checked_settings(anchor: Object) -> Any:
    """An object's settings, whether or not it could play just now."""
    try:
        name = anchor.name if isinstance(anchor, Object) else None
    except ReferenceError:
        raise MotionMatchingError("The character was deleted. Choose another armature.") from None
    if name is None:
        raise MotionMatchingError(f"{anchor!r} is not an object. Give an armature or its parent.")
    check_registered()
    stored = settings_of(anchor).format
    if stored > FORMAT:
        raise MotionMatchingError(
            f'"{name}" was set up in format {stored}, and this version reads format {FORMAT}. '
            "Update the Motion Matching extension."
        )
    return settings_of(anchor)


def check_linked(owner: Object) -> None:
    """Refuse an object that stands in for linked data which Blender could not find."""
    override = owner.override_library
    for data in (owner, owner.data, override and override.reference):
        if data and data.is_missing and data.library:
            raise MotionMatchingError(
                f'"{owner.name}" needs "{data.name}" from the linked file '
                f'"{data.library.filepath}", and it is missing. Restore or relocate that file.'
            )


def armatures_of(anchor: Object) -> list[Object]:
    return [owner for owner in (anchor, *anchor.children_recursive) if owner.type == "ARMATURE"]


def character_of(anchor: Object, *, read_only: bool = False) -> Character:
    """A linked character is refused unless it is `read_only`."""
    checked_settings(anchor)
    name, rigs = anchor.name, armatures_of(anchor)
    for owner in (anchor, *rigs):
        check_linked(owner)
    if not rigs:
        raise MotionMatchingError(f'"{name}" has no armature. Choose an armature or its parent.')
    if anchor.library and not read_only:
        raise MotionMatchingError(f'"{name}" is linked and cannot move. Make a library override.')
    armature = rigs[0] if rigs[0] == anchor else max(rigs, key=_importance)
    if armature.mode == "EDIT":
        raise MotionMatchingError(f'"{armature.name}" is in Edit Mode. Leave Edit Mode first.')
    # A pose follows its bones only at the next update.
    if any(len(rig.pose.bones if rig.pose else ()) != len(rig.data.bones) for rig in rigs):
        bpy.context.view_layer.update()
    if not armature.pose or not armature.pose.bones:
        raise MotionMatchingError(f'"{armature.name}" has no bones. Choose another armature.')
    bones = set(armature.data.bones.keys())
    parts = [
        rig
        for rig in rigs
        if rig != armature
        and rig.pose
        and not rig.library
        and rig.parent_type != "BONE"
        and len(bones.intersection(rig.data.bones.keys())) > len(rig.data.bones) / 2
    ]
    return Character(anchor, armature, tuple(parts))


def _importance(rig: Object) -> tuple[bool, int, bool]:
    animated = bool(rig.animation_data and rig.animation_data.action)
    return bool(settings_of(rig).clips), len(rig.data.bones), animated


def stamp(character: Character) -> None:
    """Record the format of settings that are now in use."""
    if character.settings.format != FORMAT:
        character.settings.format = FORMAT


def assigned_action(owner: Object) -> Action | None:
    """The user's action on an object, even while live play or a preview has displaced it."""
    settings = settings_of(owner)
    if settings.suspended_state:
        return settings.suspended_action
    return actions.active_action(owner)


def fitting_actions(armature: Object) -> list[Action]:
    """The file's actions that animate this armature's bones, takes aside."""
    paths = {actions.bone_path(name) for name in armature.data.bones.keys()}  # noqa: SIM118
    found = []
    for action in bpy.data.actions:
        if is_generated(action):
            continue
        keyed = {
            actions.bone_part(curve.data_path) for curve in actions.fcurves(action, armature)
        } - {""}
        if keyed and len(keyed & paths) >= _FITS * len(keyed):
            found.append(action)
    return found


def listed_clips(character: Character) -> list[tuple[Action, Any]]:
    """The clip list's actions with their settings; if it is empty, the actions that fit."""
    entries = character.settings.clips or settings_of(character.armature).clips
    clips = {clip.action: clip for clip in entries if clip.action}
    return list(clips.items()) or [(action, None) for action in fitting_actions(character.armature)]


def clip_settings(character: Character, action: Action) -> Any:
    """An action's entry in the clip list, added if it has none."""
    clips = character.settings.clips
    clip = next((clip for clip in clips if clip.action == action), None)
    if clip is None:
        stamp(character)
        clip = clips.add()
        clip.action, clip.name = action, action.name
    return clip


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def chosen_feet(character: Character) -> tuple[str, ...]:
    """The foot bones that the user has named. With none, the feet are detected."""
    return tuple(foot.bone for foot in character.settings.feet if foot.bone)


def find_object(uid: int) -> Object | None:
    """The object with a session_uid. Unlike a reference, that stays valid through an undo."""
    return next((owner for owner in bpy.data.objects if owner.session_uid == uid), None)


def lineage(owner: Object | None) -> list[Object]:
    """An object and its ancestors, the nearest first."""
    return [owner, *lineage(owner.parent)] if owner else []


def find_objects(uids: Container[int]) -> list[Object]:
    return [owner for owner in bpy.data.objects if owner.session_uid in uids]


def exists(data: ID) -> bool:
    """Whether a reference still points at data in the file."""
    try:
        return bool(data.name)
    except ReferenceError:
        return False
