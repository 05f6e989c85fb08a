"""Warns where a take's feet are inside steps, or skip some."""

from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import length, runs
from ..clips.database import Database
from ..ends import Ends
from ..ground import TICK_RATE, distances, flat, raised, to_world
from ..notices import Notice
from ..routes.ground_checks import HIGHEST_STEP
from ..routes.route import Terrain
from ..smoothing import around
from ..takes.pose_track import PoseTrack
from .flights import LOWEST_RISER, profile_along

_DEEP = 0.05  # leg lengths: how far a joint's sole is from the nearest way out of a step
_AROUND = np.array([0, 1, 1j, -1, -1j])
_INSIDE = "have feet up to {:.0f} cm below the top of a step; {}"
_PLAN, _RESIZE = "plan the take, with foot locking", "use a ramp, or steps that suit the body"
_MOVE_JOIN = "start and end the range a few steps away from it"
_STILL = 0.2  # leg lengths a second
_SKIPPING = 1.6  # times the rise of a flight's step
_SKIPS = "skip treads; allow more time on the stairs, and keep beats and joins clear of them"


def sunken_feet(
    database: Database,
    track: PoseTrack,
    terrain: Terrain,
    unit: float,
    joins: Ends[Any],
    *,
    planned: bool,
) -> list[Notice]:
    """`planned` says that the take was posed with foresight. `unit` is in metres.

    `joins` has those of its ends that meet other animation.
    """
    legs, size = database.legs, database.size
    uneven = np.ptp(around(track.height, TICK_RATE), axis=-1) > LOWEST_RISER * size
    if not uneven.any():
        return []
    feet = to_world(legs.joints(legs.pose(track.poses[uneven]))[:, :, 2:], track.root.pick(uneven))
    height = track.height[uneven, None, None]
    points = raised(flat(feet)[..., None] + _DEEP / 2 * size * _AROUND, height[..., None])
    ground = terrain(points.reshape(-1, 3)).reshape(points.shape[:-1]).min(-1)
    below = ground - height - feet[..., 2] + legs.soles[:, None]
    depth = np.zeros(len(uneven))
    # What is higher than a step is a wall, or a cliff that has its own warning.
    depth[uneven] = (below * (np.abs(ground - height) < HIGHEST_STEP * size)).max((1, 2))
    inside, notices = depth > _DEEP * size, []
    for start, stop in runs(around(inside, TICK_RATE).any(-1)):
        seconds = track.seconds[start:stop][inside[start:stop]]
        remedy = _RESIZE if planned or legs.many else _PLAN
        if planned and ((joins.first and not start) or (joins.last and stop == len(inside))):
            remedy = _MOVE_JOIN
        text = _INSIDE.format(100 * unit * depth[start:stop].max(), remedy)
        notices.append(Notice(seconds[0], seconds[-1], text))
    return notices


def skipped_treads(database: Database, track: PoseTrack, terrain: Terrain) -> list[Notice]:
    """Where a biped's foot comes down more than one step of a flight from the other."""
    legs, size = database.legs, database.size
    if len(legs.soles) != 2 or np.ptp(track.height) < LOWEST_RISER * size:
        return []
    distance, notices = distances(track.root.position), []
    for flight in profile_along(track.root.position, track.height[0], terrain, size).flights:
        near = np.flatnonzero(flight.covers(distance, size, size))
        if flight.is_kerb or not len(near):
            continue
        feet = to_world(legs.joints(legs.pose(track.poses[near]))[:, :, 2:], track.root.pick(near))
        feet[..., 2] += track.height[near, None, None]
        down = length(np.diff(feet, axis=0)).min(2) * TICK_RATE < _STILL * size
        footfalls = sorted(
            (near[start], leg, feet[start:stop, leg, :, 2].min())
            for leg in range(2)
            for start, stop in runs(down[:, leg])
        )
        most = _SKIPPING * np.abs(flight.rises).max() * flight.treads_a_step(size)
        skips = [
            track.seconds[tick]
            for (_, other, level), (tick, leg, height) in pairwise(footfalls)
            if leg != other and abs(height - level) > most
        ]
        notices += [Notice(skips[0], skips[-1], _SKIPS)] if skips else []
    return notices
