"""Blends a pose track into the poses of the animation before it and after it."""

from dataclasses import replace

from .. import quat
from ..arrays import Floats
from ..ends import Ends
from ..rigs.layout import Layout
from ..takes.pose_track import PoseTrack
from ..takes.stance import SEAM_BLEND_TICKS
from .seams import meet


def blend_into_seams(layout: Layout, track: PoseTrack, poses: Ends[Floats]) -> PoseTrack:
    """The track, eased into other animation's pose and velocity. Plant the feet afterwards.

    Each end of `poses` is (2, width), around the track's root: the pose on the seam, then the one
    a tick outside it.
    """
    inside = track.poses.copy()
    layout.rotations(inside)[:] = quat.continuous(layout.rotations(inside))

    def same_signs(pair: Floats | None, tick: int) -> Floats | None:
        return None if pair is None else pair * layout.signs(pair, inside[[tick, tick]])

    ends = Ends(same_signs(poses.first, 0), same_signs(poses.last, -1))
    return replace(track, poses=layout.normalize(meet(inside, ends, SEAM_BLEND_TICKS)))
