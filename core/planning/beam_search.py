"""Chooses what plays along a whole route, by a beam search over database rows.

Every step, each state plays on, and the rows that best fit the route ahead are entered by a cut
from whichever state reaches them most cheaply. A state carries its root's error from the route;
each step forgives part of it, which `root_fitting` later absorbs. Choices become final a little
behind the search's front, so that they depend on nothing far ahead of them.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, Ints, clamp, dot
from ..clips.database import Database, split_speed_change
from ..clips.gaits import GAIT_CHANGE
from ..ground import TICK, TICK_RATE, GroundTransform, turn, wrapped
from ..jobs import Job, Progress
from ..routes.route import Route
from ..smoothing import around, blur

STEP = 4  # ticks
_BEAM = 220
_OPEN_STEPS = 10  # behind the front, in which states may still differ
_RESTING_STATES = 8  # kept besides, where the route is about to wait
_MOVING_ENTRIES, _STANDING_ENTRIES = 200, 24
_MOST_CANDIDATES = 24_000  # rows ranked on each step; a larger library is thinned to this
_SHORTEST_PLAY = 2  # steps between cuts
_KEPT_ERROR = 0.72  # share of the root's error that a step does not forgive

# Costs. Errors count for each step, squared, in leg lengths or radians.
_CUT = 2.5
_CUT_POSE = 0.9
_CUT_CONTACT = 0.5
_ACROSS, _ALONG, _FACING = 90.0, 30.0, 5.0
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
_WAITING, _TOO_FAST_TO_SHUFFLE = 0.02, 0.25  # leg lengths a second


class Choice(NamedTuple):
    """What plays on each step."""

    clip: Ints
    time: Floats  # at the step's start
    rate: Floats
    cut: Bools


class _States(NamedTuple):
    """The beam: one entry for each candidate take so far."""

    clip: Ints
    time: Floats
    cost: Floats
    error: Complexes  # the root less the route, in the world
    yaw_error: Floats
    age: Ints  # steps since the last cut
    parent: Ints

    def pick(self, index: Ints) -> "_States":
        return _States(*(values[index] for values in self))


class _StepTargets:
    """What a route asks for on each step."""

    def __init__(self, database: Database, route: Route) -> None:
        last = len(route) - 1
        self.steps = -(-last // STEP)
        ticks = np.minimum(np.arange(self.steps + 1) * STEP, last)
        middles = np.minimum(ticks + STEP // 2, last)
        wanted = GroundTransform(route.position, route.yaw)
        future = wanted.pick(ticks[:, None]).towards(database.schema.at_horizons(wanted, ticks))
        self.trajectories = database.scaling.trajectory(*future)
        self.velocity, self.yaw = route.velocity[middles], route.yaw[ticks]
        self.turns = np.diff(self.yaw) * STEP / np.diff(ticks)
        # Turns an error into its parts along the way of travel and across it, in leg lengths.
        self.to_way = turn(-np.angle(self.velocity)) / database.size
        pace = database.pace(np.abs(route.velocity))
        change = np.ptp(around(pace, TICK_RATE // 2)[middles], axis=-1)
        self.pace, self.steady = pace[middles], np.maximum(1 - change / _STEADY, 0)
        self.steady *= np.abs(self.velocity) > _TOO_FAST_TO_SHUFFLE * database.size
        self.steady *= database.can_sustain(self.pace)
        waiting = np.abs(route.velocity) < _WAITING * database.size
        self.waits = around(waiting, TICK_RATE // 2)[middles].any(-1)
        fastest = around(np.abs(route.velocity), TICK_RATE)[middles].max(-1)
        self.only_walks = fastest < 0.75 * GAIT_CHANGE * database.size
        self.tags = route.tag_index[middles]
        self.tag_costs = [_WRONG_TAGS * ~database.allowed(tags) for tags in route.tag_sets]


def choose(
    database: Database, route: Route, first: Floats | None = None, last: Floats | None = None
) -> Job[Choice]:
    """The cheapest sequence of clips along a route, one entry for each `STEP` ticks.

    `first` and `last` are scaled pose features that the take should start and end close to.
    """
    targets = _StepTargets(database, route)
    candidates = [_Candidates(database, database.entries(tags)) for tags in route.tag_sets]

    def end_cost(rows: Ints, pose: Floats | None, tick: int) -> Floats:
        if pose is None:
            rests = abs(route.velocity[tick]) < _WAITING * database.size
            return _MID_STRIDE * rests * ~database.stands[rows]
        gap = database.pose_features[rows] - pose
        return _CUT_POSE * dot(gap, gap).astype(float)

    rows = candidates[targets.tags[0]].best(targets.trajectories[0])
    none = np.zeros(len(rows), int)
    clip, time, cost = database.clip[rows], database.time[rows], end_cost(rows, first, 0)
    states = _States(clip, time, cost, none * 0j, none * 0.0, none, none)
    history: list[tuple[Choice, Ints]] = []
    ancestors = np.zeros((len(rows), _OPEN_STEPS), int)  # of each state, the oldest first
    for step in range(targets.steps):
        if step % 64 == 0:
            yield Progress(step / targets.steps, "Planning")
        if step:
            entries = candidates[targets.tags[step]].best(targets.trajectories[step])
            states = _with_cuts(database, states, rows, entries)
        played, rate = _play_step(database, targets, step, states)
        rows = database.library.row(played.clip, played.time)
        gap = database.trajectory_features[rows] - targets.trajectories[step + 1]
        order = np.argsort(played.cost + _LOOKAHEAD * dot(gap, gap))
        # States on one row have one future, unless one of them may not cut yet.
        kinds = 2 * rows[order] + (played.age[order] < _SHORTEST_PLAY)
        keep = order[np.sort(np.unique(kinds, return_index=True)[1])]
        # The rows of a slow walk are all alike too, and would leave no room to come to rest.
        resting = keep[_BEAM:][database.stands[rows[keep[_BEAM:]]]]
        keep = np.concatenate([keep[:_BEAM], resting[: _RESTING_STATES * targets.waits[step]]])
        ancestors = ancestors[states.parent[keep]]
        agrees = ancestors[:, 0] == ancestors[0, 0]  # with the best state
        keep, ancestors = keep[agrees], ancestors[agrees]
        ancestors = np.column_stack([ancestors[:, 1:], np.arange(len(keep))])
        step_choices = Choice(
            states.clip[keep], states.time[keep], rate[keep], states.age[keep] == 0
        )
        history.append((step_choices, states.parent[keep]))
        states, rows = played.pick(keep), rows[keep]

    state, picked = int(np.argmin(states.cost + end_cost(rows, last, -1))), []
    for step_choices, parent in reversed(history):
        picked.append([values[state] for values in step_choices])
        state = parent[state]
    choice = Choice(*(np.array(column[::-1]) for column in zip(*picked, strict=True)))
    choice.cut[0] = False
    return choice


def _play_step(
    database: Database, targets: _StepTargets, step: int, states: _States
) -> tuple[_States, Floats]:
    """The states a step later, with that step's cost, and the rate at which each played."""
    frame_data, size, seconds = database.frame_data, database.size, STEP * TICK
    velocity = targets.velocity[step]
    middle = database.library.row(states.clip, states.time + seconds / 2)
    clip_speed, pace = database.speed[middle], abs(velocity) / size
    rate, stride = split_speed_change(abs(velocity), clip_speed, size)
    turned = frame_data.turn_rate[middle] * rate * seconds
    yaw = targets.yaw[step] + states.yaw_error + turned / 2
    moved = turn(yaw) * frame_data.velocity[middle] * (rate * stride)
    error = _KEPT_ERROR * (states.error + (moved - velocity) * seconds)
    yaw_error = _KEPT_ERROR * wrapped(states.yaw_error + turned - targets.turns[step])

    seen = error * targets.to_way[step]
    stretched = np.log(rate * stride) * np.minimum(clip_speed / size, 1)
    cost = states.cost + _ALONG * seen.real**2 + _ACROSS * seen.imag**2 + _FACING * yaw_error**2
    cost += _RETIMING * stretched**2 + _BIAS * database.bias[middle]
    if steady := targets.steady[step]:
        gap = np.abs(database.pace(clip_speed) - targets.pace[step])
        off_pace = _OFF_PACE * np.maximum(gap - _EASY_STRETCH, 0) ** 2
        if pace > GAIT_CHANGE:
            walks = database.blended[middle] & (clip_speed < GAIT_CHANGE * size)
            off_pace += _HURRIED_WALK * (pace - GAIT_CHANGE) * walks
        cost += steady * (off_pace + _START_OR_STOP * database.unsteadiness[middle])
    if targets.only_walks[step]:
        cost += _RUN_IN_A_WALK * database.near_a_run[middle]
    shortfall = (
        abs(velocity) / (np.maximum(clip_speed, _LEAST_CYCLE_SPEED * size) * rate * stride) - 1
    )
    cost += _LUNGING * clamp(shortfall, 0, 1) ** 2
    cost += targets.tag_costs[targets.tags[step]][middle]
    if pace < _TOO_FAST_TO_SHUFFLE:
        cost += _PIVOTING * (turned - targets.turns[step]) ** 2 * database.in_gait[middle]
    if pace < _WAITING:
        cost += _RESTLESS * ~database.stands[middle]
    elif pace > _TOO_FAST_TO_SHUFFLE:
        cost += _GLIDING * pace**2 * database.stands[middle]
    cost[database.runway[middle] < rate * seconds / 2] += _RUN_OUT
    time = states.time + rate * seconds
    return _States(states.clip, time, cost, error, yaw_error, states.age + 1, states.parent), rate


