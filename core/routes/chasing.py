"""The route after a moving target, through an environment."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, length, runs
from ..clips.database import Speeds
from ..environment.environment import Environment
from ..environment.guide import Guide
from ..ground import TICK, TICK_RATE, Place, distances, flat, raised
from ..notices import Notice
from ..smoothing import around, blur
from .detours import kept_clear
from .easing import coming_to_rest, ease_ticks
from .pacer import reachable, speed_notices
from .pursuit import ARRIVED, CATCH_UP, SETS_OFF
from .route import Route, check_length, route_through

_BEHIND = 1.3  # leg lengths between two who go in single file
_FALLING_IN = 1.2  # seconds before a narrow place, and after it, in single file


def route_after(
    environment: Environment, points: Floats, start: Place, cruise: float, speeds: Speeds
) -> Route:
    """Follows a target's points (ticks, 3); it stays at the last from there on."""
    size, (slowest, fastest) = environment.body.leg, reachable(speeds)
    environment.check_floor(start.point)
    drifts = np.append(np.abs(np.diff(flat(points))), 0) * TICK_RATE
    cruise, guide = min(cruise, fastest), Guide(environment)
    ease = ease_ticks(cruise, size)
    track = [environment.on_floor(start.point)] * (ease // 2 + 2)
    walking, obstacles = False, [""] * len(track)
    while True:
        check_length(len(track))
        tick, here = min(len(track), len(points)) - 1, track[-1]
        gap, drift = guide.ahead(here, points[tick], 0.0)[0], drifts[tick]
        settled = length(points[-1] - points[tick]) < ARRIVED * size
        if len(track) > len(points) + 1 and abs(gap) < ARRIVED * size:
            break
        keeps_up = drift > slowest and guide.way.arrives
        walking = abs(gap) > (ARRIVED if walking or settled or keeps_up else SETS_OFF) * size
        wanted = drift + abs(gap) / CATCH_UP if keeps_up else np.inf
        speed = min(wanted, abs(gap) * TICK_RATE, max(cruise, 1.25 * drift), fastest) * walking
        there = raised(flat(here) + gap / (abs(gap) or 1) * speed * TICK, here[2])
        if (node := environment.nodes(there)) >= 0:
            there[2] = environment.field.height[node]
        track.append(there)
        obstacles.append(guide.way.obstacle if settled or not walking else "")
    moved = np.flatnonzero(np.diff(flat(np.array(track))))
    walked = np.array(track[: moved.max(initial=ease) + 2])
    position, height = (
        coming_to_rest(list(each), np.array([ease])) for each in (flat(walked), walked[:, 2])
    )
    route = kept_clear(environment, route_through(position, height, size, float(start.root.yaw)))
    notices = speed_notices(drifts, speeds)
    for first, stop in runs(np.array(obstacles) != ""):
        if stop - first > TICK_RATE or stop == len(obstacles):
            since, until = np.minimum([first, stop], len(route) - 1) * TICK
            notices.append(Notice(since, until, f"cannot get to the target: {obstacles[stop - 1]}"))
    return replace(route, notices=tuple(notices))


def falling_in(environment: Environment, lead: Floats, beside: Floats) -> Floats:
    """A companion's points (ticks, 3): beside its lead's, or behind it where two do not fit."""
    body, floors = environment.body, environment.floors_along(lead)
    lead, beside = raised(flat(lead), floors), raised(flat(beside), floors)
    count = int(length(beside - lead).max() / body.radius * 2) + 2
    clearance = environment.clearance(np.linspace(lead, beside, count))[0]
    tight = (clearance[-1] < body.berth) | (clearance.min(0) < body.radius / 2)
    gone = distances(flat(lead))
    if not tight.any() or gone[-1] < _BEHIND * body.leg:
        return beside
    back = np.stack([np.interp(gone - _BEHIND * body.leg, gone, axis) for axis in lead.T], 1)
    reach = round(_FALLING_IN * TICK_RATE)
    share = blur(around(tight, reach).any(-1).astype(float), reach / 3)
    return beside + share[:, None] * (back - beside)
