"""The numbers that frames are matched on: 27 for two feet."""

from dataclasses import dataclass, fields

import numpy as np

from ..arrays import Bools, Complexes, Floats
from ..errors import MotionMatchingError, checked_number
from ..ground import FORWARD, turn
from .frame_data import HORIZONS, FrameData

TRAJECTORY = 4 * len(HORIZONS)  # the last features: future positions, then future facings
_HEAVIEST = 1000  # far larger weights overflow the search
_LEAST_SHARE = 0.5  # of its group's deviation, for a dimension that barely varies
# The least deviation of each group, in leg lengths where it has a unit.
_LEAST_DEVIATION = (0.05, 0.3, 0.2, 0.15, 0.25)


@dataclass(frozen=True, kw_only=True)
class MotionMatchingWeights:
    """How much each group of features counts in a search."""

    foot_position: float = 0.75
    foot_velocity: float = 1.0
    hip_velocity: float = 1.0
    trajectory_position: float = 1.0
    trajectory_facing: float = 1.25

    def checked(self) -> tuple[float, ...]:
        weights = tuple(checked_number(getattr(self, name), f"weight {name}") for name in GROUPS)
        if max(weights) > _HEAVIEST:
            raise MotionMatchingError(f"A weight is {max(weights):g}. Keep them below {_HEAVIEST}.")
        if not any(weights):
            raise MotionMatchingError("Every weight is zero. Raise at least one.")
        return weights


GROUPS = tuple(group.name for group in fields(MotionMatchingWeights))


def group_edges(legs: int) -> list[int]:
    return np.cumsum([0, 3 * legs, 3 * legs, 3, TRAJECTORY // 2, TRAJECTORY // 2]).tolist()


def pose_features(feet: Floats, foot_velocity: Floats, hip_velocity: Floats) -> Floats:
    """From character-space (n, legs, 3), (n, legs, 3) and (n, 3); velocities include travel."""
    count = len(feet)
    return np.concatenate(
        [feet.reshape(count, -1), foot_velocity.reshape(count, -1), hip_velocity], 1
    )


def trajectory_features(position: Complexes, yaw: Floats) -> Floats:
    """From the root's future (n, horizons) in character space."""
    return np.concatenate([position, FORWARD * turn(yaw)], axis=1, dtype=complex).view(float)


def raw_features(frame_data: FrameData) -> Floats:
    """(rows, features) before scaling."""
    pose = pose_features(frame_data.feet, frame_data.foot_velocity, frame_data.centre_velocity)
    trajectory = trajectory_features(frame_data.future, frame_data.future_yaw)
    return np.concatenate([pose, trajectory], axis=1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Scaling:
    """Makes squared distance between features the cost of a match."""

    mean: Floats
    factor: Floats

    def __call__(self, raw: Floats, columns: slice = slice(None)) -> Floats:
        return ((raw - self.mean[columns]) * self.factor[columns]).astype(np.float32)

    def trajectory(self, position: Complexes, yaw: Floats) -> Floats:
        return self(trajectory_features(position, yaw), slice(-TRAJECTORY, None))


def find_scaling(
    raw: Floats, counted: Bools, weights: MotionMatchingWeights, size: float
) -> Scaling:
    rows = raw[counted]
    deviation = rows.std(0, dtype=float)
    factor = np.empty_like(deviation)
    edges = group_edges((raw.shape[1] - TRAJECTORY - 3) // 6)
    for group, weight in enumerate(weights.checked()):
        own = slice(edges[group], edges[group + 1])
        least = _LEAST_DEVIATION[group] * (1 if GROUPS[group] == "trajectory_facing" else size)
        least = max(least, _LEAST_SHARE * np.sqrt(np.mean(deviation[own] ** 2)))
        factor[own] = weight / np.maximum(deviation[own], least)
    return Scaling(rows.mean(0, dtype=float).astype(np.float32), factor.astype(np.float32))
