"""One lap of a closed path, as a take that repeats."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats, Ints, dot, runs
from ..clips.database import Database, Speeds
from ..ground import TICK, TICK_RATE, GroundTransform, distances
from ..jobs import Job
from ..routes.paths import SpeedLimits, path_from, route_along
from ..routes.route import Route
from ..smoothing import blur
from ..takes.pose_track import PoseTrack
from ..takes.take import Playback, Take
from .phase_matching import played_at

SHORTEST_LAP = 1.5  # seconds
MARGIN = 3 * TICK_RATE  # ticks planned and posed beyond a lap, for its ends to be like its middle
_WINDOW = 2 * TICK_RATE  # ticks among which the best place to close the lap is sought
_MOST_SLIP = round(0.7 * TICK_RATE)  # ticks gained or lost in a lap, to end in step with its start
_SLIP_COST = 100.0  # of playing a lap twice as fast, squared, beside the distance between poses
_CLEAR_OF_CUTS = 6  # ticks


def lap_of(
    points: Floats, speed: float, speeds: Speeds, size: float, limits: SpeedLimits | None = None
) -> Route:
    """Once round a closed polyline at full speed: the middle lap of three."""
    thrice = path_from(np.concatenate([points] * 3), size)
    lap = (thrice.distance[-1] - path_from(points, size).distance[-1]) / 2
    route = route_along(thrice, np.array([speed]), speeds, size, limits=limits)
    along = distances(route.position)
    stations = (along[-1] + np.array([-lap, lap])) / 2
    start, stop = np.interp(stations, along, np.arange(len(route)))
    count = max(round(stop - start), 1)
    return route.resampled(np.linspace(start, stop, count + 1))


def _repeating(values: Floats, ticks: Ints, *, winds: bool = False) -> Floats:
    """A lap's values, both ends included, on any ticks. An angle `winds` on by whole turns."""
    count, gain = len(values) - 1, values[-1] - values[0]
    turns = 2 * np.pi * np.round(gain / (2 * np.pi)) if winds else 0
    closed = values - (gain - turns) * np.linspace(0, 1, count + 1)
    return blur(closed[ticks % count] + turns * (ticks // count), 1.0)


def plan_laps(
    database: Database,
    lap: Route,
    planner: Callable[[Route], Job[Take]],
    in_step: Bools | None = None,
) -> Job[Take]:
    """A lap's take, played on beyond both of its ends so that they are posed like its middle.

    On the lap's ticks that are `in_step` with the ground, no time is gained or lost to close it.
    """
    count = len(lap) - 1
    origin, free = _free_stretch(count, in_step)
    ticks = np.arange(-MARGIN, count + _WINDOW + MARGIN) + origin
    route = Route(
        _repeating(lap.position, ticks),
        _repeating(lap.height, ticks),
        _repeating(lap.yaw, ticks, winds=True),
        lap.held[ticks % count],
        lap.tag_index[ticks % count],
        lap.tag_sets,
    )
    planned = yield from planner(route)
    start, stop = _closing(database, planned.frames, count, free)
    ticks = np.arange(-MARGIN, count + MARGIN + 1) - origin
    frames = _repeated(planned.frames, start, stop, count, free, ticks + MARGIN - start)
    return replace(
        planned, seconds=np.arange(len(ticks)) * TICK, frames=frames, notices=lap.notices
    )


def one_lap(take: Take, track: PoseTrack, duration: float) -> tuple[Take, PoseTrack]:
    """The middle lap of `plan_laps` and its poses, fitted to a duration and ending as it starts."""
    lap = slice(MARGIN, -MARGIN)
    poses, frames = track.poses[lap], take.frames.pick(lap)
    poses[-1], frames.cut[0] = poses[0], False
    seconds = np.linspace(0, duration, len(poses))
    return (
        replace(take, seconds=seconds, frames=frames),
        PoseTrack(seconds, poses, frames.root, frames.height, track.contacts[lap]),
    )


def _free_stretch(count: int, in_step: Bools | None) -> tuple[int, int]:
    """The tick from which a lap's closing is sought, and how many before it may be retimed."""
    if in_step is None or not in_step.any():
        return 0, count
    stretches = runs(~np.tile(in_step[:count], 2)) or [(0, 0)]
    start, stop = max(stretches, key=lambda stretch: stretch[1] - stretch[0])
    free = max(stop - start - _WINDOW, TICK_RATE)
    return (start + free) % count, free


def _closing(database: Database, frames: Playback, count: int, free: int) -> tuple[int, int]:
    """Two ticks about a lap apart whose poses are most alike. `free` ticks make up the rest."""
    poses = database.pose_features[database.library.row(frames.clip, frames.time)]
    crowded = np.convolve(frames.cut, np.ones(2 * _CLEAR_OF_CUTS + 1), "same")
    starts = MARGIN + np.arange(_WINDOW)[:, None]
    slips = np.arange(-_MOST_SLIP, _MOST_SLIP + 1)
    stops = starts + count + slips
    cost = dot(*[poses[stops] - poses[starts]] * 2) + _SLIP_COST * (slips / free) ** 2
    row, column = divmod(int((cost + 5 * (crowded[starts] + crowded[stops])).argmin()), len(slips))
    return int(starts[row, 0]), int(stops[row, column])


def _repeated(
    frames: Playback, start: int, stop: int, count: int, free: int, ticks: Ints
) -> Playback:
    """What plays from `start` to `stop`, played over again as a lap of `count` ticks.

    Its last `free` ticks are retimed to fit.
    """
    kept = np.minimum(ticks % count, count - free)
    pace = np.where(ticks % count < count - free, 1, (stop - start - count + free) / free)
    clip, time, rate, cut = played_at(frames, start + kept + (ticks % count - kept) * pace)
    lap = slice(start, start + count + 1)
    root = GroundTransform(
        _repeating(frames.position[lap], ticks), _repeating(frames.yaw[lap], ticks, winds=True)
    )
    height = _repeating(frames.height[lap], ticks)
    return Playback(clip, time, rate * pace, cut | (ticks % count == 0), *root, height)
