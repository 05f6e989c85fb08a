"""Routes for goals that are not a path: a moving target, or a keyed velocity."""

from dataclasses import replace

import numpy as np

from ..arrays import Complexes
from ..clips.database import Speeds
from ..ground import FORWARD, TICK, TICK_RATE, Place, limited
from .easing import coming_to_rest, ease_ticks, eased, eases_for
from .pacer import reachable, speed_notices
from .route import TURN_RATE, Route, check_length, route_through

ARRIVED = 0.02  # leg lengths from a target
SETS_OFF = 0.35  # leg lengths that a target must lead by before a standing character follows
CATCH_UP = 0.35  # seconds in which a gap is meant to close


def route_after(
    places: Complexes, start: Place, cruise: float, speeds: Speeds, size: float
) -> Route:
    """Follows a target's places, one a tick; it stays at the last from there on."""
    here, yaw = complex(start.root.position), float(start.root.yaw)
    velocity = np.append(np.diff(places), [0j]) * TICK_RATE
    slowest, fastest = reachable(speeds)
    cruise = min(max(cruise, slowest), fastest)
    check_length(abs(places[-1] - here) / cruise * TICK_RATE)
    ease = ease_ticks(cruise, size)
    lead = ease // 2 + 2
    track, heading, walking = [here] * lead, FORWARD * np.exp(1j * yaw), False
    while len(track) < len(places) or abs(places[-1] - track[-1]) > ARRIVED * size:
        check_length(len(track))
        tick = min(len(track), len(places)) - 1
        gap, drift = places[tick] - track[-1], velocity[tick]
        settled = tick == len(places) - 1 or abs(places[-1] - places[tick]) < ARRIVED * size
        keeps_up = abs(drift) > slowest
        margin = ARRIVED if walking or settled else SETS_OFF
        walking = keeps_up or abs(gap) > margin * size
        wanted = drift + gap / CATCH_UP if keeps_up else gap * TICK_RATE
        speed = min(abs(wanted), max(cruise, 1.25 * abs(drift)), fastest) * walking
        if speed:
            bend = np.angle(wanted / heading)
            # Close by there is no room for an arc, and the facing catches up by itself.
            free = np.pi if abs(gap) < 1.5 * size else 1.5 * TURN_RATE * TICK
            heading *= np.exp(1j * np.clip(bend, -free, free))
            speed *= 1 if abs(bend) <= free else max(np.cos(bend), 0.35)
        track.append(track[-1] + heading * speed * TICK)
    moved = np.flatnonzero(np.abs(np.diff(track)) > 0)
    track = [*track[: moved[-1] + 1], places[-1]] if len(moved) else track
    position = coming_to_rest(track, np.array([ease]))
    route = route_through(position, np.full(len(position), start.height), size, yaw)
    return replace(route, notices=tuple(speed_notices(np.abs(velocity), speeds)))


def route_at(velocity: Complexes, start: Place, speeds: Speeds, size: float) -> Route:
    """Travels at velocities, one a tick, from a standing start."""
    steps = limited(velocity, reachable(speeds)[1]) * TICK
    eases = eases_for(np.abs(steps) * TICK_RATE, size)
    steps = np.concatenate([steps, steps[-1:].repeat(eases[-1])])
    steps[: eases[0] // 2 + 2] = 0
    position = eased(start.root.position + np.cumsum(steps), eases)[: len(velocity)]
    route = route_through(
        position, np.full(len(position), start.height), size, float(start.root.yaw)
    )
    return replace(route, notices=tuple(speed_notices(np.abs(velocity), speeds)))
