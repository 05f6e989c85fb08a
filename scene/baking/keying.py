"""The channels that a take keys on each of a character's objects."""

from collections.abc import Container

import numpy as np
from bpy.types import Object

from ...core.rigs.carriers import carry, find_carriers
from ...core.rigs.rig import Channels
from ...core.shots.solver import SolvedTake
from .. import transforms
from ..channels import OBJECT_GROUP, Track, bone_track
from ..character import Character
from ..clips.builds import AnyBuild
from ..rigs.evaluation import evaluator
from ..rigs.placement import placement_of
from ..rigs.posing import shared_controls
from ..shots.animation_stack import AnimationStack

Tracks = dict[Object, list[Track]]


def tracks_of(stack: AnimationStack, solved: SolvedTake, travel: str) -> Tracks:
    """What each of the character's objects needs keyed."""
    character, build, track = stack.character, stack.build, solved.track
    channels = build.library.layout.unpack(track.poses, len(build.rig.controls))
    if travel == "ROOT_BONE":
        channels = _travelling(character, build, solved, channels)
    tracks = {
        owner: bone_tracks(owner, build, channels)
        for owner in (character.armature, *character.parts)
    }
    anchor = character.anchor
    # An anchor that stays put needs keys too, where an NLA strip under the take would move it.
    if travel == "OBJECT" or stack.strips_move(anchor, *solved.timing[:2]):
        placement = placement_of(character, build.rig, build.binding)
        rows = np.arange(len(track.seconds)) * (travel == "OBJECT")
        root, height = track.root.pick(rows), track.height[rows]
        rotation = transforms.from_quaternion(placement.quaternion(root), anchor.rotation_mode)
        moves = [
            Track("location", placement.location(root, height), OBJECT_GROUP),
            Track(transforms.rotation_channel(anchor.rotation_mode), rotation, OBJECT_GROUP),
        ]
        tracks[anchor] = moves + tracks.get(anchor, [])
    return tracks


def _travelling(
    character: Character, build: AnyBuild, solved: SolvedTake, channels: Channels
) -> Channels:
    """The channels with the root's travel on the topmost bones, for an anchor that stays put."""
    rig, binding, track = build.rig, build.binding, solved.track
    root, height = solved.start
    move = (
        np.linalg.inv(root.matrix(height) @ rig.home) @ track.root.matrix(track.height) @ rig.home
    )
    with evaluator(character.armature, rig, binding) as evaluate:
        carriers = find_carriers(
            rig, evaluate, channels.pick(slice(1)), np.ones(len(rig.controls), bool)
        )
        return carry(
            rig, channels, carriers, evaluate(channels, rig.controls[carriers.controls]), move
        )


def bone_tracks(
    armature: Object, build: AnyBuild, channels: Channels, also: Container[str] = ()
) -> list[Track]:
    """The channels that the clips key, those that have left their defaults, and `also` these."""
    binding, tracks = build.binding, []
    for control, slot in zip(*shared_controls(armature, build.rig), strict=True):
        bone, path = armature.pose.bones[int(slot)], binding.paths[control]
        for part, name in enumerate(transforms.channels_of(bone.rotation_mode)):
            values = channels[part][:, control].astype(float)
            needed = binding.keyed[control, part] or f"{path}.{name}" in also
            # Another take may leave its travel on a topmost bone, so each take sets those.
            needed |= part < 2 and not (bone.parent or bone.constraints)
            if needed or binding.differs(control, part, values):
                values = (
                    transforms.from_quaternion(values, bone.rotation_mode) if part == 1 else values
                )
                tracks.append(bone_track(bone.name, name, values))
    for at, (path, index) in enumerate(binding.properties):
        bone = build.rig.properties[at][0]
        name = build.rig.names[bone] if bone >= 0 else ""
        if not name or name in armature.pose.bones:
            tracks.append(Track(path, channels.properties[:, [at]], name, index))
    return tracks
