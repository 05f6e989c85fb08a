"""Hip, knee and ankle angles over a gait cycle, from joint positions alone, and a BVH reader."""

from itertools import pairwise

import numpy as np
from motion_matching.core import quat

PERCENT = np.linspace(0, 1, 100, endpoint=False)


def bvh_joints(path):
    """Each joint's positions (frames, 3) in metres with Z up, from centimetres with Y up."""
    hierarchy, motion = path.read_text().split("MOTION")
    columns = iter(np.radians(np.loadtxt(motion.strip().splitlines()[2:])).T)
    joints, chain = {}, [(np.zeros(3), quat.IDENTITY)]
    for word, *rest in filter(None, map(str.split, hierarchy.splitlines())):
        if word in ("ROOT", "JOINT", "End"):
            name = rest[0]
            chain.append(chain[-1])
        elif word == "OFFSET":
            offset = np.array(rest, float)
        elif word == "CHANNELS":
            values = {channel: next(columns) for channel in rest[1:]}
            if "Xposition" in values:
                offset = np.degrees(np.stack([values[f"{axis}position"] for axis in "XYZ"], -1))
            order = "".join(channel[0] for channel in rest[:-4:-1])
            turn = quat.from_euler(np.stack([values[f"{a}rotation"] for a in "XYZ"], -1), order)
            position, parent = chain[-1]
            chain[-1] = position + quat.rotate(parent, offset), quat.multiply(parent, turn)
            joints[name] = chain[-1][0][:, [0, 2, 1]] * (0.01, -0.01, 0.01)
        elif word == "}":
            chain.pop()
    return joints


def _foot_strikes(ahead):
    """The frames, with fractions, on which an ankle is furthest ahead of its hip."""
    before, at, after = ahead[:-2], ahead[1:-1], ahead[2:]
    peaks = np.flatnonzero((at > before) & (at >= after) & (at > ahead.max() / 2))
    return peaks + 1 + (before - after)[peaks] / (2 * (before - 2 * at + after)[peaks])


def leg_cycles(neck, pelvis, hip, knee, ankle, toe):
    """Degrees (cycles, 3, 100) of one leg, from each foot strike to the next, seen from the side.

    They are the thigh's flexion from the trunk, the knee's, and the foot's from square to the shin.
    """
    forward = (pelvis[-1] - pelvis[0]) * (1, 1, 0)
    forward /= np.linalg.norm(forward)

    def swing(top, bottom):
        return np.degrees(np.arctan2((bottom - top) @ forward, (top - bottom)[:, 2]))

    thigh, shin = swing(hip, knee), swing(knee, ankle)
    angles = thigh - swing(neck, pelvis), thigh - shin, swing(ankle, toe) - shin - 90
    strikes, frames = _foot_strikes((ankle - hip) @ forward), np.arange(len(hip))
    cycles = [
        [np.interp(first + PERCENT * (last - first), frames, angle) for angle in angles]
        for first, last in pairwise(strikes)
    ]
    return np.reshape(cycles, (-1, 3, len(PERCENT)))


def flat_foot_slope(ankle, toe):
    """Degrees that the line from ankle to toe falls while a walking foot is flat and still.

    It is a property of the skeleton, and gait studies count the ankle's angle from it.
    """
    speed = np.linalg.norm(np.gradient(ankle, axis=0), axis=1)
    foot = (toe - ankle)[speed <= np.percentile(speed, 20)]
    return np.degrees(np.arcsin(-foot[:, 2] / np.linalg.norm(foot, axis=1))).mean()
