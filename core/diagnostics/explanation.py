"""Why a clip plays: how far it is from what was wanted, in each group of features."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..clips.database import Database
from ..clips.row_features import row_trajectories
from ..ground import TICK, GroundTransform, wrapped
from ..takes.take import Playback


class Explanation(NamedTuple):
    wanted: GroundTransform  # (times,) in the world
    matched: GroundTransform  # where the playing clip would go by itself
    costs: dict[str, float]  # by group: the pose's at the last cut, and the trajectory's now


def explain(
    database: Database, frames: Playback, tick: int, wanted: GroundTransform
) -> Explanation:
    """Compares what plays on a take's tick with the trajectory (times,) wanted in the world."""
    library, frame_data, root = database.library, database.frame_data, frames.root.pick(tick)
    row = library.row(frames.clip[tick], frames.time[tick])
    clip = frames.clip[tick]
    in_clip = row_trajectories(database.schema, library, frame_data, slice(clip, clip + 1))
    matched = root.then(in_clip.pick(row - library.starts[clip]))

    local = root.towards(wanted)
    asked = database.scaling.trajectory(local.position[None], wrapped(local.yaw)[None])[0]
    schema, gap = database.schema, _feature_gap_at_last_cut(database, frames, tick)
    gap[schema.trajectory] = asked - database.trajectory_features[row]
    costs = {name: float(np.square(gap[columns]).sum()) for name, columns in schema.groups.items()}
    return Explanation(wanted, matched, costs)


def _feature_gap_at_last_cut(database: Database, frames: Playback, tick: int) -> Floats:
    """The features (width,) of the row that the last cut chose, less those of the row it left."""
    cuts = np.flatnonzero(frames.cut[1 : tick + 1])
    if not len(cuts):
        return np.zeros(database.schema.width)
    pair = cuts[-1] + np.arange(2)
    rows = database.library.row(frames.clip[pair], frames.time[pair] + [TICK, 0])
    return np.diff(database.features[rows], axis=0)[0]
