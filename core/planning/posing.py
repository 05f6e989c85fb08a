"""Poses."""

from ..clips.database import Database
from ..jobs import Job, Progress
from ..live.foot_lock import FootLock
from ..live.replay import replay
from ..routes.route import Terrain
from ..takes.foot_planting import plant_feet
from ..takes.pose_track import PoseTrack, blended
from ..takes.take import Take


def perform(
    database: Database, take: Take, foot_lock: bool, terrain: Terrain | None
) -> Job[PoseTrack]:
    if not take.planned:
        lock = FootLock(database, 1) if foot_lock else None
        return (yield from replay(database.library, take, lock, terrain))
    yield Progress(0.0, "Planting the feet")
    result = blended(database, take)
    return plant_feet(database.legs, result, terrain) if foot_lock else result
