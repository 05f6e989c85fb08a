"""Why a clip plays: how far it is from what was wanted, in each group of features."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..clips.database import Database
from ..clips.features import GROUPS, TRAJECTORY, group_edges
from ..clips.frame_data import HORIZONS
from ..ground import TICK, TICK_RATE, GroundTransform, wrapped
from ..takes.take import Playback

_AHEAD = np.rint(HORIZONS * TICK_RATE).astype(int)


class Explanation(NamedTuple):
    wanted: GroundTransform  # (horizons,) in the world
    matched: GroundTransform  # where the playing clip would go by itself
    costs: dict[str, float]  # by group: the pose's at the last cut, and the trajectory's now


def ahead_of(track: GroundTransform, tick: int) -> GroundTransform:
    """Where a track will be at each horizon."""
    return track.pick(np.minimum(tick + _AHEAD, len(track.yaw) - 1))


def explain(
    database: Database, frames: Playback, tick: int, wanted: GroundTransform
) -> Explanation:
    library, frame_data, root = database.library, database.frame_data, frames.root.pick(tick)
    row = library.row(frames.clip[tick], frames.time[tick])
    matched = root.then(GroundTransform(frame_data.future[row], frame_data.future_yaw[row]))

    local = root.towards(wanted)
    asked = database.scaling.trajectory(local.position[None], wrapped(local.yaw)[None])[0]
    gap = np.concatenate(
        [_pose_gap(database, frames, tick), asked - database.features[row, -TRAJECTORY:]]
    )
    costs = np.add.reduceat(gap**2, group_edges(frame_data.feet.shape[1])[:-1])
    return Explanation(wanted, matched, dict(zip(GROUPS, costs.tolist(), strict=True)))


def _pose_gap(database: Database, frames: Playback, tick: int) -> Floats:
    """Between the row that the last cut chose and the row that would have played on."""
    cuts = np.flatnonzero(frames.cut[1 : tick + 1])
    if not len(cuts):
        return np.zeros(database.features.shape[1] - TRAJECTORY)
    pair = cuts[-1] + np.arange(2)
    rows = database.library.row(frames.clip[pair], frames.time[pair] + [TICK, 0])
    return np.diff(database.features[rows, :-TRAJECTORY], axis=0)[0]
