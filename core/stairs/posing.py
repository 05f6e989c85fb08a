"""Poses a biped on steps: its feet are planted as on a level floor, then moved to the treads."""

from dataclasses import replace

import numpy as np

from .. import quat
from ..arrays import Bools, Floats, runs, smoothstep
from ..clips.database import Database
from ..ends import Ends
from ..ground import TICK_RATE, GroundTransform, distances, raised, to_character, to_world
from ..rigs.body import Body
from ..rigs.leg_ik import Legs, overreach
from ..routes.route import Terrain
from ..smoothing import around, blur, least_above
from ..takes.foot_planting import plant_feet
from ..takes.pose_track import PoseTrack
from ..takes.stance import LANDING_TICKS, find_stance
from .flights import LOWEST_RISER, profile_along
from .soles import Soles, soles_of
from .strides import Stride, stride
from .treads import choose_treads

_NEAR = 1.3  # leg lengths from a riser within which a foot may meet it
_FADE = 12  # ticks in which the poses made here take over
_MARGIN = 24  # ticks more, so that the feet are planted alike where they do
_CROUCH = 0.015  # leg lengths that the pelvis sinks on stairs, so that no knee snaps straight
_PELVIS_EASE = 3.0  # ticks
_LEAN_UP, _LEAN_DOWN = 0.36, 0.08  # radians that the chest tips for each unit of slope
_NOD = 0.3  # the same for the head, going down
_STEEPEST = 0.8
_LEAN_EASE = 0.3 * TICK_RATE  # ticks


def on_steps(
    database: Database,
    body: Body,
    track: PoseTrack,
    planted: PoseTrack,
    terrain: Terrain,
    planted_at_seams: Ends[Bools],
    free: Bools,
    lean: float,
) -> PoseTrack:
    """The `planted` track, with the ticks near any riser posed afresh from the unplanted `track`.

    Only the ticks that are `free` (ticks,) change. `lean` scales the lean on a flight.
    """
    legs, size, ticks = database.legs, database.size, len(track.poses)
    if len(legs.soles) != 2 or ticks < 3 or np.ptp(track.height) < LOWEST_RISER * size:
        return planted
    flights = profile_along(track.root.position, track.height[0], terrain, size).flights
    if not flights:
        return planted
    distance, soles = distances(track.root.position), soles_of(database, body)
    near, rise, slope = np.zeros(ticks, bool), np.zeros(ticks), np.zeros(ticks)
    for flight in flights:
        reached = flight.covers(distance, _NEAR * size, _NEAR * size)
        highest = np.abs(flight.rises).max() * flight.treads_a_step(size)
        near, rise = near | reached, np.maximum(rise, highest * reached)
        if not flight.is_kerb:
            on = flight.covers(distance, size / 3, 0)
            slope[on] = flight.rises[1:].sum() / flight.goings.sum()
    slope *= smoothstep(np.abs(np.gradient(distance)) * TICK_RATE / (0.3 * size))
    slope, rise[~near] = blur(slope.clip(-_STEEPEST, _STEEPEST), _LEAN_EASE), np.inf
    share = around(around(near, _FADE // 2).any(-1), _FADE // 2).mean(-1)
    share = smoothstep(share) * smoothstep(2 * around(free, _FADE // 2).mean(-1) - 1) * free
    for inwards, _ in planted_at_seams.sides():
        share[inwards] *= smoothstep((np.arange(ticks) - 1) / LANDING_TICKS)

    poses, layout = planted.poses.copy(), legs.layout
    for start, stop in runs(around(share > 0, _MARGIN).any(-1)):
        span, before, after = slice(start, stop), planted_at_seams.first, planted_at_seams.last
        seams = Ends(None if start else before, None if stop < ticks else after)
        some = replace(track.pick(span), poses=track.poses[span].copy())
        if database.trunk and lean:
            _lean(database, some.poses, slope[span] * lean)
        made = _stepping(legs, soles, some, rise[span], terrain, seams)
        made *= layout.signs(made, poses[span])
        poses[span] += (made - poses[span]) * share[span, None]
        poses[span] = np.where(
            share[span, None] > 0, layout.normalize(poses[span]), planted.poses[span]
        )
    return replace(planted, poses=poses)


def _lean(database: Database, poses: Floats, slope: Floats) -> None:
    """Tips the chest forwards on a flight and, going down, the head."""
    assert database.trunk
    up, down = np.maximum(slope, 0), np.maximum(-slope, 0)
    chest, head = (raised(pitch + 0j) for pitch in (_LEAN_UP * up + _LEAN_DOWN * down, _NOD * down))
    database.trunk.bend(database.legs, poses, np.zeros((len(poses), 3), complex), chest, head)


def _stepping(
    legs: Legs, soles: Soles, track: PoseTrack, rise: Floats, terrain: Terrain, seams: Ends[Bools]
) -> Floats:
    """A track's poses with its feet on the treads. `rise` (ticks,) is that of one step."""
    level, root, size = replace(track, height=0 * track.height), track.root, legs.size
    down = find_stance(legs, legs.joints(legs.pose(track.poses)), level, seams).down
    poses = plant_feet(legs, level, None, seams).poses
    if not down.any(0).all():
        return poses
    matrices, travel = legs.pose(poses), np.gradient(root.position)
    feet = soles.feet(legs, matrices, root)
    holds = choose_treads(soles, feet, down, travel, track.height, rise, terrain, size)
    speed = np.abs(travel) * TICK_RATE
    strides = [
        stride(soles, feet, [hold for hold in holds if hold.leg == leg], speed, terrain, size)
        for leg in range(2)
    ]
    both = Stride(*(np.stack(values, axis=1) for values in zip(*strides, strict=True)))
    ankles = both.balls - quat.rotate(both.turns, soles.balls)

    # The pelvis follows the feet, and sinks as far as it must for both to reach.
    floor = blur(both.level.mean(1) - _CROUCH * size * both.on_stairs.mean(1), _PELVIS_EASE)
    joints = to_world(legs.joints(matrices), root)
    joints[..., 2] += floor[:, None, None]
    floor -= least_above(overreach(joints, ankles).max(1), 1.0, _PELVIS_EASE**4)
    legs.lower_pelvis(poses, matrices, track.height - floor)
    ankles[..., 2] -= track.height[:, None]
    targets = to_character(ankles, root)
    legs.place_feet(poses, matrices, targets, _changes(feet.turns, both.turns, root))
    legs.place_feet(poses, legs.pose(poses), targets)  # A nearly straight knee answers softly.
    _bend_toes(legs, soles, poses, both.toe_turns, root)
    return poses


def _changes(old: Floats, new: Floats, root: GroundTransform) -> Floats:
    """The rotations (ticks, legs, 4) in character space between turns in the world."""
    changes = quat.multiply(new, quat.inverse(old))
    changes[..., 1:] = to_character(changes[..., 1:], GroundTransform(0 * root.position, root.yaw))
    return changes


def _bend_toes(
    legs: Legs, soles: Soles, poses: Floats, toe_turns: Floats, root: GroundTransform
) -> None:
    matrices, nodes = legs.pose(poses), legs.proxy.joints[soles.bendable, 3]
    changes = _changes(soles.feet(legs, matrices, root).toe_turns, toe_turns, root)
    changes, rotations = changes[:, soles.bendable], legs.layout.rotations(poses)
    changes[..., 1:] = (changes[..., None, 1:] @ matrices[:, nodes, :3, :3])[..., 0, :]
    rotations[:, nodes] = quat.multiply(rotations[:, nodes], changes)
