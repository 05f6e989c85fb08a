"""Splits a clip into a root track on the ground and poses relative to that root."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..chains.skeleton import Skeleton
from ..ground import GroundTransform, turn
from ..rigs.body import Landmarks
from ..rigs.matrices import moved
from ..rigs.rig import Channels, SampledClip
from ..rigs.root_bones import find_trunk
from ..rigs.root_transfer import carried
from . import roots


def travel_controls(skeleton: Skeleton) -> Ints:
    """The controls that may carry a clip's travel, the topmost first."""
    rig = skeleton.rig
    trunk = find_trunk(rig, skeleton.body)
    if not skeleton.body:  # any part near the top may be the one that travels
        trunk |= rig.ancestry[:, rig.controls].sum(1) <= 3
    if skeleton.root_bone is not None:
        trunk[skeleton.root_bone] = True
    controls = np.flatnonzero(trunk[rig.controls])
    return controls[np.argsort(rig.influences[rig.controls[controls]].sum(1), kind="stable")]


def raw_root(
    skeleton: Skeleton,
    sampled: SampledClip,
    controls: Ints,
    trunk_matrices: Floats,
    marks: Landmarks | None,
) -> GroundTransform:
    """The track of the chosen bone, or else of the topmost bone or object that carries the travel.

    `trunk_matrices` (frames, controls, 4, 4) are the `travel_controls` in the clip's world.
    """
    rig, size = skeleton.rig, skeleton.size
    heading = marks.heading if marks else None
    bones = rig.controls[controls].tolist()
    tracks = [
        roots.ground_track_of_bone(rig, b, trunk_matrices[:, at], heading, size)
        for at, b in enumerate(bones)
    ]
    if skeleton.root_bone in bones:
        return tracks[bones.index(skeleton.root_bone)]
    if marks:
        tracks.append(roots.ground_track(sampled.placement @ np.linalg.inv(rig.home)))
        place = marks.place
        return next((track for track in tracks if roots.carries_closely(track, place, size)), place)

    def moves(track: GroundTransform) -> bool:
        return bool(np.abs(np.diff(track.position)).sum() + np.ptp(track.yaw) * size > 1e-4 * size)

    def travels(track: GroundTransform) -> bool:
        return bool(abs(track.position[-1] - track.position[0]) > 0.1 * size)

    return tracks[0] if moves(tracks[0]) else next(filter(travels, tracks), tracks[0])


def grounded(
    skeleton: Skeleton,
    sampled: SampledClip,
    root: GroundTransform,
    proxy_bones: Floats,
    marks: Landmarks | None,
    trunk_matrices: Floats,
) -> Channels:
    """The clip's channels relative to a root track, followed by those of the proxy's sampled nodes.

    `proxy_bones` and `trunk_matrices` are (frames, bones, 4, 4) in the clip's world.
    """
    rig, evaluate, proxy = skeleton.rig, skeleton.evaluate, skeleton.proxy
    to_root = root.inverse().matrix()
    move = np.linalg.inv(rig.home) @ to_root @ sampled.placement
    channels = sampled.channels
    if np.abs(rig.home @ move - rig.home).max() > 1e-7 * skeleton.size:
        usable = _usable_controls(skeleton, sampled, root, marks, trunk_matrices)
        channels = carried(rig, evaluate, channels, usable, move)
    if proxy is None or not proxy.has_sampled_nodes:
        return channels
    matrices = moved(to_root, proxy_bones)
    if rig.plain[rig.ancestry[proxy.bones].any(0)].all():
        # An unkeyed bone above the carriers rides on the anchor, not where the source left it.
        matrices = rig.home @ rig.evaluate(channels, proxy.bones)
    location, rotation = proxy.sample(rig, channels, matrices)
    return Channels(
        np.concatenate([channels.location, location], axis=1, dtype=np.float32),
        np.concatenate([channels.rotation, rotation], axis=1, dtype=np.float32),
        np.concatenate([channels.scale, np.ones_like(location)], axis=1, dtype=np.float32),
        channels.properties,
    )


def _usable_controls(
    skeleton: Skeleton,
    sampled: SampledClip,
    root: GroundTransform,
    marks: Landmarks | None,
    trunk_matrices: Floats,
) -> Bools:
    """(controls,) all but the still bones that the body walks away from, which stay unchanged."""
    rig, channels, size = skeleton.rig, sampled.channels, skeleton.size
    controls = travel_controls(skeleton)
    movable = rig.keyed & rig.location_axes[rig.controls].any((1, 2))
    usable = rig.keyed | ~rig.influences[rig.controls[rig.keyed]].any(0)[rig.controls]
    usable &= rig.keyed | rig.visible[rig.controls]
    for at, control in enumerate(controls):
        bone = rig.controls[control]
        below = controls[
            movable[controls] & rig.influences[rig.controls[controls], bone] & (controls != control)
        ]
        usable[control] = skeleton.root_bone == bone or not len(below)
        if not usable[control] and rig.keyed[control]:
            varies = any(np.ptp(values[:, control], axis=0).any() for values in channels[:2])
            usable[control] = varies or not _is_left_behind(
                roots.ground_track_of_bone(rig, bone, trunk_matrices[:, at], None, size),
                root,
                marks,
                size,
            )
        if usable[control]:
            break
    return usable


def _is_left_behind(
    track: GroundTransform, root: GroundTransform, marks: Landmarks | None, size: float
) -> bool:
    """Whether the body walks or turns away from a bone's track."""
    apart = track.towards(root)
    if not marks:
        return bool(np.abs(apart.position).max() + np.ptp(apart.yaw) > 1e-4 * size)
    turned = np.abs(turn(apart.yaw) - 1).max() > 1
    return bool(turned or not roots.carries_closely(track, marks.place, size))
