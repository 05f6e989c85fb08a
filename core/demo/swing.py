"""A leg's swing from one footprint to the next.

It is interpolated in angles about the hip and the knee, as a leg moves. A path drawn for the
ankle would snap the knee, whose angle changes fastest where the leg is nearly straight.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, clamp, length, runs, smoothstep, unit
from ..ground import to_character, to_world
from .footsteps import FootTrack, ankle_shift, lane
from .root_track import RootTrack
from .skeleton import ANKLE_HEIGHT, LEG_LENGTH, SKELETON
from .style import Style

STRAIGHTEST_KNEE = np.radians(11)
_CLEARANCE = 0.02  # metres under the sole in mid-swing
_BERTH = 0.015  # metres outside its lane at which a foot passes the other
_TRAIL_PEAK = 0.38  # share of a swing at which a runner's foot lags most
_ANKLE_RECOVERY = 0.5  # share of a swing in which the ankle comes back from its push-off
_TOE_RELAXING = 0.6  # share of a swing in which the toes straighten
_TOE_LENGTH = SKELETON.length("toe.L")


def _leg_angles(leg: Floats) -> Floats:
    """From hip-to-ankle vectors (..., 3), radians: backwards, to the left, and the knee's bend."""
    knee = 2 * np.arccos(clamp(length(leg) / LEG_LENGTH, 0, 1))
    return np.stack([np.arctan2(leg[..., 1], -leg[..., 2]), np.arcsin(unit(leg)[..., 0]), knee], -1)


def _leg_vector(angles: Floats) -> Floats:
    """The inverse of `_leg_angles`."""
    back, left, knee = angles.T
    way = np.stack([np.sin(left), np.cos(left) * np.sin(back), -np.cos(left) * np.cos(back)], -1)
    return way * LEG_LENGTH * np.cos(knee / 2)[:, None]


def _shin_pitch(angles: Floats) -> Floats:
    return angles[..., 0] + angles[..., 2] / 2


def _arch(share: Floats, peak: Floats | float) -> Floats:
    """Rises from 0 to 1 at `peak`, and falls back. It leaves and arrives level."""
    skewed = share * (1 - peak) / (share * (1 - peak) + (1 - share) * peak)
    return (4 * skewed * (1 - skewed)) ** 2


def _bridge(values: Floats, lift: int, land: int) -> Floats:
    """A cubic over the frames between two, which meets the values (frames, n) and their slopes."""
    frames = land - lift
    share = np.arange(1, frames)[:, None] / frames
    leaving, arriving = values[lift] - values[lift - 1], values[land + 1] - values[land]
    coasting = frames * share * (1 - share) * (leaving * (1 - share) - arriving * share)
    return values[lift] + (values[land] - values[lift]) * smoothstep(share) + coasting


def with_swings(foot: FootTrack, track: RootTrack, socket: Floats) -> FootTrack:
    """The foot carried between its prints by a hip `socket` (frames, 3) in the root's space."""
    root = track.root
    angles = _leg_angles(to_character(foot.ankle, root) - socket)
    pointing = foot.pitch - _shin_pitch(angles)
    passing = lane(track, foot.side).real + foot.side * _BERTH - socket[:, 0]
    ankle, yaw, pitch, toe_bend = map(np.copy, (foot.ankle, foot.yaw, foot.pitch, foot.toe_bend))
    for first, land in runs(~foot.down):
        lift, swing = first - 1, slice(first, land)
        if lift < 1 or land + 1 >= len(yaw):
            continue  # far out in the margin
        share = np.arange(1, land - lift) / (land - lift)
        eased = smoothstep(share)
        middle = (lift + land) // 2
        style = Style(abs(track.velocity[middle]))

        leg = _bridge(angles, lift, land)
        leg[:, 0] += np.radians(style.trail) * track.forwards[middle] * _arch(share, _TRAIL_PEAK)
        aside = np.arcsin(passing[swing] / LEG_LENGTH) - leg[:, 1]
        leg[:, 1] += np.interp(0.5, share, aside) * _arch(share, 0.5)
        fold = np.radians(style.knee_fold) - np.interp(style.fold_peak, share, leg[:, 2])
        leg[:, 2] += max(fold, 0) * _arch(share, style.fold_peak)
        leg[:, 2] = np.maximum(leg[:, 2], STRAIGHTEST_KNEE)
        ankle[swing] = to_world(socket[swing] + _leg_vector(leg), root.pick(swing))

        recovered = smoothstep(share / _ANKLE_RECOVERY)
        flick = (pointing[lift] - pointing[lift - 1]) * (land - lift) * share * (1 - share) ** 12
        pitch[swing] = _shin_pitch(leg) + flick - np.radians(style.toes_up) * _arch(share, 0.5)
        pitch[swing] += pointing[lift] + (pointing[land] - pointing[lift]) * recovered
        yaw[swing] = yaw[lift] + (yaw[land] - yaw[lift]) * eased
        toe_bend[swing] = toe_bend[lift] * (1 - smoothstep(share / _TOE_RELAXING))
        toe_bend[swing] += toe_bend[land] * smoothstep(2 * share - 1)

        # Where the sole would brush the floor, the whole swing is arched higher.
        gap = ankle[swing, 2] - ANKLE_HEIGHT - ankle_shift(pitch[swing]).imag
        arch = _arch(share, 0.45)
        rise = arch * max((_CLEARANCE - gap / np.maximum(arch, 0.3)).max(), 0)
        ankle[swing, 2] += rise
        toe_bend[swing] = np.maximum(toe_bend[swing], pitch[swing] - (gap + rise) / _TOE_LENGTH)
    return replace(foot, ankle=ankle, yaw=yaw, pitch=pitch, toe_bend=toe_bend)
