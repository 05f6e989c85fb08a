"""Plants the feet of a whole take: one smooth offset curve for each foot, then leg IK."""

from dataclasses import replace

import numpy as np

from .. import quat
from ..arrays import Bools, Complexes, Floats, clamp, smoothstep
from ..ends import NO_ENDS, Ends
from ..ground import TICK_RATE, GroundTransform, flat, limited, raised, to_character, to_world, turn
from ..rigs.leg_ik import Legs, overreach
from ..routes.route import Terrain
from ..smoothing import around, blur, fit
from .footholds import find_footholds, ground_offsets
from .knees import calm_knees
from .pose_track import PoseTrack
from .stance import LANDING_TICKS, SEAM_BLEND_TICKS, Stance, find_stance, foot_spin, weight_bearing
from .steps import STEPPING, TURN_STRAIN
from .swings import EARLY_SHIFT, Swing, clearing_lifts, direct_paths, find_swings, weight_shift

DEEPEST_DROP = (0.04, 0.25)  # leg lengths that the pelvis may sink on level and on uneven ground
_FARTHEST = 0.45  # leg lengths that a foot may be moved
MOST_TWIST = 0.5  # radians
_BLEND_SPEED = 0.6  # leg lengths a second that the blend into a seam may give a planted foot
_PAW_SLACK = 0.4  # the same, that one of many feet may have as it lands or lifts
_MADE_UP_STRAIN = 0.15  # leg lengths of correction to one foot that void the other's swing
_STANCE_EDGE = 2  # ticks after landing and before lifting, in which a foot may brush the floor
_SETTLED = 45  # ticks after landing
# Weights in the fitted curves, beside 1 for staying where the track has the foot.
_GRIP, _TWIST_GRIP = 1e5, 2e3  # for holding a planted foot still
_STANDING_GRIP = 30.0  # times as much again while standing, which may last for minutes
_STANDING = 2.0  # added while standing, when a stance that is not the clip's shows most
_ANCHOR = 3e3  # for the tick on which a long stance has settled
_PINNED = 1e9
_SMOOTHNESS = 60.0


