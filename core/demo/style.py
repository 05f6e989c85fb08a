"""The demo character's gait parameters at each speed, from standing to a sprint."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

SPEEDS = (0.0, 0.7, 1.3, 1.9, 2.4, 3.5, 6.0)  # m/s: the columns of the table
_TABLE = {
    "period": (1.1, 1.2, 1.03, 0.87, 0.77, 0.7, 0.6),
    "stance": (0.64, 0.63, 0.58, 0.54, 0.39, 0.31, 0.22),
    "lead": (0.45, 0.41, 0.345, 0.335, 0.31, 0.29, 0.29),
    "half_width": (0.11, 0.085, 0.072, 0.068, 0.062, 0.058, 0.055),
    "foot_lift": (0.04, 0.04, 0.045, 0.055, 0.14, 0.22, 0.34),
    "kick": (0.0, 0.0, 0.0, 0.0, 0.5, 0.8, 1.0),
    "height": (0.992, 0.982, 0.973, 0.962, 0.945, 0.94, 0.925),
    "bob": (0.0, 0.008, 0.015, 0.016, -0.024, -0.03, -0.025),
    "sway": (0.03, 0.026, 0.018, 0.014, 0.01, 0.008, 0.005),
    "hip_twist": (0.0, 4.0, 6.0, 7.0, 6.0, 6.0, 7.0),
    "hip_drop": (2.0, 2.5, 3.0, 3.0, 3.0, 3.5, 3.5),
    "chest_twist": (0.0, 3.0, 5.0, 6.0, 9.0, 12.0, 14.0),
    "lean": (0.0, 1.5, 3.0, 4.5, 7.0, 10.0, 14.0),
    "arm_swing": (0.0, 9.0, 17.0, 22.0, 25.0, 32.0, 45.0),
    "arm_back": (1.0, 2.0, 4.0, 7.0, 12.0, 14.0, 16.0),
    "elbow": (11.0, 15.0, 20.0, 32.0, 78.0, 88.0, 92.0),
}


@dataclass(frozen=True)
class Style:
    """Each field has the shape of the speeds that were asked for."""

    period: Floats  # seconds for two steps
    stance: Floats  # share of the period that a foot is down
    lead: Floats  # share of its stance that passes before the body is over a foot
    half_width: Floats  # metres from the path to a footprint
    foot_lift: Floats  # metres
    kick: Floats  # 0 to 1: how far the heel flies up behind
    height: Floats  # leg lengths from ankle to hip
    bob: Floats  # metres up in mid-stance: a walker vaults, a runner sinks
    sway: Floats  # metres towards the standing foot
    hip_twist: Floats  # degrees, as are the rest
    hip_drop: Floats
    chest_twist: Floats
    lean: Floats
    arm_swing: Floats
    arm_back: Floats
    elbow: Floats


def style_at(speed: Floats | float) -> Style:
    return Style(**{name: np.asarray(np.interp(speed, SPEEDS, r)) for name, r in _TABLE.items()})
