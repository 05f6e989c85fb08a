"""How the trunk and arms are held: standing, idling and in a gait. Postures add up.

A posture maps bones to (pitch, roll, yaw) in degrees, and "shift" to the hips' move in metres.

- The trunk's bones turn in the root's space: forwards, to the left, and to face left.
- An arm's bones turn from their parents: backwards, inwards and outwards. The right is mirrored.
"""

import numpy as np

from ..arrays import Floats, smoothstep
from .root_track import RootTrack
from .skeleton import ANKLE_HEIGHT, LEG_LENGTH, SIDES, SKELETON
from .style import Style

Posture = dict[str, Floats]  # each (frames, 3), or (3,) if it is held

BREATH_SECONDS = 4.0
IDLE_SECONDS = 2 * BREATH_SECONDS
# Radians of the gait cycle by which each part follows the legs.
_CHEST_LAG, _ARM_LAG, _ELBOW_LAG, _WRIST_LAG = 0.1, 0.2, 0.65, 1.7
_LOOK_AHEAD = 0.2  # seconds by which the head leads a turn


def xyz(x: Floats | float = 0.0, y: Floats | float = 0.0, z: Floats | float = 0.0) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), -1)


def added(*postures: Posture) -> Posture:
    total: Posture = {}
    for posture in postures:
        total |= {name: total.get(name, 0) + values for name, values in posture.items()}
    return total


def scaled(posture: Posture, weight: Floats) -> Posture:
    """By a weight (frames,)."""
    return {name: values * weight[:, None] for name, values in posture.items()}


def eased(times: Floats, start: float, end: float) -> Floats:
    """0 at the time `start` and 1 at `end`, which may be the earlier."""
    return smoothstep((times - start) / (end - start))


def during(times: Floats, rise: tuple[float, float], fall: tuple[float, float]) -> Floats:
    """From 0 to 1 between one pair of times, and back between another."""
    return eased(times, *rise) - eased(times, *fall)


def both_arms(**bones: Floats) -> Posture:
    return {f"{name}.{suffix}": turn for name, turn in bones.items() for suffix, _ in SIDES}


def breathing(times: Floats) -> Posture:
    """The chest and shoulders rise on each breath, from empty lungs at time 0."""
    full = {"spine": xyz(-0.8), "chest": xyz(-2.2), "neck": xyz(-0.5), "head": xyz(-0.6)}
    full |= both_arms(shoulder=xyz(y=-2.2), upper_arm=xyz(1.5, -0.8), forearm=xyz(-1.5))
    return scaled(full, np.sin(np.pi * times / BREATH_SECONDS) ** 2)


def weight_on(side: float) -> Posture:
    """Standing on one leg: its hip rises and moves out, and the shoulders tilt the other way."""
    free, loaded = ("R", "L") if side > 0 else ("L", "R")
    return {
        "shift": xyz(0.034 * side, 0.0, -0.004),
        "hips": xyz(0, -3.0 * side, -2.5 * side),
        "spine": xyz(0, -2.2 * side, -1.5 * side),
        "chest": xyz(0, 1.2 * side, -0.5 * side),
        "head": xyz(0, -0.8 * side),
        f"upper_arm.{loaded}": xyz(1, -1.5),
        f"forearm.{free}": xyz(-3),
    }


def idling(times: Floats) -> Posture:
    """Two breaths, while the weight settles on one leg and then the other and the gaze wanders."""
    seconds = times % IDLE_SECONDS
    return added(
        breathing(times),
        scaled(weight_on(1), during(seconds, (0.0, 1.6), (2.6, 5.4))),
        scaled(weight_on(-1), during(seconds, (2.6, 5.4), (6.4, 8.0))),
        scaled({"neck": xyz(z=3), "head": xyz(-1, 0, 7)}, during(seconds, (1.1, 1.9), (2.9, 3.8))),
        scaled({"neck": xyz(z=-2), "head": xyz(2, 0, -5)}, during(seconds, (4.8, 5.6), (6.3, 7.2))),
    )


