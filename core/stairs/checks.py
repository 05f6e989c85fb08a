"""Warns where a take's feet are inside steps."""

import numpy as np

from ..arrays import runs
from ..clips.database import Database
from ..ground import TICK_RATE, flat, raised, to_world
from ..notices import Notice
from ..routes.ground_checks import HIGHEST_STEP
from ..routes.route import Terrain
from ..smoothing import around
from ..takes.pose_track import PoseTrack
from .flights import LOWEST_RISER

_DEEP = 0.05  # leg lengths: how far a joint's sole is from the nearest way out of a step
_AROUND = np.array([0, 1, 1j, -1, -1j])
_INSIDE = "have feet up to {:.0f} cm below the top of a step; {}"
_PLAN, _RESIZE = "plan the take, with foot locking", "use a ramp, or steps that suit the body"


def sunken_feet(
    database: Database, track: PoseTrack, terrain: Terrain, unit: float, *, planned: bool
) -> list[Notice]:
    """`planned` says that the take was posed with foresight. `unit` is in metres."""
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
        text = _INSIDE.format(100 * unit * depth[start:stop].max(), remedy)
        notices.append(Notice(seconds[0], seconds[-1], text))
    return notices
