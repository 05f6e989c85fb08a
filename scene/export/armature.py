"""The temporary armature that is written in the rig's place: no constraints, only keys."""

from collections.abc import Sequence
from contextlib import ExitStack

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.arrays import Floats
from ...core.conversion.game_skeleton import GameSkeleton, bone_channels
from .. import actions
from ..channels import bone_track, set_frame_range, write_track
from ..rigs.editing import add_bones
from ..scratch import free_name, temporary
from ..transforms import channels_of
from .formats import Animation, Convention, animation_name

# Unreal takes an armature of any other name for a second root bone.
_NAME = "Armature"
_SHORTEST_BONE = 1e-3  # metres; Blender deletes much shorter ones


def add_armature(
    cleanup: ExitStack,
    scene: Scene,
    skeleton: GameSkeleton,
    animations: Sequence[Animation],
    convention: Convention,
    scale: float,
) -> tuple[Object, list[str]]:
    """The armature, with an NLA track for each animation, and its bones' names.

    `scale` takes the skeleton to scene units.
    """
    data = temporary(cleanup, bpy.data.armatures.new(_NAME))
    name = free_name(cleanup, bpy.data.objects, _NAME)
    armature = temporary(cleanup, bpy.data.objects.new(name, data))
    scene.collection.objects.link(armature)
    armature.matrix_world = Matrix(convention.armature_axes.tolist())
    to_armature = np.linalg.inv(convention.armature_axes) @ np.diag([scale, scale, scale, 1])

    rest = skeleton.rest.copy()
    rest[0] = convention.root_axes
    rest = to_armature @ rest
    rest[:, :3, :3] /= scale
    lengths = np.maximum(skeleton.lengths * scale, _SHORTEST_BONE / convention.metres_per_unit)
    gaps = _gaps(skeleton.parents, rest, convention.joint_gap / convention.metres_per_unit)
    rest[:, :3, 3] += gaps
    names = add_bones(armature, skeleton.names, skeleton.parents, rest, lengths)

    # Blender rounds a bone to a head, a tail and a roll, so the keys start from what it kept.
    rest = np.array([data.bones[name].matrix_local for name in names])
    # An FBX file takes its default pose from the current frame, on which no strip plays.
    scene.frame_set(-1)
    tracks = armature.animation_data_create().nla_tracks
    for animation in animations:
        posed = to_armature @ skeleton.deformation[animation.frames] @ np.linalg.inv(to_armature)
        channels = bone_channels(skeleton.parents, rest, posed @ rest)
        action = temporary(cleanup, actions.new_action("Export", armature))
        frames = np.arange(len(posed))
        for attribute, values in zip(channels_of("QUATERNION"), channels, strict=True):
            for bone, name in enumerate(names):
                write_track(action, armature, bone_track(name, attribute, values[:, bone]), frames)
        set_frame_range(action, 0, frames[-1])
        track = tracks.new()
        strip = track.strips.new(action.name, 0, action)
        # glTF names an animation after its action or, before Blender 4.4, its track.
        track.name, strip.extrapolation = action.name, "NOTHING"
        strip.name = animation_name(animation.name, convention, loops=animation.loops)
    return armature, names


def _gaps(parents: list[int], rest: Floats, gap: float) -> Floats:
    """Shifts (bones, 3) that put each bone a gap to the side of where its parent points."""
    shifts = np.zeros((len(parents), 3))
    for bone, parent in enumerate(parents[1:], 1):
        shifts[bone] = shifts[parent] + gap * rest[parent, :3, 0]
    return shifts
