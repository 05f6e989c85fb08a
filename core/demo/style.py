"""The demo character's gait parameters at each speed, from standing to a sprint."""

import numpy as np

from ..arrays import Floats

SPEEDS = (0.0, 0.7, 1.3, 1.9, 2.4, 3.5, 6.0)  # m/s: the columns below


class Style:
    """Each attribute has the shape of `speed`."""

    def __init__(self, speed: Floats | float) -> None:
        def at(*row: float) -> Floats:
            return np.asarray(np.interp(speed, SPEEDS, row))

        self.period = at(1.1, 1.2, 1.03, 0.87, 0.77, 0.7, 0.6)  # seconds for two steps
        # Share of the period that a foot is down.
        self.stance = at(0.64, 0.63, 0.58, 0.54, 0.39, 0.31, 0.22)
        # Share of its stance that passes before the body is over a foot.
        self.lead = at(0.45, 0.41, 0.345, 0.335, 0.31, 0.29, 0.29)
        # Metres from the path to a footprint.
        self.half_width = at(0.11, 0.085, 0.072, 0.068, 0.062, 0.058, 0.055)
        self.foot_lift = at(0.04, 0.04, 0.045, 0.055, 0.14, 0.22, 0.34)  # metres
        # 0 to 1: how far the heel flies up behind.
        self.kick = at(0.0, 0.0, 0.0, 0.0, 0.5, 0.8, 1.0)
        # Leg lengths from ankle to hip.
        self.height = at(0.992, 0.982, 0.973, 0.962, 0.945, 0.94, 0.925)
        # Metres up in mid-stance: a walker vaults, a runner sinks.
        self.bob = at(0.0, 0.008, 0.015, 0.016, -0.024, -0.03, -0.025)
        # Metres towards the standing foot.
        self.sway = at(0.03, 0.026, 0.018, 0.014, 0.01, 0.008, 0.005)
        self.hip_twist = at(0.0, 4.0, 6.0, 7.0, 6.0, 6.0, 7.0)  # degrees, as are the rest
        self.hip_drop = at(2.0, 2.5, 3.0, 3.0, 3.0, 3.5, 3.5)
        self.chest_twist = at(0.0, 3.0, 5.0, 6.0, 9.0, 12.0, 14.0)
        self.lean = at(0.0, 1.5, 3.0, 4.5, 7.0, 10.0, 14.0)
        self.arm_swing = at(0.0, 9.0, 17.0, 22.0, 25.0, 32.0, 45.0)
        self.arm_back = at(1.0, 2.0, 4.0, 7.0, 12.0, 14.0, 16.0)
        self.elbow = at(11.0, 15.0, 20.0, 32.0, 78.0, 88.0, 92.0)
