"""Chooses what plays along a whole route, by a beam search over database rows.

Every step, each state plays on, and the rows that best fit the route ahead are entered by a cut
from whichever state reaches them most cheaply. Choices become final a little behind the search's
front, so that they depend on nothing far ahead of them. That also lets the search of an edited
route take up an earlier search just before the edit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..clips.database import Database
from ..ground import TICK
from ..jobs import Job, Progress
from ..routes.route import Route
from ..smoothing import blur
from .candidates import Candidates
from .step_costs import SHORTEST_PLAY, STEP, States, StepCosts, StepTargets

_BEAM = 220
_OPEN_STEPS = 10  # behind the front, in which states may still differ
_RESTING_STATES = 8  # kept besides, where the route is about to wait
_KEPT_EVERY = 32  # steps between the fronts that a later search can start from


class Choice(NamedTuple):
    """What plays on each step, or in each state on one step."""

    clip: Ints
    time: Floats  # at the step's start
    rate: Floats
    cut: Bools


class _Front(NamedTuple):
    """The beam between two steps."""

    states: States
    rows: Ints  # that they are on
    open_steps: tuple[Choice, ...]  # what each state played, the oldest step first
    ancestors: Ints  # (open steps, states) the index of each state's own among those


@dataclass(eq=False)
class _Search:
    database: Database
    targets: StepTargets
    fronts: list[_Front]  # before every `_KEPT_EVERY`th step
    decided: list[list[float]] = field(default_factory=list)  # a `Choice` for each closed step

    def take_up(self, earlier: Sequence["_Search"]) -> None:
        """Start from the last front that this search has in common with any of some others."""
        start = self.fronts[0]
        for other in earlier:
            same_start = other.database is self.database and all(
                np.array_equal(*pair)
                for pair in zip(start.states, other.fronts[0].states, strict=True)
            )
            shared = self.targets.steps_like(other.targets) // _KEPT_EVERY + 1 if same_start else 0
            if len(fronts := other.fronts[:shared]) > len(self.fronts):
                self.fronts = fronts
                self.decided = other.decided[: (len(fronts) - 1) * _KEPT_EVERY - _OPEN_STEPS]


class Searches:
    """Those of one shot: one for each stretch between its beats and stairs."""

    def __init__(self, earlier: "Searches | None" = None) -> None:
        self.made: list[_Search] = []
        self.earlier: Sequence[_Search] = earlier.made if earlier else ()


def choose(
    database: Database,
    route: Route,
    first: Floats | None = None,
    last: Floats | None = None,
    searches: Searches | None = None,
) -> Job[Choice]:
    """The cheapest sequence of clips along a route, one entry for each `STEP` ticks.

    `first` and `last` are scaled pose features that the take should start and end close to.
    `searches` saves time, and does not change the result.
    """
    targets = StepTargets(database, route)
    costs = StepCosts(database, targets)
    candidates = {tags: Candidates(database, tags) for tags in set(targets.tags)}

    def entries_on(step: int) -> Ints:
        may_stand = not step or bool(targets.may_stand[step])
        return candidates[targets.tags[step]].best(targets.trajectories[step], may_stand=may_stand)

    rows = entries_on(0)
    clip, time, none = database.clip[rows], database.time[rows], np.zeros(len(rows), int)
    states = States(clip, time, costs.at_end(rows, first, 0), none * 0j, none * 0.0, none)
    search = _Search(database, targets, [_Front(states, rows, (), np.zeros((0, len(rows)), int))])
    if searches:
        search.take_up(searches.earlier)
        searches.made.append(search)

    front, ranks = search.fronts[-1], np.empty(2 * len(database.clip), int)
    for step in range((len(search.fronts) - 1) * _KEPT_EVERY, targets.steps):
        if step % _KEPT_EVERY == 0:
            yield Progress(step / targets.steps, "Planning")
        states, rows, open_steps, ancestors = front
        parents = np.arange(len(rows))
        if step:
            states, parents = costs.with_cuts(states, rows, entries_on(step))
        played, rate = costs.played(step, states)
        rows = costs.rows_of(played.clip, played.time)
        order = (played.cost + costs.ahead(step, rows)).argsort()
        # States on one row have one future, unless one of them may not cut yet.
        keep = order[_firsts((2 * rows + (played.age < SHORTEST_PLAY))[order], ranks)]
        # The rows of a slow walk are all alike too, and would leave no room to come to rest.
        keep, rest = keep[:_BEAM], keep[_BEAM:]
        if targets.waits[step]:
            keep = np.concatenate([keep, rest[database.stands[rows[rest]]][:_RESTING_STATES]])
        if len(open_steps) == _OPEN_STEPS:
            oldest = ancestors[0][parents[keep]]
            search.decided.append([values[oldest[0]] for values in open_steps[0]])
            keep = keep[oldest == oldest[0]]  # those that agree with the best state
            open_steps, ancestors = open_steps[1:], ancestors[1:]
        ancestors = np.concatenate([ancestors.take(parents[keep], 1), keep[None]])
        choices = Choice(states.clip, states.time, rate, states.age == 0)
        front = _Front(played.pick(keep), rows[keep], (*open_steps, choices), ancestors)
        if searches and (step + 1) % _KEPT_EVERY == 0:
            search.fronts.append(front)

    best = front.ancestors[:, np.argmin(front.states.cost + costs.at_end(front.rows, last, -1))]
    picked = search.decided + [
        [values[state] for values in choices]
        for choices, state in zip(front.open_steps, best, strict=True)
    ]
    choice = Choice(*(np.array(column) for column in zip(*picked, strict=True)))
    choice.cut[0] = False
    return choice


def _firsts(values: Ints, scratch: Ints) -> Bools:
    """Where each value first occurs. `scratch` has an entry for any value, and saves a sort."""
    places = np.arange(len(values))
    scratch[values[::-1]] = places[::-1]
    return scratch[values] == places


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
