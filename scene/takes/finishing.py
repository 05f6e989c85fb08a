"""Last touches to a bake: fewer keys, footstep markers and an NLA strip."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.arrays import Bools, Floats, Ints, length, runs
from ...core.jobs import Job, Progress
from ...core.rigs.rig import Channels, Evaluate, Rig, transform
from ...core.takes.crossfade import crossfade
from ...core.takes.reduction import Channel, reduce_keys
from .. import actions, transforms
from ..character import Character
from ..clips.built import Built
from ..clips.evaluation import evaluator
from ..clips.rig_reading import armature_world
from .baking import Shot
from .keying import Track

Tracks = dict[Object, list[Track]]
Columns = dict[tuple[str, int], Floats]  # by data path and index, one value a frame

_PLANTED_TOLERANCE = 5e-4  # leg lengths: the most that dropping keys may move a planted foot
_SHORTEST_SWING = 0.12  # seconds off the ground that make a step
_TAKE_TRACK = "Motion Matching Take"
_FRAMES_AT_ONCE = 64
# Radians that a bone turns, at most, when a channel's values change by one.
_TURN_PER_VALUE = {"rotation_quaternion": 2.0, "rotation_axis_angle": np.pi}


def _contacts(shot: Shot) -> Bools:
    """Whether each ankle and toe (frames, legs, 2) is planted."""
    database, contacts, played = shot.built.database, shot.performance.contacts, shot.take.frames
    if database and not contacts.shape[1]:  # a live take with free feet records none
        fade = crossfade(database, played.clip, played.time, played.rate, played.cut)
        ticks = np.searchsorted(shot.take.seconds, shot.timing.seconds - 1e-6)
        contacts = fade.blend(database.gait.contacts).take(ticks, 0, mode="clip")
    return contacts > 0.5


def _ends(rig: Rig, matrices: Floats) -> Floats:
    """The heads and tails (2, ..., bones, 3) of posed bones."""
    heads = matrices[..., :3, 3]
    return np.stack([heads, heads + matrices[..., :3, 1] * rig.lengths[:, None]])


@dataclass(frozen=True)
class _Player:
    """Plays tracks as Blender would, without writing them."""

    character: Character
    built: Built
    evaluate: Evaluate

    def ends(self, columns: Columns, count: int) -> Floats:
        def read(path: str, default: Floats) -> Floats:
            own = [columns.get((path, at), value) for at, value in enumerate(default)]
            return np.stack([np.broadcast_to(each, count) for each in own], -1).astype(float)

        rig, binding, anchor = self.built.rig, self.built.binding, self.character.anchor
        controls = []
        for path, mode in zip(binding.paths, binding.modes, strict=True):
            paths = [f"{path}.{name}" for name in transforms.channels_of(mode)]
            location, rotation, scale = (read(own, binding.defaults[own]) for own in paths)
            controls.append((location, transforms.to_quaternion(rotation, mode), scale))
        properties = np.tile(binding.property_defaults, (count, 1))
        for at, key in enumerate(binding.properties):
            properties[:, at] = columns.get(key, properties[:, at])
        location, rotation, scale = (np.stack(own, 1) for own in zip(*controls, strict=True))
        posed = self.evaluate(
            Channels(location, rotation, scale, properties), np.arange(len(rig.names))
        )
        names = transforms.channels_of(anchor.rotation_mode)
        moved = [read(name, np.array(getattr(anchor, name))) for name in names]
        world: Floats = transforms.parent_frame(anchor) @ transforms.object_basis(anchor, moved)
        if anchor != self.character.armature:
            home = armature_world(self.character, binding.object_values)
            world = world @ np.linalg.solve(transforms.world_matrix(anchor), home)
        return _ends(rig, world[:, None] @ posed)


def _channel(built: Built, path: str, tracks: list[Track]) -> Channel:
    rig, owner, name = built.rig, actions.bone_part(path), path.rpartition(".")[2]
    values = np.stack([track.values for track in tracks], -1).astype(float)
    joints: Bools = np.ones(len(rig.names), bool)
    reach = rig.size
    if owner in built.binding.paths and name in transforms.WIDTHS:
        bone = rig.controls[built.binding.paths.index(owner)]
        joints, ends = rig.influences[:, bone], transform(rig.home, _ends(rig, rig.rest))
        reach = float(length(ends[:, joints] - ends[0, bone]).max())
    if name == "location":
        return Channel(values, float(np.linalg.norm(rig.home[:3, :3], 2)) if owner else 1, joints)
    return Channel(values, reach * _TURN_PER_VALUE.get(name, 1), joints)


def reduced(character: Character, shot: Shot, tracks: Tracks, tolerance: float) -> Job[Tracks]:
    """The tracks with only the keys needed to keep every bone's head and tail within
    `tolerance` scene units of where they are, on every frame, and planted feet much nearer."""
    built, count = shot.built, len(shot.timing.seconds)
    by_path: dict[str, list[Track]] = defaultdict(list)
    for owner in dict.fromkeys((character.anchor, character.armature)):
        for track in tracks.get(owner, ()):
            by_path[track.path].append(track)
    channels = [_channel(built, path, own) for path, own in by_path.items()]
    keys = [(track.path, track.index) for own in by_path.values() for track in own]
    allowed = np.full((count, len(built.rig.names)), tolerance)
    if built.database and built.body:
        tight = min(tolerance, _PLANTED_TOLERANCE * built.body.leg_length)
        for leg, planted in zip(built.body.legs, _contacts(shot).any(-1).T, strict=True):
            allowed[np.ix_(planted, [leg.ankle, leg.toe])] = tight

    with evaluator(character.armature, built.rig, built.binding) as evaluate:
        player = _Player(character, built, evaluate)

        def play(values: list[Floats], share: float) -> Job[Floats]:
            table, parts = np.concatenate(values, 1), []
            for rows in np.split(table, range(_FRAMES_AT_ONCE, len(table), _FRAMES_AT_ONCE)):
                yield Progress(share, "Reducing keys")
                parts.append(player.ends(dict(zip(keys, rows.T, strict=True)), len(rows)))
            return np.concatenate(parts, 1)

        def measure(values: list[Floats], frames: Ints, share: float) -> Job[Floats]:
            return length((yield from play(values, share)) - exact[:, frames]).max(0)

        exact = yield from play([channel.values for channel in channels], 0)
        kept = yield from reduce_keys(channels, allowed, measure)
    chosen = dict(zip(by_path, map(np.flatnonzero, kept), strict=True))
    return {
        owner: [track._replace(keys=chosen.get(track.path)) for track in own]
        for owner, own in tracks.items()
    }


def add_footsteps(action: Action, shot: Shot) -> None:
    """Put a pose marker, named as the foot's bone, on each frame on which a foot lands."""
    built, timing = shot.built, shot.timing
    if not (built.database and built.body):
        return
    steps = [
        (landed, built.rig.names[leg.ankle])
        for leg, planted in zip(built.body.legs, _contacts(shot).any(-1).T, strict=True)
        for lifted, landed in runs(~planted)
        if landed < len(planted) and (not lifted or landed - lifted >= _SHORTEST_SWING * timing.fps)
    ]
    for frame, foot in sorted(steps):
        action.pose_markers.new(foot).frame = timing.frame_start + int(frame)


def push_to_nla(owner: Object, action: Action) -> None:
    """Play an action from a new NLA track, and leave the active action free for a layer on top.

    The track goes just above an earlier take's, which is muted, so that layers stay on top.
    """
    actions.assign(owner, action)
    animation: Any = owner.animation_data
    earlier = [each for each in animation.nla_tracks if each.name.startswith(_TAKE_TRACK)]
    below = earlier[-1:] or animation.nla_tracks[-1:]
    track = animation.nla_tracks.new(prev=below[0] if below else None)
    strip = track.strips.new(action.name, round(action.frame_range[0]), action)
    if actions.HAS_SLOTS:
        strip.action_slot = animation.action_slot
    track.name, strip.blend_type, strip.extrapolation = _TAKE_TRACK, "REPLACE", "HOLD"
    for each in earlier:
        each.mute = True
    animation.action, animation.use_nla = None, True
