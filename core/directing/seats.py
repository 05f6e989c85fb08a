"""Raises or lowers a seated body onto a seat of another height than its clip's."""

from dataclasses import replace

from ..arrays import smoothstep
from ..clips.database import Database
from ..takes.pose_track import PoseTrack
from .beats import Performance
from .moments import standing_height
from .reaching import crouch

_UPRIGHT = 0.97  # of the hips' standing height, at which the seat changes nothing

# In leg lengths.
_FLESH = 0.11  # from a seat up to the hip joints
_SEATS = (0.15, 1.2)  # above the floor: a lower or higher point says nothing about the seat


def on_seat(database: Database, track: PoseTrack, beat: Performance) -> PoseTrack:
    """The feet stay where they are, as far as the legs reach."""
    legs, point, first = database.legs, beat.beat.point, beat.first
    if point is None or not beat.seated or beat.beat.bone is not None:
        return track
    seat = point[2] - track.height[first + beat.sync]
    if not _SEATS[0] < seat / legs.size < _SEATS[1]:
        return track
    ticks = slice(first, first + len(beat))
    poses = track.poses.copy()
    hips = legs.joints(legs.pose(poses[ticks]))[:, :, 0, 2].mean(1)
    upright = _UPRIGHT * standing_height(database)
    seated = smoothstep((upright - hips) / (upright - hips[beat.sync]))
    rise = seat + _FLESH * legs.size - hips[beat.sync]
    crouch(database, poses[ticks], -rise * seated)
    return replace(track, poses=poses)
