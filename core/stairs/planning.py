"""Plans a take that has stairs, from the front: up to a climb, over it, and on from its end.

The search knows nothing of treads. Over a climb, walk loops are played in step with them instead.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..clips.database import Database
from ..ends import Ends
from ..ground import TICK, TICK_RATE, distances, wrapped
from ..jobs import Job, part
from ..planning.seams import Seam, meet, seam_on
from ..rigs.body import Body
from ..routes.route import Route, Terrain
from ..smoothing import blur
from ..takes.crossfade import crossfade
from ..takes.splicing import appended
from ..takes.take import Playback, Take
from .climbs import find_climbs, steps_between
from .flights import LOWEST_RISER, profile_along
from .pace import stair_cadence
from .soles import soles_of
from .walk_loops import WalkLoop, find_passes, walk_loops

_LOOKAHEAD = round(1.5 * TICK_RATE)  # ticks of a climb that the search sees on its way there
_APPROACH = 3.6  # steps before a climb in which the feet may get in step with it
# Costs, beside the logarithm of a change of cadence.
_LATE_COST = 0.1  # of each foothold that is left to the search
_HASTY_COST = 0.1  # of getting in step within one step
_FASTEST_ENTRY = 2.0  # leg lengths a second
_SWITCH_COST = 0.2  # of a cut between loops, beside the logarithm of a ratio of step lengths
_STYLE_COST = 0.3  # more, where they are not blends of one clip
_RATE_EASE = 3.0  # ticks
_ROOT_EASE = 0.8 * TICK_RATE  # ticks over which the searched root meets the route


def plan_with_stairs(
    database: Database,
    body: Body,
    route: Route,
    terrain: Terrain,
    seams: Ends[Seam],
    plan: Callable[[Route, Ends[Seam]], Job[Take]],
) -> Job[Take]:
    """As `plan`, with one tread a step on each flight that a biped walks forwards."""
    size, climbs = database.size, []
    if len(body.legs) == 2 and np.ptp(route.height) > LOWEST_RISER * size:
        flights = profile_along(route.position, route.height[0], terrain, size).flights
        climbs = find_climbs(route, flights, database, soles_of(database, body)) if flights else []
    pieces, spans, start, first = [], [], 0, seams.first
    for climb in climbs:
        loops = walk_loops(database, route.tag_sets[route.tag_index[int(climb[0])]])
        if not loops or climb[-1] < start + _LOOKAHEAD / 2:
            continue
        stop = min(max(int(climb[0]), start) + _LOOKAHEAD, len(route))
        job = plan(_between(route, start, stop), Ends(first, None))
        approach = yield from part(job, start / len(route), climb[0] / len(route))
        if entry := _entry(database, route, approach, start, climb):
            passes, leg = entry
            over = _in_step(database, route, loops, passes, leg)
            pieces += [_until(approach, int(passes[0]) - start), over]
            start, first = int(passes[-1]), seam_on(over.frames.pick(slice(-1, -3, -1)), database)
            spans.append((int(passes[0]), start))
    rest = _between(route, start, len(route)) if spans else route
    job = plan(rest, Ends(first, seams.last))
    take = yield from part(job, start / len(route), 1)
    if not spans:
        return take
    whole = pieces[0]
    for piece in (*pieces[1:], take):
        whole = appended(whole, piece)
    frames = _with_roots_joined(whole.frames, route, spans)
    return replace(whole, frames=frames, notices=(*route.notices, *whole.notices))


def _between(route: Route, start: int, stop: int) -> Route:
    """Some ticks of a route, with their marks and no notices."""
    marks = (mark._replace(tick=mark.tick - start) for mark in route.marks)
    kept = tuple(mark for mark in marks if 0 < mark.tick < stop - start)
    return replace(route.resampled(np.arange(start, stop)), marks=kept, notices=())


def _until(take: Take, last: int) -> Take:
    ticks = slice(last + 1)
    notices = tuple(notice for notice in take.notices if notice.start < last * TICK)
    return replace(
        take, seconds=take.seconds[ticks], frames=take.frames.pick(ticks), notices=notices
    )


def _entry(
    database: Database, route: Route, approach: Take, start: int, climb: Floats
) -> tuple[Floats, int] | None:
    """A climb's passes, led by one of the approach's, and the leg that is planted on that one.

    It is the one from which the climb is reached with the least change of cadence.
    """
    size, distance, speed = database.size, distances(route.position), np.abs(route.velocity)
    fade = crossfade(database, *approach.frames[:4])
    found, planted = find_passes(fade.blend(database.frame_data.feet))
    walks = fade.blend(database.in_gait * 1.0) > 0.5
    step, options = TICK_RATE / stair_cadence(size), []
    for moment, leg in zip(found + start, planted.tolist(), strict=True):
        later = climb[climb > moment + 0.6 * step]
        near = len(later) and later[0] - moment < _APPROACH * step
        if near and moment > start + 2 and walks[int(moment) - start]:
            lead = steps_between(moment, later[0], distance, size)
            cost = abs(np.log((lead[1] - lead[0]) / step)) + _HASTY_COST / (len(lead) - 1)
            cost += _LATE_COST * (len(climb) - len(later))
            cost += max(speed[int(moment)] / size - _FASTEST_ENTRY, 0)
            options.append((cost, np.append(lead[:-1], later), leg))
    return min(options, key=lambda option: option[0])[1:] if options else None


def _in_step(
    database: Database, route: Route, loops: list[WalkLoop], passes: Floats, leg: int
) -> Take:
    """The take from the first pass to the last. Each step plays a loop with steps about as long."""
    ticks, ids = np.arange(int(passes[0]), int(passes[-1]) + 1), database.library.ids
    index = (np.searchsorted(passes, ticks) - 1).clip(0, len(passes) - 2)
    steps = leg + index + (ticks - passes[index]) / np.diff(passes)[index]
    steps = blur(steps, _RATE_EASE, extend=True)
    lengths = np.diff(np.interp(passes, np.arange(len(route)), distances(route.position)))
    clip, (time, rate) = np.zeros(len(ticks), int), np.zeros((2, len(ticks)))
    loop = None
    for step, length in enumerate(lengths):
        costs = np.array([each.misfit(length) for each in loops])
        if loop:
            costs += [_SWITCH_COST * (each is not loop) for each in loops]
            costs += [_STYLE_COST * (ids[each.clip][:2] != ids[loop.clip][:2]) for each in loops]
        loop, now = loops[int(costs.argmin())], index == step
        seconds = loop.time(steps + len(loop.passes))
        clip[now], time[now], rate[now] = loop.clip, seconds[now], np.gradient(seconds)[now] / TICK
    cut = np.diff(clip, prepend=clip[0]) != 0
    root = route.position[ticks], route.yaw[ticks], route.height[ticks]
    return Take(
        ids, (ticks - ticks[0]) * TICK, Playback(clip, time, rate, cut, *root), planned=True
    )


def _with_roots_joined(frames: Playback, route: Route, spans: list[tuple[int, int]]) -> Playback:
    """Over each span the root is the route's, eased out of the searched root and back into it."""
    position, yaw, height = (values.copy() for values in frames[4:])
    for first, last in spans:
        ticks = slice(first, last + 1)
        route_yaw = route.yaw[ticks] - route.yaw[first]
        route_yaw += yaw[first] + wrapped(route.yaw[first] - yaw[first])
        wanted = route.position[ticks], route_yaw, route.height[ticks]
        for values, inside in zip((position, yaw, height), wanted, strict=True):
            ends = Ends(values[[first, first - 1]], values[[last, last + 1]])
            values[ticks] = meet(inside, ends, _ROOT_EASE)
    return frames._replace(position=position, yaw=yaw, height=height)
