"""The demo character's whole pose from a root track and a posture.

Bones are posed by their turn away from rest, in the root's space, and become pose-bone channels
at the end.
"""

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, clamp, cross, length, unit
from ..ground import raised, to_character
from ..smoothing import around
from .footsteps import footsteps
from .posture import Posture
from .root_track import RootTrack
from .skeleton import BACKWARD, LEG_LENGTH, SIDES, SKELETON
from .swing import STRAIGHTEST_KNEE, with_swings

_MAX_REACH = LEG_LENGTH * np.cos(STRAIGHTEST_KNEE / 2)
_DIP_FRAMES = 3  # the pelvis eases into and out of a dip over twice this, either side
_REST_TURNS = quat.from_matrix(SKELETON.rest[:, :3, :3])
_TRUNK = ("hips", "spine", "chest", "neck", "head")
# Bone, what it turns from, and Euler order. Below the elbow, yaw comes first and so is a twist.
_ARM = (
    ("shoulder", "chest", "YXZ"),
    ("upper_arm", "chest", "YXZ"),
    ("forearm", "upper_arm.{}", "ZYX"),
    ("hand", "forearm.{}", "ZYX"),
)

_Turns = dict[str, Floats]


def _upper_body(posture: Posture) -> _Turns:
    turns = {name: quat.from_euler(np.radians(posture[name]), "YXZ") for name in _TRUNK}
    for suffix, side in SIDES:
        for bone, base, order in _ARM:
            name = f"{bone}.{suffix}"
            turn = quat.from_euler(np.radians(posture[name]) * (1, side, side), order)
            turns[name] = quat.multiply(turns[base.format(suffix)], turn)
    return turns


def _dip(legs: Floats, down: Bools) -> Floats:
    """How far the pelvis must sink for the feet that are down: smooth, and never too little.

    `legs` (2, frames, 3) run from the ankles to the hip sockets.
    """
    highest = np.sqrt(np.maximum(_MAX_REACH**2 - length(legs[..., :2]) ** 2, 0))
    needed = (np.maximum(legs[..., 2] - highest, 0) * down).max(0)
    widened = around(needed, _DIP_FRAMES).max(-1)
    weights = np.hanning(2 * _DIP_FRAMES + 3)[1:-1]
    return around(widened, _DIP_FRAMES) @ (weights / weights.sum())


def _leg(suffix: str, socket: Floats, ankle: Floats, knee_yaw: Floats) -> _Turns:
    """The thigh and shin that join a hip socket to an ankle."""
    thigh, shin = SKELETON.length(f"thigh.{suffix}"), SKELETON.length(f"shin.{suffix}")
    distance, down = length(ankle - socket)[:, None], unit(ankle - socket)
    hinge = unit(cross(down, quat.rotate(quat.about_z(knee_yaw), -BACKWARD)))
    along = clamp((thigh**2 - shin**2 + distance**2) / (2 * distance), 0, thigh)
    knee = socket + down * along + cross(hinge, down) * np.sqrt(thigh**2 - along**2)
    turns = {}
    for name, bone in ((f"thigh.{suffix}", knee - socket), (f"shin.{suffix}", ankle - knee)):
        axes = np.stack([hinge, bone, cross(hinge, bone)], -1)
        rest = _REST_TURNS[SKELETON.index(name)]
        turns[name] = quat.multiply(quat.from_matrix(axes), quat.inverse(rest))
    return turns


def pose(track: RootTrack, posture: Posture) -> tuple[Floats, Floats, Bools]:
    """Pose-bone locations (frames, bones, 3), quaternions (frames, bones, 4) and contacts."""
    turns = _upper_body(posture)
    hips: Floats = SKELETON.head("hips") + posture["shift"]
    offsets = [SKELETON.head(f"thigh.{suffix}") - SKELETON.head("hips") for suffix, _ in SIDES]
    sockets = np.stack([quat.rotate(turns["hips"], offset) for offset in offsets])
    feet = [footsteps(track, side) for _, side in SIDES]
    ankles = np.stack([to_character(foot.ankle, track.root) for foot in feet])
    hips[:, 2] -= _dip(hips + sockets - ankles, np.stack([foot.down for foot in feet]))

    for (suffix, _), steps, socket in zip(SIDES, feet, hips + sockets, strict=True):
        foot = with_swings(steps, track, socket)
        yaw = foot.yaw - track.yaw
        turns |= _leg(suffix, socket, to_character(foot.ankle, track.root), 0.7 * yaw)
        for name, pitch in (("foot", foot.pitch), ("toe", foot.pitch - foot.toe_bend)):
            turns[f"{name}.{suffix}"] = quat.from_euler(np.stack([pitch, 0 * yaw, yaw], -1), "XYZ")
    return *_channels(track, turns, hips), np.stack([foot.planted for foot in feet], -1)


def _channels(track: RootTrack, turns: _Turns, hips: Floats) -> tuple[Floats, Floats]:
    root, heading = raised(track.position), quat.about_z(track.yaw)
    turns["root"] = quat.about_z(np.zeros_like(track.yaw))
    whole = np.stack([turns[name] for name in SKELETON.names], 1)
    local = quat.multiply(quat.inverse(whole[:, SKELETON.parents]), whole)
    local[:, SKELETON.index("root")] = heading
    rotations = quat.multiply(quat.inverse(_REST_TURNS), quat.multiply(local, _REST_TURNS))
    locations = np.zeros((*rotations.shape[:2], 3))
    for name, position in (("root", root), ("hips", hips)):
        bone = SKELETON.index(name)
        locations[:, bone] = (position - SKELETON.head(name)) @ SKELETON.rest[bone, :3, :3]
    return locations, rotations
