"""A joined shot's channels, which equal the surrounding animation's on each seam.

That animation may keep its travel anywhere. The object and the root bones glide from where it
leaves them to where the take wants them, while the body stays exactly where the take has it.
"""

import numpy as np
from bpy.types import Object

from ...core import quat
from ...core.arrays import Floats, length
from ...core.ends import Ends
from ...core.ground import GroundTransform
from ...core.planning.seams import meet, meet_rotations
from ...core.rigs.rig import Channels
from ...core.rigs.root_transfer import carried, find_roots, transfer_travel
from .. import transforms
from ..channels import OBJECT_GROUP, Track, is_constant
from ..rigs.evaluation import evaluator
from ..rigs.placement import armature_matrices, placement_of
from ..shots.reading import Shot
from ..shots.surroundings import Surroundings
from .keying import bone_tracks

_GLIDE = 1.0  # seconds that a glide takes at least
_GLIDE_PER_LEG = 0.6  # more seconds for each leg length
_LAST_FADE = 0.4  # seconds, for what the library's poses cannot hold
_STILL = 1e-6  # of a channel


def joined_tracks(around: Surroundings, shot: Shot, travel: str) -> dict[Object, list[Track]]:
    character, built, performance = around.character, shot.built, shot.performance
    rig, count = built.rig, len(performance.seconds)
    assert built.body
    stand = GroundTransform(*(np.full(count, own) for own in shot.stand[0]))
    standing = stand, np.full(count, shot.stand[1])
    travelling = performance.root, performance.height
    values = {
        character.anchor: _anchor_values(
            around, shot, *(travelling if travel == "OBJECT" else standing)
        )
    }
    if character.armature != character.anchor:
        values[character.armature] = _armature_values(around, shot)
    root, height = standing if travel == "IN_PLACE" else travelling
    move = np.linalg.solve(armature_matrices(character, values), root.matrix(height) @ rig.home)

    channels = built.library.layout.unpack(performance.poses, len(rig.controls))
    others, roots = around.outwards(2).map(around.channels), find_roots(rig, built.body)
    with evaluator(character.armature, rig, built.binding) as evaluate:
        seats = Channels(*(np.array(own) for own in carried(rig, evaluate, channels, roots, move)))
        unit = float(np.linalg.norm(rig.home[:3, :3], 2))
        for control in np.flatnonzero(roots):
            own = [part[:, control] for part in seats[:3]]
            ends = others.map(lambda other, at=control: [part[:, at] for part in other[:3]])  # type: ignore[misc]
            for part, glided in zip(own, _glided(shot, own, ends, unit), strict=True):
                part[:] = glided
        channels = transfer_travel(rig, evaluate, channels, roots, seats, move)
    channels = _landed(channels, others, _LAST_FADE * shot.timing.fps)

    tracks = {
        own: bone_tracks(own, built, channels, {path for path, _ in around.animations[own].curves})
        for own in (character.armature, *character.parts)
    }
    for owner, own in values.items():
        tracks[owner] = _object_tracks(around, owner, own) + tracks.get(owner, [])
    return tracks


def _glided(
    shot: Shot, values: list[Floats], ends: Ends[list[Floats]], unit: float
) -> list[Floats]:
    """Locations, quaternions and scales, brought to others at the seams."""
    assert shot.built.body
    location, rotation, scale = values
    for inwards, other in ends.sides():
        gap = float(length(other[0][0] - location[inwards][0])) * unit / shot.built.body.leg_length
        span = shot.timing.fps * (_GLIDE + _GLIDE_PER_LEG * gap)
        location = meet(location[inwards], Ends(other[0]), span)[inwards]
        rotation = meet_rotations(rotation[inwards], Ends(other[1]), span)[inwards]
        scale = meet(scale[inwards], Ends(other[2]), span)[inwards]
    return [location, rotation, scale]


def _object_glide(
    around: Surroundings, shot: Shot, owner: Object, location: Floats, rotation: Floats
) -> list[Floats]:
    """An object's three channels, in its own rotation mode. Its scale stays its own."""
    mode, timing = owner.rotation_mode, shot.timing

    def other(frames: Floats) -> list[Floats]:
        own = around.object_values(owner, frames)
        return [own[0], transforms.to_quaternion(own[1], mode), own[2]]

    scale = around.object_values(owner, np.arange(timing.frame_start, timing.frame_end + 1.0))[2]
    unit = float(np.linalg.norm(transforms.parent_frame(owner)[:3, :3], 2))
    glided = _glided(shot, [location, rotation, scale], around.outwards(2).map(other), unit)
    return [glided[0], transforms.from_quaternion(glided[1], mode), scale]


def _anchor_values(
    around: Surroundings, shot: Shot, root: GroundTransform, height: Floats
) -> list[Floats]:
    placement = placement_of(around.character, shot.built.rig, shot.built.binding)
    location, rotation = placement.location(root, height), placement.quaternion(root)
    return _object_glide(around, shot, around.character.anchor, location, rotation)


def _armature_values(around: Surroundings, shot: Shot) -> list[Floats]:
    armature, count = around.character.armature, len(shot.performance.seconds)
    location, rotation, _ = (np.tile(own, (count, 1)) for own in shot.built.binding.object_values)
    rotation = transforms.to_quaternion(rotation, armature.rotation_mode)
    return _object_glide(around, shot, armature, location, rotation)


def _object_tracks(around: Surroundings, owner: Object, values: list[Floats]) -> list[Track]:
    names = transforms.channels_of(owner.rotation_mode)[:2]
    keyed = {path for path, _ in around.animations[owner].curves}
    moves = not all(map(is_constant, values))
    if not (owner == around.character.anchor or keyed.intersection(names) or moves):
        return []
    pairs = zip(names, values, strict=False)
    return [Track(name, channel, OBJECT_GROUP) for name, channel in pairs]


def _landed(channels: Channels, others: Ends[Channels], span: float) -> Channels:
    """The channels with whatever still differs on a seam faded out."""
    parts = list(channels._replace(rotation=quat.continuous(channels.rotation)))
    for inwards, other in others.sides():
        other = other._replace(rotation=quat.nearest(other.rotation, parts[1][inwards][0]))
        for at, (on_seam, outside) in enumerate(other):
            own = parts[at][inwards]
            # A channel that moves has been given the seam's velocity already.
            step = own[1] - own[0]
            outside = np.where(np.abs(step) > _STILL, on_seam - step, outside)
            parts[at] = meet(own, Ends(np.stack([on_seam, outside])), span)[inwards]
    return Channels(parts[0], quat.normalize(parts[1]), parts[2], parts[3])
