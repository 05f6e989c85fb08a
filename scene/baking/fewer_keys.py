"""Reduce Keys: drops keys from a take's tracks while every bone stays within a distance."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints, length
from ...core.jobs import Job, Progress
from ...core.rigs.rig import Evaluate, transform
from ...core.shots.solver import SolvedTake
from ...core.takes.key_reduction import Channel, reduce_keys
from .. import actions, transforms
from ..channels import ChannelReader, Track
from ..character import Character
from ..clips.builds import AnyBuild, MatchingBuild
from ..curves import Key
from ..rigs.evaluation import evaluator
from ..rigs.placement import armature_matrices
from .keying import Tracks

_PLANTED_TOLERANCE = 5e-4  # leg lengths: the most that dropping keys may move a planted foot
_FRAMES_AT_ONCE = 64
# Radians that a bone turns, at most, when a channel's values change by one.
_TURN_PER_VALUE = {"rotation_quaternion": 2.0, "rotation_axis_angle": np.pi}


class _Column(NamedTuple):
    """A curve whose frames are the indices of its values."""

    values: Floats

    def sample(self, frames: Floats) -> Floats:
        return self.values[frames]


def _played(
    character: Character,
    build: AnyBuild,
    evaluate: Evaluate,
    curves: dict[Key, _Column],
    rows: Ints,
) -> Floats:
    """Bone heads and tails in the world, as Blender would play these curves."""
    rig, binding, anchor = build.rig, build.binding, character.anchor
    reader = ChannelReader(curves, transforms.channel_values(anchor) | binding.defaults, "The take")
    posed = evaluate(binding.sample(reader, rows), np.arange(len(rig.names)))
    world = armature_matrices(
        character,
        {
            character.armature: binding.object_values,
            anchor: reader.object_values(anchor.rotation_mode, rows),
        },
    )
    return rig.ends(world[:, None] @ posed)


def _reducible(build: AnyBuild, track: Track) -> Channel:
    """A track with the joints that it moves, and about how far it moves them."""
    rig, bone_path, name = build.rig, actions.bone_part(track.path), track.path.rpartition(".")[2]
    joints: Bools = np.ones(len(rig.names), bool)
    reach, values = rig.size, track.values.astype(float)
    if bone_path in build.binding.paths and name in transforms.WIDTHS:
        bone = rig.controls[build.binding.paths.index(bone_path)]
        joints, ends = rig.influences[:, bone], transform(rig.home, rig.ends(rig.rest))
        reach = float(length(ends[:, joints] - ends[0, bone]).max())
    if name == "location":
        return Channel(
            values, float(np.linalg.norm(rig.home[:3, :3], 2)) if bone_path else 1, joints
        )
    return Channel(values, reach * _TURN_PER_VALUE.get(name, 1), joints)


def with_fewer_keys(
    character: Character, build: AnyBuild, solved: SolvedTake, tracks: Tracks, tolerance: float
) -> Job[Tracks]:
    """The tracks with only the keys that keep every bone's head and tail within `tolerance`.

    That is in scene units and holds on every frame. Planted feet are kept much nearer.
    """
    count = len(solved.timing.seconds)
    owners = dict.fromkeys((character.anchor, character.armature))
    measured = [track for owner in owners for track in tracks.get(owner, ())]
    channels = [_reducible(build, track) for track in measured]

    allowed = np.full((count, len(build.rig.names)), tolerance)
    if isinstance(build, MatchingBuild):
        tight = min(tolerance, _PLANTED_TOLERANCE * build.body.leg_length)
        for leg, planted in zip(build.body.legs, solved.planted.T, strict=True):
            allowed[np.ix_(planted, [leg.ankle, leg.toe])] = tight

    with evaluator(character.armature, build.rig, build.binding) as evaluate:

        def play(values: list[Floats], share: float) -> Job[Floats]:
            curves = {
                (track.path, index): _Column(column)
                for track, table in zip(measured, values, strict=True)
                for index, column in enumerate(table.T, track.first_index)
            }
            rows, parts = np.arange(len(values[0])), []
            for some in np.split(rows, rows[_FRAMES_AT_ONCE::_FRAMES_AT_ONCE]):
                yield Progress(share, "Reducing keys")
                parts.append(_played(character, build, evaluate, curves, some))
            return np.concatenate(parts, 1)

        def measure(values: list[Floats], frames: Ints, share: float) -> Job[Floats]:
            return length((yield from play(values, share)) - exact[:, frames]).max(0)

        exact = yield from play([channel.values for channel in channels], 0)
        kept = yield from reduce_keys(channels, allowed, measure)

    keys = {
        (track.path, track.first_index): np.flatnonzero(row)
        for track, row in zip(measured, kept, strict=True)
    }
    return {
        owner: [track._replace(keys=keys.get((track.path, track.first_index))) for track in owned]
        for owner, owned in tracks.items()
    }
