"""Plants the feet of an edited take again, from a little before the edit."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..ends import Ends
from ..ground import TICK_RATE
from ..rigs.leg_ik import Legs
from ..routes.route import Terrain
from .foot_planting import plant_feet
from .pose_track import PoseTrack
from .steps import slowness

_SAME = 1e-5  # the most by which poses that count as alike differ
_SETTLING = 3 * TICK_RATE  # ticks in which a track's start, or an edit, stops showing in its feet
_COMPARED = TICK_RATE  # ticks


class Planting(NamedTuple):
    """The arguments of a call of `plant_feet`, and its result."""

    legs: Legs
    track: PoseTrack
    terrain: Terrain | None
    at_seams: Ends[Bools]
    planted: PoseTrack


def replanted(
    legs: Legs,
    track: PoseTrack,
    terrain: Terrain | None,
    at_seams: Ends[Bools],
    earlier: Planting | None,
) -> Planting:
    """`plant_feet`, with an earlier result's poses for as long as the two tracks are alike.

    The new poses begin earlier than that. Unless they meet the old ones, all is planted anew.
    """
    if earlier and (start := _restart(legs, track, terrain, at_seams, earlier)):
        tail = plant_feet(legs, track.pick(slice(start, None)), terrain, Ends(None, at_seams.last))
        head = earlier.planted.poses[: start + _SETTLING + _COMPARED]
        if np.abs(head[-_COMPARED:] - tail.poses[_SETTLING:][:_COMPARED]).max() < _SAME:
            poses = np.concatenate([head, tail.poses[_SETTLING + _COMPARED :]])
            return Planting(legs, track, terrain, at_seams, replace(track, poses=poses))
    return Planting(legs, track, terrain, at_seams, plant_feet(legs, track, terrain, at_seams))


def _restart(
    legs: Legs, track: PoseTrack, terrain: Terrain | None, at_seams: Ends[Bools], earlier: Planting
) -> int:
    """The tick to plant from. The body is under way on it: a stand's feet depend on its start."""
    same_start = np.array_equal(at_seams.first, earlier.at_seams.first)  # type: ignore[arg-type]
    if not (legs is earlier.legs and terrain == earlier.terrain and same_start):
        return 0
    latest = _ticks_alike(track, earlier.track) - 2 * _SETTLING - _COMPARED
    speed = np.abs(np.diff(track.root.position[: max(latest, 0)])) * TICK_RATE / legs.size
    return int(np.flatnonzero(slowness(speed) == 0).max(initial=0))


def _ticks_alike(track: PoseTrack, other: PoseTrack) -> int:
    count = min(len(track.poses), len(other.poses))

    def parts(each: PoseTrack) -> tuple[Floats, ...]:
        return each.poses, each.contacts, each.height, *each.root

    for ours, theirs in zip(parts(track), parts(other), strict=True):
        differs = np.append(np.abs(ours[:count] - theirs[:count]) >= _SAME, True)
        count = int(differs.argmax()) // ours[0].size
    return count
