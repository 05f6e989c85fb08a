"""One wanderer, or two side by side: the course that it means to walk, and its plan so far."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Complexes, Floats, smoothstep
from ..clips.database import Speeds
from ..ground import FORWARD, TICK, TICK_RATE, Place, distances, flat, raised, turn, yaw_towards
from ..routes import paths
from ..routes.route import Route, route_through
from ..smoothing import blur
from .grounds import Grounds
from .passing import Passage
from .strolls import Stroller, stroll
from .traffic import Body

STANDING = 0.1  # leg lengths a second

# In seconds.
_FIRST_STROLL, _STROLL = (4.0, 45.0), (10.0, 45.0)
_PAUSE = (0.1, 1.1)  # besides slowing down and setting off
_SPLICE = 0.9  # in which a new plan takes over from the one before

_MOOD = 0.05  # of its speed, by which a party's strolls differ
_TURNING_BACK = 0.4  # how often one that is held up tries another direction
_CHATTING = 0.92  # of their mean speed, at which a pair walks
_WHEELING = 5.0  # times half its width: the radius of a pair's tightest bend
_FARTHEST_PARTNER = 2.5  # leg lengths: two who start further apart walk alone
_TURNS_ON_SPOT = np.radians([80, -80, 150, -150])
_ABOUT_TURN = np.array([np.pi])  # A pair turns back each on the spot, and so changes sides.


class Wanderer(NamedTuple):
    start: Place
    speed: float
    speeds: Speeds
    body: Body
    grounds: Grounds
    seed: int
    partner: int | None = None  # the index of the one that it walks beside
    under_way: bool = True


def phase_of(seed: int) -> float:
    """Where in its stride a wanderer starts, from 0 to 1."""
    return float(np.random.default_rng(seed).random())


class Plan(NamedTuple):
    """Arrays have one entry a tick. It ends standing."""

    position: Complexes  # of the party's middle
    height: Floats
    yaw: Floats
    tracks: Complexes  # (ticks, members)
    clock: Floats  # the tick that has been reached on...
    course: Route  # ...the way that it would go with nobody about

    def ticks(self, first: int, count: int) -> "Plan":
        ticks = np.minimum(first + np.arange(count), len(self.position) - 1)
        position, height, yaw, tracks, clock = (values[ticks] for values in self[:-1])
        return Plan(position, height, yaw, tracks, clock, self.course)


class Party:
    """Its `plan` starts on `tick`; `walked` holds what came before."""

    def __init__(self, members: list[int], wanderers: Sequence[Wanderer]) -> None:
        self.members, self.people = members, [wanderers[index] for index in members]
        first, points = self.people[0], np.array([each.start.point for each in self.people])
        middle, size = points.mean(0), first.body.size
        yaw = float(np.angle(sum(turn(each.start.root.yaw) for each in self.people)))
        self._places = flat(points - middle) * turn(-yaw)  # from its middle, as it faces
        half_width = float(np.abs(self._places).max())
        radius = half_width + max(each.body.radius for each in self.people)
        self.body = Body(size, radius, first.grounds.clearance)
        self._stroller = Stroller(size, radius, _WHEELING * half_width, first.grounds)
        self.speed = fmean(each.speed for each in self.people) * _CHATTING ** (len(members) - 1)
        self.random = np.random.default_rng([each.seed for each in self.people])

        seconds = np.arange(1.5 * TICK_RATE) * TICK * first.under_way
        ahead = FORWARD * turn(yaw) * self.speed * seconds
        course = route_through(flat(middle) + ahead, middle[2] + 0 * seconds, size, yaw)
        tracks = flat(points) + ahead[:, None]
        self.plan = Plan(course.position, course.height, course.yaw, tracks, 0 * seconds, course)
        self.tick, self.stood = 0, 0  # for how many ticks it had stood by then
        self.walked: list[Plan] = []

    def move_on(self, tick: int) -> None:
        """Makes its plan final up to a tick."""
        if count := tick - self.tick:
            self.walked.append(self.plan.ticks(0, count))
            moves = np.flatnonzero(~self.stands(self.plan.ticks(0, count + 1)))
            self.stood = count - 1 - moves[-1] if len(moves) else self.stood + count
            self.plan, self.tick = self.plan.ticks(count, len(self.plan.position)), tick

    def stands(self, plan: Plan) -> Bools:
        return np.abs(np.diff(plan.position)) * TICK_RATE < STANDING * self.body.size

    def old_course(self, ticks: int) -> Route:
        """The rest of its course, with more strolls if that lasts less than some ticks."""
        course = self.plan.course
        later = np.arange(self.plan.clock[0], len(course) + 1).clip(0, len(course) - 1)
        return self._continued(course.resampled(later), ticks)

    def new_course(self, ticks: int) -> Route:
        """Another course, from where its plan starts."""
        now = self.plan.ticks(0, 2)
        here = route_through(now.position[:1].repeat(2), now.height, self.body.size, now.yaw[0])
        velocity = complex(now.position[1] - now.position[0]) * TICK_RATE
        if abs(velocity) < 0.3 * self.speed:
            return self._continued(self._stroll(here, self._seconds(), held_up=True), ticks)
        return self._continued(self._stroll(here, self._seconds(), velocity / abs(velocity)), ticks)

    def _seconds(self) -> float:
        return float(self.random.uniform(*(_STROLL if self.tick else _FIRST_STROLL)))

    def _continued(self, course: Route, ticks: int) -> Route:
        while len(course) < ticks:
            course = course.then(self._stroll(course, self._seconds()))
        return course

    def _stroll(
        self, before: Route, seconds: float, way: complex = 0j, *, held_up: bool = False
    ) -> Route:
        """A walk from a route's end, and a pause. Given a `way`, it is already going that way."""
        size, speed = self.body.size, self.speed * (1 + _MOOD * self.random.uniform(-1, 1))
        start, yaw = raised(before.position[-1], before.height[-1]), float(before.yaw[-1])
        spins = _ABOUT_TURN if len(self.members) > 1 else _TURNS_ON_SPOT
        heading = way or complex(FORWARD * turn(yaw))
        if held_up and self.stood and self.random.random() < _TURNING_BACK:
            heading *= complex(turn(self.random.choice(spins)))
        spins = spins[:0] if way else spins
        points = stroll(self._stroller, start, heading, speed * seconds, self.random, spins)
        pause = round(self.random.uniform(*_PAUSE) * TICK_RATE)
        if len(points) < 4:
            return before.resampled(np.full(pause + TICK_RATE, len(before) - 1.0))
        run_up = 2 * speed * way
        path = paths.path_from(np.concatenate([[start - raised(np.array(run_up))], points]), size)
        route = paths.route_along(path, np.array([speed]), self.people[0].speeds, size)
        if way:
            passes = np.interp(abs(run_up), distances(route.position), np.arange(len(route)))
            route = route.resampled(np.arange(passes, len(route) - 1))
        return replace(route.lasting(len(route) + pause), notices=())

    def planned(self, course: Route, passage: Passage) -> Plan:
        """The plan that leaves the present one smoothly, for a passage along a course."""
        size, old = self.body.size, self.plan.ticks(0, len(passage.position))
        position = _leaving(old.position, passage.position)
        heading = _headings(position, old.yaw[0], size)
        tracks = position[:, None]
        if len(self.members) > 1:
            sides = self._abreast(distances(position), heading, old.tracks[0] - position[0])
            tracks = _leaving(old.tracks, tracks + sides)
        return Plan(position, passage.height, heading, tracks, passage.clock, course)

    def _abreast(self, walked: Floats, yaw: Floats, now: Complexes) -> Complexes:
        """Where a pair is (ticks, 2) from its middle. It wheels as it walks, not on the spot."""
        size = self.body.size
        along = np.arange(0, walked[-1] + 0.1 * size, 0.1 * size)
        axis = np.interp(along, walked, np.unwrap(yaw, period=np.pi))
        places = self._places * turn(np.interp(walked, along, blur(axis, 6)))[:, None]
        places *= np.sign((now[0] * places[0, 0].conjugate()).real)
        return places * (now / places[0]) ** smoothstep(1 - walked / (2 * size))[:, None]

    def since(self, first: int) -> Plan:
        """All that it has walked and planned from a tick on."""
        parts, tick = [self.plan], self.tick
        for part in reversed(self.walked):
            if tick <= first:
                break
            parts.insert(0, part)
            tick -= len(part.position)
        arrays = zip(*(each[:-1] for each in parts), strict=True)
        whole = Plan._make([*map(np.concatenate, arrays), self.plan.course])
        return whole.ticks(first - tick, max(len(whole.position) - first + tick, 2))


