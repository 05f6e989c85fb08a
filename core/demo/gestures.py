"""Clips that are played when asked for, and never searched: sitting, a reach and a wave.

The root and the feet stay where the idle has them. Each clip is a few postures that are eased in
and out at overlapping times, in seconds, so that no two parts of the body arrive together.
"""

import numpy as np

from ..arrays import Floats
from .clips import DemoClip, in_place
from .posture import (
    BREATH_SECONDS,
    Posture,
    added,
    both_arms,
    breathing,
    during,
    eased,
    scaled,
    weight_on,
    xyz,
)

# Together these put the hips on a seat that is 45 cm high.
_BACK = {"shift": xyz(y=0.36)}
_DOWN = {"shift": xyz(z=-0.41)}
_SLOUCH = {"hips": xyz(-11), "spine": xyz(2), "chest": xyz(8), "neck": xyz(7)}
_HANDS_ON_THIGHS = both_arms(
    upper_arm=xyz(-13, 0, -19), forearm=xyz(-39, 0, -42), hand=xyz(-3, -22, -18)
)
# Keeps the weight over the feet while the hips are behind them.
_BOW = {"hips": xyz(35), "spine": xyz(41), "chest": xyz(42), "neck": xyz(30), "head": xyz(16)}
_BOW |= both_arms(upper_arm=xyz(-6, -7), forearm=xyz(-42))

_TURN_TO_REACH = {
    "shift": xyz(-0.01, 0.02, -0.004),
    "hips": xyz(4, 0, 4),
    "spine": xyz(8, 0, 8),
    "chest": xyz(11, 0, 14),
    "neck": xyz(10, 0, 6),
    "upper_arm.L": xyz(-3),
    "forearm.L": xyz(-8),
}
_ARM_OUT = {
    "shoulder.R": xyz(0, -4, -10),
    "upper_arm.R": xyz(-68, 0, 2),
    "forearm.R": xyz(-6, 0, -15),
    "hand.R": xyz(6, -16),
}
_ARM_UP = {
    "shoulder.R": xyz(0, -9),
    "upper_arm.R": xyz(-62, 6, 62),
    "hand.R": xyz(2, -12),
    "chest": xyz(-1.5, 2.5, -4),
    "head": xyz(-3, -4),
}
_WAVES_A_SECOND = 2.2


def _sit_down(times: Floats) -> Posture:
    return added(
        scaled(_BOW, during(times, (0.05, 0.95), (1.0, 1.85))),
        scaled(_BACK, eased(times, 0.1, 1.25)),
        scaled(_DOWN, eased(times, 0.2, 1.3)),
        scaled(_HANDS_ON_THIGHS, eased(times, 0.3, 1.5)),
        scaled(_SLOUCH, eased(times, 1.1, 2.0)),
    )


def _sitting(times: Floats) -> Posture:
    glance = scaled({"neck": xyz(z=2), "head": xyz(1, 0, 5)}, during(times, (0.7, 1.5), (2.6, 3.6)))
    return added(_BACK, _DOWN, _HANDS_ON_THIGHS, _SLOUCH, breathing(times), glance)


def _stand_up(times: Floats) -> Posture:
    return added(
        scaled(_SLOUCH, eased(times, 0.6, 0.0)),
        scaled(_BOW, during(times, (0.05, 0.75), (0.9, 1.8))),
        scaled(_BACK, eased(times, 1.45, 0.45)),
        scaled(_DOWN, eased(times, 1.6, 0.55)),
        scaled(_HANDS_ON_THIGHS, eased(times, 1.6, 0.5)),
    )


def _reach(times: Floats) -> Posture:
    # The elbow bends on the way out and back, so the hand travels nearly straight.
    folded = during(times, (0.1, 0.55), (0.5, 1.05)) + during(times, (1.3, 1.8), (1.75, 2.4))
    return added(
        scaled({"head": xyz(12, 0, -2)}, during(times, (0.0, 0.5), (1.5, 2.2))),
        scaled(_TURN_TO_REACH, during(times, (0.1, 1.05), (1.3, 2.3))),
        scaled(_ARM_OUT, during(times, (0.25, 1.05), (1.3, 2.15))),
        scaled({"forearm.R": xyz(-48)}, folded),
    )


def _wave(times: Floats) -> Posture:
    phase = 2 * np.pi * _WAVES_A_SECOND * times
    waving = {
        "upper_arm.R": xyz(3 * np.sin(phase + 0.8)),
        "forearm.R": xyz(16 * np.sin(phase)),
        "hand.R": xyz(14 * np.sin(phase - 0.9)),
    }
    return added(
        scaled(weight_on(1), during(times, (0.0, 0.9), (2.0, 3.0))),
        scaled({"forearm.R": xyz(-92)}, during(times, (0.05, 0.7), (2.15, 2.95))),
        scaled(_ARM_UP, during(times, (0.15, 0.85), (2.0, 2.75))),
        scaled(waving, during(times, (0.55, 0.9), (1.8, 2.2))),
    )


# Each one's seconds, postures, and whether it loops.
GESTURES = {
    "Sit Down": (2.0, _sit_down, False),
    "Sitting": (BREATH_SECONDS, _sitting, True),
    "Stand Up": (1.8, _stand_up, False),
    "Reach": (2.4, _reach, False),
    "Wave": (3.0, _wave, False),
}


def gesture_clips() -> list[DemoClip]:
    """Sit Down, Sitting and Stand Up follow each other. All else starts and ends as Idle starts."""
    return [
        in_place(name, seconds, posture, loop=loop)
        for name, (seconds, posture, loop) in GESTURES.items()
    ]