def _with_cuts(database: Database, states: _States, rows: Ints, entries: Ints) -> _States:
    """The states that play on, plus a cut to each entry row from its cheapest parent state."""
    both = np.concatenate([rows, entries])
    feet = _CUT_CONTACT**0.5 * database.planted[both]
    poses = np.concatenate([_CUT_POSE**0.5 * database.pose_features[both], feet], axis=1)
    norms, count, least = dot(poses, poses), len(rows), states.cost.min()
    # A clip that is running out may be left at once; nothing else may stutter.
    hasty = (states.age < _SHORTEST_PLAY) & (database.runway[rows] > STEP * TICK)
    costs = (-2 * poses[count:]) @ poses[:count].T
    costs += (states.cost - least + norms[:count] + _STUTTER * hasty).astype(np.float32)
    parent = costs.argmin(1)
    cuts = _States(
        database.clip[entries],
        database.time[entries],
        costs[np.arange(len(entries)), parent] + norms[count:].astype(float) + (least + _CUT),
        states.error[parent],
        states.yaw_error[parent],
        np.zeros(len(entries), int),
        parent,
    )
    staying = states._replace(parent=np.arange(count))
    return _States(*(np.concatenate(pair) for pair in zip(staying, cuts, strict=True)))


class _Candidates:
    """Ranks the rows that a cut may land on by how well they fit the route ahead.

    Standing rows are ranked apart: they are all alike, and would crowd out the rest.
    """

    def __init__(self, database: Database, entries: Ints) -> None:
        quiet = database.penalties[entries, 0] * database.stands[entries] >= 1
        self._groups = []
        for rows, count, thinning in (
            (entries[~quiet], _MOVING_ENTRIES, 1),
            (entries[quiet], _STANDING_ENTRIES, 8),
        ):
            rows = rows[:: max(thinning, -(-len(rows) // _MOST_CANDIDATES))]
            trajectory = database.trajectory_features[rows]
            base = dot(trajectory, trajectory) + database.bias[rows]
            self._groups.append((rows, np.ascontiguousarray(-2 * trajectory.T), base, count))

    def best(self, trajectory: Floats) -> Ints:
        groups = self._groups
        return np.concatenate(
            [rows[_lowest(trajectory @ terms + base, count)] for rows, terms, base, count in groups]
        )


def _lowest(costs: Floats, count: int) -> Ints:
    """The indices, ascending, of the `count` lowest costs. A sampled threshold saves sorting."""
    places = np.arange(len(costs))
    if len(costs) > 8 * count:
        below = (costs <= np.partition(costs[::8], count // 4)[count // 4]).nonzero()[0]
        places = below if len(below) > count else places
    if len(places) <= count:
        return places
    return places[np.sort(costs[places].argpartition(count)[:count])]


def timeline(choice: Choice, ticks: int) -> tuple[Ints, Floats, Floats, Bools]:
    """Clip, time, rate and cut on every tick, with the changes of rate smoothed."""
    rate = blur(np.repeat(choice.rate, STEP), STEP)[: ticks - 1]
    played = np.concatenate([[0], np.cumsum(rate)]) * TICK
    firsts = np.flatnonzero(np.concatenate([[True], choice.cut[1:]]))
    begins = np.concatenate([[0], np.cumsum(choice.rate)])[firsts] * STEP * TICK
    segment = np.searchsorted(begins, played + 1e-9, side="right") - 1
    time = choice.time[firsts][segment] + played - begins[segment]
    cut = np.diff(segment, prepend=0) > 0
    return choice.clip[firsts][segment], time, np.concatenate([rate[:1], rate]), cut
