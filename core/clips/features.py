"""The feature vector that frames are matched on: its layout, its values and their scaling."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import accumulate
from numbers import Real
from typing import ClassVar, NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints
from ..errors import MotionMatchingError, checked_number
from ..ground import FORWARD, TICK, TICK_RATE, GroundTransform, turn
from .frame_data import HORIZONS

FARTHEST_TIME = 3.0  # seconds into the past or the future at which a trajectory can be matched
MOST_TIMES = 12
_HEAVIEST = 1000  # far larger weights overflow the search
_LEAST_SHARE = 0.5  # of its group's deviation, for a dimension that barely varies
_STEERING_HORIZON = 2 / 3  # seconds


@dataclass(frozen=True, kw_only=True)
class MotionMatchingWeights:
    """How much each group of features counts in a search."""

    foot_position: float = 0.75
    foot_velocity: float = 1.0
    hip_velocity: float = 1.0
    bone_position: float = 1.5  # this and the next are for the extra feature bones
    bone_velocity: float = 0.5
    trajectory_position: float = 1.0
    trajectory_facing: float = 1.25

    def checked(self) -> tuple[float, ...]:
        """The weights in the order of `GROUPS`. Raises if they cannot be searched with."""
        weights = tuple(checked_number(getattr(self, name), f"weight {name}") for name in GROUPS)
        if max(weights) > _HEAVIEST:
            raise MotionMatchingError(f"A weight is {max(weights):g}. Keep them below {_HEAVIEST}.")
        if not any(getattr(self, name) for name in GROUPS if name not in BONE_GROUPS):
            raise MotionMatchingError(
                "Every weight is zero for the feet, hips and trajectory. Raise at least one."
            )
        return weights


GROUPS = tuple(group.name for group in fields(MotionMatchingWeights))
BONE_GROUPS = ("bone_position", "bone_velocity")


def checked_times(horizons: Iterable[float]) -> tuple[float, ...]:
    """The user's horizons in order, each on its nearest tick. Raises if they cannot be matched."""
    ticks: list[int] = []
    for seconds in horizons:
        if not (isinstance(seconds, Real) and TICK / 2 < abs(seconds) <= FARTHEST_TIME):
            raise MotionMatchingError(
                f"A horizon is {round(seconds, 3) if isinstance(seconds, float) else seconds!r}. "
                f"Give {TICK:.2f} to {FARTHEST_TIME:g} seconds, negative for the past."
            )
        if (tick := round(seconds * TICK_RATE)) in ticks:
            raise MotionMatchingError(
                f"Two horizons fall on {tick * TICK:.2f} s. Keep them 1/{TICK_RATE} s apart."
            )
        ticks.append(tick)
    if max(ticks, default=0) <= 0:
        raise MotionMatchingError("No horizon is in the future. Add one above zero, such as 0.66.")
    if len(ticks) > MOST_TIMES:
        raise MotionMatchingError(f"There are {len(ticks)} horizons. Give at most {MOST_TIMES}.")
    return tuple(tick / TICK_RATE for tick in sorted(ticks))


class _Group(NamedTuple):
    width: int
    least_deviation: float  # in leg lengths, if it is a length or a velocity
    has_length: bool = True


@dataclass(frozen=True, eq=False)
class FeatureSchema:
    """Names the columns of a feature vector: the pose's groups, then the trajectory's.

    Two legs, three times and no extra bones make 27 columns.
    """

    legs: int
    # Seconds from now, ascending, at which the trajectory is matched. The past is negative.
    times: Floats = field(default_factory=HORIZONS.copy)
    bones: tuple[int, ...] = ()  # matched besides the feet and the hips

    # Seconds ahead, as in `FrameData`. Steering looks at these, whichever times are matched.
    horizons: ClassVar[Floats] = HORIZONS

    @cached_property
    def _groups(self) -> dict[str, _Group]:
        groups = {
            "foot_position": _Group(3 * self.legs, 0.05),
            "foot_velocity": _Group(3 * self.legs, 0.3),
            "hip_velocity": _Group(3, 0.2),
            "bone_position": _Group(3 * len(self.bones), 0.05),
            "bone_velocity": _Group(3 * len(self.bones), 0.3),
            "trajectory_position": _Group(2 * len(self.times), 0.15),
            "trajectory_facing": _Group(2 * len(self.times), 0.25, has_length=False),
        }
        return {name: group for name, group in groups.items() if group.width}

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
    def ticks(self) -> Ints:
        return np.rint(self.times * TICK_RATE).astype(int)

    @cached_property
    def matches_horizons(self) -> bool:
        return np.array_equal(self.times, self.horizons)

    @cached_property
    def horizon_ticks(self) -> Ints:
        return np.rint(self.horizons * TICK_RATE).astype(int)

    @cached_property
    def steering_horizon(self) -> int:
        """The index of the horizon that live characters are steered and retimed towards."""
        return int(np.abs(self.horizons - _STEERING_HORIZON).argmin())

    def at_horizons(self, track: GroundTransform, ticks: Ints | int) -> GroundTransform:
        """Where a track (ticks,) is at the matched times of some ticks: (..., times). Ends hold."""
        return track.pick(np.add.outer(ticks, self.ticks).clip(0, len(track.yaw) - 1))


def pose_columns(*groups: Floats) -> Floats:
    """Pose features (n, columns), from each group's values (n, ...) in the order of `GROUPS`."""
    return np.concatenate([part.reshape(len(part), part[0].size) for part in groups], axis=1)


def trajectory_columns(position: Complexes, yaw: Floats) -> Floats:
    return np.concatenate([position, FORWARD * turn(yaw)], axis=1, dtype=complex).view(float)


@dataclass(frozen=True, eq=False)
class Scaling:
    """Normalises and weights features, so that their squared distance is the cost of a match."""

    schema: FeatureSchema
    mean: Floats  # (width,)
    factor: Floats

    def __call__(self, raw: Floats, columns: slice = slice(None)) -> Floats:
        return ((raw - self.mean[columns]) * self.factor[columns]).astype(np.float32)

    def pose(self, *groups: Floats) -> Floats:
        """Scaled pose features, from what `pose_columns` takes, in character space.

        The velocities include the root's travel.
        """
        return self(pose_columns(*groups), self.schema.pose)

    def trajectory(self, position: Complexes, yaw: Floats) -> Floats:
        """Scaled trajectory features, from the root (n, times) in character space."""
        return self(trajectory_columns(position, yaw), self.schema.trajectory)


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
        elif name in BONE_GROUPS:
            factor[columns] *= np.sqrt(min(1, 2 / len(schema.bones)))
        elif name.startswith("trajectory"):  # Its say is the same however often it is sampled.
            factor[columns] *= np.sqrt(len(HORIZONS) / (schema.times > 0).sum())
    return Scaling(schema, rows.mean(0, dtype=float).astype(np.float32), factor)
