"""What the planner's search pays for playing a clip on a step of a route, and for a cut.

A state carries its root's error from the route. Each step forgives part of it, which
`root_fitting` later absorbs.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats, Ints, clamp, dot
from ..clips.database import Database, split_speed_change
from ..clips.gaits import GAIT_CHANGE
from ..ground import TICK, TICK_RATE, GroundTransform, turn
from ..routes.route import Route
from ..smoothing import around

STEP = 4  # ticks
SHORTEST_PLAY = 2  # steps between cuts
WAITING = 0.02  # leg lengths a second
_TOO_FAST_TO_SHUFFLE, _TOO_FAST_TO_STAND = 0.25, 1.0
_KEPT_ERROR = 0.72  # share of the root's error that a step does not forgive
_SAME = 1e-9  # the most by which the targets of two steps that count as alike differ

# Errors count for each step, squared, in leg lengths or radians.
_CUT = 2.5
_CUT_POSE = 0.9
_CUT_CONTACT = 0.5
_ALONG_AND_ACROSS, _FACING = np.array([30.0, 90.0]), 5.0
_RETIMING = 3.0
_OFF_PACE = 40.0  # at a steady speed, of the gap in pace beyond...
_EASY_STRETCH = 0.1  # ...this one
_HURRIED_WALK = 6.0  # for each leg length a second beyond where people would run
_START_OR_STOP = 1.0  # playing one at a steady speed
_RUN_IN_A_WALK = 0.8  # the slow end of a run's start or stop, where the route only walks
_STEADY = 0.2  # the change of pace within half a second at which a speed is no longer steady
_LUNGING = 40.0  # a speed that even the longest stride falls short of
_LEAST_CYCLE_SPEED = 0.8  # leg lengths a second: a slower row is starting, stopping or turning
_BIAS = 0.15
_LOOKAHEAD = 0.5  # of a row's trajectory cost, when ranking states
_WRONG_TAGS = 6.0
_PIVOTING = 30.0  # turning a gait on the spot: its swings are too long for that, so an idle steps
_RESTLESS = 1.0  # moving while the route waits
_MID_STRIDE = 30.0  # starting or ending under way where the route is at rest
_GLIDING = 60.0  # standing while the route moves, even if no clip faces the way asked for
_STUTTER, _RUN_OUT = 50.0, 1e3


class States(NamedTuple):
    """One entry for each candidate take so far."""

    clip: Ints
    time: Floats
    cost: Floats
    error: Complexes  # the root less the route, in the world
    yaw_error: Floats
    age: Ints  # steps since the last cut

    def pick(self, index: Ints) -> "States":
        return States(*[values[index] for values in self])


class StepTargets:
    """What a route asks for on each step."""

    def __init__(self, database: Database, route: Route) -> None:
        last, size = len(route) - 1, database.size
        self.steps = -(-last // STEP)
        ticks = np.minimum(np.arange(self.steps + 1) * STEP, last)
        middles = np.minimum(ticks + STEP // 2, last)
        wanted, velocity = GroundTransform(route.position, route.yaw), route.velocity
        future = wanted.pick(ticks[:, None]).towards(database.schema.at_horizons(wanted, ticks))
        self.trajectories = database.scaling.trajectory(*future)
        self.velocity, self.yaw = velocity[middles], route.yaw[ticks]
        self.turns = np.append(np.diff(self.yaw) * STEP / np.diff(ticks), 0)
        speed = np.abs(velocity)
        pace = database.pace(speed)
        change = np.ptp(around(pace, TICK_RATE // 2)[middles], axis=-1)
        self.pace, self.steady = pace[middles], np.maximum(1 - change / _STEADY, 0)
        self.steady *= speed[middles] > _TOO_FAST_TO_SHUFFLE * size
        self.steady *= database.can_sustain(self.pace)
        self.rests = speed < WAITING * size  # one a tick
        self.waits = around(self.rests, TICK_RATE // 2)[middles].any(-1)
        self.may_stand = self.waits | (speed[middles] < _TOO_FAST_TO_STAND * size)
        self.only_walks = around(speed, TICK_RATE)[middles].max(-1) < 0.75 * GAIT_CHANGE * size
        self.tags = [route.tag_sets[index] for index in route.tag_index[middles]]

    def steps_like(self, other: "StepTargets") -> int:
        """How many steps from the start another route has in common with this one."""
        count = min(self.steps, other.steps) + 1
        alike = (np.abs(self._table()[:count] - other._table()[:count]) < _SAME).all(1)
        alike &= [tags == others for tags, others in zip(self.tags, other.tags, strict=False)]
        # A step is also ranked by the next one's trajectory.
        return max(int(np.append(alike, False).argmin()) - 1, 0)

    def _table(self) -> Floats:
        motion = self.trajectories, self.velocity, self.yaw, self.turns
        return np.column_stack([*motion, self.steady, self.waits, self.only_walks])


class StepCosts:
    """Advances states along a route. What depends on a row alone is tabled once."""

    def __init__(self, database: Database, targets: StepTargets) -> None:
        self._database, self._targets = database, targets
        size, speed = database.size, database.speed
        # Turns an error into its parts along the way of travel and across it, in leg lengths.
        self._to_way = turn(-np.angle(targets.velocity)) / size
        self._pace = database.pace(speed)
        self._retiming = _RETIMING * np.minimum(speed / size, 1) ** 2
        self._cycle_speed = np.maximum(speed, _LEAST_CYCLE_SPEED * size)
        self._trajectories = np.ascontiguousarray(database.trajectory_features)
        self._trajectory_norms = dot(self._trajectories, self._trajectories)
        library = database.library
        periods = np.where(library.loops, library.spans, np.inf)
        self._timing = np.array([library.starts + 0.5, library.rates, periods, library.spans])
        self._traits, self._trait_costs = _traits(database, targets)
        poses = np.column_stack(
            [_CUT_POSE**0.5 * database.pose_features, _CUT_CONTACT**0.5 * database.planted]
        ).astype(np.float32)
        self._norms = dot(poses, poses)
        # The product of one of each is the pose's part of a cut's cost, less the entry's norm.
        self._leaving = np.column_stack([poses, self._norms])
        self._entering = np.column_stack([-2 * poses, np.ones_like(self._norms)])

    def rows_of(self, clip: Ints, time: Floats) -> Ints:
        """`Library.row` at half its cost, for times that are not negative."""
        start, rate, period, span = self._timing.take(clip, 1)
        return (start + np.minimum(np.fmod(time * rate, period), span)).astype(int)

    def at_end(self, rows: Ints, pose: Floats | None, tick: int) -> Floats:
        """The cost of starting or ending on rows, near some scaled pose features if given."""
        if pose is None:
            return _MID_STRIDE * self._targets.rests[tick] * ~self._database.stands[rows]
        gap = self._database.pose_features[rows] - pose
        return _CUT_POSE * dot(gap, gap).astype(float)

    def ahead(self, step: int, rows: Ints) -> Floats:
        """A guess at what states on some rows will cost after a step, less what they all share."""
        likeness = self._trajectories.take(rows, 0) @ self._targets.trajectories[step + 1]
        return _LOOKAHEAD * (self._trajectory_norms[rows] - 2 * likeness)

    def with_cuts(self, states: States, rows: Ints, entries: Ints) -> tuple[States, Ints]:
        """The states on `rows` and the cheapest cut to each entry, and the parent of each."""
        database, least = self._database, states.cost.min()
        # A clip that is running out may be left at once; nothing else may stutter.
        hasty = (states.age < SHORTEST_PLAY) & (database.runway[rows] > STEP * TICK)
        leaving = self._leaving.take(rows, 0).T.copy()
        leaving[-1] += states.cost - least + _STUTTER * hasty
        costs = self._entering.take(entries, 0) @ leaving
        parent = costs.argmin(1)
        cost = costs[np.arange(len(entries)), parent] + self._norms[entries].astype(float)
        parents = np.concatenate([np.arange(len(rows)), parent])
        both = States(
            np.concatenate([states.clip, database.clip[entries]]),
            np.concatenate([states.time, database.time[entries]]),
            np.concatenate([states.cost, cost + (least + _CUT)]),
            states.error[parents],
            states.yaw_error[parents],
            np.concatenate([states.age, np.zeros(len(entries), int)]),
        )
        return both, parents

    def played(self, step: int, states: States) -> tuple[States, Floats]:
        """The states a step later, with that step's cost, and the rate at which each played."""
        database, targets, seconds = self._database, self._targets, STEP * TICK
        velocity, turns = complex(targets.velocity[step]), float(targets.turns[step])
        middle, speed = self.rows_of(states.clip, states.time + seconds / 2), abs(velocity)
        rate, stride = split_speed_change(speed, database.speed[middle], database.size)
        lasts, stretch = rate * seconds, rate * stride
        turned = database.frame_data.turn_rate[middle] * lasts
        yaw = states.yaw_error + (turned / 2 + targets.yaw[step])
        moved = turn(yaw) * (database.frame_data.velocity[middle] * stretch)
        error = _KEPT_ERROR * (states.error + (moved - velocity) * seconds)
        # Forgiveness keeps it well within half a turn, so it needs no wrapping.
        yaw_error = _KEPT_ERROR * (states.yaw_error + (turned - turns))

        seen = (error * self._to_way[step]).view(float).reshape(-1, 2)
        cost = states.cost + (seen * seen) @ _ALONG_AND_ACROSS + _FACING * yaw_error**2
        cost += self._retiming[middle] * np.log(stretch) ** 2
        cost += self._traits.take(middle, 0) @ self._trait_costs[step]
        if steady := targets.steady[step]:
            gap = np.abs(self._pace[middle] - targets.pace[step])
            cost += steady * _OFF_PACE * np.maximum(gap - _EASY_STRETCH, 0) ** 2
        cost += _LUNGING * clamp(speed / (self._cycle_speed[middle] * stretch) - 1, 0, 1) ** 2
        if speed < _TOO_FAST_TO_SHUFFLE * database.size:
            cost += _PIVOTING * (turned - turns) ** 2 * database.in_gait[middle]
        cost[database.runway[middle] < lasts / 2] += _RUN_OUT
        time = states.time + lasts
        return States(states.clip, time, cost, error, yaw_error, states.age + 1), rate


def _traits(database: Database, targets: StepTargets) -> tuple[Floats, Floats]:
    """How far rows have some traits (rows, n), and what each costs on each step (steps, n)."""
    pace, steady = np.abs(targets.velocity) / database.size, targets.steady
    walks = database.blended & (database.speed < GAIT_CHANGE * database.size)
    pairs = [
        (database.bias, np.full(len(pace), _BIAS)),
        (database.unsteadiness, _START_OR_STOP * steady),
        (walks, _HURRIED_WALK * steady * np.maximum(pace - GAIT_CHANGE, 0)),
        (database.near_a_run, _RUN_IN_A_WALK * targets.only_walks),
        (~database.stands, _RESTLESS * (pace < WAITING)),
        (database.stands, _GLIDING * pace**2 * (pace > _TOO_FAST_TO_SHUFFLE)),
    ]
    for tags in dict.fromkeys(targets.tags):
        asked = np.array([each == tags for each in targets.tags])
        pairs.append((~database.allowed(tags), _WRONG_TAGS * asked))
    traits, costs = (np.column_stack(columns) for columns in zip(*pairs, strict=True))
    return traits, costs
