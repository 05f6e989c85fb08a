"""A joined take's channels, which equal the surrounding animation's on each seam.

That animation may keep its travel anywhere. The object and the root bones glide from where it
leaves them to where the take wants them, while the body stays exactly where the take has it.
"""

from functools import partial

import numpy as np
from bpy.types import Object

from ...core import quat
from ...core.arrays import Floats, length
from ...core.ends import Ends
from ...core.ground import GroundTransform, Place
from ...core.planning.seams import meet, meet_rotations
from ...core.rigs.rig import Channels
from ...core.rigs.root_transfer import carried, find_roots, transfer_travel
from ...core.shots.solver import SolvedTake
from ...core.takes.report import Timing
from .. import transforms
from ..channels import OBJECT_GROUP, Track, is_constant
from ..rigs.evaluation import evaluator
from ..rigs.placement import armature_matrices, placement_of
from ..shots.surroundings import Surroundings
from .keying import Tracks, bone_tracks

_GLIDE = 1.0  # seconds that a glide takes at least
_GLIDE_PER_LEG = 0.6  # more seconds for each leg length
_LAST_FADE = 0.4  # seconds, for what the library's poses cannot hold
_STILL = 1e-6  # of a channel


def joined_tracks(around: Surroundings, solved: SolvedTake, place: Place, travel: str) -> Tracks:
    """What each object needs keyed. `place` is where an anchor that does not travel stands."""
    character, build, track = around.character, around.build, solved.track
    rig, binding, anchor, armature = build.rig, build.binding, character.anchor, character.armature
    count, timing = len(track.seconds), solved.timing
    standing = (
        GroundTransform(*(np.full(count, value) for value in place.root)),
        np.full(count, place.height),
    )
    travelling = track.root, track.height

    root, height = travelling if travel == "OBJECT" else standing
    placement = placement_of(character, rig, binding)
    values = {
        anchor: _object_glide(
            around, timing, anchor, placement.location(root, height), placement.quaternion(root)
        )
    }
    if armature != anchor:
        location, rotation, _ = (np.tile(home, (count, 1)) for home in binding.object_values)
        rotation = transforms.to_quaternion(rotation, armature.rotation_mode)
        values[armature] = _object_glide(around, timing, armature, location, rotation)

    root, height = standing if travel == "IN_PLACE" else travelling
    move = np.linalg.solve(armature_matrices(character, values), root.matrix(height) @ rig.home)
    channels = build.library.layout.unpack(track.poses, len(rig.controls))
    existing, roots = around.outwards(2).map(around.channels), find_roots(rig, build.body)
    with evaluator(armature, rig, binding) as evaluate:
        root_poses = Channels(*map(np.array, carried(rig, evaluate, channels, roots, move)))
        to_legs = float(np.linalg.norm(rig.home[:3, :3], 2)) / build.body.leg_length
        for control in np.flatnonzero(roots):
            parts = _of_control(control, root_poses)
            ends = existing.map(partial(_of_control, control))
            for part, glided in zip(parts, _glided(parts, ends, to_legs, timing.fps), strict=True):
                part[:] = glided
        channels = transfer_travel(rig, evaluate, channels, roots, root_poses, move)
    channels = _exact_on_seams(channels, existing, _LAST_FADE * timing.fps)

    tracks = {
        owner: bone_tracks(
            owner, build, channels, {path for path, _ in around.animations[owner].curves}
        )
        for owner in (armature, *character.parts)
    }
    for owner, moves in values.items():
        tracks[owner] = _object_tracks(around, owner, moves) + tracks.get(owner, [])
    return tracks


def _of_control(control: int, channels: Channels) -> list[Floats]:
    return [part[:, control] for part in channels[:3]]


def _glided(
    values: list[Floats], ends: Ends[list[Floats]], to_legs: float, fps: float
) -> list[Floats]:
    """Locations, quaternions and scales, bent to meet others at the seams.

    `to_legs` is the leg lengths in a unit of location.
    """
    location, rotation, scale = values
    for inwards, other in ends.sides():
        gap = float(length(other[0][0] - location[inwards][0])) * to_legs
        span = fps * (_GLIDE + _GLIDE_PER_LEG * gap)
        location = meet(location[inwards], Ends(other[0]), span)[inwards]
        rotation = meet_rotations(rotation[inwards], Ends(other[1]), span)[inwards]
        scale = meet(scale[inwards], Ends(other[2]), span)[inwards]
    return [location, rotation, scale]


def _object_glide(
    around: Surroundings, timing: Timing, owner: Object, location: Floats, rotation: Floats
) -> list[Floats]:
    """An object's three channels, in its own rotation mode. Its scale stays as it was animated."""
    mode = owner.rotation_mode

    def existing(frames: Floats) -> list[Floats]:
        values = around.object_values(owner, frames)
        return [values[0], transforms.to_quaternion(values[1], mode), values[2]]

    scale = around.object_values(owner, np.arange(timing.frame_start, timing.frame_end + 1.0))[2]
    to_legs = (
        float(np.linalg.norm(transforms.parent_frame(owner)[:3, :3], 2))
        / around.build.body.leg_length
    )
    glided = _glided(
        [location, rotation, scale], around.outwards(2).map(existing), to_legs, timing.fps
    )
    return [glided[0], transforms.from_quaternion(glided[1], mode), scale]


def _object_tracks(around: Surroundings, owner: Object, values: list[Floats]) -> list[Track]:
    names = transforms.channels_of(owner.rotation_mode)[:2]
    keyed = {path for path, _ in around.animations[owner].curves}
    moves = not all(map(is_constant, values))
    if not (owner == around.character.anchor or keyed.intersection(names) or moves):
        return []
    pairs = zip(names, values, strict=False)
    return [Track(name, channel, OBJECT_GROUP) for name, channel in pairs]


def _exact_on_seams(channels: Channels, others: Ends[Channels], span: float) -> Channels:
    """The channels with whatever still differs on a seam faded out."""
    parts = list(channels._replace(rotation=quat.continuous(channels.rotation)))
    for inwards, other in others.sides():
        other = other._replace(rotation=quat.nearest(other.rotation, parts[1][inwards][0]))
        for at, (on_seam, outside) in enumerate(other):
            values = parts[at][inwards]
            # A channel that moves has been given the seam's velocity already.
            step = values[1] - values[0]
            outside = np.where(np.abs(step) > _STILL, on_seam - step, outside)
            parts[at] = meet(values, Ends(np.stack([on_seam, outside])), span)[inwards]
    return Channels(parts[0], quat.normalize(parts[1]), parts[2], parts[3])
