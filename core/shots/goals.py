"""Goals."""

import numpy as np

from ..clips.database import Database
from ..ground import TICK_RATE, wrapped
from ..routes.route import Route, facing, route_through, tagged
from ..smoothing import blur
from ..takes.take import Take


def retraced(database: Database, take: Take) -> Route:
    """The route that a live take followed, without its wobbles, to plan it afresh."""
    frames, size = take.frames, database.size
    position = blur(frames.position, 0.15 * TICK_RATE, extend=True)
    route = route_through(position, frames.height, size, float(frames.yaw[0]))
    held = np.abs(wrapped(route.yaw - frames.yaw)) > 0.6
    route = facing(
        route, np.where(held | (np.abs(route.velocity) < 0.05 * size), frames.yaw, np.nan)
    )
    return tagged(route, [database.special[clip] for clip in frames.clip])