def plant_feet(
    legs: Legs, track: PoseTrack, terrain: Terrain | None, planted_at_seams: Ends[Bools] = NO_ENDS
) -> PoseTrack:
    """The track, one pose a tick, with its planted feet held still and on the ground.

    Where an end is a seam, `planted_at_seams` (legs,) says which feet the other animation has on
    the ground. The two poses at that end are kept, and with them its velocity.
    """
    ticks, size, root, height = len(track.poses), legs.size, track.root, track.height
    poses = track.poses.copy()
    if ticks < 3:
        return replace(track, poses=poses)
    from_seam = np.full((ticks, 1), np.inf)  # in ticks
    for inwards, _ in planted_at_seams.sides():
        from_seam[inwards, 0] = np.minimum(from_seam[inwards, 0], np.arange(ticks))
    pinned, fade_in = from_seam < 2, smoothstep((from_seam - 1) / LANDING_TICKS)

    matrices = legs.pose(poses)
    stance = find_stance(legs, legs.joints(matrices), track, planted_at_seams)
    joints = to_world(legs.joints(matrices), root)
    feet, down = joints[:, :, 2:], stance.down
    down_on_tick = np.concatenate([down, down[-1:]])
    twist = _twist(feet, stance.flat_down, pinned)
    turns = quat.about_z(twist)
    toe = quat.rotate(turns, feet[:, :, 1] - feet[:, :, 0])
    # The blend into a seam moves planted feet. That is no brushing, least of all in mid-stance.
    blending = 1 - smoothstep(from_seam[1:] / SEAM_BLEND_TICKS)
    # Nor does one of many feet brush in mid-stance, however still the opposite one is.
    mid_stance = around(down, _STANCE_EDGE).all(-1) & ((blending > 0) | legs.many)
    slack = np.where(mid_stance, np.inf, _BLEND_SPEED * blending + _PAW_SLACK * legs.many)
    slack = np.where(stance.slow[1:, None] > STEPPING, np.inf, slack)

    standing = 1 - smoothstep(np.abs(np.gradient(root.position)) * TICK_RATE / (0.3 * size))

    def fit_shift(toe: Floats, wanted: Complexes, weights: Floats) -> Complexes:
        """The offset (ticks, legs) along the ground that cancels each planted pivot's motion."""
        slip = np.diff(flat(feet[:, :, 0]), axis=0) + stance.on_toe * np.diff(flat(toe), axis=0)
        grip = _GRIP ** weight_bearing(legs, slip, stance.above, down, slack) * down
        grip *= 1 + _STANDING_GRIP * standing[1:, None] ** 4 * (grip > _GRIP / 2)
        wanted, weights = wanted * ~pinned, weights + _PINNED * pinned
        shift = fit(wanted, weights, steps=-slip, step_weights=grip, stiffness=_SMOOTHNESS)
        return limited(shift, _FARTHEST * size)

    weights, heading = 1 + _STANDING * standing[:, None], turn(root.yaw)[:, None]
    weights = weights * _say_in_foothold(down_on_tick)
    shift = fit_shift(toe, np.zeros(toe.shape[:2], complex), weights)
    # A swinging foot goes round the opposite one, where that was pushed into its way.
    inward = legs.sides * (shift * heading.conj()).real[:, legs.opposite]
    aside = legs.sides * np.maximum(inward, 0) * ~down_on_tick
    shift = fit_shift(toe, aside * heading, weights + 100 * np.abs(aside) / size)
    if terrain:
        ankles = feet[:, :, 0] + raised(shift, height[:, None])
        sidestep, tilt = find_footholds(ankles, toe, down, terrain, size)
        tilt = quat.from_rotation_vector(quat.to_rotation_vector(tilt) * fade_in[..., None])
        turns, toe = quat.multiply(tilt, turns), quat.rotate(tilt, toe)
        shift = fit_shift(toe, shift + sidestep, weights + 300.0 * (sidestep != 0))
        turns[..., 1:] = to_character(turns[..., 1:], GroundTransform(0 * root.position, root.yaw))
    swings = [swing for swing in find_swings(down) if stance.slow[swing.ticks].any()]
    points = (flat(feet[:, :, 0]) + shift)[..., None] + flat(toe)[..., None] * (0, 1)
    shares = np.array([_made_up(legs, swing, stance, shift, twist) for swing in swings])
    shift += direct_paths(legs, swings, shares, points, stance.on_toe, heading[:, 0]) * fade_in
    ankles = feet[:, :, 0] + raised(shift, height[:, None])
    shifted_feet = np.stack([ankles, ankles + toe], axis=2)
    rise = ground_offsets(legs, shifted_feet, down, stance.resting, height, terrain)
    heights = shifted_feet[..., 2] + (rise - height[:, None])[..., None]
    rise += clearing_lifts(swings, flat(ankles), heights, stance.slow, size)
    ankles[..., 2] += rise * fade_in - height[:, None]

    uneven = terrain is not None or np.ptp(height) > 0.01 * size
    drop = clamp(overreach(joints, ankles), 0, size * DEEPEST_DROP[int(uneven)]) * down_on_tick
    # The weight goes over to one foot before the other leaves the floor.
    if stance.stepped.any():
        stepping = np.pad(stance.stepped, [(0, 1 + EARLY_SHIFT), (0, 0)])[EARLY_SHIFT:]
        legs.sway_pelvis(poses, blur(weight_shift(legs, stepping), 3.0) * fade_in[:, 0])
        matrices = legs.pose(poses)
    legs.lower_pelvis(poses, matrices, blur(around(drop.max(1), 4).max(-1), 3.0) * fade_in[:, 0])
    targets = to_character(ankles, root)
    legs.place_feet(poses, matrices, targets, turns, None if legs.many else calm_knees)
    # A nearly straight knee answers softly. A stair asks much of it, as do the other legs' needs.
    if uneven or legs.many:
        legs.place_feet(poses, legs.pose(poses), targets)
    return replace(track, poses=np.where(pinned, track.poses, poses))


def _say_in_foothold(down: Bools) -> Floats:
    """How much each tick (ticks, legs) counts in placing a foot. A long stance's end does not."""
    ticks = np.arange(len(down))[:, None]
    age = ticks - np.maximum.accumulate(ticks * ~down)
    return np.select([age < _SETTLED, age == _SETTLED], [1.0, _ANCHOR], 1 / _ANCHOR)


def _made_up(legs: Legs, swing: Swing, stance: Stance, shift: Complexes, twist: Floats) -> float:
    """From 0 to 1, how little a swing owes to its clip.

    The more that the supporting foot had to be corrected meanwhile, the less the body moves as it
    did in the clip.
    """
    ends = [swing.lifts, swing.lands], legs.opposite[swing.leg]
    strain = abs(np.diff(shift[ends])[0]) / legs.size + TURN_STRAIN * abs(np.diff(twist[ends])[0])
    added = stance.stepped[swing.lifts : swing.lands, swing.leg].mean()
    slow = stance.slow[swing.ticks].mean()
    return float(smoothstep(2 * added + slow * strain / _MADE_UP_STRAIN))


def _twist(feet: Floats, flat_down: Bools, pinned: Bools) -> Floats:
    """The yaw (ticks, legs) that stops each flat foot from turning with the steered root."""
    spin, grip, weights = foot_spin(feet), _TWIST_GRIP * flat_down, 1 + _PINNED * pinned
    straight = np.zeros(feet.shape[:2])
    twist = fit(straight, weights, steps=-spin, step_weights=grip, stiffness=_SMOOTHNESS)
    return MOST_TWIST * np.tanh(twist / MOST_TWIST)
