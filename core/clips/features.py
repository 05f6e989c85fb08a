"""The feature vector that frames are matched on: its layout, its values and their scaling."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints
from ..errors import MotionMatchingError, checked_number
from ..ground import FORWARD, TICK_RATE, GroundTransform, turn
from .frame_data import HORIZONS, FrameData

_HEAVIEST = 1000  # far larger weights overflow the search
_LEAST_SHARE = 0.5  # of its group's deviation, for a dimension that barely varies
_STEERING_HORIZON = 2 / 3  # seconds


@dataclass(frozen=True, kw_only=True)
class MotionMatchingWeights:
    """How much each group of features counts in a search."""

    foot_position: float = 0.75
    foot_velocity: float = 1.0
    hip_velocity: float = 1.0
    trajectory_position: float = 1.0
    trajectory_facing: float = 1.25

    def checked(self) -> tuple[float, ...]:
        """The weights in the order of `GROUPS`. Raises if they cannot be searched with."""
        weights = tuple(checked_number(getattr(self, name), f"weight {name}") for name in GROUPS)
        if max(weights) > _HEAVIEST:
            raise MotionMatchingError(f"A weight is {max(weights):g}. Keep them below {_HEAVIEST}.")
        if not any(weights):
            raise MotionMatchingError("Every weight is zero. Raise at least one.")
        return weights


GROUPS = tuple(group.name for group in fields(MotionMatchingWeights))


class _Group(NamedTuple):
    width: int
    least_deviation: float  # in leg lengths, if it is a length or a velocity
    has_length: bool = True


@dataclass(frozen=True, eq=False)
class FeatureSchema:
    """Names the columns of a feature vector: the pose's groups, then the trajectory's.

    Two legs and three horizons make 27 columns.
    """

    legs: int
    horizons: Floats = field(default_factory=HORIZONS.copy)  # seconds ahead, as in `FrameData`

    @cached_property
    def _groups(self) -> dict[str, _Group]:
        return {
            "foot_position": _Group(3 * self.legs, 0.05),
            "foot_velocity": _Group(3 * self.legs, 0.3),
            "hip_velocity": _Group(3, 0.2),
            "trajectory_position": _Group(2 * len(self.horizons), 0.15),
            "trajectory_facing": _Group(2 * len(self.horizons), 0.25, has_length=False),
        }

    @cached_property
    def groups(self) -> dict[str, slice]:
        """Each group's columns, by the name of its weight."""
        stops = accumulate(group.width for group in self._groups.values())
        return {
            name: slice(stop - group.width, stop)
            for (name, group), stop in zip(self._groups.items(), stops, strict=True)
        }

    @cached_property
    def width(self) -> int:
        return sum(group.width for group in self._groups.values())

    @cached_property
    def pose(self) -> slice:
        return slice(0, self.groups["trajectory_position"].start)

    @cached_property
    def trajectory(self) -> slice:
        return slice(self.pose.stop, self.width)

    @cached_property
    def horizon_ticks(self) -> Ints:
        return np.rint(self.horizons * TICK_RATE).astype(int)

    @cached_property
    def steering_horizon(self) -> int:
        """The index of the horizon that live characters are steered and retimed towards."""
        return int(np.abs(self.horizons - _STEERING_HORIZON).argmin())

    def at_horizons(self, track: GroundTransform, ticks: Ints | int) -> GroundTransform:
        """Where a track (ticks,) is at the horizons of some ticks: (..., horizons). Ends hold."""
        return track.pick(np.add.outer(ticks, self.horizon_ticks).clip(0, len(track.yaw) - 1))

    def extract(self, frame_data: FrameData) -> Floats:
        """Every row's features (rows, width), before scaling."""
        pose = _pose(frame_data.feet, frame_data.foot_velocity, frame_data.centre_velocity)
        trajectory = _trajectory(frame_data.future, frame_data.future_yaw)
        return np.concatenate([pose, trajectory], axis=1, dtype=np.float32)


def _pose(feet: Floats, foot_velocity: Floats, hip_velocity: Floats) -> Floats:
    parts = feet, foot_velocity, hip_velocity
    return np.concatenate([part.reshape(len(feet), -1) for part in parts], axis=1)


def _trajectory(position: Complexes, yaw: Floats) -> Floats:
    return np.concatenate([position, FORWARD * turn(yaw)], axis=1, dtype=complex).view(float)


@dataclass(frozen=True, eq=False)
class Scaling:
    """Normalises and weights features, so that their squared distance is the cost of a match."""

    schema: FeatureSchema
    mean: Floats  # (width,)
    factor: Floats

    def __call__(self, raw: Floats, columns: slice = slice(None)) -> Floats:
        return ((raw - self.mean[columns]) * self.factor[columns]).astype(np.float32)

    def pose(self, feet: Floats, foot_velocity: Floats, hip_velocity: Floats) -> Floats:
        """Scaled pose features, from (n, legs, 3), (n, legs, 3) and (n, 3) in character space.

        The velocities include the root's travel.
        """
        return self(_pose(feet, foot_velocity, hip_velocity), self.schema.pose)

    def trajectory(self, position: Complexes, yaw: Floats) -> Floats:
        """Scaled trajectory features, from the root (n, horizons) in character space."""
        return self(_trajectory(position, yaw), self.schema.trajectory)


def find_scaling(
    schema: FeatureSchema, raw: Floats, counted: Bools, weights: MotionMatchingWeights, size: float
) -> Scaling:
    """The scaling for the `counted` rows of features (rows, width). `size` is a leg's length."""
    rows, weight_of = raw[counted], dict(zip(GROUPS, weights.checked(), strict=True))
    deviation, factor = rows.std(0, dtype=float), np.empty(schema.width, np.float32)
    for name, group in schema._groups.items():
        columns = schema.groups[name]
        least = group.least_deviation * (size if group.has_length else 1)
        least = max(least, _LEAST_SHARE * np.sqrt(np.mean(deviation[columns] ** 2)))
        factor[columns] = weight_of[name] / np.maximum(deviation[columns], least)
        if name.startswith("foot"):  # Many feet count as two, or the pose would outweigh any goal.
            factor[columns] *= np.sqrt(min(1, 2 / schema.legs))
    return Scaling(schema, rows.mean(0, dtype=float).astype(np.float32), factor)
