"""Plans a take: chooses what plays along a route, then fits its root to the route."""

import numpy as np

from ..arrays import Floats, runs
from ..clips.database import Database
from ..clips.mid_stride import stride_row
from ..ends import NO_ENDS, Ends
from ..ground import TICK, TICK_RATE, wrapped
from ..jobs import Job
from ..notices import Notice
from ..routes.route import Route
from ..takes.crossfade import crossfade
from ..takes.take import Playback, Take
from .beam_search import Searches, choose, timeline
from .idling import with_varied_idles
from .root_fitting import fit_root
from .seams import Seam


def plan(
    database: Database,
    route: Route,
    seams: Ends[Seam] = NO_ENDS,
    name: str | None = None,
    searches: Searches | None = None,
) -> Job[Take]:
    """The take that best follows a route between seams. A character's `name` picks its idles."""
    features = seams.map(lambda seam: seam.features)
    first = features.first
    if first is None and route.phase is not None:
        tags = route.tag_sets[route.tag_index[0]]
        first = database.pose_features[
            stride_row(database, tags, abs(route.velocity[0]), route.phase)
        ]
    choice = yield from choose(database, route, first, features.last, searches)
    frames = Playback(*timeline(choice, len(route)), route.position, route.yaw, route.height)
    if name is not None:  # before the root is fitted, which puts these idles' hips on the marks
        frames = with_varied_idles(database, frames, route, seams, name)
    root, height = fit_root(database, route, crossfade(database, *frames[:4]), frames.rate)
    return Take(
        database.library.ids,
        np.arange(len(route)) * TICK,
        frames._replace(position=root.position, yaw=root.yaw, height=height),
        planned=True,
        notices=route.notices + _facing_notices(route, root.yaw),
    )


def _facing_notices(route: Route, yaw: Floats) -> tuple[Notice, ...]:
    gap = np.degrees(np.abs(wrapped(yaw - route.yaw))) * route.held
    text = "face up to {:.0f}° away from the facing asked for; add a clip that travels that way"
    return tuple(
        Notice(start * TICK, (stop - 1) * TICK, text.format(gap[start:stop].max()))
        for start, stop in runs(gap > 30)
        if stop - start > TICK_RATE / 2
    )
