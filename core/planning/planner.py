"""Plans a take: chooses what plays along a route, then fits its root to the route."""

import numpy as np

from ..arrays import Floats, runs
from ..clips.database import Database
from ..ground import TICK, TICK_RATE, GroundTransform, wrapped
from ..jobs import Job
from ..notices import Notice
from ..routes.route import Route
from ..smoothing import blur
from ..takes.crossfade import crossfade
from ..takes.take import Playback, Take
from .beam_search import choose, timeline
from .root_fitting import fit_root

_LUNGE = 1.3  # times a clip's stride


def plan(
    database: Database, route: Route, first: Floats | None = None, last: Floats | None = None
) -> Job[Take]:
    """The take that best follows a route. For `first` and `last`, see `beam_search.choose`."""
    choice = yield from choose(database, route, first, last)
    clip, time, rate, cut = timeline(choice, len(route))
    fade = crossfade(database, clip, time, rate, cut)
    root, height = fit_root(database, route, fade, rate)
    lunges = _lunge_notices(
        root, np.abs(fade.blend(database.frame_data.velocity)) * rate, database.size
    )
    return Take(
        database.library.ids,
        np.arange(len(route)) * TICK,
        Playback(clip, time, rate, cut, root.position, root.yaw, height),
        planned=True,
        notices=route.notices + _facing_notices(route, root.yaw) + lunges,
    )


def _lunge_notices(root: GroundTransform, clip_speed: Floats, size: float) -> tuple[Notice, ...]:
    speed = np.abs(np.gradient(root.position)) * TICK_RATE
    stride = blur(speed, 8) / blur(clip_speed + 0.05 * size, 8)
    text = "take steps {:.1f} times as long as their clip's; add a clip at this speed"
    return tuple(
        Notice(start * TICK, (stop - 1) * TICK, text.format(np.median(stride[start:stop])))
        for start, stop in runs((stride > _LUNGE) & (clip_speed > 0.5 * size))
        if stop - start > TICK_RATE
    )


def _facing_notices(route: Route, yaw: Floats) -> tuple[Notice, ...]:
    gap = np.degrees(np.abs(wrapped(yaw - route.yaw))) * route.held
    text = "face up to {:.0f}° away from the facing asked for; add a clip that travels that way"
    return tuple(
        Notice(start * TICK, (stop - 1) * TICK, text.format(gap[start:stop].max()))
        for start, stop in runs(gap > 30)
        if stop - start > TICK_RATE / 2
    )
