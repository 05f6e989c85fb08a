"""Moves a clip's travel to the hips, a root bone or the object, keeping the world pose."""

from typing import NamedTuple

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, Ints, length
from ..chains.skeleton import Skeleton
from ..clips.roots import ground_track
from ..rigs.carriers import Carriers, carry, find_carriers, place_carriers
from ..rigs.rig import Channels, Evaluate, Rig, SampledClip

_EXACT = 1e-4  # leg lengths
_PASSES = 3  # a hinged head is right only once the torso is
_MOST_SWITCHES = 8  # settings of a clip's keyed properties at which carriers are looked for


class Converted(NamedTuple):
    channels: Channels
    controls: Ints  # those that the new action must key
    placement: Floats  # (frames, 4, 4) armature space to character space
    error: float  # the farthest that a bone of the body is from where it should be
    worst_bone: int


def convert(skeleton: Skeleton, sampled: SampledClip, travel: Floats, to: str) -> Converted:
    """The clip with `travel` (frames, 4, 4), in character space, on the destination `to`."""
    rig, evaluate, channels = skeleton.rig, skeleton.evaluate, sampled.channels
    start = ground_track(sampled.placement[:1] @ np.linalg.inv(rig.home)).matrix() @ rig.home
    standing = np.broadcast_to(start, travel.shape)
    placement = travel @ rig.home if to in ("OBJECT", "IN_PLACE") else standing
    bones = np.arange(len(rig.names))
    wanted = np.linalg.solve(placement, sampled.placement)[:, None] @ evaluate(channels, bones)

    roots = rig.control_of[skeleton.roots]
    location, rotation = channels.location.copy(), channels.rotation.copy()
    location[:, roots], rotation[:, roots] = 0, quat.IDENTITY
    channels = channels._replace(location=location, rotation=rotation)
    if to == "ROOT_BONE":
        root = np.array([skeleton.root_bone])
        carrier = Carriers(rig.control_of[root], np.array([True]))
        move = np.linalg.solve(standing, travel @ rig.home)
        channels = carry(rig, channels, carrier, evaluate(channels, root), move)

    # Bones that no clip keys are keyed only if it must be, since other actions would inherit that.
    free = ~np.isin(rig.controls, skeleton.roots)
    moves_body = rig.influences[rig.visible].any(0)[rig.controls]
    for usable in (free & rig.keyed, free & (rig.keyed | moves_body)):
        carriers = _carriers(rig, evaluate, channels, usable)
        result, gaps = _restore_body(skeleton, channels, carriers, wanted)
        if gaps.max() < 10 * _EXACT * skeleton.size:
            break
    keyed = np.union1d(roots, carriers.controls).astype(int)
    shown = standing if to == "IN_PLACE" else placement
    return Converted(result, keyed, shown, float(gaps.max()), int(gaps.argmax()))


def _carriers(rig: Rig, evaluate: Evaluate, channels: Channels, usable: Bools) -> Carriers:
    """The carriers at every setting of the keyed properties, which can switch a parent."""
    frames = np.unique(channels.properties.round(), axis=0, return_index=True)[1]
    travels: dict[int, bool] = {}
    for frame in np.sort(frames)[:_MOST_SWITCHES]:
        found = find_carriers(rig, evaluate, channels.pick(slice(frame, frame + 1)), usable)
        for control, moves in zip(found.controls, found.travels, strict=True):
            travels[control] = moves or travels.get(control, False)
    return Carriers(np.array(list(travels), int), np.array(list(travels.values()), bool))


def _restore_body(
    skeleton: Skeleton, channels: Channels, carriers: Carriers, wanted: Floats
) -> tuple[Channels, Floats]:
    """The channels that put bones at `wanted` (frames, bones, 4, 4), and each bone's error."""
    rig, bones = skeleton.rig, np.arange(len(skeleton.rig.names))
    judged = rig.visible & ~np.isin(bones, skeleton.roots)
    for remaining in range(_PASSES, -1, -1):
        now = skeleton.evaluate(channels, bones)
        apart = rig.home[:3, :3] @ (now - wanted)[..., :3, :]
        tails = apart[..., 3] + apart[..., 1] * rig.lengths[:, None]
        gaps = np.maximum(length(apart[..., 3]), length(tails)).max(0) * judged
        if not remaining or gaps.max() < _EXACT * skeleton.size:
            break
        moved = rig.controls[carriers.controls]
        channels = place_carriers(rig, channels, carriers, now[:, moved], wanted[:, moved])
    return channels, gaps
