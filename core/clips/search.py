"""Exact search for the cheapest row, as one matrix product."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, dot
from .features import FeatureSchema


@dataclass(frozen=True, eq=False)
class Query:
    """What n searches look for.

    A row's cost is `pose_weight` times its squared pose distance, plus its squared trajectory
    distance, plus its bias, plus `penalty_weights` times its penalties.
    """

    features: Floats  # (n, width), scaled
    pose_weight: Floats  # (n,)
    penalty_weights: Floats  # (n, penalties)

    def costs(
        self, schema: FeatureSchema, features: Floats, bias: Floats, penalties: Floats
    ) -> Floats:
        """The costs (n,) of n rows, one for each search."""
        gap = features - self.features
        pose, trajectory = gap[:, schema.pose], gap[:, schema.trajectory]
        distance = self.pose_weight * dot(pose, pose) + dot(trajectory, trajectory)
        return distance + bias + dot(self.penalty_weights, penalties)


class Index:
    """Searches some `rows` of a database's features, biases and penalties.

    Expanding the squares leaves a cost that is linear in a row's features and its two squared
    norms, so they are stored dimension-major and one float32 product gives every cost. Rows with
    the full first penalty are kept apart, and skipped where that alone rules them out.
    """

    def __init__(
        self, schema: FeatureSchema, rows: Ints, features: Floats, bias: Floats, penalties: Floats
    ) -> None:
        def terms(chosen: Ints) -> Floats:
            pose, trajectory = features[chosen, schema.pose], features[chosen, schema.trajectory]
            norms = [dot(pose, pose), dot(trajectory, trajectory) + bias[chosen]]
            stacked = np.vstack([-2 * features[chosen].T, *norms, penalties[chosen].T])
            return np.ascontiguousarray(stacked, np.float32)

        penalised = penalties[rows, 0] >= 1
        penalised &= not penalised.all()
        self._pose = schema.pose
        self._rows, self._penalised_rows = rows[~penalised], rows[penalised]
        self._terms, self._penalised_terms = terms(self._rows), terms(self._penalised_rows)
        self._least_penalised_bias = float(bias[self._penalised_rows].min(initial=np.inf))

    def best(self, query: Query) -> Ints:
        """The cheapest row (n,) for each search."""
        if len(query.features) == 1:
            return self._best_for_one(query)
        weight = query.pose_weight[:, None]
        parts = query.features, weight, np.ones_like(weight), query.penalty_weights
        factors = np.concatenate(parts, axis=1, dtype=np.float32)
        factors[:, self._pose] *= weight
        costs = factors @ self._terms
        winners = costs.argmin(1)
        if not len(self._penalised_rows):
            return self._rows[winners]
        penalised, each = factors @ self._penalised_terms, np.arange(len(costs))
        rivals = penalised.argmin(1)
        beaten = penalised[each, rivals] < costs[each, winners]
        return np.where(beaten, self._penalised_rows[rivals], self._rows[winners])

    def _best_for_one(self, query: Query) -> Ints:
        """`best` in few numpy calls, since for one search they cost as much as the product."""
        features, weight = query.features[0], query.pose_weight.item()
        width, penalty_weights = len(features), query.penalty_weights.tolist()[0]
        factors = np.empty(len(self._terms), np.float32)
        factors[:width], factors[width:] = features, (weight, 1, *penalty_weights)
        if weight != 1:
            factors[self._pose] *= weight
        costs = factors.dot(self._terms)
        winner = costs.argmin()
        least = costs.item(winner)
        full_cost = least + float(factors[:width].dot(features))
        if full_cost >= penalty_weights[0] + self._least_penalised_bias:
            penalised = factors.dot(self._penalised_terms)
            rival = penalised.argmin()
            if penalised.item(rival) < least:
                return self._penalised_rows[rival : rival + 1].copy()
        return self._rows[winner : winner + 1].copy()
