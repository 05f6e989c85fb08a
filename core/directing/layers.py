"""Plays a clip on part of the body, over whatever the rest of it does."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, length
from ..chains.chains import Chains
from ..chains.skeleton import Skeleton
from ..clips.database import Database
from ..clips.library import ClipId, Library
from ..errors import MotionMatchingError
from ..ground import TICK, TICK_RATE
from ..rigs.turning import try_turns
from ..takes.pose_track import PoseTrack
from .moments import usual_poses
from .spans import eased_span

LAYER_PARTS = ("UPPER_BODY", "ARMS", "LEFT_ARM", "RIGHT_ARM", "HEAD")
_EASE = 0.3  # seconds
_UNMOVED = 1e-3  # leg lengths in a trial turn


@dataclass(frozen=True)
class Layer:
    clip: ClipId
    part: str  # one of LAYER_PARTS
    first: int | None = None  # ticks; None is the take's start
    last: int | None = None  # None is the take's end for a loop, and otherwise the clip's
    rate: float = 1.0


def last_tick(library: Library, layer: Layer) -> int | None:
    """None if it lasts as long as the take."""
    clip = library.ids.index(layer.clip)
    if layer.last is not None or library.loops[clip]:
        return layer.last
    return (layer.first or 0) + round(library.clips[clip].duration * TICK_RATE)


def layered(
    database: Database, skeleton: Skeleton, track: PoseTrack, layer: Layer, name: str
) -> PoseTrack:
    """A clip that is shorter than the range repeats if it loops, and otherwise holds its end."""
    library, layout = database.library, database.legs.layout
    clip, first = library.ids.index(layer.clip), layer.first or 0
    span = eased_span(len(track.poses), layer.first, last_tick(library, layer), _EASE)
    ticks = np.flatnonzero(span)
    controls = np.flatnonzero(_controls_of(database, skeleton, layer.part, name))
    mask = np.zeros((1, track.poses.shape[1]), np.float32)
    layout.rotations(mask)[:, np.isin(layout.rotated, controls)] = 1
    layout.locations(mask)[:, np.isin(layout.moved, controls)] = 1
    layout.scales(mask)[:, np.isin(layout.scaled, controls)] = 1

    poses, under = track.poses.copy(), track.poses[ticks]
    over = library.sample(np.full(len(ticks), clip), (ticks - first) * TICK * layer.rate)
    over *= layout.signs(over, under)
    poses[ticks] = layout.normalize(under + (over - under) * (mask * span[ticks, None]))
    return replace(track, poses=poses)


def _bones_of(chains: Chains, part: str) -> Bools:
    left, right = ([arm.bones[0]] if arm else [] for arm in chains.arms)
    firsts = {
        "UPPER_BODY": [*chains.spine[:1], *left, *right, *chains.neck[:1], chains.head],
        "ARMS": left + right,
        "LEFT_ARM": left,
        "RIGHT_ARM": right,
        "HEAD": [*chains.neck[:1], chains.head],
    }
    return chains.below(*firsts[part])


def _controls_of(database: Database, skeleton: Skeleton, part: str, name: str) -> Bools:
    """Those that act on a part of the body, and leave the other limbs and the head alone."""
    rig, chains = skeleton.rig, skeleton.chains
    if not chains or not (inside := _bones_of(chains, part)).any():
        label = part.lower().replace("_", " ")
        raise MotionMatchingError(f'No {label} was found on "{name}". Remove that layer.')
    joints = [bone for limb in chains.limbs if limb for bone in (limb.upper[0], limb.lower[0])]
    others = [bone for bone in (*joints, chains.head) if bone >= 0 and not inside[bone]]
    controls = rig.influences[inside].any(0)[rig.controls]
    shared = np.flatnonzero(controls & rig.influences[others].any(0)[rig.controls])
    pose = database.legs.layout.unpack(usual_poses(database)[:1], len(rig.controls))
    moves = try_turns(rig, skeleton.evaluate, pose, shared).moves[:, others]
    controls[shared] = length(moves).max(1) < _UNMOVED * database.size
    return controls
