"""Where a take's feet are planted."""

from typing import NamedTuple

import numpy as np

from ..arrays import Complexes, Floats, Ints, runs
from ..clips.database import Database
from ..ground import FORWARD, flat, to_world, turn
from ..takes.pose_track import PoseTrack
from ..takes.take import Take

_SHORTEST_TOE = 0.02  # leg lengths from the ankle; a foot with no more points the body's way


class Footprints(NamedTuple):
    """One entry a step, in the world."""

    leg: Ints
    frame: Ints  # the middle of the contact
    ankle: Floats  # (steps, 3) on the ground under it
    way: Complexes  # of length one


def footprints(database: Database, take: Take, track: PoseTrack | None) -> Footprints:
    """A take's footfalls, from its posed track or else, approximately, from its clips."""
    frames, legs = take.frames, database.legs
    rows = database.library.row(frames.clip, frames.time)
    posed = track if track and track.contacts.size else None
    contacts = posed.contacts if posed else database.frame_data.contacts[rows]
    steps = [
        (leg, (start + stop - 1) // 2)
        for leg in range(contacts.shape[1])
        for start, stop in runs(contacts[:, leg].max(1) > 0.5)
    ]
    leg, frame = np.array(steps, int).reshape(-1, 2).T
    if not steps:
        return Footprints(leg, frame, np.zeros((0, 3)), np.zeros(0, complex))
    poses = posed.poses[frame] if posed else database.library.poses[rows[frame]]
    root, height = (posed or frames).root.pick(frame), (posed or frames).height[frame]
    joints = to_world(legs.joints(legs.pose(poses)), root)[np.arange(len(leg)), leg]
    ankle, way = joints[:, 2].copy(), flat(joints[:, 3] - joints[:, 2])
    # A take may end on a heel strike, with both the ankle and the toe well above the ground.
    sole = legs.soles[leg] + database.frame_data.soles[rows[frame], leg]
    ankle[:, 2] = height + joints[:, 2:, 2].min(1) - sole
    way = np.where(np.abs(way) > _SHORTEST_TOE * legs.size, way, FORWARD * turn(root.yaw))
    return Footprints(leg, frame, ankle, way / np.abs(way))
