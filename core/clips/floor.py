"""Sets clips on one floor: how high a planted foot belongs, and which channels move the body."""

from collections.abc import Sequence

import numpy as np

from .. import quat
from ..arrays import Floats, Ints, median
from ..chains.skeleton import Skeleton
from ..rigs.carriers import Carriers, carry, find_carriers
from ..rigs.rig import Channels, compose
from ..rigs.root_bones import find_trunk
from .frame_data import FrameData


def proxy_tracks(skeleton: Skeleton) -> Ints:
    """The index (nodes,) of each proxy node's track in a pose."""
    assert skeleton.proxy
    controls = skeleton.proxy.controls
    return np.where(
        controls >= 0, controls, len(skeleton.rig.controls) + np.cumsum(controls < 0) - 1
    )


def body_carriers(skeleton: Skeleton, pose: Channels) -> tuple[Channels, Carriers]:
    """A one-frame pose's controls, and those that move the body while a ground root stays."""
    rig, count = skeleton.rig, len(skeleton.rig.controls)
    location, rotation, scale = (np.array(values[:, :count], float) for values in pose[:3])
    channels = Channels(location, rotation, scale, pose.properties)
    trunk = find_trunk(rig, skeleton.body)[rig.controls]
    low = np.isin(rig.controls, skeleton.roots)
    usable = rig.keyed | rig.visible[rig.controls]
    if (trunk & rig.keyed & ~low & rig.location_axes[rig.controls].any((1, 2))).any():
        usable &= ~(trunk & (low | ~rig.keyed))
    return channels, find_carriers(rig, skeleton.evaluate, channels, usable)


def find_moves(skeleton: Skeleton, pose: Channels) -> Floats:
    """(2, tracks, 3): the changes of location that move the body one unit up, and one to its left,
    leaving a ground root."""
    rig, proxy = skeleton.rig, skeleton.proxy
    assert proxy
    count = len(rig.controls)
    moves, ways = np.zeros((2, *pose.location.shape[1:])), np.array([(0, 0, 1.0), (1, 0, 0)])
    channels, carriers = body_carriers(skeleton, pose)
    matrices = skeleton.evaluate(channels, rig.controls[carriers.controls])
    for move, way in zip(moves, ways, strict=True):
        shift = np.linalg.inv(rig.home) @ compose(way, quat.IDENTITY) @ rig.home
        moved = carry(rig, channels, carriers, matrices, shift[None])
        move[:count] = (moved.location - channels.location)[0]
    moves[np.abs(moves) < 1e-6 * np.abs(moves).max()] = 0

    tracks = proxy_tracks(skeleton)
    raised = moves[0, tracks].any(1)
    for node in range(len(tracks) - 1, -1, -1):
        if proxy.parents[node] >= 0:
            raised[proxy.parents[node]] |= raised[node]
    moves[:, tracks[(proxy.parents < 0) & (proxy.controls < 0) & ~raised]] = ways[:, None]
    return moves


def find_clearance(skeleton: Skeleton, clips: Sequence[FrameData]) -> float:
    """The height above the floor of a planted foot's lowest joint."""
    rig, body, size = skeleton.rig, skeleton.body, skeleton.size
    assert body
    in_clips = float(np.median([median(frame_data.floor) for frame_data in clips]))
    rest = body.joints(rig.home @ rig.rest[body.leg_bones])[..., 2]
    at_rest = float(rest[:, 2:].min())
    # Only a skin can show that feet sink or hover, and it is modelled standing on the floor.
    if rig.skinned or not all(leg.toe != leg.ankle and leg.bends for leg in body.legs):
        if -0.01 * size < at_rest < 0.3 * size and abs(in_clips - at_rest) > 0.02 * size:
            return at_rest
        if -0.02 * size < in_clips < 0.3 * size:
            return in_clips
    if all(leg.toe == leg.ankle for leg in body.legs):
        return 0.08 * size
    return float(np.clip(in_clips, 0.005 * size, 0.02 * size))