def _gait_phase(track: RootTrack) -> tuple[Floats, Floats]:
    """The gait's phase, 0 as the left foot lands, and how far it is under way, 0 to 1."""
    if not len(track.landings):
        return np.zeros_like(track.times), np.zeros_like(track.times)
    first, last = track.landings[[0, -1]]
    steps = (track.times - first) / track.period
    stopping = smoothstep(2.5 * (last - track.times) / track.period + 0.5)
    stepping = smoothstep(2.5 * steps + 1.7) * stopping
    return 2 * np.pi * steps + np.pi * (track.first_side < 0), stepping


def _arms(style: Style, phase: Floats, forwards: Floats) -> Posture:
    """Each arm swings against its leg. The elbow follows the shoulder, and the wrist the elbow."""
    posture: Posture = {}
    for suffix, side in SIDES:
        shoulder, elbow, wrist = (
            side * forwards * np.cos(phase - lag) for lag in (_ARM_LAG, _ELBOW_LAG, _WRIST_LAG)
        )
        back = style.arm_swing * shoulder
        # The elbow stays clear of the ribs, and the hand comes in towards the middle in front.
        out, inwards = 0.08 * style.elbow, 0.13 * style.elbow - 0.15 * back
        bend = style.elbow - style.elbow_swing * elbow
        posture |= {
            f"shoulder.{suffix}": xyz(0, 0.04 * back, 0.17 * back),
            f"upper_arm.{suffix}": xyz(style.arm_back + back, 2 - out, -inwards),
            f"forearm.{suffix}": xyz(-bend, 0, -10),
            f"hand.{suffix}": xyz(0.4 * style.elbow_swing * wrist - 2, 7, -4),
        }
    return posture


def gait(track: RootTrack) -> Posture:
    """The posture of travelling along a track, which is that of standing where it is still."""
    style, (phase, stepping) = Style(np.abs(track.velocity)), _gait_phase(track)
    forwards = track.forwards
    # A runner's thigh is furthest forward well before the foot lands.
    stride_phase = phase + np.pi * np.maximum(0.58 - style.stance, 0) * 1.3
    support_phase = phase - np.pi * style.stance  # 0 in the middle of the left foot's stance
    support = np.cos(support_phase) * stepping
    tilt = track.tilt
    bank, lean = np.degrees(tilt.real), style.lean * forwards - 0.6 * np.degrees(tilt.imag)
    look = np.degrees(track.at(track.yaw, track.times + _LOOK_AHEAD) - track.yaw)
    nod = 45 * style.bob * np.sin(2 * support_phase)

    # The free hip drops as the other leg takes the weight, and swings forward with its leg.
    drop = -style.hip_drop * np.cos(phase - np.pi * 0.3) * stepping
    hip_twist = -style.hip_twist * np.cos(stride_phase) * forwards
    chest_twist = style.chest_twist * np.cos(stride_phase - _CHEST_LAG) * forwards + 0.3 * look
    # The trunk tips back from the swaying hips, which keeps the head over the path.
    upright = bank - 25 * style.sway * support
    rise = ANKLE_HEIGHT + style.height * LEG_LENGTH - SKELETON.head("thigh.L")[2]
    return _arms(style, stride_phase, forwards) | {
        "shift": xyz(style.sway * support, 0, rise + style.bob * np.cos(2 * support_phase)),
        "hips": xyz(0.9 * lean - nod, 0.6 * bank + drop, hip_twist),
        "spine": xyz(lean + nod, upright + 0.2 * drop, (hip_twist + chest_twist) / 2),
        "chest": xyz(lean + nod + 1, upright - 0.3 * drop, chest_twist),
        "neck": xyz(0.8 * lean + 4, 0.7 * bank, 0.45 * chest_twist + 0.4 * look),
        "head": xyz(0.3 * lean - 0.3 * nod, 0.4 * bank, 0.08 * chest_twist + 0.8 * look),
    }
