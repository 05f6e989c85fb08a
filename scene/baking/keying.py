"""Writes a shot into new actions."""

from collections.abc import Container

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.jobs import Job, Progress
from ...core.rigs.carriers import carry, find_carriers
from ...core.rigs.rig import Channels
from .. import actions, stored_take, transforms
from ..channels import OBJECT_GROUP, Track, bone_track, write_track
from ..character import Character, assigned_action
from ..clips.builds import Built
from ..rigs.binding import remember_home
from ..rigs.evaluation import evaluator
from ..rigs.placement import placement_of, put, send_armature_home
from ..rigs.posing import shared_controls
from ..shots import goal_sources
from ..shots.reading import Shot

Tracks = dict[Object, list[Track]]


def tracks_of(character: Character, shot: Shot, travel: str) -> dict[Object, list[Track]]:
    """What each of the character's objects needs keyed."""
    built, performance = shot.built, shot.performance
    channels = built.library.layout.unpack(performance.poses, len(built.rig.controls))
    if travel == "ROOT_BONE":
        channels = _travelling(character, shot, channels)
    tracks = {
        own: bone_tracks(own, built, channels) for own in (character.armature, *character.parts)
    }
    if travel == "OBJECT":
        anchor, placement = character.anchor, placement_of(character, built.rig, built.binding)
        rotation = transforms.from_quaternion(
            placement.quaternion(performance.root), anchor.rotation_mode
        )
        moves = [
            Track(
                "location", placement.location(performance.root, performance.height), OBJECT_GROUP
            ),
            Track(transforms.rotation_channel(anchor.rotation_mode), rotation, OBJECT_GROUP),
        ]
        tracks[anchor] = moves + tracks.get(anchor, [])
    return tracks


def _travelling(character: Character, shot: Shot, channels: Channels) -> Channels:
    """The channels with the root's travel on the topmost bones, for an anchor that stays put."""
    rig, binding, performance = shot.built.rig, shot.built.binding, shot.performance
    root, height = shot.stand
    move = (
        np.linalg.inv(root.matrix(height) @ rig.home)
        @ performance.root.matrix(performance.height)
        @ rig.home
    )
    with evaluator(character.armature, rig, binding) as evaluate:
        carriers = find_carriers(
            rig, evaluate, channels.pick(slice(1)), np.ones(len(rig.controls), bool)
        )
        return carry(
            rig, channels, carriers, evaluate(channels, rig.controls[carriers.controls]), move
        )


def bone_tracks(
    armature: Object, built: Built, channels: Channels, also: Container[str] = ()
) -> list[Track]:
    """The channels that the clips key, those that have left their defaults, and `also` these."""
    binding, tracks = built.binding, []
    for control, slot in zip(*shared_controls(armature, built.rig), strict=True):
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
        bone = built.rig.properties[at][0]
        name = built.rig.names[bone] if bone >= 0 else ""
        if not name or name in armature.pose.bones:
            tracks.append(Track(path, channels.properties[:, [at]], name, index))
    return tracks


def write_actions(
    character: Character, shot: Shot, tracks: dict[Object, list[Track]], name: str
) -> Job[dict[Object, Action]]:
    """New, unassigned actions, with the take stored in each."""
    frames = np.arange(shot.timing.frame_start, shot.timing.frame_end + 1)
    written: dict[Object, Action] = {}
    try:
        for owner, own in tracks.items():
            written[owner] = action = actions.new_action(f"{owner.name} {name}", owner)
            stored_take.mark_as_take(action)
            for count, track in enumerate(own):
                if count % 32 == 0:
                    yield Progress(count / len(own), "Writing keys")
                write_track(action, owner, track, frames)
            if owner in (character.anchor, character.armature):
                stored_take.store(action, shot.take, shot.report)
            action.use_frame_range, action.frame_start, action.frame_end = (
                True,
                frames[0],
                frames[-1],
            )
        for curve in goal_sources.setting_curves(character.anchor):
            anchor = character.anchor
            if anchor not in written:
                written[anchor] = actions.new_action(f"{anchor.name} {name}", anchor)
                stored_take.mark_as_take(written[anchor])
            actions.copy_curve(curve, written[anchor], anchor)
    except BaseException:
        bpy.data.batch_remove(list(written.values()))
        raise
    return written


def assign_actions(
    character: Character,
    shot: Shot,
    written: dict[Object, Action],
    tracks: dict[Object, list[Track]],
) -> None:
    """Make new actions the character's, playing at full strength over any NLA tracks."""
    built = shot.built
    remember_home(
        character.armature, built.binding, {track.path for track in tracks[character.armature]}
    )
    send_armature_home(character, built.binding)
    put(character, built.rig, built.binding, *shot.stand)
    if character.anchor not in written and stored_take.is_take(assigned_action(character.anchor)):
        actions.assign(character.anchor, None)
    for owner, action in written.items():
        actions.assign(owner, action)
        animation = owner.animation_data
        animation.action_influence, animation.action_blend_type = 1.0, "REPLACE"
        animation.action_extrapolation = "HOLD"
        for track in animation.nla_tracks:
            if track.is_solo:
                track.is_solo = False
