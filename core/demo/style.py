"""The demo character's gait parameters at each speed, from standing to a sprint."""

import numpy as np

from ..arrays import Floats

SPEEDS = (0.0, 0.7, 1.3, 1.9, 2.4, 3.5, 6.0)  # m/s: the columns below


class Style:
    """Each attribute has the shape of `speed`."""

    def __init__(self, speed: Floats | float) -> None:
        def at(*row: float) -> Floats:
            return np.asarray(np.interp(speed, SPEEDS, row))

        # Steps
        self.period = at(1.1, 1.2, 1.03, 0.87, 0.77, 0.68, 0.6)  # seconds for two steps
        # Share of the period that a foot is down.
        self.stance = at(0.64, 0.63, 0.6, 0.56, 0.39, 0.3, 0.22)
        # Share of its stance that passes before the body is over a foot.
        self.lead = at(0.45, 0.42, 0.39, 0.37, 0.35, 0.35, 0.32)
        # Metres from the path to a footprint.
        self.half_width = at(0.11, 0.085, 0.072, 0.068, 0.062, 0.058, 0.055)

        # The foot's roll: the most degrees that the toes are up at first, and the heel at last.
        self.heel_strike = at(19.0, 19.0, 19.0, 19.0, 8.0, 5.0, 3.0)
        self.push_off = at(60.0, 60.0, 56.0, 60.0, 46.0, 41.0, 50.0)
        self.peel = at(2.5, 2.5, 3.1, 3.0, 1.5, 1.0, 1.0)  # the heel rises as time to this power

        # The swing, in degrees
        self.knee_fold = at(38.0, 50.0, 58.0, 62.0, 90.0, 117.0, 130.0)  # the knee's deepest bend
        self.fold_peak = at(0.45, 0.4, 0.36, 0.4, 0.48, 0.5, 0.5)  # when, as a share of the swing
        self.trail = at(0.0, 0.0, 0.0, 0.0, 6.0, 23.0, 23.0)  # the foot lags behind the hip
        self.toes_up = at(10.0, 6.0, 2.0, 1.0, 3.0, 6.0, 6.0)

        # The pelvis
        # Leg lengths from ankle to hip.
        self.height = at(0.993, 0.98, 0.966, 0.958, 0.945, 0.92, 0.91)
        # Metres up in mid-stance: a walker vaults, a runner sinks.
        self.bob = at(0.0, 0.009, 0.015, 0.02, -0.028, -0.03, -0.03)
        # Metres towards the standing foot.
        self.sway = at(0.03, 0.028, 0.022, 0.016, 0.012, 0.01, 0.006)
        self.hip_twist = at(0.0, 4.5, 7.0, 8.0, 6.0, 6.0, 7.0)  # degrees, as are the rest
        self.hip_drop = at(2.0, 3.0, 4.0, 4.5, 4.5, 5.0, 5.0)

        # The trunk and arms
        self.chest_twist = at(0.0, 3.5, 6.0, 7.0, 11.0, 14.0, 16.0)
        self.lean = at(0.0, 1.5, 3.0, 4.5, 6.0, 10.0, 13.0)
        self.arm_swing = at(0.0, 8.0, 15.0, 20.0, 23.0, 29.0, 42.0)
        self.arm_back = at(2.0, 3.0, 5.0, 7.0, 13.0, 15.0, 16.0)
        self.elbow = at(13.0, 17.0, 24.0, 34.0, 80.0, 90.0, 92.0)
        self.elbow_swing = at(0.0, 6.0, 13.0, 16.0, 14.0, 17.0, 22.0)
