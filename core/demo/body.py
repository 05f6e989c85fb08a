"""The demo character's whole pose from a root track and two foot tracks.

Bones are posed by their turn away from rest, in the root's space, and become pose-bone channels
at the end.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import quat
from ..arrays import Floats, clamp, cross, length, smoothstep, unit
from ..ground import FORWARD, raised
from .footsteps import FootTrack
from .root_track import RootTrack
from .skeleton import BACKWARD, LEG_LENGTH, SIDES, SKELETON
from .style import Style

BREATH_SECONDS = 4.0
_MAX_REACH = 0.994 * LEG_LENGTH  # leaves the knee bent by 12°
_DIP_FRAMES = 2  # the pelvis eases into and out of a dip over twice this, either side
_ARM_LAG = 0.15  # radians of the gait cycle
_REST_TURNS = quat.from_matrix(SKELETON.rest[:, :3, :3])

_Turns = dict[str, Floats]


def _turn(
    pitch: Floats | float = 0.0, roll: Floats | float = 0.0, yaw: Floats | float = 0.0
) -> Floats:
    """From degrees. An upright bone pitches forwards, rolls to the left and yaws to the left."""
    return quat.from_euler(np.radians(np.stack(np.broadcast_arrays(pitch, roll, yaw), -1)), "YXZ")


def _gait_phase(track: RootTrack) -> tuple[Floats, Floats]:
    """The gait's phase, 0 as the left foot lands, and how far it is under way, 0 to 1."""
    if not len(track.landings):
        return np.zeros_like(track.times), np.zeros_like(track.times)
    first, last = track.landings[[0, -1]]
    steps = (track.times - first) / track.period
    stopping = smoothstep(2.5 * (last - track.times) / track.period + 0.5)
    stepping = smoothstep(2.5 * steps + 1.7) * stopping
    return 2 * np.pi * steps + np.pi * (track.first_side < 0), stepping


def _upper_body(track: RootTrack, style: Style, breath: Floats) -> tuple[_Turns, Floats]:
    """The turns of the trunk and arms, and the hips' position before any dip."""
    phase, stepping = _gait_phase(track)
    forwards = (track.velocity / FORWARD).real / np.maximum(np.abs(track.velocity), 1e-6)
    # A runner's thigh is furthest forward well before the foot lands.
    stride_phase = phase + np.pi * np.maximum(0.58 - style.stance, 0) * 1.3
    stride = np.cos(stride_phase) * forwards
    support_phase = phase - np.pi * style.stance
    support = np.cos(support_phase) * stepping
    tilt = track.tilt
    bank, lean = np.degrees(tilt.real), style.lean * forwards - 0.6 * np.degrees(tilt.imag)
    look = np.degrees(track.at(track.yaw, track.times + 0.2) - track.yaw)
    nod = 25 * style.bob * np.sin(2 * support_phase)

    drop = -style.hip_drop * np.cos(support_phase + 0.6) * stepping
    hip_twist, chest_twist = -style.hip_twist * stride, style.chest_twist * stride + 0.3 * look
    turns = {
        "hips": _turn(0.7 * lean, 0.6 * bank + drop - 0.8 * breath, hip_twist),
        "spine": _turn(lean + nod, bank, (hip_twist + chest_twist) / 2),
        "chest": _turn(lean + nod - 0.9 * breath, bank - 0.3 * drop + 0.5 * breath, chest_twist),
        "neck": _turn(lean + 3, 0.7 * bank, 0.5 * chest_twist + 0.4 * look),
        "head": _turn(0.4 * lean - nod, 0.4 * bank, 0.1 * chest_twist + 0.8 * look + 2 * breath),
    }
    for suffix, side in SIDES:
        back = side * forwards * style.arm_swing * np.cos(stride_phase - _ARM_LAG)
        trailing = side * forwards * style.arm_swing * np.cos(stride_phase - 3 * _ARM_LAG)
        bend = style.elbow - 0.45 * trailing + 1.5 * breath
        shoulder = quat.multiply(turns["chest"], _turn(yaw=0.12 * side * back))
        arm = _turn(style.arm_back + back, -side * 0.04 * style.elbow, -side * 0.16 * style.elbow)
        upper_arm = quat.multiply(turns["chest"], arm)
        forearm = quat.multiply(upper_arm, _turn(-bend))
        turns[f"shoulder.{suffix}"], turns[f"upper_arm.{suffix}"] = shoulder, upper_arm
        turns[f"forearm.{suffix}"] = forearm
        turns[f"hand.{suffix}"] = quat.multiply(forearm, _turn(0.2 * trailing - 3, side * 6))

    standing = SKELETON.head("hips")[2] - SKELETON.head("thigh.L")[2] + SKELETON.head("foot.L")[2]
    height = standing + style.height * LEG_LENGTH + style.bob * np.cos(2 * support_phase)
    return turns, raised(style.sway * support + 0.012 * breath + 0j, height)


def _dip(sockets: Floats, ankles: Floats) -> Floats:
    """How far the pelvis must sink for legs (2, frames, 3) to reach: smooth, never too little."""
    span = sockets - ankles
    highest = np.sqrt(np.maximum(_MAX_REACH**2 - length(span[..., :2]) ** 2, 0))
    needed = np.maximum(span[..., 2] - highest, 0).max(0)
    width = 2 * _DIP_FRAMES + 1
    widened = sliding_window_view(np.pad(needed, 2 * _DIP_FRAMES, "edge"), width).max(-1)
    weights = np.hanning(width + 2)[1:-1]
    return np.convolve(widened, weights / weights.sum(), "valid")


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


def pose(track: RootTrack, feet: list[FootTrack], breathing: bool) -> tuple[Floats, Floats]:
    """Pose-bone locations (frames, bones, 3) and quaternions (frames, bones, 4)."""
    breath = breathing * np.sin(2 * np.pi * track.times / BREATH_SECONDS)
    turns, hips = _upper_body(track, Style(np.abs(track.velocity)), breath)
    root, heading = raised(track.position), quat.about_z(track.yaw)
    ankles = np.stack([quat.rotate(quat.inverse(heading), foot.ankle - root) for foot in feet])
    offsets = [SKELETON.head(f"thigh.{suffix}") - SKELETON.head("hips") for suffix, _ in SIDES]
    sockets = np.stack([quat.rotate(turns["hips"], offset) for offset in offsets])
    hips[:, 2] -= _dip(hips + sockets, ankles)

    for (suffix, _), foot, socket, ankle in zip(SIDES, feet, hips + sockets, ankles, strict=True):
        yaw = foot.yaw - track.yaw
        turns |= _leg(suffix, socket, ankle, 0.7 * yaw)
        for name, pitch in (("foot", foot.pitch), ("toe", foot.pitch - foot.toe_bend)):
            turns[f"{name}.{suffix}"] = _turn(np.degrees(pitch), yaw=np.degrees(yaw))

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
