"""Turns wanted transforms of a rig's body bones into tracks of the channels that animate it."""

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Bools, Floats
from ...core.controls.following import posed_parents, with_followers
from ...core.rigs.bones import Bones
from ...core.rigs.retarget import NEGLIGIBLE
from .. import actions, transforms
from ..channels import Track, bone_track
from ..character import Character
from .bases import channels_for
from .reading import ordered_bones


class ControlKeyer:
    """Keys a character so that its `posed` bones go where they are wanted.

    It holds Blender data, so it must not outlive an undo or a file load.
    """

    def __init__(self, character: Character, bones: Bones, posed: Bools) -> None:
        self._bones, self._posed = bones, posed
        pose_bones = ordered_bones(character.armature)
        self._data = [bone.bone for bone in pose_bones]
        self._modes = [bone.rotation_mode for bone in pose_bones]
        self._connected = np.array([bone.use_connect for bone in self._data]) & (bones.parents >= 0)
        self._tolerance = NEGLIGIBLE * np.ptp(bones.rest[posed, :3, 3], axis=0).max()
        self._keyed = _disturbed(character.armature) & bones.ancestry[posed].any(0)[:, None]
        above = posed_parents(bones.parents, posed)
        body_above = posed_parents(bones.parents_among(bones.visible | posed), posed)
        self._keyed[:, 0] |= posed & ((above < 0) | (above != body_above))
        self._keyed[:, 1] |= posed

    def tracks(self, wanted: Floats) -> list[Track]:
        """Tracks with one value a frame, for rigid armature-space poses (frames, bones, 4, 4)."""
        bones = self._bones
        poses = with_followers(bones, wanted, self._posed, self._connected)
        location, rotation, scale = channels_for(self._data, bones.parents, poses)
        moved = np.abs(location).max((0, 2)) > self._tolerance
        location[:, ~moved] = 0
        self._keyed[:, 0] = (self._keyed[:, 0] | moved) & ~self._connected
        tracks = []
        for bone, part in np.argwhere(self._keyed):
            mode, values = self._modes[bone], (location, rotation, scale)[part][:, bone]
            values = transforms.from_quaternion(values, mode) if part == 1 else values
            tracks.append(bone_track(bones.names[bone], transforms.channels_of(mode)[part], values))
        return tracks


def _disturbed(armature: Object) -> Bools:
    """(bones, 3): whether a location, rotation or scale is off rest now, or in any action.

    A channel that an action leaves unkeyed keeps whatever value it had before.
    """
    keyed = {
        curve.data_path
        for action in bpy.data.actions
        for curve in actions.fcurves(action, armature)
    }
    return np.array(
        [
            [
                f"{actions.bone_path(bone.name)}.{name}" in keyed
                or tuple(getattr(bone, name)) != transforms.at_rest(name)
                for name in transforms.channels_of(bone.rotation_mode)
            ]
            for bone in ordered_bones(armature)
        ]
    )
