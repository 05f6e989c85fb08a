"""The state of a character where one segment of a shot meets the next."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..chains.skeleton import Skeleton
from ..clips.database import Database
from ..directing.beats import Performance
from ..ends import Ends
from ..ground import TICK_RATE, GroundTransform, flat
from ..planning.seams import Seam, meet, seam_from, seam_on
from ..rigs.body import landmarks
from ..rigs.leg_ik import Legs
from ..rigs.rig import Channels
from ..rigs.root_transfer import find_roots, transfer_travel
from ..takes.pose_track import PoseTrack
from ..takes.take import Take
from .earlier_take import EarlierTake
from .shot import ExistingAnimation, Shot, Travel

_ROOT_BLEND = 0.5 * TICK_RATE  # ticks over which a new root leaves a known one
_STRAYED = 0.5  # leg lengths from its stored root: an earlier take has been moved since


@dataclass(frozen=True, eq=False)
class Boundary:
    """Arrays run from the seam outwards, away from the segment that is being solved."""

    seam: Seam
    root: tuple[GroundTransform, Floats] | None  # with its height, where a take says what it is


def existing_boundaries(shot: Shot, database: Database, skeleton: Skeleton) -> Ends[Boundary]:
    """Those with the existing animation before and after a shot."""
    first = shot.animated[0]
    floor = first.start.height if isinstance(first, Travel) else first.take.start.height
    return shot.existing.map(
        lambda animation: boundary_with(animation, database, skeleton, floor, shot.earlier)
    )


def boundary_with(
    animation: ExistingAnimation,
    database: Database,
    skeleton: Skeleton,
    floor: float,
    earlier: EarlierTake | None = None,
) -> Boundary:
    """`floor` is the expected height of the ground, and `earlier` the take that is animated."""
    body, root = skeleton.body, earlier.root(animation.frames) if earlier else None
    assert body
    bones = np.array([*body.bones, *database.schema.bones])
    world = animation.placement[:, None] @ skeleton.evaluate(animation.channels, bones)
    marks, extra = landmarks(body, world[:, : len(body.bones)]), world[:, len(body.bones) :, :3, 3]
    if root and abs(flat(marks.centre[0]) - root[0].position[0]) > _STRAYED * database.size:
        root = None
    before = animation.comes_first
    seam = seam_from(database, marks, extra, float(root[1][0]) if root else floor, first=before)
    if root:
        track = root[0]
        seam = seam._replace(step=complex(track.position[0] - track.position[1]))
        seam = seam._replace(place=track.pick(0)) if before else seam
    return Boundary(seam, root)


def boundary_after(take: Take, database: Database) -> Boundary:
    """The one on a take's last tick."""
    played = take.frames.pick(slice(-1, -3, -1))
    return Boundary(seam_on(played, database), (played.root, played.height))


def beat_boundary(beat: Performance, database: Database, *, entry: bool) -> Boundary:
    """The one on a beat's first tick, or on its last. It is the hips that meet there."""
    ticks = [0, 1] if entry else [-1, -2]
    played = beat.frames.pick(np.array(ticks))._replace(position=beat.hips[ticks])
    if entry:  # A last seam's facing is that of the hips.
        heading = database.frame_data.heading[database.library.row(played.clip, played.time)]
        played = played._replace(yaw=played.yaw + heading)
    return Boundary(seam_on(played, database), None)


def on_known_roots(take: Take, boundaries: Ends[Boundary]) -> Take:
    """The take with a root that carries on from its neighbours', where those are known."""
    played = take.frames
    position, yaw, height = played.position, played.yaw, played.height
    for inwards, boundary in boundaries.sides():
        if boundary.root:
            root, heights = boundary.root
            turns = 2 * np.pi * np.round((yaw[inwards][0] - root.yaw[0]) / (2 * np.pi))
            position, yaw, height = (
                meet(values[inwards], Ends(known[:2]), _ROOT_BLEND)[inwards]
                for values, known in (
                    (position, root.position),
                    (yaw, root.yaw + turns),
                    (height, heights),
                )
            )
    return replace(take, frames=played._replace(position=position, yaw=yaw, height=height))


def seam_poses(
    animation: ExistingAnimation, track: PoseTrack, legs: Legs, skeleton: Skeleton
) -> Floats:
    """Existing animation on its seam and a tick outside, as poses (2, width) on a track's root."""
    rig, evaluate, body = skeleton.rig, skeleton.evaluate, skeleton.body
    assert body
    seam, inside = (0, 1) if animation.comes_first else (-1, -2)

    def continued(values: Floats) -> Floats:
        return np.stack([values[seam], 2 * values[seam] - values[inside]])

    root = GroundTransform(*map(continued, track.root)).matrix(continued(track.height))
    move = np.linalg.solve(root @ rig.home, animation.placement[:2])
    root_poses = legs.layout.unpack(track.poses[[seam, seam]], len(rig.controls))
    channels = transfer_travel(
        rig, evaluate, animation.channels.pick(slice(2)), find_roots(rig, body), root_poses, move
    )
    location, rotation = legs.proxy.sample(
        rig, channels, rig.home @ evaluate(channels, legs.proxy.bones)
    )
    nodes = location, rotation, np.ones_like(location)
    location, rotation, scale = (
        np.concatenate(pair, axis=1) for pair in zip(channels[:3], nodes, strict=True)
    )
    return legs.layout.pack(Channels(location, rotation, scale, channels.properties))
