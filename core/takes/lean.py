"""Leans a whole take into its turns and changes of speed, and has its head lead them."""

from dataclasses import replace

import numpy as np

from ..arrays import Complexes
from ..clips.database import Database
from ..clips.leaning import LEAD_HORIZON, STEEPEST, gravity, lean_poses, sideways
from ..ground import TICK_RATE, limited, turn
from ..smoothing import blur
from .crossfade import crossfade
from .pose_track import PoseTrack
from .take import Take

_SMOOTHING = 0.13 * TICK_RATE  # ticks: a body does not lean anew for each step


def leaned(database: Database, take: Take, track: PoseTrack, amount: float) -> PoseTrack:
    """A planned take's track, with the lean and the lead that its clips lack."""
    played, root, ticks = take.frames, track.root, len(track.poses)
    if not database.trunk or ticks < 3:
        return track
    fade, heading = crossfade(database, *played[:4]), turn(root.yaw)
    velocity = np.gradient(root.position) * TICK_RATE
    needed = limited(np.gradient(velocity) * TICK_RATE / gravity(database.size), STEEPEST)
    lacking: Complexes = needed - fade.blend(database.leans) * heading
    across = sideways(lacking, velocity, database.size)
    across, along = (blur(lean, _SMOOTHING) / heading for lean in (across, lacking - across))

    ahead = np.minimum(np.arange(ticks) + database.schema.horizon_ticks[LEAD_HORIZON], ticks - 1)
    lead = root.yaw[ahead] - root.yaw - fade.blend(database.frame_data.future_yaw[:, LEAD_HORIZON])
    poses, lead, legs = track.poses.copy(), blur(lead, _SMOOTHING), database.legs
    across = np.repeat(across[:, None], 1 + len(legs.soles), axis=1)
    lean_poses(database.trunk, legs, poses, across, along, lead, np.full(ticks, amount))
    return replace(track, poses=poses)
