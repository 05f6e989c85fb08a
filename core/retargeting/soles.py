"""The underside of a foot, as points that ride on its bones."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Complexes, Floats
from ..chains.chains import Limb
from ..ground import flat
from .motion import BodyMotion
from .stance import Stance
from .turns import BACK

# In leg lengths.
_HEEL, _BALL, _TOE = 0.04, 0.14, 0.05  # behind the ankle, ahead of it, and ahead of the ball
_BEARING = 0.01  # points this near the lowest share the weight
_SHARED_SKIN = 0.25  # a usual weight of the foot on the low skin of a shin


@dataclass(frozen=True, eq=False)
class Sole:
    points: dict[int, Floats]  # by bone, (n, 3) in the stance
    shin: int = -1  # a bone among those, whose skin the `foot` moves a little too
    foot: int = -1

    def _moved(self, motion: BodyMotion) -> Floats:
        """All the points, (frames, n, 3)."""
        moved = {bone: motion.points(bone, each) for bone, each in self.points.items()}
        if self.shin in moved:
            with_foot = motion.points(self.foot, self.points[self.shin])
            moved[self.shin] += _SHARED_SKIN * (with_foot - moved[self.shin])
        return np.concatenate(list(moved.values()), axis=1)

    def lowest(self, motion: BodyMotion) -> Floats:
        """The lowest point's height (frames,)."""
        return np.asarray(self._moved(motion)[..., 2].min(1))

    def track(self, motion: BodyMotion) -> tuple[Floats, Complexes]:
        """That height, and how far the bearing part slides from each frame to the next."""
        points = self._moved(motion)
        lowest = points[..., 2].min(1)
        above = (points[..., 2] - lowest[:, None]) / motion.stance.leg_length
        weights = np.exp(-(above[1:] + above[:-1]) / (2 * _BEARING)) + 1e-30
        return lowest, (np.diff(flat(points), axis=0) * weights).sum(1) / weights.sum(1)


def sole_of(stance: Stance, limb: Limb) -> Sole:
    """From the skin, or else a heel, a ball and a toe of usual sizes."""
    foot = limb.end if limb.end >= 0 else limb.lower[-1]
    ankle, floor, size = stance.joints(limb)[2], stance.sole_height(limb), stance.leg_length
    top = max(ankle[2], floor + _BALL * size)
    shin = limb.lower[-1]  # A thick one meets the floor as it leans.
    outlines = {b: stance.outline(b) for b in (*np.flatnonzero(stance.chains.below(foot)), shin)}
    points = {
        int(bone): low for bone, each in outlines.items() if len(low := each[each[:, 2] <= top])
    }
    if points:
        return Sole(points, shin, foot)
    if limb.end < 0 or stance.chains.four_legged:
        points = {
            limb.bones[-1]: np.array([ankle if limb.end < 0 else stance.heads[limb.bones[-1]]])
        }
    elif limb.digits:
        toe = limb.digits[0][0]
        ball = stance.heads[toe]
        points = {
            foot: np.array([ankle + _HEEL * size * BACK, ball]),
            toe: np.array([ball - _TOE * size * BACK]),
        }
    else:
        points = {foot: ankle + np.outer((_HEEL, -_BALL), size * BACK)}
    return Sole({bone: each * (1, 1, 0) + (0, 0, floor) for bone, each in points.items()})
