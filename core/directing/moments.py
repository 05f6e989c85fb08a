"""Finds the moment that an action clip is about, and where the action starts and ends."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, length
from ..chains.skeleton import Skeleton
from ..clips.database import Database
from ..ground import TICK, flat
from ..smoothing import resample

# Heights are shares of the hips' usual one, and lengths are in leg lengths.
_SEATED_HEIGHT, _LOW, _HIGH = 0.75, 0.85, 1.1
_SEATED = 0.3  # from the hips forwards to the feet
_AIRBORNE = 0.08
_REACHING = 0.5  # from where a hand usually is
_LEAD = 0.8  # seconds of a clip's own walk that are kept on each side of its action
_WALKS_IN = 0.6  # a shorter way into or out of an action is kept whole
_READ_EVERY = 4  # rows between the readings of a hand, which are slow on a control rig
_SURVEYED = 24  # rows, for the usual pose


class Moments(NamedTuple):
    """Seconds into a clip."""

    start: float  # after most of any walk into the action
    sync: float
    end: float  # before most of any walk out of it


def bone_matrices(database: Database, skeleton: Skeleton, poses: Floats, bones: Ints) -> Floats:
    """Some bones in character space (n, bones, 4, 4), for poses (n, width)."""
    rig = skeleton.rig
    return rig.home @ skeleton.evaluate(
        database.legs.layout.unpack(poses, len(rig.controls)), bones
    )


def usual_poses(database: Database) -> Floats:
    """A few poses of standing or, failing that, of any clip in use."""
    rows = np.flatnonzero(database.usable & database.stands)
    rows = rows if len(rows) else np.flatnonzero(database.usable)
    return database.library.poses[rows[:: len(rows) // _SURVEYED + 1]]


def standing_height(database: Database) -> float:
    """Of the hips."""
    return float(np.percentile(database.frame_data.centre[database.usable, 2], 80))


def is_seated(database: Database, rows: Ints) -> Bools:
    centre, feet = database.frame_data.centre[rows], database.frame_data.feet[rows].mean(-2)
    behind = np.abs(flat(centre - feet)) > _SEATED * database.size
    return np.asarray(behind & (centre[..., 2] < _SEATED_HEIGHT * standing_height(database)))


def find_moments(
    database: Database, skeleton: Skeleton, clip: int, bone: int | None, sync: float | None
) -> Moments:
    """With no `sync` given, it is when `bone` reaches farthest. With no bone either, it is when
    the body is at the top of a jump, seated or at its farthest reach, or else the start."""
    assert skeleton.body
    library, data, size = database.library, database.frame_data, database.size
    rows = library.starts[clip] + np.arange(library.spans[clip] + 1)
    times, hips = database.time[rows], data.centre[rows, 2] / standing_height(database)
    bones = np.array(skeleton.body.hands if bone is None else [bone], int)
    reach = np.zeros(len(rows))
    if len(bones):
        read = np.unique([*rows[::_READ_EVERY], rows[-1]])
        shown, usual = (
            bone_matrices(database, skeleton, poses, bones)[..., :3, 3]
            for poses in (library.poses[read], usual_poses(database))
        )
        shown = resample(shown, np.interp(rows, read, np.arange(len(read))))
        reach = length(shown - usual.mean(0)).max(1) / size
    seated = is_seated(database, rows)
    leaps = (data.soles[rows].min(1) > _AIRBORNE * size) & (hips > _HIGH)
    if sync is None:
        if bone is None and leaps.any():
            at = int(hips.argmax())
        elif bone is None and seated.any():
            settled = seated & (hips < hips[seated].min() + 0.03)
            at = 0 if settled[0] else -1 if settled[-1] else int(settled.argmax())
        else:
            at = int(reach.argmax()) if bone is not None or reach.max() > _REACHING else 0
        sync = float(times[at])
    if library.loops[clip]:
        return Moments(0.0, sync, float(times[-1]))

    busy = np.append(
        times[(hips < _LOW) | leaps | (database.stands[rows] & (reach > _REACHING))], sync
    )
    start, end = busy.min() - _LEAD, busy.max() + _LEAD
    steps = database.speed[rows] * TICK / size
    walks_in, walks_out = (steps[part].sum() > _WALKS_IN for part in (times < start, times > end))
    walks_out &= len(busy) > 1 or sync > 0
    return Moments(start if walks_in else 0.0, sync, end if walks_out else float(times[-1]))
