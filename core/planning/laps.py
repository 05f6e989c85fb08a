"""One lap of a closed path, as a take that repeats."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints, dot
from ..clips.database import Database, Speeds
from ..ground import TICK, TICK_RATE, GroundTransform, distances
from ..jobs import Job
from ..routes.paths import path_from, route_along
from ..routes.route import Route
from ..smoothing import blur
from ..takes.pose_track import PoseTrack
from ..takes.take import Playback, Take
from .phase_matching import played_at
from .planner import plan

SHORTEST_LAP = 1.5  # seconds
MARGIN = 3 * TICK_RATE  # ticks planned and posed beyond a lap, for its ends to be like its middle
_WINDOW = 2 * TICK_RATE  # ticks among which the best place to close the lap is sought
_MOST_SLIP = round(0.7 * TICK_RATE)  # ticks gained or lost in a lap, to end in step with its start
_SLIP_COST = 100.0  # of playing a lap twice as fast, squared, beside the distance between poses
_CLEAR_OF_CUTS = 6  # ticks


def lap_of(points: Floats, speed: float, speeds: Speeds, size: float) -> Route:
    """Once round a closed polyline at full speed: the middle lap of three."""
    thrice = path_from(np.concatenate([points] * 3), size)
    lap = (thrice.distance[-1] - path_from(points, size).distance[-1]) / 2
    route = route_along(thrice, np.array([speed]), speeds, size)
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


def plan_laps(database: Database, lap: Route) -> Job[Take]:
    """A lap's take, played on beyond both of its ends so that they are posed like its middle."""
    count = len(lap) - 1
    ticks = np.arange(-MARGIN, count + _WINDOW + MARGIN)
    route = Route(
        _repeating(lap.position, ticks),
        _repeating(lap.height, ticks),
        _repeating(lap.yaw, ticks, winds=True),
        lap.held[ticks % count],
        lap.tag_index[ticks % count],
        lap.tag_sets,
    )
    planned = yield from plan(database, route)
    start, stop = _closing(database, planned.frames, count)
    ticks = np.arange(-MARGIN, count + MARGIN + 1)
    frames = _repeated(planned.frames, start, stop, count, ticks + MARGIN - start)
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


def _closing(database: Database, frames: Playback, count: int) -> tuple[int, int]:
    """Two ticks about a lap apart whose poses are most alike."""
    poses = database.pose_features[database.library.row(frames.clip, frames.time)]
    crowded = np.convolve(frames.cut, np.ones(2 * _CLEAR_OF_CUTS + 1), "same")
    starts = MARGIN + np.arange(_WINDOW)[:, None]
    slips = np.arange(-_MOST_SLIP, _MOST_SLIP + 1)
    stops = starts + count + slips
    cost = dot(*[poses[stops] - poses[starts]] * 2) + _SLIP_COST * (slips / count) ** 2
    row, column = divmod(int((cost + 5 * (crowded[starts] + crowded[stops])).argmin()), len(slips))
    return int(starts[row, 0]), int(stops[row, column])


def _repeated(frames: Playback, start: int, stop: int, count: int, ticks: Ints) -> Playback:
    """What plays from `start` to `stop`, fitted to a lap of `count` ticks and played over again."""
    pace = (stop - start) / count
    clip, time, rate, cut = played_at(frames, start + ticks % count * pace)
    lap = slice(start, start + count + 1)
    root = GroundTransform(
        _repeating(frames.position[lap], ticks), _repeating(frames.yaw[lap], ticks, winds=True)
    )
    height = _repeating(frames.height[lap], ticks)
    return Playback(clip, time, rate * pace, cut | (ticks % count == 0), *root, height)
