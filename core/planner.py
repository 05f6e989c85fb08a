"""Chooses what plays along a whole route, by a beam search over database rows.

Every step, each state plays on, and the rows that best fit the route ahead are entered by a cut
from whichever state reaches them most cheaply. A state carries its root's error from the route;
each step forgives part of it, which `settling` later absorbs.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Bools, Complexes, Floats, Ints, clamp, dot
from .database import RETIME, STRIDE, Database
from .features import TRAJECTORY
from .gait import HORIZONS
from .ground import TICK, TICK_RATE, GroundTransform, turn, wrapped
from .jobs import Job, Progress
from .route import Route
from .smoothing import blur

STEP = 4  # ticks
_BEAM = 220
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
_BIAS = 0.15
_LOOKAHEAD = 0.5  # of a row's trajectory cost, when ranking states
_WRONG_TAGS = 6.0


class Choice(NamedTuple):
    """What plays on each step."""

    clip: Ints
    time: Floats  # at the step's start
    rate: Floats
    cut: Bools


class _States(NamedTuple):
    clip: Ints
    time: Floats
    cost: Floats
    error: Complexes  # the root less the route, in the world
    yaw_error: Floats
    age: Ints  # steps since the last cut
    parent: Ints

    def pick(self, index: Ints) -> "_States":
        return _States(*(values[index] for values in self))


def stretch(wanted_speed: Floats, clip_speed: Floats, size: float) -> tuple[Floats, Floats]:
    """A change of speed shared between cadence and stride length, as a walker shares it."""
    calm = 0.25 * size
    ratio = (wanted_speed + calm) / (clip_speed + calm)
    rate = clamp(np.sqrt(ratio), *RETIME)
    return rate, clamp(wanted_speed / (clip_speed * rate + 1e-6 * size), *STRIDE)


def choose(
    database: Database, route: Route, first: Floats | None = None, last: Floats | None = None
) -> Job[Choice]:
    """`first` and `last` are scaled pose features that the take should start and end close to."""
    library, gait, size = database.library, database.gait, database.size
    steps = -(-(len(route) - 1) // STEP)
    ticks = np.minimum(np.arange(steps + 1) * STEP, len(route) - 1)
    ahead = np.minimum(ticks[:, None] + np.rint(HORIZONS * TICK_RATE).astype(int), len(route) - 1)
    wanted = GroundTransform(route.position, route.yaw)
    future = wanted.pick(ticks[:, None]).towards(wanted.pick(ahead))
    trajectories = database.scaling.trajectory(*future)
    velocity = route.velocity[np.minimum(ticks + STEP // 2, len(route) - 1)]
    speed, way = np.abs(velocity), turn(-np.where(velocity, np.angle(velocity), route.yaw[ticks]))
    turns = np.diff(route.yaw[ticks]) * STEP / np.diff(ticks)
    tags = route.tag_index[np.minimum(ticks + STEP // 2, len(route) - 1)]
    barred = [~database.allowed(own) for own in route.tag_sets]
    candidates = [_Candidates(database, database.entries(own)) for own in route.tag_sets]
    poses = database.features[:, :-TRAJECTORY]
    touch = _CUT_CONTACT**0.5 * gait.contacts.max(2)
    seconds = STEP * TICK

    def signature(rows: Ints) -> Floats:
        return np.concatenate([_CUT_POSE**0.5 * poses[rows], touch[rows]], axis=1)

    history: list[tuple[Ints, Floats, Floats, Ints, Ints]] = []
    for step in range(steps):
        if step % 64 == 0:
            yield Progress(step / steps, "Planning")
        entries = candidates[tags[step]].best(trajectories[step])
        if step:
            states = _with_cuts(
                database, states, rows, entries, signature(rows), signature(entries)
            )
        else:
            start = (
                np.zeros(len(entries))
                if first is None
                else _CUT_POSE * dot(*[poses[entries] - first] * 2)
            )
            zeros = np.zeros(len(entries), int)
            states = _States(
                database.clip[entries],
                database.time[entries],
                start,
                0j * start,
                0 * start,
                zeros,
                zeros,
            )

        middle = library.row(states.clip, states.time + seconds / 2)
        rate, stride = stretch(speed[step], database.speed[middle], size)
        turned = gait.turn_rate[middle] * rate * seconds
        yaw = route.yaw[ticks[step]] + states.yaw_error + turned / 2
        moved = turn(yaw) * gait.velocity[middle] * (rate * stride)
        error = _KEPT_ERROR * (states.error + (moved - velocity[step]) * seconds)
        yaw_error = _KEPT_ERROR * wrapped(states.yaw_error + turned - turns[step])
        seen = error * (way[step] / size)
        stretched = np.log(rate * stride) * np.minimum(database.speed[middle] / size, 1)
        cost = states.cost + _ALONG * seen.real**2 + _ACROSS * seen.imag**2 + _FACING * yaw_error**2
        cost += _RETIMING * stretched**2 + _BIAS * database.bias[middle]
        cost += _WRONG_TAGS * barred[tags[step]][middle]
        if speed[step] < 0.02 * size:
            cost += 1.0 * ~database.stands[middle]
        cost[database.runway[middle] < rate * seconds / 2] += 1e3

        time = states.time + rate * seconds
        rows = library.row(states.clip, time)
        gap = database.features[rows, -TRAJECTORY:] - trajectories[step + 1]
        order = np.argsort(cost + _LOOKAHEAD * dot(gap, gap), kind="stable")
        fresh = states.age[order] + 1 < _SHORTEST_PLAY
        keep = order[np.sort(np.unique(2 * rows[order] + fresh, return_index=True)[1])[:_BEAM]]
        history.append(
            (
                states.clip[keep],
                states.time[keep],
                rate[keep],
                states.age[keep],
                states.parent[keep],
            )
        )
        states = _States(
            states.clip, time, cost, error, yaw_error, states.age + 1, states.parent
        ).pick(keep)
        rows = rows[keep]

    closing = 0 if last is None else _CUT_POSE * dot(*[poses[rows] - last] * 2)
    state, picked = int(np.argmin(states.cost + closing)), []
    for clip, time, rate, age, parent in reversed(history):
        picked.append((clip[state], time[state], rate[state], age[state] == 0))
        state = parent[state]
    choice = Choice(*(np.array(column[::-1]) for column in zip(*picked, strict=True)))
    choice.cut[0] = False
    return choice


def _with_cuts(
    database: Database, states: _States, rows: Ints, entries: Ints, leaving: Floats, landing: Floats
) -> _States:
    """The states playing on, and one more for each entry."""
    # A clip that is running out may be left at once; nothing else may stutter.
    hasty = (states.age < _SHORTEST_PLAY) & (database.runway[rows] > STEP * TICK)
    base = states.cost - states.cost.min() + dot(leaving, leaving) + 50.0 * hasty
    costs = (-2 * landing) @ leaving.T + base.astype(np.float32)
    parent = costs.argmin(1)
    cost = costs[np.arange(len(entries)), parent] + dot(landing, landing) + states.cost.min() + _CUT
    cuts = _States(
        database.clip[entries],
        database.time[entries],
        cost,
        states.error[parent],
        states.yaw_error[parent],
        np.zeros(len(entries), int),
        parent,
    )
    staying = states._replace(parent=np.arange(len(rows)))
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
            trajectory = database.features[rows, -TRAJECTORY:]
            base = dot(trajectory, trajectory) + database.bias[rows]
            self._groups.append((rows, np.ascontiguousarray(-2 * trajectory.T), base, count))

    def best(self, trajectory: Floats) -> Ints:
        return np.concatenate(
            [
                rows
                if len(rows) <= count
                else rows[np.sort(np.argpartition(trajectory @ terms + base, count)[:count])]
                for rows, terms, base, count in self._groups
            ]
        )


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
