"""Splits a travel at its beats: it travels to each one's first pose, plays it, and goes on."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..chains.skeleton import Skeleton
from ..clips.database import Database
from ..directing.beats import Performance, perform
from ..directing.moments import is_seated
from ..ends import Ends
from ..errors import MotionMatchingError
from ..ground import TICK, TICK_RATE, wrapped
from ..jobs import Job
from ..notices import Notice
from ..planning.seams import Seam
from ..routes.easing import ease_ticks
from ..routes.route import TURN_RATE, Route
from ..stairs.pace import HASTES, on_flights
from ..takes.crossfade import crossfade
from ..takes.splicing import appended
from ..takes.take import Take
from .beat_places import placed
from .boundaries import Boundary, beat_boundary
from .goals import PathGoal
from .remainder import Remainder, is_under_way
from .routing import SHORTEST_JOIN, route_request
from .shot import Replay, Shot, Travel

_SHORTEST_TRAVEL = round(SHORTEST_JOIN * TICK_RATE) + 1  # ticks
_THERE, _FACING_IT = 0.15, 0.35  # leg lengths and radians from a beat's start: no travel is needed
_SHUFFLE = 0.7  # leg lengths a second
_SETTLE = 6  # ticks at rest before a beat that starts standing
_HURRY = 0.9  # of the fastest clip's speed
_RUNS = 2.0, 3.0, 5.0  # times the usual speed, between flights


class Chosen(NamedTuple):
    """What plays, and the route that it follows."""

    take: Take
    route: Route | None
    beats: tuple[Performance, ...] = ()

    def then(self, later: "Chosen") -> "Chosen":
        """This and another, which starts on its last tick."""
        route, tick = self.route and later.route and self.route.then(later.route), self.last_tick
        beats = (replace(beat, first=beat.first + tick) for beat in later.beats)
        return Chosen(appended(self.take, later.take), route, (*self.beats, *beats))

    @property
    def last_tick(self) -> int:
        return len(self.take.seconds) - 1


# Chooses what plays in a segment that has no beats, between boundaries.
Chooser = Callable[[Travel | Replay, Ends[Boundary]], Job[Chosen]]


def stage(
    shot: Shot,
    travel: Travel,
    database: Database,
    skeleton: Skeleton,
    outer: Ends[Boundary],
    choose: Chooser,
) -> Job[Chosen]:
    """A travel's take, with its beats played and the ways between them chosen."""
    first, whole = outer.first, None
    rest = Remainder(shot, travel, database, first.seam if first else None)
    for beat in travel.beats:
        performance = placed(perform(database, skeleton, beat), rest)
        entry = beat_boundary(performance, database, entry=True)
        due = None if performance.due is None else performance.due - rest.tick
        approach, ticks = _approach(rest, beat.after_marks, entry.seam, due)
        played = _played(performance, database, 0 if due is None else ticks - due)
        if ticks:
            frames = approach.frames._replace(end=approach.frames.frames(ticks + 1)[-1])
            played = (yield from choose(replace(approach, frames=frames), Ends(first, entry))).then(
                played
            )
        whole = whole.then(played) if whole else played
        first = beat_boundary(performance, database, entry=False)
        rest = rest.after(first.seam, whole.last_tick, beat.after_marks)
    assert whole
    onwards, left = rest.part(), (travel.frames.ticks or np.inf) - 1 - rest.tick
    if outer.last and left < _SHORTEST_TRAVEL:
        raise MotionMatchingError(
            f'The beat "{performance.name}" ends too late to join the animation after frame '
            f"{travel.frames.end}. End the range later."
        )
    if left >= _SHORTEST_TRAVEL and (outer.last or not _stays_seated(whole.take, rest)):
        onwards = replace(onwards, frames=onwards.frames._replace(end=travel.frames.end))
        whole = whole.then((yield from choose(onwards, Ends(first, outer.last))))
    return whole._replace(take=_with_roots_blended(whole, database))


def _with_roots_blended(whole: Chosen, database: Database) -> Take:
    """The root's jumps at the beats' ends are spread as the poses' are, so the hips make none."""
    played = whole.take.frames
    fade, tracks = crossfade(database, *played[:4]), [played.position, played.yaw]
    ends = {beat.first + offset for beat in whole.beats for offset in (1, len(beat))}
    for cut in (tick for tick in sorted(ends) if 1 < tick < whole.last_tick):
        spread: Floats = fade.progress(cut) - (np.arange(len(played.cut)) >= cut)
        steps = [np.diff(track[cut - 2 : cut + 2]) for track in tracks]
        jumps = [step[1] - (step[0] + step[2]) / 2 for step in steps]
        tracks = [track + jump * spread for track, jump in zip(tracks, jumps, strict=True)]
    return replace(whole.take, frames=played._replace(position=tracks[0], yaw=tracks[1]))


