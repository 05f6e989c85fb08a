"""Exact search for the cheapest row, as one matrix product."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, dot
from .features import TRAJECTORY


@dataclass(frozen=True, eq=False)
class Query:
    """A row's cost is pose_weight * its squared pose distance, plus its squared trajectory
    distance, plus its bias, plus `urges` times its penalties."""

    features: Floats  # (n, features), scaled
    pose_weight: Floats  # (n,)
    urges: Floats  # (n, penalties)

    def costs(self, features: Floats, bias: Floats, penalties: Floats) -> Floats:
        """The cost of one row for each query."""
        gap = features - self.features
        pose, trajectory = gap[:, :-TRAJECTORY], gap[:, -TRAJECTORY:]
        distance = self.pose_weight * dot(pose, pose) + dot(trajectory, trajectory)
        return distance + bias + dot(self.urges, penalties)


class Index:
    """The rows that a search may return.

    Expanding the squares leaves a cost that is linear in a row's features and its two squared
    norms, so they are stored dimension-major and one float32 product gives every cost.
    """

    def __init__(self, rows: Ints, features: Floats, bias: Floats, penalties: Floats) -> None:
        self.rows = rows
        pose, trajectory = features[rows, :-TRAJECTORY], features[rows, -TRAJECTORY:]
        norms = [dot(pose, pose), dot(trajectory, trajectory) + bias[rows]]
        self._terms = np.ascontiguousarray(
            np.vstack([-2 * pose.T, -2 * trajectory.T, *norms, penalties[rows].T]), np.float32
        )

    def best(self, query: Query) -> Ints:
        count, width = query.features.shape
        factors = np.empty((count, len(self._terms)), np.float32)
        factors[:, :width] = query.features
        factors[:, : width - TRAJECTORY] *= query.pose_weight[:, None]
        factors[:, width], factors[:, width + 1] = query.pose_weight, 1
        factors[:, width + 2 :] = query.urges
        return self.rows[(factors @ self._terms).argmin(1)]
