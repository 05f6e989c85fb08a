"""Plans a take: chooses what plays along a route, then fits its root to the route."""

import numpy as np

from ..arrays import Floats, runs
from ..clips.database import Database
from ..ground import TICK, TICK_RATE, wrapped
from ..jobs import Job
from ..notices import Notice
from ..routes.route import Route
from ..takes.crossfade import crossfade
from ..takes.take import Playback, Take
from .beam_search import choose, timeline
from .root_fitting import fit_root


def plan(
    database: Database, route: Route, first: Floats | None = None, last: Floats | None = None
) -> Job[Take]:
    """The take that best follows a route. For `first` and `last`, see `beam_search.choose`."""
    choice = yield from choose(database, route, first, last)
    clip, time, rate, cut = timeline(choice, len(route))
    fade = crossfade(database, clip, time, rate, cut)
    root, height = fit_root(database, route, fade, rate)
    return Take(
        database.library.ids,
        np.arange(len(route)) * TICK,
        Playback(clip, time, rate, cut, root.position, root.yaw, height),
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