def _played(performance: Performance, database: Database, late: int) -> Chosen:
    take, route = performance.take(database.library)
    if performance.missed:
        take = replace(take, notices=(Notice(0.0, take.seconds[-1], performance.missed),))
    if late > 0:
        text = f'play "{performance.name}" {late * TICK:.1f} s late; give its beat a later frame'
        moment = performance.sync * TICK
        take = replace(take, notices=(*take.notices, Notice(moment - late * TICK, moment, text)))
    return Chosen(take, route, (performance,))


def _stays_seated(take: Take, rest: Remainder) -> bool:
    """Whether the last beat leaves the character on a seat, with nowhere to go."""
    row = rest.database.library.row(take.frames.clip[-1], take.frames.time[-1])
    goes_on = rest.goal.marks[rest.marks_done :] or (
        isinstance(rest.goal, PathGoal) and rest.path_done < 0.9
    )
    return bool(is_seated(rest.database, row)) and not goes_on


def _approach(rest: Remainder, marks: int, entry: Seam, due: int | None) -> tuple[Travel, int]:
    """The travel to a beat's start, and its ticks: those that are `due`, if they are enough."""
    travel, speeds = rest.part(marks, entry), rest.database.speeds()
    if marks == rest.marks_done and (due or 0) < _SHORTEST_TRAVEL and _is_there(rest, entry):
        return travel, 0
    if travel.speed is None and abs(entry.step) * TICK_RATE > speeds.walk:
        travel = replace(travel, speed=np.array([abs(entry.step) * TICK_RATE]))
    natural = _ticks_to(rest, travel, entry)
    if due is None or due >= natural:
        return travel, natural if due is None else due
    if over_stairs := _hurried_over_stairs(rest, travel, entry, due):
        return over_stairs
    hurried = replace(travel, speed=np.array([_HURRY * speeds.fastest]))
    return travel, max(
        due, min(_ticks_to(rest, hurried, entry), _ticks_to_shuffle(rest, travel, entry), natural)
    )


def _hurried_over_stairs(
    rest: Remainder, travel: Travel, entry: Seam, due: int
) -> tuple[Travel, int] | None:
    """As `_approach`, with as little haste as will do. None if no flight follows the last mark.

    A flight cannot be sped up as much as a floor can, so each gets a pace of its own.
    """
    if not (terrain := rest.shot.terrain):
        return None
    route, database = rest.route_to(travel, entry), rest.database
    since = max((mark.tick for mark in route.marks), default=0)
    if not on_flights(route.position, route.height[0], terrain, database.size)[since:].any():
        return None
    request = route_request(rest.shot, travel, database)
    ticks = np.arange(max(since + 1, len(request.speed)))
    usual = request.speed[np.minimum(ticks, len(request.speed) - 1)]
    most = np.maximum(usual, _HURRY * request.speeds.fastest * (ticks >= since))
    for haste, level in (*HASTES[1:], *((HASTES[-1][0], level) for level in _RUNS)):
        hurried = replace(travel, speed=np.minimum(usual * level, most), haste=haste)
        if len(rest.route_to(hurried, entry).notices) > len(route.notices):
            break  # There is no room for that speed.
        travel = hurried
        if _ticks_to(rest, travel, entry) <= due:
            break
    return travel, max(_ticks_to(rest, travel, entry), due)


def _is_there(rest: Remainder, entry: Seam) -> bool:
    if rest.first and not rest.tick:  # Existing animation needs some travel to blend out of.
        return False
    route = rest.route(rest.marks_done)
    near = abs(route.position[0] - entry.place.position) < _THERE * rest.database.size
    return bool(near and abs(wrapped(route.yaw[0] - entry.place.yaw)) < _FACING_IT)


def _ticks_to(rest: Remainder, travel: Travel, entry: Seam) -> int:
    """How long a travel takes to reach a seam, and to turn to its facing if it stands."""
    route, size = rest.route_to(travel, entry), rest.database.size
    moving = np.flatnonzero(np.abs(np.diff(route.position)) > 1e-4 * size)
    ticks = max([*moving[-1:], *(mark.tick for mark in route.marks), 0]) + 1
    if rest.first and is_under_way(rest.first.step, size) and not route.marks:  # A flying start.
        ticks -= ease_ticks(abs(rest.first.step) * TICK_RATE, size) // 2
    if not is_under_way(entry.step, size):
        ticks += _SETTLE + round(
            0.5 * abs(wrapped(entry.place.yaw - route.yaw[-1])) / TURN_RATE * TICK_RATE
        )
    return max(int(ticks), _SHORTEST_TRAVEL)


def _ticks_to_shuffle(rest: Remainder, travel: Travel, entry: Seam) -> int:
    """A step or two from the last mark take less time than a walk's start and stop."""
    route = rest.route_to(travel, entry)
    since = max((mark.tick for mark in route.marks), default=0)
    way = abs(entry.place.position - route.position[since]) / (_SHUFFLE * rest.database.size)
    turning = abs(wrapped(entry.place.yaw - route.yaw[since])) / TURN_RATE
    return since + _SHORTEST_TRAVEL + round(float(way + turning) * TICK_RATE)
