"""An ambient crowd's walks, planned a few seconds at a time for as long as they are needed.

Each party in turn plans some seconds ahead, round the plans of all the others, and every plan
ends in a stop. It is replaced long before that, but only by one that touches nobody. So there is
always a safe plan to fall back on, and a longer take starts just like a shorter one.
"""

import heapq
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Bools, runs
from ..ground import TICK, TICK_RATE, raised
from ..jobs import Job, Progress
from ..notices import Notice
from ..routes.pacer import speed_notices
from ..routes.route import Route, route_through
from .parties import STANDING, Party, Plan, Wanderer, parties_of, phase_of
from .passing import press_on
from .traffic import STEP, Obstacle, Traffic, touch_notices

# In steps.
_HORIZON = 17
_INTERVAL = 7  # between plans
_HELD_UP_INTERVAL = 4
_NOTICED = 6  # ahead, at which someone who was not expected is avoided

_LONGEST_STAND = 3.5  # seconds, beyond which a party looks for another way
_STUCK = 5.0  # seconds
_COURSES = 4  # that are tried, until one is good
_GOOD_PROGRESS = 0.45  # of what it would make alone
_LEAST_GAP = 0.12  # leg lengths between two plans: each body sways about its own


class Wandering:
    """The plans of some wanderers, who keep clear of each other and of some obstacles."""

    def __init__(self, wanderers: Sequence[Wanderer], obstacles: Sequence[Obstacle] = ()) -> None:
        self._wanderers, self._parties = wanderers, parties_of(wanderers)
        self._party_of = {index: party for party in self._parties for index in party.members}
        radii = [each.body.radius for each in wanderers]
        self._traffic = Traffic(radii + [each.reach for each in obstacles])
        for index, obstacle in enumerate(obstacles, len(wanderers)):
            self._traffic.reserve(index, obstacle)
        for party in self._parties:
            self._reserve(party, stays=0)
        # Pairs need more room, and so go first.
        self._due = sorted((0, -len(party.members), at) for at, party in enumerate(self._parties))

    def plan(self, ticks: int) -> Job[None]:
        """Makes everyone's plan final up to a tick."""
        while self._due and self._due[0][0] * STEP <= ticks:
            step, rank, index = self._due[0]
            yield Progress(step * STEP / (ticks + 1), "Wandering")
            party = self._parties[index]
            interval = _INTERVAL if self._replan(party, step) else _HELD_UP_INTERVAL
            if not step:  # They do not all plan on the same steps.
                interval = 1 + index % interval
            heapq.heapreplace(self._due, (step + interval, rank, index))

    def avoid(self, tick: int, obstacles: dict[int, Obstacle]) -> None:
        """Takes up where some of the obstacles, by index, are now heading from a tick on.

        Those who would meet one plan again on the next step.
        """
        step, startled = -(-tick // STEP), set()
        for index, obstacle in obstacles.items():
            obstacle = obstacle.later(step * STEP - tick)
            self._traffic.reserve(len(self._wanderers) + index, obstacle, step)
            startled.update(self._traffic.touched_by(len(self._wanderers) + index, step, _NOTICED))
        for place, (due, rank, index) in enumerate(self._due):
            party = self._parties[index]
            if startled.intersection(party.members):
                self._due[place] = min(due, max(step, party.tick // STEP + 1)), rank, index
        heapq.heapify(self._due)

    def route(self, index: int, first: int = 0) -> Route:
        """A wanderer's, from a tick to the end of its plan."""
        party, wanderer = self._party_of[index], self._wanderers[index]
        plan, size = party.since(first), wanderer.body.size
        yaw = None if first else float(wanderer.start.root.yaw)
        if first and party.stands(plan)[0]:
            yaw = plan.yaw[0]
        route = route_through(plan.tracks[:, party.members.index(index)], plan.height, size, yaw)
        return replace(route, phase=None if party.stands(plan)[0] else phase_of(wanderer.seed))

    def notices(self, index: int, route: Route) -> tuple[Notice, ...]:
        """Where a wanderer's route, from the first tick, is not what was asked for."""
        wanderer = self._wanderers[index]
        notices = speed_notices(np.full(len(route), wanderer.speed), wanderer.speeds)
        stands = np.abs(route.velocity) < STANDING * wanderer.body.size
        text = "stand and wait: there is no room to wander. Use a larger area, or fewer characters"
        notices += _notices_of(stands & (wanderer.speed > 0), text, _STUCK)
        points = raised(route.position, route.height)
        text = "wander outside the area. Start the character inside it"
        notices += _notices_of(wanderer.grounds.area.clearance(points) <= 0, text)
        if environment := wanderer.grounds.environment:
            inside = environment.clearance(points)[0] < wanderer.body.radius / 2
            text = "wander through the set or off its floor. Start the character somewhere open"
            notices += _notices_of(inside, text)
        gaps = self._traffic.gaps(self._party_of[index].members, route, wanderer.body)
        return (*notices, *touch_notices(gaps[: len(route) // STEP]))

    def _replan(self, party: Party, step: int) -> bool:
        """Gives a party the first good plan, or else the best. Returns whether it was good."""
        party.move_on(step * STEP)
        ticks, steps = (_HORIZON + 2) * STEP, range(step, step + _HORIZON)
        best, least = party.plan, None
        for attempt in range(_COURSES if party.speed else 0):
            course = party.new_course(ticks) if attempt or not step else party.old_course(ticks)
            here = party.plan.position[0]
            passage = press_on(course, here, party.body, self._traffic, party.members, steps)
            plan = party.planned(course, passage)
            faults = self._faults(party, plan)
            if not any(faults):
                best, least = plan, faults
                break
            least = least or (self._faults(party, party.plan) if step else (np.inf, 0, 0))
            # To change course for a slight gain would look like dithering.
            if faults[:2] < least[:2] if attempt else faults[0] <= least[0]:
                best, least = plan, faults
        party.plan = best
        self._reserve(party)
        return not any(least or ())

    def _faults(self, party: Party, plan: Plan) -> tuple[float, float, float]:
        """How far a plan touches others or the set, stands too long, and falls behind."""
        touching, size = 0.0, party.body.size
        for person, track in zip(party.people, plan.tracks.T, strict=True):
            way = Obstacle(track, size, height=plan.height)
            gaps = self._traffic.gaps(party.members, way, person.body, party.tick // STEP)[1:]
            room = person.grounds.clearance(raised(track, plan.height)[:: STEP // 3])
            touching += (_LEAST_GAP * size - gaps).clip(0).sum()
            touching += (min(person.body.radius, room[0]) - room).clip(0).sum()
        soon = plan.ticks(0, (_HORIZON - 4) * STEP)
        stands = [
            stop - start + party.stood * (not start) for start, stop in runs(party.stands(soon))
        ]
        standing = max(stands, default=0) * TICK - _LONGEST_STAND
        behind = _GOOD_PROGRESS - (soon.clock[-1] - soon.clock[0]) / len(soon.clock)
        return round(touching / size, 2), np.ceil(max(standing, 0)), max(behind, 0)

    def _reserve(self, party: Party, stays: float = np.inf) -> None:
        for index, track in zip(party.members, party.plan.tracks.T, strict=True):
            way = Obstacle(track, party.body.size, height=party.plan.height)
            self._traffic.reserve(index, way, party.tick // STEP, stays)


def _notices_of(ticks: Bools, text: str, seconds: float = 0.0) -> list[Notice]:
    """One for each stretch of some ticks that lasts longer than `seconds`."""
    return [
        Notice(start * TICK, (stop - 1) * TICK, text)
        for start, stop in runs(ticks)
        if stop - start > seconds * TICK_RATE
    ]


def wander(
    wanderers: Sequence[Wanderer], obstacles: Sequence[Obstacle], ticks: int
) -> Job[list[Route]]:
    """The wanderers' routes, which last some ticks and end in mid-walk."""
    wandering = Wandering(wanderers, obstacles)
    yield from wandering.plan(ticks + STEP)
    routes = [wandering.route(index).lasting(ticks) for index in range(len(wanderers))]
    return [replace(route, notices=wandering.notices(at, route)) for at, route in enumerate(routes)]
