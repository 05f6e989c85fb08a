"""Turns wanted transforms of a rig's body bones into tracks of the channels that animate it."""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...core import quat
from ...core.arrays import Bools, Floats, runs
from ...core.controls.following import ground_travel, posed_parents, with_followers
from ...core.controls.solver import ControlSolver
from ...core.rigs.bones import Bones
from ...core.rigs.same_skeleton import NEGLIGIBLE
from .. import actions, transforms
from ..channels import Track, bone_track
from ..character import Character
from .bases import channels_for
from .control_probe import has_mechanism, trial_rig
from .reading import ordered_bones, property_value

_TRAVELS = 0.1  # of the rig's size: a root bone that some action moves this far carries travel


class ControlKeyer:
    """Keys a character so that its `posed` bones go where they are wanted.

    A control rig is keyed on its controls, with each limb in the IK or FK mode that it is in now.
    `unmoved` marks the posed bones that its controls cannot turn, which follow the bone above.
    `hinges` (bones, 3) say which way IK must bend each shin and forearm, as axes of those bones,
    and `misbent` lists those that it will not.
    It holds Blender data, so it must not outlive an undo or a file load.
    """

    def __init__(
        self, character: Character, bones: Bones, posed: Bools, hinges: Floats | None = None
    ) -> None:
        armature = character.armature
        curves = [curve for each in bpy.data.actions for curve in actions.fcurves(each, armature)]
        self._keyer: _ControlRigKeyer | _PlainRigKeyer
        if has_mechanism(armature, bones, posed):
            hinges = np.zeros((len(posed), 3)) if hinges is None else hinges
            self._keyer = _ControlRigKeyer(armature, bones, posed, curves, hinges)
        else:
            self._keyer = _PlainRigKeyer(armature, bones, posed, curves)
        self.misbent: list[int] = self._keyer.misbent
        self.unmoved: Bools = self._keyer.unmoved

    def tracks(self, wanted: Floats) -> list[Track]:
        """Tracks with one value a frame, for rigid armature-space poses (frames, bones, 4, 4)."""
        return list(self._keyer.tracks(wanted))


class _PlainRigKeyer:
    def __init__(self, armature: Object, bones: Bones, posed: Bools, curves: list[FCurve]) -> None:
        self._bones, self._posed = bones, posed
        self.unmoved = np.zeros_like(posed)
        self.misbent: list[int] = []
        pose_bones = ordered_bones(armature)
        self._data = [bone.bone for bone in pose_bones]
        self._modes = [bone.rotation_mode for bone in pose_bones]
        self._connected = np.array([bone.use_connect for bone in self._data]) & (bones.parents >= 0)
        self._tolerance = NEGLIGIBLE * np.ptp(bones.rest[posed, :3, 3], axis=0).max()
        self._keyed = _disturbed(armature, curves) & bones.ancestry[posed].any(0)[:, None]
        above = posed_parents(bones.parents, posed)
        body_above = posed_parents(bones.parents_among(bones.visible | posed), posed)
        self._keyed[:, 0] |= posed & ((above < 0) | (above != body_above))
        self._keyed[:, 1] |= posed

    def tracks(self, wanted: Floats) -> Iterator[Track]:
        bones = self._bones
        poses = with_followers(bones, wanted, self._posed, self._connected)
        location, rotation, scale = channels_for(self._data, bones.parents, poses)
        moved = np.abs(location).max((0, 2)) > self._tolerance
        location[:, ~moved] = 0
        self._keyed[:, 0] = (self._keyed[:, 0] | moved) & ~self._connected
        for bone, part in np.argwhere(self._keyed):
            values = (location, rotation, scale)[part][:, bone]
            yield _track(bones.names[bone], self._modes[bone], part, values)


class _ControlRigKeyer:
    def __init__(
        self, armature: Object, bones: Bones, posed: Bools, curves: list[FCurve], hinges: Floats
    ) -> None:
        pose_bones, paths = ordered_bones(armature), list(map(actions.bone_path, bones.names))
        self._modes = [bone.rotation_mode for bone in pose_bones]
        animated = np.isin(paths, [actions.bone_part(curve.data_path) for curve in curves])
        with trial_rig(armature, bones, animated) as (rig, show):
            self._solver = solver = ControlSolver(rig, show, posed, hinges)
        self.unmoved, self.misbent = solver.unmoved, solver.misbent
        self._unlocked = np.stack([rig.can_move, rig.can_turn, rig.can_scale], axis=1)
        in_play = rig.free & ~rig.prebent & rig.influences[posed].any(0)
        self._keyed = _disturbed(armature, curves) & in_play[:, None]
        kept = set(np.flatnonzero(rig.prebent).tolist()) - solver.prebends.keys()
        self._held = _held(armature, curves, {paths[at] for at in kept})
        self._root_travels = len(solver.roots) > 0 and any(
            np.ptp(actions.read_keys(curve)[:, 1]) > _TRAVELS * solver.responses.size
            for curve in curves
            if curve.data_path == f"{paths[solver.roots[0]]}.location" and curve.keyframe_points
        )

    def tracks(self, wanted: Floats) -> Iterator[Track]:
        solver, bones = self._solver, self._solver.rig.bones
        travel = ground_travel(bones, wanted, solver.pelvis) if self._root_travels else None
        solved = solver.solve(wanted, travel)
        for part, controls in enumerate(solved):
            self._keyed[list(controls), part] = True
        for bone, part in np.argwhere(self._keyed & self._unlocked.any(2)):
            at_rest = np.tile((np.zeros(3), quat.IDENTITY, np.ones(3))[part], (len(wanted), 1))
            values = solved[part].get(bone, at_rest)
            if part == 1 and values[0, 0] < 0:
                values = -values
            track = _track(bones.names[bone], self._modes[bone], part, values)
            if track.values.shape[1] == 4:
                yield track
                continue
            for start, stop in runs(self._unlocked[bone, part]):
                yield track._replace(values=track.values[:, start:stop], first_index=start)
        for track in self._held:
            yield track._replace(values=track.values.repeat(len(wanted), 0))


def _track(bone: str, mode: str, part: int, values: Floats) -> Track:
    """Of a bone's locations (part 0), quaternions (1) or scales (2)."""
    values = transforms.from_quaternion(values, mode) if part == 1 else values
    return bone_track(bone, transforms.channels_of(mode)[part], values)


def _held(armature: Object, curves: list[FCurve], prebent: set[str]) -> list[Track]:
    """One frame, as it is now, of what other actions key and the solved keys rely on.

    That is any property, such as an IK switch, and the bones at the paths `prebent`.
    """
    tracks = {}
    for curve in curves:
        path, index = key = curve.data_path, curve.array_index
        bone, _, name = path.rpartition(".")
        is_posed = name in transforms.WIDTHS and bone not in prebent
        if key in tracks or is_posed or not path.startswith(("pose.bones", '["')):
            continue
        try:
            value = float(property_value(armature, key))
        except (ValueError, IndexError, TypeError):  # another rig's, or not a number
            continue
        tracks[key] = Track(
            path, np.array([[value]]), curve.group.name if curve.group else "", index
        )
    return list(tracks.values())


def _disturbed(armature: Object, curves: list[FCurve]) -> Bools:
    """(bones, 3): whether a location, rotation or scale is off rest now, or has one of the curves.

    A channel that an action leaves unkeyed keeps whatever value it had before.
    """
    keyed = {curve.data_path for curve in curves}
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