def _leaving(old: Complexes, new: Complexes) -> Complexes:
    """A track (ticks, ...), eased to start at the velocity of another that starts where it does."""
    ticks = np.arange(len(new))
    easing = ticks * (1 - ticks * TICK / _SPLICE).clip(0) ** 3
    return new + np.multiply.outer(easing, old[1] - old[0] - new[1] + new[0])


def _headings(position: Complexes, yaw: float, size: float) -> Floats:
    """The way that a track last went, on each tick; `yaw` until it first moves."""
    steps = np.gradient(position)
    moves = np.abs(steps) * TICK_RATE > STANDING * size
    latest = np.maximum.accumulate(np.where(moves, np.arange(len(steps)), -1))
    return np.where(latest < 0, yaw, yaw_towards(steps[latest]))


def parties_of(wanderers: Sequence[Wanderer]) -> list[Party]:
    """Two walk together if each is the other's partner, and they start side by side."""
    parties = []
    for index, one in enumerate(wanderers):
        partner = index if one.partner is None else one.partner
        other = wanderers[partner]
        reach = _FARTHEST_PARTNER * max(one.body.size, other.body.size)
        together = (
            other.partner == index and np.linalg.norm(one.start.point - other.start.point) < reach
        )
        if partner == index or not together:
            parties.append(Party([index], wanderers))
        elif index < partner:
            parties.append(Party([index, partner], wanderers))
    return parties
