"""Exact search for the cheapest row, as one matrix product."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, dot
from .features import TRAJECTORY


@dataclass(frozen=True, eq=False)
class Query:
    """A row's cost is pose_weight * its squared pose distance, plus its squared trajectory
    distance, plus its bias, plus `penalty_weights` times its penalties."""

    features: Floats  # (n, features), scaled
    pose_weight: Floats  # (n,)
    penalty_weights: Floats  # (n, penalties)

    def costs(self, features: Floats, bias: Floats, penalties: Floats) -> Floats:
        """The cost of one row for each query."""
        gap = features - self.features
        pose, trajectory = gap[:, :-TRAJECTORY], gap[:, -TRAJECTORY:]
        distance = self.pose_weight * dot(pose, pose) + dot(trajectory, trajectory)
        return distance + bias + dot(self.penalty_weights, penalties)


class Index:
    """The rows that a search may return.

    Expanding the squares leaves a cost that is linear in a row's features and its two squared
    norms, so they are stored dimension-major and one float32 product gives every cost. Rows with
    the full first penalty are kept apart, and skipped where that alone rules them out.
    """

    def __init__(self, rows: Ints, features: Floats, bias: Floats, penalties: Floats) -> None:
        def terms(own: Ints) -> Floats:
            pose, trajectory = features[own, :-TRAJECTORY], features[own, -TRAJECTORY:]
            norms = [dot(pose, pose), dot(trajectory, trajectory) + bias[own]]
            stacked = np.vstack([-2 * pose.T, -2 * trajectory.T, *norms, penalties[own].T])
            return np.ascontiguousarray(stacked, np.float32)

        penalised = penalties[rows, 0] >= 1
        penalised &= not penalised.all()
        self._rows, self._spare_rows = rows[~penalised], rows[penalised]
        self._terms, self._spare_terms = terms(self._rows), terms(self._spare_rows)
        self._least_spare_bias = float(bias[self._spare_rows].min(initial=np.inf))

    def best(self, query: Query) -> Ints:
        if len(query.features) == 1:
            return self._best_for_one(query)
        pose, weight = query.features[:, :-TRAJECTORY], query.pose_weight[:, None]
        parts = (
            pose * weight,
            query.features[:, -TRAJECTORY:],
            weight,
            weight**0,
            query.penalty_weights,
        )
        factors = np.concatenate(parts, axis=1, dtype=np.float32)
        costs = factors @ self._terms
        winners = costs.argmin(1)
        if not len(self._spare_rows):
            return self._rows[winners]
        spare, each = factors @ self._spare_terms, np.arange(len(costs))
        rivals = spare.argmin(1)
        beaten = spare[each, rivals] < costs[each, winners]
        return np.where(beaten, self._spare_rows[rivals], self._rows[winners])

    def _best_for_one(self, query: Query) -> Ints:
        """With as few numpy calls as can be: for one query they cost as much as the product."""
        features, weight, penalty_weights = (
            query.features[0],
            query.pose_weight.item(),
            query.penalty_weights.tolist()[0],
        )
        width = len(features)
        factors = np.empty(len(self._terms), np.float32)
        factors[:width], factors[width:] = features, (weight, 1, *penalty_weights)
        if weight != 1:
            factors[: width - TRAJECTORY] *= weight
        costs = factors.dot(self._terms)
        winner = costs.argmin()
        least = costs.item(winner)
        if (
            least + float(factors[:width].dot(features))
            >= penalty_weights[0] + self._least_spare_bias
        ):
            spare = factors.dot(self._spare_terms)
            rival = spare.argmin()
            if spare.item(rival) < least:
                return self._spare_rows[rival : rival + 1].copy()
        return self._rows[winner : winner + 1].copy()
