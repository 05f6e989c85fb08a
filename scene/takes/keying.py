"""Writes a shot into new actions."""

from collections.abc import Container
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.arrays import Floats, Ints
from ...core.jobs import Job, Progress
from ...core.rigs.carriers import carry, find_carriers
from ...core.rigs.rig import Channels
from .. import actions, stored_take, transforms
from ..character import Character, own_action
from ..clips.built import Built
from ..clips.evaluation import evaluator
from ..clips.rig_reading import remember_home
from ..posing import placement_of, put, send_armature_home, shared_controls
from ..routes import goal_sources
from .baking import Shot

_STILL = 1e-6  # a channel that varies less than this gets one key
OBJECT_GROUP = "Object Transforms"


class Track(NamedTuple):
    """One F-curve to be, with a value for each frame."""

    path: str
    index: int  # type: ignore[assignment]
    values: Floats
    group: str
    keys: Ints | None = None  # which of the values to key; None is all


def channel_tracks(path: str, values: Floats, group: str) -> list[Track]:
    return [Track(path, index, values[:, index], group) for index in range(values.shape[1])]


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
        moves = channel_tracks(
            "location",
            placement.location(performance.root, performance.height),
            OBJECT_GROUP,
        )
        moves += channel_tracks(
            transforms.rotation_channel(anchor.rotation_mode), rotation, OBJECT_GROUP
        )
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
                tracks += channel_tracks(f"{path}.{name}", values, bone.name)
    for at, (path, index) in enumerate(binding.properties):
        bone = built.rig.properties[at][0]
        name = built.rig.names[bone] if bone >= 0 else ""
        if not name or name in armature.pose.bones:
            tracks.append(Track(path, index, channels.properties[:, at], name))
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
            for count, (path, index, values, group, kept) in enumerate(own):
                if count % 100 == 0:
                    yield Progress(count / len(own), "Writing keys")
                keys: Ints | slice = slice(None) if kept is None else kept
                keys = keys if np.ptp(values) > _STILL * max(1, abs(values[0])) else slice(1)
                actions.write_curve(action, owner, path, index, frames[keys], values[keys], group)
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


def keep_home(character: Character, built: Built, moved: set[str]) -> None:
    """Before channels at these paths change for good: remember those that no clip keys."""
    binding, armature = built.binding, character.armature
    unkeyed = {
        f"{path}.{name}"
        for path, mode, keyed in zip(binding.paths, binding.modes, binding.keyed, strict=True)
        for name, is_keyed in zip(transforms.channels_of(mode), keyed, strict=True)
        if not is_keyed
    }
    values = {path: binding.defaults[path] for path in unkeyed & moved}
    if binding.object_keyed:
        values |= dict(
            zip(transforms.channels_of(armature.rotation_mode), binding.object_values, strict=True)
        )
    remember_home(armature, values)


def assign_actions(
    character: Character,
    shot: Shot,
    written: dict[Object, Action],
    tracks: dict[Object, list[Track]],
) -> None:
    """Make new actions the character's, playing at full strength over any NLA tracks."""
    built = shot.built
    keep_home(character, built, {track.path for track in tracks[character.armature]})
    send_armature_home(character, built.binding)
    put(character, built.rig, built.binding, *shot.stand)
    if character.anchor not in written and stored_take.is_take(own_action(character.anchor)):
        actions.assign(character.anchor, None)
    for owner, action in written.items():
        actions.assign(owner, action)
        animation = owner.animation_data
        animation.action_influence, animation.action_blend_type = 1.0, "REPLACE"
        animation.action_extrapolation = "HOLD"
        for track in animation.nla_tracks:
            if track.is_solo:
                track.is_solo = False
